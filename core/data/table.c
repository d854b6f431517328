#include "core/data/table.h"

#include <time.h>

#include "core/base/json.h"

const char *const column_type_names[] = {"number", "category", "date", "sparse", NULL};

status table_index(ctx *cx, table *t, arena *keep) {
    t->names = (dictionary){0};
    for (size_t j = 0; j < t->count; j++) {
        uint32_t id;
        TRY(dictionary_add(cx, &t->names, keep, span_of(t->columns[j].name), &id));
        if (id != j)
            return fail(cx, E_INVALID, "Columns %u and %zu are both named \"%.80s\"; rename one.", id + 1,
                        j + 1, t->columns[j].name);
    }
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

static span date_text(double seconds, char *scratch) {
    enum { DAY = 86400 };
    /* A bin's edge or an imported model's range can be any number. */
    if (!(fabs(seconds) < 1e16))
        return span_of(number_string(scratch, seconds));
    time_t whole = (time_t)floor(seconds);
    long microseconds = MIN(lround((seconds - (double)whole) * 1e6), 999999);
    struct tm parts;
    gmtime_r(&whole, &parts);
    size_t size = strftime(scratch, CELL_TEXT_SIZE,
                           whole % DAY || microseconds ? "%04Y-%m-%dT%T" : "%04Y-%m-%d", &parts);
    if (microseconds % 1000)
        text_format(scratch + size, CELL_TEXT_SIZE - size, ".%06ld", microseconds);
    else if (microseconds)
        text_format(scratch + size, CELL_TEXT_SIZE - size, ".%03ld", microseconds / 1000);
    return span_of(scratch);
}

span column_text(const column *c, double value, char scratch[static CELL_TEXT_SIZE]) {
    if (isnan(value))
        return span_of("");
    if (c->type == COLUMN_CATEGORY)
        return c->levels.texts[(size_t)value];
    return c->type == COLUMN_DATE ? date_text(value, scratch) : span_of(number_string(scratch, value));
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
