#include "core/pipeline/plausible_range.h"

/* Margins, in widths of training's range. Smaller ones catch more of a column's values when they are sent in
 * cents, and raise more false alarms. */
static const double LEAST_MARGIN = 2, GREATEST_MARGIN = 50;

static const double YEAR = 365.25 * 86400;

/* Dates move on, so a later one is suspect only if it is a placeholder such as 9999-12-31. */
static const double YEARS_EARLIER = 10, YEARS_LATER = 100;

/* A long tail shows in an end of the range that is much further from the mean than the other end is. The
 * longer the tail, the further a new record may go. */
static double margin(double to_this_end, double to_other_end) {
    double lopsidedness = to_this_end > to_other_end ? to_this_end / to_other_end : 1;
    return MIN(LEAST_MARGIN * sqrt(lopsidedness), GREATEST_MARGIN);
}

value_bounds plausible_range(column_type type, input_range trained) {
    double width = trained.max - trained.min;
    if (type == COLUMN_DATE)
        return (value_bounds){trained.min - MAX(LEAST_MARGIN * width, YEARS_EARLIER * YEAR),
                              trained.max + MAX(LEAST_MARGIN * width, YEARS_LATER * YEAR)};
    if (width == 0) /* a constant shows no scale but its own size */
        width = trained.max == 0 ? 1 : fabs(trained.max);
    double below = trained.typical - trained.min, above = trained.max - trained.typical;
    return (value_bounds){trained.min - width * margin(below, above),
                          trained.max + width * margin(above, below)};
}
