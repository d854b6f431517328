/* The warnings that a model earns by its scores: no better than a guess, or given its target. */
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
