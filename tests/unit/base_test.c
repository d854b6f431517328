/* Memory, the pool, text, numbers and JSON. */
#include "core/base/dictionary.h"
#include "core/base/number.h"
#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/base/spool.h"
#include "tests/support/test.h"

static status allocate(ctx *cx, size_t count) {
    SCRATCH(tmp, cx);
    TRY_NEW(cx, tmp, double, count)[count - 1] = 1;
    return OK;
}

TEST(memory_past_the_budget_is_refused) {
    MUST(allocate(test_cx, MIB));
    MUST_FAIL(allocate(test_cx, GIB), E_MEMORY, "--memory");
    MUST_FAIL(allocate(test_cx, SIZE_MAX / 4), E_MEMORY, "--memory");
}

static status count_inner(ctx *cx, void *visits, size_t index) {
    ((atomic_size_t *)visits)[index]++;
    return cx->slot < parallel_width(cx) ? OK : E_INTERNAL;
}

static status count_outer(ctx *cx, void *visits, size_t index) {
    return parallel_for(cx, 100, count_inner, visits);
}

TEST(nested_loops_visit_each_index_once) {
    atomic_size_t *visits = NEW(atomic_size_t, 100);
    MUST(parallel_for(test_cx, 50, count_outer, visits));
    for (size_t i = 0; i < 100; i++)
        ck_assert_uint_eq(visits[i], 50);
}

static status fail_from_seven(ctx *cx, void *argument, size_t index) {
    return index >= 7 ? fail(cx, E_INVALID, "task %zu.", index) : OK;
}

TEST(a_loop_reports_its_lowest_failure) {
    for (size_t attempt = 0; attempt < 200; attempt++)
        MUST_FAIL(parallel_for(test_cx, 64, fail_from_seven, NULL), E_INVALID, "task 7.");
}

TEST(every_double_reads_back_exactly) {
    rng r = {7};
    size_t changed = 0;
    for (size_t i = 0; i < 100000; i++) {
        uint64_t bits = rng_next(&r);
        double value, back = 0;
        memcpy(&value, &bits, sizeof value);
        changed += isfinite(value) && (!number_read(span_of(NUMBER_TEXT(value)), &back) || back != value);
    }
    ck_assert_uint_eq(changed, 0);
    ASSERT_JSON(parse("[0.30000000000000004, 100000, 9007199254740991]"),
                "[0.30000000000000004,100000,9007199254740991]");
}

TEST(json_that_cjson_would_misread_is_refused) {
    static const char *const texts[] = {"{} x", "{'a':1,'a':2}", "'a\\u0000b'", "'\\uZZZZ'", "'\xff'", "",
                                        "[1,"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        JSON_OWNED *tree = NULL;
        ck_assert_msg(json_parse(test_cx, span_of(quoted("%s", texts[i])), &tree) != OK, "text %zu passed",
                      i);
    }
}

TEST(cut_text_stays_valid_utf8) {
    char out[6];
    text_format(out, sizeof out, "%s", "éééé");
    ck_assert_uint_eq(text_valid_length(span_of(out)), strlen(out));
}

TEST(an_exact_name_wins_and_then_a_unique_caseless_one) {
    static const char *const names[] = {"age", "Age", "Été"};
    dictionary d = {0};
    for (uint32_t i = 0, id; i < COUNT_OF(names); i++)
        MUST(dictionary_add(test_cx, &d, test_memory, span_of(names[i]), &id));
    for (int indexed = 0; indexed < 2; indexed++) {
        ck_assert_uint_eq(dictionary_match(&d, span_of("Age")), 1);
        ck_assert_uint_eq(dictionary_match(&d, span_of("AGE")), NOT_FOUND);
        ck_assert_uint_eq(dictionary_match(&d, span_of("ÉTÉ")), 2);
        MUST(dictionary_index_case(test_cx, &d, test_memory));
    }
}

/* numpy.random.RandomState(42).permutation(10) */
TEST(the_twister_shuffles_as_numpy_does) {
    uint32_t items[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    twister t;
    twister_seed(&t, 42);
    twister_shuffle(&t, items, COUNT_OF(items));
    ck_assert_mem_eq(items, ((uint32_t[]){8, 1, 5, 0, 7, 2, 9, 4, 3, 6}), sizeof items);
}

TEST(a_spool_gives_back_what_went_to_disk) {
    CLEANUP(spool_free) spool s = spool_make(test_cx->budget, temporary_folder());
    char *piece = NEW(char, MIB);
    size_t pieces = 0;
    for (; !s.on_disk || pieces % 2; pieces++)
        MUST(spool_add(test_cx, &s, (span){memset(piece, (char)pieces, MIB), MIB}));
    span all;
    MUST(spool_contents(test_cx, &s, &all));
    ck_assert_uint_eq(all.size, pieces * MIB);
    for (size_t i = 0; i < pieces; i++)
        ck_assert(all.data[i * MIB] == (char)i && all.data[(i + 1) * MIB - 1] == (char)i);
}
