/* Shapley values of any model, against the typical row: an unknown column takes its typical value.
 *
 * A row's players are the columns in which it differs from the typical row. If they are few, every coalition
 * is predicted and the values are exact. Otherwise the players join one by one in seeded random orders, and
 * each is credited with the change that it makes (Castro, Gomez and Tejada, 2009). Each order is also taken
 * backwards, which is exact for a model whose columns interact only in pairs (Mitchell et al., 2022).
 * Either way, the credits add up to the row's output less the typical row's. */
#include "core/base/random.h"
#include "core/explain/method.h"
#include "core/explain/mixed_rows.h"

enum {
    /* The predictions for one row: as many as fit in ROW_NANOSECONDS, within these bounds. More are more
     * precise. A row with more than half this many players still gets one order and its reverse. */
    FEWEST_PREDICTIONS = 64,
    MOST_PREDICTIONS = 256,
    ROW_NANOSECONDS = 2000000,
    MOST_ENUMERATED_PLAYERS = 8, /* 2^8 coalitions are MOST_PREDICTIONS */
    TILE_PREDICTIONS = 4096,     /* enough for every form to reach its batch speed */
    NANOSECONDS_PER_MIXED_VALUE = 2,
};

typedef struct {
    const double *typical;
    size_t budget; /* of predictions for one row */
} sampling;

typedef struct {
    size_t players;
    uint32_t *inputs;   /* of each player */
    size_t order_count; /* 0 if every coalition is predicted */
    uint32_t *orders;   /* each lists the players' inputs */
    double *worths;     /* of the coalitions, by their bits; or of each order's beginnings, by their length */
} row_game;

static size_t orders_for(size_t players, size_t budget) {
    if (players <= MOST_ENUMERATED_PLAYERS && (size_t)1 << players <= budget)
        return 0;
    return 2 * MAX(budget / (2 * (players - 1)), 1);
}

static status start(ctx *cx, explainer *e, arena *keep) {
    size_t inputs = e->pipeline->inputs.schema.count;
    size_t cost = pipeline_row_cost(e->pipeline) + NANOSECONDS_PER_MIXED_VALUE * inputs;
    sampling *s = TRY_NEW(cx, keep, sampling, 1);
    TRY(typical_row(cx, e->pipeline, keep, &s->typical));
    s->budget = clamp_size(ROW_NANOSECONDS / cost, FEWEST_PREDICTIONS, MOST_PREDICTIONS);
    size_t orders = orders_for(inputs, s->budget), predictions = orders ? orders * inputs : 1U << inputs;
    e->state = s;
    e->tile_rows = divide_up(TILE_PREDICTIONS, predictions);
    e->row_cost = (double)predictions * (double)cost;
    return OK;
}

static status queue_coalitions(ctx *cx, mixed_rows *m, size_t row, row_game *g, arena *keep) {
    size_t everyone = ((size_t)1 << g->players) - 1;
    g->worths = TRY_RAW(cx, keep, double, everyone + 1);
    for (size_t coalition = 1; coalition < everyone; coalition++) {
        for (size_t k = 0; k < g->players; k++)
            mixed_rows_set(m, g->inputs[k], row, coalition >> k & 1);
        TRY(mixed_rows_queue(cx, m, &g->worths[coalition]));
    }
    return OK;
}

/* The orders depend on the row alone, never on its place in a batch. */
static status queue_orders(ctx *cx, mixed_rows *m, size_t row, row_game *g, arena *keep) {
    g->orders = TRY_RAW(cx, keep, uint32_t, g->order_count * g->players);
    g->worths = TRY_RAW(cx, keep, double, g->order_count * g->players);
    rng stream = rng_stream(0, g->players);
    for (size_t i = 0; i < g->order_count; i++) {
        uint32_t *order = g->orders + i * g->players;
        for (size_t k = 0; k < g->players; k++)
            order[k] = i % 2 ? *(order - 1 - k) : g->inputs[k];
        if (i % 2 == 0)
            rng_shuffle(&stream, order, g->players);
        mixed_rows_reset(m);
        for (size_t length = 1; length < g->players; length++) {
            mixed_rows_set(m, order[length - 1], row, true);
            TRY(mixed_rows_queue(cx, m, &g->worths[i * g->players + length]));
        }
    }
    return OK;
}

static status queue_game(ctx *cx, const sampling *s, mixed_rows *m, size_t row, row_game *g, arena *keep) {
    g->inputs = TRY_RAW(cx, keep, uint32_t, m->source->count);
    for (uint32_t j = 0; j < m->source->count; j++)
        if (mixed_rows_differs(m, j, row))
            g->inputs[g->players++] = j;
    g->order_count = orders_for(g->players, s->budget);
    mixed_rows_reset(m);
    return g->order_count ? queue_orders(cx, m, row, g, keep) : queue_coalitions(cx, m, row, g, keep);
}

static void credit_coalitions(const row_game *g, double base, double total, double *out) {
    size_t everyone = ((size_t)1 << g->players) - 1;
    g->worths[0] = base;
    g->worths[everyone] = total;
    /* The chance that, in a random order, a player finds just one given coalition of this size before it. */
    double chances[MOST_ENUMERATED_PLAYERS + 1] = {1 / (double)MAX(g->players, 1)};
    for (size_t size = 1; size < g->players; size++)
        chances[size] = chances[size - 1] * (double)size / (double)(g->players - size);
    for (size_t coalition = 0; coalition < everyone; coalition++) {
        double chance = chances[__builtin_popcountl(coalition)];
        for (size_t k = 0; k < g->players; k++)
            out[g->inputs[k]] += chance * (g->worths[coalition | (size_t)1 << k] - g->worths[coalition]);
    }
}

static void credit_orders(const row_game *g, double base, double total, double *out) {
    for (size_t i = 0; i < g->order_count; i++) {
        double before = base;
        for (size_t length = 1; length <= g->players; length++) {
            double after = length < g->players ? g->worths[i * g->players + length] : total;
            out[g->orders[i * g->players + length - 1]] += (after - before) / (double)g->order_count;
            before = after;
        }
    }
}

static status explain(ctx *cx, const explainer *e, const explained_tile *tile, double *base, double *out) {
    const sampling *s = e->state;
    SCRATCH(tmp, cx);
    mixed_rows m = {.explainer = e, .class = tile->class, .source = tile->bound, .typical = s->typical};
    TRY(mixed_rows_start(cx, &m, tile->rows.count * s->budget + 1, tmp));
    TRY(mixed_rows_queue(cx, &m, base));
    row_game *games = TRY_NEW(cx, tmp, row_game, tile->rows.count);
    for (size_t i = 0; i < tile->rows.count; i++)
        TRY(queue_game(cx, s, &m, row_at(tile->rows, i), &games[i], tmp));
    TRY(mixed_rows_flush(cx, &m));
    for (size_t i = 0; i < tile->rows.count; i++)
        (games[i].order_count ? credit_orders : credit_coalitions)(&games[i], *base, tile->totals[i],
                                                                   out + i * tile->bound->count);
    return OK;
}

const explanation_method sampling_method = {start, explain};
