/* From a grown tree to a stored one: pruning, leaf values and importances. */
#include "core/estimators/tree/cart_internal.h"

/* Cost-complexity pruning (Breiman and others, 1984, chapter 10): a split stays only if it and those
 * kept below it save more than alpha for each leaf that they add. */
static status prune(ctx *cx, const growing_tree *k) {
    double alpha = k->data->params->ccp_alpha / unscaled_impurity(k->data, 1);
    SCRATCH(tmp, cx);
    double *savings = TRY_NEW(cx, tmp, double, k->node_count);
    for (size_t i = k->node_count; i-- > 0;) {
        tree_node *node = &k->nodes[i].node;
        double saving =
            node->skip ? k->nodes[i].gain - alpha + savings[i + node->skip] + savings[i + node->skip + 1] : 0;
        if (saving > 0)
            savings[i] = saving;
        else
            node->skip = 0;
    }
    return OK;
}

/* Gives each node its place in the tree, or NOT_FOUND if it was pruned away. Returns how many remain. */
static size_t place_nodes(const growing_tree *k, uint32_t *places) {
    uint32_t count = 0;
    memset(places, 0xff, k->node_count * sizeof *places);
    places[0] = 0;
    for (size_t i = 0; i < k->node_count; i++) {
        if (places[i] == NOT_FOUND)
            continue;
        size_t child = i + k->nodes[i].node.skip;
        places[child] = places[child + (child > i)] = 0;
        places[i] = count++;
    }
    return count;
}

typedef struct {
    const growing_tree *tree;
    buffer *shares;
    double *class_weights;   /* zero between leaves */
    uint32_t *certain_share; /* for each class, 1 + where the share that its pure leaves have in common is */
} leaf_writer;

/* Relative to the first row, so that the mean of equal targets is exactly that target. */
static double write_mean(const growing_tree *k, const uint32_t *rows, size_t count, tree_node *out) {
    const cart_data *d = k->data;
    const double *y = d->samples->y;
    double origin = d->classes ? 0 : y[rows[0]], weight = 0, sum = 0, shrink = 1 / d->target_unit;
    for (size_t i = 0; i < count; i++) {
        pair row = k->by_row[rows[i]];
        weight += row[WEIGHT];
        sum += row[WEIGHT] * (d->classes ? row[TARGET] : y[rows[i]] * shrink - origin * shrink);
    }
    out->value = origin + sum / weight * d->target_unit;
    return weight;
}

static double write_shares(const leaf_writer *w, const uint32_t *rows, size_t count, tree_node *out) {
    const pair *by_row = w->tree->by_row;
    double weight = 0;
    for (size_t i = 0; i < count; i++) {
        weight += by_row[rows[i]][WEIGHT];
        w->class_weights[label_of(by_row[rows[i]])] += by_row[rows[i]][WEIGHT];
    }
    size_t first = label_of(by_row[rows[0]]);
    uint32_t *certain = w->class_weights[first] == weight ? &w->certain_share[first] : NULL;
    bool reused = certain && *certain;
    out->run.first = reused ? *certain - 1 : (uint32_t)(w->shares->size / sizeof(class_share));
    out->run.count = reused;
    for (size_t i = 0; i < count; i++) {
        size_t label = label_of(by_row[rows[i]]);
        class_share share = {w->class_weights[label] / weight, label};
        w->class_weights[share.label] = 0;
        if (share.share > 0 && !reused) {
            buffer_add(w->shares, &share, sizeof share);
            out->run.count++;
        }
    }
    if (certain)
        *certain = out->run.first + 1;
    return weight;
}

static leaf_record write_leaf(const leaf_writer *w, const growing_node *grown, tree_node *out) {
    const growing_tree *k = w->tree;
    const uint32_t *rows = k->rows + grown->start;
    *out = (tree_node){0};
    double weight = k->data->classes > 2 ? write_shares(w, rows, grown->count, out)
                                         : write_mean(k, rows, grown->count, out);
    if (k->data->impurity == IMPURITY_ABSOLUTE_ERROR && grown->count > 1)
        out->value = grown->median;
    return (leaf_record){grown->count, (float)(weight * k->weight_unit),
                         (float)unscaled_impurity(k->data, grown->impurity)};
}

void importances_normalise(double *values, size_t count) {
    double total = 0;
    for (size_t j = 0; j < count; j++)
        total += values[j];
    for (size_t j = 0; total > 0 && j < count; j++)
        values[j] /= total;
}

status cart_finish(ctx *cx, const growing_tree *k, double *importances, arena *keep, tree *out) {
    const cart_data *d = k->data;
    SCRATCH(tmp, cx);
    BUFFER(shares, cx);
    if (d->params->ccp_alpha > 0)
        TRY(prune(cx, k));
    uint32_t *places = TRY_RAW(cx, tmp, uint32_t, k->node_count);
    *out =
        (tree){.node_count = place_nodes(k, places), .word_count = k->level_words->size / sizeof(uint32_t)};
    out->nodes = TRY_RAW(cx, keep, tree_node, out->node_count);
    leaf_record *leaves = TRY_RAW(cx, keep, leaf_record, tree_leaf_count(out));
    out->leaves = leaves;
    leaf_writer w = {k, &shares,
                     TRY_NEW(cx, tmp, double, d->classes), TRY_NEW(cx, tmp, uint32_t, d->classes)};
    memset(importances, 0, d->width * sizeof *importances);
    for (size_t i = 0; i < k->node_count; i++) {
        const growing_node *grown = &k->nodes[i];
        if (places[i] == NOT_FOUND)
            continue;
        if (grown->node.skip) {
            out->nodes[places[i]] = grown->node;
            out->nodes[places[i]].skip = places[i + grown->node.skip] - places[i];
            importances[node_input(&grown->node)] += grown->gain;
        } else {
            *leaves++ = write_leaf(&w, grown, &out->nodes[places[i]]);
        }
    }
    importances_normalise(importances, d->width);
    TRY(buffer_status(cx, &shares));
    out->share_count = shares.size / sizeof(class_share);
    out->shares = TRY_COPY(cx, keep, class_share, shares.data, out->share_count);
    out->level_words = TRY_COPY(cx, keep, uint32_t, k->level_words->data, out->word_count);
    return OK;
}
