/* UTF-8 text: views, checks, and comparing names the way people mistype them. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "core/base/common.h"

/* Borrowed bytes, not NUL-terminated. */
typedef struct {
    const char *data;
    size_t size;
} span;

enum { SPAN_EXCERPT_SIZE = 80 };

static inline const char *span_excerpt(span s, char out[static SPAN_EXCERPT_SIZE + 1]) {
    return s.size ? memcpy(out, s.data, MIN(s.size, SPAN_EXCERPT_SIZE)) : out;
}

/* For printf's "%.*s": only the start of the text, so that a huge cell cannot crowd out the remedy. */
#define SPAN_EXCERPT(s) SPAN_EXCERPT_SIZE, span_excerpt(s, (char[SPAN_EXCERPT_SIZE + 1]){0})

static inline span span_of(const char *text) {
    return (span){text, strlen(text)};
}

static inline bool span_is(span s, const char *text) {
    return s.size == strlen(text) && memcmp(s.data, text, s.size) == 0;
}

static inline bool span_equal(span a, span b) {
    return a.size == b.size && (a.data == b.data || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_starts(span s, const char *prefix) {
    return s.size >= strlen(prefix) && memcmp(s.data, prefix, strlen(prefix)) == 0;
}

static inline span span_from(span s, size_t offset) {
    return (span){s.data + offset, s.size - offset};
}

/* Without leading and trailing spaces and tabs. */
static inline span span_trim(span s) {
    while (s.size && (s.data[0] == ' ' || s.data[0] == '\t'))
        s = span_from(s, 1);
    while (s.size && (s.data[s.size - 1] == ' ' || s.data[s.size - 1] == '\t'))
        s.size--;
    return s;
}

/* Takes what precedes the next `separator` off the front of `rest`. False once nothing is left. */
bool span_split(span *rest, char separator, span *piece);

/* False if either is NULL. */
static inline bool text_equal(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

/* How many leading bytes are valid UTF-8 with no NUL. */
size_t text_valid_length(span);

/* snprintf whose result is always valid UTF-8, wherever it is cut and whatever went in. */
void text_format(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3);
void text_vformat(char *out, size_t size, const char *format, va_list);

/* Composing sorts each run of combining marks in quadratic time, so text with a run far longer than any
 * script needs is left as it was written. */
bool text_is_composable(span);

/* Composed and case-folded. The caller frees it; NULL if the text is not UTF-8, or not composable. */
char *text_fold(span);

/* Equal, ignoring ASCII case and underscores: "logistic_regression" names LogisticRegression. */
bool text_same_name(const char *a, const char *b);

/* Finds which of several names a mistyped one was meant to be. */
typedef struct {
    const char *typed, *nearest;
    size_t distance;
    char hint[128];
} suggestion;

void suggestion_offer(suggestion *, const char *candidate);

/* ` Did you mean "alpha"?`, or "" when nothing offered was close. */
const char *suggestion_hint(suggestion *);

/* Names for a message: `"a", "b" and 7 more`. Starts zeroed. */
typedef struct {
    size_t count, shown;
    char text[360];
} name_list;

void name_list_add(name_list *, const char *name);

/* Call it once, after the last add. */
const char *name_list_text(name_list *);
