/* Writing a test. TEST(name) { ... } registers itself; each runs in a process of its own. */
#pragma once

/* check has an old macro of the same name as ctx.h's. */
#pragma push_macro("fail")
#undef fail
#include <check.h>
#undef fail
#pragma pop_macro("fail")

#include "core/base/json/json.h"

/* Every test gets these. The ctx has a pool of three threads and collects warnings. When the test
 * ends the arena is freed, and the budget must then be back at zero. */
extern ctx *test_cx;
extern arena *test_memory;

void test_register(const TTest *, size_t repeats);

/* Runs `repeats` times, with `_i` counting from 0. */
#define LOOP_TEST(name, repeats)                                                                             \
    static void name##_body(int);                                                                            \
    __attribute__((constructor)) static void name##_register(void) {                                         \
        static const TTest test = {#name, name##_body, __FILE__, __LINE__};                                  \
        test_register(&test, repeats);                                                                       \
    }                                                                                                        \
    static void name##_body(int _i)

#define TEST(name) LOOP_TEST(name, 1)

#define MUST(call) ck_assert_msg((call) == OK, "%s: %s", #call, test_cx->error.message)

/* The call fails with `code`, and its message holds `text`. */
#define MUST_FAIL(call, code, text)                                                                          \
    do {                                                                                                     \
        const char *wanted_ = (text);                                                                        \
        ck_assert_msg((call) == (code) && strstr(test_cx->error.message, wanted_),                           \
                      "%s should fail as %s, saying \"%s\"; it said \"%s\"", #call, #code, wanted_,          \
                      test_cx->error.message);                                                               \
    } while (0)

/* Absolute below 1 and relative above. NaN is close only to NaN. */
bool is_close(double actual, double expected, double tolerance);

#define ASSERT_CLOSE(actual, expected, tolerance)                                                            \
    do {                                                                                                     \
        double actual_ = (actual), expected_ = (expected);                                                   \
        ck_assert_msg(is_close(actual_, expected_, tolerance), "%s is %.17g, not %.17g", #actual, actual_,   \
                      expected_);                                                                            \
    } while (0)

#define ASSERT_CONTAINS(text, part)                                                                          \
    do {                                                                                                     \
        const char *text_ = (text), *part_ = (part);                                                         \
        ck_assert_msg(text_ != NULL && strstr(text_, part_), "\"%s\" is not in: %.1000s", part_,             \
                      text_ ? text_ : "NULL");                                                               \
    } while (0)

/* What follows is kept in test_memory. */

#define NEW(type, count) ((type *)test_allocate(sizeof(type) * (count)))
void *test_allocate(size_t bytes);

const char *format(const char *pattern, ...) PRINTF_LIKE(1);

/* The same, with each ' turned into ", which keeps JSON in C readable. */
const char *quoted(const char *pattern, ...) PRINTF_LIKE(1);

/* A copy, with a NUL after it. */
span keep_contents(const buffer *);

/* The path is relative to the repository's root. A NUL follows the contents. */
span read_file(const char *path);
void write_file(const char *path, span contents);

/* For a LOOP_TEST over a glob pattern. With no match the count is 1, and that one test fails. */
size_t count_files(const char *pattern);
const char *nth_file(const char *pattern, size_t n);

/* An empty folder that is removed when the tests end. */
const char *temporary_folder(void);

cJSON *parse(const char *json);
const char *json_string(const cJSON *);

/* Follows a path such as "fitted.coef.0", and fails the test if nothing is there. */
const cJSON *at(const cJSON *, const char *path);
double number_at(const cJSON *, const char *path); /* null is NaN */
const char *text_at(const cJSON *, const char *path);
size_t count_at(const cJSON *, const char *path);

/* `expected` is compact JSON, with ' for ". */
#define ASSERT_JSON(json, expected) ck_assert_str_eq(json_string(json), quoted("%s", expected))

/* An expected object may leave keys out; a list must match in length. `where` starts the failure's message.
 */
void assert_matches(const cJSON *actual, const cJSON *expected, double tolerance, const char *where);

/* Of a document's "warnings": the message of the first with this code, or NULL. */
const char *warning_of(const cJSON *document, const char *code);
