/* A proximal Newton step (Yuan, Ho and Lin, 2012) on a working set: the columns in use, and those
 * that most violate the optimality conditions. The quadratic model on that set is minimised by
 * coordinate descent, on its Gram matrix where that is small and else on the columns themselves. */
#include "core/estimators/linear/solvers/proximal.h"

#include "core/estimators/linear/solvers/descent.h"
#include "core/estimators/linear/solvers/hessian.h"
#include "core/estimators/linear/solvers/rough_gram.h"
#include "core/math/sort.h"

/* A larger first set means fewer rounds, but each costs more. */
enum { FIRST_WORKING_SET = 128 };

/* A Gram matrix is made if it has at most ALWAYS_GRAM coordinates, if it costs less than GRAM_SWEEPS sweeps
 * over the columns, or if the last step took more than SLOW_SWEEPS of them. */
enum { ALWAYS_GRAM = 400, GRAM_SWEEPS = 150, SLOW_SWEEPS = 300 };

status choose_working_set(ctx *cx, const double *violation, size_t size, size_t extra, uint32_t *chosen,
                          size_t *count, bool *complete) {
    SCRATCH(tmp, cx);
    double *waiting = TRY_RAW(cx, tmp, double, size), cutoff = 0;
    size_t violators = 0, taken = 0;
    for (size_t j = 1; j < size; j++)
        if (violation[j] > 0 && isfinite(violation[j]))
            waiting[violators++] = violation[j];
    if (!(*complete = violators <= extra))
        cutoff = quantile_of(waiting, violators, 1 - (double)extra / (double)violators);
    chosen[0] = 0;
    *count = 1;
    /* Ties at the cutoff may fill the set only up to twice its intended growth. */
    for (uint32_t j = 1; j < size; j++)
        if (violation[j] > cutoff || (violation[j] == cutoff && cutoff > 0 && taken++ < extra))
            chosen[(*count)++] = j;
    return OK;
}

/* Returns how many columns are in use. */
static size_t measure_violations(const objective *o, const double *point, const double *gradient,
                                 double *violation) {
    size_t used = 0;
    for (size_t j = 0; j < o->data->size; j++) {
        double most = 0;
        for (size_t at = j * o->outputs; at < (j + 1) * o->outputs; at++) {
            double pull = o->penalty.positive ? -gradient[at] : fabs(gradient[at]);
            most = MAX(most, point[at] != 0 ? INFINITY : pull - o->penalty.l1);
        }
        violation[j] = most;
        used += isinf(most) != 0;
    }
    return used;
}

static bool set_covers(const proximal *p, const double *violation) {
    for (size_t j = 1, at = 1; j < p->o->data->size; j++) {
        bool member = at < p->count && p->chosen[at] == j;
        if (violation[j] > 0 && !member)
            return false;
        at += member;
    }
    return p->count > 0;
}

/* A tall table's Gram matrix is costly, so it is not made again and again for a set that keeps doubling. */
static bool wants_everything(const objective *o, const double *violation, size_t used) {
    const linear_data *d = o->data;
    size_t wanted = 0;
    for (size_t j = 0; j < d->size; j++)
        wanted += violation[j] > 0;
    bool tall = o->loss == SMOOTH_SQUARED && d->size == d->dense && d->rows > 4 * d->size;
    return d->size <= FIRST_WORKING_SET || (tall && 4 * used > 3 * FIRST_WORKING_SET && 2 * wanted > d->size);
}

/* Keeps the last set, and with it a squared loss's Gram matrix, for as long as it will do. */
static status update_working_set(ctx *cx, proximal *p, const double *point, const double *gradient) {
    const linear_data *d = p->o->data;
    SCRATCH(tmp, cx);
    double *violation = TRY_RAW(cx, tmp, double, d->size);
    size_t used = measure_violations(p->o, point, gradient, violation);
    if ((p->complete = set_covers(p, violation) && (p->gram || p->count < 2 * used + FIRST_WORKING_SET)))
        return OK;
    arena_free(p->memory);
    p->gram = NULL;
    p->chosen = TRY_RAW(cx, p->memory, uint32_t, d->size);
    bool everything = wants_everything(p->o, violation, used);
    for (size_t j = 0; everything && j < d->size; j++)
        violation[j] = INFINITY;
    /* Sparse columns cost little each, so more of them come in at once. */
    size_t least = MAX(FIRST_WORKING_SET, MIN(d->size - d->dense, d->rows) / 8);
    /* With an L1 penalty alone, no more columns than rows stay in use. */
    size_t useful = p->o->penalty.l2 == 0 ? MIN(used, d->rows / 3) : used;
    TRY(choose_working_set(cx, violation, d->size, MAX(least, useful), p->chosen, &p->count, &p->complete));
    return linear_data_select(cx, d, p->chosen, p->count, p->memory, &p->data);
}

/* Sweeps over a Gram matrix must be the cheaper, and making it must cost no more than many sweeps
 * over the columns. */
static bool prefers_gram(const objective *part, size_t sample) {
    const linear_data *d = part->data;
    double size = (double)objective_size(part);
    double sweep = (double)(d->rows * d->dense + 4 * sparse_entries(d)) * (double)part->outputs;
    return size <= ALWAYS_GRAM ||
           (size * size < 4 * sweep && hessian_cost(part, HESSIAN_WHOLE, sample) < GRAM_SWEEPS * sweep);
}

/* A squared loss's Hessian never changes. A rough one serves until the steps on it prove slow. */
static status update_gram(ctx *cx, proximal *p, const objective *part, const double *curvature) {
    size_t size = objective_size(part);
    bool quadratic = part->loss == SMOOTH_SQUARED, fresh = !p->gram;
    if (!fresh && quadratic && !(p->rough_steps >= 2 && p->slow)) {
        p->rough_steps += p->rough_steps > 0;
        return OK;
    }
    if (fresh)
        p->gram = TRY_RAW(cx, p->memory, double, size * size);
    p->rough_steps = fresh && quadratic && part->penalty.l1 > 0 && suits_rough_gram(&p->data);
    if (p->rough_steps) {
        TRY(rough_gram(cx, &p->data, rows_all(p->data.rows), p->data.samples->weights, NULL, p->gram));
        for (size_t j = 0; j < size; j++)
            p->rough_steps &= isfinite(p->gram[j * (size + 1)] += penalty_curvature(part, j)) != 0;
    }
    if (!p->rough_steps)
        TRY(objective_hessian(cx, part, curvature, (gram_estimate){p->sample}, p->gram));
    mirror_triangle(p->gram, size, true);
    return OK;
}

static status descend_on_set(ctx *cx, proximal *p, const double *curvature, descent *model) {
    objective part = *p->o;
    part.data = &p->data;
    bool quadratic = part.loss == SMOOTH_SQUARED;
    p->sample = quadratic ? p->data.rows
                          : MIN(p->data.rows, MAX(4 * hessian_sample(&part), (p->slow ? 3 : 1) * p->sample));
    /* Columns that leave the last step unfinished are too nearly dependent for sweeps alone. */
    bool struggling = p->sweeps > SLOW_SWEEPS && model->size <= MOST_COUPLED;
    p->used_gram = p->gram || struggling || prefers_gram(&part, p->sample);
    if (!p->used_gram)
        return descend_on_columns(cx, &part, curvature, model);
    TRY(update_gram(cx, p, &part, curvature));
    model->inexact = p->rough_steps > 0;
    return descend_on_gram(cx, p->gram, model);
}

status proximal_step(ctx *cx, proximal *p, const double *point, const double *gradient,
                     const double *curvature, double *step) {
    SCRATCH(tmp, cx);
    TRY(update_working_set(cx, p, point, gradient));
    size_t outputs = p->o->outputs, size = p->count * outputs;
    descent model = {.size = size,
                     .free = objective_free(p->o),
                     .penalty = p->o->penalty,
                     .enough = p->enough,
                     .rough = !p->complete,
                     .most_sweeps = p->most_sweeps};
    model.point = TRY_RAW(cx, tmp, double, size);
    model.gradient = TRY_RAW(cx, tmp, double, size);
    for (size_t at = 0; at < size; at++) {
        size_t from = p->chosen[at / outputs] * outputs + at % outputs;
        model.point[at] = point[from];
        model.gradient[at] = gradient[from];
    }
    TRY(descend_on_set(cx, p, curvature, &model));
    memset(step, 0, objective_size(p->o) * sizeof *step);
    for (size_t at = 0; at < size; at++) {
        size_t to = p->chosen[at / outputs] * outputs + at % outputs;
        step[to] = model.point[at] - point[to];
    }
    p->sweeps = model.sweeps;
    p->complete &= model.solved;
    return OK;
}
