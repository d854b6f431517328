/* Walks downhill in growing steps until the minimum is enclosed, then closes in with parabolas through
 * the three best points, and golden sections where those make too little progress (Brent, 1973). */
#include "core/math/minimise.h"

#include <math.h>

enum { MOST_EVALUATIONS = 200 };
static const double GOLDEN_SECTION = 0.3819660112501051;

typedef struct {
    double x, value;
} point;

typedef struct {
    scalar_function function;
    void *argument;
    double low, high; /* enclose the minimum */
    point best[3];    /* the lowest first */
} search;

static status visit(ctx *cx, search *s, double x) {
    point here = {.x = x};
    TRY(s->function(cx, s->argument, x, &here.value));
    /* The minimum cannot lie beyond the worse of this point and the best. */
    point better = here.value < s->best[0].value ? here : s->best[0];
    point worse = here.value < s->best[0].value ? s->best[0] : here;
    if (worse.x != better.x)
        *(worse.x < better.x ? &s->low : &s->high) = worse.x;
    for (size_t k = 0; k < COUNT_OF(s->best); k++)
        if (here.value < s->best[k].value)
            SWAP(here, s->best[k]);
    return OK;
}

static status enclose(ctx *cx, search *s, search_range range) {
    double step = range.step;
    for (size_t tries = 0; tries < MOST_EVALUATIONS; tries++) {
        double x = s->best[0].x;
        bool upwards = s->high == range.high && x + step < range.high;
        if (!upwards && !(s->low == range.low && x - step > range.low))
            break;
        TRY(visit(cx, s, upwards ? x + step : x - step));
        step *= s->best[0].x == x ? 1 : 2;
    }
    return OK;
}

/* From the best point to the bottom of the parabola; NaN if there is none. */
static double parabolic_move(const point *p) {
    double first = p[1].x - p[0].x, second = p[2].x - p[0].x;
    double slope = (p[1].value - p[0].value) / first;
    double curvature = ((p[2].value - p[0].value) / second - slope) / (second - first);
    return curvature > 0 ? (first - slope / curvature) / 2 : NAN;
}

status minimise_scalar(ctx *cx, scalar_function function, void *argument, search_range range, double *best) {
    point start = {fmin(fmax(range.start, range.low), range.high), INFINITY};
    search s = {function, argument, range.low, range.high, {start, start, start}};
    TRY(visit(cx, &s, start.x));
    TRY(enclose(cx, &s, range));
    double last = INFINITY, before_last = INFINITY;
    for (size_t tries = 0; tries < MOST_EVALUATIONS; tries++) {
        double x = s.best[0].x, near = range.tolerance * (fabs(x) + fmin(range.step, range.high - range.low));
        double move = parabolic_move(s.best), room = x - s.low > s.high - x ? s.low - x : s.high - x;
        if (fabs(room) <= 2 * near || (fabs(move) <= near && last <= 1e4 * near))
            break;
        if (!(x + move > s.low && x + move < s.high && fabs(move) < before_last / 2))
            move = GOLDEN_SECTION * room;
        else if (fabs(move) <= near)
            move = copysign(near, room);
        before_last = last;
        last = fabs(move);
        TRY(visit(cx, &s, x + move));
    }
    *best = s.best[0].x;
    return OK;
}
