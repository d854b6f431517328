#include "core/pipeline/pipeline.h"

#include "core/base/pool.h"
#include "core/pipeline/text_inputs.h"
#include "core/steps/chain_fit.h"

/* The part of a fit's progress that its steps stand for. */
static const double STEPS_SHARE = 0.1;

static void warn_of_unlearned_classes(ctx *cx, const predictor *l, const labels *classes) {
    enum { MOST_NAMED = 5 };
    for (size_t k = 0, seen = 0; k < l->classes && k - seen < MOST_NAMED; k++) {
        if (seen < l->known_count && l->known[seen] == k)
            seen++;
        else
            ctx_warn(cx, "class_not_learned",
                     "No training row of class \"%.80s\" carries weight, so it is never predicted.",
                     dictionary_text(&classes->names, k));
    }
    if (l->classes - l->known_count > MOST_NAMED)
        ctx_warn(cx, "class_not_learned",
                 "In all, %zu of the %zu classes are never predicted. Merge the rare ones.",
                 l->classes - l->known_count, l->classes);
}

static void restore_units(const void *transform, double *values, size_t count) {
    target_transform_invert(transform, values, count);
}

/* All of the samples but their features. Their targets are transformed, as `fitted` then records. */
static status pick_samples(ctx *cx, const problem *p, row_set rows, arena *keep, target_transform *fitted,
                           samples *out) {
    double *y, *weights;
    TRY(rows_pick(cx, rows, p->y, keep, &y));
    TRY(target_transform_fit(cx, p->target_transform, y, rows.count, fitted));
    TRY(rows_pick(cx, rows, p->weights, keep, &weights));
    *out = (samples){.x.rows = rows_all(rows.count),
                     .y = y,
                     .weights = weights,
                     .classes = labels_count(&p->classes),
                     .labels = &p->classes,
                     .positive = p->positive,
                     .units = {fitted->kind == TARGET_PLAIN ? NULL : restore_units, fitted}};
    return fold_keys_pick(cx, p->keys, rows, keep, &out->keys);
}

status pipeline_learn(ctx *cx, const recipe *r, const problem *p, const learner_input *in, fit_series *series,
                      arena *keep, pipeline *out) {
    SCRATCH(tmp, cx);
    samples s;
    TRY(pick_samples(cx, p, in->rows, tmp, &out->target, &s));
    s.x = in->x;
    s.drawn = in->drawn;
    TRY(learner_fit_next(cx, &r->learner, &s, series, keep, &out->predictor));
    const predictor *l = &out->predictor;
    if (l->known_count == 1)
        return fail_at(cx, "target",
                       "The training rows that carry weight are all \"%.80s\", and a classifier needs two "
                       "classes. Use a shuffled, stratified split.",
                       dictionary_text(&p->classes.names, l->known[0]));
    warn_of_unlearned_classes(cx, l, &p->classes);
    return OK;
}

status pipeline_prepare(ctx *cx, const recipe *r, const problem *p, row_set rows, arena *tmp, arena *keep,
                        pipeline *out, learner_input *in) {
    *out =
        (pipeline){.format = {.positive = p->positive, .probabilities = r->learner.tags & HAS_PROBABILITIES}};
    TRY(labels_copy(cx, &p->classes, keep, &out->format.classes));
    if (p->threshold.kind == RULE_GIVEN)
        TRY(threshold_rule_apply(cx, &p->threshold, NULL, &out->format));
    in->drawn = rows;
    TRY(rows_ascending(cx, rows, p->data->rows, tmp, &rows));
    column_profile *profiles;
    TRY(profile_columns_and_visit(cx, &p->features, rows, r->each_feature, tmp, &profiles));
    table features;
    TRY(text_inputs_mark(cx, r, p->data, &p->features, tmp, &features));
    TRY(inputs_fit(cx, &features, profiles, keep, &out->inputs));
    table bound;
    TRY(inputs_bind(cx, &out->inputs, p->data, tmp, &bound));
    in->rows = rows;
    samples training = {0};
    if (r->steps.count)
        TRY(pick_samples(cx, p, rows, tmp, &out->target, &training));
    ctx early = ctx_stage(cx, 0, STEPS_SHARE);
    chain_input given = {&bound, rows, &training, profiles};
    return ctx_adopt(cx, &early,
                     chain_fit(&early, r->steps, &r->learner, given, tmp, keep, &out->steps, &in->x));
}

status pipeline_fit(ctx *cx, const recipe *r, const problem *p, row_set rows, row_set drawn, arena *keep,
                    pipeline *out) {
    SCRATCH(tmp, cx);
    learner_input in;
    TRY(pipeline_prepare(cx, r, p, rows, tmp, keep, out, &in));
    in.drawn = drawn;
    ctx late = ctx_stage(cx, r->steps.count ? STEPS_SHARE : 0, 1);
    return ctx_adopt(cx, &late, pipeline_learn(&late, r, p, &in, NULL, keep, out));
}

typedef struct {
    const pipeline *pipeline;
    const table *bound;
    row_set rows;
    double *out;
} prediction;

static status predict_block(ctx *cx, void *argument, size_t first, size_t end) {
    const prediction *work = argument;
    const pipeline *p = work->pipeline;
    SCRATCH(tmp, cx);
    design x;
    TRY(chain_apply(cx, &p->steps, work->bound, rows_slice(work->rows, first, end - first), tmp, &x));
    return predictor_predict(cx, &p->predictor, &x, work->out + first * output_width(&p->format));
}

/* Rows go through the steps a block at a time, so what the steps make stays in the cache. */
static size_t block_rows(const pipeline *p) {
    enum { BLOCK_VALUES = 65536, FEWEST_ROWS = 128 };
    size_t widest = MAX(p->inputs.schema.count, p->steps.implicit.count);
    return round_up(clamp_size(BLOCK_VALUES / widest, FEWEST_ROWS, STEP_BLOCK_ROWS), FEWEST_ROWS);
}

status pipeline_predict(ctx *cx, const pipeline *p, const table *bound, row_set rows, double *out) {
    prediction work = {p, bound, rows, out};
    TRY(p->steps.count ? parallel_ranges(cx, rows.count, block_rows(p), predict_block, &work)
                       : predict_block(cx, &work, 0, rows.count));
    target_transform_invert(&p->target, out, rows.count);
    size_t width = output_width(&p->format);
    for (size_t i = 0; i < rows.count * width; i++)
        if (!isfinite(out[i]))
            return fail(cx, E_NUMERIC, "The prediction for row %zu overflowed; its values are far too large.",
                        row_at(rows, i / width) + 1);
    return OK;
}

typedef struct {
    const pipeline *pipeline;
    const table *bound;
    const double *y, *all; /* the outputs for the whole table, or NULL */
    const row_set *parts;
    arena *keep;
    outcomes *out;
} scoring;

static status score_part(ctx *cx, void *argument, size_t i) {
    const scoring *s = argument;
    const pipeline *p = s->pipeline;
    SCRATCH(tmp, cx);
    row_set rows;
    TRY(rows_ascending(cx, s->parts[i], s->bound->rows, tmp, &rows));
    size_t width = output_width(&p->format);
    double *actual, *outputs;
    TRY(rows_pick(cx, rows, s->y, s->keep, &actual));
    if (s->all)
        TRY(rows_pick_wide(cx, rows, s->all, width, s->keep, &outputs));
    else
        outputs = TRY_RAW(cx, s->keep, double, rows.count * width);
    s->out[i] = (outcomes){.format = &p->format, .count = rows.count, .actual = actual, .outputs = outputs};
    return s->all ? OK : pipeline_predict(cx, p, s->bound, rows, outputs);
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
    double *all = total == data->rows && count > 1 ? TRY_RAW(cx, tmp, double, data->rows * width) : NULL;
    if (all)
        TRY(pipeline_predict(cx, p, &bound, rows_all(data->rows), all));
    return parallel_for(cx, count, score_part, &(scoring){p, &bound, y, all, parts, keep, out});
}

size_t pipeline_row_cost(const pipeline *p) {
    return chain_row_cost(&p->steps) + predictor_row_cost(&p->predictor, p->steps.implicit.count);
}

static status persist_threshold(archive *ar, output_format *f) {
    TRY(archive_flag(ar, &f->has_threshold));
    if (!f->has_threshold)
        return OK;
    TRY(archive_real(ar, &f->threshold));
    return archive_require(ar, output_is_binary(f) && isfinite(f->threshold), "the threshold");
}

status pipeline_persist(archive *ar, pipeline *p) {
    unsigned tags = p->predictor.tags;
    TRY(archive_whole(ar, &tags, ALL_TAGS));
    TRY(labels_persist(ar, &p->format.classes));
    ar->classes = labels_count(&p->format.classes);
    TRY(archive_require(ar, ar->classes != 1 && ar->classes <= MAX_CLASSES, "the number of classes"));
    TRY(archive_size(ar, &p->format.positive, ar->classes == 2));
    TRY(archive_flag(ar, &p->format.probabilities));
    if (ar->format >= 2) {
        TRY(persist_threshold(ar, &p->format));
        TRY(target_transform_persist(ar, &p->target));
    }
    TRY(inputs_persist(ar, &p->inputs));
    TRY(chain_persist(ar, &p->steps, &p->inputs.schema, tags));
    ar->width = p->steps.implicit.width;
    ar->columns = chain_schema(&p->steps, &p->inputs.schema, p->steps.count);
    TRY(archive_require(ar, p->inputs.schema.count > 0 && ar->width > 0, "the number of features"));
    TRY(predictor_persist(ar, &p->predictor));
    return archive_require(ar, tags == p->predictor.tags, "the estimator's description");
}

status pipeline_describe(ctx *cx, const pipeline *p, cJSON *fitted) {
    TRY(chain_describe(cx, &p->steps, &p->inputs.schema, fitted));
    if (output_is_class(&p->format)) {
        json_set(fitted, "classes", labels_to_json(&p->format.classes));
        json_set_count(fitted, "n_classes", labels_count(&p->format.classes));
    }
    if (p->target.kind == TARGET_YEO_JOHNSON)
        json_set_number(fitted, "target_lambda", p->target.power.lambda);
    return estimator_describe_fit(cx, &p->predictor, fitted);
}
