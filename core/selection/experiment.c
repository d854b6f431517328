#include "core/selection/experiment.h"

#include "core/base/clock.h"
#include "core/base/fit_loop.h"
#include "core/pipeline/out_of_fold.h"

static const char *const side_names[SIDES] = {"train", "test"};

/* Scores this close tie; errors, if they are this close in units of the target's spread. */
static const double TIE = 1e-9;

status experiment_check_size(ctx *cx, size_t contenders, const folds *f, const char *field) {
    if (size_product(contenders, f->count) > MAX_FITS)
        return fail_at(cx, field, "%zu settings on %zu folds is more than %d fits. Use fewer of either.",
                       contenders, f->count, MAX_FITS);
    return OK;
}

/* Contenders that share a fold's steps, and whose fits may help each other. They are kept short so that there
 * are tasks for many threads. */
enum { LONGEST_SERIES = 10, SERIES_LOOKED_BACK = 64 };

typedef struct {
    size_t count;
    contender *members[LONGEST_SERIES];
} series;

typedef struct {
    const experiment *experiment;
    series *series;
    size_t count;
    arena *keep;
} running;

static bool same_steps(step_list a, step_list b) {
    for (size_t i = 0; i < MIN(a.count, b.count); i++) {
        const step_config *x = &a.items[i], *y = &b.items[i];
        if (x->step != y->step || !cJSON_Compare(x->in_effect, y->in_effect, true) ||
            (x->columns != y->columns && !cJSON_Compare(x->columns, y->columns, true)))
            return false;
    }
    return a.count == b.count;
}

static bool can_join(const series *s, const contender *t) {
    const contender *first = s->members[0];
    const learner_config *a = &first->recipe.learner, *b = &t->recipe.learner;
    if (s->count == LONGEST_SERIES || a->estimator != b->estimator || !a->estimator->series_param ||
        first->train_rows != t->train_rows)
        return false;
    for (const cJSON *value = a->in_effect->child; value; value = value->next)
        if (!text_equal(value->string, a->estimator->series_param) &&
            !cJSON_Compare(value, json_get(b->in_effect, value->string), true))
            return false;
    return same_steps(first->recipe.steps, t->recipe.steps);
}

static void join_series(running *r, contender *t) {
    size_t at = r->count - MIN(r->count, SERIES_LOOKED_BACK);
    while (at < r->count && !can_join(&r->series[at], t))
        at++;
    r->count += at == r->count;
    r->series[at].members[r->series[at].count++] = t;
}

/* One fold, with everything fitted but the learner. */
typedef struct {
    row_set parts[SIDES];
    pipeline pipeline;
    learner_input input;
    fit_series shared;
    double seconds;
} ready_fold;

static status prepare_fold(ctx *cx, const experiment *e, const contender *t, size_t fold, arena *keep,
                           ready_fold *out) {
    split s;
    if (e->splits)
        s = e->splits[fold];
    else
        TRY(folds_split(cx, e->folds, fold, keep, &s));
    *out = (ready_fold){.parts = {t->train_rows ? rows_slice(s.train, 0, t->train_rows) : s.train, s.test},
                        .shared = {keep}};
    double start = clock_seconds();
    TRY(pipeline_prepare(cx, &t->recipe, e->problem, out->parts[ON_TRAIN], keep, keep, &out->pipeline,
                         &out->input));
    out->seconds = clock_seconds() - start;
    return OK;
}

static status score_fold(ctx *cx, const experiment *e, const contender *t, ready_fold *f, fold_score *out) {
    SCRATCH(tmp, cx);
    const problem *p = e->problem;
    pipeline fitted = f->pipeline;
    double start = clock_seconds();
    TRY(pipeline_learn(cx, &t->recipe, p, &f->input, &f->shared, tmp, &fitted));
    if (e->solves_threshold)
        TRY(out_of_fold_set_threshold(cx, &t->recipe, p, f->parts[ON_TRAIN], tmp, &(outcomes){0},
                                      &fitted.format));
    out->fit_seconds = f->seconds + clock_seconds() - start;

    outcomes results[SIDES];
    size_t first = e->test_only ? ON_TEST : ON_TRAIN;
    TRY(pipeline_score(cx, &fitted, p->data, p->y, f->parts + first, SIDES - first, tmp, results + first));
    for (size_t side = first; side < SIDES; side++) {
        out->rows[side] = f->parts[side].count;
        TRY(outcomes_weigh(cx, &results[side], f->parts[side], p->weights, p->data->rows, tmp));
        TRY(metrics_compute(cx, &results[side], &out->metrics[side]));
        TRY(metrics_add(cx, &results[side], e->scoring, &out->metrics[side]));
    }
    return OK;
}

/* Keeps the error and the warnings of a fit that was made with `fitting`. Only cancellation is passed on. */
static status record_ending(ctx *cx, const ctx *fitting, status ending, arena *keep, fold_score *score) {
    TRY(ctx_poll(cx));
    if (ending != OK)
        score->error = TRY_COPY(cx, keep, failure, &fitting->error, 1);
    if (!fitting->warnings->items)
        return OK;
    cJSON *items = warnings_take(fitting->warnings);
    TRY(json_keep(cx, keep, items));
    score->warnings = items;
    return OK;
}

static status run_series(ctx *cx, void *argument, size_t index) {
    const running *r = argument;
    const experiment *e = r->experiment;
    const series *s = &r->series[index / e->folds->count];
    size_t fold = index % e->folds->count;
    SCRATCH(tmp, cx);
    WARNINGS(of_steps);
    ctx preparing = ctx_stage(cx, 0, 0);
    preparing.warnings = &of_steps;
    preparing.sharer = NULL;
    ready_fold ready;
    status prepared = prepare_fold(&preparing, e, s->members[0], fold, tmp, &ready);
    for (size_t i = 0; i < s->count; i++) {
        WARNINGS(own);
        own.items = cJSON_Duplicate(of_steps.items, true);
        ctx fitting = preparing;
        fitting.warnings = &own;
        fold_score *score = &s->members[i]->scores[fold];
        *score = (fold_score){0};
        status ending = prepared == OK ? score_fold(&fitting, e, s->members[i], &ready, score) : prepared;
        TRY(record_ending(cx, &fitting, ending, r->keep, score));
    }
    return OK;
}

static const failure *memory_failure(const series *s, size_t fold, bool only_passing) {
    for (size_t i = 0; i < s->count; i++) {
        const failure *error = s->members[i]->scores[fold].error;
        if (!s->members[i]->error && error && error->code == E_MEMORY && !(only_passing && error->never_fits))
            return error;
    }
    return NULL;
}

static const failure *series_memory_failure(void *argument, size_t index) {
    const running *r = argument;
    size_t count = r->experiment->folds->count;
    return memory_failure(&r->series[index / count], index % count, false);
}

static status persist_score(archive *ar, const experiment *e, fold_score *score) {
    for (size_t side = 0; side < SIDES; side++) {
        metric_set *set = &score->metrics[side];
        set->for_classes = e->problem->task == CLASSIFIER;
        set->requested = e->scoring;
        TRY(archive_bytes(ar, set->values, sizeof set->values));
        TRY(archive_size(ar, &score->rows[side], e->problem->data->rows));
    }
    TRY(archive_real(ar, &score->fit_seconds));
    failure error = score->error ? *score->error : (failure){OK};
    TRY(archive_failure(ar, &error));
    if (ar->loading)
        score->error = error.code == OK ? NULL : TRY_COPY(ar->cx, ar->keep, failure, &error, 1);
    return archive_warnings(ar, &score->warnings);
}

static status persist_series(archive *ar, void *argument, size_t index) {
    const running *r = argument;
    size_t count = r->experiment->folds->count;
    const series *s = &r->series[index / count];
    for (size_t i = 0; i < s->count; i++)
        TRY(persist_score(ar, r->experiment, &s->members[i]->scores[index % count]));
    return OK;
}

/* A series that ran out of memory beside the others gets a second chance alone. A candidate counts as failed
 * only if it can never fit. Any other shortage fails the attempt, or the winner would depend on other work.
 */
static status settle(ctx *cx, running *r, size_t index) {
    const series *s = &r->series[index];
    size_t count = r->experiment->folds->count;
    for (size_t fold = 0; fold < count; fold++) {
        if (memory_failure(s, fold, false))
            TRY(run_series(cx, r, index * count + fold));
        const failure *shortage = memory_failure(s, fold, true);
        if (shortage) {
            cx->error = *shortage;
            return E_MEMORY;
        }
        for (size_t i = 0; i < s->count; i++)
            if (!s->members[i]->error)
                s->members[i]->error = s->members[i]->scores[fold].error;
    }
    return OK;
}

status experiment_run(ctx *cx, const experiment *e, arena *keep) {
    running r = {e, TRY_NEW(cx, keep, series, e->count), .keep = keep};
    for (contender *t = e->contenders; t < e->contenders + e->count; t++) {
        t->scores = TRY_NEW(cx, keep, fold_score, e->folds->count);
        if (!t->error)
            join_series(&r, t);
    }
    TRY(fit_loop_run(cx, &(fit_loop){r.count * e->folds->count, run_series, &r, persist_series, keep,
                                     series_memory_failure}));
    for (size_t i = 0; i < r.count; i++)
        TRY(settle(cx, &r, i));
    size_t failed = 0;
    for (size_t i = 0; i < e->count; i++)
        failed += e->contenders[i].error != NULL;
    if (failed < e->count)
        return OK;
    cx->error = *e->contenders[0].error;
    return cx->error.code;
}

static metric_summary contender_summary(const experiment *e, const contender *t, size_t side, metric m) {
    size_t folds = t->error ? 0 : e->folds->count;
    return metric_summarise(folds ? &t->scores->metrics[side] : NULL, folds, sizeof *t->scores, m);
}

double contender_score(const experiment *e, const contender *t) {
    return contender_summary(e, t, ON_TEST, e->scoring.metric).mean;
}

double target_variance(const problem *p, row_set rows) {
    double total = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        double weight = p->weights ? p->weights[row] : 1, offset = p->y[row] - mean;
        total += weight;
        mean += offset * (weight / total);
        squares += weight * offset * (p->y[row] - mean);
    }
    return squares / total;
}

static double tie_margin(const experiment *e) {
    scorer s = e->scoring;
    double power = s.metric == METRIC_TWEEDIE_DEVIANCE ? 2 - s.setting : metric_specs[s.metric].unit_power;
    return power == 0 ? TIE : TIE * pow(target_variance(e->problem, e->folds->rows), power / 2);
}

const contender *experiment_best(const experiment *e) {
    metric m = e->scoring.metric;
    double sign = metric_specs[m].lower_is_better ? -1 : 1, best = -INFINITY, margin = tie_margin(e);
    size_t folds = 1;
    for (const contender *t = e->contenders; t < e->contenders + e->count; t++) {
        metric_summary s = contender_summary(e, t, ON_TEST, m);
        if (s.folds > folds || (s.folds == folds && sign * s.mean > best)) {
            folds = s.folds;
            best = sign * s.mean;
        }
    }
    for (const contender *t = e->contenders; t < e->contenders + e->count; t++) {
        metric_summary s = contender_summary(e, t, ON_TEST, m);
        if (s.folds == folds && sign * s.mean >= best - margin)
            return t;
    }
    return NULL;
}

/* The folds' warnings without repeats, and only a few of each kind, since they often differ in a count. */
static cJSON *gather_warnings(const experiment *e, const contender *t) {
    enum { MOST_OF_A_KIND = 3 };
    cJSON *gathered = cJSON_CreateArray();
    for (size_t fold = 0; fold < e->folds->count; fold++) {
        const cJSON *warning, *earlier;
        cJSON_ArrayForEach(warning, t->scores[fold].warnings) {
            size_t alike = 0;
            cJSON_ArrayForEach(earlier, gathered) {
                if (text_equal(json_text(earlier, "code"), json_text(warning, "code")))
                    alike += cJSON_Compare(earlier, warning, true) ? MOST_OF_A_KIND : 1;
            }
            if (alike < MOST_OF_A_KIND)
                json_append(gathered, cJSON_Duplicate(warning, true));
        }
    }
    return gathered;
}

void contender_describe(const experiment *e, const contender *t, cJSON *into) {
    cJSON *means = json_set(into, "mean", cJSON_CreateObject());
    cJSON *deviations = json_set(into, "std", cJSON_CreateObject());
    for (size_t side = e->test_only ? ON_TEST : ON_TRAIN; side < SIDES; side++) {
        metric_set mean = {.for_classes = e->problem->task == CLASSIFIER, .requested = e->scoring},
                   std = mean;
        for (metric m = 0; m < METRIC_COUNT; m++) {
            metric_summary s = contender_summary(e, t, side, m);
            mean.values[m] = s.mean;
            std.values[m] = s.std;
        }
        json_set(means, side_names[side], metrics_to_json(&mean));
        json_set(deviations, side_names[side], metrics_to_json(&std));
    }
    double seconds = 0;
    for (size_t fold = 0; fold < e->folds->count; fold++)
        seconds += t->scores[fold].fit_seconds;
    json_set_number(into, "fit_seconds", seconds);
    json_set_text(into, "error", t->error ? t->error->message : NULL);
    json_set(into, "warnings", gather_warnings(e, t));
}

void contender_warn_undefined(ctx *cx, const experiment *e, const contender *t) {
    for (metric m = 0; m < METRIC_COUNT; m++) {
        size_t defined = contender_summary(e, t, ON_TEST, m).folds;
        bool shown = !metric_is_on_request(m) || m == e->scoring.metric;
        if (shown && defined > 0 && defined < e->folds->count)
            ctx_warn(
                cx, "metric_undefined",
                "\"%s\" is undefined on the test rows of %zu of %zu folds, so its mean is that of the rest.",
                metric_specs[m].name, e->folds->count - defined, e->folds->count);
    }
}
