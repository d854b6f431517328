#include "core/jobs/collection.h"

#include "core/base/log.h"

void collection_start(collection *c, const collection_kind *kind, database *db) {
    c->kind = kind;
    c->shelf = (shelf){.db = db, .noun = kind->noun, .promotes = kind->promotes};
}

void collection_stop(collection *c) {
    while (cache_evict(&c->cache)) {
    }
}

status collection_resolve(ctx *cx, collection *c, const char *text, version_info *out) {
    reference ref;
    TRY(reference_parse(cx, &c->shelf, text, &ref));
    return shelf_resolve(cx, &c->shelf, &ref, out);
}

typedef struct {
    const shelf *shelf;
    int64_t key;
} shelf_place;

static status put_record(ctx *cx, const void *place, size_t record, span bytes) {
    const shelf_place *p = place;
    return shelf_put(cx, p->shelf, p->key, record, bytes);
}

static status get_record(ctx *cx, const void *place, size_t record, buffer *bytes) {
    const shelf_place *p = place;
    return shelf_get(cx, p->shelf, p->key, record, bytes);
}

static void release_entry(void *e) {
    entry_release(e);
}

static status hold(ctx *cx, entry *e, arena *holder, const entry **out) {
    TRY(e ? arena_defer(cx, holder, release_entry, e) : OK);
    *out = e;
    return OK;
}

status collection_peek(ctx *cx, collection *c, const char *ref, arena *holder, const entry **out) {
    return hold(cx, cache_find(&c->cache, ref), holder, out);
}

static status load(ctx *cx, collection *c, const version_info *info, entry **out) {
    TRY(entry_create(cx, out));
    (*out)->info = *info;
    record_io io = {.get = get_record, .shelf = &(shelf_place){&c->shelf, info->key}};
    status result = c->kind->load(cx, &io, &(*out)->memory, &(*out)->value);
    if (result == E_DAMAGED || result == E_INVALID)
        return fail(cx, E_STORAGE, "The stored %s %s cannot be used. %s", c->kind->noun, info->id,
                    cx->error.message);
    return result;
}

static void release_on_exit(entry **e) {
    entry_release(*e);
}

/* Loads what `ref` meant as of `changes`, and caches it under `ref` if that is sure to hold still. */
static status load_and_link(ctx *cx, collection *c, const reference *ref, const version_info *info,
                            unsigned changes, entry **out) {
    LOCK(&c->load_locks[info->key % LOAD_LOCKS]);
    CLEANUP(release_on_exit) entry *e = cache_find(&c->cache, info->id);
    if (!e)
        TRY(load(cx, c, info, &e));
    if (!cache_link(&c->cache, e, ref->kind, changes)) {
        LOCK(&c->lock);
        version_info now;
        if (shelf_resolve(cx, &c->shelf, ref, &now) == OK && now.key == info->key)
            cache_link(&c->cache, e, ref->kind, cache_changes(&c->cache));
    }
    SWAP(*out, e);
    return OK;
}

status collection_open(ctx *cx, collection *c, const char *text, arena *holder, const entry **out) {
    entry *e = cache_find(&c->cache, text);
    reference ref;
    if (!e)
        TRY(reference_parse(cx, &c->shelf, text, &ref));
    for (int64_t failed_key = 0; !e;) {
        unsigned changes = cache_changes(&c->cache);
        version_info info;
        TRY(shelf_resolve(cx, &c->shelf, &ref, &info));
        if (info.key == failed_key)
            return cx->error.code;
        /* A version deleted in mid-load looks damaged, so ask again what the reference means. */
        status result = load_and_link(cx, c, &ref, &info, changes, &e);
        if (result != OK && result != E_STORAGE)
            return result;
        failed_key = info.key;
    }
    return hold(cx, e, holder, out);
}

status collection_refresh(ctx *cx, collection *c) {
    BUFFER(list, cx);
    LOCK(&c->lock);
    cache_survey(&c->cache, &list);
    TRY(buffer_status(cx, &list));
    const version_info *cached = (const version_info *)list.data;
    for (size_t i = 0; i < list.size / sizeof *cached; i++) {
        version_info now = {0};
        status found = collection_resolve(cx, c, cached[i].id, &now);
        TRY(found == E_NOT_FOUND ? OK : found);
        /* A writer restored from an older backup can give the same id to another model. */
        bool same = found == OK && text_equal(now.created_at, cached[i].created_at);
        cache_forget(&c->cache, cached[i].name, same ? NULL : cached[i].id);
    }
    return OK;
}

/* The version is already out of sight, so a failure only leaves its space for the next start to free. */
static void erase(const collection *c, budget *memory, int64_t key) {
    ctx cx = {.budget = memory};
    if (shelf_erase(&cx, &c->shelf, key) != OK)
        log_line(LOG_WARNING, "Could not free the space of a %s: %s", c->kind->noun, cx.error.message);
}

static bool is_pinned(const collection *c, const version_info *info) {
    for (const pin *p = c->pins; p; p = p->next)
        if (p->info.key == info->key)
            return true;
    return false;
}

/* Versions to take off the shelf together. */
typedef struct {
    version_info *versions;
    size_t count;
} removal;

static status withdraw(ctx *cx, transaction *t, removal r) {
    for (size_t i = 0; i < r.count; i++)
        TRY(shelf_withdraw(cx, t, &r.versions[i]));
    return OK;
}

static void forget(collection *c, removal r) {
    for (size_t i = 0; i < r.count; i++)
        cache_forget(&c->cache, r.versions[i].name, r.versions[i].id);
}

static void erase_all(ctx *cx, const collection *c, removal r) {
    for (size_t i = 0; i < r.count; i++)
        erase(c, cx->budget, r.versions[i].key);
}

status draft_start(ctx *cx, collection *c, draft *out) {
    out->collection = c;
    return entry_create(cx, &out->entry);
}

status draft_write(ctx *cx, draft *d) {
    const shelf *s = &d->collection->shelf;
    TRY(shelf_reserve(cx, s, &d->unpublished_key));
    record_io io = {.put = put_record, .shelf = &(shelf_place){s, d->unpublished_key}};
    return d->collection->kind->save(cx, d->entry->value, &io);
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

static status publish(ctx *cx, draft *d, const publication *p, arena *keep, removal *surplus) {
    collection *c = d->collection;
    version_info *info = &d->entry->info;
    LOCK(&c->lock);
    TRY(find_surplus(cx, c, p, keep, surplus));
    TRY_TRANSACTION(t, cx, c->shelf.db, DURABLE);
    TRY(shelf_publish(cx, &c->shelf, &t, d->unpublished_key, p->name, p->promote, p->summary, info));
    TRY(withdraw(cx, &t, *surplus));
    if (p->also)
        TRY(p->also(cx, &t, info, p->argument));
    TRY(transaction_commit(cx, &t));
    d->unpublished_key = 0;
    cache_forget(&c->cache, info->name, NULL);
    forget(c, *surplus);
    cache_link(&c->cache, d->entry, info->promoted || !c->kind->promotes ? REF_BARE : REF_LATEST,
               cache_changes(&c->cache));
    return OK;
}

status draft_publish(ctx *cx, draft *d, const publication *p) {
    SCRATCH(tmp, cx);
    removal surplus = {0};
    TRY(publish(cx, d, p, tmp, &surplus));
    erase_all(cx, d->collection, surplus);
    return OK;
}

void draft_end(draft *d) {
    if (d->unpublished_key)
        erase(d->collection, d->entry->memory.budget, d->unpublished_key);
    entry_release(d->entry);
    *d = (draft){0};
}

status collection_promote(ctx *cx, collection *c, const char *ref, version_info *out) {
    LOCK(&c->lock);
    TRY(collection_resolve(cx, c, ref, out));
    TRY_TRANSACTION(t, cx, c->shelf.db, DURABLE);
    TRY(shelf_promote(cx, &t, out));
    TRY(transaction_commit(cx, &t));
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

status collection_delete(ctx *cx, collection *c, const char *text, bool all) {
    SCRATCH(tmp, cx);
    reference ref;
    removal deleted;
    TRY(reference_parse(cx, &c->shelf, text, &ref));
    {
        LOCK(&c->lock);
        TRY(choose_deleted(cx, c, &ref, all, tmp, &deleted));
        TRY_TRANSACTION(t, cx, c->shelf.db, DURABLE);
        TRY(withdraw(cx, &t, deleted));
        TRY(transaction_commit(cx, &t));
        forget(c, deleted);
    }
    erase_all(cx, c, deleted);
    return OK;
}

status collection_pin(ctx *cx, collection *c, const char *ref, pin *out) {
    LOCK(&c->lock);
    TRY(collection_resolve(cx, c, ref, &out->info));
    out->next = c->pins;
    c->pins = out;
    return OK;
}

void collection_unpin(collection *c, pin *p) {
    LOCK(&c->lock);
    for (pin **link = &c->pins; *link; link = &(*link)->next) {
        if (*link == p) {
            *link = p->next;
            return;
        }
    }
}
