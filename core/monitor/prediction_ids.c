#include "core/monitor/prediction_ids.h"

#include "core/io/cells/values.h"

/* pandas writes 17 as 17.0 once its column has had a gap. */
static span without_zero_fraction(span id) {
    if (id.size < 3 || !span_is(span_from(id, id.size - 2), ".0"))
        return id;
    for (size_t at = id.data[0] == '-'; at < id.size - 2; at++)
        if (!is_digit(id.data[at]))
            return id;
    return (span){id.data, id.size - 2};
}

status ids_pick(ctx *cx, const row_source *source, const char *name, arena *keep, id_column *out) {
    dictionary names = {0};
    *out = (id_column){0};
    TRY(dictionary_add(cx, &names, keep, span_of(name), &(uint32_t){0}));
    return source_pick(cx, source, &names, "id", keep, &out->cells);
}

static span id_as_written(id_column c, size_t row, char scratch[static CELL_TEXT_SIZE]) {
    if (!c.stored)
        return c.cells[row].kind > CELL_NULL ? cell_text(c.cells[row]) : span_of("");
    return column_text(c.stored, c.stored->values[row], scratch);
}

status ids_read(ctx *cx, id_column c, size_t rows, buffer *out, size_t *blanks) {
    if (c.stored && !c.stored->values)
        return fail_at(cx, "id", "Column \"%.80s\" is sparse, so it cannot hold ids.", c.stored->name);
    SCRATCH(tmp, cx);
    *blanks = 0;
    for (size_t row = 0; row < rows; row++) {
        char scratch[CELL_TEXT_SIZE];
        span id;
        TRY(tidy_text(cx, id_as_written(c, row, scratch), tmp, &id));
        id = without_zero_fraction(id);
        if (id.size > MAX_ID_BYTES || (id.size && memchr(id.data, '\0', id.size)))
            return fail_at(cx, "id", "The id of row %zu is longer than %d bytes, or holds a NUL. Shorten it.",
                           row + 1, MAX_ID_BYTES);
        *blanks += !id.size;
        buffer_add(out, id.data, id.size);
        buffer_char(out, '\0');
    }
    return buffer_status(cx, out);
}

static bool is_complete(span ids, const double *outputs, size_t rows, size_t width) {
    for (size_t row = 0; row < rows; row++)
        if (!ids_take(&ids).size || isnan(outputs[row * width]))
            return false;
    return true;
}

status ids_fill_batch(ctx *cx, span ids, const double *outputs, size_t rows, arena *keep,
                      prediction_batch *b) {
    b->count = rows;
    b->ids = ids;
    b->outputs = outputs;
    if (is_complete(ids, outputs, rows, b->width))
        return OK;
    char *kept_ids = TRY_RAW(cx, keep, char, ids.size);
    double *kept_outputs = TRY_RAW(cx, keep, double, rows * b->width);
    b->count = 0;
    b->ids = (span){kept_ids};
    b->outputs = kept_outputs;
    for (size_t row = 0; row < rows; row++, outputs += b->width) {
        span id = ids_take(&ids);
        if (!id.size || isnan(*outputs))
            continue;
        memcpy(kept_outputs + b->count++ * b->width, outputs, b->width * sizeof *outputs);
        memcpy(kept_ids + b->ids.size, id.data, id.size + 1);
        b->ids.size += id.size + 1;
    }
    return OK;
}
