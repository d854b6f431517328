#include "core/analysis/trials.h"

#include "core/base/clock.h"
#include "core/base/pool.h"

static const char *const side_names[SIDES] = {"train", "test"};

/* Scores this close tie; errors, if they are this close in units of the target's spread. */
static const double TIE = 1e-9;

status experiment_check_size(ctx *cx, size_t trials, const folds *f, const char *field) {
    if (size_product(trials, f->count) > MAX_FITS)
        return fail_at(cx, field, "%zu settings on %zu folds is more than %d fits. Use fewer of either.",
                       trials, f->count, MAX_FITS);
    return OK;
}

static status score_fold(ctx *cx, const experiment *e, const trial *t, size_t fold, fold_score *out) {
    SCRATCH(tmp, cx);
    const problem *p = e->problem;
    split s;
    if (e->splits)
        s = e->splits[fold];
    else
        TRY(folds_split(cx, e->folds, fold, tmp, &s));
    row_set parts[SIDES] = {t->train_rows ? rows_slice(s.train, 0, t->train_rows) : s.train, s.test};
    pipeline fitted;
    double start = clock_seconds();
    TRY(pipeline_fit(cx, &t->recipe, p, parts[ON_TRAIN], tmp, &fitted));
    out->fit_seconds = clock_seconds() - start;

    outcomes results[SIDES];
    size_t first = e->test_only ? ON_TEST : ON_TRAIN;
    TRY(pipeline_score(cx, &fitted, p->data, p->y, parts + first, SIDES - first, tmp, results + first));
    for (size_t side = first; side < SIDES; side++) {
        out->rows[side] = parts[side].count;
        TRY(metrics_compute(cx, &results[side], &out->metrics[side]));
    }
    return OK;
}

typedef struct {
    const experiment *experiment;
    arena *keep;
} running;

static status run_fit(ctx *cx, void *argument, size_t index) {
    const running *r = argument;
    const experiment *e = r->experiment;
    const trial *t = &e->trials[index / e->folds->count];
    if (t->error)
        return OK;
    WARNINGS(warnings);
    ctx fitting = ctx_stage(cx, 0, 0);
    fitting.warnings = &warnings;
    size_t fold = index % e->folds->count;
    fold_score *score = &t->scores[fold];
    *score = (fold_score){0};
    status result = score_fold(&fitting, e, t, fold, score);
    TRY(ctx_poll(cx));
    if (result != OK)
        score->error = TRY_COPY(cx, r->keep, failure, &fitting.error, 1);
    if (!warnings.items)
        return OK;
    cJSON *items = warnings_take(&warnings);
    TRY(json_keep(cx, r->keep, items));
    score->warnings = items;
    return OK;
}

/* A fit that ran out of memory beside others gets a second chance alone. */
static status settle(ctx *cx, running *r, size_t index) {
    trial *t = &r->experiment->trials[index];
    size_t count = r->experiment->folds->count;
    for (size_t fold = 0; fold < count && !t->error; fold++) {
        if (t->scores[fold].error && t->scores[fold].error->code == E_MEMORY)
            TRY(run_fit(cx, r, index * count + fold));
        t->error = t->scores[fold].error;
    }
    return OK;
}

status experiment_run(ctx *cx, const experiment *e, arena *keep) {
    running r = {e, keep};
    for (size_t i = 0; i < e->count; i++)
        e->trials[i].scores = TRY_NEW(cx, keep, fold_score, e->folds->count);
    TRY(parallel_steps(cx, e->count * e->folds->count, run_fit, &r));
    size_t failed = 0;
    for (size_t i = 0; i < e->count; i++) {
        TRY(settle(cx, &r, i));
        failed += e->trials[i].error != NULL;
    }
    if (failed < e->count)
        return OK;
    cx->error = *e->trials[0].error;
    return cx->error.code;
}

metric_summary trial_summary(const experiment *e, const trial *t, size_t side, metric m) {
    double sum = 0, squares = 0;
    size_t count = 0, folds = t->error ? 0 : e->folds->count;
    for (size_t fold = 0; fold < folds; fold++) {
        double value = t->scores[fold].metrics[side].values[m];
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    double mean = count ? sum / (double)count : NAN;
    for (size_t fold = 0; fold < folds; fold++) {
        double deviation = t->scores[fold].metrics[side].values[m] - mean;
        squares += isnan(deviation) ? 0 : deviation * deviation;
    }
    return (metric_summary){mean, count ? sqrt(squares / (double)count) : NAN, count};
}

static double tie_margin(const experiment *e, metric m) {
    if (metric_specs[m].for_classes || !metric_specs[m].lower_is_better)
        return TIE;
    row_set rows = e->folds->rows;
    double mean = 0, variance = 0;
    for (size_t i = 0; i < rows.count; i++)
        mean += e->problem->y[row_at(rows, i)] / (double)rows.count;
    for (size_t i = 0; i < rows.count; i++)
        variance += pow(e->problem->y[row_at(rows, i)] - mean, 2) / (double)rows.count;
    return TIE * (m == METRIC_MSE ? variance : sqrt(variance));
}

const trial *experiment_best(const experiment *e, metric m) {
    double sign = metric_specs[m].lower_is_better ? -1 : 1, best = -INFINITY, margin = tie_margin(e, m);
    size_t folds = 1;
    for (const trial *t = e->trials; t < e->trials + e->count; t++) {
        metric_summary s = trial_summary(e, t, ON_TEST, m);
        if (s.folds > folds || (s.folds == folds && sign * s.mean > best)) {
            folds = s.folds;
            best = sign * s.mean;
        }
    }
    for (const trial *t = e->trials; t < e->trials + e->count; t++) {
        metric_summary s = trial_summary(e, t, ON_TEST, m);
        if (s.folds == folds && sign * s.mean >= best - margin)
            return t;
    }
    return NULL;
}

/* The folds' warnings without repeats, and only a few of each kind, since they often differ in a count. */
static cJSON *gather_warnings(const experiment *e, const trial *t) {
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

void trial_describe(const experiment *e, const trial *t, cJSON *into) {
    cJSON *means = json_set(into, "mean", cJSON_CreateObject());
    cJSON *deviations = json_set(into, "std", cJSON_CreateObject());
    for (size_t side = e->test_only ? ON_TEST : ON_TRAIN; side < SIDES; side++) {
        metric_set mean = {.for_classes = e->problem->task == CLASSIFIER}, std = mean;
        for (metric m = 0; m < METRIC_COUNT; m++) {
            metric_summary s = trial_summary(e, t, side, m);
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

void trial_warn_undefined(ctx *cx, const experiment *e, const trial *t) {
    for (metric m = 0; m < METRIC_COUNT; m++) {
        size_t defined = trial_summary(e, t, ON_TEST, m).folds;
        if (defined > 0 && defined < e->folds->count)
            ctx_warn(
                cx, "metric_undefined",
                "\"%s\" is undefined on the test rows of %zu of %zu folds, so its mean is that of the rest.",
                metric_specs[m].name, e->folds->count - defined, e->folds->count);
    }
}
