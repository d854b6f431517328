/* Steps in models and transforms. Their values are compared with scikit-learn's in tests/parity. */
#include "core/io/csv/csv_write.h"
#include "core/pipeline/input_warnings.h"
#include "core/pipeline/transform.h"
#include "tests/support/fitting.h"

static const char QUADRATIC[] = "x,y\n-2,9\n-1,2\n0,1\n1,6\n2,17\n3,34\n4,57\n5,86\n";

TEST(steps_run_in_order_and_are_stored) {
    const model *m = fit(table_from_csv(QUADRATIC),
                         "{'target':'y','estimator':'LinearRegression','split':{'shuffle':false},'steps':["
                         "{'step':'standard_scaler'},{'step':'PolynomialFeatures'}]}");
    const cJSON *document = document_of(m);
    ASSERT_JSON(at(document, "fitted.feature_names"), "['1','x','x^2']");
    ASSERT_CLOSE(number_at(document, "fitted.steps.0.mean.0"), 0.5, 1e-15); /* of the first six rows */
    model *loaded;
    MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
    ASSERT_CLOSE(outputs_for(loaded, table_from_csv("x\n10\n"))[0], 321, 1e-12);
}

static const char WOODS[] = "wood,y\nash,10\nash,10\nelm,20\noak,60\n";

static const model *fit_steps(const char *csv, const char *steps) {
    return fit(
        table_from_csv(csv),
        format("{'target':'y','estimator':'LinearRegression','split':{'test_size':0},'steps':[%s]}", steps));
}

static const table *transformed(const table *data, const char *request) {
    transform_options options;
    table *made = NEW(table, 1);
    MUST(params_parse(test_cx, transform_params, parse(quoted("%s", request)), test_memory, &options));
    MUST(transform_table(test_cx, &options, data, test_memory, made));
    return made;
}

static const char *as_csv(const table *t) {
    BUFFER(csv, test_cx);
    csv_write_header(&csv, t);
    for (size_t row = 0; row < t->rows; row++)
        csv_write_row(&csv, t, row);
    return format("%s", buffer_string(&csv));
}

TEST(dummy_and_effect_coding_follow_the_reference) {
    static const struct {
        const char *step, *names;
        double intercept, first;
    } cases[] = {
        {"{'step':'DummyEncoder'}", "['wood_ash','wood_elm']", 60, -50},
        {"{'step':'DummyEncoder','params':{'reference':'ASH'}}", "['wood_elm','wood_oak']", 10, 10},
        {"{'step':'EffectEncoder'}", "['wood_ash','wood_elm']", 30, -20},
        {"{'step':'EffectEncoder','params':{'reference':{'wood':'ash'}}}", "['wood_elm','wood_oak']", 30,
         -10},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cJSON *fitted = at(document_of(fit_steps(WOODS, cases[i].step)), "fitted");
        ASSERT_JSON(at(fitted, "feature_names"), cases[i].names);
        ASSERT_CLOSE(number_at(fitted, "intercept"), cases[i].intercept, 1e-12);
        ASSERT_CLOSE(number_at(fitted, "coef.0"), cases[i].first, 1e-12);
    }
}

/* A linear model at its columns' means predicts the target's mean. */
TEST(an_unseen_level_gives_the_training_means) {
    static const char *const encoders[] = {"OneHotEncoder", "OrdinalEncoder", "DummyEncoder",
                                           "EffectEncoder"};
    const table *unseen = table_from_csv("wood\nyew\n");
    for (size_t i = 0; i < 2 * COUNT_OF(encoders); i++) {
        const char *steps =
            format("{'step':'%s'}%s", encoders[i / 2], i % 2 ? ",{'step':'MinMaxScaler'}" : "");
        ASSERT_CLOSE(outputs_for(fit_steps(WOODS, steps), unseen)[0], 25, 1e-12);
    }
    const model *zeros = fit_steps(WOODS, "{'step':'OneHotEncoder','params':{'handle_unknown':'ignore'}}");
    ASSERT_CLOSE(outputs_for(zeros, unseen)[0], number_at(document_of(zeros), "fitted.intercept"), 1e-12);
}

static const char *input_warnings_of(const model *m, const char *csv) {
    const table *data = table_from_csv(csv);
    table bound;
    BUFFER(text, test_cx);
    MUST(inputs_bind(test_cx, &m->pipeline.inputs, data, test_memory, &bound));
    for (size_t row = 0; row < data->rows; row++) {
        input_warnings_write_row(&text, &m->pipeline, data, &bound, row);
        buffer_char(&text, '|');
    }
    return format("%s", buffer_string(&text));
}

TEST(input_warnings_see_through_steps) {
    const model *m = fit(table_from_csv("deck,wood,y\n1,ash,1\n2,,2\n,elm,4\n2,ash,3\n"),
                         "{'target':'y','estimator':'DecisionTreeRegressor','split':{'test_size':0},'steps':["
                         "{'step':'SimpleImputer','params':{'strategy':'most_frequent'}},"
                         "{'step':'OneHotEncoder','columns':['deck','wood']}]}");
    ck_assert_str_eq(input_warnings_of(m, "deck,wood\n1,ash\n9,yew\n,elm\n2,\n"),
                     "|unseen deck: 9; unseen wood: yew|imputed deck|imputed wood|");
}

TEST(one_hot_coding_many_levels_takes_memory_only_for_the_rows) {
    enum { LEVELS = 20000 };
    BUFFER(csv, test_cx);
    buffer_text(&csv, "shop,y\n");
    for (size_t i = 0; i < 2 * LEVELS; i++)
        buffer_format(&csv, "s%zu,%zu\n", i % LEVELS, i % LEVELS % 7);
    const table *data = table_from_csv(buffer_string(&csv));
    test_cx->budget->limit = atomic_load(&test_cx->budget->used) + 64 * MIB;
    const char *start =
        "{'target':'y','estimator':'Ridge','steps':[{'step':'OneHotEncoder','params':{'drop':'first'}}";
    ck_assert_uint_gt(fit(data, format("%s]}", start))->pipeline.steps.implicit.width, LEVELS / 2);
    model *m;
    MUST_FAIL(try_fit(test_cx, data, format("%s,{'step':'StandardScaler'}]}", start), test_memory, &m),
              E_MEMORY, "OneHotEncoder would make");
}

TEST(each_column_gets_its_own_item_of_a_parameter) {
    static const char *const steps[] = {
        "{'step':'DummyEncoder','params':{'reference':['p','y']}}",
        "{'step':'DummyEncoder','columns':['b','a'],'params':{'reference':{'A':'p'}}}",
        "{'step':'OneHotEncoder','columns':['b','a'],'params':{'drop':['y','p'],'categories':[['y','x'],['p',"
        "'q']]}}"};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        ASSERT_JSON(at(document_of(fit_steps("a,b,y\np,x,1\nq,x,2\np,y,4\nq,y,5.5\n", steps[i])),
                       "fitted.feature_names"),
                    "['a_q','b_x']");
}

TEST(a_power_transform_keeps_the_precision_of_distant_values) {
    const table *made = transformed(table_from_csv("year\n2020\n2020.5\n2021\n2021\n2022\n2024\n2031\n"),
                                    "{'steps':[{'step':'PowerTransformer'}]}");
    moments m = moments_of(made->columns[0].values, made->rows);
    ASSERT_CLOSE(m.mean, 0, 1e-12);
    ASSERT_CLOSE(m.deviation, 1, 1e-12);
    ck_assert(made->columns[0].values[0] < made->columns[0].values[1]);
}

TEST(a_date_is_a_number_in_a_model_but_not_in_a_transform) {
    const char *csv = "day,y\n2024-01-01,0\n2024-01-02,1\n2024-01-05,4\n";
    const model *m = fit_steps(csv, "{'step':'MinMaxScaler'}");
    ASSERT_CLOSE(number_at(document_of(m), "fitted.coef.0"), 4, 1e-12);
    ASSERT_CLOSE(outputs_for(m, table_from_csv("day\n2024-01-11\n"))[0], 10, 1e-12);
    ck_assert_str_eq(
        as_csv(transformed(table_from_csv(csv), "{'filter':[{'column':'day','op':'>=','value':'2024-01-02'}],"
                                                "'steps':[{'step':'MinMaxScaler'}]}")),
        "day,y\n2024-01-02,0\n2024-01-05,1\n");
}

TEST(imputing_and_cutting_make_sorted_categories) {
    const table *made = transformed(
        table_from_csv("x,c\n0,a\n1,\n15,z\n,n\n"),
        "{'steps':[{'step':'Cut','params':{'bins':[0,2,10,null]}},"
        "{'step':'SimpleImputer','columns':['c'],'params':{'strategy':'constant','add_indicator':true}}]}");
    ck_assert_str_eq(as_csv(made),
                     "x,c,missingindicator_c\n,a,0\n\"(0, 2]\",missing_value,1\n\"(10, inf]\",z,0\n,n,0\n");
    ck_assert(made->columns[0].missing == 2 && made->columns[0].levels.count == 2);
    ASSERT_CONTAINS(json_string(test_cx->warnings->items), "1 values of \\\"x\\\" are in no bin");
}

TEST(sources_follow_a_column_through_transforms) {
    const table *once = transformed(
        table_from_csv("a,b,y\n1,2,3\n2,5,4\n4,1,9\n5,5,1\n"),
        "{'steps':[{'step':'PolynomialFeatures','columns':['a','y'],'params':{'include_bias':false}}]}");
    const table *twice =
        transformed(once, "{'steps':[{'step':'Cut','columns':['a y'],'params':{'bins':2,'into':'band'}}]}");
    ASSERT_JSON(twice->sources, "[['a'],['y'],['a'],['a','y'],['y'],[],['a','y','a y']]");
    model *m;
    MUST_FAIL(try_fit(test_cx, twice, "{'target':'y','estimator':'Ridge'}", test_memory, &m), E_INVALID,
              "\"a y\", \"y^2\", \"band\"");
    const cJSON *document =
        document_of(fit(twice, "{'target':'y','estimator':'Ridge','features':['a^2','b']}"));
    ASSERT_CONTAINS(warning_of(document, "expects_transformed_rows"), ": \"a^2\".");
    document = document_of(fit(twice, "{'target':'y','estimator':'Ridge','features':['b']}"));
    ck_assert_ptr_null(warning_of(document, "expects_transformed_rows"));
}

TEST(a_wrong_step_is_refused_by_field) {
    static const char *const cases[][3] = {
        {"{'step':'StandardScalar'}", "steps[0].step", "Did you mean \"StandardScaler\""},
        {"{'step':'Log1p'},{'step':'Log1p','columns':['y']}", "steps[1].columns", "not among the columns"},
        {"{'step':'Log1p','columns':['c']}", "steps[0].columns", "put an encoder first"},
        {"{'step':'Log1p','columns':['x','X']}", "steps[0].columns", "listed twice"},
        {"{'step':'StandardScaler'},{'step':'Log1p'}", "steps[1]", "above -1"},
        {"{'step':'PowerTransformer','params':{'method':'box-cox'}}", "steps[0]", "yeo-johnson"},
        {"{'step':'MinMaxScaler','params':{'feature_range':[1,0]}}", "steps[0].params.feature_range",
         "smaller first"},
        {"{'step':'Cut','params':{'bins':[0,null,5]}}", "steps[0].params.bins", "must rise"},
        {"{'step':'Cut','params':{'bins':2,'labels':['a']}}", "steps[0].params.labels", "one for each bin"},
        {"{'step':'Cut','params':{'bins':2,'into':'c'}}", "steps[0].columns", "two columns would be named"},
        {"{'step':'DummyEncoder','params':{'reference':'rde'}}", "steps[0].params.reference",
         "No training row"},
        {"{'step':'DummyEncoder','params':{'reference':{'x':0}}}", "steps[0].params.reference", "not one of"},
        {"{'step':'OrdinalEncoder','params':{'categories':[['red']]}}", "steps[0].params.categories",
         "\"blue\""},
        {"{'step':'OneHotEncoder'},{'step':'PolynomialFeatures','params':{'degree':99}}",
         "steps[1].params.degree", "the most is"},
    };
    const table *data = table_from_csv("x,c,y\n0,red,1\n5,blue,2\n6,red,4\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *m;
        const char *request =
            format("{'target':'y','estimator':'Ridge','split':{'test_size':0},'steps':[%s]}", cases[i][0]);
        MUST_FAIL(try_fit(test_cx, data, request, test_memory, &m), E_INVALID, cases[i][2]);
        ck_assert_str_eq(test_cx->error.field, cases[i][1]);
    }
}

TEST(default_features_leave_out_what_cannot_help) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "turn,name,blank,family,weight,x,y\n");
    for (size_t i = 0; i < 40; i++)
        buffer_format(&csv, "%zu,n%zu,,%zu,1,%zu,%zu\n", i * 7 % 40 + 1, i, i / 4, i * i, i % 5);
    const cJSON *document =
        document_of(fit(table_from_csv(buffer_string(&csv)),
                        "{'target':'y','estimator':'Ridge','weights':'weight','split':{'group':'family'}}"));
    ASSERT_JSON(at(document, "features"), "['turn','x']");
    ASSERT_CONTAINS(json_string(at(document, "warnings")), "being empty: \\\"blank\\\".");
    ASSERT_CONTAINS(json_string(at(document, "warnings")), "to use it): \\\"name\\\".");
    ASSERT_CONTAINS(warning_of(document, "row_number_feature"), "\"turn\" looks");
    ck_assert(number_at(document, "split.test_rows") == 12);
}

TEST(steps_are_checked_against_what_earlier_ones_make) {
    const char *start = "{'dataset':'d','target':'y','steps':[{'step':'OrdinalEncoder'},"
                        "{'step':'PolynomialFeatures','columns':['wood']},{'step':'Log1p','columns':";
    training_data data = {table_from_csv(WOODS)};
    training plan;
    MUST(training_prepare(test_cx, parse(quoted("%s['wood^2']}]}", start)), data, test_memory, &plan));
    MUST_FAIL(training_prepare(test_cx, parse(quoted("%s['wood^3']}]}", start)), data, test_memory, &plan),
              E_INVALID, "Did you mean \"wood^2\"");
}

/* The names of the inputs that a matrix column was made from. */
static const char *inputs_behind(const model *m, const char *name) {
    const pipeline *p = &m->pipeline;
    const cJSON *names = json_get(json_get(document_of(m), "fitted"), "feature_names");
    size_t place = 0;
    for (const cJSON *item = names->child; !text_equal(item->valuestring, name); item = item->next)
        place++;
    lineage traced;
    MUST(lineage_trace(test_cx, &p->steps, p->inputs.schema.count, test_memory, &traced));
    size_t j = lineage_feature_of(&p->steps, place);
    const char *list = "";
    for (size_t at = traced.starts[j]; at < traced.starts[j + 1]; at++)
        list = format("%s%s ", list, p->inputs.schema.columns[traced.inputs[at]].name);
    return list;
}

TEST(lineage_leads_through_every_step_to_the_inputs) {
    const table *data =
        table_from_csv("a,colour,b,c,y\n1,red,2,5,1\n,blue,3,1,2\n4,green,1,2,3\n2,red,7,,5\n");
    const model *m =
        fit(data, "{'target':'y','estimator':'Ridge','split':{'test_size':0},'steps':["
                  "{'step':'SimpleImputer','columns':['a'],'params':{'add_indicator':true}},"
                  "{'step':'PolynomialFeatures','columns':['a','b'],'params':{'include_bias':false}},"
                  "{'step':'PolynomialFeatures','columns':['a b','b^2']}]}");
    ck_assert_str_eq(inputs_behind(m, "a^2"), "a ");
    ck_assert_str_eq(inputs_behind(m, "a b b^2"), "a b ");
    ck_assert_str_eq(inputs_behind(m, "missingindicator_a"), "a ");
    ck_assert_str_eq(inputs_behind(m, "colour_red"), "colour ");
    ck_assert_str_eq(inputs_behind(m, "c"), "c ");
    const input_fate *fates = m->pipeline.steps.fates;
    ck_assert(fates[0].imputed && !fates[1].imputed && fates[3].imputed);
}

static const char *selecting(const char *members) {
    return format("{'target':'y','features':['a','b'],'estimator':'GaussianNB','split':{'test_size':0},%s'"
                  "steps':[{'step':'SelectKBest','params':{'k':1}}]}",
                  members);
}

TEST(selection_follows_weights_and_leaves_out_gaps) {
    const char *rows = "a,b,w,y\n0,0,9,0\n1,1,9,1\n3,0,1,0\n-2,0.1,1,1\n0,1,9,0\n1,0,9,1\n";
    const cJSON *plain = document_of(fit(table_from_csv(rows), selecting("")));
    const cJSON *weighted = document_of(fit(table_from_csv(rows), selecting("'weights':'w',")));
    /* By hand: a's classes have weighted means 3/19 and 16/19, and squares about them of 162/19 each. */
    ASSERT_CLOSE(number_at(weighted, "fitted.steps.0.scores.0"), 4 * (169.0 / 38) / (324.0 / 19), 1e-12);
    const cJSON *with_gap = document_of(fit(table_from_csv(format("%s,7,1,1\n", rows)), selecting("")));
    ASSERT_CLOSE(number_at(with_gap, "fitted.steps.0.scores.0"), number_at(plain, "fitted.steps.0.scores.0"),
                 1e-12);
    ASSERT_CLOSE(number_at(with_gap, "fitted.steps.0.pvalues.0"),
                 number_at(plain, "fitted.steps.0.pvalues.0"), 1e-12);
}

LOOP_TEST(a_quantile_transform_can_be_undone, 2) {
    const model *m = fit(table_from_csv("a,y\n1,0\n2,1\n4,2\n8,3\n100,4\n"),
                         format("{'target':'y','estimator':'Ridge','split':{'test_size':0},'steps':[{'step':'"
                                "QuantileTransformer','params':{'output_distribution':'%s'}}]}",
                                _i ? "normal" : "uniform"));
    ASSERT_CLOSE(lineage_input_value(&m->pipeline.steps, 0, _i ? 0 : 0.5), 4, 1e-9);
    ASSERT_CLOSE(lineage_input_value(&m->pipeline.steps, 0, _i ? 0.31863936396437514 : 0.625), 6, 1e-9);
}
