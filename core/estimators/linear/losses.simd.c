#include "core/estimators/linear/losses.h"

#include <float.h>
#include <math.h>

#include "core/learn/outputs.h"
#include "core/math/vec.h"

/* Lanes past the end of the block weigh nothing. */
static inline vec load_weights(const loss_block *b, size_t i) {
    static const double ones[] = {1, 1, 1, 1, 1, 1, 1, 1};
    return vec_load_some(b->weights ? b->weights + i : ones, b->rows - i, 0);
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
    vec total = {0};
    for (size_t i = 0; i < b->rows; i += LANES) {
        size_t left = b->rows - i;
        vec weight = load_weights(b, i), sign = 2 * vec_load_some(b->y + i, left, 0) - 1;
        vec margin = sign * vec_load_some(b->scores + i, left, 0);
        vec odds = vec_exp(-vec_abs(margin)), large = 1 / (1 + odds), small = odds * large;
        total += weight * (vec_log1p(odds) - vec_min(margin, (vec){0}));
        vec_store_some(b->scores + i, left, -sign * weight * vec_select(margin > 0, small, large));
        vec_store_some(b->curvature + i, left, weight * small * large);
    }
    return vec_sum(total);
}

static double softmax(const loss_block *b) {
    __builtin_memcpy(b->curvature, b->scores, b->outputs * b->rows * sizeof(double));
    softmax_in_place(b->curvature, b->rows, b->outputs);
    vec total = {0};
    for (size_t i = 0; i < b->rows; i += LANES) {
        size_t left = b->rows - i;
        vec weight = load_weights(b, i), y = vec_load_some(b->y + i, left, 0);
        /* The loss is the best score's lead over the true one, less the log of its probability. */
        vec best = vec_all(-DBL_MAX), true_score = {0}, best_chance = {0}, wrong = {0};
        for (size_t k = 0; k < b->outputs; k++) {
            vec score = vec_load_some(b->scores + k * b->rows + i, left, 0);
            vec chance = vec_load_some(b->curvature + k * b->rows + i, left, 1);
            best = vec_max(score, best);
            best_chance = vec_max(chance, best_chance);
            true_score = vec_select(y == (double)k, score, true_score);
            wrong += vec_select(y == (double)k, (vec){0}, chance);
        }
        total += weight * (best - true_score - vec_log(best_chance));
        for (size_t k = 0; k < b->outputs; k++) {
            vec chance = vec_load_some(b->curvature + k * b->rows + i, left, 0);
            vec_store_some(b->scores + k * b->rows + i, left,
                           weight * vec_select(y == (double)k, -wrong, chance));
        }
    }
    return vec_sum(total);
}

SIMD_TABLE(loss_table, losses) = {.squared = squared, .logistic = logistic, .softmax = softmax};
