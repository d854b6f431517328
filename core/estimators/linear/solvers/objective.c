#include "core/estimators/linear/solvers/objective.h"

#include "core/base/pool.h"
#include "core/math/kernels.h"

typedef struct {
    const objective *o;
    const double *vector;
    double *curvature;
    bool with_means;
} visitor;

static loss_block rows_of(const visitor *v, const linear_block *b) {
    const double *weights = b->data->samples->weights;
    return (loss_block){.rows = b->rows,
                        .outputs = v->o->outputs,
                        .y = v->o->y + b->first,
                        .weights = weights ? weights + b->first : NULL,
                        .scores = b->scratch,
                        .curvature = v->curvature + b->first,
                        .curvature_stride = b->data->rows,
                        .power = v->o->power,
                        .offsets = v->o->offsets ? v->o->offsets + b->first : NULL};
}

static status run_pass(ctx *cx, const visitor *v, linear_pass pass, double *sums) {
    pass.argument = v;
    pass.scratch_size = v->o->outputs * v->o->data->block_rows;
    return linear_pass_run(cx, v->o->data, &pass, sums);
}

/* The sums are the gradient and then the value. */
static status evaluate_block(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const visitor *v = argument;
    loss_block rows = rows_of(v, b);
    block_multiply(b, v->vector, rows.outputs, rows.scores);
    sums[objective_size(v->o)] += losses()->evaluate[v->o->loss](&rows);
    block_accumulate(b, rows.scores, rows.outputs, sums);
    return OK;
}

double objective_l1_term(const objective *o, const double *point) {
    double sum = 0;
    for (size_t j = objective_free(o); o->penalty.l1 > 0 && j < objective_size(o); j++)
        sum += fabs(point[j]);
    return o->penalty.l1 * sum;
}

static double tweedie_at_zero(const objective *o) {
    double rising = o->power == 2 ? 0 : 1 / (2 - o->power), falling = o->power == 1 ? 0 : 1 / (1 - o->power),
           sum = 0;
    for (size_t i = 0; i < o->data->rows; i++)
        sum += sample_weight(o->data->samples, i) * (rising - falling * o->y[i] + o->offsets[i]);
    return sum;
}

double objective_at_zero(const objective *o) {
    const samples *s = o->data->samples;
    if (o->loss == SMOOTH_TWEEDIE)
        return tweedie_at_zero(o);
    if (o->loss == SMOOTH_SQUARED)
        return (s->weights ? kernels()->weighted_squares(o->y, s->weights, o->data->rows)
                           : kernels()->dot(o->y, o->y, o->data->rows)) /
               2;
    return total_weight(s) * (o->loss == SMOOTH_SQUARED_HINGE ? 1 : log(fmax(2, (double)o->outputs)));
}

status objective_evaluate(ctx *cx, const objective *o, const double *point, double *value, double *gradient,
                          double *curvature) {
    size_t size = objective_size(o), first = objective_free(o);
    TRY(run_pass(cx, &(visitor){o, point, curvature},
                 (linear_pass){.visit = evaluate_block, .sum_count = size + 1}, gradient));
    *value = gradient[size] + objective_l1_term(o, point);
    if (o->penalty.l2 > 0) {
        *value += o->penalty.l2 / 2 * kernels()->dot(point + first, point + first, size - first);
        kernels()->add_scaled(gradient + first, o->penalty.l2, point + first, size - first);
    }
    return OK;
}

static status multiply_block(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const visitor *v = argument;
    loss_block rows = rows_of(v, b);
    block_multiply(b, v->vector, rows.outputs, rows.scores);
    if (rows.outputs > 1)
        losses()->softmax_response(&rows);
    else
        kernels()->multiply(rows.scores, rows.scores, rows.curvature, rows.rows);
    block_accumulate(b, rows.scores, rows.outputs, sums);
    return OK;
}

status objective_multiply(ctx *cx, const objective *o, const double *curvature, const double *vector,
                          double *product) {
    size_t size = objective_size(o), first = objective_free(o);
    TRY(run_pass(cx, &(visitor){o, vector, (double *)curvature},
                 (linear_pass){.visit = multiply_block, .sum_count = size}, product));
    kernels()->add_scaled(product + first, o->penalty.l2, vector + first, size - first);
    for (size_t j = 0; o->extra_curvature && j < size; j++)
        product[j] += o->extra_curvature[j] * vector[j];
    return OK;
}

/* The size of softmax's second derivative in outputs k and l, for `count` rows from `first`. */
static void pair_curvature(const objective *o, const double *curvature, size_t k, size_t l, size_t first,
                           size_t count, double *out) {
    const double *p = curvature + k * o->data->rows + first, *weights = o->data->samples->weights;
    for (size_t i = 0; k == l && i < count; i++)
        out[i] = p[i] * (1 - p[i]);
    if (k != l)
        kernels()->multiply(out, p, curvature + l * o->data->rows + first, count);
    if (weights)
        kernels()->multiply(out, out, weights + first, count);
}

static status diagonal_block(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const visitor *v = argument;
    size_t outputs = v->o->outputs;
    for (size_t k = 0; outputs > 1 && k < outputs; k++)
        pair_curvature(v->o, v->curvature, k, k, b->first, b->rows, b->scratch + k * b->rows);
    const double *amounts = outputs > 1 ? b->scratch : v->curvature + b->first;
    block_accumulate_squares(b, amounts, outputs, sums);
    if (v->with_means)
        block_accumulate(b, amounts, outputs, sums + objective_size(v->o));
    return OK;
}

status objective_diagonal(ctx *cx, const objective *o, const double *curvature, bool with_means,
                          double *out) {
    linear_pass pass = {.visit = diagonal_block, .sum_count = (1 + with_means) * objective_size(o)};
    return run_pass(cx, &(visitor){o, NULL, (double *)curvature, with_means}, pass, out);
}

typedef struct {
    const objective *o;
    const double *curvature, *diagonal;
    size_t columns;
    gram_estimate estimate;
    double *out;
} hessian_work;

/* A sample can miss a rare column altogether, which would make for a wild step along it. */
static void finish_diagonal(const hessian_work *w, size_t coordinate, double *entry) {
    if (w->diagonal && *entry < w->diagonal[coordinate] / 2)
        *entry = w->diagonal[coordinate];
    *entry += penalty_curvature(w->o, coordinate);
}

static status fill_own_block(ctx *cx, void *argument, size_t k) {
    const hessian_work *w = argument;
    const linear_data *d = w->o->data;
    SCRATCH(tmp, cx);
    gram_request request = {.columns = w->columns, .weights = w->curvature, .estimate = w->estimate};
    if (w->o->outputs > 1) {
        double *weights = TRY_RAW(cx, tmp, double, d->rows);
        pair_curvature(w->o, w->curvature, k, k, 0, d->rows, weights);
        request.weights = weights;
    }
    double *block = w->out + k * w->columns * w->columns;
    TRY(linear_gram(cx, d, request, block));
    for (size_t j = 0; j < w->columns; j++)
        finish_diagonal(w, j * w->o->outputs + k, &block[j * (w->columns + 1)]);
    return OK;
}

status objective_hessian_blocks(ctx *cx, const objective *o, const double *curvature, const double *diagonal,
                                size_t columns, gram_estimate estimate, double *blocks) {
    return parallel_for(cx, o->outputs, fill_own_block,
                        &(hessian_work){o, curvature, diagonal, columns, estimate, blocks});
}

/* The entries that couple two classes. A pair gets rows by its share of the smaller one's curvature. */
static status fill_pair(ctx *cx, void *argument, size_t pair) {
    const hessian_work *w = argument;
    size_t outputs = w->o->outputs, k = pair % outputs, l = pair / outputs, rows = w->o->data->rows;
    if (k >= l)
        return OK;
    SCRATCH(tmp, cx);
    double *weights = TRY_RAW(cx, tmp, double, rows),
                              *gram = TRY_RAW(cx, tmp, double, w->columns * w->columns);
    pair_curvature(w->o, w->curvature, k, l, 0, rows, weights);
    gram_request request = {.columns = w->columns, .weights = weights, .estimate = w->estimate};
    if (w->estimate.sample) {
        double share = kernels()->summarize(weights, NULL, rows).sum / fmin(w->diagonal[k], w->diagonal[l]);
        request.estimate.sample =
            8 + (size_t)((double)w->estimate.sample * (isfinite(share) ? fmin(1, share) : 1));
    }
    TRY(linear_gram(cx, w->o->data, request, gram));
    size_t size = objective_size(w->o);
    for (size_t j = 0; j < w->columns; j++)
        for (size_t i = 0; i <= j; i++)
            w->out[(j * outputs + l) * size + i * outputs + k] =
                w->out[(j * outputs + k) * size + i * outputs + l] = -gram[j * w->columns + i];
    return OK;
}

/* Softmax's Hessian adds up to zero over the classes, which gives each class's own entries. So built,
 * it is positive semidefinite however the pairs were sampled. */
static void fill_from_pairs(const objective *o, double *hessian) {
    size_t outputs = o->outputs, size = objective_size(o);
    for (size_t column = 0; column < size; column++) {
        for (size_t first = 0; first <= column; first += outputs) {
            double *run = hessian + column * size + first, sum = 0;
            run[column % outputs] = 0;
            for (size_t k = 0; k < outputs; k++)
                sum -= run[k];
            run[column % outputs] = sum;
        }
    }
}

/* Softmax is flat along an amount added to every class. Where steps never go that way, giving it
 * curvature changes none of them, and makes the Hessian positive definite. */
static void curve_flat_directions(const objective *o, double *hessian) {
    size_t outputs = o->outputs, size = objective_size(o);
    for (size_t first = 0; first < (is_smooth(o->penalty) ? size : objective_free(o)); first += outputs) {
        double *corner = hessian + first * (size + 1), least = INFINITY;
        for (size_t k = 0; k < outputs; k++)
            least = fmin(least, corner[k * (size + 1)]);
        for (size_t l = 0; l < outputs; l++)
            for (size_t k = 0; k <= l; k++)
                corner[l * size + k] += least / (double)outputs;
    }
}

status objective_hessian(ctx *cx, const objective *o, const double *curvature, gram_estimate estimate,
                         double *hessian) {
    SCRATCH(tmp, cx);
    size_t size = objective_size(o);
    estimate.sample = estimate.sample < o->data->rows ? estimate.sample : 0;
    hessian_work w = {o, curvature, NULL, o->data->size, estimate, hessian};
    if (estimate.sample) {
        double *diagonal = TRY_RAW(cx, tmp, double, size);
        TRY(objective_diagonal(cx, o, curvature, false, diagonal));
        w.diagonal = diagonal;
    }
    if (o->outputs == 1)
        return fill_own_block(cx, &w, 0);
    TRY(parallel_for(cx, o->outputs * o->outputs, fill_pair, &w));
    fill_from_pairs(o, hessian);
    for (size_t j = 0; j < size; j++)
        finish_diagonal(&w, j, &hessian[j * (size + 1)]);
    curve_flat_directions(o, hessian);
    return OK;
}

void centre_outputs(double *point, size_t count, size_t outputs) {
    for (double *run = point; outputs > 1 && run < point + count * outputs; run += outputs) {
        double sum = 0;
        for (size_t k = 0; k < outputs; k++)
            sum += run[k];
        sum /= (double)outputs;
        for (size_t k = 0; k < outputs; k++)
            run[k] -= sum;
    }
}

static void centre_categories(const objective *o, double *vector, bool is_gradient) {
    const linear_data *d = o->data;
    for (size_t c = 0; has_free_intercept(d) && c < d->category_count; c++) {
        size_t count = d->categories[c].count;
        for (size_t k = 0; k < o->outputs; k++) {
            double *levels = vector + d->categories[c].first * o->outputs + k;
            double mean = is_gradient ? -vector[k] : 0;
            for (size_t j = 0; j < count; j++)
                mean += levels[j * o->outputs];
            mean /= (double)count;
            for (size_t j = 0; j < count; j++)
                levels[j * o->outputs] -= mean;
            vector[k] += is_gradient ? 0 : mean;
        }
    }
}

void objective_centre_step(const objective *o, double *step) {
    centre_outputs(step, o->data->size, o->outputs);
    centre_categories(o, step, false);
}

void objective_centre_gradient(const objective *o, double *gradient) {
    centre_categories(o, gradient, true);
}
