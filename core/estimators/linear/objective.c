#include "core/estimators/linear/objective.h"

#include "core/math/kernels.h"

/* A pass's sums are the value, the gradient, and then the diagonal and the Hessian if wanted. */
typedef struct {
    const objective *o;
    const double *point;
    second_order wanted;
} evaluation;

static const double *block_weights(const linear_block *b) {
    const double *weights = b->data->samples->weights;
    return weights ? weights + b->first : NULL;
}

/* The size of each row's second derivative in outputs k and l. It is negative where they differ. */
static const double *pair_curvature(const loss_block *rows, size_t k, size_t l, double *spare) {
    if (rows->outputs == 1)
        return rows->curvature;
    const double *p = rows->curvature + k * rows->rows, *q = rows->curvature + l * rows->rows;
    for (size_t i = 0; i < rows->rows; i++)
        spare[i] = (rows->weights ? rows->weights[i] : 1) * p[i] * (k == l ? 1 - p[i] : q[i]);
    return spare;
}

static status add_hessian(ctx *cx, const linear_block *b, const loss_block *rows, double sampled,
                          double *spare, double *hessian) {
    size_t size = b->data->size, stride = rows->outputs * size;
    size_t used = MIN(b->rows, (size_t)ceil(sampled * (double)b->rows));
    double scale = (double)b->rows / (double)used;
    for (size_t l = 0; l < rows->outputs; l++) {
        TRY(ctx_poll(cx));
        for (size_t k = 0; k <= l; k++)
            block_add_gram(b, used, pair_curvature(rows, k, l, spare), k == l ? scale : -scale,
                           spare + b->data->block_rows, hessian + l * size * stride + k * size, stride);
    }
    return OK;
}

static status evaluate_block(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const evaluation *e = argument;
    size_t outputs = e->o->outputs, size = b->data->size, run = outputs * b->data->block_rows;
    double *gradient = sums + 1, *diagonal = gradient + outputs * size, *spare = b->scratch + 2 * run;
    loss_block rows = {.rows = b->rows,
                       .outputs = outputs,
                       .y = e->o->y + b->first,
                       .weights = block_weights(b),
                       .scores = b->scratch,
                       .curvature =
                           e->wanted.curvature ? e->wanted.curvature + b->first * outputs : b->scratch + run};
    for (size_t k = 0; k < outputs; k++)
        block_multiply(b, e->point + k * size, rows.scores + k * b->rows);
    sums[0] += e->o->loss(&rows);
    for (size_t k = 0; k < outputs; k++) {
        block_accumulate(b, rows.scores + k * b->rows, gradient + k * size);
        if (e->wanted.diagonal)
            block_accumulate_squares(b, pair_curvature(&rows, k, k, spare), diagonal + k * size);
    }
    return e->wanted.hessian ? add_hessian(cx, b, &rows, e->wanted.sampled, spare, diagonal + outputs * size)
                             : OK;
}

static void add_penalty_gradient(const objective *o, const double *point, double *gradient) {
    size_t size = o->data->size;
    for (size_t k = 0; k < o->outputs; k++)
        kernels()->add_scaled(gradient + k * size + 1, o->l2, point + k * size + 1, size - 1);
}

/* Each block for a pair of classes is symmetric, and only its upper triangle was summed. */
static void mirror_class_pairs(const objective *o, double *hessian) {
    size_t size = o->data->size, stride = objective_size(o);
    for (size_t l = 1; l < o->outputs; l++) {
        for (size_t k = 0; k < l; k++) {
            double *pair = hessian + l * size * stride + k * size;
            for (size_t j = 0; j < size; j++)
                for (size_t i = 0; i < j; i++)
                    pair[i * stride + j] = pair[j * stride + i];
        }
    }
}

/* Softmax is flat along an amount added to every class. Steps never go that way, so giving it
 * curvature changes none of them, and makes the Hessian positive definite. */
static void stiffen_flat_directions(const objective *o, const double *diagonal, double *hessian) {
    size_t size = o->data->size, stride = objective_size(o);
    for (size_t j = 0; j < size; j++) {
        double least = INFINITY;
        for (size_t k = 0; k < o->outputs; k++)
            least = fmin(least, diagonal[k * size + j]);
        for (size_t l = 0; l < o->outputs; l++)
            for (size_t k = 0; k <= l; k++)
                hessian[(l * size + j) * stride + k * size + j] += least / (double)o->outputs;
    }
}

static void finish_second_order(const objective *o, const double *sums, second_order wanted) {
    size_t total = objective_size(o);
    for (size_t j = 0; j < total; j++)
        wanted.diagonal[j] = sums[j] + (j % o->data->size ? o->l2 : 0);
    if (!wanted.hessian)
        return;
    memcpy(wanted.hessian, sums + total, total * total * sizeof *sums);
    /* A sample can miss a rare column altogether, which would make for a wild step along it. */
    for (size_t j = 0; j < total; j++) {
        double *entry = &wanted.hessian[j * total + j];
        *entry = fmax(*entry, sums[j] / 2) + (j % o->data->size ? o->l2 : 0);
    }
    if (o->outputs > 1) {
        mirror_class_pairs(o, wanted.hessian);
        stiffen_flat_directions(o, wanted.diagonal, wanted.hessian);
    }
}

status objective_evaluate(ctx *cx, const objective *o, const double *point, second_order wanted,
                          double *value, double *gradient) {
    const linear_data *d = o->data;
    size_t total = objective_size(o);
    linear_pass pass = {
        .visit = evaluate_block,
        .argument = &(evaluation){o, point, wanted},
        .sum_count = 1 + total + (wanted.diagonal ? total : 0) + (wanted.hessian ? total * total : 0),
        .scratch_size = (2 * o->outputs + 1 + (wanted.hessian ? d->dense : 0)) * d->block_rows,
    };
    SCRATCH(tmp, cx);
    double *sums = TRY_RAW(cx, tmp, double, pass.sum_count);
    TRY(linear_pass_run(cx, d, &pass, sums));
    *value = sums[0];
    for (const double *coef = point + 1; coef < point + total; coef += d->size)
        *value += o->l2 / 2 * kernels()->dot(coef, coef, d->size - 1);
    memcpy(gradient, sums + 1, total * sizeof *gradient);
    add_penalty_gradient(o, point, gradient);
    if (wanted.diagonal)
        finish_second_order(o, sums + 1 + total, wanted);
    return OK;
}

typedef struct {
    const objective *o;
    const double *curvature, *vector;
} multiplication;

static status multiply_block(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const multiplication *m = argument;
    size_t outputs = m->o->outputs, size = b->data->size, rows = b->rows;
    const double *curvature = m->curvature + b->first * outputs, *weights = block_weights(b);
    double *mean = memset(b->scratch, 0, rows * sizeof *mean), *changes = mean + rows;
    for (size_t k = 0; k < outputs; k++) {
        block_multiply(b, m->vector + k * size, changes + k * rows);
        for (size_t i = 0; outputs > 1 && i < rows; i++)
            mean[i] += curvature[k * rows + i] * changes[k * rows + i];
    }
    for (size_t k = 0; k < outputs; k++) {
        double *change = changes + k * rows;
        for (size_t i = 0; outputs > 1 && i < rows; i++)
            change[i] = (change[i] - mean[i]) * (weights ? weights[i] : 1);
        kernels()->multiply(change, change, curvature + k * rows, rows);
        block_accumulate(b, change, sums + k * size);
    }
    return OK;
}

status objective_multiply(ctx *cx, const objective *o, const double *curvature, const double *vector,
                          double *product) {
    linear_pass pass = {.visit = multiply_block,
                        .argument = &(multiplication){o, curvature, vector},
                        .sum_count = objective_size(o),
                        .scratch_size = (o->outputs + 1) * o->data->block_rows};
    TRY(linear_pass_run(cx, o->data, &pass, product));
    add_penalty_gradient(o, vector, product);
    return OK;
}

void objective_centre(const objective *o, double *step) {
    size_t size = o->data->size;
    for (size_t j = 0; o->outputs > 1 && j < size; j++) {
        double sum = 0;
        for (size_t k = 0; k < o->outputs; k++)
            sum += step[k * size + j];
        for (size_t k = 0; k < o->outputs; k++)
            step[k * size + j] -= sum / (double)o->outputs;
    }
}
