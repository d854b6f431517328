/* Every kind of analysis, by name. */
#pragma once

#include "core/pipeline/job_kind.h"

#define ANALYSIS(name) extern const job_kind name##_analysis;
#include "core/jobs/analyses.def"
#undef ANALYSIS

extern const job_kind *const analyses[];
extern const size_t analysis_count;

/* NULL-terminated, in the order of `analyses`. */
extern const char *const analysis_names[];

/* The one key that decides which table checks the rest of a request. */
extern const param_spec analysis_kind_params[];

/* The one that a request's "kind" names. */
status analysis_choose(ctx *, const cJSON *request, const job_kind **out);
