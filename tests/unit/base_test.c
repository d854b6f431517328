/* Memory, the pool, text, numbers and JSON. */
#include <stdlib.h>

#include "core/base/fair_lock.h"
#include "core/base/memory/pages.h"
#include "core/base/memory/spool.h"
#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/base/text/dictionary.h"
#include "core/base/text/number.h"
#include "tests/support/faults.h"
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

static status note_range(ctx *cx, void *ends, size_t first, size_t end) {
    ((size_t *)ends)[first / 4] = end;
    return OK;
}

TEST(the_last_range_is_the_short_one) {
    size_t ends[4] = {0}, expected[4] = {4, 8, 10, 0};
    MUST(parallel_ranges(test_cx, 10, 4, note_range, ends));
    ck_assert(memcmp(ends, expected, sizeof ends) == 0);
}

static fair_lock contested = FAIR_LOCK_INITIALIZER;
static bool waiter_was_served;

static void *wait_for_a_turn(void *unused) {
    FAIR_LOCK(&contested);
    waiter_was_served = true;
    return NULL;
}

static bool someone_waits(void) {
    LOCK(&contested.guard);
    return contested.next_ticket > contested.serving + 1;
}

TEST(a_waiter_goes_before_a_holder_that_asks_again) {
    pthread_t waiter;
    fair_acquire(&contested);
    pthread_create(&waiter, NULL, wait_for_a_turn, NULL);
    while (!someone_waits())
        sched_yield();
    fair_release(&contested);
    FAIR_LOCK(&contested);
    ck_assert(waiter_was_served);
    pthread_join(waiter, NULL);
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

TEST(a_number_is_written_in_its_shortest_form) {
    static const char *const texts[] = {"0",
                                        "-7",
                                        "100000",
                                        "0.5",
                                        "-12.25",
                                        "0.001",
                                        "1e-04",
                                        "0.00012",
                                        "1.2e-05",
                                        "-0.00012345678901234567",
                                        "-1234567890123456.8",
                                        "0.10000000000000002",
                                        "10000000.1",
                                        "1.00000001",
                                        "9007199254740992",
                                        "9.007199254740994e+15",
                                        "1e+22",
                                        "-1.7976931348623157e+308",
                                        "5e-324",
                                        "inf",
                                        "-inf",
                                        "nan"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_str_eq(format("%s", NUMBER_TEXT(strtod(texts[i], NULL))), texts[i]);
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

LOOP_TEST(a_spool_gives_back_what_it_was_given_whatever_it_expected, 4) {
    enum { PIECES = 8 };
    const struct {
        size_t expected;
        bool on_disk;
    } cases[] = {{0, true}, {PIECES * MIB, false}, {6 * MIB, true}, {test_cx->budget->limit / 8, true}};
    CLEANUP(spool_free) spool s = spool_make(test_cx->budget, temporary_folder());
    MUST(spool_expect(test_cx, &s, cases[_i].expected));
    char *piece = NEW(char, MIB);
    for (size_t i = 0; i < PIECES; i++)
        MUST(spool_add(test_cx, &s, (span){memset(piece, (char)i, MIB), MIB}));
    span all;
    MUST(spool_contents(test_cx, &s, &all));
    ck_assert_uint_eq(all.size, PIECES * MIB);
    ck_assert(s.on_disk == cases[_i].on_disk);
    for (size_t i = 0; i < PIECES; i++)
        ck_assert(all.data[i * MIB] == (char)i && all.data[(i + 1) * MIB - 1] == (char)i);
}

TEST(a_long_shuffle_draws_as_single_draws_do) {
    enum { COUNT = 5000 };
    uint32_t *items = NEW(uint32_t, COUNT), *expected = NEW(uint32_t, COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        items[i] = expected[i] = i;
    twister whole, single;
    twister_seed(&whole, 3);
    twister_seed(&single, 3);
    twister_shuffle(&whole, items, COUNT);
    for (uint32_t left = COUNT; left > 1; left--) {
        uint32_t other = twister_below(&single, left);
        SWAP(expected[left - 1], expected[other]);
    }
    ck_assert_mem_eq(items, expected, COUNT * sizeof *items);
    ck_assert_uint_eq(twister_below(&whole, 1 << 30), twister_below(&single, 1 << 30));
}

TEST(many_texts_sort_and_are_still_found) {
    enum { COUNT = 70000 };
    SCRATCH(tmp, test_cx);
    dictionary d = {0};
    rng random = {1};
    const int shared[] = {0, 7, 8, 21, 96, 120};
    while (d.count < COUNT) {
        char text[160];
        text_format(text, sizeof text, "%.*d%zu", shared[rng_below(&random, COUNT_OF(shared))], 0,
                    rng_below(&random, 1000000));
        MUST(dictionary_add(test_cx, &d, tmp, span_of(text), &(uint32_t){0}));
    }
    const span *before = memcpy(NEW(span, COUNT), d.texts, COUNT * sizeof(span));
    uint32_t *new_ids = NEW(uint32_t, COUNT);
    MUST(dictionary_sort(test_cx, &d, new_ids));
    size_t wrong = 0;
    for (uint32_t id = 0; id < COUNT; id++)
        wrong += dictionary_find(&d, before[id]) != new_ids[id] ||
                 (id && strcmp(dictionary_text(&d, id - 1), dictionary_text(&d, id)) >= 0);
    ck_assert_uint_eq(wrong, 0);
}

TEST(spare_pages_come_back_zeroed_and_yield_to_the_budget) {
    pages_trim(0);
    pages_give(memset(pages_take(12 * MIB, false), 1, 12 * MIB), 12 * MIB);
    char *first = pages_take(5 * MIB, true), *second = pages_take(5 * MIB, true);
    ck_assert(!memchr(first, 1, 5 * MIB) && !memchr(memset(second, 1, 5 * MIB), 0, 5 * MIB));
    ck_assert(!memchr(first, 1, 5 * MIB));
    pages_give(first, 5 * MIB);
    pages_give(second, 5 * MIB);
    ck_assert_uint_le(pages_spare_bytes, 12 * MIB);
    ck_assert(budget_take(&(budget){.limit = MIB}, KIB)); /* as a line of the log does */
    /* AddressSanitizer's build keeps no spares. */
    ck_assert(SANITIZED || pages_spare_bytes >= 10 * MIB);
    ck_assert(budget_take(&(budget){.limit = 16 * MIB, .is_the_process = true}, 8 * MIB));
    ck_assert_uint_eq(pages_spare_bytes, 0);
}

LOOP_TEST(a_matrix_prints_as_its_rows_do, 5) {
    const size_t shapes[][2] = {{0, 3}, {3, 0}, {1, 1}, {5, 2048}, {7, 9001}};
    size_t rows = shapes[_i][0], columns = shapes[_i][1];
    double *values = NEW(double, rows * columns + 1);
    for (size_t i = 0; i < rows * columns; i++)
        values[i] = i % 1000 == 9 ? NAN : (double)i / 8;
    BUFFER(expected, test_cx);
    for (size_t i = 0; i < rows; i++) {
        buffer_text(&expected, i ? "," : "");
        json_write_reals(&expected, values + i * columns, columns);
    }
    JSON_OWNED *holder = cJSON_CreateObject();
    MUST(json_set_matrix(test_cx, holder, "m", values, rows, columns));
    ck_assert(text_equal(json_get(holder, "m")->valuestring, format("[%s]", buffer_string(&expected))));
}
