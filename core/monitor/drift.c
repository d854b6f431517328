/* A histogram has drifted if its shift is both large and real.
 *
 * Large: the population stability index, the sum over the bins of (q - p) ln(q / p), where p and q are a
 * bin's shares of the training rows and of the current ones. Alone, it would raise alarms on small samples.
 *
 * Real: the likelihood-ratio (G) test that both samples come from one population, with Bonferroni's
 * correction for the number of histograms. Alone, it would raise alarms on shifts too small to matter. */
#include "core/monitor/drift.h"

#include "core/base/pool.h"
#include "core/math/distributions.h"

/* A normal variable reaches this when its mean moves by about 0.45 standard deviations. */
static const double LARGE_DISTANCE = 0.2;

/* About the chance that unchanged data raises any alarm in one report. Monitors ask often, so it is small. */
static const double FALSE_ALARM_RATE = 0.001;

/* An empty bin would make the index infinite, so it counts as this many rows. */
static const double EMPTY_BIN_ROWS = 0.5;

/* A dataset's predictions are sampled, to take about this long, within these bounds. */
enum { PREDICTING_NANOSECONDS = 1000000000, FEWEST_PREDICTED = 1000, MOST_PREDICTED = 1000000 };

static double total_of(const uint64_t *counts, size_t slots) {
    double total = 0;
    for (size_t k = 0; k < slots; k++)
        total += (double)counts[k];
    return total;
}

static double share_of(double count, double total, double other_share) {
    return count > 0 ? count / total : MIN(EMPTY_BIN_ROWS / total, other_share);
}

static double deviance(double count, double expected) {
    return count > 0 ? 2 * count * log(count / expected) : 0;
}

drift_verdict drift_compare(const drift_reference *r, const drift_counts *current, size_t j) {
    size_t slots = SLOT_FIRST_BIN + r->bins[j].count, filled = 0;
    const uint64_t *before = r->counts + r->bins[j].offset, *now = current->counts + r->bins[j].offset;
    double n = total_of(before, slots), m = total_of(now, slots), distance = 0, g = 0, sparseness = 0;
    if (n == 0 || m == 0)
        return (drift_verdict){NAN, NAN};
    for (size_t k = 0; k < slots; k++) {
        double a = (double)before[k], b = (double)now[k], pooled = (a + b) / (n + m);
        if (pooled == 0)
            continue;
        double p = share_of(a, n, b / m), q = share_of(b, m, a / n);
        distance += (q - p) * log(q / p);
        g += deviance(a, n * pooled) + deviance(b, m * pooled);
        sparseness += 1 / MAX(n * pooled, 1) + 1 / MAX(m * pooled, 1);
        filled++;
    }
    if (filled < 2)
        return (drift_verdict){0, 1};
    /* G runs high where few rows are expected. This is the main term of Williams's (1976) correction, bounded
     * so that one nearly empty bin cannot hide a shift in the others. */
    double inflation = 1 + sparseness / (6 * (double)(filled - 1));
    double p_value = chi_squared_upper_tail(MAX(g, 0) / inflation, filled - 1);
    return (drift_verdict){distance, p_value,
                           distance >= LARGE_DISTANCE && p_value < FALSE_ALARM_RATE / (double)r->histograms};
}

size_t drift_count_drifted_inputs(const drift_reference *r, const drift_counts *current) {
    size_t drifted = 0;
    for (size_t j = 0; j + 1 < r->histograms; j++)
        drifted += drift_compare(r, current, j).drifted;
    return drifted;
}

typedef struct {
    const drift_reference *reference;
    const table *bound;
    uint64_t *counts;
} counting;

static status count_column(ctx *cx, void *argument, size_t j) {
    const counting *c = argument;
    drift_count_input(c->reference, c->bound, j, rows_all(c->bound->rows), c->counts);
    return OK;
}

status drift_count_table(ctx *cx, const drift_reference *r, const pipeline *p, const table *bound,
                         arena *keep, drift_counts *out) {
    TRY(drift_counts_make(cx, r->slots, keep, out));
    out->rows = bound->rows;
    TRY(parallel_for(cx, bound->count, count_column, &(counting){r, bound, out->counts}));
    size_t row_cost = pipeline_row_cost(p) + 100 * output_width(&p->format); /* which bounds the memory too */
    size_t most = clamp_size(PREDICTING_NANOSECONDS / row_cost, FEWEST_PREDICTED, MOST_PREDICTED);
    status predicted = drift_count_predicted(cx, r, p, bound, rows_all(bound->rows), most, out->counts);
    if (predicted != E_INVALID && predicted != E_NUMERIC)
        return predicted;
    ctx_warn(cx, "not_predicted", "Only the inputs are compared, since these rows cannot be predicted. %s",
             cx->error.message);
    return OK;
}
