/* Another library's boosted trees, as its file has them. A reader fills this in with the library's rules
 * already applied to each split, and booster_to_pipeline checks it and makes it a forest. */
#pragma once

#include "core/model/forest/forest.h"
#include "core/pipeline/pipeline.h"

/* Limits on a file, beside MAX_TREES, MAX_COLUMNS and MAX_CLASSES. */
enum { MAX_BOOSTER_NODES = 1 << 25, MAX_CATEGORY_CODE = INT32_MAX };

typedef enum { BOOSTER_LEAF, BOOSTER_THRESHOLD, BOOSTER_CODES_LEFT, BOOSTER_CODES_RIGHT } booster_node_kind;

typedef struct {
    booster_node_kind kind;
    uint32_t feature, left, right;
    double value; /* of a leaf; or the largest number that goes left */
    /* The category codes that go to the side that `kind` names. Any other goes to the opposite side. */
    const uint32_t *codes;
    uint32_t code_count;
    bool missing_left;
    bool zero_is_missing;
    leaf_record training; /* of a leaf. With no count of rows, explanations go by its weight. */
} booster_node;

typedef struct {
    size_t count;
    booster_node *nodes; /* the root first; those that it does not lead to are ignored */
    size_t score;        /* which of the booster's scores it adds to */
    double scale;        /* of its leaves */
} booster_tree;

typedef struct {
    span name;
    double min, max; /* in training; NaN if the file does not say */
    bool had_no_gaps;
    /* The word for each category code, if the file has them. Otherwise the column is sent as numbers. */
    const span *words;
    size_t word_count;
} booster_feature;

typedef struct {
    const char *library, *objective;
    size_t classes; /* 0 for a regressor */
    size_t scores;  /* 1, or one for each class */
    const double *baseline;
    link_function link;
    size_t feature_count, tree_count, node_count;
    booster_feature *features;
    booster_tree *trees;
} booster;

#define refuse_damaged(cx, b, what)                                                                          \
    fail(cx, E_DAMAGED, "The %s model is damaged or cut short: %s is not valid.", (b)->library, what)

/* Each makes room, within the limits. The counts are as a file gives them, so they may be any number. */
status booster_add_features(ctx *, booster *, double count, arena *keep);
status booster_add_trees(ctx *, booster *, size_t count, arena *keep);
status booster_add_nodes(ctx *, booster *, booster_tree *, size_t count, arena *keep);

/* Sets `classes` and `scores` for an objective with a score for each class. */
status booster_set_classes(ctx *, booster *, double count);

static inline bool is_index(double value, size_t count) {
    return value >= 0 && value < (double)count && number_is_whole(value);
}

/* Fills in all of the pipeline but its class labels. It borrows nothing from the booster. */
status booster_to_pipeline(ctx *, const booster *, arena *keep, pipeline *out);
