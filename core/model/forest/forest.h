/* The forest form: a decision tree, a random forest, boosted trees, or another library's.
 *
 * Under COMBINE_SUM, output = link(baseline + the sum of the trees' leaves). The trees take turns among the
 * scores, so with three classes trees 0, 3, 6... belong to the first. The other rules use no link or
 * baseline. */
#pragma once

#include "core/model/combine.h"
#include "core/model/forest/tree.h"
#include "core/model/outputs.h"

typedef struct {
    tree_set trees;
    combination combine;
    const double *baseline; /* for each score */
    link_function link;
} forest;

extern const model_form forest_form;

/* NULL if it has another form. */
static inline const forest *forest_of(const predictor *p) {
    return p->form == &forest_form ? p->model : NULL;
}

/* The class with the largest share in a leaf, the first on a tie; or a regression leaf's value. */
double leaf_choice(const tree *, const tree_node *leaf, size_t classes);

/* A choice_lister. */
status forest_choices(ctx *, const void *model, const design *x, double *out);

/* Persists the trees, given the rule that combines them. Loading sets the rest of `combine` but its weights.
 */
status forest_persist_trees(archive *, forest *);
