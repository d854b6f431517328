/* A linear support vector classifier: minimises C times the weighted hinge or squared hinge loss, plus
 * |w|^2 / 2 or |w|_1, with the intercept as one more coefficient (Fan and others, LIBLINEAR, 2008). */
#include "core/estimators/linear/solvers/dual_descent.h"
#include "core/estimators/linear/solvers/hessian.h"
#include "core/estimators/linear/solvers/interior.h"
#include "core/estimators/linear/solvers/row_span.h"
#include "core/model/outputs.h"

typedef struct {
    int penalty, loss, multi_class;
    double C, intercept_scaling;
    bool fit_intercept;
    stopping_rule stopping;
} linear_svc_params;

enum { PENALTY_L2, PENALTY_L1 };
enum { SQUARED_HINGE, HINGE };

static const param_spec specs[] = {
    {REAL(linear_svc_params, C, 1), .range = ABOVE(0), .doc = "Inverse strength of the penalty."},
    {CHOICE(linear_svc_params, penalty, PENALTY_L2), .words = WORDS("l2", "l1"),
     .doc = "The kind of penalty. \"l1\" sets some coefficients to exactly zero."},
    {CHOICE(linear_svc_params, loss, SQUARED_HINGE), .words = WORDS("squared_hinge", "hinge"),
     .doc = "What a row inside the margin costs."},
    {CHOICE(linear_svc_params, multi_class, 0), .words = WORDS("ovr"),
     .doc = "With many classes, each is fitted against the rest."},
    {FIT_INTERCEPT_PARAM(linear_svc_params)},
    {REAL(linear_svc_params, intercept_scaling, 1), .range = ABOVE(0),
     .doc = "The larger this is, the less the intercept is penalised."},
    {CLASS_WEIGHT_PARAM},
    {GROUP(linear_svc_params, stopping, stopping_params)},
    {INERT("dual", FORM_FLAG | FORM_WORD), .words = WORDS("auto")},
    {INERT("random_state", FORM_WHOLE)},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {0},
};

static status check(ctx *cx, const void *params) {
    const linear_svc_params *p = params;
    if (p->penalty == PENALTY_L1 && p->loss == HINGE)
        return fail_at(cx, "loss", "An \"l1\" penalty needs \"loss\": \"squared_hinge\".");
    return OK;
}

typedef struct {
    const linear_svc_params *params;
    linear_data data;
    row_major rows; /* only if the dual is tried first */
    linear_model *model;
} svc_problem;

static objective squared_hinge_objective(const linear_svc_params *p, const linear_data *d) {
    double strength = fmin(1 / p->C, 1e300);
    return (objective){.data = d,
                       .y = d->samples->y,
                       .loss = SMOOTH_SQUARED_HINGE,
                       .outputs = 1,
                       .penalty =
                           p->penalty == PENALTY_L1 ? (penalty){.l1 = strength} : (penalty){.l2 = strength}};
}

static status minimise_hinge(ctx *cx, const objective *squared, const stopping_rule *rule, double *point,
                             solver_report *report) {
    const linear_data *d = squared->data;
    SCRATCH(tmp, cx);
    double *target = TRY_RAW(cx, tmp, double, d->rows), *low = TRY_NEW(cx, tmp, double, d->rows);
    double *high = TRY_NEW(cx, tmp, double, d->rows);
    for (size_t i = 0; i < d->rows; i++) {
        target[i] = 2 * squared->y[i] - 1;
        (target[i] > 0 ? high : low)[i] = target[i] * sample_weight(d->samples, i);
    }
    return interior_minimise(cx, &(kinked_objective){d, target, low, high, squared->penalty}, rule, point,
                             NULL, report);
}

static status fit_output(ctx *cx, const void *argument, const samples *s, size_t output,
                         solver_report *report) {
    const svc_problem *problem = argument;
    const linear_svc_params *p = problem->params;
    SCRATCH(tmp, cx);
    linear_data data = problem->data;
    data.samples = s;
    objective o = squared_hinge_objective(p, &data);
    double *point = TRY_NEW(cx, tmp, double, data.size);
    report->converged = false;
    if (problem->rows.values)
        TRY(dual_descent_minimise(cx, &problem->rows, s, p->C, p->loss == SQUARED_HINGE, &p->stopping, point,
                                  report));
    if (!report->converged && report->iterations < iteration_limit(&p->stopping, UINT32_MAX))
        TRY(p->loss == HINGE ? minimise_hinge(cx, &o, &p->stopping, point, report)
                             : newton_minimise(cx, &o, &p->stopping, point, report));
    return row_span_export(cx, &data, point, 1, output, problem->model);
}

static bool suits_dual(const linear_svc_params *p, const linear_data *d) {
    objective o = squared_hinge_objective(p, d);
    bool factorisable = hessian_cost(&o, HESSIAN_WHOLE, d->rows) < 2e6 + 30 * pass_cost(d, 1);
    /* One category's block of the Hessian is diagonal, so the primal solvers take it in their stride. */
    factorisable |= d->category_count == 1 && sparse_entries(d) == d->rows;
    return p->penalty == PENALTY_L2 && !factorisable && (p->loss == HINGE || d->rows < 2 * d->size);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const linear_svc_params *p = params;
    SCRATCH(tmp, cx);
    svc_problem problem = {.params = p, .model = out->model};
    TRY(linear_model_start(cx, s, keep, out));
    TRY(linear_data_build(cx, s, penalised_intercept(p->fit_intercept, p->intercept_scaling), tmp,
                          &problem.data));
    if (p->penalty == PENALTY_L2)
        TRY(row_span_narrow(cx, score_count(s->classes), tmp, &problem.data));
    TRY(suits_dual(p, &problem.data) ? row_major_build(cx, &problem.data, tmp, &problem.rows)
                                     : linear_data_pack(cx, tmp, &problem.data));
    return fit_one_against_rest(cx, s, fit_output, &problem, out);
}

const estimator linear_svc_estimator = {
    .name = "LinearSVC",
    .summary = "A linear support vector classifier, one class against the rest.",
    .differences = "Without `tol` it reaches the optimum, also at a large `C` and on unscaled columns where "
                   "scikit-learn stops early. It chooses between the primal and the dual itself. There is no "
                   "`crammer_singer`.",
    .kind = CLASSIFIER,
    .tags = TAKES_SPARSE,
    .form = &linear_form,
    .params = specs,
    .balances_by_weight = true,
    .params_size = sizeof(linear_svc_params),
    .check = check,
    .fit = fit,
    .describe = linear_describe_iterative,
};
