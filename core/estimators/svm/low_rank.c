/* A primal-dual interior point method with Mehrotra's (1992) predictor and corrector, reduced to
 * systems the size of the rank (Ferris and Munson, 2002).
 *
 * A coefficient is the sum of up to two legs, one from zero to each of its bounds, which makes the
 * epsilon term linear. The weights G'b and the intercept are unknowns of their own, so they stay exact
 * where summing the coefficients would cancel.
 *
 * Unlike linear/interior.c, it solves a block of a larger problem, whose coefficients have any fixed sum. */
#include "core/estimators/svm/low_rank.h"

#include <cblas.h>

#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/math/linalg.h"

enum { MOST_ITERATIONS = 400, GRAM_ROWS = 128, MOST_PARTS = 16 };

/* Duality gaps as shares of the objective: the one sought, and one that still counts as converged. */
static const double TARGET_GAP = 1e-12, ACCEPTABLE_GAP = 1e-7;

/* The shares of a leg that are used and left, each with the multiplier that keeps it positive. */
typedef struct {
    double used, left, surplus, shortfall;
} leg_state;

typedef struct {
    size_t row;
    double bound;
    leg_state now, step;
    double ease;               /* 1 / (surplus / used + shortfall / left) */
    double per_used, per_left; /* reciprocals */
    double used_aim, left_aim; /* for the two products of a share and its multiplier */
} leg;

typedef struct {
    const kernel_factor *factor;
    size_t rows, size, leg_count, parts;
    double epsilon, total, scale, capacity;
    leg *legs;
    double *offsets;  /* the gradient where the weights are zero */
    double *errors;   /* offsets + G weights + intercept */
    double *per_row;  /* scratch */
    double *solution; /* the weights, then the intercept */
    double *direction;
    double *grams, *matrix, *matrix_scale;
    cholesky system;
} interior;

status kernel_factor_allocate(ctx *cx, size_t rows, size_t rank, arena *keep, kernel_factor *out) {
    *out = (kernel_factor){rank, TRY_NEW(cx, keep, double, size_product(rows, rank + 1))};
    for (size_t i = 0; i < rows; i++)
        factor_row(out, i)[rank] = 1;
    return OK;
}

/* out = [G 1] in, or its transpose times `in`. */
static void multiply(const interior *s, enum CBLAS_TRANSPOSE transpose, const double *in, double *out) {
    memset(out, 0, (transpose == CblasTrans ? s->size : s->rows) * sizeof *out);
    cblas_dgemv(CblasRowMajor, transpose, (int)s->rows, (int)s->size, 1, s->factor->values, (int)s->size, in,
                1, 1, out, 1);
}

static void find_offsets(interior *s, const dual_problem *p) {
    multiply(s, CblasTrans, p->coef, s->direction);
    s->total = s->direction[s->size - 1];
    s->direction[s->size - 1] = 0;
    multiply(s, CblasNoTrans, s->direction, s->per_row);
    double mean = 0, spread = 0;
    for (size_t i = 0; i < s->rows; i++) {
        s->offsets[i] = p->gradient[i] - s->per_row[i];
        mean += s->offsets[i] / (double)s->rows;
    }
    for (size_t i = 0; i < s->rows; i++) {
        s->errors[i] = s->offsets[i] - mean;
        spread += fabs(s->errors[i]) / (double)s->rows;
    }
    s->solution[s->size - 1] = -mean;
    s->scale = spread + s->epsilon > 0 ? spread + s->epsilon : 1;
}

/* The objective's slope along a leg. */
static inline double leg_slope(const interior *s, const leg *l) {
    return copysign(1, l->bound) * s->errors[l->row] + s->epsilon;
}

static void add_leg(interior *s, size_t row, double bound) {
    if (bound == 0)
        return;
    leg *l = &s->legs[s->leg_count++];
    *l = (leg){.row = row, .bound = bound};
    double slope = leg_slope(s, l);
    l->now = (leg_state){0.5, 0.5, s->scale + fmax(slope, 0), s->scale + fmax(-slope, 0)};
    s->capacity += fabs(bound);
}

static status start(ctx *cx, const kernel_factor *f, const dual_problem *p, arena *keep, interior *s) {
    enum { PRODUCTS_PER_PART = 1 << 20 };
    size_t rows = p->count, size = f->rank + 1, legs = 0;
    for (size_t i = 0; i < rows; i++)
        legs += (p->low[i] != 0) + (p->high[i] != 0);
    *s = (interior){.factor = f, .rows = rows, .size = size, .epsilon = p->epsilon};
    s->parts = clamp_size(MIN(rows * size * size / PRODUCTS_PER_PART, rows / size), 1, MOST_PARTS);
    s->legs = TRY_RAW(cx, keep, leg, legs);
    s->offsets = TRY_RAW(cx, keep, double, rows);
    s->errors = TRY_RAW(cx, keep, double, rows);
    s->per_row = TRY_RAW(cx, keep, double, rows);
    s->solution = TRY_NEW(cx, keep, double, size);
    s->direction = TRY_RAW(cx, keep, double, size);
    s->grams = TRY_RAW(cx, keep, double, s->parts * size * size);
    s->matrix = TRY_RAW(cx, keep, double, size * size);
    s->matrix_scale = TRY_RAW(cx, keep, double, size);
    find_offsets(s, p);
    for (size_t i = 0; i < rows; i++) {
        add_leg(s, i, p->low[i]);
        add_leg(s, i, p->high[i]);
    }
    return OK;
}

/* One part's share of [G 1]' diag(per_row) [G 1]. */
static status sum_gram_part(ctx *cx, void *argument, size_t part) {
    const interior *s = argument;
    SCRATCH(tmp, cx);
    size_t size = s->size, end = s->rows * (part + 1) / s->parts;
    double *scaled = TRY_RAW(cx, tmp, double, GRAM_ROWS *size), *gram = s->grams + part * size * size;
    memset(gram, 0, size * size * sizeof *gram);
    for (size_t first = s->rows * part / s->parts; first < end; first += GRAM_ROWS) {
        TRY(ctx_poll(cx));
        size_t count = MIN(GRAM_ROWS, end - first);
        memset(scaled, 0, count * size * sizeof *scaled);
        for (size_t i = 0; i < count; i++)
            kernels()->add_scaled(scaled + i * size, sqrt(s->per_row[first + i]),
                                  factor_row(s->factor, first + i), size);
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, (int)size, (int)count, 1, scaled, (int)size, 1,
                    gram, (int)size);
    }
    return OK;
}

/* Near the end the system can be singular to rounding, and is then damped as little as will do. */
static status factorise(ctx *cx, interior *s, bool *done) {
    memset(s->per_row, 0, s->rows * sizeof *s->per_row);
    for (leg *l = s->legs; l < s->legs + s->leg_count; l++) {
        l->per_used = 1 / l->now.used;
        l->per_left = 1 / l->now.left;
        l->ease = 1 / (l->now.surplus * l->per_used + l->now.shortfall * l->per_left);
        s->per_row[l->row] += fabs(l->bound) * l->ease;
    }
    TRY(parallel_for(cx, s->parts, sum_gram_part, s));
    size_t cells = s->size * s->size;
    for (size_t part = 1; part < s->parts; part++)
        kernels()->add_scaled(s->grams, 1, s->grams + part * cells, cells);
    for (size_t j = 0; j + 1 < s->size; j++)
        s->grams[j * s->size + j] += 1;
    static const double dampings[] = {0, 1e-15, 1e-13, 1e-11, 1e-8};
    *done = false;
    for (size_t i = 0; i < COUNT_OF(dampings) && !*done; i++) {
        copy_bytes(s->matrix, s->grams, cells * sizeof(double));
        *done = cholesky_factor(&s->system, s->size, s->matrix, s->matrix_scale, dampings[i]);
    }
    return OK;
}

/* Newton's step toward the legs' aims. Returns the longest multiple of it that keeps all positive. */
static double find_direction(interior *s) {
    memset(s->per_row, 0, s->rows * sizeof *s->per_row);
    for (leg *l = s->legs; l < s->legs + s->leg_count; l++) {
        l->step.used = l->ease * (l->used_aim * l->per_used - l->left_aim * l->per_left - leg_slope(s, l));
        s->per_row[l->row] += l->bound * (l->now.used + l->step.used);
    }
    multiply(s, CblasTrans, s->per_row, s->direction);
    kernels()->add_scaled(s->direction, -1, s->solution, s->size - 1);
    s->direction[s->size - 1] -= s->total;
    cholesky_solve(&s->system, s->direction);
    multiply(s, CblasNoTrans, s->direction, s->per_row);
    double fastest = 0;
    for (leg *l = s->legs; l < s->legs + s->leg_count; l++) {
        const leg_state *now = &l->now;
        double used = l->step.used - l->ease * copysign(1, l->bound) * s->per_row[l->row];
        l->step = (leg_state){used, -used, (l->used_aim - now->surplus * used) * l->per_used - now->surplus,
                              (l->left_aim + now->shortfall * used) * l->per_left - now->shortfall};
        double shares = fmax(-used * l->per_used, used * l->per_left);
        double multipliers = MAX(-l->step.surplus / now->surplus, -l->step.shortfall / now->shortfall);
        fastest = MAX(fastest, MAX(shares, multipliers));
    }
    return 1 / fastest;
}

static inline leg_state leg_after(const leg *l, double length) {
    return (leg_state){l->now.used + length * l->step.used, l->now.left + length * l->step.left,
                       l->now.surplus + length * l->step.surplus,
                       l->now.shortfall + length * l->step.shortfall};
}

static double gap_after(const interior *s, double length) {
    double gap = 0;
    for (const leg *l = s->legs; l < s->legs + s->leg_count; l++) {
        leg_state next = leg_after(l, length);
        gap += fabs(l->bound) * (next.used * next.surplus + next.left * next.shortfall);
    }
    return gap;
}

static double objective(const interior *s) {
    double total = kernels()->dot(s->solution, s->solution, s->size - 1) / 2;
    for (const leg *l = s->legs; l < s->legs + s->leg_count; l++)
        total += fabs(l->bound) * l->now.shortfall;
    return total;
}

/* Returns the share of a full step that was taken, or 0 if none could be. */
static double take_step(interior *s, double *gap) {
    for (leg *l = s->legs; l < s->legs + s->leg_count; l++)
        l->used_aim = l->left_aim = 0;
    double reach = fmin(find_direction(s), 1), ratio = fmin(gap_after(s, reach) / *gap, 1);
    double aim = ratio * ratio * ratio * *gap / (2 * s->capacity);
    for (leg *l = s->legs; l < s->legs + s->leg_count; l++) {
        l->used_aim = aim - reach * l->step.used * l->step.surplus;
        l->left_aim = aim - reach * l->step.left * l->step.shortfall;
    }
    double length = fmin(0.99 * find_direction(s), 1), next_gap = gap_after(s, length);
    if (!(next_gap > 0 && isfinite(next_gap)))
        return 0;
    *gap = next_gap;
    for (leg *l = s->legs; l < s->legs + s->leg_count; l++)
        l->now = leg_after(l, length);
    kernels()->add_scaled(s->solution, length, s->direction, s->size);
    kernels()->add_scaled(s->errors, length, s->per_row, s->rows);
    return length;
}

/* Puts legs that are clear of the margin exactly on their bounds, then restores the sum. */
static void read_coefficients(const interior *s, dual_problem *p) {
    double clear = 1e-7 * s->scale, missing = s->total;
    memset(p->coef, 0, p->count * sizeof *p->coef);
    for (const leg *l = s->legs; l < s->legs + s->leg_count; l++) {
        double lead = l->now.surplus - l->now.shortfall;
        double part = l->bound * (lead > clear ? 0 : lead < -clear ? 1 : fmin(l->now.used, 1));
        p->coef[l->row] += part;
        missing -= part;
    }
    double size = 0;
    for (size_t i = 0; i < p->count; i++)
        size += is_free(p, i) ? fabs(p->coef[i]) : 0;
    for (size_t i = 0; i < p->count; i++) {
        if (is_free(p, i))
            p->coef[i] = fmin(fmax(p->coef[i] + missing * fabs(p->coef[i]) / size, p->low[i]), p->high[i]);
        p->gradient[i] = s->errors[i] - s->solution[s->size - 1];
    }
}

status low_rank_solve(ctx *cx, const kernel_factor *factor, size_t max_iterations, dual_problem *p,
                      double *weights, dual_outcome *out) {
    SCRATCH(tmp, cx);
    interior s;
    TRY(start(cx, factor, p, tmp, &s));
    /* `negligible` ends a problem whose objective is zero at the optimum. */
    double gap = gap_after(&s, 0), negligible = 1e-40 * gap, infeasible = 1, distance = 1;
    *out = (dual_outcome){0};
    while (distance > TARGET_GAP && out->iterations < MIN(max_iterations, MOST_ITERATIONS)) {
        bool factorised;
        TRY(factorise(cx, &s, &factorised));
        double length = factorised ? take_step(&s, &gap) : 0;
        if (length == 0)
            break;
        out->iterations++;
        infeasible *= 1 - length;
        distance = fmax(gap / (objective(&s) + negligible), infeasible);
        ctx_progress(cx, log(distance) / log(TARGET_GAP));
    }
    out->converged = distance <= ACCEPTABLE_GAP;
    read_coefficients(&s, p);
    if (weights)
        copy_bytes(weights, s.solution, factor->rank * sizeof *weights);
    return OK;
}
