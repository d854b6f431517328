/* Minimises a smooth convex linear objective by Newton's method with a backtracking line search
 * (Nocedal and Wright, Numerical Optimization, 2006, chapters 3 and 7).
 *
 * A step comes from one of three places. With few rows: the exact Hessian. With many: one estimated
 * from a sample and reused, with L-BFGS corrections, until progress slows. With too many columns to
 * factorise it: conjugate gradients, preconditioned by its diagonal. */
#include "core/estimators/linear/newton.h"

#include "core/math/kernels.h"
#include "core/math/linalg.h"

const param_spec stopping_params[] = {
    {MIXED(stopping_rule, tol, FORM_REAL | FORM_NULL), .range = AT_LEAST(0),
     .doc = "Stop once the solver's measure of error is this small. Null runs to the optimum."},
    {MIXED(stopping_rule, max_iter, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(1),
     .doc = "The most iterations to take. Null leaves it to the solver."},
    {0},
};

enum {
    DEFAULT_ITERATIONS = 300,
    MEMORY = 12,
    MAX_HALVINGS = 60,
    MAX_CG_STEPS = 2000,
    ALWAYS_FACTORISED = 256,
    MOST_FACTORISED = 2048
};

/* At the optimum, a step can gain no more than this share of the value. */
static const double PRECISION = 1e-13;

typedef struct {
    const objective *o;
    size_t size;
    double value, *point, *gradient, *step;
    double *trial_point, *trial_gradient;
    second_order second;
    cholesky factor;
    double *factor_scale;
    /* Changes of point and gradient since the Hessian was taken, oldest first. */
    size_t pairs;
    double *moves, *gradient_changes;
} solver;

static double dot(const solver *s, const double *a, const double *b) {
    return kernels()->dot(a, b, s->size);
}

/* Whether a factorisation costs less than the conjugate gradient passes that it saves. */
static bool worth_factorising(const objective *o) {
    const linear_data *d = o->data;
    double size = (double)objective_size(o);
    double entries = (double)(d->rows * d->dense + (d->sparse.rows ? 8 * d->sparse.starts[d->rows] : 0));
    return size <= ALWAYS_FACTORISED ||
           (size <= MOST_FACTORISED && size * size * size < 200 * entries * (double)o->outputs);
}

static status start_solver(ctx *cx, const objective *o, arena *keep, solver *s) {
    size_t size = objective_size(o);
    *s = (solver){.o = o, .size = size};
    double **vectors[] = {&s->point,       &s->gradient,       &s->step,
                          &s->trial_point, &s->trial_gradient, &s->second.diagonal};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = TRY_NEW(cx, keep, double, size);
    if (!worth_factorising(o)) {
        s->second.curvature = TRY_RAW(cx, keep, double, o->data->rows * o->outputs);
        return OK;
    }
    s->second.hessian = TRY_RAW(cx, keep, double, size *size);
    s->factor_scale = TRY_RAW(cx, keep, double, size);
    s->moves = TRY_RAW(cx, keep, double, MEMORY *size);
    s->gradient_changes = TRY_RAW(cx, keep, double, MEMORY *size);
    /* Enough rows to estimate it well, or as many as cost what a gradient does. */
    double by_columns = 30 * (double)o->data->size / (double)o->data->rows;
    s->second.sampled = fmin(1, fmax(by_columns, 24 / (double)(o->data->dense * o->outputs)));
    return OK;
}

static status overflowed(ctx *cx) {
    return fail(cx, E_NUMERIC,
                "The fit overflowed. Scale the features, for example with a StandardScaler step.");
}

/* Damps the Hessian just enough to factorise it, which collinear columns can call for. */
static status factorise(ctx *cx, solver *s) {
    SCRATCH(tmp, cx);
    const double *original = TRY_COPY(cx, tmp, double, s->second.hessian, s->size * s->size);
    s->pairs = 0;
    for (int exponent = -14; exponent < 0; exponent += 2) {
        if (cholesky_factor(&s->factor, s->size, s->second.hessian, s->factor_scale, pow(10, exponent)) > 0)
            return OK;
        memcpy(s->second.hessian, original, s->size * s->size * sizeof *original);
    }
    return overflowed(cx);
}

static void quasi_newton_step(solver *s) {
    double amounts[MEMORY], inverse_products[MEMORY];
    for (size_t j = 0; j < s->size; j++)
        s->step[j] = -s->gradient[j];
    for (size_t i = s->pairs; i-- > 0;) {
        const double *move = s->moves + i * s->size, *change = s->gradient_changes + i * s->size;
        inverse_products[i] = 1 / dot(s, move, change);
        amounts[i] = inverse_products[i] * dot(s, move, s->step);
        kernels()->add_scaled(s->step, -amounts[i], change, s->size);
    }
    cholesky_solve(&s->factor, s->step);
    for (size_t i = 0; i < s->pairs; i++) {
        double back = inverse_products[i] * dot(s, s->gradient_changes + i * s->size, s->step);
        kernels()->add_scaled(s->step, amounts[i] - back, s->moves + i * s->size, s->size);
    }
}

static void precondition(const solver *s, const double *residual, double *out) {
    for (size_t j = 0; j < s->size; j++)
        out[j] = s->second.diagonal[j] > 0 ? residual[j] / s->second.diagonal[j] : 0;
}

/* Solves more exactly as the optimum nears, which keeps convergence superlinear. */
static status conjugate_gradient_step(ctx *cx, solver *s) {
    SCRATCH(tmp, cx);
    double *residual = TRY_NEW(cx, tmp, double, s->size), *direction = TRY_RAW(cx, tmp, double, s->size);
    double *product = TRY_RAW(cx, tmp, double, s->size);
    kernels()->add_scaled(residual, -1, s->gradient, s->size);
    memset(s->step, 0, s->size * sizeof *s->step);
    precondition(s, residual, direction);
    double error = dot(s, residual, direction);
    double enough = error * fmax(1e-8, fmin(1e-2, sqrt(error / s->value)));
    for (size_t i = 0; i < MAX_CG_STEPS && error > enough; i++) {
        TRY(objective_multiply(cx, s->o, s->second.curvature, direction, product));
        double curvature = dot(s, direction, product), previous = error;
        if (!(curvature > 0))
            break;
        kernels()->add_scaled(s->step, error / curvature, direction, s->size);
        kernels()->add_scaled(residual, -error / curvature, product, s->size);
        precondition(s, residual, product);
        error = dot(s, residual, product);
        kernels()->add_scaled(product, error / previous, direction, s->size);
        SWAP(product, direction);
    }
    return OK;
}

static void remember_move(solver *s) {
    if (s->pairs == MEMORY)
        return;
    double *move = s->moves + s->pairs * s->size, *change = s->gradient_changes + s->pairs * s->size;
    for (size_t j = 0; j < s->size; j++) {
        move[j] = s->trial_point[j] - s->point[j];
        change[j] = s->trial_gradient[j] - s->gradient[j];
    }
    s->pairs += dot(s, move, change) > 0;
}

/* Halves the step until the value falls enough, then moves. `moved` is false if it never does. */
static status line_search(ctx *cx, solver *s, double gain, bool refresh, bool *moved) {
    *moved = false;
    for (int halvings = 0; halvings < MAX_HALVINGS && !*moved; halvings++) {
        double length = ldexp(1, -halvings), value;
        memcpy(s->trial_point, s->point, s->size * sizeof *s->point);
        kernels()->add_scaled(s->trial_point, length, s->step, s->size);
        TRY(objective_evaluate(cx, s->o, s->trial_point, refresh ? s->second : (second_order){0}, &value,
                               s->trial_gradient));
        *moved = value < s->value && value <= s->value - 1e-4 * length * gain;
        if (*moved)
            s->value = value;
        else if (length * gain < 1e-3 * PRECISION * s->value)
            break;
    }
    if (!*moved)
        return OK;
    if (s->second.hessian && !refresh)
        remember_move(s);
    SWAP(s->point, s->trial_point);
    SWAP(s->gradient, s->trial_gradient);
    return s->second.hessian && refresh ? factorise(cx, s) : OK;
}

/* Whether the next point gets a new Hessian: always if that is exact, else while far from the
 * optimum or when the last step did poorly, and then from a larger sample. */
static bool plan_refresh(solver *s, double gain, double previous_gain) {
    if (!s->second.hessian || s->second.sampled == 1 || gain > 1e-2 * s->value)
        return true;
    if (s->pairs < 2 || (s->pairs < MEMORY && gain < 0.25 * previous_gain))
        return false;
    s->second.sampled = fmin(1, 3 * s->second.sampled);
    return true;
}

/* scikit-learn's measure: the largest slope of the mean loss. */
static bool within_tolerance(const solver *s, const stopping_rule *rule) {
    if (!param_is_set(rule->tol))
        return false;
    const samples *rows = s->o->data->samples;
    double total = rows->weights ? kernels()->summarize(rows->weights, NULL, rows->x.rows.count).sum
                                 : (double)rows->x.rows.count;
    value_summary slopes = kernels()->summarize(s->gradient, NULL, s->size);
    return fmax(slopes.max, -slopes.min) <= rule->tol.number * total;
}

static status minimise(ctx *cx, solver *s, const stopping_rule *rule, size_t *iterations, bool *converged) {
    TRY(objective_evaluate(cx, s->o, s->point, s->second, &s->value, s->gradient));
    if (!isfinite(s->value + dot(s, s->gradient, s->gradient)))
        return overflowed(cx);
    if (s->second.hessian)
        TRY(factorise(cx, s));
    double first_value = s->value, previous_gain = INFINITY;
    size_t most = (size_t)param_number_or(rule->max_iter, DEFAULT_ITERATIONS);
    for (*iterations = 1;; ++*iterations) {
        if (s->second.hessian)
            quasi_newton_step(s);
        else
            TRY(conjugate_gradient_step(cx, s));
        objective_centre(s->o, s->step);
        double gain = -dot(s, s->gradient, s->step), scale = fmax(s->value, 1e-10 * first_value);
        ctx_progress(cx, log(gain / first_value) / log(PRECISION));
        if ((*converged = gain <= PRECISION * scale)) {
            kernels()->add_scaled(s->point, 1, s->step, s->size);
            return OK;
        }
        bool moved;
        TRY(line_search(cx, s, gain, plan_refresh(s, gain, previous_gain), &moved));
        /* With no move left, a small gain is just rounding error in the value. */
        *converged = moved ? within_tolerance(s, rule) : gain <= sqrt(PRECISION) * scale;
        if (*converged || !moved || *iterations == most)
            return OK;
        previous_gain = gain;
    }
}

status newton_fit(ctx *cx, const objective *o, const stopping_rule *rule, size_t first_output,
                  linear_model *m) {
    SCRATCH(tmp, cx);
    solver s;
    size_t iterations;
    bool converged;
    TRY(start_solver(cx, o, tmp, &s));
    TRY(minimise(cx, &s, rule, &iterations, &converged));
    for (size_t k = 0; k < o->outputs; k++)
        linear_data_export(o->data, s.point + k * o->data->size, first_output + k, m);
    m->iterations = MAX(m->iterations, iterations);
    m->converged &= converged;
    return OK;
}
