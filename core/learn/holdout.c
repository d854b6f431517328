/* inner_holdout of folds.h. Each way of choosing marks the positions of the rows that it holds out. */
#include "core/learn/group_folds.h"

typedef struct {
    fold_source source;
    size_t wanted, classes; /* a regression has one class here */
    size_t *sizes;          /* of the classes */
    rng random;
    bool *held;
} holdout;

/* Draws from each class in proportion. */
static status hold_rows(ctx *cx, holdout *h, arena *tmp) {
    size_t rows = h->source.rows.count, *left = h->sizes, *quota = TRY_RAW(cx, tmp, size_t, h->classes);
    for (size_t k = 0, before = 0; k < h->classes; before += left[k++])
        quota[k] = MIN((before + left[k]) * h->wanted / rows - before * h->wanted / rows, left[k] - 1);
    for (size_t i = 0; i < rows; i++) {
        size_t k = class_at(&h->source, i);
        h->held[i] = rng_below(&h->random, left[k]--) < quota[k];
        quota[k] -= h->held[i];
    }
    return OK;
}

/* A class that first occurs after the cut could not be judged, so its rows are left to learn from. */
static status hold_latest(ctx *cx, holdout *h, arena *tmp) {
    const fold_source *s = &h->source;
    runs moments;
    TRY(runs_build(cx, s->keys.times, s->rows, tmp, &moments));
    if (moments.count < 2)
        return OK;
    size_t cut = moments.starts[run_starting_near(&moments, s->rows.count - h->wanted, 1, moments.count - 1)];
    bool *learnt = TRY_NEW(cx, tmp, bool, h->classes);
    for (size_t at = 0; at < s->rows.count; at++) {
        size_t i = moments.positions[at], k = class_at(s, i);
        learnt[k] |= at < cut;
        h->held[i] = at >= cut && learnt[k];
    }
    return OK;
}

/* Whether a group with these `counts` leaves rows of every class, and its commonest class is short of its
 * share. */
static bool wants_group(const holdout *h, const double *counts, const double *taken) {
    size_t commonest = 0;
    for (size_t k = 0; k < h->classes; k++) {
        if (counts[k] > 0 && taken[k] + counts[k] == (double)h->sizes[k])
            return false;
        commonest = counts[k] > counts[commonest] ? k : commonest;
    }
    return taken[commonest] * (double)h->source.rows.count < (double)(h->sizes[commonest] * h->wanted);
}

/* Takes groups in random order. One that would bring the total to over twice what is wanted is passed over,
 * unless no smaller one will do. */
static status hold_groups(ctx *cx, holdout *h, arena *tmp) {
    const fold_source *s = &h->source;
    runs groups;
    TRY(runs_build(cx, s->keys.groups, s->rows, tmp, &groups));
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, groups.count);
    double *counts = TRY_RAW(cx, tmp, double, h->classes), *taken = TRY_NEW(cx, tmp, double, h->classes);
    for (uint32_t g = 0; g < groups.count; g++)
        order[g] = g;
    rng_shuffle(&h->random, order, groups.count);
    for (size_t most = 2 * h->wanted, total = 0; total == 0 && most < 2 * s->rows.count; most *= 2) {
        for (const uint32_t *g = order; g < order + groups.count; g++) {
            count_group_classes(s, &groups, *g, counts);
            if (total + run_size(&groups, *g) > most || !wants_group(h, counts, taken))
                continue;
            total += run_size(&groups, *g);
            for (size_t at = groups.starts[*g]; at < groups.starts[*g + 1]; at++) {
                h->held[groups.positions[at]] = true;
                taken[class_at(s, groups.positions[at])]++;
            }
        }
    }
    return OK;
}

status inner_holdout(ctx *cx, const fold_source *s, size_t wanted, uint64_t seed, arena *keep, split *out) {
    SCRATCH(tmp, cx);
    holdout h = {.source = *s, .classes = MAX(s->classes, 1), .random = rng_stream(seed, UINT64_MAX)};
    TRY(rows_with_weight(cx, s->rows, s->weights, tmp, &h.source.rows));
    row_set rows = h.source.rows;
    h.wanted = MIN(wanted, rows.count - 1);
    h.sizes = TRY_NEW(cx, tmp, size_t, h.classes);
    h.held = TRY_NEW(cx, tmp, bool, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        h.sizes[class_at(&h.source, i)]++;
    if (rows.count > 1 && wanted > 0)
        TRY((s->keys.times ? hold_latest : s->keys.groups ? hold_groups : hold_rows)(cx, &h, tmp));

    size_t learnt = 0;
    for (size_t i = 0; i < rows.count; i++)
        learnt += !h.held[i];
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, rows.count);
    for (size_t i = 0, next_train = 0, next_test = learnt; i < rows.count; i++)
        index[h.held[i] ? next_test++ : next_train++] = (uint32_t)row_at(rows, i);
    *out =
        (split){{.index = index, .count = learnt}, {.index = index + learnt, .count = rows.count - learnt}};
    return OK;
}
