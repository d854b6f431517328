/* POST /v1/models/{ref}/predict */
#include "api/monitor/recording.h"
#include "api/predict/explanations.h"
#include "api/table_body.h"

typedef struct {
    const char *keep, *id;
    bool keep_all;
    prediction_options options;
    read_options reading;
} predict_query;

static const param_spec predict_params[] = {
    {TEXT(predict_query, keep),
     .doc = "Input columns to return beside the predictions, with commas between."},
    {FLAG(predict_query, keep_all, false),
     .doc = "Return every column of the body beside the predictions. The body must be a table that names its "
            "columns, as for an upload."},
    {TEXT(predict_query, id),
     .doc = "A column of ids. Each row's id and outputs are then recorded, for outcomes that arrive later."},
    {GROUP(predict_query, options, prediction_params)},
    {GROUP(predict_query, reading, read_params)},
    {0},
};

typedef struct {
    param_value rows, columns, instances, dataframe_records, dataframe_split;
    const char *dataset;
} predict_body;

static const param_spec body_params[] = {
    {MIXED(predict_body, rows, FORM_LIST),
     .doc = "Objects, matched by name; or arrays, in the order of the model's features."},
    {MIXED(predict_body, columns, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT | FORM_WHOLE,
     .doc = "Names for the values in array rows."},
    {MIXED(predict_body, instances, FORM_LIST),
     .doc = "The same as rows, as TensorFlow Serving's clients send them."},
    {MIXED(predict_body, dataframe_records, FORM_LIST),
     .doc = "The same as rows, as MLflow's clients send them."},
    {MIXED(predict_body, dataframe_split, FORM_OBJECT),
     .doc = "Rows as \"columns\" and \"data\", as MLflow's clients send them."},
    {TEXT(predict_body, dataset), .doc = "Predict for a stored dataset instead."},
    {0},
};

static status split_names(exchange *ex, const char *list, dictionary *names) {
    uint32_t id;
    span name;
    for (span rest = list ? span_of(list) : (span){0}; span_split(&rest, ',', &name);)
        if (span_trim(name).size)
            TRY(dictionary_add(&ex->cx, names, &ex->memory, span_trim(name), &id));
    return OK;
}

/* A sparse column is left out, since it has no single cell to return. */
static status add_source_names(exchange *ex, const row_source *source, dictionary *names) {
    uint32_t id;
    for (size_t j = 0; j + source->sparse < source->names.count; j++)
        TRY(dictionary_add(&ex->cx, names, &ex->memory, source->names.texts[j], &id));
    return OK;
}

static status name_kept_columns(exchange *ex, const dictionary *names, prediction *p) {
    p->kept_count = names->count;
    p->kept = TRY_NEW(&ex->cx, &ex->memory, kept_column, names->count);
    for (size_t k = 0; k < names->count; k++)
        p->kept[k].name = dictionary_text(names, k);
    return OK;
}

/* The model's inputs, then the kept columns and the id's, if they are not among them. */
static status wanted_keys(exchange *ex, const prediction *p, const dictionary *kept, dictionary *out) {
    const dictionary *inputs = &p->pipeline->inputs.schema.names;
    const char *id_name = ((const predict_query *)ex->query)->id;
    *out = kept->count || id_name ? (dictionary){0} : *inputs;
    if (!kept->count && !id_name)
        return OK;
    uint32_t id;
    TRY(dictionary_reserve(&ex->cx, out, &ex->memory, inputs->count + kept->count + 1));
    TRY(dictionary_adopt(&ex->cx, out, &ex->memory, inputs->texts, inputs->count));
    for (size_t k = 0; k < kept->count; k++)
        if (dictionary_match(inputs, kept->texts[k]) == NOT_FOUND)
            TRY(dictionary_add(&ex->cx, out, &ex->memory, kept->texts[k], &id));
    if (id_name && dictionary_match(inputs, span_of(id_name)) == NOT_FOUND)
        TRY(dictionary_add(&ex->cx, out, &ex->memory, span_of(id_name), &id));
    /* Indexing every name again would cost more than a row's prediction, and a lone id is quick to scan. */
    out->folded = kept->count ? NULL : inputs->folded;
    return out->folded ? OK : dictionary_index_case(&ex->cx, out, &ex->memory);
}

static status read_source(exchange *ex, const row_source *source, const dictionary *kept, prediction *p) {
    size_t cell_columns = kept->count * sizeof(cell) / sizeof(double);
    TRY(prediction_check_size(ex, p, source->rows, p->pipeline->inputs.schema.count + cell_columns));
    TRY(columns_read(&ex->cx, source, &ex->memory, &p->given));
    p->source = source;
    p->faults = source->faults;
    const cell *cells;
    if (kept->count)
        TRY(source_pick(&ex->cx, source, kept, "keep", &ex->memory, &cells));
    for (size_t k = 0; k < kept->count; k++)
        p->kept[k].cells = cells + k * source->rows;
    return OK;
}

static status read_dataset(exchange *ex, const char *ref, prediction *p, recording *r) {
    const entry *dataset;
    TRY(exchange_require(ex, SCOPE_READ));
    TRY(repository_open(&ex->cx, &exchange_engine(ex)->datasets, ref, &ex->memory, &dataset));
    p->given = *(const table *)dataset->value;
    r->request.dataset = dataset->info.id;
    if (p->options.nulls_bad_rows)
        p->faults = TRY_NEW(&ex->cx, &ex->memory, row_fault, p->given.rows);
    for (kept_column *k = p->kept; k < p->kept + p->kept_count; k++)
        TRY(table_find(&ex->cx, &p->given, k->name, "keep", &k->stored));
    return OK;
}

static status read_rows(exchange *ex, read_options *options, row_source *source, prediction *p,
                        recording *r) {
    const predict_query *q = ex->query;
    dictionary kept = {0}, wanted;
    cJSON *others;
    predict_body body = {0};
    options->like = &p->pipeline->inputs.schema;
    options->predicting = true;
    options->marks_faults = p->options.nulls_bad_rows;
    TRY(table_body_prepare(ex, options));
    TRY(split_names(ex, q->keep, &kept));
    TRY(wanted_keys(ex, p, &kept, &wanted));
    TRY(source_open(&ex->cx, ex->body, options, q->keep_all ? NULL : &wanted, &ex->memory, source, &others));
    if (q->keep_all)
        TRY(add_source_names(ex, source, &kept));
    TRY(name_kept_columns(ex, &kept, p));
    if (others)
        TRY(params_parse(&ex->cx, body_params, others, &ex->memory, &body));
    if (!source->scan == !body.dataset)
        return fail_at(&ex->cx, "rows", "Send either {\"rows\": [...]} or {\"dataset\": NAME}.");
    return body.dataset ? read_dataset(ex, body.dataset, p, r) : read_source(ex, source, &kept, p);
}

static status predict(exchange *ex) {
    const predict_query *q = ex->query;
    const entry *loaded;
    prediction *p;
    TRY(open_model(ex, &loaded));
    TRY(prediction_start(ex, loaded, q->options, &p));
    read_options reading = q->reading;
    row_source source;
    recording r = {.id_name = q->id};
    if (q->id)
        TRY(prediction_log_require_recording(&ex->cx, &exchange_engine(ex)->predictions));
    TRY(read_rows(ex, &reading, &source, p, &r));
    TRY(prediction_run(ex, p));
    if (q->id)
        TRY(recording_prepare(ex, p, &reading, &r));
    p->source = NULL; /* a streamed reply outlives it */
    TRY(exchange_wants_csv(ex) ? prediction_reply_csv(ex, p) : prediction_reply_json(ex, p));
    if (q->id)
        TRY(recording_submit(ex, &r));
    return prediction_count(ex, loaded, p);
}

/* A short body can still name a huge dataset, or hold a compressed file. Escapes and other encodings could
 * hide the word "dataset", so a body that does not plainly start with rows must be free of them. */
static bool is_quick(exchange *ex) {
    span body = ex->body;
    const predict_query *q = ex->query;
    if (body.size > QUICK_TEXT || q->reading.encoding)
        return false;
    bool holds_only_rows = span_starts(body, "{\"rows\"")
                               ? !body_is_multipart(ex)
                               : !memmem(body.data, body.size, "\"dataset\"", 9) &&
                                     !memchr(body.data, '\\', body.size) &&
                                     text_valid_length(body) == body.size && !body_is_multipart(ex);
    return holds_only_rows && (explanations_wanted(q->options) ? explanation_is_quick : prediction_is_quick)(
                                  ex, ex->arguments[0], body.size);
}

const endpoint predict_endpoint = {
    .summary = "Predict for JSON rows, a CSV or a stored dataset.",
    .handle = predict,
    QUERY(predict_query, predict_params),
    .body = BODY_BULK,
    .body_params = body_params,
    .is_quick = is_quick,
};
