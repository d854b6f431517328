/* The ways of working out contributions. contributions.c picks one, and hands it the rows in tiles. */
#pragma once

#include "core/explain/contributions.h"

/* Some rows that are all explained for one class. */
typedef struct {
    const table *bound;
    row_set rows;
    size_t class;         /* 0 for a regressor */
    const double *totals; /* each row's output on the explainer's scale */
} explained_tile;

typedef struct explanation_method {
    /* Sets the explainer's `state`, `tile_rows` and costs. */
    status (*start)(ctx *, explainer *, arena *keep);
    /* Sets the base that the rows share, and adds to `out`, which has a zero for each row and input. The
     * exact methods explain the predictor's raw score, before any link. */
    status (*explain)(ctx *, const explainer *, const explained_tile *, double *base, double *out);
} explanation_method;

extern const explanation_method linear_method, tree_method, sampling_method;

/* A tile has about this many values at most, so that a wide table's still fits in the cache. */
enum { TILE_VALUES = 1 << 16 };

/* The class as the predictor's model numbers it, which is among those that it learnt. */
static inline size_t known_class(const predictor *p, size_t class) {
    size_t known = 0;
    while (known + 1 < p->known_count && p->known[known] != class)
        known++;
    return known;
}

/* Two classes share one raw score, the second's. The first's is its negative. */
typedef struct {
    size_t index;
    double sign;
} score_choice;

static inline score_choice score_of_class(const predictor *p, size_t class) {
    size_t known = known_class(p, class);
    return p->known_count == 2 ? (score_choice){0, known ? 1 : -1} : (score_choice){known, 1};
}
