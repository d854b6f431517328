/* Input that once crashed fitd or kept it busy, from the fuzzers and from reading the parsers. */
#include "tests/support/fitting.h"
#include "tests/support/reading.h"

static const char *repeated(const char *text, size_t times) {
    BUFFER(out, test_cx);
    for (size_t i = 0; i < times; i++)
        buffer_text(&out, text);
    return format("%s", buffer_string(&out));
}

static status try_read(const char *text) {
    return table_read(test_cx, span_of(text), options_of(""), test_memory, NEW(table, 1));
}

/* Putting these marks in order would take minutes. U+0F73 becomes two marks only once it is decomposed. */
LOOP_TEST(a_flood_of_combining_marks_is_kept_as_written, 2) {
    const char *flood = _i ? repeated("\u0f73", 300000)
                           : format("x%s%s", repeated("\u0301", 200000), repeated("\u0316", 200000));
    const table *t = must_read("", format("a\n%s\n%s\n", flood, repeated("e\u0301", 100)));
    ck_assert_uint_ne(dictionary_find(&t->columns[0].levels, span_of(flood)), NOT_FOUND);
    ck_assert_uint_ne(dictionary_find(&t->columns[0].levels, span_of(repeated("\u00e9", 100))), NOT_FOUND);
    ck_assert_uint_eq(dictionary_match(&t->names, span_of(flood)), NOT_FOUND);
}

/* Read from any of its line ends, this row still seems to go on to its end. */
TEST(one_row_across_many_parts_is_counted_once) {
    MUST_FAIL(try_read(format("a,b\n%s%s\n1,2\n", repeated("1,2\n", 200), repeated("\"\nx\",", 200000))),
              E_INVALID, "Line 202 has 200001 cells");
}

TEST(a_spoiled_column_is_refused_after_the_warnings_are_full) {
    BUFFER(text, test_cx);
    buffer_format(&text, "%slast\n", repeated("c,", 150));
    for (int row = 0; row < 30; row++)
        buffer_format(&text, "%s%d\n", repeated("1,", 150), row);
    buffer_format(&text, "%soops\n", repeated("x,", 150));
    MUST_FAIL(try_read(buffer_string(&text)), E_INVALID, "line 32 has \"oops\"");
    ck_assert(!ctx_takes_warnings(test_cx));
}

TEST(a_huge_name_gets_no_suggestion) {
    suggestion s = {.typed = repeated("a", 1000)};
    suggestion_offer(&s, "alpha");
    ck_assert_str_eq(suggestion_hint(&s), "");
}

/* Readers look at a model's last column, and estimators divide by its width. */
TEST(a_model_file_with_no_columns_is_refused) {
    span stored = stored_form(fit(sample_table("wave"), "{'target':'y','estimator':'Ridge'}"));
    model *m;
    MUST(model_load(test_cx, stored, test_memory, &m));
    BUFFER(file, test_cx);
    m->pipeline.inputs.schema.count = m->pipeline.steps.implicit.count = m->pipeline.steps.implicit.width = 0;
    MUST_FAIL(model_save(test_cx, m, &file), E_DAMAGED, "the number of features");
}

TEST(a_date_beyond_any_calendar_is_written_as_a_number) {
    char scratch[CELL_TEXT_SIZE];
    const column day = {.type = COLUMN_DATE};
    ck_assert(span_is(column_text(&day, 1e161, scratch), NUMBER_TEXT(1e161)));
    ck_assert(span_is(column_text(&day, -1e161, scratch), NUMBER_TEXT(-1e161)));
    ck_assert(span_is(column_text(&day, 86400, scratch), "1970-01-02"));
}

TEST(boosting_that_overflows_ends) {
    model *m;
    MUST_FAIL(try_fit(test_cx, table_from_csv(read_file("tests/fixtures/shop.csv").data),
                      "{'target':'price','split':{'shuffle':false},'estimator':'"
                      "HistGradientBoostingRegressor','params':"
                      "{'loss':'absolute_error','learning_rate':1.7e308,'min_samples_leaf':48}}",
                      test_memory, &m),
              E_NUMERIC, "overflowed");
}

/* Going on past the refusal would take hours. */
TEST(naming_the_widest_sparse_column_stops_at_the_budget) {
    feature widest = {.kind = FEATURE_SPARSE, .width = MAX_SPARSE_WIDTH};
    table schema = {.count = 1, .columns = &(column){.name = repeated("x", 100000), .type = COLUMN_SPARSE}};
    ctx cx = {.budget = &(budget){.limit = MIB}};
    JSON_OWNED *fitted = cJSON_CreateObject();
    ck_assert(implicit_describe(&cx, &(implicit_steps){1, widest.width, &widest}, &schema, fitted) ==
              E_MEMORY);
}
