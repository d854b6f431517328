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
    pthread_mutex_t lock; /* orders changes to names, and guards the next two */
    pin *pins;
    int drafts_on_shelf;
    atomic_bool untidy;                     /* something hidden could not be erased */
    pthread_mutex_t load_locks[LOAD_LOCKS]; /* so that a rush of requests loads a version once */
} collection;

void collection_start(collection *, const collection_kind *, database *);
void collection_stop(collection *);

status collection_resolve(ctx *, collection *, const char *text, version_info *out);

/* Loads it if need be. It stays valid until `holder` is freed. */
status collection_open(ctx *, collection *, const char *text, arena *holder, const entry **out);

/* The same without touching the store: `*out` is NULL if it is not cached. */
status collection_peek(ctx *, collection *, const char *ref, arena *holder, const entry **out);

/* For a shelf that another process has changed: drops from the cache whatever may no longer be true. */
status collection_refresh(ctx *, collection *);

/* Erases whatever a crash or a failure left unpublished or half erased. */
void collection_sweep(collection *, budget *);

/* Versions to take off the shelf together. */
typedef struct {
    version_info *versions;
    size_t count;
} removal;

/* A new version on its way in: draft_start, build `entry->value` in `entry->memory`, draft_write,
 * then drafts_publish. The end of its block erases it if it was not published, and else what it pruned. */
typedef struct {
    collection *collection;
    entry *entry;
    pthread_mutex_t lock; /* guards the next three, since several threads may put records */
    /* The first short records wait here for the transaction that publishes them. If they are all that there
     * is, that is the only transaction, and no key is reserved before it. */
    struct held_record *held;
    size_t held_bytes;
    int64_t unpublished_key;
    bool on_shelf; /* being written, or written but not published */
    removal surplus;
    arena memory;
} draft;

typedef struct {
    const char *name; /* NULL to make one up */
    const cJSON *summary;
    bool promote;
    size_t keep_last; /* 0 keeps every version */
    /* Optional: more to write in the same transaction. It is called again if that is retried. */
    status (*also)(ctx *, transaction *, const version_info *, void *argument);
    void *argument;
} publication;

status draft_start(ctx *, collection *, draft *out);
status draft_write(ctx *, draft *);

/* Shows drafts of one collection, all or none, durably. Sets each `entry->info`. */
status drafts_publish(ctx *, draft *, const publication *, size_t count);
void draft_end(draft *);

#define TRY_DRAFT(name, cx, collection)                                                                      \
    CLEANUP(draft_end) draft name = {0};                                                                     \
    TRY(draft_start(cx, collection, &(name)))

status collection_promote(ctx *, collection *, const char *ref, version_info *out);

/* Needs a numbered reference, or `all` for every version of a name. */
status collection_delete(ctx *, collection *, const char *text, bool all);

status collection_pin(ctx *, collection *, const char *ref, pin *out);
void collection_unpin(collection *, pin *); /* does nothing if it is not pinned */
