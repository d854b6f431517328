#include "core/base/log.h"

#include <stdio.h>

#include "core/base/clock.h"
#include "core/base/text.h"

const char *const log_level_names[] = {"debug", "info", "warning", "error", NULL};

static log_level lowest_logged = LOG_WARNING;

void log_set_level(log_level lowest) {
    lowest_logged = lowest;
}

bool log_enabled(log_level level) {
    return level >= lowest_logged;
}

void log_line(log_level level, const char *format, ...) {
    if (!log_enabled(level))
        return;
    char message[1536], now[TIMESTAMP_SIZE];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    fprintf(stderr, "%s %s %s\n", clock_timestamp(now), log_level_names[level], message);
}
