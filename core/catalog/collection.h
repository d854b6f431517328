/* The models, or the datasets: their stored versions, a cache, and the rules for promoting and deleting.
 * draft.h adds versions. */
#pragma once

#include "core/catalog/cache.h"
#include "core/data/table_codec.h"

typedef struct {
    const char *noun;
    bool promotes;
    status (*save)(ctx *, const void *value, const record_io *);
    /* A version has several parts, oldest first, if it extends another. */
    status (*load)(ctx *, const record_io *parts, size_t count, arena *keep, const void **value);
} collection_kind;

/* Entries' values are `model` and `table`. */
extern const collection_kind model_collection, dataset_collection;

/* Keeps one version from being deleted. */
typedef struct pin {
    version_info info;
    struct pin *next;
} pin;

enum { LOAD_LOCKS = 16, EXTEND_LOCKS = 16 };

/* Starts zeroed. */
typedef struct {
    const collection_kind *kind;
    version_store versions;
    cache cache;
    pthread_mutex_t lock; /* orders changes to names, and guards the next two */
    pin *pins;
    int drafts_in_store;
    atomic_bool untidy;                         /* something hidden could not be erased */
    pthread_mutex_t load_locks[LOAD_LOCKS];     /* so that a rush of requests loads a version once */
    pthread_mutex_t extend_locks[EXTEND_LOCKS]; /* by name, so that each append builds on the one before */
} collection;

void collection_start(collection *, const collection_kind *, database *);
void collection_stop(collection *);

status collection_resolve(ctx *, collection *, const char *text, version_info *out);

/* For reading the records that a version holds itself. */
status collection_records(ctx *, const collection *, int64_t key, arena *keep, record_io *out);

/* Loads it if need be. It stays valid until `holder` is freed. */
status collection_open(ctx *, collection *, const char *text, arena *holder, const entry **out);

/* The same without touching the store: `*out` is NULL if it is not cached. */
status collection_peek(ctx *, collection *, const char *ref, arena *holder, const entry **out);

/* For a database that another process has changed: drops from the cache whatever may no longer be true. */
status collection_refresh(ctx *, collection *);

/* Needs a numbered reference, or `all` for every version of a name. */
status collection_delete(ctx *, collection *, const char *text, bool all);

status collection_pin(ctx *, collection *, const char *ref, pin *out);
void collection_unpin(collection *, pin *); /* does nothing if it is not pinned */

/* With the collection's lock. */
bool collection_is_pinned(const collection *, const version_info *);
