/* Minimises a sum of kinked losses plus penalties by Mehrotra's predictor-corrector interior point method.
 * For quantiles that is Portnoy and Koenker's Frisch-Newton method (1997), and for support vectors Ferris and
 * Munson's (2002).
 *
 * The objective is a list of terms with one kink each: one for each row, a second for each row if the loss
 * has a flat stretch, and for an L1 penalty one for each coefficient, with a target of zero. A term's
 * residual is split as over - under. Its dual variable is `headroom` below its upper bound and `footroom`
 * above its lower one. At the optimum, over * headroom and under * footroom are zero, and their sum is the
 * duality gap.
 *
 * Rounding can close that gap far from the optimum, so convergence is judged from the data; see
 * check_optimum. A fit that fails the check is run again with QR in place of Cholesky's method, which keeps
 * twice the digits. */
#include "core/estimators/linear/solvers/interior.h"

#include "core/estimators/linear/solvers/hessian.h"
#include "core/math/kernels.h"

enum { MOST_ITERATIONS = 300, MOST_CG_STEPS = 1000, REFINEMENTS = 2 };

/* As shares of the objective: the duality gap that is sought, the one at which further steps are hopeless,
 * the error that the check allows, and the effect below which a coefficient is set to zero. */
static const double PRECISION = 1e-12, HOPELESS = 1e-20, ACCEPTABLE = 1e-6, NEGLIGIBLE = 1e-8;

/* The rounding error that the check allows in a sum, as a share of the sizes of its parts. */
static const double ROUNDING = 1e-13;

/* An objective this many times its value at zero will not recover. */
static const double DIVERGED = 1e10;

/* A step stops short of the nearest bound: the shorter it is the more so, or the next would be shorter still.
 */
static const double SHORT_STEP_SHARE = 0.9, LONG_STEP_SHARE = 0.9995;

/* Past these costs, in the units of pass_cost, steps come from conjugate gradients, and QR is not tried. */
static const double FACTORISING_COST = 1e8, FACTORISING_PASSES = 1000, MOST_QR_COST = 2e9;

typedef struct {
    const kinked_objective *problem;
    size_t rows, row_terms, terms;
    bool by_qr;
    bool refines;   /* each direction is corrected for rounding, at the price of a few more passes */
    double at_zero; /* the objective where every coefficient is zero */
    /* For each term. */
    double *target, *low, *high;
    double *over, *under, *dual, *headroom, *footroom;
    double *d_over, *d_under, *d_dual; /* the direction */
    double *curvature, *work;
    double *drift; /* the true residual less over - under; measured only if it `refines` */
    /* For each row, and for each column. */
    double *row_curvature;
    double *point, *step, *correction, *right_side, *extra_curvature;
    objective system;
    hessian hessian;
} interior;

static void list_terms(interior *s) {
    const kinked_objective *p = s->problem;
    for (size_t i = 0; i < s->terms; i++) {
        bool of_row = i<s->row_terms, second = i >= s->rows, split = s->row_terms> s->rows;
        size_t row = second ? i - s->rows : i;
        s->target[i] = !of_row ? 0 : p->target[row] + (second ? p->epsilon : -p->epsilon);
        s->low[i] = !of_row ? -p->penalty.l1 : split && !second ? 0 : p->low[row];
        s->high[i] = !of_row ? p->penalty.l1 : second ? 0 : p->high[row];
        s->at_zero += MAX(s->target[i] * s->high[i], s->target[i] * s->low[i]);
    }
}

static status start(ctx *cx, const kinked_objective *p, arena *keep, interior *s) {
    const linear_data *d = p->data;
    *s = (interior){.problem = p, .rows = d->rows, .row_terms = d->rows * (p->epsilon > 0 ? 2 : 1)};
    s->terms = s->row_terms + (p->penalty.l1 > 0 ? d->size - 1 : 0);
    double **by_term[] = {&s->target, &s->low,       &s->high,     &s->over,   &s->under,
                          &s->dual,   &s->headroom,  &s->footroom, &s->d_over, &s->d_under,
                          &s->d_dual, &s->curvature, &s->work};
    for (size_t i = 0; i < COUNT_OF(by_term); i++)
        *by_term[i] = TRY_RAW(cx, keep, double, s->terms);
    s->drift = TRY_NEW(cx, keep, double, s->terms);
    s->row_curvature = s->row_terms > s->rows ? TRY_RAW(cx, keep, double, s->rows) : s->curvature;
    double **by_column[] = {&s->point, &s->step, &s->correction, &s->right_side, &s->extra_curvature};
    for (size_t i = 0; i < COUNT_OF(by_column); i++)
        *by_column[i] = TRY_NEW(cx, keep, double, d->size);
    list_terms(s);
    if (!isfinite(s->at_zero))
        return fail_overflowed(cx);
    s->system = (objective){.data = d,
                            .y = p->target,
                            .outputs = 1,
                            .penalty = {.l2 = p->penalty.l2},
                            .extra_curvature = s->extra_curvature};
    double allowance = FACTORISING_COST + FACTORISING_PASSES * pass_cost(d, 1);
    return hessian_start(cx, &s->system, hessian_affordable(&s->system, d->rows, allowance), d->rows, keep,
                         &s->hessian);
}

/* Sets every coefficient to zero, and over * headroom and under * footroom to `barrier`. */
static void centre(interior *s, double barrier) {
    memset(s->point, 0, s->problem->data->size * sizeof *s->point);
    for (size_t i = 0; i < s->terms; i++) {
        double range = s->high[i] - s->low[i], pull = s->target[i] * range / barrier;
        double near = 2 / (2 + fabs(pull) + hypot(pull, 2));
        s->headroom[i] = range * (pull > 0 ? near : 1 - near);
        s->footroom[i] = range * (pull > 0 ? 1 - near : near);
        s->dual[i] = pull > 0 ? s->high[i] - s->headroom[i] : s->low[i] + s->footroom[i];
        s->over[i] = barrier / s->headroom[i];
        s->under[i] = barrier / s->footroom[i];
    }
}

/* Adds up the values of each row's terms. `by_row` may be `by_term`. */
static const double *sum_by_row(const interior *s, const double *by_term, double *by_row) {
    if (by_row != by_term)
        memcpy(by_row, by_term, s->rows * sizeof *by_row);
    kernels()->add_scaled(by_row, 1, by_term + s->rows, s->row_terms - s->rows);
    return by_row;
}

/* Puts each term's score under these coefficients in `work`. */
static status find_scores(ctx *cx, interior *s, const double *coef) {
    TRY(linear_multiply(cx, s->problem->data, coef, s->work));
    copy_bytes(s->work + s->rows, s->work, (s->row_terms - s->rows) * sizeof(double));
    copy_bytes(s->work + s->row_terms, coef + 1, (s->terms - s->row_terms) * sizeof(double));
    return OK;
}

/* Takes `work` as dual variables, and puts in `right_side` how far they are from meeting their constraints.
 */
static status find_dual_residual(ctx *cx, interior *s) {
    const kinked_objective *p = s->problem;
    size_t first = first_penalised(p->data);
    TRY(linear_accumulate(cx, p->data, sum_by_row(s, s->work, s->work), s->right_side));
    kernels()->add_scaled(s->right_side + 1, 1, s->work + s->row_terms, s->terms - s->row_terms);
    kernels()->add_scaled(s->right_side + first, -p->penalty.l2, s->point + first, p->data->size - first);
    s->right_side[0] -= p->dual_sum;
    return OK;
}

static double term_loss(const interior *s, size_t i, double residual) {
    return MAX(residual * s->high[i], residual * s->low[i]);
}

static double l2_term(const interior *s) {
    size_t first = first_penalised(s->problem->data), count = s->problem->data->size - first;
    return s->problem->penalty.l2 / 2 * kernels()->dot(s->point + first, s->point + first, count);
}

/* The objective by the residuals that the steps have kept, which needs no pass over the data. */
static double running_value(const interior *s) {
    double value = l2_term(s);
    for (size_t i = 0; i < s->terms; i++)
        value += term_loss(s, i, s->over[i] - s->under[i]);
    return value;
}

static status update_system(ctx *cx, interior *s) {
    for (size_t i = 0; i < s->terms; i++)
        s->curvature[i] =
            s->headroom[i] * s->footroom[i] / (s->over[i] * s->footroom[i] + s->under[i] * s->headroom[i]);
    copy_bytes(s->extra_curvature + 1, s->curvature + s->row_terms,
               (s->terms - s->row_terms) * sizeof(double));
    sum_by_row(s, s->curvature, s->row_curvature);
    return (s->by_qr ? hessian_update_by_qr : hessian_update)(cx, &s->hessian, s->row_curvature);
}

/* Near the optimum the drift is no more than the rounding of the scores, and chasing it would stall the
 * steps. So it is left out once it would cost more than the whole gap. */
static status measure_drift(ctx *cx, interior *s, double gap) {
    double cost = 0;
    TRY(find_scores(cx, s, s->point));
    for (size_t i = 0; i < s->terms; i++) {
        s->drift[i] = s->target[i] - s->work[i] - (s->over[i] - s->under[i]);
        cost += fabs(s->drift[i]) * (s->high[i] - s->low[i]);
    }
    if (cost > gap)
        memset(s->drift, 0, s->terms * sizeof *s->drift);
    return OK;
}

/* Corrects `step` and `d_dual` so that a whole step would meet the dual variables' constraints. */
static status correct_step(ctx *cx, interior *s) {
    const linear_data *d = s->problem->data;
    size_t first = first_penalised(d);
    kernels()->add_scaled(memcpy(s->work, s->dual, s->terms * sizeof *s->work), 1, s->d_dual, s->terms);
    TRY(find_dual_residual(cx, s));
    kernels()->add_scaled(s->right_side + first, -s->problem->penalty.l2, s->step + first, d->size - first);
    solve_goal goal = {.share = 1e-18, .most_steps = s->hessian.shape == HESSIAN_WHOLE ? 0 : MOST_CG_STEPS};
    TRY(hessian_solve(cx, &s->hessian, s->row_curvature, s->right_side, &goal, s->correction));
    TRY(find_scores(cx, s, s->correction));
    kernels()->add_scaled(s->step, 1, s->correction, d->size);
    kernels()->multiply(s->work, s->work, s->curvature, s->terms);
    kernels()->add_scaled(s->d_dual, -1, s->work, s->terms);
    return OK;
}

typedef struct {
    double primal, dual;
} lengths;

/* Newton's direction towards products of `barrier`. A corrector allows for the predictor's second
 * order terms. `longest` is how far it can go and stay inside the bounds. */
static status find_direction(ctx *cx, interior *s, double barrier, bool corrector, lengths *longest) {
    for (size_t i = 0; i < s->terms; i++) {
        double over = corrector ? (barrier + s->d_over[i] * s->d_dual[i]) / s->headroom[i] : 0;
        double under = corrector ? (barrier - s->d_under[i] * s->d_dual[i]) / s->footroom[i] : 0;
        s->d_over[i] = over - s->over[i];
        s->d_under[i] = under - s->under[i];
        s->d_dual[i] = s->curvature[i] * (s->d_under[i] - s->d_over[i] + s->drift[i]);
    }
    memset(s->step, 0, s->problem->data->size * sizeof *s->step);
    for (int round = 0; round <= (s->refines && corrector ? REFINEMENTS : 0); round++)
        TRY(correct_step(cx, s));
    double primal = 1, dual = 1;
    for (size_t i = 0; i < s->terms; i++) {
        double up = s->d_dual[i] / s->headroom[i], down = -s->d_dual[i] / s->footroom[i];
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
    for (size_t i = 0; i < s->terms; i++)
        gap += (s->over[i] + l.primal * s->d_over[i]) * (s->headroom[i] - l.dual * s->d_dual[i]) +
               (s->under[i] + l.primal * s->d_under[i]) * (s->footroom[i] + l.dual * s->d_dual[i]);
    return gap;
}

static status take_step(ctx *cx, interior *s, double gap) {
    lengths l;
    TRY(update_system(cx, s));
    if (s->refines)
        TRY(measure_drift(cx, s, gap));
    TRY(find_direction(cx, s, 0, false, &l));
    double barrier = pow(gap_after(s, l) / gap, 3) * gap / (double)(2 * s->terms);
    TRY(find_direction(cx, s, barrier, true, &l));
    double share = fmin(LONG_STEP_SHARE, SHORT_STEP_SHARE + (1 - SHORT_STEP_SHARE) * fmin(l.primal, l.dual));
    l = (lengths){share * l.primal, share * l.dual};
    kernels()->add_scaled(s->point, l.primal, s->step, s->problem->data->size);
    kernels()->add_scaled(s->over, l.primal, s->d_over, s->terms);
    kernels()->add_scaled(s->under, l.primal, s->d_under, s->terms);
    kernels()->add_scaled(s->dual, l.dual, s->d_dual, s->terms);
    kernels()->add_scaled(s->headroom, -l.dual, s->d_dual, s->terms);
    kernels()->add_scaled(s->footroom, l.dual, s->d_dual, s->terms);
    return OK;
}

/* For each column, a bound on the sum of |value| * weight over the rows. `work` holds the terms' weights. */
static status bound_column_sums(ctx *cx, interior *s, double *out) {
    double total = kernels()->summarize(sum_by_row(s, s->work, s->work), NULL, s->rows).sum;
    TRY(objective_diagonal(cx, &s->system, s->work, false, out));
    for (size_t j = 0; j < s->problem->data->size; j++)
        out[j] = sqrt(total * out[j]);
    return OK;
}

/* How much more the objective could fall because the dual variables miss their constraints. */
static status bound_dual_error(ctx *cx, interior *s, double value, double *error) {
    const kinked_objective *p = s->problem;
    double *sizes = s->step, worst_share = 0;
    memcpy(s->work, s->dual, s->terms * sizeof *s->work);
    TRY(find_dual_residual(cx, s));
    for (size_t i = 0; i < s->row_terms; i++)
        s->work[i] = fabs(s->dual[i]);
    TRY(bound_column_sums(cx, s, sizes));
    *error = 0;
    for (size_t j = 0; j < p->data->size; j++) {
        double miss = fabs(s->right_side[j]) - ROUNDING * sizes[j];
        bool penalised = j >= first_penalised(p->data);
        if (miss > 0 && penalised && p->penalty.l2 > 0)
            *error += miss * miss / (2 * p->penalty.l2);
        else if (miss > 0)
            worst_share =
                fmax(worst_share, miss / (penalised && p->penalty.l1 > 0 ? p->penalty.l1 : sizes[j]));
    }
    *error += worst_share * value;
    return OK;
}

/* Recomputes the objective from the data. It is `optimal` if the dual variables bound it closely from below.
 */
static status check_optimum(ctx *cx, interior *s, double allowed_share, double *value, bool *optimal) {
    double gap = 0, rounding = 0, dual_error;
    TRY(find_scores(cx, s, s->point));
    *value = l2_term(s);
    for (size_t i = 0; i < s->terms; i++) {
        double residual = s->target[i] - s->work[i], loss = term_loss(s, i, residual);
        *value += loss;
        gap += loss - s->dual[i] * residual;
        rounding += ROUNDING * (s->high[i] - s->low[i]) * fabs(s->target[i]);
    }
    TRY(bound_dual_error(cx, s, *value, &dual_error));
    *optimal = isfinite(*value) && gap + dual_error <= allowed_share * *value + rounding;
    return OK;
}

/* What errors are measured against. Without a penalty the objective can reach zero, and no share of that can.
 */
static double error_scale(const interior *s, double value) {
    const kinked_objective *p = s->problem;
    double typical = p->typical_value > 0 ? p->typical_value : INFINITY;
    double least_share = p->penalty.l1 > 0 || p->penalty.l2 > 0 ? 1e-30 : 1e-3;
    return fmax(fmin(value, typical), least_share * fmin(s->at_zero, typical));
}

/* `value` receives the true objective where it ends. */
static status iterate(ctx *cx, interior *s, const stopping_rule *rule, double *value, solver_report *report) {
    double precision = precision_wanted(rule, PRECISION), allowed = fmax(ACCEPTABLE, 10 * precision);
    /* On a table that is not tall, the passes cost little beside the factorisation. */
    s->refines = s->by_qr || (s->hessian.shape == HESSIAN_WHOLE && s->rows <= 4 * s->problem->data->size);
    /* A start that ignores outliers is quicker, unless the model is going to fit them. */
    double first = s->by_qr || s->rows <= s->problem->data->size ? s->at_zero : error_scale(s, s->at_zero);
    centre(s, first > 0 ? first / (double)s->rows : 1);
    for (size_t limit = iteration_limit(rule, report->iterations + MOST_ITERATIONS);; report->iterations++) {
        double gap =
            kernels()->dot(s->over, s->headroom, s->terms) + kernels()->dot(s->under, s->footroom, s->terms);
        double running = running_value(s), share = gap / error_scale(s, running);
        /* Conjugate gradients are slow at so small a gap, and too inexact to gain from a smaller one. */
        double least_share = s->hessian.shape == HESSIAN_WHOLE ? HOPELESS : 10 * PRECISION;
        bool last = report->iterations >= limit || !(share > least_share && running <= DIVERGED * s->at_zero);
        ctx_progress(cx, log(share) / log(precision));
        if (last || share <= precision)
            TRY(check_optimum(cx, s, allowed, value, &report->converged));
        if (last || report->converged)
            return OK;
        TRY(take_step(cx, s, gap));
    }
}

/* Writes out the solution. The method never reaches a kink exactly, so tiny L1 coefficients are zeroed. */
static status publish(ctx *cx, interior *s, double value, double *point, double *slopes) {
    const kinked_objective *p = s->problem;
    memcpy(point, s->point, p->data->size * sizeof *point);
    if (slopes)
        sum_by_row(s, s->dual, slopes);
    if (p->penalty.l1 == 0) {
        objective_centre_step(&s->system, point);
        return OK;
    }
    for (size_t i = 0; i < s->row_terms; i++)
        s->work[i] = s->high[i] - s->low[i];
    TRY(bound_column_sums(cx, s, s->step));
    for (size_t j = 1; j < p->data->size; j++)
        point[j] = fabs(point[j]) * s->step[j] <= NEGLIGIBLE * error_scale(s, value) ? 0 : point[j];
    return OK;
}

status interior_minimise(ctx *cx, const kinked_objective *p, const stopping_rule *rule, double *point,
                         double *slopes, solver_report *report) {
    SCRATCH(tmp, cx);
    interior s;
    TRY(start(cx, p, tmp, &s));
    memset(point, 0, p->data->size * sizeof *point);
    if (slopes)
        memset(slopes, 0, s.rows * sizeof *slopes);
    report->converged = s.at_zero == 0 && p->dual_sum == 0;
    bool affords_qr = s.hessian.shape == HESSIAN_WHOLE &&
                      (double)s.rows * pow((double)p->data->size, 2) / 4 <= MOST_QR_COST;
    for (double best = s.at_zero, value = 0; !report->converged; s.by_qr = true) {
        TRY(iterate(cx, &s, rule, &value, report));
        if (report->converged || value + p->dual_sum * s.point[0] < best) {
            best = value + p->dual_sum * s.point[0];
            TRY(publish(cx, &s, value, point, slopes));
        }
        if (s.by_qr || !affords_qr || report->iterations >= iteration_limit(rule, UINT32_MAX))
            break;
    }
    return OK;
}
