/* Loaded models or datasets, found by any reference to them. A lookup locks only its own bucket. */
#pragma once

#include "core/store/versions.h"

/* A model is hot for this long after a prediction has used it. Hot models are evicted last. */
enum { HOT_SECONDS = 5 };

enum { CACHE_BUCKETS = 256, REFERENCE_KINDS = 3 };

typedef struct cache_alias {
    char text[ID_SIZE];
    struct entry *entry; /* NULL while not in a bucket */
    struct cache_alias *next;
} cache_alias;

/* One loaded version. It is reference-counted, so it can be deleted while a request uses it. */
typedef struct entry {
    const void *value;
    version_info info;
    arena memory; /* holds `value` */
    atomic_size_t holders;
    size_t bytes; /* its size, from the time it is cached */
    _Atomic double last_used, last_served;
    atomic_bool is_unread; /* it was cached when it was made, and nothing has looked it up since */
    cache_alias aliases[REFERENCE_KINDS]; /* by reference.kind */
    struct entry *next;
} entry;

/* Starts zeroed. */
typedef struct {
    pthread_mutex_t lock; /* taken to add or remove entries and aliases */
    entry *entries;
    atomic_uint changes;
    struct {
        pthread_mutex_t lock;
        cache_alias *first;
    } buckets[CACHE_BUCKETS];
} cache;

/* An empty entry, held by the caller. */
status entry_create(ctx *, entry **out);
void entry_release(entry *);

/* NULL if that reference is not cached. Otherwise the caller must release the entry. */
entry *cache_find(cache *, const char *reference_text);

/* Read this before asking the store what a reference means, and pass it to cache_link. */
static inline unsigned cache_changes(cache *c) {
    return atomic_load(&c->changes);
}

/* Caches the entry under its id and under `kind` of reference. Returns false and does nothing if the
 * cache has been invalidated since `changes` was read, because the reference may now mean another version. */
bool cache_link(cache *, entry *, int kind, unsigned changes);

/* Call after changing a name in the store. `deleted_id`, unless NULL, is a version that is gone. */
void cache_invalidate(cache *, const char *name, const char *deleted_id);

/* Appends the version_info of every entry. Any cache_link that is under way then returns false. */
void cache_list(cache *, buffer *infos);

void cache_clear(cache *);

/* Drops the unread entries whose size is in this range. */
void cache_evict_unread(cache *, size_t least_bytes, size_t most_bytes);

/* Drops the entry that has been unused longest. False if every one is in use. */
bool cache_evict(cache *);

/* How many bytes eviction could free. An entry can be evicted if nobody is using it and, if it is hot, at
 * least `hot_floor` bytes of hot entries would be left. */
size_t cache_evictable(cache *, size_t hot_floor);

/* Evicts one such entry, preferring those that are not hot. False if there is none. */
bool cache_evict_above(cache *, size_t hot_floor);
