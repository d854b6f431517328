#include "core/catalog/repository.h"

#include "core/base/json/json.h"

void repository_start(repository *r, const repository_kind *kind, database *db) {
    r->kind = kind;
    r->versions = (version_store){.db = db, .noun = kind->noun, .promotes = kind->promotes};
}

void repository_stop(repository *r) {
    cache_clear(&r->cache);
}

status repository_resolve(ctx *cx, repository *r, const char *text, version_info *out) {
    reference ref;
    TRY(reference_parse(cx, &r->versions, text, &ref));
    return versions_resolve(cx, &r->versions, &ref, out);
}

typedef struct {
    const version_store *versions;
    int64_t key;
} record_location;

static status get_record(ctx *cx, const void *place, size_t record, buffer *bytes) {
    const record_location *p = place;
    return versions_get(cx, p->versions, p->key, record, bytes);
}

status repository_records(ctx *cx, const repository *r, int64_t key, arena *keep, record_io *out) {
    record_location location = {&r->versions, key};
    *out = (record_io){.get = get_record, .context = TRY_COPY(cx, keep, record_location, &location, 1)};
    return OK;
}

static void release_entry(void *e) {
    entry_release(e);
}

static status hold(ctx *cx, entry *e, arena *holder, const entry **out) {
    TRY(e ? arena_defer(cx, holder, release_entry, e) : OK);
    *out = e;
    return OK;
}

status repository_open_cached(ctx *cx, repository *r, const char *ref, arena *holder, const entry **out) {
    return hold(cx, cache_find(&r->cache, ref), holder, out);
}

static status load(ctx *cx, repository *r, const version_info *info, entry **out) {
    TRY(entry_create(cx, out));
    (*out)->info = *info;
    SCRATCH(tmp, cx);
    int64_t *keys;
    size_t count;
    TRY(versions_list_parts(cx, &r->versions, info->key, tmp, &keys, &count));
    record_io *parts = TRY_NEW(cx, tmp, record_io, count);
    for (size_t i = 0; i < count; i++)
        TRY(repository_records(cx, r, keys[i], tmp, &parts[i]));
    status result = r->kind->load(cx, parts, count, &(*out)->memory, &(*out)->value);
    TRY(json_check_whole(cx));
    if (result == E_DAMAGED || result == E_INVALID)
        return fail(cx, E_STORAGE, "The stored %s %s cannot be used. %s", r->kind->noun, info->id,
                    cx->error.message);
    return result;
}

static void release_on_exit(entry **e) {
    entry_release(*e);
}

/* Loads the version `info`, and caches it under `ref` unless `ref` has since come to mean another. */
static status load_and_link(ctx *cx, repository *r, const reference *ref, const version_info *info,
                            unsigned changes, entry **out) {
    LOCK(&r->load_locks[info->key % LOAD_LOCKS]);
    CLEANUP(release_on_exit) entry *e = cache_find(&r->cache, info->id);
    if (!e)
        TRY(load(cx, r, info, &e));
    if (!cache_link(&r->cache, e, ref->kind, changes)) {
        LOCK(&r->lock);
        version_info now;
        if (versions_resolve(cx, &r->versions, ref, &now) == OK && now.key == info->key)
            cache_link(&r->cache, e, ref->kind, cache_changes(&r->cache));
    }
    SWAP(*out, e);
    return OK;
}

status repository_open(ctx *cx, repository *r, const char *text, arena *holder, const entry **out) {
    entry *e = cache_find(&r->cache, text);
    reference ref;
    if (!e)
        TRY(reference_parse(cx, &r->versions, text, &ref));
    for (int64_t failed_key = 0; !e;) {
        unsigned changes = cache_changes(&r->cache);
        version_info info;
        TRY(versions_resolve(cx, &r->versions, &ref, &info));
        if (info.key == failed_key)
            return cx->error.code;
        /* A version deleted in mid-load looks damaged, so ask again what the reference means. */
        status result = load_and_link(cx, r, &ref, &info, changes, &e);
        if (result != OK && result != E_STORAGE)
            return result;
        failed_key = info.key;
    }
    return hold(cx, e, holder, out);
}

status repository_refresh(ctx *cx, repository *r) {
    BUFFER(list, cx);
    LOCK(&r->lock);
    cache_list(&r->cache, &list);
    TRY(buffer_status(cx, &list));
    const version_info *cached = (const version_info *)list.data;
    for (size_t i = 0; i < list.size / sizeof *cached; i++) {
        version_info now = {0};
        status found = repository_resolve(cx, r, cached[i].id, &now);
        TRY(found == E_NOT_FOUND ? OK : found);
        /* A writer restored from an older backup can give the same id to another model. */
        bool same = found == OK && text_equal(now.created_at, cached[i].created_at);
        cache_invalidate(&r->cache, cached[i].name, same ? NULL : cached[i].id);
    }
    return OK;
}

status repository_pin(ctx *cx, repository *r, const char *ref, pin *out) {
    LOCK(&r->lock);
    TRY(repository_resolve(cx, r, ref, &out->info));
    out->next = r->pins;
    r->pins = out;
    return OK;
}

void repository_unpin(repository *r, pin *p) {
    LOCK(&r->lock);
    for (pin **link = &r->pins; *link; link = &(*link)->next) {
        if (*link == p) {
            *link = p->next;
            return;
        }
    }
}

bool repository_is_pinned(const repository *r, const version_info *info) {
    for (const pin *p = r->pins; p; p = p->next)
        if (p->info.key == info->key)
            return true;
    return false;
}
