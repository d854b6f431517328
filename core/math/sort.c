/* A most-significant-digit radix sort. Each level spreads its keys over the range that they
 * actually span, so a few levels are enough, and one insertion sort finishes the small buckets. */
#include "core/math/sort.h"

#include <math.h>
#include <string.h>

#include "core/base/memory/arena.h"
#include "core/base/random.h"

/* Insertion sorts up to FEW keys faster than another level would. A digit's counts fit in the L1 cache. */
enum { FEW = 24, MAX_DIGIT_BITS = 11 };

typedef uint64_t __attribute__((may_alias)) sort_key;

typedef struct {
    sort_key *keys, *spare_keys;
    uint32_t *companions, *spare_companions;
} sorter;

/* Keys compare as unsigned integers in the order of their doubles. */
static uint64_t key_of(double value) {
    uint64_t bits;
    value += 0; /* -0 becomes 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)1 << 63);
}

static uint64_t bits_of(uint64_t key) {
    return key ^ ((uint64_t)((int64_t)~key >> 63) | (uint64_t)1 << 63);
}

static void insertion_sort(const sorter *s, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t key = s->keys[i];
        size_t at = i;
        for (; at > 0 && s->keys[at - 1] > key; at--)
            s->keys[at] = s->keys[at - 1];
        s->keys[at] = key;
        for (size_t j = i; s->companions && j > at; j--)
            SWAP(s->companions[j], s->companions[j - 1]);
    }
}

/* Leaves only runs of at most FEW keys out of order. */
static void spread(const sorter *s, size_t first, size_t count) {
    sort_key *keys = s->keys + first;
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, keys[i]);
        high = MAX(high, keys[i]);
    }
    if (low == high)
        return;
    int digit_bits = MIN(MAX_DIGIT_BITS, 64 - __builtin_clzll(count));
    int shift = MAX(0, 64 - __builtin_clzll(high - low) - digit_bits);
    size_t buckets = ((high - low) >> shift) + 1;
    uint32_t ends[(1 << MAX_DIGIT_BITS) + 1];
    memset(ends, 0, (buckets + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[((keys[i] - low) >> shift) + 1]++;
    for (size_t b = 1; b < buckets; b++)
        ends[b] += ends[b - 1];
    for (size_t i = 0; i < count; i++) {
        uint32_t to = ends[(keys[i] - low) >> shift]++;
        s->spare_keys[to] = keys[i];
        if (s->companions)
            s->spare_companions[to] = s->companions[first + i];
    }
    memcpy(keys, s->spare_keys, count * sizeof *keys);
    if (s->companions)
        memcpy(s->companions + first, s->spare_companions, count * sizeof *s->companions);
    for (size_t b = 0, start = 0; shift > 0 && b < buckets; start = ends[b++])
        if (ends[b] - start > FEW)
            spread(s, first + start, ends[b] - start);
}

status sort_reals(ctx *cx, double *values, uint32_t *companions, size_t count) {
    SCRATCH(tmp, cx);
    sorter s = {.keys = (sort_key *)values, .companions = companions};
    if (count > FEW) {
        s.spare_keys = TRY_RAW(cx, tmp, sort_key, count);
        s.spare_companions = TRY_RAW(cx, tmp, uint32_t, companions ? count : 0);
    }
    for (size_t i = 0; i < count; i++)
        s.keys[i] = key_of(values[i]);
    if (count > FEW)
        spread(&s, 0, count);
    insertion_sort(&s, count);
    for (size_t i = 0; i < count; i++)
        s.keys[i] = bits_of(s.keys[i]);
    return OK;
}

/* Moves the values below `limit` to the front, without branching on them. */
static size_t partition_below(double *values, size_t count, double limit) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < limit;
    }
    return below;
}

/* Quickselect (Hoare, 1961): afterwards nothing before `rank` is larger, and nothing after it smaller. */
static double select_rank(double *values, size_t count, size_t rank) {
    rng pivots = {count};
    for (;;) {
        double pivot = values[rng_below(&pivots, count)];
        if (isnan(pivot)) /* from a fit that has overflowed; it would divide nothing */
            return pivot;
        size_t below = partition_below(values, count, pivot);
        if (rank < below) {
            count = below;
            continue;
        }
        size_t through = isinf(pivot) && pivot > 0 ? count
                                                   : below + partition_below(values + below, count - below,
                                                                             nextafter(pivot, INFINITY));
        if (rank < through)
            return pivot;
        values += through;
        count -= through;
        rank -= through;
    }
}

double quantile_of(double *values, size_t count, double fraction) {
    if (count == 0)
        return NAN;
    double position = fraction * (double)(count - 1), share = position - floor(position);
    size_t rank = (size_t)position;
    double low = select_rank(values, count, rank), high = INFINITY;
    if (share == 0)
        return low;
    for (size_t i = rank + 1; i < count; i++)
        high = MIN(high, values[i]);
    return share < 0.5 ? low + (high - low) * share : high - (high - low) * (1 - share);
}

size_t drop_missing(double *values, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        values[kept] = values[i];
        kept += !isnan(values[i]);
    }
    return kept;
}

size_t count_below(const double *values, size_t count, double limit) {
    if (count == 0)
        return 0;
    const double *base = values;
    for (; count > 1; count -= count / 2)
        base += base[count / 2 - 1] < limit ? count / 2 : 0;
    return (size_t)(base - values) + (*base < limit);
}
