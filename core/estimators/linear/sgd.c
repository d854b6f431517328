/* Minimises the mean of a loss plus alpha times a penalty, one row at a time (Bottou, Stochastic
 * Gradient Descent Tricks, 2012). The coefficients are kept as a scale times a vector, so that a step
 * costs only the row's non-zeros. */
#include "core/estimators/linear/sgd.h"

#include "core/estimators/linear/sgd_order.h"
#include "core/estimators/linear/solvers/row_major.h"
#include "core/estimators/linear/solvers/row_updates.h"

enum { POLL_EVERY = 256 };

/* A fit has diverged if its loss ends up this many times that of predicting zero. */
static const double DIVERGED = 100;

/* As in scikit-learn, the intercept of sparse rows learns more slowly: it is in every one of them. */
static const double SPARSE_INTERCEPT_RATE = 0.01;

static const double SMALLEST_SCALE = 1e-6, SMALLEST_ADAPTIVE_RATE = 1e-6;

typedef struct {
    const sgd_params *params;
    const samples *samples; /* with all the classes */
    sgd_rows rows;
    linear_data data;
    row_major x;
    linear_model *model;
    double l1, l2, intercept_rate;
    double first_step;   /* t0 of the "optimal" schedule */
    double average_from; /* the first step in the average; infinite for none */
} sgd_problem;

typedef struct {
    const sgd_problem *problem;
    const samples *samples;
    double scale, *coef, intercept;
    double rate, steps;
    double due, *paid; /* see pay_penalty */
    /* The steps' coefficients add up to `sums`, plus scale_sum * coef for the sparse columns. */
    double *sums, scale_sum, intercept_sum;
    coef_sizes sizes; /* see add_row */
    uint32_t *order, *spare_order;
    const uint32_t *moves; /* NULL does not shuffle */
} descender;

typedef struct {
    double value, slope;
} loss_point;

static inline loss_point regression_loss(const sgd_params *p, double error) {
    double excess = fabs(error) - p->epsilon;
    if (p->loss == SGD_SQUARED_ERROR || (p->loss == SGD_HUBER && excess <= 0))
        return (loss_point){error * error / 2, error};
    if (excess <= 0)
        return (loss_point){0};
    if (p->loss == SGD_HUBER)
        return (loss_point){p->epsilon * (excess + p->epsilon / 2), copysign(p->epsilon, error)};
    return p->loss == SGD_EPSILON_INSENSITIVE ? (loss_point){excess, copysign(1, error)}
                                              : (loss_point){excess * excess, copysign(2 * excess, error)};
}

/* `y` is -1 or 1 for a classifier. */
static inline loss_point loss_at(const sgd_params *p, double score, double y) {
    if (p->loss < SGD_HINGE)
        return regression_loss(p, score - y);
    double margin = score * y, shortfall = (p->loss != SGD_PERCEPTRON) - margin;
    if (p->loss == SGD_LOG_LOSS) {
        double odds = exp(-MIN(fabs(margin), 700));
        return (loss_point){log(1 + odds) - MIN(margin, 0), -y * (margin > 0 ? odds : 1) / (1 + odds)};
    }
    if (shortfall < 0)
        return (loss_point){0};
    if (p->loss == SGD_HINGE || p->loss == SGD_PERCEPTRON)
        return (loss_point){shortfall, -y};
    return p->loss == SGD_MODIFIED_HUBER && margin < -1
               ? (loss_point){-4 * margin, -4 * y}
               : (loss_point){shortfall * shortfall, -2 * y * shortfall};
}

/* 0 for the losses whose slope is bounded, which cannot run away. */
static inline double loss_curvature(sgd_loss loss) {
    return loss == SGD_SQUARED_ERROR
               ? 1
               : 2 * (loss == SGD_SQUARED_HINGE || loss == SGD_SQUARED_EPSILON_INSENSITIVE);
}

static inline double target_of(const samples *s, size_t row) {
    return s->classes ? 2 * s->y[row] - 1 : s->y[row];
}

static inline double score_of(const descender *d, size_t row) {
    return d->scale * row_score(&d->problem->x, row, d->coef) + d->intercept;
}

static inline void advance_schedule(descender *d) {
    const sgd_params *p = d->problem->params;
    double t = ++d->steps;
    if (p->learning_rate == RATE_OPTIMAL)
        d->rate = 1 / (p->alpha * (d->problem->first_step + t - 1));
    else if (p->learning_rate == RATE_INVSCALING)
        d->rate = p->eta0 / (p->power_t == 0.25  ? sqrt(sqrt(t))
                             : p->power_t == 0.5 ? sqrt(t)
                                                 : pow(t, p->power_t));
}

/* How much of the row to add to the coefficients. */
static inline double step_amount(const descender *d, size_t row, loss_point loss) {
    const sgd_params *p = d->problem->params;
    const double *norm = &d->problem->x.squared_norms[row];
    double weight = sample_weight(d->samples, row);
    if (p->learning_rate == RATE_PA1)
        return *norm > 0 ? -loss.slope * weight * MIN(p->eta0, loss.value / *norm) : 0;
    if (p->learning_rate == RATE_PA2)
        return -loss.slope * weight * loss.value / (*norm + 0.5 / p->eta0);
    double rate = d->rate * weight, curvature = loss_curvature(p->loss);
    /* This schedule starts far too high for a quadratic loss, whatever the features' scale. */
    if (p->learning_rate == RATE_OPTIMAL && curvature > 0)
        rate = MIN(rate, 1 / (curvature * (*norm + d->problem->intercept_rate) + 1e-300));
    return -rate * loss.slope;
}

static void fold_scale(descender *d) {
    size_t dense = d->problem->data.dense, size = d->problem->data.size;
    if (d->sums)
        kernels()->add_scaled(d->sums + dense, d->scale_sum, d->coef + dense, size - dense);
    for (size_t j = 0; j < size; j++)
        d->coef[j] *= d->scale;
    d->sizes = (coef_sizes){d->sizes.sum * d->scale, d->sizes.squares * d->scale * d->scale};
    d->scale = 1;
    d->scale_sum = 0;
}

/* As in scikit-learn, the stopping rule sees the penalty only of the coefficients that the last row
 * moved. For dense rows that is all of them. */
static inline void add_row(descender *d, size_t row, double amount) {
    const row_major *x = &d->problem->x;
    coef_sizes sizes = {0};
    if (x->dense > 1)
        sizes = row_updates()->add(d->coef, amount, dense_row(x, row), x->dense);
    column_range entries = sparse_row(x, row);
    for (size_t at = entries.first; at < entries.first + entries.count; at++) {
        double moved = d->coef[x->sparse.indices[at]] += amount * x->sparse.values[at];
        sizes.sum += fabs(moved);
        sizes.squares += moved * moved;
    }
    d->sizes = sizes;
}

/* The sparse columns' part of a step, when there is more to it than adding the row. */
static void settle_sparse(descender *d, size_t row, double added) {
    const row_major *x = &d->problem->x;
    column_range entries = sparse_row(x, row);
    double inverse_scale = 1 / d->scale;
    for (size_t at = entries.first; at < entries.first + entries.count; at++) {
        size_t j = x->sparse.indices[at];
        double before = d->coef[j];
        if (d->paid)
            pay_penalty(&d->coef[j], &d->paid[j], d->due, d->scale, inverse_scale);
        if (d->sums)
            d->sums[j] -= d->scale_sum * (added * x->sparse.values[at] + d->coef[j] - before);
    }
}

/* Returns the row's loss before the step. */
static inline double learn_row(descender *d, size_t row) {
    const sgd_problem *p = d->problem;
    advance_schedule(d);
    loss_point loss = loss_at(p->params, score_of(d, row), target_of(d->samples, row));
    d->scale *= MAX(0, 1 - d->rate * p->l2);
    if (d->scale < SMALLEST_SCALE)
        fold_scale(d);
    double added = 0;
    if (loss.slope != 0) {
        double amount = step_amount(d, row, loss);
        d->intercept += amount * p->intercept_rate;
        add_row(d, row, added = amount * (1 / d->scale));
    }
    if (d->paid)
        row_updates()->pay(d->coef, d->paid, d->due += d->rate * p->l1, d->scale, p->x.dense);
    if (p->x.sparse.rows && (d->paid || d->sums))
        settle_sparse(d, row, added);
    if (d->sums && d->steps >= p->average_from) {
        kernels()->add_scaled(d->sums, d->scale, d->coef, p->x.dense);
        d->scale_sum += d->scale;
        d->intercept_sum += d->intercept;
    }
    return loss.value;
}

static inline double penalty_value(const descender *d) {
    return d->scale * (d->problem->l1 * d->sizes.sum + d->problem->l2 / 2 * d->scale * d->sizes.squares);
}

static void shuffle(descender *d) {
    for (size_t i = 0; i < d->problem->x.rows; i++)
        d->spare_order[i] = d->order[d->moves[i]];
    SWAP(d->order, d->spare_order);
}

/* Gives the mean loss and the mean penalty along the way. */
static status run_epoch(ctx *cx, descender *d, double *loss, double *penalties) {
    const sgd_problem *p = d->problem;
    double loss_sum = 0, penalty_sum = 0;
    if (d->moves)
        shuffle(d);
    for (size_t i = 0; i < p->x.rows; i++) {
        if (i % POLL_EVERY == 0)
            TRY(ctx_poll(cx));
        size_t soon = row_prefetch(&p->x, d->order, i, p->x.rows);
        __builtin_prefetch(d->samples->y + soon);
        if (p->rows.aside && p->rows.aside[d->order[i]])
            continue;
        penalty_sum += penalty_value(d);
        loss_sum += learn_row(d, d->order[i]);
    }
    *loss = loss_sum / (double)p->rows.learning;
    *penalties = penalty_sum / (double)p->rows.learning;
    return OK;
}

/* Accuracy or R-squared on the rows set aside, without the classes' weights. */
static double validation_score(const descender *d) {
    const samples *s = d->samples;
    double total = 0, mean = 0, spread = 0, errors = 0;
    for (size_t row = 0; row < s->x.rows.count; row++) {
        if (!d->problem->rows.aside[row])
            continue;
        double weight = s->given_weights ? s->given_weights[row] : 1;
        double y = s->y[row], score = score_of(d, row), offset = y - mean;
        mean += weight * offset / (total += weight);
        spread += weight * offset * (y - mean);
        errors += weight * (s->classes ? (score > 0) != (y > 0) : (score - y) * (score - y));
    }
    return 1 - errors / (s->classes || spread == 0 ? total : spread);
}

static status check_divergence(ctx *cx, const descender *d, double loss) {
    const sgd_params *p = d->problem->params;
    double at_zero = 0;
    for (size_t i = 0; loss_curvature(p->loss) > 0 && i < d->samples->x.rows.count; i++)
        at_zero += pow(target_of(d->samples, i), 2) / (double)d->problem->rows.learning;
    if (isfinite(loss) && (loss_curvature(p->loss) == 0 || loss <= DIVERGED * at_zero))
        return OK;
    return fail(cx, E_NUMERIC,
                "The fit diverged. Scale the features, for example with a StandardScaler step, or lower "
                "\"eta0\".");
}

static status descend(ctx *cx, descender *d, solver_report *report) {
    const sgd_params *p = d->problem->params;
    double best = INFINITY, loss = 0, penalties;
    bool stopped = false;
    for (size_t stalls = 0; !stopped && isfinite(loss) && report->iterations < p->max_iter;) {
        TRY(run_epoch(cx, d, &loss, &penalties));
        double epochs = (double)++report->iterations;
        ctx_progress(cx,
                     fmax(epochs / (double)p->max_iter, param_is_set(p->tol) ? epochs / (epochs + 30) : 0));
        double error =
            p->early_stopping ? -validation_score(d) : loss + (p->learning_rate < RATE_PA1) * penalties;
        stalls = param_is_set(p->tol) && error > best - p->tol.number ? stalls + 1 : 0;
        best = fmin(best, error);
        stopped = stalls >= p->n_iter_no_change;
        if (stopped && p->learning_rate == RATE_ADAPTIVE && d->rate > SMALLEST_ADAPTIVE_RATE) {
            d->rate /= 5;
            stalls = 0;
            stopped = false;
        }
    }
    report->converged = stopped || !param_is_set(p->tol);
    report->steps = report->iterations * d->samples->x.rows.count;
    return check_divergence(cx, d, loss);
}

static void store_result(descender *d, size_t output) {
    const sgd_problem *p = d->problem;
    double averaged = d->steps - p->average_from + 1;
    fold_scale(d);
    for (size_t j = 0; d->sums && averaged > 0 && j < p->data.size; j++)
        d->coef[j] = d->sums[j] / averaged;
    linear_data_export(&p->data, d->coef, 1, output, p->model);
    p->model->intercept[output] = averaged > 0 ? d->intercept_sum / averaged : d->intercept;
}

static status fit_output(ctx *cx, const void *argument, const samples *s, size_t output,
                         solver_report *report) {
    const sgd_problem *p = argument;
    SCRATCH(tmp, cx);
    descender d = {.problem = p, .samples = s, .scale = 1, .rate = p->params->eta0};
    d.coef = TRY_NEW(cx, tmp, double, p->data.size);
    d.paid = p->l1 > 0 ? TRY_NEW(cx, tmp, double, p->data.size) : NULL;
    d.sums = isfinite(p->average_from) ? TRY_NEW(cx, tmp, double, p->data.size) : NULL;
    d.order = TRY_COPY(cx, tmp, uint32_t, p->rows.order, p->x.rows);
    if (p->params->shuffle) {
        uint32_t *moves = TRY_RAW(cx, tmp, uint32_t, p->x.rows);
        sgd_draw_shuffle(p->samples, output, moves);
        d.moves = moves;
        d.spare_order = TRY_RAW(cx, tmp, uint32_t, p->x.rows);
    }
    TRY(descend(cx, &d, report));
    store_result(&d, output);
    return OK;
}

status sgd_fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const sgd_params *p = params;
    SCRATCH(tmp, cx);
    double alpha = param_is_set(p->penalty) ? p->alpha : 0;
    double l1_share = p->penalty.word == SGD_ELASTIC_NET ? p->l1_ratio.number : p->penalty.word == SGD_L1;
    sgd_problem problem = {.params = p,
                           .samples = s,
                           .model = out->model,
                           .l1 = alpha * l1_share,
                           .l2 = alpha * (1 - l1_share),
                           .intercept_rate = p->fit_intercept,
                           /* The first step then suits coefficients of about alpha^(-1/4). */
                           .first_step = pow(p->alpha, -0.75),
                           .average_from = p->average.number > 0 ? p->average.number : INFINITY};
    for (size_t j = 0; p->fit_intercept && j < s->x.count; j++)
        if (s->x.features[j].kind == FEATURE_SPARSE)
            problem.intercept_rate = SPARSE_INTERCEPT_RATE;
    TRY(sgd_rows_choose(cx, p, s, tmp, &problem.rows));
    TRY(linear_model_start(cx, s, keep, out));
    TRY(linear_data_build(cx, s, free_intercept(false), tmp, &problem.data));
    TRY(row_major_build(cx, &problem.data, tmp, &problem.x));
    return fit_one_against_rest(cx, s, fit_output, &problem, out);
}
