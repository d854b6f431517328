/* The warnings that a model earns by its scores: no better than a guess, or better than it should be. */
#include <stdlib.h>

#include "tests/support/fitting.h"

typedef struct {
    double hidden, noise; /* both standard normal */
    size_t row;
} draw;

typedef enum { COPY, EXPONENTIAL, WORD, FILLED_IF, CUT_FROM, ROUGH, CLUSTERS, PAIRS, NOISE } suspect;

static const char *suspect_cell(suspect kind, draw d, bool positive) {
    switch (kind) {
    case COPY:
        return format("%g", 100 * d.hidden + d.noise);
    case EXPONENTIAL:
        return format("%g", exp(-2 * d.hidden));
    case WORD:
        return positive ? "refunded" : d.noise > 0 ? "kept" : "pending";
    case FILLED_IF:
        return positive ? format("%g", d.noise) : "";
    case CUT_FROM:
        return format("%.17g", d.hidden);
    case ROUGH:
        return format("%g", d.hidden + 0.2 * d.noise);
    case CLUSTERS:
        return format("%g", 8 * positive + d.noise);
    case PAIRS:
        return format("p%zu", d.row / 2);
    case NOISE:
        break;
    }
    return format("%g", d.noise);
}

static const cJSON *fit_with(suspect kind, bool classes, const char *more) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "other,suspect,y\n");
    rng r = {5};
    for (size_t row = 0; row < 600; row++) {
        draw d = {.row = row};
        d.hidden = normal_draw(&r);
        d.noise = normal_draw(&r);
        bool positive = d.hidden > 1.3;
        buffer_format(&csv, "%g,%s,%g\n", normal_draw(&r), suspect_cell(kind, d, positive),
                      classes ? positive : d.hidden);
    }
    return document_of(fit(table_from_csv(buffer_string(&csv)),
                           format("{'target':'y','features':['other','suspect'],'estimator':'%s'%s}",
                                  classes ? "LogisticRegression" : "Ridge", more)));
}

static const struct {
    suspect kind;
    bool classes, leaks;
} cases[] = {
    {COPY, false, true},    {EXPONENTIAL, false, true}, {WORD, true, true},   {FILLED_IF, true, true},
    {CUT_FROM, true, true}, {ROUGH, false, false},      {ROUGH, true, false}, {CLUSTERS, true, false},
    {PAIRS, true, false},   {PAIRS, false, false},      {WORD, false, false},
};

LOOP_TEST(only_a_column_that_gives_the_target_away_is_named, COUNT_OF(cases)) {
    const char *warning = warning_of(fit_with(cases[_i].kind, cases[_i].classes, ""), "target_leak");
    if (cases[_i].leaks)
        ASSERT_CONTAINS(warning, "\"suspect\"");
    else
        ck_assert_msg(!warning, "%s", warning);
}

TEST(honest_easy_tables_earn_no_warning) {
    static const char *const tables[][2] = {
        {"iris", "species"}, {"breast_cancer", "benign"}, {"blobs", "y"}, {"forge", "y"}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const model *m = fit(sample_table(tables[i][0]),
                             format("{'target':'%s','estimator':'LogisticRegression'}", tables[i][1]));
        ASSERT_JSON(at(document_of(m), "warnings"), "[]");
    }
}

TEST(a_model_of_noise_is_no_better_than_the_baseline) {
    ASSERT_CONTAINS(warning_of(fit_with(NOISE, false, ""), "no_better_than_baseline"), "the mean");
    const cJSON *document = fit_with(NOISE, true, "");
    ASSERT_CONTAINS(warning_of(document, "no_better_than_baseline"), "commonest class");
    ASSERT_JSON(at(document, "metrics.test.precision"), "null");
    ASSERT_CONTAINS(text_at(document, "metrics.undefined.test.precision"), "No row is predicted");
}

TEST(trading_accuracy_for_a_rare_class_is_better_than_the_baseline) {
    const cJSON *document = fit_with(ROUGH, true, ",'params':{'class_weight':{'0':1,'1':100000}}");
    ck_assert(number_at(document, "metrics.test.accuracy") <
              number_at(document, "metrics.baseline.accuracy"));
    ck_assert_ptr_null(warning_of(document, "no_better_than_baseline"));
}

typedef double (*formula)(const double *x, double noise);

#define FORMULA(name, expression)                                                                            \
    static double name(const double *x, double noise) {                                                      \
        return expression;                                                                                   \
    }

FORMULA(sum_of_two, x[1] + x[3])
FORMULA(sum_of_four, x[0] + x[1] - x[2] + x[3])
FORMULA(narrow_difference, x[4] - x[1])
FORMULA(weighted_sum, 0.3 * x[1] + 1.7 * x[3] + 4)
FORMULA(rounded_product, round(100 * x[1] * x[3]) / 100)
FORMULA(over_a_square, round(1000 * x[1] / (x[3] * x[3])) / 1000)
FORMULA(noisy_sum, x[1] + x[3] + 0.3 * noise)
FORMULA(precise_law, 3 * x[1] - 2 * x[3] + 0.05 * noise)
FORMULA(larger, x[1] > x[3])
FORMULA(high_ratio, x[1] / x[3] > 1.5)
FORMULA(banded_product, (x[1] * x[3] > 15) + (x[1] * x[3] > 40))
FORMULA(roughly_larger, x[1] + noise > x[3])

static const struct {
    formula target;
    const char *kind;
    unsigned columns; /* a bit for each that must be named */
    bool classes;
} formulas[] = {
    {sum_of_two, "sum or difference", 0x0a, false},
    {sum_of_four, "sum or difference", 0x0f, false},
    {narrow_difference, "sum or difference", 0x12, false},
    {weighted_sum, "weighted sum", 0x0a, false},
    {rounded_product, "product or ratio", 0x0a, false},
    {over_a_square, "product or ratio", 0x0a, false},
    {noisy_sum},
    {precise_law},
    {larger, "cut from", 0x0a, true},
    {high_ratio, "cut from the ratio", 0x0a, true},
    {banded_product, "cut from the product", 0x0a, true},
    {roughly_larger, .classes = true},
};

/* x4 follows x1 closely, as revenue follows cost. Every other run has 40 columns, too many to fit them all.
 */
LOOP_TEST(a_target_made_from_several_columns_names_just_those, 2 * COUNT_OF(formulas)) {
    size_t width = _i % 2 ? 40 : 6, which = (size_t)_i / 2;
    BUFFER(csv, test_cx);
    rng r = {(uint64_t)_i};
    for (size_t j = 0; j < width; j++)
        buffer_format(&csv, "x%zu,", j);
    buffer_text(&csv, "y\n");
    for (size_t row = 0; row < 400; row++) {
        double x[40];
        for (size_t j = 0; j < width; j++) {
            x[j] = (j == 4 ? x[1] + 0.2 * rng_uniform(&r) : 1 + 9 * rng_uniform(&r));
            buffer_format(&csv, "%.17g,", x[j]);
        }
        buffer_format(&csv, "%.17g\n", formulas[which].target(x, normal_draw(&r)));
    }
    const char *request = format("{'target':'y','estimator':'DecisionTree%s'}",
                                 formulas[which].classes ? "Classifier" : "Regressor");
    const char *warning =
        warning_of(document_of(fit(table_from_csv(buffer_string(&csv)), request)), "target_leak");
    if (!formulas[which].kind) {
        ck_assert_msg(!warning, "%s", warning);
        return;
    }
    ASSERT_CONTAINS(warning, formulas[which].kind);
    for (size_t j = 0; j < width; j++)
        ck_assert_msg(!!strstr(warning, format("\"x%zu\"", j)) == (j < 5 && formulas[which].columns >> j & 1),
                      "%s", warning);
}

TEST(an_exact_fit_names_the_columns_that_it_uses) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "price,other,plan,y\n");
    rng r = {2};
    for (size_t row = 0; row < 200; row++) {
        size_t price = rng_below(&r, 50), other = rng_below(&r, 50), plan = rng_below(&r, 3);
        buffer_format(&csv, "%zu,%zu,p%zu,%zu\n", price, other, plan, price + 9 * plan * plan);
    }
    const model *m =
        fit(table_from_csv(buffer_string(&csv)), "{'target':'y','estimator':'LinearRegression'}");
    const char *warning = warning_of(document_of(m), "target_leak");
    ck_assert_msg(warning && strstr(warning, "price") && strstr(warning, "plan") && !strstr(warning, "other"),
                  "%s", warning);
}

/* Two round clusters on a diagonal, from overlapping to far apart, which no single column parts. */
LOOP_TEST(clusters_that_a_sum_parts_are_no_leak, 8) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "a,b,c,y\n");
    rng r = {(uint64_t)_i};
    for (size_t row = 0; row < 200; row++) {
        for (size_t j = 0; j < 3; j++)
            buffer_format(&csv, "%g,", normal_draw(&r) + (double)(row % 2) * (2.8 + 0.2 * _i));
        buffer_format(&csv, "%zu\n", row % 2);
    }
    const model *m = fit(table_from_csv(buffer_string(&csv)), "{'target':'y','estimator':'GaussianNB'}");
    ASSERT_JSON(at(document_of(m), "warnings"), "[]");
}

/* Noise in four columns of `levels` values each. A row is written `copies` times, or `rare_copies` if y is 1.
 */
static const cJSON *fit_copies(size_t rows, size_t levels, size_t copies, size_t rare_copies,
                               const char *estimator) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "a,b,c,d,y\n");
    rng r = {3};
    for (size_t row = 0; row < rows; row++) {
        size_t x[4], y = rng_below(&r, copies == rare_copies ? 2 : 12) == 1;
        for (size_t j = 0; j < 4; j++)
            x[j] = rng_below(&r, levels);
        for (size_t copy = 0; copy < (y ? rare_copies : copies); copy++)
            buffer_format(&csv, "%zu,%zu,%zu,%zu,%zu\n", x[0], x[1], x[2], x[3], y);
    }
    return document_of(
        fit(table_from_csv(buffer_string(&csv)), format("{'target':'y','estimator':'%s'}", estimator)));
}

TEST(copies_that_flatter_the_held_out_score_are_warned_of) {
    const char *warning = warning_of(fit_copies(3000, 1000, 2, 2, "DecisionTreeClassifier"), "repeated_rows");
    ASSERT_CONTAINS(warning, "of the 1500 held-out rows");
    ASSERT_CLOSE(strtod(strstr(warning, "accuracy is ") + strlen("accuracy is "), NULL), 0.5, 0.1);
    ASSERT_CONTAINS(warning_of(fit_copies(300, 1000, 2, 2, "DecisionTreeRegressor"), "repeated_rows"),
                    "r2 is -");
    ASSERT_CONTAINS(warning_of(fit_copies(60, 1000, 20, 20, "DecisionTreeClassifier"), "repeated_rows"),
                    "too few");
    ck_assert_ptr_nonnull(warning_of(fit_copies(600, 1000, 1, 10, "ExtraTreesClassifier"), "repeated_rows"));
}

TEST(repeats_that_are_natural_or_harmless_are_not) {
    for (size_t levels = 2; levels < 8; levels++)
        ck_assert_ptr_null(
            warning_of(fit_copies(1000, levels, 1, 1, "DecisionTreeClassifier"), "repeated_rows"));
    ck_assert_ptr_null(warning_of(fit_copies(3000, 1000, 2, 2, "Ridge"), "repeated_rows"));
}

static const struct {
    const char *name;
    size_t first, period; /* the values count up from `first`, and start again after `period` rows */
    bool feature;
} identifiers[] = {
    {"Id", 1, 60},
    {"PassengerId", 892, 60},
    {"customer_id", 7, 59},
    {"id", 7, 35},
    {"ID number", 1, 60},
    {"index", 0, 60},
    {"", 0, 60},
    {"Unnamed: 0", 0, 60},
    {"RowNumber", 1, 60},
    {"__index_level_0__", 0, 60},
    {"", 1960, 60, true},
    {"year", 1960, 60, true},
    {"count", 0, 60, true},
    {"paid", 0, 60, true},
    {"price_index", 90, 60, true},
    {"store_id", 1, 6, true},
};

LOOP_TEST(an_identifier_is_a_feature_only_on_request, COUNT_OF(identifiers)) {
    BUFFER(csv, test_cx);
    buffer_format(&csv, "%s,x,y\n", identifiers[_i].name);
    for (size_t row = 0; row < 60; row++)
        buffer_format(&csv, "%zu,%g,%zu\n", identifiers[_i].first + row * 7 % 60 % identifiers[_i].period,
                      sin((double)row), row % 7);
    const table *data = table_from_csv(buffer_string(&csv));
    const cJSON *document = document_of(fit(data, "{'target':'y','estimator':'Ridge'}"));
    ck_assert_uint_eq(count_at(document, "features"), 1 + identifiers[_i].feature);
    ck_assert(!warning_of(document, "column_left_out") == identifiers[_i].feature);
    const char *listed =
        format("{'target':'y','estimator':'Ridge','features':['x','%s']}", data->columns[0].name);
    ck_assert_uint_eq(count_at(document_of(fit(data, listed)), "features"), 2);
}

TEST(measurements_with_a_few_text_cells_are_not_classes) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "x,y,rooms\n");
    for (size_t row = 0; row < 160; row++)
        buffer_format(&csv, "%zu,%s,%s\n", row % 9,
                      row % 8 == 2 ? "<1.0" : format("%g", (double)(row % 40) * 1.25),
                      row % 5 ? format("%zu", row % 5) : "5+");
    const table *data = table_from_csv(buffer_string(&csv));
    model *m;
    for (const char *const *name = WORDS("Ridge", "GaussianNB"); *name; name++)
        MUST_FAIL(try_fit(test_cx, data, format("{'target':'y','estimator':'%s'}", *name), test_memory, &m),
                  E_INVALID, "20 of its 160 cells are text, such as \"<1.0\" in row 3");
    fit(data, "{'target':'y','features':['x'],'estimator':'GaussianNB','task':'classification'}");
    ck_assert_uint_eq(
        count_at(document_of(fit(data, "{'target':'rooms','features':['x'],'estimator':'GaussianNB'}")),
                 "classes"),
        5);
}
