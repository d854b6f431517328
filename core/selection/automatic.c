/* The time that choosing takes is bounded by the table's shape, never by a clock, so that the same request
 * always makes the same choice. */
#include "core/selection/automatic.h"

#include "core/base/random.h"
#include "core/math/sort.h"
#include "core/selection/candidates.h"
#include "core/selection/experiment.h"
#include "core/selection/portfolio.h"
#include "core/selection/recipe_edit.h"

/* Work is rows times the table's cost of a row. Above the first there are fewer folds; above the second,
 * and above MOST_ROWS, the comparison is on a sample. */
static const double FIVE_FOLD_WORK = 4e5, MOST_WORK = 1.5e6;
enum { FEW_ROWS = 300, MOST_ROWS = 60000, LEAST_OF_A_CLASS = 200 };

/* Each class keeps its share of `wanted` rows, but a rare one keeps enough to be judged by. */
static status sample_rows(ctx *cx, const problem *p, row_set rows, size_t wanted, arena *keep, row_set *out) {
    size_t classes = MAX(1, labels_count(&p->classes)),
           least = MIN(LEAST_OF_A_CLASS, wanted / classes / 2 + 3);
    size_t *left = TRY_NEW(cx, keep, size_t, classes), *quota = TRY_RAW(cx, keep, size_t, classes), total = 0;
    for (size_t i = 0; i < rows.count; i++)
        left[classes > 1 ? (size_t)p->y[row_at(rows, i)] : 0]++;
    for (size_t k = 0; k < classes; k++)
        total += quota[k] = MIN(left[k], MAX(least, left[k] * wanted / rows.count));
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, total);
    *out = (row_set){.index = index};
    rng random = rng_stream(0, 0);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i), k = classes > 1 ? (size_t)p->y[row] : 0;
        if (rng_below(&random, left[k]--) < quota[k]) {
            index[out->count++] = (uint32_t)row;
            quota[k]--;
        }
    }
    return OK;
}

/* As many folds as the rows, classes and groups allow, up to what their size calls for. */
static status plan_folds(ctx *cx, const training *t, double row_cost, arena *keep, folds *out) {
    const problem *p = &t->problem;
    row_set rows = t->split.train;
    size_t most_rows = clamp_size((size_t)(MOST_WORK / row_cost), LEAST_SAMPLE, MOST_ROWS);
    if (rows.count > most_rows)
        TRY(sample_rows(cx, p, rows, most_rows, keep, &rows));
    /* More forward folds would only add some that learn from very few rows. */
    bool few = rows.count <= FEW_ROWS && !p->keys.times;
    size_t most = (double)rows.count * row_cost > FIVE_FOLD_WORK ? 3 : few ? 10 : 5;
    fold_source source = problem_fold_source(p, rows);
    return inner_folds(cx, &source, most, 0, keep, out);
}

/* The winner first, then by score, with the failed last. */
static status describe_leaderboard(ctx *cx, const experiment *e, const portfolio *entries,
                                   const contender *best, cJSON *into) {
    double keys[MAX_PORTFOLIO];
    uint32_t order[MAX_PORTFOLIO];
    for (uint32_t i = 0; i < e->count; i++) {
        double score = contender_score(e, &e->contenders[i]);
        score = metric_specs[e->scoring.metric].lower_is_better ? score : -score;
        keys[i] = &e->contenders[i] == best ? -INFINITY : isnan(score) ? INFINITY : score;
        order[i] = i;
    }
    TRY(sort_reals(cx, keys, order, e->count));
    cJSON *board = json_set(into, "leaderboard", cJSON_CreateArray());
    for (size_t place = 0; place < e->count; place++) {
        const contender *t = &e->contenders[order[place]];
        cJSON *row = json_append(board, cJSON_Duplicate(entries->requests[order[place]], true));
        json_set_number(row, "score", contender_score(e, t));
        json_set_number(row, "weight", t == best);
        contender_describe(e, t, row);
    }
    cJSON *selection = json_set(into, "selection", cJSON_CreateObject());
    json_set_text(selection, "scoring", metric_specs[e->scoring.metric].name);
    json_set(selection, "cv", folds_to_json(e->folds));
    return OK;
}

static status compare(ctx *cx, const training *t, const portfolio *entries, cJSON *into, size_t *winner) {
    SCRATCH(tmp, cx);
    folds f;
    TRY(plan_folds(cx, t, entries->row_cost, tmp, &f));
    scorer scoring;
    TRY(training_scorer(cx, t, &scoring));
    experiment e = {&t->problem,    &f,      TRY_NEW(cx, tmp, contender, entries->count),
                                                     entries->count, scoring, .test_only = true};
    for (size_t i = 0; i < e.count; i++)
        TRY(recipe_parse(cx, entries->requests[i], tmp, &e.contenders[i].recipe));
    TRY(experiment_run(cx, &e, tmp));
    const contender *best = experiment_best(&e);
    if (!best)
        return fail(cx, E_NUMERIC, "Every score overflowed; rescale the target.");
    *winner = (size_t)(best - e.contenders);
    return describe_leaderboard(cx, &e, entries, best, into);
}

/* The training with the target that its estimator will see, since some candidates' parameters are in that
 * target's units. */
static status with_learnt_target(ctx *cx, const training *t, arena *keep, training *out) {
    const problem *p = &t->problem;
    *out = *t;
    if (p->target_transform == TARGET_PLAIN)
        return OK;
    target_transform fitted;
    double *learnt, *all = TRY_COPY(cx, keep, double, p->y, p->data->rows);
    TRY(rows_pick(cx, t->split.train, p->y, keep, &learnt));
    TRY(target_transform_fit(cx, p->target_transform, learnt, t->split.train.count, &fitted));
    target_transform_apply(&fitted, all, p->data->rows);
    out->problem.y = all;
    out->problem.target_transform = TARGET_PLAIN;
    return OK;
}

static status choose_one(ctx *cx, training *t, const training *learnt, cJSON *request, arena *keep) {
    cJSON *choice = cJSON_CreateObject();
    TRY(json_keep(cx, keep, choice));
    portfolio entries;
    TRY(portfolio_build(cx, learnt, request, keep, &entries));
    size_t winner = 0;
    ctx comparing = *cx;
    comparing.warnings = NULL;
    status compared = compare(&comparing, t, &entries, choice, &winner);
    if (compared == E_INVALID) {
        ctx_warn(cx, "not_compared",
                 "Estimators could not be compared, so the simplest was taken. A fold said: %s",
                 comparing.error.message);
        json_set(choice, "leaderboard", cJSON_CreateArray());
    } else {
        TRY(ctx_adopt(cx, &comparing, compared));
    }
    recipe_request_apply(request, entries.requests[winner]);
    t->choice = choice;
    return OK;
}

/* Only a blend's linear members read a sparse column. The quick effort also tries forests, unless it is wide.
 */
static bool has_narrow_sparse_column(const table *features) {
    enum { WIDEST_FOR_FORESTS = 5000 };
    for (const column *c = features->columns; c < features->columns + features->count; c++)
        if (c->type == COLUMN_SPARSE && c->sparse.width <= WIDEST_FOR_FORESTS)
            return true;
    return false;
}

/* A blend needs folds with enough rows to weigh its members by, and room for several copies of the table. */
static status can_blend(ctx *cx, const training *t, bool *can) {
    enum { FEWEST_ROWS = 50, TABLE_COPIES = 8, FOR_THE_MODELS = 96 * MIB };
    SCRATCH(tmp, cx);
    folds f;
    fold_source source = problem_fold_source(&t->problem, t->split.train);
    source.labels = NULL;
    status made = source.rows.count < FEWEST_ROWS ? E_INVALID : inner_folds(cx, &source, 2, 0, tmp, &f);
    size_t needed =
        source.rows.count * t->problem.features.count * sizeof(double) * TABLE_COPIES + FOR_THE_MODELS;
    *can = made == OK && needed <= cx->budget->limit;
    if (made == OK && !*can)
        ctx_warn(cx, "effort_lowered",
                 "A blend of this table needs a --memory of about %zu MiB, so one model was chosen, as with "
                 "\"effort\": \"quick\".",
                 divide_up(needed, MIB));
    return made == E_INVALID ? OK : made;
}

status automatic_choose(ctx *cx, training *t, int default_effort, arena *keep) {
    int effort = param_is_set(t->options.effort) ? t->options.effort.word : default_effort;
    bool blends = false;
    cJSON *request;
    TRY(training_request_copy(cx, t->request, keep, &request));
    if (effort != EFFORT_QUICK && !has_narrow_sparse_column(&t->problem.features))
        TRY(can_blend(cx, t, &blends));
    training learnt;
    TRY(with_learnt_target(cx, t, keep, &learnt));
    TRY(blends ? candidates_write_request(cx, &learnt, effort == EFFORT_BEST, request)
               : choose_one(cx, t, &learnt, request, keep));
    cJSON_DeleteItemFromObjectCaseSensitive(request, "effort");
    cJSON_DeleteItemFromObjectCaseSensitive(request, "scoring");
    t->request = request;
    return recipe_parse(cx, request, keep, &t->recipe);
}

status automatic_check(ctx *cx, const training *t) {
    if (!t->recipe.learner.estimator)
        return training_scorer(cx, t, &(scorer){0});
    const char *given = t->options.scoring ? "scoring" : param_is_set(t->options.effort) ? "effort" : NULL;
    return given ? fail_at(cx, given,
                           "\"%s\" guides the automatic choice, so it does nothing beside an \"estimator\". "
                           "Leave one of them out.",
                           given)
                 : OK;
}
