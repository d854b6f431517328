#include "core/steps/date_parts.h"

#include "core/data/calendar.h"
#include "core/math/kernels.h"

static const char *const part_names[] = {"year",    "quarter", "month",  "day",    "dayofyear",
                                         "weekday", "hour",    "minute", "second", NULL};

enum { ALL_PARTS = (1 << PART_COUNT) - 1, USUAL_PARTS = ALL_PARTS & ~(1 << PART_QUARTER | 1 << PART_SECOND) };

typedef struct {
    param_value parts;
    double min_cycles;
    bool drop;
} date_params;

static const param_spec specs[] = {
    {MIXED(date_params, parts, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "Any of year, quarter, month, day, dayofyear, weekday (Monday is 0), hour, minute and second. By "
            "default all but quarter and second, and only those that vary among the training rows."},
    {REAL(date_params, min_cycles, 0), .range = BETWEEN(0, 1000),
     .doc = "Without `parts`, also leave out a part unless the training rows span its cycle this many times. "
            "Within one cycle, a part cannot be told from a trend."},
    {FLAG(date_params, drop, false), .doc = "Remove the date itself, unless it gives no part."},
    {0},
};

static status read_parts(ctx *cx, const date_params *p, unsigned *parts) {
    *parts = 0;
    const cJSON *name;
    cJSON_ArrayForEach(name, p->parts.json) {
        date_part part = PART_YEAR;
        while (part < PART_COUNT && !text_same_name(part_names[part], name->valuestring))
            part++;
        if (part == PART_COUNT)
            return fail_at(cx, "parts",
                           "\"%.80s\" is not a part of a date. Choose from year, quarter, month, day, "
                           "dayofyear, weekday, hour, minute and second.",
                           name->valuestring);
        *parts |= 1U << part;
    }
    return OK;
}

static status check(ctx *cx, const void *params) {
    return read_parts(cx, params, &(unsigned){0});
}

/* False for a gap. */
static inline bool split_date(const column *c, double utc, uint32_t parts[static PART_COUNT]) {
    if (!calendar_covers(utc + c->zone.offset))
        return false;
    calendar_time t = calendar_time_of(utc + c->zone.offset);
    parts[PART_YEAR] = t.year;
    parts[PART_QUARTER] = (t.month + 2) / 3;
    parts[PART_MONTH] = t.month;
    parts[PART_DAY] = t.day;
    parts[PART_DAY_OF_YEAR] = t.day_of_year;
    parts[PART_WEEKDAY] = t.weekday;
    parts[PART_HOUR] = t.second_of_day / 3600;
    parts[PART_MINUTE] = t.second_of_day / 60 % 60;
    parts[PART_SECOND] = t.second_of_day % 60;
    return true;
}

static unsigned varying_parts(const column *c, size_t rows) {
    uint32_t first[PART_COUNT] = {0}, parts[PART_COUNT];
    size_t row = 0;
    while (row < rows && !split_date(c, c->values[row], first))
        row++;
    unsigned varying = 0;
    for (; row < rows && (varying & USUAL_PARTS) != USUAL_PARTS; row++)
        if (split_date(c, c->values[row], parts))
            for (date_part part = PART_YEAR; part < PART_COUNT; part++)
                varying |= (unsigned)(parts[part] != first[part]) << part;
    return varying;
}

static unsigned repeating_parts(const column *c, size_t rows, double min_cycles) {
    static const double cycle_days[PART_COUNT] = {
        [PART_QUARTER] = 365, [PART_MONTH] = 365, [PART_DAY] = 31,          [PART_DAY_OF_YEAR] = 365,
        [PART_WEEKDAY] = 7,   [PART_HOUR] = 1,    [PART_MINUTE] = 1.0 / 24, [PART_SECOND] = 1.0 / 1440};
    value_summary dates = kernels()->summarize(c->values, NULL, rows);
    unsigned repeating = 0;
    for (date_part part = PART_YEAR; part < PART_COUNT; part++)
        repeating |= (unsigned)(dates.max - dates.min >= min_cycles * cycle_days[part] * SECONDS_IN_A_DAY)
                     << part;
    return repeating;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const date_params *p = params;
    date_splitter *s = state;
    TRY(read_parts(cx, p, &s->parts));
    if (!param_is_set(p->parts))
        s->parts = USUAL_PARTS & varying_parts(step_column(in, 0), in->table->rows) &
                   repeating_parts(step_column(in, 0), in->table->rows, p->min_cycles);
    s->drop = p->drop && s->parts;
    return OK;
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    const date_splitter *s = state;
    *out = (step_output){TRY_NEW(cx, keep, column, PART_COUNT), .keeps_input = !s->drop};
    for (date_part part = PART_YEAR; part < PART_COUNT; part++)
        if (s->parts >> part & 1)
            TRY(arena_format(cx, keep, &out->columns[out->count++].name, "%s_%s", step_column(in, 0)->name,
                             part_names[part]));
    return OK;
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const date_splitter *s = state;
    date_part wanted[PART_COUNT];
    double *out[PART_COUNT];
    size_t count = 0;
    for (date_part part = PART_YEAR; part < PART_COUNT; part++) {
        if (s->parts >> part & 1) {
            out[count] = block_output(b, count);
            wanted[count++] = part;
        }
    }
    const double *dates = block_input(b, 0);
    for (size_t i = 0; i < b->rows; i++) {
        uint32_t parts[PART_COUNT];
        bool present = split_date(step_column(&b->in, 0), dates[i], parts);
        for (size_t k = 0; k < count; k++)
            out[k][i] = present ? (double)parts[wanted[k]] : NAN;
    }
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    date_splitter *s = state;
    TRY(archive_whole(ar, &s->parts, ALL_PARTS));
    return archive_flag(ar, &s->drop);
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const date_splitter *s = state;
    cJSON *names = json_set(fitted, "parts", cJSON_CreateArray());
    for (date_part part = PART_YEAR; part < PART_COUNT; part++)
        if (s->parts >> part & 1)
            json_append(names, cJSON_CreateString(part_names[part]));
    json_set_number(fitted, "utc_offset", step_column(in, 0)->zone.offset);
    return OK;
}

const step date_parts_step = {
    .name = "DateParts",
    .summary = "Adds a date's calendar and clock parts beside it: day_year, day_month, day_weekday, day_hour "
               "and so on for a column named day.",
    .differences =
        "scikit-learn has no such step; the parts are those of pandas' .dt. They are in the offset "
        "from UTC that training's times had, or the lowest if they had several.",
    .takes = DATES,
    .accepts = DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(date_params),
    .state_size = sizeof(date_splitter),
    .check = check,
    .fit = fit,
    .outputs = outputs,
    .apply = apply,
    .persist = persist,
    .describe = describe,
};
