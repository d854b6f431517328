#include "core/pipeline/recipe.h"

status recipe_parse(ctx *cx, const cJSON *request, arena *keep, recipe *out) {
    const char *name = cJSON_GetStringValue(params_member(request, "estimator"));
    const cJSON *params = params_member(request, "params");
    *out = (recipe){0};
    if (name)
        TRY(registry_configure(cx, name, params, keep, &out->learner));
    else if (params && params->child)
        return fail_at(cx, "params", "\"params\" needs an \"estimator\" to apply to.");
    const cJSON *steps = params_member(request, "steps");
    return steps_parse(cx, cJSON_IsNull(steps) ? NULL : steps, keep, &out->steps);
}
