/* Seeded simulations of drift, and the counts that it is judged from. */
#include "core/math/sort.h"
#include "core/monitor/drift.h"
#include "core/monitor/drift_history.h"
#include "core/monitor/drift_watch.h"
#include "tests/support/fitting.h"

enum { NORMAL, SKEWED, FLAG, MOSTLY_ZERO, GAPPY, FEW_LEVELS, MANY_LEVELS, KINDS };

static bool is_category(size_t j) {
    return j % KINDS >= FEW_LEVELS;
}

static double draw(rng *r, size_t j) {
    double u = rng_uniform(r);
    switch (j % KINDS) {
    case NORMAL:
        return u + rng_uniform(r) + rng_uniform(r) + 1;
    case SKEWED:
        return 1 / (u + 0.01);
    case FLAG:
        return u < 0.3;
    case MOSTLY_ZERO:
        return u < 0.7 ? 0 : u;
    case GAPPY:
        return u < 0.1 ? NAN : floor(20 * u);
    case FEW_LEVELS:
        return floor(4 * u * u);
    default:
        return floor(2000 * u * u * u * u);
    }
}

/* Columns x0, x1... of each kind in turn, then "y". No row has the level 4 of FEW_LEVELS. */
static table *population(size_t rows, size_t columns, uint64_t seed) {
    static dictionary levels[2];
    for (uint32_t k = (uint32_t)levels[1].count, id; k < 2000; k++)
        for (size_t many = k >= 5; many < 2; many++)
            MUST(dictionary_add(test_cx, &levels[many], test_memory, span_of(format("v%04u", k)), &id));
    rng r = rng_stream(seed, 0);
    table *t = NEW(table, 1);
    *t = (table){rows, columns + 1, NEW(column, columns + 1)};
    for (size_t j = 0; j <= columns; j++) {
        double *values = NEW(double, rows);
        column *c = &t->columns[j];
        *c = (column){j < columns ? format("x%zu", j) : "y", .values = values};
        for (size_t i = 0; i < rows; i++) {
            values[i] = j < columns ? draw(&r, j) : t->columns[0].values[i] + rng_uniform(&r);
            c->missing += isnan(values[i]) != 0;
        }
        if (j < columns && is_category(j)) {
            c->type = COLUMN_CATEGORY;
            c->levels = levels[j % KINDS == MANY_LEVELS];
        }
    }
    MUST(table_index(test_cx, t, test_memory));
    return t;
}

static const model *trained(size_t rows, size_t columns, uint64_t seed) {
    return fit(population(rows, columns, seed),
               "{'target':'y','estimator':'DecisionTreeRegressor','params':{'max_depth':4}}");
}

static drift_counts counts_of(const model *m, const table *t) {
    table bound;
    drift_counts counts;
    MUST(inputs_bind(test_cx, &m->pipeline.inputs, t, test_memory, &bound));
    MUST(drift_count_table(test_cx, &m->drift, &m->pipeline, &bound, test_memory, &counts));
    return counts;
}

static bool has_drifted(const model *m, const drift_counts *counts, const char *name) {
    return drift_compare(&m->drift, counts, dictionary_match(&m->pipeline.inputs.schema.names, span_of(name)))
        .drifted;
}

static const struct {
    size_t training_rows, rows, columns, models, batches;
} shapes[] = {{4000, 1, 7, 2, 100},    {4000, 100, 3, 4, 100}, {4000, 100, 300, 1, 20},
              {100, 100, 6, 40, 5},    {100, 20000, 6, 20, 1}, {4000, 1000000, 3, 1, 1},
              {1000, 5000, 300, 1, 1}, {30000, 50000, 7, 1, 1}};

LOOP_TEST(unchanged_rows_raise_no_drift_alarm, COUNT_OF(shapes)) {
    size_t alarms = 0, reports = 0;
    for (size_t k = 0; k < shapes[_i].models; k++) {
        const model *m = trained(shapes[_i].training_rows, shapes[_i].columns, k);
        for (size_t batch = 0; batch < shapes[_i].batches; batch++) {
            drift_counts counts =
                counts_of(m, population(shapes[_i].rows, shapes[_i].columns, 1000 + reports++));
            alarms += drift_count_drifted_inputs(&m->drift, &counts) ||
                      drift_compare(&m->drift, &counts, m->drift.histograms - 1).drifted;
        }
    }
    ck_assert_uint_le(alarms, reports / 100);
}

static const struct { size_t rows, columns; } changed_shapes[] = {{100, 7}, {100, 300}, {50000, 7}};

static const struct {
    size_t column, every; /* one row in so many changes */
    double factor, addend;
} changes[] = {{NORMAL, 1, 2.2}, {NORMAL, 1, 1, 0.6},  {SKEWED, 1, 100},      {SKEWED, 1, 0.3},
               {FLAG, 1, 100},   {FLAG, 1, 0.01},      {MOSTLY_ZERO, 1, 100}, {NORMAL, 5, NAN},
               {GAPPY, 2, NAN},  {FEW_LEVELS, 4, NAN}, {FEW_LEVELS, 5, 0, 4}, {MANY_LEVELS, 2, 0, 1999}};

LOOP_TEST(a_changed_unit_a_new_level_or_new_gaps_is_drift_in_that_column_only, COUNT_OF(changed_shapes)) {
    size_t rows = changed_shapes[_i].rows, columns = changed_shapes[_i].columns;
    const model *m = trained(4000, columns, 0);
    for (size_t k = 0; k < COUNT_OF(changes); k++) {
        table *t = population(rows, columns, 1 + k);
        column *c = &t->columns[changes[k].column];
        double *values = (double *)c->values;
        for (size_t i = 0; i < rows; i += changes[k].every) {
            c->missing += !isnan(values[i]) && isnan(changes[k].factor);
            values[i] = values[i] * changes[k].factor + changes[k].addend;
        }
        drift_counts counts = counts_of(m, t);
        ck_assert_msg(has_drifted(m, &counts, c->name), "change %zu was missed", k);
        ck_assert_uint_eq(drift_count_drifted_inputs(&m->drift, &counts), 1);
    }
}

TEST(histograms_made_during_the_fit_equal_those_made_after_it) {
    table *t = population(4000, 2 * KINDS, 0);
    const model *m = fit(t, "{'target':'y','estimator':'DecisionTreeRegressor','params':{'max_depth':4}}");
    split rows;
    drift_reference after;
    MUST(split_record_read(test_cx, &m->split, test_memory, &rows));
    MUST(drift_reference_fit(test_cx, &m->pipeline, t, rows.train, NULL, &m->held_out, test_memory, &after));
    ck_assert_uint_eq(after.slots, m->drift.slots);
    ck_assert_mem_eq(after.counts, m->drift.counts, after.slots * sizeof *after.counts);
    for (size_t j = 0; j < after.histograms; j++) {
        ck_assert_uint_eq(after.bins[j].count, m->drift.bins[j].count);
        ck_assert_mem_eq(after.bins[j].edges, m->drift.bins[j].edges, sizeof after.bins[j].edges);
    }
}

LOOP_TEST(the_vector_sort_of_few_values_agrees_with_the_general_one, SIMD_AVX512 + 1) {
    simd_in_use = MIN((simd_level)_i, simd_supported());
    rng r = {7};
    for (size_t n = 1; n < 270; n++) {
        double *values = NEW(double, n), *sorted = NEW(double, n);
        for (size_t i = 0; i < n; i++)
            values[i] = draw(&r, n % GAPPY) * (i % 3 ? 1 : -1);
        drift_kernels()->sort_few(values, n, sorted);
        MUST(sort_reals(test_cx, values, NULL, n));
        ck_assert_mem_eq(sorted, values, n * sizeof *values);
    }
}

TEST(a_real_but_small_shift_is_not_drift) {
    const model *m = trained(4000, 3, 0);
    table *t = population(200000, 3, 1);
    for (size_t i = 0; i < t->rows; i++)
        ((double *)t->columns[0].values)[i] += 0.1;
    drift_counts counts = counts_of(m, t);
    drift_verdict v = drift_compare(&m->drift, &counts, 0);
    ck_assert(v.p_value < 1e-6 && !v.drifted);
}

/* g, _, _, e = scipy.stats.chi2_contingency([[60, 40], [30, 70]], correction=False, lambda_="log-likelihood")
 * scipy.stats.chi2.sf(g / (1 + (1 / e).sum() / 6), 1) */
TEST(drift_distance_and_p_value_are_the_textbook_ones) {
    drift_reference r = {1, &(drift_bins){.count = 2}, 4, (uint64_t[]){0, 0, 60, 40}};
    drift_verdict v = drift_compare(&r, &(drift_counts){.slots = 4, .counts = (uint64_t[]){0, 0, 30, 70}}, 0);
    ASSERT_CLOSE(v.distance, 0.3 * log(2) + 0.3 * log(1.75), 1e-12);
    ASSERT_CLOSE(v.p_value / 1.9528362504745575e-05, 1, 1e-9);
}

TEST(drift_counts_are_the_same_row_by_row_in_batches_and_merged) {
    const model *m;
    MUST(model_load(test_cx, stored_form(trained(500, 7, 0)), test_memory, (model **)&m));
    const table *t = population(2501, 7, 1);
    drift_counts whole = counts_of(m, t), total, part, loaded;
    const double *outputs = outputs_for(m, t);
    table bound;
    MUST(inputs_bind(test_cx, &m->pipeline.inputs, t, test_memory, &bound));
    MUST(drift_counts_make(test_cx, whole.slots, test_memory, &total));
    for (size_t first = 0, size = 1; first < t->rows; first += size++) {
        row_set rows = rows_slice(rows_all(t->rows), first, size);
        MUST(drift_counts_make(test_cx, whole.slots, test_memory, &part));
        drift_count_inputs(&m->drift, &bound, rows, part.counts);
        drift_count_outputs(&m->drift, &m->pipeline.format, outputs, rows, part.counts);
        drift_counts_add_rows(&part, rows.count, (double)size, (double)size + 1);
        BUFFER(bytes, test_cx);
        MUST(drift_counts_save(test_cx, &part, &bytes));
        MUST(drift_counts_load(test_cx, buffer_span(&bytes), test_memory, &loaded));
        ck_assert(drift_counts_merge(&total, &loaded));
    }
    ck_assert(total.rows == t->rows && total.first_at == 1 && total.last_at == 72);
    ck_assert_mem_eq(total.counts, whole.counts, whole.slots * sizeof *whole.counts);
    ck_assert(!drift_counts_merge(&total, &(drift_counts){.slots = 1}));
}

static size_t rows_since(database *db, int64_t key, double since, double now) {
    drift_counts total = {.slots = 1, .counts = (uint64_t[]){0}};
    MUST(drift_history_visit(test_cx, db, key, (drift_window){since, INFINITY, now}, drift_add_to_total,
                             &total));
    ck_assert_uint_eq(total.counts[0], total.rows << 32);
    return total.rows;
}

TEST(a_drift_window_that_ends_at_midnight_leaves_out_the_next_day) {
    const double day = 86400, midnight = 20000 * day, now = midnight + 9 * day;
    drift_counts from_just_before = {.rows = 2, .first_at = midnight - 20, .last_at = midnight + day / 2};
    ck_assert(!drift_window_holds((drift_window){midnight - day, midnight, now}, &from_just_before));
    ck_assert(drift_window_holds((drift_window){midnight, midnight + day, now}, &from_just_before));
}

TEST(drift_history_grows_coarser_with_age_and_then_expires) {
    const double minute = 60, hour = 3600, day = 86400, now = 20000 * day;
    store s = {0};
    transaction t;
    version_info info;
    int64_t key;
    MUST(store_open(test_cx, NULL, STORE_IN_MEMORY, &s));
    MUST(transaction_begin(test_cx, s.catalog, DEFERRED, &t));
    MUST(versions_new_key(test_cx, &t, &key));
    MUST(versions_publish(test_cx, &(version_store){s.catalog, "model"}, &t, key, "m", false,
                          parse("{\"a\":1}"), &info));
    const double ages[] = {minute / 2, 10 * minute, 5.2 * hour, 5.8 * hour,
                           10.2 * day, 10.8 * day,  100 * day};
    for (size_t i = 0; i < COUNT_OF(ages); i++)
        MUST(drift_history_add(test_cx, &t, key,
                               &(drift_counts){1, now - ages[i], now - ages[i], 1, (uint64_t[]){1UL << 32}}));
    MUST(drift_history_expire(test_cx, &t, now));
    MUST(transaction_commit(test_cx, &t));
    ck_assert_uint_eq(rows_since(s.catalog, key, now, now), 0);
    ck_assert_uint_eq(rows_since(s.catalog, key, now - 5 * minute, now), 1);
    ck_assert_uint_eq(rows_since(s.catalog, key, now - 5.1 * hour, now), 2);
    ck_assert_uint_eq(rows_since(s.catalog, key, now - 5.5 * hour, now), 4);
    ck_assert_uint_eq(rows_since(s.catalog, key, now - 10.5 * day, now), 6);
    ck_assert_uint_eq(rows_since(s.catalog, key, 0, now), 6);
    store_close(&s);
}

enum { WATCHED_MODELS = 10000, ROUNDS = 4 };

typedef struct {
    drift_watch watch;
    const model *model;
    table bound;
    const double *outputs;
} traffic;

static status predict_one_row(ctx *cx, void *argument, size_t i) {
    traffic *t = argument;
    entry e = {t->model, {.key = (int64_t)(i / ROUNDS)}};
    drift_watch_count(&t->watch, &e, &t->bound, rows_slice(rows_all(t->bound.rows), i % t->bound.rows, 1),
                      t->outputs);
    return OK;
}

TEST(live_counts_of_many_models_stay_within_their_memory_and_lose_no_row_unnoticed) {
    const table *rows = population(100, 7, 1);
    traffic *t = NEW(traffic, 1);
    *t = (traffic){{.budget = &(budget){.limit = 64 * MIB}, .memory_only = true}, trained(500, 7, 0)};
    t->outputs = outputs_for(t->model, rows);
    MUST(inputs_bind(test_cx, &t->model->pipeline.inputs, rows, test_memory, &t->bound));
    MUST(parallel_for(test_cx, WATCHED_MODELS * ROUNDS, predict_one_row, t));
    ck_assert_uint_le(t->watch.bytes, 4 * MIB + 16 * KIB);
    size_t counted = 0;
    for (int64_t key = 0; key < WATCHED_MODELS; key++) {
        SCRATCH(tmp, test_cx);
        drift_counts total;
        MUST(drift_counts_make(test_cx, t->model->drift.slots, tmp, &total));
        MUST(drift_watch_visit(test_cx, &t->watch, &(entry){t->model, {.key = key}},
                               (drift_window){0, INFINITY, (double)time(NULL)}, drift_add_to_total, &total));
        counted += total.rows;
    }
    ck_assert(counted > WATCHED_MODELS && t->watch.uncounted_rows > 0);
    ck_assert_uint_eq(counted + t->watch.uncounted_rows, WATCHED_MODELS * ROUNDS);
    drift_watch_stop(&t->watch);
    ck_assert_uint_eq(t->watch.bytes, 0);
}
