#include "core/pipeline/drift_reference.h"

#include <float.h>

#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/math/kernels.h"
#include "core/model/outputs.h"
#include "core/pipeline/plausible_range.h"

/* The sample is one training row in SAMPLE_DIVISOR, within these bounds. A larger one would find slightly
 * smaller shifts, and slow the fastest fits. */
enum { SAMPLE_DIVISOR = 128, SMALLEST_SAMPLE = 2048, LARGEST_SAMPLE = 16384 };

/* Only some of the sample is sorted to place the edges: SORTED_IN_ALL values over all the columns, and for
 * each column within these bounds. Fewer make the bins less even, but the counts no less right. */
enum { SORTED_IN_ALL = 4096, FEWEST_SORTED = 32, MOST_SORTED = 256 };

/* Bins with fewer training rows would make the significance test unreliable. */
enum { FEWEST_BIN_ROWS = 5 };

/* With more levels than LEVEL_BINS, only a common level has a bin of its own, and the others share
 * SHARED_BINS in alphabetical order. Grouping them by their counts instead would make luck look like drift.
 */
enum { LEVEL_BINS = 32, SHARED_BINS = 8, FEWEST_COMMON_ROWS = 20 };

/* Fewer held-out rows than this say too little of the predictions. */
enum { FEWEST_HELD_OUT = 20 };

enum { BLOCK_ROWS = 1024, FEWEST_VECTOR_ROWS = 8, COLUMNS_PER_TASK = 16 };

/* The outer edges lie this far outside the range, so that rounding to 32-bit floats crosses neither. */
static const double ROUNDING_SLACK = 1e-6;

/* An input column, or else a model's outputs. */
typedef struct {
    const column *input;
    bool is_prediction;
    const output_format *format;
    const double *outputs;
} measured;

static inline double measure_row(measured m, size_t row) {
    if (m.is_prediction) {
        size_t width = output_width(m.format);
        const double *outputs = m.outputs + row * width;
        return width > 2 ? (double)largest_at(outputs, width) : outputs[width == 2 ? m.format->positive : 0];
    }
    if (m.input->type != COLUMN_SPARSE) {
        double value = m.input->values[row];
        return m.input->is_text && !isnan(value) ? (double)m.input->levels.texts[(size_t)value].size : value;
    }
    const sparse_matrix *sparse = &m.input->sparse;
    double norm = 0;
    for (size_t at = sparse->starts[row]; at < sparse->starts[row + 1]; at++)
        norm += fabs(sparse->values[at]);
    return norm;
}

static bool is_counted_as_stored(const drift_bins *b) {
    return b->measure == MEASURE_VALUE || b->measure == MEASURE_LEVEL;
}

/* The result is in `scratch`, or borrowed from the column. */
static const double *measure_rows(const drift_bins *b, measured m, row_set rows, double *scratch) {
    bool as_stored = !m.is_prediction && is_counted_as_stored(b);
    if (as_stored && !rows.index)
        return m.input->values + rows.first;
    if (as_stored) {
        rows_gather(rows, m.input->values, NAN, 0, scratch);
    } else if (m.is_prediction && b->measure == MEASURE_VALUE) {
        size_t width = output_width(m.format);
        const double *watched = m.outputs + (width == 2 ? m.format->positive : 0);
        for (size_t i = 0; i < rows.count; i++)
            scratch[i] = watched[row_at(rows, i) * width];
    } else {
        for (size_t i = 0; i < rows.count; i++)
            scratch[i] = measure_row(m, row_at(rows, i));
    }
    return scratch;
}

static inline size_t slot_of(const drift_bins *b, double value) {
    if (isnan(value))
        return SLOT_MISSING;
    if (b->measure == MEASURE_LEVEL)
        return value < 0 ? SLOT_UNSEEN : SLOT_FIRST_BIN + b->level_bins[(uint32_t)value];
    int32_t below = 0;
    for (size_t k = 0; k < COUNT_OF(b->edges); k++)
        below += b->edges[k] < (float)value;
    return SLOT_FIRST_BIN + (size_t)below;
}

static void count_values(const drift_bins *b, const double *values, size_t count, uint64_t *counts) {
    uint64_t *slots = counts + b->offset;
    if (b->measure != MEASURE_LEVEL) {
        slots[SLOT_MISSING] += drift_kernels()->count(values, count, b->edges, slots + SLOT_FIRST_BIN);
        return;
    }
    for (size_t i = 0; i < count; i++)
        slots[slot_of(b, values[i])]++;
}

static inline void count_rows(const drift_bins *b, measured m, row_set rows, uint64_t *counts) {
    if (rows.count < FEWEST_VECTOR_ROWS) {
        for (size_t i = 0; i < rows.count; i++)
            counts[b->offset + slot_of(b, measure_row(m, row_at(rows, i)))]++;
        return;
    }
    double scratch[BLOCK_ROWS];
    for (size_t first = 0; first < rows.count; first += BLOCK_ROWS) {
        row_set block = rows_slice(rows, first, BLOCK_ROWS);
        count_values(b, measure_rows(b, m, block, scratch), block.count, counts);
    }
}

void drift_count_input(const drift_reference *r, const table *bound, size_t j, row_set rows,
                       uint64_t *counts) {
    count_rows(&r->bins[j], (measured){&bound->columns[j]}, rows, counts);
}

void drift_count_inputs(const drift_reference *r, const table *bound, row_set rows, uint64_t *counts) {
    size_t row = rows.count ? row_at(rows, 0) : 0;
    for (size_t j = 0; j < bound->count; j++) {
        const drift_bins *b = &r->bins[j];
        if (rows.count == 1 && is_counted_as_stored(b)) /* the commonest request */
            counts[b->offset + slot_of(b, bound->columns[j].values[row])]++;
        else
            drift_count_input(r, bound, j, rows, counts);
    }
}

void drift_count_outputs(const drift_reference *r, const output_format *format, const double *outputs,
                         row_set rows, uint64_t *counts) {
    count_rows(&r->bins[r->histograms - 1], (measured){NULL, true, format, outputs}, rows, counts);
}

/* One random row from each of `most` equal stretches, which takes no time for the rows that are skipped. */
static status sample_rows(ctx *cx, row_set rows, size_t most, arena *keep, row_set *out) {
    *out = rows;
    if (rows.count <= most)
        return OK;
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, most);
    rng draws = {0};
    for (size_t i = 0; i < most; i++) {
        size_t first = i * rows.count / most, end = (i + 1) * rows.count / most;
        index[i] = (uint32_t)row_at(rows, first + rng_below(&draws, end - first));
    }
    *out = (row_set){.index = index, .count = most};
    return OK;
}

status drift_count_predicted(ctx *cx, const drift_reference *r, const pipeline *p, const table *bound,
                             row_set rows, size_t most, uint64_t *counts) {
    SCRATCH(tmp, cx);
    TRY(sample_rows(cx, rows, most, tmp, &rows));
    double *outputs = TRY_RAW(cx, tmp, double, rows.count * output_width(&p->format));
    TRY(pipeline_predict(cx, p, bound, rows, outputs));
    drift_count_outputs(r, &p->format, outputs, rows_all(rows.count), counts);
    return OK;
}

static void add_edge(drift_bins *b, double edge) {
    if (fabs(edge) <= FLT_MAX && (b->count == 1 || (float)edge > b->edges[b->count - 2]))
        b->edges[b->count++ - 1] = (float)edge;
}

/* Cuts ascending values into bins of about equal size. A value that fills a bin gets one to itself. An edge
 * lies halfway between two values, so that no common value sits on it. */
static void add_inner_edges(drift_bins *b, const double *sorted, size_t count, size_t smallest) {
    for (size_t i = 1, start = 0, left = DRIFT_EDGES - 1; i < count && left > 1; i++) {
        if (sorted[i] == sorted[i - 1])
            continue;
        size_t size = MAX((count - start) / left, smallest);
        if (i - start >= size || (i + size <= count && sorted[i + size - 1] == sorted[i])) {
            add_edge(b, sorted[i - 1] / 2 + sorted[i] / 2);
            start = i;
            left--;
        }
    }
}

static void choose_edges(drift_bins *b, const double *values, size_t count, size_t most_sorted) {
    value_summary range = kernels()->summarize(values, NULL, count);
    if (!range.count)
        return;
    double picked[MOST_SORTED + 2], sorted[MOST_SORTED + 2];
    picked[0] = range.min;
    picked[1] = range.max;
    size_t taken = 2, stride = divide_up(range.count, most_sorted);
    for (size_t i = 0; i < count && taken < COUNT_OF(sorted); i += stride) {
        picked[taken] = values[i];
        taken += !isnan(values[i]);
    }
    drift_kernels()->sort_few(picked, taken, sorted);
    add_edge(b, range.min * (1 - copysign(ROUNDING_SLACK, range.min)) - FLT_MIN);
    add_inner_edges(b, sorted, taken, divide_up(FEWEST_BIN_ROWS, stride));
    add_edge(b, range.max * (1 + copysign(ROUNDING_SLACK, range.max)));
}

/* New rows are expected to have later dates, so a date is only plausible or not. */
static void choose_date_edges(drift_bins *b, input_range trained) {
    value_bounds bounds = plausible_range(COLUMN_DATE, trained);
    add_edge(b, bounds.low);
    add_edge(b, bounds.high);
}

static void choose_level_bins(drift_bins *b, const uint32_t *frequencies, size_t rows, uint8_t *level_bins) {
    size_t levels = b->levels.count, rare = 0, shared = levels > LEVEL_BINS ? SHARED_BINS : 0;
    size_t common = shared ? MAX(rows / (LEVEL_BINS - SHARED_BINS) + 1, (size_t)FEWEST_COMMON_ROWS) : 0;
    b->count = 0;
    for (size_t level = 0; level < levels; level++)
        if (frequencies[level] >= common)
            level_bins[level] = (uint8_t)b->count++;
    for (size_t level = 0; level < levels; level++)
        if (frequencies[level] < common)
            level_bins[level] = (uint8_t)(b->count + rare++ * shared / (levels - b->count));
    b->count += shared;
    b->level_bins = level_bins;
}

/* New rows bring unseen levels about as often as a training row is the only one of its level (Good, 1953).
 * So such rows count as unseen. Finding them takes all the rows, which only a column of many levels needs. */
static status fit_levels(ctx *cx, drift_bins *b, measured m, row_set all, row_set sample, arena *keep,
                         uint64_t *counts) {
    SCRATCH(tmp, cx);
    row_set rows = b->levels.count > LEVEL_BINS ? all : sample;
    uint32_t *frequencies = TRY_NEW(cx, tmp, uint32_t, b->levels.count);
    for (size_t i = 0; i < rows.count; i++) {
        double level = measure_row(m, row_at(rows, i));
        if (level >= 0)
            frequencies[(size_t)level]++;
    }
    choose_level_bins(b, frequencies, rows.count, TRY_RAW(cx, keep, uint8_t, b->levels.count));
    bool finds_singles = !m.is_prediction && rows.count == all.count;
    for (size_t i = 0; i < sample.count; i++) {
        double level = measure_row(m, row_at(sample, i));
        bool single = finds_singles && level >= 0 && frequencies[(size_t)level] == 1;
        counts[b->offset + slot_of(b, single ? UNSEEN_LEVEL : level)]++;
    }
    return OK;
}

typedef struct {
    const pipeline *pipeline;
    table bound;
    row_set rows, sample;
    size_t most_sorted;
    drift_bins *bins;
    uint64_t *counts;
    arena *keep;
    bool has_numbers; /* the number columns' histograms are made already */
} fitting;

static status choose_sample(ctx *cx, size_t columns, arena *keep, fitting *f) {
    size_t share = f->rows.count / SAMPLE_DIVISOR;
    f->most_sorted = clamp_size(MAX(SORTED_IN_ALL / columns, share), FEWEST_SORTED, MOST_SORTED);
    return sample_rows(cx, f->rows, clamp_size(share, SMALLEST_SAMPLE, LARGEST_SAMPLE), keep, &f->sample);
}

static status fit_histogram(ctx *cx, const fitting *f, size_t j, measured m, row_set all, row_set sample) {
    drift_bins *b = &f->bins[j];
    if (b->measure == MEASURE_LEVEL)
        return fit_levels(cx, b, m, all, sample, f->keep, f->counts);
    SCRATCH(tmp, cx);
    double on_stack[SMALLEST_SAMPLE];
    const double *values = measure_rows(
        b, m, sample, sample.count > SMALLEST_SAMPLE ? TRY_RAW(cx, tmp, double, sample.count) : on_stack);
    if (!m.is_prediction && m.input->type == COLUMN_DATE)
        choose_date_edges(b, f->pipeline->inputs.ranges[j]);
    else
        choose_edges(b, values, sample.count, m.is_prediction ? MOST_SORTED : f->most_sorted);
    count_values(b, values, sample.count, f->counts);
    return OK;
}

static status fit_inputs(ctx *cx, void *argument, size_t first, size_t end) {
    const fitting *f = argument;
    for (size_t j = first; j < end; j++)
        if (!f->has_numbers || f->bound.columns[j].type != COLUMN_NUMBER)
            TRY(fit_histogram(cx, f, j, (measured){&f->bound.columns[j]}, f->rows, f->sample));
    return OK;
}

static status fit_prediction(ctx *cx, const fitting *f, const outcomes *held_out) {
    SCRATCH(tmp, cx);
    const output_format *format = &f->pipeline->format;
    measured m = {NULL, true, format, held_out ? held_out->outputs : NULL};
    row_set rows = rows_all(f->sample.count);
    if (held_out) {
        TRY(sample_rows(cx, rows_all(held_out->count), LARGEST_SAMPLE, tmp, &rows));
    } else {
        double *outputs = TRY_RAW(cx, tmp, double, rows.count * output_width(format));
        TRY(pipeline_predict(cx, f->pipeline, &f->bound, f->sample, outputs));
        m.outputs = outputs;
    }
    return fit_histogram(cx, f, f->bound.count, m, rows, rows);
}

static size_t most_bins(const drift_bins *b) {
    return b->measure == MEASURE_LEVEL ? MIN(b->levels.count, (size_t)LEVEL_BINS) : DRIFT_EDGES + 1;
}

static drift_bins empty_bins(const pipeline *p, size_t j) {
    const table *schema = &p->inputs.schema;
    if (j == schema->count)
        return (drift_bins){output_width(&p->format) > 2 ? MEASURE_LEVEL : MEASURE_VALUE,
                            .levels = p->format.classes.names};
    const column *c = &schema->columns[j];
    return (drift_bins){c->is_text                   ? MEASURE_LENGTH
                        : c->type == COLUMN_CATEGORY ? MEASURE_LEVEL
                        : c->type == COLUMN_SPARSE   ? MEASURE_NORM
                                                     : MEASURE_VALUE,
                        .levels = c->levels};
}

static void start_as_one_bin(drift_bins *b) {
    b->count = 1;
    for (size_t k = 0; k < COUNT_OF(b->edges); k++)
        b->edges[k] = INFINITY;
}

/* Where the counts belong is not known before the model's levels are, so each column has NUMBER_SLOTS. */
struct number_histograms {
    fitting fitting;
};

enum { NUMBER_SLOTS = SLOT_FIRST_BIN + DRIFT_EDGES + 1 };

static status fit_if_number(ctx *cx, void *argument, size_t j) {
    const fitting *f = argument;
    if (f->bound.columns[j].type != COLUMN_NUMBER)
        return OK;
    f->bins[j] = (drift_bins){MEASURE_VALUE, .offset = j * NUMBER_SLOTS};
    start_as_one_bin(&f->bins[j]);
    memset(f->counts + f->bins[j].offset, 0, NUMBER_SLOTS * sizeof *f->counts);
    return fit_histogram(cx, f, j, (measured){&f->bound.columns[j]}, f->rows, f->sample);
}

status number_histograms_start(ctx *cx, const table *features, row_set training, arena *tmp, arena *keep,
                               number_histograms **out, column_visitor *visitor) {
    *out = TRY_NEW(cx, tmp, number_histograms, 1);
    fitting *f = &(*out)->fitting;
    *f = (fitting){.bound = *features, .rows = training};
    f->bins = TRY_RAW(cx, keep, drift_bins, features->count + 1);
    f->counts = TRY_RAW(cx, tmp, uint64_t, features->count * NUMBER_SLOTS);
    *visitor = (column_visitor){fit_if_number, f};
    return choose_sample(cx, features->count, tmp, f);
}

static bool is_number_input(const pipeline *p, size_t j) {
    return j < p->inputs.schema.count && p->inputs.schema.columns[j].type == COLUMN_NUMBER;
}

/* Sets all that follows from the schema. `numbers` may be NULL. */
static status lay_out(ctx *cx, const pipeline *p, const number_histograms *numbers, arena *keep,
                      drift_reference *r) {
    r->histograms = p->inputs.schema.count + 1;
    r->bins = numbers ? numbers->fitting.bins : TRY_RAW(cx, keep, drift_bins, r->histograms);
    for (size_t j = 0; j < r->histograms; j++) {
        drift_bins *b = &r->bins[j];
        if (!numbers || !is_number_input(p, j)) {
            *b = empty_bins(p, j);
            start_as_one_bin(b);
        }
        b->offset = r->slots;
        r->slots += SLOT_FIRST_BIN + most_bins(b);
    }
    return OK;
}

status drift_reference_fit(ctx *cx, const pipeline *p, const table *data, row_set training,
                           const number_histograms *numbers, const outcomes *held_out, arena *keep,
                           drift_reference *out) {
    SCRATCH(tmp, cx);
    *out = (drift_reference){.predictions_in_sample = held_out->count < FEWEST_HELD_OUT};
    TRY(lay_out(cx, p, numbers, keep, out));
    fitting f = {p, .rows = training, .bins = out->bins, .keep = keep, .has_numbers = numbers};
    out->counts = f.counts = TRY_NEW(cx, keep, uint64_t, out->slots);
    TRY(inputs_bind(cx, &p->inputs, data, tmp, &f.bound));
    TRY(choose_sample(cx, f.bound.count, tmp, &f));
    for (size_t j = 0; numbers && j < f.bound.count; j++)
        if (is_number_input(p, j))
            memcpy(f.counts + f.bins[j].offset, numbers->fitting.counts + j * NUMBER_SLOTS,
                   NUMBER_SLOTS * sizeof *f.counts);
    TRY(parallel_ranges(cx, f.bound.count, COLUMNS_PER_TASK, fit_inputs, &f));
    return fit_prediction(cx, &f, out->predictions_in_sample ? NULL : held_out);
}

static status persist_bins(archive *ar, drift_bins *b) {
    TRY(archive_size(ar, &b->count, most_bins(b)));
    bool sound = true;
    if (b->measure == MEASURE_LEVEL) {
        TRY(archive_array(ar, &b->level_bins, b->levels.count));
        for (size_t level = 0; level < b->levels.count; level++)
            sound &= b->level_bins[level] < b->count;
    } else {
        TRY(archive_require(ar, b->count > 0, "a histogram"));
        TRY(archive_bytes(ar, b->edges, (b->count - 1) * sizeof *b->edges));
        for (size_t k = 1; k < DRIFT_EDGES; k++)
            sound &= b->edges[k - 1] <= b->edges[k];
    }
    return archive_require(ar, sound, "a histogram");
}

status drift_reference_persist(archive *ar, const pipeline *p, drift_reference *r) {
    bool present = r->histograms > 0;
    TRY(archive_flag(ar, &present));
    if (!present)
        return OK;
    if (ar->loading)
        TRY(lay_out(ar->cx, p, NULL, ar->keep, r));
    TRY(archive_flag(ar, &r->predictions_in_sample));
    for (size_t j = 0; j < r->histograms; j++)
        TRY(persist_bins(ar, &r->bins[j]));
    return archive_array(ar, &r->counts, r->slots);
}
