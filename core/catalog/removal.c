#include "core/catalog/removal.h"

#include "core/base/log.h"

/* What is erased is already out of sight, so a failure only leaves its space for a later sweep. */
static void note_untidy(collection *c, const ctx *cx, status result) {
    if (result != OK && !atomic_exchange(&c->untidy, true))
        log_line(LOG_WARNING, "Could not free the space of a %s yet: %s", c->kind->noun, cx->error.message);
}

/* Keys only rise, so those that were hidden while no draft was being written belong to nobody. */
static status sweep(ctx *cx, collection *c) {
    int64_t key = 0;
    {
        LOCK(&c->lock);
        if (c->drafts_in_store)
            return OK;
        atomic_store(&c->untidy, false);
        TRY(versions_find_hidden(cx, &c->versions, INT64_MAX, &key));
    }
    while (key) {
        TRY(versions_erase(cx, &c->versions, key));
        TRY(versions_find_hidden(cx, &c->versions, key, &key));
    }
    return versions_shrink(cx, &c->versions);
}

void collection_sweep(collection *c, budget *memory) {
    ctx cx = {.budget = memory};
    note_untidy(c, &cx, sweep(&cx, c));
}

void collection_sweep_if_untidy(collection *c, budget *memory) {
    if (atomic_load(&c->untidy))
        collection_sweep(c, memory);
}

status removal_withdraw(ctx *cx, transaction *t, removal r) {
    for (size_t i = 0; i < r.count; i++)
        TRY(versions_withdraw(cx, t, &r.versions[i]));
    return OK;
}

void removal_forget(collection *c, removal r) {
    for (size_t i = 0; i < r.count; i++)
        cache_forget(&c->cache, r.versions[i].name, r.versions[i].id);
}

void removal_erase(collection *c, budget *memory, removal r) {
    ctx cx = {.budget = memory};
    status result = OK;
    for (size_t i = 0; i < r.count && result == OK; i++)
        result = versions_erase(&cx, &c->versions, r.versions[i].key);
    note_untidy(c, &cx, result == OK ? versions_shrink(&cx, &c->versions) : result);
}
