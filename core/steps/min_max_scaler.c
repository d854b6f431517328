#include "core/math/kernels.h"
#include "core/steps/scaler.h"

typedef struct {
    param_value feature_range;
    bool clip;
} min_max_params;

static const param_spec specs[] = {
    {MIXED(min_max_params, feature_range, FORM_LIST | FORM_NULL), .item_forms = FORM_REAL,
     .doc = "What the training minimum and maximum become. Null means [0, 1]."},
    {FLAG(min_max_params, clip, false), .doc = "Keep later values inside that range."},
    {COPY_PARAM},
    {0},
};

enum { LEAST, MOST };

static status read_range(ctx *cx, const min_max_params *p, interval *out) {
    return interval_read(cx, "feature_range", p->feature_range, (interval){0, 1}, out);
}

static status check(ctx *cx, const void *params) {
    return read_range(cx, params, &(interval){0});
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const min_max_params *p = params;
    scaler *s = state;
    interval range;
    TRY(read_range(cx, p, &range));
    value_summary seen = kernels()->summarize(step_column(in, 0)->values, NULL, in->table->rows);
    double least = seen.count ? seen.min : NAN, most = seen.count ? seen.max : NAN;
    *s = (scaler){rescaling_by(least, most - least), {[LEAST] = least, [MOST] = most}};
    s->rescaling.divisor /= range.high - range.low;
    s->rescaling.offset = range.low;
    if (p->clip) {
        s->rescaling.low = range.low;
        s->rescaling.high = range.high;
    }
    return OK;
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const scaler *s = state;
    json_set_number(fitted, "min", s->rescaling.offset - s->rescaling.centre / s->rescaling.divisor);
    json_set_number(fitted, "scale", 1 / s->rescaling.divisor);
    json_set_number(fitted, "data_min", s->statistics[LEAST]);
    json_set_number(fitted, "data_max", s->statistics[MOST]);
    json_set_number(fitted, "data_range", s->statistics[MOST] - s->statistics[LEAST]);
    return OK;
}

const step min_max_scaler_step = {
    .name = "MinMaxScaler",
    .summary = "Maps each column's training range onto a given one.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(min_max_params),
    .state_size = sizeof(scaler),
    .check = check,
    .fit = fit,
    .apply = scaler_apply,
    .invert = scaler_invert,
    .persist = scaler_persist,
    .describe = describe,
};
