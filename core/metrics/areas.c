/* Both areas depend only on where the other rows fall among a class's own. So only a class's own
 * scores are sorted, which is one sort of the rows however many classes there are, and the others
 * are placed among them by a table of equal slices, then a binary search within the slice. */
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
    double slices_per_unit;
    uint32_t *slice_starts; /* the first score in or after each of `rungs` slices, and then the end */
} ladder;

typedef struct {
    const outcomes *o;
    ladder *ladders; /* by label */
    areas *out;
} area_work;

static status collect_positive_scores(ctx *cx, const outcomes *o, arena *keep, ladder *l) {
    size_t label = o->format->positive, members = 0;
    double *scores = TRY_RAW(cx, keep, double, o->count + 1);
    for (size_t i = 0; i < o->count; i++) {
        scores[members] = o->outputs[2 * i + label];
        members += (uint32_t)o->actual[i] == label;
    }
    *l = (ladder){.label = label, .members = members, .scores = scores};
    return OK;
}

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

/* Never decreases as the value grows, even where the range is empty or overflows and NaN comes up. */
static uint32_t slice_of(const ladder *l, double value) {
    return (uint32_t)MIN((value - l->scores[0]) * l->slices_per_unit, (double)(uint32_t)(l->rungs - 1));
}

static void merge_ties(ladder *l) {
    size_t rung = 0, first = 0;
    for (size_t i = 0; i < l->members; i++) {
        double score = l->scores[i];
        bool last = score != l->scores[i + 1];
        l->scores[rung] = score;
        l->own[rung] = (uint32_t)(i + 1 - first);
        first = last ? i + 1 : first;
        rung += last;
    }
    l->rungs = rung;
    l->scores[rung] = INFINITY;
}

static status build_ladder(ctx *cx, ladder *l, arena *keep) {
    TRY(sort_reals(cx, l->scores, NULL, l->members));
    l->scores[l->members] = INFINITY;
    l->own = TRY_RAW(cx, keep, uint32_t, l->members);
    merge_ties(l);
    if (l->rungs == 0)
        return OK;
    l->others = TRY_NEW(cx, keep, uint32_t, 2 * (l->rungs + 1));
    l->slice_starts = TRY_NEW(cx, keep, uint32_t, l->rungs + 1);
    l->slices_per_unit = (double)l->rungs / (l->scores[l->rungs - 1] - l->scores[0]);
    for (uint32_t i = 0; i < l->rungs; i++)
        l->slice_starts[slice_of(l, l->scores[i]) + 1] = i + 1;
    for (size_t s = 1; s <= l->rungs; s++)
        l->slice_starts[s] = MAX(l->slice_starts[s], l->slice_starts[s - 1]);
    return OK;
}

/* Counts the first `count` values. All search a window of the same length, so that nothing branches. */
static void place_some(const ladder *l, const double values[static IN_FLIGHT], size_t count) {
    const double *scores = l->scores;
    size_t at[IN_FLIGHT], window = 1;
    for (size_t i = 0; i < IN_FLIGHT; i++) {
        const uint32_t *slice = l->slice_starts + slice_of(l, values[i]);
        at[i] = slice[0];
        window = MAX(window, slice[1] - at[i] + 1);
    }
    for (size_t i = 0; i < IN_FLIGHT; i++)
        at[i] = MIN(at[i], l->rungs + 1 - window);
    for (; window > 1; window -= window / 2) {
        size_t half = window / 2;
#pragma GCC unroll 16
        for (size_t i = 0; i < IN_FLIGHT; i++)
            at[i] += half & -(size_t)(scores[at[i] + half - 1] < values[i]);
    }
    for (size_t i = 0; i < count; i++)
        l->others[2 * at[i] + (scores[at[i]] <= values[i])]++;
}

/* Rows below all of the class's own need no place. */
static void place_block(const outcomes *o, size_t first, const ladder *l) {
    size_t width = output_width(o->format), end = MIN(first + BLOCK, o->count), count = 0;
    double values[BLOCK + IN_FLIGHT], lowest = l->scores[0];
    for (size_t i = first; i < end; i++) {
        double value = values[count] = o->outputs[i * width + l->label];
        count += (value >= lowest) & ((uint32_t)o->actual[i] != l->label);
    }
    for (size_t i = 0; i < IN_FLIGHT; i++)
        values[count + i] = lowest;
    for (size_t i = 0; i < count; i += IN_FLIGHT)
        place_some(l, values + i, MIN(IN_FLIGHT, count - i));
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

static status judge_group(ctx *cx, void *argument, size_t first, size_t end) {
    const area_work *w = argument;
    SCRATCH(tmp, cx);
    size_t count = end - first;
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
    area_work work = {.o = o, .out = out};
    work.ladders = TRY_NEW(cx, tmp, ladder, labels_count(outcomes_labels(o)));
    TRY(output_is_binary(o->format) ? collect_positive_scores(cx, o, tmp, work.ladders + o->format->positive)
                                    : collect_own_scores(cx, o, tmp, work.ladders));
    return parallel_ranges(cx, count, clamp_size(count / 4, 1, LINE), judge_group, &work);
}
