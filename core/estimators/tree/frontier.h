/* The nodes that are waiting to be split: a stack or, for best-first growth, a heap. */
#pragma once

#include "core/base/common.h"

typedef struct {
    double gain;
    size_t node;
} frontier_item;

typedef struct {
    frontier_item *items;
    size_t count;
    bool best_first;
} frontier;

static inline void frontier_push(frontier *f, size_t node, double gain) {
    size_t at = f->count++;
    for (; f->best_first && at > 0 && f->items[(at - 1) / 2].gain < gain; at = (at - 1) / 2)
        f->items[at] = f->items[(at - 1) / 2];
    f->items[at] = (frontier_item){gain, node};
}

static inline size_t frontier_pop(frontier *f) {
    frontier_item last = f->items[--f->count];
    if (!f->best_first)
        return last.node;
    size_t best = f->items[0].node, at = 0;
    for (size_t child = 1; child < f->count; at = child, child = 2 * at + 1) {
        child += child + 1 < f->count && f->items[child + 1].gain > f->items[child].gain;
        if (f->items[child].gain <= last.gain)
            break;
        f->items[at] = f->items[child];
    }
    f->items[at] = last;
    return best;
}
