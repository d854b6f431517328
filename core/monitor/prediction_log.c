#include "core/monitor/prediction_log.h"

#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/monitor/replica_records.h"
#include "core/store/heartbeat.h"

/* How often an idle log looks for expired records. */
static const double TRIM_SECONDS = 1;

/* What writing needs beside the queue: a block, and lists of batches and versions. It is outside the shared
 * budget, so that a large job cannot make the log drop records that it has already taken. */
static const size_t WRITING_MEMORY = 256 * MIB;

typedef struct queued_batch {
    prediction_batch batch; /* first, so that a pointer to it is a pointer to this */
    struct queued_batch *earlier;
    size_t bytes, place; /* its place in the order of arrival, while it is being written */
    double contents[];   /* the outputs, and then the ids */
} queued_batch;

typedef struct pending_drop {
    dropped_records records;
    struct pending_drop *next;
} pending_drop;

status prediction_log_require(ctx *cx, const prediction_log *log) {
    return log->db ? OK
                   : fail(cx, E_CONFLICT,
                          "This fitd is read-only, as a replica or with models from files, so it has no "
                          "prediction log. Send requests with ?on=live to the writer, and those with ?id= "
                          "too, unless a replica has --queue.");
}

status prediction_log_require_recording(ctx *cx, const prediction_log *log) {
    return log->outbox ? OK : prediction_log_require(cx, log);
}

int64_t prediction_log_oldest_ms(const prediction_log *log) {
    return heartbeat_clock() - (int64_t)(log->keep_days * DAY_MS);
}

/* Needs the lock. */
static pending_drop *find_drop(const prediction_log *log, const version_info *version) {
    pending_drop *drop = log->drops;
    while (drop && !version_is_same(&drop->records.version, version))
        drop = drop->next;
    return drop;
}

static void remember_drop(prediction_log *log, const dropped_records *more) {
    LOCK(&log->lock);
    pending_drop *drop = find_drop(log, &more->version);
    if (drop) {
        drop->records.count += more->count;
        drop->records.first_ms = MIN(drop->records.first_ms, more->first_ms);
        drop->records.last_ms = MAX(drop->records.last_ms, more->last_ms);
    } else if ((drop = malloc(sizeof *drop))) {
        *drop = (pending_drop){*more, log->drops};
        log->drops = drop;
    }
}

void prediction_log_count_dropped(prediction_log *log, const version_info *version, int64_t at_ms,
                                  size_t count) {
    atomic_fetch_add(&log->dropped, count);
    remember_drop(log, &(dropped_records){*version, at_ms, at_ms, count});
}

static void free_batch(prediction_log *log, queued_batch *q) {
    budget_give(log->budget, q->bytes);
    free(q);
}

static queued_batch *copy_batch(prediction_log *log, const prediction_batch *b) {
    size_t values = b->count * b->width, bytes = sizeof(queued_batch) + values * sizeof(double) + b->ids.size;
    if (!budget_take(log->budget, bytes))
        return NULL;
    queued_batch *q = malloc(bytes);
    if (!q) {
        budget_give(log->budget, bytes);
        return NULL;
    }
    *q = (queued_batch){*b, .bytes = bytes};
    q->batch.outputs = copy_bytes(q->contents, b->outputs, values * sizeof(double));
    q->batch.ids.data = copy_bytes(q->contents + values, b->ids.data, b->ids.size);
    return q;
}

/* A queue that is not yet full takes a batch of any size. Gives the bytes now queued, or 0 if it was full. */
static size_t enqueue(prediction_log *log, queued_batch *q) {
    LOCK(&log->lock);
    if (log->queued_bytes >= log->budget->limit / QUEUE_SHARE)
        return 0;
    q->earlier = log->newest;
    log->newest = q;
    return log->queued_bytes += q->bytes;
}

void prediction_log_submit(prediction_log *log, const prediction_batch *b) {
    if (!b->count)
        return;
    queued_batch *q = copy_batch(log, b);
    size_t queued = q ? enqueue(log, q) : 0;
    if (!queued)
        prediction_log_count_dropped(log, &b->version, b->at_ms, b->count);
    if (!queued && q)
        free_batch(log, q);
    if (queued > log->budget->limit / QUEUE_SHARE / 4)
        prediction_log_tend(log);
}

/* By version, and then oldest first. */
static int compare_batches(const void *a, const void *b) {
    const queued_batch *first = *(const queued_batch *const *)a, *second = *(const queued_batch *const *)b;
    int order = strcmp(first->batch.version.id, second->batch.version.id);
    return order ? order : (first->place > second->place) - (first->place < second->place);
}

/* Batches that have gone are emptied, so that they are not sent again if the rest has to be. */
static status send_queued(ctx *cx, prediction_log *log, const prediction_batch **batches, size_t count,
                          const pending_drop *drops) {
    size_t sent;
    status result = outbox_send_predictions(cx, log->outbox, batches, count, &sent);
    for (size_t i = 0; i < sent; i++) {
        atomic_fetch_add(&log->recorded, batches[i]->count);
        ((queued_batch *)batches[i])->batch.count = 0;
    }
    for (; result == OK && drops; drops = drops->next)
        result = outbox_send_drops(cx, log->outbox, &drops->records);
    return result;
}

static status store_queued(ctx *cx, prediction_log *log, queued_batch *newest, const pending_drop *drops) {
    SCRATCH(tmp, cx);
    size_t count = 0;
    for (const queued_batch *q = newest; q; q = q->earlier)
        count++;
    const prediction_batch **batches = TRY_RAW(cx, tmp, const prediction_batch *, count);
    size_t place = count;
    for (queued_batch *q = newest; q; q = q->earlier) {
        q->place = --place;
        batches[place] = &q->batch;
    }
    qsort(batches, count, sizeof *batches, compare_batches);
    if (log->outbox)
        return send_queued(cx, log, batches, count, drops);
    /* A version that is new to the log may have been deleted while its records were queued. */
    TRY_TRANSACTION(t, cx, log->db, DEFERRED);
    TRY(prediction_records_add(cx, &t, batches, count, &log->sweep_due));
    for (; drops; drops = drops->next)
        TRY(prediction_records_add_drop(cx, &t, &drops->records, &log->sweep_due));
    return transaction_commit(cx, &t);
}

static void put_back(prediction_log *log, queued_batch *newest) {
    LOCK(&log->lock);
    queued_batch **end = &log->newest;
    while (*end)
        end = &(*end)->earlier;
    *end = newest;
}

static void release_batches(prediction_log *log, queued_batch *q, bool stored) {
    size_t bytes = 0;
    for (queued_batch *earlier; q; q = earlier) {
        earlier = q->earlier;
        bytes += q->bytes;
        if (stored)
            atomic_fetch_add(&log->recorded, q->batch.count);
        else
            prediction_log_count_dropped(log, &q->batch.version, q->batch.at_ms, q->batch.count);
        free_batch(log, q);
    }
    LOCK(&log->lock);
    log->queued_bytes -= bytes;
}

static void release_drops(prediction_log *log, pending_drop *drop, bool are_done_with) {
    for (pending_drop *next; drop; drop = next) {
        next = drop->next;
        if (!are_done_with)
            remember_drop(log, &drop->records);
        free(drop);
    }
}

/* Needs the write lock. Records stay queued through a failure that is likely to pass. */
static status write_queue(ctx *cx, prediction_log *log) {
    queued_batch *batches = NULL;
    pending_drop *drops = NULL;
    {
        LOCK(&log->lock);
        SWAP(batches, log->newest);
        SWAP(drops, log->drops);
    }
    if (!batches && !drops)
        return OK;
    USE_ACCOUNT(&(memory_account){0});
    ctx writing = {.budget = &(budget){.limit = WRITING_MEMORY}};
    status stored = ctx_adopt(cx, &writing, RETRY_IF_FULL(store_queued(&writing, log, batches, drops)));
    if (stored == E_BUSY || stored == E_MEMORY)
        put_back(log, batches);
    else
        release_batches(log, batches, stored == OK);
    release_drops(log, drops, stored == OK);
    log->next_trim = 0;
    return stored;
}

status prediction_log_flush(ctx *cx, prediction_log *log) {
    LOCK(&log->write_lock);
    return write_queue(cx, log);
}

static status delete_orphans(ctx *cx, prediction_log *log) {
    SCRATCH(tmp, cx);
    version_info *logged;
    size_t count;
    TRY(prediction_records_versions(cx, log->db, NULL, tmp, &logged, &count));
    for (size_t i = 0; i < count; i++) {
        version_info now;
        status found = repository_resolve(cx, log->models, logged[i].id, &now);
        TRY(found == E_NOT_FOUND ? OK : found);
        if (found != OK || !version_is_same(&now, &logged[i]))
            TRY(prediction_records_delete(cx, log->db, &logged[i]));
    }
    return OK;
}

/* Needs the write lock. */
static status sweep_if_due(ctx *cx, prediction_log *log) {
    unsigned changes = cache_changes(&log->models->cache);
    if (changes == log->swept_changes && !log->sweep_due)
        return OK;
    TRY(delete_orphans(cx, log));
    log->swept_changes = changes;
    log->sweep_due = false;
    return OK;
}

void prediction_log_sweep(prediction_log *log) {
    LOCK(&log->write_lock);
    status_ignore(sweep_if_due(&(ctx){.budget = &(budget){.limit = WRITING_MEMORY}}, log));
}

static status prune(ctx *cx, prediction_log *log) {
    TRY(sweep_if_due(cx, log));
    if (clock_seconds() < log->next_trim)
        return OK;
    log->next_trim = clock_seconds() + TRIM_SECONDS;
    size_t evicted = 0;
    status trimmed =
        prediction_records_trim(cx, log->db, prediction_log_oldest_ms(log), log->most_bytes, &evicted);
    if (evicted && atomic_fetch_add(&log->evicted, evicted) == 0)
        log_line(LOG_WARNING,
                 "The prediction log has reached --max-predictions, so its oldest records now go "
                 "before --keep-predictions is up.");
    return trimmed;
}

static void write_and_prune(void *argument) {
    prediction_log *log = argument;
    LOCK(&log->write_lock);
    ctx writing = {.budget = &(budget){.limit = WRITING_MEMORY}}, pruning = writing;
    if (log->db)
        store_tend(log->db);
    status written = write_queue(&writing, log), pruned = log->db ? prune(&pruning, log) : OK;
    status trouble = written != OK ? written : pruned;
    if (trouble != OK && trouble != log->trouble)
        log_line(LOG_WARNING, "The prediction log cannot be written: %s",
                 (written != OK ? writing : pruning).error.message);
    log->trouble = trouble;
    atomic_store(&log->busy, false);
}

void prediction_log_tend(prediction_log *log) {
    if (!log->thread || atomic_exchange(&log->busy, true))
        return;
    log->work = (pool_work){.run = write_and_prune, .argument = log};
    pool_submit(log->thread, &log->work);
}

status prediction_log_start(ctx *cx, prediction_log *log) {
    log->sweep_due = true;
    return log->db || log->outbox ? pool_start(cx, (pool_options){"fitd-log", 1, 1}, &log->thread) : OK;
}

void prediction_log_stop(prediction_log *log) {
    pool_stop(log->thread);
    ctx cx = {0};
    if (prediction_log_flush(&cx, log) != OK)
        log_line(LOG_WARNING, "The last predictions were not recorded: %s", cx.error.message);
    release_batches(log, log->newest, false);
    release_drops(log, log->drops, true);
}

status prediction_log_read(ctx *cx, prediction_log *log, const version_info *version, size_t width,
                           pairs_request request, arena *keep, stored_pairs *out) {
    TRY(prediction_log_require(cx, log));
    status_ignore(prediction_log_flush(cx, log)); /* what is stored can be read on a full disk too */
    time_window *window = &request.window;
    window->since_ms = MAX(window->since_ms, prediction_log_oldest_ms(log));
    TRY(outcome_records_read(cx, log->db, version, width, request, keep, out));
    LOCK(&log->write_lock); /* a write takes the pending drops away while it tries to store them */
    LOCK(&log->lock);
    const pending_drop *drop = find_drop(log, version);
    if (drop && drop->records.last_ms >= window->since_ms &&
        drop->records.first_ms < time_window_end(*window))
        out->dropped += drop->records.count;
    return OK;
}
