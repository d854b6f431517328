#include "core/estimators/svm/row_cache.h"

#include "core/model/kernel/kernel.h"

/* A cache takes at most this part of what is free, so that other work still fits. */
enum { BUDGET_SHARE = 4 };

status row_cache_open(ctx *cx, size_t rows, size_t least_rows, size_t bytes, arena *keep, row_cache *out) {
    size_t used = atomic_load(&cx->budget->used), spare = cx->budget->limit - MIN(used, cx->budget->limit);
    size_t stride = round_up(rows, PANEL), row_bytes = stride * sizeof(double);
    *out = (row_cache){.stride = stride};
    size_t slots = MIN(rows, MIN(bytes, spare / BUDGET_SHARE) / row_bytes);
    for (; slots >= MIN(rows, least_rows); slots /= 2) {
        ctx attempt = *cx; /* a refusal here is no error */
        out->values = arena_allocate(&attempt, keep, slots * row_bytes, false);
        if (!out->values)
            continue;
        out->slot_of = TRY_NEW(cx, keep, uint32_t, rows);
        out->row_in = TRY_NEW(cx, keep, uint32_t, slots);
        out->last_used = TRY_NEW(cx, keep, size_t, slots);
        out->slots = slots;
        break;
    }
    return OK;
}

/* Slots are reused in turn, passing over those of the current claim. */
static void take_slot(row_cache *c, uint32_t row) {
    while (c->last_used[c->next] == c->clock)
        c->next = (c->next + 1) % c->slots;
    if (c->row_in[c->next])
        c->slot_of[c->row_in[c->next] - 1] = 0;
    c->row_in[c->next] = row + 1;
    c->slot_of[row] = (uint32_t)c->next + 1;
    c->last_used[c->next] = c->clock;
    c->next = (c->next + 1) % c->slots;
}

void row_cache_claim(row_cache *c, const uint32_t *rows, size_t count, bool *missing) {
    c->clock++;
    for (size_t i = 0; i < count; i++) {
        missing[i] = !c->slot_of[rows[i]];
        if (!missing[i])
            c->last_used[c->slot_of[rows[i]] - 1] = c->clock;
    }
    for (size_t i = 0; i < count; i++)
        if (missing[i])
            take_slot(c, rows[i]);
}
