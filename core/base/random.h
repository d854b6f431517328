/* Seeded random numbers: NumPy's legacy stream where rows must match scikit-learn's, and a faster
 * one for learners, which match in quality only. */
#pragma once

#include "core/base/common.h"

enum { TWISTER_WORDS = 624 };

/* numpy.random.RandomState: MT19937 (Matsumoto and Nishimura, 1998). */
typedef struct {
    uint32_t state[TWISTER_WORDS], output[TWISTER_WORDS];
    size_t next;
} twister;

void twister_seed(twister *, uint32_t seed);

/* randint(0, bound) */
uint32_t twister_below(twister *, uint32_t bound);

/* shuffle(items) */
void twister_shuffle(twister *, uint32_t *items, size_t count);

/* SplitMix64 (Steele, Lea and Flood, 2014). */
typedef struct {
    uint64_t state;
} rng;

static inline uint64_t rng_next(rng *r) {
    uint64_t z = r->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* An independent stream for each (seed, stream) pair: one a tree, say, whichever thread grows it. */
static inline rng rng_stream(uint64_t seed, uint64_t stream) {
    rng mixer = {seed};
    mixer.state = rng_next(&mixer) ^ stream;
    return (rng){rng_next(&mixer)};
}

static inline size_t rng_below(rng *r, size_t bound) {
    return (size_t)(((unsigned __int128)rng_next(r) * bound) >> 64);
}

/* In [0, 1). */
static inline double rng_uniform(rng *r) {
    return (double)(rng_next(r) >> 11) * 0x1p-53;
}

void rng_shuffle(rng *, uint32_t *items, size_t count);

/* Writes `count` distinct numbers below `total`, in ascending order. */
void rng_choose(rng *, size_t total, size_t count, uint32_t *out);
