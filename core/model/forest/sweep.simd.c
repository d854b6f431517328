/* Puts every question of a small tree to several vectors of rows, parents before their children. A question
 * moves on only the rows that have reached it, so where each row is stays in a register. */
#include "core/model/forest/sweep.h"
#include "core/math/vec.h"

#if VEC_BYTES >= 32

enum { GROUP_VECTORS = WALKS / LANES, VECTORS = 8, GROUPS_AT_ONCE = VECTORS / GROUP_VECTORS, MOST_WORDS = 4 };

/* With more, a tree is walked as fast. */
enum { MOST_NODES = 16 * LANES };

typedef uint64_t vec_keys __attribute__((vector_size(VEC_BYTES), aligned(8), may_alias));

typedef struct {
    size_t line;
    int64_t self, no, yes;   /* the addresses of nodes */
    int64_t bias, threshold; /* the bias makes keys compare as signed numbers, and wraps gaps that go right */
    size_t words;            /* unless 0, the question is whether a key's bit is set in `levels` */
    uint64_t levels[MOST_WORDS];
} question;

static bool ask_about_levels(const tree *t, const tree_node *node, question *q) {
    if (!(node->test & TEST_BITMAP) || node->run.count > 2 * MOST_WORDS)
        return false;
    q->words = MAX(1, divide_up(node->run.count, 2));
    memcpy(q->levels, t->level_words + node->run.first, node->run.count * sizeof(uint32_t));
    if (node->test & TEST_MISSING_RIGHT)
        SWAP(q->no, q->yes);
    return true;
}

/* NULL if some node lists too many levels. */
static question *list_questions(const tree *t, question *end) {
    for (const tree_node *node = t->nodes; node < t->nodes + t->node_count; node++) {
        if (!node->test)
            continue;
        uint64_t bias = ((uint64_t)1 << 63) - (node->test & TEST_MISSING_RIGHT);
        *end = (question){
            (node->test >> TEST_FLAG_BITS) * WALKS, (intptr_t)node, (intptr_t)(node + node->skip),
            (intptr_t)(node + node->skip + 1),      (int64_t)bias,  (int64_t)(node->threshold + bias)};
        if ((node->test & TEST_LEVELS) && !(t->word_count && ask_about_levels(t, node, end)))
            return NULL;
        end++;
    }
    return end;
}

static inline vec_mask is_listed(const question *q, vec_keys keys) {
    vec_keys word = {0};
    for (size_t i = 0; i < q->words; i++)
        word |= (vec_keys)(keys >> 6 == i) & q->levels[i];
    return (word >> (keys & 63) & 1) != 0;
}

static inline vec_mask choose(vec_mask condition, vec_mask yes, vec_mask no) {
    return (condition & yes) | (~condition & no);
}

static inline __attribute__((always_inline)) void answer(const question *q, const uint64_t *const *keys,
                                                         bool about_levels, vec_mask *at) {
    vec_mask yes = (vec_mask){0} + q->yes, no = (vec_mask){0} + q->no;
#pragma GCC unroll 8
    for (size_t v = 0; v < VECTORS; v++) {
        vec_keys some = *(const vec_keys *)(keys[v] + q->line);
        vec_mask holds = about_levels ? is_listed(q, some)
                                      : (vec_mask)((vec_mask)(some + (uint64_t)q->bias) > q->threshold);
        at[v] = choose(at[v] == q->self, choose(holds, yes, no), at[v]);
    }
}

static bool sweep(const tree *t, const uint64_t *keys, size_t groups, size_t group_size,
                  const tree_node **leaves) {
    question questions[MOST_NODES];
    const question *end = t->node_count <= MOST_NODES ? list_questions(t, questions) : NULL;
    for (size_t first = 0; end && first < groups; first += GROUPS_AT_ONCE) {
        const uint64_t *some[VECTORS];
        size_t rows[VECTORS];
        vec_mask at[VECTORS];
#pragma GCC unroll 8
        for (size_t v = 0; v < VECTORS; v++) { /* spare vectors repeat the last group */
            size_t group = MIN(first + v / GROUP_VECTORS, groups - 1), within = v % GROUP_VECTORS * LANES;
            some[v] = keys + group * group_size + within;
            rows[v] = group * WALKS + within;
            at[v] = (vec_mask){0} + (intptr_t)t->nodes;
        }
        for (const question *q = questions; q < end; q++) {
            if (q->words)
                answer(q, some, true, at);
            else
                answer(q, some, false, at);
        }
#pragma GCC unroll 8
        for (size_t v = 0; v < VECTORS; v++)
            *(vec_mask *)(leaves + rows[v]) = at[v];
    }
    return end;
}

SIMD_TABLE(sweep_kernel_table, sweep_kernels) = {.sweep = sweep};

#else

SIMD_TABLE(sweep_kernel_table, sweep_kernels) = {0};

#endif
