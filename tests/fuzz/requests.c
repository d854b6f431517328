/* Training and analysis requests, run on the tables of tests/fixtures. */
#include "core/base/random.h"
#include "core/estimators/registry.h"
#include "core/jobs/analyses.h"
#include "core/jobs/job_kinds.h"
#include "core/steps/registry.h"
#include "tests/fuzz/harness.h"

/* clang-format off */
static const char *const values[] = {
    "null", "true", "false", "0", "1", "2", "3", "7", "36", "47", "48", "255", "1000", "65536", "2147483648",
    "4294967295", "9007199254740991", "-1", "0.5", "0.01", "0.999999", "1.5", "1e-12", "1e-300", "5e-324", "1e30",
    "1e154", "1.7e308", "-1.7e308", "\"\"", "\"size\"", "\"count\"", "\"colour\"", "\"town\"", "\"day\"",
    "\"weight\"", "\"price\"", "\"grade\"", "\"sold\"", "\"label\"", "\"shop\"", "\"words\"", "\"red\"", "\"$row\"",
    "[]", "[0]", "[0,1]", "[1,-1,0]", "[0.2,0.3,0.5]", "[0,0,1]", "[-1e308,1e308]", "[null,1,null]", "[[0],[1,2]]",
    "[\"size\"]", "[\"colour\",\"day\"]", "[\"count\",\"town\",\"weight\"]", "[[\"red\",\"blue\"]]", "{}",
    "{\"a\":0,\"b\":1e300}", "{\"yes\":0}", "{\"size\":1}", "{\"colour\":\"red\"}", "{\"estimator\":\"SVC\"}",
    "[{\"step\":\"Log1p\"}]", "[{\"step\":\"PolynomialFeatures\"},{\"step\":\"OneHotEncoder\"}]",
};
/* clang-format on */

static status choose_kind(ctx *cx, const cJSON *request, const job_kind **out) {
    *out = &training_job;
    return json_get(request, "kind") ? analysis_choose(cx, request, out) : OK;
}

static cJSON *value_for(rng *r, const param_spec *spec) {
    size_t words = 0;
    while (spec->words && spec->words[words])
        words++;
    if (words && rng_below(r, 4))
        return cJSON_CreateString(spec->words[rng_below(r, words)]);
    if (text_equal(spec->name, "estimator") && spec->forms & FORM_TEXT)
        return cJSON_CreateString(estimators[rng_below(r, estimator_count)]->name);
    if (text_equal(spec->name, "step"))
        return cJSON_CreateString(all_steps[rng_below(r, step_count)]->name);
    return cJSON_Parse(values[rng_below(r, COUNT_OF(values))]);
}

/* The table of the "params" in an object that names an estimator or a step. */
static const param_spec *params_named_by(const cJSON *object) {
    const char *step_name = json_text(object, "step"), *estimator_name = json_text(object, "estimator");
    const step *s;
    if (step_name)
        return step_find(roomy_cx, step_name, &s) == OK ? s->params : NULL;
    const estimator *e = estimator_name ? estimator_find(estimator_name) : NULL;
    return e ? e->params : NULL;
}

/* Sets one key of `object`, or of an object inside it, trying a few times for a value of the right form. */
static void mutate_object(rng *r, cJSON *object, const param_spec *table) {
    param_list list;
    params_flatten(table, &list);
    if (!list.count)
        return;
    const param_spec *spec = list.rows[rng_below(r, list.count)].spec, *inner = spec->members;
    if (params_named_by(object) && params_find(table, "params") && rng_below(r, 2)) {
        spec = params_find(table, "params");
        inner = params_named_by(object);
    }
    cJSON *child = json_get(object, spec->name);
    if (cJSON_IsArray(child) && child->child)
        child = cJSON_GetArrayItem(child, (int)rng_below(r, (size_t)cJSON_GetArraySize(child)));
    if (!child && inner && spec->forms & FORM_OBJECT)
        child = json_set(object, spec->name, cJSON_CreateObject());
    if (inner && cJSON_IsObject(child) && rng_below(r, 8)) {
        mutate_object(r, child, inner);
        return;
    }
    SCRATCH(tmp, roomy_cx);
    _Alignas(max_align_t) char parsed[4096];
    for (int tries = 0; tries < 8; tries++) {
        json_set(object, spec->name, value_for(r, spec));
        if (params_parse(roomy_cx, table, object, tmp, parsed) == OK)
            break;
    }
}

/* Changing bytes seldom leaves a request that gets as far as a fit, so most mutations follow the tables. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    rng r = {seed};
    JSON_OWNED *request = NULL;
    const job_kind *kind;
    if (rng_below(&r, 5) == 0 || json_parse(roomy_cx, (span){(char *)data, size}, &request) != OK ||
        !cJSON_IsObject(request) || choose_kind(roomy_cx, request, &kind) != OK)
        return LLVMFuzzerMutate(data, size, max_size);
    mutate_object(&r, request, kind->params);
    BUFFER(text, roomy_cx);
    json_write(&text, request);
    if (text.size > max_size)
        return size;
    memcpy(data, text.data, text.size);
    return text.size;
}

static status run_request(ctx *cx, span text, job_output *out) {
    cJSON *request;
    const job_kind *kind;
    void *plan;
    TRY(json_parse(cx, text, &request));
    TRY(json_keep(cx, fuzz_memory, request));
    if (!cJSON_IsObject(request))
        return OK;
    TRY(choose_kind(cx, request, &kind));
    TRY(params_respell(cx, kind->params, request));
    const char *test = json_text(json_get(request, "split"), "test_dataset");
    training_data data = {known_table(json_text(request, "dataset")), test ? known_table(test) : NULL};
    TRY(kind->prepare(cx, request, data, fuzz_memory, &plan));
    return kind->run(cx, plan, fuzz_memory, out);
}

void fuzz_one(span input) {
    allow_cancelling();
    job_output output = {0};
    status ran = run_request(fuzz_cx, input, &output);
    JSON_OWNED *result = output.result;
    if (!succeeds(fuzz_cx, ran))
        return;
    BUFFER(text, roomy_cx);
    json_write(&text, result);
    require_json(buffer_span(&text));
    if (output.model)
        check_model(output.model);
}
