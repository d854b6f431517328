/* From a loss to fixed-point derivatives, and from those to each node's best split. */
#include "core/estimators/boosting/grower.h"
#include "core/math/sort.h"

enum {
    TOTAL_BITS = 61,      /* of a sum, leaving room for rounding */
    PART_ROWS = 4096,     /* the fewest that are worth a histogram of their own */
    TASK_WORK = 1 << 13,  /* bin updates that are worth handing to another thread */
    TASKS_PER_THREAD = 6, /* more balance the threads better, but cost more to hand out */
};

/* scikit-learn's limit, below which a Newton step is not trusted. */
static const double LEAST_HESSIAN = 1e-3;

/* Of the spread between meaningless levels, the best cut captures 2 / pi on average; this adds a margin. */
static const double CHANCE_SHARE = 0.8;

/* Until the units are known, a block of `by_row` holds its gradients and then its hessians as doubles. */
typedef double __attribute__((may_alias)) staged;

static status derive_block(ctx *cx, void *argument, size_t first, size_t end) {
    const boosting_grower *g = argument;
    size_t count = end - first;
    staged *gradients = (staged *)(g->by_row + first), *hessians = gradients + count;
    loss_derivatives(g->loss, g->score, first, count, gradients, hessians);
    g->block_totals[first / LOSS_BLOCK] = row_passes()->total_derivatives(gradients, hessians, count);
    return OK;
}

static status fix_block(ctx *cx, void *argument, size_t first, size_t end) {
    const boosting_grower *g = argument;
    size_t count = end - first;
    double derivatives[2 * LOSS_BLOCK];
    memcpy(derivatives, g->by_row + first, count * sizeof *g->by_row);
    g->block_sums[first / LOSS_BLOCK] =
        row_passes()->fix_derivatives(derivatives, derivatives + count, count, g->units, g->by_row + first);
    uint32_t *rows = g->partition.rows;
    for (size_t row = first; row < end; row++)
        rows[row] = (uint32_t)row;
    return OK;
}

/* The power of two that takes `total` to just below 2^TOTAL_BITS. */
static double scale_for(double total) {
    int exponent;
    frexp(total, &exponent);
    return ldexp(1, TOTAL_BITS - MAX(exponent, -900));
}

status boosting_take_derivatives(ctx *cx, boosting_grower *g, gradient_sums *total) {
    size_t rows = g->table->training_rows, blocks = divide_up(rows, LOSS_BLOCK);
    TRY(parallel_ranges(cx, rows, LOSS_BLOCK, derive_block, g));
    derivative_totals all = {0};
    for (size_t block = 0; block < blocks; block++) {
        all.gradients += g->block_totals[block].gradients;
        all.hessians += g->block_totals[block].hessians;
        all.squares += g->block_totals[block].squares;
    }
    if (!isfinite(all.gradients + all.hessians))
        return fail(cx, E_NUMERIC, "The fit overflowed. Lower \"learning_rate\", or scale the target.");
    g->units.count_bits = 64 - (unsigned)__builtin_clzll(rows);
    g->units.gradient_scale = scale_for(all.gradients);
    g->units.hessian_scale = scale_for(all.hessians);
    double dispersion = all.squares * g->units.gradient_scale * g->units.gradient_scale /
                        (all.hessians * g->units.hessian_scale);
    g->rules = (split_rules){.count_mask = ((int64_t)1 << g->units.count_bits) - 1,
                             .least_rows = (int64_t)g->limits->min_samples_leaf,
                             .l2 = g->limits->l2 * g->units.hessian_scale,
                             .least_hessian = LEAST_HESSIAN * g->units.hessian_scale,
                             .level_smoothing = LEVEL_SUPPORT * g->units.hessian_scale,
                             .chance_gain = CHANCE_SHARE * dispersion};
    TRY(parallel_ranges(cx, rows, LOSS_BLOCK, fix_block, g));
    *total = (gradient_sums){0};
    for (size_t block = 0; block < blocks; block++)
        *total += g->block_sums[block];
    return OK;
}

status boosting_order_levels(ctx *cx, const boosting_grower *g, const boosting_node *d,
                             const binned_column *c, level_order *order, size_t *count) {
    if (!order->bins) {
        order->scores = TRY_RAW(cx, g->memory, double, g->table->most_bins);
        order->bins = TRY_RAW(cx, g->memory, uint32_t, g->table->most_bins);
    }
    const gradient_sums *bins = d->histogram + c->first_bin;
    double least = (double)d->totals.total[HESSIAN] / d->training.count * LEVEL_SUPPORT * (1 - 1e-9);
    size_t listed = 0;
    for (uint32_t bin = 0; bin < c->bin_count; bin++) {
        order->bins[listed] = bin;
        listed += (double)bins[bin][HESSIAN] >= least;
    }
    for (size_t i = 0; i < listed; i++) {
        gradient_sums level = bins[order->bins[i]];
        order->scores[i] = (double)level[GRADIENT] / ((double)level[HESSIAN] + g->rules.level_smoothing);
    }
    *count = listed;
    return sort_reals(cx, order->scores, order->bins, listed);
}

typedef struct {
    boosting_grower *grower;
    boosting_node *nodes[2]; /* the counted one, and the other */
    size_t parts, helpers;
} split_search;

static size_t bins_in(const binned_table *t, const column_group *group) {
    const binned_column *last = &t->columns[group->first + group->count - 1];
    return last->first_bin + last->bin_count - t->columns[group->first].first_bin;
}

static status count_part(ctx *cx, void *argument, size_t index) {
    const split_search *s = argument;
    const boosting_grower *g = s->grower;
    const column_group *group = &g->table->groups[index % g->table->group_count];
    const binned_column *columns = &g->table->columns[group->first];
    row_range range = s->nodes[0]->training;
    size_t part = index / g->table->group_count, first = range.count * part / s->parts;
    gradient_sums *histogram = part ? g->partial[part] : s->nodes[0]->histogram;
    memset(histogram + columns->first_bin, 0, bins_in(g->table, group) * sizeof *histogram);
    bool has_all = !s->nodes[1] && range.count == g->table->training_rows;
    histogram_kernels()->add_rows(columns, group->count, has_all ? NULL : g->partition.rows + range.start,
                                  first, range.count * (part + 1) / s->parts - first,
                                  has_all ? g->by_row : g->partition.ordered, histogram);
    return OK;
}

static status search_column(ctx *cx, boosting_grower *g, const boosting_node *d, size_t index,
                            boosting_split *best) {
    const binned_column *c = &g->table->columns[index];
    const gradient_sums *bins = d->histogram + c->first_bin;
    double gain = best->gain;
    if (c->is_category) {
        level_order *order = &g->orders[cx->slot];
        size_t count;
        TRY(boosting_order_levels(cx, g, d, c, order, &count));
        histogram_kernels()->search_levels(&g->rules, &d->totals, c, order->bins, count, bins, best);
    } else {
        uint64_t draw = g->limits->random_cuts ? rng_next(&(rng){d->seed + index}) | 1 : 0;
        histogram_kernels()->search_numbers(&g->rules, &d->totals, c, g->limits->directions[c->column], draw,
                                            bins, best);
    }
    best->column = best->gain == gain ? best->column : (uint32_t)index;
    return OK;
}

/* All the work on one group's bins is done while they are in the cache. */
static status search_group(ctx *cx, split_search *s, size_t index) {
    boosting_grower *g = s->grower;
    const column_group *group = &g->table->groups[index];
    size_t first = g->table->columns[group->first].first_bin, bins = bins_in(g->table, group);
    gradient_sums *counted = s->nodes[0]->histogram + first;
    if (s->parts == 1)
        TRY(count_part(cx, s, index));
    for (size_t part = 1; part < s->parts; part++)
        histogram_kernels()->combine(counted, g->partial[part] + first, bins, false);
    if (s->nodes[1])
        histogram_kernels()->combine(s->nodes[1]->histogram + first, counted, bins, true);
    for (size_t side = 0; side < 2 && s->nodes[side]; side++) {
        boosting_split best = {0};
        for (size_t j = group->first;
             j < group->first + group->count && boosting_may_split(g, s->nodes[side]); j++)
            if (g->allowed[2 * j + side])
                TRY(search_column(cx, g, s->nodes[side], j, &best));
        g->group_splits[2 * index + side] = best;
    }
    return OK;
}

/* Each thread starts from the same group in every node, so that a histogram's bins stay in one core's cache.
 */
static status search_groups(ctx *cx, void *argument, size_t task) {
    split_search *s = argument;
    size_t groups = s->grower->table->group_count, start = cx->slot * groups / parallel_width(cx);
    for (size_t turn = 0; turn < groups; turn++) {
        size_t index = (start + turn) % groups;
        if (!s->grower->claimed[index] && !atomic_exchange(&s->grower->claimed[index], true)) {
            TRY(ctx_poll(cx));
            TRY(search_group(cx, s, index));
        }
    }
    return OK;
}

static void draw_columns(boosting_grower *g, size_t side) {
    size_t total = g->table->column_count, wanted = (size_t)ceil(g->limits->feature_share * (double)total);
    for (size_t j = 0; j < total; j++) {
        g->allowed[2 * j + side] = wanted == total - j || rng_below(&g->random, total - j) < wanted;
        wanted -= g->allowed[2 * j + side];
    }
}

/* The sums are exact, so here the thread count may decide how the work is cut. */
static status plan_search(ctx *cx, split_search *s) {
    boosting_grower *g = s->grower;
    const binned_table *t = g->table;
    size_t rows = s->nodes[0]->training.count, threads = parallel_width(cx);
    size_t work = rows * t->column_count + 4 * t->bin_count;
    size_t tasks = clamp_size(work / TASK_WORK, 1, TASKS_PER_THREAD * threads);
    s->helpers = MIN(MIN(tasks, threads), t->group_count);
    s->parts = clamp_size(rows / PART_ROWS, 1, MIN(threads, divide_up(tasks, t->group_count)));
    for (size_t part = 1; part < s->parts; part++)
        if (!g->partial[part])
            g->partial[part] = TRY_RAW(cx, g->memory, gradient_sums, t->bin_count);
    return OK;
}

status boosting_find_splits(ctx *cx, boosting_grower *g, boosting_node *counted, boosting_node *other) {
    size_t groups = g->table->group_count;
    split_search s = {.grower = g, .nodes = {counted, other}};
    TRY(plan_search(cx, &s));
    draw_columns(g, 0);
    draw_columns(g, 1);
    for (size_t side = 0; g->limits->random_cuts && side < 2 && s.nodes[side]; side++)
        s.nodes[side]->seed = rng_next(&g->random);
    if (s.parts > 1)
        TRY(parallel_for(cx, s.parts * groups, count_part, &s));
    memset(g->claimed, 0, groups * sizeof *g->claimed);
    TRY(parallel_for(cx, s.helpers, search_groups, &s));
    for (size_t side = 0; side < 2 && s.nodes[side]; side++)
        for (size_t index = 0; index < groups; index++)
            if (g->group_splits[2 * index + side].gain > s.nodes[side]->split.gain * (1 + 1e-12))
                s.nodes[side]->split = g->group_splits[2 * index + side];
    return OK;
}
