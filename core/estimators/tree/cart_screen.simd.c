/* Finds which column of a forest's small node has the best cut, so that only that one is searched in full.
 * Most of the time in such a node goes on starting and ending short loops. Here each column has a lane of a
 * vector, so the columns share the loops, and every row is compared with every cut. Without this, a random
 * forest takes 26% more processor time on scikit-learn's digits table and 18% more on its diabetes table.
 *
 * In single precision, with the node's weight as the unit, a cut's gain is the square of how far the left
 * side's sum is from its fair share, over the weights of both sides. With classes, each has such a sum. */
#include "core/estimators/tree/cart_internal.h"
#include "core/math/vec.h"

enum {
    SCREEN_BYTES = VEC_BYTES < 32 ? VEC_BYTES : 32,
    COLUMNS = SCREEN_BYTES / 4,
    CUTS_AT_ONCE = 4,
    FEWEST_COLUMNS = 3
};

typedef float column_floats __attribute__((vector_size(SCREEN_BYTES)));
typedef int32_t ranks __attribute__((vector_size(SCREEN_BYTES)));

/* A lighter row would be lost in rounding. */
static const float LIGHTEST_ROW = 5e-4F;

/* Gains within this share of each other are ties, and the first of them wins. */
static const float TIE = 1e-5F;

typedef struct {
    const cart_node *node;
    float weights[MOST_SCREENED_ROWS], deviations[MOST_SCREENED_ROWS], shares[MOST_SCREENED_CLASSES];
    ranks keys[MOST_SCREENED_ROWS], cuts[MOST_SCREENED_CUTS + CUTS_AT_ONCE];
    size_t cut_count;
} screening;

/* False if a row is too light. */
static bool take_rows(screening *s) {
    const cart_node *node = s->node;
    double unit = 1 / node->weight, mean = node->sum * unit, scale = 1 / sqrt(node->impurity * node->weight);
    int light = 0;
    for (size_t i = 0; i < node->count; i++) {
        s->weights[i] = (float)(node->weights[i] * unit);
        s->deviations[i] = (float)((node->products[i] - mean * node->weights[i]) * scale);
        light |= s->weights[i] < LIGHTEST_ROW;
    }
    for (size_t k = 0; k < node->classes; k++)
        s->shares[k] = (float)(node->class_weights[k] * unit);
    return !light && isfinite(scale);
}

static inline ranks choose(ranks condition, ranks yes, ranks no) {
    return (condition & yes) | (~condition & no);
}

/* The cuts come after each rank in the columns' ranges or after each row's, whichever are fewer. */
static void take_columns(screening *s, const uint32_t *const *columns) {
    size_t count = s->node->count, spread = 0;
    const uint32_t *places = s->node->rows;
    ranks low = (ranks){0} + INT32_MAX, high = {0};
    for (size_t i = 0; i < count; i++) {
        ranks keys = {0};
        for (size_t lane = 0; lane < COLUMNS; lane++)
            keys[lane] = (int32_t)columns[lane][places[i]];
        s->keys[i] = keys;
        low = choose(keys < low, keys, low);
        high = choose(keys > high, keys, high);
    }
    for (size_t lane = 0; lane < COLUMNS; lane++)
        spread = MAX(spread, (size_t)(high[lane] - low[lane]));
    s->cut_count = round_up(MIN(spread, count), CUTS_AT_ONCE);
    for (size_t t = 0; t < s->cut_count; t++)
        s->cuts[t] = spread <= count ? low + (int32_t)t : s->keys[MIN(t, count - 1)];
}

/* `value` in the lanes where the row goes left. */
static inline column_floats if_left(ranks keys, ranks cut, float value) {
    return (column_floats)(~(keys > cut) & (ranks)(value - (column_floats){0}));
}

static inline column_floats keep_best(column_floats best, column_floats squares, column_floats left) {
    column_floats right = 1 - left, gain = squares / (left * right);
    return (column_floats)choose((right > LIGHTEST_ROW / 2) & (gain > best), (ranks)gain, (ranks)best);
}

static column_floats best_for_numbers(const screening *s) {
    column_floats best = (column_floats){0} - 1;
    for (const ranks *cuts = s->cuts; cuts < s->cuts + s->cut_count; cuts += CUTS_AT_ONCE) {
        column_floats weights[CUTS_AT_ONCE] = {0}, sums[CUTS_AT_ONCE] = {0};
        for (size_t i = 0; i < s->node->count; i++) {
            for (size_t t = 0; t < CUTS_AT_ONCE; t++) {
                weights[t] += if_left(s->keys[i], cuts[t], s->weights[i]);
                sums[t] += if_left(s->keys[i], cuts[t], s->deviations[i]);
            }
        }
        for (size_t t = 0; t < CUTS_AT_ONCE; t++)
            best = keep_best(best, sums[t] * sums[t], weights[t]);
    }
    return best;
}

static column_floats best_for_classes(const screening *s) {
    size_t classes = s->node->classes, cuts = s->cut_count;
    const uint16_t *labels = s->node->labels;
    column_floats best = (column_floats){0} - 1, left[MOST_SCREENED_CLASSES * MOST_SCREENED_CUTS];
    memset(left, 0, classes * cuts * sizeof *left);
    for (size_t i = 0, count = s->node->count; i < count; i++) {
        column_floats *sums = left + labels[i] * cuts;
        ranks keys = s->keys[i];
        float weight = s->weights[i];
        for (size_t first = 0; first < cuts; first += CUTS_AT_ONCE)
            for (size_t t = 0; t < CUTS_AT_ONCE; t++)
                sums[first + t] += if_left(keys, s->cuts[first + t], weight);
    }
    for (size_t first = 0; first < cuts; first += CUTS_AT_ONCE) {
        column_floats weights[CUTS_AT_ONCE] = {0}, squares[CUTS_AT_ONCE] = {0};
        for (size_t k = 0; k < classes; k++)
            for (size_t t = 0; t < CUTS_AT_ONCE; t++)
                weights[t] += left[k * cuts + first + t];
        for (size_t k = 0; k < classes; k++) {
            for (size_t t = 0; t < CUTS_AT_ONCE; t++) {
                column_floats excess = left[k * cuts + first + t] - s->shares[k] * weights[t];
                squares[t] += excess * excess;
            }
        }
        for (size_t t = 0; t < CUTS_AT_ONCE; t++)
            best = keep_best(best, squares[t], weights[t]);
    }
    return best;
}

static size_t screen(const cart_node *node, const uint32_t *columns, size_t count) {
    size_t remaining = 0, winner = count;
    for (size_t place = 0; place < count; place++)
        remaining += can_screen(node, &node->data->columns[columns[place]]);
    screening s;
    s.node = node;
    if (remaining < FEWEST_COLUMNS || !take_rows(&s))
        return SIZE_MAX;
    float bar = -0.5F, perfect = node->classes ? (float)(node->impurity / node->weight) : 1;
    for (size_t place = 0, used; remaining && bar < perfect; remaining -= used) {
        const uint32_t *batch[COLUMNS];
        size_t places[COLUMNS];
        for (used = 0; used < MIN(remaining, COLUMNS); place++) {
            places[used] = place;
            used += can_screen(node, &node->data->columns[columns[place]]);
        }
        for (size_t lane = 0; lane < COLUMNS; lane++)
            batch[lane] = node->data->columns[columns[places[MIN(lane, used - 1)]]].ranks;
        take_columns(&s, batch);
        column_floats gains = node->classes ? best_for_classes(&s) : best_for_numbers(&s);
        for (size_t lane = 0; lane < used; lane++) {
            winner = gains[lane] > bar ? places[lane] : winner;
            bar = MAX(bar, gains[lane] * (1 + TIE));
        }
    }
    return winner;
}

SIMD_TABLE(screen_kernel_table, screen_kernels) = {.screen = screen};
