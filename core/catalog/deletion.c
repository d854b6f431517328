#include "core/catalog/deletion.h"

#include "core/base/log.h"

/* The version is already hidden, so a failure to erase it only wastes space until a later sweep. */
static void note_failed_erase(repository *r, const ctx *cx, status result) {
    if (result != OK && !atomic_exchange(&r->needs_sweep, true))
        log_line(LOG_WARNING, "Could not free the space of a %s yet: %s", r->kind->noun, cx->error.message);
}

/* A staged version is hidden too, so the sweep starts only when there is none. Versions staged after that get
 * higher keys, which the sweep does not visit. */
static status sweep(ctx *cx, repository *r) {
    int64_t key = 0;
    {
        LOCK(&r->lock);
        if (r->staged_in_store)
            return OK;
        atomic_store(&r->needs_sweep, false);
        TRY(versions_find_hidden(cx, &r->versions, INT64_MAX, &key));
    }
    while (key) {
        TRY(versions_erase(cx, &r->versions, key));
        TRY(versions_find_hidden(cx, &r->versions, key, &key));
    }
    return versions_shrink(cx, &r->versions);
}

void repository_sweep(repository *r, budget *memory) {
    ctx cx = {.budget = memory};
    note_failed_erase(r, &cx, sweep(&cx, r));
}

void repository_sweep_if_needed(repository *r, budget *memory) {
    if (atomic_load(&r->needs_sweep))
        repository_sweep(r, memory);
}

status deletion_hide(ctx *cx, transaction *t, deletion d) {
    for (size_t i = 0; i < d.count; i++)
        TRY(versions_hide(cx, t, &d.versions[i]));
    return OK;
}

void deletion_uncache(repository *r, deletion d) {
    for (size_t i = 0; i < d.count; i++)
        cache_invalidate(&r->cache, d.versions[i].name, d.versions[i].id);
}

void deletion_erase(repository *r, budget *memory, deletion d) {
    ctx cx = {.budget = memory};
    status result = OK;
    for (size_t i = 0; i < d.count && result == OK; i++)
        result = versions_erase(&cx, &r->versions, d.versions[i].key);
    note_failed_erase(r, &cx, result == OK ? versions_shrink(&cx, &r->versions) : result);
}

static status choose_deleted(ctx *cx, repository *r, const reference *ref, bool all, arena *keep,
                             deletion *out) {
    version_info named;
    TRY(versions_resolve(cx, &r->versions, ref, &named));
    if (all == (ref->kind == REF_NUMBERED))
        return fail_at(cx, "all",
                       "Say what to delete: one version, as in %s, or every version, as in %s?all=true.",
                       named.id, named.name);
    TRY(versions_list(cx, &r->versions, ref->name, keep, &out->versions, &out->count));
    if (!all && named.promoted && out->count > 1)
        return fail(cx, E_CONFLICT,
                    "%s is the promoted version. Promote another first, or delete them all with ?all=true.",
                    named.id);
    if (!all)
        *out = (deletion){TRY_COPY(cx, keep, version_info, &named, 1), 1};
    for (size_t i = 0; i < out->count; i++)
        if (repository_is_pinned(r, &out->versions[i]))
            return fail(cx, E_CONFLICT, "A job still needs %s. Wait for it, or cancel it.",
                        out->versions[i].id);
    return OK;
}

static status store_deletion(ctx *cx, repository *r, deletion d) {
    TRY_TRANSACTION(t, cx, r->versions.db, DURABLE);
    TRY(deletion_hide(cx, &t, d));
    return transaction_commit(cx, &t);
}

status repository_delete(ctx *cx, repository *r, const char *text, bool all) {
    SCRATCH(tmp, cx);
    reference ref;
    deletion deleted;
    TRY(reference_parse(cx, &r->versions, text, &ref));
    {
        LOCK(&r->lock);
        TRY(choose_deleted(cx, r, &ref, all, tmp, &deleted));
        TRY(WITH_RESERVE(r->versions.db, store_deletion(cx, r, deleted)));
        deletion_uncache(r, deleted);
    }
    deletion_erase(r, cx->budget, deleted);
    repository_sweep_if_needed(r, cx->budget);
    store_truncate_wal(r->versions.db);
    return OK;
}
