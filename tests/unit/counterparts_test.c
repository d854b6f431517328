#include "core/estimators/registry.h"
#include "core/learn/counterparts.h"
#include "core/steps/registry.h"
#include "tests/support/test.h"

TEST(another_librarys_name_is_answered_with_what_to_use) {
    static const char *const cases[][2] = {{"XGBClassifier", "HistGradientBoostingClassifier"},
                                           {"lightgbm.LGBMRegressor", "HistGradientBoostingRegressor"},
                                           {"lasso_cv", "search"},
                                           {"KMeans", "supervised"},
                                           {"PCA", "is a step"},
                                           {"Rigde", "Did you mean \"Ridge\""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        MUST_FAIL(registry_configure(test_cx, cases[i][0], NULL, test_memory, &(learner_config){0}),
                  E_INVALID, cases[i][1]);
    MUST_FAIL(step_find(test_cx, "CountVectorizer", &(const step *){NULL}), E_INVALID, "TfidfVectorizer");
}

TEST(no_advice_outlives_the_gap_that_it_fills) {
    for (size_t i = 0; i < estimator_count; i++)
        ck_assert_ptr_null(counterpart_advice(estimators[i]->name));
    for (size_t i = 0; i < step_count; i++)
        ck_assert_ptr_null(counterpart_advice(all_steps[i]->name));
}
