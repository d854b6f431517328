#include "core/model/kernel/machine.h"

#include <float.h>

#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/model/kernel/loops.h"

/* Rows whose kernel values are computed at a time, and the most rows in one parallel task. */
enum { BATCH = 6, TASK_ROWS = 96 };

/* With few rivals, each has a run of coefficients; with more, each vector has a padded row of them. */
static bool has_few_rivals(const machine *m) {
    return machine_rivals(m) <= 3;
}

static size_t rival_stride(const machine *m) {
    return has_few_rivals(m) ? machine_rivals(m) : round_up(machine_rivals(m), COMBINE_STEP);
}

status machine_pack(ctx *cx, const point_set *prepared, const uint32_t *ids, arena *keep, machine *m) {
    if (m->kernel.kind == KERNEL_LINEAR)
        return OK;
    size_t count = m->vectors.count, rivals = machine_rivals(m), stride = rival_stride(m);
    TRY(points_pack(cx, prepared, ids, count, keep, &m->packed));
    double *coef = TRY_NEW(cx, keep, double, count * stride);
    for (size_t i = 0; i < count; i++)
        for (size_t r = 0; r < rivals; r++)
            coef[has_few_rivals(m) ? r * count + i : i * stride + r] = m->dual_coef[i * rivals + r];
    m->packed_coef = coef;
    return OK;
}

/* Adds one row's kernel values with vectors `first` up to `end` into `sums`: classes x rival_stride. */
static void add_stretch(const machine *m, const double *values, size_t first, size_t end, double *sums) {
    size_t stride = rival_stride(m);
    for (size_t k = 0; k < machine_groups(m) && m->starts[k] < end; k++, sums += stride) {
        size_t from = MAX(first, m->starts[k]), to = MIN(end, m->starts[k + 1]);
        if (from >= to)
            continue;
        if (!has_few_rivals(m))
            kernel_loops()->combine(sums, stride, values + (from - first), m->packed_coef + from * stride,
                                    to - from);
        for (size_t r = 0; has_few_rivals(m) && r < stride; r++)
            sums[r] += kernels()->dot(values + (from - first), m->packed_coef + r * m->vectors.count + from,
                                      to - from);
    }
}

static status sum_by_class(ctx *cx, const machine *m, const design *x, arena *keep, double **sums) {
    size_t per_row = machine_groups(m) * rival_stride(m), length = stretch_length(&m->packed);
    *sums = TRY_NEW(cx, keep, double, x->rows.count * per_row);
    point_set queries;
    TRY(points_read(cx, &m->layout, x, keep, &queries));
    TRY(points_prepare(cx, &m->layout, &m->kernel, keep, &queries));
    _Alignas(64) double values[BATCH][MAX_STRETCH];
    double *rows[BATCH];
    uint32_t ids[BATCH];
    kernel_request r = {&m->kernel, &queries, ids, .targets = &m->packed, .rows = rows};
    for (; r.first < m->packed.count; r.first += length) {
        TRY(ctx_poll(cx));
        r.count = MIN(length, m->packed.count - r.first);
        for (uint32_t done = 0; done < queries.count; done += BATCH) {
            r.query_count = MIN(BATCH, queries.count - done);
            for (uint32_t q = 0; q < r.query_count; q++) {
                ids[q] = done + q;
                rows[q] = values[q];
            }
            kernel_evaluate(&r);
            for (size_t q = 0; q < r.query_count; q++)
                add_stretch(m, values[q], r.first, r.first + r.count, *sums + (done + q) * per_row);
        }
    }
    return OK;
}

static void decisions_from_sums(const machine *m, const double *sums, double *decisions) {
    size_t stride = rival_stride(m), at = 0;
    decisions[0] = sums[0] + m->intercept[0];
    for (size_t a = 0; a < m->classes; a++)
        for (size_t b = a + 1; b < m->classes; b++, at++)
            decisions[at] = sums[a * stride + b - 1] + sums[b * stride + a] + m->intercept[at];
}

/* A class's score is its votes, plus its summed decision values squeezed into (-1/3, 1/3). */
static void count_votes(const machine *m, const double *decisions, double *confidence, double *out) {
    size_t classes = m->classes, winner = 0, best = 0;
    memset(out, 0, classes * sizeof *out);
    memset(confidence, 0, classes * sizeof *confidence);
    for (size_t a = 0; a < classes; a++) {
        for (size_t b = a + 1; b < classes; b++, decisions++) {
            out[*decisions > 0 ? a : b]++;
            confidence[a] += *decisions;
            confidence[b] -= *decisions;
        }
        winner = out[a] > out[winner] ? a : winner;
    }
    for (size_t k = 0; k < classes; k++) {
        out[k] += confidence[k] / (3 * (fabs(confidence[k]) + 1));
        best = out[k] > out[best] ? k : best;
    }
    /* The first of equal outputs is the prediction, so the first of the tied classes draws level. */
    if (!m->break_ties)
        out[winner] = out[best];
}

/* From one row's decision values to its outputs. `scratch` has room for classes x (classes + 1). */
static void read_decisions(const machine *m, const double *decisions, double *scratch, double *out) {
    if (m->classes == 0) {
        out[0] = decisions[0];
    } else if (m->sigmoids) {
        couple_probabilities(m->sigmoids, decisions, m->classes, scratch, out);
    } else if (m->classes > 2) {
        count_votes(m, decisions, scratch, out);
    } else {
        out[0] = decisions[0] == 0 ? -DBL_MIN : decisions[0]; /* a draw goes to the second class */
        out[1] = -out[0];
    }
}

typedef struct {
    const machine *machine;
    const design *x;
    double *out;
} prediction;

static status predict_rows(ctx *cx, void *argument, size_t first, size_t end) {
    const prediction *p = argument;
    const machine *m = p->machine;
    SCRATCH(tmp, cx);
    design x = design_slice(p->x, first, end - first);
    size_t functions = machine_functions(m), groups = machine_groups(m), rows = x.rows.count;
    double *decisions = TRY_RAW(cx, tmp, double, functions + groups * (groups + 1)), *sums;
    bool linear = m->kernel.kind == KERNEL_LINEAR;
    if (linear) {
        sums = TRY_RAW(cx, tmp, double, functions * rows);
        design_multiply(&x, m->coef, m->intercept, functions, sums);
    } else {
        TRY(sum_by_class(cx, m, &x, tmp, &sums));
    }
    for (size_t i = 0; i < rows; i++) {
        for (size_t f = 0; linear && f < functions; f++)
            decisions[f] = sums[f * rows + i];
        if (!linear)
            decisions_from_sums(m, sums + i * groups * rival_stride(m), decisions);
        read_decisions(m, decisions, decisions + functions, p->out + (first + i) * groups);
    }
    return OK;
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const machine *m = model;
    enum { SUMS_PER_TASK = 1 << 17 };
    size_t most_rows = m->kernel.kind == KERNEL_LINEAR ? 1024 : TASK_ROWS;
    size_t rows = clamp_size(SUMS_PER_TASK / machine_functions(m) / BATCH * BATCH, BATCH, most_rows);
    return parallel_ranges(cx, x->rows.count, rows, predict_rows, &(prediction){m, x, out});
}

static status kernel_persist(archive *ar, kernel_function *k) {
    TRY(archive_whole(ar, &k->kind, KERNEL_SIGMOID));
    TRY(archive_size(ar, &k->degree, INT32_MAX));
    TRY(archive_real(ar, &k->gamma));
    TRY(archive_real(ar, &k->coef0));
    return archive_flag(ar, &k->by_differences);
}

static status pack_loaded(ctx *cx, arena *keep, machine *m) {
    SCRATCH(tmp, cx);
    point_set centered = m->vectors;
    centered.dense = TRY_COPY(cx, tmp, double, m->vectors.dense, m->vectors.count * m->vectors.width);
    TRY(points_prepare(cx, &m->layout, &m->kernel, tmp, &centered));
    return machine_pack(cx, &centered, NULL, keep, m);
}

status machine_persist_vectors(archive *ar, machine *m) {
    if (ar->loading)
        m->classes = ar->classes;
    TRY(kernel_persist(ar, &m->kernel));
    TRY(point_layout_persist(ar, &m->layout));
    return points_persist(ar, &m->layout, &m->vectors);
}

status machine_persist_duals(archive *ar, machine *m) {
    size_t groups = machine_groups(m);
    TRY(archive_array(ar, &m->starts, groups + 1));
    for (size_t k = 0; k < groups; k++)
        TRY(archive_require(ar, m->starts[k] <= m->starts[k + 1] && m->starts[k + 1] <= m->vectors.count,
                            "a count of support vectors"));
    TRY(archive_array(ar, &m->dual_coef, m->vectors.count * machine_rivals(m)));
    return archive_array(ar, &m->intercept, machine_functions(m));
}

status machine_persist_packed(archive *ar, machine *m) {
    if (m->kernel.kind == KERNEL_LINEAR)
        return archive_array(ar, &m->coef, size_product(machine_functions(m), m->layout.width));
    return ar->loading ? pack_loaded(ar->cx, ar->keep, m) : OK;
}

status machine_persist_pairs(archive *ar, machine *m) {
    if (m->classes == 0)
        return OK;
    bool calibrated = m->sigmoids != NULL;
    TRY(archive_flag(ar, &m->break_ties));
    TRY(archive_flag(ar, &calibrated));
    return calibrated ? archive_array(ar, &m->sigmoids, machine_functions(m)) : OK;
}

static status persist(archive *ar, void *model) {
    TRY(machine_persist_vectors(ar, model));
    TRY(machine_persist_duals(ar, model));
    TRY(machine_persist_packed(ar, model));
    return machine_persist_pairs(ar, model);
}

static size_t row_cost(const void *model) {
    enum { PRODUCTS_PER_EXPONENTIAL = 24, PRODUCTS_PER_NANOSECOND = 8 };
    const machine *m = model;
    size_t entries = m->vectors.sparse.starts ? m->vectors.sparse.starts[m->vectors.count] : 0;
    return (m->vectors.count * (m->layout.dense_width + machine_rivals(m) + PRODUCTS_PER_EXPONENTIAL) +
            entries) /
           PRODUCTS_PER_NANOSECOND;
}

const model_form kernel_form = {.name = "kernel",
                                .version = 1,
                                .size = sizeof(machine),
                                .predict = predict,
                                .persist = persist,
                                .row_cost = row_cost};
