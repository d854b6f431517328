#include "core/catalog/collection.h"

#include "core/base/json/json.h"

void collection_start(collection *c, const collection_kind *kind, database *db) {
    c->kind = kind;
    c->versions = (version_store){.db = db, .noun = kind->noun, .promotes = kind->promotes};
}

void collection_stop(collection *c) {
    while (cache_evict(&c->cache)) {
    }
}

status collection_resolve(ctx *cx, collection *c, const char *text, version_info *out) {
    reference ref;
    TRY(reference_parse(cx, &c->versions, text, &ref));
    return versions_resolve(cx, &c->versions, &ref, out);
}

typedef struct {
    const version_store *versions;
    int64_t key;
} record_location;

static status get_record(ctx *cx, const void *place, size_t record, buffer *bytes) {
    const record_location *p = place;
    return versions_get(cx, p->versions, p->key, record, bytes);
}

status collection_records(ctx *cx, const collection *c, int64_t key, arena *keep, record_io *out) {
    record_location location = {&c->versions, key};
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

status collection_peek(ctx *cx, collection *c, const char *ref, arena *holder, const entry **out) {
    return hold(cx, cache_find(&c->cache, ref), holder, out);
}

static status load(ctx *cx, collection *c, const version_info *info, entry **out) {
    TRY(entry_create(cx, out));
    (*out)->info = *info;
    SCRATCH(tmp, cx);
    int64_t *keys;
    size_t count;
    TRY(versions_list_parts(cx, &c->versions, info->key, tmp, &keys, &count));
    record_io *parts = TRY_NEW(cx, tmp, record_io, count);
    for (size_t i = 0; i < count; i++)
        TRY(collection_records(cx, c, keys[i], tmp, &parts[i]));
    status result = c->kind->load(cx, parts, count, &(*out)->memory, &(*out)->value);
    TRY(json_check_whole(cx));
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
        if (versions_resolve(cx, &c->versions, ref, &now) == OK && now.key == info->key)
            cache_link(&c->cache, e, ref->kind, cache_changes(&c->cache));
    }
    SWAP(*out, e);
    return OK;
}

status collection_open(ctx *cx, collection *c, const char *text, arena *holder, const entry **out) {
    entry *e = cache_find(&c->cache, text);
    reference ref;
    if (!e)
        TRY(reference_parse(cx, &c->versions, text, &ref));
    for (int64_t failed_key = 0; !e;) {
        unsigned changes = cache_changes(&c->cache);
        version_info info;
        TRY(versions_resolve(cx, &c->versions, &ref, &info));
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

bool collection_is_pinned(const collection *c, const version_info *info) {
    for (const pin *p = c->pins; p; p = p->next)
        if (p->info.key == info->key)
            return true;
    return false;
}
