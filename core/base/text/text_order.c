/* A radix sort in place, from the first byte on. Each item carries eight bytes of its text, so that most
 * steps never touch the text itself. */
#include "core/base/text/text_order.h"

#include <stdlib.h>

#include "core/base/memory/arena.h"
#include "core/base/pool.h"

enum { FEW = 32, DEEPEST = 96, BUCKETS = 256, AHEAD = 8, WORTH_THREADS = 1 << 15, PER_TASK = 1 << 16 };

typedef union {
    struct {
        uint64_t key;
        const span *text;
    };
    span sorted; /* once its place is known */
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

/* Items that agree on their first `depth` bytes. Their keys are the eight bytes before `keys_end`. */
typedef struct {
    item *items;
    size_t count, depth, keys_end;
} group;

static status load_keys(ctx *cx, void *argument, size_t first, size_t end) {
    group g = *(const group *)argument;
    for (size_t i = first; i < end; i++) {
        if (i + 2 * AHEAD < end) {
            __builtin_prefetch(g.items[i + 2 * AHEAD].text);
            __builtin_prefetch(g.items[i + AHEAD].text->data);
        }
        g.items[i].key = key_at(g.items[i].text, g.depth);
    }
    return OK;
}

static status renew_keys(ctx *cx, group *g) {
    g->keys_end = g->depth + 8;
    return g->count > PER_TASK ? parallel_ranges(cx, g->count, PER_TASK, load_keys, g)
                               : load_keys(cx, g, 0, g->count);
}

/* Moves `depth` past the bytes that all the items share. */
static status skip_shared_bytes(ctx *cx, group *g) {
    for (uint64_t differing = 0; !differing && g->depth < DEEPEST;) {
        if (g->depth == g->keys_end)
            TRY(renew_keys(cx, g));
        for (size_t i = 1; i < g->count; i++)
            differing |= g->items[i].key ^ g->items[0].key;
        g->depth = g->keys_end - (differing ? 8 - (size_t)__builtin_clzll(differing) / 8 : 0);
    }
    return OK;
}

/* Only the bytes that occur have a bucket. */
typedef struct {
    group whole;
    size_t count;
    uint8_t bytes[BUCKETS];
    uint32_t starts[BUCKETS + 1];
} buckets;

/* Each swap puts one item in its bucket for good. The one that it displaces waits for the next round, so
 * that no swap depends on the one before. */
static void fill_buckets(buckets *b) {
    group g = b->whole;
    size_t shift = 8 * (g.keys_end - g.depth - 1);
    uint32_t next[BUCKETS] = {0};
    for (size_t i = 0; i < g.count; i++)
        next[(uint8_t)(g.items[i].key >> shift)]++;
    for (size_t byte = 0; byte < BUCKETS; byte++) {
        if (!next[byte])
            continue;
        b->bytes[b->count] = (uint8_t)byte;
        b->starts[b->count + 1] = b->starts[b->count] + next[byte];
        next[byte] = b->starts[b->count++];
    }
    for (size_t placed = 0; placed < g.count;) {
        for (size_t k = 0; k < b->count; k++) {
            for (size_t i = next[b->bytes[k]], end = b->starts[k + 1]; i < end; i++, placed++) {
                size_t to = next[(uint8_t)(g.items[i].key >> shift)]++;
                SWAP(g.items[i], g.items[to]);
            }
        }
    }
}

static status sort_group(ctx *cx, group g);

static status sort_bucket(ctx *cx, void *argument, size_t k) {
    const buckets *b = argument;
    group g = {b->whole.items + b->starts[k], b->starts[k + 1] - b->starts[k], b->whole.depth + 1,
               b->whole.keys_end};
    return g.count > 1 ? sort_group(cx, g) : OK;
}

static status sort_group(ctx *cx, group g) {
    TRY(skip_shared_bytes(cx, &g));
    if (g.count <= FEW || g.depth >= DEEPEST) {
        g.count <= FEW ? insertion_sort(g.items, g.count)
                       : qsort(g.items, g.count, sizeof *g.items, compare_items);
        return OK;
    }
    buckets b = {g};
    fill_buckets(&b);
    if (g.count >= WORTH_THREADS)
        return parallel_for(cx, b.count, sort_bucket, &b);
    for (size_t k = 0; k < b.count; k++)
        TRY(sort_bucket(cx, &b, k));
    return OK;
}

typedef struct {
    const span *texts;
    item *items;
    uint32_t *places;
} sorting;

static status list_items(ctx *cx, void *argument, size_t first, size_t end) {
    sorting s = *(const sorting *)argument;
    for (size_t i = first; i < end; i++)
        s.items[i] = (item){.text = &s.texts[i]};
    return OK;
}

static status note_places(ctx *cx, void *argument, size_t first, size_t end) {
    sorting s = *(const sorting *)argument;
    for (size_t i = first; i < end; i++) {
        const span *text = s.items[i].text;
        s.places[text - s.texts] = (uint32_t)i;
        s.items[i].sorted = *text;
    }
    return OK;
}

status text_order(ctx *cx, span *texts, size_t count, uint32_t *places) {
    _Static_assert(sizeof(item) == sizeof(span), "items are copied as texts");
    SCRATCH(tmp, cx);
    sorting s = {texts, TRY_RAW(cx, tmp, item, count), places};
    TRY(parallel_ranges(cx, count, PER_TASK, list_items, &s));
    group all = {s.items, count};
    TRY(skip_shared_bytes(cx, &all));
    if (all.keys_end < all.depth + 8) /* while the texts are still met in the order they lie in memory */
        TRY(renew_keys(cx, &all));
    TRY(sort_group(cx, all));
    TRY(parallel_ranges(cx, count, PER_TASK, note_places, &s));
    copy_bytes(texts, s.items, count * sizeof *texts);
    return OK;
}
