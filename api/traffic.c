#include "api/traffic.h"

#include <stdlib.h>

#include "api/routes.h"

/* Every status that fitd sends. The last also stands for any other. */
static const unsigned codes[] = {200, 201, 202, 204, 304, 400, 401, 403, 404,
                                 405, 409, 413, 415, 422, 499, 503, 507, 500};

/* In seconds. One more bucket holds the rest. */
static const double bounds[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
                                0.025,  0.05,    0.1,    0.25,  1,      5,     30};

enum { FIRST_BUCKET = COUNT_OF(codes), NANOSECONDS = FIRST_BUCKET + COUNT_OF(bounds) + 1, COUNTERS };

/* A row for each route, and a last one for requests that matched none. */
typedef struct traffic_table {
    struct traffic_table *next;
    _Atomic uint64_t rows[][COUNTERS];
} traffic_table;

static traffic_table *own_table(traffic *t) {
    static _Thread_local traffic_table *own;
    if (!own && (own = calloc(1, sizeof *own + (route_count + 1) * sizeof own->rows[0]))) {
        own->next = atomic_load(&t->tables);
        while (!atomic_compare_exchange_weak(&t->tables, &own->next, own)) {
        }
    }
    return own;
}

/* Only one thread writes, so no locked instruction is needed. */
static void add(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

void traffic_count(traffic *t, const route *r, unsigned code, double seconds) {
    traffic_table *table = own_table(t);
    if (!table)
        return;
    _Atomic uint64_t *row = table->rows[r && r->name ? (size_t)(r - routes) : route_count];
    size_t which = 0, bucket = 0;
    while (which + 1 < COUNT_OF(codes) && codes[which] != code)
        which++;
    while (bucket < COUNT_OF(bounds) && seconds > bounds[bucket])
        bucket++;
    add(&row[which], 1);
    add(&row[FIRST_BUCKET + bucket], 1);
    add(&row[NANOSECONDS], (uint64_t)(seconds * 1e9));
}

static void write_counts(buffer *out, const char *labels, const uint64_t *totals) {
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (totals[i])
            buffer_format(out, "fitd_http_requests_total{%s,code=\"%u\"} %lu\n", labels, codes[i], totals[i]);
}

static void write_durations(buffer *out, const char *labels, const uint64_t *totals) {
    static const char name[] = "fitd_http_request_duration_seconds";
    uint64_t count = 0;
    for (size_t i = 0; i <= COUNT_OF(bounds); i++) {
        count += totals[FIRST_BUCKET + i];
        char bound[16] = "+Inf";
        if (i < COUNT_OF(bounds))
            text_format(bound, sizeof bound, "%g", bounds[i]);
        buffer_format(out, "%s_bucket{%s,le=\"%s\"} %lu\n", name, labels, bound, count);
    }
    buffer_format(out, "%s_sum{%s} %.9f\n%s_count{%s} %lu\n", name, labels,
                  1e-9 * (double)totals[NANOSECONDS], name, labels, count);
}

static void write_used_routes(traffic *t, buffer *out,
                              void (*write)(buffer *, const char *, const uint64_t *)) {
    for (size_t r = 0; r <= route_count; r++) {
        uint64_t totals[COUNTERS] = {0};
        for (traffic_table *table = atomic_load(&t->tables); table; table = table->next)
            for (size_t i = 0; i < COUNTERS; i++)
                totals[i] += atomic_load_explicit(&table->rows[r][i], memory_order_relaxed);
        char labels[160];
        text_format(labels, sizeof labels, "method=\"%s\",route=\"%s\"",
                    r < route_count ? routes[r].method : "other", r < route_count ? routes[r].path : "other");
        if (totals[NANOSECONDS])
            write(out, labels, totals);
    }
}

void traffic_write(traffic *t, buffer *out) {
    buffer_text(out, "# HELP fitd_http_requests_total Requests that have ended.\n"
                     "# TYPE fitd_http_requests_total counter\n");
    write_used_routes(t, out, write_counts);
    buffer_text(
        out,
        "# HELP fitd_http_request_duration_seconds From a request's first line to the end of its reply.\n"
        "# TYPE fitd_http_request_duration_seconds histogram\n");
    write_used_routes(t, out, write_durations);
}

void traffic_free(traffic *t) {
    for (traffic_table *table = atomic_exchange(&t->tables, NULL), *next; table; table = next) {
        next = table->next;
        free(table);
    }
}
