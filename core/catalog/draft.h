/* Adding versions to a collection. */
#pragma once

#include "core/catalog/promotion.h"
#include "core/catalog/removal.h"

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
    bool in_store; /* being written, or written but not published */
    removal surplus;
    /* Set by draft_extend. */
    reference base_ref;
    version_info base;
    pthread_mutex_t *extend_lock;
    arena memory;
} draft;

typedef struct {
    const char *name; /* NULL to make one up */
    const cJSON *summary;
    bool promote;
    promotion
        promotion;    /* for the history, if the version goes live: on request, or as the first of its name */
    size_t keep_last; /* 0 keeps every version */
    /* Optional: more to write in the same transaction. It is called again if that is retried. */
    status (*also)(ctx *, transaction *, const version_info *, void *argument);
    void *argument;
} publication;

status draft_start(ctx *, collection *, draft *out);
status draft_write(ctx *, draft *);

/* Makes the draft an extension of the version that `ref` names, its base: it will store only what it adds.
 * Other extensions of that name wait until the draft ends. Publishing fails if `ref` has come to mean
 * something else. */
status draft_extend(ctx *, draft *, const char *ref);

/* Has `read` take what it needs of the base's own records into the draft's memory. */
status draft_read_base(ctx *, draft *, status (*read)(ctx *, const record_io *, void *argument, arena *keep),
                       void *argument);

/* draft_write for something other than `entry->value`, such as what an extension adds. */
status draft_write_with(ctx *, draft *, status (*save)(ctx *, const void *value, const record_io *),
                        const void *value);

/* Shows drafts of one collection, all or none, durably. Sets each `entry->info`. */
status drafts_publish(ctx *, draft *, const publication *, size_t count);
void draft_end(draft *);

#define TRY_DRAFT(name, cx, collection)                                                                      \
    CLEANUP(draft_end) draft name = {0};                                                                     \
    TRY(draft_start(cx, collection, &(name)))
