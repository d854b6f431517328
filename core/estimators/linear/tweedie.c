/* Generalised linear models with a Tweedie distribution (McCullagh and Nelder, 1989; Jorgensen, 1987):
 * minimises half the weighted mean deviance plus alpha |w|^2 / 2. Power 0 is the normal distribution, 1 is
 * Poisson, 2 is gamma and 3 is inverse Gaussian. */
#include "core/estimators/linear/solvers/least_squares.h"
#include "core/estimators/linear/solvers/row_span.h"
#include "core/math/kernels.h"

enum { AUTO_LINK, IDENTITY_LINK, LOG_LINK };

/* Added to each row's loss. It stands well above the loss's rounding error, which the solver would otherwise
 * chase when the fit is nearly exact. */
static const double LEAST_ROW_LOSS = 1e-6;

typedef struct {
    double power, alpha;
    int link;
    bool fit_intercept;
    stopping_rule stopping;
} tweedie_params;

static const param_spec shared_specs[] = {
    {REAL(tweedie_params, alpha, 1), .range = AT_LEAST(0), .doc = "Strength of the L2 penalty."},
    {FIT_INTERCEPT_PARAM(tweedie_params)},
    {GROUP(tweedie_params, stopping, stopping_params)},
    {INERT("solver", FORM_TEXT)},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {INERT("warm_start", FORM_FLAG)},
    {0},
};

static const param_spec tweedie_specs[] = {
    {REAL(tweedie_params, power, 0), .range = BETWEEN(0, 10),
     .doc =
         "The variance grows as the mean to this power. Between 1 and 2 suits amounts that are often zero, "
         "such as insurance claims."},
    {CHOICE(tweedie_params, link, AUTO_LINK), .words = WORDS("auto", "identity", "log"),
     .doc =
         "How the mean follows from the linear score. \"auto\" is identity for power 0, and otherwise log."},
    {.name = "", .storage = STORE_GROUP, .members = shared_specs},
    {0},
};

static status check(ctx *cx, const void *params) {
    const tweedie_params *p = params;
    if (p->link == IDENTITY_LINK && p->power != 0)
        return fail_at(cx, "link",
                       "The identity link could predict a mean of zero or less, which only power 0 allows. "
                       "Leave \"link\" out.");
    return OK;
}

static status check_target(ctx *cx, const samples *s, double power, const char *name) {
    value_summary y = kernels()->summarize(s->y, NULL, s->x.rows.count);
    if (power >= 2 && y.min <= 0)
        return fail_at(
            cx, "target",
            "%s needs a target above zero, but it goes down to %s. For zeros, use TweedieRegressor "
            "with a \"power\" between 1 and 2.",
            name, NUMBER_TEXT(y.min));
    if (power > 0 && y.min < 0)
        return fail_at(cx, "target", "%s takes no negative target, but it goes down to %s. Use Ridge.", name,
                       NUMBER_TEXT(y.min));
    if (y.max <= 0)
        return fail_at(cx, "target", "%s predicts means above zero, but no training row has such a target.",
                       name);
    return OK;
}

/* Dividing the target by its mean size makes zero a good place to start from. */
static double target_unit(const samples *s) {
    double mean = 0, total = total_weight(s);
    for (size_t i = 0; i < s->x.rows.count; i++)
        mean += sample_weight(s, i) / total * fabs(s->y[i]);
    return mean;
}

/* The part of each row's half deviance that no score changes. */
static void fill_offsets(const double *y, size_t rows, double power, double *out) {
    for (size_t i = 0; i < rows; i++)
        out[i] = y[i] == 0 ? 1 : fabs(y[i]);
    kernels()->log(out, rows);
    if (power != 1 && power != 2) {
        for (size_t i = 0; i < rows; i++)
            out[i] *= 2 - power;
        kernels()->exp(out, rows);
    }
    for (size_t i = 0; i < rows; i++) {
        double offset = power == 1   ? y[i] * (out[i] - 1)
                        : power == 2 ? -out[i] - 1
                                     : out[i] / ((1 - power) * (2 - power));
        out[i] = (y[i] == 0 ? 0 : offset) + LEAST_ROW_LOSS;
    }
}

static status fit_log_link(ctx *cx, const tweedie_params *p, double power, const samples *s, arena *keep,
                           predictor *out) {
    SCRATCH(tmp, cx);
    TRY(check_target(cx, s, power, out->record.estimator));
    size_t rows = s->x.rows.count;
    double unit = p->fit_intercept ? target_unit(s) : 1, *y = TRY_RAW(cx, tmp, double, 2 * rows);
    for (size_t i = 0; i < rows; i++)
        y[i] = s->y[i] / unit;
    fill_offsets(y, rows, power, y + rows);
    linear_data data;
    objective o = {.data = &data,
                   .y = y,
                   .loss = SMOOTH_TWEEDIE,
                   .outputs = 1,
                   .penalty.l2 =
                       p->alpha ? fmin(p->alpha * total_weight(s) * pow(unit, power - 2), 1e300) : 0,
                   .power = power,
                   .offsets = y + rows};
    TRY(linear_data_build(cx, s, free_intercept(p->fit_intercept), tmp, &data));
    if (o.penalty.l2 > 0)
        TRY(row_span_narrow(cx, 1, tmp, &data));
    TRY(linear_data_pack(cx, tmp, &data));
    double *point = TRY_NEW(cx, tmp, double, data.size);
    TRY(newton_minimise(cx, &o, &p->stopping, point, &out->record.solver));
    TRY(linear_model_start(cx, s, keep, out));
    linear_model *m = out->model;
    TRY(row_span_export(cx, &data, point, 1, 0, m));
    m->intercept[0] += log(unit);
    m->link = LINK_LOG;
    return linear_model_finish(cx, out);
}

static status fit_poisson(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    return fit_log_link(cx, params, 1, s, keep, out);
}

static status fit_gamma(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    return fit_log_link(cx, params, 2, s, keep, out);
}

static status fit_tweedie(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const tweedie_params *p = params;
    if (p->power > 0 || p->link == LOG_LINK)
        return fit_log_link(cx, p, p->power, s, keep, out);
    least_squares_options ridge = {.penalty.l2 = fmin(p->alpha * total_weight(s), 1e300),
                                   .intercept = p->fit_intercept,
                                   .method = BY_FASTEST,
                                   .stopping = p->stopping};
    return least_squares_fit(cx, s, &ridge, keep, out);
}

static scorer poisson_purpose(const void *params) {
    return scorer_of(METRIC_POISSON_DEVIANCE);
}

static scorer gamma_purpose(const void *params) {
    return scorer_of(METRIC_GAMMA_DEVIANCE);
}

static scorer tweedie_purpose(const void *params) {
    return (scorer){METRIC_TWEEDIE_DEVIANCE, ((const tweedie_params *)params)->power};
}

#define GLM_DIFFERENCES                                                                                      \
    "Without `tol` it reaches the optimum, also on unscaled columns where scikit-learn stops early. `tol` "  \
    "bounds the relative error rather than the gradient."
#define GLM                                                                                                  \
    .kind = REGRESSOR, .tags = TAKES_SPARSE, .form = &linear_form, .params_size = sizeof(tweedie_params),    \
    .describe = linear_describe_iterative

const estimator poisson_regressor_estimator = {
    .name = "PoissonRegressor",
    .summary = "A linear model of the logarithm of a count's mean. For a rate, give the exposure as weights.",
    .differences = GLM_DIFFERENCES,
    .params = shared_specs,
    .purpose = poisson_purpose,
    .fit = fit_poisson,
    GLM,
};

const estimator gamma_regressor_estimator = {
    .name = "GammaRegressor",
    .summary = "A linear model of the logarithm of a positive amount's mean, for errors that grow with it.",
    .differences = GLM_DIFFERENCES,
    .params = shared_specs,
    .purpose = gamma_purpose,
    .fit = fit_gamma,
    GLM,
};

const estimator tweedie_regressor_estimator = {
    .name = "TweedieRegressor",
    .summary = "A generalised linear model whose variance is a power of its mean.",
    .differences = GLM_DIFFERENCES " `power` cannot be negative, and the identity link needs power 0.",
    .params = tweedie_specs,
    .check = check,
    .purpose = tweedie_purpose,
    .fit = fit_tweedie,
    GLM,
};
