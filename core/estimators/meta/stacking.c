/* Stacked generalisation (Wolpert, 1992): a final model learns from what the members predict for rows that
 * they did not see. */
#include "core/base/pool.h"
#include "core/estimators/meta/ensemble.h"
#include "core/estimators/meta/members.h"

typedef struct {
    member_list estimators;
    learner_config final_estimator;
    param_value cv;
    bool passthrough;
    int stack_method;
} stacking_params;

static const param_spec regressor_specs[] = {
    {MEMBERS_PARAM(stacking_params)},
    {NESTED(stacking_params, final_estimator),
     .doc = "What learns from the members' outputs. Null means LogisticRegression or Ridge."},
    {CV_PARAM(stacking_params)},
    {FLAG(stacking_params, passthrough, false), .doc = "Give the final estimator the features too."},
    {RANDOM_STATE_PARAM},
    {INERT("n_jobs", FORM_WHOLE)},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {0},
};

static const param_spec classifier_specs[] = {
    {.name = "", .storage = STORE_GROUP, .members = regressor_specs},
    {CHOICE(stacking_params, stack_method, 0), .words = WORDS("auto", "predict_proba"),
     .doc = "\"auto\" takes a member's probabilities or else its scores; \"predict_proba\" insists on "
            "probabilities."},
    {0},
};

static status check(ctx *cx, const stacking_params *p, estimator_kind kind) {
    TRY(member_list_check(cx, p->estimators, kind, p->stack_method != 0));
    return member_check_kind(cx, "final_estimator.estimator", &p->final_estimator, kind);
}

static status check_classifier(ctx *cx, const void *params) {
    return check(cx, params, CLASSIFIER);
}

static status check_regressor(ctx *cx, const void *params) {
    return check(cx, params, REGRESSOR);
}

static unsigned classifier_tags(const void *params) {
    const learner_config *final = &((const stacking_params *)params)->final_estimator;
    return PIPELINE_MEMBER_TAGS | (final->estimator ? final->tags & HAS_PROBABILITIES : HAS_PROBABILITIES);
}

typedef struct {
    member_list list;
    const samples *samples;
    cross_validation cv;
    double *outputs; /* member by member, for the tested rows */
} stacking;

static status predict_fold(ctx *cx, void *argument, size_t task) {
    const stacking *s = argument;
    SCRATCH(tmp, cx);
    size_t index = task / s->cv.count, fold = task % s->cv.count,
           size = s->cv.tested.x.rows.count * MAX(s->samples->classes, 1);
    member m;
    TRY(under_item(cx, "params.estimators", index,
                   member_fit_fold(cx, &s->list.items[index], s->samples, &s->cv, fold, false, tmp, &m)));
    return member_predict_fold(cx, &m, &s->cv, fold, s->outputs + index * size);
}

static status fit_final(ctx *cx, const stacking_params *p, const stacking *s, arena *keep, composite *c) {
    SCRATCH(tmp, cx);
    member_config final = {p->final_estimator};
    samples stacked = s->cv.tested;
    if (!final.learner.estimator)
        TRY(registry_configure(cx, stacked.classes ? "LogisticRegression" : "Ridge", NULL, tmp,
                               &final.learner));
    TRY(stack_design(cx, c, s->outputs, &s->cv.tested.x, tmp, &stacked.x));
    c->final = TRY_NEW(cx, keep, member, 1);
    return member_fit(cx, &final, &stacked, NULL, 0, keep, c->final);
}

static status fit(ctx *cx, const void *params, const samples *given, arena *keep, predictor *out) {
    const stacking_params *p = params;
    composite *c = out->model;
    SCRATCH(tmp, cx);
    stacking s = {.samples = given};
    TRY(member_list_or_default(cx, p->estimators, given->classes > 0, tmp, &s.list));
    TRY(cross_validation_plan(cx, given, most_folds(p->cv), SIZE_MAX, tmp, &s.cv));
    s.outputs = TRY_RAW(cx, tmp, double, s.list.count * s.cv.tested.x.rows.count * MAX(given->classes, 1));
    double share = (double)s.cv.count / (double)(s.cv.count + 1);
    ctx crossing = ctx_stage(cx, 0, share), finishing = ctx_stage(cx, share, 1);
    TRY(ctx_adopt(cx, &crossing, parallel_steps(&crossing, s.list.count * s.cv.count, predict_fold, &s)));
    TRY(ctx_adopt(cx, &finishing, members_fit_all(&finishing, s.list, given, keep, c)));
    c->combine.rule = COMBINE_STACK;
    c->passthrough = p->passthrough;
    return fit_final(cx, p, &s, keep, c);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const member *final = composite_of(p)->final;
    return final ? estimator_describe_fit(cx, &final->predictor,
                                          json_set(fitted, "final_estimator", cJSON_CreateObject()))
                 : OK;
}

#define STACKING                                                                                             \
    .form = &composite_form, .params_size = sizeof(stacking_params), .fit = fit, .describe = describe
#define STACKING_DIFFERENCES                                                                                 \
    "A member is `{estimator, params, steps}`, and has no name. The folds are shuffled unless the split is " \
    "by time, and `cv` is only their number."

const estimator stacking_classifier_estimator = {
    .name = "StackingClassifier",
    .summary = "A classifier that learns how to combine several others.",
    .differences = STACKING_DIFFERENCES,
    .kind = CLASSIFIER,
    .tags = PIPELINE_MEMBER_TAGS | HAS_PROBABILITIES,
    .params = classifier_specs,
    .check = check_classifier,
    .tags_for = classifier_tags,
    STACKING,
};

const estimator stacking_regressor_estimator = {
    .name = "StackingRegressor",
    .summary = "A regressor that learns how to combine several others.",
    .differences = STACKING_DIFFERENCES " The default final estimator is Ridge with its default penalty, "
                                        "where scikit-learn's chooses among three.",
    .kind = REGRESSOR,
    .tags = PIPELINE_MEMBER_TAGS,
    .params = regressor_specs,
    .check = check_regressor,
    STACKING,
};
