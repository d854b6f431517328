/* The multilayer perceptron: minimises the log loss, or half the squared error or Poisson deviance, plus an
 * L2 penalty on the weights (Bishop, 2006, chapter 5). */
#include "core/data/profile.h"
#include "core/estimators/neural/optimisers.h"
#include "core/learn/learner.h"

enum { DEFAULT_UNITS = 100, DEFAULT_BATCH = 200, MAX_EPOCHS = 1000000 };
enum { LOSS_SQUARED_ERROR, LOSS_POISSON };

typedef struct {
    optimiser_options optimiser;
    param_value hidden_layer_sizes, batch_size;
    int activation, loss;
    bool early_stopping;
    double validation_fraction;
} mlp_params;

static const param_spec optimiser_specs[] = {
    {CHOICE(optimiser_options, solver, SOLVER_ADAM), .words = WORDS("adam", "sgd", "lbfgs"),
     .doc = "\"lbfgs\" takes all the rows at each step, and suits small tables."},
    {REAL(optimiser_options, alpha, 1e-4), .range = BETWEEN(0, 1e15), .doc = "Strength of the L2 penalty."},
    {REAL(optimiser_options, dropout, 0), .range = BETWEEN(0, 0.99),
     .doc = "The share of hidden units that each row is trained without. Only for \"relu\", and not with "
            "\"lbfgs\"."},
    {CHOICE(optimiser_options, learning_rate, RATE_CONSTANT),
     .words = WORDS("constant", "invscaling", "adaptive", "cosine"),
     .doc = "How the rate changes. \"cosine\" takes it up and then down to zero over `max_iter` passes; the "
            "two before it are only for \"sgd\"."},
    {REAL(optimiser_options, learning_rate_init, 1e-3), .range = ABOVE_UP_TO(0, 1e15),
     .doc = "The learning rate, or where it starts."},
    {REAL(optimiser_options, power_t, 0.5), .range = AT_LEAST(0), .doc = "The exponent for \"invscaling\"."},
    {WHOLE(optimiser_options, max_iter, 200), .range = BETWEEN(1, MAX_EPOCHS),
     .doc = "The most passes over the rows."},
    {WHOLE(optimiser_options, max_fun, 15000), .range = AT_LEAST(1),
     .doc = "For \"lbfgs\": the most evaluations of the loss."},
    {FLAG(optimiser_options, shuffle, true), .doc = "Shuffle the rows before each pass."},
    {REAL(optimiser_options, tol, 1e-4), .range = AT_LEAST(0),
     .doc = "The least fall in the loss that counts as a gain; for \"lbfgs\", the gradient to stop at."},
    {WHOLE(optimiser_options, n_iter_no_change, 10), .range = AT_LEAST(1),
     .doc = "Stop after more than this many passes with no gain."},
    {REAL(optimiser_options, momentum, 0.9), .range = BETWEEN(0, 1),
     .doc = "For \"sgd\": the share of the last step that is repeated."},
    {FLAG(optimiser_options, nesterovs_momentum, true),
     .doc = "For \"sgd\": use Nesterov's form of momentum."},
    {REAL(optimiser_options, beta_1, 0.9), .range = BETWEEN(0, 0.999999),
     .doc = "For \"adam\": the decay of the mean gradient."},
    {REAL(optimiser_options, beta_2, 0.999), .range = BETWEEN(0, 0.999999),
     .doc = "For \"adam\": the decay of the mean squared gradient."},
    {REAL(optimiser_options, epsilon, 1e-8), .range = ABOVE_UP_TO(0, 1e15),
     .doc = "For \"adam\": what is added to each divisor."},
    {0},
};

static const param_spec specs[] = {
    {MIXED(mlp_params, hidden_layer_sizes, FORM_WHOLE | FORM_LIST), .item_forms = FORM_WHOLE,
     .range = BETWEEN(1, MAX_LAYER_UNITS), .fallback = {FORM_WHOLE, .number = DEFAULT_UNITS},
     .doc = "The units in each hidden layer."},
    {CHOICE(mlp_params, activation, ACTIVATION_RELU), .words = WORDS("relu", "tanh", "logistic", "identity"),
     .doc = "The hidden units' function."},
    {MIXED(mlp_params, batch_size, FORM_WHOLE | FORM_WORD), .words = WORDS("auto"), .fallback = {FORM_WORD},
     .range = AT_LEAST(1), .doc = "The rows in each step. \"auto\" is 200."},
    {GROUP(mlp_params, optimiser, optimiser_specs)},
    {FLAG(mlp_params, early_stopping, false),
     .doc = "Watch the loss on held-out rows, and keep the best pass. Not with \"lbfgs\"."},
    {REAL(mlp_params, validation_fraction, 0.1), .range = INSIDE(0, 1),
     .doc = "The fraction of rows that early stopping holds out."},
    {RANDOM_STATE_PARAM},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {INERT("warm_start", FORM_FLAG)},
    {0},
};

static const param_spec regressor_specs[] = {
    {CHOICE(mlp_params, loss, LOSS_SQUARED_ERROR), .words = WORDS("squared_error", "poisson"),
     .doc = "What is minimised. \"poisson\" models the logarithm of the mean."},
    {.name = "", .storage = STORE_GROUP, .members = specs},
    {0},
};

static status check(ctx *cx, const void *params) {
    const mlp_params *p = params;
    if (cJSON_GetArraySize(p->hidden_layer_sizes.json) > MAX_LAYERS)
        return fail_at(cx, "hidden_layer_sizes", "There can be at most %d hidden layers.", MAX_LAYERS);
    if (p->optimiser.dropout > 0 && (p->activation != ACTIVATION_RELU || p->optimiser.solver == SOLVER_LBFGS))
        return fail_at(cx, "dropout",
                       "\"dropout\" needs the \"relu\" activation, and a solver other than \"lbfgs\".");
    return OK;
}

static scorer purpose(const void *params) {
    return scorer_of(((const mlp_params *)params)->loss == LOSS_POISSON ? METRIC_POISSON_DEVIANCE
                                                                        : METRIC_R2);
}

static void plan_layers(const mlp_params *p, const samples *s, training_network *n) {
    *n = (training_network){.activation = p->activation,
                            .link = s->classes                ? LINK_LOGIT
                                    : p->loss == LOSS_POISSON ? LINK_LOG
                                                              : LINK_IDENTITY};
    if (p->hidden_layer_sizes.form == FORM_WHOLE)
        n->layers[n->count++].units = (size_t)p->hidden_layer_sizes.number;
    const cJSON *size;
    cJSON_ArrayForEach(size, p->hidden_layer_sizes.json)
        n->layers[n->count++].units = (size_t)size->valuedouble;
    n->layers[n->count++].units = score_count(s->classes);
}

/* The parameters start near 1 and move by about the rate, so a target in other units would take for ever to
 * reach. */
static status choose_scale(ctx *cx, const samples *s, link_function link, target_scale *out) {
    moments m = moments_of(s->y, s->x.rows.count);
    if (link == LINK_LOG && (m.min < 0 || m.max == 0))
        return fail_at(cx, "params.loss",
                       "The \"poisson\" loss needs targets of 0 or more, not all 0, and the least is %s.",
                       NUMBER_TEXT(m.min));
    *out = link == LINK_LOGIT ? (target_scale){0, 1}
           : link == LINK_LOG ? (target_scale){0, m.mean}
                              : (target_scale){m.mean, m.deviation > 0 ? m.deviation : 1e-300};
    return OK;
}

static status take_rows(ctx *cx, const mlp_params *p, const samples *s, target_scale scale, arena *keep,
                        optimisation *o) {
    SCRATCH(tmp, cx);
    samples training = *s, held_out = {0};
    bool watches = p->early_stopping && p->optimiser.solver != SOLVER_LBFGS;
    if (watches && s->validation) {
        held_out = *s->validation;
    } else if (watches) {
        fold_source source = samples_fold_source(s);
        size_t rows = s->x.rows.count,
               wanted = MIN((size_t)ceil(p->validation_fraction * (double)rows), rows - 1);
        split parts;
        TRY(inner_holdout(cx, &source, wanted, s->seed, tmp, &parts));
        TRY(samples_pick(cx, s, parts.train, tmp, &training));
        TRY(samples_pick(cx, s, parts.test, tmp, &held_out));
    }
    TRY(dense_rows_make(cx, &training, scale, keep, &o->training));
    return dense_rows_make(cx, &held_out, scale, keep, &o->validation);
}

static status keep_record(ctx *cx, const optimisation *o, arena *keep, fit_record *record) {
    size_t passes = o->report.iterations, watched = o->validation.count ? passes : 0;
    const double *losses = TRY_COPY(cx, keep, double, o->losses, passes);
    const double *validation = TRY_COPY(cx, keep, double, o->validation_losses, watched);
    record->solver = o->report;
    if (!o->report.converged)
        warn_not_converged(cx, passes);
    TRY(record_number(cx, record, "n_iter", (double)passes, keep));
    TRY(record_number(cx, record, "loss", passes ? losses[passes - 1] : NAN, keep));
    TRY(record_list(cx, record, "loss_curve", losses, passes, keep));
    return record_list(cx, record, "validation_losses", validation, watched, keep);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const mlp_params *p = params;
    SCRATCH(tmp, cx);
    training_network n;
    target_scale scale;
    optimiser_options options = p->optimiser;
    optimisation o = {&options, &n, .random = {s->seed}};
    plan_layers(p, s, &n);
    TRY(choose_scale(cx, s, n.link, &scale));
    TRY(take_rows(cx, p, s, scale, tmp, &o));
    n.batch_rows = (size_t)fmin(param_number_or(p->batch_size, DEFAULT_BATCH), (double)o.training.count);
    TRY(training_network_start(cx, &n, s->x.width, &o.random, tmp));
    /* `tol` is in the target's units, as in scikit-learn, unless small units would stop the fit at once. */
    options.tol /= n.link == LINK_IDENTITY ? fmax(scale.unit * scale.unit, 1) : 1;
    o.losses = TRY_RAW(cx, tmp, double, options.max_iter);
    o.validation_losses = TRY_RAW(cx, tmp, double, options.max_iter);
    TRY(options.solver == SOLVER_LBFGS ? descend_by_lbfgs(cx, &o) : descend_in_batches(cx, &o));
    ((network *)out->model)->classes = s->classes;
    TRY(training_network_export(cx, &n, scale, keep, out->model));
    return keep_record(cx, &o, keep, &out->record);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const network *n = p->model;
    cJSON *coefs = json_set(fitted, "coefs", cJSON_CreateArray()),
          *intercepts = json_set(fitted, "intercepts", cJSON_CreateArray());
    for (const layer *l = n->layers; l < n->layers + n->count; l++) {
        JSON_OWNED *both = cJSON_CreateObject();
        TRY(json_set_matrix(cx, both, "weights", l->weights, l->inputs, l->units));
        TRY(json_set_reals(cx, both, "biases", l->biases, l->units));
        json_append(coefs, cJSON_DetachItemFromObject(both, "weights"));
        json_append(intercepts, cJSON_DetachItemFromObject(both, "biases"));
    }
    json_set_count(fitted, "n_layers", n->count + 1);
    return OK;
}

#define MLP_DIFFERENCES                                                                                      \
    "It trains in single precision from other random draws, so it matches in quality and not weight for "    \
    "weight. Early stopping watches the loss rather than the score. `dropout` and the \"cosine\" rate are "  \
    "additions. Sparse columns are refused."
#define MLP                                                                                                  \
    .form = &network_form, .params_size = sizeof(mlp_params), .check = check, .fit = fit, .describe = describe

const estimator mlp_classifier_estimator = {
    .name = "MLPClassifier",
    .summary = "A neural network, for smooth boundaries among scaled features.",
    .differences = MLP_DIFFERENCES,
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | RANDOMISED,
    .params = specs,
    MLP,
};

const estimator mlp_regressor_estimator = {
    .name = "MLPRegressor",
    .summary = "A neural network, for smooth functions of scaled features.",
    .differences = MLP_DIFFERENCES " It standardises the target while it learns, so the target's units do "
                                   "not matter; the losses that it reports are on that scale.",
    .kind = REGRESSOR,
    .tags = RANDOMISED,
    .params = regressor_specs,
    .purpose = purpose,
    MLP,
};
