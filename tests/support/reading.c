#include "tests/support/reading.h"

#include "core/base/random.h"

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
    return must_read_bytes(query, span_of(text));
}

const table *must_read_bytes(const char *query, span file) {
    table *t = NEW(table, 1);
    MUST(table_read(test_cx, file, options_of(query), test_memory, t));
    return t;
}

const table *must_read_request(const table *like, const char *text) {
    return must_read_request_bytes(like, span_of(text));
}

const table *must_read_request_bytes(const table *like, span file) {
    read_options options = {.like = like, .predicting = true};
    row_source source;
    cJSON *others;
    table *t = NEW(table, 1);
    MUST(source_open(test_cx, file, &options, &like->names, test_memory, &source, &others));
    MUST(columns_read(test_cx, &source, test_memory, t));
    return t;
}

size_t count_refusals_of_damage(span file, size_t copies) {
    rng r = {file.size};
    size_t refusals = 0;
    for (size_t i = 0; i < copies; i++) {
        ctx cx = {.budget = test_cx->budget};
        SCRATCH(tmp, &cx);
        char *copy = copy_bytes(arena_allocate(&cx, tmp, file.size, false), file.data, file.size);
        for (size_t changes = 1 + rng_below(&r, 3); changes; changes--)
            copy[rng_below(&r, file.size)] =
                (char)(i % 2 ? (int)rng_below(&r, 256) : file.data[rng_below(&r, file.size)]);
        status read = table_read(&cx, (span){copy, file.size}, &(read_options){0}, tmp, &(table){0});
        bool explained = (read == E_INVALID || read == E_MALFORMED || read == E_TOO_LARGE) &&
                         strlen(cx.error.message) > 10;
        if (read != OK && !explained)
            ck_abort_msg("copy %zu gave %s: %s", i, status_name(read), cx.error.message);
        refusals += read != OK;
    }
    return refusals;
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
