/* A request's id, and its line in the log. */
#include <ctype.h>
#include <sys/random.h>

#include "api/routes.h"
#include "core/base/log.h"
#include "core/base/random.h"
#include "server/request.h"

static void make_up_id(char *id) {
    static _Thread_local rng ids;
    if (!ids.state && getrandom(&ids.state, sizeof ids.state, 0) < 0)
        ids.state = (uintptr_t)&ids;
    uint64_t bits = rng_next(&ids);
    for (size_t i = 0; i < 2 * sizeof bits; i++, bits >>= 4)
        id[i] = "0123456789abcdef"[bits & 15];
}

void request_choose_id(request *r) {
    const char *sent = r->exchange.header(&r->exchange, "X-Request-Id");
    if (!sent || !*sent)
        make_up_id(r->id);
    for (size_t i = 0; sent && sent[i] && i < MAX_REQUEST_ID; i++)
        r->id[i] = isalnum((unsigned char)sent[i]) || strchr("-.:/+=@", sent[i]) ? sent[i] : '_';
    reply_header(&r->exchange, "X-Request-Id", r->id);
}

static log_level level_of(const exchange *ex) {
    if (ex->code == 500 || ex->code == 507)
        return LOG_ERROR;
    return ex->code >= 400 || (ex->route && ex->route->scope == SCOPE_WRITE) ? LOG_INFO : LOG_DEBUG;
}

/* The query and the headers stay out of it, and so does a 4xx's message: they may hold secrets or data. */
void request_log(const request *r, double seconds) {
    const exchange *ex = &r->exchange;
    log_level level = level_of(ex);
    if (!log_enabled(level))
        return;
    char method[17], path[201], code[8], milliseconds[24], message[1024];
    text_format(method, sizeof method, "%s", ex->method);
    text_format(path, sizeof path, "%s", r->path);
    text_format(code, sizeof code, "%u", ex->code);
    text_format(milliseconds, sizeof milliseconds, "%.2f", 1e3 * seconds);
    text_format(message, sizeof message, "%s %s %s %s ms%s%s", method, path, code, milliseconds,
                level == LOG_ERROR ? ": " : "", level == LOG_ERROR ? ex->cx.error.message : "");
    log_field fields[] = {
        {"method", method},
        {"path", path},
        {"status", code, .is_number = true},
        {"duration_ms", milliseconds, .is_number = true},
        {"request_id", r->id, .in_text = true},
        {"subject", ex->changed, .in_text = true},
        {"owner", ex->caller && ex->caller->owner[0] ? ex->caller->owner : NULL, .in_text = true},
        {0},
    };
    log_event(level, fields, message);
}
