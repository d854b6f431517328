#include "core/learn/group_folds.h"

#include "core/math/sort.h"

/* Placing a group takes time in the square of the folds. */
enum { MAX_STRATIFIED_GROUP_FOLDS = 100 };

/* `heap` holds the folds, the lightest on top and the first of equals before the rest. Its top has grown. */
static void sink_top(uint32_t *heap, size_t parts, const double *loads) {
    for (size_t at = 0, lightest = 0;; at = lightest) {
        for (size_t child = 2 * at + 1; child < MIN(2 * at + 3, parts); child++) {
            double margin = loads[heap[lightest]] - loads[heap[child]];
            lightest = margin > 0 || (margin == 0 && heap[child] < heap[lightest]) ? child : lightest;
        }
        if (lightest == at)
            return;
        SWAP(heap[at], heap[lightest]);
    }
}

/* The largest group first, each to the fold that has the fewest rows so far. */
status balance_groups(ctx *cx, const runs *groups, size_t parts, uint32_t *part_of) {
    SCRATCH(tmp, cx);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, groups->count);
    double *sizes = TRY_RAW(cx, tmp, double, groups->count);
    double *loads = TRY_NEW(cx, tmp, double, parts);
    for (uint32_t g = 0; g < groups->count; g++) {
        order[g] = g;
        sizes[g] = (double)run_size(groups, g);
    }
    TRY(sort_reals(cx, sizes, order, groups->count));
    uint32_t *heap = TRY_RAW(cx, tmp, uint32_t, parts);
    for (uint32_t part = 0; part < parts; part++)
        heap[part] = part;
    for (size_t i = groups->count; i-- > 0;) {
        loads[heap[0]] += sizes[i];
        part_of[order[i]] = heap[0];
        sink_top(heap, parts, loads);
    }
    return OK;
}

void count_group_classes(const fold_source *s, const runs *groups, size_t group, double *counts) {
    memset(counts, 0, MAX(s->classes, 1) * sizeof *counts);
    for (size_t at = groups->starts[group]; at < groups->starts[group + 1]; at++)
        counts[class_at(s, groups->positions[at])]++;
}

/* The standard deviation of the values, each divided by `unit`. */
static double spread_of(const double *values, size_t count, double unit) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / unit;
    mean /= (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] / unit - mean) * (values[i] / unit - mean);
    return sqrt(squares / (double)count);
}

/* The folds as they fill up. Only the classes that occur are counted. */
typedef struct {
    size_t classes, parts;
    uint32_t *labels; /* the number of each such class */
    double *totals;   /* its rows */
    double *placed;   /* classes x parts: its rows in each fold so far */
    double *spreads;  /* of its shares among the folds so far */
    double *loads;    /* each fold's rows so far */
    double *group;    /* the rows of each class in the group that is being placed */
} class_balance;

static status start_balance(ctx *cx, const fold_source *s, size_t parts, arena *keep, class_balance *b) {
    *b = (class_balance){.parts = parts, .labels = TRY_RAW(cx, keep, uint32_t, s->classes)};
    b->totals = TRY_NEW(cx, keep, double, s->classes);
    b->placed = TRY_NEW(cx, keep, double, s->classes * parts);
    b->spreads = TRY_NEW(cx, keep, double, s->classes);
    b->loads = TRY_NEW(cx, keep, double, parts);
    b->group = TRY_RAW(cx, keep, double, s->classes);
    for (size_t i = 0; i < s->rows.count; i++)
        b->totals[class_at(s, i)]++;
    for (uint32_t k = 0; k < s->classes; k++) {
        b->labels[b->classes] = k;
        b->totals[b->classes] = b->totals[k];
        b->classes += b->totals[k] > 0;
    }
    return OK;
}

static void take_up_group(const fold_source *s, const runs *groups, size_t group, class_balance *b) {
    count_group_classes(s, groups, group, b->group);
    for (size_t k = 0; k < b->classes; k++)
        b->group[k] = b->group[b->labels[k]];
}

static double spread_with_group(class_balance *b, size_t k, size_t part) {
    if (b->group[k] == 0)
        return b->spreads[k];
    double *placed = b->placed + k * b->parts;
    placed[part] += b->group[k];
    double spread = spread_of(placed, b->parts, b->totals[k]);
    placed[part] -= b->group[k];
    return spread;
}

/* Puts the group where it leaves the classes most evenly spread; of near ties, in the smallest fold. */
static uint32_t place_group(class_balance *b) {
    static const double ABSOLUTE_TIE = 1e-8, RELATIVE_TIE = 1e-5; /* those of numpy.isclose */
    uint32_t best = 0;
    double least = INFINITY;
    for (uint32_t part = 0; part < b->parts; part++) {
        double spread = 0;
        for (size_t k = 0; k < b->classes; k++)
            spread += spread_with_group(b, k, part);
        spread /= (double)b->classes;
        if (spread < least ||
            (spread - least <= ABSOLUTE_TIE + RELATIVE_TIE * least && b->loads[part] < b->loads[best])) {
            least = spread;
            best = part;
        }
    }
    for (size_t k = 0; k < b->classes; k++) {
        b->spreads[k] = spread_with_group(b, k, best);
        b->placed[k * b->parts + best] += b->group[k];
        b->loads[best] += b->group[k];
    }
    return best;
}

/* The groups whose classes are most uneven go first, while there is still room to make up for them. */
status stratify_groups(ctx *cx, twister *random, const fold_source *s, const runs *groups, size_t parts,
                       uint32_t *part_of) {
    if (parts > MAX_STRATIFIED_GROUP_FOLDS)
        return fail_at(cx, "n_splits",
                       "Groups can be stratified into at most %d folds. Use fewer, or drop \"stratify\".",
                       MAX_STRATIFIED_GROUP_FOLDS);
    SCRATCH(tmp, cx);
    class_balance b;
    TRY(start_balance(cx, s, parts, tmp, &b));
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, groups->count);
    double *negated_spreads = TRY_RAW(cx, tmp, double, groups->count);
    for (uint32_t g = 0; g < groups->count; g++)
        order[g] = g;
    if (random)
        twister_shuffle(random, order, groups->count);
    for (size_t i = 0; i < groups->count; i++) {
        take_up_group(s, groups, order[i], &b);
        negated_spreads[i] = -spread_of(b.group, b.classes, 1);
    }
    TRY(sort_reals(cx, negated_spreads, order, groups->count));
    for (size_t i = 0; i < groups->count; i++) {
        TRY(ctx_poll(cx));
        take_up_group(s, groups, order[i], &b);
        part_of[order[i]] = place_group(&b);
    }
    return OK;
}
