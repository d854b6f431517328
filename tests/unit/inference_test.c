/* Awkward tables for regression, mediation and moderation. tests/parity has the ordinary ones. */
#include "core/base/text/number.h"
#include "tests/support/analysing.h"

enum { ROWS = 200 };

/* `row` writes the cells of each line from three normal draws. */
static const table *made_up(const char *header, size_t rows, const char *(*row)(size_t i, const double *z)) {
    BUFFER(text, test_cx);
    rng random = rng_stream(1, 0);
    buffer_format(&text, "%s\n", header);
    for (size_t i = 0; i < rows; i++) {
        double z[3];
        for (size_t k = 0; k < COUNT_OF(z); k++)
            z[k] = round(1024 * normal_draw(&random)) / 1024; /* so that adding an offset is exact */
        buffer_format(&text, "%s\n", row(i, z));
    }
    return table_from_csv(buffer_string(&text));
}

static const char *offset_row(size_t i, const double *z) {
    double y = z[0] + z[1] + z[0] * z[1] + z[2];
    return format("%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,%d", z[0], z[1], z[0] + 1e11, z[1] - 1e10, y,
                  z[0] + 1e11 + 3 * z[1], y > 0);
}

static const table *offset_table(size_t rows) {
    return made_up("a,b,far_a,far_b,y,sum,sign", rows, offset_row);
}

static void assert_same_term(const cJSON *term, const cJSON *expected) {
    for (const char *const *key = WORDS("coef", "std_error", "p_value"); *key; key++)
        ASSERT_CLOSE(number_at(term, *key), number_at(expected, *key), 1e-10);
}

TEST(a_large_offset_costs_no_digits) {
    const table *data = offset_table(ROWS);
    for (const char *const *target = WORDS("'y'", "'sign', 'family': 'binomial'"); *target; target++) {
        const char *request = format("'kind': 'regression', 'target': %s, 'features'", *target);
        const cJSON *near = analyse(data, format("{%s: ['a', 'b']}", request));
        const cJSON *far = analyse(data, format("{%s: ['far_a', 'far_b']}", request));
        assert_same_term(at(far, "terms.1"), at(near, "terms.1"));
        assert_same_term(at(far, "terms.2"), at(near, "terms.2"));
    }
    assert_same_term(
        at(analyse(data, "{'kind': 'moderation', 'x': 'far_a', 'moderator': 'far_b', 'y': 'y'}"),
           "interaction"),
        at(analyse(data, "{'kind': 'moderation', 'x': 'a', 'moderator': 'b', 'y': 'y'}"), "interaction"));
}

static const char *power_row(size_t i, const double *z) {
    double x = (double)i + 20;
    return format("%.0f,%.0f,%.0f,%.0f,%.0f,%.0f", x, pow(x, 2), pow(x, 3), pow(x, 4), pow(x, 5),
                  1 + x + pow(x, 2) + pow(x, 3) + pow(x, 4) + pow(x, 5));
}

TEST(powers_of_one_column_are_not_taken_for_collinear) {
    const cJSON *result =
        analyse(made_up("x,x2,x3,x4,x5,y", 21, power_row), "{'kind': 'regression', 'target': 'y'}");
    for (size_t j = 1; j <= 5; j++)
        ASSERT_CLOSE(number_at(result, format("terms.%zu.coef", j)), 1, 1e-5);
    ck_assert_ptr_null(warning_of(result, "collinear"));
    ck_assert_ptr_nonnull(warning_of(result, "perfect_fit"));
}

TEST(a_collinear_term_is_named_with_its_sources) {
    const table *data = offset_table(ROWS);
    const cJSON *with =
        analyse(data, "{'kind': 'regression', 'target': 'y', 'features': ['far_a', 'b', 'sum', 'sign']}");
    const cJSON *without =
        analyse(data, "{'kind': 'regression', 'target': 'y', 'features': ['a', 'b', 'sign']}");
    ASSERT_CONTAINS(warning_of(with, "collinear"), "\"sum\" is collinear with \"far_a\", \"b\",");
    ck_assert(isnan(number_at(with, "terms.3.coef")));
    assert_same_term(at(with, "terms.4"), at(without, "terms.3"));
    ASSERT_CLOSE(number_at(with, "adj_r2"), number_at(without, "adj_r2"), 1e-12);

    with = analyse(table_from_csv("k,x,y\n0.1,1,2\n0.1,2,3\n0.1,3,7\n0.1,5,8\n"),
                   "{'kind': 'regression', 'target': 'y'}");
    ASSERT_CONTAINS(warning_of(with, "collinear"), "\"k\" is collinear with the intercept");
    ASSERT_CLOSE(number_at(with, "terms.2.coef"), 1.6, 1e-12);
}

TEST(perfect_separation_is_named) {
    const cJSON *result =
        analyse(table_from_csv("noise,x,y\n3,1,no\n1,2,no\n4,3,no\n1,4,yes\n5,5,yes\n2,6,yes\n"),
                "{'kind': 'regression', 'target': 'y'}");
    ASSERT_CONTAINS(warning_of(result, "separation"),
                    "Perfect separation: the outcome of 6 of 6 rows follows exactly from \"x\",");
    ck_assert(isnan(number_at(result, "terms.2.p_value")) && cJSON_IsFalse(at(result, "converged")));
    result = analyse(sample_table("breast_cancer"),
                     "{'kind': 'regression', 'target': 'benign', 'family': 'binomial'}");
    ASSERT_CONTAINS(warning_of(result, "separation"), "569 of 569");
}

TEST(ties_on_the_boundary_make_separation_quasi_complete) {
    const cJSON *result = analyse(table_from_csv("x,y\n1,no\n2,no\n3,no\n3,yes\n3,yes\n5,yes\n6,yes\n"),
                                  "{'kind': 'regression', 'target': 'y'}");
    ASSERT_CONTAINS(warning_of(result, "separation"), "Quasi-complete separation: the outcome of 4 of 7");
    ck_assert(isnan(number_at(result, "terms.0.coef")) && isnan(number_at(result, "terms.1.coef")));
    ASSERT_CLOSE(number_at(result, "log_likelihood"), log(4.0 / 27), 1e-10);
}

TEST(a_far_outlier_is_not_separation) {
    const char *rows = "x,y\n1,no\n2,yes\n3,no\n4,no\n5,yes\n6,yes\n",
               *request = "{'kind': 'regression', 'target': 'y'}";
    const cJSON *plain = analyse(table_from_csv(rows), request);
    const cJSON *result = analyse(table_from_csv(format("%s999999999,yes\n", rows)), request);
    ck_assert_uint_eq(count_at(result, "warnings"), 0);
    ASSERT_CLOSE(number_at(result, "terms.1.coef"), number_at(plain, "terms.1.coef"), 1e-5);
}

TEST(a_reference_makes_a_number_column_a_category) {
    const cJSON *result = analyse(table_from_csv("deck,y\n1,1\n1,3\n2,7\n2,9\n10,4\n10,6\n,5\n"),
                                  "{'kind': 'regression', 'target': 'y', 'reference': {'deck': 2}}");
    ck_assert_str_eq(text_at(result, "terms.2.name"), "deck_10");
    ASSERT_CLOSE(number_at(result, "terms.0.coef"), 8, 1e-12);
    ASSERT_CLOSE(number_at(result, "terms.2.coef"), -3, 1e-12);
    ASSERT_CONTAINS(warning_of(result, "rows_left_out"), "1 of 7 rows were left out for gaps in \"deck\"");
}

TEST(a_level_in_which_x_is_constant_has_no_slope) {
    const cJSON *result =
        analyse(table_from_csv("x,g,y\n1,a,1\n2,a,3\n3,a,5.5\n2,b,1\n2,b,2\n1,c,4\n2,c,2\n4,c,1\n"),
                "{'kind': 'moderation', 'x': 'x', 'moderator': 'g', 'y': 'y'}");
    ASSERT_CLOSE(number_at(result, "simple_slopes.0.coef"), 2.25, 1e-12);
    ck_assert(isnan(number_at(result, "simple_slopes.1.coef")));
    ASSERT_CLOSE(number_at(result, "f_change.df"), 1, 0);
}

TEST(inference_depends_on_the_seed_but_not_on_threads) {
    const table *data = offset_table(3000);
    const char *mediation =
        "{'kind': 'mediation', 'x': 'a', 'mediator': 'sign', 'y': 'y', 'n_resamples': 100";
    ctx alone = *test_cx;
    alone.pool = NULL;
    for (const char *const *request = WORDS(
             mediation, "{'kind': 'regression', 'target': 'sign', 'family': 'binomial', 'features': ['a']");
         *request; request++) {
        const cJSON *serial = NULL;
        MUST(try_analyse(&alone, data, format("%s}", *request), &serial));
        ck_assert_str_eq(json_string(serial), json_string(analyse(data, format("%s}", *request))));
    }
    ck_assert(number_at(analyse(data, format("%s}", mediation)), "bootstrap.ci_low") !=
              number_at(analyse(data, format("%s, 'random_state': 1}", mediation)), "bootstrap.ci_low"));
}

TEST(inference_refuses_what_it_cannot_answer) {
    const table *data = table_from_csv("x,twice,g,y\n1,2,a,1\n2,4,b,3\n3,6,c,2\n4,8,a,7\n5,10,b,5\n");
    static const char *const cases[][3] = {
        {"'kind': 'regresion'", "kind", "must be"},
        {"'kind': 'regression', 'target': 'g'", "target", "two outcomes"},
        {"'kind': 'regression', 'target': 'g', 'family': 'gaussian'", "family", "holds text"},
        {"'kind': 'regression', 'target': 'y'", "dataset", "too few for 5 terms"},
        {"'kind': 'regression', 'target': 'y', 'reference': {'g': 'z'}", "reference", "not among its levels"},
        {"'kind': 'regression', 'target': 'y', 'reference': {'y': 1}", "reference", "not a predictor"},
        {"'kind': 'mediation', 'x': 'x', 'mediator': 'x', 'y': 'y'", "mediator", "used twice"},
        {"'kind': 'mediation', 'x': 'g', 'mediator': 'x', 'y': 'y'", "x", "two levels"},
        {"'kind': 'moderation', 'x': 'x', 'moderator': 'y', 'y': 'g'", "y", "must hold numbers"},
        {"'kind': 'moderation', 'x': 'x', 'moderator': 'g', 'y': 'y', 'at': [1]", "at", "numeric moderator"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(data, format("{%s}", cases[i][0]), cases[i][1], cases[i][2]);
    const cJSON *result;
    MUST_FAIL(
        try_analyse(test_cx, data, "{'kind': 'mediation', 'x': 'x', 'mediator': 'twice', 'y': 'y'}", &result),
        E_INVALID, "\"twice\" is constant or collinear");
}
