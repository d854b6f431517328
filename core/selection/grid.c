#include "core/selection/grid.h"

#include "core/base/random.h"
#include "core/math/sort.h"
#include "core/selection/recipe_edit.h"

/* Of all the candidates' recipes together, as JSON text. The budget never refuses their trees. */
static const size_t MAX_RECIPE_TEXT = 8 * MIB;

const param_spec grid_params[] = {
    {MIXED(grid_options, grid, FORM_OBJECT | FORM_LIST), .required = true,
     .doc = "Each parameter's list of values, or a list of such grids. A key is a parameter of the estimator "
            "(alpha), of a nested one (estimator.max_depth) or of a step (PolynomialFeatures.degree, or "
            "steps[0].degree)."},
    {MIXED(grid_options, n_iter, FORM_WHOLE | FORM_NULL), .range = BETWEEN(1, MAX_CANDIDATES),
     .doc = "Try only this many combinations, drawn at random."},
    {WHOLE(grid_options, random_state, 0), .range = BETWEEN(0, UINT32_MAX), .doc = "The seed of that draw."},
    {0},
};

typedef struct {
    const char *key;
    size_t count;
    const cJSON **values;
    size_t stride, sorted_stride; /* between its values, with the keys as written and in sorted order */
    const failure **faults;       /* for each value: of the first invalid candidate that has it */
    bool *usable;                 /* for each value: a valid candidate has it */
} axis;

/* Combinations are numbered through all of the grids. */
typedef struct {
    size_t first, size, count;
    axis *axes;
} grid;

typedef struct {
    size_t count, size;
    grid *items;
} grid_list;

static status read_axis(ctx *cx, const cJSON *values, arena *keep, axis *out) {
    *out = (axis){.key = values->string, .count = (size_t)cJSON_GetArraySize(values)};
    if (!cJSON_IsArray(values) || out->count == 0)
        return under_field(cx, "grid",
                           fail_at(cx, out->key, "\"%.80s\" needs a list of one or more values.", out->key));
    const cJSON **next = out->values = TRY_RAW(cx, keep, const cJSON *, out->count);
    for (const cJSON *value = values->child; value; value = value->next)
        *next++ = value;
    out->faults = TRY_NEW(cx, keep, const failure *, out->count);
    out->usable = TRY_NEW(cx, keep, bool, out->count);
    return OK;
}

static status read_grid(ctx *cx, const cJSON *given, arena *keep, grid *g) {
    g->count = (size_t)cJSON_GetArraySize(given);
    if (!cJSON_IsObject(given) || g->count == 0 || g->count > MAX_AXES)
        return fail_at(cx, "grid", "A grid is an object of 1 to %d lists, such as {\"alpha\": [0.1, 1, 10]}.",
                       MAX_AXES);
    axis *next = g->axes = TRY_RAW(cx, keep, axis, g->count);
    for (const cJSON *values = given->child; values; values = values->next)
        TRY(read_axis(cx, values, keep, next++));
    g->size = 1;
    for (axis *a = g->axes + g->count; a-- > g->axes;) {
        a->stride = g->size;
        a->sorted_stride = 1;
        g->size = size_product(g->size, a->count);
        for (const axis *other = g->axes; other < g->axes + g->count; other++)
            a->sorted_stride *= strcmp(other->key, a->key) > 0 ? other->count : 1;
    }
    return OK;
}

static status read_grids(ctx *cx, const cJSON *given, arena *keep, grid_list *out) {
    bool several = cJSON_IsArray(given) && given->child;
    *out = (grid_list){.count = several ? (size_t)cJSON_GetArraySize(given) : 1};
    out->items = TRY_NEW(cx, keep, grid, out->count);
    given = several ? given->child : given;
    for (grid *g = out->items; g < out->items + out->count; g++, given = given->next) {
        TRY(read_grid(cx, given, keep, g));
        if (g->size > UINT32_MAX - out->size)
            return fail_at(cx, "grid", "The grid has more than %u combinations; list fewer values.",
                           UINT32_MAX);
        g->first = out->size;
        out->size += g->size;
    }
    return OK;
}

static const grid *grid_holding(const grid_list *grids, size_t combination) {
    const grid *g = grids->items;
    while (combination >= g->first + g->size)
        g++;
    return g;
}

/* The `count` distinct numbers below `size` that scikit-learn's sample_without_replacement gives. */
static status draw_distinct(ctx *cx, twister *random, uint32_t size, size_t count, arena *keep,
                            uint32_t **out) {
    double share = (double)count / size;
    uint32_t *drawn = *out = TRY_RAW(cx, keep, uint32_t, share > 0.01 ? size : count);
    for (uint32_t i = 0; share > 0.01 && i < size; i++) {
        uint32_t place = share >= 0.99 && i >= count ? twister_below(random, i + 1) : i;
        drawn[place] = i;
    }
    if (share > 0.01 && share < 0.99)
        twister_shuffle(random, drawn, size);
    for (size_t found = 0; share <= 0.01 && found < count;) {
        drawn[found] = twister_below(random, size);
        size_t earlier = 0;
        while (drawn[earlier] != drawn[found])
            earlier++;
        found += earlier == found;
    }
    return OK;
}

/* scikit-learn numbers combinations with the keys sorted, so its draws are renumbered. */
static status choose_combinations(ctx *cx, const grid_options *o, const grid_list *grids, size_t count,
                                  double *chosen) {
    SCRATCH(tmp, cx);
    twister random;
    uint32_t *drawn;
    twister_seed(&random, (uint32_t)o->random_state);
    TRY(draw_distinct(cx, &random, (uint32_t)grids->size, count, tmp, &drawn));
    for (size_t i = 0; i < count; i++) {
        const grid *g = grid_holding(grids, drawn[i]);
        size_t combination = g->first;
        for (const axis *a = g->axes; a < g->axes + g->count; a++)
            combination += (drawn[i] - g->first) / a->sorted_stride % a->count * a->stride;
        chosen[i] = (double)combination;
    }
    return sort_reals(cx, chosen, NULL, count);
}

static size_t value_in(const grid *g, const axis *a, size_t combination) {
    return (combination - g->first) / a->stride % a->count;
}

static status make_candidate(ctx *cx, const grid *g, size_t combination, const cJSON *base, arena *keep,
                             candidate *out) {
    cJSON *params = cJSON_CreateObject(), *request;
    TRY(json_keep(cx, keep, params));
    for (const axis *a = g->axes; a < g->axes + g->count; a++)
        json_add(params, a->key, cJSON_Duplicate(a->values[value_in(g, a, combination)], true));
    TRY(recipe_request_copy(cx, base, keep, &request));
    TRY(under_field(cx, "grid", recipe_request_edit(cx, request, params)));
    *out = (candidate){.params = params, .request = request};
    status parsed = recipe_parse(cx, request, keep, &out->recipe);
    if (parsed != E_INVALID)
        TRY(parsed);
    else
        out->error = TRY_COPY(cx, keep, failure, &cx->error, 1);
    for (const axis *a = g->axes; a < g->axes + g->count; a++) {
        size_t value = value_in(g, a, combination);
        a->usable[value] |= !out->error;
        a->faults[value] = a->faults[value] ? a->faults[value] : out->error;
    }
    return OK;
}

static const char *last_part(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : path;
}

/* Passes on a candidate's error, at the grid's key if that is what it is about. */
static status refuse(ctx *cx, const grid *g, const failure *fault) {
    cx->error = *fault;
    for (const axis *a = g->axes; a < g->axes + g->count; a++)
        if (text_same_name(last_part(a->key), last_part(fault->field)))
            text_format(cx->error.field, sizeof cx->error.field, "grid.%s", a->key);
    return E_INVALID;
}

/* A value that no combination can use is a mistake in the request. A bad combination only fails by itself. */
static status check_values(ctx *cx, const grid_list *grids) {
    for (const grid *g = grids->items; g < grids->items + grids->count; g++)
        for (const axis *a = g->axes; a < g->axes + g->count; a++)
            for (size_t value = 0; value < a->count; value++)
                if (!a->usable[value])
                    return refuse(cx, g, a->faults[value]);
    return OK;
}

static status make_candidates(ctx *cx, const grid_list *grids, const double *chosen, const cJSON *request,
                              arena *keep, candidate_list *out) {
    BUFFER(text, cx);
    bool any_valid = false;
    for (size_t i = 0; i < out->count; i++) {
        size_t combination = (size_t)chosen[i];
        TRY(make_candidate(cx, grid_holding(grids, combination), combination, request, keep, &out->items[i]));
        any_valid |= !out->items[i].error;
        json_write(&text, out->items[i].request);
        TRY(buffer_status(cx, &text));
        if (text.size > MAX_RECIPE_TEXT)
            return fail_at(cx, "grid",
                           "The candidates' steps and parameters come to more than %zu MiB. Try fewer, or "
                           "shorten the steps' \"columns\".",
                           MAX_RECIPE_TEXT / MIB);
    }
    if (!any_valid)
        return refuse(cx, grid_holding(grids, (size_t)chosen[0]), out->items[0].error);
    return out->count == grids->size ? check_values(cx, grids) : OK;
}

status grid_expand(ctx *cx, const grid_options *o, const cJSON *request, arena *keep, candidate_list *out) {
    SCRATCH(tmp, cx);
    grid_list grids;
    TRY(read_grids(cx, o->grid.json, tmp, &grids));
    out->count = MIN(grids.size, (size_t)param_number_or(o->n_iter, UINT32_MAX));
    if (out->count > MAX_CANDIDATES)
        return fail_at(cx, "grid",
                       "The grid has %zu combinations, and the most is %d. List fewer values, or set "
                       "\"n_iter\" to try some at random.",
                       grids.size, MAX_CANDIDATES);
    double *chosen = TRY_RAW(cx, tmp, double, out->count);
    TRY(choose_combinations(cx, o, &grids, out->count, chosen));
    out->items = TRY_NEW(cx, keep, candidate, out->count);
    return make_candidates(cx, &grids, chosen, request, keep, out);
}
