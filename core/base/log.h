/* One line an event, on standard error. Users' text cannot break a line or drive a terminal. */
#pragma once

#include "core/base/common.h"

typedef enum { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR } log_level;
typedef enum { LOG_TEXT, LOG_JSON } log_format;

/* NULL-terminated, in the order of their enums. */
extern const char *const log_level_names[], *const log_format_names[];

/* Call before any thread starts. */
void log_set_level(log_level lowest);
void log_set_format(log_format);

bool log_enabled(log_level);
void log_line(log_level, const char *format, ...) PRINTF_LIKE(2);

/* A member of a JSON line. One with no text is left out. */
typedef struct {
    const char *name, *text;
    bool is_number;
    bool in_text; /* the message does not say it, so a text line adds name=text */
} log_field;

/* `fields` ends with {0}. */
void log_event(log_level, const log_field *fields, const char *message);
