#include "core/model/composite.h"

#include "core/math/kernels.h"
#include "core/model/outputs.h"

/* Only here are the features known, so this is also where a loaded member is checked against them. */
static status member_predict(ctx *cx, const member *m, const design *x, double *out) {
    SCRATCH(tmp, cx);
    design seen = *x;
    bool sound = true;
    for (size_t j = 0; j < m->feature_count; j++)
        sound &= m->features[j] < x->count;
    if (sound && m->feature_count)
        TRY(design_select(cx, x, m->features, m->feature_count, tmp, &seen));
    unsigned needed = 0;
    for (const feature *f = seen.features; f < seen.features + seen.count; f++) {
        needed |= f->kind == FEATURE_CATEGORY ? TAKES_CATEGORIES
                  : f->kind == FEATURE_SPARSE ? TAKES_SPARSE
                                              : 0;
        sound &= f->kind != FEATURE_ONE_HOT || !(m->predictor.tags & TAKES_CATEGORIES);
    }
    sound &= seen.width == m->predictor.width && (m->predictor.tags & needed) == needed;
    TRY(archive_require(&(archive){.cx = cx}, sound, "a member's list of features"));
    return predictor_predict(cx, &m->predictor, &seen, out);
}

status member_shares(ctx *cx, const member *m, const design *x, double *out) {
    TRY(member_predict(cx, m, x, out));
    size_t classes = m->predictor.classes;
    for (size_t i = 0; classes && !(m->predictor.tags & HAS_PROBABILITIES) && i < x->rows.count; i++)
        for (size_t k = 0, best = largest_at(out + i * classes, classes); k < classes; k++)
            out[i * classes + k] = k == best;
    return OK;
}

status composite_choices(ctx *cx, const void *model, const design *x, double *out) {
    const composite *c = model;
    SCRATCH(tmp, cx);
    size_t count = c->combine.count, classes = c->combine.classes;
    double *outputs = TRY_RAW(cx, tmp, double, MAX(classes, 1) * x->rows.count);
    for (size_t m = 0; m < count; m++) {
        TRY(member_predict(cx, &c->members[m], x, outputs));
        for (size_t i = 0; i < x->rows.count; i++)
            out[i * count + m] = classes ? (double)largest_at(outputs + i * classes, classes) : outputs[i];
    }
    return OK;
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const composite *c = model;
    if (c->combine.rule != COMBINE_MEAN)
        return combine_choices(cx, &c->combine, composite_choices, c, x, out);
    SCRATCH(tmp, cx);
    size_t size = x->rows.count * MAX(c->combine.classes, 1);
    double *shares = TRY_RAW(cx, tmp, double, size), total = combination_total_weight(&c->combine);
    memset(out, 0, size * sizeof *out);
    for (size_t m = 0; m < c->combine.count; m++) {
        TRY(member_shares(cx, &c->members[m], x, shares));
        kernels()->add_scaled(out, c->combine.weights ? c->combine.weights[m] : 1, shares, size);
    }
    for (size_t i = 0; i < size; i++)
        out[i] /= total;
    return OK;
}

static status persist_member(archive *ar, member *m) {
    TRY(archive_size(ar, &m->feature_count, ar->width));
    TRY(archive_array(ar, &m->features, m->feature_count));
    archive inner = *ar;
    inner.width = m->predictor.width;
    TRY(archive_size(&inner, &inner.width, INT32_MAX));
    TRY(predictor_persist(&inner, &m->predictor));
    ar->in = inner.in;
    return OK;
}

status composite_persist_members(archive *ar, composite *c) {
    if (ar->loading)
        c->combine.classes = ar->classes;
    TRY(archive_size(ar, &c->combine.count, MAX_MEMBERS));
    TRY(archive_require(ar, c->combine.count > 0, "the number of members"));
    TRY(archive_list(ar, &c->members, c->combine.count));
    for (size_t m = 0; m < c->combine.count; m++)
        TRY(persist_member(ar, &c->members[m]));
    return OK;
}

static status persist(archive *ar, void *model) {
    composite *c = model;
    TRY(archive_whole(ar, &c->combine.rule, COMBINE_MEDIAN));
    TRY(composite_persist_members(ar, c));
    return combination_persist(ar, &c->combine);
}

static size_t row_cost(const void *model) {
    const composite *c = model;
    size_t cost = 0;
    for (const member *m = c->members; m < c->members + c->combine.count; m++)
        cost += predictor_row_cost(&m->predictor, m->predictor.width);
    return cost;
}

const model_form composite_form = {.name = "composite",
                                   .version = 1,
                                   .size = sizeof(composite),
                                   .predict = predict,
                                   .persist = persist,
                                   .row_cost = row_cost};
