#include "core/math/distributions.h"
#include "core/math/sort.h"
#include "core/steps/scaler.h"

typedef struct {
    bool with_centering, with_scaling, unit_variance;
    param_value quantile_range;
} robust_params;

static const param_spec specs[] = {
    {FLAG(robust_params, with_centering, true), .doc = "Subtract the training median."},
    {FLAG(robust_params, with_scaling, true), .doc = "Divide by the distance between two quantiles."},
    {MIXED(robust_params, quantile_range, FORM_LIST | FORM_NULL), .item_forms = FORM_REAL,
     .range = BETWEEN(0, 100), .doc = "Those quantiles, in percent. Null means [25, 75]."},
    {FLAG(robust_params, unit_variance, false), .doc = "Scale so that normal data would get variance 1."},
    {COPY_PARAM},
    {0},
};

static status read_range(ctx *cx, const robust_params *p, interval *out) {
    TRY(interval_read(cx, "quantile_range", p->quantile_range, (interval){25, 75}, out));
    if (p->unit_variance && (out->low == 0 || out->high == 100))
        return fail_at(cx, "quantile_range",
                       "With \"unit_variance\", the quantiles must lie inside 0 and 100.");
    *out = (interval){out->low / 100, out->high / 100};
    return OK;
}

static status check(ctx *cx, const void *params) {
    return read_range(cx, params, &(interval){0});
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const robust_params *p = params;
    scaler *s = state;
    SCRATCH(tmp, cx);
    interval range;
    TRY(read_range(cx, p, &range));
    double *values = TRY_COPY(cx, tmp, double, step_column(in, 0)->values, in->table->rows);
    size_t count = drop_missing(values, in->table->rows);
    double median = quantile_of(values, count, 0.5);
    double spread = quantile_of(values, count, range.high) - quantile_of(values, count, range.low);
    s->rescaling = rescaling_by(p->with_centering ? median : 0, p->with_scaling ? spread : 1);
    if (p->with_scaling && p->unit_variance)
        s->rescaling.divisor /= normal_quantile(range.high) - normal_quantile(range.low);
    return OK;
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const scaler *s = state;
    json_set_number(fitted, "center", s->rescaling.centre);
    json_set_number(fitted, "scale", s->rescaling.divisor);
    return OK;
}

const step robust_scaler_step = {
    .name = "RobustScaler",
    .summary = "Centres on the median and scales by the interquartile range, which outliers hardly move.",
    .differences = "Where centring or scaling is off, center is 0 or scale is 1.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(robust_params),
    .state_size = sizeof(scaler),
    .check = check,
    .fit = fit,
    .apply = scaler_apply,
    .invert = scaler_invert,
    .persist = scaler_persist,
    .describe = describe,
};
