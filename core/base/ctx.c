#include "core/base/ctx.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/base/json/json.h"
#include "core/base/text/text.h"

enum { MAX_WARNINGS = 100 };

void ctx_record(ctx *cx, status code, const char *field, const char *format, ...) {
    failure error = {.code = code}; /* the arguments may point into cx->error */
    va_list arguments;
    va_start(arguments, format);
    text_vformat(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    text_format(error.field, sizeof error.field, "%s", field);
    error.never_fits = code == E_MEMORY && cx->budget &&
                       budget_never_fits(cx->budget, atomic_load(&account_current()->needed));
    cx->error = error;
}

status under_field(ctx *cx, const char *parent, status result) {
    if (result == E_INVALID || result == E_NOT_FOUND) {
        char field[sizeof cx->error.field];
        text_format(field, sizeof field, "%s%s%s", parent,
                    cx->error.field[0] && cx->error.field[0] != '[' ? "." : "", cx->error.field);
        memcpy(cx->error.field, field, sizeof field);
    }
    return result;
}

status under_item(ctx *cx, const char *list, size_t index, status result) {
    if (result == OK)
        return OK;
    char parent[sizeof cx->error.field];
    text_format(parent, sizeof parent, "%s[%zu]", list, index);
    return under_field(cx, parent, result);
}

status ctx_adopt(ctx *cx, const ctx *copy, status result) {
    if (result != OK)
        cx->error = copy->error;
    return result;
}

status fail_out_of_memory(ctx *cx, size_t bytes) {
    ctx_record(cx, E_MEMORY, "",
               "This needs %.4g MiB more, which does not fit the memory budget (%.0f of %.0f MiB in use). "
               "Use fewer rows or columns, or start fitd with a larger --memory.",
               (double)bytes / MIB, (double)budget_in_use(cx->budget) / MIB, (double)cx->budget->limit / MIB);
    cx->error.never_fits |=
        bytes > cx->budget->limit || budget_never_fits(cx->budget, account_held(account_current()) + bytes);
    return E_MEMORY;
}

void ctx_warn(ctx *cx, const char *code, const char *format, ...) {
    if (!cx->warnings)
        return;
    char message[sizeof cx->error.message];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(message, sizeof message, format, arguments);
    va_end(arguments);

    LOCK(&cx->warnings->lock);
    if (!cx->warnings->items)
        cx->warnings->items = cJSON_CreateArray();
    size_t count = 0;
    const cJSON *earlier;
    cJSON_ArrayForEach(earlier, cx->warnings->items) {
        if (++count == MAX_WARNINGS || text_equal(json_text(earlier, "message"), message))
            return;
    }
    cJSON *item = json_append(cx->warnings->items, cJSON_CreateObject());
    json_set_text(item, "code", code);
    json_set_text(item, "message", message);
}

bool ctx_takes_warnings(const ctx *cx) {
    if (!cx->warnings)
        return false;
    LOCK(&cx->warnings->lock);
    return cJSON_GetArraySize(cx->warnings->items) < MAX_WARNINGS;
}

cJSON *warnings_take(warning_list *list) {
    LOCK(&list->lock);
    cJSON *items = list->items ? list->items : cJSON_CreateArray();
    list->items = NULL;
    return items;
}

void warnings_free(warning_list *list) {
    cJSON_Delete(list->items);
    list->items = NULL;
}

static pthread_mutex_t pause_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t resumed = PTHREAD_COND_INITIALIZER;

void control_wait(const control *c) {
    LOCK(&pause_lock);
    while (atomic_load(&c->paused))
        pthread_cond_wait(&resumed, &pause_lock);
}

void control_set_paused(control *c, bool paused) {
    LOCK(&pause_lock);
    atomic_store(&c->paused, paused);
    if (!paused)
        pthread_cond_broadcast(&resumed);
}

void ctx_progress(const ctx *cx, double fraction) {
    if (!cx->control || cx->progress_span == 0)
        return;
    double reached = cx->progress_from + cx->progress_span * fmin(fmax(fraction, 0), 1);
    double shown = atomic_load(&cx->control->progress);
    while (reached > shown && !atomic_compare_exchange_weak(&cx->control->progress, &shown, reached)) {
    }
}

ctx ctx_stage(const ctx *cx, double from, double to) {
    ctx stage = *cx;
    stage.progress_from = cx->progress_from + cx->progress_span * from;
    stage.progress_span = cx->progress_span * (to - from);
    return stage;
}
