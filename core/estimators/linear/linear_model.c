#include "core/estimators/linear/linear_model.h"

#include "core/base/pool.h"
#include "core/learn/learner.h"
#include "core/learn/outputs.h"
#include "core/math/linalg.h"

status linear_model_start(ctx *cx, const samples *s, arena *keep, linear_model *out) {
    *out = (linear_model){.classes = s->classes, .width = s->x.width, .report = {.converged = true}};
    out->coef = TRY_NEW(cx, keep, double, score_count(s->classes) * s->x.width);
    out->intercept = TRY_NEW(cx, keep, double, score_count(s->classes));
    return OK;
}

status linear_model_finish(ctx *cx, const linear_model *m) {
    double total = 0;
    for (size_t k = 0; k < score_count(m->classes); k++) {
        total += m->intercept[k];
        for (size_t j = 0; j < m->width; j++)
            total += m->coef[k * m->width + j];
    }
    if (!isfinite(total))
        return fail_overflowed(cx);
    if (!m->report.converged)
        warn_not_converged(cx, m->report.iterations);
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
                            linear_model *m) {
    if (s->classes <= 2) {
        TRY(fit(cx, argument, s, 0, &m->report));
        return linear_model_finish(cx, m);
    }
    SCRATCH(tmp, cx);
    output_work w = {s, fit, argument, TRY_NEW(cx, tmp, solver_report, s->classes)};
    TRY(parallel_steps(cx, s->classes, fit_against_rest, &w));
    for (size_t k = 0; k < s->classes; k++) {
        m->report.iterations = MAX(m->report.iterations, w.reports[k].iterations);
        m->report.steps = MAX(m->report.steps, w.reports[k].steps);
        m->report.converged &= w.reports[k].converged;
    }
    return linear_model_finish(cx, m);
}

static status multiply(ctx *cx, const linear_model *m, const design *x, arena *keep, double **scores) {
    *scores = TRY_RAW(cx, keep, double, score_count(m->classes) * x->rows.count);
    design_multiply(x, m->coef, m->intercept, score_count(m->classes), *scores);
    return OK;
}

status linear_predict_scores(ctx *cx, const void *model, const design *x, double *out) {
    const linear_model *m = model;
    SCRATCH(tmp, cx);
    double *scores;
    TRY(multiply(cx, m, x, tmp, &scores));
    outputs_from_scores(scores, x->rows.count, m->classes, out);
    return OK;
}

status linear_predict_probabilities(ctx *cx, const void *model, const design *x, double *out) {
    const linear_model *m = model;
    SCRATCH(tmp, cx);
    double *scores;
    TRY(multiply(cx, m, x, tmp, &scores));
    outputs_from_log_odds(scores, x->rows.count, m->classes, out);
    return OK;
}

status linear_persist(archive *ar, void *model) {
    linear_model *m = model;
    if (ar->loading)
        *m = (linear_model){.classes = ar->classes, .width = ar->width};
    TRY(archive_array(ar, &m->coef, size_product(score_count(m->classes), m->width)));
    TRY(archive_array(ar, &m->intercept, score_count(m->classes)));
    TRY(archive_size(ar, &m->report.iterations, SIZE_MAX));
    TRY(archive_real(ar, &m->report.gap));
    TRY(archive_size(ar, &m->report.rank, SIZE_MAX));
    TRY(archive_size(ar, &m->report.steps, SIZE_MAX));
    return archive_flag(ar, &m->report.converged);
}

status linear_describe(ctx *cx, const void *model, cJSON *fitted) {
    const linear_model *m = model;
    json_set_flag(fitted, "converged", m->report.converged);
    if (m->classes == 0) {
        json_set_number(fitted, "intercept", m->intercept[0]);
        return json_set_reals(cx, fitted, "coef", m->coef, m->width);
    }
    TRY(json_set_reals(cx, fitted, "intercept", m->intercept, score_count(m->classes)));
    return json_set_matrix(cx, fitted, "coef", m->coef, score_count(m->classes), m->width);
}

status linear_describe_iterative(ctx *cx, const void *model, cJSON *fitted) {
    json_set_count(fitted, "n_iter", ((const linear_model *)model)->report.iterations);
    return linear_describe(cx, model, fitted);
}
