/* Minimises a sum of kinked losses plus penalties by Mehrotra's predictor-corrector interior point
 * method, which for quantiles is Portnoy and Koenker's Frisch-Newton method (1997).
 *
 * A row's residual is split as over - under. Its dual variable lies between low and high, `headroom`
 * below the one and `footroom` above the other. At the optimum, over * headroom and under * footroom
 * are zero. An L1 penalty is one more row for each coefficient, with a target of zero. */
#include "core/estimators/linear/solvers/interior.h"

#include "core/estimators/linear/solvers/hessian.h"
#include "core/math/kernels.h"

enum { MOST_ITERATIONS = 300, MOST_CG_STEPS = 1000 };

static const double PRECISION = 1e-11, STEP_SHARE = 0.9995;

/* A coefficient that changes the objective by less than this share is zero. */
static const double NEGLIGIBLE = 1e-8;

typedef struct {
    const kinked_objective *problem;
    size_t rows, count; /* of the data; and with the penalty's rows */
    double *over, *under, *headroom, *footroom;
    double *d_over, *d_under, *d_dual; /* the direction */
    double *curvature, *work;
    double *point, *step, *right_side, *stiffness;
    objective system;
    hessian hessian;
    bool solved_well;
} interior;

static double low_of(const interior *s, size_t i) {
    return i < s->rows ? s->problem->low[i] : -s->problem->penalty.l1;
}

static double high_of(const interior *s, size_t i) {
    return i < s->rows ? s->problem->high[i] : s->problem->penalty.l1;
}

/* Taken from the nearer bound, which keeps its digits. */
static double dual_of(const interior *s, size_t i) {
    return s->footroom[i] < s->headroom[i] ? low_of(s, i) + s->footroom[i] : high_of(s, i) - s->headroom[i];
}

static status allocate(ctx *cx, const kinked_objective *p, arena *keep, interior *s) {
    const linear_data *d = p->data;
    *s = (interior){.problem = p, .rows = d->rows, .count = d->rows + (p->penalty.l1 > 0 ? d->size - 1 : 0)};
    double **by_row[] = {&s->over,    &s->under,  &s->headroom,  &s->footroom, &s->d_over,
                         &s->d_under, &s->d_dual, &s->curvature, &s->work};
    for (size_t i = 0; i < COUNT_OF(by_row); i++)
        *by_row[i] = TRY_RAW(cx, keep, double, s->count);
    double **by_column[] = {&s->point, &s->step, &s->right_side, &s->stiffness};
    for (size_t i = 0; i < COUNT_OF(by_column); i++)
        *by_column[i] = TRY_NEW(cx, keep, double, d->size);
    s->system = (objective){
        .data = d, .y = p->target, .outputs = 1, .penalty = {.l2 = p->penalty.l2}, .stiffness = s->stiffness};
    hessian_shape shape = hessian_affordable(&s->system, d->rows, 1e8 + 1000 * pass_cost(d, 1));
    return hessian_start(cx, &s->system, shape, d->rows, keep, &s->hessian);
}

static double value_at_zero(const kinked_objective *p) {
    double value = 0;
    for (size_t i = 0; i < p->data->rows; i++)
        value += p->target[i] * (p->target[i] > 0 ? p->high[i] : p->low[i]);
    return value;
}

/* With all coefficients zero, every product equals `barrier`. */
static void start_centred(interior *s, double barrier) {
    for (size_t i = 0; i < s->count; i++) {
        double range = high_of(s, i) - low_of(s, i);
        double pull = i < s->rows ? s->problem->target[i] * range / barrier : 0;
        double near = 2 / (2 + fabs(pull) + hypot(pull, 2));
        s->headroom[i] = range * (pull > 0 ? near : 1 - near);
        s->footroom[i] = range * (pull > 0 ? 1 - near : near);
        s->over[i] = barrier / s->headroom[i];
        s->under[i] = barrier / s->footroom[i];
    }
}

static double value_of(const interior *s) {
    const linear_data *d = s->problem->data;
    size_t first = first_penalised(d);
    double value =
        s->problem->penalty.l2 / 2 * kernels()->dot(s->point + first, s->point + first, d->size - first);
    for (size_t i = 0; i < s->count; i++) {
        double residual = s->over[i] - s->under[i];
        value += MAX(residual * high_of(s, i), residual * low_of(s, i));
    }
    return value;
}

static status update_system(ctx *cx, interior *s) {
    for (size_t i = 0; i < s->count; i++)
        s->curvature[i] =
            s->headroom[i] * s->footroom[i] / (s->over[i] * s->footroom[i] + s->under[i] * s->headroom[i]);
    copy_bytes(s->stiffness + 1, s->curvature + s->rows, (s->count - s->rows) * sizeof(double));
    return hessian_update(cx, &s->hessian, s->curvature);
}

/* From the amounts in `work` to the step, and back to the step's scores in `work`. */
static status solve_for_step(ctx *cx, interior *s) {
    const linear_data *d = s->problem->data;
    size_t first = first_penalised(d), extra = s->count - s->rows;
    TRY(linear_accumulate(cx, d, s->work, s->right_side));
    kernels()->add_scaled(s->right_side + 1, 1, s->work + s->rows, extra);
    kernels()->add_scaled(s->right_side + first, -s->problem->penalty.l2, s->point + first, d->size - first);
    solve_goal goal = {.share = 1e-18, .most_steps = s->hessian.shape == HESSIAN_WHOLE ? 0 : MOST_CG_STEPS};
    TRY(hessian_solve(cx, &s->hessian, s->curvature, s->right_side, &goal, s->step));
    s->solved_well = goal.steps < MOST_CG_STEPS;
    copy_bytes(s->work + s->rows, s->step + 1, extra * sizeof(double));
    return linear_multiply(cx, d, s->step, s->work);
}

typedef struct {
    double primal, dual;
} lengths;

/* Newton's direction towards products of `barrier`. A corrector allows for the predictor's second
 * order terms. `longest` is how far it can go and stay inside. */
static status find_direction(ctx *cx, interior *s, double barrier, bool corrector, lengths *longest) {
    for (size_t i = 0; i < s->count; i++) {
        double over = corrector ? (barrier + s->d_over[i] * s->d_dual[i]) / s->headroom[i] : 0;
        double under = corrector ? (barrier - s->d_under[i] * s->d_dual[i]) / s->footroom[i] : 0;
        s->d_over[i] = over - s->over[i];
        s->d_under[i] = under - s->under[i];
        s->d_dual[i] = s->curvature[i] * (s->d_under[i] - s->d_over[i]);
        s->work[i] = dual_of(s, i) + s->d_dual[i];
    }
    TRY(solve_for_step(cx, s));
    double primal = 1, dual = 1;
    for (size_t i = 0; i < s->count; i++) {
        double change = s->d_dual[i] -= s->curvature[i] * s->work[i];
        double up = change / s->headroom[i], down = -change / s->footroom[i];
        s->d_over[i] += s->over[i] * up;
        s->d_under[i] += s->under[i] * down;
        dual = MAX(dual, MAX(up, down));
        if (MAX(-s->d_over[i] - primal * s->over[i], -s->d_under[i] - primal * s->under[i]) > 0)
            primal = MAX(-s->d_over[i] / s->over[i], -s->d_under[i] / s->under[i]);
    }
    /* An L2 penalty ties the coefficients to the dual variables. */
    if (s->problem->penalty.l2 > 0)
        primal = dual = MAX(primal, dual);
    *longest = (lengths){1 / primal, 1 / dual};
    return OK;
}

static double gap_after(const interior *s, lengths l) {
    double gap = 0;
    for (size_t i = 0; i < s->count; i++)
        gap += (s->over[i] + l.primal * s->d_over[i]) * (s->headroom[i] - l.dual * s->d_dual[i]) +
               (s->under[i] + l.primal * s->d_under[i]) * (s->footroom[i] + l.dual * s->d_dual[i]);
    return gap;
}

static status take_step(ctx *cx, interior *s, double gap, double *infeasibility) {
    lengths l;
    TRY(update_system(cx, s));
    TRY(find_direction(cx, s, 0, false, &l));
    double barrier = pow(gap_after(s, l) / gap, 3) * gap / (double)(2 * s->count);
    TRY(find_direction(cx, s, barrier, true, &l));
    /* A short step stays well inside, or the next ones would be shorter still. */
    double share = fmin(STEP_SHARE, 0.9 + 0.1 * fmin(l.primal, l.dual));
    l = (lengths){share * l.primal, share * l.dual};
    kernels()->add_scaled(s->point, l.primal, s->step, s->problem->data->size);
    kernels()->add_scaled(s->over, l.primal, s->d_over, s->count);
    kernels()->add_scaled(s->under, l.primal, s->d_under, s->count);
    kernels()->add_scaled(s->headroom, -l.dual, s->d_dual, s->count);
    kernels()->add_scaled(s->footroom, l.dual, s->d_dual, s->count);
    *infeasibility *= 1 - l.dual;
    return OK;
}

static status zero_negligible(ctx *cx, interior *s, double scale) {
    double total = 0, *squares = s->right_side;
    for (size_t i = 0; i < s->rows; i++)
        total += s->curvature[i] = high_of(s, i) - low_of(s, i);
    TRY(objective_diagonal(cx, &s->system, s->curvature, false, squares));
    for (size_t j = 1; j < s->problem->data->size; j++)
        if (fabs(s->point[j]) * sqrt(total * squares[j]) <= NEGLIGIBLE * scale)
            s->point[j] = 0;
    return OK;
}

static status iterate(ctx *cx, interior *s, const stopping_rule *rule, solver_report *report) {
    const kinked_objective *p = s->problem;
    double typical = p->typical_value > 0 ? p->typical_value : INFINITY;
    double first = fmin(value_at_zero(p), typical), scale = first, infeasibility = 1;
    double precision = precision_wanted(rule, PRECISION);
    if (!isfinite(first))
        return fail_overflowed(cx);
    start_centred(s, first > 0 ? first / (double)s->rows : 1);
    size_t limit = iteration_limit(rule, report->iterations + MOST_ITERATIONS);
    for (report->converged = first == 0; !report->converged && report->iterations < limit;) {
        double gap =
            kernels()->dot(s->over, s->headroom, s->count) + kernels()->dot(s->under, s->footroom, s->count);
        if (!isfinite(gap))
            return fail_overflowed(cx);
        scale = fmax(fmin(value_of(s), typical), (p->penalty.l2 > 0 ? 1e-12 : 1e-3) * first);
        ctx_progress(cx, log(gap / scale) / log(precision));
        if (gap <= precision * scale &&
            (infeasibility <= sqrt(precision) || gap <= 1e-6 * precision * scale)) {
            report->converged = s->solved_well;
            break;
        }
        TRY(take_step(cx, s, gap, &infeasibility));
        report->iterations++;
    }
    return p->penalty.l1 > 0 ? zero_negligible(cx, s, scale) : OK;
}

status interior_minimise(ctx *cx, const kinked_objective *p, const stopping_rule *rule, double *point,
                         double *slopes, solver_report *report) {
    SCRATCH(tmp, cx);
    interior s;
    TRY(allocate(cx, p, tmp, &s));
    TRY(iterate(cx, &s, rule, report));
    if (p->penalty.l1 == 0)
        objective_centre_step(&s.system, s.point);
    memcpy(point, s.point, p->data->size * sizeof *point);
    for (size_t i = 0; slopes && i < s.rows; i++)
        slopes[i] = dual_of(&s, i);
    return OK;
}
