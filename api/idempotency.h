/* Idempotency-Key: a repeated POST changes nothing, and gets the first answer.
 *
 * Each change leaves a receipt in its own transaction, and the reply is stored after the last. A repeat
 * gets the stored reply. If a crash left none, the handler runs again and skips the changes that have
 * receipts. A job's reply is never stored, so a repeat can wait for the job and show how it stands. */
#pragma once

#include "api/routes.h"

/* Whether the route honours the header. */
bool route_takes_key(const route *);

/* False if another request holds the same key. The exchange's work is then submitted again when that one
 * lets go, and the caller must leave the exchange alone. */
bool claim_acquire(exchange *);
void claim_release(exchange *);

/* Runs the route's handler, unless the reply is already stored. */
status claim_handle(exchange *);

/* staging_publish, for a handler. It sets each `also`. */
status publish_once(exchange *, staged_version *, publication *, size_t count);

/* For a change that is known by a number: a job, or the version that a rollback returns to. `*id` is that
 * number if an earlier attempt made the change, and else 0. `*proof` is to be stored with the change. */
status claim_next_change(exchange *, const receipt **proof, int64_t *id);
