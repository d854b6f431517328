/* A classifier whose outputs are turned into probabilities by a map learnt on rows that it did not see
 * (Niculescu-Mizil and Caruana, 2005). */
#include "core/base/pool.h"
#include "core/estimators/meta/ensemble.h"
#include "core/estimators/meta/members.h"
#include "core/learn/calibration_fit.h"
#include "core/model/linear.h"

typedef struct {
    learner_config estimator;
    int method;
    param_value cv, ensemble;
} calibrated_params;

static const param_spec specs[] = {
    {NESTED(calibrated_params, estimator), .doc = "The classifier to calibrate. Null means LinearSVC."},
    {CHOICE(calibrated_params, method, 0), .words = WORDS("sigmoid", "isotonic", "temperature"),
     .doc = "The kind of map. \"isotonic\" can take any rising shape, and needs a thousand rows or more."},
    {CV_PARAM(calibrated_params)},
    {MIXED(calibrated_params, ensemble, FORM_FLAG | FORM_WORD), .words = WORDS("auto"),
     .fallback = {FORM_WORD},
     .doc = "Average a calibrated model from each fold; or else calibrate one model of all the rows. "
            "\"auto\" averages, unless the split is by time."},
    {RANDOM_STATE_PARAM},
    {INERT("n_jobs", FORM_WHOLE)},
    {0},
};

static status check(ctx *cx, const void *params) {
    return member_check_kind(cx, "estimator.estimator", &((const calibrated_params *)params)->estimator,
                             CLASSIFIER);
}

/* As in scikit-learn, a model's raw scores are calibrated where it has any, rather than its probabilities. */
static void remove_link(predictor *p) {
    const forest *trees = forest_of(p);
    if (p->known_count < p->classes || !(linear_of(p) || (trees && trees->combine.rule == COMBINE_SUM)))
        return;
    *(trees ? &((forest *)p->model)->link : &((linear_model *)p->model)->link) = LINK_IDENTITY;
    p->tags &= ~(unsigned)HAS_PROBABILITIES;
}

typedef struct {
    member_config config;
    calibration_method method;
    const samples *samples;
    cross_validation cv;
    double *outputs;
    member *kept; /* one for each fold; NULL if only their outputs are wanted */
    arena *keep;
} calibrating;

static status calibrate(ctx *cx, const calibrating *c, const samples *rows, const double *outputs,
                        member *m) {
    m->calibration = (calibration){c->method, .of_probabilities = m->predictor.tags & HAS_PROBABILITIES};
    return calibration_fit(cx, rows, outputs, c->keep, &m->calibration);
}

static status fit_fold(ctx *cx, void *argument, size_t fold) {
    const calibrating *c = argument;
    SCRATCH(tmp, cx);
    member passing, *m = c->kept ? &c->kept[fold] : &passing;
    TRY(member_fit_fold(cx, &c->config, c->samples, &c->cv, fold, false, c->kept ? c->keep : tmp, m));
    remove_link(&m->predictor);
    TRY(member_predict_fold(cx, m, &c->cv, fold, c->outputs));
    if (!c->kept)
        return OK;
    samples tested;
    TRY(samples_pick(cx, c->samples, c->cv.splits[fold].test, tmp, &tested));
    return calibrate(cx, c, &tested, c->outputs + c->cv.starts[fold] * tested.classes, m);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const calibrated_params *p = params;
    composite *model = out->model;
    SCRATCH(tmp, cx);
    calibrating c = {{p->estimator}, CALIBRATE_SIGMOID + p->method, s, .keep = keep};
    if (!p->estimator.estimator)
        TRY(registry_configure(cx, "LinearSVC", NULL, tmp, &c.config.learner));
    TRY(cross_validation_plan(cx, s, most_folds(p->cv), SIZE_MAX, tmp, &c.cv));
    /* The models of forward folds never see the latest rows. */
    bool averages = p->ensemble.form == FORM_WORD ? !s->keys.times : p->ensemble.number != 0;
    model->combine = (combination){COMBINE_MEAN, averages ? c.cv.count : 1, s->classes};
    model->members = TRY_NEW(cx, keep, member, model->combine.count);
    c.kept = averages ? model->members : NULL;
    c.outputs = TRY_RAW(cx, tmp, double, c.cv.tested.x.rows.count * s->classes);
    TRY(parallel_steps(cx, c.cv.count, fit_fold, &c));
    if (averages)
        return OK;
    TRY(member_fit(cx, &c.config, s, NULL, 0, keep, model->members));
    remove_link(&model->members->predictor);
    return calibrate(cx, &c, &c.cv.tested, c.outputs, model->members);
}

const estimator calibrated_classifier_cv_estimator = {
    .name = "CalibratedClassifierCV",
    .summary = "Any classifier, with probabilities that match how often it is right.",
    .differences =
        "The folds are shuffled unless the split is by time, and `cv` is only their number. A sigmoid that "
        "would reverse the classifier's order is made flat. AdaBoost is calibrated from its probabilities.",
    .kind = CLASSIFIER,
    .tags = PIPELINE_MEMBER_TAGS | HAS_PROBABILITIES,
    .form = &composite_form,
    .params = specs,
    .params_size = sizeof(calibrated_params),
    .check = check,
    .fit = fit,
};
