/* What must hold of any table that a reader accepts. */
#include <stdlib.h>

#include "core/data/table_codec.h"
#include "core/io/csv/csv_write.h"
#include "core/io/read.h"
#include "tests/fuzz/harness.h"

enum { MOST_RECORDS = 4096 };

static void check_sparse(const sparse_matrix *m, size_t rows) {
    REQUIRE(m->rows == rows && m->starts[0] == 0 && m->width <= MAX_SPARSE_WIDTH);
    for (size_t row = 0; row < rows; row++)
        for (size_t at = m->starts[row]; at < m->starts[row + 1]; at++) {
            REQUIRE(m->indices[at] < m->width && isfinite(m->values[at]));
            REQUIRE(at == m->starts[row] || m->indices[at - 1] < m->indices[at]);
        }
}

static void check_dense(const column *c, size_t rows) {
    size_t missing = 0;
    for (size_t row = 0; row < rows; row++) {
        double value = c->values[row];
        missing += isnan(value) != 0;
        REQUIRE(!isinf(value));
        if (c->type == COLUMN_CATEGORY && !isnan(value))
            REQUIRE(number_is_whole(value) && value >= 0 && value < (double)c->levels.count);
    }
    REQUIRE(missing == c->missing);
    for (size_t level = 0; level < c->levels.count; level++) {
        REQUIRE(text_valid_length(c->levels.texts[level]) == c->levels.texts[level].size);
        REQUIRE(!level ||
                strcmp(dictionary_text(&c->levels, level - 1), dictionary_text(&c->levels, level)) < 0);
    }
}

static status put_record(ctx *cx, const void *context, size_t record, span bytes) {
    if (record >= MOST_RECORDS)
        return fail(cx, E_TOO_LARGE, "The fuzzer has no room for more records.");
    ((span *)context)[record] = (span){TRY_COPY(cx, fuzz_memory, char, bytes.data, bytes.size), bytes.size};
    return OK;
}

static status get_record(ctx *cx, const void *context, size_t record, buffer *bytes) {
    const span *stored = (const span *)context + record;
    buffer_add(bytes, stored->data, stored->size);
    return buffer_status(cx, bytes);
}

static void write_csv(const table *t, buffer *out) {
    csv_write_header(out, t);
    for (size_t row = 0; row < t->rows; row++)
        csv_write_row(out, t, row);
}

static void check_storing(const table *t) {
    static span records[MOST_RECORDS];
    record_io io = {put_record, get_record, records};
    if (!succeeds(fuzz_cx, table_save(fuzz_cx, t, &io)))
        return;
    SCRATCH(tmp, roomy_cx);
    table loaded;
    MUST(table_load(roomy_cx, &io, tmp, &loaded));
    BUFFER(before, roomy_cx);
    BUFFER(after, roomy_cx);
    write_csv(t, &before);
    write_csv(&loaded, &after);
    REQUIRE(span_equal(buffer_span(&before), buffer_span(&after)));
    REQUIRE(text_valid_length(buffer_span(&after)) == after.size);
}

static void check_table(const table *t) {
    REQUIRE(t->rows > 0 && t->count > 0 && t->names.count == t->count);
    for (const column *c = t->columns; c < t->columns + t->count; c++) {
        if (c->type == COLUMN_SPARSE)
            check_sparse(&c->sparse, t->rows);
        else
            check_dense(c, t->rows);
    }
    check_storing(t);
}

static status upload(message m, table *out) {
    JSON_OWNED *typed = cJSON_CreateObject();
    const cJSON *item;
    cJSON_ArrayForEach(item, m.options) {
        const param_spec *spec = params_find(read_params, item->string);
        if (spec)
            json_add(typed, item->string, param_from_text(spec, item->valuestring));
    }
    read_options options = {.types = json_text(m.options, "types")};
    TRY(params_parse(fuzz_cx, read_params, typed, fuzz_memory, &options));
    if (json_get(m.options, "like"))
        options.like = known_table(json_text(m.options, "like"));
    return table_read(fuzz_cx, m.body, &options, fuzz_memory, out);
}

void fuzz_table(span input, const char *format) {
    message m;
    table uploaded = {0};
    if (!message_from(input, &m))
        return;
    if (format)
        json_set_text(m.options, "format", format);
    if (succeeds(fuzz_cx, upload(m, &uploaded)))
        check_table(&uploaded);
    cJSON_DeleteItemFromObjectCaseSensitive(m.options, "types");
    cJSON_DeleteItemFromObjectCaseSensitive(m.options, "like");
    call_route(known_model(MIXED_MODEL), "/v1/models/m/predict", m);
    call_route(known_model(SPARSE_MODEL), "/v1/models/m/predict", m);
}
