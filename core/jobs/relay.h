/* Carries replicas' prediction records and drift counts to the writer, through a stream of the NATS queue. */
#pragma once

#include "core/jobs/broker.h"
#include "core/monitor/replica_records.h"

/* Starts zeroed. */
typedef struct {
    outbox outbox;        /* a replica's; first, so that a pointer to it is a pointer to the whole */
    pthread_mutex_t lock; /* lets a replica's threads take turns with the next three */
    broker broker;
    bool declared, failing;
    /* The writer's. */
    prediction_log *log;
    pthread_t thread;
    atomic_bool stopping;
} relay;

/* For a replica. The settings must outlive the relay. Neither waits for the NATS server. */
status relay_start_sending(ctx *, relay *, const broker_settings *);

/* For the writer. */
status relay_start_receiving(ctx *, relay *, const broker_settings *, prediction_log *);

/* Call the first before the log stops, and the second after the last record has been sent. */
void relay_stop_receiving(relay *);
void relay_close(relay *);
