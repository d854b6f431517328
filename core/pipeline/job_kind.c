#include "core/pipeline/job_kind.h"

cJSON *analysis_start_result(const char *kind, const char *dataset, job_output *out) {
    out->result = cJSON_CreateObject();
    json_set_text(out->result, "kind", kind);
    json_set_text(out->result, "dataset", dataset);
    return out->result;
}

void analysis_add_warnings(ctx *cx, cJSON *result) {
    json_set(result, "warnings", cx->warnings ? warnings_take(cx->warnings) : cJSON_CreateArray());
}
