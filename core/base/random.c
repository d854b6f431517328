#include "core/base/random.h"

enum { TWISTER_SHIFT = 397 };

void twister_seed(twister *t, uint32_t seed) {
    t->state[0] = seed;
    for (uint32_t i = 1; i < TWISTER_WORDS; i++)
        t->state[i] = 1812433253U * (t->state[i - 1] ^ (t->state[i - 1] >> 30)) + i;
    t->next = TWISTER_WORDS;
}

static uint32_t twist(uint32_t word, uint32_t following, uint32_t distant) {
    uint32_t joined = (word & 0x80000000U) | (following & 0x7fffffffU);
    return distant ^ (joined >> 1) ^ (-(joined & 1) & 0x9908b0dfU);
}

static void refill(twister *t) {
    uint32_t *s = t->state;
    size_t i = 0;
    for (; i < TWISTER_WORDS - TWISTER_SHIFT; i++)
        s[i] = twist(s[i], s[i + 1], s[i + TWISTER_SHIFT]);
    for (; i < TWISTER_WORDS - 1; i++)
        s[i] = twist(s[i], s[i + 1], s[i + TWISTER_SHIFT - TWISTER_WORDS]);
    s[i] = twist(s[i], s[0], s[TWISTER_SHIFT - 1]);
    for (i = 0; i < TWISTER_WORDS; i++) {
        uint32_t y = s[i] ^ (s[i] >> 11);
        y ^= (y << 7) & 0x9d2c5680U;
        y ^= (y << 15) & 0xefc60000U;
        t->output[i] = y ^ (y >> 18);
    }
    t->next = 0;
}

/* NumPy draws from 0 to `largest` by masking a word, and draws again if the result is too large. */
static inline uint32_t mask_for(uint32_t largest) {
    return UINT32_MAX >> __builtin_clz(largest);
}

static inline uint32_t next_word(twister *t) {
    if (t->next == TWISTER_WORDS)
        refill(t);
    return t->output[t->next++];
}

uint32_t twister_below(twister *t, uint32_t bound) {
    if (bound <= 1)
        return 0;
    uint32_t drawn;
    while ((drawn = next_word(t) & mask_for(bound - 1)) >= bound) {
    }
    return drawn;
}

/* Partners for the items from `last` down, as far as one mask serves. A rejected draw is overwritten, which
 * spares a branch that cannot be predicted. */
static size_t draw_partners(twister *t, uint32_t last, uint32_t *partners, size_t room) {
    uint32_t mask = mask_for(last), count = (uint32_t)MIN(room, last - mask / 2);
    for (size_t k = 0; k < count;) {
        if (t->next == TWISTER_WORDS)
            refill(t);
        size_t next = t->next, stop = MIN(TWISTER_WORDS, next + count - k);
        for (; next < stop; next++) {
            uint32_t drawn = partners[k] = t->output[next] & mask;
            k += (int64_t)k <= (int64_t)last - drawn;
        }
        t->next = next;
    }
    return count;
}

void twister_shuffle(twister *t, uint32_t *items, size_t count) {
    enum { AHEAD = 24 };
    uint32_t partners[1024];
    for (uint32_t last = count ? (uint32_t)count - 1 : 0; last > 0;) {
        size_t drawn = draw_partners(t, last, partners, COUNT_OF(partners));
        for (size_t k = 0; k < drawn; k++, last--) {
            __builtin_prefetch(&items[partners[MIN(k + AHEAD, drawn - 1)]], 1);
            SWAP(items[last], items[partners[k]]);
        }
    }
}

void rng_shuffle(rng *r, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        size_t other = rng_below(r, left);
        SWAP(items[left - 1], items[other]);
    }
}

/* Selection sampling (Knuth, TAOCP 3.4.2, algorithm S). */
void rng_choose(rng *r, size_t total, size_t count, uint32_t *out) {
    for (uint32_t i = 0, taken = 0; taken < count; i++) {
        out[taken] = i;
        taken += rng_below(r, total - i) < count - taken;
    }
}
