/* What every registered estimator must do. `_i` is its place in the registry. */
#include <xxhash.h>

#include "core/estimators/registry.h"
#include "core/model/forest/forest.h"
#include "core/model/linear.h"
#include "core/model/network.h"
#include "tests/support/explaining.h"

#define CONTRACT(name) LOOP_TEST(name, estimator_count)

/* Ensembles are cut down, to keep the suite quick. `more` is empty, or members with a leading comma. */
static const char *params_for(const estimator *e, const char *more) {
    bool boosts = params_find(e->params, "max_bins") != NULL;
    const char *size = params_find(e->params, "n_estimators") ? ",'n_estimators':12"
                       : boosts                               ? ",'max_iter':25"
                       : e->form == &network_form
                           ? ",'max_iter':25,'hidden_layer_sizes':[8],'learning_rate_init':0.02"
                           : "";
    const char *members = format("%s%s", size, more);
    return format("{%s}", *members ? members + 1 : "");
}

static const char *request_for(const estimator *e, const char *params, const char *more) {
    return format("{'target':'y','estimator':'%s','params':%s,'split':{'test_size':0}%s}", e->name,
                  params_for(e, params), more);
}

static const table *table_for(const estimator *e, size_t rows, size_t classes) {
    return synthetic_table((synthetic){rows, 4, e->kind == CLASSIFIER ? classes : 0, .seed = rows,
                                       .untidy = true, .positive = needs_positive_target(e)});
}

static status persist_pipeline(archive *ar, void *p) {
    return pipeline_persist(ar, p);
}

/* The model without its summary, which holds a timing. */
static const archive_kind pipeline_kind = {"PIPELINE", MODEL_FORMAT, "pipeline", persist_pipeline};

static span pipeline_bytes(const model *m) {
    BUFFER(bytes, test_cx);
    MUST(archive_save(test_cx, &pipeline_kind, &m->pipeline, &bytes));
    return keep_contents(&bytes);
}

static void assert_outputs_agree(const model *m, size_t rows, const double *a, const double *b,
                                 double tolerance) {
    for (size_t i = 0; i < rows * output_width(&m->pipeline.format); i++)
        if (!is_close(a[i], b[i], tolerance))
            ck_abort_msg("%s: output %zu is %.17g, not %.17g", json_string(m->request), i, a[i], b[i]);
}

/* Without its link, a model gives its raw scores, and the largest must name the same class. The other forms
 * have no scores apart from their outputs. `copy` is spoilt. */
static void assert_labels_follow_scores(model *copy, const table *data, const double *outputs) {
    const predictor *p = &copy->pipeline.predictor;
    if (linear_of(p))
        ((linear_model *)p->model)->link = LINK_IDENTITY;
    if (forest_of(p))
        ((forest *)p->model)->link = LINK_IDENTITY;
    const double *scores = outputs_for(copy, data);
    size_t faults = 0;
    for (size_t at = 0; at < data->rows * p->classes; at += p->classes)
        faults +=
            output_class(&copy->pipeline.format, outputs + at, NAN) != largest_at(scores + at, p->classes);
    ck_assert_msg(faults == 0, "%s labels %zu rows against their scores", json_string(copy->request), faults);
}

/* Outputs are finite, probabilities sum to 1, and a stored copy predicts and describes itself the same. */
static void assert_sound(const model *m, const table *data) {
    const double *outputs = outputs_for(m, data);
    size_t width = output_width(&m->pipeline.format), faults = 0;
    for (size_t i = 0; m->pipeline.format.probabilities && i < data->rows; i++) {
        double sum = 0;
        for (size_t k = 0; k < width; k++) {
            sum += outputs[i * width + k];
            faults += outputs[i * width + k] < 0;
        }
        faults += !is_close(sum, 1, 1e-9);
    }
    ck_assert_msg(faults == 0, "%s gives probabilities that are not", json_string(m->request));
    model *loaded;
    MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
    assert_outputs_agree(m, data->rows, outputs_for(loaded, data), outputs, 0);
    ck_assert_str_eq(json_string(document_of(loaded)), json_string(document_of(m)));
    explain_first(loaded, data, MIN(data->rows, 3));
    assert_labels_follow_scores(loaded, data, outputs);
}

CONTRACT(is_documented) {
    const estimator *e = estimators[_i];
    ck_assert(e->summary && estimator_find(e->name) == e);
    param_list list;
    params_flatten(e->params, &list);
    for (size_t i = 0; i < list.count; i++)
        ck_assert_msg(list.rows[i].spec->doc, "%s.%s has no description", e->name, list.rows[i].spec->name);
}

CONTRACT(learns_a_plain_signal) {
    const estimator *e = estimators[_i];
    const char *weak_penalty =
        e->kind == REGRESSOR && params_find(e->params, "alpha") ? ",'alpha':0.001" : "";
    const char *binarised = params_find(e->params, "binarize") ? ",'binarize':2" : "";
    for (size_t classes = 2; classes <= (e->kind == CLASSIFIER ? 3 : 2); classes++) {
        const table *data = table_for(e, 1200, classes);
        const model *m = fit(data, format("{'target':'y','estimator':'%s','params':%s}", e->name,
                                          params_for(e, format("%s%s", weak_penalty, binarised))));
        double score =
            number_at(document_of(m), e->kind == CLASSIFIER ? "metrics.test.accuracy" : "metrics.test.r2");
        ck_assert_msg(score > 0.65, "%s scores only %g on held-out rows", e->name, score);
        assert_sound(m, data);
    }
}

/* Choices that may be refused alone, with the parameters that they then need. */
static const char *const COMPANIONS[][2] = {
    {"'oob_score':true", ",'bootstrap':true"},
    {"'max_samples':'all'", ",'bootstrap':true"},
    {"'max_samples':'one'", ",'bootstrap':true"},
    {"'loss':'quantile'", ",'quantile':0.5"},
    {"'learning_rate':'pa1'", ",'loss':'epsilon_insensitive'"},
    {"'learning_rate':'pa2'", ",'loss':'epsilon_insensitive'"},
    {"'penalty':'elasticnet'", ",'l1_ratio':0.5"},
};

/* It must fit one of the tables, alone or with its companions. */
static void try_choice(const estimator *e, const table *const *tables, const char *name, const char *value) {
    const char *choice = format("'%s':%s", name, value), *companions = "";
    for (size_t i = 0; i < COUNT_OF(COMPANIONS); i++)
        companions = text_equal(choice, COMPANIONS[i][0]) ? COMPANIONS[i][1] : companions;
    for (size_t attempt = 0; attempt < 4; attempt++) {
        model *m;
        const char *request = request_for(e, format(",%s%s", choice, attempt % 2 ? companions : ""), "");
        status result = try_fit(test_cx, tables[attempt / 2], request, test_memory, &m);
        if (result == OK) {
            assert_sound(m, tables[attempt / 2]);
            return;
        }
        ck_assert_msg(result == E_INVALID || result == E_NUMERIC, "%s: %s", request, test_cx->error.message);
    }
    ck_abort_msg("%s never fits with %s: %s", e->name, choice, test_cx->error.message);
}

CONTRACT(every_choice_fits) {
    const estimator *e = estimators[_i];
    /* Some choices need two classes, a positive target or small values. */
    const table *data[] = {table_for(e, 90, 3), table_from_csv("a,y\n.1,1\n.2,1\n.3,1\n.6,2\n.7,2\n.8,2\n")};
    param_list list;
    params_flatten(e->params, &list);
    for (size_t i = 0; i < list.count; i++) {
        const param_spec *spec = list.rows[i].spec;
        for (const char *const *word = spec->words; !spec->inert && word && *word; word++)
            try_choice(e, data, spec->name, format("'%s'", *word));
        if (!spec->inert && (spec->forms & FORM_FLAG))
            try_choice(e, data, spec->name, spec->fallback.number ? "false" : "true");
    }
}

static void assert_refused(const estimator *e, const param_spec *spec, double value) {
    learner_config config;
    const cJSON *given = parse(quoted("{'%s':%.17g}", spec->name, value));
    MUST_FAIL(registry_configure(test_cx, e->name, given, test_memory, &config), E_INVALID, spec->name);
    ck_assert_str_eq(test_cx->error.field, format("params.%s", spec->name));
}

CONTRACT(values_past_a_bound_are_refused_by_name) {
    param_list list;
    params_flatten(estimators[_i]->params, &list);
    for (size_t i = 0; i < list.count; i++) {
        const param_spec *spec = list.rows[i].spec;
        if (spec->range.bounded && isfinite(spec->range.low))
            assert_refused(estimators[_i], spec, spec->range.low - !spec->range.excludes_low);
        if (spec->range.bounded && isfinite(spec->range.high))
            assert_refused(estimators[_i], spec, spec->range.high + !spec->range.excludes_high);
    }
}

CONTRACT(the_thread_count_changes_nothing) {
    const estimator *e = estimators[_i];
    const table *data = table_for(e, params_find(e->params, "kernel") ? 1500 : 12000, 3);
    const model *threaded = fit(data, request_for(e, "", ""));
    ctx alone = {.budget = test_cx->budget};
    model *single;
    ck_assert_int_eq(try_fit(&alone, data, request_for(e, "", ""), test_memory, &single), OK);
    ck_assert_msg(span_equal(pipeline_bytes(threaded), pipeline_bytes(single)), "%s differs", e->name);
}

CONTRACT(a_row_alone_matches_its_batch) {
    const estimator *e = estimators[_i];
    const table *data = table_for(e, 150, 3);
    const model *m = fit(data, request_for(e, "", ""));
    size_t width = output_width(&m->pipeline.format);
    double *alone = NEW(double, data->rows * width);
    table bound;
    MUST(inputs_bind(test_cx, &m->pipeline.inputs, data, test_memory, &bound));
    for (size_t i = 0; i < data->rows; i++)
        MUST(pipeline_predict(test_cx, &m->pipeline, &bound, (row_set){.first = i, .count = 1},
                              alone + i * width));
    assert_outputs_agree(m, data->rows, alone, outputs_for(m, data), 1e-9);
}

CONTRACT(a_weight_counts_as_repeated_rows) {
    const estimator *e = estimators[_i];
    BUFFER(weighted, test_cx);
    BUFFER(repeated, test_cx);
    span rest = span_of(synthetic_csv(
             (synthetic){60, 2, e->kind == CLASSIFIER ? 2 : 0, .positive = needs_positive_target(e)})),
         line;
    for (size_t i = 0; span_split(&rest, '\n', &line) && line.size; i++) {
        buffer_format(&weighted, "%.*s,%s\n", (int)line.size, line.data, i ? format("%zu", i % 3 + 1) : "w");
        for (size_t copy = 0; copy <= i % 3; copy++)
            buffer_format(&repeated, "%.*s\n", (int)line.size, line.data);
    }
    const table *data = table_from_csv(buffer_string(&weighted));
    const char *fixed_width = params_find(e->params, "gamma") ? ",'gamma':0.5" : "";
    const model *a = fit(data, request_for(e, fixed_width, ",'weights':'w'"));
    const model *b = fit(table_from_csv(buffer_string(&repeated)), request_for(e, fixed_width, ""));
    assert_sound(a, data);
    /* A repeated row would also push other neighbours out, which a weight must not. */
    if (!(a->pipeline.predictor.tags & RANDOMISED) && !params_find(e->params, "n_neighbors"))
        assert_outputs_agree(a, data->rows, outputs_for(a, data), outputs_for(b, data), 1e-2);
}

CONTRACT(degenerate_tables_fit_or_are_refused) {
    static const char *const tables[] = {
        "a,y\n1,1\n2,2\n",
        "a,b,y\n1,5,1\n1,5,2\n1,5,1\n1,5,2\n1,5,2\n",
        "a,b,y\n0,0,1\n0,0,2\n0,0,3\n0,0,3\n",
        "a,b,y\n1,,1\n2,,1\n3,,1\n4,7,2\n",
        "a,y\n1e-300,1\n2e-300,1\n3e-300,2\n4e-300,2\n",
        "a,y\n1e300,1\n2e300,1\n3e300,2\n4e300,2\n",
        "a,y\nred,1\nred,2\nred,1\nred,2\n",
        "a,y\n1,3\n2,3\n3,3\n",
        "a,y\n1,3\n",
    };
    const estimator *e = estimators[_i];
    size_t fitted = 0;
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        const table *data = table_from_csv(tables[t]);
        model *m;
        status result = try_fit(test_cx, data, request_for(e, "", ""), test_memory, &m);
        ck_assert_msg(result == OK || result == E_INVALID || result == E_NUMERIC, "%s",
                      test_cx->error.message);
        if (result == OK)
            assert_sound(m, data);
        fitted += result == OK;
    }
    ck_assert_msg(fitted >= 4, "%s fitted only %zu of them", e->name, fitted);
}

static const estimator *interrupted;

static status cancel_and_fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    atomic_store(&cx->control->cancelled, true);
    return interrupted->fit(cx, params, s, keep, out);
}

/* The cancel comes once the estimator's own code has been entered, so only that can notice it. */
CONTRACT(a_cancelled_fit_says_so) {
    estimator cancelling = *(interrupted = estimators[_i]);
    cancelling.fit = cancel_and_fit;
    learner_config config;
    MUST(learner_configure(test_cx, &cancelling, NULL, test_memory, &config));
    static const double x[] = {0, 1, 0, 2, 1, 2, 3, 3}, y[] = {0, 0, 0, 0, 1, 1, 1, 1},
                        amounts[] = {1, 1, 1, 1, 2, 2, 2, 2};
    samples s = {
        .x = {&(feature){.width = 1, .name = "x", .column = &(column){"x", .values = x}, .values = x}, 1, 1,
              rows_all(COUNT_OF(x))},
        .y = needs_positive_target(interrupted) ? amounts : y,
        .labels = NEW(labels, 1), .classes = cancelling.kind == CLASSIFIER ? 2 : 0};
    control running = {0};
    test_cx->control = &running;
    MUST_FAIL(learner_fit(test_cx, &config, &s, test_memory, &(predictor){0}), E_CANCELLED, "cancelled");
}

CONTRACT(any_allocation_may_fail) {
    const estimator *e = estimators[_i];
    const table *data = table_for(e, 60, 3);
    const char *request = request_for(e, "", "");
    span expected = pipeline_bytes(fit(data, request));
    for (long nth = 1, left = 0; left <= 0; nth += 1 + nth / 32) {
        SCRATCH(tmp, test_cx);
        model *m;
        atomic_store(&test_cx->budget->refuse_in, nth);
        status result = try_fit(test_cx, data, request, tmp, &m);
        left = atomic_exchange(&test_cx->budget->refuse_in, 0);
        bool clean = result == OK ? span_equal(pipeline_bytes(m), expected) : result == E_MEMORY && left <= 0;
        ck_assert_msg(clean, "%s, allocation %ld: %s", e->name, nth, test_cx->error.message);
    }
}

static void use_if_loadable(span bytes, const table *data) {
    SCRATCH(tmp, test_cx);
    pipeline p = {0};
    table bound;
    if (archive_load(test_cx, &pipeline_kind, bytes, tmp, &p) != OK)
        return;
    JSON_OWNED *fitted = cJSON_CreateObject();
    status_ignore(pipeline_describe(test_cx, &p, fitted));
    double *outputs = NEW(double, data->rows * output_width(&p.format));
    explainer e;
    if (inputs_bind(test_cx, &p.inputs, data, tmp, &bound) == OK &&
        pipeline_predict(test_cx, &p, &bound, rows_all(data->rows), outputs) == OK &&
        forest_of(&p.predictor) && explainer_start(test_cx, &p, tmp, &e) == OK)
        status_ignore(
            explain_rows(test_cx, &e, &bound, rows_all(1), outputs, &(double){0}, NEW(double, bound.count)));
}

/* A crash, a hang, a leak or a sanitizer's report is the failure that this looks for. */
CONTRACT(a_forged_model_is_refused_or_harmless) {
    const table *data = table_for(estimators[_i], 24, 3);
    span sound = pipeline_bytes(fit(data, request_for(estimators[_i], "", "")));
    size_t body = sound.size - sizeof(uint64_t);
    unsigned char *forged = NEW(unsigned char, sound.size);
    span bytes = {(char *)forged, sound.size};
    rng r = {1};
    for (size_t attempt = 0; attempt < 1000; attempt++) {
        memcpy(forged, sound.data, body);
        forged[rng_below(&r, body)] ^= attempt % 2 ? 1U << rng_below(&r, 8) : 0xff;
        uint64_t checksum = XXH3_64bits(forged, body);
        memcpy(forged + body, &checksum, sizeof checksum);
        use_if_loadable(bytes, data);
    }
    forged[body / 2] ^= 1;
    MUST_FAIL(archive_load(test_cx, &pipeline_kind, bytes, test_memory, &(pipeline){0}), E_DAMAGED,
              "checksum");
}
