#include "core/io/json/tensor_json.h"

#include "core/base/json/json.h"
#include "core/io/json/json_cursor.h"

/* Of the JSON apart from the lists. */
static const size_t MAX_OUTLINE = 4 * MIB;

typedef struct {
    json_cursor cursor;
    const char *copied; /* how far the outline has got */
    buffer *outline, *lists;
} cutter;

static status copy_up_to(cutter *c, const char *end) {
    if (c->outline->size + (size_t)(end - c->copied) > MAX_OUTLINE)
        return fail(c->cursor.cx, E_TOO_LARGE, "Apart from its \"data\" lists, the JSON may have %zu bytes.",
                    MAX_OUTLINE);
    buffer_add(c->outline, c->copied, (size_t)(end - c->copied));
    return buffer_status(c->cursor.cx, c->outline);
}

static status skip_value(cutter *c) {
    return json_read_cell(&c->cursor, &(cell){0});
}

/* Puts a list's position in its place. */
static status cut_list(cutter *c) {
    if (json_peek(&c->cursor) != '[')
        return fail_at(c->cursor.cx, "inputs", "An input's \"data\" must be a list.");
    cell whole;
    TRY(copy_up_to(c, c->cursor.at));
    TRY(json_read_cell(&c->cursor, &whole));
    c->copied = c->cursor.at;
    size_t position = c->lists->size / sizeof(span);
    buffer_number(c->outline, (double)position);
    buffer_char(c->outline, ' '); /* nothing that follows can join the number */
    buffer_add(c->lists, (span[]){cell_text(whole)}, sizeof(span));
    return OK;
}

/* Passes over a value. If it is an object, `visit` reads its member `wanted`. */
static status visit_member(cutter *c, const char *wanted, status (*visit)(cutter *)) {
    if (!json_accept(&c->cursor, '{'))
        return skip_value(c);
    for (bool more = !json_accept(&c->cursor, '}'); more;) {
        span key;
        TRY(json_read_key(&c->cursor, &key));
        TRY(span_is(key, wanted) ? visit(c) : skip_value(c));
        TRY(json_end_item(&c->cursor, '}', &more));
    }
    return OK;
}

static status cut_inputs(cutter *c) {
    if (!json_accept(&c->cursor, '['))
        return skip_value(c);
    for (bool more = !json_accept(&c->cursor, ']'); more;) {
        TRY(visit_member(c, "data", cut_list));
        TRY(json_end_item(&c->cursor, ']', &more));
    }
    return OK;
}

status tensor_json_parse(ctx *cx, span text, arena *keep, tensor_json *out) {
    size_t valid = text_valid_length(text);
    if (valid < text.size)
        return fail(cx, E_MALFORMED,
                    "The JSON is not UTF-8 text at byte %zu. Binary tensors need the header "
                    "Inference-Header-Content-Length.",
                    valid);
    BUFFER(outline, cx);
    BUFFER(lists, cx);
    cutter c = {json_cursor_over(cx, text, keep), text.data, &outline, &lists};
    TRY(visit_member(&c, "inputs", cut_inputs));
    TRY(copy_up_to(&c, text.data + text.size));
    cJSON *document;
    TRY(json_parse(cx, buffer_span(&outline), &document));
    TRY(json_keep(cx, keep, document));
    *out = (tensor_json){document, .list_count = lists.size / sizeof(span)};
    void *kept;
    TRY(buffer_keep(cx, &lists, keep, &kept));
    out->lists = kept;
    return OK;
}

static status refuse_shape(ctx *cx, const tensor *t) {
    return fail_at(cx, "inputs",
                   "The \"data\" of \"%.80s\" is not %zu by %zu single values, as its shape says.", t->name,
                   t->rows, t->width);
}

/* A list of exactly `count` single values. */
static status read_list(json_cursor *c, const tensor *t, size_t count, cell *out) {
    size_t read;
    if (!json_accept(c, '['))
        return refuse_shape(c->cx, t);
    TRY(json_read_items(c, out, count, &read));
    for (size_t i = 0; i < MIN(read, count); i++)
        if (out[i].kind == CELL_NESTED)
            return refuse_shape(c->cx, t);
    return read == count ? OK : refuse_shape(c->cx, t);
}

status tensor_json_fill(ctx *cx, const tensor_json *json, const cJSON *data, arena *keep, tensor *t) {
    if (!cJSON_IsNumber(data) || (size_t)data->valueint >= json->list_count)
        return fail_at(cx, "inputs", "\"%.80s\" needs \"data\", or a binary_data_size in its \"parameters\".",
                       t->name);
    span text = json->lists[data->valueint];
    size_t count = size_product(t->rows, t->width);
    if (count > text.size)
        return refuse_shape(cx, t);
    cell *cells = TRY_RAW(cx, keep, cell, count);
    t->cells = cells;
    json_cursor flat = json_cursor_over(cx, text, keep), nested = flat;
    if (!json_accept(&nested, '[') || json_peek(&nested) != '[')
        return read_list(&flat, t, count, cells);
    size_t row = 0;
    for (bool more = true; more; row++) {
        if (row == t->rows)
            return refuse_shape(cx, t);
        TRY(read_list(&nested, t, t->width, cells + row * t->width));
        TRY(json_end_item(&nested, ']', &more));
    }
    return row == t->rows ? OK : refuse_shape(cx, t);
}
