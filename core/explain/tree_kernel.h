/* The vector half of tree_contributions.c, which gives the method. Each lane of a vector is a row. */
#pragma once

#include "core/model/forest/sweep.h"

/* What one pass over a tree takes. More would spill registers, or the nearest cache. */
enum { PASS_ROWS = 32, PASS_POINTS = 8 };

/* A node's slot is 2 x its depth, plus 1 if it is a right child. Nodes of one slot are never in use together.
 */
enum { ROOT_SLOT = 0 };

/* A split, as it stands in a list of them in depth-first order. */
typedef struct {
    const tree_node *node;
    uint32_t slot, player;
    /* The child, on the way here, of the nearest ancestor that tests the same player; ROOT_SLOT if none does.
     */
    uint32_t earlier_slot;
    bool is_leaf[2];      /* of the left and the right child */
    double leaf_value[2]; /* 0 for a child that is no leaf */
    double right_share;   /* of the training rows that came here */
    double earlier_share; /* the product of the shares at the ancestors that test the same player */
} planned_split;

/* What a pass keeps of a split between going down through it and coming back up. */
typedef struct {
    const planned_split *split;
    double known[PASS_POINTS], known_slope[PASS_POINTS]; /* u and du/dt */
    double deviation[PASS_ROWS];
} open_split;

typedef struct {
    double follows[PASS_ROWS]; /* a mask: the row itself takes each branch so far on the parent's player */
    double values[PASS_ROWS * PASS_POINTS]; /* C until the node's subtree is done, and then V */
} slot_state;

typedef struct {
    const planned_split *splits;
    size_t split_count;
    const uint32_t *level_words;
    const double *points, *weights; /* PASS_POINTS can be read, of which `point_count` count */
    size_t point_count;
    const uint64_t *keys; /* laid out by tree_set_keys */
    size_t group_size, rows;
    open_split *open; /* room for each depth */
    slot_state *slots;
    double *sums; /* added to: PASS_ROWS for each player */
} tree_pass;

typedef struct {
    void (*run_pass)(const tree_pass *);
} tree_contribution_kernel_table;

SIMD_DECLARE(tree_contribution_kernel_table, tree_contribution_kernels)
