/* GET /v1/models/{ref}/drift */
#include "api/monitor/live_rows.h"
#include "core/monitor/drift_report.h"
#include "core/monitor/drift_watch.h"

typedef struct {
    const char *dataset;
    time_window window;
    param_value by;
} drift_query;

static const param_spec drift_params[] = {
    {TEXT(drift_query, dataset),
     .doc = "Compare this dataset with the training rows. Without it, live predictions are compared: with no "
            "since or by, those of the 24 hours before until, or before now."},
    {GROUP(drift_query, window, time_window_params)},
    {MIXED(drift_query, by, FORM_WORD | FORM_NULL), .words = WORDS("day", "week"),
     .doc =
         "On live: also judge each day or week that had traffic, in UTC, under \"periods\". With no since, "
         "all that is kept is covered."},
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

typedef struct period_counts {
    int64_t start_ms;
    drift_counts counts;
    struct period_counts *next;
} period_counts;

typedef struct {
    param_value by;
    arena *keep;
    drift_counts total;
    period_counts *periods; /* oldest first; a list will do, since only 90 days are kept */
} traffic_sums;

static status add_traffic(ctx *cx, const drift_counts *counts, void *argument) {
    traffic_sums *t = argument;
    if (!drift_counts_merge(&t->total, counts) || !param_is_set(t->by))
        return OK;
    int64_t start_ms = period_start((int64_t)(counts->last_at * 1000), t->by.word);
    period_counts **link = &t->periods;
    while (*link && (*link)->start_ms < start_ms)
        link = &(*link)->next;
    if (!*link || (*link)->start_ms != start_ms) {
        period_counts *added = TRY_NEW(cx, t->keep, period_counts, 1);
        *added = (period_counts){start_ms, .next = *link};
        TRY(drift_counts_make(cx, counts->slots, t->keep, &added->counts));
        *link = added;
    }
    drift_counts_merge(&(*link)->counts, counts);
    return OK;
}

static drift_window window_of(const drift_query *q) {
    drift_window w = {(double)q->window.since_ms / 1000, (double)time_window_end(q->window) / 1000,
                      (double)time(NULL)};
    if (!q->window.since_ms && !param_is_set(q->by))
        w.since = MIN(w.until, w.now) - DEFAULT_DRIFT_SECONDS;
    return w;
}

static status describe_periods(ctx *cx, const judgement *j, const period_counts *periods) {
    json_set(j->document, "periods", cJSON_CreateArray());
    for (const period_counts *p = periods; p; p = p->next) {
        drift_report report = {&j->model->drift, &j->model->pipeline.inputs, p->counts,
                               .verdicts_only = true};
        TRY(drift_describe(cx, &report, period_append(j->document, p->start_ms)));
    }
    return OK;
}

static status compare_traffic(exchange *ex, const judgement *j, const drift_query *q) {
    ctx *cx = &ex->cx;
    if (!j->model->drift.histograms)
        return refuse_without_reference(
            ex, j,
            ", so its traffic is not counted. Train it again, or upload recent rows and ask with ?dataset=.");
    traffic_sums t = {q->by, &ex->memory};
    TRY(drift_counts_make(cx, j->model->drift.slots, t.keep, &t.total));
    TRY(drift_watch_visit(cx, &exchange_engine(ex)->drift, j->entry, window_of(q), add_traffic, &t));
    if (t.total.rows) {
        set_time(j->document, "first_at", floor(t.total.first_at));
        set_time(j->document, "last_at", ceil(t.total.last_at));
    }
    drift_report report = {&j->model->drift, &j->model->pipeline.inputs, t.total};
    TRY(drift_describe(cx, &report, j->document));
    return param_is_set(q->by) ? describe_periods(cx, j, t.periods) : OK;
}

static status check_query(ctx *cx, const drift_query *q) {
    const char *live_option = q->window.since_ms ? "since" : q->window.until_ms ? "until" : "by";
    if (q->dataset && (time_window_is_bounded(q->window) || param_is_set(q->by)))
        return fail_at(cx, live_option, "%s applies to live predictions. Drop it, or drop ?dataset=.",
                       live_option);
    return time_window_check(cx, q->window, true);
}

static status model_drift(exchange *ex) {
    const drift_query *q = ex->query;
    TRY(check_query(&ex->cx, q));
    judgement j;
    TRY(judgement_start(ex, &j));
    json_set_text(j.document, "on", q->dataset ? "dataset" : "live");
    TRY(q->dataset ? compare_dataset(ex, &j, q->dataset) : compare_traffic(ex, &j, q));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_drift_endpoint = {
    .summary = "Which inputs have moved since training, in a dataset or in the rows that were predicted.",
    .handle = model_drift,
    QUERY(drift_query, drift_params)};
