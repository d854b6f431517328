/* Deleting versions. */
#include "core/catalog/removal.h"

static status choose_deleted(ctx *cx, collection *c, const reference *ref, bool all, arena *keep,
                             removal *out) {
    version_info named;
    TRY(versions_resolve(cx, &c->versions, ref, &named));
    if (all == (ref->kind == REF_NUMBERED))
        return fail_at(cx, "all",
                       "Say what to delete: one version, as in %s, or every version, as in %s?all=true.",
                       named.id, named.name);
    TRY(versions_list(cx, &c->versions, ref->name, keep, &out->versions, &out->count));
    if (!all && named.promoted && out->count > 1)
        return fail(cx, E_CONFLICT,
                    "%s is the promoted version. Promote another first, or delete them all with ?all=true.",
                    named.id);
    if (!all)
        *out = (removal){TRY_COPY(cx, keep, version_info, &named, 1), 1};
    for (size_t i = 0; i < out->count; i++)
        if (collection_is_pinned(c, &out->versions[i]))
            return fail(cx, E_CONFLICT, "A job still needs %s. Wait for it, or cancel it.",
                        out->versions[i].id);
    return OK;
}

static status store_deletion(ctx *cx, collection *c, removal r) {
    TRY_TRANSACTION(t, cx, c->versions.db, DURABLE);
    TRY(removal_withdraw(cx, &t, r));
    return transaction_commit(cx, &t);
}

status collection_delete(ctx *cx, collection *c, const char *text, bool all) {
    SCRATCH(tmp, cx);
    reference ref;
    removal deleted;
    TRY(reference_parse(cx, &c->versions, text, &ref));
    {
        LOCK(&c->lock);
        TRY(choose_deleted(cx, c, &ref, all, tmp, &deleted));
        TRY(WITH_RESERVE(c->versions.db, store_deletion(cx, c, deleted)));
        removal_forget(c, deleted);
    }
    removal_erase(c, cx->budget, deleted);
    collection_sweep_if_untidy(c, cx->budget);
    store_truncate_wal(c->versions.db);
    return OK;
}
