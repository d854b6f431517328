/* A multipart body (RFC 7578) is whole by now, so its file is found by searching for the boundary and is
 * never copied. */
#include "api/table_body.h"

#include "api/inflate.h"
#include "core/base/json/json.h"

enum { LONGEST_BOUNDARY = 200, MAX_PARTS = 64, LONGEST_PART_HEAD = 16384 };

/* The value of `; name=` in a header, or NULL data. */
static span header_parameter(span header, const char *name) {
    size_t length = strlen(name);
    span piece;
    for (span rest = header; span_split(&rest, ';', &piece);) {
        piece = span_trim(piece);
        if (piece.size <= length || piece.data[length] != '=' || strncasecmp(piece.data, name, length) != 0)
            continue;
        span value =
            span_from(piece, length + 1 + (piece.size > length + 1 && piece.data[length + 1] == '"'));
        for (size_t i = 0; i < value.size; i++)
            value.size = strchr("\"\r\n", value.data[i]) ? i : value.size;
        return value;
    }
    return (span){0};
}

static span content_type(const exchange *ex) {
    const char *type = ex->header(ex, "Content-Type");
    return span_of(type ? type : "");
}

bool body_is_multipart(const exchange *ex) {
    return strncasecmp(content_type(ex).data, "multipart/", 10) == 0;
}

/* Takes what precedes `marker` off the front of `rest`, along with the marker. */
static bool take_until(span *rest, span marker, span *taken) {
    const char *found = memmem(rest->data, rest->size, marker.data, marker.size);
    if (!found)
        return false;
    *taken = (span){rest->data, (size_t)(found - rest->data)};
    *rest = span_from(*rest, taken->size + marker.size);
    return true;
}

typedef struct {
    span head, contents;
    bool is_file;
} form_part;

static status read_parts(exchange *ex, form_part *parts, size_t *count) {
    span boundary = header_parameter(content_type(ex), "boundary"), rest = ex->body, before;
    char marker[LONGEST_BOUNDARY + 8];
    text_format(marker, sizeof marker, "\r\n--%.*s", (int)MIN(boundary.size, LONGEST_BOUNDARY),
                boundary.size ? boundary.data : "");
    bool sound = boundary.size && take_until(&rest, span_of(marker + 2), &before);
    for (*count = 0; sound && !span_starts(rest, "--"); ++*count) {
        form_part *p = &parts[*count];
        sound = *count < MAX_PARTS && take_until(&rest, span_of(marker), &p->contents) &&
                take_until(&p->contents, span_of("\r\n\r\n"), &p->head) && p->head.size <= LONGEST_PART_HEAD;
        if (sound)
            p->is_file =
                header_parameter(p->head, "filename").data || header_parameter(p->head, "filename*").data;
    }
    if (!sound || *count == 0)
        return fail(&ex->cx, E_MALFORMED,
                    "The multipart body is cut short, or does not keep to the boundary in its "
                    "Content-Type. Send it as curl -F file=@table.csv does, or send the bare file.");
    return OK;
}

/* `*head` becomes the headers of the part that holds the file. */
static status take_file(exchange *ex, span *head) {
    form_part parts[MAX_PARTS];
    size_t count, files = 0;
    TRY(read_parts(ex, parts, &count));
    const form_part *file = parts;
    for (const form_part *p = parts; p < parts + count; p++) {
        files += p->is_file;
        file = p->is_file ? p : file;
    }
    if (files != 1 && count > 1)
        return fail(&ex->cx, E_INVALID, "The form holds %zu files. Send one, as in curl -F file=@table.csv.",
                    files);
    for (const form_part *p = parts; p < parts + count; p++) {
        span name = header_parameter(p->head, "name");
        if (p != file)
            ctx_warn(&ex->cx, "ignored_field",
                     "The form field \"%.*s\" was ignored. Options go in the query string.",
                     SPAN_EXCERPT(name.data ? name : span_of("")));
    }
    *head = file->head;
    ex->body = file->contents;
    return is_gzip(ex->body) ? body_inflate_from(ex, ex->body) : OK;
}

status table_body_prepare(exchange *ex, read_options *options) {
    span type = content_type(ex);
    if (body_is_multipart(ex))
        TRY(take_file(ex, &type));
    options->body = ex->body_spool;
    span charset = header_parameter(type, "charset");
    return options->encoding || !charset.size
               ? OK
               : arena_text(&ex->cx, &ex->memory, charset.data, charset.size, &options->encoding);
}

status refuse_warnings(exchange *ex) {
    const cJSON *first = cJSON_GetArrayItem(ex->warnings.items, 0);
    return first ? fail_at(&ex->cx, "strict", "strict=true refuses this: %s", json_text(first, "message"))
                 : OK;
}
