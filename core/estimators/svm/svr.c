/* Support vector regression: minimises C times the weighted sum of errors beyond epsilon, plus
 * |w|^2 / 2 in the kernel's feature space (Smola and Schoelkopf, 2004). */
#include "core/estimators/svm/trainer.h"

typedef struct {
    svm_params svm;
    double epsilon;
} svr_params;

static const param_spec specs[] = {
    {GROUP(svr_params, svm, svm_specs)},
    {REAL(svr_params, epsilon, 0.1), .range = AT_LEAST(0), .doc = "Errors up to this size cost nothing."},
    {0},
};

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const svr_params *p = params;
    machine *m = out->model;
    SCRATCH(tmp, cx);
    size_t rows = s->x.rows.count;
    double mean = 0, spread = 0;
    for (size_t i = 0; i < rows; i++)
        mean += (s->y[i] - mean) / (double)(i + 1);
    for (size_t i = 0; i < rows; i++)
        spread += fabs(s->y[i] - mean) / (double)rows;
    if (!(spread < 1e100))
        return fail(cx, E_NUMERIC, "The target's values are too large to fit. Scale them down.");

    trainer t;
    TRY(trainer_start(cx, &p->svm, s, spread > 0 ? spread : 1, keep, tmp, out, &t));
    dual_problem problem;
    TRY(dual_allocate(cx, rows, fmin(p->epsilon, 1e120), tmp, &problem));
    for (uint32_t i = 0; i < rows; i++) {
        problem.ids[i] = i;
        problem.high[i] = p->svm.C * sample_weight(s, i);
        problem.low[i] = -problem.high[i];
        problem.gradient[i] = mean - s->y[i];
    }
    TRY(trainer_solve(cx, &t, 0, &problem));
    m->intercept[0] += mean;
    copy_bytes(t.dual_coef, problem.coef, rows * sizeof(double));
    return trainer_finish(cx, &t, keep);
}

const estimator svr_estimator = {
    .name = "SVR",
    .summary = "Support vector regression, with a linear, polynomial, RBF or sigmoid kernel.",
    .differences = SVM_DIFFERENCES,
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE,
    .form = &kernel_form,
    .params = specs,
    .params_size = sizeof(svr_params),
    .fit = fit,
    .describe = machine_describe,
};
