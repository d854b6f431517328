/* The analysis "compare": which of two stored models is better, and how sure that is. */
#include "core/monitor/comparison.h"
#include "core/monitor/time_window.h"
#include "core/pipeline/job_kind.h"

typedef struct {
    param_value models, on;
    const char *dataset, *scoring, *group;
    time_window window;
    double confidence;
    size_t random_state;
} compare_options;

static const param_spec specs[] = {
    {ANALYSIS_KIND_PARAM("compare")},
    {MIXED(compare_options, models, FORM_LIST), .item_forms = FORM_TEXT, .required = true,
     .doc = "The two models. The difference is the first's score less the second's."},
    {TEXT(compare_options, dataset), .doc = "Compare on the rows of this dataset that neither learnt from."},
    {MIXED(compare_options, on, FORM_WORD | FORM_NULL), .words = WORDS("live"),
     .doc = "Compare instead on the recorded predictions that both made, and whose outcomes are known."},
    {GROUP(compare_options, window, time_window_params)},
    {TEXT(compare_options, scoring), .doc = "The metric. By default log loss, or squared error."},
    {TEXT(compare_options, group),
     .doc = "A column of the dataset whose groups are resampled whole. By default, that of a model's split."},
    {REAL(compare_options, confidence, USUAL_CONFIDENCE), .range = BETWEEN(0.5, 0.999),
     .doc = "The level of the interval."},
    {WHOLE(compare_options, random_state, 0), .range = BETWEEN(0, UINT32_MAX),
     .doc = "Seeds the resampling."},
    {0},
};

typedef struct {
    compare_options options;
    const job_sources *sources;
    const table *data; /* NULL on live */
    const entry *entries[2];
    comparison comparison;
} compare_plan;

static status open_models(ctx *cx, arena *keep, compare_plan *p) {
    const cJSON *names = p->options.models.json;
    if (cJSON_GetArraySize(names) != 2)
        return fail_at(cx, "models", "Name two models, as in [\"churn@1\", \"churn@2\"].");
    for (int side = 0; side < 2; side++) {
        TRY(under_field(cx, "models",
                        repository_open(cx, p->sources->models, cJSON_GetArrayItem(names, side)->valuestring,
                                        keep, &p->entries[side])));
        p->comparison.ids[side] = p->entries[side]->info.id;
        p->comparison.models[side] = p->entries[side]->value;
    }
    if (text_equal(p->comparison.ids[0], p->comparison.ids[1]))
        return fail_at(cx, "models", "Both names mean %s. Name two different versions.",
                       p->comparison.ids[0]);
    return OK;
}

static status check_rows(ctx *cx, const compare_plan *p) {
    const compare_options *o = &p->options;
    bool on_live = param_is_set(o->on);
    if (on_live == (o->dataset != NULL))
        return fail_at(cx, "dataset", "Give either a \"dataset\" or \"on\": \"live\".");
    TRY(time_window_check(cx, o->window, on_live));
    if (on_live && o->group)
        return fail_at(cx, "group", "Live rows have no columns. Each id counts as a group.");
    if (on_live && !text_equal(p->entries[0]->info.name, p->entries[1]->info.name))
        return fail_at(cx, "models",
                       "Outcomes belong to one name, so only its versions can be compared on live rows. "
                       "Compare these on a dataset.");
    return o->group ? table_find(cx, p->data, o->group, "group", &(const column *){0}) : OK;
}

static status prepare(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    compare_plan *p = *plan = TRY_NEW(cx, keep, compare_plan, 1);
    const compare_options *o = &p->options;
    TRY(params_parse(cx, specs, request, keep, &p->options));
    p->sources = data.sources;
    p->data = data.data;
    p->comparison = (comparison){
        .scoring = o->scoring, .confidence = o->confidence, .seed = o->random_state, .group = o->group};
    TRY(open_models(cx, keep, p));
    TRY(check_rows(cx, p));
    return comparison_check(cx, &p->comparison);
}

static status refuse_no_rows(ctx *cx, const compare_plan *p, const comparison *c) {
    if (p->data)
        return fail(cx, E_CONFLICT,
                    "One model or the other learnt from all %zu of these rows. Compare them on new rows.",
                    c->rows_left_out);
    return fail(
        cx, E_CONFLICT,
        "No id with an outcome was scored by both %s and %s. Make one a shadow, predict with ?id=, and "
        "send outcomes.",
        c->ids[0], c->ids[1]);
}

static status run(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    const compare_plan *p = plan;
    SCRATCH(tmp, cx);
    comparison c = p->comparison;
    TRY(p->data ? comparison_pair_rows(cx, p->sources->datasets, p->data, false, tmp, &c)
                : comparison_pair_live(cx, p->sources->log, p->entries, p->options.window, tmp, &c));
    if (!c.pairs.sides[0].count)
        return refuse_no_rows(cx, p, &c);
    cJSON *result = analysis_start_result("compare", p->options.dataset, out);
    json_set_text(result, "on", p->data ? "dataset" : "live");
    TRY(comparison_describe(cx, &c, result, &(int){0}));
    analysis_add_warnings(cx, result);
    return OK;
}

const job_kind compare_analysis = {
    .name = "compare",
    .summary = "Which of two models is better on rows that neither learnt from, with an interval.",
    .params = specs,
    .prepare = prepare,
    .run = run,
    .needs_store = true,
};
