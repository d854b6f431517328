#include "core/base/log.h"

#include <stdio.h>

#include "core/base/clock.h"
#include "core/base/json/json.h"

enum { MESSAGE_SIZE = 1536 };

const char *const log_level_names[] = {"debug", "info", "warning", "error", NULL};
const char *const log_format_names[] = {"text", "json", NULL};

static log_level lowest_logged = LOG_WARNING;
static log_format chosen_format = LOG_TEXT;

void log_set_level(log_level lowest) {
    lowest_logged = lowest;
}

void log_set_format(log_format format) {
    chosen_format = format;
}

bool log_enabled(log_level level) {
    return level >= lowest_logged;
}

static void write_value(buffer *line, const char *text) {
    char clean[MESSAGE_SIZE];
    text_format(clean, sizeof clean, "%s", text);
    for (unsigned char *c = (unsigned char *)clean; *c; c++) {
        if (c[0] == 0xc2 && c[1] < 0xa0) /* U+0080 to U+009F are controls too */
            c[0] = c[1] = '?';
        if (*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    if (chosen_format == LOG_JSON)
        json_write_text(line, span_of(clean));
    else
        buffer_text(line, clean);
}

static void write_field(buffer *line, const log_field *field) {
    if (!field->text || (chosen_format == LOG_TEXT && !field->in_text))
        return;
    buffer_format(line, chosen_format == LOG_JSON ? ",\"%s\":" : " %s=", field->name);
    if (field->is_number)
        buffer_text(line, field->text);
    else
        write_value(line, field->text);
}

void log_event(log_level level, const log_field *fields, const char *message) {
    if (!log_enabled(level))
        return;
    budget own = {.limit = MIB}; /* running out of the shared one is worth logging too */
    CLEANUP(buffer_free) buffer line = {.budget = &own};
    buffer_format(&line,
                  chosen_format == LOG_JSON ? "{\"time\":\"%s\",\"level\":\"%s\",\"message\":" : "%s %s ",
                  clock_timestamp((char[TIMESTAMP_SIZE]){0}), log_level_names[level]);
    write_value(&line, message);
    for (; fields->name; fields++)
        write_field(&line, fields);
    buffer_text(&line, chosen_format == LOG_JSON ? "}\n" : "\n");
    fputs(buffer_string(&line), stderr);
}

void log_line(log_level level, const char *format, ...) {
    if (!log_enabled(level))
        return;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    log_event(level, &(log_field){0}, message);
}
