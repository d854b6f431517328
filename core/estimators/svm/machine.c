#include "core/estimators/svm/machine.h"

#include "core/base/json/json.h"
#include "core/base/pool.h"
#include "core/estimators/svm/loops.h"
#include "core/math/kernels.h"

/* Rows whose kernel values are computed at a time, and the most rows in one parallel task. */
enum { BATCH = 6, TASK_ROWS = 96 };

/* Past this many numbers, a document names the support vectors' rows without spelling them out. */
enum { MAX_LISTED_VALUES = 250000 };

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
            svm_loops()->combine(sums, stride, values + (from - first), m->packed_coef + from * stride,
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

typedef struct {
    const machine *machine;
    const design *x;
    decision_reader read;
    const void *model;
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
        p->read(p->model, decisions, decisions + functions, p->out + (first + i) * groups);
    }
    return OK;
}

status machine_predict(ctx *cx, const machine *m, const design *x, decision_reader read, const void *model,
                       double *out) {
    enum { SUMS_PER_TASK = 1 << 17 };
    size_t most_rows = m->kernel.kind == KERNEL_LINEAR ? 1024 : TASK_ROWS;
    size_t rows = clamp_size(SUMS_PER_TASK / machine_functions(m) / BATCH * BATCH, BATCH, most_rows);
    return parallel_ranges(cx, x->rows.count, rows, predict_rows, &(prediction){m, x, read, model, out});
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

status machine_persist(archive *ar, void *model) {
    machine *m = model;
    if (ar->loading)
        m->classes = ar->classes;
    size_t functions = machine_functions(m), groups = machine_groups(m);
    TRY(kernel_persist(ar, &m->kernel));
    TRY(point_layout_persist(ar, &m->layout));
    TRY(points_persist(ar, &m->layout, &m->vectors));
    TRY(archive_array(ar, &m->support, m->vectors.count));
    TRY(archive_array(ar, &m->starts, groups + 1));
    for (size_t k = 0; k < groups; k++)
        TRY(archive_require(ar, m->starts[k] <= m->starts[k + 1] && m->starts[k + 1] <= m->vectors.count,
                            "a count of support vectors"));
    TRY(archive_array(ar, &m->dual_coef, m->vectors.count * machine_rivals(m)));
    TRY(archive_array(ar, &m->intercept, functions));
    TRY(archive_array(ar, &m->iterations, functions));
    if (m->kernel.kind == KERNEL_LINEAR)
        TRY(archive_array(ar, &m->coef, size_product(functions, m->layout.width)));
    TRY(archive_flag(ar, &m->converged));
    return ar->loading && m->kernel.kind != KERNEL_LINEAR ? pack_loaded(ar->cx, ar->keep, m) : OK;
}

/* scikit-learn turns a binary model's function toward the second class. */
static status describe_signed(ctx *cx, const machine *m, const char *key, const double *values, size_t rows,
                              size_t columns, bool transpose, cJSON *fitted) {
    SCRATCH(tmp, cx);
    double *shown = TRY_RAW(cx, tmp, double, MAX(rows, 1) * columns), sign = m->classes == 2 ? -1 : 1;
    for (size_t i = 0; i < MAX(rows, 1); i++)
        for (size_t j = 0; j < columns; j++)
            shown[i * columns + j] = 0 + sign * values[transpose ? j * rows + i : i * columns + j];
    return rows ? json_set_matrix(cx, fitted, key, shown, rows, columns)
                : json_set_reals(cx, fitted, key, shown, columns);
}

static status describe_vectors(ctx *cx, const machine *m, cJSON *fitted) {
    SCRATCH(tmp, cx);
    size_t count = m->vectors.count, width = m->layout.width;
    double *numbers = TRY_RAW(cx, tmp, double, MAX(count, machine_groups(m)));
    for (size_t k = 0; k < machine_groups(m); k++)
        numbers[k] = (double)(m->starts[k + 1] - m->starts[k]);
    TRY(json_set_reals(cx, fitted, "n_support", numbers, machine_groups(m)));
    for (size_t i = 0; i < count; i++)
        numbers[i] = m->support[i];
    TRY(json_set_reals(cx, fitted, "support", numbers, count));
    if (size_product(count, width) > MAX_LISTED_VALUES) {
        json_set(fitted, "support_vectors", cJSON_CreateNull());
        return OK;
    }
    double *rows = TRY_NEW(cx, tmp, double, count * width);
    for (size_t i = 0; i < count; i++)
        point_add_scaled(rows + i * width, 1, &m->layout, &m->vectors, i);
    return json_set_matrix(cx, fitted, "support_vectors", rows, count, width);
}

/* The margin is the distance from the boundary to either edge of the street: 1 / |w|. */
static status describe_hyperplanes(ctx *cx, const machine *m, cJSON *fitted) {
    SCRATCH(tmp, cx);
    size_t functions = machine_functions(m), width = m->layout.width;
    double *margins = TRY_RAW(cx, tmp, double, functions);
    for (size_t f = 0; f < functions; f++)
        margins[f] = 1 / sqrt(kernels()->dot(m->coef + f * width, m->coef + f * width, width));
    TRY(json_set_reals(cx, fitted, "margin", margins, functions));
    return describe_signed(cx, m, "coef", m->coef, functions, width, false, fitted);
}

status machine_describe(ctx *cx, const void *model, cJSON *fitted) {
    const machine *m = model;
    json_set_flag(fitted, "converged", m->converged);
    if (m->classes)
        TRY(json_set_reals(cx, fitted, "n_iter", m->iterations, machine_functions(m)));
    else
        json_set_number(fitted, "n_iter", m->iterations[0]);
    if (m->kernel.kind == KERNEL_LINEAR)
        TRY(describe_hyperplanes(cx, m, fitted));
    else
        json_set_number(fitted, "gamma", m->kernel.gamma);
    TRY(describe_signed(cx, m, "intercept", m->intercept, 0, machine_functions(m), false, fitted));
    TRY(describe_signed(cx, m, "dual_coef", m->dual_coef, machine_rivals(m), m->vectors.count, true, fitted));
    return describe_vectors(cx, m, fitted);
}

size_t machine_row_cost(const void *model) {
    const machine *m = model;
    size_t entries = m->vectors.sparse.starts ? m->vectors.sparse.starts[m->vectors.count] : 0;
    return (m->vectors.count * (m->layout.dense_width + machine_rivals(m) + 24) + entries) / 8;
}
