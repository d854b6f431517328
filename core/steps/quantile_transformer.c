/* Maps a value to its place among the training quantiles, by interpolation. A value that several quantiles
 * share goes to the middle of them. */
#include "core/steps/quantile_transformer.h"

#include "core/math/distributions.h"
#include "core/math/sort.h"

enum { OUTPUT_UNIFORM, OUTPUT_NORMAL, MOST_QUANTILES = 1000000 };

typedef struct {
    size_t n_quantiles;
    int output_distribution;
} quantile_params;

static const param_spec specs[] = {
    {WHOLE(quantile_params, n_quantiles, 1000), .range = BETWEEN(1, MOST_QUANTILES),
     .doc = "How many quantiles to keep; at most one for each training row."},
    {CHOICE(quantile_params, output_distribution, OUTPUT_UNIFORM), .words = WORDS("uniform", "normal"),
     .doc = "Spread the values evenly from 0 to 1, or as a standard normal."},
    {INERT("subsample", FORM_WHOLE)},
    {INERT("random_state", FORM_WHOLE)},
    {INERT("ignore_implicit_zeros", FORM_FLAG)},
    {COPY_PARAM},
    {0},
};

/* The value at a fractional `position` among ascending values. */
static double value_at(const double *values, size_t count, double position) {
    size_t below = (size_t)position;
    double part = position - (double)below;
    if (below + 1 >= count || values[below] == values[below + 1])
        return values[MIN(below, count - 1)];
    double low = values[below], high = values[below + 1];
    return fmin(fmax(part < 0.5 ? low + (high - low) * part : high - (high - low) * (1 - part), low), high);
}

/* Rounded as scikit-learn's percentages are, since that decides which quantiles tie. */
static double share_of_quantile(size_t k, size_t count) {
    return k == 0 ? 0 : k + 1 == count ? 1 : (double)k * (1 / (double)(count - 1)) * 100 / 100;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const quantile_params *p = params;
    SCRATCH(tmp, cx);
    double *values = TRY_COPY(cx, tmp, double, step_column(in, 0)->values, in->table->rows);
    size_t present = drop_missing(values, in->table->rows),
           count = clamp_size(in->table->rows, 1, p->n_quantiles);
    TRY(sort_reals(cx, values, NULL, present));
    double *quantiles = TRY_NEW(cx, keep, double, count);
    for (size_t k = 0; present && k < count; k++)
        quantiles[k] = value_at(values, present, (double)(present - 1) * share_of_quantile(k, count));
    *(quantile_map *)state = (quantile_map){count, quantiles, p->output_distribution == OUTPUT_NORMAL};
    return OK;
}

/* `above` is the first quantile that is not below the value. */
static double share_below(const quantile_map *m, double value, size_t above) {
    const double *q = m->quantiles;
    size_t last = m->count - 1;
    if (value <= q[0] || value >= q[last])
        return value > q[0];
    if (q[above] > value)
        return ((double)above - (q[above] / 2 - value / 2) / (q[above] / 2 - q[above - 1] / 2)) /
               (double)last;
    size_t end = q[above + 1] > value ? above + 1 : count_below(q, m->count, nextafter(value, INFINITY));
    return (double)(above + end - 1) / 2 / (double)last;
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const quantile_map *m = state;
    const double *values = block_input(b, 0);
    double *out = block_output(b, 0);
    SCRATCH(tmp, cx);
    uint32_t *places = TRY_RAW(cx, tmp, uint32_t, b->rows);
    count_below_each(m->quantiles, m->count, values, b->rows, places);
    for (size_t i = 0; i < b->rows; i++)
        out[i] = isnan(values[i]) ? NAN : share_below(m, values[i], places[i]);
    for (size_t i = 0; m->normal && i < b->rows; i++)
        out[i] = isnan(out[i]) ? NAN : normal_quantile(MIN(MAX(out[i], LEAST_TAIL), 1 - LEAST_TAIL));
    return OK;
}

static double invert(const void *state, double output) {
    const quantile_map *m = state;
    double share = m->normal ? erfc(-output / M_SQRT2) / 2 : fmin(fmax(output, 0), 1);
    return isfinite(output) ? value_at(m->quantiles, m->count, share * (double)(m->count - 1)) : output;
}

static status persist(archive *ar, const step_input *in, void *state) {
    quantile_map *m = state;
    TRY(archive_size(ar, &m->count, MOST_QUANTILES));
    TRY(archive_array(ar, &m->quantiles, m->count));
    bool sound = m->count > 0;
    for (size_t k = 0; k < m->count; k++)
        sound &= m->quantiles[k] >= (k ? m->quantiles[k - 1] : -INFINITY);
    TRY(archive_require(ar, sound, "a list of quantiles"));
    return archive_flag(ar, &m->normal);
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const quantile_map *m = state;
    json_set_count(fitted, "n_quantiles", m->count);
    return json_set_reals(cx, fitted, "quantiles", m->quantiles, m->count);
}

const step quantile_transformer_step = {
    .name = "QuantileTransformer",
    .summary = "Replaces each value by its rank among the training values, which tames outliers and skew.",
    .differences = "The quantiles come from every training row, never a subsample. quantiles has a list for "
                   "each column.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(quantile_params),
    .state_size = sizeof(quantile_map),
    .fit = fit,
    .apply = apply,
    .invert = invert,
    .persist = persist,
    .describe = describe,
};
