/* A linear classifier by stochastic gradient descent, one class against the rest; see sgd.c. */
#include "core/estimators/linear/sgd.h"

typedef struct {
    linear_model linear;
    sgd_loss loss;
} sgd_classifier;

static const param_spec specs[] = {
    {CHOICE(sgd_params, loss, SGD_HINGE), .words = WORDS(SGD_LOSS_WORDS),
     .doc = "What a margin costs. \"log_loss\" and \"modified_huber\" give probabilities."},
    {SGD_SCHEDULE_PARAM(RATE_OPTIMAL)},
    {SGD_POWER_PARAM(0.5)},
    {SGD_ROWS(sgd_tuning_params)},
    {SGD_ROWS(sgd_shared_params)},
    {CLASS_WEIGHT_PARAM},
    {INERT("n_jobs", FORM_WHOLE)},
    {0},
};

static status check(ctx *cx, const void *params) {
    return sgd_check(cx, params, true);
}

static bool gives_probabilities(sgd_loss loss) {
    return loss == SGD_LOG_LOSS || loss == SGD_MODIFIED_HUBER;
}

static unsigned tags_for(const void *params) {
    bool probabilities = gives_probabilities(((const sgd_params *)params)->loss);
    return TAKES_SPARSE | RANDOMISED | (probabilities ? HAS_PROBABILITIES : 0);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    ((sgd_classifier *)model)->loss = ((const sgd_params *)params)->loss;
    return sgd_fit(cx, params, s, keep, model);
}

/* Each class's own chance against the rest, scaled to add up to 1 (Zadrozny and Elkan, 2002). */
static void scores_to_chances(sgd_loss loss, double *row, size_t classes) {
    double total = 0, best = row[0];
    for (size_t k = 1; k < classes; k++)
        best = MAX(best, row[k]);
    /* Far below zero only the scores' differences matter, and moving them up avoids 0 / 0. */
    double lift = MAX(0, -100 - best);
    for (size_t k = 0; k < classes; k++)
        total += row[k] =
            loss == SGD_LOG_LOSS ? 1 / (1 + exp(-row[k] - lift)) : (MIN(MAX(row[k], -1), 1) + 1) / 2;
    for (size_t k = 0; k < classes; k++)
        row[k] = total == 0 ? 1 / (double)classes : row[k] / total;
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const sgd_classifier *m = model;
    if (m->loss == SGD_LOG_LOSS && m->linear.classes == 2)
        return linear_predict_probabilities(cx, model, x, out);
    TRY(linear_predict_scores(cx, model, x, out));
    for (size_t i = 0; gives_probabilities(m->loss) && i < x->rows.count; i++)
        scores_to_chances(m->loss, out + i * m->linear.classes, m->linear.classes);
    return OK;
}

static status persist(archive *ar, void *model) {
    TRY(linear_persist(ar, model));
    return archive_whole(ar, &((sgd_classifier *)model)->loss, SGD_PERCEPTRON);
}

const estimator sgd_classifier_estimator = {
    .name = "SGDClassifier",
    .summary = "A linear classifier learned by stochastic gradient descent.",
    .differences =
        SGD_DIFFERENCES " A fit that diverges fails instead of giving huge coefficients. With the `optimal` "
                        "schedule, a step on a quadratic loss never goes past that row's own minimum."
                        " Balanced class weights allow for the sample weights.",
    .kind = CLASSIFIER,
    .tags = TAKES_SPARSE | RANDOMISED,
    .version = 1,
    .params = specs,
    .params_size = sizeof(sgd_params),
    .model_size = sizeof(sgd_classifier),
    .check = check,
    .tags_for = tags_for,
    .fit = fit,
    .predict = predict,
    .persist = persist,
    .describe = sgd_describe,
};
