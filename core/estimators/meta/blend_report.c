/* A blend's leaderboard. */
#include "core/base/pool.h"
#include "core/estimators/meta/blend.h"
#include "core/math/sort.h"

const failure *candidate_error(const blend *b, const candidate *c) {
    for (size_t fold = 0; fold < b->cv.count; fold++)
        if (c->fits[fold].error.code != OK)
            return &c->fits[fold].error;
    return NULL;
}

typedef struct {
    const blend *blend;
    metric_set *metrics; /* candidate by candidate, for each fold */
} fold_scores;

static status score_fold(ctx *cx, void *argument, size_t task) {
    const fold_scores *s = argument;
    const blend *b = s->blend;
    const candidate *c = &b->candidates[task / b->cv.count];
    size_t fold = task % b->cv.count;
    s->metrics[task] = (metric_set){.for_classes = output_is_class(&b->format), .requested = b->scoring};
    if (fold >= c->fitted)
        return OK;
    SCRATCH(tmp, cx);
    outcomes o;
    TRY(blend_outcomes(cx, b, c->outputs, fold, fold + 1, tmp, &o));
    TRY(metrics_compute(cx, &o, &s->metrics[task]));
    return metrics_add(cx, &o, b->scoring, &s->metrics[task]);
}

static void describe_candidate(const blend *b, candidate *c, const metric_set *folds, cJSON *row) {
    metric_set mean = folds[0], deviation = mean;
    for (metric m = 0; m < METRIC_COUNT; m++) {
        metric_summary summary = metric_summarise(folds, c->fitted, sizeof *folds, m);
        mean.values[m] = summary.mean;
        deviation.values[m] = summary.std;
    }
    double seconds = 0;
    for (size_t fold = 0; fold < b->cv.count; fold++)
        seconds += c->fits[fold].seconds;
    const failure *error = candidate_error(b, c);
    json_set_number(row, "score", mean.values[b->scoring.metric]);
    json_set_number(row, "weight", c->weight);
    json_set_count(row, "folds", c->fitted);
    json_set(json_set(row, "mean", cJSON_CreateObject()), "test", metrics_to_json(&mean));
    json_set(json_set(row, "std", cJSON_CreateObject()), "test", metrics_to_json(&deviation));
    json_set_number(row, "fit_seconds", seconds);
    json_set_text(row, "error", error ? error->message : NULL);
    json_set(row, "warnings", warnings_take(&c->warnings));
}

status blend_describe(ctx *cx, blend *b, cJSON *into) {
    SCRATCH(tmp, cx);
    fold_scores scores = {b, TRY_RAW(cx, tmp, metric_set, b->count * b->cv.count)};
    TRY(parallel_for(cx, b->count * b->cv.count, score_fold, &scores));
    double losses[MAX_LISTED_MEMBERS];
    uint32_t order[MAX_LISTED_MEMBERS];
    for (uint32_t i = 0; i < b->count; i++) {
        losses[i] = b->candidates[i].loss;
        order[i] = i;
    }
    TRY(sort_reals(cx, losses, order, b->count));
    cJSON *board = json_set(into, "leaderboard", cJSON_CreateArray());
    for (size_t place = 0; place < b->count; place++) {
        candidate *c = &b->candidates[order[place]];
        cJSON *row = json_append(board, cJSON_CreateObject());
        const cJSON *params = params_member(c->config->request, "params"),
                    *steps = params_member(c->config->request, "steps");
        json_set_text(row, "estimator", c->config->learner.estimator->name);
        json_set(row, "params",
                 cJSON_IsObject(params) ? cJSON_Duplicate(params, true) : cJSON_CreateObject());
        json_set(row, "steps", cJSON_IsArray(steps) ? cJSON_Duplicate(steps, true) : cJSON_CreateArray());
        describe_candidate(b, c, scores.metrics + order[place] * b->cv.count, row);
    }
    cJSON *selection = json_set(into, "selection", cJSON_CreateObject());
    outcomes blended;
    TRY(blend_outcomes(cx, b, b->blended, 0, b->cv.count, tmp, &blended));
    double score;
    TRY(scorer_compute(cx, &blended, b->scoring, &score));
    json_set_text(selection, "scoring", metric_specs[b->scoring.metric].name);
    json_set_number(selection, "score", score);
    json_set(selection, "cv", folds_to_json(&b->cv.folds));
    return OK;
}
