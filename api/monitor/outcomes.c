/* POST /v1/models/{name}/outcomes */
#include "api/listing.h"
#include "api/table_body.h"
#include "core/monitor/live_outcomes.h"
#include "core/monitor/prediction_ids.h"

typedef struct {
    const char *id, *target;
    read_options reading;
} outcomes_query;

static const param_spec outcomes_params[] = {
    {TEXT(outcomes_query, id), .required = true, .doc = "The column that holds the ids."},
    {TEXT(outcomes_query, target),
     .doc = "The column that holds the outcomes. By default, the model's target."},
    {GROUP(outcomes_query, reading, read_params)},
    {0},
};

enum { ID_COLUMN, TARGET_COLUMN, OUTCOME_COLUMNS };

/* The two columns that the body must have, typed so that outcomes are read as the model's target was. */
static status expected_columns(exchange *ex, const model *m, table *out) {
    const outcomes_query *q = ex->query;
    const output_format *format = &m->pipeline.format;
    const char *target = q->target ? q->target : json_text(m->summary, "target");
    if (!target || text_equal(target, q->id))
        return fail_at(&ex->cx, "target", "Name the column of outcomes with ?target=, apart from the ids.");
    *out =
        (table){.count = OUTCOME_COLUMNS, .columns = TRY_NEW(&ex->cx, &ex->memory, column, OUTCOME_COLUMNS)};
    out->form.na = m->pipeline.inputs.schema.form.na;
    out->columns[ID_COLUMN] = (column){q->id, COLUMN_CATEGORY};
    out->columns[TARGET_COLUMN] = (column){target, COLUMN_NUMBER};
    if (output_is_class(format) && !format->classes.numeric)
        out->columns[TARGET_COLUMN] = (column){target, COLUMN_CATEGORY, .levels = format->classes.names};
    return table_index(&ex->cx, out, &ex->memory);
}

static status read_table(exchange *ex, buffer *ids, outcome_table *out) {
    ctx *cx = &ex->cx;
    const outcomes_query *q = ex->query;
    table expected, given;
    row_source source;
    read_options options = q->reading;
    options.like = &expected;
    options.predicting = true;
    TRY(expected_columns(ex, out->model, &expected));
    TRY(table_body_prepare(ex, &options));
    TRY(source_open(cx, ex->body, &options, &expected.names, &ex->memory, &source, &(cJSON *){0}));
    if (!source.scan)
        return fail_at(cx, "rows", "Send a table of ids and outcomes, as CSV or as {\"rows\": [...]}.");

    id_column written;
    TRY(ids_pick(cx, &source, q->id, &ex->memory, &written));
    TRY(ids_read(cx, written, source.rows, ids, &(size_t){0}));

    table target_alone = {.count = 1, .columns = &expected.columns[TARGET_COLUMN], .form = expected.form};
    TRY(table_index(cx, &target_alone, &ex->memory));
    options.like = &target_alone;
    TRY(columns_read(cx, &source, &ex->memory, &given));
    out->rows = source.rows;
    out->ids = buffer_span(ids);
    out->target = given.columns;
    return OK;
}

static status report_outcomes(exchange *ex) {
    const entry *loaded;
    TRY(open_model(ex, &loaded));
    BUFFER(ids, &ex->cx);
    outcome_table given = {&loaded->info, loaded->value};
    outcome_tally tally;
    TRY(read_table(ex, &ids, &given));
    TRY(live_outcomes_store(&ex->cx, &exchange_engine(ex)->shadows, &given, &tally));
    ex->changed = loaded->info.name;
    buffer_format(&ex->reply, "{\"matched\":%zu,\"unmatched\":%zu,\"skipped\":%zu,\"unmatched_ids\":[",
                  tally.matched, tally.unmatched, tally.skipped);
    for (size_t i = 0; i < MIN(tally.unmatched, UNMATCHED_EXAMPLES); i++) {
        buffer_text(&ex->reply, i ? "," : "");
        json_write_text(&ex->reply, tally.unmatched_ids[i]);
    }
    buffer_char(&ex->reply, ']');
    reply_warnings(ex);
    buffer_char(&ex->reply, '}');
    return OK;
}

const endpoint report_outcomes_endpoint = {
    .summary = "Say what came true for the ids of earlier predictions.",
    .handle = report_outcomes,
    QUERY(outcomes_query, outcomes_params),
    .body = BODY_BULK,
};
