/* One recipe's scores as it is given more and more of each fold's training rows. */
#include "core/base/random.h"
#include "core/math/sort.h"
#include "core/selection/validation.h"

enum { MAX_SIZES = 1000 };

/* How far the top rows' class counts or mean target may be from the fold's, in standard errors of a random
 * draw. Less would catch milder sorting, and depart from scikit-learn on more tables that are not sorted. */
static const double MOST_STANDARD_ERRORS = 4.5;

typedef struct {
    validation_options validation;
    param_value train_sizes, shuffle;
    size_t random_state;
} curve_options;

static const param_spec specs[] = {
    {ANALYSIS_KIND_PARAM("learning_curve")},
    {GROUP(curve_options, validation, validation_params)},
    {MIXED(curve_options, train_sizes, FORM_LIST | FORM_NULL), .item_forms = FORM_REAL, .range = ABOVE(0),
     .doc = "Shares of a fold's training rows, or numbers of rows if any is above 1. By default five shares "
            "from 0.1 to 1."},
    {MIXED(curve_options, shuffle, FORM_FLAG | FORM_NULL),
     .doc =
         "Take a fold's training rows at random rather than from the top. By default, only if the top rows "
         "are plainly unlike the rest and the folds do not run forward in time."},
    {WHOLE(curve_options, random_state, 0), .range = BETWEEN(0, UINT32_MAX),
     .doc = "The seed of that shuffle."},
    {0},
};

typedef struct {
    curve_options options;
    validation validation;
    size_t count;
    double *sizes; /* in rows, ascending */
} curve;

static status read_sizes(ctx *cx, arena *keep, curve *c) {
    static const double usual[] = {0.1, 0.325, 0.55, 0.775, 1};
    const cJSON *given = c->options.train_sizes.json, *item;
    bool listed = param_is_set(c->options.train_sizes);
    c->count = listed ? (size_t)cJSON_GetArraySize(given) : COUNT_OF(usual);
    if (c->count == 0 || c->count > MAX_SIZES)
        return fail_at(cx, "train_sizes", "\"train_sizes\" must list from 1 to %d sizes.", MAX_SIZES);
    double *size = c->sizes = TRY_RAW(cx, keep, double, c->count);
    if (!listed)
        memcpy(c->sizes, usual, sizeof usual);
    cJSON_ArrayForEach(item, given)
        *size++ = item->valuedouble;
    return sort_reals(cx, c->sizes, NULL, c->count);
}

/* As in scikit-learn, shares are of the first fold's training rows. */
static status count_rows(ctx *cx, curve *c) {
    SCRATCH(tmp, cx);
    split first;
    TRY(folds_split(cx, &c->validation.folds, 0, tmp, &first));
    double most = (double)first.train.count;
    bool shares = c->sizes[c->count - 1] <= 1;
    size_t distinct = 0;
    for (size_t i = 0; i < c->count; i++) {
        double rows = shares ? fmax(floor(c->sizes[i] * most), 1) : c->sizes[i];
        if (rows > most || !number_is_whole(rows))
            return fail_at(
                cx, "train_sizes",
                "\"train_sizes\" must be all shares up to 1, or all whole numbers of rows up to the "
                "%zu that a fold trains on; %s is neither.",
                first.train.count, NUMBER_TEXT(c->sizes[i]));
        if (distinct == 0 || rows != c->sizes[distinct - 1])
            c->sizes[distinct++] = rows;
    }
    c->count = distinct;
    return OK;
}

static status prepare(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    curve *c = *plan = TRY_NEW(cx, keep, curve, 1);
    cJSON *inner;
    TRY(params_parse(cx, specs, request, keep, &c->options));
    TRY(training_request_copy(cx, request, keep, &inner));
    TRY(validation_prepare(cx, inner, &c->options.validation, ALL_ROWS, data, keep, &c->validation));
    TRY(read_sizes(cx, keep, c));
    TRY(count_rows(cx, c));
    return experiment_check_size(cx, c->count, &c->validation.folds, "train_sizes");
}

/* Whether a sum over `taken` of `rows` values, which have this variance, is too far from what is expected. */
static bool is_beyond_chance(double excess, double variance, double taken, double rows) {
    return taken < rows &&
           excess > MOST_STANDARD_ERRORS * sqrt(variance * taken * (rows - taken) / (rows - 1));
}

static bool top_classes_differ(const curve *c, row_set train) {
    const problem *p = &c->validation.training.problem;
    double all[MAX_CLASSES] = {0}, top[MAX_CLASSES] = {0}, rows = (double)train.count;
    for (size_t i = 0; i < train.count; i++)
        all[(size_t)p->y[row_at(train, i)]]++;
    for (size_t point = 0, i = 0; point < c->count; point++) {
        double taken = fmin(c->sizes[point], rows);
        for (; i < (size_t)taken; i++)
            top[(size_t)p->y[row_at(train, i)]]++;
        for (size_t k = 0; k < labels_count(&p->classes); k++) {
            double share = all[k] / rows;
            double excess = fabs(top[k] - share * taken) - 1; /* one row of a rare class proves nothing */
            if ((top[k] == taken && share < 1) || is_beyond_chance(excess, share * (1 - share), taken, rows))
                return true;
        }
    }
    return false;
}

static bool top_mean_differs(const curve *c, row_set train) {
    const double *y = c->validation.training.problem.y;
    double rows = (double)train.count, mean = 0, variance = 0, excess = 0;
    for (size_t i = 0; i < train.count; i++)
        mean += y[row_at(train, i)] / rows;
    for (size_t i = 0; i < train.count; i++)
        variance += pow(y[row_at(train, i)] - mean, 2) / rows;
    for (size_t point = 0, i = 0; point < c->count; point++) {
        double taken = fmin(c->sizes[point], rows);
        for (; i < (size_t)taken; i++)
            excess += y[row_at(train, i)] - mean;
        if (is_beyond_chance(fabs(excess), variance, taken, rows))
            return true;
    }
    return false;
}

/* Unasked, the top rows are kept wherever they will do, since they give scikit-learn's values. */
static status decide_shuffle(ctx *cx, const curve *c, bool *shuffle) {
    const validation *v = &c->validation;
    *shuffle = param_is_set(c->options.shuffle) && c->options.shuffle.number != 0;
    if (param_is_set(c->options.shuffle) || v->folds.keys.times)
        return OK;
    for (size_t fold = 0; !*shuffle && fold < v->folds.count; fold++) {
        SCRATCH(tmp, cx);
        split s;
        TRY(ctx_poll(cx));
        TRY(folds_split(cx, &v->folds, fold, tmp, &s));
        *shuffle =
            (v->training.problem.task == CLASSIFIER ? top_classes_differ : top_mean_differs)(c, s.train);
    }
    return OK;
}

/* Spreads each class evenly through `order`, so that any number of top rows has the classes' shares. */
static status interleave_classes(ctx *cx, const double *y, uint32_t *order, size_t count) {
    SCRATCH(tmp, cx);
    double all[MAX_CLASSES] = {0}, placed[MAX_CLASSES] = {0}, *places = TRY_RAW(cx, tmp, double, count);
    for (size_t i = 0; i < count; i++)
        all[(size_t)y[order[i]]]++;
    for (size_t i = 0; i < count; i++)
        places[i] = placed[(size_t)y[order[i]]]++ / all[(size_t)y[order[i]]];
    return sort_reals(cx, places, order, count);
}

static status shuffle_splits(ctx *cx, const curve *c, arena *keep, const split **out) {
    const folds *f = &c->validation.folds;
    split *splits = TRY_RAW(cx, keep, split, f->count);
    const problem *p = &c->validation.training.problem;
    /* "shuffle": true is scikit-learn's, which does not stratify. */
    bool stratified = p->task == CLASSIFIER && f->plan.stratified && !param_is_set(c->options.shuffle);
    twister random;
    twister_seed(&random, (uint32_t)c->options.random_state);
    for (size_t fold = 0; fold < f->count; fold++) {
        TRY(ctx_poll(cx));
        TRY(folds_split(cx, f, fold, keep, &splits[fold]));
        row_set *train = &splits[fold].train;
        uint32_t *order = TRY_RAW(cx, keep, uint32_t, train->count);
        for (size_t i = 0; i < train->count; i++)
            order[i] = (uint32_t)row_at(*train, i);
        twister_shuffle(&random, order, train->count);
        if (stratified)
            TRY(interleave_classes(cx, p->y, order, train->count));
        *train = (row_set){.index = order, .count = train->count};
    }
    *out = splits;
    return OK;
}

static void describe_points(ctx *cx, const experiment *e, cJSON *into) {
    cJSON *points = json_set(into, "points", cJSON_CreateArray());
    for (const contender *t = e->contenders; t < e->contenders + e->count; t++) {
        cJSON *point = json_append(points, cJSON_CreateObject());
        json_set_count(point, "train_rows", t->train_rows);
        contender_describe(e, t, point);
        contender_warn_undefined(cx, e, t);
        if (t->error)
            ctx_warn(cx, "point_failed", "The point at %zu rows has no scores; its \"error\" says why.%s",
                     t->train_rows, e->splits ? "" : " If the table is sorted, set \"shuffle\": true.");
    }
}

static status run(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    const curve *c = plan;
    const validation *v = &c->validation;
    SCRATCH(tmp, cx);
    cJSON *result = validation_start_result("learning_curve", v, out);
    recipe chosen;
    TRY(validation_recipe(cx, v, tmp, &chosen, result));
    experiment e = {
        &v->training.problem,    &v->folds, TRY_NEW(cx, tmp, contender, c->count), c->count, v->scoring,
                                                    .solves_threshold = true};
    for (size_t i = 0; i < c->count; i++)
        e.contenders[i] = (contender){.recipe = chosen, .train_rows = (size_t)c->sizes[i]};
    bool shuffle;
    TRY(decide_shuffle(cx, c, &shuffle));
    json_set_flag(result, "shuffle", shuffle);
    if (shuffle)
        TRY(shuffle_splits(cx, c, tmp, &e.splits));
    TRY(experiment_run(cx, &e, tmp));
    describe_points(cx, &e, result);
    analysis_add_warnings(cx, result);
    return OK;
}

const job_kind learning_curve_analysis = {
    .name = "learning_curve",
    .summary = "Cross-validated scores for growing numbers of training rows.",
    .params = specs,
    .prepare = prepare,
    .run = run,
};
