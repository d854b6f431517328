#include "core/model/calibration.h"

#include <math.h>

#include "core/data/rows.h"
#include "core/math/sort.h"

static double interpolate(const monotone_curve *c, double x) {
    size_t above = count_below(c->x, c->count, x);
    if (above == 0 || above == c->count)
        return c->y[above - (above > 0)];
    double along = (x - c->x[above - 1]) / (c->x[above] - c->x[above - 1]);
    return c->y[above - 1] + along * (c->y[above] - c->y[above - 1]);
}

static double chance_of(const calibration *c, size_t curve, double output) {
    return c->method == CALIBRATE_ISOTONIC
               ? interpolate(&c->curves[curve], output)
               : 1 / (1 + exp(c->sigmoids[curve].a * output + c->sigmoids[curve].b));
}

/* Leaves values that are proportional to the probabilities. */
static void apply_to_row(const calibration *c, double *row, size_t classes) {
    double largest = row[largest_at(row, classes)];
    if (c->method == CALIBRATE_TEMPERATURE) {
        for (size_t k = 0; k < classes; k++)
            row[k] = c->of_probabilities ? pow(row[k] + LEAST_PROBABILITY, c->power)
                                         : exp(c->power * (row[k] - largest));
    } else if (classes == 2) {
        row[1] = chance_of(c, 0, row[1]);
        row[0] = 1 - row[1];
    } else {
        for (size_t k = 0; k < classes; k++)
            row[k] = chance_of(c, k, row[k]);
    }
}

void calibration_apply(const calibration *c, double *outputs, size_t rows, size_t classes) {
    for (double *row = outputs; c->method != CALIBRATE_NOTHING && row < outputs + rows * classes;
         row += classes) {
        apply_to_row(c, row, classes);
        double total = 0;
        for (size_t k = 0; k < classes; k++)
            total += row[k];
        for (size_t k = 0; k < classes; k++)
            row[k] = total == 0 ? 1 / (double)classes : row[k] / total;
    }
}

status calibration_persist(archive *ar, calibration *c) {
    size_t count = score_count(ar->classes);
    TRY(archive_whole(ar, &c->method, ar->classes ? CALIBRATE_TEMPERATURE : CALIBRATE_NOTHING));
    if (c->method == CALIBRATE_SIGMOID)
        return archive_array(ar, &c->sigmoids, count);
    if (c->method == CALIBRATE_TEMPERATURE) {
        TRY(archive_real(ar, &c->power));
        return archive_flag(ar, &c->of_probabilities);
    }
    if (c->method == CALIBRATE_ISOTONIC)
        TRY(archive_list(ar, &c->curves, count));
    for (size_t k = 0; c->method == CALIBRATE_ISOTONIC && k < count; k++) {
        monotone_curve *curve = &c->curves[k];
        TRY(archive_size(ar, &curve->count, MAX_ROWS));
        TRY(archive_require(ar, curve->count > 0, "a calibration curve"));
        TRY(archive_array(ar, &curve->x, curve->count));
        TRY(archive_array(ar, &curve->y, curve->count));
    }
    return OK;
}
