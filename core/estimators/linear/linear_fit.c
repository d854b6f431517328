#include "core/estimators/linear/linear_fit.h"

#include "core/base/pool.h"
#include "core/learn/learner.h"
#include "core/math/linalg.h"
#include "core/model/outputs.h"

status linear_model_start(ctx *cx, const samples *s, arena *keep, predictor *out) {
    linear_model *m = out->model;
    *m = (linear_model){.classes = s->classes, .width = s->x.width};
    m->coef = TRY_NEW(cx, keep, double, score_count(s->classes) * s->x.width);
    m->intercept = TRY_NEW(cx, keep, double, score_count(s->classes));
    return OK;
}

status linear_model_finish(ctx *cx, const predictor *p) {
    const linear_model *m = p->model;
    double total = 0;
    for (size_t k = 0; k < score_count(m->classes); k++) {
        total += m->intercept[k];
        for (size_t j = 0; j < m->width; j++)
            total += m->coef[k * m->width + j];
    }
    if (!isfinite(total))
        return fail_overflowed(cx);
    if (!p->record.solver.converged)
        warn_not_converged(cx, p->record.solver.iterations);
    return OK;
}

typedef struct {
    const samples *samples;
    output_fitter fit;
    const void *argument;
    solver_report *reports;
} output_work;

/* As in scikit-learn, a class's weight counts only in its own problem. */
static status fit_against_rest(ctx *cx, void *argument, size_t k) {
    const output_work *w = argument;
    const samples *all = w->samples;
    SCRATCH(tmp, cx);
    samples two = *all;
    double *y = TRY_RAW(cx, tmp, double, all->x.rows.count);
    for (size_t i = 0; i < all->x.rows.count; i++)
        y[i] = all->y[i] == (double)k;
    two.y = y;
    two.classes = 2;
    if (all->given_weights != all->weights) {
        double *weights = TRY_RAW(cx, tmp, double, all->x.rows.count);
        for (size_t i = 0; i < all->x.rows.count; i++)
            weights[i] = y[i] > 0 ? all->weights[i] : all->given_weights ? all->given_weights[i] : 1;
        two.weights = weights;
    }
    return w->fit(cx, w->argument, &two, k, &w->reports[k]);
}

status fit_one_against_rest(ctx *cx, const samples *s, output_fitter fit, const void *argument,
                            predictor *p) {
    solver_report *report = &p->record.solver;
    if (s->classes <= 2) {
        TRY(fit(cx, argument, s, 0, report));
        return linear_model_finish(cx, p);
    }
    SCRATCH(tmp, cx);
    output_work w = {s, fit, argument, TRY_NEW(cx, tmp, solver_report, s->classes)};
    TRY(parallel_steps(cx, s->classes, fit_against_rest, &w));
    for (size_t k = 0; k < s->classes; k++) {
        report->iterations = MAX(report->iterations, w.reports[k].iterations);
        report->steps = MAX(report->steps, w.reports[k].steps);
        report->converged &= w.reports[k].converged;
    }
    return linear_model_finish(cx, p);
}

status linear_describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const linear_model *m = p->model;
    if (m->classes == 0) {
        json_set_number(fitted, "intercept", m->intercept[0]);
        return json_set_reals(cx, fitted, "coef", m->coef, m->width);
    }
    TRY(json_set_reals(cx, fitted, "intercept", m->intercept, score_count(m->classes)));
    return json_set_matrix(cx, fitted, "coef", m->coef, score_count(m->classes), m->width);
}

status linear_describe_iterative(ctx *cx, const predictor *p, cJSON *fitted) {
    json_set_count(fitted, "n_iter", p->record.solver.iterations);
    return linear_describe(cx, p, fitted);
}
