/* What a replica would have stored, in the form in which it travels to the writer. A message is one sealed
 * archive, and storing it twice gives the same live results and drift counts as storing it once. */
#pragma once

#include "core/monitor/drift_counts.h"
#include "core/monitor/prediction_log.h"

/* A replica's way to the writer. */
typedef struct outbox {
    /* E_BUSY means that it is worth sending again later. */
    status (*send)(ctx *, struct outbox *, span message);
    size_t sender; /* random, so that equal counts from two replicas are not taken for a repeat */
} outbox;

/* In as many messages as it takes. `*sent` counts the batches that have gone whole, after a failure too. */
status outbox_send_predictions(ctx *, outbox *, const prediction_batch *const *, size_t count, size_t *sent);
status outbox_send_drops(ctx *, outbox *, const dropped_records *);
status outbox_send_drift(ctx *, outbox *, int64_t model, const drift_counts *);

/* On the writer. Records of versions that it no longer has are left out. */
status replica_records_store(ctx *, prediction_log *, span bytes);
