/* The offsets from UTC that a date column's cells were written with. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Stored, so the order is fixed. */
typedef enum {
    OFFSETS_UNKNOWN, /* no cell was read, or the table was stored before offsets were */
    OFFSETS_ABSENT,  /* no cell had one, so all were read as UTC */
    OFFSETS_ALIKE,
    OFFSETS_VARIED,  /* every cell had one, as across a change to summer time */
    OFFSETS_PARTIAL, /* some cells had none, and were read as UTC */
} offset_use;

typedef struct {
    offset_use use;
    /* Seconds to add to a value to get the time on the writer's clock. Of varied offsets it is the lowest,
     * which is standard time. It is 0 unless every cell had an offset. */
    int32_t offset;
} time_zone;

static inline bool zone_is_written(time_zone zone) {
    return zone.use == OFFSETS_ALIKE || zone.use == OFFSETS_VARIED;
}

/* The zone of two sets of cells together. */
static inline time_zone zone_join(time_zone a, time_zone b) {
    if (!a.use || !b.use || (a.use == b.use && a.offset == b.offset))
        return a.use ? a : b;
    if (!zone_is_written(a) || !zone_is_written(b))
        return (time_zone){OFFSETS_PARTIAL};
    return (time_zone){OFFSETS_VARIED, a.offset < b.offset ? a.offset : b.offset};
}
