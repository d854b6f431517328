/* Texts are sorted by eight bytes at a time, and those that tie are sorted again by their next eight. So most
 * steps never touch the texts themselves. */
#include "core/base/text/text_order.h"

#include <stdlib.h>

#include "core/base/memory/arena.h"
#include "core/base/radix_sort.h"

/* Texts that share DEEPEST bytes are compared whole, which bounds the recursion. */
enum { DEEPEST = 96, PREFETCH_AHEAD = 8, PER_TASK = 1 << 16 };

/* The companions are positions in `texts`. The texts being sorted agree on their first `depth` bytes. */
typedef struct {
    radix_sorter sorter;
    const span *texts;
    size_t first, depth;
} sorting;

static uint64_t key_at(span text, size_t depth) {
    uint64_t key = 0;
    if (depth + sizeof key <= text.size)
        memcpy(&key, text.data + depth, sizeof key);
    else if (depth < text.size)
        memcpy(&key, text.data + depth, text.size - depth);
    return __builtin_bswap64(key);
}

static status load_keys(ctx *cx, void *argument, size_t first, size_t end) {
    sorting s = *(const sorting *)argument;
    radix_items items = radix_items_from(s.sorter.items, s.first);
    for (size_t i = first; i < end; i++) {
        if (i + 2 * PREFETCH_AHEAD < end) {
            __builtin_prefetch(&s.texts[items.companions[i + 2 * PREFETCH_AHEAD]]);
            __builtin_prefetch(s.texts[items.companions[i + PREFETCH_AHEAD]].data);
        }
        items.keys[i] = key_at(s.texts[items.companions[i]], s.depth);
    }
    return OK;
}

static int compare_whole(const void *left, const void *right, void *argument) {
    const span *texts = argument;
    return strcmp(texts[*(const uint32_t *)left].data, texts[*(const uint32_t *)right].data);
}

static status sort_from_depth(ctx *cx, void *argument, size_t first, size_t end) {
    sorting s = *(const sorting *)argument;
    size_t count = end - first;
    s.first = first;
    if (s.depth >= DEEPEST) {
        qsort_r(s.sorter.items.companions + first, count, sizeof(uint32_t), compare_whole, (void *)s.texts);
        return OK;
    }
    TRY(count > PER_TASK ? parallel_ranges(cx, count, PER_TASK, load_keys, &s) : load_keys(cx, &s, 0, count));
    s.depth += sizeof(radix_key);
    s.sorter.argument = &s;
    return radix_sort(cx, &s.sorter, first, end);
}

static size_t shared_prefix(const span *texts, size_t count) {
    size_t shared = count ? MIN(texts[0].size, (size_t)DEEPEST / 2) : 0;
    for (size_t i = 1; shared && i < count; i++)
        while (texts[i].size < shared || memcmp(texts[i].data, texts[0].data, shared) != 0)
            shared--;
    return shared;
}

typedef struct {
    const span *texts;
    const uint32_t *order;
    span *sorted;
    uint32_t *places;
} placing;

static status note_places(ctx *cx, void *argument, size_t first, size_t end) {
    placing p = *(const placing *)argument;
    for (size_t i = first; i < end; i++) {
        p.places[p.order[i]] = (uint32_t)i;
        p.sorted[i] = p.texts[p.order[i]];
    }
    return OK;
}

status text_order(ctx *cx, span *texts, size_t count, uint32_t *places) {
    _Static_assert(sizeof(span) == 2 * sizeof(radix_key), "the sorted texts take the place of the keys");
    SCRATCH(tmp, cx);
    radix_key *keys = (radix_key *)TRY_RAW(cx, tmp, span, count);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    sorting s = {{{keys, order}, {keys + count, places}, sort_from_depth},
                 texts,
                 .depth = shared_prefix(texts, count)};
    TRY(sort_from_depth(cx, &s, 0, count));
    TRY(parallel_ranges(cx, count, PER_TASK, note_places, &(placing){texts, order, (span *)keys, places}));
    copy_bytes(texts, keys, count * sizeof *texts);
    return OK;
}
