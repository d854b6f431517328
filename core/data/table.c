#include "core/data/table.h"

#include <stdlib.h>

#include "core/base/json/json.h"
#include "core/data/calendar.h"

const char *const column_type_names[] = {"number", "category", "date", "sparse", NULL};

status table_index(ctx *cx, table *t, arena *keep) {
    SCRATCH(tmp, cx);
    span *names = TRY_RAW(cx, tmp, span, t->count);
    uint32_t *ids = TRY_RAW(cx, tmp, uint32_t, t->count);
    for (size_t j = 0; j < t->count; j++)
        names[j] = span_of(t->columns[j].name);
    t->names = (dictionary){0};
    TRY(dictionary_reserve(cx, &t->names, keep, t->count));
    TRY(dictionary_add_all(cx, &t->names, keep, names, t->count, ids));
    for (size_t j = 0; j < t->count; j++)
        if (ids[j] != j)
            return fail(cx, E_INVALID, "Columns %u and %zu are both named \"%.80s\"; rename one.", ids[j] + 1,
                        j + 1, t->columns[j].name);
    return dictionary_index_case(cx, &t->names, keep);
}

status table_find(ctx *cx, const table *t, const char *name, const char *field, const column **out) {
    uint32_t position = dictionary_match(&t->names, span_of(name));
    if (position == NOT_FOUND) {
        suggestion nearest = {.typed = name};
        return fail_at(cx, field, "There is no column \"%.80s\".%s", name,
                       dictionary_hint(&t->names, &nearest));
    }
    *out = &t->columns[position];
    return OK;
}

status table_allocate_values(ctx *cx, size_t rows, size_t count, arena *keep, double **values,
                             size_t *stride) {
    /* An odd number of cache lines apart, so that the same row of many columns does not share a cache set. */
    enum { LINE = 8 };
    *stride = rows < 8 * LINE ? rows : (divide_up(rows, LINE) | 1) * LINE;
    *values = TRY_RAW(cx, keep, double, size_product(*stride, count));
    return OK;
}

/* Writes `count` digits and then `after`. */
static inline char *write_digits(char *out, uint32_t value, size_t count, char after) {
#pragma GCC unroll 6
    for (size_t i = count; i-- > 0; value /= 10)
        out[i] = (char)('0' + value % 10);
    out[count] = after;
    return out + count + 1;
}

static char *write_day(char *out, calendar_time t) {
    return write_digits(write_digits(write_digits(out, t.year, 4, '-'), t.month, 2, '-'), t.day, 2, 'T');
}

static char *write_offset(char *out, int32_t offset) {
    uint32_t minutes = (uint32_t)abs(offset) / 60;
    *out++ = (char)(offset > 0 ? '+' : offset < 0 ? '-' : 'Z');
    return offset ? write_digits(write_digits(out, minutes / 60, 2, ':'), minutes % 60, 2, 0) - 1 : out;
}

/* Times that came with offsets keep one, since a model may read a bare time in another zone. */
static span date_text(double utc, time_zone zone, char *scratch) {
    int32_t offset = zone.use == OFFSETS_ALIKE ? zone.offset : 0;
    double seconds = utc + offset;
    if (!calendar_covers(seconds)) /* a bin's edge or an imported model's range can be any number */
        return span_of(number_string(scratch, utc));
    calendar_time time = calendar_time_of(seconds);
    uint32_t in_day = time.second_of_day;
    uint32_t microseconds = (uint32_t)fmin(rint((seconds - floor(seconds)) * 1e6), 999999);
    char *out = write_day(scratch, time);
    if (in_day || microseconds || zone_is_written(zone)) {
        out = write_digits(out, in_day / 3600, 2, ':');
        out = write_digits(out, in_day / 60 % 60, 2, ':');
        out = write_digits(out, in_day % 60, 2, '.');
    }
    if (microseconds)
        out = microseconds % 1000 ? write_digits(out, microseconds, 6, 0)
                                  : write_digits(out, microseconds / 1000, 3, 0);
    out = zone_is_written(zone) ? write_offset(out - 1, offset) : out - 1;
    *out = '\0';
    return (span){scratch, (size_t)(out - scratch)};
}

span column_text(const column *c, double value, char scratch[static CELL_TEXT_SIZE]) {
    if (isnan(value))
        return span_of("");
    if (c->type == COLUMN_CATEGORY)
        return c->levels.texts[(size_t)value];
    return c->type == COLUMN_DATE ? date_text(value, c->zone, scratch)
                                  : span_of(number_string(scratch, value));
}

/* {"index": value} of the entries that are not zero. */
static void write_sparse_row(buffer *out, const column *c, size_t row) {
    const sparse_matrix *m = &c->sparse;
    unsigned first = c->notation == NOTATION_ONE_BASED;
    buffer_char(out, '{');
    for (size_t at = m->starts[row]; at < m->starts[row + 1]; at++) {
        buffer_format(out, "%s\"%u\":", at > m->starts[row] ? "," : "", m->indices[at] + first);
        json_write_number(out, m->values[at]);
    }
    buffer_char(out, '}');
}

void column_write_json(buffer *out, const column *c, size_t row) {
    char scratch[CELL_TEXT_SIZE];
    if (c->type == COLUMN_SPARSE)
        write_sparse_row(out, c, row);
    else if (c->type == COLUMN_NUMBER || isnan(c->values[row]))
        json_write_number(out, c->values[row]);
    else
        json_write_text(out, column_text(c, c->values[row], scratch));
}

void table_write_names(buffer *out, const table *t) {
    buffer_char(out, '[');
    for (size_t j = 0; j < t->count; j++) {
        buffer_text(out, j ? "," : "");
        json_write_text(out, span_of(t->columns[j].name));
    }
    buffer_char(out, ']');
}

cJSON *table_describe_columns(const table *t) {
    cJSON *list = cJSON_CreateArray();
    const cJSON *sources = t->sources ? t->sources->child : NULL;
    for (const column *c = t->columns; c < t->columns + t->count; c++) {
        cJSON *item = json_append(list, cJSON_CreateObject());
        json_set_text(item, "name", c->name);
        json_set_text(item, "type", column_type_names[c->type]);
        json_set_count(item, "missing", c->missing);
        if (c->type == COLUMN_SPARSE)
            json_set_count(item, "width", c->sparse.width);
        if (sources && sources->child)
            json_set(item, "sources", cJSON_Duplicate(sources, true));
        sources = sources ? sources->next : NULL;
    }
    return list;
}
