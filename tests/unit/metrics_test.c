#include <float.h>

#include "core/metrics/areas.h"
#include "core/metrics/metrics.h"
#include "core/metrics/outside.h"
#include "core/metrics/ranking.h"
#include "tests/support/fitting.h"

/* Scores on `steps` levels, so that few steps make many ties. The last of many classes never occurs. */
static outcomes random_outcomes(size_t rows, size_t classes, size_t steps, uint64_t seed) {
    output_format *f = NEW(output_format, 1);
    *f = (output_format){.positive = classes == 2 ? seed % 2 : 0};
    uint32_t id;
    for (size_t k = 0; k < classes; k++)
        MUST(dictionary_add(test_cx, &f->classes.names, test_memory, span_of(format("c%zu", k)), &id));
    rng r = {seed};
    double *actual = NEW(double, rows), *outputs = NEW(double, rows * classes);
    for (size_t i = 0; i < rows; i++)
        actual[i] = (double)rng_below(&r, MAX(2, classes - 1));
    for (size_t i = 0; i < rows * classes; i++)
        outputs[i] = (double)rng_below(&r, steps) - 2;
    return (outcomes){f, rows, actual, outputs};
}

static void areas_by_definition(const outcomes *o, size_t label, double *roc, double *precision) {
    size_t width = output_width(o->format);
    double wins = 0, pairs = 0, precisions = 0, members = 0;
    for (size_t i = 0; i < o->count; i++) {
        if (o->actual[i] != (double)label)
            continue;
        double own = o->outputs[i * width + label], accepted = 0, found = 0;
        for (size_t j = 0; j < o->count; j++) {
            double other = o->outputs[j * width + label];
            bool member = o->actual[j] == (double)label;
            accepted += other >= own;
            found += member && other >= own;
            pairs += !member;
            wins += member ? 0 : (own > other) + 0.5 * (own == other);
        }
        precisions += found / accepted;
        members++;
    }
    *roc = wins / pairs;
    *precision = precisions / members;
}

LOOP_TEST(areas_match_their_definitions, 4) {
    static const size_t class_counts[] = {2, 2, 3, 37}, row_counts[] = {1, 2, 17, 600},
                        steps[] = {1, 5, 100000};
    for (size_t n = 0; n < COUNT_OF(row_counts) * COUNT_OF(steps); n++) {
        outcomes o = random_outcomes(row_counts[n / 3], class_counts[_i], steps[n % 3], (uint64_t)_i);
        areas a;
        MUST(areas_compute(test_cx, &o, test_memory, &a));
        for (size_t k = 0; k < a.count; k++) {
            double roc, precision;
            areas_by_definition(&o, judged_class(o.format, k), &roc, &precision);
            ASSERT_CLOSE(a.roc[k], roc, 1e-12);
            ASSERT_CLOSE(a.precision[k], precision, 1e-12);
        }
    }
}

TEST(areas_survive_scores_of_every_magnitude) {
    static const double extremes[] = {-DBL_MAX,        -1, -0.0,   0, DBL_TRUE_MIN, 1e-300,
                                      1 - DBL_EPSILON, 1,  DBL_MAX};
    for (size_t first = 0; first + 2 <= COUNT_OF(extremes); first++) {
        for (size_t count = 2; first + count <= COUNT_OF(extremes); count++) {
            outcomes o = random_outcomes(60, 2, count, first);
            double *outputs = NEW(double, 2 * o.count), roc, precision;
            for (size_t i = 0; i < 2 * o.count; i++)
                outputs[i] = extremes[first + (size_t)(o.outputs[i] + 2)];
            o.outputs = outputs;
            areas a;
            MUST(areas_compute(test_cx, &o, test_memory, &a));
            areas_by_definition(&o, o.format->positive, &roc, &precision);
            ASSERT_CLOSE(a.roc[0], roc, 1e-12);
            ASSERT_CLOSE(a.precision[0], precision, 1e-12);
        }
    }
}

LOOP_TEST(a_guess_scores_as_its_outputs_would, 2) {
    size_t classes = 2 + 2 * (size_t)_i;
    outcomes o = random_outcomes(90, classes, 2, 3);
    output_format f = *o.format;
    f.probabilities = true;
    const double guess[] = {0.2, 0.5, 0.2, 0.1};
    double *outputs = NEW(double, o.count * classes);
    for (size_t i = 0; i < o.count * classes; i++)
        outputs[i] = guess[i % classes];
    o = (outcomes){&f, o.count, o.actual, outputs};
    metric_set quick, slow;
    MUST(metrics_of_guess(test_cx, &o, guess, &quick));
    MUST(metrics_compute(test_cx, &o, &slow));
    for (metric m = 0; m < METRIC_COUNT; m++) {
        if (metric_is_on_request(m) && metric_specs[m].input != FROM_DECISIONS)
            continue; /* neither of the two computes these */
        double alone;
        MUST(metric_compute(test_cx, &o, m, &alone));
        ASSERT_CLOSE(quick.values[m], slow.values[m], 1e-12);
        ASSERT_CLOSE(alone, slow.values[m], 0);
    }
}

/* The expected values are scikit-learn's get_scorer(name), without its sign. */
TEST(scorers_names_mean_what_they_do_in_scikit_learn) {
    static const struct {
        const char *name;
        double of_two, of_three;
    } cases[] = {
        {"precision_macro", 0.5, 0.333333},
        {"recall_macro", 0.5, 0.388889},
        {"f1_macro", 0.485714, 0.355556},
        {"precision_weighted", 0.555556, 0.444444},
        {"recall_weighted", 0.5, 0.5},
        {"f1_weighted", 0.514286, 0.466667},
        {"precision_micro", 0.5, 0.5},
        {"recall_micro", 0.5, 0.5},
        {"f1_micro", 0.5, 0.5},
        {"matthews_corrcoef", 0, 0.150756},
        {"roc_auc_ovr", 0.75, 0.630556},
    };
    static const char *const bodies[] = {
        "{'actual':[0,0,0,0,1,1],'scores':[0.1,0.2,0.6,0.7,0.3,0.9]}",
        "{'actual':[0,0,0,1,1,2],'scores':[[8,1,1],[5,2,3],[2,7,1],[1,6,3],[6,3,1],[3,5,2]]}"};
    for (size_t k = 0; k < COUNT_OF(bodies); k++) {
        outcomes o;
        MUST(outside_read(test_cx, span_of(quoted("%s", bodies[k])), test_memory, &o));
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            metric m;
            double value;
            MUST(metric_find(test_cx, cases[i].name, true, &m));
            MUST(metric_compute(test_cx, &o, m, &value));
            ASSERT_CLOSE(value, k ? cases[i].of_three : cases[i].of_two, 1e-6);
        }
    }
}

TEST(thinning_keeps_both_ends_and_leaves_no_gaps) {
    outcomes o = random_outcomes(5000, 2, 1000000, 1);
    ranking r;
    MUST(ranking_build(test_cx, &o, 1, test_memory, &r));
    ranking_thin(&r, 50);
    ck_assert(r.points > 45 && r.points <= 50 && r.true_positives[0] == 0);
    ck_assert_uint_eq(r.true_positives[r.points - 1] + r.false_positives[r.points - 1], 5000);
    for (size_t i = 1; i < r.points; i++)
        ck_assert_uint_lt(r.true_positives[i] - r.true_positives[i - 1], 100);
}

TEST(a_cut_or_altered_metrics_body_fails_cleanly) {
    const char *body =
        quoted("{'actual':['a','b\\n',1],'scores':[[1,0,0],[0,1,0],[0,0,1]],'classes':['a','b\\n',1]}");
    size_t size = strlen(body), accepted = 0;
    outcomes o;
    MUST(outside_read(test_cx, span_of(body), test_memory, &o));
    for (size_t at = 0; at < size; at++) {
        accepted += outside_read(test_cx, (span){body, at}, test_memory, &o) == OK;
        for (const char *c = "[]{\",0n\\"; *c; c++) {
            char *altered = copy_bytes(NEW(char, size), body, size);
            altered[at] = *c;
            metric_set set;
            if (outside_read(test_cx, (span){altered, size}, test_memory, &o) == OK)
                MUST(metrics_compute(test_cx, &o, &set));
        }
    }
    ck_assert_uint_eq(accepted, 0);
}
