/* Each test needs only a column's weighted sums, so the zeros of a sparse column cost nothing. Weights are
 * scaled to a mean of 1, so that their unit cannot change a score. */
#include "core/steps/feature_scores.h"

#include <float.h>

#include "core/base/pool.h"
#include "core/data/profile.h"
#include "core/data/transpose.h"
#include "core/math/distributions.h"
#include "core/math/kernels.h"

/* Of the target, over the rows that a column has. In a regression all rows are one group. */
typedef struct {
    size_t rows;
    double *group_weights;
    double y, y_squares;
} target_sums;

typedef struct {
    feature_test test;
    size_t groups;
    double *weights, *y; /* y is centred and scaled */
    uint32_t *group_of;
    target_sums all;
    const table *table;
    const uint32_t *chosen;
    arena *keep;
    feature_scores *out;
} scoring;

/* The values of one column: at `rows` if it is sparse, else at every row. */
typedef struct {
    const char *name;
    const double *values;
    const uint32_t *rows;
    size_t count;
} entries;

typedef struct {
    target_sums target;
    double *by_group;
    double weight, sum, squares, times_y;
} column_sums;

static void count_row(const scoring *s, size_t row, int sign, target_sums *sums) {
    double weight = sign * s->weights[row];
    sums->rows += (size_t)sign;
    sums->group_weights[s->group_of[row]] += weight;
    sums->y += weight * s->y[row];
    sums->y_squares += weight * s->y[row] * s->y[row];
}

/* Of (value - centre) * scale. */
static void sum_column(const scoring *s, entries e, double centre, double scale, column_sums *out) {
    double *group_weights = out->target.group_weights, *by_group = out->by_group, squares = 0, times_y = 0;
    *out = (column_sums){s->all, memset(by_group, 0, s->groups * sizeof *by_group)};
    out->target.group_weights = copy_bytes(group_weights, s->all.group_weights, s->groups * sizeof *by_group);
    for (size_t i = 0; i < e.count; i++) {
        size_t row = e.rows ? e.rows[i] : i;
        double x = (e.values[i] - centre) * scale, weighted = s->weights[row] * x;
        if (isnan(x)) {
            count_row(s, row, -1, &out->target);
            continue;
        }
        by_group[s->group_of[row]] += weighted;
        squares += weighted * x;
        times_y += weighted * s->y[row];
    }
    out->squares = squares;
    out->times_y = times_y;
    for (size_t k = 0; k < s->groups; k++) {
        group_weights[k] = group_weights[k] > 1e-9 * s->all.group_weights[k] ? group_weights[k] : 0;
        out->weight += group_weights[k];
        out->sum += by_group[k];
    }
}

static double chi_squared(const scoring *s, const column_sums *c) {
    double total = 0;
    for (size_t k = 0; k < s->groups; k++) {
        double expected = c->sum * c->target.group_weights[k] / c->weight, excess = c->by_group[k] - expected;
        total += c->target.group_weights[k] > 0 ? excess / expected * excess : 0;
    }
    return total;
}

/* The variance that the groups or a line explain, over what is left, each per degree of freedom. */
static double f_ratio(const scoring *s, const column_sums *c, size_t groups) {
    double mean = c->sum / c->weight, total = c->squares - c->sum * mean, explained = 0;
    if (s->test == TEST_F_REGRESSION) {
        double covariance = c->times_y - mean * c->target.y,
               y_total = c->target.y_squares - c->target.y * c->target.y / c->weight;
        explained = y_total > 0 ? covariance * covariance / y_total : 0;
    }
    for (size_t k = 0; s->test == TEST_F_CLASSIF && k < s->groups; k++) {
        double weight = c->target.group_weights[k], excess = c->by_group[k] - mean * weight;
        explained += weight > 0 ? excess * excess / weight : 0;
    }
    if (!(total > 1e-12 * c->squares) || c->target.rows <= groups || groups < 2)
        return s->test == TEST_F_REGRESSION ? 0 : NAN;
    double left = fmax(total - explained, 0) / (double)(c->target.rows - groups);
    return fmin(explained / (double)(groups - 1) / left, DBL_MAX);
}

static status score_entries(ctx *cx, const scoring *s, entries e, column_sums *sums, feature_scores *out,
                            size_t index) {
    value_summary range = kernels()->summarize(e.values, NULL, e.count);
    if (s->test == TEST_CHI2 && range.min < 0)
        return fail_at(
            cx, "params.score_func",
            "chi2 takes no negative values, but \"%.80s\" goes down to %s. Use f_classif, or put a "
            "MinMaxScaler first.",
            e.name, NUMBER_TEXT(range.min));
    bool is_f = s->test != TEST_CHI2 && range.count;
    double centre = is_f && !e.rows ? fmin(fmax(range.sum / (double)range.count, range.min), range.max) : 0;
    sum_column(s, e, centre, is_f ? 1 / fmax(fmax(range.max - centre, centre - range.min), DBL_MIN) : 1,
               sums);
    out->rows = sums->target.rows;
    out->groups = s->test == TEST_F_REGRESSION;
    for (size_t k = 0; k < s->groups; k++)
        out->groups += sums->target.group_weights[k] > 0;
    out->scores[index] = s->test == TEST_CHI2 ? chi_squared(s, sums) : f_ratio(s, sums, out->groups);
    return ctx_poll(cx);
}

static status score_column(ctx *cx, void *argument, size_t k) {
    const scoring *s = argument;
    SCRATCH(tmp, cx);
    const column *c = &s->table->columns[s->chosen[k]];
    feature_scores *out = &s->out[k];
    *out = (feature_scores){s->test, c->type == COLUMN_SPARSE ? c->sparse.width : 1};
    out->scores = TRY_RAW(cx, s->keep, double, out->count);
    double *room = TRY_RAW(cx, tmp, double, 2 * s->groups);
    column_sums sums = {.target.group_weights = room, .by_group = room + s->groups};
    if (c->type != COLUMN_SPARSE)
        return score_entries(cx, s, (entries){c->name, c->values, NULL, s->table->rows}, &sums, out, 0);
    sparse_matrix m;
    TRY(sparse_transpose(cx, &c->sparse, rows_all(s->table->rows), tmp, &m));
    for (size_t j = 0; j < out->count; j++) {
        entries e = {c->name, m.values + m.starts[j], m.indices + m.starts[j], m.starts[j + 1] - m.starts[j]};
        TRY(score_entries(cx, s, e, &sums, out, j));
    }
    return OK;
}

status feature_scores_compute(ctx *cx, feature_test test, const table *t, const uint32_t *chosen,
                              size_t count, const samples *training, arena *keep, feature_scores *out) {
    SCRATCH(tmp, cx);
    bool by_class = test != TEST_F_REGRESSION;
    scoring s = {test,      by_class ? training->classes : 1, .table = t, .chosen = chosen, .keep = keep,
                 .out = out};
    s.weights = TRY_RAW(cx, tmp, double, t->rows);
    s.y = TRY_RAW(cx, tmp, double, t->rows);
    s.group_of = TRY_RAW(cx, tmp, uint32_t, t->rows);
    s.all.group_weights = TRY_NEW(cx, tmp, double, s.groups);
    moments y = moments_of(training->y, t->rows);
    double mean_weight = training->weights ? moments_of(training->weights, t->rows).mean : 1;
    for (size_t row = 0; row < t->rows; row++) {
        s.weights[row] = sample_weight(training, row) / mean_weight;
        s.y[row] = y.deviation > 0 ? (training->y[row] - y.mean) / y.deviation : 0;
        s.group_of[row] = by_class ? (uint32_t)training->y[row] : 0;
        count_row(&s, row, 1, &s.all);
    }
    return parallel_for(cx, count, score_column, &s);
}

double feature_p_value(const feature_scores *f, size_t index) {
    double score = f->scores[index];
    if (!(score >= 0) || f->groups < 2 || (f->test != TEST_CHI2 && f->rows <= f->groups))
        return NAN;
    if (score >= DBL_MAX)
        return 0;
    return f->test == TEST_CHI2 ? chi_squared_upper_tail(score, f->groups - 1)
                                : f_upper_tail(score, (double)(f->groups - 1), (double)(f->rows - f->groups));
}
