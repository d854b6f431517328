#include "core/math/sort.h"

#include <math.h>
#include <string.h>

#include "core/base/memory/arena.h"
#include "core/base/radix_sort.h"
#include "core/base/random.h"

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

status sort_reals(ctx *cx, double *values, uint32_t *companions, size_t count) {
    enum { ON_STACK = 64 }; /* so that the many small sorts allocate nothing */
    SCRATCH(tmp, cx);
    radix_key *keys = (radix_key *)values, spare_keys[ON_STACK];
    uint32_t spare_companions[ON_STACK];
    radix_sorter s = {{keys, companions}, {spare_keys, spare_companions}};
    if (count > ON_STACK)
        s.spare = (radix_items){TRY_RAW(cx, tmp, radix_key, count),
                                        TRY_RAW(cx, tmp, uint32_t, companions ? count : 0)};
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(values[i]);
    status sorted = radix_sort(cx, &s, 0, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = bits_of(keys[i]);
    return sorted;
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

/* Several searches advance together, so that their loads overlap. */
void count_below_each(const double *values, size_t count, const double *limits, size_t n, uint32_t *out) {
    enum { TOGETHER = 8 };
    size_t i = 0;
    for (; count && i + TOGETHER <= n; i += TOGETHER) {
        size_t below[TOGETHER] = {0};
        for (size_t left = count; left > 1; left -= left / 2)
#pragma GCC unroll 8
            for (size_t k = 0; k < TOGETHER; k++)
                below[k] += left / 2 & -(size_t)(values[below[k] + left / 2 - 1] < limits[i + k]);
        for (size_t k = 0; k < TOGETHER; k++)
            out[i + k] = (uint32_t)below[k] + (values[below[k]] < limits[i + k]);
    }
    for (; i < n; i++)
        out[i] = (uint32_t)count_below(values, count, limits[i]);
}
