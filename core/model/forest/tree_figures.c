#include "core/model/forest/tree_figures.h"

static status link_parents(ctx *cx, const tree *t, node_figures *figures) {
    bool sound = true;
    for (size_t i = 0; i < t->node_count; i++) {
        sound &= i == 0 || figures[i].depth > 0;
        for (size_t side = 0; side < 2 && t->nodes[i].skip; side++) {
            node_figures *child = &figures[i + t->nodes[i].skip + side];
            sound &= child->depth == 0;
            child->depth = figures[i].depth + 1;
            child->parent = i;
        }
    }
    return archive_require(&(archive){.cx = cx}, sound, "a tree");
}

/* The impurity that a child's rows gain by being measured from their parent's value. Absolute error would
 * need the rows themselves. */
static double divergence(impurity_kind kind, double child, double parent) {
    if (kind == IMPURITY_POISSON)
        return child > 0 ? child * log(child / parent) : 0;
    return kind == IMPURITY_ABSOLUTE_ERROR ? NAN : (child - parent) * (child - parent);
}

static void merge_children(const tree_set *set, node_figures *children, node_figures *f) {
    f->rows = children[0].rows + children[1].rows;
    f->weight = children[0].weight + children[1].weight;
    double right = children[1].weight / f->weight;
    right = isfinite(right) ? right : (double)children[1].rows / (double)f->rows;
    children[1].share =
        training_share(set, (double)children[1].rows, (double)f->rows, children[1].weight, f->weight);
    children[0].share = 1 - children[1].share;
    for (size_t k = 0; k < MAX(set->classes, 1); k++)
        f->value[k] = (1 - right) * children[0].value[k] + right * children[1].value[k];
    f->impurity = 0;
    for (size_t side = 0; side < 2; side++)
        f->impurity +=
            (side ? right : 1 - right) *
            (children[side].impurity + divergence(set->impurity, children[side].value[0], f->value[0]));
}

static double class_impurity(const tree_set *set, const double *shares) {
    double impurity = 0;
    for (size_t k = 0; k < set->classes; k++)
        if (shares[k] > 0)
            impurity += shares[k] * (set->impurity == IMPURITY_GINI ? 1 - shares[k] : -log2(shares[k]));
    return impurity;
}

status tree_figures(ctx *cx, const tree_set *set, const tree *t, arena *keep, node_figures **out) {
    size_t width = MAX(set->classes, 1), leaves_left = tree_leaf_count(t);
    node_figures *figures = *out = TRY_NEW(cx, keep, node_figures, t->node_count);
    double *values = TRY_NEW(cx, keep, double, t->node_count * width);
    TRY(link_parents(cx, t, figures));
    for (size_t i = t->node_count; i-- > 0;) {
        node_figures *f = &figures[i];
        f->value = values + i * width;
        f->share = 1;
        if (t->nodes[i].skip) {
            merge_children(set, f + t->nodes[i].skip, f);
        } else {
            const leaf_record *leaf = &t->leaves[--leaves_left];
            f->rows = leaf->rows;
            f->weight = leaf->weight;
            f->impurity = leaf->impurity;
            leaf_add(t, &t->nodes[i], set->classes, 1, f->value);
        }
        if (set->classes)
            f->impurity = class_impurity(set, f->value);
    }
    return OK;
}
