/* The power that makes a column most nearly normal, by maximum likelihood (Box and Cox, 1964; Yeo and
 * Johnson, 2000): lambda minimises log var(T(x)) / 2 - (lambda - 1) mean(L).
 *
 * L is log x for Box-Cox, and sign(x) log(1 + |x|) for Yeo-Johnson. T is expm1(lambda L) / lambda, with
 * 2 - lambda for Yeo-Johnson's negative values. It is computed about the mean of L, up to a shift and a
 * factor, since T itself rounds a column such as years to a constant. */
#include "core/steps/power_transformer.h"

#include <float.h>

#include "core/data/profile.h"
#include "core/math/kernels.h"
#include "core/math/minimise.h"
#include "core/math/sort.h"

enum { YEO_JOHNSON, BOX_COX };

typedef struct {
    int method;
    bool standardize;
} power_params;

static const param_spec specs[] = {
    {CHOICE(power_params, method, YEO_JOHNSON), .words = WORDS("yeo-johnson", "box-cox"),
     .doc = "Box-Cox takes only positive values."},
    {FLAG(power_params, standardize, true), .doc = "Then give the column mean 0 and variance 1."},
    {COPY_PARAM},
    {0},
};

static status take_logs(ctx *cx, bool box_cox, const step_block *b, double *out) {
    if (!box_cox) {
        step_kernels()->log1p(out, block_input(b, 0), b->rows, true);
        return OK;
    }
    TRY(require_above(cx, b, 0, "Box-Cox", "Use the method \"yeo-johnson\"."));
    memmove(out, block_input(b, 0), b->rows * sizeof *out);
    kernels()->log(out, b->rows);
    return OK;
}

/* The power of |L| on one side of 0. A tiny one stands in for 0, which is the limit. */
static double side_power(const power_state *s, bool negative) {
    double power = !negative ? s->lambda : s->box_cox ? -s->lambda : 2 - s->lambda;
    return fabs(power) < 1e-100 ? 1e-100 : power;
}

/* The log of T's slope at the pivot. */
static double log_slope(const power_state *s) {
    return side_power(s, s->pivot < 0) * fabs(s->pivot);
}

/* The curves for logarithms that are not negative, and for the sizes of those that are. */
void power_curves(const power_state *s, power_curve sides[static 2]) {
    bool negative = s->pivot < 0;
    double sign = negative ? -1 : 1, power = side_power(s, negative);
    sides[negative] = (power_curve){.power = power, .pivot = fabs(s->pivot), .gain = sign};
    sides[!negative] = (power_curve){.power = side_power(s, !negative),
                                     .gain = -sign * exp(-log_slope(s)),
                                     .offset = sign * expm1(-log_slope(s)) / power};
}

static void bend(const power_state *s, double *out, const double *logs, size_t count) {
    power_curve sides[2];
    power_curves(s, sides);
    step_kernels()->bend(out, logs, count, sides);
}

typedef struct {
    power_state *state;
    const double *logs;
    size_t count;
} likelihood;

static status bent_moments(ctx *cx, const likelihood *l, double *mean, double *deviation) {
    enum { CHUNK = 1024 };
    double bent[CHUNK], sum = 0, squares = 0;
    TRY(ctx_poll(cx));
    for (size_t first = 0; first < l->count; first += CHUNK) {
        size_t count = MIN(CHUNK, l->count - first);
        bend(l->state, bent, l->logs + first, count);
        deviation_sums sums = kernels()->deviations(bent, count, 0, 1);
        sum += sums.sum;
        squares += sums.squares;
    }
    /* One pass is enough, because 0 is well inside the values. */
    *mean = sum / (double)l->count;
    *deviation = sqrt(fmax(squares / (double)l->count - *mean * *mean, 0));
    return OK;
}

/* With the pivot at the mean of L, the slope there cancels the rest of the objective. */
static status log_deviation(ctx *cx, void *argument, double lambda, double *value) {
    const likelihood *l = argument;
    double mean, deviation;
    l->state->lambda = lambda;
    TRY(bent_moments(cx, l, &mean, &deviation));
    *value = isfinite(deviation) ? log(deviation) : DBL_MAX;
    return OK;
}

/* SciPy's bounds, which leave room for values twenty times as large before the variance overflows. */
static interval lambda_bounds(bool box_cox, moments logs) {
    double largest = fmax(fabs(logs.min), fabs(logs.max)), reach = largest + log(20 - 19 * exp(-largest));
    interval b = {(log(DBL_MIN) - log(DBL_EPSILON)) / 2 / reach,
                  (log(DBL_MAX) + log(DBL_EPSILON)) / 2 / reach};
    if (box_cox || logs.min >= 0)
        return b;
    interval mirrored = {2 - b.high, 2 - b.low};
    return logs.max < 0
               ? mirrored
               : (interval){fmin(fmax(b.low, mirrored.low), 1), fmax(fmin(b.high, mirrored.high), 1)};
}

/* `s` says which method. Overwrites the logarithms. */
static status fit_to_logs(ctx *cx, double *logs, size_t count, power_state *s) {
    likelihood l = {s, logs, drop_missing(logs, count)};
    moments of_logs = moments_of(logs, l.count);
    s->lambda = 1;
    s->pivot = l.count ? of_logs.mean : 0;
    s->rescaling = rescaling_by(0, exp(-log_slope(s)));
    if (moments_constant(of_logs))
        return OK;
    interval bounds = lambda_bounds(s->box_cox, of_logs);
    search_range range = {bounds.low, bounds.high, .start = 0.5, .step = 0.5 / of_logs.deviation,
                          .tolerance = 2e-8};
    double mean, deviation;
    TRY(minimise_scalar(cx, log_deviation, &l, range, &s->lambda));
    TRY(bent_moments(cx, &l, &mean, &deviation));
    s->rescaling = rescaling_by(mean, deviation);
    return OK;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const power_params *p = params;
    power_state *s = state;
    SCRATCH(tmp, cx);
    double *logs = TRY_RAW(cx, tmp, double, in->table->rows);
    *s = (power_state){.box_cox = p->method == BOX_COX};
    TRY(take_logs(cx, s->box_cox, &(step_block){.in = *in, .rows = in->table->rows}, logs));
    TRY(fit_to_logs(cx, logs, in->table->rows, s));
    if (!p->standardize) {
        s->pivot = 0;
        s->rescaling = rescaling_by(0, 1);
    }
    return OK;
}

status power_fit_yeo_johnson(ctx *cx, const double *values, size_t count, power_state *out) {
    SCRATCH(tmp, cx);
    double *logs = TRY_RAW(cx, tmp, double, count);
    step_kernels()->log1p(logs, values, count, true);
    *out = (power_state){0};
    return fit_to_logs(cx, logs, count, out);
}

static void apply_to_logs(const power_state *s, double *values, size_t count) {
    bend(s, values, values, count);
    step_kernels()->rescale(values, values, count, &s->rescaling);
}

void power_apply_yeo_johnson(const power_state *s, double *values, size_t count) {
    step_kernels()->log1p(values, values, count, true);
    apply_to_logs(s, values, count);
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const power_state *s = state;
    double *out = block_output(b, 0);
    TRY(take_logs(cx, s->box_cox, b, out));
    apply_to_logs(s, out, b->rows);
    return OK;
}

double power_invert(const power_state *s, double output) {
    power_curve sides[2];
    power_curves(s, sides);
    double bent = rescaling_invert(&s->rescaling, output), at_zero = sides[s->pivot >= 0].offset;
    bool negative = bent < at_zero;
    power_curve c = sides[negative];
    double size = c.pivot + log1p(fmax(c.power * (bent - c.offset) / c.gain, -1)) / c.power;
    size = fmin(fmax(size, 0), log(DBL_MAX));
    double sign = negative ? -1 : 1;
    return s->box_cox ? exp(sign * size) : sign * expm1(size);
}

static double invert(const void *state, double output) {
    return power_invert(state, output);
}

status power_persist(archive *ar, power_state *s) {
    TRY(archive_flag(ar, &s->box_cox));
    TRY(archive_real(ar, &s->lambda));
    TRY(archive_real(ar, &s->pivot));
    return archive_bytes(ar, &s->rescaling, sizeof s->rescaling);
}

static status persist(archive *ar, const step_input *in, void *state) {
    return power_persist(ar, state);
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    json_set_number(fitted, "lambdas", ((const power_state *)state)->lambda);
    return OK;
}

const step power_transformer_step = {
    .name = "PowerTransformer",
    .summary = "Makes each column as nearly normal as a Yeo-Johnson or Box-Cox power can.",
    .differences = "It keeps full precision on columns far from 0, and Box-Cox accepts a constant column.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(power_params),
    .state_size = sizeof(power_state),
    .fit = fit,
    .apply = apply,
    .invert = invert,
    .persist = persist,
    .describe = describe,
};
