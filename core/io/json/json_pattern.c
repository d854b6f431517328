#include "core/io/json/json_pattern.h"

static inline bool repeats(span earlier, const char *at, const char *end) {
    size_t left = (size_t)(end - at);
    if (earlier.size > 16 || left < 16)
        return earlier.size <= left && memcmp(at, earlier.data, earlier.size) == 0;
    return !(~bytes_mask(bytes_load(at) == bytes_load(earlier.data)) & ((1U << earlier.size) - 1));
}

status json_read_by_pattern(json_cursor *c, const buffer *gaps, cell *row, bool *matched) {
    const json_gap *gap = (const json_gap *)gaps->data, *last = gap + gaps->size / sizeof *gap - 1;
    const char *at = c->at, *end = c->end;
    for (*matched = false; repeats(gap->text, at, end); gap++) {
        at += gap->text.size;
        if ((*matched = gap == last)) {
            c->at = at;
            break;
        }
        cell value = {at, json_short_number(at, end), CELL_LITERAL};
        at += value.size;
        if (!value.size) {
            json_cursor other = {c->cx, c->keep, c->start, at, end};
            cell any;
            TRY(json_read_any_cell(&other, &any));
            value = any;
            at = other.at;
        }
        if (row && gap->column != NOT_FOUND)
            row[gap->column] = value;
    }
    return OK;
}
