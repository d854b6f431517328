/* Stable radix sorts of 64-bit keys. Numbers, texts and a tree's rows are all sorted with these. */
#pragma once

#include "core/base/pool.h"

/* It may alias, so that doubles can be turned into keys where they lie. */
typedef uint64_t __attribute__((may_alias)) radix_key;

typedef struct {
    radix_key *keys;
    uint32_t *companions; /* optional: they move along with the keys */
} radix_items;

static inline radix_items radix_items_from(radix_items items, size_t first) {
    return (radix_items){items.keys + first, items.companions ? items.companions + first : NULL};
}

typedef struct {
    radix_items items, spare; /* `spare` is working space of the same size */
    /* Optional: called, perhaps on several threads at once, for each run of two or more equal keys. */
    range_task break_ties;
    void *argument;
} radix_sorter;

/* Sorts the items from `first` to `end`, however their keys are distributed. */
status radix_sort(ctx *, const radix_sorter *, size_t first, size_t end);

/* Sorts by the `bits` bits from `lowest_bit` up, which is faster where they are few. `spare` is working
 * space. */
void radix_sort_bits(radix_key *keys, radix_key *spare, size_t count, unsigned lowest_bit, unsigned bits);
