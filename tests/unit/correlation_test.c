#include "core/data/correlation.h"
#include "tests/support/fitting.h"

static double plain_correlation(const double *x, const double *y, size_t rows) {
    long double count = 0, x_mean = 0, y_mean = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < rows; i++) {
        if (isnan(x[i]) || isnan(y[i]))
            continue;
        long double dx = x[i] - x_mean, dy = y[i] - y_mean;
        x_mean += dx / ++count;
        y_mean += dy / count;
        xx += dx * (x[i] - x_mean);
        yy += dy * (y[i] - y_mean);
        xy += dx * (y[i] - y_mean);
    }
    return xx > 0 && yy > 0 ? (double)(xy / sqrtl(xx * yy)) : NAN;
}

enum { COLUMNS = 8 };

/* Offsets, extreme sizes, gaps, and overlaps on which a column is constant or far from its mean. */
static void draw_row(rng *r, double *row) {
    double shared = normal_draw(r), noise = normal_draw(r);
    bool rare = rng_below(r, 10) == 0;
    const double values[COLUMNS] = {shared,
                                    1e9 + shared + noise,
                                    1e200 * noise,
                                    rare ? shared - noise : NAN,
                                    rare ? 1e8 + shared : noise,
                                    rare ? 0.1 : shared,
                                    3,
                                    rng_below(r, 3) ? noise * shared : NAN};
    memcpy(row, values, sizeof values);
}

LOOP_TEST(correlations_are_those_of_the_shared_rows, 4) {
    size_t rows = (size_t[]){1, 3, 200, 30000}[_i];
    double *values = NEW(double, rows * COLUMNS), row[COLUMNS], matrix[COLUMNS][COLUMNS];
    column columns[COLUMNS] = {0};
    rng r = {rows};
    for (size_t i = 0; i < rows; i++) {
        draw_row(&r, row);
        for (size_t j = 0; j < COLUMNS; j++)
            values[j * rows + i] = row[j];
    }
    for (size_t j = 0; j < COLUMNS; j++)
        columns[j].values = values + j * rows;
    MUST(correlate_columns(test_cx, &(table){.rows = rows, .count = COLUMNS, .columns = columns}, matrix[0]));
    for (size_t i = 0; i < COLUMNS; i++)
        for (size_t j = 0; j < COLUMNS; j++)
            ASSERT_CLOSE(matrix[i][j], plain_correlation(columns[i].values, columns[j].values, rows), 1e-9);
}
