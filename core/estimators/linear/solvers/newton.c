/* Minimises a convex linear objective by Newton's method with a line search (Nocedal and Wright,
 * Numerical Optimization, 2006, chapters 3 and 7).
 *
 * Steps come from the best Hessian that the table's shape makes affordable. An inexact one is reused
 * with L-BFGS corrections, or preconditions conjugate gradients, and gives way to a better one once
 * it has cost as many passes as that would. An L1 penalty or a bound makes the steps proximal. */
#include "core/estimators/linear/solvers/newton.h"

#include "core/estimators/linear/solvers/proximal.h"
#include "core/math/kernels.h"

const param_spec stopping_params[] = {
    {MIXED(stopping_rule, tol, FORM_REAL | FORM_NULL), .range = AT_LEAST(0),
     .doc = "Stop once the fit's relative error is about this small. Null runs to the optimum."},
    {MIXED(stopping_rule, max_iter, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(1),
     .doc = "The most iterations to take. Null leaves it to the solver."},
    {0},
};

enum {
    MOST_STEPS = 1000,
    MOST_SWEEPS = 100000,
    MOST_CG_STEPS = 2000,
    MOST_PASSES = 50000,
    MOST_TRIALS = 80,
    LBFGS_PASSES = 80, /* after which L-BFGS gives way to conjugate gradients */
};

/* How many past steps L-BFGS remembers. More save passes, but make each step cost more. */
enum { FEWEST_PAIRS = 12, MOST_PAIRS = 48 };

/* What a Hessian may cost: about a millisecond, in the units of pass_cost, and so many passes besides. A
 * larger allowance buys fewer but slower steps. */
enum { TRIFLING_COST = 2000000, NEGLIGIBLE_COST = 200000, HESSIAN_PASSES = 10, HESSIAN_PASSES_PER_STEP = 3 };

/* On a wide table, L-BFGS corrections cost little beside a pass, and keep an old Hessian good for longer. */
enum { WIDE_PASSES_PER_STEP = 1 };

/* A Hessian is stale once the value has fallen by this share since it was taken. */
static const double STALE_WHOLE_FALL = 0.02, STALE_PARTIAL_FALL = 0.1;

/* A step is slow if it promises more than this share of what the last did. The sample of rows then grows. */
static const double SLOW_GAIN = 0.1;
enum { SAMPLE_GROWTH = 3 };

/* Wolfe's conditions: the share of its promise that a step must keep, and the share of the first slope that
 * may be left after a whole step, or after a searched one. */
static const double SUFFICIENT_DECREASE = 1e-4, WHOLE_STEP_SLOPE = 0.9, SEARCHED_STEP_SLOPE = 0.5;

/* At the optimum, a step can gain no more than this share of the value. */
static const double PRECISION = 1e-12, ITERATIVE_PRECISION = 1e-10;

typedef struct {
    const objective *o;
    arena *memory;
    newton_history *history;
    size_t size, passes;
    double value, first_value, *point, *gradient, *curvature;
    double *step, *trial_point, *trial_gradient;
    double gain, previous_gain; /* what the step, and the one before, promised */
    bool trusted;               /* a small gain means that the optimum is near */
    double length;              /* of the last step taken */
    proximal proximal;
    hessian hessian;
    double fall; /* how much the value has fallen since the Hessian was taken */
    size_t age;  /* and in how many steps */
    /* Changes of point and gradient, oldest first. */
    size_t pairs;
    double *moves[MOST_PAIRS], *changes[MOST_PAIRS], pair_curvatures[MOST_PAIRS];
} solver;

static double dot(const solver *s, const double *a, const double *b) {
    return kernels()->dot(a, b, s->size);
}

static double own_pass_cost(const solver *s) {
    return pass_cost(s->o->data, s->o->outputs);
}

static bool is_quadratic(const solver *s) {
    return s->o->loss == SMOOTH_SQUARED;
}

/* What gains are measured against. Unpenalised, a separable problem's value only tends to zero. */
static double value_scale(const solver *s) {
    bool attained = is_quadratic(s) || s->o->penalty.l1 > 0 || s->o->penalty.l2 > 0;
    return fmax(s->value, (attained ? 1e-12 : 1e-2) * s->first_value);
}

static bool uses_conjugate_gradients(const solver *s) {
    if (s->hessian.shape == HESSIAN_WHOLE)
        return false;
    return is_quadratic(s) || s->passes > LBFGS_PASSES ||
           own_pass_cost(s) < 4.0 * FEWEST_PAIRS * (double)s->size;
}

/* A whole Hessian is kept until the steps taken with it have cost a fair share of what a new one would. */
static bool hessian_is_worth_renewing(const solver *s) {
    const hessian *h = &s->hessian;
    if (is_quadratic(s) && (hessian_is_exact(h) || h->shape != HESSIAN_WHOLE))
        return false;
    double passes =
        HESSIAN_PASSES + (h->rough ? WIDE_PASSES_PER_STEP : HESSIAN_PASSES_PER_STEP) * (double)s->age;
    return h->shape != HESSIAN_WHOLE ||
           hessian_cost(s->o, h->shape, h->sample) <= TRIFLING_COST + passes * own_pass_cost(s);
}

/* Whether the point has moved far enough to need a new Hessian, or a new one costs next to nothing. */
static bool hessian_is_stale(const solver *s) {
    const hessian *h = &s->hessian;
    bool is_free = hessian_cost(s->o, h->shape, h->sample) < NEGLIGIBLE_COST;
    return uses_conjugate_gradients(s) || (hessian_is_exact(h) && (s->length != 1 || is_free)) ||
           s->fall > (h->shape == HESSIAN_WHOLE ? STALE_WHOLE_FALL : STALE_PARTIAL_FALL) * s->value;
}

/* Slow steps near the point where the Hessian was taken show that it came from too few rows. */
static bool hessian_needs_more_rows(const solver *s) {
    const hessian *h = &s->hessian;
    return s->gain > SLOW_GAIN * s->previous_gain &&
           s->age >= (h->shape == HESSIAN_WHOLE ? 2 : FEWEST_PAIRS) &&
           (double)s->age * own_pass_cost(s) > hessian_cost(s->o, h->shape, h->sample);
}

/* A Hessian may cost half as much as the passes so far. Those of earlier fits count for half. When a wide
 * table's diagonal gives a step that is far too long, the columns are correlated, and many passes are still
 * to come. */
static double hessian_allowance(const solver *s) {
    const double shortest_step = 0.1;
    double passes = (double)s->passes + (double)s->history->passes / 2, expected = HESSIAN_PASSES;
    if (s->hessian.rough && s->hessian.shape == HESSIAN_DIAGONAL)
        expected /= sqrt(fmin(1, fmax(shortest_step, s->length)));
    return TRIFLING_COST + own_pass_cost(s) * fmax(expected, passes / 2);
}

static status refresh_hessian(ctx *cx, solver *s) {
    hessian *h = &s->hessian;
    size_t sample = h->o ? h->sample : hessian_sample(s->o);
    hessian_shape shape = hessian_affordable(s->o, sample, hessian_allowance(s));
    if (!h->o || shape > h->shape) {
        TRY(hessian_start(cx, s->o, shape, sample, shape == HESSIAN_WHOLE ? s->history->memory : s->memory,
                          h));
    } else {
        bool stale = hessian_is_stale(s);
        if (!hessian_is_worth_renewing(s) || !(stale || hessian_needs_more_rows(s)))
            return OK;
        h->sample = stale ? h->sample : MIN(s->o->data->rows, SAMPLE_GROWTH * h->sample);
    }
    if (h->shape == HESSIAN_WHOLE || s->fall > STALE_PARTIAL_FALL * s->value)
        s->pairs = 0;
    s->age = 0;
    s->fall = 0;
    return hessian_update(cx, h, s->curvature);
}

static void quasi_newton_step(solver *s) {
    double amounts[MOST_PAIRS], scale = 1;
    if (s->pairs && s->hessian.shape != HESSIAN_WHOLE) {
        const double *change = s->changes[s->pairs - 1];
        hessian_apply_inverse(&s->hessian, memcpy(s->step, change, s->size * sizeof *change));
        scale = s->pair_curvatures[s->pairs - 1] / dot(s, change, s->step);
    }
    memset(s->step, 0, s->size * sizeof *s->step);
    kernels()->add_scaled(s->step, -1, s->gradient, s->size);
    for (size_t i = s->pairs; i-- > 0;) {
        amounts[i] = dot(s, s->moves[i], s->step) / s->pair_curvatures[i];
        kernels()->add_scaled(s->step, -amounts[i], s->changes[i], s->size);
    }
    hessian_apply_inverse(&s->hessian, s->step);
    for (size_t j = 0; scale != 1 && isfinite(scale) && j < s->size; j++)
        s->step[j] *= scale;
    for (size_t i = 0; i < s->pairs; i++) {
        double back = dot(s, s->changes[i], s->step) / s->pair_curvatures[i];
        kernels()->add_scaled(s->step, amounts[i] - back, s->moves[i], s->size);
    }
}

/* Solves more exactly as the optimum nears, which keeps convergence superlinear. */
static status conjugate_gradient_step(ctx *cx, solver *s, double precision) {
    double near = s->gain / value_scale(s), better = hessian_cost(s->o, HESSIAN_WHOLE, s->hessian.sample);
    solve_goal goal = {.share = is_quadratic(s) ? 1e-16 : fmax(1e-4, fmin(3e-2, sqrt(near))),
                       .floor = 1e-2 * precision * value_scale(s)};
    goal.most_steps = (size_t)fmin(MOST_CG_STEPS, 20 + 2 * better / own_pass_cost(s));
    if (s->gain < 1e4 * precision * value_scale(s))
        goal.share = 1e-2;
    memset(s->trial_gradient, 0, s->size * sizeof *s->gradient);
    kernels()->add_scaled(s->trial_gradient, -1, s->gradient, s->size);
    TRY(hessian_solve(cx, &s->hessian, s->curvature, s->trial_gradient, &goal, s->step));
    s->passes += goal.steps;
    s->trusted = goal.steps < goal.most_steps;
    return OK;
}

/* Proximal steps end exactly on zero, since x + (0 - x) is 0. */
static void move_trial(solver *s, double length) {
    memcpy(s->trial_point, s->point, s->size * sizeof *s->point);
    kernels()->add_scaled(s->trial_point, length, s->step, s->size);
}

static status choose_step(ctx *cx, solver *s, double precision) {
    s->trusted = true;
    if (!is_smooth(s->o->penalty)) {
        s->proximal.enough = 1e-3 * precision * value_scale(s);
        s->proximal.slow = s->gain > SLOW_GAIN * s->previous_gain && s->gain < 1e-2 * s->value;
        TRY(proximal_step(cx, &s->proximal, s->point, s->gradient, s->curvature, s->step));
        s->trusted = s->proximal.complete;
    } else {
        TRY(refresh_hessian(cx, s));
        if (uses_conjugate_gradients(s))
            TRY(conjugate_gradient_step(cx, s, precision));
        else
            quasi_newton_step(s);
    }
    s->previous_gain = s->gain;
    s->gain = -dot(s, s->gradient, s->step);
    for (size_t j = objective_free(s->o); s->o->penalty.l1 > 0 && j < s->size; j++)
        s->gain -= s->o->penalty.l1 * (fabs(s->point[j] + s->step[j]) - fabs(s->point[j]));
    return isfinite(s->gain) ? OK : fail_overflowed(cx);
}

static status remember_move(ctx *cx, solver *s) {
    /* More pairs save passes, for as long as they cost little beside one. */
    double affordable = own_pass_cost(s) / (32 * (double)s->size);
    if (s->pairs == clamp_size((size_t)affordable, FEWEST_PAIRS, MOST_PAIRS)) {
        for (size_t i = 1; i < s->pairs; i++) {
            SWAP(s->moves[i - 1], s->moves[i]);
            SWAP(s->changes[i - 1], s->changes[i]);
            s->pair_curvatures[i - 1] = s->pair_curvatures[i];
        }
        s->pairs--;
    }
    if (!s->moves[s->pairs]) {
        s->moves[s->pairs] = TRY_RAW(cx, s->memory, double, s->size);
        s->changes[s->pairs] = TRY_RAW(cx, s->memory, double, s->size);
    }
    double *move = s->moves[s->pairs], *change = s->changes[s->pairs];
    kernels()->add_scaled(memcpy(move, s->trial_point, s->size * sizeof *move), -1, s->point, s->size);
    kernels()->add_scaled(memcpy(change, s->trial_gradient, s->size * sizeof *move), -1, s->gradient,
                          s->size);
    s->pair_curvatures[s->pairs] = dot(s, move, change);
    s->pairs += s->pair_curvatures[s->pairs] > 0;
    return OK;
}

/* The value's slope along the step, just before the trial point. */
static double trial_slope(const solver *s) {
    double slope = dot(s, s->trial_gradient, s->step);
    for (size_t j = objective_free(s->o); s->o->penalty.l1 > 0 && j < s->size; j++)
        slope += s->o->penalty.l1 * s->step[j] *
                 copysign(1, s->trial_point[j] != 0 ? s->trial_point[j] : s->point[j]);
    return slope;
}

/* A stretch of step lengths, with the slope at each end, that holds the best one. */
typedef struct {
    double low, low_slope, high, high_slope;
} bracket;

static double next_length(bracket *b, double length, double slope, bool lower) {
    if (lower && slope < 0)
        *b = (bracket){length, slope, b->high, b->high_slope};
    else
        *b = (bracket){b->low, b->low_slope, length, slope};
    if (isinf(b->high))
        return 4 * length;
    double secant = b->low_slope / (b->low_slope - b->high_slope);
    return b->low + (b->high - b->low) * fmin(0.7, fmax(b->low > 0 ? 0.3 : 0.1, secant));
}

/* Takes the whole step if that helps enough. Otherwise it goes on until the slope has nearly levelled
 * off, which carries it over the kinks of a squared hinge. `length` ends as 0 if nothing helps. */
static status line_search(ctx *cx, solver *s, double *value) {
    bracket b = {0, -s->gain, INFINITY, 0};
    double length = 1, noise = 1e-15 * s->value;
    for (int trial = 0; trial < MOST_TRIALS && length * s->gain > noise; trial++) {
        move_trial(s, length);
        TRY(objective_evaluate(cx, s->o, s->trial_point, value, s->trial_gradient, s->curvature));
        s->passes++;
        double slope = trial_slope(s);
        bool lower = *value < s->value - SUFFICIENT_DECREASE * length * s->gain;
        bool level = trial ? fabs(slope) < SEARCHED_STEP_SLOPE * s->gain
                           : slope > -WHOLE_STEP_SLOPE * s->gain || !is_smooth(s->o->penalty);
        if (lower && (level || trial >= MOST_TRIALS / 2 || b.high - b.low < 1e-6 * b.low)) {
            s->length = length;
            return OK;
        }
        length = next_length(&b, length, slope, lower);
    }
    s->length = 0;
    return OK;
}

static status advance(ctx *cx, solver *s) {
    double value = s->value;
    TRY(line_search(cx, s, &value));
    if (s->length == 0)
        return OK;
    if (is_smooth(s->o->penalty) && !uses_conjugate_gradients(s))
        TRY(remember_move(cx, s));
    s->fall += s->value - value;
    s->age++;
    s->value = value;
    SWAP(s->point, s->trial_point);
    SWAP(s->gradient, s->trial_gradient);
    return OK;
}

double duality_gap(const objective *o, const double *point, double value, const double *gradient) {
    size_t first = objective_free(o), count = objective_size(o) - first;
    value_summary slopes = kernels()->summarize(gradient + first, NULL, count);
    double steepest = fmax(-slopes.min, o->penalty.positive ? 0 : slopes.max),
           l1 = objective_l1_term(o, point);
    double shrink = steepest > o->penalty.l1 ? o->penalty.l1 / steepest : 1;
    return fmax(0, (value - l1) * pow(1 - shrink, 2) + l1 +
                       shrink * kernels()->dot(point + first, gradient + first, count));
}

/* A tiny step is taken unchecked, except near a squared hinge's kinks when it brings no exact zeros. */
static status take_last_step(ctx *cx, solver *s) {
    if (s->gain > ITERATIVE_PRECISION * value_scale(s))
        return advance(cx, s);
    if (s->o->loss != SMOOTH_SQUARED_HINGE || !is_smooth(s->o->penalty))
        kernels()->add_scaled(s->point, 1, s->step, s->size);
    return OK;
}

static status iterate(ctx *cx, solver *s, const stopping_rule *rule, solver_report *report) {
    /* Coordinate descent on a squared loss counts sweeps, as scikit-learn does. */
    bool counts_sweeps = is_quadratic(s) && !is_smooth(s->o->penalty);
    size_t limit = iteration_limit(rule, counts_sweeps ? MOST_SWEEPS : MOST_STEPS);
    for (report->converged = false; report->iterations < limit && s->passes < MOST_PASSES;) {
        bool direct = is_smooth(s->o->penalty) ? s->hessian.shape == HESSIAN_WHOLE : s->proximal.used_gram;
        double precision = precision_wanted(rule, direct ? PRECISION : ITERATIVE_PRECISION);
        s->proximal.most_sweeps = counts_sweeps ? limit - report->iterations : MOST_CG_STEPS;
        TRY(choose_step(cx, s, precision));
        report->iterations += counts_sweeps ? s->proximal.sweeps : 1;
        s->passes += s->proximal.sweeps / 8;
        ctx_progress(cx, log(s->gain / s->first_value) / log(precision));
        report->gap = counts_sweeps ? duality_gap(s->o, s->point, s->value, s->gradient) : 0;
        if (s->gain <= precision * value_scale(s) && s->trusted) {
            report->converged = true;
            return take_last_step(cx, s);
        }
        TRY(advance(cx, s));
        /* With no move left, a small gain is just rounding error in the value. */
        if (s->length == 0) {
            report->converged = s->gain <= 1e-6 * fmax(value_scale(s), 1e-6 * s->first_value);
            return OK;
        }
    }
    return OK;
}

/* Starts from `point`, or from zero if its value is above `worst_start`. */
static status run(ctx *cx, const objective *o, const stopping_rule *rule, double *point, double worst_start,
                  newton_history *history, solver_report *report) {
    SCRATCH(tmp, cx);
    size_t size = objective_size(o);
    solver s = {
        .o = o, .memory = tmp, .size = size, .gain = INFINITY, .previous_gain = INFINITY, .length = 1};
    s.history = history ? history : &(newton_history){.memory = tmp};
    /* A whole Hessian is worth inheriting; the others are as quickly taken anew. */
    if (s.history->hessian.shape == HESSIAN_WHOLE) {
        s.hessian = s.history->hessian;
        s.hessian.o = o;
        s.fall = INFINITY;
    }
    double **vectors[] = {&s.point, &s.gradient, &s.step, &s.trial_point, &s.trial_gradient};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = TRY_RAW(cx, tmp, double, size + 1);
    s.curvature = TRY_ALLOCATE(cx, tmp, double, o->data->rows * o->outputs, o->data->block_step > 1);
    CLEANUP(arena_free) arena model_memory = arena_make(cx->budget);
    s.proximal = (proximal){.o = o, .memory = &model_memory};
    memcpy(s.point, point, size * sizeof *point);
    TRY(objective_evaluate(cx, o, s.point, &s.value, s.gradient, s.curvature));
    if (!(s.value <= worst_start)) {
        memset(s.point, 0, size * sizeof *point);
        TRY(objective_evaluate(cx, o, s.point, &s.value, s.gradient, s.curvature));
    }
    if (!isfinite(s.value))
        return fail_overflowed(cx);
    s.first_value = fmax(s.value, isfinite(worst_start) ? worst_start : 0);
    TRY(iterate(cx, &s, rule, report));
    memcpy(point, s.point, size * sizeof *point);
    s.history->hessian = s.hessian;
    s.history->passes += s.passes;
    return OK;
}

/* On a tall table, the early steps do as well on a part of the rows. */
static status warm_up_on_a_sample(ctx *cx, const objective *o, double *point) {
    enum { ROWS_PER_COLUMN = 50, FEWEST_BLOCKS = 8, LARGEST_STEP = 32 };
    linear_data part = *o->data;
    size_t needed =
        MAX(ROWS_PER_COLUMN * part.size * MAX(1, o->outputs / 3), FEWEST_BLOCKS * part.block_rows);
    part.block_step = MIN(LARGEST_STEP, part.rows / needed);
    if (part.block_step < 4 || o->loss == SMOOTH_SQUARED)
        return OK;
    objective smaller = *o;
    smaller.data = &part;
    smaller.penalty.l1 /= (double)part.block_step;
    smaller.penalty.l2 /= (double)part.block_step;
    stopping_rule rough = {.tol = {FORM_REAL, .number = 0.07}, .max_iter = {FORM_WHOLE, .number = 12}};
    ctx stage = ctx_stage(cx, 0, 0.1);
    return ctx_adopt(cx, &stage, run(&stage, &smaller, &rough, point, INFINITY, NULL, &(solver_report){0}));
}

/* On a wide table, a weak L1 penalty at first lets in far more columns than there are rows, and they
 * leave slowly. Lowering it by stages from where every coefficient is zero keeps them few. */
static status follow_path(ctx *cx, const objective *o, double *point) {
    enum { STAGE_RATIO = 4, MOST_STAGES = 12 };
    SCRATCH(tmp, cx);
    size_t size = objective_size(o), first = objective_free(o);
    double value, *gradient = TRY_RAW(cx, tmp, double, size + 1);
    double *curvature = TRY_RAW(cx, tmp, double, o->data->rows * o->outputs);
    TRY(objective_evaluate(cx, o, point, &value, gradient, curvature));
    value_summary slopes = kernels()->summarize(gradient + first, NULL, size - first);
    objective stricter = *o;
    stricter.penalty.l1 = fmax(slopes.max, -slopes.min);
    stopping_rule rough = {.tol = {FORM_REAL, .number = 0.05}, .max_iter = {FORM_WHOLE, .number = 200}};
    ctx stage = ctx_stage(cx, 0, 0);
    for (int i = 0; i < MOST_STAGES && (stricter.penalty.l1 /= STAGE_RATIO) > 1.5 * o->penalty.l1; i++)
        TRY(ctx_adopt(cx, &stage,
                      run(&stage, &stricter, &rough, point, INFINITY, NULL, &(solver_report){0})));
    return OK;
}

status newton_minimise(ctx *cx, const objective *o, const stopping_rule *rule, double *point,
                       solver_report *report) {
    if (report->iterations == 0)
        TRY(warm_up_on_a_sample(cx, o, point));
    if (report->iterations == 0 && o->penalty.l1 > 0 && o->data->rows < o->data->dense)
        TRY(follow_path(cx, o, point));
    return run(cx, o, rule, point, objective_at_zero(o) * (1 + 1e-9), NULL, report);
}

status newton_continue(ctx *cx, const objective *o, const stopping_rule *rule, newton_history *history,
                       double *point, solver_report *report) {
    return run(cx, o, rule, point, objective_at_zero(o) * (1 + 1e-9), history, report);
}
