#include "core/base/pool.h"
#include "core/estimators/tree/cart_internal.h"

enum {
    EXCERPT_BYTES = 128 << 10,
    FEWEST_ROWS = 24,
    COLUMNS_COPIED_PER_READ = 10, /* a subtree has about this many levels over which to earn its copy */
    ROWS_AHEAD = 8,
    CACHE_LINE = 64,
};

/* `size` is a cell_size. */
static inline void copy_cells(char *to, size_t to_step, const char *from, size_t count, size_t size) {
    if (size == sizeof(uint32_t))
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * size, sizeof(uint32_t));
    else
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * size, sizeof(double));
}

/* A random splitter's categories have ranks beside the numbers' values, and are read where they are. */
static bool has_cells(const cart_data *d, const cart_column *c) {
    return !c->is_category || d->params->splitter == SPLITTER_BEST;
}

static status copy_by_rows(ctx *cx, void *argument, size_t first, size_t end) {
    const cart_data *d = argument;
    size_t size = cell_size(d);
    for (size_t j = 0; j < d->width; j++) {
        const cart_column *c = &d->columns[j];
        const char *cells = c->ranks ? (const char *)c->ranks : (const char *)c->values;
        if (has_cells(d, c))
            copy_cells(d->by_rows + (first * d->width + j) * size, d->width * size, cells + first * size,
                       end - first, size);
    }
    return OK;
}

status cart_excerpt_prepare(ctx *cx, cart_data *d, arena *keep) {
    const cart_params *p = d->params;
    size_t capacity = EXCERPT_BYTES / cell_size(d) / MAX(d->width, 1);
    bool deep =
        !param_is_set(p->max_leaf_nodes) && param_number_or(p->max_depth, INFINITY) > log2((double)d->rows);
    if (!deep || d->has_sparse || capacity < FEWEST_ROWS || d->rows < 4 * capacity ||
        d->width > COLUMNS_COPIED_PER_READ * amount_of(p->max_features, d->width))
        return OK;
    d->excerpt_rows = capacity;
    d->by_rows = TRY_RAW(cx, keep, char, d->rows * d->width * cell_size(d));
    return parallel_ranges(cx, d->rows, capacity, copy_by_rows, d);
}

status cart_excerpt_make(ctx *cx, const cart_data *d, arena *keep, cart_excerpt *out) {
    *out = (cart_excerpt){0};
    if (!d->excerpt_rows)
        return OK;
    out->columns = TRY_COPY(cx, keep, cart_column, d->columns, d->width);
    out->room = TRY_RAW(cx, keep, char, d->width * (d->excerpt_rows * cell_size(d) + 2 * CACHE_LINE));
    out->place_of_row = TRY_RAW(cx, keep, uint32_t, d->rows);
    out->places = TRY_RAW(cx, keep, uint32_t, d->excerpt_rows);
    return OK;
}

static bool holds(const cart_excerpt *e, size_t start, size_t count) {
    return start >= e->start && start + count <= e->start + e->count;
}

void cart_excerpt_cover(cart_excerpt *e, const cart_data *d, const uint32_t *rows, size_t start,
                        size_t count) {
    if (count > d->excerpt_rows || count < FEWEST_ROWS || holds(e, start, count))
        return;
    e->start = start;
    e->count = count;
    rows += start;
    /* An odd number of lines apart, the columns do not crowd into a few sets of the cache. */
    size_t size = cell_size(d), row_size = d->width * size,
           step = (divide_up(count * size, CACHE_LINE) | 1) * CACHE_LINE;
    for (uint32_t i = 0; i < count; i++) {
        const char *ahead = d->by_rows + rows[MIN(i + ROWS_AHEAD, count - 1)] * row_size;
        for (size_t at = 0; at < row_size + CACHE_LINE - size; at += CACHE_LINE)
            __builtin_prefetch(ahead + at);
        e->place_of_row[rows[i]] = i;
        copy_cells(e->room + i * size, step, d->by_rows + rows[i] * row_size, d->width, size);
    }
    for (size_t j = 0; j < d->width; j++) {
        const cart_column *from = &d->columns[j];
        void *cells = e->room + j * step;
        if (!has_cells(d, from))
            gather_ranks(from, rows, count, cells);
        e->columns[j].byte_ranks = NULL;
        e->columns[j].short_ranks = NULL;
        e->columns[j].ranks = from->ranks ? cells : NULL;
        e->columns[j].values = from->ranks ? from->values : cells;
    }
}

void cart_excerpt_serve(const cart_excerpt *e, size_t start, cart_node *node) {
    bool held = holds(e, start, node->count);
    node->columns = held ? e->columns : node->data->columns;
    node->places = held ? e->places : node->rows;
    for (size_t i = 0; held && i < node->count; i++)
        e->places[i] = e->place_of_row[node->rows[i]];
}
