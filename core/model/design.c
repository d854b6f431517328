#include "core/model/design.h"

#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/math/products.h"

/* Rows read at a time through a buffer on the stack. */
enum { CHUNK = 512 };

void feature_read(const feature *f, row_set rows, double *out) {
    rows_gather(rows, f->values, f->kind == FEATURE_NUMBER ? f->fill : NAN, 0, out);
    if (f->kind == FEATURE_CATEGORY)
        for (size_t i = 0; i < rows.count; i++)
            out[i] = out[i] < 0 ? NAN : out[i];
}

static bool is_one_column(const feature *f) {
    return f->kind == FEATURE_NUMBER || f->kind == FEATURE_CATEGORY;
}

static void fill_one_column(const feature *f, row_set rows, double *out, size_t row_step) {
    if (row_step == 1) {
        feature_read(f, rows, out);
        return;
    }
    double values[CHUNK];
    for (size_t first = 0; first < rows.count; first += CHUNK) {
        row_set chunk = rows_slice(rows, first, CHUNK);
        feature_read(f, chunk, values);
        for (size_t i = 0; i < chunk.count; i++)
            out[(first + i) * row_step] = values[i];
    }
}

static void fill_wide_row(const feature *f, size_t row, double *out, size_t column_step) {
    uint32_t indicator = f->kind == FEATURE_ONE_HOT ? feature_indicator(f, f->values[row]) : 0;
    bool unknown = f->kind == FEATURE_ONE_HOT && indicator == f->width;
    for (size_t j = 0; j < f->width; j++)
        out[j * column_step] = unknown ? f->shares[j] : 0;
    if (f->kind == FEATURE_SPARSE) {
        for (size_t at = f->sparse->starts[row]; at < f->sparse->starts[row + 1]; at++)
            out[f->sparse->indices[at] * column_step] = f->sparse->values[at];
    } else if (indicator < f->width) {
        out[indicator * column_step] = 1;
    }
}

void design_fill(const design *x, double *out, size_t row_step, size_t column_step) {
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        double *start = out + f->offset * column_step;
        if (is_one_column(f))
            fill_one_column(f, x->rows, start, row_step);
        else
            for (size_t i = 0; i < x->rows.count; i++)
                fill_wide_row(f, row_at(x->rows, i), start + i * row_step, column_step);
    }
}

/* Counts entries while `indices` is NULL, and writes them afterwards. */
typedef struct {
    size_t *next; /* for each row */
    uint32_t *indices;
    double *values;
} entry_writer;

static inline void put_entry(const entry_writer *w, size_t row, size_t index, double value) {
    size_t at = w->next[row]++;
    if (w->indices) {
        w->indices[at] = (uint32_t)index;
        w->values[at] = value;
    }
}

static void put_sparse_row(const entry_writer *w, size_t i, const feature *f, size_t row) {
    size_t from = f->sparse->starts[row], count = f->sparse->starts[row + 1] - from, to = w->next[i];
    w->next[i] += count;
    if (!w->indices)
        return;
    copy_bytes(w->values + to, f->sparse->values + from, count * sizeof *w->values);
    for (size_t at = 0, offset = f->offset; at < count; at++)
        w->indices[to + at] = (uint32_t)(offset + f->sparse->indices[from + at]);
}

static void put_entries(const entry_writer *w, const feature *f, row_set rows) {
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        if (f->kind == FEATURE_SPARSE) {
            put_sparse_row(w, i, f, row);
        } else if (is_one_column(f)) {
            double value = isnan(f->values[row]) ? f->fill : f->values[row];
            if (value != 0)
                put_entry(w, i, f->offset, value);
        } else if (feature_indicator(f, f->values[row]) < f->width) {
            put_entry(w, i, f->offset + feature_indicator(f, f->values[row]), 1);
        } else if (feature_indicator(f, f->values[row]) == f->width) {
            for (size_t j = 0; j < f->width; j++)
                put_entry(w, i, f->offset + j, f->shares[j]);
        }
    }
}

typedef struct {
    const design *x;
    bool with_numbers;
    const entry_writer *writer;
} compression;

static status put_chunk(ctx *cx, void *argument, size_t first, size_t end) {
    const compression *c = argument;
    entry_writer chunk = *c->writer;
    chunk.next += first;
    for (const feature *f = c->x->features; f < c->x->features + c->x->count; f++)
        if (c->with_numbers || !is_one_column(f))
            put_entries(&chunk, f, rows_slice(c->x->rows, first, end - first));
    return OK;
}

status design_compress(ctx *cx, const design *x, bool with_numbers, arena *keep, sparse_matrix *out) {
    size_t rows = x->rows.count, total = 0;
    size_t *starts = TRY_NEW(cx, keep, size_t, rows + 1);
    entry_writer w = {.next = starts + 1};
    compression work = {x, with_numbers, &w};
    TRY(parallel_ranges(cx, rows, CHUNK, put_chunk, &work));
    /* Each row's cursor starts at its beginning, and so ends up at the next row's. */
    for (size_t i = 0; i < rows; i++) {
        size_t entries = w.next[i];
        w.next[i] = total;
        total += entries;
    }
    w.indices = TRY_RAW(cx, keep, uint32_t, total);
    w.values = TRY_RAW(cx, keep, double, total);
    TRY(parallel_ranges(cx, rows, CHUNK, put_chunk, &work));
    *out = (sparse_matrix){
        .rows = rows, .width = x->width, .starts = starts, .indices = w.indices, .values = w.values};
    return OK;
}

static void add_wide_feature(const feature *f, row_set rows, const double *coef, double *out) {
    double unknown = NAN;
    for (size_t i = 0; i < rows.count; i++) {
        if (f->kind == FEATURE_SPARSE) {
            out[i] += sparse_dot(f->sparse, row_at(rows, i), coef);
            continue;
        }
        uint32_t indicator = feature_indicator(f, f->values[row_at(rows, i)]);
        if (indicator > f->width)
            continue;
        if (indicator == f->width && isnan(unknown))
            unknown = kernels()->dot(f->shares, coef, f->width);
        out[i] += indicator < f->width ? coef[indicator] : unknown;
    }
}

enum { RUN = 8 };

/* Points at up to RUN neighbouring single-column features, in place where that is possible. */
static size_t read_run(const feature *f, size_t available, row_set rows, double (*copies)[CHUNK],
                       const double **columns) {
    size_t count = 0;
    for (; count < MIN(available, RUN) && is_one_column(&f[count]); count++) {
        bool in_place = !rows.index && !f[count].gaps && f[count].kind == FEATURE_NUMBER;
        columns[count] = in_place ? f[count].values + rows.first : copies[count];
        if (!in_place)
            feature_read(&f[count], rows, copies[count]);
    }
    return count;
}

static void add_products(const design *x, const double *coef, size_t outputs, double *out,
                         size_t out_stride) {
    double copies[RUN][CHUNK];
    const double *columns[RUN];
    for (size_t j = 0; j < x->count;) {
        const feature *f = &x->features[j];
        size_t run = read_run(f, x->count - j, x->rows, copies, columns);
        bool together = run && outputs > 1;
        if (together)
            products()->combine(out, out_stride, columns, run,
                                (weight_matrix){coef + f->offset, outputs, 1, x->width}, x->rows.count);
        for (size_t k = 0; !together && k < outputs; k++) {
            const double *weights = coef + k * x->width + f->offset;
            if (run)
                kernels()->add_columns(out + k * out_stride, columns, weights, run, x->rows.count);
            else
                add_wide_feature(f, x->rows, weights, out + k * out_stride);
        }
        j += MAX(run, 1);
    }
}

void design_multiply(const design *x, const double *coef, const double *intercept, size_t outputs,
                     double *out) {
    size_t rows = x->rows.count;
    for (size_t k = 0; k < outputs; k++)
        for (size_t i = 0; i < rows; i++)
            out[k * rows + i] = intercept[k];
    for (size_t first = 0; first < rows; first += CHUNK) {
        design chunk = design_slice(x, first, CHUNK);
        add_products(&chunk, coef, outputs, out + first, rows);
    }
}

status design_select(ctx *cx, const design *x, const uint32_t *chosen, size_t count, arena *keep,
                     design *out) {
    feature *features = TRY_RAW(cx, keep, feature, count);
    size_t width = 0;
    for (size_t j = 0; j < count; j++) {
        features[j] = x->features[chosen[j]];
        features[j].offset = (uint32_t)width;
        width += features[j].width;
    }
    *out = (design){.features = features, .count = count, .width = width, .rows = x->rows};
    return OK;
}

status design_columns(ctx *cx, const design *x, arena *keep, table *out) {
    *out = (table){.count = x->count, .columns = TRY_RAW(cx, keep, column, x->count)};
    for (size_t j = 0; j < x->count; j++)
        out->columns[j] = *x->features[j].column;
    return OK;
}
