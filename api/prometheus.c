/* GET /metrics. Every label comes from a fixed list or names a live model, so a stray request adds no series.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/routes.h"
#include "api/version.h"

static void write_family(buffer *out, const char *name, const char *help) {
    buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                  strstr(name, "_total") ? "counter" : "gauge");
}

static void write_single(buffer *out, const char *name, const char *help, double value) {
    write_family(out, name, help);
    buffer_format(out, "%s %s\n", name, NUMBER_TEXT(value));
}

static void write_jobs(buffer *out, job_queue *queue) {
    job_tally tally = jobs_tally(queue);
    write_family(out, "fitd_jobs", "Jobs that have not ended.");
    for (job_status s = JOB_QUEUED; s <= JOB_RUNNING; s++)
        buffer_format(out, "fitd_jobs{status=\"%s\"} %zu\n", job_status_names[s], tally.counts[s]);
    write_family(out, "fitd_jobs_finished_total", "Jobs that have ended.");
    for (job_status s = JOB_SUCCEEDED; s <= JOB_CANCELLED; s++)
        buffer_format(out, "fitd_jobs_finished_total{status=\"%s\"} %zu\n", job_status_names[s],
                      tally.counts[s]);
    write_single(out, "fitd_job_run_seconds_total", "Time that the ended jobs ran for.", tally.run_seconds);
    write_single(out, "fitd_job_queue_oldest_seconds", "How long the oldest queued job has waited.",
                 tally.longest_wait);
}

static void write_tasks(buffer *out, job_queue *queue) {
    dispatch_tally tally = dispatch_count(queue);
    write_family(out, "fitd_tasks", "Tasks for workers.");
    buffer_format(out, "fitd_tasks{status=\"queued\"} %zu\nfitd_tasks{status=\"running\"} %zu\n", tally.free,
                  tally.running);
    write_single(out, "fitd_tasks_finished_total", "Outcomes that workers have handed in.",
                 (double)tally.finished);
    write_single(out, "fitd_queue_up", "1 while NATS can be used.", tally.connected);
}

static void write_prediction_log(buffer *out, const prediction_log *log) {
    write_single(out, "fitd_prediction_records_total", "Records written to the prediction log.",
                 (double)atomic_load(&log->recorded));
    write_single(out, "fitd_prediction_records_dropped_total",
                 "Records that the log could not take, or a shadow could not make.",
                 (double)atomic_load(&log->dropped));
    write_single(out, "fitd_prediction_records_evicted_total",
                 "Records deleted early, to keep the log within --max-predictions.",
                 (double)atomic_load(&log->evicted));
}

/* Models' names are not for a token that may only predict. */
static bool lists_models(exchange *ex) {
    return exchange_scope(ex) >= SCOPE_READ && atomic_load(&exchange_engine(ex)->drift.has_traffic);
}

/* If the store cannot be read, the other series still matter, so these are only cut short. */
static void write_models(exchange *ex, drift_watch *watch) {
    buffer *out = &ex->reply;
    BUFFER(list, &ex->cx);
    status_ignore(drift_watch_list(&ex->cx, watch, &list));
    const model_traffic *models = (const model_traffic *)list.data;
    size_t count = list.size / sizeof *models;
    write_family(out, "fitd_predictions_total", "Rows that a live version has predicted.");
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "fitd_predictions_total{model=\"%s\"} %zu\n", models[i].version.id,
                      models[i].rows);
    write_family(out, "fitd_model_drift",
                 "How many of a live version's inputs have drifted in the last 24 hours.");
    for (size_t i = 0; i < count; i++)
        if (!isnan(models[i].drifted_inputs))
            buffer_format(out, "fitd_model_drift{model=\"%s\"} %.0f\n", models[i].version.id,
                          models[i].drifted_inputs);
    write_single(out, "fitd_drift_uncounted_rows_total",
                 "Predicted rows left out of drift for lack of memory.",
                 (double)atomic_load(&watch->uncounted_rows));
}

static double resident_bytes(void) {
    char line[128] = "", *second;
    FILE *file = fopen("/proc/self/statm", "re");
    bool read = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    return read && (second = strchr(line, ' ')) ? strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) : NAN;
}

static double processor_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static status write_process(exchange *ex) {
    service *s = ex->service;
    engine *core = exchange_engine(ex);
    buffer *out = &ex->reply;
    ex->content_type = "text/plain; version=0.0.4; charset=utf-8";
    write_family(out, "fitd_build_info", "Always 1.");
    buffer_format(out, "fitd_build_info{version=\"%s\"} 1\n", fitd_version);
    traffic_write(&s->traffic, out);
    write_single(out, "fitd_http_connections", "Open connections.", (double)atomic_load(&s->connections));
    write_single(out, "fitd_http_requests_waiting",
                 "Requests that are with another thread, or waiting for a job.",
                 (double)atomic_load(&s->deferred) - ex->is_brief); /* not this request itself */
    write_jobs(out, &core->jobs);
    if (core->jobs.dispatcher)
        write_tasks(out, &core->jobs);
    bool trains = !core->jobs.dispatcher || core->options.cluster.trains;
    write_single(out, "fitd_workers", "Threads that run jobs.", trains ? (double)core->options.workers : 0);
    write_prediction_log(out, &core->predictions);
    write_single(out, "fitd_memory_used_bytes", "Charged to the budget, caches included.",
                 (double)budget_in_use(&core->budget));
    write_single(out, "fitd_memory_limit_bytes", "The budget.", (double)core->budget.limit);
    write_single(out, "fitd_tokens_file_broken",
                 "1 while the token file is unusable, and older tokens apply.",
                 atomic_load(&s->tokens_broken));
    write_single(out, "process_resident_memory_bytes", "Resident memory.", resident_bytes());
    write_single(out, "process_cpu_seconds_total", "Processor time used.", processor_seconds());
    return OK;
}

static status prometheus(exchange *ex) {
    if (ex->is_brief)
        write_models(ex, &exchange_engine(ex)->drift);
    return write_process(ex);
}

/* The models' series need the store, and so the lookup pool. It still answers when the request pool is
 * swamped. */
static bool is_quick(exchange *ex) {
    ex->is_brief = lists_models(ex);
    return !ex->is_brief;
}

const endpoint prometheus_endpoint = {
    .summary = "Request, job, model and memory series in Prometheus's text format.",
    .handle = prometheus,
    .is_quick = is_quick};
