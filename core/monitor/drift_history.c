#include "core/monitor/drift_history.h"

#include <math.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static const struct {
    int64_t length, kept_for;
} resolutions[] = {{MINUTE, HOUR}, {HOUR, 2 * DAY}, {DAY, 90 * DAY}};

static drift_period period_at(size_t resolution, double time) {
    int64_t length = resolutions[resolution].length;
    return (drift_period){length, (int64_t)time / length * length};
}

static size_t resolution_of(drift_window w) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(resolutions) && w.now - w.since > (double)resolutions[i].kept_for)
        i++;
    return i;
}

/* Counts that were gathered across midnight belong to the later day, whose first row is then earlier than its
 * start. So `first_at` alone would let that whole day into a window that ends at midnight. */
bool drift_window_holds(drift_window w, const drift_counts *c) {
    double period_start = (double)period_at(resolution_of(w), c->last_at).start;
    return c->rows && c->last_at >= w.since && MAX(c->first_at, period_start) < w.until;
}

status drift_add_to_total(ctx *cx, const drift_counts *counts, void *total) {
    drift_counts_merge(total, counts);
    return OK;
}

typedef struct {
    drift_window window;
    drift_counts_visitor visit;
    void *argument;
} visiting;

/* A damaged period is skipped, so that the next write replaces it. */
static status visit_stored(ctx *cx, span bytes, void *argument) {
    const visiting *v = argument;
    SCRATCH(tmp, cx);
    drift_counts stored;
    status loaded = drift_counts_load(cx, bytes, tmp, &stored);
    if (loaded == OK && drift_window_holds(v->window, &stored))
        return v->visit(cx, &stored, v->argument);
    return loaded == E_MEMORY ? loaded : OK;
}

status drift_history_add(ctx *cx, transaction *t, int64_t model, const drift_counts *counts) {
    for (size_t i = 0; i < COUNT_OF(resolutions); i++) {
        SCRATCH(tmp, cx);
        BUFFER(bytes, cx);
        drift_period period = period_at(i, counts->last_at);
        drift_counts total = *counts;
        total.counts = TRY_COPY(cx, tmp, uint64_t, counts->counts, counts->slots);
        visiting adding = {{.until = INFINITY}, drift_add_to_total, &total};
        TRY(drift_record_read(cx, t, model, period, visit_stored, &adding));
        TRY(drift_counts_save(cx, &total, &bytes));
        TRY(drift_record_write(cx, t, model, period, buffer_span(&bytes)));
    }
    return OK;
}

status drift_history_visit(ctx *cx, database *db, int64_t model, drift_window w, drift_counts_visitor visit,
                           void *argument) {
    return drift_records_read(cx, db, model, period_at(resolution_of(w), w.since), visit_stored,
                              &(visiting){w, visit, argument});
}

status drift_history_expire(ctx *cx, transaction *t, double now) {
    for (size_t i = 0; i < COUNT_OF(resolutions); i++)
        TRY(drift_records_expire(cx, t, period_at(i, now - (double)resolutions[i].kept_for)));
    return OK;
}
