#include "core/pipeline/pipeline.h"

#include "core/estimators/registry.h"

static status fit_learner(ctx *cx, const recipe *r, const problem *p, const design *x, arena *keep,
                          pipeline *out) {
    SCRATCH(tmp, cx);
    double *y, *weights;
    TRY(rows_pick(cx, x->rows, p->y, tmp, &y));
    TRY(rows_pick(cx, x->rows, p->weights, tmp, &weights));
    samples s = {
        .x = *x, .y = y, .weights = weights, .classes = labels_count(&p->classes), .labels = &p->classes};
    TRY(learner_fit(cx, &r->learner, &s, keep, &out->learner));
    const learner *l = &out->learner;
    if (l->known_count == 1)
        return fail_at(cx, "target",
                       "The training rows that carry weight are all \"%.80s\", and a classifier needs two "
                       "classes. Use a shuffled, stratified split.",
                       dictionary_text(&p->classes.names, l->known[0]));
    for (size_t k = 0, seen = 0; k < l->classes; k++) {
        if (seen < l->known_count && l->known[seen] == k)
            seen++;
        else
            ctx_warn(cx, "class_not_learned",
                     "No training row of class \"%.80s\" carries weight, so it is never predicted.",
                     dictionary_text(&p->classes.names, k));
    }
    return OK;
}

status pipeline_fit(ctx *cx, const recipe *r, const problem *p, row_set rows, arena *keep, pipeline *out) {
    SCRATCH(tmp, cx);
    *out =
        (pipeline){.format = {.positive = p->positive, .probabilities = r->learner.tags & HAS_PROBABILITIES}};
    TRY(labels_copy(cx, &p->classes, keep, &out->format.classes));
    TRY(rows_ascending(cx, rows, p->data->rows, tmp, &rows));
    column_profile *profiles;
    TRY(profile_columns(cx, &p->features, rows, tmp, &profiles));
    TRY(inputs_fit(cx, &p->features, profiles, keep, &out->inputs));
    table bound;
    TRY(inputs_bind(cx, &out->inputs, p->data, tmp, &bound));
    TRY(completion_fit(cx, &bound, rows, profiles, &r->learner, keep, &out->completion));
    design x;
    TRY(completion_apply(cx, &out->completion, &bound, rows, tmp, &x));
    return fit_learner(cx, r, p, &x, keep, out);
}

status pipeline_predict(ctx *cx, const pipeline *p, const table *bound, row_set rows, double *out) {
    SCRATCH(tmp, cx);
    design x;
    TRY(completion_apply(cx, &p->completion, bound, rows, tmp, &x));
    TRY(learner_predict(cx, &p->learner, &x, out));
    size_t width = output_width(&p->format);
    for (size_t i = 0; i < rows.count * width; i++)
        if (!isfinite(out[i]))
            return fail(cx, E_NUMERIC, "The prediction for row %zu overflowed; its values are far too large.",
                        row_at(rows, i / width) + 1);
    return OK;
}

static void pick_outputs(const double *all, size_t width, row_set rows, double *out) {
    for (size_t i = 0; i < rows.count; i++)
        for (size_t k = 0; k < width; k++)
            out[i * width + k] = all[row_at(rows, i) * width + k];
}

status pipeline_score(ctx *cx, const pipeline *p, const table *data, const double *y, const row_set *parts,
                      size_t count, arena *keep, outcomes *out) {
    SCRATCH(tmp, cx);
    table bound;
    TRY(inputs_bind(cx, &p->inputs, data, tmp, &bound));
    size_t width = output_width(&p->format), total = 0;
    for (size_t i = 0; i < count; i++)
        total += parts[i].count;
    /* Parts that share out the whole table are predicted in one sweep down its columns. */
    double *all = total == data->rows && count > 1 ? TRY_RAW(cx, tmp, double, data->rows *width) : NULL;
    if (all)
        TRY(pipeline_predict(cx, p, &bound, rows_all(data->rows), all));
    for (size_t i = 0; i < count; i++) {
        row_set rows;
        TRY(rows_ascending(cx, parts[i], data->rows, tmp, &rows));
        double *actual, *outputs = TRY_RAW(cx, keep, double, rows.count *width);
        TRY(rows_pick(cx, rows, y, keep, &actual));
        if (all)
            pick_outputs(all, width, rows, outputs);
        else
            TRY(pipeline_predict(cx, p, &bound, rows, outputs));
        out[i] = (outcomes){.format = &p->format, .count = rows.count, .actual = actual, .outputs = outputs};
    }
    return OK;
}

status pipeline_persist(archive *ar, pipeline *p) {
    unsigned tags = p->learner.tags;
    TRY(archive_whole(ar, &tags, ALL_TAGS));
    TRY(labels_persist(ar, &p->format.classes));
    ar->classes = labels_count(&p->format.classes);
    TRY(archive_require(ar, ar->classes != 1 && ar->classes <= MAX_CLASSES, "the number of classes"));
    TRY(archive_size(ar, &p->format.positive, ar->classes == 2));
    TRY(archive_flag(ar, &p->format.probabilities));
    TRY(inputs_persist(ar, &p->inputs));
    TRY(completion_persist(ar, &p->completion, &p->inputs.schema, tags));
    ar->width = p->completion.width;
    TRY(registry_persist(ar, &p->learner));
    return archive_require(ar, tags == p->learner.tags, "the estimator's description");
}

status pipeline_describe(ctx *cx, const pipeline *p, cJSON *fitted) {
    TRY(completion_describe(cx, &p->completion, &p->inputs.schema, fitted));
    return learner_describe(cx, &p->learner, fitted);
}
