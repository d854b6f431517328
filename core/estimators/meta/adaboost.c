/* AdaBoost: each member is fitted to rows reweighted towards the mistakes of the last. Classifiers use
 * SAMME (Zhu, Zou, Rosset and Hastie, 2009), and regressors AdaBoost.R2 (Drucker, 1997). */
#include <float.h>

#include "core/base/pool.h"
#include "core/estimators/meta/committee.h"
#include "core/estimators/meta/row_sampler.h"
#include "core/estimators/registry.h"
#include "core/learn/outputs.h"
#include "core/math/kernels.h"

enum { LOSS_LINEAR, LOSS_SQUARE, LOSS_EXPONENTIAL };
enum { CLASSIFIER_DEPTH = 1, REGRESSOR_DEPTH = 3, BLOCK_ROWS = 2048, BLOCK_CHOICES = 1 << 17 };

typedef struct {
    learner_config estimator;
    size_t n_estimators;
    double learning_rate;
    bool resample;
    int loss;
} adaboost_params;

typedef struct {
    committee committee;
    size_t planned; /* the length of the next two; rounds that did not happen have weight 0 and error 1 */
    double *weights, *errors;
    size_t importance_count;
    double *importances;
} adaboost_model;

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
    const tree_set *trees;
    double *out;
    size_t row_step;
} choice_table;

static double leaf_choice(const tree *t, const tree_node *leaf, size_t classes) {
    if (classes <= 2)
        return classes ? leaf->value > 0.5 : leaf->value;
    class_share best = {0};
    for (const class_share *s = t->shares + leaf->run.first, *end = s + leaf->run.count; s < end; s++)
        if (s->share > best.share || (s->share == best.share && s->label < best.label))
            best = *s;
    return (double)best.label;
}

static void note_leaves(void *argument, size_t index, size_t first, size_t count,
                        const tree_node *const *leaves) {
    const choice_table *t = argument;
    for (size_t i = 0; i < count; i++)
        t->out[(first + i) * t->row_step + index] =
            leaf_choice(&t->trees->trees[index], leaves[i], t->trees->classes);
}

/* Row by row, each member's class or value. */
static status list_choices(ctx *cx, const committee *c, const design *x, double *out) {
    if (!c->members)
        return tree_set_walk(cx, &c->trees, x, note_leaves, &(choice_table){&c->trees, out, c->count});
    SCRATCH(tmp, cx);
    size_t width = MAX(c->classes, 1);
    double *outputs = TRY_RAW(cx, tmp, double, width * x->rows.count);
    for (size_t index = 0; index < c->count; index++) {
        TRY(member_predict(cx, &c->members[index], x, outputs));
        for (size_t i = 0; i < x->rows.count; i++)
            out[i * c->count + index] = choice_from(outputs + i * width, c->classes);
    }
    return OK;
}

typedef struct {
    const adaboost_params *params;
    const samples *samples;
    adaboost_model *model;
    arena *keep;
    cart_grower *grower;
    bool resamples;
    double *weights; /* of the rows; they sum to 1 */
    double *draws, *losses;
    committee newest; /* the last member alone */
} boosting;

static status grow_tree(ctx *cx, boosting *b, size_t round, cart_order order, arena *tmp) {
    tree *grown = &b->model->committee.trees.trees[round];
    TRY(cart_grow(cx, b->grower, order, b->keep, grown));
    /* Sealing rewrites nodes, and the whole committee has yet to be sealed. */
    b->newest.trees.trees = TRY_COPY(cx, tmp, tree, grown, 1);
    b->newest.trees.trees->nodes = TRY_COPY(cx, tmp, tree_node, grown->nodes, grown->node_count);
    return committee_finish(cx, &b->newest, 1, tmp);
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
    b->newest = b->model->committee;
    b->newest.count = 1;
    if (b->grower)
        return grow_tree(cx, b, round, (cart_order){.weights = s.weights, .random = random, .alone = true},
                         tmp);
    b->newest.members += round;
    s.seed = rng_next(&random);
    return learner_fit(cx, &b->params->estimator, &s, b->keep, &b->newest.members->learner);
}

/* Sets `losses` to 1 for a wrong class, or to the absolute error. */
static status measure_block(ctx *cx, void *argument, size_t first, size_t end) {
    const boosting *b = argument;
    design x = design_slice(&b->samples->x, first, end - first);
    double *losses = b->losses + first;
    const double *y = b->samples->y + first;
    TRY(list_choices(cx, &b->newest, &x, losses));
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
    adaboost_model *m = b->model;
    size_t round = *count, classes = b->samples->classes;
    double rivals = classes ? (double)classes - 1 : 1, error;
    ctx stage = ctx_stage(cx, (double)round / (double)m->planned, (double)(round + 1) / (double)m->planned);
    TRY(ctx_adopt(cx, &stage, fit_member(&stage, b, round, tmp)));
    TRY(parallel_ranges(cx, b->samples->x.rows.count, BLOCK_ROWS, measure_block, b));
    /* Weights hardly change such a member, so the committee would be one overfitted tree. Start again. */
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
    m->errors[round] = error;
    m->weights[round] = error > 0 ? b->params->learning_rate * (log((1 - error) / error) + log(rivals)) : 1;
    if (b->grower)
        kernels()->add_scaled(m->importances, m->weights[round], cart_importances(b->grower),
                              m->importance_count);
    reweigh(b, m->weights[round]);
    return OK;
}

static status start(ctx *cx, boosting *b, arena *tmp) {
    const samples *s = b->samples;
    adaboost_model *m = b->model;
    member_recipe recipe;
    const cart_data *data = NULL;
    TRY(member_recipe_make(cx, &b->params->estimator, s->classes ? CLASSIFIER_DEPTH : REGRESSOR_DEPTH, tmp,
                           &recipe));
    if (recipe.cart) {
        TRY(cart_prepare(cx, s, recipe.cart, false, tmp, &data));
        TRY(cart_grower_make(cx, data, tmp, &b->grower));
    }
    *m = (adaboost_model){.planned = b->params->n_estimators, .importance_count = data ? s->x.width : 0};
    m->weights = TRY_NEW(cx, b->keep, double, m->planned);
    m->errors = TRY_RAW(cx, b->keep, double, m->planned);
    m->importances = TRY_NEW(cx, b->keep, double, m->importance_count);
    b->weights = TRY_RAW(cx, tmp, double, s->x.rows.count);
    b->draws = TRY_RAW(cx, tmp, double, s->x.rows.count);
    b->losses = TRY_RAW(cx, tmp, double, s->x.rows.count);
    for (size_t round = 0; round < m->planned; round++)
        m->errors[round] = 1;
    for (size_t i = 0; i < s->x.rows.count; i++)
        b->weights[i] = sample_weight(s, i);
    normalise_weights(b->weights, s->x.rows.count);
    return committee_start(cx, s, data, m->planned, b->keep, &m->committee);
}

static double total_weight(const adaboost_model *m) {
    return kernels()->summarize(m->weights, NULL, m->committee.count).sum;
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    SCRATCH(tmp, cx);
    adaboost_model *m = model;
    boosting b = {.params = params, .samples = s, .model = m, .keep = keep};
    b.resamples = b.params->resample;
    TRY(start(cx, &b, tmp));
    size_t count = 0;
    for (bool go_on = true; go_on && count < m->planned;)
        TRY(run_round(cx, &b, &count, &go_on));
    TRY(committee_finish(cx, &m->committee, count, keep));
    double total = total_weight(m);
    for (size_t j = 0; total > 0 && j < m->importance_count; j++)
        m->importances[j] /= total;
    return OK;
}

/* The least value with half the weight at or below it, by quickselect. `spare` has room for `count`. */
static double weighted_median(double *values, const double *weights, size_t count, double half,
                              double *spare) {
    memcpy(spare, weights, count * sizeof *spare);
    for (;;) {
        double pivot = values[count / 2], below = 0, through = 0;
        for (size_t i = 0; i < count; i++) {
            below += spare[i] * (values[i] < pivot);
            through += spare[i] * (values[i] <= pivot);
        }
        bool lower = below >= half;
        size_t kept = 0;
        for (size_t i = 0; (lower || through < half) && i < count; i++) {
            double value = values[kept] = values[i];
            spare[kept] = spare[i];
            kept += lower ? value < pivot : value > pivot;
        }
        if (kept == 0)
            return pivot;
        half -= lower ? 0 : through;
        count = kept;
    }
}

/* `scores` has a run of `rows` for each class, whose softmax gives scikit-learn's probabilities. */
static void add_votes(const adaboost_model *m, const double *choices, double total, size_t rows,
                      double *scores) {
    double classes = (double)m->committee.classes, unit = classes / ((classes - 1) * (classes - 1) * total);
    for (size_t index = 0; index < m->committee.count; index++)
        scores[(size_t)choices[index] * rows] += m->weights[index] * unit;
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const adaboost_model *m = model;
    const committee *c = &m->committee;
    SCRATCH(tmp, cx);
    size_t rows = x->rows.count, block = clamp_size(BLOCK_CHOICES / c->count, 1, rows);
    double *choices = TRY_RAW(cx, tmp, double, block * c->count), total = total_weight(m);
    double *spare = TRY_NEW(cx, tmp, double, c->classes ? c->classes * rows : c->count);
    for (size_t first = 0; first < rows; first += block) {
        design part = design_slice(x, first, block);
        TRY(list_choices(cx, c, &part, choices));
        for (size_t i = 0; i < part.rows.count; i++) {
            if (c->classes)
                add_votes(m, choices + i * c->count, total, rows, spare + first + i);
            else
                out[first + i] =
                    weighted_median(choices + i * c->count, m->weights, c->count, total / 2, spare);
        }
    }
    if (c->classes == 2)
        for (size_t i = 0; i < rows; i++)
            spare[i] = spare[rows + i] - spare[i];
    if (c->classes)
        outputs_from_log_odds(spare, rows, c->classes, out);
    return OK;
}

static status persist(archive *ar, void *model) {
    adaboost_model *m = model;
    TRY(committee_persist(ar, &m->committee));
    TRY(archive_size(ar, &m->planned, MAX_MEMBERS));
    TRY(archive_require(ar, m->planned >= m->committee.count, "the number of rounds"));
    TRY(archive_array(ar, &m->weights, m->planned));
    TRY(archive_array(ar, &m->errors, m->planned));
    TRY(archive_size(ar, &m->importance_count, ar->width));
    return archive_array(ar, &m->importances, m->importance_count);
}

static status describe(ctx *cx, const void *model, cJSON *fitted) {
    const adaboost_model *m = model;
    json_set_count(fitted, "n_estimators", m->committee.count);
    TRY(json_set_reals(cx, fitted, "estimator_weights", m->weights, m->planned));
    TRY(json_set_reals(cx, fitted, "estimator_errors", m->errors, m->planned));
    return m->importance_count
               ? json_set_reals(cx, fitted, "feature_importances", m->importances, m->importance_count)
               : OK;
}

static const tree_set *trees_of(const void *model) {
    return committee_trees(&((const adaboost_model *)model)->committee);
}

static status check_classifier(ctx *cx, const void *params) {
    return member_check_kind(cx, &((const adaboost_params *)params)->estimator, CLASSIFIER);
}

static status check_regressor(ctx *cx, const void *params) {
    return member_check_kind(cx, &((const adaboost_params *)params)->estimator, REGRESSOR);
}

static unsigned classifier_tags(const void *params) {
    return committee_tags(&((const adaboost_params *)params)->estimator, CLASSIFIER);
}

static unsigned regressor_tags(const void *params) {
    return committee_tags(&((const adaboost_params *)params)->estimator, REGRESSOR);
}

#define ADABOOST                                                                                             \
    .version = 1, .params_size = sizeof(adaboost_params), .model_size = sizeof(adaboost_model), .fit = fit,  \
    .predict = predict, .persist = persist, .describe = describe, .trees = trees_of

const estimator adaboost_classifier_estimator = {
    .name = "AdaBoostClassifier",
    .summary = "A weighted vote of classifiers that each concentrate on the mistakes of the last.",
    .differences = "`resample` is an addition.",
    .kind = CLASSIFIER,
    .tags = CART_TAGS | HAS_PROBABILITIES,
    .params = classifier_specs,
    .check = check_classifier,
    .tags_for = classifier_tags,
    ADABOOST,
};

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
    ADABOOST,
};
