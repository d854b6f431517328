#include "core/metrics/scorers.h"

#include "core/base/json/params.h"

const metric_spec metric_specs[METRIC_COUNT] = {
    [METRIC_R2] = {"r2"},
    [METRIC_MSE] = {"mse", .lower_is_better = true, .unit_power = 2},
    [METRIC_RMSE] = {"rmse", .lower_is_better = true, .unit_power = 1},
    [METRIC_MAE] = {"mae", .lower_is_better = true, .unit_power = 1},
    [METRIC_ACCURACY] = {"accuracy", FROM_DECISIONS},
    [METRIC_BALANCED_ACCURACY] = {"balanced_accuracy", FROM_DECISIONS},
    [METRIC_PRECISION] = {"precision", FROM_DECISIONS},
    [METRIC_RECALL] = {"recall", FROM_DECISIONS},
    [METRIC_F1] = {"f1", FROM_DECISIONS},
    [METRIC_MCC] = {"mcc", FROM_DECISIONS},
    [METRIC_ROC_AUC] = {"roc_auc", FROM_SCORES},
    [METRIC_AVERAGE_PRECISION] = {"average_precision", FROM_SCORES},
    [METRIC_LOG_LOSS] = {"log_loss", FROM_PROBABILITIES, .lower_is_better = true},
    [METRIC_EXPLAINED_VARIANCE] = {"explained_variance"},
    [METRIC_MAX_ERROR] = {"max_error", .lower_is_better = true, .unit_power = 1},
    [METRIC_MEDIAN_AE] = {"median_ae", .lower_is_better = true, .unit_power = 1},
    [METRIC_MAPE] = {"mape", .lower_is_better = true},
    [METRIC_MSLE] = {"msle", .lower_is_better = true},
    [METRIC_RMSLE] = {"rmsle", .lower_is_better = true},
    [METRIC_D2_ABSOLUTE_ERROR] = {"d2_absolute_error"},
    [METRIC_PINBALL] = {"pinball", .lower_is_better = true, .unit_power = 1},
    [METRIC_POISSON_DEVIANCE] = {"poisson_deviance", .lower_is_better = true, .unit_power = 1},
    [METRIC_GAMMA_DEVIANCE] = {"gamma_deviance", .lower_is_better = true},
    [METRIC_TWEEDIE_DEVIANCE] = {"tweedie_deviance", .lower_is_better = true},
    [METRIC_PRECISION_MACRO] = {"precision_macro", FROM_DECISIONS},
    [METRIC_RECALL_MACRO] = {"recall_macro", FROM_DECISIONS},
    [METRIC_F1_MACRO] = {"f1_macro", FROM_DECISIONS},
    [METRIC_PRECISION_WEIGHTED] = {"precision_weighted", FROM_DECISIONS},
    [METRIC_F1_WEIGHTED] = {"f1_weighted", FROM_DECISIONS},
    [METRIC_JACCARD] = {"jaccard", FROM_DECISIONS},
    [METRIC_JACCARD_MACRO] = {"jaccard_macro", FROM_DECISIONS},
    [METRIC_JACCARD_MICRO] = {"jaccard_micro", FROM_DECISIONS},
    [METRIC_JACCARD_WEIGHTED] = {"jaccard_weighted", FROM_DECISIONS},
    [METRIC_POSITIVE_LIKELIHOOD_RATIO] = {"positive_likelihood_ratio", FROM_DECISIONS, .two_classes = true},
    [METRIC_NEGATIVE_LIKELIHOOD_RATIO] = {"negative_likelihood_ratio", FROM_DECISIONS, .two_classes = true,
                                          .lower_is_better = true},
    [METRIC_TOP_K_ACCURACY] = {"top_k_accuracy", FROM_SCORES},
    [METRIC_ROC_AUC_OVR_WEIGHTED] = {"roc_auc_ovr_weighted", FROM_SCORES},
    [METRIC_ROC_AUC_OVO] = {"roc_auc_ovo", FROM_SCORES},
    [METRIC_ROC_AUC_OVO_WEIGHTED] = {"roc_auc_ovo_weighted", FROM_SCORES},
    [METRIC_BRIER] = {"brier", FROM_PROBABILITIES, .lower_is_better = true},
    [METRIC_D2_BRIER] = {"d2_brier", FROM_PROBABILITIES},
    [METRIC_D2_LOG_LOSS] = {"d2_log_loss", FROM_PROBABILITIES},
};

/* scikit-learn's scorers that are one of those under another name. */
static const struct {
    const char *name;
    metric metric;
} scorers[] = {
    {"neg_mean_squared_error", METRIC_MSE},
    {"neg_root_mean_squared_error", METRIC_RMSE},
    {"neg_mean_absolute_error", METRIC_MAE},
    {"precision_micro", METRIC_ACCURACY},
    {"recall_micro", METRIC_ACCURACY},
    {"f1_micro", METRIC_ACCURACY},
    {"recall_weighted", METRIC_ACCURACY},
    {"matthews_corrcoef", METRIC_MCC},
    {"roc_auc_ovr", METRIC_ROC_AUC},
    {"neg_log_loss", METRIC_LOG_LOSS},
    {"neg_max_error", METRIC_MAX_ERROR},
    {"neg_median_absolute_error", METRIC_MEDIAN_AE},
    {"neg_mean_absolute_percentage_error", METRIC_MAPE},
    {"neg_mean_squared_log_error", METRIC_MSLE},
    {"neg_root_mean_squared_log_error", METRIC_RMSLE},
    {"d2_absolute_error_score", METRIC_D2_ABSOLUTE_ERROR},
    {"neg_mean_poisson_deviance", METRIC_POISSON_DEVIANCE},
    {"neg_mean_gamma_deviance", METRIC_GAMMA_DEVIANCE},
    {"neg_brier_score", METRIC_BRIER},
    {"d2_brier_score", METRIC_D2_BRIER},
    {"d2_log_loss_score", METRIC_D2_LOG_LOSS},
    {"neg_negative_likelihood_ratio", METRIC_NEGATIVE_LIKELIHOOD_RATIO},
    /* A row has one label, so an average over rows of how much of its labels is right is accuracy. */
    {"precision_samples", METRIC_ACCURACY},
    {"recall_samples", METRIC_ACCURACY},
    {"f1_samples", METRIC_ACCURACY},
    {"jaccard_samples", METRIC_ACCURACY},
};

static const char *own_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(scorers); i++)
        if (text_same_name(scorers[i].name, name))
            return metric_specs[scorers[i].metric].name;
    return name;
}

static bool is_for_clusters(const char *name) {
    static const char *const names[] = {
        "adjusted_mutual_info_score",   "adjusted_rand_score", "completeness_score",
        "fowlkes_mallows_score",        "homogeneity_score",   "mutual_info_score",
        "normalized_mutual_info_score", "rand_score",          "v_measure_score"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_same_name(names[i], name))
            return true;
    return false;
}

static status refuse_name(ctx *cx, const char *name, bool for_classes) {
    if (is_for_clusters(name))
        return fail_at(cx, "scoring",
                       "\"%.80s\" compares clusterings, whatever their labels, and fitd's models predict a "
                       "known target. Use a metric such as %s.",
                       name, for_classes ? "balanced_accuracy or mcc" : "r2 or mae");
    BUFFER(choices, cx);
    suggestion nearest = {.typed = name};
    for (metric m = 0; m < METRIC_COUNT; m++) {
        if (metric_is_for_classes(m) != for_classes)
            continue;
        suggestion_offer(&nearest, metric_specs[m].name);
        if (!metric_is_on_request(m))
            buffer_format(&choices, "%s, ", metric_specs[m].name);
    }
    for (size_t i = 0; i < COUNT_OF(scorers); i++)
        if (metric_is_for_classes(scorers[i].metric) == for_classes)
            suggestion_offer(&nearest, scorers[i].name);
    return fail_at(
        cx, "scoring",
        "\"%.80s\" is not a metric for a %s.%s The choices are: %s%sand the names of scikit-learn's scorers.",
        name, for_classes ? "classifier" : "regressor", suggestion_hint(&nearest), buffer_string(&choices),
        for_classes ? "" : "pinball, ");
}

status metric_find(ctx *cx, const char *name, bool for_classes, metric *out) {
    const char *own = own_name(name);
    for (*out = 0; *out < METRIC_COUNT; ++*out)
        if (metric_is_for_classes(*out) == for_classes && text_same_name(metric_specs[*out].name, own))
            return OK;
    return refuse_name(cx, name, for_classes);
}

status scorer_find(ctx *cx, const char *name, scorer purpose, scorer *out) {
    metric named = purpose.metric;
    if (name)
        TRY(metric_find(cx, name, metric_is_for_classes(purpose.metric), &named));
    *out = named == purpose.metric ? purpose : scorer_of(named);
    return OK;
}
