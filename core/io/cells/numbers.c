#include "core/io/cells/values.h"

enum { LONGEST_NUMBER = 128 };

static bool take_prefix(span *text, const char *prefix) {
    bool found = span_starts(*text, prefix);
    *text = span_from(*text, found ? strlen(prefix) : 0);
    return found;
}

static bool take_suffix(span *text, const char *suffix) {
    bool found =
        text->size >= strlen(suffix) && span_is(span_from(*text, text->size - strlen(suffix)), suffix);
    text->size -= found ? strlen(suffix) : 0;
    return found;
}

span trim_wide_blanks(span text) {
    text = span_trim(text);
    if (has_bare_ends(text))
        return text;
    static const char *const blanks[] = {"\n",     "\r",     "\u00a0", "\u202f",
                                         "\u200b", "\u200e", "\u3000", "\ufeff"};
    for (size_t size = 0; size != text.size;) {
        size = text.size;
        for (size_t i = 0; i < COUNT_OF(blanks); i++)
            if (take_prefix(&text, blanks[i]) || take_suffix(&text, blanks[i]))
                text = span_trim(text);
    }
    return text;
}

static bool take_minus(span *text) {
    if (take_prefix(text, "-") || take_prefix(text, "\u2212") || take_prefix(text, "\u2013"))
        return true;
    if (take_prefix(text, "+"))
        return false;
    return span_starts(*text, "(") ? take_suffix(text, ")") && take_prefix(text, "(")
                                   : take_suffix(text, "-");
}

/* A number being respelled for charconv. */
typedef struct {
    span rest;
    char plain[LONGEST_NUMBER];
    size_t size;
} respelling;

static size_t copy_digits(respelling *r) {
    size_t count = 0;
    for (; count < r->rest.size && is_digit(r->rest.data[count]); count++)
        r->plain[r->size++] = r->rest.data[count];
    r->rest = span_from(r->rest, count);
    return count;
}

/* Groups after the first have three digits; Indian ones have two, but for the last. */
static bool copy_groups(respelling *r, const char *separator, size_t *groups) {
    size_t last = 3;
    for (; take_prefix(&r->rest, separator); ++*groups) {
        last = copy_digits(r);
        if (last != 3 && !(last == 2 && separator[0] == ','))
            return false;
    }
    return last == 3;
}

verdict read_number(span text, notation way, double *value) {
    const char *mark = way == NOTATION_COMMA ? "," : ".";
    const char *const separators[] = {
        way == NOTATION_COMMA ? "." : ",", " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"};
    if (way != NOTATION_COMMA && text.size > strlen("-123.456") && number_read(text, value))
        return memchr(text.data, '.', text.size) ? READ_UNIQUELY : READ_PLAINLY;
    respelling r;
    r.size = 0;
    r.rest = trim_blanks(text);
    bool negative = take_minus(&r.rest);
    if (!r.rest.size || r.rest.size >= LONGEST_NUMBER ||
        !(is_digit(r.rest.data[0]) || r.rest.data[0] == *mark))
        return UNREADABLE;
    size_t leading = copy_digits(&r), groups = 0, decimals = 0, kind = 0;
    bool could_group = leading >= 1 && leading <= 3 && r.plain[0] != '0';
    for (; could_group && r.rest.size && !groups && kind < COUNT_OF(separators); kind++)
        if (!copy_groups(&r, separators[kind], &groups))
            return UNREADABLE;
    bool has_mark = take_prefix(&r.rest, mark), has_rival_mark = groups && kind == 1;
    if (has_mark) {
        r.plain[r.size++] = '.';
        decimals = copy_digits(&r);
    }
    memcpy(r.plain + r.size, r.rest.data, r.rest.size); /* an exponent, if anything */
    if (!number_read((span){r.plain, r.size + r.rest.size}, value))
        return UNREADABLE;
    *value = negative ? -*value : *value;
    if (!r.rest.size && (has_mark ? could_group && !groups && decimals == 3 : has_rival_mark && groups == 1))
        return READ_AMBIGUOUS | (has_mark == (way == NOTATION_COMMA) ? READ_WITH_COMMA : 0);
    return has_mark || has_rival_mark ? READ_UNIQUELY : READ_PLAINLY;
}

bool is_missing_marker(span text) {
    static const char *const markers[] = {"NA",   "N/A", "NaN", "null", "None", "?", "#N/A",
                                          "<NA>", "NaT", "\\N", "-nan", "..",   NULL};
    return is_one_of(text, markers);
}

bool is_failed_calculation(span text) {
    static const char *const words[] = {"inf",   "infinity", "∞",     "1.#INF", "#DIV/0!",
                                        "#NUM!", "#VALUE!",  "#REF!", NULL};
    text = span_from(text, span_starts(text, "-") || span_starts(text, "+"));
    return is_one_of(text, words);
}

bool cell_to_number(span text, double *value) {
    if (read_number(text, NOTATION_POINT, value) && !memchr(text.data, ',', text.size))
        return true;
    *value = NAN;
    text = trim_blanks(text);
    return !text.size || is_missing_marker(text);
}

bool cell_is_code(span text, double value) {
    text = span_trim(text);
    bool padded = text.size > 1 && text.data[0] == '0';
    if (!padded && (!(fabs(value) >= LARGEST_EXACT_WHOLE) ||
                    span_is(span_from(text, span_starts(text, "-")), "9007199254740992")))
        return false;
    for (size_t i = 1; i < text.size; i++)
        if (!is_digit(text.data[i]))
            return false;
    return true;
}
