#include "core/io/json/json_lists.h"

#include "core/base/json/json.h"
#include "core/io/json/json_cursor.h"

static status read_item(json_cursor *c, const json_list *list, buffer *cells, size_t *width) {
    bool nested = json_accept(c, '[');
    *width = 0;
    for (bool more = true; more; ++*width) {
        cell value;
        TRY(json_read_cell(c, &value));
        if (value.kind == CELL_NESTED)
            return fail_at(c->cx, list->key,
                           "Row %zu of \"%s\" holds a list or object where a single value belongs.",
                           list->rows + 1, list->key);
        buffer_add(cells, &value, sizeof value);
        more = false;
        if (nested)
            TRY(json_end_item(c, ']', &more));
    }
    return OK;
}

static status read_list(json_cursor *c, json_list *list) {
    if (list->given)
        return fail(c->cx, E_MALFORMED, "The JSON has the key \"%s\" twice; keep one.", list->key);
    if (!json_accept(c, '['))
        return fail_at(c->cx, list->key, "\"%s\" must be a list.", list->key);
    BUFFER(cells, c->cx);
    for (bool more = !json_accept(c, ']'); more; list->rows++) {
        size_t width;
        TRY(read_item(c, list, &cells, &width));
        if (list->rows > 0 && width != list->width)
            return fail_at(c->cx, list->key, "Row %zu of \"%s\" has %zu values, but the first has %zu.",
                           list->rows + 1, list->key, width, list->width);
        if (list->rows == MAX_ROWS / 2)
            return fail(c->cx, E_TOO_LARGE, "\"%s\" has more than %zu rows.", list->key, MAX_ROWS / 2);
        list->width = width;
        TRY(json_end_item(c, ']', &more));
    }
    void *contents;
    TRY(buffer_keep(c->cx, &cells, c->keep, &contents));
    list->given = true;
    list->cells = contents;
    return OK;
}

status json_lists_read(ctx *cx, span text, json_list *lists, size_t count, arena *keep, cJSON **others) {
    json_cursor c = json_cursor_over(cx, text, keep);
    size_t valid = text_valid_length(text);
    if (valid < text.size)
        return fail(cx, E_MALFORMED, "The JSON is not UTF-8 text at byte %zu.", valid);
    *others = NULL;
    if (!json_accept(&c, '{'))
        return json_unexpected(&c, "an object");
    for (bool more = !json_accept(&c, '}'); more;) {
        span key;
        TRY(json_read_key(&c, &key));
        json_list *list = lists;
        while (list < lists + count && !span_is(key, list->key))
            list++;
        bool wanted = list < lists + count && json_peek(&c) != 'n';
        TRY(wanted ? read_list(&c, list) : json_read_member(&c, key, others));
        TRY(json_end_item(&c, '}', &more));
    }
    return json_peek(&c) ? json_unexpected(&c, "the end") : OK;
}
