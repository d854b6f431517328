/* Parameters as scikit-learn's get_params() gives them; tests/parity/make_defaults.py writes the file. */
#include "core/estimators/registry.h"
#include "tests/support/fitting.h"
#include "tests/support/serving.h"

static const cJSON *scikit_learn_defaults(void) {
    return parse(read_file("tests/parity/get_params.txt").data);
}

static const model *fit_with(const estimator *e, const table *data, const cJSON *params) {
    return fit(data, format("{'target':'y','estimator':'%s','params':%s}", e->name, json_string(params)));
}

LOOP_TEST(an_estimator_takes_get_params_and_then_its_own_params, estimator_count) {
    const estimator *e = estimators[_i];
    const cJSON *defaults = json_get(scikit_learn_defaults(), e->name);
    if (e->differences && strstr(e->differences, "It is not in scikit-learn"))
        defaults = parse("{}");
    ck_assert_msg(defaults, "%s is not in get_params.txt; run tests/parity/make_defaults.py", e->name);
    const table *data = synthetic_table(
        (synthetic){60, 3, e->kind == CLASSIFIER ? 3 : 0, .positive = needs_positive_target(e)});
    const model *first = fit_with(e, data, defaults);
    const model *again = fit_with(e, data, at(document_of(first), "params"));
    size_t bytes = data->rows * output_width(&first->pipeline.format) * sizeof(double);
    ck_assert_mem_eq(outputs_for(first, data), outputs_for(again, data), bytes);
}

TEST(every_step_takes_get_params) {
    const table *data = synthetic_table((synthetic){60, 3, .untidy = true});
    size_t tried = 0;
    for (const cJSON *defaults = scikit_learn_defaults()->child; defaults; defaults = defaults->next) {
        if (estimator_find(defaults->string))
            continue;
        fit(data, format("{'target':'y','estimator':'Ridge','steps':[{'step':'SimpleImputer'},"
                         "{'step':'%s','params':%s}]}",
                         defaults->string, json_string(defaults)));
        tried++;
    }
    ck_assert_uint_ge(tried, 8);
}

TEST(a_document_keeps_the_spelling_of_its_numbers) {
    ASSERT_JSON(parse("{\"1.5\\\"NaN\":[1,1.0,NaN,\"2.0\\\\\",-3,1e0,true,{\"a\":NaN},2.5,1e300,7]}"),
                "{'1.5\\'NaN':[1,1.0,null,'2.0\\\\',-3,1.0,true,{'a':null},2.5,1e+300,7]}");
    for (const char *const *text = LIST("[1NaN]", "[-NaN]", "[NaN1]", "[NaNa]", "{\"a\" NaN}"); *text; text++)
        MUST_FAIL(json_parse(test_cx, span_of(*text), &(cJSON *){NULL}), E_MALFORMED, "NaN");
}

static double score_with(const char *params) {
    const char *request = format("{'target':'y','estimator':'RandomForestRegressor','params':%s}", params);
    return number_at(document_of(fit(synthetic_table((synthetic){80, 4}), request)), "metrics.test.r2");
}

TEST(one_point_zero_is_the_fraction_and_one_the_count) {
    static const char *const alike[][2] = {{"{'max_features':1.0}", "{'max_features':4}"},
                                           {"{'max_features':1}", "{'max_features':0.25}"},
                                           {"{'max_features':2.0}", "{'max_features':2}"},
                                           {"{'max_samples':1.0}", "{'max_samples':60}"},
                                           {"{'max_samples':2.0}", "{'max_samples':120}"},
                                           {"{'max_samples':30.0}", "{'max_samples':30}"},
                                           {"{'min_samples_leaf':1.0}", "{'min_samples_leaf':1}"}};
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        ck_assert_msg(score_with(alike[i][0]) == score_with(alike[i][1]), "%s differs", alike[i][0]);
    ck_assert(score_with("{'max_features':1.0}") != score_with("{'max_features':1}"));
}

TEST(a_grid_tells_one_from_one_point_zero) {
    fitd *d = with_iris(fitd_start(NULL));
    const cJSON *job = ask(d, 200, "POST", "/v1/analyses?wait=60",
                           "{'kind':'search','dataset':'iris','target':'petal_width','cv':3,"
                           "'estimator':'ExtraTreesRegressor','params':{'n_estimators':5,'max_depth':1},"
                           "'grid':{'max_features':[1,1.0]}}");
    ASSERT_JSON(at(job, "result.best.params"), "{'max_features':1.0}");
    ASSERT_CONTAINS(json_string(job), "\"max_features\":1}");
}
