#include "core/pipeline/compatibility.h"

#include <strings.h>

#include "core/base/json/json.h"
#include "core/pipeline/sources.h"

enum { LABEL_EXCERPT = 81 };

static const char *label_text(const cJSON *label, char scratch[static LABEL_EXCERPT]) {
    if (cJSON_IsString(label) || cJSON_IsRaw(label))
        return label->valuestring;
    if (!cJSON_IsNumber(label))
        return cJSON_IsTrue(label) ? "true" : "false";
    text_format(scratch, LABEL_EXCERPT, "%s", NUMBER_TEXT(label->valuedouble));
    return scratch;
}

/* As requests name things, in any letter case. Release 0.1.0 also stored the label true as text. */
static bool same_name(const cJSON *a, const cJSON *b) {
    char first[LABEL_EXCERPT], second[LABEL_EXCERPT];
    return strcasecmp(label_text(a, first), label_text(b, second)) == 0;
}

static status refuse_change(ctx *cx, const cJSON *live, const char *what, const cJSON *was,
                            const cJSON *now) {
    char first[LABEL_EXCERPT], second[LABEL_EXCERPT];
    return fail(
        cx, E_INCOMPATIBLE,
        "Calls to the live version %s would silently change their meaning: its %s is \"%.80s\", and the "
        "new version's is \"%.80s\". Use another name, or go ahead with ?force=true on a promotion, "
        "or \"promote\": \"force\" in training.",
        json_text(live, "id"), what, label_text(was, first), label_text(now, second));
}

static status check_member(ctx *cx, const cJSON *live, const cJSON *next, const char *key, const char *what) {
    const cJSON *was = json_get(live, key), *now = json_get(next, key);
    if (!was || !now || cJSON_IsNull(was) || cJSON_IsNull(now) || same_name(was, now))
        return OK;
    return refuse_change(cx, live, what, was, now);
}

/* Release 0.1.0, whose documents have no "target_transform", did not record a transformed target either. */
static status check_scale(ctx *cx, const cJSON *live, const cJSON *next) {
    bool was = sources_scale_warning(live), now = sources_scale_warning(next);
    if (was == now || !json_get(was ? next : live, "target_transform"))
        return OK;
    JSON_OWNED *original = cJSON_CreateString("original");
    JSON_OWNED *changed = cJSON_CreateString("transformed");
    return refuse_change(cx, live, "target's scale", was ? changed : original, now ? changed : original);
}

/* A row that is sent as a list is read by position, so with as many features it would still be accepted. */
static status check_feature_order(ctx *cx, const cJSON *live, const cJSON *old, const cJSON *new) {
    size_t position = 1;
    for (const cJSON *a = old->child, *b = new->child; a; a = a->next, b = b->next, position++) {
        if (same_name(a, b))
            continue;
        char what[40];
        text_format(what, sizeof what, "feature %zu", position);
        return refuse_change(cx, live, what, a, b);
    }
    return OK;
}

/* Lists the items of `list` that `other` lacks. */
static status list_missing(ctx *cx, const cJSON *list, const cJSON *other, name_list *out) {
    SCRATCH(tmp, cx);
    char scratch[LABEL_EXCERPT];
    dictionary known = {0};
    const cJSON *item;
    cJSON_ArrayForEach(item, other)
        TRY(dictionary_add(cx, &known, tmp, span_of(label_text(item, scratch)), &(uint32_t){0}));
    TRY(dictionary_index_case(cx, &known, tmp));
    cJSON_ArrayForEach(item, list)
        if (dictionary_match(&known, span_of(label_text(item, scratch))) == NOT_FOUND)
            name_list_add(out, label_text(item, scratch));
    return OK;
}

static bool same_lists(const cJSON *first, const cJSON *second) {
    const cJSON *a = first ? first->child : NULL, *b = second ? second->child : NULL;
    while (a && b && same_name(a, b)) {
        a = a->next;
        b = b->next;
    }
    return !a && !b;
}

static status warn_of_changes(ctx *cx, const cJSON *live, const cJSON *next, const char *key,
                              const char *code) {
    if (same_lists(json_get(live, key), json_get(next, key)))
        return OK;
    name_list added = {0}, dropped = {0};
    TRY(list_missing(cx, json_get(next, key), json_get(live, key), &added));
    TRY(list_missing(cx, json_get(live, key), json_get(next, key), &dropped));
    if (added.count || dropped.count)
        ctx_warn(cx, code, "The %s differ from those of %s, so check its callers. Added: %s. Dropped: %s.",
                 key, json_text(live, "id"), added.count ? name_list_text(&added) : "none",
                 dropped.count ? name_list_text(&dropped) : "none");
    return OK;
}

status compatibility_check(ctx *cx, const cJSON *live, const cJSON *next) {
    if (!live)
        return OK;
    TRY(check_member(cx, live, next, "task", "task"));
    TRY(check_member(cx, live, next, "target", "target"));
    TRY(check_scale(cx, live, next));
    TRY(check_member(cx, live, next, "positive", "positive class"));
    const cJSON *before = json_get(live, "features"), *after = json_get(next, "features");
    if (before && after && cJSON_GetArraySize(before) == cJSON_GetArraySize(after))
        TRY(check_feature_order(cx, live, before, after));
    double threshold = json_number(json_get(live, "threshold"), "value");
    if (!isnan(threshold) && !cJSON_IsObject(json_get(next, "threshold")))
        ctx_warn(
            cx, "threshold_dropped",
            "%s has a threshold of %.4g and the new version has none, so its labels will differ. Give it "
            "a \"threshold\" in training, or revise it.",
            json_text(live, "id"), threshold);
    TRY(warn_of_changes(cx, live, next, "features", "inputs_changed"));
    return warn_of_changes(cx, live, next, "classes", "classes_changed");
}

status compatibility_check_problem(ctx *cx, const cJSON *live, const problem *p) {
    JSON_OWNED *next = cJSON_CreateObject();
    json_set_text(next, "task", p->task == CLASSIFIER ? "classification" : "regression");
    json_set_text(next, "target", p->target->name);
    cJSON *features = json_set(next, "features", cJSON_CreateArray());
    for (size_t j = 0; j < p->features.count; j++)
        json_append(features, cJSON_CreateString(p->features.columns[j].name));
    json_set(next, "classes", labels_to_json(&p->classes));
    if (labels_count(&p->classes) == 2)
        json_set(next, "positive", label_to_json(&p->classes, p->positive));
    json_set_text(next, "target_transform", NULL);
    if (sources_changed_target(p)) {
        cJSON *warning = json_append(json_set(next, "warnings", cJSON_CreateArray()), cJSON_CreateObject());
        json_set_text(warning, "code", TRANSFORMED_TARGET);
        json_set_text(warning, "message", "");
    }
    if (p->threshold.kind != RULE_NONE)
        json_set(next, "threshold", cJSON_CreateObject());
    TRY(json_check_whole(cx));
    return compatibility_check(cx, live, next);
}

void compatibility_keep_positive(const cJSON *live, problem *p) {
    const cJSON *positive = json_get(live, "positive");
    if (labels_count(&p->classes) != 2 || !positive || cJSON_IsNull(positive))
        return;
    uint32_t found = labels_find_json(&p->classes, positive);
    p->positive = found == NOT_FOUND ? p->positive : found;
}
