#include "core/monitor/drift_watch.h"

#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/monitor/drift.h"
#include "core/monitor/replica_records.h"

/* A crash loses the counts of up to SAVE_SECONDS. Saving more often would write more to the disk. */
enum { SAVE_SECONDS = 60, ROTATION_SECONDS = DEFAULT_DRIFT_SECONDS / 2 };

/* A replica sends its counts sooner, since the writer cannot report on what it has not been sent. */
enum { SEND_SECONDS = 5 };

/* The counts in memory may take this part of --memory. At half of that they are saved early. */
enum { MEMORY_DIVISOR = 16 };

/* Up to this many values are counted under the lock. More are counted apart, and then added. */
enum { MOST_VALUES_LOCKED = 1024 };

/* A listing spends this long at most on bringing verdicts up to date. The next save does the rest. */
static const double LISTING_SECONDS = 0.05;

/* Old rows leave the window, so an alarm is reconsidered this often even with no new rows. */
enum { ALARM_SECONDS = 3600 };

typedef struct watched_model {
    int64_t key;
    struct watched_model *next;
    /* Guarded by the bucket's `lock`. */
    size_t rows;
    drift_counts *fresh; /* NULL if nothing has come since the last save */
    /* Guarded by its `store_lock`. */
    drift_counts *unsaved; /* taken from `fresh`, and not yet stored */
    size_t assessed_rows;
    double assessed_at, drifted_inputs;
    bool was_reviewed;
} watched_model;

/* The coarse clock is several times cheaper, and right to a few milliseconds. */
static double time_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static size_t memory_limit(const drift_watch *w) {
    return w->budget->limit / MEMORY_DIVISOR;
}

static size_t counts_bytes(size_t slots) {
    return sizeof(drift_counts) + slots * sizeof(uint64_t);
}

/* Not charged to the budget, which could make a prediction wait or evict a model. NULL past the limit. */
static drift_counts *counts_create(drift_watch *w, size_t slots) {
    drift_counts *c = atomic_load(&w->bytes) < memory_limit(w) ? calloc(1, counts_bytes(slots)) : NULL;
    if (c) {
        *c = (drift_counts){.slots = slots, .counts = (uint64_t *)(c + 1)};
        atomic_fetch_add(&w->bytes, counts_bytes(slots));
    }
    return c;
}

static void counts_free(drift_watch *w, drift_counts **c) {
    if (*c)
        atomic_fetch_sub(&w->bytes, counts_bytes((*c)->slots));
    free(*c);
    *c = NULL;
}

static watch_bucket *bucket_of(drift_watch *w, int64_t key) {
    return &w->buckets[key % WATCH_BUCKETS];
}

/* Needs the bucket's lock. */
static watched_model **find_link(watch_bucket *b, int64_t key) {
    watched_model **link = &b->first;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

/* Needs the bucket's lock. New models go first, so that the holder of `store_lock` can walk the others. */
static watched_model *find_or_add(drift_watch *w, watch_bucket *b, int64_t key) {
    watched_model *m = *find_link(b, key);
    if (!m && (m = malloc(sizeof *m))) {
        *m = (watched_model){key, b->first, .drifted_inputs = NAN};
        b->first = m;
        atomic_store(&w->has_traffic, true);
    }
    return m;
}

static watched_model *first_of(watch_bucket *b) {
    LOCK(&b->lock);
    return b->first;
}

static void count_batch(const model *m, const table *bound, row_set rows, const double *outputs,
                        uint64_t *counts) {
    drift_count_inputs(&m->drift, bound, rows, counts);
    drift_count_outputs(&m->drift, &m->pipeline.format, outputs, rows, counts);
}

void drift_watch_count(drift_watch *w, const entry *e, const table *bound, row_set rows,
                       const double *outputs) {
    const model *m = e->value;
    size_t slots = m->drift.slots;
    bool is_large = rows.count > 1 && rows.count * bound->count > MOST_VALUES_LOCKED;
    drift_counts *apart = slots && is_large ? counts_create(w, slots) : NULL;
    if (apart)
        count_batch(m, bound, rows, outputs, apart->counts);
    double now = time_now();
    watch_bucket *b = bucket_of(w, e->info.key);
    LOCK(&b->lock);
    watched_model *watched = find_or_add(w, b, e->info.key);
    if (watched) {
        watched->rows += rows.count;
        /* After a writer is restored from a backup, a replica can see one key mean another model. */
        if (watched->fresh && watched->fresh->slots != slots)
            counts_free(w, &watched->fresh);
        if (!watched->fresh && slots)
            watched->fresh = counts_create(w, slots);
    }
    if (watched && watched->fresh) {
        if (apart)
            drift_counts_merge(watched->fresh, apart);
        else
            count_batch(m, bound, rows, outputs, watched->fresh->counts);
        drift_counts_add_rows(watched->fresh, rows.count, now, now);
    } else if (slots) {
        atomic_fetch_add(&w->uncounted_rows, rows.count);
    }
    counts_free(w, &apart);
}

static void copy_unstored(watch_bucket *b, int64_t key, drift_counts *unsaved, drift_counts *fresh) {
    LOCK(&b->lock);
    const watched_model *m = *find_link(b, key);
    if (m && m->unsaved)
        drift_counts_merge(unsaved, m->unsaved);
    if (m && m->fresh)
        drift_counts_merge(fresh, m->fresh);
}

/* Needs the bucket's `store_lock`, so that no counts are on their way to the store. Those in memory are
 * copied, so that predictions do not wait for the visitor. */
static status visit_counts(ctx *cx, drift_watch *w, const entry *e, drift_window window,
                           drift_counts_visitor visit, void *argument) {
    if (!w->memory_only)
        TRY(drift_history_visit(cx, w->models->versions.db, e->info.key, window, visit, argument));
    SCRATCH(tmp, cx);
    drift_counts copies[2];
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        TRY(drift_counts_make(cx, ((const model *)e->value)->drift.slots, tmp, &copies[i]));
    copy_unstored(bucket_of(w, e->info.key), e->info.key, &copies[0], &copies[1]);
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        if (drift_window_holds(window, &copies[i]))
            TRY(visit(cx, &copies[i], argument));
    return OK;
}

status drift_watch_visit(ctx *cx, drift_watch *w, const entry *e, drift_window window,
                         drift_counts_visitor visit, void *argument) {
    LOCK(&bucket_of(w, e->info.key)->store_lock);
    return visit_counts(cx, w, e, window, visit, argument);
}

/* Needs the bucket's `store_lock`. */
static status sum_counts(ctx *cx, drift_watch *w, const entry *e, double since, arena *keep,
                         drift_counts *out) {
    TRY(drift_counts_make(cx, ((const model *)e->value)->drift.slots, keep, out));
    return visit_counts(cx, w, e, (drift_window){since, INFINITY, time_now()}, drift_add_to_total, out);
}

static size_t rows_of(watch_bucket *b, const watched_model *m) {
    LOCK(&b->lock);
    return m->rows;
}

/* Brings `drifted_inputs` up to date. Needs the bucket's `store_lock`. A model that has been evicted is
 * loaded again only if `may_load`. */
static status assess(ctx *cx, drift_watch *w, watched_model *m, const char *id, bool may_load) {
    size_t rows = rows_of(bucket_of(w, m->key), m);
    double now = time_now();
    if (rows == m->assessed_rows && !(m->drifted_inputs > 0 && now - m->assessed_at > ALARM_SECONDS))
        return OK;
    SCRATCH(tmp, cx);
    const entry *e;
    TRY((may_load ? repository_open : repository_open_cached)(cx, w->models, id, tmp, &e));
    if (!e || e->info.key != m->key)
        return OK;
    const drift_reference *reference = &((const model *)e->value)->drift;
    if (reference->histograms) {
        drift_counts recent;
        TRY(sum_counts(cx, w, e, now - DEFAULT_DRIFT_SECONDS, tmp, &recent));
        m->drifted_inputs = (double)drift_count_drifted_inputs(reference, &recent);
    }
    m->assessed_rows = rows;
    m->assessed_at = now;
    return OK;
}

static int by_key(const void *key, const void *state) {
    int64_t a = *(const int64_t *)key, b = ((const version_state *)state)->key;
    return (a > b) - (a < b);
}

/* NULL if the list from version_states_read has no such version. */
static const version_state *find_state(const buffer *states, int64_t key) {
    span all = buffer_span(states);
    return bsearch(&key, all.data, all.size / sizeof(version_state), sizeof(version_state), by_key);
}

status drift_watch_list(ctx *cx, drift_watch *w, buffer *out) {
    BUFFER(states, cx);
    TRY(version_states_read(cx, w->models->versions.db, &states));
    double deadline = clock_seconds() + LISTING_SECONDS;
    for (watch_bucket *b = w->buckets; b < w->buckets + WATCH_BUCKETS; b++) {
        LOCK(&b->store_lock);
        for (watched_model *m = first_of(b); m; m = m->next) {
            const version_state *state = find_state(&states, m->key);
            if (!state || !state->promoted)
                continue;
            if (clock_seconds() < deadline)
                TRY(assess(cx, w, m, state->id, false));
            buffer_add(out, &(model_traffic){*state, rows_of(b, m), m->drifted_inputs},
                       sizeof(model_traffic));
        }
    }
    return buffer_status(cx, out);
}

/* Needs the bucket's `store_lock`. */
static void remove_model(drift_watch *w, watch_bucket *b, watched_model *m) {
    LOCK(&b->lock);
    *find_link(b, m->key) = m->next;
    counts_free(w, &m->fresh);
    counts_free(w, &m->unsaved);
    free(m);
}

/* Assesses the promoted models, and forgets deleted ones. A model that is not in the list may be newer than
 * the list, so it goes only if it has been through a review before. */
static status review(ctx *cx, drift_watch *w) {
    BUFFER(states, cx);
    TRY(version_states_read(cx, w->models->versions.db, &states));
    for (watch_bucket *b = w->buckets; b < w->buckets + WATCH_BUCKETS; b++) {
        LOCK(&b->store_lock);
        for (watched_model *m = first_of(b), *next; m; m = next) {
            next = m->next;
            const version_state *state = find_state(&states, m->key);
            bool is_deleted = !state && m->was_reviewed;
            m->was_reviewed = true;
            if (is_deleted)
                remove_model(w, b, m);
            else if (state && state->promoted) /* only ending an alarm is worth loading an idle model */
                status_ignore(assess(cx, w, m, state->id, m->drifted_inputs > 0));
        }
    }
    return OK;
}

/* Adds each model's fresh counts to its unsaved ones. False if there is nothing to save. Where nothing is
 * ever saved, they replace them instead, every ROTATION_SECONDS. */
static bool take_fresh(drift_watch *w, watch_bucket *b) {
    LOCK(&b->store_lock);
    LOCK(&b->lock);
    bool any = false;
    for (watched_model *m = b->first; m; m = m->next) {
        if (w->memory_only && m->fresh && time_now() - m->fresh->first_at < ROTATION_SECONDS)
            continue;
        if (w->memory_only && m->unsaved &&
            (m->fresh || time_now() - m->unsaved->last_at >= DEFAULT_DRIFT_SECONDS))
            counts_free(w, &m->unsaved);
        if (!m->unsaved)
            SWAP(m->unsaved, m->fresh);
        else if (m->fresh && drift_counts_merge(m->unsaved, m->fresh))
            counts_free(w, &m->fresh);
        any |= m->unsaved != NULL;
    }
    return any;
}

static drift_counts *next_to_send(watch_bucket *b, watched_model *m) {
    LOCK(&b->lock);
    if (!m->unsaved)
        SWAP(m->unsaved, m->fresh);
    return m->unsaved;
}

/* Counts that may have arrived are sent again unchanged, so that the writer can tell that they are a repeat.
 */
static status send_bucket(ctx *cx, drift_watch *w, watch_bucket *b) {
    LOCK(&b->store_lock);
    for (watched_model *m = first_of(b); m; m = m->next) {
        for (int rounds = m->unsaved ? 2 : 1; rounds-- && next_to_send(b, m); counts_free(w, &m->unsaved)) {
            status sent = m->unsaved->rows ? outbox_send_drift(cx, w->outbox, m->key, m->unsaved) : OK;
            if (sent != E_TOO_LARGE)
                TRY(sent);
            else
                atomic_fetch_add(&w->uncounted_rows, m->unsaved->rows);
        }
    }
    return OK;
}

/* If it fails, the counts stay in memory for the next time. */
static status save_bucket(ctx *cx, drift_watch *w, watch_bucket *b) {
    if (!take_fresh(w, b) || w->memory_only)
        return OK;
    TRY_TRANSACTION(t, cx, w->models->versions.db, DEFERRED);
    LOCK(&b->store_lock);
    for (const watched_model *m = first_of(b); m; m = m->next)
        if (m->unsaved && m->unsaved->rows)
            TRY(drift_history_add(cx, &t, m->key, m->unsaved));
    TRY(drift_history_expire(cx, &t, time_now()));
    TRY(transaction_commit(cx, &t));
    for (watched_model *m = first_of(b); m; m = m->next)
        counts_free(w, &m->unsaved);
    return OK;
}

static status save_all(ctx *cx, drift_watch *w) {
    for (size_t i = 0; i < WATCH_BUCKETS; i++)
        TRY((w->outbox ? send_bucket : save_bucket)(cx, w, &w->buckets[i]));
    return OK;
}

static void save_and_log(drift_watch *w) {
    ctx cx = {.budget = w->budget};
    if (save_all(&cx, w) != OK)
        log_line(LOG_WARNING, "Could not store the drift counts: %s", cx.error.message);
}

static void save_and_review(void *argument) {
    drift_watch *w = argument;
    save_and_log(w);
    status_ignore(review(&(ctx){.budget = w->budget}, w));
    atomic_store(&w->busy, false);
}

status drift_watch_start(ctx *cx, drift_watch *w) {
    w->saved_at = clock_seconds();
    return pool_start(cx, (pool_options){"fitd-drift", 1, 1}, &w->thread);
}

void drift_watch_tend(drift_watch *w) {
    if (!atomic_load(&w->has_traffic))
        return;
    bool is_short_of_memory = !w->memory_only && atomic_load(&w->bytes) > memory_limit(w) / 2;
    double interval = is_short_of_memory ? 1 : w->outbox ? SEND_SECONDS : SAVE_SECONDS;
    if (clock_seconds() - w->saved_at < interval || atomic_exchange(&w->busy, true))
        return;
    w->saved_at = clock_seconds();
    w->work = (pool_work){.run = save_and_review, .argument = w};
    pool_submit(w->thread, &w->work);
}

void drift_watch_stop(drift_watch *w) {
    pool_stop(w->thread);
    save_and_log(w);
    for (watch_bucket *b = w->buckets; b < w->buckets + WATCH_BUCKETS; b++)
        while (b->first)
            remove_model(w, b, b->first);
}
