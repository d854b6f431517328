#include "tests/support/analysing.h"

#include "core/jobs/analyses.h"

static const cJSON *request_from(const char *text) {
    cJSON *request = parse(quoted("%s", text));
    json_set_text(request, "dataset", "table@1");
    return request;
}

static status plan_analysis(ctx *cx, const table *data, const cJSON *request, arena *keep,
                            const job_kind **kind, void **plan) {
    TRY(analysis_choose(cx, request, kind));
    return (*kind)->prepare(cx, request, (training_data){.data = data}, keep, plan);
}

status try_analyse(ctx *cx, const table *data, const char *request, const cJSON **result) {
    /* A fault that a test has armed is for the analysis, not for this helper. */
    long armed = atomic_exchange(&cx->budget->refuse_in, 0);
    const cJSON *document = request_from(request);
    atomic_store(&cx->budget->refuse_in, armed);
    SCRATCH(tmp, cx);
    const job_kind *kind;
    void *plan;
    TRY(plan_analysis(cx, data, document, tmp, &kind, &plan));
    job_output output = {0};
    status ran = kind->run(cx, plan, tmp, &output);
    JSON_OWNED *made = output.result;
    TRY(ran);
    armed = atomic_exchange(&cx->budget->refuse_in, 0);
    if (output.model)
        json_set(made, "model", cJSON_Duplicate(document_of(output.model), true));
    *result = parse(json_string(made));
    atomic_store(&cx->budget->refuse_in, armed);
    return OK;
}

const cJSON *analyse(const table *data, const char *request) {
    const cJSON *result = NULL;
    ck_assert_msg(try_analyse(test_cx, data, request, &result) == OK, "%s: %s", request,
                  test_cx->error.message);
    return result;
}

void assert_refused(const table *data, const char *request, const char *field, const char *text) {
    SCRATCH(tmp, test_cx);
    const job_kind *kind;
    void *plan;
    ck_assert_msg(plan_analysis(test_cx, data, request_from(request), tmp, &kind, &plan) == E_INVALID,
                  "%s should be refused", request);
    ASSERT_CONTAINS(test_cx->error.message, text);
    ck_assert_str_eq(test_cx->error.field, field);
}
