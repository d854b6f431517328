#include "core/estimators/linear/linear_model.h"

#include "core/learn/learner.h"
#include "core/learn/outputs.h"

status linear_model_start(ctx *cx, const samples *s, arena *keep, linear_model *out) {
    *out = (linear_model){.classes = s->classes, .width = s->x.width, .converged = true};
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
        return fail(cx, E_NUMERIC,
                    "The fit overflowed. Scale the features, for example with a StandardScaler step.");
    if (!m->converged)
        warn_not_converged(cx, m->iterations);
    return OK;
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
    TRY(archive_size(ar, &m->iterations, SIZE_MAX));
    return archive_flag(ar, &m->converged);
}

status linear_describe(ctx *cx, const void *model, cJSON *fitted) {
    const linear_model *m = model;
    json_set_flag(fitted, "converged", m->converged);
    if (m->classes == 0) {
        json_set_number(fitted, "intercept", m->intercept[0]);
        json_set_number(fitted, "n_iter", m->iterations ? (double)m->iterations : NAN);
        return json_set_reals(cx, fitted, "coef", m->coef, m->width);
    }
    TRY(json_set_reals(cx, fitted, "intercept", m->intercept, score_count(m->classes)));
    TRY(json_set_reals(cx, fitted, "n_iter", &(double){(double)m->iterations}, 1));
    return json_set_matrix(cx, fitted, "coef", m->coef, score_count(m->classes), m->width);
}
