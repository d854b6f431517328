#include "core/explain/mixed_rows.h"

/* A batch is long enough for a forest's batch speed, unless its values would then crowd the cache. */
enum { MOST_BATCH_ROWS = 4608, FEWEST_BATCH_ROWS = 16, BATCH_VALUES = 1 << 18 };

/* A step that codes numbers as levels does not know their mean. The least one is a level, if the nearest
 * whole number is not. */
static double typical_value(input_range range, const input_fate *fate) {
    if (!fate->knows || isnan(range.typical) || fate->knows(fate->state, range.typical))
        return range.typical;
    if (fate->knows(fate->state, round(range.typical)))
        return round(range.typical);
    return isnan(range.min) ? range.typical : range.min;
}

status typical_row(ctx *cx, const pipeline *p, arena *keep, const double **out) {
    const table *schema = &p->inputs.schema;
    double *values = TRY_RAW(cx, keep, double, schema->count);
    for (size_t j = 0; j < schema->count; j++)
        values[j] = schema->columns[j].type == COLUMN_SPARSE || schema->columns[j].is_text
                        ? NAN
                        : typical_value(p->inputs.ranges[j], &p->steps.fates[j]);
    *out = values;
    return OK;
}

status mixed_rows_start(ctx *cx, mixed_rows *m, size_t expected_count, arena *keep) {
    size_t inputs = m->source->count;
    m->capacity = clamp_size(BATCH_VALUES / inputs, FEWEST_BATCH_ROWS, MIN(expected_count, MOST_BATCH_ROWS));
    m->next = TRY_COPY(cx, keep, double, m->typical, inputs);
    m->destinations = TRY_RAW(cx, keep, double *, m->capacity);
    return table_allocate_values(cx, m->capacity, inputs, keep, &m->queued, &m->stride);
}

void mixed_rows_reset(mixed_rows *m) {
    copy_bytes(m->next, m->typical, m->source->count * sizeof *m->next);
}

bool mixed_rows_differs(const mixed_rows *m, size_t input, size_t row) {
    const column *c = &m->source->columns[input];
    if (c->type == COLUMN_SPARSE)
        return c->sparse.starts[row] < c->sparse.starts[row + 1];
    return isnan(c->values[row]) ? !isnan(m->typical[input]) : c->values[row] != m->typical[input];
}

status mixed_rows_queue(ctx *cx, mixed_rows *m, double *destination) {
    for (size_t j = 0; j < m->source->count; j++)
        m->queued[j * m->stride + m->count] = m->next[j];
    m->destinations[m->count++] = destination;
    return m->count == m->capacity ? mixed_rows_flush(cx, m) : OK;
}

/* Replaces the matrix by the `count` of its rows that `rows` numbers, with an empty one for each NaN. */
static status pick_sparse_rows(ctx *cx, const double *rows, size_t count, arena *keep, sparse_matrix *m) {
    size_t *starts = TRY_NEW(cx, keep, size_t, count + 1);
    for (size_t i = 0; i < count; i++)
        starts[i + 1] =
            starts[i] + (isnan(rows[i]) ? 0 : m->starts[(size_t)rows[i] + 1] - m->starts[(size_t)rows[i]]);
    uint32_t *indices = TRY_RAW(cx, keep, uint32_t, starts[count]);
    double *values = TRY_RAW(cx, keep, double, starts[count]);
    for (size_t i = 0; i < count; i++) {
        size_t entries = starts[i + 1] - starts[i], from = entries ? m->starts[(size_t)rows[i]] : 0;
        copy_bytes(indices + starts[i], m->indices + from, entries * sizeof *indices);
        copy_bytes(values + starts[i], m->values + from, entries * sizeof *values);
    }
    *m = (sparse_matrix){count, m->width, starts, indices, values};
    return OK;
}

static status queued_table(ctx *cx, const mixed_rows *m, arena *keep, table *out) {
    *out = *m->source;
    out->rows = m->count;
    out->columns = TRY_COPY(cx, keep, column, out->columns, out->count);
    for (size_t j = 0; j < out->count; j++) {
        column *c = &out->columns[j];
        if (c->type == COLUMN_SPARSE) {
            TRY(pick_sparse_rows(cx, m->queued + j * m->stride, m->count, keep, &c->sparse));
        } else {
            c->values = m->queued + j * m->stride;
            c->missing = c->missing || isnan(m->typical[j]) ? m->count : 0;
        }
    }
    return OK;
}

status mixed_rows_flush(ctx *cx, mixed_rows *m) {
    if (m->count == 0)
        return OK;
    const pipeline *p = m->explainer->pipeline;
    SCRATCH(tmp, cx);
    table batch;
    TRY(queued_table(cx, m, tmp, &batch));
    size_t width = output_width(&p->format);
    double *outputs = TRY_RAW(cx, tmp, double, m->count * width);
    TRY(pipeline_predict(cx, p, &batch, rows_all(m->count), outputs));
    for (size_t i = 0; i < m->count; i++)
        *m->destinations[i] = explainer_output(m->explainer, outputs + i * width, m->class);
    m->count = 0;
    return OK;
}
