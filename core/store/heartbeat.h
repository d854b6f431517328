/* A row of the catalog that the writer updates every few seconds. Litestream carries it to the replicas,
 * which learn from it how far behind they are and when to drop what they have cached. */
#pragma once

#include "core/store/store.h"

typedef struct {
    int64_t at_ms;   /* since 1970, by the writer's clock */
    int64_t changes; /* differs whenever a reference to a model may have changed its meaning */
} heartbeat;

int64_t heartbeat_clock(void);

/* Does nothing unless Litestream is attached to the catalog. */
status heartbeat_write(ctx *, database *catalog);

status heartbeat_read(ctx *, database *catalog, heartbeat *out);
