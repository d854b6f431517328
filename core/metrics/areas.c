/* Both areas depend only on where the other rows fall among a class's own. So only a class's own
 * scores are sorted, which is one sort of the rows however many classes there are, and the others
 * are placed among them by binary search. */
#include "core/metrics/areas.h"

#include "core/base/pool.h"
#include "core/math/sort.h"

enum {
    BLOCK = 512,    /* rows placed at a time */
    IN_FLIGHT = 16, /* searches that advance together, to hide the latency of their loads */
    LINE = 8,       /* classes whose outputs share a cache line, and so share a pass over the rows */
};

/* A class's distinct scores, ascending and followed by infinity. */
typedef struct {
    size_t label, members, rungs;
    double *scores;
    uint32_t *own;    /* how many of its rows have each score */
    uint32_t *others; /* [2i]: other rows between scores i - 1 and i; [2i + 1]: those equal to score i */
} ladder;

typedef struct {
    const outcomes *o;
    ladder *ladders; /* by label */
    size_t group;    /* judged classes for each task */
    areas *out;
} area_work;

static status collect_own_scores(ctx *cx, const outcomes *o, arena *keep, ladder *ladders) {
    size_t width = output_width(o->format), classes = labels_count(outcomes_labels(o));
    for (size_t i = 0; i < o->count; i++)
        ladders[(uint32_t)o->actual[i]].members++;
    double *room = TRY_RAW(cx, keep, double, o->count + classes);
    double **next = TRY_RAW(cx, keep, double *, classes);
    for (size_t k = 0; k < classes; room += ladders[k++].members + 1) {
        ladders[k].label = k;
        ladders[k].scores = next[k] = room;
    }
    for (size_t i = 0; i < o->count; i++) {
        uint32_t label = (uint32_t)o->actual[i];
        if (label < width)
            *next[label]++ = o->outputs[i * width + label];
    }
    return OK;
}

static status build_ladder(ctx *cx, ladder *l, arena *keep) {
    TRY(sort_reals(cx, l->scores, NULL, l->members));
    l->own = TRY_NEW(cx, keep, uint32_t, l->members);
    for (size_t i = 0; i < l->members; i++) {
        l->rungs += i == 0 || l->scores[i] != l->scores[l->rungs - 1];
        l->scores[l->rungs - 1] = l->scores[i];
        l->own[l->rungs - 1]++;
    }
    l->scores[l->rungs] = INFINITY;
    l->others = TRY_NEW(cx, keep, uint32_t, 2 * (l->rungs + 1));
    return OK;
}

static void place_some(const ladder *l, const double values[static IN_FLIGHT]) {
    const double *scores = l->scores;
    size_t at[IN_FLIGHT] = {0};
    for (size_t left = l->rungs + 1; left > 1; left -= left / 2) {
        size_t half = left / 2;
#pragma GCC unroll 16
        for (size_t i = 0; i < IN_FLIGHT; i++)
            at[i] += half & -(size_t)(scores[at[i] + half - 1] < values[i]);
    }
    for (size_t i = 0; i < IN_FLIGHT; i++)
        l->others[2 * at[i] + (scores[at[i]] <= values[i])]++;
}

/* Rows below all of the class's own are left out, and land in others[0], which is never read. */
static void place_block(const outcomes *o, size_t first, const ladder *l) {
    size_t width = output_width(o->format), end = MIN(first + BLOCK, o->count), count = 0;
    double values[BLOCK + IN_FLIGHT], lowest = l->scores[0], label = (double)l->label;
    for (size_t i = first; i < end; i++) {
        double value = values[count] = o->outputs[i * width + l->label];
        count += (value >= lowest) & (o->actual[i] != label);
    }
    while (count % IN_FLIGHT)
        values[count++] = -INFINITY;
    for (size_t i = 0; i < count; i += IN_FLIGHT)
        place_some(l, values + i);
}

static void sum_areas(const ladder *l, size_t rows, double *roc, double *precision) {
    uint64_t negatives = rows - l->members, found = 0, above = 0, twice_area = 0;
    double precision_sum = 0;
    for (size_t i = l->rungs; i-- > 0;) {
        uint64_t tied = l->others[2 * i + 1];
        above += l->others[2 * i + 2] + tied;
        found += l->own[i];
        twice_area += l->own[i] * (2 * (negatives - above) + tied);
        precision_sum += l->own[i] * (double)found / (double)(found + above);
    }
    *roc = found && negatives ? (double)twice_area / (2 * (double)found * (double)negatives) : NAN;
    *precision = found ? precision_sum / (double)found : NAN;
}

static status judge_group(ctx *cx, void *argument, size_t index) {
    const area_work *w = argument;
    SCRATCH(tmp, cx);
    size_t first = index * w->group, count = MIN(w->group, w->out->count - first);
    ladder *ladders = w->ladders + judged_class(w->o->format, first);
    for (size_t k = 0; k < count; k++)
        TRY(build_ladder(cx, &ladders[k], tmp));
    for (size_t row = 0; row < w->o->count; row += BLOCK) {
        TRY(ctx_poll(cx));
        for (size_t k = 0; k < count; k++)
            place_block(w->o, row, &ladders[k]);
    }
    for (size_t k = 0; k < count; k++)
        sum_areas(&ladders[k], w->o->count, &w->out->roc[first + k], &w->out->precision[first + k]);
    return OK;
}

status areas_compute(ctx *cx, const outcomes *o, arena *keep, areas *out) {
    SCRATCH(tmp, cx);
    size_t count = judged_count(o->format);
    *out = (areas){count, TRY_RAW(cx, keep, double, count), TRY_RAW(cx, keep, double, count)};
    area_work work = {.o = o, .group = clamp_size(count / 4, 1, LINE), .out = out};
    work.ladders = TRY_NEW(cx, tmp, ladder, labels_count(outcomes_labels(o)));
    TRY(collect_own_scores(cx, o, tmp, work.ladders));
    return parallel_for(cx, divide_up(count, work.group), judge_group, &work);
}
