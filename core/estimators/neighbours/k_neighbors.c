/* Nearest neighbours (Cover and Hart, 1967). Training only stores and indexes the rows. */
#include "core/learn/estimator.h"
#include "core/model/neighbours/neighbours.h"

enum { UNIFORM_VOTES, VOTES_BY_DISTANCE };
enum { MINKOWSKI, COSINE, CHEBYSHEV, EUCLIDEAN, L2, MANHATTAN, CITYBLOCK, L1 };

typedef struct {
    size_t n_neighbors;
    int weights, metric;
    double p;
} neighbour_params;

static const param_spec specs[] = {
    {WHOLE(neighbour_params, n_neighbors, 5), .range = BETWEEN(1, MAX_NEIGHBOURS),
     .doc = "How many of the nearest training rows decide."},
    {CHOICE(neighbour_params, weights, UNIFORM_VOTES), .words = WORDS("uniform", "distance"),
     .doc = "Whether they count alike, or in inverse proportion to their distance."},
    {CHOICE(neighbour_params, metric, MINKOWSKI),
     .words = WORDS("minkowski", "cosine", "chebyshev", "euclidean", "l2", "manhattan", "cityblock", "l1"),
     .doc = "How distance is measured."},
    {REAL(neighbour_params, p, 2), .range = AT_LEAST(1),
     .doc = "The power of \"minkowski\": 1 is Manhattan distance and 2 is Euclidean."},
    {INERT("algorithm", FORM_TEXT)},
    {INERT("leaf_size", FORM_WHOLE)},
    {INERT("metric_params", FORM_NULL)},
    {INERT("n_jobs", FORM_WHOLE)},
    {0},
};

static double power_of(const neighbour_params *p) {
    return p->metric == MINKOWSKI ? p->p : p->metric == CHEBYSHEV ? INFINITY : p->metric >= MANHATTAN ? 1 : 2;
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const neighbour_params *p = params;
    neighbours *m = out->model;
    size_t rows = s->x.rows.count;
    if (rows < p->n_neighbors)
        ctx_warn(
            cx, "few_rows",
            "\"n_neighbors\" is %zu but there are only %zu training rows, so all of them are neighbours.",
            p->n_neighbors, rows);
    *m = (neighbours){.classes = s->classes,
                      .k = MIN(p->n_neighbors, rows),
                      .by_distance = p->weights == VOTES_BY_DISTANCE,
                      .cosine = p->metric == COSINE,
                      .points.power = power_of(p)};
    m->y = TRY_COPY(cx, keep, double, s->y, rows);
    m->weights = s->weights ? TRY_COPY(cx, keep, double, s->weights, rows) : NULL;
    return neighbours_store_rows(cx, m, &s->x, keep);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const neighbours *m = p->model;
    double power = m->points.power;
    const char *metric = m->cosine      ? "cosine"
                         : power == 1   ? "manhattan"
                         : power == 2   ? "euclidean"
                         : isinf(power) ? "chebyshev"
                                        : "minkowski";
    json_set_text(fitted, "effective_metric", metric);
    cJSON *settings = json_set(fitted, "effective_metric_params", cJSON_CreateObject());
    if (text_equal(metric, "minkowski"))
        json_set_number(settings, "p", power);
    json_set_count(fitted, "n_samples_fit", m->points.count);
    return OK;
}

#define STORES_ROWS " Put a scaler first. The model and its export hold the training rows."
#define NEIGHBOURS                                                                                           \
    .differences =                                                                                           \
        "A row's weight multiplies its vote. Of equally distant rows it takes the earliest. With "           \
        "fewer rows than `n_neighbors` it uses them all, and warns. It takes no sparse columns.",            \
    .form = &neighbours_form, .params = specs, .params_size = sizeof(neighbour_params), .fit = fit,          \
    .describe = describe

const estimator k_neighbors_classifier_estimator = {
    .name = "KNeighborsClassifier",
    .summary = "A vote among the nearest training rows." STORES_ROWS,
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES,
    NEIGHBOURS,
};

const estimator k_neighbors_regressor_estimator = {
    .name = "KNeighborsRegressor",
    .summary = "The mean target of the nearest training rows." STORES_ROWS,
    .kind = REGRESSOR,
    NEIGHBOURS,
};
