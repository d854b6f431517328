#include "core/pipeline/model_import.h"

enum { MAX_SUMMARY_MEMBERS = 64 };

/* What the daemon adds to a summary to make the model's document. */
static const char *const reserved[] = {"id", "name", "version", "created_at", "promoted", "fitted"};

/* Members that clients rely on, and that cannot be worked out again from the pipeline. */
static const struct {
    const char *name;
    int types;
} required[] = {
    {"params", cJSON_Object},  {"target", cJSON_String | cJSON_NULL},
    {"features", cJSON_Array}, {"steps", cJSON_Array},
    {"split", cJSON_Object},   {"metrics", cJSON_Object},
    {"warnings", cJSON_Array}, {"fit_seconds", cJSON_Number},
};

static status refuse_member(ctx *cx, const char *name) {
    return fail(cx, E_DAMAGED, "The model's description is not valid at \"%.80s\".", name);
}

/* Lower case only, since some JSON readers would take "ID" for "id". */
static bool may_be_member(const char *name) {
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (text_same_name(name, reserved[i]))
            return false;
    return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

static bool holds_only(const cJSON *parent, int types) {
    const cJSON *child;
    cJSON_ArrayForEach(child, parent)
        if (!(child->type & types))
            return false;
    return true;
}

static bool is_metric_set(const cJSON *set) {
    return cJSON_IsNull(set) || (cJSON_IsObject(set) && holds_only(set, cJSON_Number | cJSON_NULL));
}

static status check_contents(ctx *cx, const cJSON *summary) {
    const cJSON *metrics = json_get(summary, "metrics"), *item;
    const cJSON *train = json_get(metrics, "train"), *test = json_get(metrics, "test");
    if (!is_metric_set(train) || !is_metric_set(test) || !holds_only(metrics, cJSON_Object | cJSON_NULL))
        return refuse_member(cx, "metrics");
    cJSON_ArrayForEach(item, json_get(summary, "warnings"))
        if (!json_text(item, "code") || !json_text(item, "message"))
            return refuse_member(cx, "warnings");
    return holds_only(json_get(summary, "steps"), cJSON_Object) ? OK : refuse_member(cx, "steps");
}

static status check_summary(ctx *cx, const cJSON *summary) {
    size_t count = 0;
    const cJSON *member;
    cJSON_ArrayForEach(member, summary)
        if (!may_be_member(member->string) || ++count > MAX_SUMMARY_MEMBERS)
            return refuse_member(cx, member->string);
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!(member = json_get(summary, required[i].name)) || !(member->type & required[i].types))
            return refuse_member(cx, required[i].name);
    return check_contents(cx, summary);
}

void model_restate_facts(const pipeline *p, cJSON *summary) {
    json_set_text(summary, "estimator", p->predictor.record.estimator);
    json_set_text(summary, "task", task_name(p->predictor.classes > 0));
    cJSON *features = json_set(summary, "features", cJSON_CreateArray());
    for (size_t j = 0; j < p->inputs.schema.count; j++)
        json_append(features, cJSON_CreateString(p->inputs.schema.columns[j].name));
    format_describe(&p->format, summary);
    if (json_number(json_get(summary, "threshold"), "value") != output_threshold(&p->format, NAN))
        json_set(summary, "threshold", threshold_to_json(&(threshold_rule){0}, &p->format));
    if (p->target.kind != TARGET_PLAIN ||
        json_get(summary, "target_transform")) /* 0.1.0 had no such member */
        json_set_text(summary, "target_transform", target_transform_name(&p->target));
}

/* A request's keys match ignoring case and underscores, so every spelling must go. */
static void forget_datasets(cJSON *object) {
    for (cJSON *member = cJSON_IsObject(object) ? object->child : NULL, *next; member; member = next) {
        next = member->next;
        if (text_same_name(member->string, "split"))
            forget_datasets(member);
        else if (text_same_name(member->string, "dataset") || text_same_name(member->string, "test_dataset"))
            cJSON_Delete(cJSON_DetachItemViaPointer(object, member));
    }
}

status model_load_checked(ctx *cx, span bytes, arena *keep, model **out) {
    TRY(model_load(cx, bytes, keep, out));
    cJSON *summary = (cJSON *)(*out)->summary; /* nothing else has seen the model yet */
    TRY(check_summary(cx, summary));
    model_restate_facts(&(*out)->pipeline, summary);
    return OK;
}

status model_import(ctx *cx, span bytes, arena *keep, model **out) {
    TRY(model_load_checked(cx, bytes, keep, out));
    cJSON *summary = (cJSON *)(*out)->summary, *request = (cJSON *)(*out)->request;
    const char *dataset = json_text(summary, "dataset");
    cJSON *origin = cJSON_CreateObject();
    json_set_text(origin, "dataset", dataset ? dataset : json_text(json_get(summary, "imported"), "dataset"));
    json_set(summary, "imported", origin);
    json_set_text(summary, "dataset", NULL);
    if (json_get(json_get(summary, "split"), "test_dataset"))
        json_set_text(json_get(summary, "split"), "test_dataset", NULL);
    forget_datasets(request);
    return OK;
}
