/* GET /v1/models/{ref}/drift */
#include "api/evaluation/judged_rows.h"
#include "core/monitor/drift_report.h"
#include "core/monitor/time_window.h"

typedef struct {
    const char *dataset;
    int64_t since_ms; /* 0 if not given */
} drift_query;

static const param_spec drift_params[] = {
    {TEXT(drift_query, dataset),
     .doc = "Compare this dataset with the training rows. Without it, the rows that the model was asked to "
            "predict are compared."},
    {"since", .offset = offsetof(drift_query, since_ms), .forms = FORM_TEXT | FORM_NULL,
     .parse = time_window_parse_since,
     .doc = "Only rows predicted from this date or time on, in UTC unless it has an offset. By default, the "
            "last 24 hours."},
    {0},
};

static status refuse_without_reference(exchange *ex, const judgement *j, const char *remedy) {
    if (!evaluation_set_dataset(j->model, false))
        remedy = ", and it was imported without those rows. To watch for drift, train a model on them here.";
    return fail(&ex->cx, E_CONFLICT, "%s was stored with no histograms of its training rows%s",
                j->entry->info.id, remedy);
}

/* For a model of release 0.1.0, or one that another library trained. */
static status rebuild_reference(exchange *ex, const judgement *j, drift_reference *out) {
    const char *ref = evaluation_set_dataset(j->model, false);
    const entry *dataset;
    evaluation_set training;
    status found = ref ? repository_open(&ex->cx, &exchange_engine(ex)->datasets, ref, &ex->memory, &dataset)
                       : E_NOT_FOUND;
    if (found == OK)
        found = evaluation_set_of_part(&ex->cx, j->model, dataset->value, false, &ex->memory, &training);
    if (found == E_NOT_FOUND || found == E_CONFLICT)
        return refuse_without_reference(ex, j,
                                        ", and those rows are not here. Upload them and train it again.");
    TRY(found);
    TRY(rows_ascending(&ex->cx, training.rows, training.data->rows, &ex->memory, &training.rows));
    return drift_reference_fit(&ex->cx, &j->model->pipeline, training.data, training.rows, NULL,
                               &j->model->held_out, &ex->memory, out);
}

static bool is_version_of(const char *id, const char *name) {
    return id && span_starts(span_of(id), name) && id[strlen(name)] == '@';
}

static status compare_dataset(exchange *ex, const judgement *j, const char *ref) {
    ctx *cx = &ex->cx;
    const pipeline *p = &j->model->pipeline;
    const entry *dataset;
    TRY(repository_open(cx, &exchange_engine(ex)->datasets, ref, &ex->memory, &dataset));
    drift_reference reference = j->model->drift;
    if (!reference.histograms)
        TRY(rebuild_reference(ex, j, &reference));
    table bound;
    TRY(inputs_bind(cx, &p->inputs, dataset->value, &ex->memory, &bound));
    drift_report report = {&reference, &p->inputs, .given = dataset->value, .bound = &bound};
    report.holds_training_rows = is_version_of(evaluation_set_dataset(j->model, false), dataset->info.name);
    TRY(drift_count_table(cx, &reference, p, &bound, &ex->memory, &report.current));
    json_set_text(j->document, "dataset", dataset->info.id);
    return drift_describe(cx, &report, j->document);
}

static void set_time(cJSON *object, const char *key, double seconds) {
    char scratch[CELL_TEXT_SIZE];
    json_set_text(object, key, column_text(&(column){.type = COLUMN_DATE}, seconds, scratch).data);
}

static status compare_traffic(exchange *ex, const judgement *j, int64_t since_ms) {
    double since = since_ms ? (double)since_ms / 1000 : (double)time(NULL) - DEFAULT_DRIFT_SECONDS;
    if (!j->model->drift.histograms)
        return refuse_without_reference(
            ex, j,
            ", so its traffic is not counted. Train it again, or upload recent rows and ask with ?dataset=.");
    drift_report report = {&j->model->drift, &j->model->pipeline.inputs};
    TRY(drift_watch_sum(&ex->cx, &exchange_engine(ex)->drift, j->entry, since, &ex->memory, &report.current));
    if (report.current.rows) {
        set_time(j->document, "first_at", floor(report.current.first_at));
        set_time(j->document, "last_at", ceil(report.current.last_at));
    }
    return drift_describe(&ex->cx, &report, j->document);
}

static status model_drift(exchange *ex) {
    const drift_query *q = ex->query;
    if (q->dataset && q->since_ms)
        return fail_at(&ex->cx, "since", "since chooses among live predictions. Drop it, or drop ?dataset=.");
    judgement j;
    TRY(judgement_start(ex, &j));
    json_set_text(j.document, "on", q->dataset ? "dataset" : "live");
    TRY(q->dataset ? compare_dataset(ex, &j, q->dataset) : compare_traffic(ex, &j, q->since_ms));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_drift_endpoint = {
    .summary = "Which inputs have moved since training, in a dataset or in the rows that were predicted.",
    .handle = model_drift,
    QUERY(drift_query, drift_params)};
