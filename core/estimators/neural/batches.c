/* Stochastic descent on batches of rows: Adam (Kingma and Ba, 2015), or momentum (Sutskever and others,
 * 2013). */
#include <cblas.h>

#include "core/estimators/neural/loops.h"
#include "core/estimators/neural/optimisers.h"

/* As in scikit-learn, the "adaptive" rate is divided by the first at each stall, until it is below the
 * second. */
static const double RATE_DIVISOR = 5, LEAST_RATE = 1e-6;

/* The share of the steps over which the "cosine" rate first rises from zero. */
static const double WARM_UP = 0.05;

typedef struct {
    optimisation *problem;
    dense_rows batch;
    uint32_t *order;
    float *first, *second; /* Adam's moments; the first is also momentum's velocity */
    double rate;           /* before the schedule */
    float step_rate;       /* of the step being taken */
    size_t steps, planned_steps;
} descent;

static double current_rate(const descent *d) {
    const optimiser_options *o = d->problem->options;
    double done = (double)d->steps / (double)d->planned_steps;
    if (o->learning_rate == RATE_COSINE)
        return d->rate * fmin(done / WARM_UP, (1 + cos(M_PI * done)) / 2);
    double rows_seen = (double)(d->problem->report.iterations * d->problem->training.count);
    return o->solver == SOLVER_SGD && o->learning_rate == RATE_INVSCALING
               ? d->rate / pow(rows_seen + 1, o->power_t)
               : d->rate;
}

/* The biases are not penalised. */
static float penalty_at(const descent *d, size_t parameter) {
    const training_network *n = d->problem->network;
    return parameter < n->weight_count ? (float)d->problem->options->alpha * (1 / (float)n->batch_rows) : 0;
}

static void step_by_adam(const void *argument, size_t at, size_t count) {
    const descent *d = argument;
    const optimiser_options *o = d->problem->options;
    const training_network *n = d->problem->network;
    adam_step s = {d->step_rate, (float)o->beta_1, (float)o->beta_2, (float)o->epsilon, penalty_at(d, at)};
    neural_loops()->adam(n->parameters + at, n->gradient + at, d->first + at, d->second + at, count, s);
}

static void step_by_momentum(const void *argument, size_t at, size_t count) {
    const descent *d = argument;
    const optimiser_options *o = d->problem->options;
    float *parameters = d->problem->network->parameters + at, *gradient = d->problem->network->gradient + at;
    float momentum = (float)o->momentum;
    cblas_saxpy((int)count, penalty_at(d, at), parameters, 1, gradient, 1);
    cblas_saxpby((int)count, -d->step_rate, gradient, 1, momentum, d->first + at, 1);
    cblas_saxpy((int)count, o->nesterovs_momentum ? momentum : 1, d->first + at, 1, parameters, 1);
    if (o->nesterovs_momentum)
        cblas_saxpy((int)count, -d->step_rate, gradient, 1, parameters, 1);
}

static void start_step(descent *d) {
    const optimiser_options *o = d->problem->options;
    double steps = (double)++d->steps, rate = current_rate(d);
    if (o->solver == SOLVER_ADAM)
        rate = rate * sqrt(1 - pow(o->beta_2, steps)) / (1 - pow(o->beta_1, steps));
    d->step_rate = (float)rate;
}

static void gather_batch(descent *d, size_t first) {
    const dense_rows *all = &d->problem->training;
    d->batch.count = MIN(d->problem->network->batch_rows, all->count - first);
    for (size_t i = 0; i < d->batch.count; i++) {
        size_t row = d->order[first + i];
        memcpy(d->batch.x + i * all->width, all->x + row * all->width, all->width * sizeof(float));
        d->batch.y[i] = all->y[row];
        d->batch.weights[i] = all->weights[row];
    }
}

/* One pass over the rows. `loss` is its mean, with the penalty. */
static status run_epoch(ctx *cx, descent *d, double *loss) {
    optimisation *p = d->problem;
    training_network *n = p->network;
    size_t rows = p->training.count;
    if (p->options->shuffle)
        rng_shuffle(&p->random, d->order, rows);
    /* A short last batch counts for less, so that a few rows cannot take a whole step. */
    batch_options options = {.scale = 1 / (float)n->batch_rows,
                             .differentiate = true,
                             .dropout = (float)p->options->dropout,
                             .random = &p->random,
                             .update = p->options->solver == SOLVER_ADAM ? step_by_adam : step_by_momentum,
                             .argument = d};
    *loss = 0;
    for (size_t first = 0; first < rows; first += n->batch_rows) {
        gather_batch(d, first);
        start_step(d);
        TRY(pass_batch(cx, n, &d->batch, options, loss));
    }
    double squares = cblas_sdot((int)n->weight_count, n->parameters, 1, n->parameters, 1);
    *loss = *loss * (double)n->batch_rows / (double)rows +
            p->options->alpha * squares / 2 / (double)n->batch_rows;
    return isfinite(*loss) ? OK : fail_diverged(cx);
}

static status start(ctx *cx, optimisation *p, arena *keep, descent *d) {
    size_t rows = p->training.count, batch = p->network->batch_rows;
    *d = (descent){p,
                   {.width = p->training.width},
                   .rate = p->options->learning_rate_init,
                   .planned_steps = p->options->max_iter * divide_up(rows, batch)};
    d->batch.x = TRY_RAW(cx, keep, float, batch * p->training.width);
    d->batch.y = TRY_RAW(cx, keep, float, batch);
    d->batch.weights = TRY_RAW(cx, keep, float, batch);
    d->first = TRY_NEW(cx, keep, float, p->network->parameter_count);
    d->second = TRY_NEW(cx, keep, float, p->network->parameter_count);
    d->order = TRY_RAW(cx, keep, uint32_t, rows);
    for (uint32_t i = 0; i < rows; i++)
        d->order[i] = i;
    return OK;
}

status descend_in_batches(ctx *cx, optimisation *p) {
    const optimiser_options *o = p->options;
    training_network *n = p->network;
    SCRATCH(tmp, cx);
    descent d;
    TRY(start(cx, p, tmp, &d));
    float *best = p->validation.count ? TRY_COPY(cx, tmp, float, n->parameters, n->parameter_count) : NULL;
    double least = INFINITY;
    p->report.converged = false;
    for (size_t stalls = 0; !p->report.converged && p->report.iterations < o->max_iter;) {
        double *watched = &p->losses[p->report.iterations];
        TRY(run_epoch(cx, &d, watched));
        if (best)
            TRY(mean_loss(cx, n, &p->validation, false,
                          watched = &p->validation_losses[p->report.iterations]));
        ctx_progress(cx, (double)++p->report.iterations / (double)o->max_iter);
        stalls = *watched > least - o->tol ? stalls + 1 : 0;
        if (best && *watched < least)
            memcpy(best, n->parameters, n->parameter_count * sizeof *best);
        least = fmin(least, *watched);
        if (stalls <= o->n_iter_no_change)
            continue;
        p->report.converged =
            o->solver != SOLVER_SGD || o->learning_rate != RATE_ADAPTIVE || d.rate <= LEAST_RATE;
        d.rate /= RATE_DIVISOR;
        stalls = 0;
    }
    p->report.converged |= o->learning_rate == RATE_COSINE; /* which is meant to run its course */
    if (best)
        memcpy(n->parameters, best, n->parameter_count * sizeof *best);
    return OK;
}
