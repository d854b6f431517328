/* The candidates differ in kind, since a blend gains from members that make different mistakes. Their
 * settings follow Holzmueller, Grinsztajn and Steinwart (2024), adjusted on real tables;
 * docs/automatic-choice.md has the results. */
#include "core/selection/candidates.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/math/kernels.h"
#include "core/model/outputs.h"
#include "core/pipeline/text_inputs.h"
#include "core/selection/experiment.h"

/* What an effort may spend. Work is counted in values of the table, times the trees that a round of boosting
 * grows. */
typedef struct {
    size_t small_folds, folds; /* a small table loses more by leaving a fold out, and can afford more */
    double all_folds_work;     /* above this, only some of the folds are fitted */
    double trees; /* of one boosted candidate over all its folds, which bounds the time to predict */
    double most_boosting_work, most_network_work;
    double passes;      /* a network makes this many over the root of the rows */
    double forest_rows; /* trees times rows, in one fold's forest, which bounds the model's size */
    double row_microseconds;
} allowance;

static const allowance NORMAL = {8, 5, 1.5e6, 5000, 3e9, 1e11, 3500, 1.2e5, 140};
static const allowance BEST = {10, 8, 6e6, 20000, 2e10, 6e11, 7000, 3e5, 0};

enum {
    SMALL_TABLE = 3000,    /* rows */
    MANY_LEVELS = 30,      /* from which pairs of categories tend to matter */
    MANY_CLASSES = 10,     /* beyond which boosting's tree for each class costs too much */
    WIDEST_NETWORK = 1000, /* in inputs */
    MOST_FOREST_ROWS = 100000,
};

/* Of a target, as a share of its mean. With less, sums and products of effects look alike. */
static const double LEAST_SPREAD = 0.3;

typedef struct {
    bool best, classifies, ordered, has_numbers, has_sparse, splits_dates;
    bool amounts; /* the target is never negative, and spread widely for its mean */
    const allowance *allowed;
    double rows, scores, values,
        width; /* `values` in a row but for sparse ones, and `width` once they are one-hot coded */
    size_t categories, most_levels, folds, fitted_folds;
    const char *loss; /* a member for the boosters' "params", or nothing */
    buffer *members;
} plan;

static void measure(const table *features, plan *p) {
    for (const column *c = features->columns; c < features->columns + features->count; c++) {
        bool is_category = c->type == COLUMN_CATEGORY;
        if (c->type == COLUMN_SPARSE || c->is_text) {
            p->has_sparse = true;
            continue;
        }
        p->has_numbers |= !is_category;
        p->splits_dates |= c->type == COLUMN_DATE;
        p->categories += is_category;
        p->most_levels = MAX(p->most_levels, c->levels.count);
        p->values++;
        p->width += is_category ? c->levels.count : 1;
    }
    double work = p->rows * fmax(p->values, 1) * fmin(p->scores, 3);
    p->folds = p->rows < SMALL_TABLE && !p->ordered ? p->allowed->small_folds : p->allowed->folds;
    p->fitted_folds = (size_t)fmax(1, fmin(1, p->allowed->all_folds_work / work) * (double)p->folds);
    if (p->fitted_folds < 3) /* so that the few models learn from more of the rows */
        p->folds = 10;
}

#define STEP(name) "{\"step\": \"" name "\"}"
#define DATE_PARTS "{\"step\": \"DateParts\", \"params\": {\"min_cycles\": 1.5}}"
#define TFIDF                                                                                                \
    "{\"step\": \"TfidfVectorizer\", \"params\": {\"ngram_range\": [1, 2], \"sublinear_tf\": true, "         \
    "\"min_df\": 2, \"max_features\": 100000}}"
#define TARGET_ENCODER(params)                                                                               \
    "{\"step\": \"TargetEncoder\", \"params\": {\"smooth\": 2, \"cv\": 10" params "}}"

/* Steps are lists of JSON objects, without their brackets. */
static PRINTF_LIKE(4) void add(const plan *p, const char *estimator, const char *steps, const char *params,
                               ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, params);
    vsnprintf(text, sizeof text, params, arguments);
    va_end(arguments);
    buffer_format(p->members, "%s{\"estimator\": \"%s\", \"params\": {%s}, \"steps\": [%s%s%s]}",
                  p->members->size > 1 ? "," : "", estimator, text, p->splits_dates ? DATE_PARTS : "",
                  p->splits_dates && *steps ? "," : "", steps);
}

static const char *scaling(const plan *p, bool skewed) {
    return !p->has_numbers ? ""
           : skewed        ? STEP("PowerTransformer") "," STEP("SoftClip")
                           : STEP("StandardScaler") "," STEP("SoftClip");
}

/* With many classes, an encoding for each would swamp the other columns. */
static const char *encoding(const plan *p, const char *step) {
    return p->categories && p->scores == 1 ? step : "";
}

static void add_network(const plan *p, bool skewed, const char *layers, double weights_after_first,
                        double first_units, double alpha) {
    double passes = fmin(fmax(p->allowed->passes / sqrt(p->rows), 20), p->allowed->passes / 35);
    passes = fmin(passes,
                  p->allowed->most_network_work / (p->rows * (p->width * first_units + weights_after_first)));
    if (passes < 3)
        return;
    add(p, p->classifies ? "MLPClassifier" : "MLPRegressor", scaling(p, skewed),
        "\"hidden_layer_sizes\": [%s], \"learning_rate\": \"cosine\", \"learning_rate_init\": 0.012, "
        "\"alpha\": %g, \"dropout\": 0.1, "
        "\"batch_size\": %d, \"max_iter\": %.0f, \"early_stopping\": true, \"n_iter_no_change\": %.0f, "
        "\"tol\": 0",
        layers, alpha, p->rows < SMALL_TABLE ? 64 : 128, passes, passes / 3 + 1);
}

static void add_networks(const plan *p) {
    if (p->width > WIDEST_NETWORK)
        return;
    bool small = p->rows < SMALL_TABLE, large = !small && (p->scores > MANY_CLASSES || p->best);
    const char *layers = small ? "64, 64" : large ? "256, 128" : "128, 64";
    double units = small ? 64 : large ? 256 : 128, later = units * fmax(units / 2, 64);
    add_network(p, true, layers, later, units, 0.01);
    add_network(p, false, layers, later, units, p->rows < 5000 ? 0.1 : 0.003);
    if (p->best)
        add_network(p, !small, "128, 128, 128", 2 * 128 * 128, 128, 0.03);
}

#define LOSS(name) "\"loss\": \"" name "\", "

/* Boosting can aim straight at these. A transformed target keeps its median, but a deviance does not suit it.
 */
static const char *loss_for(metric m, bool is_transformed) {
    if (m == METRIC_MAE || m == METRIC_MEDIAN_AE || m == METRIC_D2_ABSOLUTE_ERROR || m == METRIC_PINBALL)
        return LOSS("absolute_error");
    if (is_transformed)
        return "";
    return m == METRIC_POISSON_DEVIANCE || m == METRIC_TWEEDIE_DEVIANCE ? LOSS("poisson")
           : m == METRIC_GAMMA_DEVIANCE                                 ? LOSS("gamma")
                                                                        : "";
}

typedef struct {
    double pace; /* times the usual learning rate */
    int leaves, leaf_rows;
    double feature_share, l2;
    bool random_cuts;
    bool log_link; /* for amounts, whose causes tend to multiply */
} booster;

static void add_booster(const plan *p, const char *steps, booster b) {
    double rounds =
        fmin(p->allowed->trees / (double)p->fitted_folds / pow(p->scores, 0.75), p->allowed->trees / 4);
    rounds = fmin(rounds, p->allowed->most_boosting_work / (p->rows * p->values * p->scores));
    if (rounds < 20)
        return;
    /* Fewer rounds, or more rows to learn from, call for longer steps. */
    double rate =
        b.pace * fmin(fmax(40 * pow(fmin(p->rows, 1e5) / 1000, 0.25) / rounds, p->best ? 0.025 : 0.05), 0.25);
    add(p, p->classifies ? "HistGradientBoostingClassifier" : "HistGradientBoostingRegressor", steps,
        "%s\"max_iter\": %.0f, \"learning_rate\": %.2g, \"max_leaf_nodes\": %d, \"min_samples_leaf\": %d, "
        "\"max_features\": %g, "
        "\"l2_regularization\": %g, \"subsample\": 0.75, \"splitter\": \"%s\", \"early_stopping\": true, "
        "\"n_iter_no_change\": %.0f",
        b.log_link && p->amounts && !*p->loss ? LOSS("poisson") : p->loss, rounds, rate, b.leaves,
        b.leaf_rows, b.feature_share, b.l2, b.random_cuts ? "random" : "best", 3 / rate + 5);
}

static void add_boosters(const plan *p) {
    if (p->scores > MANY_CLASSES && p->width <= WIDEST_NETWORK && !p->best && p->categories == 0)
        return;
    int size = p->rows < SMALL_TABLE ? 1 : p->rows < 10 * SMALL_TABLE ? 2 : 4;
    const char *paired =
        encoding(p, p->most_levels > MANY_LEVELS ? TARGET_ENCODER(", \"counts\": true, \"pairs\": 12")
                                                 : TARGET_ENCODER(", \"counts\": true, \"pairs\": 4"));
    const char *beside = encoding(p, TARGET_ENCODER(", \"keep_columns\": true"));
    add_booster(p, paired, (booster){1, 12 * size, 10, 0.5, 0.5});
    add_booster(p, "", (booster){1.5, 6, 4, 0.4, 1, .log_link = true});
    add_booster(p, beside, (booster){1.3, 18 * size, 3, 1, 1, true});
    if (!p->best)
        return;
    add_booster(p, beside, (booster){1, 24 * size, 4, 0.25, 0.1});
    add_booster(p, paired, (booster){1.5, 8 * size, 2, 0.6, 3, true});
}

static void add_forest(const plan *p) {
    double trees = fmin(p->allowed->forest_rows / p->rows / (p->scores > 1 ? 2 : 1), p->best ? 60 : 30);
    if (p->rows <= MOST_FOREST_ROWS && p->rows * p->values <= 10 * p->allowed->all_folds_work)
        add(p, p->classifies ? "ExtraTreesClassifier" : "ExtraTreesRegressor",
            encoding(p, TARGET_ENCODER("")),
            "\"n_estimators\": %.0f, \"max_features\": 0.6, \"min_samples_leaf\": %.0f", fmax(trees, 6),
            ceil(6 / trees));
}

/* Only these can carry a trend beyond the training rows. So a weakly penalised ridge sees its inputs
 * unclipped, as all do when the rows are ordered. */
static void add_linear_models(const plan *p, const training *t) {
    const char *unclipped = p->has_numbers ? STEP("StandardScaler") : "";
    const char *steps = !p->values ? "" : p->ordered ? unclipped : scaling(p, false);
    static const double dense[] = {0.2, 6}, sparse[] = {1, 30, 1000};
    for (size_t i = 0; i < (p->has_sparse ? COUNT_OF(sparse) : COUNT_OF(dense)); i++) {
        double c = p->has_sparse ? sparse[i] : dense[i];
        if (p->classifies)
            add(p, "LogisticRegression", steps, "\"C\": %g, \"tol\": 0.001", c);
        else
            add(p, "Ridge", i && p->values ? unclipped : steps, "\"alpha\": %g", i ? 0.06 / c : 2 / c);
    }
    /* An L1 penalty gains only where there are few rows for each column. Lasso's alpha is in the target's
     * units. */
    if (10 * p->width <= p->rows || p->rows > 5000)
        return;
    if (p->classifies)
        add(p, "LogisticRegression", steps, "\"C\": 0.5, \"l1_ratio\": 1, \"tol\": 0.001");
    else
        add(p, "Lasso", steps, "\"alpha\": %g, \"tol\": 0.0001",
            fmin(0.04 * sqrt(target_variance(&t->problem, t->split.train)), 1e300));
}

/* Measures the table, and adds to the request's own steps those that every member follows. They do not see
 * the target. */
static status add_shared_steps(ctx *cx, const training *t, plan *p, cJSON *request) {
    SCRATCH(tmp, cx);
    table features;
    bool needs_words;
    TRY(text_inputs_mark(cx, &t->recipe, t->problem.data, &t->problem.features, tmp, &features));
    TRY(text_inputs_lack_step(cx, t->recipe.steps, t->problem.data, &t->problem.features, &needs_words));
    p->has_numbers = t->recipe.steps.count > 0;
    measure(&features, p);
    /* The request's own steps may have made the dates numbers, or added their parts. */
    p->splits_dates &= t->recipe.steps.count == 0;
    cJSON *steps = t->recipe.steps.count ? json_get(request, "steps")
                                         : json_set(request, "steps", cJSON_CreateArray()),
          *step;
    if (needs_words) {
        TRY(json_parse(cx, span_of(TFIDF), &step));
        json_append(steps, step);
    }
    return OK;
}

static bool holds_amounts(const problem *p, row_set rows) {
    value_summary y = kernels()->summarize(rows.index ? p->y : p->y + rows.first, rows.index, rows.count);
    return y.min >= 0 && sqrt(target_variance(p, rows)) > LEAST_SPREAD * y.sum / (double)y.count;
}

status candidates_write_request(ctx *cx, const training *t, bool best, cJSON *request) {
    BUFFER(members, cx);
    size_t classes = labels_count(&t->problem.classes);
    scorer scoring;
    TRY(training_scorer(cx, t, &scoring));
    const char *transform = json_text(request, "target_transform");
    bool is_transformed = transform && !text_same_name(transform, target_transform_names[TARGET_PLAIN]);
    plan p = {best,
              classes > 0,
              t->problem.keys.times != NULL,
              .amounts = !classes && holds_amounts(&t->problem, t->split.train),
              .allowed = best ? &BEST : &NORMAL,
              .rows = (double)t->split.train.count,
              .scores = (double)score_count(classes),
              .loss = loss_for(scoring.metric, is_transformed),
              .members = &members};
    TRY(add_shared_steps(cx, t, &p, request));
    /* The slowest come first, so that no thread is left with a long fit at the end. */
    buffer_char(&members, '[');
    if (p.values) {
        add_networks(&p);
        add_boosters(&p);
        add_forest(&p);
    }
    p.splits_dates = false; /* a line through the months says little, and would take a share of the trend */
    add_linear_models(&p, t);
    buffer_char(&members, ']');
    cJSON *list, *params = json_set(request, "params", cJSON_CreateObject());
    TRY(buffer_status(cx, &members));
    TRY(json_parse(cx, buffer_span(&members), &list));
    json_set(params, "estimators", list);
    json_set_count(params, "cv", p.folds);
    json_set_count(params, "fitted_folds", p.fitted_folds);
    json_set_text(params, "scoring", metric_specs[scoring.metric].name);
    json_set_number(params, "max_row_microseconds", best ? NAN : p.allowed->row_microseconds);
    json_set_text(request, "estimator", classes ? "BlendClassifier" : "BlendRegressor");
    return OK;
}
