/* The admission policy: when a request that needs a thread gets one, and what happens if memory is short.
 *
 * - Requests fall into classes, and each class has threads of its own. One owner's requests to one route may
 * use only some of those, and the owner with the fewest running goes next.
 * - A request that runs short of memory gives back all that it holds and waits. Such requests try again one
 * at a time, each when there seems to be room. One that can never fit does not wait.
 *
 * docs/limits.md states the same for users. */
#pragma once

#include "core/base/pool.h"

struct exchange;
struct service;

typedef enum {
    CLASS_LOOKUP,     /* little work, apart from the store; it does not queue here */
    CLASS_PREDICTION, /* a large batch */
    CLASS_CHANGE,     /* an upload, a transform, or a request to train */
    CLASS_EVALUATION, /* any other read */
    REQUEST_CLASSES,
} request_class;

/* What the policy knows of one request. Starts zeroed. */
typedef struct {
    request_class class;
    uint64_t owner;
    double short_since; /* when memory was first short, by clock_seconds; 0 until then */
    double retry_at;
    unsigned retries;
    bool has_slot, wants_memory;
    struct exchange *next;
} admission_entry;

/* Starts zeroed. */
typedef struct {
    pthread_mutex_t lock;
    struct exchange *waiting, *running; /* oldest first */
    unsigned running_count[REQUEST_CLASSES];
    bool retrying; /* a request that was short of memory is running */
    atomic_size_t waiting_count;
} admission;

/* Says what the routed request's memory account may evict. Call it before the request opens anything. */
void admission_prepare(struct exchange *);

/* Has a pool thread call `run` with the exchange, when its turn comes. `run` must call admission_leave. */
void admission_enter(struct exchange *, void (*run)(void *));
void admission_leave(struct exchange *);

/* The pool for the request's parallel loops. */
pool *admission_pool(const struct exchange *);

/* After a failure: whether the request should undo its attempt and enter again. */
bool admission_should_retry(struct exchange *, status result);

/* admission_enter for such a request, after it has left. */
void admission_retry(struct exchange *, void (*run)(void *));

/* The status to refuse with. A shortage of memory that is not the request's own fault becomes E_BUSY. */
status admission_refusal(ctx *, status result);

/* Call a few times a second, since memory is also freed by jobs and by time passing. */
void admission_tend(struct service *);
