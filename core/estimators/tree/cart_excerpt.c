#include "core/estimators/tree/cart_internal.h"

enum {
    EXCERPT_BYTES = 128 << 10,
    FEWEST_ROWS = 24,
    COLUMNS_COPIED_PER_READ = 10, /* a subtree has about this many levels over which to earn its copy */
};

status cart_excerpt_make(ctx *cx, const cart_data *d, arena *keep, cart_excerpt *out) {
    const cart_params *p = d->params;
    size_t item_size = p->splitter == SPLITTER_BEST ? sizeof(uint32_t) : sizeof(double);
    size_t capacity = EXCERPT_BYTES / item_size / MAX(d->width, 1);
    bool deep =
        !param_is_set(p->max_leaf_nodes) && param_number_or(p->max_depth, INFINITY) > log2((double)d->rows);
    *out = (cart_excerpt){0};
    if (!deep || d->has_sparse || capacity < FEWEST_ROWS || d->rows < 4 * capacity ||
        d->width > COLUMNS_COPIED_PER_READ * amount_of(p->max_features, d->width))
        return OK;
    out->capacity = capacity;
    out->columns = TRY_COPY(cx, keep, cart_column, d->columns, d->width);
    out->room = TRY_RAW(cx, keep, double, capacity * d->width);
    out->place_of_row = TRY_RAW(cx, keep, uint32_t, d->rows);
    out->places = TRY_RAW(cx, keep, uint32_t, capacity);
    return OK;
}

static bool holds(const cart_excerpt *e, size_t start, size_t count) {
    return start >= e->start && start + count <= e->start + e->count;
}

void cart_excerpt_cover(cart_excerpt *e, const cart_data *d, const uint32_t *rows, size_t start,
                        size_t count) {
    if (count > e->capacity || count < FEWEST_ROWS || holds(e, start, count))
        return;
    e->start = start;
    e->count = count;
    rows += start;
    for (uint32_t i = 0; i < count; i++)
        e->place_of_row[rows[i]] = i;
    for (size_t j = 0; j < d->width; j++) {
        const cart_column from = d->columns[j];
        double *values = e->room + j * count;
        uint32_t *ranks = (uint32_t *)values;
        if (from.ranks)
            gather_ranks(&from, rows, count, ranks);
        for (size_t i = 0; !from.ranks && i < count; i++)
            values[i] = from.values[rows[i]];
        e->columns[j].byte_ranks = NULL;
        e->columns[j].short_ranks = NULL;
        e->columns[j].ranks = from.ranks ? ranks : NULL;
        e->columns[j].values = from.ranks ? from.values : values;
    }
}

void cart_excerpt_serve(const cart_excerpt *e, size_t start, cart_node *node) {
    bool held = holds(e, start, node->count);
    node->columns = held ? e->columns : node->data->columns;
    node->places = held ? e->places : node->rows;
    for (size_t i = 0; held && i < node->count; i++)
        e->places[i] = e->place_of_row[node->rows[i]];
}
