#include "core/catalog/cache.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "core/base/clock.h"

status entry_create(ctx *cx, entry **out) {
    entry *e = *out = calloc(1, sizeof *e);
    if (!e)
        return fail_out_of_memory(cx, sizeof *e);
    e->memory = arena_make(cx->budget);
    atomic_init(&e->holders, 1);
    atomic_init(&e->last_served, -INFINITY);
    return OK;
}

/* A cached entry's bytes are added to the memory account of each holder. Freeing it must not take them off
 * the last holder's account a second time. */
void entry_release(entry *e) {
    if (!e)
        return;
    size_t bytes = e->bytes;
    account_add(-(long)bytes);
    if (atomic_fetch_sub(&e->holders, 1) > 1)
        return;
    memory_account nobody = {0};
    USE_ACCOUNT(bytes ? &nobody : account_current());
    arena_free(&e->memory);
    free(e);
}

static void hold(entry *e) {
    double now = clock_seconds();
    atomic_fetch_add(&e->holders, 1);
    account_add((long)e->bytes);
    atomic_store_explicit(&e->last_used, now, memory_order_relaxed);
    if (account_current()->is_serving)
        atomic_store_explicit(&e->last_served, now, memory_order_relaxed);
}

static size_t bucket_of(const char *text) {
    return XXH3_64bits(text, strlen(text)) % CACHE_BUCKETS;
}

/* With the bucket's lock or the cache's. */
static cache_alias **find_link(cache *c, size_t bucket, const char *text) {
    cache_alias **link = &c->buckets[bucket].first;
    while (*link && strcmp((*link)->text, text) != 0)
        link = &(*link)->next;
    return link;
}

entry *cache_find(cache *c, const char *text) {
    size_t bucket = bucket_of(text);
    LOCK(&c->buckets[bucket].lock);
    const cache_alias *found = *find_link(c, bucket, text);
    if (!found)
        return NULL;
    hold(found->entry);
    atomic_store_explicit(&found->entry->is_unread, false, memory_order_relaxed);
    return found->entry;
}

/* The static functions from here on need the cache's lock. */

static void unlink_alias(cache *c, const char *text) {
    size_t bucket = bucket_of(text);
    LOCK(&c->buckets[bucket].lock);
    cache_alias **link = find_link(c, bucket, text), *found = *link;
    if (found) {
        *link = found->next;
        found->entry = NULL;
    }
}

static void link_alias(cache *c, entry *e, int kind) {
    cache_alias *alias = &e->aliases[kind];
    if (alias->entry)
        return;
    text_format(alias->text, sizeof alias->text, "%s%s", kind == REF_NUMBERED ? e->info.id : e->info.name,
                kind == REF_LATEST ? "@latest" : "");
    unlink_alias(c, alias->text);
    size_t bucket = bucket_of(alias->text);
    LOCK(&c->buckets[bucket].lock);
    alias->entry = e;
    alias->next = c->buckets[bucket].first;
    c->buckets[bucket].first = alias;
}

static void remove_entry(cache *c, entry *e) {
    for (size_t kind = 0; kind < REFERENCE_KINDS; kind++)
        if (e->aliases[kind].entry)
            unlink_alias(c, e->aliases[kind].text);
    entry **link = &c->entries;
    while (*link != e)
        link = &(*link)->next;
    *link = e->next;
    account_add((long)e->bytes); /* the cache's own hold is in no account */
    entry_release(e);
}

static entry *entry_with_id(cache *c, const char *id) {
    const cache_alias *found = *find_link(c, bucket_of(id), id);
    return found ? found->entry : NULL;
}

bool cache_link(cache *c, entry *e, int kind, unsigned changes) {
    LOCK(&c->lock);
    if (cache_changes(c) != changes)
        return false;
    entry *cached = entry_with_id(c, e->info.id);
    if (!cached) {
        cached = e;
        if (!e->bytes)
            e->bytes = e->memory.bytes;
        hold(e);
        account_add(-(long)e->bytes);
        e->next = c->entries;
        c->entries = e;
        link_alias(c, e, REF_NUMBERED);
    }
    link_alias(c, cached, kind);
    return true;
}

void cache_invalidate(cache *c, const char *name, const char *deleted_id) {
    char latest[ID_SIZE];
    text_format(latest, sizeof latest, "%s@latest", name);
    LOCK(&c->lock);
    atomic_fetch_add(&c->changes, 1);
    unlink_alias(c, name);
    unlink_alias(c, latest);
    entry *deleted = deleted_id ? entry_with_id(c, deleted_id) : NULL;
    if (deleted)
        remove_entry(c, deleted);
}

/* Growing the buffer may evict an entry, which takes the lock. So it grows first, and tries again if it is
 * still too small. */
void cache_list(cache *c, buffer *infos) {
    for (size_t needed = 0; buffer_room(infos, needed);) {
        LOCK(&c->lock);
        size_t room = needed;
        needed = 0;
        for (const entry *e = c->entries; e; e = e->next)
            needed += sizeof e->info;
        if (needed > room)
            continue;
        atomic_fetch_add(&c->changes, 1);
        for (const entry *e = c->entries; e; e = e->next)
            buffer_add(infos, &e->info, sizeof e->info);
        return;
    }
}

void cache_clear(cache *c) {
    LOCK(&c->lock);
    while (c->entries)
        remove_entry(c, c->entries);
}

void cache_evict_unread(cache *c, size_t least_bytes, size_t most_bytes) {
    LOCK(&c->lock);
    for (entry *e = c->entries, *next; e; e = next) {
        next = e->next;
        if (e->bytes >= least_bytes && e->bytes <= most_bytes && atomic_load(&e->is_unread))
            remove_entry(c, e);
    }
}

static bool is_hot(const entry *e, double now) {
    return now - atomic_load(&e->last_served) < HOT_SECONDS;
}

/* How many bytes of hot entries may be evicted. */
static size_t hot_surplus(const cache *c, size_t hot_floor, double now) {
    size_t hot = 0;
    for (const entry *e = c->entries; e; e = e->next)
        hot += is_hot(e, now) ? e->bytes : 0;
    return hot - MIN(hot, hot_floor);
}

static bool may_evict(const entry *e, size_t surplus, double now) {
    return atomic_load(&e->holders) == 1 && (!is_hot(e, now) || e->bytes <= surplus);
}

size_t cache_evictable(cache *c, size_t hot_floor) {
    LOCK(&c->lock);
    double now = clock_seconds();
    size_t surplus = hot_surplus(c, hot_floor, now), total = 0;
    for (const entry *e = c->entries; e; e = e->next) {
        if (!may_evict(e, surplus, now))
            continue;
        total += e->bytes;
        surplus -= is_hot(e, now) ? MIN(surplus, e->bytes) : 0;
    }
    return total;
}

static bool goes_before(const entry *a, const entry *b, double now) {
    if (is_hot(a, now) != is_hot(b, now))
        return is_hot(b, now);
    return atomic_load(&a->last_used) < atomic_load(&b->last_used);
}

bool cache_evict_above(cache *c, size_t hot_floor) {
    LOCK(&c->lock);
    double now = clock_seconds();
    size_t surplus = hot_surplus(c, hot_floor, now);
    entry *first = NULL;
    for (entry *e = c->entries; e; e = e->next)
        if (may_evict(e, surplus, now) && (!first || goes_before(e, first, now)))
            first = e;
    if (first)
        remove_entry(c, first);
    return first != NULL;
}

bool cache_evict(cache *c) {
    return cache_evict_above(c, 0);
}
