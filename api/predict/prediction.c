#include "api/predict/prediction.h"

#include "api/predict/bad_rows.h"
#include "api/predict/explanations.h"
#include "api/predict/interval.h"
#include "api/table_body.h"
#include "core/explain/contributions.h"
#include "core/pipeline/input_warnings.h"
#include "core/pipeline/intervals.h"
#include "core/pipeline/sources.h"

enum { QUICK_BINARY = 256 * 1024, QUICK_NANOSECONDS = 500000 };

/* A value takes two bytes or more as text, and seldom fewer in a tensor. */
static size_t most_rows(const exchange *ex, const pipeline *p) {
    return ex->body.size / 2 / p->inputs.schema.count + 1;
}

bool prediction_is_quick(exchange *ex, const char *model_ref, size_t text_size) {
    ex->is_brief = ex->body.size <= QUICK_TEXT;
    if (text_size > QUICK_TEXT || ex->body.size > QUICK_BINARY ||
        repository_open_cached(&ex->cx, &exchange_engine(ex)->models, model_ref, &ex->memory, &ex->subject) !=
            OK ||
        !ex->subject)
        return false;
    const pipeline *p = &((const model *)ex->subject->value)->pipeline;
    return size_product(most_rows(ex, p), pipeline_row_cost(p)) <= QUICK_NANOSECONDS;
}

bool explanation_is_quick(exchange *ex, const char *model_ref, size_t text_size) {
    bool predicts_quickly = prediction_is_quick(ex, model_ref, text_size);
    ex->is_brief = false;
    if (!predicts_quickly)
        return false;
    const pipeline *p = &((const model *)ex->subject->value)->pipeline;
    return explaining_is_quick(&ex->cx, p, most_rows(ex, p), QUICK_NANOSECONDS);
}

status prediction_start(exchange *ex, const entry *model_entry, prediction_options options,
                        prediction **out) {
    const model *m = model_entry->value;
    *out = TRY_NEW(&ex->cx, &ex->memory, prediction, 1);
    **out = (prediction){
        .model_id = model_entry->info.id, .model = m, .pipeline = &m->pipeline, .options = options};
    reply_header(ex, "X-Fitd-Model", model_entry->info.id);
    if (param_is_set(options.interval))
        TRY(intervals_check(&ex->cx, m, options.interval.number));
    return threshold_for(&ex->cx, options.cut, &m->pipeline.format, &(*out)->threshold);
}

status prediction_check_size(exchange *ex, const prediction *p, size_t rows, size_t unread_columns) {
    size_t bytes = rows * (unread_columns + output_width(&p->pipeline->format)) * sizeof(double);
    return budget_never_fits(ex->cx.budget, account_held(&ex->account) + bytes)
               ? fail_out_of_memory(&ex->cx, bytes)
               : OK;
}

status prediction_run(exchange *ex, prediction *p) {
    ctx *cx = &ex->cx;
    TRY(prediction_check_size(ex, p, p->given.rows, 0));
    TRY(inputs_bind_marking(cx, &p->pipeline->inputs, &p->given, p->faults, &ex->memory, &p->bound));
    if (p->options.strict)
        TRY(refuse_warnings(ex));
    p->scored = rows_all(p->given.rows);
    if (p->faults)
        TRY(bad_rows_set_aside(ex, p));
    TRY(input_warnings_review(cx, p->pipeline, &p->given, &p->bound, p->scored, p->options.strict));
    size_t width = output_width(&p->pipeline->format);
    double *outputs = TRY_RAW(cx, &ex->memory, double, p->given.rows * width);
    p->outputs = outputs;
    if (explanations_wanted(p->options))
        TRY(explanations_start(ex, p));
    TRY(pipeline_predict(cx, p->pipeline, &p->bound, p->scored, outputs));
    if (p->explanations)
        TRY(explanations_compute(ex, p, outputs));
    TRY(interval_run(ex, p));
    if (p->model->scale_warning)
        ctx_warn(cx, TRANSFORMED_TARGET, "%s", p->model->scale_warning);
    bad_rows_spread(p, outputs, width);
    return OK;
}

status prediction_count(exchange *ex, const entry *model_entry, const prediction *p) {
    TRY(buffer_status(&ex->cx, &ex->reply));
    drift_watch_count(&exchange_engine(ex)->drift, model_entry, &p->bound, p->scored, p->outputs);
    return OK;
}
