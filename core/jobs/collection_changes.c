/* Adding, promoting and deleting versions, and freeing their space. */
#include "core/base/json.h"
#include "core/base/log.h"
#include "core/jobs/collection.h"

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
        if (c->drafts_on_shelf)
            return OK;
        atomic_store(&c->untidy, false);
        TRY(shelf_find_hidden(cx, &c->shelf, INT64_MAX, &key));
    }
    while (key) {
        TRY(shelf_erase(cx, &c->shelf, key));
        TRY(shelf_find_hidden(cx, &c->shelf, key, &key));
    }
    return shelf_shrink(cx, &c->shelf);
}

void collection_sweep(collection *c, budget *memory) {
    ctx cx = {.budget = memory};
    note_untidy(c, &cx, sweep(&cx, c));
}

static void sweep_if_untidy(collection *c, budget *memory) {
    if (atomic_load(&c->untidy))
        collection_sweep(c, memory);
}

static bool is_pinned(const collection *c, const version_info *info) {
    for (const pin *p = c->pins; p; p = p->next)
        if (p->info.key == info->key)
            return true;
    return false;
}

static status withdraw(ctx *cx, transaction *t, removal r) {
    for (size_t i = 0; i < r.count; i++)
        TRY(shelf_withdraw(cx, t, &r.versions[i]));
    return OK;
}

static void forget(collection *c, removal r) {
    for (size_t i = 0; i < r.count; i++)
        cache_forget(&c->cache, r.versions[i].name, r.versions[i].id);
}

static void erase(collection *c, budget *memory, removal r) {
    ctx cx = {.budget = memory};
    status result = OK;
    for (size_t i = 0; i < r.count && result == OK; i++)
        result = shelf_erase(&cx, &c->shelf, r.versions[i].key);
    note_untidy(c, &cx, result == OK ? shelf_shrink(&cx, &c->shelf) : result);
}

static void count_draft(draft *d, bool on_shelf) {
    LOCK(&d->collection->lock);
    d->collection->drafts_on_shelf += on_shelf - d->on_shelf;
    d->on_shelf = on_shelf;
}

status draft_start(ctx *cx, collection *c, draft *out) {
    *out = (draft){.collection = c, .memory = arena_make(cx->budget)};
    return entry_create(cx, &out->entry);
}

typedef struct held_record {
    struct held_record *next;
    size_t number;
    span bytes;
} held_record;

static status hold_record(ctx *cx, draft *d, size_t number, span bytes) {
    held_record held = {
        d->held, number, {TRY_COPY(cx, &d->memory, char, bytes.data, bytes.size), bytes.size}};
    d->held = TRY_COPY(cx, &d->memory, held_record, &held, 1);
    d->held_bytes += bytes.size;
    return OK;
}

static status reserve_key(ctx *cx, draft *d) {
    int64_t key;
    TRY_TRANSACTION(t, cx, d->collection->shelf.db, DEFERRED);
    TRY(shelf_reserve(cx, &t, &key));
    TRY(transaction_commit(cx, &t));
    d->unpublished_key = key;
    return OK;
}

static status put_record(ctx *cx, const void *place, size_t number, span bytes) {
    draft *d = (draft *)place;
    {
        LOCK(&d->lock);
        if (d->held_bytes + bytes.size <= SHORT_RECORD)
            return hold_record(cx, d, number, bytes);
        if (!d->unpublished_key)
            TRY(RETRY_IF_FULL(reserve_key(cx, d)));
    }
    return shelf_put(cx, &d->collection->shelf, d->unpublished_key, number, bytes);
}

status draft_write(ctx *cx, draft *d) {
    sweep_if_untidy(d->collection, cx->budget);
    count_draft(d, true);
    return d->collection->kind->save(cx, d->entry->value, &(record_io){.put = put_record, .shelf = d});
}

/* The older versions that `keep_last` has no room for, once one more is published. */
static status find_surplus(ctx *cx, const collection *c, const publication *p, arena *keep, removal *out) {
    size_t count = 0;
    if (p->name && p->keep_last)
        TRY(shelf_versions(cx, &c->shelf, p->name, keep, &out->versions, &count));
    for (size_t i = p->keep_last - 1; i < count; i++)
        if ((p->promote || !out->versions[i].promoted) && !is_pinned(c, &out->versions[i]))
            out->versions[out->count++] = out->versions[i];
    return OK;
}

static status store_publication(ctx *cx, transaction *t, draft *d, const publication *p) {
    int64_t key = d->unpublished_key;
    if (!key)
        TRY(shelf_reserve(cx, t, &key));
    for (const held_record *held = d->held; held; held = held->next)
        TRY(shelf_put_short(cx, t, key, held->number, held->bytes));
    TRY(shelf_publish(cx, &d->collection->shelf, t, key, p->name, p->promote, p->summary, &d->entry->info));
    TRY(withdraw(cx, t, d->surplus));
    return p->also ? p->also(cx, t, &d->entry->info, p->argument) : OK;
}

static status store_publications(ctx *cx, collection *c, draft *drafts, const publication *ps, size_t count) {
    TRY_TRANSACTION(t, cx, c->shelf.db, DURABLE);
    for (size_t i = 0; i < count; i++)
        TRY(store_publication(cx, &t, &drafts[i], &ps[i]));
    TRY(json_check_whole(cx));
    return transaction_commit(cx, &t);
}

static void show(collection *c, draft *d) {
    const version_info *info = &d->entry->info;
    d->unpublished_key = 0;
    c->drafts_on_shelf -= d->on_shelf;
    d->on_shelf = false;
    cache_forget(&c->cache, info->name, NULL);
    forget(c, d->surplus);
    cache_link(&c->cache, d->entry, info->promoted || !c->kind->promotes ? REF_BARE : REF_LATEST,
               cache_changes(&c->cache));
}

status drafts_publish(ctx *cx, draft *drafts, const publication *ps, size_t count) {
    collection *c = drafts->collection;
    LOCK(&c->lock);
    for (size_t i = 0; i < count; i++)
        TRY(find_surplus(cx, c, &ps[i], &drafts[i].memory, &drafts[i].surplus));
    TRY(RETRY_IF_FULL(store_publications(cx, c, drafts, ps, count)));
    for (size_t i = 0; i < count; i++)
        show(c, &drafts[i]);
    return OK;
}

void draft_end(draft *d) {
    if (d->on_shelf) {
        count_draft(d, false);
        erase(d->collection, d->memory.budget,
              (removal){&(version_info){.key = d->unpublished_key}, d->unpublished_key != 0});
        store_empty_log(d->collection->shelf.db);
    } else if (d->surplus.count) {
        erase(d->collection, d->memory.budget, d->surplus);
    }
    arena_free(&d->memory);
    entry_release(d->entry);
    *d = (draft){0};
}

static status store_promotion(ctx *cx, collection *c, const version_info *info) {
    TRY_TRANSACTION(t, cx, c->shelf.db, DURABLE);
    TRY(shelf_promote(cx, &t, info));
    return transaction_commit(cx, &t);
}

status collection_promote(ctx *cx, collection *c, const char *ref, version_info *out) {
    LOCK(&c->lock);
    TRY(collection_resolve(cx, c, ref, out));
    TRY(WITH_RESERVE(c->shelf.db, store_promotion(cx, c, out)));
    cache_forget(&c->cache, out->name, NULL);
    out->promoted = true;
    return OK;
}

static status choose_deleted(ctx *cx, collection *c, const reference *ref, bool all, arena *keep,
                             removal *out) {
    version_info named;
    TRY(shelf_resolve(cx, &c->shelf, ref, &named));
    if (all == (ref->kind == REF_NUMBERED))
        return fail_at(cx, "all",
                       "Say what to delete: one version, as in %s, or every version, as in %s?all=true.",
                       named.id, named.name);
    TRY(shelf_versions(cx, &c->shelf, ref->name, keep, &out->versions, &out->count));
    if (!all && named.promoted && out->count > 1)
        return fail(cx, E_CONFLICT,
                    "%s is the promoted version. Promote another first, or delete them all with ?all=true.",
                    named.id);
    if (!all)
        *out = (removal){TRY_COPY(cx, keep, version_info, &named, 1), 1};
    for (size_t i = 0; i < out->count; i++)
        if (is_pinned(c, &out->versions[i]))
            return fail(cx, E_CONFLICT, "A job still needs %s. Wait for it, or cancel it.",
                        out->versions[i].id);
    return OK;
}

static status store_deletion(ctx *cx, collection *c, removal r) {
    TRY_TRANSACTION(t, cx, c->shelf.db, DURABLE);
    TRY(withdraw(cx, &t, r));
    return transaction_commit(cx, &t);
}

status collection_delete(ctx *cx, collection *c, const char *text, bool all) {
    SCRATCH(tmp, cx);
    reference ref;
    removal deleted;
    TRY(reference_parse(cx, &c->shelf, text, &ref));
    {
        LOCK(&c->lock);
        TRY(choose_deleted(cx, c, &ref, all, tmp, &deleted));
        TRY(WITH_RESERVE(c->shelf.db, store_deletion(cx, c, deleted)));
        forget(c, deleted);
    }
    erase(c, cx->budget, deleted);
    sweep_if_untidy(c, cx->budget);
    store_empty_log(c->shelf.db);
    return OK;
}
