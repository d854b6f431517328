#include "core/steps/level_means.h"

#include "core/math/sort.h"

/* A pair with an unseen level gets a key that no table has. */
static double key_of(const level_table *t, const step_input *in, size_t row) {
    const column *first = step_column(in, t->first);
    double a = first->values[row];
    if (t->second == NOT_FOUND)
        return isnan(a) ? INFINITY : a;
    const column *second = step_column(in, t->second);
    double b = second->values[row];
    if (a < 0 || b < 0)
        return -1;
    return (isnan(a) ? first->levels.count : a) * (second->levels.count + 1.0) +
           (isnan(b) ? second->levels.count : b);
}

status level_table_index(ctx *cx, level_table *t, const step_input *in, arena *scratch, arena *keep,
                         uint32_t **levels) {
    SCRATCH(tmp, cx);
    size_t rows = in->table->rows, count = 0;
    double *keys = TRY_RAW(cx, tmp, double, rows);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, rows);
    *levels = TRY_RAW(cx, scratch, uint32_t, rows);
    for (uint32_t i = 0; i < rows; i++) {
        keys[i] = key_of(t, in, i);
        order[i] = i;
    }
    TRY(sort_reals(cx, keys, order, rows));
    for (size_t i = 0; i < rows; i++) {
        if (count == 0 || keys[i] != keys[count - 1])
            keys[count++] = keys[i];
        (*levels)[order[i]] = (uint32_t)count - 1;
    }
    t->count = count;
    t->keys = TRY_COPY(cx, keep, double, keys, count);
    return OK;
}

size_t level_table_find(const level_table *t, const step_input *in, size_t row) {
    double key = key_of(t, in, row);
    /* A category's keys are usually 0, 1, 2..., so most need no search. */
    size_t at = key >= 0 && key < (double)t->count && t->keys[(size_t)key] == key
                    ? (size_t)key
                    : count_below(t->keys, t->count, key);
    return at < t->count && t->keys[at] == key ? at : t->count;
}

status level_table_persist(archive *ar, level_table *t, const step_input *in, size_t stride) {
    TRY(archive_whole(ar, &t->first, in->count - 1));
    TRY(archive_whole(ar, &t->second, NOT_FOUND));
    TRY(archive_require(ar, t->second == NOT_FOUND || (t->second < in->count && t->second != t->first),
                        "a pair of columns"));
    TRY(archive_size(ar, &t->count, MAX_ROWS));
    TRY(archive_array(ar, &t->keys, t->count));
    return archive_array(ar, &t->values, (t->count + 1) * stride);
}

/* What mean number k is the mean of: the target, or whether it is a certain class. */
static inline double target_of(const samples *s, size_t row, size_t k) {
    return s->classes > 2 ? s->y[row] == (double)k : s->y[row];
}

/* In the layout of a table's `values`: each level's sums of weighted targets and then its weight, and last
 * the totals. */
static void sum_by_level(size_t count, const uint32_t *levels, const samples *s, row_set rows, double *sums) {
    size_t means = score_count(s->classes), stride = means + 1;
    memset(sums, 0, (count + 1) * stride * sizeof *sums);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        double *level = sums + levels[row] * stride, weight = sample_weight(s, row);
        level[means > 1 ? (size_t)s->y[row] : 0] += means > 1 ? weight : weight * s->y[row];
        level[means] += weight;
    }
    for (size_t level = 0; level < count; level++)
        for (size_t k = 0; k < stride; k++)
            sums[count * stride + k] += sums[level * stride + k];
}

/* For mean number k, the variance within each level over that of all the rows: scikit-learn's "auto". */
static void variance_ratios(size_t count, const uint32_t *levels, const samples *s, row_set rows,
                            const double *sums, size_t k, double *ratios) {
    size_t means = score_count(s->classes), stride = means + 1;
    memset(ratios, 0, (count + 1) * sizeof *ratios);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i), groups[] = {levels[row], count};
        for (size_t g = 0; g < COUNT_OF(groups); g++) {
            const double *group = sums + groups[g] * stride;
            double gap = target_of(s, row, k) - group[k] / group[means];
            ratios[groups[g]] += sample_weight(s, row) / group[means] * gap * gap;
        }
    }
    for (size_t level = 0; level < count; level++)
        ratios[level] = ratios[count] > 0 ? ratios[level] / ratios[count] : 0;
}

status level_means(ctx *cx, size_t count, const uint32_t *levels, const samples *s, row_set rows,
                   shrinkage shrink, double *values) {
    SCRATCH(tmp, cx);
    size_t means = score_count(s->classes), stride = means + 1;
    double *ratios = TRY_RAW(cx, tmp, double, shrink.automatic ? count + 1 : 0),
                             *total = values + count * stride;
    sum_by_level(count, levels, s, rows, values);
    for (size_t k = 0; k < means; k++) {
        if (shrink.automatic)
            variance_ratios(count, levels, s, rows, values, k, ratios);
        total[k] /= total[means];
        for (size_t at = 0; at < count; at++) {
            double *level = values + at * stride, prior = shrink.automatic ? ratios[at] : shrink.rows;
            level[k] = level[means] > 0
                           ? total[k] + (level[k] - level[means] * total[k]) / (level[means] + prior)
                           : total[k];
        }
    }
    for (size_t at = 0; at < count; at++)
        values[at * stride + means] /= total[means];
    total[means] = 0;
    return ctx_poll(cx);
}

status level_means_error(ctx *cx, size_t count, const uint32_t *levels, const samples *s, double *error) {
    enum { PRIOR_ROWS = 3 };
    SCRATCH(tmp, cx);
    size_t means = score_count(s->classes), stride = means + 1, rows = s->x.rows.count;
    double *sums = TRY_RAW(cx, tmp, double, (count + 1) * stride);
    sum_by_level(count, levels, s, rows_all(rows), sums);
    const double *total = sums + count * stride;
    double prior = PRIOR_ROWS * total[means] / (double)rows;
    *error = 0;
    for (size_t row = 0; row < rows; row++) {
        const double *level = sums + levels[row] * stride, weight = sample_weight(s, row);
        for (size_t k = 0; k < means; k++) {
            double y = target_of(s, row, k);
            double gap = y - (level[k] - weight * y + prior * total[k] / total[means]) /
                                 (level[means] - weight + prior);
            *error += weight * gap * gap;
        }
    }
    return OK;
}
