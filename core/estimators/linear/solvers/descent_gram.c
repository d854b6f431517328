/* Sweeps find which coordinates are not zero, but crawl where columns are correlated. So they take
 * turns with an active set method (Osborne, Presnell and Turlach, 2000), which solves for those
 * coordinates exactly, dropping any that reaches zero on the way. */
#include "core/estimators/linear/solvers/descent.h"
#include "core/math/kernels.h"
#include "core/math/linalg.h"

/* A sweep has settled once it gains no more than a share of what all have gained. The share is larger if the
 * Hessian is inexact, and larger still if a rough answer will do. */
static const double SETTLED = 1e-16, SETTLED_INEXACT = 1e-9, SETTLED_ROUGH = 1e-4;

static void move(const double *gram, descent *m, size_t j, double to) {
    kernels()->add_scaled(m->gradient, to - m->point[j], gram + j * m->size, m->size);
    m->point[j] = to;
}

/* Returns at most what it gained. */
static double sweep(const double *gram, descent *m) {
    double gained = 0;
    for (size_t j = 0; j < m->size; j++) {
        double curvature = gram[j * (m->size + 1)], best = best_coordinate(m, j, m->gradient[j], curvature);
        if (best == m->point[j])
            continue;
        gained += curvature * (best - m->point[j]) * (best - m->point[j]) / 2;
        move(gram, m, j, best);
    }
    m->sweeps++;
    return gained;
}

/* The coordinates that are free or not zero. */
typedef struct {
    size_t *members;
    double *values, *slopes, *step;
    cholesky factor;
} active_set;

static status start_active_set(ctx *cx, const double *gram, const descent *m, arena *keep, active_set *f) {
    size_t count = 0;
    f->members = TRY_RAW(cx, keep, size_t, m->size);
    for (size_t j = 0; j < m->size; j++)
        if (j < m->free || m->point[j] != 0)
            f->members[count++] = j;
    f->values = TRY_RAW(cx, keep, double, count);
    f->slopes = TRY_RAW(cx, keep, double, count);
    f->step = TRY_RAW(cx, keep, double, count);
    double *matrix = TRY_RAW(cx, keep, double, count * count);
    for (size_t a = 0; a < count; a++) {
        size_t j = f->members[a];
        f->values[a] = m->point[j];
        f->slopes[a] = m->gradient[j] + (j < m->free ? 0 : copysign(m->penalty.l1, m->point[j]));
        for (size_t b = 0; b <= a; b++)
            matrix[a * count + b] = gram[j * m->size + f->members[b]];
        /* Where columns depend on one another, this keeps rounding error from making a long step. */
        matrix[a * count + a] *= 1 + 1e-13;
    }
    return cholesky_factor_damped(cx, &f->factor, count, matrix, TRY_RAW(cx, keep, double, count));
}

/* Steps towards the active_set's minimum. Returns the member that reached zero first, or SIZE_MAX. */
static size_t step_on_active_set(const descent *m, active_set *f, double *gained) {
    size_t count = f->factor.size, blocker = SIZE_MAX;
    cholesky_solve(&f->factor, memcpy(f->step, f->slopes, count * sizeof *f->step));
    double length = 1;
    for (size_t a = m->free; a < count; a++) {
        if (f->step[a] * f->values[a] > 0 && fabs(f->values[a]) <= length * fabs(f->step[a])) {
            length = f->values[a] / f->step[a];
            blocker = a;
        }
    }
    *gained += kernels()->dot(f->step, f->slopes, count) * length * (1 - length / 2);
    for (size_t a = 0; a < count; a++) {
        double value = f->values[a] - length * f->step[a];
        f->values[a] = a == blocker || (a >= m->free && value * f->values[a] <= 0) ? 0 : value;
        f->slopes[a] *= 1 - length;
    }
    return blocker;
}

static void drop_member(const double *gram, descent *m, active_set *f, size_t a) {
    move(gram, m, f->members[a], 0);
    cholesky_remove(&f->factor, a);
    for (; a < f->factor.size; a++) {
        f->members[a] = f->members[a + 1];
        f->values[a] = f->values[a + 1];
        f->slopes[a] = f->slopes[a + 1];
    }
}

/* `reached` is false if it would take more than `most_drops`. */
static status solve_active_set(ctx *cx, const double *gram, descent *m, size_t most_drops, double *gained,
                               bool *reached) {
    SCRATCH(tmp, cx);
    active_set f;
    TRY(start_active_set(cx, gram, m, tmp, &f));
    *reached = false;
    for (size_t drops = 0; !*reached && drops < most_drops; drops++) {
        TRY(ctx_poll(cx));
        *reached = step_on_active_set(m, &f, gained) == SIZE_MAX;
        for (size_t a = f.factor.size; a-- > m->free;)
            if (f.values[a] == 0)
                drop_member(gram, m, &f, a);
    }
    for (size_t a = 0; a < f.factor.size; a++)
        move(gram, m, f.members[a], f.values[a]);
    return OK;
}

status descend_on_gram(ctx *cx, const double *gram, descent *m) {
    double total = 0;
    bool reached = false;
    /* The turns lengthen, so that neither method can waste much more time than the other. */
    for (size_t turn = 4 + m->size / 32; m->sweeps < m->most_sweeps; turn += reached ? 0 : turn) {
        for (size_t i = 0; i < turn && m->sweeps < m->most_sweeps; i++) {
            TRY(ctx_poll(cx));
            double gained = sweep(gram, m);
            total += gained;
            if (!isfinite(total))
                return fail_overflowed(cx);
            bool settled = gained <= fmax(m->enough, SETTLED * total);
            m->solved = (settled && reached && i == 0) || (m->rough && gained <= SETTLED_ROUGH * total) ||
                        (m->inexact && (settled || gained <= SETTLED_INEXACT * total));
            if (m->solved)
                return OK;
            if (settled)
                break;
        }
        if (m->sweeps < m->most_sweeps)
            TRY(solve_active_set(cx, gram, m, turn / 2 + 4000000 / (m->size * m->size), &total, &reached));
    }
    return OK;
}
