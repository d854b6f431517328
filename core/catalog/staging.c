#include "core/catalog/staging.h"

#include <xxhash.h>

#include "core/base/json/json.h"
#include "core/store/shadow_marks.h"

static void set_in_store(staged_version *s, bool in_store) {
    LOCK(&s->repository->lock);
    s->repository->staged_in_store += in_store - s->in_store;
    s->in_store = in_store;
}

status staging_start(ctx *cx, repository *r, staged_version *out) {
    *out = (staged_version){.repository = r, .memory = arena_make(cx->budget)};
    return entry_create(cx, &out->entry);
}

typedef struct buffered_record {
    struct buffered_record *next;
    size_t number;
    span bytes;
} buffered_record;

static status buffer_record(ctx *cx, staged_version *s, size_t number, span bytes) {
    buffered_record buffered = {
        s->buffered, number, {TRY_COPY(cx, &s->memory, char, bytes.data, bytes.size), bytes.size}};
    s->buffered = TRY_COPY(cx, &s->memory, buffered_record, &buffered, 1);
    s->buffered_bytes += bytes.size;
    return OK;
}

static status reserve_key(ctx *cx, staged_version *s) {
    int64_t key;
    TRY_TRANSACTION(t, cx, s->repository->versions.db, DEFERRED);
    TRY(versions_new_key(cx, &t, &key));
    TRY(transaction_commit(cx, &t));
    s->unpublished_key = key;
    return OK;
}

static status put_record(ctx *cx, const void *place, size_t number, span bytes) {
    staged_version *s = (staged_version *)place;
    {
        LOCK(&s->lock);
        if (s->buffered_bytes + bytes.size <= SHORT_RECORD)
            return buffer_record(cx, s, number, bytes);
        if (!s->unpublished_key)
            TRY(RETRY_IF_FULL(reserve_key(cx, s)));
    }
    return versions_put(cx, &s->repository->versions, s->unpublished_key, number, bytes);
}

status staging_write_with(ctx *cx, staged_version *s,
                          status (*save)(ctx *, const void *value, const record_io *), const void *value) {
    repository_sweep_if_needed(s->repository, cx->budget);
    set_in_store(s, true);
    return save(cx, value, &(record_io){.put = put_record, .context = s});
}

status staging_write(ctx *cx, staged_version *s) {
    return staging_write_with(cx, s, s->repository->kind->save, s->entry->value);
}

status staging_extend(ctx *cx, staged_version *s, const char *ref) {
    repository *r = s->repository;
    TRY(reference_parse(cx, &r->versions, ref, &s->base_ref));
    s->extend_lock = &r->extend_locks[XXH3_64bits(s->base_ref.name, strlen(s->base_ref.name)) % EXTEND_LOCKS];
    pthread_mutex_lock(s->extend_lock);
    return versions_resolve(cx, &r->versions, &s->base_ref, &s->base);
}

static status require_base(ctx *cx, const staged_version *s) {
    version_info now = {0};
    status found = s->base.key ? versions_resolve(cx, &s->repository->versions, &s->base_ref, &now) : OK;
    TRY(found == E_NOT_FOUND ? OK : found);
    if (now.key == s->base.key)
        return OK;
    return fail(cx, E_CONFLICT,
                "%s was replaced or deleted meanwhile, so nothing was added. Send the request again.",
                s->base.id);
}

status staging_read_base(ctx *cx, staged_version *s,
                         status (*read)(ctx *, const record_io *, void *argument, arena *keep),
                         void *argument) {
    record_io io;
    TRY(repository_records(cx, s->repository, s->base.key, &s->memory, &io));
    status result = read(cx, &io, argument, &s->memory);
    TRY(json_check_whole(cx));
    if (result != E_DAMAGED && result != E_INVALID)
        return result;
    TRY(require_base(cx, s)); /* a version that is being deleted looks damaged */
    return fail(cx, E_STORAGE, "The stored %s %s cannot be used. %s", s->repository->kind->noun, s->base.id,
                cx->error.message);
}

/* Finds the older versions that exceed `keep_last` once one more is published. It keeps pinned versions, the
 * shadows, the live one, and the one that a rollback would return to. If this publication promotes, the last
 * two are the same. */
static status find_pruned(ctx *cx, const repository *r, const publication *p, arena *keep, deletion *out) {
    if (!p->name || !p->keep_last)
        return OK;
    size_t count;
    int64_t previous = 0;
    TRY(versions_list(cx, &r->versions, p->name, keep, &out->versions, &count));
    if (r->kind->promotes && !p->promote)
        TRY(promotions_previous(cx, r->versions.db, p->name, &previous));
    BUFFER(shadows, cx);
    if (r->kind->promotes)
        TRY(shadow_marks_list(cx, r->versions.db, p->name, &shadows));
    for (size_t i = p->keep_last - 1; i < count; i++) {
        const version_info *v = &out->versions[i];
        if (!v->promoted && v->version != previous && !repository_is_pinned(r, v) &&
            !shadow_marks_include(&shadows, v))
            out->versions[out->count++] = *v;
    }
    return OK;
}

static status store_publication(ctx *cx, transaction *t, staged_version *s, const publication *p) {
    int64_t key = s->unpublished_key;
    if (!key)
        TRY(versions_new_key(cx, t, &key));
    for (const buffered_record *buffered = s->buffered; buffered; buffered = buffered->next)
        TRY(versions_put_short(cx, t, key, buffered->number, buffered->bytes));
    TRY(versions_publish(cx, &s->repository->versions, t, key, p->name, p->promote, p->summary,
                         &s->entry->info));
    if (s->base.key)
        TRY(versions_set_base(cx, t, key, s->base.key));
    if (s->entry->info.promoted)
        TRY(promotions_record(cx, t, &s->entry->info, p->promotion));
    TRY(deletion_hide(cx, t, s->pruned));
    return p->also ? p->also(cx, t, &s->entry->info, p->argument) : OK;
}

static status store_publications(ctx *cx, repository *r, staged_version *staged, const publication *ps,
                                 size_t count) {
    TRY_TRANSACTION(t, cx, r->versions.db, DURABLE);
    for (size_t i = 0; i < count; i++)
        TRY(store_publication(cx, &t, &staged[i], &ps[i]));
    TRY(json_check_whole(cx));
    return transaction_commit(cx, &t);
}

static void update_cache(repository *r, staged_version *s) {
    const version_info *info = &s->entry->info;
    s->unpublished_key = 0;
    r->staged_in_store -= s->in_store;
    s->in_store = false;
    cache_invalidate(&r->cache, info->name, NULL);
    deletion_uncache(r, s->pruned);
    if (!s->base.key) /* an extension has only its own part in memory */
        cache_link(&r->cache, s->entry, info->promoted || !r->kind->promotes ? REF_BARE : REF_LATEST,
                   cache_changes(&r->cache));
}

status staging_publish(ctx *cx, staged_version *staged, const publication *ps, size_t count) {
    repository *r = staged->repository;
    LOCK(&r->lock);
    for (size_t i = 0; i < count; i++) {
        TRY(require_base(cx, &staged[i]));
        if (ps[i].promote && !ps[i].promotion.forced)
            TRY(promotion_check(cx, r, ps[i].name, ps[i].summary));
        TRY(find_pruned(cx, r, &ps[i], &staged[i].memory, &staged[i].pruned));
    }
    TRY(RETRY_IF_FULL(store_publications(cx, r, staged, ps, count)));
    for (size_t i = 0; i < count; i++)
        update_cache(r, &staged[i]);
    return OK;
}

void staging_end(staged_version *s) {
    if (s->extend_lock)
        pthread_mutex_unlock(s->extend_lock);
    if (s->in_store) {
        set_in_store(s, false);
        deletion_erase(s->repository, s->memory.budget,
                       (deletion){&(version_info){.key = s->unpublished_key}, s->unpublished_key != 0});
        store_truncate_wal(s->repository->versions.db);
    } else if (s->pruned.count) {
        deletion_erase(s->repository, s->memory.budget, s->pruned);
    }
    arena_free(&s->memory);
    entry_release(s->entry);
    *s = (staged_version){0};
}
