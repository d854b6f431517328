/* Searching a column of mostly zeros in time that follows its entries rather than the node's rows. */
#include "core/estimators/tree/cart_internal.h"

/* What is left of a weight after subtracting all its parts is rounding, up to this share of it. */
static const double ROUNDING = 1e-12;

void cart_mark_columns(const cart_node *node, uint32_t mark, uint32_t *marks) {
    const design *x = &node->data->samples->x;
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        for (size_t i = 0; f->kind == FEATURE_SPARSE && i < node->count; i++) {
            size_t row = row_at(x->rows, node->rows[i]);
            for (size_t at = f->sparse->starts[row]; at < f->sparse->starts[row + 1]; at++)
                marks[f->offset + f->sparse->indices[at]] = mark;
        }
    }
}

static void add_row(cart_searcher *s, cart_node *out, uint32_t key, double weight, double product,
                    size_t label) {
    s->keys[out->count] = key;
    out->weights[out->count] = weight;
    out->products[out->count] = product;
    out->labels[out->count++] = (uint16_t)label;
}

static void add_zeros(cart_searcher *s, const cart_node *node, uint32_t key, cart_node *out) {
    double *rest = s->left, sum = node->sum;
    const double *totals = node->classes ? node->class_weights : &node->weight;
    size_t classes = MAX(node->classes, 1);
    memcpy(rest, totals, classes * sizeof *rest);
    for (size_t i = 0; i < out->count; i++) {
        rest[out->labels[i]] -= out->weights[i];
        sum -= out->products[i];
    }
    for (size_t k = 0; k < classes && out->count < node->count; k++)
        if (rest[k] > ROUNDING * totals[k])
            add_row(s, out, key, rest[k], sum, k);
}

bool cart_condense(cart_searcher *s, const cart_node *node, const cart_column *c, cart_node *out) {
    *out = *node;
    out->count = 0;
    out->rows = s->keys;
    out->weights = s->few_weights;
    out->products = s->few_products;
    out->labels = s->few_labels;
    for (size_t at = 0; at < c->entry_count; at++) {
        size_t i = position_in(node, c->entry_rows[at]);
        if (i < node->count)
            add_row(s, out, c->ranks[at], node->weights[i], node->products[i],
                    node->classes ? node->labels[i] : 0);
    }
    if (out->count == 0)
        return false;
    add_zeros(s, node, c->usual_rank, out);
    memset(out->weights + out->count, 0, ROW_PADDING / 2 * sizeof(double));
    memset(out->products + out->count, 0, ROW_PADDING / 2 * sizeof(double));
    for (size_t i = 1; i < out->count; i++)
        if (s->keys[i] != s->keys[0])
            return true;
    return false;
}
