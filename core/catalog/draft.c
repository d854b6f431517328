#include "core/catalog/draft.h"

#include <xxhash.h>

#include "core/base/json/json.h"

static void count_draft(draft *d, bool in_store) {
    LOCK(&d->collection->lock);
    d->collection->drafts_in_store += in_store - d->in_store;
    d->in_store = in_store;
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
    TRY_TRANSACTION(t, cx, d->collection->versions.db, DEFERRED);
    TRY(versions_new_key(cx, &t, &key));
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
    return versions_put(cx, &d->collection->versions, d->unpublished_key, number, bytes);
}

status draft_write_with(ctx *cx, draft *d, status (*save)(ctx *, const void *value, const record_io *),
                        const void *value) {
    collection_sweep_if_untidy(d->collection, cx->budget);
    count_draft(d, true);
    return save(cx, value, &(record_io){.put = put_record, .context = d});
}

status draft_write(ctx *cx, draft *d) {
    return draft_write_with(cx, d, d->collection->kind->save, d->entry->value);
}

status draft_extend(ctx *cx, draft *d, const char *ref) {
    collection *c = d->collection;
    TRY(reference_parse(cx, &c->versions, ref, &d->base_ref));
    d->extend_lock = &c->extend_locks[XXH3_64bits(d->base_ref.name, strlen(d->base_ref.name)) % EXTEND_LOCKS];
    pthread_mutex_lock(d->extend_lock);
    return versions_resolve(cx, &c->versions, &d->base_ref, &d->base);
}

static status require_base(ctx *cx, const draft *d) {
    version_info now = {0};
    status found = d->base.key ? versions_resolve(cx, &d->collection->versions, &d->base_ref, &now) : OK;
    TRY(found == E_NOT_FOUND ? OK : found);
    if (now.key == d->base.key)
        return OK;
    return fail(cx, E_CONFLICT,
                "%s was replaced or deleted meanwhile, so nothing was added. Send the request again.",
                d->base.id);
}

status draft_read_base(ctx *cx, draft *d,
                       status (*read)(ctx *, const record_io *, void *argument, arena *keep),
                       void *argument) {
    record_io io;
    TRY(collection_records(cx, d->collection, d->base.key, &d->memory, &io));
    status result = read(cx, &io, argument, &d->memory);
    TRY(json_check_whole(cx));
    if (result != E_DAMAGED && result != E_INVALID)
        return result;
    TRY(require_base(cx, d)); /* a version that is being deleted looks damaged */
    return fail(cx, E_STORAGE, "The stored %s %s cannot be used. %s", d->collection->kind->noun, d->base.id,
                cx->error.message);
}

/* The older versions that `keep_last` has no room for, once one more is published. It spares the live version
 * and the one that a rollback would return to, which after a promotion is today's live one. */
static status find_surplus(ctx *cx, const collection *c, const publication *p, arena *keep, removal *out) {
    if (!p->name || !p->keep_last)
        return OK;
    size_t count;
    int64_t previous = 0;
    TRY(versions_list(cx, &c->versions, p->name, keep, &out->versions, &count));
    if (c->kind->promotes && !p->promote)
        TRY(promotions_previous(cx, c->versions.db, p->name, &previous));
    for (size_t i = p->keep_last - 1; i < count; i++) {
        const version_info *v = &out->versions[i];
        if (!v->promoted && v->version != previous && !collection_is_pinned(c, v))
            out->versions[out->count++] = *v;
    }
    return OK;
}

static status store_publication(ctx *cx, transaction *t, draft *d, const publication *p) {
    int64_t key = d->unpublished_key;
    if (!key)
        TRY(versions_new_key(cx, t, &key));
    for (const held_record *held = d->held; held; held = held->next)
        TRY(versions_put_short(cx, t, key, held->number, held->bytes));
    TRY(versions_publish(cx, &d->collection->versions, t, key, p->name, p->promote, p->summary,
                         &d->entry->info));
    if (d->base.key)
        TRY(versions_set_base(cx, t, key, d->base.key));
    if (d->entry->info.promoted)
        TRY(promotions_record(cx, t, &d->entry->info, p->promotion));
    TRY(removal_withdraw(cx, t, d->surplus));
    return p->also ? p->also(cx, t, &d->entry->info, p->argument) : OK;
}

static status store_publications(ctx *cx, collection *c, draft *drafts, const publication *ps, size_t count) {
    TRY_TRANSACTION(t, cx, c->versions.db, DURABLE);
    for (size_t i = 0; i < count; i++)
        TRY(store_publication(cx, &t, &drafts[i], &ps[i]));
    TRY(json_check_whole(cx));
    return transaction_commit(cx, &t);
}

static void show(collection *c, draft *d) {
    const version_info *info = &d->entry->info;
    d->unpublished_key = 0;
    c->drafts_in_store -= d->in_store;
    d->in_store = false;
    cache_forget(&c->cache, info->name, NULL);
    removal_forget(c, d->surplus);
    if (!d->base.key) /* an extension has only its own part in memory */
        cache_link(&c->cache, d->entry, info->promoted || !c->kind->promotes ? REF_BARE : REF_LATEST,
                   cache_changes(&c->cache));
}

status drafts_publish(ctx *cx, draft *drafts, const publication *ps, size_t count) {
    collection *c = drafts->collection;
    LOCK(&c->lock);
    for (size_t i = 0; i < count; i++) {
        TRY(require_base(cx, &drafts[i]));
        if (ps[i].promote && !ps[i].promotion.forced)
            TRY(promotion_check(cx, c, ps[i].name, ps[i].summary));
        TRY(find_surplus(cx, c, &ps[i], &drafts[i].memory, &drafts[i].surplus));
    }
    TRY(RETRY_IF_FULL(store_publications(cx, c, drafts, ps, count)));
    for (size_t i = 0; i < count; i++)
        show(c, &drafts[i]);
    return OK;
}

void draft_end(draft *d) {
    if (d->extend_lock)
        pthread_mutex_unlock(d->extend_lock);
    if (d->in_store) {
        count_draft(d, false);
        removal_erase(d->collection, d->memory.budget,
                      (removal){&(version_info){.key = d->unpublished_key}, d->unpublished_key != 0});
        store_truncate_wal(d->collection->versions.db);
    } else if (d->surplus.count) {
        removal_erase(d->collection, d->memory.budget, d->surplus);
    }
    arena_free(&d->memory);
    entry_release(d->entry);
    *d = (draft){0};
}
