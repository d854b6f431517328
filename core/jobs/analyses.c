#include "core/jobs/analyses.h"

const job_kind *const analyses[] = {
#define ANALYSIS(name) &name##_analysis,
#include "core/jobs/analyses.def"
#undef ANALYSIS
};

const size_t analysis_count = COUNT_OF(analyses);

const char *const analysis_names[] = {
#define ANALYSIS(name) #name,
#include "core/jobs/analyses.def"
#undef ANALYSIS
    NULL,
};

typedef struct {
    int kind;
} kind_options;

const param_spec analysis_kind_params[] = {
    {CHOICE(kind_options, kind, 0), .words = analysis_names, .required = true,
     .doc = "It is cross_validation, search, learning_curve, regression, mediation, moderation or compare."},
    {0},
};

status analysis_choose(ctx *cx, const cJSON *request, const job_kind **out) {
    JSON_OWNED *kind_alone = cJSON_CreateObject();
    const cJSON *kind = params_member(request, "kind");
    if (kind)
        json_add(kind_alone, "kind", cJSON_Duplicate(kind, true));
    kind_options chosen;
    TRY(params_parse(cx, analysis_kind_params, kind_alone, NULL, &chosen));
    *out = analyses[chosen.kind];
    return OK;
}
