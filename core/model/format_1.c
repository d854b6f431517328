/* Reading the models of release 0.1.0, where each estimator had a layout of its own. Each becomes the form
 * that its trainer produces today. */
#include "core/model/bayes/bayes.h"
#include "core/model/composite.h"
#include "core/model/forest/forest.h"
#include "core/model/kernel/machine.h"
#include "core/model/linear.h"

/* The places that losses had in the lists of SGDClassifier and of histogram boosting. */
enum { SGD_LOG = 5, SGD_MODIFIED_HUBER = 6 };
enum { BOOSTING_POISSON = 2, BOOSTING_GAMMA = 3, BOOSTING_LOG = 5 };

static status read_list(archive *ar, predictor *p, const char *name, size_t count) {
    const double *values = NULL;
    TRY(archive_array(ar, &values, count));
    return record_list(ar->cx, &p->record, name, values, count, ar->keep);
}

static status read_count(archive *ar, predictor *p, const char *name) {
    size_t count = 0;
    TRY(archive_size(ar, &count, UINT32_MAX));
    return record_number(ar->cx, &p->record, name, (double)count, ar->keep);
}

static status read_importances(archive *ar, predictor *p) {
    size_t count = 0;
    TRY(archive_size(ar, &count, ar->width));
    return count ? read_list(ar, p, "feature_importances", count) : OK;
}

static status read_linear(archive *ar, predictor *p) {
    TRY(predictor_start(ar->cx, &linear_form, ar->keep, p));
    linear_model *m = p->model;
    TRY(linear_persist_coefficients(ar, m));
    m->link = ar->classes && (p->tags & HAS_PROBABILITIES) ? LINK_LOGIT : LINK_IDENTITY;
    return solver_report_persist(ar, &p->record.solver);
}

static status read_sgd_classifier(archive *ar, predictor *p) {
    size_t loss = 0;
    TRY(read_linear(ar, p));
    TRY(archive_size(ar, &loss, SIZE_MAX));
    ((linear_model *)p->model)->link = loss == SGD_LOG              ? LINK_LOGIT_EACH
                                       : loss == SGD_MODIFIED_HUBER ? LINK_MODIFIED_HUBER
                                                                    : LINK_IDENTITY;
    return OK;
}

static status read_machine(archive *ar, predictor *p) {
    TRY(predictor_start(ar->cx, &kernel_form, ar->keep, p));
    machine *m = p->model;
    const uint32_t *rows = NULL;
    TRY(machine_persist_vectors(ar, m));
    TRY(archive_array(ar, &rows, m->vectors.count));
    double *support = TRY_RAW(ar->cx, ar->keep, double, m->vectors.count);
    for (size_t i = 0; i < m->vectors.count; i++)
        support[i] = rows[i];
    TRY(record_list(ar->cx, &p->record, "support", support, m->vectors.count, ar->keep));
    TRY(machine_persist_duals(ar, m));
    TRY(read_list(ar, p, "n_iter", machine_functions(m)));
    p->record.attributes[p->record.count - 1].is_list = ar->classes > 0;
    TRY(machine_persist_packed(ar, m));
    TRY(archive_flag(ar, &p->record.solver.converged));
    return machine_persist_pairs(ar, m);
}

static status read_bayes(archive *ar, predictor *p, bayes_kind kind) {
    TRY(predictor_start(ar->cx, &bayes_form, ar->keep, p));
    return bayes_persist_statistics(ar, bayes_start(p, kind));
}

static status read_gaussian(archive *ar, predictor *p) {
    return read_bayes(ar, p, BAYES_GAUSSIAN);
}

static status read_counts(archive *ar, predictor *p) {
    bool bernoulli = false;
    TRY(archive_flag(ar, &bernoulli));
    return read_bayes(ar, p, bernoulli ? BAYES_BERNOULLI : BAYES_MULTINOMIAL);
}

static status read_categorical(archive *ar, predictor *p) {
    return read_bayes(ar, p, BAYES_CATEGORICAL);
}

static status read_tree(archive *ar, predictor *p) {
    TRY(predictor_start(ar->cx, &forest_form, ar->keep, p));
    TRY(forest_persist_trees(ar, p->model));
    TRY(read_count(ar, p, "max_features"));
    TRY(read_count(ar, p, "depth"));
    return read_list(ar, p, "feature_importances", ar->width);
}

/* Trees became a forest, and any other members a composite. */
static status read_ensemble(archive *ar, predictor *p, combination **combine) {
    bool of_trees = false;
    size_t count = 0;
    TRY(archive_flag(ar, &of_trees));
    TRY(predictor_start(ar->cx, of_trees ? &forest_form : &composite_form, ar->keep, p));
    *combine = of_trees ? &((forest *)p->model)->combine : &((composite *)p->model)->combine;
    if (of_trees)
        TRY(archive_size(ar, &count, MAX_MEMBERS));
    TRY(of_trees ? forest_persist_trees(ar, p->model) : composite_persist_members(ar, p->model));
    return record_number(ar->cx, &p->record, "n_estimators", (double)(*combine)->count, ar->keep);
}

static status read_bag(archive *ar, predictor *p) {
    combination *combine;
    double oob_score = NAN;
    TRY(read_ensemble(ar, p, &combine));
    TRY(archive_real(ar, &oob_score));
    if (!isnan(oob_score))
        TRY(record_number(ar->cx, &p->record, "oob_score", oob_score, ar->keep));
    return read_importances(ar, p);
}

static status read_adaboost(archive *ar, predictor *p) {
    combination *combine;
    size_t rounds = 0;
    TRY(read_ensemble(ar, p, &combine));
    TRY(archive_size(ar, &rounds, MAX_MEMBERS));
    TRY(archive_require(ar, rounds >= combine->count, "the number of rounds"));
    TRY(read_list(ar, p, "estimator_weights", rounds));
    combine->rule = ar->classes ? COMBINE_VOTE : COMBINE_MEDIAN;
    combine->weights = record_find(&p->record, "estimator_weights")->values;
    TRY(read_list(ar, p, "estimator_errors", rounds));
    return read_importances(ar, p);
}

static status read_boosting(archive *ar, predictor *p) {
    TRY(predictor_start(ar->cx, &forest_form, ar->keep, p));
    forest *f = p->model;
    size_t loss = 0, train_count = 0, validation_count = 0;
    TRY(archive_size(ar, &loss, BOOSTING_LOG));
    f->combine.rule = COMBINE_SUM;
    f->link = ar->classes                                          ? LINK_LOGIT
              : loss == BOOSTING_POISSON || loss == BOOSTING_GAMMA ? LINK_LOG
                                                                   : LINK_IDENTITY;
    TRY(archive_array(ar, &f->baseline, score_count(ar->classes)));
    TRY(archive_size(ar, &train_count, SIZE_MAX));
    TRY(archive_size(ar, &validation_count, train_count));
    TRY(read_list(ar, p, "train_score", train_count));
    TRY(read_list(ar, p, "validation_score", validation_count));
    return forest_persist_trees(ar, f);
}

/* The first whose `prefix` starts the estimator's name is its reader. The rest were linear. */
static const struct {
    const char *prefix;
    status (*read)(archive *, predictor *);
} readers[] = {
    {"SGDClassifier", read_sgd_classifier},
    {"SV", read_machine},
    {"GaussianNB", read_gaussian},
    {"MultinomialNB", read_counts},
    {"BernoulliNB", read_counts},
    {"CategoricalNB", read_categorical},
    {"DecisionTree", read_tree},
    {"RandomForest", read_bag},
    {"ExtraTrees", read_bag},
    {"Bagging", read_bag},
    {"AdaBoost", read_adaboost},
    {"HistGradientBoosting", read_boosting},
};

status predictor_load_format_1(archive *ar, predictor *p) {
    TRY(archive_size(ar, &ar->version, 1));
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (strncmp(p->record.estimator, readers[i].prefix, strlen(readers[i].prefix)) == 0)
            return readers[i].read(ar, p);
    return read_linear(ar, p);
}
