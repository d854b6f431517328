/* Taking tasks from the queue, and keeping NATS and the writer told of them. */
#include "server/worker.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/version.h"
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/memory/pages.h"
#include "core/base/memory/resident.h"

/* Each tick reports on every task in hand, so it is also how soon a cancel takes effect. */
enum { TICK_MILLISECONDS = 200, PAUSE_MICROSECONDS = 250000, RUNNERS_FOR_FAIRNESS = 2 };

static const double FETCH_SECONDS = 0.5, PUT_BACK_SECONDS = 0.5, CROWDED_SECONDS = 30, SPARE_SECONDS = 2;

/* With the lock. Leaves out `except`, which may be NULL. */
static size_t threads_in_use(const worker *w, const runner *except) {
    size_t count = 0;
    for (const runner *r = w->runners; r < w->runners + w->runner_count; r++)
        count += r != except && r->message ? 1 + atomic_load(&r->control.helpers) : 0;
    return count;
}

/* `message` is NULL for none. Returns the one from before. */
static broker_message *set_task(runner *r, const task *t, broker_message *message) {
    worker *w = r->worker;
    LOCK(&w->lock);
    SWAP(r->message, message);
    r->source.task = *t;
    r->task_id = t->id;
    r->handing_in = false;
    atomic_store(&r->control.cancelled, atomic_load(&w->stopping));
    size_t busy = 0;
    for (size_t i = 0; i < w->runner_count; i++)
        busy += w->runners[i].message != NULL;
    for (size_t i = 0; i < w->runner_count; i++)
        w->runners[i].had_company = busy > 1 || (w->runners[i].had_company && &w->runners[i] != r);
    pool_limit_helpers(w->pool, (unsigned)(w->options.threads - MIN(w->options.threads, busy)));
    return message;
}

void runner_abandon(runner *r) {
    broker_put_back(set_task(r, &(task){0}, NULL), 0);
}

bool runner_blames_crowding(runner *r) {
    LOCK(&r->worker->lock);
    if (r->had_company)
        r->worker->crowded_until = clock_seconds() + CROWDED_SECONDS;
    return r->had_company;
}

status runner_hand_in(ctx *cx, runner *r, const task_outcome *outcome) {
    char path[64];
    text_format(path, sizeof path, "/v1/tasks/%zu/outcome", r->source.task.id);
    BUFFER(body, cx);
    BUFFER(reply, cx);
    TRY(task_outcome_save(cx, outcome, &body));
    {
        LOCK(&r->worker->lock);
        r->handing_in = true;
    }
    bool insists = cx->control != NULL; /* only a cancel could end the tries */
    status sent = (insists ? writer_insist : writer_call)(cx, &r->client, path, buffer_span(&body), &reply);
    if (sent == OK)
        broker_finish(set_task(r, &(task){0}, NULL));
    return sent;
}

static status claim(ctx *cx, runner *r, span offer, bool beside, task *out, bool *keep_offer) {
    const worker *w = r->worker;
    double number;
    if (!number_read(offer, &number) || !(number >= 1 && number <= 0x1p53))
        return OK;
    SCRATCH(tmp, cx);
    const char *path;
    cJSON *reply;
    TRY(arena_format(cx, tmp, &path,
                     "/v1/tasks?offer=%.0f&name=%s&version=%s&threads=%zu&memory=%zu&beside=%s", number,
                     w->escaped_name, fitd_version, MIN(w->options.threads, POOL_MAX_WIDTH),
                     MIN(w->options.memory, (size_t)1 << 53), beside ? "true" : "false"));
    TRY(writer_post(cx, &r->client, path, tmp, &reply));
    *keep_offer = cJSON_IsTrue(json_get(reply, "keep_offer"));
    const cJSON *granted = json_get(reply, "task");
    return cJSON_IsObject(granted) ? params_parse(cx, task_params, granted, tmp, out) : OK;
}

/* The first runner always wants a task, once the others leave it a thread. Each of those goes on for as long
 * as the reason for which it was woken holds. */
static appetite review_appetite(runner *r, bool found_nothing) {
    worker *w = r->worker;
    LOCK(&w->lock);
    size_t others = threads_in_use(w, r);
    bool full = others >= w->options.threads || (others && clock_seconds() < w->crowded_until);
    if (r == w->runners)
        r->appetite = full ? TAKE_NOTHING : TAKE_ANY;
    else if (found_nothing || clock_seconds() < w->crowded_until || (full && r->appetite == TAKE_ANY))
        r->appetite = TAKE_NOTHING;
    return atomic_load(&w->stopping) ? TAKE_NOTHING : r->appetite;
}

bool runner_take_task(runner *r) {
    appetite wanted = review_appetite(r, false);
    if (wanted == TAKE_NOTHING)
        return false;
    ctx cx = {.budget = &r->worker->budget};
    memory_account own = {0};
    USE_ACCOUNT(&own);
    broker_message *message;
    bool usable =
        broker_log_change(&cx, broker_fetch(&cx, &r->broker, FETCH_SECONDS, &message), &r->queue_failing);
    task granted = {0};
    bool keep_offer = false;
    if (message) {
        status claimed =
            claim(&cx, r, broker_contents(message), wanted == TAKE_FOR_FAIRNESS, &granted, &keep_offer);
        keep_offer |= !broker_log_change(&cx, claimed, &r->writer_failing);
    }
    if (granted.id) {
        set_task(r, &granted, message);
        return true;
    }
    if (keep_offer)
        broker_put_back(message, PUT_BACK_SECONDS);
    else if (message)
        broker_finish(message);
    review_appetite(r, !message || keep_offer);
    if (keep_offer || !usable)
        usleep(PAUSE_MICROSECONDS);
    return true;
}

/* False if the worker is stopping. */
static bool wait_for_appetite(runner *r) {
    worker *w = r->worker;
    LOCK(&w->lock);
    while (r->appetite == TAKE_NOTHING && !atomic_load(&w->stopping))
        pthread_cond_wait(&w->changed, &w->lock);
    return !atomic_load(&w->stopping);
}

static void *run_tasks(void *argument) {
    runner *r = argument;
    pthread_setname_np(pthread_self(), "fitd-runner");
    while (wait_for_appetite(r)) {
        runner_take_task(r);
        while (r->source.task.id)
            runner_run_job(r);
    }
    broker_close(&r->broker);
    writer_client_close(&r->client);
    return NULL;
}

static size_t task_in_hand(runner *r) {
    LOCK(&r->worker->lock);
    return r->task_id;
}

/* A task is extended only while the writer can be reached, since its outcome could not be sent otherwise.
 * Returns whether the writer asks for another task to be taken. */
static bool report(worker *w, writer_client *client, runner *r) {
    size_t id = task_in_hand(r);
    if (!id)
        return false;
    ctx cx = {.budget = &w->budget};
    memory_account own = {0};
    USE_ACCOUNT(&own);
    SCRATCH(tmp, &cx);
    char path[96];
    text_format(path, sizeof path, "/v1/tasks/%zu/progress?progress=%.4f", id,
                atomic_load(&r->control.progress));
    cJSON *reply;
    status result = writer_post(&cx, client, path, tmp, &reply);
    LOCK(&w->lock);
    if (r->task_id == id && result == OK)
        broker_extend(r->message);
    else if (r->task_id == id && !r->handing_in && result != E_BUSY && result != E_MEMORY)
        atomic_store(&r->control.cancelled, true);
    return result == OK && cJSON_IsTrue(json_get(reply, "take_another"));
}

/* Wakes one more runner if there is a reason to. Threads count as idle if they were at the last tick too. */
static void wake_runner(worker *w, bool asked, bool *had_idle_threads) {
    LOCK(&w->lock);
    size_t in_use = threads_in_use(w, NULL);
    bool idle = in_use < w->options.threads, lasting = idle && (*had_idle_threads || !in_use);
    *had_idle_threads = idle;
    runner *sleeper = NULL;
    for (runner *r = w->runners + w->runner_count; r-- > w->runners;) {
        if (r->appetite != TAKE_NOTHING && !r->message)
            return; /* it is looking for a task already */
        sleeper = r->appetite == TAKE_NOTHING && (lasting || r != w->runners) ? r : sleeper;
    }
    if (!sleeper || !(asked || lasting) || (in_use && clock_seconds() < w->crowded_until))
        return;
    sleeper->appetite = lasting ? TAKE_ANY : TAKE_FOR_FAIRNESS;
    pthread_cond_broadcast(&w->changed);
}

static void tick_until_stopped(worker *w, int stop_event) {
    writer_client client = {&w->options.writer};
    bool had_idle_threads = false;
    while (poll(&(struct pollfd){.fd = stop_event, .events = POLLIN}, 1, TICK_MILLISECONDS) <= 0) {
        bool asked = false;
        for (size_t i = 0; i < w->runner_count; i++)
            asked |= report(w, &client, &w->runners[i]);
        wake_runner(w, asked, &had_idle_threads);
        pages_trim(SPARE_SECONDS);
        resident_tend();
    }
    writer_client_close(&client);
    log_line(LOG_INFO, "Stopping. Unfinished tasks go back to the queue.");
}

static status start_runners(ctx *cx, worker *w) {
    LOCK(&w->lock);
    while (w->runner_count < MIN(w->options.threads + RUNNERS_FOR_FAIRNESS, MAX_RUNNERS)) {
        runner *r = &w->runners[w->runner_count];
        *r = (runner){.worker = w,
                      .broker = {&w->options.queue, CHANNEL_TASKS},
                      .client = {&w->options.writer},
                      .appetite = r == w->runners ? TAKE_ANY : TAKE_NOTHING};
        if (pthread_create(&r->thread, NULL, run_tasks, r) != 0)
            return fail(cx, E_INTERNAL, "Cannot start the worker's threads.");
        w->runner_count++;
    }
    return OK;
}

static void stop_runners(worker *w) {
    {
        LOCK(&w->lock);
        atomic_store(&w->stopping, true);
        for (size_t i = 0; i < w->runner_count; i++)
            atomic_store(&w->runners[i].control.cancelled, true);
        pthread_cond_broadcast(&w->changed);
    }
    for (size_t i = 0; i < w->runner_count; i++)
        pthread_join(w->runners[i].thread, NULL);
}

static bool evict_table(void *tables, size_t shortfall, bool evicts_hot) {
    return cache_evict(tables);
}

status worker_run(ctx *cx, worker_options options, int stop_event) {
    static worker only;
    worker *w = &only;
    SCRATCH(tmp, cx);
    w->options = options;
    w->budget = (budget){
        .limit = options.memory, .uncharged = &json_bytes_held, .reclaim = evict_table, .owner = &w->tables};
    resident_watch(&w->budget, options.threads);
    pthread_cond_init(&w->changed, NULL);
    TRY(writer_clients_start(cx, &options.writer));
    TRY(writer_escape(cx, options.name, tmp, &w->escaped_name));
    unsigned width = (unsigned)options.threads;
    TRY(pool_start(cx, (pool_options){"fitd-worker", width, width, .background = true}, &w->pool));
    status started = start_runners(cx, w);
    if (started == OK) {
        log_line(LOG_INFO, "fitd %s is working as \"%s\" (%zu threads, %zu MiB)", fitd_version, options.name,
                 options.threads, options.memory / MIB);
        tick_until_stopped(w, stop_event);
    }
    stop_runners(w);
    pool_stop(w->pool);
    while (cache_evict(&w->tables)) {
    }
    writer_clients_stop();
    return started;
}
