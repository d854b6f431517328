#include "api/predict/bad_rows.h"

/* Finding a row's line takes a pass over the text above it. */
enum { MOST_NAMED = 10 };

void bad_row_write_reason(buffer *out, const prediction *p, size_t row) {
    if (p->faults[row] == FAULT_RAGGED)
        buffer_text(out, "too few or too many cells");
    else
        buffer_format(out, "unreadable %.80s",
                      p->pipeline->inputs.schema.columns[p->faults[row] - FAULT_CELL].name);
}

static status warn_of_row(ctx *cx, const prediction *p, size_t row) {
    BUFFER(reason, cx);
    bad_row_write_reason(&reason, p, row);
    ctx_warn(cx, "bad_row", "There is no prediction for %s %zu: %s.", p->source ? p->source->unit : "row",
             p->source ? p->source->position_of(p->source, row) : row + 1, buffer_string(&reason));
    return buffer_status(cx, &reason);
}

status bad_rows_set_aside(exchange *ex, prediction *p) {
    uint32_t *sound = TRY_RAW(&ex->cx, &ex->memory, uint32_t, p->given.rows);
    size_t count = 0;
    for (size_t row = 0; row < p->given.rows; row++) {
        if (!p->faults[row])
            sound[count++] = (uint32_t)row;
        else if (row - count < MOST_NAMED)
            TRY(warn_of_row(&ex->cx, p, row));
    }
    if (p->given.rows - count > MOST_NAMED)
        ctx_warn(&ex->cx, "bad_row",
                 "In all, %zu of the %zu rows have no prediction. A reply in CSV gives the reason for each.",
                 p->given.rows - count, p->given.rows);
    if (count < p->given.rows)
        p->scored = (row_set){.index = sound, .count = count};
    return OK;
}

void bad_rows_spread(const prediction *p, double *values, size_t width) {
    for (size_t row = p->given.rows, left = p->scored.count; row > left;) {
        bool bad = p->faults[--row];
        left -= !bad;
        for (size_t k = 0; k < width; k++)
            values[row * width + k] = bad ? NAN : values[left * width + k];
    }
}
