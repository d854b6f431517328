/* Platt's (2000) sigmoid, fitted by Newton's method as in Lin, Lin and Weng (2007), and the second
 * method of Wu, Lin and Weng (2004) for joining pairs of classes. */
#include "core/estimators/svm/calibration.h"

#include <math.h>
#include <string.h>

#include "core/math/kernels.h"

enum { MOST_STEPS = 100, MOST_HALVINGS = 30 };

/* No pair is taken to be surer than this, which keeps the joined system regular. */
static const double LEAST_CHANCE = 1e-7;

typedef struct {
    const double *decisions, *weights;
    size_t firsts, count;
    double targets[2]; /* for each class; short of 1 and 0, so that separable rows have a finite fit */
    double total_weight;
} platt_data;

/* The mean log loss, with its derivatives in a and b. */
typedef struct {
    double loss, a, b, aa, ab, bb;
} platt_loss;

static platt_loss loss_at(const platt_data *d, sigmoid s) {
    platt_loss sum = {0};
    for (size_t i = 0; i < d->count; i++) {
        double x = d->decisions[i], z = s.a * x + s.b, odds = exp(-fabs(z));
        double weight = d->weights[i] / d->total_weight, target = d->targets[i >= d->firsts];
        double chance = (z > 0 ? odds : 1) / (1 + odds);
        double slope = weight * (target - chance), curvature = weight * odds / ((1 + odds) * (1 + odds));
        sum.loss += weight * (target * z + log1p(odds) - MIN(z, 0));
        sum.a += slope * x;
        sum.b += slope;
        sum.aa += curvature * x * x;
        sum.ab += curvature * x;
        sum.bb += curvature;
    }
    return sum;
}

/* False once there is nothing to gain. */
static bool newton_step(const platt_data *d, sigmoid *s, platt_loss *at) {
    double aa = at->aa * (1 + 1e-10) + 1e-30, bb = at->bb + 1e-30, determinant = aa * bb - at->ab * at->ab;
    sigmoid step = {(at->ab * at->b - bb * at->a) / determinant, (at->ab * at->a - aa * at->b) / determinant};
    double gain = -(at->a * step.a + at->b * step.b);
    for (int halvings = 0; gain > 1e-13 && halvings < MOST_HALVINGS; halvings++) {
        double length = ldexp(1, -halvings);
        sigmoid trial = {s->a + length * step.a, s->b + length * step.b};
        platt_loss there = loss_at(d, trial);
        if (there.loss < at->loss - 1e-4 * length * gain) {
            *s = trial;
            *at = there;
            return true;
        }
    }
    return false;
}

sigmoid sigmoid_fit(const double *decisions, const double *weights, size_t firsts, size_t count) {
    double seconds = (double)(count - firsts), mean_target = 0;
    platt_data d = {decisions, weights, firsts, count, {1 - 1 / ((double)firsts + 2), 1 / (seconds + 2)}};
    for (size_t i = 0; i < count; i++) {
        d.total_weight += weights[i];
        mean_target += weights[i] * d.targets[i >= firsts];
    }
    sigmoid flat = {0, log(d.total_weight / mean_target - 1)}, s = flat;
    platt_loss at = loss_at(&d, s);
    for (size_t steps = 0; steps < MOST_STEPS && newton_step(&d, &s, &at); steps++) {
    }
    /* A sigmoid that ran against its machine would have learnt only the folds' noise. */
    return s.a < 0 ? s : flat;
}

/* Solves `matrix` x = 1 for a positive definite matrix, by elimination in its upper triangle. A call to
 * LAPACK for each row would cost more than the arithmetic. */
static void solve_for_ones(double *matrix, size_t size, double *x) {
    for (size_t i = 0; i < size; i++)
        x[i] = 1;
    for (size_t i = 0; i < size; i++) {
        const double *pivot = matrix + i * size;
        double reciprocal = 1 / pivot[i];
        for (size_t j = i + 1; j < size; j++) {
            kernels()->add_scaled(matrix + j * size + j, -pivot[j] * reciprocal, pivot + j, size - j);
            x[j] -= pivot[j] * reciprocal * x[i];
        }
    }
    for (size_t i = size; i-- > 0;) {
        const double *row = matrix + i * size;
        x[i] = (x[i] - kernels()->dot(row + i + 1, x + i + 1, size - i - 1)) / row[i];
    }
}

static double first_chance(sigmoid s, double decision) {
    double chance = 1 / (1 + exp(s.a * decision + s.b));
    return chance < LEAST_CHANCE ? LEAST_CHANCE : chance > 1 - LEAST_CHANCE ? 1 - LEAST_CHANCE : chance;
}

/* Minimises p'Qp over p that sum to 1. Adding 1 to all of Q moves no optimum, and makes it definite. */
void couple_probabilities(const sigmoid *sigmoids, const double *decisions, size_t classes, double *scratch,
                          double *out) {
    if (classes == 2) {
        out[0] = first_chance(sigmoids[0], decisions[0]);
        out[1] = 1 - out[0];
        return;
    }
    for (size_t a = 0; a < classes; a++)
        scratch[a * classes + a] = 1;
    for (size_t a = 0, at = 0; a < classes; a++) {
        for (size_t b = a + 1; b < classes; b++, at++) {
            double first = first_chance(sigmoids[at], decisions[at]), second = 1 - first;
            scratch[a * classes + a] += second * second;
            scratch[b * classes + b] += first * first;
            scratch[a * classes + b] = 1 - first * second;
        }
    }
    solve_for_ones(scratch, classes, out);
    double total = 0;
    for (size_t k = 0; k < classes; k++)
        total += out[k] = fabs(out[k]);
    for (size_t k = 0; k < classes; k++)
        out[k] /= total;
}
