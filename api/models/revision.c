/* POST /v1/models/{ref}/revise: the same fit with another threshold, as a new version. */
#include "api/evaluation/judged_rows.h"
#include "api/idempotency.h"
#include "api/models/models.h"
#include "core/pipeline/compatibility.h"

typedef struct {
    threshold_rule threshold;
    param_value promote;
} revision_options;

static const param_spec revision_params[] = {
    {THRESHOLD_RULE_PARAM(revision_options)},
    {PROMOTE_PARAM(revision_options)},
    {0},
};

static status copy_model(ctx *cx, const model *m, arena *keep, model **out) {
    BUFFER(bytes, cx);
    TRY(model_save(cx, m, &bytes));
    return model_load(cx, buffer_span(&bytes), keep, out);
}

/* The warnings that depend on the threshold give way to the exchange's. */
static void replace_warnings(exchange *ex, cJSON *list) {
    for (cJSON *item = list ? list->child : NULL, *next; item; item = next) {
        next = item->next;
        const char *code = json_text(item, "code");
        if (text_equal(code, "no_better_than_baseline") || text_equal(code, "undefined_metric"))
            cJSON_Delete(cJSON_DetachItemViaPointer(list, item));
    }
    JSON_OWNED *fresh = warnings_take(&ex->warnings);
    while (fresh && fresh->child)
        json_append(list, cJSON_DetachItemFromArray(fresh, 0));
}

static status revise(exchange *ex, const judgement *j, const threshold_rule *rule, arena *keep, model **out) {
    ctx *cx = &ex->cx;
    model revised = *j->model;
    if (threshold_rule_needs_scores(rule))
        TRY(judgement_out_of_fold(ex, j, &revised.out_of_fold));
    output_format *format = &revised.pipeline.format;
    TRY(threshold_rule_apply(cx, rule, &revised.out_of_fold, format));
    JSON_OWNED *summary = cJSON_Duplicate(revised.summary, true);
    JSON_OWNED *request = cJSON_Duplicate(revised.request, true);
    cJSON_Delete(cJSON_DetachItemViaPointer(request, params_member(request, "threshold")));
    json_set(request, "threshold", cJSON_Duplicate(rule->json, true));
    json_set(summary, "threshold", threshold_to_json(rule, format));
    json_set_text(summary, "revised_from", j->entry->info.id);
    TRY(judgement_rescore(ex, j, format, json_get(summary, "metrics")));
    replace_warnings(ex, json_get(summary, "warnings"));
    TRY(json_check_whole(cx));
    revised.summary = summary;
    revised.request = request;
    return copy_model(cx, &revised, keep, out);
}

static status revise_model(exchange *ex) {
    ctx *cx = &ex->cx;
    const retention_query *retention = ex->query;
    JSON_OWNED *body = NULL;
    revision_options o;
    judgement j;
    TRY(judgement_start(ex, &j));
    TRY(exchange_document(ex, &body));
    TRY(params_parse(cx, revision_params, body, &ex->memory, &o));
    if (!o.threshold.json)
        return fail_at(cx, "threshold", "Give the new \"threshold\": a number, a rule, or null for none.");
    TRY(threshold_rule_check(cx, &(threshold_rule){RULE_GIVEN}, &j.model->pipeline.format));
    TRY_STAGE(stored, cx, &exchange_engine(ex)->models);
    model *m;
    TRY(revise(ex, &j, &o.threshold, &stored.entry->memory, &m));
    stored.entry->value = m;
    TRY(staging_write(cx, &stored));
    bool forced = promote_is_forced(o.promote);
    publication how = {j.entry->info.name,
                       m->summary,
                       forced || promote_is_checked(o.promote),
                       {"revise", ex->caller->owner, forced},
                       retention->keep_last};
    TRY(publish_once(ex, &stored, &how, 1));
    return reply_with_model(ex, &stored.entry->info, m);
}

const endpoint revise_model_endpoint = {
    .summary = "Store a two-class model's fit with another threshold, as a new version.",
    .handle = revise_model,
    .code = 201,
    QUERY(retention_query, retention_params),
    .body = BODY_DOCUMENT,
    .body_params = revision_params,
};
