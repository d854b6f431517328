#include "core/analysis/portfolio.h"

#include <assert.h>

#include "core/learn/outputs.h"

typedef struct {
    const estimator *estimators[2]; /* by estimator_kind */
    const char *params[2];          /* likewise, as JSON */
    bool scaled;
    size_t least_rows;
    double most_work; /* of the training rows, as rows times row cost; 0 for no limit */
} entry;

#define LINEAR .estimators = {&logistic_regression_estimator, &ridge_estimator}, .scaled = true

static const entry entries[] = {
    {LINEAR, .params = {"{\"C\": 1}", "{\"alpha\": 1}"}},
    {LINEAR, .params = {"{\"C\": 0.05}", "{\"alpha\": 50}"}},
    {LINEAR, .params = {"{\"C\": 20}", "{\"alpha\": 0.001}"}},
};

static_assert(COUNT_OF(entries) <= MAX_PORTFOLIO, "raise MAX_PORTFOLIO");

static double values_in_a_row(const table *features) {
    double count = 0;
    for (const column *c = features->columns; c < features->columns + features->count; c++)
        count +=
            c->type == COLUMN_SPARSE ? (double)c->sparse.starts[c->sparse.rows] / (double)c->sparse.rows : 1;
    return fmax(count, 1);
}

static unsigned types_among(const table *features) {
    unsigned types = 0;
    for (size_t j = 0; j < features->count; j++)
        types |= 1U << features->columns[j].type;
    return types;
}

static status add_entry(ctx *cx, const entry *e, const training *t, const cJSON *base, arena *keep,
                        portfolio *out) {
    const problem *p = &t->problem;
    cJSON *request = cJSON_CreateObject(), *params;
    TRY(json_keep(cx, keep, request));
    TRY(json_parse(cx, span_of(e->params[p->task]), &params));
    json_set_text(request, "estimator", e->estimators[p->task]->name);
    json_set(request, "params", params);
    cJSON *steps = json_set(request, "steps",
                            t->recipe.steps.count ? cJSON_Duplicate(json_get(base, "steps"), true)
                                                  : cJSON_CreateArray());
    unsigned types = types_among(&p->features);
    if (e->scaled && (types & (NUMBERS | DATES)) && !(types & 1U << COLUMN_SPARSE))
        json_set_text(json_append(steps, cJSON_CreateObject()), "step", standard_scaler_step.name);
    out->requests[out->count++] = request;
    return OK;
}

status portfolio_build(ctx *cx, const training *t, const cJSON *request, arena *keep, portfolio *out) {
    const problem *p = &t->problem;
    size_t rows = t->split.train.count;
    *out = (portfolio){.row_cost =
                           values_in_a_row(&p->features) * (double)score_count(labels_count(&p->classes))};
    bool sparse = types_among(&p->features) & 1U << COLUMN_SPARSE;
    for (const entry *e = entries; e < entries + COUNT_OF(entries); e++) {
        bool affordable = e->most_work == 0 || (double)rows * out->row_cost <= e->most_work;
        if (rows >= e->least_rows && affordable && (!sparse || e->estimators[p->task]->tags & TAKES_SPARSE))
            TRY(add_entry(cx, e, t, request, keep, out));
    }
    return OK;
}
