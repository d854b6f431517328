#include "core/model/linear.h"

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const linear_model *m = model;
    SCRATCH(tmp, cx);
    double *scores = TRY_RAW(cx, tmp, double, score_count(m->classes) * x->rows.count);
    design_multiply(x, m->coef, m->intercept, score_count(m->classes), scores);
    link_apply(m->link, scores, x->rows.count, m->classes, out);
    return OK;
}

status linear_persist_coefficients(archive *ar, linear_model *m) {
    if (ar->loading)
        *m = (linear_model){.classes = ar->classes, .width = ar->width};
    TRY(archive_array(ar, &m->coef, size_product(score_count(m->classes), m->width)));
    return archive_array(ar, &m->intercept, score_count(m->classes));
}

static status persist(archive *ar, void *model) {
    linear_model *m = model;
    TRY(linear_persist_coefficients(ar, m));
    return link_persist(ar, &m->link);
}

const model_form linear_form = {
    .name = "linear", .version = 1, .size = sizeof(linear_model), .predict = predict, .persist = persist};
