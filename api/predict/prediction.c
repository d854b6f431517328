#include "api/predict/prediction.h"

#include "core/pipeline/input_warnings.h"

enum { QUICK_BINARY = 256 * 1024, QUICK_NANOSECONDS = 500000 };

bool prediction_is_quick(exchange *ex, const char *model_ref, size_t text_size) {
    ex->is_brief = ex->body.size <= QUICK_TEXT;
    if (text_size > QUICK_TEXT || ex->body.size > QUICK_BINARY ||
        collection_peek(&ex->cx, &exchange_engine(ex)->models, model_ref, &ex->memory, &ex->subject) != OK ||
        !ex->subject)
        return false;
    const pipeline *p = &((const model *)ex->subject->value)->pipeline;
    /* A value takes two bytes or more as text, and seldom fewer in a tensor. */
    size_t most_rows = ex->body.size / 2 / p->inputs.schema.count + 1;
    return size_product(most_rows, pipeline_row_cost(p)) <= QUICK_NANOSECONDS;
}

status prediction_start(exchange *ex, const entry *model_entry, prediction **out) {
    const model *m = model_entry->value;
    *out = TRY_NEW(&ex->cx, &ex->memory, prediction, 1);
    **out = (prediction){.model_id = model_entry->info.id, .pipeline = &m->pipeline, .threshold = NAN};
    return OK;
}

status prediction_run(exchange *ex, prediction *p, bool strict) {
    ctx *cx = &ex->cx;
    TRY(inputs_bind(cx, &p->pipeline->inputs, &p->given, &ex->memory, &p->bound));
    TRY(input_warnings_review(cx, p->pipeline, &p->given, &p->bound, strict));
    double *outputs = TRY_RAW(cx, &ex->memory, double, p->given.rows * output_width(&p->pipeline->format));
    p->outputs = outputs;
    return pipeline_predict(cx, p->pipeline, &p->bound, rows_all(p->given.rows), outputs);
}
