/* The best cut of one column in one node. Rows are counted into bins where the ranks span little, or
 * where a forest allows it; otherwise they are sorted. Either way one pass tries each cut.
 *
 * For squared error the gain is (S_left W - S W_left)^2 / (W_left W_right W), where W is a total of
 * weights and S of weighted targets. */
#include "core/base/radix_sort.h"
#include "core/estimators/tree/cart_internal.h"
#include "core/math/vec.h"

typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));
typedef int32_t words __attribute__((vector_size(VEC_BYTES), aligned(4), may_alias));

enum {
    WORD_LANES = VEC_BYTES / 4,
    POSITION_BITS = 7,
    SORTED_KEY_BITS = 31 - POSITION_BITS,
    FEW_ROWS = 1 << POSITION_BITS, /* up to here, a quadratic sort with no branches beats a radix sort */
    TINY_NODE = 24,                /* up to here, sorting costs less than finding out whether bins would do */
    FEWEST_BINS = 24,              /* with fewer, merging ranks into bins would hide too many cuts */
    MOST_BINS = 1024,              /* with more, a histogram leaves the nearest cache */
    COPIES = 4,                    /* of a small histogram; see deal_bins */
};

/* A sorted item has a row's key in its high 32 bits, and the row's position in the node in its low 32. */
static inline uint32_t item_key(uint64_t item) {
    return (uint32_t)(item >> 32);
}

/* An item's place is the number of smaller ones. Each key is shifted left and given its position as its low
 * POSITION_BITS, so that no two are equal and ties keep their order. */
static void sort_few(const uint32_t *keys, size_t count, uint64_t *sorted) {
    int32_t tagged[FEW_ROWS + WORD_LANES], places[FEW_ROWS + WORD_LANES];
    words positions;
    for (int lane = 0; lane < WORD_LANES; lane++)
        positions[lane] = lane;
    for (size_t i = 0; i < count; i += WORD_LANES, positions += WORD_LANES)
        *(words *)(tagged + i) =
            (*(const words *)(keys + i) & (INT32_MAX >> POSITION_BITS)) << POSITION_BITS | positions;
    for (size_t i = 0; i < count; i += WORD_LANES) {
        words these = *(words *)(tagged + i), smaller = {0};
#pragma GCC unroll 2
        for (size_t j = 0; j < count; j++)
            smaller -= these > tagged[j];
        *(words *)(places + i) = smaller;
    }
    for (size_t i = 0; i < count; i++)
        sorted[places[i]] = (uint64_t)keys[i] << 32 | i;
}

/* Of the keys that are not missing. */
typedef struct {
    uint32_t low, high;
} key_range;

static key_range range_of(const uint32_t *keys, size_t count) {
    uint32_t low = UINT32_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, keys[i] - 1);
        high = MAX(high, keys[i]);
    }
    return (key_range){low + 1, high};
}

/* Bin 0 is for gaps. */
static void assign_bins(cart_searcher *s, size_t count, uint32_t low, unsigned shift) {
    const uint32_t *restrict keys = s->keys;
    uint32_t *restrict bins = s->bins;
    for (size_t i = 0; i < count; i++)
        bins[i] = keys[i] == MISSING_KEY ? 0 : ((keys[i] - low) >> shift) + 1;
}

static void sort_many(cart_searcher *s, size_t count, key_range range) {
    assign_bins(s, count, range.low, 0);
    for (size_t i = 0; i < count; i++)
        s->sorted[i] = (uint64_t)s->bins[i] << 32 | i;
    unsigned bits = 32 - (unsigned)__builtin_clz(range.high - range.low + 1);
    radix_sort_bits(s->sorted, s->spare, count, 32, bits);
}

static inline bool weights_allow(const cart_node *node, double left) {
    return left >= node->least_weight && node->weight - left >= node->least_weight;
}

static inline bool rows_allow(const cart_node *node, size_t left) {
    return left >= node->least_rows && node->count - left >= node->least_rows;
}

static inline void take_cut(const cart_node *node, double gain, uint32_t cut, bool missing_right,
                            cart_split *best) {
    best->gain = gain;
    best->bar = bar_above(node, gain);
    best->cut = cut;
    best->missing_right = missing_right;
}

/* The gain for squared error, times the node's weight, as a fraction so that few need dividing. */
typedef struct {
    double above, below;
} fraction;

static inline fraction variance_gain(double weight, double sum, double left_weight, double left_sum) {
    double imbalance = left_sum * weight - sum * left_weight;
    return (fraction){imbalance * imbalance, left_weight * (weight - left_weight)};
}

/* The fall in half the Poisson deviance. As in scikit-learn, neither side may be all zeros. */
static double poisson_gain(const cart_node *node, double left_weight, double left_sum) {
    double excess = left_sum - node->sum * left_weight / node->weight;
    double left = node->poisson_mean * left_weight, right = node->poisson_mean * (node->weight - left_weight);
    if (!(MIN(left + excess, right - excess) > 1e-11 * (left + right)))
        return NO_SPLIT;
    return MAX((left + excess) * log1p(excess / left) + (right - excess) * log1p(-excess / right), 0);
}

static inline double sum_gain(const cart_node *node, double left_weight, double left_sum, fraction variance) {
    return node->poisson_mean ? poisson_gain(node, left_weight, left_sum)
                              : variance.above / (variance.below * node->weight);
}

/* What a variance_gain must exceed for its cut to have a chance. A Poisson gain is at most the squared
 * error's over the mean, so most cuts need no logarithm. */
static inline double variance_bar(const cart_node *node, const cart_split *best) {
    return best->bar * node->weight * (node->poisson_mean ? node->poisson_mean : 1);
}

/* In each scan of sorted rows, those before `from` are gaps that go right. */
static void scan_sorted_numbers(const cart_searcher *s, const cart_node *node, size_t from,
                                cart_split *best) {
    const uint64_t *sorted = s->sorted;
    const double *weights = node->weights, *products = node->products;
    double weight = node->weight, sum = node->sum, bar = variance_bar(node, best), left_weight = 0,
           left_sum = 0;
    for (size_t i = from, end = node->count - 1; i < end; i++) {
        uint32_t position = (uint32_t)sorted[i];
        left_weight += weights[position];
        left_sum += products[position];
        fraction gain = variance_gain(weight, sum, left_weight, left_sum);
        if (__builtin_expect(gain.above > bar * gain.below, 0) &&
            item_key(sorted[i]) != item_key(sorted[i + 1]) && rows_allow(node, i + 1 - from) &&
            weights_allow(node, left_weight)) {
            double found = sum_gain(node, left_weight, left_sum, gain);
            if (found > best->bar)
                take_cut(node, found, s->keys[position], from > 0, best);
            bar = variance_bar(node, best);
        }
    }
}

static inline bool ends_run(const cart_searcher *s, const cart_node *node, size_t from, size_t i,
                            double left) {
    return item_key(s->sorted[i]) != item_key(s->sorted[i + 1]) && rows_allow(node, i + 1 - from) &&
           weights_allow(node, left);
}

/* The gain is each side's sum of squared class weights over its weight, less the same for the node. */
static void scan_sorted_gini(const cart_searcher *s, const cart_node *node, size_t from, cart_split *best) {
    double *left = memset(s->left, 0, node->classes * sizeof *left);
    double weight = node->weight, purity = weight - node->impurity, bar = best->bar + purity;
    double left_weight = 0, left_squares = 0, right_squares = purity * weight;
    for (size_t i = from, end = node->count - 1; i < end; i++) {
        uint32_t position = (uint32_t)s->sorted[i], k = node->labels[position];
        double w = node->weights[position], growth = w * (2 * left[k] + w);
        left[k] += w;
        left_weight += w;
        left_squares += growth;
        right_squares += growth - 2 * w * node->class_weights[k];
        double right_weight = weight - left_weight, below = left_weight * right_weight;
        double above = left_squares * right_weight + right_squares * left_weight;
        if (__builtin_expect(above > bar * below, 0) && ends_run(s, node, from, i, left_weight)) {
            take_cut(node, MAX(above / below - purity, 0), s->keys[position], from > 0, best);
            bar = best->bar + purity;
        }
    }
}

static inline double both_terms(const cart_data *d, double left, double total) {
    return entropy_term(d, left) + entropy_term(d, total - left);
}

static void scan_sorted_entropy(const cart_searcher *s, const cart_node *node, size_t from,
                                cart_split *best) {
    const cart_data *d = node->data;
    double *left = memset(s->left, 0, node->classes * sizeof *left), left_weight = 0, class_terms = 0;
    for (size_t k = 0; k < node->classes; k++)
        class_terms += s->terms[k] = entropy_term(d, node->class_weights[k]);
    for (size_t i = from, end = node->count - 1; i < end; i++) {
        uint32_t position = (uint32_t)s->sorted[i], k = node->labels[position];
        left[k] += node->weights[position];
        left_weight += node->weights[position];
        double terms = both_terms(d, left[k], node->class_weights[k]);
        class_terms += terms - s->terms[k];
        s->terms[k] = terms;
        double gain = node->impurity + class_terms - both_terms(d, left_weight, node->weight);
        if (gain > best->bar && ends_run(s, node, from, i, left_weight))
            take_cut(node, MAX(gain, 0), s->keys[position], from > 0, best);
    }
}

static void scan_sorted_absolute(const cart_searcher *s, const cart_node *node, size_t from,
                                 cart_split *best) {
    double *gains = s->histogram, left_weight = 0;
    cart_absolute_gains(s, node, from, gains);
    for (size_t i = from, end = node->count - 1; i < end; i++) {
        uint32_t position = (uint32_t)s->sorted[i];
        left_weight += node->weights[position];
        if (gains[i] > best->bar && ends_run(s, node, from, i, left_weight))
            take_cut(node, MAX(gains[i], 0), s->keys[position], from > 0, best);
    }
}

static void scan_sorted(const cart_searcher *s, const cart_node *node, cart_split *best) {
    size_t gaps = 0;
    while (item_key(s->sorted[gaps]) == MISSING_KEY)
        gaps++;
    for (size_t from = 0;; from = gaps) {
        if (node->data->impurity == IMPURITY_ABSOLUTE_ERROR)
            scan_sorted_absolute(s, node, from, best);
        else if (!node->classes)
            scan_sorted_numbers(s, node, from, best);
        else if (node->data->impurity == IMPURITY_GINI)
            scan_sorted_gini(s, node, from, best);
        else
            scan_sorted_entropy(s, node, from, best);
        if (from == gaps)
            return;
    }
}

/* The doubles in one bin. */
static inline size_t bin_width(const cart_node *node) {
    return node->classes ? round_up(node->classes, 4) : 2;
}

static inline double quad_sum(const quad *q) {
    return ((*q)[0] + (*q)[2]) + ((*q)[1] + (*q)[3]);
}

static inline double weigh_classes(const cart_node *node, const double *left, double *gain) {
    quad weights = {0}, left_squares = {0}, right_squares = {0};
    for (size_t k = 0; k < node->classes; k += 4) {
        quad here = *(const quad *)(left + k), there = *(const quad *)(node->class_weights + k) - here;
        weights += here;
        left_squares += here * here;
        right_squares += there * there;
    }
    double left_weight = quad_sum(&weights), right_weight = node->weight - left_weight;
    if (node->data->impurity == IMPURITY_GINI) {
        double above = quad_sum(&left_squares) * right_weight + quad_sum(&right_squares) * left_weight;
        *gain = above / (left_weight * right_weight) - (node->weight - node->impurity);
        return left_weight;
    }
    double total = node->impurity - both_terms(node->data, left_weight, node->weight);
    for (size_t k = 0; k < node->classes; k++)
        total += both_terms(node->data, left[k], node->class_weights[k]);
    *gain = total;
    return left_weight;
}

static double class_gain(const cart_node *node, const double *left) {
    double gain;
    return weights_allow(node, weigh_classes(node, left, &gain)) ? MAX(gain, 0) : NO_SPLIT;
}

typedef struct {
    size_t count; /* with the one for gaps */
    uint32_t low;
    unsigned shift;
} binning;

/* With few bins, each addition would wait for the last to be stored. Rows take turns among copies instead. */
static void deal_bins(uint32_t *bins, size_t count, uint32_t bin_count) {
    words offsets;
    for (uint32_t lane = 0; lane < WORD_LANES; lane++)
        offsets[lane] = (int32_t)(lane % COPIES * bin_count);
    for (size_t i = 0; i < count; i += WORD_LANES)
        *(words *)(bins + i) = (*(words *)(bins + i) & UINT8_MAX) + offsets;
}

static void count_rows_up_to_bins(cart_searcher *s, size_t count, size_t bin_count, size_t copies) {
    uint32_t *rows = memset(s->bin_rows, 0, copies * bin_count * sizeof *rows), total = 0;
    for (size_t i = 0; i < count; i++)
        rows[s->bins[i]]++;
    for (size_t bin = 0; bin < bin_count; rows[bin++] = total)
        for (size_t copy = 0; copy < copies; copy++)
            total += rows[copy * bin_count + bin];
}

static void fill_histogram(cart_searcher *s, const cart_node *node, binning b) {
    size_t width = bin_width(node), count = node->count;
    const uint32_t *bins = s->bins;
    const double *weights = node->weights, *products = node->products;
    size_t size = b.count * width, copies = b.count <= FEWEST_BINS && COPIES * size <= count ? COPIES : 1;
    double *histogram = memset(s->histogram, 0, copies * size * sizeof *histogram);
    assign_bins(s, count, b.low, b.shift);
    if (copies > 1)
        deal_bins(s->bins, count, (uint32_t)b.count);
    if (node->classes)
        for (size_t i = 0; i < count; i++)
            histogram[bins[i] * width + node->labels[i]] += weights[i];
    else
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            ((pair *)histogram)[bins[i]] += (pair){weights[i], products[i]};
    for (size_t copy = 1; copy < copies; copy++)
        for (size_t at = 0; at < size; at++)
            histogram[at] += histogram[copy * size + at];
    if (node->least_rows > 1)
        count_rows_up_to_bins(s, count, b.count, copies);
}

/* Takes the cut after `bin`, if the limits allow it. `from` is 1 when the gaps go right. */
static inline void offer_bin(const cart_searcher *s, const cart_node *node, binning b, size_t from,
                             size_t bin, double left_weight, double gain, cart_split *best) {
    if (!weights_allow(node, left_weight) ||
        (node->least_rows > 1 && !rows_allow(node, s->bin_rows[bin] - (from ? s->bin_rows[0] : 0))))
        return;
    take_cut(node, MAX(gain, 0), bin ? b.low + (uint32_t)(bin << b.shift) - 1 : MISSING_KEY, from > 0, best);
}

static void scan_bins_numbers(const cart_searcher *s, const cart_node *node, binning b, size_t from,
                              cart_split *best) {
    const double *histogram = s->histogram;
    double weight = node->weight, sum = node->sum, bar = variance_bar(node, best), left_weight = 0,
           left_sum = 0;
    for (size_t bin = from; bin + 1 < b.count; bin++) {
        left_weight += histogram[2 * bin];
        left_sum += histogram[2 * bin + 1];
        fraction gain = variance_gain(weight, sum, left_weight, left_sum);
        if (__builtin_expect(gain.above > bar * gain.below, 0)) {
            double found = sum_gain(node, left_weight, left_sum, gain);
            if (found > best->bar)
                offer_bin(s, node, b, from, bin, left_weight, found, best);
            bar = variance_bar(node, best);
        }
    }
}

static void scan_bins_classes(const cart_searcher *s, const cart_node *node, binning b, size_t from,
                              cart_split *best) {
    size_t width = bin_width(node);
    double *left = memset(s->left, 0, width * sizeof *left);
    for (size_t bin = from; bin + 1 < b.count; bin++) {
        for (size_t k = 0; k < width; k += 4)
            *(quad *)(left + k) += *(const quad *)(s->histogram + bin * width + k);
        double gain, left_weight = weigh_classes(node, left, &gain);
        if (gain > best->bar)
            offer_bin(s, node, b, from, bin, left_weight, gain, best);
    }
}

static void search_bins(cart_searcher *s, const cart_node *node, key_range range, unsigned shift,
                        cart_split *best) {
    binning b = {((range.high - range.low) >> shift) + 2, range.low, shift};
    fill_histogram(s, node, b);
    bool gaps = false;
    for (size_t k = 0; k < bin_width(node); k++)
        gaps |= s->histogram[k] != 0;
    for (size_t from = 0; from <= gaps; from++) {
        if (node->classes)
            scan_bins_classes(s, node, b, from, best);
        else
            scan_bins_numbers(s, node, b, from, best);
    }
    if (shift)
        best->coarseness = MAX(best->coarseness, node->count / b.count + 1);
}

static void search_keys(cart_searcher *s, const cart_node *node, bool may_bin, cart_split *best) {
    size_t count = node->count;
    bool few = count <= FEW_ROWS && node->data->rows < 1 << SORTED_KEY_BITS;
    key_range range = {0};
    if (!few || count > TINY_NODE) {
        range = range_of(s->keys, count);
        size_t spread = range.high - range.low, width = bin_width(node);
        size_t wanted = MIN(MOST_BINS, count / MAX(2, width / 2));
        unsigned shift = 0;
        while (may_bin && wanted >= FEWEST_BINS && spread >> shift >= wanted)
            shift++;
        if (((spread >> shift) + 2) * width <= histogram_room(count) &&
            node->data->impurity != IMPURITY_ABSOLUTE_ERROR) {
            search_bins(s, node, range, shift, best);
            return;
        }
    }
    if (few)
        sort_few(s->keys, count, s->sorted);
    else
        sort_many(s, count, range);
    scan_sorted(s, node, best);
}

/* Scores within about a ten-millionth of their range count as equal: no gain worth having tells them apart.
 */
static void sort_levels(cart_searcher *s, size_t count) {
    double *scores = s->level_scores, low = scores[0], high = low;
    vec lows = vec_all(low), highs = lows;
    vec_store(scores + count, lows);
    for (size_t i = 0; i < count; i += LANES) {
        lows = vec_min(vec_load(scores + i), lows);
        highs = vec_max(vec_load(scores + i), highs);
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        low = MIN(low, lows[lane]);
        high = MAX(high, highs[lane]);
    }
    double scale = ((1 << SORTED_KEY_BITS) - 2) / (high - low + 1e-290);
    for (size_t i = 0; i < round_up(count, LANES); i++)
        s->keys[i] = (uint32_t)(int32_t)((scores[i] - low) * scale + 1);
    if (count <= FEW_ROWS)
        sort_few(s->keys, count, s->sorted);
    else
        sort_many(s, count, range_of(s->keys, count));
    for (size_t place = 0; place < count; place++) {
        uint32_t level = (uint32_t)s->sorted[place];
        s->keys[level] = (uint32_t)place + 1;
        s->sorted[place] = (place + 1) << 32 | level;
    }
}

/* Of the values that are not missing. */
typedef struct {
    double low, high;
    bool gaps;
} value_range;

/* Fills the searcher's `values`, padded with the last of them. They are put together in registers, since
 * a vector load would stall on single stores. */
static value_range read_values(cart_searcher *s, const double *source, const uint32_t *index, size_t count) {
    vec lows = vec_all(INFINITY), highs = vec_all(-INFINITY);
    vec_mask present = ~(vec_mask){0};
    double *out = s->values;
    for (size_t i = 0; i < count; i += LANES) {
        vec values = {0};
        if (i + LANES <= count)
            for (size_t lane = 0; lane < LANES; lane++)
                values[lane] = source[index[i + lane]];
        else
            for (size_t lane = 0; lane < LANES; lane++)
                values[lane] = source[index[MIN(i + lane, count - 1)]];
        vec_store(out + i, values);
        lows = vec_min(values, lows);
        highs = vec_max(values, highs);
        present &= values <= INFINITY;
    }
    value_range range = {lows[0], highs[0], !present[0]};
    for (size_t lane = 1; lane < LANES; lane++) {
        range.low = MIN(range.low, lows[lane]);
        range.high = MAX(range.high, highs[lane]);
        range.gaps |= !present[lane];
    }
    return range;
}

static inline vec_mask goes_left(vec values, double threshold, bool missing_right) {
    return missing_right ? values <= threshold : ~(values > threshold);
}

static double gain_at_threshold(cart_searcher *s, const cart_node *node, double threshold,
                                bool missing_right) {
    vec weights = {0}, sums = {0};
    vec_mask rows = {0};
    const double *values = s->values, *row_weights = node->weights, *products = node->products;
    bool absolute = node->data->impurity == IMPURITY_ABSOLUTE_ERROR;
    double *left_weights = node->classes || absolute ? s->histogram : NULL;
    for (size_t i = 0, count = node->count; i < count; i += LANES) {
        vec_mask left = goes_left(vec_load(values + i), threshold, missing_right);
        vec here = (vec)(left & (vec_mask)vec_load(row_weights + i));
        weights += here;
        rows -= here > 0;
        if (left_weights)
            vec_store(left_weights + i, here);
        else
            sums += (vec)(left & (vec_mask)vec_load(products + i));
    }
    size_t left_rows = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        left_rows += (size_t)rows[lane];
    double left_weight = vec_sum(weights);
    if (!rows_allow(node, left_rows) || !weights_allow(node, left_weight))
        return NO_SPLIT;
    if (absolute)
        return cart_absolute_gain(node, left_weights, left_weight);
    if (!left_weights) {
        double left_sum = vec_sum(sums);
        return sum_gain(node, left_weight, left_sum,
                        variance_gain(node->weight, node->sum, left_weight, left_sum));
    }
    memset(s->left, 0, bin_width(node) * sizeof *s->left);
    for (size_t i = 0; i < node->count; i++)
        s->left[node->labels[i]] += left_weights[i];
    return class_gain(node, s->left);
}

/* Geurts, Ernst and Wehenkel, 2006. Gaps go to a random side. */
static bool search_at_random(cart_searcher *s, const cart_node *node, const cart_column *c, uint64_t draw,
                             cart_split *best) {
    if (c->entry_rows && !row_kernels()->read_ranks(s, node, c))
        return false;
    value_range range = read_values(s, c->values, c->entry_rows ? s->keys : node->rows, node->count);
    double low = range.low, high = range.high;
    bool gaps = range.gaps;
    if (low > high || (low == high && !gaps))
        return false;
    double share = (double)(int64_t)(draw >> 11) * 0x1p-53, threshold = low * (1 - share) + high * share;
    threshold = low == high ? INFINITY : threshold >= low && threshold < high ? threshold : low;
    bool missing_right = gaps && (low == high || draw % 2);
    double gain = gain_at_threshold(s, node, threshold, missing_right);
    if (gain > best->bar) {
        take_cut(node, gain, 0, missing_right, best);
        best->threshold = threshold;
        best->gaps = gaps;
    }
    return true;
}

SIMD_TABLE(cart_kernel_table, cart_kernels) = {
    .search_keys = search_keys,
    .sort_levels = sort_levels,
    .scan_sorted = scan_sorted,
    .search_at_random = search_at_random,
    .class_gain = class_gain,
};
