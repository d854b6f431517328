#include "api/monitor/live_rows.h"

#include "core/math/sort.h"
#include "core/metrics/outcomes_pick.h"
#include "core/monitor/live_outcomes.h"

/* 1 January 1970 was a Thursday. */
int64_t period_start(int64_t at_ms, int by) {
    enum { WEEK = 7, MONDAY_TO_THURSDAY = 3 };
    int64_t day = at_ms / DAY_MS;
    return (by == BY_WEEK ? day - (day + MONDAY_TO_THURSDAY) % WEEK : day) * DAY_MS;
}

cJSON *period_append(cJSON *document, int64_t start_ms) {
    cJSON *period = json_append(json_get(document, "periods"), cJSON_CreateObject());
    char date[16];
    strftime(date, sizeof date, "%F", gmtime_r(&(time_t){start_ms / 1000}, &(struct tm){0}));
    json_set_text(period, "start", date);
    return period;
}

static status describe_period(exchange *ex, const judgement *j, const outcomes *all, row_set positions,
                              int64_t start_ms, outcomes_describer describe) {
    SCRATCH(tmp, &ex->cx);
    outcomes o;
    TRY(outcomes_pick(&ex->cx, all, positions, tmp, &o));
    judgement period = *j;
    period.document = period_append(j->document, start_ms);
    json_set_count(period.document, "rows", o.count);
    return describe(ex, &period, &o);
}

static status describe_periods(exchange *ex, const judgement *j, const live_outcomes *live, int by,
                               outcomes_describer describe) {
    ctx *cx = &ex->cx;
    SCRATCH(tmp, cx);
    size_t count = live->outcomes.count;
    double *starts = TRY_RAW(cx, tmp, double, count);
    uint32_t *positions = TRY_RAW(cx, tmp, uint32_t, count);
    bool in_order = true;
    for (uint32_t i = 0; i < count; i++) {
        starts[i] = (double)period_start(live->stored.times[i], by);
        positions[i] = i;
        in_order &= i == 0 || starts[i] >= starts[i - 1];
    }
    if (!in_order)
        TRY(sort_reals(cx, starts, positions, count));
    json_set(j->document, "periods", cJSON_CreateArray());
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && starts[end] == starts[first])
            end++;
        TRY(describe_period(ex, j, &live->outcomes,
                            (row_set){.index = positions + first, .count = end - first},
                            (int64_t)starts[first], describe));
    }
    return OK;
}

status live_rows_describe(exchange *ex, const judgement *j, rows_query q, bool needs_rows,
                          outcomes_describer describe) {
    TRY(exchange_require(ex, SCOPE_READ));
    TRY(judgement_check_choice(ex, j, q));
    live_outcomes live;
    TRY(live_outcomes_read(&ex->cx, &exchange_engine(ex)->predictions, j->entry,
                           (pairs_request){q.window, .with_times = param_is_set(q.by)}, &ex->memory, &live));
    const stored_pairs *stored = &live.stored;
    if (needs_rows && !stored->count)
        return fail(
            &ex->cx, E_CONFLICT,
            "No prediction of %s%s has an outcome yet (%zu recorded, %zu dropped). Predict with ?id=, "
            "then POST /v1/models/%s/outcomes.",
            j->entry->info.id, time_window_is_bounded(q.window) ? " from that time" : "", stored->recorded,
            stored->dropped, j->entry->info.name);
    json_set_count(j->document, "rows", stored->count);
    json_set_count(j->document, "recorded", stored->recorded);
    json_set_count(j->document, "dropped", stored->dropped);
    TRY(describe(ex, j, &live.outcomes));
    return param_is_set(q.by) ? describe_periods(ex, j, &live, q.by.word, describe) : OK;
}
