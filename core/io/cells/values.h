/* One cell's text as a number, a date or a missing value. */
#pragma once

#include "core/data/table.h"

/* What a notation makes of a cell. They are bits, so that a column can collect its cells'. */
typedef enum {
    UNREADABLE = 0,
    READ_PLAINLY = 1 << 0,     /* the rival notation reads the same: 12, or 2024-01-02 */
    READ_UNIQUELY = 1 << 1,    /* the rival cannot read it: 0.5, or 31/01/2024 */
    READ_AMBIGUOUS = 1 << 2,   /* the rival reads something else: 1,234, or 01/02/2024 */
    READ_WITH_COMMA = 1 << 3,  /* added to READ_AMBIGUOUS for 1,234 but not for 1.234 */
    READ_MARKER = 1 << 4,      /* a word for missing, such as NA */
    READ_WITH_SYMBOL = 1 << 5, /* added for $12 or 40% */
    READ_SHORT_YEAR = 1 << 6,  /* added for 24-01-15, whose year could also be the first field */
    READ_BY_RIVAL = 1 << 7,    /* only the rival reads it, and the value is the rival's */
} verdict;

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Ignores ASCII case. `words` ends with NULL. */
static inline bool is_one_of(span text, const char *const *words) {
    for (; *words; words++)
        if (text.size && (text.data[0] | ' ') == (**words | ' ') && text.size == strlen(*words) &&
            strncasecmp(text.data, *words, text.size) == 0)
            return true;
    return false;
}

static inline notation rival_of(notation way) {
    return way % 2 ? way + 1 : way - 1;
}

static inline bool is_date_notation(notation way) {
    return way == NOTATION_DAY_FIRST || way == NOTATION_MONTH_FIRST;
}

/* span_trim that also takes line ends, no-break, wide and invisible spaces, and byte order marks. */
span trim_wide_blanks(span);

static inline bool has_bare_ends(span text) {
    return !text.size || ((int8_t)text.data[0] > ' ' && (int8_t)text.data[text.size - 1] > ' ');
}

static inline span trim_blanks(span text) {
    return has_bare_ends(text) ? text : trim_wide_blanks(text);
}

/* Signs, exponents, grouped thousands, and negatives as accountants write them. */
verdict read_number(span text, notation, double *value);

/* Whether either decimal mark makes it a number. */
static inline bool is_number(span text) {
    return read_number(text, NOTATION_POINT, &(double){0}) || read_number(text, NOTATION_COMMA, &(double){0});
}

/* Zero in Excel's accounting format with no currency. Only its padding tells it from a dash for "unknown". */
static inline bool is_accounting_zero(span untrimmed) {
    return span_is(untrimmed, " -   ");
}

/* A number with a currency or a percent sign, which is dropped. */
verdict read_amount(span text, notation, double *value);

/* Whether some notation reads the text as an amount, and if so its currency or percent sign. */
bool is_amount(span text, span *symbol);

/* $12.50, 40% or 5 kg, but not a code such as 1Bed or 2nd. */
bool is_number_with_unit(span text);

/* To seconds since 1970. A time with no offset takes that of `usual`, if those were all alike, and else
 * counts as UTC. The offset that it had or took is joined to `seen`. */
verdict read_date_in(time_zone usual, span text, notation, double *value, time_zone *seen);

/* pandas writes a time in JSON as milliseconds since 1970. One that would fall between 1966 and 1973 may be
 * seconds instead, and one far from today microseconds, so no route reads those as milliseconds. */
static inline bool is_epoch_milliseconds(double number) {
    return (number >= 1e11 && number < 1e14) || (number <= -1e11 && number > -1e13);
}

static inline verdict read_date(span text, notation way, double *value) {
    return read_date_in((time_zone){0}, text, way, value, &(time_zone){0});
}

static inline verdict read_value(span text, notation way, double *value) {
    return is_date_notation(way) ? read_date(text, way, value) : read_number(text, way, value);
}

/* 14:30:05, or 14:30:05.25. Hours may pass 24. */
span write_time_of_day(double seconds, char scratch[static CELL_TEXT_SIZE]);

/* NA, n/a, NaN, null and their like. */
bool is_missing_marker(span text);

/* inf, #DIV/0! and their like. */
bool is_failed_calculation(span text);

/* A cell as a number with a decimal point, which is NaN for a blank or a marker. False if it is neither. */
bool cell_to_number(span text, double *value);

/* Whether reading the cell as a number would lose digits, as in 007 or a 19-digit id. */
bool cell_is_code(span text, double value);
