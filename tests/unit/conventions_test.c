/* What scikit-learn's users send and read back, across families of estimators. */
#include "tests/support/analysing.h"

static const table *two_classes(void) {
    return synthetic_table((synthetic){.rows = 80, .columns = 3, .classes = 2});
}

static const model *fit_all(const table *data, const char *estimator, const char *params, const char *more) {
    return fit(data, format("{'target':'y','estimator':'%s','params':{%s},'split':{'test_size':0}%s}",
                            estimator, params, more));
}

TEST(other_spellings_of_a_default_give_the_same_model) {
    static const char *const cases[][3] = {
        {"BaggingClassifier", "'max_samples':1.0", ""},
        {"BaggingRegressor", "'bootstrap':false,'max_samples':1.0", "'bootstrap':false"},
        {"RandomForestRegressor", "'n_estimators':3,'max_samples':1.0", "'n_estimators':3"},
        {"DecisionTreeRegressor", "'max_depth':2,'criterion':'friedman_mse'", "'max_depth':2"},
        {"SVC", "'probability':'deprecated'", ""},
    };
    const table *data = two_classes();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double *spelled = outputs_for(fit_all(data, cases[i][0], cases[i][1], ""), data),
                     *plain = outputs_for(fit_all(data, cases[i][0], cases[i][2], ""), data);
        ck_assert_mem_eq(spelled, plain, data->rows * sizeof *plain);
    }
}

TEST(balanced_counts_rows_in_a_tree_and_weights_in_a_linear_model) {
    const table *data = table_from_csv("x,w,y\n0,1,a\n0,1,a\n0,1,a\n0,4,b\n");
    const char *balanced = "'class_weight':'balanced'", *weighted = ",'weights':'w'";
    ASSERT_CLOSE(outputs_for(fit_all(data, "DecisionTreeClassifier", balanced, weighted), data)[1], 0.8,
                 1e-12);
    ASSERT_CLOSE(outputs_for(fit_all(data, "LogisticRegression", balanced, weighted), data)[1], 0.5, 1e-9);
}

TEST(boosted_regressors_reweight_unless_weights_cannot_matter) {
    const table *data = synthetic_table((synthetic){.rows = 80, .columns = 3});
    const char *ridge = "'n_estimators':1,'estimator':{'estimator':'Ridge'}";
    ASSERT_CLOSE(outputs_for(fit_all(data, "AdaBoostRegressor", ridge, ""), data)[0],
                 outputs_for(fit_all(data, "Ridge", "", ""), data)[0], 1e-9);
    const char *deep =
        "'n_estimators':5,'estimator':{'estimator':'DecisionTreeRegressor','params':{'max_depth':7}}";
    ck_assert_mem_eq(
        outputs_for(fit_all(data, "AdaBoostRegressor", deep, ""), data),
        outputs_for(fit_all(data, "AdaBoostRegressor", format("%s,'resample':true", deep), ""), data),
        data->rows * sizeof(double));
}

TEST(fitted_has_the_attributes_that_all_estimators_share) {
    const cJSON *document = document_of(fit_all(two_classes(), "GaussianNB", "", ""));
    ASSERT_JSON(at(document, "fitted.n_features_in"), "3");
    ASSERT_JSON(at(document, "fitted.n_classes"), "2");
    ck_assert(cJSON_Compare(at(document, "fitted.classes"), at(document, "classes"), true));
}

TEST(many_unlearned_classes_give_few_warnings) {
    const table *data =
        table_from_csv("x,w,y\n1,1,a\n2,1,b\n3,0,c\n4,0,d\n5,0,e\n6,0,f\n7,0,g\n8,0,h\n9,0,i\n");
    const cJSON *document = document_of(fit_all(data, "GaussianNB", "", ",'weights':'w'"));
    ASSERT_CONTAINS(text_at(document, "warnings.5.message"), "7 of the 9 classes");
}
