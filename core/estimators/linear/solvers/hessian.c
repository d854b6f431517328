#include "core/estimators/linear/solvers/hessian.h"

#include "core/base/pool.h"
#include "core/estimators/linear/solvers/rough_gram.h"
#include "core/math/kernels.h"
#include "core/math/qr.h"

static size_t block_columns(const linear_data *d, hessian_shape shape) {
    return shape == HESSIAN_DIAGONAL ? 0 : shape == HESSIAN_DENSE_BLOCKS ? d->dense : d->size;
}

static bool starts_rough(const objective *o) {
    return suits_rough_gram(o->data) && o->loss != SMOOTH_SQUARED && is_smooth(o->penalty) &&
           !o->extra_curvature;
}

double hessian_cost(const objective *o, hessian_shape shape, size_t sample) {
    const linear_data *d = o->data;
    size_t columns = block_columns(d, shape);
    double outputs = (double)o->outputs, blocks = shape == HESSIAN_WHOLE ? 1 : outputs;
    double side = (double)columns * outputs / blocks, rows = (double)d->rows / (double)d->block_step;
    if (blocks * side * side > (double)MOST_COUPLED * MOST_COUPLED)
        return INFINITY;
    double grams = shape == HESSIAN_WHOLE ? fmax(1, outputs * (outputs - 1) / 2) : outputs;
    double taken = (double)sample < rows ? outputs * (double)sample : grams * rows;
    return taken * gram_row_cost(d, columns) / (starts_rough(o) ? ROUGH_SPEEDUP : 1) +
           grams * 4 * (double)d->rows + blocks * side * side * (side / 24 + 12);
}

size_t hessian_sample(const objective *o) {
    const linear_data *d = o->data;
    enum {
        FEWEST_ROWS = 2000,
        ROWS_PER_COLUMN = 24
    }; /* fewer rows make a cheaper Hessian, and worse steps */
    double by_cost = pass_cost(d, o->outputs) / (gram_row_cost(d, d->size) * (double)o->outputs);
    size_t sample = MAX(MAX(FEWEST_ROWS, ROWS_PER_COLUMN * d->size), (size_t)by_cost);
    return 2 * sample > d->rows / d->block_step ? d->rows : sample;
}

hessian_shape hessian_affordable(const objective *o, size_t sample, double allowance) {
    if (hessian_cost(o, HESSIAN_WHOLE, sample) <= allowance)
        return HESSIAN_WHOLE;
    if (hessian_cost(o, HESSIAN_BLOCKS, sample) <= allowance)
        return HESSIAN_BLOCKS;
    bool has_numbers = o->data->dense > 2;
    return has_numbers && hessian_cost(o, HESSIAN_DENSE_BLOCKS, sample) <= allowance ? HESSIAN_DENSE_BLOCKS
                                                                                     : HESSIAN_DIAGONAL;
}

status hessian_start(ctx *cx, const objective *o, hessian_shape shape, size_t sample, arena *keep,
                     hessian *out) {
    size_t columns = block_columns(o->data, shape), size = objective_size(o);
    *out = (hessian){.o = o, .shape = shape, .sample = sample, .rough = starts_rough(o)};
    out->factors = TRY_NEW(cx, keep, cholesky, o->outputs);
    out->matrices =
        TRY_RAW(cx, keep, double, shape == HESSIAN_WHOLE ? size * size : o->outputs * columns * columns);
    out->scales = TRY_RAW(cx, keep, double, o->outputs * columns);
    out->spare = TRY_RAW(cx, keep, double, columns);
    if (shape != HESSIAN_WHOLE) {
        out->inverses = TRY_RAW(cx, keep, double, 2 * size);
        out->means = out->inverses + size;
    }
    return OK;
}

typedef struct {
    const hessian *h;
    size_t side;
    atomic_bool too_rough;
} factoring;

static status factor_block(ctx *cx, void *argument, size_t k) {
    factoring *f = argument;
    cholesky *factor = &f->h->factors[k];
    double *matrix = f->h->matrices + k * f->side * f->side, *scale = f->h->scales + k * f->side, clearance;
    if (!f->h->rough)
        return cholesky_factor_damped(cx, factor, f->side, matrix, scale);
    TRY(cholesky_factor_measured(cx, factor, f->side, matrix, scale, &clearance));
    if (!rough_gram_is_trusted(clearance, f->side))
        f->too_rough = true;
    return OK;
}

static status take_and_factor(ctx *cx, hessian *h, const double *curvature) {
    const objective *o = h->o;
    bool whole = h->shape == HESSIAN_WHOLE;
    gram_estimate estimate = {h->sample < o->data->rows / o->data->block_step ? h->sample : 0, h->rough};
    factoring f = {h, whole ? objective_size(o) : block_columns(o->data, h->shape)};
    TRY(whole ? objective_hessian(cx, o, curvature, estimate, h->matrices)
              : objective_hessian_blocks(cx, o, curvature, h->inverses, f.side, estimate, h->matrices));
    TRY(parallel_for(cx, whole ? 1 : o->outputs, factor_block, &f));
    if (!f.too_rough)
        return OK;
    h->rough = false;
    return take_and_factor(cx, h, curvature);
}

/* The first column outside the blocks, the constant aside. */
static size_t first_outside_blocks(const hessian *h) {
    return MAX(1, block_columns(h->o->data, h->shape));
}

/* With more columns than rows, the Hessian is the penalty alone in most directions, and dividing by a
 * varied diagonal would scatter that one eigenvalue. With no penalty it would also lead away from the
 * shortest solution. So the diagonal of a sparse block is levelled, as in Hsia, Chiang and Lin (2018). */
static void level_diagonal(const hessian *h, double *diagonal) {
    const objective *o = h->o;
    const linear_data *d = o->data;
    if (o->extra_curvature || d->category_count || d->size == d->dense)
        return;
    size_t first = d->dense * o->outputs, count = objective_size(o) - first;
    double mean = kernels()->summarize(diagonal + first, NULL, count).sum / (double)count;
    double kept = o->penalty.l2 == 0 && o->loss == SMOOTH_SQUARED ? 0 : 0.1;
    for (size_t j = first; j < first + count; j++)
        diagonal[j] = kept * diagonal[j] + (1 - kept) * mean;
}

/* Columns outside the blocks are treated as centred, which makes them independent of a free intercept. */
static void invert_diagonal(hessian *h) {
    const objective *o = h->o;
    size_t size = objective_size(o), first = first_outside_blocks(h) * o->outputs;
    double *diagonal = h->inverses;
    for (size_t j = first; j < size; j += o->outputs) {
        for (size_t k = 0; k < o->outputs; k++) {
            double total = diagonal[k] + penalty_curvature(o, k), sum = h->means[j + k];
            h->means[j + k] = total > 0 ? sum * o->data->intercept.constant / total : 0;
            diagonal[j + k] = MAX(diagonal[j + k] - h->means[j + k] * sum * o->data->intercept.constant,
                                  1e-10 * diagonal[j + k]);
        }
    }
    level_diagonal(h, diagonal);
    for (size_t j = 0; j < size; j++) {
        double entry = diagonal[j] + penalty_curvature(o, j);
        h->inverses[j] = entry > 1e-300 ? 1 / entry : 0;
    }
}

status hessian_update(ctx *cx, hessian *h, const double *curvature) {
    const objective *o = h->o;
    size_t columns = block_columns(o->data, h->shape);
    if (h->shape == HESSIAN_WHOLE)
        return take_and_factor(cx, h, curvature);
    TRY(objective_diagonal(cx, o, curvature, columns < o->data->size, h->inverses));
    if (!isfinite(kernels()->summarize(h->inverses, NULL, objective_size(o)).sum))
        return fail_overflowed(cx);
    if (columns)
        TRY(take_and_factor(cx, h, curvature));
    invert_diagonal(h);
    return OK;
}

typedef struct {
    const linear_data *data;
    const double *curvature;
} curved_rows;

static void read_curved_rows(const void *argument, size_t first, size_t count, double *out) {
    const curved_rows *c = argument;
    linear_data_weighted_rows(c->data, c->curvature, NULL, first, count, out);
}

status hessian_update_by_qr(ctx *cx, hessian *h, const double *curvature) {
    /* Added to the diagonal as a share of it, so that rounding error does not move dependent columns.
     * A penalty holds them too, and then far less is needed. */
    double damping = h->o->penalty.l2 > 0 || h->o->extra_curvature[h->o->data->size - 1] > 0 ? 1e-26 : 1e-14;
    SCRATCH(tmp, cx);
    const linear_data *d = h->o->data;
    ctx quiet = ctx_stage(cx, 0, 0);
    streamed_matrix rows = {d->rows, d->size, read_curved_rows, &(curved_rows){d, curvature}};
    TRY(ctx_adopt(cx, &quiet, qr_of_rows(&quiet, &rows, h->matrices)));
    double *penalty_rows = TRY_NEW(cx, tmp, double, d->size * d->size);
    for (size_t j = 0; j < d->size; j++) {
        const double *column = h->matrices + j * d->size;
        double added = penalty_curvature(h->o, j) + damping * kernels()->dot(column, column, j + 1);
        h->scales[j] = added > 0;
        penalty_rows[j * (d->size + 1)] = added > 0 ? sqrt(added) : 1;
    }
    *h->factors = (cholesky){d->size, d->size, h->matrices, h->scales};
    return qr_merge(cx, d->size, h->matrices, penalty_rows);
}

static void solve_blocks(const hessian *h, double *vector) {
    size_t outputs = h->o->outputs, columns = block_columns(h->o->data, h->shape);
    for (size_t k = 0; k < outputs; k++) {
        for (size_t j = 0; j < columns; j++)
            h->spare[j] = vector[j * outputs + k];
        cholesky_solve(&h->factors[k], h->spare);
        for (size_t j = 0; j < columns; j++)
            vector[j * outputs + k] = h->spare[j];
        if (columns == 0)
            vector[k] *= h->inverses[k];
    }
}

static void solve_by_parts(const hessian *h, double *vector) {
    size_t outputs = h->o->outputs, size = objective_size(h->o), first = first_outside_blocks(h) * outputs;
    if (outputs == 1) {
        kernels()->add_scaled(vector + first, -vector[0], h->means + first, size - first);
        kernels()->multiply(vector + first, vector + first, h->inverses + first, size - first);
        solve_blocks(h, vector);
        vector[0] -= kernels()->dot(h->means + first, vector + first, size - first);
        return;
    }
    double moved[MAX_CLASSES];
    memset(moved, 0, outputs * sizeof *moved);
    for (size_t j = first; j < size; j += outputs) {
        for (size_t k = 0; k < outputs; k++) {
            vector[j + k] = (vector[j + k] - vector[k] * h->means[j + k]) * h->inverses[j + k];
            moved[k] += h->means[j + k] * vector[j + k];
        }
    }
    solve_blocks(h, vector);
    kernels()->add_scaled(vector, -1, moved, outputs);
}

void hessian_apply_inverse(const hessian *h, double *vector) {
    /* An interior point method's own curvature does not leave the categories flat. */
    bool centred = !h->o->extra_curvature;
    if (centred)
        objective_centre_gradient(h->o, vector);
    if (h->shape == HESSIAN_WHOLE)
        cholesky_solve(h->factors, vector);
    else
        solve_by_parts(h, vector);
    if (centred)
        objective_centre_step(h->o, vector);
}

status hessian_solve(ctx *cx, const hessian *h, const double *curvature, const double *right_side,
                     solve_goal *goal, double *solution) {
    SCRATCH(tmp, cx);
    size_t size = objective_size(h->o);
    double *residual = TRY_COPY(cx, tmp, double, right_side, size);
    double *direction = TRY_COPY(cx, tmp, double, right_side, size),
                                 *product = TRY_RAW(cx, tmp, double, size);
    memset(solution, 0, size * sizeof *solution);
    hessian_apply_inverse(h, direction);
    double error = kernels()->dot(residual, direction, size), enough = fmax(goal->share * error, goal->floor);
    for (goal->steps = 0; goal->steps < goal->most_steps && error > (goal->steps ? enough : 0);
         goal->steps++) {
        TRY(objective_multiply(cx, h->o, curvature, direction, product));
        double curvature_along = kernels()->dot(direction, product, size), previous = error;
        /* Any flatter, and the direction is rounding error along columns that cancel. */
        if (!(curvature_along > 1e-15 * error))
            break;
        kernels()->add_scaled(solution, error / curvature_along, direction, size);
        kernels()->add_scaled(residual, -error / curvature_along, product, size);
        memcpy(product, residual, size * sizeof *product);
        hessian_apply_inverse(h, product);
        error = kernels()->dot(residual, product, size);
        kernels()->add_scaled(product, error / previous, direction, size);
        SWAP(product, direction);
    }
    if (goal->steps == 0)
        memcpy(solution, direction, size * sizeof *solution);
    return OK;
}
