/* What one thread has lately read short cells of categories as. A hit needs no trimming, no lock and no
 * comparison of texts; without this, an upload of categories takes 40% longer. */
#pragma once

#include "core/io/cells/unaligned.h"
#include "core/io/source.h"

enum { LEVEL_CACHE_BITS = 12, LEVEL_KEY_WORDS = 3, LEVEL_KEY_BYTES = 8 * LEVEL_KEY_WORDS };

typedef struct {
    uint64_t words[LEVEL_KEY_WORDS]; /* the text, and then zeros, which no text holds */
    uint32_t column;                 /* from 1, so that 0 is no key */
    uint32_t id;                     /* NOT_FOUND for a missing value */
} cached_level;

/* Starts zeroed. Each key has one place, and takes it from whichever had it. */
typedef struct level_cache {
    cached_level places[1 << LEVEL_CACHE_BITS];
} level_cache;

/* False if the cell can have no key. Only `within` is touched. */
static inline bool level_key(cell c, size_t column, span within, cached_level *out) {
    static const uint8_t kept[2 * LEVEL_KEY_BYTES] = {[0 ... LEVEL_KEY_BYTES - 1] = UINT8_MAX};
    size_t offset = (uintptr_t)c.data - (uintptr_t)within.data;
    if (c.size > LEVEL_KEY_BYTES || c.kind == CELL_NESTED || offset >= within.size ||
        within.size - offset < LEVEL_KEY_BYTES)
        return false;
#pragma GCC unroll 3
    for (size_t k = 0; k < LEVEL_KEY_WORDS; k++)
        out->words[k] =
            LOAD(uint64_t, c.data + 8 * k) & LOAD(uint64_t, kept + LEVEL_KEY_BYTES - c.size + 8 * k);
    out->column = (uint32_t)column + 1;
    return true;
}

/* A file that is built to collide only makes every lookup miss. */
static inline cached_level *level_place(level_cache *cache, const cached_level *key) {
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t mixed = (key->words[0] ^ key->words[2] * odd) * odd;
    return &cache->places[(mixed + key->words[1] + key->column) * odd >> (64 - LEVEL_CACHE_BITS)];
}

static inline bool level_keys_equal(const cached_level *a, const cached_level *b) {
    return !((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) | (a->words[2] ^ b->words[2]) |
             (a->column ^ b->column));
}
