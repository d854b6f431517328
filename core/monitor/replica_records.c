#include "core/monitor/replica_records.h"

#include <xxhash.h>

#include "core/monitor/drift_history.h"
#include "core/pipeline/model.h"
#include "core/store/receipts.h"

/* A message is sent once it has this much, and so is at most about twice as large. NATS takes 1 MiB. */
static const size_t FULL_MESSAGE = 400 * KIB;

typedef struct {
    enum { PREDICTIONS, DROPS, DRIFT } kind;
    size_t sender;
    int64_t model; /* DRIFT */
    dropped_records drops;
    span contents; /* saved batches, each after its size; or saved drift counts */
} message;

static status persist_drops(archive *ar, dropped_records *d) {
    TRY(archive_fixed_text(ar, d->version.id, sizeof d->version.id));
    TRY(archive_fixed_text(ar, d->version.created_at, sizeof d->version.created_at));
    TRY(archive_whole(ar, &d->first_ms, INT64_MAX / 2));
    TRY(archive_whole(ar, &d->last_ms, INT64_MAX / 2));
    return archive_size(ar, &d->count, (size_t)1 << 48);
}

static status persist(archive *ar, void *thing) {
    message *m = thing;
    TRY(archive_whole(ar, &m->kind, DRIFT));
    TRY(archive_size(ar, &m->sender, SIZE_MAX));
    TRY(archive_whole(ar, &m->model, INT64_MAX));
    return m->kind == DROPS ? persist_drops(ar, &m->drops) : archive_borrowed_bytes(ar, &m->contents);
}

static const archive_kind message_kind = {"FITDRCRD", 1, "replica's message", persist};

static status send_message(ctx *cx, outbox *to, message m) {
    BUFFER(bytes, cx);
    m.sender = to->sender;
    TRY(archive_save(cx, &message_kind, &m, &bytes));
    return to->send(cx, to, buffer_span(&bytes));
}

/* Takes up to about FULL_MESSAGE off the front of `rest`, and adds it to the list. */
static status add_slice(ctx *cx, prediction_batch *rest, buffer *list) {
    prediction_batch slice = *rest;
    for (size_t bytes = 0; rest->count && bytes < FULL_MESSAGE; rest->count--, rest->outputs += rest->width)
        bytes += ids_take(&rest->ids).size + 1 + rest->width * sizeof(double);
    slice.count -= rest->count;
    slice.ids.size -= rest->ids.size;
    BUFFER(saved, cx);
    TRY(prediction_batch_save(cx, &slice, &saved));
    return archive_borrowed_bytes(&(archive){cx, .out = list}, &(span){saved.data, saved.size});
}

status outbox_send_predictions(ctx *cx, outbox *to, const prediction_batch *const *batches, size_t count,
                               size_t *sent) {
    BUFFER(list, cx);
    *sent = 0;
    for (size_t i = 0; i < count; i++) {
        for (prediction_batch rest = *batches[i]; rest.count;) {
            TRY(add_slice(cx, &rest, &list));
            if (list.size < FULL_MESSAGE)
                continue;
            TRY(send_message(cx, to, (message){PREDICTIONS, .contents = buffer_span(&list)}));
            list.size = 0;
            *sent = i + !rest.count;
        }
    }
    if (list.size)
        TRY(send_message(cx, to, (message){PREDICTIONS, .contents = buffer_span(&list)}));
    *sent = count;
    return OK;
}

status outbox_send_drops(ctx *cx, outbox *to, const dropped_records *drops) {
    return send_message(cx, to, (message){DROPS, .drops = *drops});
}

status outbox_send_drift(ctx *cx, outbox *to, int64_t model_key, const drift_counts *counts) {
    BUFFER(saved, cx);
    TRY(drift_counts_save(cx, counts, &saved));
    return send_message(cx, to, (message){DRIFT, .model = model_key, .contents = buffer_span(&saved)});
}

/* `*out` is NULL if the writer has no such version. */
static status open_version(ctx *cx, prediction_log *log, const version_info *named, arena *holder,
                           const entry **out) {
    status opened = repository_open(cx, log->models, named->id, holder, out);
    if (opened != OK || !version_is_same(&(*out)->info, named))
        *out = NULL;
    return opened == E_NOT_FOUND ? OK : opened;
}

static status submit_batch(ctx *cx, prediction_log *log, span saved) {
    SCRATCH(tmp, cx);
    prediction_batch batch;
    const entry *e;
    TRY(prediction_batch_load(cx, saved, tmp, &batch));
    TRY(open_version(cx, log, &batch.version, tmp, &e));
    if (!e)
        return OK;
    if (batch.width != output_width(&((const model *)e->value)->pipeline.format))
        return fail(cx, E_DAMAGED, "The records do not have the outputs of %s.", e->info.id);
    batch.version = e->info;
    prediction_log_submit(log, &batch);
    return OK;
}

static status store_predictions(ctx *cx, prediction_log *log, span list) {
    for (archive ar = {cx, .loading = true, .in = list}; ar.in.size;) {
        span saved = {0};
        TRY(archive_borrowed_bytes(&ar, &saved));
        TRY(submit_batch(cx, log, saved));
    }
    return prediction_log_flush(cx, log);
}

static status store_drops(ctx *cx, prediction_log *log, const dropped_records *drops) {
    SCRATCH(tmp, cx);
    const entry *e;
    TRY(open_version(cx, log, &drops->version, tmp, &e));
    if (!e)
        return OK;
    prediction_log_count_dropped(log, &e->info, drops->first_ms, 0);
    prediction_log_count_dropped(log, &e->info, drops->last_ms, drops->count);
    return prediction_log_flush(cx, log);
}

/* Counts add up, so a receipt keeps a message that comes again from being added again. */
static status store_drift(ctx *cx, database *catalog, const message *m, span whole) {
    SCRATCH(tmp, cx);
    BUFFER(unused, cx);
    drift_counts counts;
    TRY(drift_counts_load(cx, m->contents, tmp, &counts));
    if (!(counts.first_at >= 0 && counts.first_at <= counts.last_at && counts.last_at < 1e12))
        return fail(cx, E_DAMAGED, "The drift counts have no valid time.");
    XXH128_hash_t hash = XXH3_128bits(whole.data, whole.size);
    receipt proof = {.fingerprint = "drift"};
    int64_t seen = 0;
    TRY(arena_format(cx, tmp, &proof.key, "replica %016lx%016lx", hash.high64, hash.low64));
    TRY(receipt_read(cx, catalog, &proof, &seen, &unused));
    if (seen)
        return OK;
    TRY_TRANSACTION(t, cx, catalog, DEFERRED);
    TRY(drift_history_add(cx, &t, m->model, &counts));
    TRY(drift_history_expire(cx, &t, (double)time(NULL)));
    TRY(receipt_write(cx, &t, &proof, 1, span_of("")));
    return transaction_commit(cx, &t);
}

status replica_records_store(ctx *cx, prediction_log *log, span bytes) {
    SCRATCH(tmp, cx);
    message m = {0};
    TRY(archive_load(cx, &message_kind, bytes, tmp, &m));
    return m.kind == PREDICTIONS ? store_predictions(cx, log, m.contents)
           : m.kind == DROPS     ? store_drops(cx, log, &m.drops)
                                 : store_drift(cx, log->models->versions.db, &m, bytes);
}
