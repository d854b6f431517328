#include "tests/support/reading.h"

read_options *options_of(const char *query) {
    read_options *options = NEW(read_options, 1);
    cJSON *given = parse("{}");
    span value, key;
    for (span rest = span_of(query);
         *query && span_split(&rest, '&', &value) && span_split(&value, '=', &key);) {
        const char *name = format("%.*s", SPAN_EXCERPT(key)), *text = format("%.*s", SPAN_EXCERPT(value));
        if (text_equal(name, "types"))
            options->types = text;
        else
            json_add(given, name, param_from_text(params_find(read_params, name), text));
    }
    MUST(params_parse(test_cx, read_params, given, test_memory, options));
    return options;
}

const table *must_read(const char *query, const char *text) {
    table *t = NEW(table, 1);
    MUST(table_read(test_cx, span_of(text), options_of(query), test_memory, t));
    return t;
}

const table *must_read_request(const table *like, const char *text) {
    read_options options = {.like = like, .predicting = true};
    row_source source;
    cJSON *others;
    table *t = NEW(table, 1);
    MUST(source_open(test_cx, span_of(text), &options, &like->names, test_memory, &source, &others));
    MUST(columns_read(test_cx, &source, test_memory, t));
    return t;
}

static void write_cell(buffer *out, const column *c, size_t row) {
    char scratch[CELL_TEXT_SIZE];
    if (c->type == COLUMN_SPARSE) {
        column_write_json(out, c, row);
        return;
    }
    span text = column_text(c, c->values[row], scratch);
    buffer_add(out, text.data, text.size);
}

const char *table_text(const table *t) {
    BUFFER(out, test_cx);
    for (size_t j = 0; j < t->count; j++)
        buffer_format(&out, "%s%s:%s", j ? "," : "", t->columns[j].name,
                      column_type_names[t->columns[j].type]);
    for (size_t row = 0; row < t->rows; row++) {
        for (size_t j = 0; j < t->count; j++) {
            buffer_char(&out, j ? '|' : ' ');
            write_cell(&out, &t->columns[j], row);
        }
    }
    return format("%s", buffer_string(&out));
}

const char *warning_codes(void) {
    JSON_OWNED *warnings = warnings_take(test_cx->warnings);
    const char *codes = "";
    const cJSON *item;
    cJSON_ArrayForEach(item, warnings)
        codes = format("%s%s%s", codes, *codes ? " " : "", json_text(item, "code"));
    return codes;
}
