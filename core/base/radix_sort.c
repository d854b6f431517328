#include "core/base/radix_sort.h"

#include <string.h>

/* Insertion sorts up to FEW keys faster than another pass would. A digit's counts fit in the L1 cache. */
enum { FEW = 24, MAX_DIGIT_BITS = 11, MAX_BUCKETS = 1 << MAX_DIGIT_BITS, WORTH_THREADS = 1 << 16 };

/* A key's digit is (key - low) >> shift & mask, and is below `buckets`. */
typedef struct {
    uint64_t low, mask;
    unsigned shift;
    size_t buckets;
} digit;

/* One pass of a counting sort. Afterwards bucket b of `to` ends at ends[b]. */
static inline void distribute(radix_items from, radix_items to, size_t count, digit d, uint32_t *ends) {
    memset(ends, 0, d.buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(from.keys[i] - d.low) >> d.shift & d.mask]++;
    for (uint32_t b = 0, start = 0; b < d.buckets; b++) {
        uint32_t size = ends[b];
        ends[b] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t key = from.keys[i];
        uint32_t place = ends[(key - d.low) >> d.shift & d.mask]++;
        to.keys[place] = key;
        if (from.companions)
            to.companions[place] = from.companions[i];
    }
}

/* The least significant digit goes first. Few keys do not repay clearing the counts of a large digit. */
void radix_sort_bits(radix_key *keys, radix_key *spare, size_t count, unsigned lowest_bit, unsigned bits) {
    size_t passes = divide_up(bits, count > MAX_BUCKETS / 2 ? MAX_DIGIT_BITS : 8);
    unsigned digit_bits = (unsigned)divide_up(bits, passes);
    digit d = {.mask = (1U << digit_bits) - 1, .shift = lowest_bit, .buckets = 1U << digit_bits};
    if (passes % 2) { /* so that the last pass writes to the caller's `keys` */
        memcpy(spare, keys, count * sizeof *keys);
        SWAP(keys, spare);
    }
    for (uint32_t ends[MAX_BUCKETS]; passes--; d.shift += digit_bits) {
        distribute((radix_items){keys}, (radix_items){spare}, count, d, ends);
        SWAP(keys, spare);
    }
}

/* Orders the items by the leading digit of the range that their keys span, so that a few passes are enough.
 */
static digit split(radix_items items, radix_items spare, size_t count, uint32_t *ends) {
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, items.keys[i]);
        high = MAX(high, items.keys[i]);
    }
    if (low == high)
        return (digit){0};
    int digit_bits = MIN(MAX_DIGIT_BITS, 64 - __builtin_clzll(count));
    unsigned shift = (unsigned)MAX(0, 64 - __builtin_clzll(high - low) - digit_bits);
    digit d = {low, UINT64_MAX, shift, ((high - low) >> shift) + 1};
    distribute(items, spare, count, d, ends);
    memcpy(items.keys, spare.keys, count * sizeof *items.keys);
    if (items.companions)
        memcpy(items.companions, spare.companions, count * sizeof *items.companions);
    return d;
}

/* Leaves only runs of at most FEW keys out of order. */
static void split_until_few(radix_items items, radix_items spare, size_t count) {
    uint32_t ends[MAX_BUCKETS];
    digit d = split(items, spare, count, ends);
    for (size_t b = 0, start = 0; d.shift > 0 && b < d.buckets; start = ends[b++])
        if (ends[b] - start > FEW)
            split_until_few(radix_items_from(items, start), spare, ends[b] - start);
}

static void insertion_sort(radix_items items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t key = items.keys[i];
        size_t at = i;
        for (; at > 0 && items.keys[at - 1] > key; at--)
            items.keys[at] = items.keys[at - 1];
        items.keys[at] = key;
        for (size_t j = i; items.companions && j > at; j--)
            SWAP(items.companions[j], items.companions[j - 1]);
    }
}

static status break_all_ties(ctx *cx, const radix_sorter *s, size_t first, size_t end) {
    for (size_t next = first; s->break_ties && first < end; first = next) {
        while (next < end && s->items.keys[next] == s->items.keys[first])
            next++;
        if (next - first > 1)
            TRY(s->break_ties(cx, s->argument, first, next));
    }
    return OK;
}

typedef struct {
    const radix_sorter *sorter;
    size_t first;
    uint32_t ends[MAX_BUCKETS];
} buckets;

static status sort_bucket(ctx *cx, void *argument, size_t k) {
    const buckets *b = argument;
    return radix_sort(cx, b->sorter, b->first + (k ? b->ends[k - 1] : 0), b->first + b->ends[k]);
}

static status sort_on_threads(ctx *cx, const radix_sorter *s, size_t first, size_t end) {
    buckets b = {s, first};
    digit d =
        split(radix_items_from(s->items, first), radix_items_from(s->spare, first), end - first, b.ends);
    return d.buckets ? parallel_for(cx, d.buckets, sort_bucket, &b) : break_all_ties(cx, s, first, end);
}

status radix_sort(ctx *cx, const radix_sorter *s, size_t first, size_t end) {
    /* Only breaking ties is slow enough to need threads, since callers sort several columns at once. */
    if (s->break_ties && end - first >= WORTH_THREADS)
        return sort_on_threads(cx, s, first, end);
    radix_items items = radix_items_from(s->items, first);
    if (end - first > FEW)
        split_until_few(items, radix_items_from(s->spare, first), end - first);
    insertion_sort(items, end - first);
    return break_all_ties(cx, s, first, end);
}
