/* Every kind of analysis, by name. */
#pragma once

#include "core/analysis/job_kind.h"

#define ANALYSIS(name) extern const job_kind name##_analysis;
#include "core/analysis/analyses.def"
#undef ANALYSIS

extern const job_kind *const analyses[];
extern const size_t analysis_count;

/* NULL-terminated, in the order of `analyses`. */
extern const char *const analysis_names[];

/* The one key that decides which table checks the rest of a request. */
extern const param_spec analysis_kind_params[];

/* The first row of each kind's own table. */
#define ANALYSIS_KIND_PARAM(kind)                                                                            \
    .name = "kind", .forms = FORM_WORD, .words = WORDS(kind), .required = true,                              \
    .doc = "Which analysis to run."

/* The one that a request's "kind" names. */
status analysis_choose(ctx *, const cJSON *request, const job_kind **out);

/* Starts `out->result` with the keys that every analysis has. */
cJSON *analysis_start_result(const job_kind *, const char *dataset, job_output *out);

/* Moves the ctx's warnings into the result. */
void analysis_add_warnings(ctx *, cJSON *result);
