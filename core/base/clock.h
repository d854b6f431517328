#pragma once

#include <time.h>

enum { TIMESTAMP_SIZE = 32 };

/* Seconds from an arbitrary start; for durations and deadlines. */
static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The present moment in RFC 3339 form, in UTC, to the millisecond. */
const char *clock_timestamp(char out[static TIMESTAMP_SIZE]);
