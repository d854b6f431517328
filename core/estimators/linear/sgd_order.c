#include "core/estimators/linear/sgd_order.h"

#include "core/base/random.h"
#include "core/data/split.h"
#include "core/math/sort.h"

/* The samples ascend, so a drawn row's rank is its place among them. */
static status restore_drawn_order(ctx *cx, const samples *s, uint32_t *order) {
    SCRATCH(tmp, cx);
    size_t rows = s->x.rows.count;
    double *keys = TRY_RAW(cx, tmp, double, rows);
    uint32_t *turns = TRY_RAW(cx, tmp, uint32_t, rows);
    for (uint32_t i = 0; i < rows; i++) {
        keys[i] = s->drawn.count == rows ? (double)row_at(s->drawn, i) : i;
        turns[i] = i;
    }
    TRY(sort_reals(cx, keys, turns, rows));
    for (uint32_t i = 0; i < rows; i++)
        order[turns[i]] = i;
    return OK;
}

/* The rows that scikit-learn sets aside. A classifier's are stratified where that is possible. */
static status draw_aside(ctx *cx, const sgd_params *p, const samples *s, const uint32_t *order, arena *keep,
                         split *out) {
    table data = {.rows = s->x.rows.count};
    row_set rows = {.index = order, .count = data.rows};
    column target = {.name = "", .type = COLUMN_NUMBER, .values = s->y};
    split_options options = {.test_size = {FORM_REAL, .number = p->validation_fraction},
                             .stratify = {FORM_FLAG, .number = s->classes > 0},
                             .random_state = s->random_state,
                             .shuffle = true};
    status result = split_rows(cx, &options, &data, rows, &target, keep, out);
    options.stratify.number = false;
    return result == E_INVALID ? split_rows(cx, &options, &data, rows, &target, keep, out) : result;
}

static status set_aside(ctx *cx, const sgd_params *p, const samples *s, arena *keep, sgd_rows *out) {
    SCRATCH(tmp, cx);
    fold_source source = samples_fold_source(s);
    size_t wanted = (size_t)ceil(p->validation_fraction * (double)source.rows.count);
    bool independent = rows_are_independent(s->keys);
    split parts;
    status result = independent ? draw_aside(cx, p, s, out->order, tmp, &parts)
                                : inner_holdout(cx, &source, wanted, s->seed, tmp, &parts);
    if (result == E_INVALID || (result == OK && parts.test.count == 0))
        return fail_at(cx, "params.early_stopping",
                       "There are too few %s to set any aside. Turn \"early_stopping\" off.",
                       independent     ? "rows"
                       : s->keys.times ? "different times"
                                       : "groups");
    TRY(result);
    bool *aside = TRY_NEW(cx, keep, bool, source.rows.count);
    for (size_t i = 0; i < parts.test.count; i++)
        aside[row_at(parts.test, i)] = true;
    out->aside = aside;
    out->learning = parts.train.count;
    return OK;
}

status sgd_rows_choose(ctx *cx, const sgd_params *p, const samples *s, arena *keep, sgd_rows *out) {
    uint32_t *order = TRY_RAW(cx, keep, uint32_t, s->x.rows.count);
    TRY(restore_drawn_order(cx, s, order));
    *out = (sgd_rows){.order = order, .learning = s->x.rows.count};
    return p->early_stopping ? set_aside(cx, p, s, keep, out) : OK;
}

/* Each of many classes has a stream of its own, and a classifier's first draw goes to another use. */
static uint32_t shuffle_seed(const samples *s, size_t output) {
    twister random;
    uint32_t seed = s->random_state;
    twister_seed(&random, seed);
    for (size_t k = 0; s->classes > 2 && k <= output; k++)
        seed = twister_below(&random, INT32_MAX);
    twister_seed(&random, seed);
    if (s->classes)
        twister_below(&random, INT32_MAX - 1);
    seed = twister_below(&random, INT32_MAX);
    return MAX(seed, 1);
}

/* A Fisher-Yates shuffle, on 31 bits of Marsaglia's (2003) xorshift generator. */
void sgd_draw_shuffle(const samples *s, size_t output, uint32_t *moves) {
    uint32_t rows = (uint32_t)s->x.rows.count, state = shuffle_seed(s, output);
    for (uint32_t i = 0; i < rows; i++)
        moves[i] = i;
    for (uint32_t i = 0; i + 1 < rows; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        uint32_t other = i + (state & INT32_MAX) % (rows - i);
        SWAP(moves[i], moves[other]);
    }
}
