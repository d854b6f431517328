/* Queries that fall near one another go down the tree as a group, so that each panel is read once for all of
 * them. Single-precision distances, with an allowance for their rounding, rule out nearly every point. Only
 * the rest are measured exactly, so the result is that of a plain search. */
#include "core/model/neighbours/search.h"

#include <float.h>
#include <math.h>

#include "core/base/pool.h"
#include "core/math/sort.h"
#include "core/model/neighbours/loops.h"

enum { GROUPS_PER_TASK = 16, NODES_BETWEEN_POLLS = 1024 };

/* Covers the rounding of a double-precision distance. */
static const double SLACK = 1 + 1e-9;

typedef struct {
    const neighbour_search *search;
    query_group group;
    const double *queries[GROUP_QUERIES];
    neighbour *heaps;            /* k for each query, with the farthest first */
    double reach[GROUP_QUERIES]; /* the rough distance beyond which no point can enter the heap */
    double euclidean_per_unit;   /* the most that a Euclidean distance can be, for a distance of 1 */
    double *nearest_place;       /* room for one point */
    size_t visits;
} group_search;

static inline bool is_nearer(neighbour a, neighbour b) {
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
}

static void replace_farthest(neighbour *heap, size_t count, neighbour found) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_nearer(heap[child], heap[child + 1]);
        if (!is_nearer(found, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = found;
}

static double minkowski_distance(const double *a, const double *b, size_t width, double power) {
    double largest = 0, sum = 0;
    for (size_t j = 0; j < width; j++)
        largest = MAX(largest, fabs(a[j] - b[j]));
    if (isinf(power) || largest == 0)
        return largest;
    for (size_t j = 0; j < width; j++)
        sum += pow(fabs(a[j] - b[j]) / largest, power);
    return largest * pow(sum, 1 / power);
}

/* Until the search ends, a Euclidean distance is kept squared. */
static bool distance_is_rough(const point_cloud *points) {
    return points->power == 1 || points->power == 2;
}

static inline double distance_to(const group_search *s, size_t q, const double *point) {
    const point_cloud *points = s->search->points;
    double distance =
        distance_is_rough(points)
            ? neighbour_loops()->distance(point, s->queries[q], points->width, s->group.manhattan)
            : minkowski_distance(point, s->queries[q], points->width, points->power);
    return isnan(distance) ? INFINITY : distance;
}

static void set_reach(group_search *s, size_t q) {
    query_group *g = &s->group;
    double farthest = s->heaps[q * s->search->k].distance, size = g->rounded[q];
    if (!distance_is_rough(s->search->points))
        farthest = pow(farthest * s->euclidean_per_unit, 2);
    s->reach[q] = farthest * SLACK;
    double allowance = 1 - (double)g->size_kept, underflow = (double)g->width * FLT_MIN;
    g->limits[q] =
        (float)((s->reach[q] + size) * allowance + s->reach[q] - (g->manhattan ? 0 : size) + underflow);
}

static void offer_points(group_search *s, size_t q, const uint32_t *rows, uint32_t chosen) {
    const point_cloud *points = s->search->points;
    neighbour *heap = s->heaps + q * s->search->k;
    for (; chosen; chosen &= chosen - 1) {
        uint32_t row = rows[__builtin_ctz(chosen)];
        neighbour n = {distance_to(s, q, points->values + row * points->width), row};
        if (is_nearer(n, heap[0]))
            replace_farthest(heap, s->search->k, n);
    }
    set_reach(s, q);
}

static void search_leaf(group_search *s, const index_node *n, unsigned wanted) {
    const point_index *index = s->search->index;
    size_t stride = panel_floats(s->group.width);
    for (size_t at = n->first, end = at + n->count; at < end; at += PANEL_POINTS) {
        uint32_t near[GROUP_QUERIES], present = UINT32_MAX >> (PANEL_POINTS - MIN(end - at, PANEL_POINTS));
        if (!neighbour_loops()->screen(&s->group, index->panels + at / PANEL_POINTS * stride, near))
            continue;
        for (size_t q = 0; q < s->group.count; q++)
            if ((wanted >> q & 1) && (near[q] & present))
                offer_points(s, q, index->rows + at, near[q] & present);
    }
}

/* Whether the best point that the node could hold would enter the heap. On data with many equal distances,
 * this is what keeps a search from visiting every one of them. */
static bool could_improve(const group_search *s, size_t q, const index_node *n) {
    const point_index *index = s->search->index;
    size_t width = s->group.width;
    const double *low = index->boxes + 2 * width * (size_t)(n - index->nodes), *high = low + width;
    for (size_t j = 0; j < width; j++)
        s->nearest_place[j] = MIN(MAX(s->queries[q][j], low[j]), high[j]);
    return is_nearer((neighbour){distance_to(s, q, s->nearest_place), n->earliest_row},
                     s->heaps[q * s->search->k]);
}

/* A bit for each query that may find a neighbour in the node. */
static unsigned queries_wanting(const group_search *s, const index_node *n, const double *distances) {
    bool rough = distance_is_rough(s->search->points);
    unsigned wanted = 0;
    for (size_t q = 0; q < s->group.count; q++) {
        bool well_within = rough && distances[q] * SLACK * SLACK < s->reach[q];
        wanted |= (unsigned)(well_within || (!(distances[q] > s->reach[q]) && could_improve(s, q, n))) << q;
    }
    return wanted;
}

/* The tree is balanced, so this goes at most 32 deep. */
static status search_node(ctx *cx, group_search *s, const index_node *n, unsigned wanted) {
    const point_index *index = s->search->index;
    if (++s->visits % NODES_BETWEEN_POLLS == 0)
        TRY(ctx_poll(cx));
    if (!n->left) {
        search_leaf(s, n, wanted);
        return OK;
    }
    double distances[2][GROUP_QUERIES], lean = 0;
    for (size_t side = 0; side < 2; side++)
        neighbour_loops()->box_distances(&s->group, index->boxes + 2 * s->group.width * (n->left + side),
                                         distances[side]);
    for (size_t q = 0; q < s->group.count; q++)
        lean += distances[0][q] - distances[1][q];
    for (size_t turn = 0; turn < 2; turn++) {
        size_t side = turn ^ (lean > 0);
        const index_node *child = &index->nodes[n->left + side];
        if ((wanted = queries_wanting(s, child, distances[side])))
            TRY(search_node(cx, s, child, wanted));
    }
    return OK;
}

static void start_group(group_search *s, const uint32_t *queries, size_t count) {
    const neighbour_search *search = s->search;
    query_group *g = &s->group;
    g->count = count;
    for (size_t q = 0; q < GROUP_QUERIES; q++)
        g->limits[q] = -INFINITY;
    for (size_t q = 0; q < count; q++) {
        s->queries[q] = search->queries + queries[q] * g->width;
        point_round(search->points, search->index, s->queries[q], g->rounded + q, GROUP_QUERIES);
        for (size_t j = 0; j < g->width; j++) {
            g->exact[j * GROUP_QUERIES + q] = s->queries[q][j];
            g->rounded[(j + 1) * GROUP_QUERIES + q] *= g->manhattan ? 1.0F : -2.0F;
        }
        for (size_t i = 0; i < search->k; i++)
            s->heaps[q * search->k + i] = (neighbour){INFINITY, UINT32_MAX};
        set_reach(s, q);
    }
}

static void conclude(const neighbour_search *search, neighbour *heap, size_t query) {
    for (size_t left = search->k; left-- > 1;) {
        neighbour farthest = heap[0];
        replace_farthest(heap, left, heap[left]);
        heap[left] = farthest;
    }
    for (size_t i = 0; search->points->power == 2 && i < search->k; i++)
        heap[i].distance = sqrt(heap[i].distance);
    search->conclude(search->argument, heap, search->out + query * search->outputs);
}

typedef struct {
    const neighbour_search *search;
    const uint32_t *order;
} ordered_search;

static status search_some(ctx *cx, void *argument, size_t first, size_t end) {
    const ordered_search *o = argument;
    const point_cloud *points = o->search->points;
    SCRATCH(tmp, cx);
    size_t width = points->width;
    group_search s = {.search = o->search,
                      .group = {.width = width,
                                .manhattan = points->power == 1,
                                .size_kept = 1 - (float)(2 * width + 16) * FLT_EPSILON},
                      .euclidean_per_unit = fmax(1, pow((double)width, 0.5 - 1 / points->power))};
    s.group.exact = TRY_NEW(cx, tmp, double, GROUP_QUERIES * width);
    s.group.rounded = TRY_NEW(cx, tmp, float, GROUP_QUERIES * (width + 1));
    s.nearest_place = TRY_RAW(cx, tmp, double, width);
    s.heaps = TRY_RAW(cx, tmp, neighbour, MIN(GROUP_QUERIES, end - first) * o->search->k);
    for (; first < end; first += GROUP_QUERIES) {
        start_group(&s, o->order + first, MIN(GROUP_QUERIES, end - first));
        TRY(search_node(cx, &s, o->search->index->nodes, ~0U));
        for (size_t q = 0; q < s.group.count; q++)
            conclude(o->search, s.heaps + q * o->search->k, o->order[first + q]);
    }
    return OK;
}

status neighbours_find(ctx *cx, const neighbour_search *search) {
    SCRATCH(tmp, cx);
    double *leaves = TRY_RAW(cx, tmp, double, search->count);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, search->count);
    for (uint32_t i = 0; i < search->count; i++) {
        const double *query = search->queries + i * search->points->width;
        const index_node *n = search->index->nodes;
        while (n->left)
            n = &search->index->nodes[n->left + (query[n->column] > n->cut)];
        leaves[i] = n->first;
        order[i] = i;
    }
    TRY(sort_reals(cx, leaves, order, search->count));
    return parallel_ranges(cx, search->count, (size_t)GROUP_QUERIES * GROUPS_PER_TASK, search_some,
                           &(ordered_search){search, order});
}
