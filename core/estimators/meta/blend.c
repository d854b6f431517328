/* A blend: every candidate is fitted once for each fold, and stops early on that fold's test rows. Greedy
 * selection weighs the candidates by those rows, and the folds' own models are kept and averaged, so nothing
 * is fitted twice (Erickson and others, 2020, "AutoGluon-Tabular"). A classifier's mean is then calibrated by
 * one temperature. */
#include "core/estimators/meta/blend.h"

#include "core/base/clock.h"
#include "core/base/fit_loop.h"
#include "core/learn/calibration_fit.h"

/* The first heat has enough folds to test this many rows, or half of the folds. A candidate that gets no
 * weight there is dropped if its loss is worse than the best by HOPELESS / sqrt(the rows tested), which is a
 * few times the noise in a ratio of losses. Lower values save time, and drop some that would have helped. */
enum { FIRST_HEAT_ROWS = 1000 };
static const double HOPELESS = 3;

/* With fewer rows, a temperature would be mostly noise. */
enum { FEWEST_CALIBRATED_ROWS = 100 };

typedef struct {
    member_list estimators;
    param_value cv, fitted_folds, max_row_microseconds;
    const char *scoring;
} blend_params;

static const param_spec specs[] = {
    {MEMBERS_PARAM(blend_params)},
    {CV_PARAM(blend_params)},
    {MIXED(blend_params, fitted_folds, FORM_WHOLE | FORM_NULL), .range = BETWEEN(1, 100),
     .doc = "Use only this many of the folds, to save time on a large table. Null uses all."},
    {TEXT(blend_params, scoring),
     .doc = "The metric that the weights are chosen by. Null means log loss or squared error."},
    {MIXED(blend_params, max_row_microseconds, FORM_REAL | FORM_NULL), .range = BETWEEN(0, 1e9),
     .doc = "Leave out members that would take a row's prediction past about this time, as estimated from "
            "their size. Null sets no limit."},
    {RANDOM_STATE_PARAM},
    {0},
};

static status find_scorer(ctx *cx, const blend_params *p, bool for_classes, scorer *out) {
    return scorer_find(cx, p->scoring, scorer_of(for_classes ? METRIC_LOG_LOSS : METRIC_MSE), out);
}

static status check(ctx *cx, const blend_params *p, estimator_kind kind) {
    TRY(find_scorer(cx, p, kind == CLASSIFIER, &(scorer){0}));
    return member_list_check(cx, p->estimators, kind, kind == CLASSIFIER);
}

static status check_classifier(ctx *cx, const void *params) {
    return check(cx, params, CLASSIFIER);
}

static status check_regressor(ctx *cx, const void *params) {
    return check(cx, params, REGRESSOR);
}

/* The models of forward folds never see the latest rows, so the chosen candidates are fitted again to all. */
static bool refits(const blend *b) {
    return b->samples->keys.times;
}

static void release_candidate(void *c) {
    arena_free(&((candidate *)c)->memory);
    warnings_free(&((candidate *)c)->warnings);
}

static status start_candidates(ctx *cx, member_list list, arena *tmp, blend *b) {
    size_t size = b->cv.tested.x.rows.count * output_width(&b->format);
    b->count = list.count;
    b->candidates = TRY_NEW(cx, tmp, candidate, list.count);
    b->blended = TRY_RAW(cx, tmp, double, size);
    for (size_t i = 0; i < list.count; i++) {
        candidate *c = &b->candidates[i];
        *c = (candidate){&list.items[i], arena_make(cx->budget), {.lock = PTHREAD_MUTEX_INITIALIZER}};
        TRY(arena_defer(cx, tmp, release_candidate, c));
        c->fits = TRY_NEW(cx, tmp, fold_fit, b->cv.count);
        c->outputs = TRY_RAW(cx, tmp, double, size);
    }
    return OK;
}

/* Some candidates, on the folds from `first` up to `end`. */
typedef struct {
    blend *blend;
    candidate *running[MAX_LISTED_MEMBERS];
    size_t count, first, end;
} heat;

static candidate *candidate_of(const heat *h, size_t task) {
    return h->running[task / (h->end - h->first)];
}

static size_t fold_of(const heat *h, size_t task) {
    return h->first + task % (h->end - h->first);
}

/* A candidate that does not suit the table is only marked. Any other failure ends the whole fit. */
static status fit_fold(ctx *cx, void *argument, size_t task) {
    const heat *h = argument;
    const blend *b = h->blend;
    candidate *c = candidate_of(h, task);
    size_t fold = fold_of(h, task);
    fold_fit *fit = &c->fits[fold];
    WARNINGS(warnings);
    ctx own = ctx_stage(cx, 0, 0);
    own.warnings = &warnings;
    double start = clock_seconds();
    status result =
        member_fit_fold(&own, c->config, b->samples, &b->cv, fold, true, &c->memory, &fit->member);
    fit->seconds = clock_seconds() - start;
    if (result == OK)
        result = member_predict_fold(&own, &fit->member, &b->cv, fold, c->outputs);
    if (result == E_INVALID || result == E_NUMERIC)
        fit->error = own.error;
    else
        TRY(ctx_adopt(cx, &own, result));
    cJSON *items = json_move(&warnings.items);
    fit->warnings = items;
    return items ? json_keep(cx, &c->memory, items) : OK;
}

static status persist_member(archive *ar, const blend *b, member *m) {
    SCRATCH(tmp, ar->cx);
    table columns;
    TRY(design_columns(ar->cx, &b->samples->x, tmp, &columns));
    ar->columns = &columns;
    ar->classes = b->samples->classes;
    composite only = {{.count = 1}, m};
    TRY(composite_persist_members(ar, &only));
    ar->columns = NULL;
    *m = only.members[0];
    return archive_require(ar, only.combine.count == 1, "the number of members");
}

static status persist_fold(archive *ar, void *argument, size_t task) {
    const heat *h = argument;
    const blend *b = h->blend;
    candidate *c = candidate_of(h, task);
    size_t fold = fold_of(h, task), width = output_width(&b->format);
    fold_fit *fit = &c->fits[fold];
    ar->keep = &c->memory;
    /* Rounding on another kind of processor could, rarely, have picked other candidates for this heat. */
    size_t own = (size_t)(c - b->candidates), sent = own;
    TRY(archive_size(ar, &sent, b->count));
    TRY(archive_require(ar, sent == own, "a fit's candidate"));
    TRY(archive_real(ar, &fit->seconds));
    TRY(archive_warnings(ar, &fit->warnings));
    TRY(archive_failure(ar, &fit->error));
    if (fit->error.code != OK)
        return OK;
    TRY(persist_member(ar, b, &fit->member));
    size_t first = b->cv.starts[fold], rows = b->cv.starts[fold + 1] - first;
    return archive_bytes(ar, c->outputs + first * width, rows * width * sizeof(double));
}

static void gather_warnings(const heat *h, candidate *c) {
    const cJSON *item;
    for (size_t fold = h->first; fold < h->end; fold++)
        cJSON_ArrayForEach(item, c->fits[fold].warnings)
            ctx_warn(&(ctx){.warnings = &c->warnings}, json_text(item, "code"), "%s",
                     json_text(item, "message"));
}

static status run_heat(ctx *cx, heat *h) {
    blend *b = h->blend;
    ctx stage = ctx_stage(cx, (double)h->first / (double)b->cv.count, (double)h->end / (double)b->cv.count);
    fit_loop fits = {h->count * (h->end - h->first), fit_fold, h, persist_fold};
    TRY(ctx_adopt(cx, &stage, fit_loop_run(&stage, &fits)));
    for (size_t i = 0; i < h->count; i++) {
        candidate *c = h->running[i];
        gather_warnings(h, c);
        c->fitted = candidate_error(b, c) ? 0 : h->end;
        size_t cost = 0;
        for (size_t fold = 0; fold < c->fitted; fold++)
            cost += member_row_cost(&c->fits[fold].member);
        c->row_cost = c->fitted ? cost * (refits(b) ? 1 : b->cv.count) / c->fitted : 0;
    }
    return blend_select(cx, b, h->end);
}

static status compare(ctx *cx, blend *b) {
    /* The first forward fold learns from few rows, so it is no ground for dropping a candidate. */
    heat h = {b, .count = b->count, .end = refits(b) ? b->cv.count : 1};
    while (2 * h.end < b->cv.count && b->cv.starts[h.end] < FIRST_HEAT_ROWS)
        h.end++;
    for (size_t i = 0; i < b->count; i++)
        h.running[i] = &b->candidates[i];
    TRY(run_heat(cx, &h));
    if (h.end == b->cv.count)
        return OK;
    double least = INFINITY;
    for (size_t i = 0; i < b->count; i++)
        least = fmin(least, b->candidates[i].loss);
    double bar = least + fabs(least) * HOPELESS / sqrt((double)b->cv.starts[h.end]);
    h = (heat){b, .first = h.end, .end = b->cv.count};
    for (candidate *c = b->candidates; c < b->candidates + b->count; c++)
        if (c->fitted && (c->weight > 0 || c->loss <= bar))
            h.running[h.count++] = c;
    return run_heat(cx, &h);
}

static status refit(ctx *cx, void *argument, size_t index) {
    const blend *b = argument;
    candidate *c = &b->candidates[index];
    if (c->weight == 0)
        return OK;
    arena_free(&c->memory);
    c->memory = arena_make(cx->budget);
    ctx own = ctx_stage(cx, 0, 0);
    own.warnings = &c->warnings;
    return ctx_adopt(cx, &own,
                     member_fit(&own, c->config, b->samples, NULL, 0, &c->memory, &c->fits->member));
}

static status gather_members(ctx *cx, blend *b, arena *keep, composite *out) {
    size_t copies = refits(b) ? 1 : b->cv.count, count = 0;
    if (refits(b))
        TRY(parallel_for(cx, b->count, refit, b));
    double *weights = TRY_RAW(cx, keep, double, b->count * copies);
    out->members = TRY_RAW(cx, keep, member, b->count * copies);
    for (candidate *c = b->candidates; c < b->candidates + b->count; c++) {
        for (size_t fold = 0; c->weight > 0 && fold < copies; fold++, count++) {
            out->members[count] = c->fits[fold].member;
            weights[count] = c->weight / (double)copies;
        }
        if (c->weight > 0)
            arena_absorb(keep, &c->memory);
    }
    out->combine = (combination){COMBINE_MEAN, count, b->samples->classes, weights};
    return OK;
}

/* The tested rows, with no weight for those whose fold learnt from no row of their class. Such a row is
 * always a confident mistake, which would flatten the probabilities of a model that does know the class. */
static status rows_to_calibrate_on(ctx *cx, const blend *b, arena *keep, samples *out, size_t *count) {
    *out = b->cv.tested;
    *count = 0;
    double *weights = TRY_RAW(cx, keep, double, out->x.rows.count);
    for (size_t fold = 0; fold < b->cv.count; fold++) {
        bool *learnt = TRY_NEW(cx, keep, bool, out->classes);
        row_set train = b->cv.splits[fold].train;
        for (size_t i = 0; i < train.count; i++)
            learnt[(size_t)b->samples->y[row_at(train, i)]] = true;
        for (size_t i = b->cv.starts[fold]; i < b->cv.starts[fold + 1]; i++) {
            weights[i] = learnt[(size_t)out->y[i]] ? sample_weight(out, i) : 0;
            *count += weights[i] > 0;
        }
    }
    out->weights = weights;
    return OK;
}

/* Makes the mean the one member of a new composite, where it can have a calibration. */
static status calibrate(ctx *cx, blend *b, arena *keep, predictor *out) {
    SCRATCH(tmp, cx);
    samples judged;
    size_t classes = b->samples->classes, count;
    TRY(rows_to_calibrate_on(cx, b, tmp, &judged, &count));
    if (count < FEWEST_CALIBRATED_ROWS)
        return OK;
    uint32_t *all = TRY_RAW(cx, keep, uint32_t, classes);
    for (uint32_t k = 0; k < classes; k++)
        all[k] = k;
    member *mean = TRY_NEW(cx, keep, member, 1);
    mean->predictor =
        (predictor){&composite_form, out->model, out->tags, out->width, classes, classes, all, out->record};
    mean->calibration = (calibration){CALIBRATE_TEMPERATURE, .of_probabilities = true};
    TRY(calibration_fit(cx, &judged, b->blended, keep, &mean->calibration));
    calibration_apply(&mean->calibration, b->blended, b->cv.tested.x.rows.count, classes);
    TRY(predictor_start(cx, &composite_form, keep, out));
    *(composite *)out->model = (composite){{COMBINE_MEAN, 1, classes}, mean};
    return record_number(cx, &out->record, "temperature", 1 / mean->calibration.power, keep);
}

static status report(ctx *cx, blend *b, fit_report *out) {
    size_t rows = b->samples->x.rows.count, width = output_width(&b->format);
    out->out_of_fold = TRY_RAW(cx, out->memory, double, rows * width);
    for (size_t i = 0; i < rows * width; i++)
        out->out_of_fold[i] = NAN;
    for (size_t fold = 0; fold < b->cv.count; fold++)
        for (size_t i = 0; i < b->cv.splits[fold].test.count; i++)
            memcpy(out->out_of_fold + row_at(b->cv.splits[fold].test, i) * width,
                   b->blended + (b->cv.starts[fold] + i) * width, width * sizeof(double));
    return blend_describe(cx, b, out->document);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const blend_params *p = params;
    SCRATCH(tmp, cx);
    blend b = {s, .format = {.positive = s->positive, .probabilities = s->classes > 0},
               .most_row_cost = (size_t)(1000 * param_number_or(p->max_row_microseconds, 1e12))};
    if (s->classes)
        b.format.classes = *s->labels;
    member_list list;
    TRY(find_scorer(cx, p, s->classes > 0, &b.scoring));
    TRY(member_list_or_default(cx, p->estimators, s->classes > 0, tmp, &list));
    TRY(cross_validation_plan(cx, s, most_folds(p->cv), (size_t)param_number_or(p->fitted_folds, MAX_ROWS),
                              tmp, &b.cv));
    TRY(blend_restore_targets(cx, &b, tmp));
    TRY(start_candidates(cx, list, tmp, &b));
    TRY(compare(cx, &b));
    TRY(gather_members(cx, &b, keep, out->model));
    if (s->classes)
        TRY(calibrate(cx, &b, keep, out));
    double *weights = TRY_RAW(cx, keep, double, b.count);
    for (size_t i = 0; i < b.count; i++)
        weights[i] = b.candidates[i].weight;
    TRY(record_list(cx, &out->record, "weights", weights, b.count, keep));
    TRY(record_number(cx, &out->record, "row_microseconds", (double)predictor_row_cost(out, 0) / 1000, keep));
    return s->report ? report(cx, &b, s->report) : OK;
}

#define BLEND                                                                                                \
    .form = &composite_form, .params = specs, .params_size = sizeof(blend_params), .fit = fit,               \
    .differences = "It is not in scikit-learn. It is what a request with no `estimator` trains."

const estimator blend_classifier_estimator = {
    .name = "BlendClassifier",
    .summary = "Cross-validates several classifiers, and keeps the calibrated mean that does best.",
    .kind = CLASSIFIER,
    .tags = PIPELINE_MEMBER_TAGS | HAS_PROBABILITIES,
    .check = check_classifier,
    BLEND,
};

const estimator blend_regressor_estimator = {
    .name = "BlendRegressor",
    .summary = "Cross-validates several regressors, and keeps the weighted mean that does best.",
    .kind = REGRESSOR,
    .tags = PIPELINE_MEMBER_TAGS,
    .check = check_regressor,
    BLEND,
};
