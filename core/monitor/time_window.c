#include "core/monitor/time_window.h"

#include "core/io/cells/values.h"

static bool read_time(const char *text, double *seconds) {
    verdict read = read_date(span_trim(span_of(text)), NOTATION_DAY_FIRST, seconds);
    return read != UNREADABLE && !(read & (READ_AMBIGUOUS | READ_SHORT_YEAR | READ_MARKER));
}

/* In a query, a bare + before an offset arrives as a space. */
static bool read_time_with_lost_plus(const char *text, double *seconds) {
    char mended[64];
    text_format(mended, sizeof mended, "%s", text);
    char *space = strrchr(mended, ' ');
    if (space)
        *space = '+';
    return space && read_time(mended, seconds);
}

static status parse_time(ctx *cx, const char *name, const char *text, int64_t *ms) {
    double seconds;
    *ms = 0;
    if (!text)
        return OK;
    if (!read_time(text, &seconds) && !read_time_with_lost_plus(text, &seconds))
        return fail_at(cx, name,
                       "\"%.80s\" is not a time. Write it as in 2026-03-01 or 2026-03-01T12:00:00Z.", text);
    *ms = MAX(llround(seconds * 1000), 1); /* nothing was recorded before 1970, and 0 means no bound */
    return OK;
}

static status parse_since(ctx *cx, const param_value *value, arena *keep, void *field) {
    return parse_time(cx, "since", value->text, field);
}

static status parse_until(ctx *cx, const param_value *value, arena *keep, void *field) {
    return parse_time(cx, "until", value->text, field);
}

const param_spec time_window_params[] = {
    {"since", .offset = offsetof(time_window, since_ms), .forms = FORM_TEXT | FORM_NULL, .parse = parse_since,
     .doc =
         "On live: only predictions made from this date or time on. It is in UTC unless it has an offset."},
    {"until", .offset = offsetof(time_window, until_ms), .forms = FORM_TEXT | FORM_NULL, .parse = parse_until,
     .doc = "On live: only predictions made before this date or time."},
    {0},
};

status time_window_check(ctx *cx, time_window w, bool on_live) {
    if (!on_live && time_window_is_bounded(w))
        return fail_at(cx, "on", "since and until choose among live predictions. Add on=live.");
    return w.since_ms < time_window_end(w) ? OK : fail_at(cx, "until", "until must be later than since.");
}
