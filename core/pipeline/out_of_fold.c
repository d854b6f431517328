#include "core/pipeline/out_of_fold.h"

#include "core/base/pool.h"
#include "core/pipeline/evaluation_set.h"
#include "core/pipeline/training.h"

typedef struct {
    const recipe *recipe;
    const problem *problem;
    folds folds;
    const uint32_t *positions; /* for each row of the table, its place among the folded rows */
    double *outputs;
} cross_fitting;

static status score_fold(ctx *cx, void *argument, size_t fold) {
    const cross_fitting *work = argument;
    const problem *p = work->problem;
    SCRATCH(tmp, cx);
    split s;
    pipeline fitted;
    outcomes scored;
    TRY(folds_split(cx, &work->folds, fold, tmp, &s));
    TRY(rows_ascending(cx, s.test, p->data->rows, tmp, &s.test));
    ctx fitting = ctx_stage(cx, 0, 0);
    TRY(ctx_adopt(cx, &fitting, pipeline_fit(&fitting, work->recipe, p, s.train, s.train, tmp, &fitted)));
    TRY(pipeline_score(cx, &fitted, p->data, p->y, &s.test, 1, tmp, &scored));
    size_t width = output_width(&fitted.format);
    for (size_t i = 0; i < s.test.count; i++)
        memcpy(work->outputs + work->positions[row_at(s.test, i)] * width, scored.outputs + i * width,
               width * sizeof(double));
    return OK;
}

static status score_folds(ctx *cx, cross_fitting *work, row_set rows, arena *tmp) {
    fold_source source = problem_fold_source(work->problem, rows);
    TRY(inner_folds(cx, &source, OUT_OF_FOLD_FITS, 0, tmp, &work->folds));
    status scored = parallel_steps(cx, work->folds.count, score_fold, work);
    /* Folds that do not fit in memory side by side may still fit one after another. */
    if (scored != E_MEMORY)
        return scored;
    for (size_t fold = 0; fold < work->folds.count; fold++)
        TRY(score_fold(cx, work, fold));
    return OK;
}

status out_of_fold_score(ctx *cx, const recipe *r, const problem *p, row_set rows,
                         const output_format *format, arena *keep, outcomes *out) {
    SCRATCH(tmp, cx);
    TRY(rows_ascending(cx, rows, p->data->rows, tmp, &rows));
    size_t values = size_product(rows.count, output_width(format));
    uint32_t *positions = TRY_RAW(cx, tmp, uint32_t, p->data->rows);
    cross_fitting work = {r, p, .positions = positions, .outputs = TRY_RAW(cx, tmp, double, values)};
    for (size_t i = 0; i < rows.count; i++)
        positions[row_at(rows, i)] = (uint32_t)i;
    for (size_t i = 0; i < values; i++)
        work.outputs[i] = NAN;
    ctx quiet = *cx;
    quiet.warnings = NULL; /* the fit to all the rows gives those that matter */
    TRY(ctx_adopt(cx, &quiet, score_folds(&quiet, &work, rows, tmp)));
    return out_of_fold_gather(cx, p, rows, work.outputs, format, keep, out);
}

status out_of_fold_gather(ctx *cx, const problem *p, row_set rows, const double *outputs,
                          const output_format *format, arena *keep, outcomes *out) {
    SCRATCH(tmp, cx);
    size_t width = output_width(format);
    uint32_t *index = TRY_RAW(cx, tmp, uint32_t, rows.count);
    row_set positions = {.index = index}, scored;
    for (uint32_t i = 0; i < rows.count; i++) {
        bool finite = true;
        for (size_t k = 0; k < width; k++)
            finite &= isfinite(outputs[i * width + k]) != 0;
        index[positions.count] = i;
        positions.count += finite;
    }
    double *actual, *picked, *weights;
    TRY(rows_compose(cx, rows, positions, tmp, &scored));
    TRY(rows_pick(cx, scored, p->y, keep, &actual));
    TRY(rows_pick(cx, scored, p->weights, keep, &weights));
    TRY(rows_pick_wide(cx, positions, outputs, width, keep, &picked));
    *out = (outcomes){format, scored.count, actual, picked, .weights = weights};
    return OK;
}

status out_of_fold_set_threshold(ctx *cx, const recipe *r, const problem *p, row_set rows, arena *keep,
                                 outcomes *scores, output_format *format) {
    if (threshold_rule_needs_scores(&p->threshold) && scores->count == 0) {
        status scored = out_of_fold_score(cx, r, p, rows, format, keep, scores);
        failure cause = cx->error;
        if (scored == E_INVALID)
            return fail_at(cx, "threshold",
                           "A rule is solved by cross-validation, which these rows do not allow, so give the "
                           "threshold as a number. A fold said: %s",
                           cause.message);
        TRY(scored);
    }
    return threshold_rule_apply(cx, &p->threshold, scores, format);
}

/* The model's own features and positive class are used, since the defaults may not be what they were. */
static status repeat_problem(ctx *cx, const model *m, const table *data, arena *keep, recipe *r, problem *p) {
    training_options o;
    split_options how;
    TRY(params_parse(cx, training_params, m->request, keep, &o));
    TRY(params_parse(cx, split_params, o.split.json, keep, &how));
    TRY(recipe_parse(cx, m->request, keep, r));
    if (!r->learner.estimator)
        return fail_at(cx, "", "Its request names no estimator.");
    o.problem.features = (param_value){FORM_LIST, .json = json_get(m->summary, "features")};
    o.problem.exclude = (param_value){FORM_NULL};
    TRY(problem_build(cx, &o.problem, data, r->learner.estimator, keep, p));
    p->positive = m->pipeline.format.positive;
    if (labels_count(&p->classes) != labels_count(&m->pipeline.format.classes))
        return fail_at(cx, "", "Its dataset has other classes.");
    return problem_follow_split(cx, &how, keep, p);
}

status out_of_fold_of_model(ctx *cx, const model *m, const table *data, arena *keep, outcomes *out) {
    SCRATCH(tmp, cx);
    evaluation_set learnt;
    recipe r;
    problem p;
    TRY(evaluation_set_of_part(cx, m, data, false, tmp, &learnt));
    ctx quiet = *cx;
    quiet.warnings = NULL;
    status scored = repeat_problem(&quiet, m, data, tmp, &r, &p);
    if (scored == OK)
        scored = out_of_fold_score(&quiet, &r, &p, learnt.rows, &m->pipeline.format, keep, out);
    if (scored == E_INVALID)
        return fail(cx, E_CONFLICT,
                    "This model cannot be cross-validated on its training rows, so use its held-out rows or "
                    "another dataset. A fold said: %s",
                    quiet.error.message);
    return ctx_adopt(cx, &quiet, scored);
}
