#include "core/estimators/linear/solvers/losses.h"

#include <float.h>
#include <math.h>

#include "core/math/vec.h"

/* Lanes past the end of the block weigh nothing. */
static inline vec load_weights(const loss_block *b, size_t i) {
    return b->weights || b->rows - i < LANES
               ? vec_load_some(b->weights ? b->weights + i : (const double[8]){1, 1, 1, 1, 1, 1, 1, 1},
                               b->rows - i, 0)
               : vec_all(1);
}

/* A weighted sum of log(1 + x). Without weights, a run of terms shares one logarithm. */
typedef struct {
    vec total, pending; /* 1 + pending is the product of the run */
    unsigned run;
} log_sum;

static inline void add_log1p(log_sum *s, const loss_block *b, vec weight, vec x) {
    enum { LONGEST_RUN = 64 }; /* a factor is at most the number of classes */
    if (b->weights) {
        s->total += weight * vec_log1p(x);
        return;
    }
    s->pending += weight * x * (1 + s->pending);
    if (++s->run == LONGEST_RUN)
        *s = (log_sum){.total = s->total + vec_log1p(s->pending)};
}

static inline double log_sum_value(const log_sum *s) {
    return vec_sum(s->total + vec_log1p(s->pending));
}

static double squared(const loss_block *b) {
    vec total = {0};
    for (size_t i = 0; i < b->rows; i += LANES) {
        size_t left = b->rows - i;
        vec weight = load_weights(b, i);
        vec error = vec_load_some(b->scores + i, left, 0) - vec_load_some(b->y + i, left, 0);
        total += weight * error * error;
        vec_store_some(b->scores + i, left, weight * error);
        vec_store_some(b->curvature + i, left, weight);
    }
    return vec_sum(total) / 2;
}

static double logistic(const loss_block *b) {
    /* Apart from the rest, the calls overlap one another and spill no registers. */
    for (size_t i = 0; i < b->rows; i += LANES)
        vec_store_some(b->curvature + i, b->rows - i,
                       vec_exp(-vec_abs(vec_load_some(b->scores + i, b->rows - i, 0))));
    log_sum sum = {0};
    for (size_t i = 0; i < b->rows; i += LANES) {
        size_t left = b->rows - i;
        vec weight = load_weights(b, i), sign = 2 * vec_load_some(b->y + i, left, 0) - 1;
        vec margin = sign * vec_load_some(b->scores + i, left, 0);
        vec odds = vec_load_some(b->curvature + i, left, 0), large = 1 / (1 + odds), small = odds * large;
        sum.total -= weight * vec_min(margin, (vec){0});
        add_log1p(&sum, b, weight, odds);
        vec_store_some(b->scores + i, left, -sign * weight * vec_select(margin > 0, small, large));
        vec_store_some(b->curvature + i, left, weight * small * large);
    }
    return log_sum_value(&sum);
}

static double squared_hinge(const loss_block *b) {
    vec total = {0};
    for (size_t i = 0; i < b->rows; i += LANES) {
        size_t left = b->rows - i;
        vec sign = 2 * vec_load_some(b->y + i, left, 0) - 1;
        vec shortfall = 1 - sign * vec_load_some(b->scores + i, left, 0);
        vec weight = vec_select(shortfall > 0, load_weights(b, i), (vec){0});
        total += weight * shortfall * shortfall;
        vec_store_some(b->scores + i, left, -2 * sign * weight * shortfall);
        vec_store_some(b->curvature + i, left, 2 * weight);
    }
    return vec_sum(total);
}

/* With a = mean^(2 - power) and b = y mean^(1 - power), the loss is a / (2 - power) - b / (1 - power), and
 * its slope a - b. Outside powers 1 to 2 it is not convex, so its expected curvature stands in (Fisher
 * scoring). */
static double tweedie(const loss_block *b) {
    double power = b->power, bend = power >= 1 && power <= 2 ? power - 1 : 0;
    vec total = {0};
    for (size_t i = 0; i < b->rows; i += LANES) {
        size_t left = b->rows - i;
        vec weight = load_weights(b, i), score = vec_load_some(b->scores + i, left, 0);
        vec y = vec_load_some(b->y + i, left, 0);
        vec rising = power == 2 ? vec_all(1) : vec_exp((2 - power) * score);
        vec falling = y * (power == 1 ? vec_all(1) : vec_exp((1 - power) * score));
        vec loss = power == 1   ? (vec)(rising - y * score)
                   : power == 2 ? (vec)(score + falling)
                                : (vec)(rising / (2 - power) - falling / (1 - power));
        total += weight * (loss + vec_load_some(b->offsets + i, left, 0));
        vec_store_some(b->scores + i, left, weight * (rising - falling));
        vec_store_some(b->curvature + i, left, weight * (rising + bend * (falling - rising)));
    }
    return vec_sum(total);
}

/* One vector of rows. The true class's odds are kept apart, so that a tiny loss keeps its digits. */
static inline void softmax_rows(const loss_block *b, size_t i, size_t left, log_sum *sum) {
    vec weight = load_weights(b, i), y = vec_load_some(b->y + i, left, 0);
    vec best = vec_all(-DBL_MAX), true_score = {0}, right = {0}, wrong = {0};
    for (size_t k = 0; k < b->outputs; k++) {
        vec score = vec_load_some(b->scores + k * b->rows + i, left, 0);
        best = vec_max(score, best);
        true_score = vec_select(y == (double)k, score, true_score);
    }
    for (double *at = b->scores + i; at < b->scores + b->outputs * b->rows; at += b->rows)
        vec_store_some(at, left, vec_exp(vec_load_some(at, left, 0) - best));
    for (size_t k = 0; k < b->outputs; k++) {
        vec odds = vec_load_some(b->scores + k * b->rows + i, left, 1);
        right = vec_select(y == (double)k, odds, right);
        wrong += vec_select(y == (double)k, (vec){0}, odds);
    }
    sum->total += weight * (best - true_score);
    add_log1p(sum, b, weight, wrong + (right - 1));
    vec share = 1 / (right + wrong);
    for (size_t k = 0; k < b->outputs; k++) {
        vec chance = share * vec_load_some(b->scores + k * b->rows + i, left, 0);
        vec_store_some(b->curvature + k * b->curvature_stride + i, left, chance);
        vec_store_some(b->scores + k * b->rows + i, left,
                       weight * vec_select(y == (double)k, -wrong * share, chance));
    }
}

static double softmax(const loss_block *b) {
    log_sum sum = {0};
    for (size_t i = 0; i < b->rows; i += LANES)
        softmax_rows(b, i, b->rows - i, &sum);
    return log_sum_value(&sum);
}

static void softmax_response(const loss_block *b) {
    for (size_t i = 0; i < b->rows; i += LANES) {
        size_t left = b->rows - i;
        vec mean = {0}, weight = load_weights(b, i);
        for (size_t k = 0; k < b->outputs; k++)
            mean += vec_load_some(b->curvature + k * b->curvature_stride + i, left, 0) *
                    vec_load_some(b->scores + k * b->rows + i, left, 0);
        for (size_t k = 0; k < b->outputs; k++) {
            double *change = b->scores + k * b->rows + i;
            vec chance = vec_load_some(b->curvature + k * b->curvature_stride + i, left, 0);
            vec_store_some(change, left, weight * chance * (vec_load_some(change, left, 0) - mean));
        }
    }
}

SIMD_TABLE(loss_table, losses) = {
    .evaluate = {[SMOOTH_SQUARED] = squared,
                 [SMOOTH_LOGISTIC] = logistic,
                 [SMOOTH_SQUARED_HINGE] = squared_hinge,
                 [SMOOTH_SOFTMAX] = softmax,
                 [SMOOTH_TWEEDIE] = tweedie},
    .softmax_response = softmax_response,
};
