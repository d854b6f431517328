/* One recipe's scores as it is given more and more of each fold's training rows. */
#include "core/base/random.h"
#include "core/math/sort.h"
#include "core/selection/validation.h"

enum { MAX_SIZES = 1000 };

typedef struct {
    validation_options validation;
    param_value train_sizes;
    bool shuffle;
    size_t random_state;
} curve_options;

static const param_spec specs[] = {
    {ANALYSIS_KIND_PARAM("learning_curve")},
    {GROUP(curve_options, validation, validation_params)},
    {MIXED(curve_options, train_sizes, FORM_LIST | FORM_NULL), .item_forms = FORM_REAL, .range = ABOVE(0),
     .doc = "Shares of a fold's training rows, or numbers of rows if any is above 1. By default five shares "
            "from 0.1 to 1."},
    {FLAG(curve_options, shuffle, false),
     .doc = "Take a fold's training rows at random rather than from the top. Set it for a sorted table."},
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

static status shuffle_splits(ctx *cx, const curve *c, arena *keep, const split **out) {
    const folds *f = &c->validation.folds;
    split *splits = TRY_RAW(cx, keep, split, f->count);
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
    if (c->options.shuffle)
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
