/* The models, or the datasets: a shelf, its cache, and the rules for adding, promoting and deleting. */
#pragma once

#include "core/data/table_codec.h"
#include "core/jobs/cache.h"

typedef struct {
    const char *noun;
    bool promotes;
    status (*save)(ctx *, const void *value, const record_io *);
    status (*load)(ctx *, const record_io *, arena *keep, const void **value);
} collection_kind;

/* Entries' values are `model` and `table`. */
extern const collection_kind model_collection, dataset_collection;

/* Keeps one version from being deleted. */
typedef struct pin {
    version_info info;
    struct pin *next;
} pin;

enum { LOAD_LOCKS = 16 };

/* Starts zeroed. */
typedef struct {
    const collection_kind *kind;
    shelf shelf;
    cache cache;
    pthread_mutex_t lock; /* orders changes to names, and guards `pins` */
    pin *pins;
    pthread_mutex_t load_locks[LOAD_LOCKS]; /* so that a rush of requests loads a version once */
} collection;

void collection_start(collection *, const collection_kind *, database *);
void collection_stop(collection *);

status collection_resolve(ctx *, collection *, const char *ref, version_info *out);

/* Loads it if need be. It stays valid until `holder` is freed. */
status collection_open(ctx *, collection *, const char *ref, arena *holder, const entry **out);

/* The same without touching the store: `*out` is NULL if it is not cached. */
status collection_peek(ctx *, collection *, const char *ref, arena *holder, const entry **out);

/* For a shelf that another process has changed: drops from the cache whatever may no longer be true. */
status collection_refresh(ctx *, collection *);

/* A new version on its way in: draft_start, build `entry->value` in `entry->memory`, draft_write,
 * then draft_publish. One that is not published is erased at the end of its block. */
typedef struct {
    collection *collection;
    entry *entry;
    int64_t unpublished_key;
} draft;

typedef struct {
    const char *name; /* NULL to make one up */
    const cJSON *summary;
    bool promote;
    size_t keep_last; /* 0 keeps every version */
    /* Optional: more to write in the same transaction. */
    status (*also)(ctx *, transaction *, const version_info *, void *argument);
    void *argument;
} publication;

status draft_start(ctx *, collection *, draft *out);
status draft_write(ctx *, draft *);
status draft_publish(ctx *, draft *, const publication *); /* durable; sets `entry->info` */
void draft_end(draft *);

#define TRY_DRAFT(name, cx, collection)                                                                      \
    CLEANUP(draft_end) draft name = {0};                                                                     \
    TRY(draft_start(cx, collection, &(name)))

status collection_promote(ctx *, collection *, const char *ref, version_info *out);

/* Needs a numbered `ref`, or `all` for every version of a name. */
status collection_delete(ctx *, collection *, const char *ref, bool all);

status collection_pin(ctx *, collection *, const char *ref, pin *out);
void collection_unpin(collection *, pin *); /* does nothing if it is not pinned */
