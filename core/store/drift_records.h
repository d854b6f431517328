/* The stored counts of the rows that each model has predicted, by period. The counts are opaque bytes here.
 */
#pragma once

#include "core/store/versions.h"

/* In seconds. */
typedef struct {
    int64_t length, start;
} drift_period;

typedef status (*drift_record_visitor)(ctx *, span counts, void *argument);

/* Visits the model's periods of that length, from that start on. */
status drift_records_read(ctx *, database *, int64_t model, drift_period from, drift_record_visitor,
                          void *argument);

/* Visits one period, if it is stored, as the transaction sees it. */
status drift_record_read(ctx *, transaction *, int64_t model, drift_period, drift_record_visitor,
                         void *argument);

/* Replaces one period. It does nothing if the model has been deleted. */
status drift_record_write(ctx *, transaction *, int64_t model, drift_period, span counts);

/* Deletes every model's periods of that length that start earlier. */
status drift_records_expire(ctx *, transaction *, drift_period before);

typedef struct {
    int64_t key;
    char id[ID_SIZE];
    bool promoted;
} version_state;

/* Appends a version_state for every version, in order of key. */
status version_states_read(ctx *, database *, buffer *out);
