/* Platt's (2000) sigmoid, fitted by Newton's method as in Lin, Lin and Weng (2007). */
#include "core/learn/platt.h"

#include <math.h>

enum { MOST_STEPS = 100, MOST_HALVINGS = 30 };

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
