/* A multipart body (RFC 7578) is whole by now, so its file is found by searching for the boundary and is
 * never copied. */
#include "api/table_body.h"

#include "api/header_values.h"
#include "api/inflate.h"
#include "api/routes.h"
#include "core/base/json/json.h"

enum { MAX_PARTS = 64, LONGEST_PART_HEAD = 16384 };

static span content_type(const exchange *ex) {
    const char *type = ex->header(ex, "Content-Type");
    return span_of(type ? type : "");
}

bool body_is_multipart(const exchange *ex) {
    return strncasecmp(content_type(ex).data, "multipart/", 10) == 0;
}

span multipart_delimiter(const exchange *ex, char out[static DELIMITER_SIZE]) {
    span boundary = body_is_multipart(ex) ? header_parameter(content_type(ex), "boundary") : (span){0};
    out[0] = '\0';
    if (boundary.size)
        text_format(out, DELIMITER_SIZE, "--%.*s", (int)MIN(boundary.size, DELIMITER_SIZE), boundary.data);
    return span_of(out);
}

bool span_take_until(span *rest, span marker, span *taken) {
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
    char marker[DELIMITER_SIZE + 2] = "\r\n";
    span delimiter = multipart_delimiter(ex, marker + 2), rest = ex->body, before;
    bool sound = delimiter.size && span_take_until(&rest, delimiter, &before);
    for (*count = 0; sound && !span_starts(rest, "--"); ++*count) {
        form_part *p = &parts[*count];
        sound = *count < MAX_PARTS && span_take_until(&rest, span_of(marker), &p->contents) &&
                span_take_until(&p->contents, span_of("\r\n\r\n"), &p->head) &&
                p->head.size <= LONGEST_PART_HEAD;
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
    options->most_unpacked = api_body_limit(ex);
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
