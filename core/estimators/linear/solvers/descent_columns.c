/* Sweeps that keep track of how each row's scores have changed, and so cost the columns' non-zeros.
 * Every few, Anderson extrapolation jumps ahead (Bertrand and Massias, 2021). */
#include "core/estimators/linear/solvers/descent.h"
#include "core/math/kernels.h"
#include "core/math/linalg.h"
#include "core/math/products.h"

enum { HISTORY = 5 };

typedef struct {
    const objective *o;
    descent *m;
    size_t rows, state_size;
    double *dense;               /* column by column */
    sparse_matrix sparse;        /* a row for each column */
    const double *probabilities; /* for softmax */
    const double *weighted;      /* each row's curvature, or for softmax its weighted probabilities */
    double *diagonal, *start;
    uint32_t *active; /* the coordinates worth visiting */
    size_t active_count;
    /* The change in each output's scores; for softmax, then their mean under the probabilities. */
    double *state;
    double *past_points[HISTORY + 1], *past_states[HISTORY + 1];
} sweeper;

static double column_dot(const sweeper *s, size_t j, const double *a, const double *b) {
    if (j < s->o->data->dense)
        return products()->triple_dot(s->dense + j * s->rows, a, b, s->rows);
    double sum = 0;
    for (size_t at = s->sparse.starts[j]; at < s->sparse.starts[j + 1]; at++)
        sum += s->sparse.values[at] * a[s->sparse.indices[at]] * b[s->sparse.indices[at]];
    return sum;
}

static void move_scores(sweeper *s, size_t j, size_t k, double change) {
    double *scores = s->state + k * s->rows, *mean = s->state + s->o->outputs * s->rows;
    const double *probabilities = s->probabilities ? s->probabilities + k * s->rows : NULL;
    if (j < s->o->data->dense) {
        const double *column = s->dense + j * s->rows;
        kernels()->add_scaled(scores, change, column, s->rows);
        for (size_t i = 0; probabilities && i < s->rows; i++)
            mean[i] += change * column[i] * probabilities[i];
        return;
    }
    sparse_add_scaled(scores, change, &s->sparse, j);
    for (size_t at = s->sparse.starts[j]; probabilities && at < s->sparse.starts[j + 1]; at++)
        mean[s->sparse.indices[at]] += change * s->sparse.values[at] * probabilities[s->sparse.indices[at]];
}

static double sweep(sweeper *s) {
    descent *m = s->m;
    size_t outputs = s->o->outputs;
    double gained = 0;
    for (size_t a = 0; a < s->active_count; a++) {
        size_t at = s->active[a], j = outputs == 1 ? at : at / outputs, k = at - j * outputs;
        const double *weighted = s->weighted + k * s->rows;
        double l2 = penalty_curvature(s->o, at), curvature = s->diagonal[at] + l2;
        double slope = m->gradient[at] + l2 * (m->point[at] - s->start[at]) +
                       column_dot(s, j, weighted, s->state + k * s->rows);
        if (s->probabilities)
            slope -= column_dot(s, j, weighted, s->state + outputs * s->rows);
        double best = best_coordinate(m, at, slope, curvature), change = best - m->point[at];
        if (change == 0)
            continue;
        gained += curvature * change * change / 2;
        m->point[at] = best;
        move_scores(s, j, k, change);
    }
    m->sweeps++;
    return gained;
}

/* The model's value, up to a constant; infinite if the point breaks the bound. */
static double model_value(const sweeper *s, const double *point, const double *state) {
    double value = 0;
    for (size_t a = 0; a < s->active_count; a++) {
        size_t at = s->active[a];
        double change = point[at] - s->start[at];
        value += change * (s->m->gradient[at] + penalty_curvature(s->o, at) * change / 2);
        if (at < s->m->free)
            continue;
        if (s->m->penalty.positive && point[at] < 0)
            return INFINITY;
        value += s->m->penalty.l1 * (fabs(point[at]) - fabs(s->start[at]));
    }
    const double *mean = state + s->o->outputs * s->rows;
    for (size_t k = 0; k < s->o->outputs; k++) {
        const double *scores = state + k * s->rows, *weighted = s->weighted + k * s->rows;
        value += products()->triple_dot(scores, scores, weighted, s->rows) / 2;
        value -= s->probabilities ? products()->triple_dot(scores, mean, weighted, s->rows) / 2 : 0;
    }
    return value;
}

/* The mix of the last sweeps whose changes most nearly cancel. */
static bool mixing_weights(const sweeper *s, double *weights) {
    double gram[HISTORY * HISTORY] = {0}, scale[HISTORY], sum = 0;
    for (size_t a = 0; a < s->active_count; a++) {
        size_t at = s->active[a];
        double changes[HISTORY];
        for (size_t i = 0; i < HISTORY; i++) {
            changes[i] = s->past_points[i + 1][at] - s->past_points[i][at];
            for (size_t j = 0; j <= i; j++)
                gram[i * HISTORY + j] += s->diagonal[at] * changes[i] * changes[j];
        }
    }
    cholesky factor;
    if (!cholesky_factor(&factor, HISTORY, gram, scale, 1e-12))
        return false;
    for (size_t i = 0; i < HISTORY; i++)
        weights[i] = 1;
    cholesky_solve(&factor, weights);
    for (size_t i = 0; i < HISTORY; i++)
        sum += weights[i];
    for (size_t i = 0; i < HISTORY; i++)
        weights[i] /= sum;
    return true;
}

static void extrapolate(sweeper *s) {
    double weights[HISTORY], *point = s->past_points[0], *state = s->past_states[0];
    if (!mixing_weights(s, weights))
        return;
    memset(point, 0, s->m->size * sizeof *point);
    memset(state, 0, s->state_size * sizeof *state);
    kernels()->add_columns(point, (const double **)s->past_points + 1, weights, HISTORY, s->m->size);
    kernels()->add_columns(state, (const double **)s->past_states + 1, weights, HISTORY, s->state_size);
    if (model_value(s, point, state) < model_value(s, s->m->point, s->state)) {
        memcpy(s->m->point, point, s->m->size * sizeof *point);
        SWAP(s->state, s->past_states[0]);
    }
}

static status load_columns(ctx *cx, const double *curvature, arena *keep, sweeper *s) {
    const linear_data *d = s->o->data;
    s->dense = TRY_RAW(cx, keep, double, size_product(d->dense, d->rows));
    linear_data_gather(d, source_rows(d), s->dense, d->rows);
    TRY(linear_data_transpose(cx, d, keep, &s->sparse));
    s->diagonal = TRY_RAW(cx, keep, double, s->m->size);
    TRY(objective_diagonal(cx, s->o, curvature, false, s->diagonal));
    s->weighted = curvature;
    s->probabilities = s->o->outputs > 1 ? curvature : NULL;
    if (s->probabilities && d->samples->weights) {
        double *weighted = TRY_RAW(cx, keep, double, s->o->outputs * d->rows);
        for (size_t k = 0; k < s->o->outputs; k++)
            kernels()->multiply(weighted + k * d->rows, curvature + k * d->rows, d->samples->weights,
                                d->rows);
        s->weighted = weighted;
    }
    return OK;
}

static status start_sweeper(ctx *cx, const double *curvature, arena *keep, sweeper *s) {
    const descent *m = s->m;
    TRY(load_columns(cx, curvature, keep, s));
    s->state_size = (s->o->outputs + (s->probabilities != NULL)) * s->rows;
    s->state = TRY_NEW(cx, keep, double, s->state_size);
    s->start = TRY_COPY(cx, keep, double, m->point, m->size);
    for (size_t i = 0; i <= HISTORY; i++) {
        s->past_points[i] = TRY_RAW(cx, keep, double, m->size);
        s->past_states[i] = TRY_RAW(cx, keep, double, s->state_size);
    }
    s->active = TRY_RAW(cx, keep, uint32_t, m->size);
    for (uint32_t at = 0; at < m->size; at++)
        if (at < m->free || m->point[at] != 0 || fabs(m->gradient[at]) > 0.8 * m->penalty.l1)
            s->active[s->active_count++] = at;
    return OK;
}

status descend_on_columns(ctx *cx, const objective *o, const double *curvature, descent *m) {
    SCRATCH(tmp, cx);
    sweeper s = {.o = o, .m = m, .rows = o->data->rows};
    TRY(start_sweeper(cx, curvature, tmp, &s));
    double total = 0, share = m->rough ? 1e-2 : o->loss == SMOOTH_SQUARED ? 1e-5 : 1e-3;
    for (size_t turn = 0; m->sweeps < m->most_sweeps; turn = (turn + 1) % (HISTORY + 1)) {
        TRY(ctx_poll(cx));
        double gained = sweep(&s);
        total += gained;
        if (!isfinite(total))
            return fail_overflowed(cx);
        if ((m->solved = gained <= fmax(m->enough, share * total)))
            return OK;
        memcpy(s.past_points[turn], m->point, m->size * sizeof *m->point);
        memcpy(s.past_states[turn], s.state, s.state_size * sizeof *s.state);
        if (turn == HISTORY && m->sweeps < m->most_sweeps)
            extrapolate(&s);
    }
    return OK;
}
