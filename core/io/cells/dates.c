/* A date is an optional weekday, two or three fields that are numbers or an English month, and an
 * optional time and offset. */
#include "core/io/cells/values.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, LONGEST_DATE = 64 };

typedef struct {
    const char *at, *end;
} scanner;

/* A month's name has no digits. */
typedef struct {
    int value, digits;
} field;

static inline char peek(const scanner *s) {
    return (char)(s->at < s->end ? *s->at : '\0');
}

static inline bool accept(scanner *s, char c) {
    bool found = peek(s) == c;
    s->at += found;
    return found;
}

static inline bool is_letter(char c) {
    return (c | ' ') >= 'a' && (c | ' ') <= 'z';
}

static inline field take_digits(scanner *s, int most) {
    field f = {0};
    for (; f.digits < most && is_digit(peek(s)); f.digits++)
        f.value = 10 * f.value + (*s->at++ - '0');
    return f;
}

/* Which of `words` comes next, counting from 1; or 0. It may be cut short after three letters. */
static int take_word(scanner *s, const char *const *words) {
    size_t size = 0;
    while (s->at + size < s->end && is_letter(s->at[size]))
        size++;
    for (int i = 0; size && words[i]; i++) {
        if ((s->at[0] | ' ') == words[i][0] && size >= MIN(strlen(words[i]), 3) &&
            strncasecmp(s->at, words[i], size) == 0) {
            s->at += size;
            return i + 1;
        }
    }
    return 0;
}

static inline bool take_field(scanner *s, field *out) {
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const ordinals[] = {"st", "nd", "rd", "th", NULL};
    *out = take_digits(s, 4);
    if (!out->digits)
        return (out->value = take_word(s, months)) != 0;
    if (peek(s) >= 'a')
        take_word(s, ordinals);
    return !is_digit(peek(s));
}

/* Gives the mark between two fields, or a space for anything looser. */
static inline char take_separator(scanner *s) {
    char mark = peek(s);
    if (mark != '-' && mark != '/' && mark != '.' && mark != ',')
        mark = ' ';
    accept(s, mark);
    return (char)(accept(s, ' ') && mark != '.' ? ' ' : mark);
}

static bool is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static bool count_days(field year, field month, field day, long *days) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    enum { DAYS_TO_1970 = 719162, FIRST_OF_LAST_CENTURY = 69 }; /* two-digit years are as in POSIX */
    int y = year.value + (year.digits == 4                     ? 0
                          : year.value < FIRST_OF_LAST_CENTURY ? 2000
                                                               : 1900),
        m = month.value;
    if ((year.digits != 4 && year.digits != 2) || y < 1 || month.digits > 2 || m < 1 || m > 12 ||
        day.digits < 1 || day.digits > 2 || day.value < 1 ||
        day.value > before[m] - before[m - 1] + (m == 2 && is_leap(y)))
        return false;
    long past = y - 1;
    *days = 365 * past + past / 4 - past / 100 + past / 400 + before[m - 1] + (m > 2 && is_leap(y)) +
            day.value - 1 - DAYS_TO_1970;
    return true;
}

/* 2024-03 and "Mar 2024" are the first of the month. */
static verdict read_month(field a, char mark, field b, long *days) {
    bool year_first = a.digits == 4 && b.digits == 2 && mark == '-', named = !a.digits && b.digits == 4;
    return (year_first || named) && count_days(named ? b : a, named ? a : b, (field){1, 1}, days)
               ? READ_PLAINLY
               : UNREADABLE;
}

/* ISO 8601's basic form, 20240131. Only a plausible year tells it from a number. */
static bool take_compact_day(scanner *s, long *days) {
    scanner ahead = *s;
    field year = take_digits(&ahead, 4), month = take_digits(&ahead, 2), day = take_digits(&ahead, 2);
    if (day.digits != 2 || is_digit(peek(&ahead)) || year.value < 1800 || year.value > 2200)
        return false;
    if (!count_days(year, month, day, days))
        return false;
    *s = ahead;
    return true;
}

static verdict take_day(scanner *s, notation way, long *days) {
    field a, b, c;
    if (s->end - s->at > 4 && is_digit(s->at[4]) && is_digit(s->at[2]) && take_compact_day(s, days))
        return READ_PLAINLY;
    if (!take_field(s, &a))
        return UNREADABLE;
    char mark = take_separator(s);
    if (!take_field(s, &b))
        return UNREADABLE;
    if (s->at == s->end)
        return read_month(a, mark, b, days);
    bool named = !a.digits || !b.digits, same_marks = take_separator(s) == mark && mark != ' ' && mark != ',';
    if (!take_field(s, &c) || !(named || same_marks))
        return UNREADABLE;
    if (a.digits == 4)
        return count_days(a, b, c, days) ? READ_PLAINLY : UNREADABLE;
    /* 1.2.10 is more likely a version, and 1-2-10 a code. */
    bool short_year = !named && c.digits == 2;
    if (short_year && mark != '/' && a.digits + b.digits < 4)
        return UNREADABLE;
    if (named ? !a.digits : way == NOTATION_MONTH_FIRST)
        SWAP(a, b);
    if (!count_days(c, b, a, days))
        return UNREADABLE;
    verdict read = named || a.value == b.value ? READ_PLAINLY : a.value > 12 ? READ_UNIQUELY : READ_AMBIGUOUS;
    return short_year && mark == '-' ? read | READ_SHORT_YEAR : read;
}

static double take_fraction(scanner *s) {
    field digits = take_digits(s, 9);
    double scale = 1;
    for (int i = 0; i < digits.digits; i++)
        scale *= 10;
    return digits.value / scale;
}

static bool take_offset(scanner *s, time_zone *zone) {
    static const char *const zones[] = {"z", "utc", "gmt", NULL};
    accept(s, ' ');
    *zone = (time_zone){OFFSETS_ALIKE};
    take_word(s, zones);
    int sign = accept(s, '+') ? 1 : -accept(s, '-');
    if (!sign)
        return true;
    field hours = take_digits(s, 2);
    accept(s, ':');
    field minutes = take_digits(s, 2);
    zone->offset = sign * (hours.value * HOUR + minutes.value * MINUTE);
    return hours.digits && hours.value < 24 && minutes.digits != 1 && minutes.value < 60;
}

static bool take_time(scanner *s, double *seconds, time_zone *zone) {
    static const char *const halves[] = {"am", "pm", NULL};
    accept(s, ',');
    if (!accept(s, 'T') && !accept(s, ' ') && !accept(s, 't') && !accept(s, ':'))
        return false;
    accept(s, ' ');
    field hour = take_digits(s, 2);
    bool compact = is_digit(peek(s)); /* 143005 */
    field minute = compact || accept(s, ':') ? take_digits(s, 2) : (field){0};
    field second = (compact ? is_digit(peek(s)) : accept(s, ':')) ? take_digits(s, 2) : (field){0, 2};
    double fraction = accept(s, '.') || accept(s, ',') ? take_fraction(s) : 0;
    accept(s, ' ');
    int half = take_word(s, halves);
    if (!hour.digits || hour.value > (half ? 12 : 24) || minute.digits != 2 || minute.value > 59 ||
        second.digits != 2 || second.value > 60)
        return false;
    hour.value = half ? hour.value % 12 + 12 * (half - 1) : hour.value;
    *seconds = hour.value * HOUR + minute.value * MINUTE + second.value + fraction;
    return s->at == s->end || (take_offset(s, zone) && s->at == s->end);
}

verdict read_date_in(time_zone usual, span text, notation way, double *value, time_zone *seen) {
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    text = trim_blanks(text);
    if (text.size < strlen("1/2/24") || text.size > LONGEST_DATE)
        return UNREADABLE;
    scanner s = {text.data, text.data + text.size};
    if (!is_digit(peek(&s)) && take_word(&s, weekdays))
        take_separator(&s);
    long days;
    double seconds = 0;
    time_zone zone = usual.use == OFFSETS_ALIKE ? usual : (time_zone){OFFSETS_ABSENT};
    verdict read = take_day(&s, way, &days);
    if (!read || (s.at < s.end && !take_time(&s, &seconds, &zone)))
        return UNREADABLE;
    *value = (double)(days * DAY) + (seconds - zone.offset);
    *seen = zone_join(*seen, zone);
    return read;
}

span write_time_of_day(double seconds, char scratch[static CELL_TEXT_SIZE]) {
    text_format(scratch, CELL_TEXT_SIZE, "%02.0f:%02.0f:%012.9f", floor(seconds / HOUR),
                floor(fmod(seconds, HOUR) / MINUTE), fmod(seconds, MINUTE));
    span text = span_of(scratch);
    while (text.data[text.size - 1] == '0')
        text.size--;
    text.size -= text.data[text.size - 1] == '.';
    return text;
}
