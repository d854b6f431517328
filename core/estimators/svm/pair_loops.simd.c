#include "core/estimators/svm/pair_loops.h"

#include <math.h>

#include "core/math/vec.h"

/* The greatest value so far in each lane, and the position of the vector that it came in. */
typedef struct {
    vec value, position;
} leaders;

static inline void challenge(leaders *l, vec value, double position) {
    l->position = vec_select(value > l->value, vec_all(position), l->position);
    l->value = vec_max(value, l->value);
}

/* From two sets of leaders, which took turns so that neither waited for the other. */
static inline size_t winner(const leaders l[static 2], double *value) {
    double position = 0;
    *value = -INFINITY;
    for (size_t i = 0; i < 2 * LANES; i++) {
        bool better = l[i / LANES].value[i % LANES] > *value;
        position = better ? l[i / LANES].position[i % LANES] + (double)i : position;
        *value = better ? l[i / LANES].value[i % LANES] : *value;
    }
    return (size_t)position;
}

static slope_extremes move(const slope_view *view, double step, const double *up, const double *down) {
    const slope_view s = *view;
    leaders rises[2] = {{vec_all(-INFINITY)}, {vec_all(-INFINITY)}};
    vec falls[2] = {vec_all(-INFINITY), vec_all(-INFINITY)};
    for (int first = 0; first < (int)s.count; first += 2 * LANES) {
#pragma GCC unroll 2
        for (size_t turn = 0; turn < 2; turn++) {
            size_t at = (size_t)first + turn * LANES;
            vec gradient = vec_load(s.gradient + at) + step * (vec_load(up + at) - vec_load(down + at));
            vec_store(s.gradient + at, gradient);
            challenge(&rises[turn], -gradient - vec_load(s.rise + at), first);
            falls[turn] = vec_max(gradient + vec_load(s.fall + at), falls[turn]);
        }
    }
    slope_extremes found = {.greatest_fall = -INFINITY};
    found.riser = winner(rises, &found.least_rise);
    found.least_rise = -found.least_rise;
    vec fall = vec_max(falls[0], falls[1]);
    for (size_t lane = 0; lane < LANES; lane++)
        found.greatest_fall = MAX(found.greatest_fall, fall[lane]);
    return found;
}

static size_t choose_partner(const slope_view *view, const slope_extremes *e, const double *row,
                             double least_curvature) {
    const slope_view s = *view;
    leaders best[2] = {{vec_all(-INFINITY)}, {vec_all(-INFINITY)}};
    double own = s.diagonal[e->riser], rise = e->least_rise, gain;
    for (int first = 0; first < (int)s.count; first += 2 * LANES) {
#pragma GCC unroll 2
        for (size_t turn = 0; turn < 2; turn++) {
            size_t at = (size_t)first + turn * LANES;
            vec slope = vec_load(s.gradient + at) + vec_load(s.fall + at) - rise;
            vec curvature = own + vec_load(s.diagonal + at) - 2 * vec_load(row + at);
            challenge(&best[turn], slope * vec_abs(slope) / vec_max(curvature, vec_all(least_curvature)),
                      first);
        }
    }
    return winner(best, &gain);
}

SIMD_TABLE(pair_loop_table, pair_loops) = {.move = move, .choose_partner = choose_partner};
