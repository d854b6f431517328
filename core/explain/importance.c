#include "core/explain/importance.h"

#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/explain/cost.h"
#include "core/explain/reasons.h"
#include "core/math/sort.h"
#include "core/metrics/metrics.h"

enum { MAX_REPEATS = 100, USUAL_ROWS = 10000, FEWEST_ROWS = 200 };

/* Each shuffle predicts from every column, so by default wide tables get fewer rows. */
static const size_t USUAL_CELLS_READ = 2000000000;

/* By default, contributions are averaged over as many rows as take one thread about this long. */
static const double USUAL_NANOSECONDS = 4e9;

static const char *const method_names[] = {"permutation", "shap", NULL};

const param_spec importance_params[] = {
    {CHOICE(importance_options, method, IMPORTANCE_PERMUTATION), .words = method_names,
     .doc = "Shuffle each column and watch a metric, or average the sizes of its contributions."},
    {TEXT(importance_options, scoring),
     .doc = "The metric to watch: by default accuracy, r2, or the loss that the model is for."},
    {TEXT(importance_options, features),
     .doc = "The columns to report, with commas between. By default all."},
    {WHOLE(importance_options, n_repeats, 5), .range = BETWEEN(1, MAX_REPEATS),
     .doc = "How many times to shuffle each column."},
    {WHOLE(importance_options, random_state, 0), .range = BETWEEN(0, UINT32_MAX), .doc = "The seed."},
    {MIXED(importance_options, max_rows, FORM_WHOLE | FORM_NULL), .range = BETWEEN(2, MAX_ROWS),
     .doc = "Use a random sample of at most this many rows. By default 10,000, or fewer for a wide table or "
            "a costly model."},
    {0},
};

typedef struct {
    const pipeline *pipeline;
    scorer scoring;
    size_t count, repeats;
    uint32_t *inputs; /* the `count` to shuffle */
    table sample;     /* the evaluated rows, bound to the model */
    outcomes truth;   /* without outputs */
    uint32_t *orders; /* a permutation of the sample's rows for each repeat */
    double score;
    double *drops; /* count x repeats */
} study;

static status choose_inputs(ctx *cx, const char *list, bool shuffles, arena *keep, study *s) {
    const table *schema = &s->pipeline->inputs.schema;
    bool *named = TRY_NEW(cx, keep, bool, schema->count);
    span piece;
    for (span rest = list ? span_of(list) : (span){0}; span_split(&rest, ',', &piece);) {
        const char *name;
        const column *c;
        TRY(arena_text(cx, keep, span_trim(piece).data, span_trim(piece).size, &name));
        TRY(table_find(cx, schema, name, "features", &c));
        named[c - schema->columns] = true;
    }
    s->inputs = TRY_RAW(cx, keep, uint32_t, schema->count);
    for (uint32_t j = 0; j < schema->count; j++) {
        if (schema->columns[j].type == COLUMN_SPARSE && shuffles)
            return fail(
                cx, E_INVALID,
                "A sparse table has no named columns to shuffle. Read the model's fitted coef instead.");
        if (!list || named[j])
            s->inputs[s->count++] = j;
    }
    return OK;
}

static status gather_sample(ctx *cx, const evaluation_set *t, arena *keep, study *s) {
    TRY(inputs_bind(cx, &s->pipeline->inputs, t->data, keep, &s->sample));
    s->sample.rows = t->rows.count;
    for (column *c = s->sample.columns; c < s->sample.columns + s->sample.count; c++) {
        double *values;
        TRY(rows_pick(cx, t->rows, c->values, keep, &values));
        c->values = values;
    }
    double *actual;
    TRY(rows_pick(cx, t->rows, t->y, keep, &actual));
    s->truth = (outcomes){&s->pipeline->format, t->rows.count, actual, .all_labels = t->all_labels};
    return OK;
}

/* scikit-learn's shuffles: every column gets the same ones, and each builds on the one before. */
static status draw_orders(ctx *cx, uint32_t seed, arena *keep, study *s) {
    size_t rows = s->sample.rows;
    twister stream;
    twister_seed(&stream, seed);
    twister_seed(&stream, twister_below(&stream, (uint32_t)INT32_MAX + 1));
    uint32_t *shuffled = TRY_RAW(cx, keep, uint32_t, rows);
    s->orders = TRY_RAW(cx, keep, uint32_t, s->repeats * rows);
    for (uint32_t i = 0; i < rows; i++)
        shuffled[i] = i;
    for (size_t r = 0; r < s->repeats; r++) {
        twister_shuffle(&stream, shuffled, rows);
        for (size_t i = 0; i < rows; i++)
            s->orders[r * rows + i] = r ? s->orders[(r - 1) * rows + shuffled[i]] : shuffled[i];
    }
    return OK;
}

static status score_table(ctx *cx, const study *s, const table *bound, double *score) {
    SCRATCH(tmp, cx);
    outcomes o = s->truth;
    double *outputs = TRY_RAW(cx, tmp, double, o.count * output_width(o.format));
    TRY(pipeline_predict(cx, s->pipeline, bound, rows_all(o.count), outputs));
    o.outputs = outputs;
    TRY(scorer_compute(cx, &o, s->scoring, score));
    if (bound == &s->sample && !isfinite(*score))
        return fail_at(cx, "scoring", "Choose another \"scoring\": %s is undefined on these rows. %s",
                       metric_specs[s->scoring.metric].name,
                       undefined_text(metric_reason(&o, s->scoring.metric)));
    return OK;
}

static status shuffle_once(ctx *cx, void *argument, size_t index) {
    const study *s = argument;
    SCRATCH(tmp, cx);
    table shuffled = s->sample;
    shuffled.columns = TRY_COPY(cx, tmp, column, shuffled.columns, shuffled.count);
    column *c = &shuffled.columns[s->inputs[index / s->repeats]];
    row_set order = {.index = s->orders + index % s->repeats * shuffled.rows, .count = shuffled.rows};
    double *values, score;
    TRY(rows_pick(cx, order, c->values, tmp, &values));
    c->values = values;
    TRY(score_table(cx, s, &shuffled, &score));
    s->drops[index] = metric_specs[s->scoring.metric].lower_is_better ? score - s->score : s->score - score;
    return OK;
}

static status describe_input(ctx *cx, const study *s, size_t i, cJSON *into) {
    const double *drops = s->drops + i * s->repeats;
    double mean = mean_of_defined(drops, s->repeats), squares[MAX_REPEATS];
    for (size_t r = 0; r < s->repeats; r++)
        squares[r] = (drops[r] - mean) * (drops[r] - mean);
    json_set_text(into, "feature", s->sample.columns[s->inputs[i]].name);
    json_set_number(into, "mean", mean);
    json_set_number(into, "std", sqrt(mean_of_defined(squares, s->repeats)));
    return json_set_reals(cx, into, "values", drops, s->repeats);
}

static status describe_study(ctx *cx, const study *s, cJSON *into) {
    SCRATCH(tmp, cx);
    double *keys = TRY_RAW(cx, tmp, double, s->count);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, s->count);
    for (uint32_t i = 0; i < s->count; i++) {
        keys[i] = fmin(-mean_of_defined(s->drops + i * s->repeats, s->repeats), INFINITY);
        order[i] = i;
    }
    TRY(sort_reals(cx, keys, order, s->count));
    json_set_count(into, "rows", s->sample.rows);
    json_set_text(into, "scoring", metric_specs[s->scoring.metric].name);
    json_set_number(into, "score", s->score);
    json_set_count(into, "n_repeats", s->repeats);
    cJSON *list = json_set(into, "importances", cJSON_CreateArray());
    for (size_t i = 0; i < s->count; i++)
        TRY(describe_input(cx, s, order[i], json_append(list, cJSON_CreateObject())));
    return OK;
}

static status describe_permutations(ctx *cx, evaluation_set t, const importance_options *o, cJSON *into) {
    SCRATCH(tmp, cx);
    study s = {.pipeline = t.pipeline, .repeats = o->n_repeats};
    TRY(scorer_find(cx, o->scoring, t.purpose, &s.scoring));
    TRY(choose_inputs(cx, o->features, true, tmp, &s));
    size_t cells_a_row = MAX(s.count * s.repeats * t.pipeline->inputs.schema.count, 1);
    size_t usual_rows = clamp_size(USUAL_CELLS_READ / cells_a_row, FEWEST_ROWS, USUAL_ROWS);
    TRY(evaluation_set_sample(cx, &t, (size_t)param_number_or(o->max_rows, (double)usual_rows),
                              o->random_state, tmp));
    TRY(evaluation_check_cost(cx, t.pipeline, t.rows.count * (s.count * s.repeats + 1),
                              "Lower ?max_rows= or ?n_repeats=, or name a few ?features=."));
    TRY(gather_sample(cx, &t, tmp, &s));
    TRY(draw_orders(cx, (uint32_t)o->random_state, tmp, &s));
    TRY(score_table(cx, &s, &s.sample, &s.score));
    s.drops = TRY_RAW(cx, tmp, double, s.count * s.repeats);
    TRY(parallel_for(cx, s.count * s.repeats, shuffle_once, &s));
    return describe_study(cx, &s, into);
}

static status list_mean_sizes(ctx *cx, const study *s, const double *means, const double *deviations,
                              cJSON *into) {
    SCRATCH(tmp, cx);
    double *keys = TRY_RAW(cx, tmp, double, s->count);
    for (size_t i = 0; i < s->count; i++)
        keys[i] = -means[s->inputs[i]];
    TRY(sort_reals(cx, keys, s->inputs, s->count));
    cJSON *list = json_set(into, "importances", cJSON_CreateArray());
    for (const uint32_t *j = s->inputs; j < s->inputs + s->count; j++) {
        cJSON *item = json_append(list, cJSON_CreateObject());
        json_set_text(item, "feature", s->pipeline->inputs.schema.columns[*j].name);
        json_set_number(item, "mean", means[*j]);
        json_set_number(item, "std", deviations[*j]);
    }
    return OK;
}

static status describe_contributions(ctx *cx, evaluation_set t, const importance_options *o, cJSON *into) {
    if (o->scoring)
        return fail_at(cx, "scoring", "Contributions need no metric. Drop ?scoring= or ?method=shap.");
    SCRATCH(tmp, cx);
    study s = {.pipeline = t.pipeline};
    explainer e;
    TRY(choose_inputs(cx, o->features, false, tmp, &s));
    TRY(explainer_start(cx, t.pipeline, tmp, &e));
    double usual_rows = fmin(fmax(USUAL_NANOSECONDS / (e.row_cost + 1), FEWEST_ROWS), USUAL_ROWS);
    TRY(evaluation_set_sample(cx, &t, (size_t)param_number_or(o->max_rows, usual_rows), o->random_state,
                              tmp));
    TRY(explainer_check_cost(cx, &e, t.rows.count, "Lower ?max_rows=."));
    table bound;
    TRY(inputs_bind(cx, &t.pipeline->inputs, t.data, tmp, &bound));
    double *means = TRY_RAW(cx, tmp, double, bound.count),
                            *deviations = TRY_RAW(cx, tmp, double, bound.count);
    TRY(contributions_summarise(cx, &e, &bound, t.rows, means, deviations));
    json_set_count(into, "rows", t.rows.count);
    json_set_text(into, "scale", output_scale_names[e.scale]);
    return list_mean_sizes(cx, &s, means, deviations, into);
}

status importance_describe(ctx *cx, evaluation_set t, const importance_options *o, cJSON *into) {
    json_set_text(into, "method", method_names[o->method]);
    return (o->method == IMPORTANCE_SHAP ? describe_contributions : describe_permutations)(cx, t, o, into);
}
