/* The calendar arithmetic of core/data/calendar.h, in doubles, which hold these whole numbers exactly. */
#include "core/data/calendar.h"
#include "core/interchange/onnx/steps.h"
#include "core/steps/date_parts.h"

enum { DAYS_IN_400_YEARS = 146097, DAYS_IN_4_YEARS = 1461, JANUARY_AND_FEBRUARY = 59, SATURDAY = 5 };

static operand quotient(graph *g, operand x, double divisor) {
    return OP(g, "Floor", over(g, x, divisor));
}

static operand modulo(graph *g, operand x, double divisor) {
    return OP(g, "Sub", x, times(g, quotient(g, x, divisor), divisor));
}

/* From the start of the year 0, which was a leap year, to the start of `year`. */
static operand days_before(graph *g, operand year) {
    operand last = plus(g, year, -1);
    operand leap_days = OP(g, "Sub", quotient(g, last, 4), quotient(g, last, 100));
    leap_days = plus(g, OP(g, "Add", leap_days, quotient(g, last, 400)), 1);
    return OP(g, "Add", times(g, year, 365), leap_days);
}

static void split_days(graph *g, operand days, operand parts[static PART_COUNT]) {
    /* Years are counted from March here, so that a leap day comes last. */
    operand quarters = plus(g, times(g, plus(g, days, -JANUARY_AND_FEBRUARY - 1), 4), 3);
    operand in_century = plus(g, times(g, quotient(g, modulo(g, quarters, DAYS_IN_400_YEARS), 4), 4), 3);
    operand year = OP(g, "Add", times(g, quotient(g, quarters, DAYS_IN_400_YEARS), 100),
                      quotient(g, in_century, DAYS_IN_4_YEARS));
    operand fifths = plus(g, times(g, quotient(g, modulo(g, in_century, DAYS_IN_4_YEARS), 4), 5), 2);
    operand months = plus(g, quotient(g, fifths, 153), 2); /* since the January before that March */
    parts[PART_YEAR] = OP(g, "Add", year, quotient(g, months, 12));
    parts[PART_MONTH] = plus(g, modulo(g, months, 12), 1);
    parts[PART_QUARTER] = quotient(g, plus(g, parts[PART_MONTH], 2), 3);
    parts[PART_DAY] = plus(g, quotient(g, modulo(g, fifths, 153), 5), 1);
    parts[PART_DAY_OF_YEAR] = plus(g, OP(g, "Sub", days, days_before(g, parts[PART_YEAR])), 1);
    parts[PART_WEEKDAY] = modulo(g, plus(g, days, SATURDAY), 7);
}

status export_date_parts(graph *g, const step_export *e) {
    const date_splitter *s = e->state;
    operand local = plus(g, *e->inputs, step_column(&e->in, 0)->zone.offset), parts[PART_COUNT];
    operand outside = OP(g, "Or", compare(g, local, "Less", (double)START_OF_YEAR_0),
                         compare(g, local, "GreaterOrEqual", (double)START_OF_YEAR_10000));
    operand seconds = plus(g, OP(g, "Floor", replace(g, outside, NAN, local)), -(double)START_OF_YEAR_0);
    split_days(g, quotient(g, seconds, SECONDS_IN_A_DAY), parts);
    parts[PART_HOUR] = modulo(g, quotient(g, seconds, 3600), 24);
    parts[PART_MINUTE] = modulo(g, quotient(g, seconds, 60), 60);
    parts[PART_SECOND] = modulo(g, seconds, 60);
    for (size_t part = 0, made = 0; part < PART_COUNT; part++)
        if (s->parts >> part & 1)
            e->outputs[made++] = parts[part];
    return OK;
}
