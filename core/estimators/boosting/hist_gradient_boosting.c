/* Gradient boosting (Friedman, 2001) on binned columns: each round adds, for each score, a tree that
 * takes one shrunken Newton step on the loss. */
#include "core/base/pool.h"
#include "core/estimators/boosting/stopping.h"
#include "core/estimators/boosting/tree.h"
#include "core/model/forest/forest.h"

enum { MAX_ROUNDS = 100000 };

typedef struct {
    int loss;
    double learning_rate, l2_regularization, max_features, subsample;
    int splitter;
    size_t max_iter, min_samples_leaf, max_bins;
    param_value quantile, max_leaf_nodes, max_depth, categorical_features, monotonic_cst, interaction_cst;
    stopping_options stopping;
} boosting_params;

static const param_spec shared_specs[] = {
    {REAL(boosting_params, learning_rate, 0.1), .range = ABOVE(0),
     .doc = "The share of each tree's values that is added."},
    {WHOLE(boosting_params, max_iter, 100), .range = BETWEEN(1, MAX_ROUNDS),
     .doc = "The most rounds. Each adds one tree or, with three classes or more, one for each."},
    {MIXED(boosting_params, max_leaf_nodes, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(2),
     .fallback = {FORM_WHOLE, .number = 31}, .doc = "The most leaves in a tree. Null sets no limit."},
    {MIXED(boosting_params, max_depth, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(1),
     .doc = "The most splits between the root and a leaf. Null sets no limit."},
    {WHOLE(boosting_params, min_samples_leaf, 20), .range = AT_LEAST(1), .doc = "The fewest rows in a leaf."},
    {REAL(boosting_params, l2_regularization, 0), .range = AT_LEAST(0),
     .doc = "The penalty on the squares of leaf values."},
    {REAL(boosting_params, max_features, 1), .range = ABOVE_UP_TO(0, 1),
     .doc = "The fraction of the columns that each split chooses among."},
    {REAL(boosting_params, subsample, 1), .range = ABOVE_UP_TO(0, 1),
     .doc = "The chance that each row has of being among those that a tree learns from."},
    {CHOICE(boosting_params, splitter, 0), .words = WORDS("best", "random"),
     .doc = "Try every threshold of a column of numbers, or one at random, which makes a smoother model."},
    {WHOLE(boosting_params, max_bins, 255), .range = BETWEEN(2, 255),
     .doc = "The most bins for a column of numbers."},
    {MIXED(boosting_params, categorical_features, FORM_WORD | FORM_LIST | FORM_NULL),
     .words = WORDS("from_dtype"), .fallback = {FORM_WORD},
     .doc = "Category columns are always split as sets. A list of names, positions or flags may only confirm "
            "which they are."},
    {MIXED(boosting_params, monotonic_cst, FORM_LIST | FORM_OBJECT | FORM_NULL), .item_forms = FORM_WHOLE,
     .range = BETWEEN(-1, 1),
     .doc = "For each feature, in order or by name: 1 if the prediction may only rise with it, -1 if only "
            "fall, else 0."},
    {MIXED(boosting_params, interaction_cst, FORM_NULL), .doc = "Only null."},
    {GROUP(boosting_params, stopping, boosting_stopping_params)},
    {RANDOM_STATE_PARAM},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {INERT("warm_start", FORM_FLAG)},
    {0},
};

static const param_spec classifier_specs[] = {
    {CHOICE(boosting_params, loss, 0), .words = WORDS("log_loss"), .doc = "What is minimised."},
    {.name = "", .storage = STORE_GROUP, .members = shared_specs},
    {CLASS_WEIGHT_PARAM},
    {0},
};

static const param_spec regressor_specs[] = {
    {CHOICE(boosting_params, loss, LOSS_SQUARED),
     .words = WORDS("squared_error", "absolute_error", "poisson", "gamma", "quantile"),
     .doc = "What is minimised. \"poisson\" and \"gamma\" model the logarithm of the mean."},
    {MIXED(boosting_params, quantile, FORM_REAL | FORM_NULL), .range = INSIDE(0, 1),
     .doc = "Which quantile the \"quantile\" loss estimates."},
    {.name = "", .storage = STORE_GROUP, .members = shared_specs},
    {0},
};

static status check_classifier(ctx *cx, const void *params) {
    return stopping_check(cx, &((const boosting_params *)params)->stopping, CLASSIFIER);
}

static status check_regressor(ctx *cx, const void *params) {
    const boosting_params *p = params;
    if (p->loss == LOSS_QUANTILE && !param_is_set(p->quantile))
        return fail_at(cx, "quantile", "The \"quantile\" loss needs \"quantile\", a number between 0 and 1.");
    return stopping_check(cx, &p->stopping, REGRESSOR);
}

static status find_feature(ctx *cx, const design *x, const char *name, const char *field, size_t *out) {
    suggestion nearest = {.typed = name};
    for (*out = 0; *out < x->count; ++*out) {
        if (text_equal(x->features[*out].name, name))
            return OK;
        suggestion_offer(&nearest, x->features[*out].name);
    }
    return fail_at(cx, field, "There is no feature \"%.80s\".%s", name, suggestion_hint(&nearest));
}

static status confirm_categories(ctx *cx, const cJSON *list, const design *x) {
    const char *field = "params.categorical_features";
    size_t position = 0;
    for (const cJSON *item = cJSON_IsArray(list) ? list->child : NULL; item; item = item->next, position++) {
        size_t j = position;
        if (cJSON_IsString(item))
            TRY(find_feature(cx, x, item->valuestring, field, &j));
        else if (!cJSON_IsBool(item))
            j = cJSON_IsNumber(item) && item->valueint == item->valuedouble ? (size_t)item->valueint
                                                                            : SIZE_MAX;
        if (j >= x->count)
            return fail_at(cx, field, "Item %zu of \"categorical_features\" is not one of the %zu features.",
                           position + 1, x->count);
        if (!cJSON_IsFalse(item) && x->features[j].kind != FEATURE_CATEGORY)
            return fail_at(cx, field,
                           "\"%.80s\" is a column of numbers. To split it as sets, upload it with "
                           "?types=%.80s:category.",
                           x->features[j].name, x->features[j].name);
    }
    return OK;
}

static status read_directions(ctx *cx, const cJSON *given, const samples *s, int8_t *out) {
    const char *field = "params.monotonic_cst";
    if (cJSON_IsArray(given) && (size_t)cJSON_GetArraySize(given) != s->x.count)
        return fail_at(
            cx, field,
            "\"monotonic_cst\" has %d items for %zu features. Give one each, or name them in an object.",
            cJSON_GetArraySize(given), s->x.count);
    size_t j = 0;
    for (const cJSON *item = given ? given->child : NULL; item; item = item->next, j++) {
        if (item->string)
            TRY(find_feature(cx, &s->x, item->string, field, &j));
        if (item->valueint && s->classes > 2)
            return fail_at(cx, field,
                           "\"monotonic_cst\" is for regression and for two classes, and there are %zu.",
                           s->classes);
        if (item->valueint && s->x.features[j].kind == FEATURE_CATEGORY)
            return fail_at(cx, field, "\"%.80s\" is a category, so it has no order to keep.",
                           s->x.features[j].name);
        out[j] = (int8_t)item->valueint;
    }
    return OK;
}

static status read_limits(ctx *cx, const boosting_params *p, const samples *s, arena *keep,
                          boosting_limits *out) {
    int8_t *directions = TRY_NEW(cx, keep, int8_t, s->x.count);
    *out = (boosting_limits){.max_leaves = (size_t)param_number_or(p->max_leaf_nodes, MAX_ROWS),
                             .max_depth = (size_t)param_number_or(p->max_depth, MAX_ROWS),
                             .min_samples_leaf = p->min_samples_leaf,
                             .l2 = p->l2_regularization,
                             .learning_rate = p->learning_rate,
                             .feature_share = p->max_features,
                             .row_share = p->subsample,
                             .random_cuts = p->splitter != 0,
                             .directions = directions};
    if (p->max_iter * score_count(s->classes) > MAX_TREES)
        return fail_at(cx, "params.max_iter",
                       "%zu rounds for %zu classes would pass the limit of %d trees. Lower \"max_iter\".",
                       p->max_iter, s->classes, MAX_TREES);
    TRY(confirm_categories(cx, p->categorical_features.json, &s->x));
    return read_directions(cx, p->monotonic_cst.json, s, directions);
}

typedef struct {
    samples samples;
    boosting_limits limits;
    boosting_loss loss;
    binned_table table;
    early_stopper stopper;
    boosting_grower *growers[POOL_MAX_WIDTH];
    arena *keep, *tmp;
    tree_set *trees;
} boosting;

static status start_scores(ctx *cx, const boosting_params *p, boosting *b, forest *out) {
    size_t rows = b->samples.x.rows.count, scores = score_count(b->samples.classes);
    loss_kind kind = b->samples.classes ? LOSS_LOG : (loss_kind)p->loss;
    b->loss = (boosting_loss){kind, kind == LOSS_QUANTILE ? p->quantile.number : 0.5, &b->samples, scores};
    b->loss.raw = TRY_NEW(cx, b->tmp, double, rows * scores);
    b->loss.probabilities = TRY_RAW(cx, b->tmp, double, scores > 1 ? rows * scores : 0);
    double *baseline = TRY_RAW(cx, b->keep, double, scores);
    TRY(loss_baseline(cx, &b->loss, b->stopper.training_rows, baseline));
    for (size_t k = 0; k < scores; k++)
        for (size_t i = 0; i < rows; i++)
            b->loss.raw[k * rows + i] = baseline[k];
    out->baseline = baseline;
    out->link = loss_link(kind);
    return OK;
}

static status refresh_block(ctx *cx, void *loss, size_t first, size_t end) {
    return loss_refresh(cx, loss, first, end - first);
}

static status grow_tree(ctx *cx, void *argument, size_t score) {
    boosting *b = argument;
    boosting_grower **grower = &b->growers[cx->slot];
    if (!*grower)
        TRY(boosting_grower_make(cx, &b->table, &b->loss, &b->limits, b->tmp, grower));
    size_t index = b->trees->count + score;
    return boosting_grow(cx, *grower, score, rng_stream(b->samples.seed, index), b->keep,
                         &b->trees->trees[index]);
}

static status run_rounds(ctx *cx, boosting *b, size_t rounds) {
    size_t scores = b->loss.scores;
    *b->trees = (tree_set){.trees = TRY_NEW(cx, b->keep, tree, rounds * scores), .impurity = IMPURITY_NONE};
    for (size_t round = 0;; round++) {
        bool stop;
        TRY(parallel_ranges(cx, scores > 1 ? b->table.rows : 0, LOSS_BLOCK, refresh_block, &b->loss));
        TRY(stopper_judge(cx, &b->stopper, &b->loss, &stop));
        if (stop || round == rounds)
            return OK;
        TRY(parallel_for(cx, scores, grow_tree, b));
        b->trees->count += scores;
        ctx_progress(cx, (double)(round + 1) / (double)rounds);
    }
}

static status boost(ctx *cx, const boosting_params *p, boosting *b, size_t rounds, forest *m) {
    TRY(start_scores(cx, p, b, m));
    TRY(binned_table_make(cx, &b->samples, b->stopper.training_rows, p->max_bins, b->tmp, &b->table));
    return run_rounds(cx, b, rounds);
}

/* Leaves only the stopper's scores: the trees are thrown away. */
static status find_rounds(ctx *cx, const boosting_params *p, boosting *b, forest *m, size_t *rounds) {
    SCRATCH(discarded, cx);
    boosting trial = *b;
    trial.keep = trial.tmp = discarded;
    TRY(boost(cx, p, &trial, p->max_iter, m));
    b->stopper = trial.stopper;
    *rounds = m->trees.count / trial.loss.scores;
    return OK;
}

/* The latest rows say most about those to come. So where they are the ones held out, a first fit only finds
 * the number of rounds, and a second learns from every row. */
static status boost_twice(ctx *cx, const boosting_params *p, const samples *all, boosting *first, forest *m) {
    size_t rounds = 0;
    ctx counting = ctx_stage(cx, 0, 0.5), refitting = ctx_stage(cx, 0.5, 1);
    TRY(ctx_adopt(cx, &counting, find_rounds(&counting, p, first, m, &rounds)));
    boosting second = *first;
    second.samples = *all;
    second.stopper = (early_stopper){.training_rows = all->x.rows.count};
    return ctx_adopt(cx, &refitting, boost(&refitting, p, &second, rounds, m));
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const boosting_params *p = params;
    forest *m = out->model;
    SCRATCH(tmp, cx);
    boosting b = {.samples = *s, .keep = keep, .tmp = tmp, .trees = &m->trees};
    TRY(read_limits(cx, p, s, tmp, &b.limits));
    TRY(stopper_start(cx, &p->stopping, p->max_iter, &b.samples, tmp, &b.stopper));
    bool holds_out_latest = s->keys.times && b.stopper.validation_scores && !s->validation;
    TRY(holds_out_latest ? boost_twice(cx, p, s, &b, m) : boost(cx, p, &b, p->max_iter, m));
    if (s->validation &&
        b.stopper.validation_scores) /* the rounds after the best would only slow the ensemble */
        m->trees.count = largest_at(b.stopper.validation_scores, b.stopper.count) * b.loss.scores;
    m->combine = (combination){COMBINE_SUM, m->trees.count, s->classes};
    size_t judged = s->validation ? 0 : b.stopper.count, validated = b.stopper.validation_scores ? judged : 0;
    const double *train = TRY_COPY(cx, keep, double, b.stopper.train_scores, judged);
    const double *validation = TRY_COPY(cx, keep, double, b.stopper.validation_scores, validated);
    TRY(record_list(cx, &out->record, "train_score", train, judged, keep));
    TRY(record_list(cx, &out->record, "validation_score", validation, validated, keep));
    return tree_set_seal(cx, &m->trees, s->x.width, keep);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const forest *m = p->model;
    const attribute *train_score = record_find(&p->record, "train_score");
    size_t scores = score_count(m->combine.classes);
    json_set_count(fitted, "n_iter", m->trees.count / scores);
    json_set_count(fitted, "n_trees_per_iteration", scores);
    json_set_flag(fitted, "do_early_stopping", train_score && train_score->count > 0);
    return json_set_reals(cx, fitted, "baseline_prediction", m->baseline, m->baseline ? scores : 0);
}

static scorer purpose(const void *params) {
    const boosting_params *p = params;
    if (p->loss == LOSS_QUANTILE)
        return (scorer){METRIC_PINBALL, p->quantile.number};
    return scorer_of(p->loss == LOSS_POISSON ? METRIC_POISSON_DEVIANCE
                     : p->loss == LOSS_GAMMA ? METRIC_GAMMA_DEVIANCE
                                             : METRIC_R2);
}

#define BOOSTING_TAGS (TAKES_MISSING | TAKES_CATEGORIES | RANDOMISED)
#define BOOSTING_DIFFERENCES                                                                                 \
    "A category may have any number of levels. Past 255, those with under 10 rows count as gaps, and a "     \
    "split on the rest must beat chance. Of equally good splits it takes the first, and it makes none that " \
    "gains nothing; scikit-learn follows its rounding errors there, and later trees then differ too. Early " \
    "stopping holds out other rows; if those are the latest, it then fits that many rounds to all the "      \
    "rows. `subsample` and `splitter` are additions, and `interaction_cst` is refused."
#define BOOSTING                                                                                             \
    .form = &forest_form, .params_size = sizeof(boosting_params), .fit = fit, .describe = describe

const estimator hist_gradient_boosting_classifier_estimator = {
    .name = "HistGradientBoostingClassifier",
    .summary = "Small trees that each correct the last: the classifier that most tables want.",
    .differences = BOOSTING_DIFFERENCES,
    .kind = CLASSIFIER,
    .tags = BOOSTING_TAGS | HAS_PROBABILITIES,
    .params = classifier_specs,
    .check = check_classifier,
    BOOSTING,
};

const estimator hist_gradient_boosting_regressor_estimator = {
    .name = "HistGradientBoostingRegressor",
    .summary = "Small trees that each correct the last: the regressor that most tables want.",
    .differences = BOOSTING_DIFFERENCES " The absolute and quantile losses also learn when the target's "
                                        "quantile is its least value, as when it is mostly zeros.",
    .kind = REGRESSOR,
    .tags = BOOSTING_TAGS,
    .params = regressor_specs,
    .check = check_regressor,
    .purpose = purpose,
    BOOSTING,
};
