#include "core/estimators/tree/cart.h"

const param_spec cart_class_criterion[] = {
    {CHOICE(cart_params, criterion, 0), .words = WORDS("gini", "entropy", "log_loss"),
     .doc = "The impurity that splits reduce. \"log_loss\" is another name for \"entropy\"."},
    {0},
};

const param_spec cart_number_criterion[] = {
    {CHOICE(cart_params, criterion, 0),
     .words = WORDS("squared_error", "friedman_mse", "absolute_error", "poisson"),
     .doc =
         "The impurity that splits reduce. \"friedman_mse\" is another name for \"squared_error\". "
         "\"absolute_error\" puts medians in the leaves, which resist outliers. \"poisson\" is for counts."},
    {0},
};

const param_spec cart_limits[] = {
    {MIXED(cart_params, max_depth, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(1),
     .doc = "The most splits between the root and a leaf. Null sets no limit."},
    {MIXED(cart_params, min_samples_split, FORM_WHOLE | FORM_REAL), .range = ABOVE(0),
     .fallback = {FORM_WHOLE, .number = 2},
     .doc = "The fewest rows in a node that is split: a count of 2 or more, or a fraction of all rows."},
    {MIXED(cart_params, min_samples_leaf, FORM_WHOLE | FORM_REAL), .range = ABOVE(0),
     .fallback = {FORM_WHOLE, .number = 1},
     .doc = "The fewest rows in a leaf: a count, or a fraction of all rows."},
    {REAL(cart_params, min_weight_fraction_leaf, 0), .range = BETWEEN(0, 0.5),
     .doc = "The least share of the total weight in a leaf."},
    {MIXED(cart_params, max_leaf_nodes, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(2),
     .doc = "The most leaves; the best splits are then made first. Null sets no limit."},
    {REAL(cart_params, min_impurity_decrease, 0), .range = AT_LEAST(0),
     .doc = "The least fall in the tree's weighted impurity that a split must bring."},
    {REAL(cart_params, ccp_alpha, 0), .range = AT_LEAST(0),
     .doc = "Cost-complexity pruning: the impurity that each leaf must save to be kept."},
    {MIXED(cart_params, monotonic_cst, FORM_NULL),
     .doc = "Only null. HistGradientBoosting takes monotonic constraints."},
    {RANDOM_STATE_PARAM},
    {0},
};

status amount_check(ctx *cx, param_value value, const char *name) {
    if (value.form == FORM_REAL && value.number > 1)
        return fail_at(cx, name, "\"%s\" must be a whole number or a fraction of at most 1, not %s.", name,
                       NUMBER_TEXT(value.number));
    return OK;
}

size_t amount_of(param_value value, size_t total) {
    double all = (double)total;
    const double by_word[] = {
        [AMOUNT_ALL] = all, [AMOUNT_ONE] = 1, [AMOUNT_SQRT] = sqrt(all), [AMOUNT_LOG2] = log2(all)};
    double amount = value.form == FORM_WORD   ? by_word[value.word]
                    : value.form == FORM_REAL ? value.number * all
                                              : param_number_or(value, all);
    return (size_t)MAX(amount, 1);
}

status cart_check(ctx *cx, const cart_params *p) {
    TRY(amount_check(cx, p->min_samples_split, "min_samples_split"));
    TRY(amount_check(cx, p->min_samples_leaf, "min_samples_leaf"));
    return amount_check(cx, p->max_features, "max_features");
}

scorer cart_purpose(const void *params) {
    const cart_params *p = params;
    return scorer_of(p->criterion == CRITERION_POISSON ? METRIC_POISSON_DEVIANCE : METRIC_R2);
}
