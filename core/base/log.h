/* One line an event, on standard error. Users' text cannot break a line or drive a terminal. */
#pragma once

#include "core/base/common.h"

typedef enum { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR } log_level;

/* NULL-terminated, in the order of log_level. */
extern const char *const log_level_names[];

/* Call before any thread starts. */
void log_set_level(log_level lowest);

bool log_enabled(log_level);
void log_line(log_level, const char *format, ...) PRINTF_LIKE(2);
