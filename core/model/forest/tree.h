/* The one layout of a fitted tree, for single trees, forests and boosting alike. */
#pragma once

#include "core/model/predictor.h"

enum { MAX_TREES = 1000000 };

/* Nodes compare keys rather than doubles. A number's key orders as the number does, a level's is its
 * index plus one, and that of a gap or an unseen level is MISSING_KEY. */
enum { MISSING_KEY = 0 };

static inline uint64_t key_of_number(double value) {
    uint64_t bits;
    value += 0; /* -0 becomes 0 */
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? MISSING_KEY : bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)1 << 63);
}

static inline uint32_t key_of_level(double value) {
    return value >= 0 ? (uint32_t)value + 1 : MISSING_KEY;
}

double number_of_key(uint64_t key);

/* A threshold that `low` is at or below, and `high` above. */
static inline double threshold_between(double low, double high) {
    double middle = low / 2 + high / 2;
    return middle >= low && middle < high ? middle : low;
}

/* A node's `test`, which is 0 in a leaf:
 *
 *     | 1 + the input that it reads | BITMAP | LEVELS | MISSING_RIGHT |
 *     31                          3     2        1           0          */
enum {
    TEST_MISSING_RIGHT = 1,
    TEST_LEVELS = 2, /* the listed levels go to the side that gaps do not */
    TEST_BITMAP = 4, /* they are listed as a bit for each key, rather than as ascending keys */
    TEST_FLAG_BITS = 3,
    MAX_TREE_INPUTS = (1 << 28),
};

typedef struct {
    union {
        uint64_t threshold; /* larger keys go right */
        double value;       /* a leaf's prediction; with two classes, the share of the second */
        struct {
            uint32_t first, count;
        } run; /* of the tree's `level_words` or, in a leaf for three classes or more, of its `shares` */
    };
    uint32_t test;
    uint32_t skip; /* how far on the left child is; the right one follows it. 0 in a leaf. */
} tree_node;

static inline uint32_t test_of_input(size_t input, unsigned flags) {
    return (uint32_t)(input + 1) << TEST_FLAG_BITS | flags;
}

static inline size_t node_input(const tree_node *node) {
    return (node->test >> TEST_FLAG_BITS) - 1;
}

typedef struct {
    double share;
    uint64_t label;
} class_share;

/* For showing and explaining the tree. tree_figures works out an inner node's figures from its leaves'. */
typedef struct {
    uint32_t rows;
    float weight, impurity;
} leaf_record;

typedef struct {
    size_t node_count, word_count, share_count;
    tree_node *nodes; /* the root first, and children after their parent */
    const uint32_t *level_words;
    const class_share *shares;
    const leaf_record *leaves; /* in the order of `nodes` */
} tree;

static inline size_t tree_leaf_count(const tree *t) {
    return (t->node_count + 1) / 2;
}

/* Stored, so the order is fixed. */
typedef enum {
    IMPURITY_GINI,
    IMPURITY_ENTROPY,
    IMPURITY_SQUARED_ERROR,
    IMPURITY_NONE,
    IMPURITY_ABSOLUTE_ERROR,
    IMPURITY_POISSON,
} impurity_kind;

typedef struct tree_set {
    size_t count;
    tree *trees;
    size_t classes;         /* 0 where leaves hold numbers, as those of gradient boosting always do */
    impurity_kind impurity; /* with none, a leaf's `weight` is its sum of hessians */
    /* From tree_set_seal. */
    size_t input_count;
    const uint32_t *inputs; /* the matrix columns that any node reads, ascending */
    size_t node_count;
} tree_set;

/* Trees are grown with matrix columns as their inputs. This renumbers them to count only those in use. */
status tree_set_seal(ctx *, tree_set *, size_t width, arena *keep);

/* Persists all but `classes`, which the caller has set. */
status tree_set_persist(archive *, tree_set *);

/* Makes `node` list these `count` distinct keys, which it may reorder, and appends them to `words`. */
status node_list_levels(ctx *, tree_node *, uint32_t *keys, size_t count, buffer *words);

static inline bool node_lists(const tree_node *node, const uint32_t *level_words, uint64_t key) {
    const uint32_t *words = level_words + node->run.first;
    size_t count = node->run.count;
    if (node->test & TEST_BITMAP)
        return key / 32 < count && (words[key / 32] >> key % 32 & 1);
    for (; count > 1; count -= count / 2)
        words += words[count / 2] <= key ? count / 2 : 0;
    return count && *words == key;
}

/* out += scale * the leaf's value, or its share of each class. */
static inline void leaf_add(const tree *t, const tree_node *leaf, size_t classes, double scale, double *out) {
    if (classes == 0) {
        out[0] += scale * leaf->value;
    } else if (classes == 2) {
        out[0] += scale * (1 - leaf->value);
        out[1] += scale * leaf->value;
    } else {
        for (const class_share *s = t->shares + leaf->run.first, *end = s + leaf->run.count; s < end; s++)
            out[s->label] += scale * s->share;
    }
}

/* Is told the leaves that `count` rows from position `first` reach in one tree. */
typedef void (*leaf_visitor)(void *argument, size_t tree_index, size_t first, size_t count,
                             const tree_node *const *leaves);

/* The prediction kernel. Each row meets the trees in their order. */
status tree_set_walk(ctx *, const tree_set *, const design *x, leaf_visitor, void *argument);
