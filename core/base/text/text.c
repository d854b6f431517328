#include "core/base/text/text.h"

#include <ctype.h>
#include <stdio.h>
#include <utf8proc.h>

bool span_split(span *rest, char separator, span *piece) {
    if (!rest->data)
        return false;
    const char *found = memchr(rest->data, separator, rest->size);
    *piece = (span){rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = found ? span_from(*rest, piece->size + 1) : (span){0};
    return true;
}

enum { ASCII_RUN = 64 };

static bool is_ascii_run(const uint8_t *bytes) {
    typedef uint64_t words __attribute__((vector_size(16), aligned(1), may_alias));
    const uint64_t ones = 0x0101010101010101U;
    words flags = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < ASCII_RUN; i += sizeof flags)
        flags |= *(const words *)(bytes + i) | (*(const words *)(bytes + i) - ones); /* NUL wraps round */
    return !((flags[0] | flags[1]) & ones << 7);
}

size_t text_valid_length(span text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t at = 0;
    while (at < text.size) {
        if (text.size - at >= ASCII_RUN && is_ascii_run(bytes + at)) {
            at += ASCII_RUN;
            continue;
        }
        if (text.size - at < ASCII_RUN && text.size >= ASCII_RUN &&
            is_ascii_run(bytes + text.size - ASCII_RUN))
            return text.size;
        for (size_t stop = MIN(text.size, at + ASCII_RUN); at < stop;) {
            utf8proc_int32_t character = bytes[at];
            utf8proc_ssize_t length =
                character < 0x80
                    ? 1
                    : utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(text.size - at), &character);
            if (length < 0 || character == 0)
                return at;
            at += (size_t)length;
        }
    }
    return at;
}

void text_vformat(char *out, size_t size, const char *format, va_list arguments) {
    vsnprintf(out, size, format, arguments);
    size_t length = strlen(out), at = 0;
    while ((at += text_valid_length((span){out + at, length - at})) < length)
        out[at] = '?';
}

void text_format(char *out, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(out, size, format, arguments);
    va_end(arguments);
}

bool text_is_composable(span text) {
    enum { MOST_MARKS = 64 };
    size_t run = 0;
    for (size_t at = 0; text.size / 2 > MOST_MARKS && at < text.size && run <= MOST_MARKS;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t length =
            utf8proc_iterate((const uint8_t *)text.data + at, (utf8proc_ssize_t)(text.size - at), &character);
        if (length < 0)
            return false;
        utf8proc_category_t category = utf8proc_category(character);
        run = category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ? run + 1 : 0;
        at += (size_t)length;
    }
    return run <= MOST_MARKS;
}

char *text_fold(span text) {
    uint8_t all = 0;
    for (size_t i = 0; i < text.size; i++)
        all |= (uint8_t)text.data[i];
    if (all < 0x80) { /* many times faster than the tables */
        char *lowered = strndup(text.size ? text.data : "", text.size);
        for (char *c = lowered; c && *c; c++)
            *c = (char)tolower(*c);
        return lowered;
    }
    if (!text_is_composable(text))
        return NULL;
    utf8proc_uint8_t *folded = NULL;
    utf8proc_map((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &folded,
                 UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
    return (char *)folded;
}

static int lower(char c) {
    return tolower((unsigned char)c);
}

bool text_same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "_");
        b += strspn(b, "_");
        if (lower(*a) != lower(*b))
            return false;
        if (!*a)
            return true;
    }
}

enum { LONGEST_COMPARED = 64 };

/* Levenshtein distance over the first bytes of each, ignoring ASCII case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replace = diagonal + (lower(a[i - 1]) != lower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void suggestion_offer(suggestion *s, const char *candidate) {
    enum { LONGEST_MISTYPED = 256 };
    if (strnlen(s->typed, LONGEST_MISTYPED) == LONGEST_MISTYPED)
        return;
    size_t distance = edit_distance(s->typed, candidate);
    size_t length = strlen(s->typed); /* a name with every letter changed is no near miss */
    bool close = (distance <= MAX(2, length / 2) && distance < length) ||
                 (s->typed[0] && strcasestr(candidate, s->typed));
    if (close && (!s->nearest || distance < s->distance)) {
        s->nearest = candidate;
        s->distance = distance;
    }
}

const char *suggestion_hint(suggestion *s) {
    if (!s->nearest)
        return "";
    text_format(s->hint, sizeof s->hint, " Did you mean \"%.100s\"?", s->nearest);
    return s->hint;
}

void name_list_add(name_list *list, const char *name) {
    enum { LONGEST_ITEM = 84, LONGEST_ENDING = 32 };
    size_t used = strlen(list->text);
    list->count++;
    if (used + LONGEST_ITEM + LONGEST_ENDING < sizeof list->text)
        text_format(list->text + used, sizeof list->text - used, "%s\"%.80s\"", list->shown++ ? ", " : "",
                    name);
}

const char *name_list_text(name_list *list) {
    size_t used = strlen(list->text);
    if (list->shown < list->count)
        text_format(list->text + used, sizeof list->text - used, " and %zu more", list->count - list->shown);
    return list->text;
}
