/* Kernel functions, and points in the two layouts that evaluating them in bulk needs. */
#pragma once

#include "core/base/archive.h"
#include "core/model/design.h"

/* Stored, so the order is fixed. */
typedef enum { KERNEL_LINEAR, KERNEL_POLY, KERNEL_RBF, KERNEL_SIGMOID } kernel_kind;

typedef struct {
    kernel_kind kind;
    bool by_differences; /* RBF: subtract coordinates, since |a|^2 + |b|^2 - 2 a.b would lose the digits */
    size_t degree;
    double gamma, coef0;
} kernel_function;

/* Which columns of a design are written out in full. Any others are kept sparse. */
typedef struct {
    size_t width, dense_width;
    const uint32_t *dense_columns;
    const double *center; /* of each dense column; zero unless the kernel is indifferent to a shift */
} point_layout;

status point_layout_choose(ctx *, const design *, bool centered, arena *keep, point_layout *out);
status point_layout_persist(archive *, point_layout *);

/* Points one after another. */
typedef struct {
    size_t count, width;
    double *dense;        /* count x width */
    sparse_matrix sparse; /* `starts` is NULL if every column is dense */
    double *norms;        /* squared; of the sparse part alone if the kernel goes by differences */
} point_set;

status points_read(ctx *, const point_layout *, const design *, arena *keep, point_set *out);
status points_persist(archive *, const point_layout *, point_set *);

/* Readies points for a kernel: centres them in place, and finds their norms. */
status points_prepare(ctx *, const point_layout *, const kernel_function *, arena *keep, point_set *);

/* row += scale * point, where `row` has all of the layout's columns. */
void point_add_scaled(double *row, double scale, const point_layout *, const point_set *, size_t point);

enum { PANEL = 16 };

/* Points side by side, so that a vector holds one coordinate of several. */
typedef struct {
    size_t count, width;
    double *panels; /* for each PANEL points, width x PANEL values; padded with zeros */
    double *norms;
    sparse_matrix by_column; /* the sparse part, transposed */
} packed_points;

/* Packs the points listed in `ids`, or all of them if that is NULL. */
status points_pack(ctx *, const point_set *, const uint32_t *ids, size_t count, arena *keep,
                   packed_points *out);

enum { MAX_STRETCH = 512 };

/* How many packed points stay in the processor's cache together: a multiple of PANEL. */
static inline size_t stretch_length(const packed_points *p) {
    return clamp_size(16384 / MAX(p->width, 1) / PANEL * PANEL, PANEL, MAX_STRETCH);
}

/* rows[q][i] is the kernel of query ids[q] with target first + i. */
typedef struct {
    const kernel_function *kernel;
    const point_set *queries;
    const uint32_t *ids;
    size_t query_count;
    const packed_points *targets;
    size_t first, count; /* `first` is a multiple of PANEL */
    double *const *rows; /* each with room for `count`, rounded up to PANEL */
} kernel_request;

/* A value depends only on its two points, not on their order or on what else was asked for. */
void kernel_evaluate(const kernel_request *);
