/* Support vector classification: for each pair of classes, minimises C times the weighted hinge loss,
 * plus |w|^2 / 2 in the kernel's feature space (Cortes and Vapnik, 1995). The pairs then vote. */
#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/estimators/svm/trainer.h"
#include "core/learn/platt.h"

enum { FOLDS = 5 };

typedef struct {
    svm_params svm;
    param_value probability;
    bool break_ties;
    int decision_function_shape;
} svc_params;

enum { SCORE_EACH_CLASS, SCORE_EACH_PAIR };

static const param_spec specs[] = {
    {GROUP(svc_params, svm, svm_specs)},
    {MIXED(svc_params, probability, FORM_FLAG | FORM_WORD), .fallback = {FORM_FLAG},
     .words = WORDS("deprecated"),
     .doc = "Give probabilities, calibrated by five-fold cross-validation, in place of scores. "
            "\"deprecated\", scikit-learn's default, means false."},
    {FLAG(svc_params, break_ties, false),
     .doc = "Settle a tied vote by the decision values. If false, the first of the tied classes wins."},
    {CLASS_WEIGHT_PARAM},
    {RANDOM_STATE_PARAM},
    {CHOICE(svc_params, decision_function_shape, SCORE_EACH_CLASS), .words = WORDS("ovr", "ovo"),
     .doc = "There is one score for each class, so \"ovo\" is accepted only for two classes."},
    {0},
};

static bool calibrates(const svc_params *p) {
    return p->probability.number != 0;
}

static unsigned tags_for(const void *params) {
    return TAKES_SPARSE | (calibrates(params) ? HAS_PROBABILITIES | RANDOMISED : 0);
}

typedef struct {
    const svc_params *params;
    trainer trainer;
} fitting;

/* The rows of two classes, with those of the first in front. */
typedef struct {
    fitting *fitting;
    size_t index, first, second;
    size_t firsts, count;
    folds folds;
    double *decisions; /* for each row, from the machine that did not see it; NaN if no fold tests it */
} class_pair;

static class_pair pair_at(fitting *f, size_t index) {
    const class_groups *g = &f->trainer.groups;
    size_t first = 0, left = index;
    for (; left >= g->count - 1 - first; first++)
        left -= g->count - 1 - first;
    size_t second = first + 1 + left;
    return (class_pair){
        f, index, first, second, group_size(g, first), group_size(g, first) + group_size(g, second)};
}

static uint32_t pair_point(const class_pair *c, size_t i) {
    const size_t *starts = c->fitting->trainer.groups.starts;
    return (uint32_t)(i < c->firsts ? starts[c->first] + i : starts[c->second] + i - c->firsts);
}

static status pose_problem(ctx *cx, const class_pair *c, arena *keep, dual_problem *p) {
    TRY(dual_allocate(cx, c->count, 0, keep, p));
    for (size_t i = 0; i < c->count; i++) {
        p->ids[i] = pair_point(c, i);
        double bound = c->fitting->params->svm.C * c->fitting->trainer.groups.weights[p->ids[i]];
        p->high[i] = i < c->firsts ? bound : 0;
        p->low[i] = i < c->firsts ? 0 : -bound;
        p->gradient[i] = i < c->firsts ? -1 : 1;
    }
    return OK;
}

static double decision_of(const class_pair *c, const dual_problem *p, size_t i, double intercept) {
    return p->gradient[i] + (i < c->firsts ? 1 : -1) + intercept;
}

/* Held-out rows stay in the problem with no room to move, so their gradients are their decisions. */
static status predict_fold(ctx *cx, void *argument, size_t fold) {
    const class_pair *c = argument;
    SCRATCH(tmp, cx);
    dual_problem p;
    TRY(pose_problem(cx, c, tmp, &p));
    split parts;
    TRY(folds_split(cx, &c->folds, fold, tmp, &parts));
    bool *learnt = TRY_NEW(cx, tmp, bool, c->count);
    for (size_t i = 0; i < parts.train.count; i++)
        learnt[row_at(parts.train, i)] = true;
    for (size_t i = 0; i < c->count; i++)
        if (!learnt[i])
            p.low[i] = p.high[i] = 0;
    dual_settings settings = c->fitting->trainer.settings;
    settings.sharers = MIN(parallel_width(cx), FOLDS * settings.sharers);
    TRY(dual_solve(cx, &settings, &p, NULL, &(dual_outcome){0}));
    double intercept = dual_intercept(&p);
    for (size_t i = 0; i < parts.test.count; i++)
        c->decisions[row_at(parts.test, i)] = decision_of(c, &p, row_at(parts.test, i), intercept);
    return OK;
}

/* Independent rows are dealt to the folds at random, class by class. */
static status deal_folds(ctx *cx, class_pair *c, arena *keep) {
    uint32_t *fold_of = TRY_RAW(cx, keep, uint32_t, c->count);
    for (size_t i = 0; i < c->count; i++)
        fold_of[i] = i % FOLDS;
    rng random = rng_stream(c->fitting->trainer.samples->seed, c->index);
    rng_shuffle(&random, fold_of, c->firsts);
    rng_shuffle(&random, fold_of + c->firsts, c->count - c->firsts);
    c->folds = (folds){.count = FOLDS, .rows = rows_all(c->count), .fold_of = fold_of};
    return OK;
}

/* There are none if a class is too small to be in every fold, or the groups or times allow none. */
static status choose_folds(ctx *cx, class_pair *c, arena *keep) {
    const trainer *t = &c->fitting->trainer;
    if (MIN(c->firsts, c->count - c->firsts) < FOLDS)
        return OK;
    if (rows_are_independent(t->samples->keys))
        return deal_folds(cx, c, keep);
    uint32_t *positions = TRY_RAW(cx, keep, uint32_t, c->count);
    for (size_t i = 0; i < c->count; i++)
        positions[i] = t->groups.positions[pair_point(c, i)];
    samples pair;
    TRY(samples_pick(cx, t->samples, (row_set){.index = positions, .count = c->count}, keep, &pair));
    fold_source source = samples_fold_source(&pair);
    status made = inner_folds(cx, &source, FOLDS, pair.random_state, keep, &c->folds);
    if (made == E_INVALID)
        c->folds.count = 0;
    return made == E_INVALID ? OK : made;
}

/* The sigmoid is fitted to the rows that a fold tested. A class that has none is calibrated on the `solved`
 * problem's own decisions. */
static status calibrate(ctx *cx, class_pair *c, const dual_problem *solved) {
    SCRATCH(tmp, cx);
    double *weights = TRY_RAW(cx, tmp, double, c->count), intercept = dual_intercept(solved);
    c->decisions = TRY_RAW(cx, tmp, double, c->count);
    for (size_t i = 0; i < c->count; i++)
        c->decisions[i] = NAN;
    TRY(choose_folds(cx, c, tmp));
    TRY(parallel_steps(cx, c->folds.count, predict_fold, c));
    bool tested[2] = {false, false};
    for (size_t i = 0; i < c->count; i++)
        tested[i >= c->firsts] |= !isnan(c->decisions[i]);
    size_t firsts = 0, count = 0;
    for (size_t i = 0; i < c->count; i++) {
        double decision = tested[i >= c->firsts] ? c->decisions[i] : decision_of(c, solved, i, intercept);
        if (isnan(decision))
            continue;
        firsts += i < c->firsts;
        weights[count] = c->fitting->trainer.groups.weights[solved->ids[i]];
        c->decisions[count++] = decision;
    }
    c->fitting->trainer.machine->sigmoids[c->index] = sigmoid_fit(c->decisions, weights, firsts, count);
    return OK;
}

static status fit_pair(ctx *cx, void *argument, size_t index) {
    fitting *f = argument;
    SCRATCH(tmp, cx);
    class_pair c = pair_at(f, index);
    dual_problem p;
    TRY(pose_problem(cx, &c, tmp, &p));
    double share = calibrates(f->params) ? 1.0 / FOLDS : 1;
    ctx solving = ctx_stage(cx, 0, share), calibrating = ctx_stage(cx, share, 1);
    TRY(ctx_adopt(cx, &solving, trainer_solve(&solving, &f->trainer, index, &p)));
    size_t rivals = machine_rivals(f->trainer.machine);
    for (size_t i = 0; i < c.count; i++)
        f->trainer.dual_coef[p.ids[i] * rivals + (i < c.firsts ? c.second - 1 : c.first)] = p.coef[i];
    return calibrates(f->params) ? ctx_adopt(cx, &calibrating, calibrate(&calibrating, &c, &p)) : OK;
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    SCRATCH(tmp, cx);
    fitting f = {params};
    machine *m = out->model;
    if (f.params->decision_function_shape == SCORE_EACH_PAIR && s->classes > 2)
        return fail_at(
            cx, "params.decision_function_shape",
            "fitd gives a score for each class, not for each pair. Use \"decision_function_shape\": "
            "\"ovr\", which predicts the same labels.");
    TRY(trainer_start(cx, &f.params->svm, s, 1, keep, tmp, out, &f.trainer));
    m->break_ties = f.params->break_ties;
    if (calibrates(f.params))
        m->sigmoids = TRY_NEW(cx, keep, sigmoid, machine_functions(m));
    TRY(parallel_steps(cx, machine_functions(m), fit_pair, &f));
    return trainer_finish(cx, &f.trainer, keep);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const machine *m = p->model;
    SCRATCH(tmp, cx);
    size_t count = m->sigmoids ? machine_functions(m) : 0;
    double *a = TRY_RAW(cx, tmp, double, count), *b = TRY_RAW(cx, tmp, double, count);
    for (size_t i = 0; i < count; i++) {
        a[i] = m->sigmoids[i].a;
        b[i] = m->sigmoids[i].b;
    }
    TRY(json_set_reals(cx, fitted, "probA", a, count));
    TRY(json_set_reals(cx, fitted, "probB", b, count));
    return machine_describe(cx, p, fitted);
}

const estimator svc_estimator = {
    .name = "SVC",
    .summary = "A support vector classifier, with a linear, polynomial, RBF or sigmoid kernel.",
    .differences = SVM_DIFFERENCES
    " Scores are always one a class, as with \"ovr\"; where votes tie and `break_ties` is "
    "false, the predicted class's score is raised to equal the best. With `probability`, the "
    "prediction is the likeliest class, whereas scikit-learn still counts votes, so rows near "
    "a boundary can differ. Calibration's folds follow the split and it respects the weights; a "
    "class of under five rows is calibrated without folds.",
    .kind = CLASSIFIER,
    .tags = TAKES_SPARSE,
    .tags_for = tags_for,
    .form = &kernel_form,
    .params = specs,
    .params_size = sizeof(svc_params),
    .fit = fit,
    .describe = describe,
};
