#include "core/estimators/meta/row_sampler.h"

#include <math.h>
#include <string.h>

#include "core/math/sort.h"

enum { DRAWS_PER_POLL = 1 << 20 };

/* Tops up each light row's slot from a heavy row (Vose, 1991). */
status row_sampler_make(ctx *cx, const double *weights, size_t rows, arena *keep, row_sampler *out) {
    *out = (row_sampler){.rows = rows, .weights = weights};
    if (!weights)
        return OK;
    SCRATCH(tmp, cx);
    double *chance = out->own_chance = TRY_RAW(cx, keep, double, rows), mean = 0;
    out->alias = TRY_RAW(cx, keep, uint32_t, rows);
    uint32_t *waiting = TRY_RAW(cx, tmp, uint32_t, rows); /* light rows in front, heavy ones behind */
    size_t light = 0, heavy = rows;
    for (size_t i = 0; i < rows; i++)
        mean += weights[i] / (double)rows;
    for (uint32_t i = 0; i < rows; i++) {
        chance[i] = weights[i] / mean;
        out->alias[i] = i;
        waiting[chance[i] < 1 ? light++ : --heavy] = i;
    }
    while (light > 0 && heavy < rows) {
        uint32_t taker = waiting[--light], giver = waiting[heavy];
        out->alias[taker] = giver;
        chance[giver] -= 1 - chance[taker];
        if (chance[giver] < 1)
            waiting[light++] = waiting[heavy++];
    }
    return OK;
}

/* The rows whose exponential clocks, running at their weights, ring first (Efraimidis and Spirakis, 2006). */
static status draw_distinct(ctx *cx, const row_sampler *s, size_t draws, rng *random, double *counts) {
    SCRATCH(tmp, cx);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, s->rows);
    for (uint32_t i = 0; i < s->rows; i++) {
        order[i] = i;
        counts[i] = s->weights ? -log1p(-rng_uniform(random)) / s->weights[i] : 0;
    }
    if (s->weights)
        TRY(sort_reals(cx, counts, order, s->rows));
    else
        rng_shuffle(random, order, s->rows);
    for (size_t place = 0; place < s->rows; place++)
        counts[order[place]] = place < draws;
    return OK;
}

status row_sampler_draw(ctx *cx, const row_sampler *s, size_t draws, bool replace, rng *random,
                        double *counts) {
    if (!replace)
        return draw_distinct(cx, s, draws, random, counts);
    memset(counts, 0, s->rows * sizeof *counts);
    for (size_t i = 0; i < draws; i++) {
        if (i % DRAWS_PER_POLL == 0)
            TRY(ctx_poll(cx));
        size_t row = rng_below(random, s->rows);
        counts[s->weights && rng_uniform(random) >= s->own_chance[row] ? s->alias[row] : row]++;
    }
    return OK;
}
