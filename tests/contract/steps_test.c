/* What every registered step must do. `_i` is its place in the registry. */
#include <xxhash.h>

#include "tests/support/fitting.h"

#define CONTRACT(name) LOOP_TEST(name, step_count)

static const table *untidy_table(size_t rows) {
    return synthetic_table((synthetic){rows, 3, .seed = rows, .untidy = true});
}

/* `params` are members of the step's "params", or empty. */
static const char *request_with(const step *s, const char *params) {
    const char *required = params_find(s->params, "bins") ? format("'bins':4%s", *params ? "," : "") : "";
    const char *columns = s->takes & TEXTS ? "['colour']" : "null";
    return format("{'target':'y','estimator':'Ridge','split':{'test_size':0.2},'steps':[{'step':'%s','params'"
                  ":{%s%s},'columns':%s}]}",
                  s->name, required, params, columns);
}

static bool predict_alike(const model *a, const model *b, const table *data) {
    return memcmp(outputs_for(a, data), outputs_for(b, data), data->rows * sizeof(double)) == 0;
}

static void assert_survives_storage(const model *m, const table *data) {
    model *loaded;
    MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
    ck_assert_msg(predict_alike(m, loaded, data), "%s predicts differently once stored",
                  json_string(m->request));
    ck_assert_str_eq(json_string(document_of(loaded)), json_string(document_of(m)));
}

CONTRACT(a_step_is_documented) {
    const step *s = all_steps[_i], *found;
    MUST(step_find(test_cx, s->name, &found));
    ck_assert(found == s && s->summary && s->version > 0 && (s->takes & ~s->accepts) == 0);

    param_list list;
    params_flatten(s->params, &list);
    for (size_t i = 0; i < list.count; i++)
        ck_assert_ptr_nonnull(list.rows[i].spec->doc);
}

static size_t try_params(const step *s, const table *data, const char *params) {
    model *m;
    status result = try_fit(test_cx, data, request_with(s, params), test_memory, &m);
    ck_assert_msg(result == OK || result == E_INVALID, "%s %s: %s", s->name, params, test_cx->error.message);
    if (result == OK)
        assert_survives_storage(m, data);
    return result == OK;
}

static const char *as_json_text(const char *word) {
    JSON_OWNED *text = cJSON_CreateString(word);
    return json_string(text);
}

CONTRACT(a_step_is_stored_whatever_its_choices) {
    const step *s = all_steps[_i];
    const table *data = untidy_table(120);
    param_list list;
    params_flatten(s->params, &list);
    ck_assert_uint_eq(try_params(s, data, ""), 1);
    for (size_t i = 0; i < list.count; i++) {
        const param_spec *spec = list.rows[i].spec;
        for (size_t k = 0; spec->words && spec->words[k]; k++)
            try_params(s, data, format("'%s':%s", spec->name, as_json_text(spec->words[k])));
        if (spec->storage == STORE_FLAG)
            ck_assert_uint_eq(
                try_params(s, data, format("'%s':%s", spec->name, spec->fallback.number ? "false" : "true")),
                1);
    }
}

CONTRACT(a_step_takes_degenerate_columns) {
    static const char *const cells[][2] = {{"5", "5"},           {"0", "0"},         {"", "7"},
                                           {"1e-300", "2e-300"}, {"1e100", "3e100"}, {"2020", "2021"}};
    for (size_t t = 0; t < COUNT_OF(cells); t++) {
        const char *rows = format("%s,1,red,0\n%s,2,red,1\n", cells[t][0], cells[t][1]);
        const table *data = table_from_csv(format("a,b,colour,y\n%s%s%s", rows, rows, rows));
        model *m;
        status result = try_fit(test_cx, data, request_with(all_steps[_i], ""), test_memory, &m);
        /* Squares of the huge values are too much for the estimator. */
        ck_assert_msg(result == OK || (result == E_NUMERIC && t == 4), "%s on %s: %s", all_steps[_i]->name,
                      rows, test_cx->error.message);
        if (result == OK)
            assert_survives_storage(m, data);
    }
}

CONTRACT(a_step_left_to_choose_takes_only_columns_that_it_accepts) {
    const char *rows = "1,2024-01-10,red,0\n2,2024-03-05,blue,1\n4,2024-02-11,red,3\n";
    const table *data = table_from_csv(format("a,day,colour,y\n%s%s%s", rows, rows, rows));
    ck_assert_uint_eq(try_params(all_steps[_i], data, ""), 1);
}

CONTRACT(a_step_gives_a_row_alone_what_it_gives_a_batch) {
    const table *data = untidy_table(150);
    const model *m = fit(data, request_with(all_steps[_i], ""));
    const double *together = outputs_for(m, data);
    table bound;
    size_t differing = 0;
    MUST(inputs_bind(test_cx, &m->pipeline.inputs, data, test_memory, &bound));
    for (uint32_t row = 0; row < data->rows; row++) {
        double alone;
        row_set one = row % 2 ? (row_set){.index = &row, .count = 1} : (row_set){.first = row, .count = 1};
        differing += pipeline_predict(test_cx, &m->pipeline, &bound, one, &alone) != OK ||
                     !is_close(alone, together[row], 1e-12);
    }
    ck_assert_uint_eq(differing, 0);
}

CONTRACT(a_step_ignores_the_thread_count_and_leaves_its_table_alone) {
    const table *data = untidy_table(3 * STEP_BLOCK_ROWS), *twin = untidy_table(3 * STEP_BLOCK_ROWS);
    const char *request = request_with(all_steps[_i], "");
    ctx unthreaded = {.budget = test_cx->budget};
    model *m;
    ck_assert_int_eq(try_fit(&unthreaded, data, request, test_memory, &m), OK);
    ck_assert(predict_alike(m, fit(data, request), data));
    for (size_t j = 0; j < data->count; j++)
        ck_assert_mem_eq(data->columns[j].values, twin->columns[j].values, data->rows * sizeof(double));
}

CONTRACT(a_step_learns_nothing_from_test_rows) {
    const char *training = "a,colour,y\n1,red,1\n2,blue,3\n,red,2\n7,green,9\n";
    const char *request =
        format("{'target':'y','estimator':'Ridge','split':{'test_size':1,'shuffle':false},%s",
               strstr(request_with(all_steps[_i], ""), "'steps'"));
    const model *a = fit(table_from_csv(format("%s3,red,4\n", training)), request);
    const model *b = fit(table_from_csv(format("%s900,amber,4\n", training)), request);
    ck_assert_str_eq(json_string(at(document_of(a), "fitted")), json_string(at(document_of(b), "fitted")));
}

CONTRACT(a_step_survives_any_refused_allocation) {
    const table *data = untidy_table(40);
    const char *request = request_with(all_steps[_i], "");
    const model *expected = fit(data, request);
    span stored = stored_form(expected);
    budget *memory = test_cx->budget;
    for (long nth = 1; true; nth++) {
        SCRATCH(tmp, test_cx);
        model *fitted, *loaded;
        atomic_store(&memory->refuse_in, nth);
        status result = try_fit(test_cx, data, request, tmp, &fitted);
        result = result == OK ? model_load(test_cx, stored, tmp, &loaded) : result;
        bool reached = atomic_exchange(&memory->refuse_in, 0) <= 0;
        ck_assert_msg(result == OK ? predict_alike(fitted, loaded, data) : reached && result == E_MEMORY,
                      "%s, allocation %ld: %s", all_steps[_i]->name, nth, test_cx->error.message);
        if (!reached)
            break;
    }
}

typedef struct {
    chain steps;
    const table *schema;
    unsigned tags;
} stored_chain;

static status persist_chain(archive *ar, void *thing) {
    stored_chain *s = thing;
    return chain_persist(ar, &s->steps, s->schema, s->tags);
}

static const archive_kind chain_kind = {"TESTSTEP", MODEL_FORMAT, "chain", persist_chain};

/* Whether it loads. If so, every level that it makes must exist. */
static bool try_forgery(span bytes, const pipeline *p, table rows) {
    const table *schema = &p->inputs.schema;
    SCRATCH(tmp, test_cx);
    stored_chain loaded = {.schema = schema, .tags = p->predictor.tags};
    if (archive_load(test_cx, &chain_kind, bytes, tmp, &loaded) != OK)
        return false;
    JSON_OWNED *fitted = cJSON_CreateObject();
    MUST(chain_describe(test_cx, &loaded.steps, schema, fitted));
    size_t strays = 0;
    design x;
    if (chain_apply(test_cx, &loaded.steps, &rows, rows_all(rows.rows), tmp, &x) == OK)
        for (const feature *f = x.features; f < x.features + x.count; f++)
            for (size_t i = 0; (f->kind == FEATURE_CATEGORY || f->kind == FEATURE_ONE_HOT) && i < rows.rows;
                 i++)
                strays += f->values[i] >= f->levels;
    ck_assert_uint_eq(strays, 0);
    return true;
}

CONTRACT(a_forged_step_is_refused_or_harmless) {
    const table *data = untidy_table(30);
    const char *choice = params_find(all_steps[_i]->params, "strategy") ? "'strategy':'constant'" : "";
    const pipeline *p = &fit(data, request_with(all_steps[_i], choice))->pipeline;
    BUFFER(bytes, test_cx);
    table bound;
    MUST(inputs_bind(test_cx, &p->inputs, data, test_memory, &bound));
    MUST(archive_save(test_cx, &chain_kind, &(stored_chain){p->steps, &p->inputs.schema, p->predictor.tags},
                      &bytes));
    unsigned char *raw = (unsigned char *)bytes.data;
    size_t body = bytes.size - sizeof(XXH64_hash_t), refused = 0;
    for (size_t place = 0; place < body; place++) {
        for (const char *flip = "\x01\x04\xff"; *flip; flip++) {
            raw[place] ^= (unsigned char)*flip;
            memcpy(bytes.data + body, &(XXH64_hash_t){XXH3_64bits(bytes.data, body)}, sizeof(XXH64_hash_t));
            refused += !try_forgery(buffer_span(&bytes), p, bound);
            raw[place] ^= (unsigned char)*flip;
        }
    }
    ck_assert_uint_gt(refused, 0);
}

/* A later step that takes every number makes the encoder write its columns out. */
LOOP_TEST(indicators_coded_on_reading_match_written_ones, estimator_count) {
    const estimator *e = estimators[_i];
    const table *data = synthetic_table((synthetic){120, 1, e->kind == CLASSIFIER ? 2 : 0, .untidy = true,
                                                    .positive = needs_positive_target(e)});
    const table *later = table_from_csv("x0,colour\n1,red\n1,blue\n3,green\n2,\n2,violet\n");
    const char *start = format("{'target':'y','estimator':'%s','steps':[{'step':'OneHotEncoder','params':"
                               "{'drop':'first','handle_unknown':'ignore'}}",
                               e->name);
    if (e->tags & (RANDOMISED | TAKES_CATEGORIES))
        return;
    const model *lazy = fit(data, format("%s]}", start));
    const model *written = fit(
        data, format("%s,{'step':'StandardScaler','params':{'with_mean':false,'with_std':false}}]}", start));
    ck_assert(lazy->pipeline.steps.implicit.count == 2 && written->pipeline.steps.implicit.count == 4);
    const double *a = outputs_for(lazy, later), *b = outputs_for(written, later);
    for (size_t i = 0; i < later->rows * output_width(&lazy->pipeline.format); i++)
        ck_assert_msg(is_close(a[i], b[i], 1e-2), "%s gives %g, not %g", e->name, a[i], b[i]);
}
