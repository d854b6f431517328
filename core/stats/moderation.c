/* Whether x's effect on y depends on a moderator: the interaction, and x's slope at chosen values of the
 * moderator (Aiken and West, Multiple Regression: Testing and Interpreting Interactions, 1991). */
#include "core/math/kernels.h"
#include "core/pipeline/job_kind.h"
#include "core/stats/effect.h"

enum { MAX_PROBES = 1000 };

typedef struct {
    effect_options effect;
    const char *moderator;
    param_value at;
} moderation_options;

static const param_spec specs[] = {
    {ANALYSIS_KIND_PARAM("moderation")},
    {GROUP(moderation_options, effect, effect_params)},
    {TEXT(moderation_options, moderator), .required = true,
     .doc = "What x's effect may depend on: a number or a category."},
    {MIXED(moderation_options, at, FORM_LIST | FORM_NULL), .item_forms = FORM_REAL,
     .doc = "The values of a numeric moderator at which to give x's slope. By default its mean and one "
            "standard deviation either side, or both values if it has only two."},
    {0},
};

typedef struct {
    moderation_options options;
    effect effect;
    size_t first_product; /* one product follows for each of the moderator's terms */
} moderation;

static status prepare(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    moderation *m = *plan = TRY_NEW(cx, keep, moderation, 1);
    effect *e = &m->effect;
    TRY(params_parse(cx, specs, request, keep, &m->options));
    TRY(effect_build(cx, &m->options.effect, data.data, MODERATOR, m->options.moderator, keep, e));
    if (param_is_set(m->options.at) && e->third->levels.count)
        return fail_at(cx, "at",
                       "\"at\" is for a numeric moderator; a category gets a slope for each level.");
    if (cJSON_GetArraySize(m->options.at.json) > MAX_PROBES)
        return fail_at(cx, "at", "\"at\" can list at most %d values.", MAX_PROBES);
    m->first_product = e->terms.count;
    for (size_t k = 0; k < e->third->count; k++)
        TRY(terms_add_product(cx, &e->terms, e->x->first, e->third->first + k, keep));
    return terms_check_rows(cx, &e->terms);
}

/* Appends x's slope where the moderator has this value or level number. */
static cJSON *add_slope(const moderation *m, const term_fit *fit, const char *name, double value,
                        cJSON *slopes) {
    const effect *e = &m->effect;
    double weights[MAX_TERMS] = {0};
    weights[e->x->first] = 1;
    for (size_t k = 0; k < e->third->count; k++) {
        const term *t = &e->terms.items[e->third->first + k];
        weights[m->first_product + k] = (t->kind == TERM_LEVEL ? term_at_level(t, value) : value) - t->mean;
    }
    estimate slope = term_fit_confounds(fit, weights) ? (estimate){NAN, NAN} : term_fit_combine(fit, weights);
    cJSON *json = json_append(slopes, estimate_to_json(fit, name, slope));
    json_set_number(json, "at", value);
    return json;
}

static void add_usual_slopes(const moderation *m, const term_fit *fit, cJSON *slopes) {
    row_set rows = m->effect.terms.rows;
    const term *moderator = &m->effect.terms.items[m->effect.third->first];
    value_summary range = kernels()->summarize(moderator->values, rows.index, rows.count);
    double squares = 0;
    bool two_values = true;
    for (size_t i = 0; i < rows.count; i++) {
        double value = moderator->values[row_at(rows, i)];
        squares += (value - moderator->mean) * (value - moderator->mean);
        two_values &= value == range.min || value == range.max;
    }
    if (two_values) {
        add_slope(m, fit, NUMBER_TEXT(range.min), range.min, slopes);
        add_slope(m, fit, NUMBER_TEXT(range.max), range.max, slopes);
        return;
    }
    double deviation = sqrt(squares / (double)(rows.count - 1));
    add_slope(m, fit, "mean - 1 sd", moderator->mean - deviation, slopes);
    add_slope(m, fit, "mean", moderator->mean, slopes);
    add_slope(m, fit, "mean + 1 sd", moderator->mean + deviation, slopes);
}

static cJSON *simple_slopes(const moderation *m, const term_fit *fit) {
    cJSON *slopes = cJSON_CreateArray();
    const dictionary *levels = &m->effect.third->levels;
    for (size_t k = 0; k < levels->count; k++) {
        const char *level = dictionary_text(levels, k);
        json_set_text(add_slope(m, fit, level, (double)k, slopes), "at", level);
    }
    const cJSON *value;
    cJSON_ArrayForEach(value, m->options.at.json)
        add_slope(m, fit, NUMBER_TEXT(value->valuedouble), value->valuedouble, slopes);
    if (!levels->count && !param_is_set(m->options.at))
        add_usual_slopes(m, fit, slopes);
    return slopes;
}

/* With several products there is no one coefficient, so the term carries their joint F test. */
static status describe_interaction(ctx *cx, const moderation *m, const term_fit *fit, cJSON *into) {
    const effect *e = &m->effect;
    f_test test = term_fit_test(fit, m->first_product);
    if (e->third->count == 1) {
        json_set(into, "interaction", term_to_json(fit, m->first_product));
    } else {
        SCRATCH(tmp, cx);
        const char *name;
        TRY(arena_format(cx, tmp, &name, "%s:%s", e->x->column->name, e->third->column->name));
        cJSON *joint = json_set(into, "interaction", estimate_to_json(fit, name, (estimate){NAN, NAN}));
        json_set_number(joint, "statistic", test.f);
        json_set_number(joint, "p_value", test.p_value);
    }
    json_set_number(into, "r2_change", test.r2_change);
    cJSON *change = json_set(into, "f_change", cJSON_CreateObject());
    json_set_number(change, "f", test.f);
    json_set_count(change, "df", test.freedom);
    json_set_number(change, "p_value", test.p_value);
    return OK;
}

static status run(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    const moderation *m = plan;
    const effect *e = &m->effect;
    SCRATCH(tmp, cx);
    term_fit fit;
    TRY(term_fit_ols(cx, &e->terms, e->terms.count, e->y->values, tmp, &fit));
    TRY(effect_require(cx, &fit, e->x));
    TRY(effect_require(cx, &fit, e->third));
    cJSON *result = analysis_start_result("moderation", m->options.effect.inference.dataset, out);
    effect_describe(e, result);
    term_fit_describe(&fit, result);
    TRY(describe_interaction(cx, m, &fit, result));
    json_set(result, "simple_slopes", simple_slopes(m, &fit));
    analysis_add_warnings(cx, result);
    return OK;
}

const job_kind moderation_analysis = {
    .name = "moderation",
    .summary = "Whether x's effect on y depends on a moderator, with simple slopes.",
    .params = specs,
    .prepare = prepare,
    .run = run,
};
