#include "core/base/clock.h"

#include <stdio.h>

const char *clock_timestamp(char out[static TIMESTAMP_SIZE]) {
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(out, TIMESTAMP_SIZE, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(out + length, TIMESTAMP_SIZE - length, ".%03dZ", (int)(now.tv_nsec / 1000000));
    return out;
}
