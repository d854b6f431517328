#include "api/monitor/recording.h"

#include "core/store/heartbeat.h"

static status review_blanks(ctx *cx, const prediction *p, size_t blanks) {
    if (blanks && p->options.strict)
        return fail_at(cx, "id", "%zu of the %zu rows have no id. Give each one.", blanks, p->given.rows);
    if (blanks)
        ctx_warn(cx, "missing_id", "%zu of the %zu rows have no id, so their predictions were not recorded.",
                 blanks, p->given.rows);
    return OK;
}

status recording_prepare(exchange *ex, const prediction *p, const read_options *reading, recording *r) {
    ctx *cx = &ex->cx;
    BUFFER(text, cx);
    size_t blanks;
    id_column written = {0};
    TRY(p->source ? ids_pick(cx, p->source, r->id_name, &ex->memory, &written)
                  : table_find(cx, &p->given, r->id_name, "id", &written.stored));
    TRY(ids_read(cx, written, p->given.rows, &text, &blanks));
    TRY(review_blanks(cx, p, blanks));
    span ids = {TRY_COPY(cx, &ex->memory, char, text.data, text.size), text.size};
    r->batch =
        (prediction_batch){ex->subject->info, heartbeat_clock(), .width = output_width(&p->pipeline->format)};
    TRY(ids_fill_batch(cx, ids, p->outputs, p->given.rows, &ex->memory, &r->batch));
    r->request.live = &ex->subject->info;
    r->request.at_ms = r->batch.at_ms;
    r->request.rows = p->given.rows;
    r->request.records = r->batch.count;
    r->request.ids = ids;
    r->request.body = p->source ? ex->body : span_of("");
    r->request.reading = *reading;
    return OK;
}

status recording_submit(exchange *ex, const recording *r) {
    TRY(json_check_whole(&ex->cx));
    TRY(buffer_status(&ex->cx, &ex->reply));
    engine *core = exchange_engine(ex);
    prediction_log_submit(&core->predictions, &r->batch);
    if (!strchr(ex->arguments[0], '@'))
        shadows_submit(&core->shadows, &r->request);
    return OK;
}
