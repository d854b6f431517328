#include "core/monitor/drift_counts.h"

#include <math.h>

status drift_counts_make(ctx *cx, size_t slots, arena *keep, drift_counts *out) {
    *out = (drift_counts){.slots = slots, .counts = TRY_NEW(cx, keep, uint64_t, slots)};
    return OK;
}

void drift_counts_add_rows(drift_counts *c, size_t rows, double first_at, double last_at) {
    if (!rows)
        return;
    c->first_at = c->rows ? MIN(c->first_at, first_at) : first_at;
    c->last_at = c->rows ? MAX(c->last_at, last_at) : last_at;
    c->rows += rows;
}

bool drift_counts_merge(drift_counts *into, const drift_counts *from) {
    if (into->slots != from->slots)
        return false;
    drift_counts_add_rows(into, from->rows, from->first_at, from->last_at);
    for (size_t i = 0, slots = from->slots; i < slots; i++)
        into->counts[i] += from->counts[i];
    return true;
}

/* Each count takes as many bytes as the largest needs, which is seldom more than two. */
static status persist(archive *ar, void *thing) {
    drift_counts *c = thing;
    uint64_t bits = 1;
    for (size_t i = 0; !ar->loading && i < c->slots; i++)
        bits |= c->counts[i];
    size_t width = sizeof bits - (size_t)__builtin_clzll(bits) / 8;
    TRY(archive_size(ar, &c->rows, INT64_MAX));
    TRY(archive_real(ar, &c->first_at));
    TRY(archive_real(ar, &c->last_at));
    TRY(archive_require(ar, isfinite(c->first_at) && isfinite(c->last_at), "a time"));
    TRY(archive_size(ar, &width, sizeof bits));
    TRY(archive_size(ar, &c->slots, ar->loading ? ar->in.size : SIZE_MAX));
    if (ar->loading)
        c->counts = TRY_NEW(ar->cx, ar->keep, uint64_t, c->slots);
    for (size_t i = 0; i < c->slots; i++)
        TRY(archive_bytes(ar, &c->counts[i], width));
    return OK;
}

static const archive_kind counts_kind = {"FITDDRFT", 1, "set of drift counts", persist};

status drift_counts_save(ctx *cx, const drift_counts *c, buffer *out) {
    return archive_save(cx, &counts_kind, c, out);
}

status drift_counts_load(ctx *cx, span bytes, arena *keep, drift_counts *out) {
    *out = (drift_counts){0};
    return archive_load(cx, &counts_kind, bytes, keep, out);
}
