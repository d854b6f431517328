/* Loaded models or datasets, found by any reference to them. A lookup locks only its own bucket. */
#pragma once

#include "core/store/versions.h"

/* A model is live for this long after a prediction has used it. */
enum { LIVE_SECONDS = 5 };

enum { CACHE_BUCKETS = 256, REFERENCE_KINDS = 3 };

typedef struct cache_alias {
    char text[ID_SIZE];
    struct entry *entry; /* NULL while not in a bucket */
    struct cache_alias *next;
} cache_alias;

/* One loaded version. It counts its holders, so deleting it in mid-use is safe. */
typedef struct entry {
    const void *value;
    version_info info;
    arena memory; /* holds `value` */
    atomic_size_t holders;
    size_t bytes; /* its size, from the time it is cached */
    _Atomic double last_used, last_served;
    cache_alias aliases[REFERENCE_KINDS]; /* by reference.kind */
    struct entry *next;
} entry;

/* Starts zeroed. */
typedef struct {
    pthread_mutex_t lock; /* for changes */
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

/* The caller then holds it. NULL if that reference is not cached. */
entry *cache_find(cache *, const char *reference_text);

/* Read this before asking the store what a reference means, and pass it to cache_link. */
static inline unsigned cache_changes(cache *c) {
    return atomic_load(&c->changes);
}

/* Caches the entry under its id and under `kind` of reference. False, with nothing done, if a
 * cache_forget since `changes` may have made that untrue. */
bool cache_link(cache *, entry *, int kind, unsigned changes);

/* Call after changing a name in the store. `deleted_id`, unless NULL, is a version that is gone. */
void cache_forget(cache *, const char *name, const char *deleted_id);

/* Appends the version_info of every entry. Lookups that are under way then check again before linking. */
void cache_survey(cache *, buffer *infos);

/* Drops the entry that has been unused longest. False if every one is in use. */
bool cache_evict(cache *);

/* The size of the entries that nobody is using, apart from live ones that `live_floor` protects: a live entry
 * may go only if at least that many bytes of live entries would be left. */
size_t cache_evictable(cache *, size_t live_floor);

/* Drops one of those, a live one last. False if there is none. */
bool cache_evict_above(cache *, size_t live_floor);
