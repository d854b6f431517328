#include "core/monitor/drift_history.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static const struct {
    int64_t length, kept_for;
} resolutions[] = {{MINUTE, HOUR}, {HOUR, 2 * DAY}, {DAY, 90 * DAY}};

static drift_period period_at(size_t resolution, double time) {
    int64_t length = resolutions[resolution].length;
    return (drift_period){length, (int64_t)time / length * length};
}

typedef struct {
    drift_counts *total;
    double since;
} summing;

/* A damaged period is skipped, so that the next write replaces it. */
static status add_stored(ctx *cx, span bytes, void *argument) {
    const summing *s = argument;
    SCRATCH(tmp, cx);
    drift_counts stored;
    status loaded = drift_counts_load(cx, bytes, tmp, &stored);
    if (loaded == OK && stored.last_at >= s->since)
        drift_counts_merge(s->total, &stored);
    return loaded == E_MEMORY ? loaded : OK;
}

status drift_history_add(ctx *cx, transaction *t, int64_t model, const drift_counts *counts) {
    for (size_t i = 0; i < COUNT_OF(resolutions); i++) {
        SCRATCH(tmp, cx);
        BUFFER(bytes, cx);
        drift_period period = period_at(i, counts->last_at);
        drift_counts total = *counts;
        total.counts = TRY_COPY(cx, tmp, uint64_t, counts->counts, counts->slots);
        TRY(drift_record_read(cx, t, model, period, add_stored, &(summing){&total}));
        TRY(drift_counts_save(cx, &total, &bytes));
        TRY(drift_record_write(cx, t, model, period, buffer_span(&bytes)));
    }
    return OK;
}

status drift_history_sum(ctx *cx, database *db, int64_t model, double since, double now,
                         drift_counts *total) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(resolutions) && now - since > (double)resolutions[i].kept_for)
        i++;
    return drift_records_read(cx, db, model, period_at(i, since), add_stored, &(summing){total, since});
}

status drift_history_expire(ctx *cx, transaction *t, double now) {
    for (size_t i = 0; i < COUNT_OF(resolutions); i++)
        TRY(drift_records_expire(cx, t, period_at(i, now - (double)resolutions[i].kept_for)));
    return OK;
}
