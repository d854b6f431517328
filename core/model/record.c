#include "core/model/record.h"

#include "core/base/json/json.h"

enum { MAX_ATTRIBUTES = 32 };

status record_list(ctx *cx, fit_record *r, const char *name, const double *values, size_t count,
                   arena *keep) {
    attribute *all = TRY_RAW(cx, keep, attribute, r->count + 1);
    r->attributes = copy_bytes(all, r->attributes, r->count * sizeof *all);
    all[r->count++] = (attribute){name, true, count, values};
    return OK;
}

status record_number(ctx *cx, fit_record *r, const char *name, double value, arena *keep) {
    const double *kept = TRY_COPY(cx, keep, double, &value, 1);
    TRY(record_list(cx, r, name, kept, 1, keep));
    r->attributes[r->count - 1].is_list = false;
    return OK;
}

const attribute *record_find(const fit_record *r, const char *name) {
    for (size_t i = 0; i < r->count; i++)
        if (text_equal(r->attributes[i].name, name))
            return &r->attributes[i];
    return NULL;
}

status solver_report_persist(archive *ar, solver_report *r) {
    TRY(archive_size(ar, &r->iterations, SIZE_MAX));
    TRY(archive_real(ar, &r->gap));
    TRY(archive_size(ar, &r->rank, SIZE_MAX));
    TRY(archive_size(ar, &r->steps, SIZE_MAX));
    return archive_flag(ar, &r->converged);
}

status record_persist(archive *ar, fit_record *r) {
    TRY(solver_report_persist(ar, &r->solver));
    TRY(archive_size(ar, &r->count, MAX_ATTRIBUTES));
    TRY(archive_list(ar, &r->attributes, r->count));
    for (size_t i = 0; i < r->count; i++) {
        attribute *a = &r->attributes[i];
        TRY(archive_text(ar, &a->name));
        TRY(archive_flag(ar, &a->is_list));
        TRY(archive_size(ar, &a->count, SIZE_MAX));
        TRY(archive_require(ar, a->is_list || a->count == 1, "a fitted attribute"));
        TRY(archive_array(ar, &a->values, a->count));
    }
    return OK;
}

status record_describe(ctx *cx, const fit_record *r, cJSON *fitted) {
    json_set_flag(fitted, "converged", r->solver.converged);
    for (size_t i = 0; i < r->count; i++) {
        const attribute *a = &r->attributes[i];
        if (a->is_list)
            TRY(json_set_reals(cx, fitted, a->name, a->values, a->count));
        else
            json_set_number(fitted, a->name, a->values[0]);
    }
    return OK;
}
