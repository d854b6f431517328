/* AdaBoost: each member is fitted to rows reweighted towards the mistakes of the last. Classifiers use
 * SAMME (Zhu, Zou, Rosset and Hastie, 2009), and regressors AdaBoost.R2 (Drucker, 1997). */
#include <float.h>

#include "core/base/pool.h"
#include "core/estimators/meta/ensemble.h"
#include "core/estimators/meta/row_sampler.h"
#include "core/estimators/registry.h"
#include "core/math/kernels.h"

enum { LOSS_LINEAR, LOSS_SQUARE, LOSS_EXPONENTIAL };
enum { CLASSIFIER_DEPTH = 1, REGRESSOR_DEPTH = 3, BLOCK_ROWS = 2048 };

typedef struct {
    learner_config estimator;
    size_t n_estimators;
    double learning_rate;
    bool resample;
    int loss;
} adaboost_params;

#define ADABOOST_PARAMS(default_member)                                                                      \
    {NESTED(adaboost_params, estimator), .doc = "What each member is. Null means " default_member "."},      \
        {N_ESTIMATORS_PARAM(adaboost_params, 50), .doc = "The most members."},                               \
        {REAL(adaboost_params, learning_rate, 1), .range = ABOVE(0), .doc = "Scales each member's weight."}, \
        {FLAG(adaboost_params, resample, false),                                                             \
         .doc = "Draw each round's rows by weight, instead of handing the member the weights."},             \
    {                                                                                                        \
        RANDOM_STATE_PARAM                                                                                   \
    }

static const param_spec classifier_specs[] = {ADABOOST_PARAMS("a tree of depth 1"), {0}};

static const param_spec regressor_specs[] = {
    ADABOOST_PARAMS("a tree of depth 3"),
    {CHOICE(adaboost_params, loss, LOSS_LINEAR), .words = WORDS("linear", "square", "exponential"),
     .doc = "How a row's error, as a share of the largest, becomes its loss."},
    {0},
};

typedef struct {
    const adaboost_params *params;
    const samples *samples;
    ensemble ensemble;
    arena *keep;
    cart_grower *grower;
    bool resamples;
    double *member_weights, *member_errors; /* a round that did not happen has weight 0 and error 1 */
    double *importances;
    double *weights; /* of the rows; they sum to 1 */
    double *draws, *losses;
    /* The last member alone, in one of the two. */
    forest newest_tree;
    composite newest_member;
} boosting;

static status grow_tree(ctx *cx, boosting *b, size_t round, cart_task task, arena *tmp) {
    tree *grown = &b->ensemble.forest->trees.trees[round];
    TRY(cart_grow(cx, b->grower, task, b->keep, grown));
    /* Sealing rewrites nodes, and the whole forest has yet to be sealed. */
    tree_set *alone = &b->newest_tree.trees;
    *alone = (tree_set){1, TRY_COPY(cx, tmp, tree, grown, 1), b->samples->classes};
    alone->trees->nodes = TRY_COPY(cx, tmp, tree_node, grown->nodes, grown->node_count);
    return tree_set_seal(cx, alone, b->samples->x.width, tmp);
}

static status fit_member(ctx *cx, boosting *b, size_t round, arena *tmp) {
    samples s = *b->samples;
    rng random = rng_stream(s.seed, round);
    s.weights = b->weights;
    if (b->resamples) {
        row_sampler sampler;
        TRY(row_sampler_make(cx, b->weights, s.x.rows.count, tmp, &sampler));
        TRY(row_sampler_draw(cx, &sampler, s.x.rows.count, true, &random, b->draws));
        s.weights = b->draws;
    } else if (!s.classes) {
        /* As much weight as a draw has, so that a member's penalty counts the same in both forms. */
        for (size_t i = 0; i < s.x.rows.count; i++)
            b->draws[i] = b->weights[i] * (double)s.x.rows.count;
        s.weights = b->draws;
    }
    if (b->grower)
        return grow_tree(cx, b, round, (cart_task){.weights = s.weights, .random = random, .alone = true},
                         tmp);
    b->newest_member =
        (composite){{.count = 1, .classes = s.classes}, b->ensemble.composite->members + round};
    s.seed = rng_next(&random);
    s.validation = NULL; /* it has other features and weights than the member */
    return learner_fit(cx, &b->params->estimator, &s, b->keep, &b->newest_member.members->predictor);
}

/* Sets `losses` to 1 for a wrong class, or to the absolute error. */
static status measure_block(ctx *cx, void *argument, size_t first, size_t end) {
    const boosting *b = argument;
    design x = design_slice(&b->samples->x, first, end - first);
    double *losses = b->losses + first;
    const double *y = b->samples->y + first;
    TRY(b->grower ? forest_choices(cx, &b->newest_tree, &x, losses)
                  : composite_choices(cx, &b->newest_member, &x, losses));
    for (size_t i = 0; i < x.rows.count; i++)
        losses[i] = b->samples->classes ? losses[i] != y[i] : fabs(losses[i] - y[i]);
    return OK;
}

/* Whether a regressor reproduces a tenth of the targets but for rounding, as a deep tree does. */
static bool memorises(const samples *s, const double *errors) {
    size_t rows = s->x.rows.count, exact = 0;
    for (size_t i = 0; i < rows; i++)
        exact += errors[i] <= 1e-12 * fabs(s->y[i]);
    return 10 * exact > rows;
}

/* Turns `losses` from errors into R2's losses, and gives their weighted mean. */
static status weigh_errors(ctx *cx, boosting *b, double *error) {
    size_t rows = b->samples->x.rows.count;
    value_summary losses = kernels()->summarize(b->losses, NULL, rows);
    if (losses.count < rows || !isfinite(losses.max))
        return fail(cx, E_NUMERIC, "A member's errors overflowed. Scale the target and the features.");
    for (size_t i = 0; !b->samples->classes && losses.max > 0 && i < rows; i++) {
        double share = b->losses[i] / losses.max;
        b->losses[i] = b->params->loss == LOSS_SQUARE   ? share * share
                       : b->params->loss == LOSS_LINEAR ? share
                                                        : -expm1(-share);
    }
    *error = kernels()->dot(b->weights, b->losses, rows);
    return OK;
}

/* To a sum of 1, with a floor so that no row drops out for good. */
static void normalise_weights(double *weights, size_t rows) {
    double total = kernels()->summarize(weights, NULL, rows).sum;
    for (size_t i = 0; i < rows; i++)
        weights[i] = MAX(weights[i] / total, DBL_EPSILON);
}

/* Shrinking the rows that were fitted well cannot overflow, as growing the others could. */
static void reweigh(boosting *b, double member_weight) {
    size_t rows = b->samples->x.rows.count;
    for (size_t i = 0; i < rows; i++)
        b->losses[i] = member_weight * (b->losses[i] - 1);
    kernels()->exp(b->losses, rows);
    kernels()->multiply(b->weights, b->weights, b->losses, rows);
    normalise_weights(b->weights, rows);
}

/* Adds one to `count` if the round's member is kept, and sets `go_on` if another should follow. */
static status run_round(ctx *cx, boosting *b, size_t *count, bool *go_on) {
    SCRATCH(tmp, cx);
    size_t round = *count, rounds = b->params->n_estimators, classes = b->samples->classes;
    double rivals = classes ? (double)classes - 1 : 1, error;
    ctx stage = ctx_stage(cx, (double)round / (double)rounds, (double)(round + 1) / (double)rounds);
    TRY(ctx_adopt(cx, &stage, fit_member(&stage, b, round, tmp)));
    TRY(parallel_ranges(cx, b->samples->x.rows.count, BLOCK_ROWS, measure_block, b));
    /* Weights hardly change such a member, so the ensemble would be one overfitted tree. Start again. */
    if (round == 0 && !classes && !b->resamples && memorises(b->samples, b->losses)) {
        b->resamples = true;
        return OK;
    }
    TRY(weigh_errors(cx, b, &error));
    ctx_progress(&stage, 1);
    bool useless = error >= rivals / (rivals + 1) - 1e-14;
    *go_on = error > 0 && !useless;
    if (useless && round == 0 && classes)
        return fail_at(
            cx, "params.estimator",
            "The first member is no better than chance, so there is nothing to boost. Use a stronger "
            "\"estimator\", such as a deeper tree.");
    *count += !useless || round == 0;
    if (useless)
        return OK;
    b->member_errors[round] = error;
    b->member_weights[round] =
        error > 0 ? b->params->learning_rate * (log((1 - error) / error) + log(rivals)) : 1;
    if (b->grower)
        kernels()->add_scaled(b->importances, b->member_weights[round], cart_importances(b->grower),
                              b->samples->x.width);
    reweigh(b, b->member_weights[round]);
    return OK;
}

static status start(ctx *cx, boosting *b, arena *tmp, predictor *out) {
    const samples *s = b->samples;
    member_recipe recipe;
    const cart_data *data = NULL;
    TRY(member_recipe_make(cx, &b->params->estimator, s->classes ? CLASSIFIER_DEPTH : REGRESSOR_DEPTH, tmp,
                           &recipe));
    if (recipe.cart) {
        TRY(cart_prepare(cx, s, recipe.cart, false, tmp, &data));
        TRY(cart_grower_make(cx, data, tmp, &b->grower));
    }
    size_t rounds = b->params->n_estimators;
    b->member_weights = TRY_NEW(cx, b->keep, double, rounds);
    b->member_errors = TRY_RAW(cx, b->keep, double, rounds);
    b->importances = TRY_NEW(cx, b->keep, double, data ? s->x.width : 0);
    b->weights = TRY_RAW(cx, tmp, double, s->x.rows.count);
    b->draws = TRY_RAW(cx, tmp, double, s->x.rows.count);
    b->losses = TRY_RAW(cx, tmp, double, s->x.rows.count);
    for (size_t round = 0; round < rounds; round++)
        b->member_errors[round] = 1;
    for (size_t i = 0; i < s->x.rows.count; i++)
        b->weights[i] = sample_weight(s, i);
    normalise_weights(b->weights, s->x.rows.count);
    return ensemble_start(cx, data, rounds, b->keep, out, &b->ensemble);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    SCRATCH(tmp, cx);
    boosting b = {.params = params, .samples = s, .keep = keep};
    b.resamples = b.params->resample;
    TRY(start(cx, &b, tmp, out));
    size_t rounds = b.params->n_estimators;
    combination combine = {s->classes ? COMBINE_VOTE : COMBINE_MEDIAN, 0, s->classes, b.member_weights};
    for (bool go_on = true; go_on && combine.count < rounds;)
        TRY(run_round(cx, &b, &combine.count, &go_on));
    double total = combination_total_weight(&combine);
    for (size_t j = 0; b.grower && total > 0 && j < s->x.width; j++)
        b.importances[j] /= total;
    TRY(record_list(cx, &out->record, "estimator_weights", b.member_weights, rounds, keep));
    TRY(record_list(cx, &out->record, "estimator_errors", b.member_errors, rounds, keep));
    return ensemble_finish(cx, &b.ensemble, combine, b.importances, keep);
}

static status check_classifier(ctx *cx, const void *params) {
    return member_check_kind(cx, "estimator.estimator", &((const adaboost_params *)params)->estimator,
                             CLASSIFIER);
}

static status check_regressor(ctx *cx, const void *params) {
    return member_check_kind(cx, "estimator.estimator", &((const adaboost_params *)params)->estimator,
                             REGRESSOR);
}

static unsigned classifier_tags(const void *params) {
    return ensemble_tags(&((const adaboost_params *)params)->estimator, CLASSIFIER);
}

static unsigned regressor_tags(const void *params) {
    return ensemble_tags(&((const adaboost_params *)params)->estimator, REGRESSOR);
}

const estimator adaboost_classifier_estimator = {
    .name = "AdaBoostClassifier",
    .summary = "A weighted vote of classifiers that each concentrate on the mistakes of the last.",
    .differences = "`resample` is an addition.",
    .kind = CLASSIFIER,
    .tags = CART_TAGS | HAS_PROBABILITIES,
    .params = classifier_specs,
    .check = check_classifier,
    .tags_for = classifier_tags,
    .params_size = sizeof(adaboost_params),
    .fit = fit,
};

static scorer purpose(const void *params) {
    const adaboost_params *p = params;
    return p->estimator.estimator ? learner_purpose(&p->estimator) : usual_scorer(false);
}

const estimator adaboost_regressor_estimator = {
    .name = "AdaBoostRegressor",
    .summary = "The weighted median of regressors that each concentrate on the errors of the last.",
    .differences = "It reweights the rows, where scikit-learn draws them, as `\"resample\": true` does. It "
                   "draws them anyway if the first member fits over a tenth of them exactly, as a deep tree "
                   "does, since weights hardly change such a member.",
    .kind = REGRESSOR,
    .tags = CART_TAGS,
    .params = regressor_specs,
    .check = check_regressor,
    .tags_for = regressor_tags,
    .purpose = purpose,
    .params_size = sizeof(adaboost_params),
    .fit = fit,
};
