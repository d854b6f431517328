#include "core/explain/cost.h"

#include "core/base/pool.h"

enum { MAX_SECONDS = 60 };

status evaluation_check_time(ctx *cx, double nanoseconds, size_t count, const char *things,
                             const char *remedy) {
    double seconds = 1e-9 * nanoseconds / parallel_width(cx);
    if (seconds <= MAX_SECONDS)
        return OK;
    return fail(cx, E_TOO_LARGE,
                "This needs %zu %s, which would take about %.0f seconds, and the limit is %d. %s", count,
                things, seconds, MAX_SECONDS, remedy);
}

status evaluation_check_cost(ctx *cx, const pipeline *p, size_t rows, const char *remedy) {
    return evaluation_check_time(cx, (double)pipeline_row_cost(p) * (double)rows, rows, "predictions",
                                 remedy);
}

status evaluation_check_refits(ctx *cx, const model *m, size_t fits, const char *remedy) {
    double seconds = json_number(m->summary, "fit_seconds") * (double)fits;
    if (!(seconds > MAX_SECONDS))
        return OK;
    return fail(cx, E_TOO_LARGE,
                "This needs %zu more fits, which would take about %.0f seconds, and the limit is %d. %s",
                fits, seconds, MAX_SECONDS, remedy);
}
