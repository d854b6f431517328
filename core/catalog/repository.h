/* A repository holds all the models, or all the datasets: their stored versions, and a cache of the loaded
 * ones. staging.h adds versions, promotion.h chooses the live one, and deletion.c removes them. */
#pragma once

#include "core/catalog/cache.h"
#include "core/data/table_codec.h"

typedef struct {
    const char *noun;
    bool promotes;
    status (*save)(ctx *, const void *value, const record_io *);
    /* A version has several parts, oldest first, if it extends another. */
    status (*load)(ctx *, const record_io *parts, size_t count, arena *keep, const void **value);
} repository_kind;

/* An entry's value is a `model` in the first, and a `table` in the second. */
extern const repository_kind model_repository, dataset_repository;

/* Keeps one version from being deleted. */
typedef struct pin {
    version_info info;
    struct pin *next;
} pin;

enum { LOAD_LOCKS = 16, EXTEND_LOCKS = 16 };

/* Starts zeroed. */
typedef struct {
    const repository_kind *kind;
    version_store versions;
    cache cache;
    pthread_mutex_t lock; /* orders changes to names, and guards the next two */
    pin *pins;
    int staged_in_store;
    atomic_bool needs_sweep;                    /* a hidden version could not be erased */
    pthread_mutex_t load_locks[LOAD_LOCKS];     /* so that simultaneous requests load a version once */
    pthread_mutex_t extend_locks[EXTEND_LOCKS]; /* by name, so that each append builds on the one before */
} repository;

void repository_start(repository *, const repository_kind *, database *);
void repository_stop(repository *);

status repository_resolve(ctx *, repository *, const char *text, version_info *out);

/* A reader of the version's own records, without those of a version that it extends. */
status repository_records(ctx *, const repository *, int64_t key, arena *keep, record_io *out);

/* Loads the version unless it is cached. It stays valid until `holder` is freed. */
status repository_open(ctx *, repository *, const char *text, arena *holder, const entry **out);

/* The same without touching the store: `*out` is NULL if it is not cached. */
status repository_open_cached(ctx *, repository *, const char *ref, arena *holder, const entry **out);

/* For a database that another process has changed: drops from the cache whatever may no longer be true. */
status repository_refresh(ctx *, repository *);

/* Needs a numbered reference, or `all` for every version of a name. */
status repository_delete(ctx *, repository *, const char *text, bool all);

status repository_pin(ctx *, repository *, const char *ref, pin *out);
void repository_unpin(repository *, pin *); /* does nothing if it is not pinned */

/* Needs the repository's lock. */
bool repository_is_pinned(const repository *, const version_info *);
