#include "core/pipeline/pipeline.h"

#include "core/base/pool.h"
#include "core/data/take.h"

/* An estimator that takes categories gets one with more indicators than this as it is. */
enum { MOST_TREE_INDICATORS = 256 };

/* Of a fit's progress. */
static const double STEPS_SHARE = 0.1;

/* The columns that reach the completion. */
static const table *final_schema(const pipeline *p) {
    return chain_schema(&p->steps, &p->inputs.schema, p->steps.count);
}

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

status pipeline_learn(ctx *cx, const recipe *r, const problem *p, const learner_input *in, fit_series *series,
                      arena *keep, pipeline *out) {
    SCRATCH(tmp, cx);
    double *y, *weights;
    TRY(rows_pick(cx, in->rows, p->y, tmp, &y));
    TRY(rows_pick(cx, in->rows, p->weights, tmp, &weights));
    samples s = {
        .x = in->x, .y = y, .weights = weights, .classes = labels_count(&p->classes), .labels = &p->classes};
    s.drawn = in->drawn;
    TRY(fold_keys_pick(cx, p->keys, in->rows, tmp, &s.keys));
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

static status profile_result(ctx *cx, table *made, arena *keep, column_profile **profiles) {
    TRY(profile_columns(cx, made, rows_all(made->rows), keep, profiles));
    for (size_t j = 0; j < made->count; j++) {
        made->columns[j].missing = MAX(made->columns[j].missing, (*profiles)[j].missing);
        if (isinf((*profiles)[j].min) || isinf((*profiles)[j].max))
            return refuse_overflow(cx, &made->columns[j]);
    }
    return OK;
}

/* Replaces `columns` by what the steps make of their `rows`. The steps work in one copy of those rows. */
static status fit_steps(ctx *cx, const recipe *r, row_set rows, table *columns, arena *scratch, arena *keep,
                        chain *out) {
    working_table w;
    TRY(working_table_start(cx, columns, rows, scratch, &w));
    chain_purpose purpose = {.numbers = MODEL_NUMBERS,
                             .most_indicators =
                                 r->learner.tags & TAKES_CATEGORIES ? MOST_TREE_INDICATORS : 0};
    ctx early = ctx_stage(cx, 0, STEPS_SHARE);
    TRY(ctx_adopt(cx, &early, chain_fit(&early, r->steps, purpose, &w, scratch, keep, out)));
    *columns = w.table;
    return OK;
}

status pipeline_prepare(ctx *cx, const recipe *r, const problem *p, row_set rows, arena *tmp, arena *keep,
                        pipeline *out, learner_input *in) {
    *out =
        (pipeline){.format = {.positive = p->positive, .probabilities = r->learner.tags & HAS_PROBABILITIES}};
    TRY(labels_copy(cx, &p->classes, keep, &out->format.classes));
    in->drawn = rows;
    TRY(rows_ascending(cx, rows, p->data->rows, tmp, &rows));
    column_profile *profiles;
    TRY(profile_columns(cx, &p->features, rows, tmp, &profiles));
    TRY(inputs_fit(cx, &p->features, profiles, keep, &out->inputs));
    table bound;
    TRY(inputs_bind(cx, &out->inputs, p->data, tmp, &bound));
    row_set fitted_rows = rows;
    if (r->steps.count) {
        TRY(fit_steps(cx, r, rows, &bound, tmp, keep, &out->steps));
        TRY(profile_result(cx, &bound, tmp, &profiles));
        fitted_rows = rows_all(rows.count);
    }
    TRY(completion_fit(cx, &bound, fitted_rows, profiles, &r->learner, keep, &out->completion));
    in->rows = rows;
    TRY(completion_apply(cx, &out->completion, &bound, fitted_rows, tmp, &in->x));
    in->x.is_copy = r->steps.count > 0;
    return OK;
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

static status predict_completed(ctx *cx, const pipeline *p, const table *columns, row_set rows, arena *tmp,
                                double *out) {
    design x;
    TRY(completion_apply(cx, &p->completion, columns, rows, tmp, &x));
    return predictor_predict(cx, &p->predictor, &x, out);
}

/* Rows go through the steps a block at a time, so what the steps make stays in the cache. */
typedef struct {
    const pipeline *pipeline;
    const table *bound;
    row_set rows;
    double *out;
} stepwise;

static status predict_block(ctx *cx, void *argument, size_t first, size_t end) {
    const stepwise *s = argument;
    const pipeline *p = s->pipeline;
    SCRATCH(tmp, cx);
    table block;
    TRY(table_view(cx, s->bound, rows_slice(s->rows, first, end - first), tmp, &block));
    TRY(chain_apply(cx, &p->steps, tmp, &block));
    return predict_completed(cx, p, &block, rows_all(block.rows), tmp,
                             s->out + first * output_width(&p->format));
}

static status predict_stepwise(ctx *cx, const pipeline *p, const table *bound, row_set rows, double *out) {
    enum { BLOCK_VALUES = 65536 };
    size_t widest = MAX(bound->count, final_schema(p)->count);
    size_t block_rows = round_up(clamp_size(BLOCK_VALUES / widest, 128, 2048), 128);
    return parallel_ranges(cx, rows.count, block_rows, predict_block, &(stepwise){p, bound, rows, out});
}

status pipeline_predict(ctx *cx, const pipeline *p, const table *bound, row_set rows, double *out) {
    SCRATCH(tmp, cx);
    TRY(p->steps.count ? predict_stepwise(cx, p, bound, rows, out)
                       : predict_completed(cx, p, bound, rows, tmp, out));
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
    return predictor_row_cost(&p->predictor, p->completion.count);
}

status pipeline_persist(archive *ar, pipeline *p) {
    unsigned tags = p->predictor.tags;
    TRY(archive_whole(ar, &tags, ALL_TAGS));
    TRY(labels_persist(ar, &p->format.classes));
    ar->classes = labels_count(&p->format.classes);
    TRY(archive_require(ar, ar->classes != 1 && ar->classes <= MAX_CLASSES, "the number of classes"));
    TRY(archive_size(ar, &p->format.positive, ar->classes == 2));
    TRY(archive_flag(ar, &p->format.probabilities));
    TRY(inputs_persist(ar, &p->inputs));
    TRY(chain_persist(ar, &p->steps, &p->inputs.schema));
    TRY(completion_persist(ar, &p->completion, final_schema(p), tags));
    ar->width = p->completion.width;
    TRY(archive_require(ar, p->inputs.schema.count > 0 && ar->width > 0, "the number of features"));
    TRY(predictor_persist(ar, &p->predictor));
    return archive_require(ar, tags == p->predictor.tags, "the estimator's description");
}

status pipeline_describe(ctx *cx, const pipeline *p, cJSON *fitted) {
    TRY(completion_describe(cx, &p->completion, final_schema(p), fitted));
    TRY(chain_describe(cx, &p->steps, &p->inputs.schema, fitted));
    json_set_count(fitted, "n_features_in", p->completion.width);
    if (output_is_class(&p->format)) {
        json_set(fitted, "classes", labels_to_json(&p->format.classes));
        json_set_count(fitted, "n_classes", labels_count(&p->format.classes));
    }
    return estimator_describe_fit(cx, &p->predictor, fitted);
}
