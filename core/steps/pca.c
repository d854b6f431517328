/* Principal components (Hotelling, 1933): the leading eigenvectors of X'X, for centred columns X. With more
 * columns than rows the smaller XX' is decomposed, and each of its eigenvectors u gives the component X'u. A
 * few components of a large table are approximated without forming either product; see core/math/krylov.c. */
#include "core/steps/pca.h"

#include <cblas.h>
#include <float.h>

#include "core/base/pool.h"
#include "core/data/profile.h"
#include "core/math/block_sums.h"
#include "core/math/kernels.h"
#include "core/math/krylov.h"
#include "core/math/linalg.h"
#include "core/math/products.h"

enum {
    LARGEST_DECOMPOSED = 4096, /* LAPACK cannot be cancelled, and takes about ten seconds at this size */
    TILE = 264, /* rows, or columns, that are centred at a time: an odd number of cache lines */
    MOST_PARTS = 8,
    ROOM_FOR_PARTS = 1 << 23, /* in doubles: a large matrix is summed in fewer parts */
};

enum { SOLVER_AUTO, SOLVER_RANDOMIZED };

typedef struct {
    param_value n_components;
    bool whiten;
    int svd_solver;
} pca_params;

static const param_spec specs[] = {
    {MIXED(pca_params, n_components, FORM_WHOLE | FORM_REAL | FORM_NULL), .range = ABOVE(0),
     .doc =
         "How many components to keep: a count, or the share of the variance that they must exceed, such as "
         "0.95. Null keeps all."},
    {FLAG(pca_params, whiten, false), .doc = "Scale each component to variance 1."},
    {CHOICE(pca_params, svd_solver, SOLVER_AUTO),
     .words = WORDS("auto", "randomized", "full", "covariance_eigh", "arpack"),
     .doc = "The first two approximate a few components of a table with over 500 rows and columns, which is "
            "much faster. The others are always exact."},
    {INERT("tol", FORM_REAL)},
    {INERT("iterated_power", FORM_WHOLE | FORM_TEXT)},
    {INERT("n_oversamples", FORM_WHOLE)},
    {INERT("power_iteration_normalizer", FORM_TEXT)},
    {INERT("random_state", FORM_WHOLE)},
    {COPY_PARAM},
    {0},
};

static status check(ctx *cx, const void *params) {
    double wanted = param_number_or(((const pca_params *)params)->n_components, 1);
    if (wanted > 1 && !number_is_whole(wanted))
        return fail_at(cx, "n_components", "\"n_components\" must be a whole number, or a fraction below 1.");
    return OK;
}

/* The training columns, centred and in a unit that keeps their squares in range. */
typedef struct {
    const step_input *in;
    double *means, *spreads;
    double unit;
    size_t rows, width;
} centred_columns;

static status measure_column(ctx *cx, void *argument, size_t j) {
    const centred_columns *x = argument;
    moments m = moments_of(step_column(x->in, j)->values, x->rows);
    x->means[j] = m.count ? m.mean : 0;
    x->spreads[j] = m.count ? m.deviation * sqrt((double)m.count / (double)x->rows) : 0;
    return OK;
}

/* Writes a part of the matrix, column by column. A gap reads as the mean. */
static void read_tile(const centred_columns *x, size_t first_row, size_t rows, size_t first_column,
                      size_t columns, double *out) {
    for (size_t j = first_column; j < first_column + columns; j++, out += rows) {
        kernels()->gather(out, step_column(x->in, j)->values + first_row, NULL, rows, x->means[j],
                          x->means[j]);
        if (x->unit != 1)
            cblas_dscal((int)rows, 1 / x->unit, out, 1);
    }
}

static bool is_wide(const centred_columns *x) {
    return x->width > x->rows;
}

/* The side of X'X or of XX', whichever is smaller. */
static size_t product_size(const centred_columns *x) {
    return MIN(x->rows, x->width);
}

/* The table is cut into blocks along its longer side. Returns how many rows, or columns, this one has. */
static size_t read_block(const centred_columns *x, size_t block, double *tile) {
    size_t first = block * TILE, count = MIN(TILE, MAX(x->rows, x->width) - first);
    if (is_wide(x))
        read_tile(x, 0, x->rows, first, count, tile);
    else
        read_tile(x, first, count, 0, x->width, tile);
    return count;
}

static block_sum over_blocks(const centred_columns *x, size_t sum_count) {
    size_t blocks = divide_up(MAX(x->rows, x->width), TILE);
    size_t room = clamp_size(x->rows * x->width / 2, ROOM_FOR_PARTS / 4, ROOM_FOR_PARTS);
    return (block_sum){.blocks = blocks,
                       .parts = clamp_size(room / MAX(sum_count, 1), 1, MIN(blocks, MOST_PARTS)),
                       .sum_count = sum_count,
                       .scratch_size = product_size(x) * TILE};
}

static status add_products(ctx *cx, const void *argument, size_t block, double *tile, double *sums) {
    const centred_columns *x = argument;
    size_t count = read_block(x, block, tile);
    int size = (int)product_size(x);
    column_run run = {tile, x->width, count};
    if (is_wide(x))
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, size, (int)count, 1, tile, size, 1, sums, size);
    else
        products()->cross(sums, x->width, run, run, count, true);
    return OK;
}

static status exact_eigenvectors(ctx *cx, const centred_columns *x, size_t count, double *values,
                                 double *vectors) {
    SCRATCH(tmp, cx);
    size_t size = product_size(x);
    double *matrix = TRY_RAW(cx, tmp, double, size * size);
    block_sum sum = over_blocks(x, size * size);
    sum.add_block = add_products;
    sum.argument = x;
    TRY(sum_blocks(cx, &sum, matrix));
    return largest_eigenvectors(cx, size, matrix, count, values, vectors);
}

typedef struct {
    const centred_columns *x;
    column_run vectors;
} multiplication;

/* Adds B'BV for a block of rows B, or BB'V for a block of columns. Both halves find the block in the cache.
 */
static status add_product_with(ctx *cx, const void *argument, size_t block, double *tile, double *sums) {
    const centred_columns *x = ((const multiplication *)argument)->x;
    column_run v = ((const multiplication *)argument)->vectors;
    SCRATCH(tmp, cx);
    size_t count = read_block(x, block, tile), size = product_size(x);
    column_run b = is_wide(x) ? (column_run){tile, count, size} : (column_run){tile, size, count};
    const double **columns = TRY_RAW(cx, tmp, const double *, b.count);
    double *half = TRY_NEW(cx, tmp, double, count * v.count);
    for (size_t j = 0; j < b.count; j++)
        columns[j] = tile + j * b.stride;
    if (is_wide(x)) {
        products()->cross(half, count, b, v, size, false);
        products()->combine(sums, size, columns, count, (weight_matrix){half, v.count, 1, count}, size);
    } else {
        products()->combine(half, count, columns, size, (weight_matrix){v.values, v.count, 1, size}, count);
        products()->cross(sums, size, b, (column_run){half, v.count, count}, count, false);
    }
    return OK;
}

static status multiply(ctx *cx, const void *argument, const double *vectors, size_t count, double *out) {
    size_t size = product_size(argument);
    block_sum sum = over_blocks(argument, size * count);
    sum.add_block = add_product_with;
    sum.argument = &(multiplication){argument, {vectors, count, size}};
    return sum_blocks(cx, &sum, out);
}

/* Only where scikit-learn approximates too, and where that saves much. */
static bool is_approximated(const pca_params *p, const centred_columns *x, size_t count) {
    size_t size = product_size(x);
    bool is_tall = x->width <= 1000 && x->rows >= 10 * x->width;
    return (p->svd_solver == SOLVER_RANDOMIZED || (p->svd_solver == SOLVER_AUTO && !is_tall)) && size > 500 &&
           krylov_basis_size(count) <= (size > LARGEST_DECOMPOSED ? LARGEST_DECOMPOSED : size / 4);
}

typedef struct {
    const centred_columns *x;
    const double *vectors;
    projection *out;
} widening;

static status widen_columns(ctx *cx, void *argument, size_t first, size_t end) {
    const widening *w = argument;
    SCRATCH(tmp, cx);
    int rows = (int)w->x->rows;
    double *tile = TRY_RAW(cx, tmp, double, w->x->rows * (end - first));
    read_tile(w->x, 0, w->x->rows, first, end - first, tile);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, (int)(end - first), (int)w->out->count, rows, 1,
                tile, rows, w->vectors, rows, 0, w->out->components + first, (int)w->x->width);
    return OK;
}

/* Gives it length 1 and, as in scikit-learn, a positive largest entry. */
static void normalise_component(double *component, size_t width) {
    double length = cblas_dnrm2((int)width, component, 1);
    if (length > 0)
        cblas_dscal((int)width, copysign(1 / length, component[cblas_idamax((int)width, component, 1)]),
                    component, 1);
}

static size_t count_for_share(const double *eigenvalues, size_t size, double wanted) {
    size_t count = 1;
    for (double sum = eigenvalues[0]; count < size && sum <= wanted; count++)
        sum += eigenvalues[count];
    return count;
}

/* A `share` above 0 then keeps only as many of the `count` components as exceed it. */
static status decompose(ctx *cx, const centred_columns *x, double share, bool approximately, arena *keep,
                        projection *out) {
    SCRATCH(tmp, cx);
    size_t size = product_size(x);
    double total = 0;
    for (size_t j = 0; j < x->width; j++)
        total += pow(x->spreads[j] / x->unit, 2) * (double)x->rows;
    if (!isfinite(total))
        return fail_overflowed(cx);
    double *values = TRY_RAW(cx, tmp, double, size), *vectors = TRY_RAW(cx, tmp, double, size * out->count);
    TRY(approximately ? krylov_eigenvectors(cx, &(implicit_matrix){size, total, multiply, x}, out->count,
                                            values, vectors)
                      : exact_eigenvectors(cx, x, out->count, values, vectors));
    out->count = share > 0 ? count_for_share(values, size, share * total) : out->count;
    out->components = TRY_RAW(cx, keep, double, out->count * x->width);
    out->deviations = TRY_RAW(cx, keep, double, out->count);
    if (is_wide(x))
        TRY(parallel_ranges(cx, x->width, TILE, widen_columns, &(widening){x, vectors, out}));
    else
        copy_bytes(out->components, vectors, out->count * size * sizeof *vectors);
    double freedom = (double)MAX(x->rows - 1, 1),
           rounding = is_wide(x) ? (double)size * DBL_EPSILON * total : 0;
    out->total_deviation = sqrt(total / freedom) * x->unit;
    for (size_t k = 0; k < out->count; k++) {
        out->deviations[k] = values[k] > rounding ? sqrt(values[k] / freedom) * x->unit : 0;
        if (is_wide(x) && out->deviations[k] == 0) /* X'u is then only rounding error */
            memset(out->components + k * x->width, 0, x->width * sizeof *vectors);
        normalise_component(out->components + k * x->width, x->width);
    }
    return OK;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const pca_params *p = params;
    SCRATCH(tmp, cx);
    centred_columns x = {.in = in, .rows = in->table->rows, .width = in->count};
    size_t most = product_size(&x);
    double wanted = param_number_or(p->n_components, (double)most);
    bool is_share = p->n_components.form == FORM_REAL && wanted <= 1;
    if (most == 0 || wanted > (double)most)
        return fail_at(cx, "params.n_components",
                       "%zu columns of %zu rows have at most %zu components. Lower \"n_components\".",
                       x.width, x.rows, most);
    size_t count = is_share ? most : (size_t)wanted;
    bool approximately = is_approximated(p, &x, count);
    if (most > LARGEST_DECOMPOSED && !approximately)
        return fail_at(
            cx, "params.n_components",
            "With over %d columns and rows, PCA can only approximate, and this has %zu and %zu. Set "
            "\"n_components\" to a count of up to 1000 and leave \"svd_solver\" out, or put "
            "SelectKBest first.",
            LARGEST_DECOMPOSED, x.width, x.rows);
    x.means = TRY_RAW(cx, keep, double, x.width);
    x.spreads = TRY_RAW(cx, tmp, double, x.width);
    TRY(parallel_for(cx, x.width, measure_column, &x));
    double widest = kernels()->summarize(x.spreads, NULL, x.width).max;
    x.unit = widest > 1e-50 && widest < 1e50 ? 1 : fmax(widest, DBL_MIN);
    projection *out = state;
    *out = (projection){count, x.width, x.rows, x.means, .whiten = p->whiten};
    return decompose(cx, &x, is_share && wanted < 1 ? wanted : 0, approximately, keep, out);
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    out->count = ((const projection *)state)->count;
    out->columns = TRY_NEW(cx, keep, column, out->count);
    for (size_t k = 0; k < out->count; k++)
        TRY(arena_format(cx, keep, &out->columns[k].name, "pca%zu", k));
    return OK;
}

/* Whitening would blow a component that is only rounding error up to the size of the others. */
double projection_scale(const projection *p, size_t k) {
    if (!p->whiten)
        return 1;
    return p->deviations[k] > sqrt((double)p->width * DBL_EPSILON) * p->deviations[0] ? 1 / p->deviations[k]
                                                                                      : 0;
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    enum { COLUMNS = 32 };
    const projection *p = state;
    SCRATCH(tmp, cx);
    centred_columns x = {.in = &b->in, .means = p->means, .unit = 1};
    size_t height = MIN(b->rows, TILE);
    double *tile = TRY_RAW(cx, tmp, double, height * (COLUMNS + p->count)), *sums = tile + height * COLUMNS;
    for (size_t first = 0, rows; first < b->rows; first += rows) {
        TRY(ctx_poll(cx));
        rows = MIN(height, b->rows - first);
        memset(sums, 0, rows * p->count * sizeof *sums);
        for (size_t j = 0, count; j < p->width; j += count) {
            const double *columns[COLUMNS];
            count = MIN(COLUMNS, p->width - j);
            read_tile(&x, b->first + first, rows, j, count, tile);
            for (size_t k = 0; k < count; k++)
                columns[k] = tile + k * rows;
            products()->combine(sums, rows, columns, count,
                                (weight_matrix){p->components + j, p->count, 1, p->width}, rows);
        }
        for (size_t k = 0; k < p->count; k++) {
            double *out = memset(block_output(b, k) + first, 0, rows * sizeof *out);
            kernels()->add_scaled(out, projection_scale(p, k), sums + k * rows, rows);
        }
    }
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    projection *p = state;
    TRY(archive_size(ar, &p->width, in->count));
    TRY(archive_size(ar, &p->count, p->width));
    TRY(archive_require(ar, p->width == in->count && p->count > 0, "the number of components"));
    TRY(archive_size(ar, &p->rows, MAX_ROWS));
    TRY(archive_array(ar, &p->means, p->width));
    TRY(archive_array(ar, &p->components, p->count * p->width));
    TRY(archive_array(ar, &p->deviations, p->count));
    TRY(archive_real(ar, &p->total_deviation));
    return archive_flag(ar, &p->whiten);
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const projection *p = state;
    SCRATCH(tmp, cx);
    double *variances = TRY_RAW(cx, tmp, double, 3 * p->count), *ratios = variances + p->count,
                                                                *singular = ratios + p->count,
                                                                left = pow(p->total_deviation, 2);
    for (size_t k = 0; k < p->count; k++) {
        left -= variances[k] = pow(p->deviations[k], 2);
        ratios[k] = pow(p->deviations[k] / p->total_deviation, 2);
        singular[k] = p->deviations[k] * sqrt((double)p->rows - 1);
    }
    double dropped = (double)MIN(p->rows, p->width) - (double)p->count;
    json_set_count(fitted, "n_components", p->count);
    json_set_count(fitted, "n_samples", p->rows);
    json_set_number(fitted, "noise_variance", dropped > 0 ? fmax(left, 0) / dropped : 0);
    TRY(json_set_reals(cx, fitted, "mean", p->means, p->width));
    TRY(json_set_reals(cx, fitted, "explained_variance", variances, p->count));
    TRY(json_set_reals(cx, fitted, "explained_variance_ratio", ratios, p->count));
    TRY(json_set_reals(cx, fitted, "singular_values", singular, p->count));
    return json_set_matrix(cx, fitted, "components", p->components, p->count, p->width);
}

static size_t sources(const void *state, size_t output, uint32_t *inputs) {
    size_t width = ((const projection *)state)->width;
    for (uint32_t j = 0; j < width; j++)
        inputs[j] = j;
    return width;
}

const step pca_step = {
    .name = "PCA",
    .summary =
        "Replaces columns by the uncorrelated directions in which they vary most: pca0, pca1 and so on. "
        "Put a scaler first if their units differ.",
    .differences =
        "Its approximation is a block Krylov method with a fixed start, so components that barely stand out "
        "from the rest differ from scikit-learn's. A gap counts as the column's training mean. "
        "A component with no variance is 0 when whitened. n_components cannot be \"mle\".",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .tags = STEP_JOINT | STEP_GAPLESS,
    .version = 1,
    .params = specs,
    .params_size = sizeof(pca_params),
    .state_size = sizeof(projection),
    .check = check,
    .fit = fit,
    .outputs = outputs,
    .apply = apply,
    .persist = persist,
    .describe = describe,
    .sources = sources,
};
