/* Adding versions to a repository. A version is first staged: written to the store, where nobody can see it.
 * Publishing then makes it visible in one transaction. */
#pragma once

#include "core/catalog/deletion.h"
#include "core/catalog/promotion.h"

/* To add a version: call staging_start, build `entry->value` in `entry->memory`, call staging_write, then
 * staging_publish. staging_end erases the version if it was not published, or else the older versions that it
 * pruned. */
typedef struct {
    repository *repository;
    entry *entry;
    pthread_mutex_t lock; /* guards the next three, since several threads may put records */
    /* The first few short records are buffered and written by the publishing transaction, so that a small
     * version needs only that one transaction. */
    struct buffered_record *buffered;
    size_t buffered_bytes;
    int64_t unpublished_key;
    bool in_store;   /* being written, or written but not published */
    deletion pruned; /* older versions beyond publication.keep_last */
    /* Set by staging_extend. */
    reference base_ref;
    version_info base;
    pthread_mutex_t *extend_lock;
    arena memory;
} staged_version;

typedef struct {
    const char *name; /* NULL to make one up */
    const cJSON *summary;
    bool promote;
    /* Recorded in the history if the version goes live: on request, or as the first of its name. */
    promotion promotion;
    size_t keep_last; /* 0 keeps every version */
    /* Optional: more to write in the same transaction. It is called again if that is retried. */
    status (*also)(ctx *, transaction *, const version_info *, void *argument);
    void *argument;
} publication;

status staging_start(ctx *, repository *, staged_version *out);
status staging_write(ctx *, staged_version *);

/* Makes the staged version an extension of the version that `ref` names, its base: it will store only what it
 * adds. Other extensions of that name wait until staging_end. Publishing fails if `ref` has come to mean
 * something else. */
status staging_extend(ctx *, staged_version *, const char *ref);

/* Calls `read` with the base's own records, and with the staged version's memory to keep results in. */
status staging_read_base(ctx *, staged_version *,
                         status (*read)(ctx *, const record_io *, void *argument, arena *keep),
                         void *argument);

/* staging_write for something other than `entry->value`, such as what an extension adds. */
status staging_write_with(ctx *, staged_version *,
                          status (*save)(ctx *, const void *value, const record_io *), const void *value);

/* Publishes staged versions of one repository, all or none, durably. Sets each `entry->info`. */
status staging_publish(ctx *, staged_version *, const publication *, size_t count);
void staging_end(staged_version *);

#define TRY_STAGE(name, cx, repository)                                                                      \
    CLEANUP(staging_end) staged_version name = {0};                                                          \
    TRY(staging_start(cx, repository, &(name)))
