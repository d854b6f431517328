#include "core/model/composite.h"

#include "core/data/take.h"
#include "core/math/kernels.h"

/* Only here are the features known, so this is also where a loaded member is checked against them. */
status member_design(ctx *cx, const member *m, const design *x, arena *keep, design *out) {
    *out = *x;
    bool sound = true;
    for (size_t j = 0; j < m->feature_count; j++)
        sound &= m->features[j] < x->count;
    TRY(archive_require(&(archive){.cx = cx}, sound, "a member's list of features"));
    if (m->feature_count)
        TRY(design_select(cx, x, m->features, m->feature_count, keep, out));
    if (!m->steps)
        return OK;
    table columns;
    TRY(design_columns(cx, out, keep, &columns));
    return chain_apply(cx, m->steps, &columns, x->rows, keep, out);
}

static bool suits(const predictor *p, const design *x) {
    unsigned needed = 0, refused = 0;
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        needed |= f->kind == FEATURE_CATEGORY ? TAKES_CATEGORIES
                  : f->kind == FEATURE_SPARSE ? TAKES_SPARSE
                                              : 0;
        refused |= f->kind == FEATURE_ONE_HOT ? TAKES_CATEGORIES : 0;
    }
    return x->width == p->width && (p->tags & needed) == needed && !(p->tags & refused);
}

status member_predict(ctx *cx, const member *m, const design *x, double *out) {
    SCRATCH(tmp, cx);
    design seen;
    TRY(member_design(cx, m, x, tmp, &seen));
    TRY(archive_require(&(archive){.cx = cx}, suits(&m->predictor, &seen), "a member's list of features"));
    TRY(predictor_predict(cx, &m->predictor, &seen, out));
    calibration_apply(&m->calibration, out, x->rows.count, m->predictor.classes);
    return OK;
}

status member_shares(ctx *cx, const member *m, const design *x, double *out) {
    TRY(member_predict(cx, m, x, out));
    size_t classes = m->predictor.classes;
    bool votes = member_only_votes(m);
    for (size_t i = 0; votes && i < x->rows.count; i++)
        for (size_t k = 0, best = largest_at(out + i * classes, classes); k < classes; k++)
            out[i * classes + k] = k == best;
    return OK;
}

size_t member_row_cost(const member *m) {
    enum { HANDING_ON = 300 };
    return HANDING_ON + (m->steps ? chain_row_cost(m->steps) : 0) +
           predictor_row_cost(&m->predictor, m->predictor.width);
}

/* Number columns with no values for the members' outputs, and then any of `features` that pass through. */
static status stack_schema(ctx *cx, const composite *c, const table *features, arena *keep, table *out) {
    size_t made = c->combine.count * score_count(c->combine.classes),
           passed = c->passthrough ? features->count : 0;
    *out = (table){.count = made + passed, .columns = TRY_NEW(cx, keep, column, made + passed)};
    for (size_t j = 0; j < made; j++)
        out->columns[j].name = "a member's output";
    copy_bytes(out->columns + made, features->columns, passed * sizeof(column));
    return OK;
}

status stack_design(ctx *cx, const composite *c, const double *outputs, const design *x, arena *keep,
                    design *out) {
    table given, features = {0}, stacked;
    if (c->passthrough) {
        TRY(design_columns(cx, x, keep, &given));
        TRY(table_view(cx, &given, x->rows, keep, &features));
    }
    TRY(stack_schema(cx, c, &features, keep, &stacked));
    size_t rows = x->rows.count, width = MAX(c->combine.classes, 1), each = score_count(c->combine.classes);
    feature *list = TRY_NEW(cx, keep, feature, stacked.count);
    for (size_t j = 0; j < stacked.count; j++) {
        list[j] =
            (feature){.kind = stacked.columns[j].type == COLUMN_SPARSE ? FEATURE_SPARSE : FEATURE_NUMBER,
                      .column = &stacked.columns[j]};
        if (j >= c->combine.count * each)
            continue;
        double *values = TRY_RAW(cx, keep, double, rows);
        for (size_t i = 0; i < rows; i++)
            values[i] = outputs[(j / each * rows + i) * width + width - each + j % each];
        stacked.columns[j].values = values;
    }
    *out = (design){list, stacked.count, .rows = rows_all(rows)};
    return OK;
}

static status predict_stack(ctx *cx, const composite *c, const design *x, double *out) {
    SCRATCH(tmp, cx);
    size_t size = x->rows.count * MAX(c->combine.classes, 1);
    double *outputs = TRY_RAW(cx, tmp, double, c->combine.count * size);
    for (size_t m = 0; m < c->combine.count; m++)
        TRY(member_predict(cx, &c->members[m], x, outputs + m * size));
    design stacked;
    TRY(stack_design(cx, c, outputs, x, tmp, &stacked));
    return member_predict(cx, c->final, &stacked, out);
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
    if (c->combine.rule == COMBINE_STACK)
        return predict_stack(cx, c, x, out);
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

/* Narrows archive.columns to those that the member sees, and then to what its steps make of them. */
static status persist_steps(archive *ar, member *m, arena *scratch, unsigned *tags) {
    const table *all = ar->columns;
    table *seen = TRY_COPY(ar->cx, scratch, table, all, 1);
    if (m->feature_count)
        *seen =
            (table){.count = m->feature_count, .columns = TRY_RAW(ar->cx, scratch, column, m->feature_count)};
    for (size_t j = 0; j < m->feature_count; j++) {
        TRY(archive_require(ar, m->features[j] < all->count, "a member's list of features"));
        seen->columns[j] = all->columns[m->features[j]];
    }
    ar->columns = seen;
    bool has_steps = m->steps != NULL;
    if (ar->format >= 2)
        TRY(archive_flag(ar, &has_steps));
    if (!has_steps)
        return OK;
    TRY(archive_list(ar, &m->steps, 1));
    TRY(archive_whole(ar, tags, ALL_TAGS));
    TRY(chain_persist(ar, m->steps, seen, *tags));
    ar->columns = chain_schema(m->steps, seen, m->steps->count);
    return OK;
}

static status persist_member(archive *ar, member *m) {
    SCRATCH(tmp, ar->cx);
    TRY(archive_size(ar, &m->feature_count, MAX_COLUMNS));
    TRY(archive_array(ar, &m->features, m->feature_count));
    archive inner = *ar;
    unsigned tags = m->predictor.tags;
    TRY(persist_steps(&inner, m, tmp, &tags));
    if (ar->format >= 2)
        TRY(calibration_persist(&inner, &m->calibration));
    inner.width = m->predictor.width;
    TRY(archive_size(&inner, &inner.width, INT32_MAX));
    TRY(predictor_persist(&inner, &m->predictor));
    ar->in = inner.in;
    return archive_require(ar, !m->steps || tags == m->predictor.tags, "a member's description");
}

static status persist_final(archive *ar, composite *c) {
    SCRATCH(tmp, ar->cx);
    table stacked;
    TRY(archive_flag(ar, &c->passthrough));
    TRY(stack_schema(ar->cx, c, ar->columns, tmp, &stacked));
    TRY(archive_list(ar, &c->final, 1));
    archive inner = *ar;
    inner.columns = &stacked;
    TRY(persist_member(&inner, c->final));
    ar->in = inner.in;
    return archive_require(ar, c->final->steps, "a stack's final model");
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
    TRY(archive_whole(ar, &c->combine.rule, COMBINE_STACK));
    TRY(archive_require(ar, c->combine.rule != COMBINE_SUM, "the way that members are combined"));
    TRY(composite_persist_members(ar, c));
    return c->combine.rule == COMBINE_STACK ? persist_final(ar, c) : combination_persist(ar, &c->combine);
}

static size_t row_cost(const void *model) {
    const composite *c = model;
    size_t cost = c->final ? member_row_cost(c->final) : 0;
    for (const member *m = c->members; m < c->members + c->combine.count; m++)
        cost += member_row_cost(m);
    return cost;
}

const model_form composite_form = {.name = "composite",
                                   .version = 1,
                                   .size = sizeof(composite),
                                   .predict = predict,
                                   .persist = persist,
                                   .row_cost = row_cost};
