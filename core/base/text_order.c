/* A radix sort from the first byte on. Each item carries eight bytes of its text, so that most steps
 * never touch the text itself. */
#include "core/base/text_order.h"

#include <stdlib.h>

#include "core/base/arena.h"
#include "core/base/pool.h"

enum { FEW = 48, DEEPEST = 96, BUCKETS = 256, AHEAD = 8, WORTH_THREADS = 1 << 15, LISTED_AT_ONCE = 1 << 18 };

typedef struct {
    uint64_t key;
    const span *text;
} item;

static uint64_t key_at(const span *text, size_t depth) {
    uint64_t key = 0;
    if (depth + sizeof key <= text->size)
        memcpy(&key, text->data + depth, sizeof key);
    else if (depth < text->size)
        memcpy(&key, text->data + depth, text->size - depth);
    return __builtin_bswap64(key);
}

static inline int compare_items(const void *a, const void *b) {
    const item *left = a, *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return strcmp(left->text->data, right->text->data);
}

static void insertion_sort(item *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        item moved = items[i];
        size_t at = i;
        for (; at && compare_items(&moved, &items[at - 1]) < 0; at--)
            items[at] = items[at - 1];
        items[at] = moved;
    }
}

/* Items that agree on their first `depth` bytes, and as much room again. */
typedef struct {
    item *items, *spare;
    size_t count, depth;
} group;

static void load_keys(group g) {
    for (size_t i = 0; i < g.count; i++) {
        if (i + 2 * AHEAD < g.count) {
            __builtin_prefetch(g.items[i + 2 * AHEAD].text);
            __builtin_prefetch(g.items[i + AHEAD].text->data);
        }
        g.items[i].key = key_at(g.items[i].text, g.depth);
    }
}

/* Moves `depth` past the bytes that all the items share. */
static void skip_shared_bytes(group *g) {
    for (uint64_t differing = 0; !differing && g->depth < DEEPEST;) {
        if (g->depth % 8 == 0)
            load_keys(*g);
        for (size_t i = 1; i < g->count; i++)
            differing |= g->items[i].key ^ g->items[0].key;
        g->depth += (differing ? (size_t)__builtin_clzll(differing) / 8 : 8) - g->depth % 8;
    }
}

typedef struct {
    group whole;
    uint32_t ends[BUCKETS + 1];
} buckets;

static void fill_buckets(buckets *b) {
    group g = b->whole;
    size_t shift = 56 - 8 * (g.depth % 8);
    for (size_t i = 0; i < g.count; i++)
        b->ends[(uint8_t)(g.items[i].key >> shift) + 1]++;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        b->ends[bucket + 1] += b->ends[bucket];
    for (size_t i = 0; i < g.count; i++)
        g.spare[b->ends[(uint8_t)(g.items[i].key >> shift)]++] = g.items[i];
    memcpy(g.items, g.spare, g.count * sizeof *g.items);
}

static status sort_group(ctx *cx, group g);

static status sort_bucket(ctx *cx, void *argument, size_t bucket) {
    const buckets *b = argument;
    size_t from = bucket ? b->ends[bucket - 1] : 0, count = b->ends[bucket] - from;
    group g = {b->whole.items + from, b->whole.spare + from, count, b->whole.depth + 1};
    return count > 1 ? sort_group(cx, g) : OK;
}

static status sort_group(ctx *cx, group g) {
    skip_shared_bytes(&g);
    if (g.count <= FEW || g.depth == DEEPEST) {
        g.count <= FEW ? insertion_sort(g.items, g.count)
                       : qsort(g.items, g.count, sizeof *g.items, compare_items);
        return OK;
    }
    buckets b = {g};
    fill_buckets(&b);
    if (g.count >= WORTH_THREADS)
        return parallel_for(cx, BUCKETS, sort_bucket, &b);
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        TRY(sort_bucket(cx, &b, bucket));
    return OK;
}

typedef struct {
    const span *texts;
    group all;
} listing;

/* Fills the spare room too, so that the threads share the cost of faulting it in. */
static status list_some(ctx *cx, void *argument, size_t first, size_t end) {
    listing l = *(const listing *)argument;
    for (size_t i = first; i < end; i++)
        l.all.items[i] = l.all.spare[i] = (item){.text = &l.texts[i]};
    return OK;
}

status text_order(ctx *cx, const span *texts, size_t count, uint32_t *order) {
    SCRATCH(tmp, cx);
    item *items = TRY_RAW(cx, tmp, item, 2 * count);
    group all = {items, items + count, count};
    TRY(parallel_ranges(cx, count, LISTED_AT_ONCE, list_some, &(listing){texts, all}));
    TRY(sort_group(cx, all));
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)(items[i].text - texts);
    return OK;
}
