/* Validation follows the request's split. tests/parity checks the folds against scikit-learn's. */
#include "tests/support/analysing.h"

enum { ROWS = 90 };
typedef enum { INDEPENDENT, GROUPED, TIMED } relation;

/* Keys with many ties, three uneven classes, and some weights of 0. */
static fold_source random_source(relation kind, uint64_t seed) {
    rng random = rng_stream(seed, 0);
    double *y = NEW(double, ROWS), *keys = NEW(double, ROWS), *weights = NEW(double, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        keys[i] = (double)rng_below(&random, 8 + seed);
        y[i] = rng_below(&random, 12) ? (double)rng_below(&random, 2) : 2;
        weights[i] = (double)rng_below(&random, 5);
    }
    for (size_t k = 0; k < 3; k++) { /* every class occurs from the start */
        keys[k] = 0;
        y[k] = (double)k;
        weights[k] = 1;
    }
    return (fold_source){rows_all(ROWS), y, weights, 3,
                         .keys = {kind == GROUPED ? keys : NULL, kind == TIMED ? keys : NULL, "g", "t"}};
}

static void assert_honest(const fold_source *s, split parts) {
    ck_assert(parts.train.count > 0 && parts.test.count > 0);
    bool honest = true;
    for (size_t i = 0; i < parts.train.count; i++) {
        for (size_t j = 0; j < parts.test.count; j++) {
            size_t learnt = row_at(parts.train, i), tested = row_at(parts.test, j);
            honest &= learnt != tested && s->weights[learnt] > 0 && s->weights[tested] > 0;
            honest &= !s->keys.groups || s->keys.groups[learnt] != s->keys.groups[tested];
            honest &= !s->keys.times || s->keys.times[learnt] < s->keys.times[tested];
        }
    }
    ck_assert(honest);
}

LOOP_TEST(inner_folds_and_holdouts_respect_groups_times_and_weights, 3) {
    for (uint32_t seed = 0; seed < 30; seed++) {
        fold_source s = random_source((relation)_i, seed);
        folds f;
        split parts;
        MUST(inner_folds(test_cx, &s, 5, seed, test_memory, &f));
        ck_assert_uint_ge(f.count, 4);
        for (size_t fold = 0; fold < f.count; fold++) {
            MUST(folds_split(test_cx, &f, fold, test_memory, &parts));
            assert_honest(&s, parts);
        }
        MUST(inner_holdout(test_cx, &s, 15, seed, test_memory, &parts));
        assert_honest(&s, parts);
        ck_assert(parts.test.count >= 7 && parts.test.count <= 30);
        ck_assert_uint_eq(parts.train.count + parts.test.count, f.rows.count);
    }
}

TEST(every_fold_and_holdout_has_classes_to_learn_from) {
    const double y[] = {0, 0, 0, 0, 1, 0, 1, 2}, keys[] = {0, 1, 2, 3, 4, 5, 6, 7}, one[8] = {0};
    fold_source s = {rows_all(8), y, NULL, 3, .keys = {.times = keys, .time_name = "t"}};
    folds f;
    split parts;
    MUST(inner_folds(test_cx, &s, 7, 0, test_memory, &f));
    ck_assert_uint_eq(f.count, 3);
    MUST(inner_holdout(test_cx, &s, 2, 0, test_memory, &parts));
    ck_assert(parts.test.count == 1 && row_at(parts.test, 0) == 6);
    s.keys = (fold_keys){.groups = one, .group_name = "g"};
    ck_assert_int_eq(inner_folds(test_cx, &s, 5, 0, test_memory, &f), E_INVALID);
    MUST(inner_holdout(test_cx, &s, 2, 0, test_memory, &parts));
    ck_assert_uint_eq(parts.test.count, 0);
}

/* A rising line, four rows a day, in no order unless `sorted`. */
static const table *trend(bool sorted) {
    BUFFER(text, test_cx);
    buffer_text(&text, "day,y\n");
    for (int i = 0; i < 200; i++) {
        int day = (sorted ? i : i * 37 % 200) / 4;
        buffer_format(&text, "%d,%g\n", day, day + 2 * sin(day / 2.0));
    }
    return table_from_csv(buffer_string(&text));
}

LOOP_TEST(the_automatic_choice_on_a_trend_works_on_later_rows, 2) {
    const char *request = format("{'kind': 'cross_validation', 'target': 'y', 'split': {%s}}",
                                 _i ? "'shuffle': false" : "'time': 'day'");
    const cJSON *result = analyse(trend(_i), request);
    ck_assert_str_eq(text_at(result, "cv.time"), _i ? "$row" : "day");
    ck_assert_str_eq(text_at(result, "selection.cv.time"), text_at(result, "cv.time"));
    ck_assert_str_eq(text_at(result, "estimator"), "Ridge");
}

TEST(a_time_split_holds_out_whole_days) {
    const model *m = fit(
        trend(false),
        "{'target': 'y', 'estimator': 'Ridge', 'split': {'time': 'day', 'test_size': 21, 'train_size': 42}}");
    ASSERT_CLOSE(number_at(m->summary, "split.test_rows"), 20, 0);
    ASSERT_CLOSE(number_at(m->summary, "split.train_rows"), 44, 0);
    for (size_t i = 0; i < m->held_out.count; i++)
        ck_assert_double_ge(m->held_out.actual[i], 45 + 2 * sin(22.5) - 1e-3);
}

TEST(a_cv_that_is_given_is_obeyed) {
    static const char *const cases[][2] = {
        {"'split': {'shuffle': false}, 'cv': 3", "null"},
        {"'split': {'shuffle': false}, 'cv': {'gap': 2}", "'$row'"},
        {"'split': {'time': 'day'}, 'cv': {'shuffle': true}", "null"},
        {"'split': {'time': 'day'}, 'cv': 3", "'day'"},
        {"'split': {'time': 'day'}, 'cv': {'test_size': 0.2}", "'day'"},
        {"'cv': {'time': 'day'}", "'day'"},
    };
    const cJSON *result;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        result = analyse(
            trend(true),
            format("{'kind': 'search', 'target': 'y', 'estimator': 'Ridge', 'grid': {'alpha': [1]}, %s}",
                   cases[i][0]));
        ASSERT_JSON(at(result, "cv.time"), cases[i][1]);
    }
    ck_assert_str_eq(text_at(result, "model.split.time"), "day");
}

TEST(times_that_cannot_order_the_rows_are_refused) {
    const table *data = table_from_csv("t,same,gappy,word,y\n1,1,1,a,1\n1,1,,b,2\n2,1,3,a,4\n3,1,4,b,3\n");
    static const char *const cases[][3] = {
        {"'split': {'time': 'gappy'}", "split.time", "Row 2 has no time"},
        {"'split': {'time': 'same', 'test_size': 1}", "split.time", "same time"},
        {"'split': {'time': 't', 'group': 'word'}", "split.time", "keep one"},
        {"'cv': {'time': 'word'}", "cv.time", "category column"},
        {"'cv': {'time': 't', 'shuffle': true}", "cv.time", "drop \"shuffle\""},
        {"'cv': {'time': 't', 'n_splits': 3}", "cv.n_splits", "3 different times"},
        {"'cv': {'time': 't', 'n_splits': 2, 'gap': 1}", "cv.gap", "nothing to learn from"},
        {"'cv': {'gap': 1}", "cv.gap", "Add \"time\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(
            data,
            format("{'kind': 'cross_validation', 'target': 'y', 'estimator': 'Ridge', %s}", cases[i][0]),
            cases[i][1], cases[i][2]);
}

/* The features tell which group a row is of, and nothing about the class of a new group. */
static const table *memorable_groups(void) {
    BUFFER(text, test_cx);
    rng random = rng_stream(1, 0);
    buffer_text(&text, "g,w,a,b,c,y\n");
    for (int g = 0; g < 60; g++) {
        double a = normal_draw(&random), b = normal_draw(&random), c = normal_draw(&random);
        for (int i = 0; i < 8; i++)
            buffer_format(&text, "%d,%d,%g,%g,%g,%d\n", g, i > 0, a + i / 1e3, b - i / 1e3, c, g % 2);
    }
    return table_from_csv(buffer_string(&text));
}

#define BOOSTING                                                                                             \
    "'HistGradientBoostingClassifier', 'params': {'early_stopping': true, 'learning_rate': 0.2, "            \
    "'min_samples_leaf': 3}"

/* Validating on random rows gives the first three a log loss above 4, and the others about 2. */
LOOP_TEST(an_estimator_that_validates_keeps_groups_together, 5) {
    const char *chosen =
        WORDS(BOOSTING ", 'split': {'group': 'g'}", BOOSTING ", 'split': {'hash': 'g'}",
              BOOSTING ", 'split': {'shuffle': false}, 'exclude': ['g']",
              "'BaggingClassifier', 'params': {'n_estimators': 2, 'estimator': {'estimator': " BOOSTING
              "}}, 'split': {'group': 'g'}",
              "'SVC', 'params': {'probability': true, 'gamma': 3, 'C': 100}, 'split': {'group': 'g'}")[_i];
    const model *m =
        fit(memorable_groups(), format("{'target': 'y', 'weights': 'w', 'estimator': %s}", chosen));
    ck_assert_double_lt(number_at(m->summary, "metrics.test.log_loss"), _i < 3 ? 2.5 : 1.5);
}

TEST(sgd_sets_aside_the_latest_rows) {
    BUFFER(text, test_cx);
    buffer_text(&text, "t,late,x,y\n");
    for (int i = 0; i < 100; i++)
        buffer_format(&text, "%d,%d,%d,%d\n", i * 7 % 100, i * 7 % 100 >= 90, i % 3, i % 3 + i % 2);
    const model *m = fit(
        table_from_csv(buffer_string(&text)),
        "{'target': 'y', 'exclude': ['t'], 'estimator': 'SGDRegressor', 'params': {'early_stopping': true}, "
        "'split': {'time': 't', 'test_size': 0}}");
    ASSERT_CLOSE(number_at(document_of(m), "fitted.coef.0"), 0, 0);
    ck_assert_double_gt(number_at(document_of(m), "fitted.coef.1"), 0.5);
}

TEST(boosting_that_stopped_on_the_latest_rows_then_learns_from_them) {
    const char *request =
        "{'target': 'y', 'estimator': 'HistGradientBoostingRegressor', 'split': {'time': 'day'}, 'params': ";
    const model *stopped = fit(trend(false), format("%s{'early_stopping': true, 'tol': 1}}", request));
    double rounds = number_at(document_of(stopped), "fitted.n_iter");
    ck_assert_double_lt(rounds, 100);
    const model *plain = fit(trend(false), format("%s{'max_iter': %g}}", request, rounds));
    ASSERT_CLOSE(number_at(stopped->summary, "metrics.test.mse"),
                 number_at(plain->summary, "metrics.test.mse"), 1e-9);
}
