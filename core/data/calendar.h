/* The Gregorian calendar, from the year 0 to 9999. gmtime_r would take a lock that all threads share. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { SECONDS_IN_A_DAY = 86400 };

static const int64_t START_OF_YEAR_0 = -62167219200, START_OF_YEAR_10000 = 253402300800;

typedef struct {
    uint32_t year, month, day; /* months and days count from 1 */
    uint32_t day_of_year;      /* from 1 */
    uint32_t weekday;          /* Monday is 0 */
    uint32_t second_of_day;
} calendar_time;

static inline bool calendar_covers(double seconds_since_1970) {
    return seconds_since_1970 >= (double)START_OF_YEAR_0 && seconds_since_1970 < (double)START_OF_YEAR_10000;
}

/* Years are counted from March here, so that a leap day comes last, and from the year -400, so that nothing
 * is negative. */
static inline calendar_time calendar_time_of(double seconds_since_1970) {
    enum { DAYS_IN_400_YEARS = 146097, DAYS_IN_4_YEARS = 1461, JANUARY_AND_FEBRUARY = 59, SATURDAY = 5 };
    uint64_t seconds = (uint64_t)((int64_t)floor(seconds_since_1970) - START_OF_YEAR_0);
    uint32_t days = (uint32_t)(seconds / SECONDS_IN_A_DAY);
    uint32_t quarters = 4 * (days + DAYS_IN_400_YEARS - JANUARY_AND_FEBRUARY - 1) + 3,
             in_century = quarters % DAYS_IN_400_YEARS | 3;
    uint32_t year = quarters / DAYS_IN_400_YEARS * 100 + in_century / DAYS_IN_4_YEARS;
    uint32_t since_march = in_century % DAYS_IN_4_YEARS / 4, fifths = 5 * since_march + 2,
             month = fifths / 153 + 3;
    bool next_year = month > 12, leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return (calendar_time){.year = year + next_year - 400,
                           .month = next_year ? month - 12 : month,
                           .day = fifths % 153 / 5 + 1,
                           .day_of_year = since_march + JANUARY_AND_FEBRUARY + 1 - (next_year ? 365 : -leap),
                           .weekday = (days + SATURDAY) % 7,
                           .second_of_day = (uint32_t)(seconds % SECONDS_IN_A_DAY)};
}
