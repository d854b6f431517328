/* A radix sort from the first byte on. Each item carries eight bytes of its text, so that most steps
 * never touch the text itself. */
#include "core/base/text_order.h"

#include <stdlib.h>

#include "core/base/arena.h"

enum { FEW = 32, DEEPEST = 96, BUCKETS = 256, AHEAD = 8 };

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

/* The items agree on their first `depth` bytes. */
static void sort_from(item *items, item *spare, size_t count, size_t depth) {
    for (size_t i = 0; depth % 8 == 0 && i < count; i++) {
        if (i + 2 * AHEAD < count) {
            __builtin_prefetch(items[i + 2 * AHEAD].text);
            __builtin_prefetch(items[i + AHEAD].text->data);
        }
        items[i].key = key_at(items[i].text, depth);
    }
    if (count <= FEW || depth == DEEPEST) {
        count <= FEW ? insertion_sort(items, count) : qsort(items, count, sizeof *items, compare_items);
        return;
    }
    size_t shift = 56 - 8 * (depth % 8);
    uint32_t ends[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        ends[(uint8_t)(items[i].key >> shift) + 1]++;
    if (ends[(uint8_t)(items[0].key >> shift) + 1] == count) {
        sort_from(items, spare, count, depth + 1);
        return;
    }
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        ends[bucket + 1] += ends[bucket];
    for (size_t i = 0; i < count; i++)
        spare[ends[(uint8_t)(items[i].key >> shift)]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t bucket = 0, from = 0; bucket < BUCKETS; from = ends[bucket++])
        if (ends[bucket] - from > 1)
            sort_from(items + from, spare, ends[bucket] - from, depth + 1);
}

status text_order(ctx *cx, const span *texts, size_t count, uint32_t *order) {
    SCRATCH(tmp, cx);
    item *items = TRY_RAW(cx, tmp, item, 2 * count);
    for (size_t i = 0; i < count; i++)
        items[i].text = &texts[i];
    sort_from(items, items + count, count, 0);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)(items[i].text - texts);
    return OK;
}
