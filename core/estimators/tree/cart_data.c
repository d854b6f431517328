/* Ranking each column once, so that no tree has to sort doubles. */
#include "core/base/pool.h"
#include "core/data/transpose.h"
#include "core/estimators/tree/cart_internal.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"

/* A sparse block's column is kept sparse if at most one row in this many has an entry. */
enum { SPARSE_ENOUGH = 16 };

/* From this many rows, a narrower copy of the ranks saves more cache misses than it costs to make. */
enum { LONG_COLUMN = 4096 };

typedef struct {
    cart_data *data;
    arena *keep;
    const feature *feature;   /* of the sparse block being ranked */
    sparse_matrix by_columns; /* its transpose */
    uint32_t *room;           /* for every feature that is not sparse; one large block gets huge pages */
} ranking;

/* Overwrites `values`. */
static status rank_numbers(ctx *cx, double *values, size_t count, uint32_t *ranks, arena *keep,
                           cart_column *out) {
    SCRATCH(tmp, cx);
    uint32_t *positions = TRY_RAW(cx, tmp, uint32_t, count);
    size_t present = 0, distinct = 0;
    for (uint32_t i = 0; i < count; i++) {
        positions[present] = i;
        values[present] = values[i];
        present += !isnan(values[i]);
    }
    TRY(sort_reals(cx, values, positions, present));
    for (size_t i = 0; i < present; i++) {
        if (distinct == 0 || values[i] != values[distinct - 1])
            values[distinct++] = values[i];
        ranks[positions[i]] = (uint32_t)distinct;
    }
    double *by_rank = TRY_RAW(cx, keep, double, distinct + 1);
    by_rank[MISSING_KEY] = NAN;
    copy_bytes(by_rank + 1, values, distinct * sizeof *values);
    *out =
        (cart_column){.ranks = ranks, .values = by_rank, .levels = distinct, .is_complete = present == count};
    return OK;
}

static size_t words_per_row(const cart_data *d) {
    return d->params->splitter == SPLITTER_BEST ? 1 : sizeof(double) / sizeof(uint32_t);
}

/* `room` is zeroed. */
static status take_numbers(ctx *cx, const ranking *r, double *values, void *room, cart_column *out) {
    if (r->data->params->splitter == SPLITTER_BEST)
        return rank_numbers(cx, values, r->data->rows, room, r->keep, out);
    out->values = copy_bytes(room, values, r->data->rows * sizeof *values);
    return OK;
}

static status rank_feature(ctx *cx, void *argument, size_t index) {
    const ranking *r = argument;
    const design *x = &r->data->samples->x;
    const feature *f = &x->features[index];
    if (f->kind == FEATURE_SPARSE)
        return OK;
    SCRATCH(tmp, cx);
    double *values = TRY_RAW(cx, tmp, double, x->rows.count);
    feature_read(f, x->rows, values);
    uint32_t *keys = r->room + index * x->rows.count * words_per_row(r->data);
    if (f->kind == FEATURE_NUMBER)
        return take_numbers(cx, r, values, keys, &r->data->columns[f->offset]);

    for (size_t i = 0; i < x->rows.count; i++)
        keys[i] = key_of_level(values[i]);
    r->data->columns[f->offset] = (cart_column){.ranks = keys, .levels = f->levels, .is_category = true};
    return OK;
}

static status rank_sparse_column(ctx *cx, void *argument, size_t index) {
    const ranking *r = argument;
    const sparse_matrix *m = &r->by_columns;
    cart_column *out = &r->data->columns[r->feature->offset + index];
    size_t first = m->starts[index], count = m->starts[index + 1] - first;
    SCRATCH(tmp, cx);
    if (count * SPARSE_ENOUGH > r->data->rows) {
        double *values = TRY_NEW(cx, tmp, double, r->data->rows);
        sparse_add_scaled(values, 1, m, index);
        return take_numbers(cx, r, values,
                            TRY_NEW(cx, r->keep, uint32_t, r->data->rows * words_per_row(r->data)), out);
    }
    double *values = TRY_NEW(cx, tmp, double, count + 1); /* the last stands for all the zeros */
    copy_bytes(values, m->values + first, count * sizeof *values);
    TRY(rank_numbers(cx, values, count + 1, TRY_NEW(cx, r->keep, uint32_t, count + 1), r->keep, out));
    out->is_complete = false;
    out->entry_rows = m->indices + first;
    out->entry_count = (uint32_t)count;
    out->usual_rank = out->ranks[count];
    return OK;
}

static status narrow_ranks(ctx *cx, void *argument, size_t index) {
    const ranking *r = argument;
    cart_column *c = &r->data->columns[index];
    if (!c->ranks || c->entry_rows)
        return OK;
    size_t rows = r->data->rows;
    uint32_t bits = 0;
    for (size_t i = 0; i < rows; i++)
        bits |= c->ranks[i];
    if (bits <= UINT8_MAX) {
        uint8_t *bytes = TRY_RAW(cx, r->keep, uint8_t, rows);
        for (size_t i = 0; i < rows; i++)
            bytes[i] = (uint8_t)c->ranks[i];
        c->byte_ranks = bytes;
    } else if (bits <= UINT16_MAX) {
        uint16_t *shorts = TRY_RAW(cx, r->keep, uint16_t, rows);
        for (size_t i = 0; i < rows; i++)
            shorts[i] = (uint16_t)c->ranks[i];
        c->short_ranks = shorts;
    }
    return OK;
}

static status rank_columns(ctx *cx, cart_data *d, arena *keep) {
    const design *x = &d->samples->x;
    ranking r = {.data = d, .keep = keep};
    d->columns = TRY_NEW(cx, keep, cart_column, x->width);
    r.room = TRY_NEW(cx, keep, uint32_t, x->count * d->rows * words_per_row(d));
    TRY(parallel_for(cx, x->count, rank_feature, &r));
    for (r.feature = x->features; r.feature < x->features + x->count; r.feature++) {
        if (r.feature->kind == FEATURE_CATEGORY)
            d->most_levels = MAX(d->most_levels, r.feature->levels);
        if (r.feature->kind != FEATURE_SPARSE)
            continue;
        d->has_sparse = true;
        TRY(sparse_transpose(cx, r.feature->sparse, x->rows, keep, &r.by_columns));
        TRY(parallel_for(cx, r.feature->width, rank_sparse_column, &r));
    }
    return d->rows < LONG_COLUMN ? OK : parallel_for(cx, x->width, narrow_ranks, &r);
}

/* Centring on the median keeps the digits that tell targets apart, and a power of two as the unit
 * keeps their squares in range. */
static status prepare_targets(ctx *cx, cart_data *d, arena *keep) {
    const double *y = d->samples->y;
    double *targets = TRY_COPY(cx, keep, double, y, d->rows);
    value_summary range = kernels()->summarize(y, NULL, d->rows);
    bool poisson = d->impurity == IMPURITY_POISSON;
    if (poisson && (range.min < 0 || range.max == 0))
        return fail_at(cx, "params.criterion",
                       "\"poisson\" needs a target that is never negative and not always zero, but it goes "
                       "from %s to %s. Use another \"criterion\".",
                       NUMBER_TEXT(range.min), NUMBER_TEXT(range.max));
    int exponent;
    frexp(MAX(fabs(range.min), fabs(range.max)), &exponent);
    d->target_unit = ldexp(1, MAX(exponent - 1, -1000));
    double middle = poisson ? 0 : quantile_of(targets, d->rows, 0.5) / d->target_unit;
    for (size_t i = 0; i < d->rows; i++)
        targets[i] = y[i] / d->target_unit - middle;
    d->targets = targets;
    return OK;
}

static status prepare_labels(ctx *cx, cart_data *d, arena *keep) {
    d->targets = d->samples->y;
    d->target_unit = 1;
    if (d->impurity != IMPURITY_ENTROPY)
        return OK;
    double *terms = TRY_NEW(cx, keep, double, d->rows + 1);
    for (size_t n = 1; n <= d->rows; n++)
        terms[n] = (double)n * log2((double)n);
    d->entropy_terms = terms;
    return OK;
}

static impurity_kind impurity_of(const cart_params *p, size_t classes) {
    if (classes)
        return p->criterion ? IMPURITY_ENTROPY : IMPURITY_GINI;
    return p->criterion == CRITERION_ABSOLUTE_ERROR ? IMPURITY_ABSOLUTE_ERROR
           : p->criterion == CRITERION_POISSON      ? IMPURITY_POISSON
                                                    : IMPURITY_SQUARED_ERROR;
}

status cart_prepare(ctx *cx, const samples *s, const cart_params *params, bool may_bin, arena *keep,
                    const cart_data **out) {
    if (s->x.width > MAX_TREE_INPUTS)
        return fail(cx, E_TOO_LARGE, "A tree takes at most %d columns.", MAX_TREE_INPUTS);
    cart_data *d = TRY_NEW(cx, keep, cart_data, 1);
    *d = (cart_data){.samples = s,
                     .params = params,
                     .rows = s->x.rows.count,
                     .width = s->x.width,
                     .classes = s->classes,
                     .may_bin = may_bin,
                     .impurity = impurity_of(params, s->classes)};
    *out = d;
    TRY(s->classes ? prepare_labels(cx, d, keep) : prepare_targets(cx, d, keep));
    return rank_columns(cx, d, keep);
}

status cart_start_set(ctx *cx, const cart_data *d, size_t count, arena *keep, tree_set *out) {
    *out = (tree_set){.count = count, .classes = d->classes, .impurity = d->impurity};
    out->trees = TRY_NEW(cx, keep, tree, count);
    return OK;
}

status cart_searcher_make(ctx *cx, const cart_data *d, arena *keep, cart_searcher *s) {
    size_t rows = d->rows + ROW_PADDING, levels = MIN(d->most_levels + 1, d->rows);
    s->keys = TRY_NEW(cx, keep, uint32_t, rows);
    s->bins = TRY_NEW(cx, keep, uint32_t, rows);
    s->bin_rows = TRY_RAW(cx, keep, uint32_t, histogram_room(rows) / 2);
    s->sorted = TRY_RAW(cx, keep, uint64_t, rows);
    s->spare = TRY_RAW(cx, keep, uint64_t, rows);
    s->values = (double *)s->spare;
    s->histogram = TRY_RAW(cx, keep, double, histogram_room(rows));
    s->left = TRY_RAW(cx, keep, double, d->classes + ROW_PADDING);
    s->terms = TRY_RAW(cx, keep, double, d->classes);
    s->links = TRY_RAW(cx, keep, rank_link, d->impurity == IMPURITY_ABSOLUTE_ERROR ? rows : 0);
    s->few_weights = TRY_RAW(cx, keep, double, d->has_sparse ? rows : 0);
    s->few_products = TRY_RAW(cx, keep, double, d->has_sparse ? rows : 0);
    s->few_labels = TRY_RAW(cx, keep, uint16_t, d->has_sparse ? rows : 0);
    s->row_keys = TRY_NEW(cx, keep, uint32_t, d->most_levels ? rows : 0);
    s->place_of_key = TRY_RAW(cx, keep, uint32_t, d->most_levels + 1);
    s->tallies = TRY_NEW(cx, keep, level_tally, d->most_levels + 1);
    s->level_keys = TRY_RAW(cx, keep, uint32_t, levels + 1);
    s->level_sums = TRY_RAW(cx, keep, double, levels);
    s->level_weights = TRY_RAW(cx, keep, double, levels);
    s->level_scores = TRY_RAW(cx, keep, double, levels + ROW_PADDING);
    s->best_keys = TRY_RAW(cx, keep, uint32_t, levels);
    return OK;
}
