#include "core/interchange/json_view.h"

/* A cursor just inside the value's opening bracket. */
static status enter(const json_cursor *document, cell value, char open, json_cursor *c) {
    *c = *document;
    if (value.kind == CELL_NESTED) {
        c->at = value.data;
        c->end = value.data + value.size;
        if (json_accept(c, open))
            return OK;
    }
    return fail(c->cx, E_DAMAGED, "The model's JSON has \"%.*s\" in place of %s.",
                SPAN_EXCERPT(json_view_text(value)), open == '[' ? "a list" : "an object");
}

status json_view_members(const json_cursor *document, cell object, const char *const *keys, cell *out) {
    for (size_t k = 0; keys[k]; k++)
        out[k] = (cell){0};
    if (!object.data)
        return OK;
    json_cursor c;
    TRY(enter(document, object, '{', &c));
    for (bool more = !json_accept(&c, '}'); more;) {
        span key;
        cell value;
        TRY(json_read_key(&c, &key));
        TRY(json_read_cell(&c, &value));
        for (size_t k = 0; keys[k]; k++)
            if (span_is(key, keys[k]))
                out[k] = value;
        TRY(json_end_item(&c, '}', &more));
    }
    return ctx_poll(c.cx);
}

static status read_items(const json_cursor *document, cell list, cell *out, size_t room, size_t *count) {
    json_cursor c;
    *count = 0;
    if (!list.data)
        return OK;
    TRY(enter(document, list, '[', &c));
    return json_read_items(&c, out, room, count);
}

status json_view_count(const json_cursor *document, cell list, size_t *count) {
    return read_items(document, list, NULL, 0, count);
}

status json_view_items(const json_cursor *document, cell list, size_t count, cell **out) {
    *out = TRY_RAW(document->cx, document->keep, cell, count);
    return read_items(document, list, *out, count, &(size_t){0});
}

double json_view_number(cell value) {
    span text = json_view_text(value);
    if (span_is(text, "true") || span_is(text, "false"))
        return span_is(text, "true");
    double number;
    const char *end = text.data + text.size;
    return text.size && charconv_read(text.data, end, &number) == end ? number : NAN;
}
