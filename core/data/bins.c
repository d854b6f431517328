#include "core/data/bins.h"

#include "core/math/sort.h"

status bins_read(ctx *cx, param_value given, arena *keep, bins *out) {
    double count = given.form == FORM_LIST ? cJSON_GetArraySize(given.json) - 1 : given.number;
    if (count < 1 || count > MAX_BINS)
        return fail_at(cx, "bins",
                       "\"bins\" must give from 1 to %d bins: their number, or a list of their edges.",
                       MAX_BINS);
    *out = (bins){.count = (size_t)count};
    if (given.form != FORM_LIST)
        return OK;
    double *edges = TRY_RAW(cx, keep, double, out->count + 1);
    size_t k = 0;
    for (const cJSON *edge = given.json->child; edge; edge = edge->next, k++) {
        edges[k] = cJSON_IsNumber(edge) ? edge->valuedouble : k ? INFINITY : -INFINITY;
        if (k && edges[k] <= edges[k - 1])
            return fail_at(cx, "bins",
                           "The edges in \"bins\" must rise, and only the first and last may be null.");
    }
    out->edges = edges;
    return OK;
}

double bins_find(const bins *b, double value) {
    size_t edges_below = count_below(b->edges, b->count + 1, value);
    return edges_below > 0 && edges_below <= b->count ? (double)(edges_below - 1) : NAN;
}
