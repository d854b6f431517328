#include "core/selection/recipe_edit.h"

#include "core/pipeline/training.h"

status training_request_copy(ctx *cx, const cJSON *request, arena *keep, cJSON **out) {
    *out = cJSON_CreateObject();
    TRY(json_keep(cx, keep, *out));
    const cJSON *member;
    cJSON_ArrayForEach(member, request) {
        const param_spec *spec = params_find(training_params, member->string);
        if (spec && !cJSON_IsNull(member))
            json_set(*out, spec->name, cJSON_Duplicate(member, true));
    }
    return OK;
}

status recipe_request_copy(ctx *cx, const cJSON *request, arena *keep, cJSON **out) {
    *out = cJSON_CreateObject();
    TRY(json_keep(cx, keep, *out));
    recipe_request_apply(*out, request);
    return OK;
}

void recipe_request_apply(cJSON *request, const cJSON *recipe_request) {
    for (const char *const *key = WORDS("estimator", "params", "steps"); *key; key++)
        if (json_get(recipe_request, *key))
            json_set(request, *key, cJSON_Duplicate(json_get(recipe_request, *key), true));
}

static cJSON *replace_member(cJSON *object, const char *key, cJSON *value) {
    cJSON_Delete(cJSON_DetachItemViaPointer(object, params_member(object, key)));
    return json_add(object, key, value);
}

static cJSON *params_of(cJSON *holder) {
    cJSON *params = params_member(holder, "params");
    return params && !cJSON_IsNull(params) ? params : replace_member(holder, "params", cJSON_CreateObject());
}

/* Where the first name in a key ends: at "." or at scikit-learn's "__". NULL for a plain name. */
static const char *first_separator(const char *key) {
    const char *dot = strchr(key, '.'), *underscores = strstr(key, "__");
    return !dot || (underscores && underscores < dot) ? underscores : dot;
}

/* `*out` is NULL if `name` is neither a step's name nor "steps[N]". */
static status find_step(ctx *cx, const cJSON *request, const char *name, const char *key, cJSON **out) {
    size_t index = 0;
    cJSON *item;
    *out = NULL;
    cJSON_ArrayForEach(item, json_get(request, "steps")) {
        char by_position[32];
        text_format(by_position, sizeof by_position, "steps[%zu]", index++);
        const char *step = cJSON_GetStringValue(params_member(item, "step"));
        if (!text_equal(name, by_position) && !(step && text_same_name(step, name)))
            continue;
        if (*out)
            return fail_at(cx, key, "There are several %.80s steps. Name one by its place, as in \"%s\".",
                           name, by_position);
        *out = item;
    }
    return OK;
}

/* The step, or the estimator nested in `holder`, that `name` stands for. */
static status descend(ctx *cx, cJSON **holder, const char *name, const char *key) {
    cJSON *found = params_member(params_member(*holder, "params"), name);
    const char *own_name = cJSON_GetStringValue(params_member(*holder, "estimator"));
    if (!params_member(found, "estimator"))
        TRY(find_step(cx, *holder, name, key, &found));
    if (!found && own_name && text_same_name(own_name, name))
        return OK;
    if (!found)
        return fail_at(cx, key,
                       "\"%.80s\" is neither one of the request's \"steps\" nor an estimator nested in its "
                       "\"params\". Add it there first.",
                       name);
    *holder = found;
    return OK;
}

static status set_value(ctx *cx, cJSON *holder, const cJSON *value) {
    const char *rest = value->string;
    for (const char *end; (end = first_separator(rest)); rest = end + (*end == '.' ? 1 : 2)) {
        char name[128];
        text_format(name, sizeof name, "%.*s", (int)(end - rest), rest);
        TRY(descend(cx, &holder, name, value->string));
    }
    cJSON *params = params_of(holder);
    if (cJSON_IsObject(params)) /* else recipe_parse refuses it */
        replace_member(params, rest, cJSON_Duplicate(value, true));
    return OK;
}

/* Plain names go first, since one of them may set the nested estimator that a longer key reaches into. */
status recipe_request_edit(ctx *cx, cJSON *request, const cJSON *values) {
    for (int nested = 0; nested < 2; nested++)
        for (const cJSON *value = values->child; value; value = value->next)
            if ((first_separator(value->string) != NULL) == nested)
                TRY(set_value(cx, request, value));
    return OK;
}
