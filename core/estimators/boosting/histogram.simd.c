/* A split's gain is G_left^2 / (H_left + l2) + G_right^2 / (H_right + l2), less the same for the node
 * (Chen and Guestrin, 2016, equation 7). */
#include "core/estimators/boosting/histogram.h"
#include "core/math/vec.h"

#define SPECIALISED static inline __attribute__((always_inline))

/* Gains that differ by less than this share are ties, and the first of them wins. */
static const double TIE = 1e-12;

/* Rows to be counted, and for each byte of their cells, the bins that it indexes. */
typedef struct {
    const uint32_t *cells;
    size_t first, end;
    const gradient_sums *ordered;
    gradient_sums *bins[CELL_BYTES];
} counting;

/* With no `bytes`, the whole cell is one index. */
SPECIALISED void count_bytes(counting c, size_t bytes, const uint32_t *rows) {
#pragma GCC unroll 2
    for (size_t i = c.first; i < c.end; i++) {
        uint32_t cell = c.cells[rows ? rows[i] : i];
        gradient_sums row = c.ordered[i];
        if (bytes == 0)
            c.bins[0][cell] += row;
#pragma GCC unroll 4
        for (size_t j = 0; j < bytes; j++)
            c.bins[j][cell >> 8 * j & UINT8_MAX] += row;
    }
}

SPECIALISED void count_cells(counting c, size_t bytes, const uint32_t *rows) {
    if (bytes == 0)
        count_bytes(c, 0, rows);
    else if (bytes == 1)
        count_bytes(c, 1, rows);
    else if (bytes == 2)
        count_bytes(c, 2, rows);
    else if (bytes == 3)
        count_bytes(c, 3, rows);
    else
        count_bytes(c, CELL_BYTES, rows);
}

/* Adds the margin of a byte's joint histogram that belongs to its highest column, and folds that column away.
 */
static void take_margin(const binned_column *c, gradient_sums *joint, gradient_sums *bins) {
    size_t below = (size_t)1 << c->shift % 8;
    for (size_t bin = 0; bin < c->bin_count; bin++) {
        gradient_sums sum = {0};
        for (size_t i = 0; i < below; i++) {
            gradient_sums part = joint[bin * below + i];
            sum += part;
            joint[i] += bin ? part : (gradient_sums){0};
        }
        bins[bin] += sum;
    }
}

static void add_rows(const binned_column *columns, size_t column_count, const uint32_t *rows, size_t first,
                     size_t count, const gradient_sums *ordered, gradient_sums *histogram) {
    gradient_sums joint[CELL_BYTES][UINT8_MAX + 1];
    counting c = {columns->cells, first, first + count, ordered, {joint[0], joint[1], joint[2], joint[3]}};
    for (size_t j = column_count; j-- > 0;) {
        size_t byte = columns[j].shift / 8, bit = columns[j].shift % 8;
        if (j + 1 < column_count && columns[j + 1].shift / 8 == byte)
            continue; /* the highest column in a byte decides for it */
        if (bit)
            memset(joint[byte], 0, (columns[j].bin_count << bit) * sizeof(gradient_sums));
        else
            c.bins[byte] = histogram + columns[j].first_bin;
    }
    size_t bytes = is_wide(columns) ? 0 : columns[column_count - 1].shift / 8 + 1;
    if (rows)
        count_cells(c, bytes, rows);
    else
        count_cells(c, bytes, NULL);
    for (size_t j = column_count; j-- > 0;)
        if (c.bins[columns[j].shift / 8] == joint[columns[j].shift / 8])
            take_margin(&columns[j], joint[columns[j].shift / 8], histogram + columns[j].first_bin);
}

static void combine(gradient_sums *to, const gradient_sums *from, size_t count, bool subtract) {
    int64_t *restrict out = (int64_t *)to;
    const int64_t *restrict in = (const int64_t *)from;
    for (size_t i = 0; i < 2 * count; i++)
        out[i] += subtract ? -in[i] : in[i];
}

typedef struct {
    const split_rules *rules;
    const node_totals *totals;
    int direction;
    double unsplit, handicap; /* both come off a gain */
    boosting_split *best;
    uint64_t draw;
} scan;

/* Twice the fall in the loss's quadratic model. */
static double worth(const scan *s, gradient_sums m, double value) {
    return -value * (2 * (double)m[GRADIENT] + ((double)m[HESSIAN] + s->rules->l2) * value);
}

static scan scan_start(const split_rules *r, const node_totals *totals, int direction, boosting_split *best) {
    scan s = {.rules = r, .totals = totals, .direction = direction, .best = best};
    s.unsplit = worth(&s, totals->total, best_value(r, totals, totals->total));
    return s;
}

static inline double bar_of(const scan *s) {
    return (s->unsplit + s->handicap + s->best->gain) * (1 + TIE);
}

static inline bool side_allowed(const split_rules *r, gradient_sums side) {
    return (side[HESSIAN] & r->count_mask) >= r->least_rows && (double)side[HESSIAN] >= r->least_hessian;
}

/* Takes the split if it is allowed and the best so far. The caller then says which it is. */
static bool offer(const scan *s, gradient_sums left) {
    gradient_sums right = s->totals->total - left;
    if (!side_allowed(s->rules, left) || !side_allowed(s->rules, right))
        return false;
    double left_value = best_value(s->rules, s->totals, left),
           right_value = best_value(s->rules, s->totals, right);
    double both = worth(s, left, left_value) + worth(s, right, right_value);
    if (s->direction * (right_value - left_value) < 0 || !(both > bar_of(s)))
        return false;
    s->best->gain = both - s->unsplit - s->handicap;
    s->best->left = left;
    return true;
}

/* The cuts of one column. Both arrays are padded to whole vectors with cuts that are not allowed. */
typedef struct {
    _Alignas(VEC_BYTES) gradient_sums lefts[UINT8_MAX + 1 + LANES];
    double ratings[UINT8_MAX + 1 + LANES]; /* what both sides are worth if no constraint binds; else 0 */
    size_t count;
} cut_list;

/* Two bins are added together first, which halves the chain of additions that wait on one another. */
static void list_cuts(const gradient_sums *bins, size_t count, cut_list *out) {
    gradient_sums left = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i + 1 < count; i += 2) {
        left += bins[i] + bins[i + 1];
        out->lefts[i] = left - bins[i + 1];
        out->lefts[i + 1] = left;
    }
    if (count % 2)
        out->lefts[count - 1] = left + bins[count - 1];
    memset(out->lefts + count, 0, LANES * sizeof left);
    out->count = count;
}

/* Gives the highest rating. */
static double rate_cuts(const scan *s, cut_list *cuts) {
    const split_rules r = *s->rules;
    double gradient = (double)s->totals->total[GRADIENT], hessian = (double)s->totals->total[HESSIAN],
           most = 0;
    int64_t most_rows = (s->totals->total[HESSIAN] & r.count_mask) - r.least_rows;
    vec highest = {0};
    for (size_t i = 0, count = cuts->count; i < count; i += LANES) {
        const vec_mask *pairs = (const vec_mask *)(cuts->lefts + i);
        vec_mask hessians = vec_every_other(pairs[0], pairs[1], HESSIAN), rows = hessians & r.count_mask;
        vec left = __builtin_convertvector(vec_every_other(pairs[0], pairs[1], GRADIENT), vec),
            right = gradient - left;
        vec left_weight = __builtin_convertvector(hessians, vec), right_weight = hessian - left_weight;
        vec_mask allowed = (rows >= r.least_rows) & (rows <= most_rows) & (left_weight >= r.least_hessian) &
                           (right_weight >= r.least_hessian);
        left_weight += r.l2;
        right_weight += r.l2;
        vec both = (left * left * right_weight + right * right * left_weight) / (left_weight * right_weight);
        both = (vec)((vec_mask)both & allowed);
        vec_store(cuts->ratings + i, both);
        highest = vec_max(both, highest);
    }
    for (size_t lane = 0; lane < LANES; lane++)
        most = MAX(most, highest[lane]);
    return most;
}

static gradient_sums sum_bins(const gradient_sums *bins, size_t count) {
    enum { PER_VECTOR = LANES / 2 };
    vec_mask several = {0};
    gradient_sums sum = {0};
    size_t i = 0;
    for (; i + PER_VECTOR <= count; i += PER_VECTOR)
        several += (vec_mask)vec_load((const double *)(bins + i));
    for (size_t k = 0; k < PER_VECTOR; k++)
        sum += (gradient_sums){several[2 * k], several[2 * k + 1]};
    for (; i < count; i++)
        sum += bins[i];
    return sum;
}

/* Picks among the bins that have rows, so that every draw parts the node's own range. */
static void try_random_cut(const scan *s, const gradient_sums *bins, size_t from, size_t bin_count) {
    size_t low = 1, high = bin_count - 1;
    while (low < high && bins[low][HESSIAN] == 0)
        low++;
    while (low < high && bins[high][HESSIAN] == 0)
        high--;
    size_t cut = low + (size_t)((s->draw >> 32) * (high - low) >> 32);
    if (offer(s, sum_bins(bins + from, cut + 1 - from))) {
        s->best->cut = (uint32_t)cut;
        s->best->missing_right = from > 0;
    }
}

/* `from` is 1 when the gaps go right. */
static void scan_numbers(const scan *s, const gradient_sums *bins, size_t from, size_t bin_count) {
    cut_list cuts;
    list_cuts(bins + from, bin_count - from, &cuts);
    double most = rate_cuts(s, &cuts), bar = bar_of(s);
    if (most <= bar)
        return;
    bool constrained = s->direction || isfinite(s->totals->lowest) || isfinite(s->totals->highest);
    bar = constrained ? bar : MAX(bar, most * (1 - TIE));
    for (size_t first = 0; first < cuts.count; first += LANES) {
        if (!vec_any(vec_load(cuts.ratings + first) > bar))
            continue;
        for (size_t i = first; i < first + LANES; i++) {
            if (cuts.ratings[i] > bar && offer(s, cuts.lefts[i])) {
                s->best->cut = (uint32_t)(from + i);
                s->best->missing_right = from > 0;
                bar = bar_of(s);
            }
        }
    }
}

static void search_numbers(const split_rules *r, const node_totals *totals, const binned_column *c,
                           int direction, uint64_t draw, const gradient_sums *bins, boosting_split *best) {
    scan s = scan_start(r, totals, direction, best);
    s.draw = draw;
    (draw ? try_random_cut : scan_numbers)(&s, bins, 1, c->bin_count);
    if (bins[MISSING_BIN][HESSIAN])
        (draw ? try_random_cut : scan_numbers)(&s, bins, 0, c->bin_count);
}

/* The smaller set is the listed one, so rare levels stay with the larger. */
static void search_levels(const split_rules *r, const node_totals *totals, const binned_column *c,
                          const uint32_t *order, size_t count, const gradient_sums *bins,
                          boosting_split *best) {
    scan s = scan_start(r, totals, 0, best);
    s.handicap = is_wide(c) ? r->chance_gain * (double)count : 0;
    for (size_t from_top = 0; count > 1 && from_top <= 1; from_top++) {
        gradient_sums left = {0};
        for (size_t i = 0; i < (count + 1) / 2 - from_top; i++) {
            left += bins[order[from_top ? count - 1 - i : i]];
            if (offer(&s, left)) {
                best->cut = (uint32_t)i + 1;
                best->from_top = from_top;
            }
        }
    }
}

SIMD_TABLE(histogram_kernel_table, histogram_kernels) = {
    .add_rows = add_rows,
    .combine = combine,
    .search_numbers = search_numbers,
    .search_levels = search_levels,
};
