#include "core/data/profile.h"
#include "core/steps/scaler.h"

typedef struct {
    bool with_mean, with_std;
} standard_params;

static const param_spec specs[] = {
    {FLAG(standard_params, with_mean, true), .doc = "Subtract the training mean."},
    {FLAG(standard_params, with_std, true), .doc = "Divide by the training standard deviation."},
    {COPY_PARAM},
    {0},
};

enum { MEAN, DEVIATION, SEEN };

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const standard_params *p = params;
    moments m = moments_of(step_column(in, 0)->values, in->table->rows);
    *(scaler *)state =
        (scaler){.rescaling = rescaling_by(p->with_mean ? m.mean : 0,
                                           p->with_std && !moments_constant(m) ? m.deviation : 1),
                 .statistics = {[MEAN] = m.mean, [DEVIATION] = m.deviation, [SEEN] = (double)m.count}};
    return OK;
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const scaler *s = state;
    json_set_number(fitted, "mean", s->statistics[MEAN]);
    json_set_number(fitted, "var", s->statistics[DEVIATION] * s->statistics[DEVIATION]);
    json_set_number(fitted, "scale", s->rescaling.divisor);
    json_set_number(fitted, "n_samples_seen", s->statistics[SEEN]);
    return OK;
}

const step standard_scaler_step = {
    .name = "StandardScaler",
    .summary = "Gives each column mean 0 and variance 1.",
    .differences = "n_samples_seen is always a list. mean, var and scale are given whatever the parameters.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(standard_params),
    .state_size = sizeof(scaler),
    .fit = fit,
    .apply = scaler_apply,
    .invert = scaler_invert,
    .persist = scaler_persist,
    .describe = describe,
};
