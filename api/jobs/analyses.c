/* Starting analyses, and finding past ones. */
#include "api/jobs/jobs.h"

static status start_analysis(exchange *ex) {
    JSON_OWNED *request = NULL;
    const job_kind *kind;
    TRY(exchange_document(ex, &request));
    TRY(analysis_choose(&ex->cx, request, &kind));
    return submit_job(ex, kind, json_move(&request));
}

const endpoint start_analysis_endpoint = {
    .summary = "Cross-validate, search, draw a learning curve, test a regression, or compare two models. The "
               "answer is a job.",
    .handle = start_analysis,
    .code = 202,
    QUERY(submit_query, submit_params),
    .body = BODY_DOCUMENT,
    .body_params = analysis_kind_params,
};

typedef struct {
    list_query list;
    param_value kind;
} analyses_query;

static const param_spec analyses_params[] = {
    {GROUP(analyses_query, list, list_params)},
    {MIXED(analyses_query, kind, FORM_WORD | FORM_NULL), .words = analysis_names,
     .doc = "Only those of this kind."},
    {0},
};

static status list_analyses(exchange *ex) {
    const analyses_query *q = ex->query;
    return reply_with_jobs(ex, param_is_set(q->kind) ? WORDS(analysis_names[q->kind.word]) : analysis_names);
}

const endpoint list_analyses_endpoint = {
    .summary = "List the jobs that are analyses, newest first, without their results.",
    .handle = list_analyses,
    QUERY(analyses_query, analyses_params),
};
