/* Numbers and dates against libc, and the stored form of tables. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/base/random.h"
#include "core/data/packing.h"
#include "core/data/table_codec.h"
#include "core/io/cells/decimal.h"
#include "core/io/cells/decimal_batch.h"
#include "tests/support/reading.h"

static bool same_bits(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

static size_t write_random_number(rng *r, char *out) {
    double value = ldexp(rng_uniform(r) - 0.5, (int)rng_below(r, 90) - 30);
    /* Doubles above 2^52 are whole, so n.5 lies exactly between two. */
    if (rng_below(r, 16) == 0)
        return (size_t)sprintf(out, "%llu.5%s", (1ULL << 52) + rng_below(r, 1ULL << 52),
                               rng_below(r, 2) ? "" : "01");
    size_t kind = rng_below(r, 3);
    int digits = (int)rng_below(r, 22);
    return (size_t)(kind == 0   ? sprintf(out, "%.*f", digits, value)
                    : kind == 1 ? sprintf(out, "%.*e", digits, value)
                                : sprintf(out, "%.*g", digits, value));
}

TEST(quick_numbers_are_rounded_as_strtod_rounds_them) {
    rng r = {1};
    size_t quick = 0;
    for (int i = 0; i < 200000; i++) {
        char line[128] = "9999999999999999", *text = line + rng_below(&r, 17), *end;
        size_t size = write_random_number(&r, text);
        if (i % 4 == 0)
            text[rng_below(&r, size)] = "-+.e0 ,/:\xb0"[rng_below(&r, 10)];
        double value, expected = strtod(text, &end);
        if (decimal_read((span){text, size}, '.', span_of(line), &value) == NOT_PLAIN)
            continue;
        quick++;
        if (*end || !same_bits(value, expected))
            ck_abort_msg("%s was read as %.17g", text, value);
    }
    ck_assert_uint_gt(quick, 70000);
}

static cell write_random_cell(rng *r, char *out) {
    size_t size = rng_below(r, 12);
    for (size_t k = 0; k < size; k++) {
        const char *choices = rng_below(r, 6) ? "00123456789" : k ? "..,,-/:e \xb0" : "---.+";
        out[k] = choices[rng_below(r, strlen(choices))];
    }
    return (cell){out, (uint32_t)size, rng_below(r, 2) ? CELL_TEXT : CELL_LITERAL};
}

LOOP_TEST(a_batch_reads_just_the_short_numbers_and_as_single_cells_are_read, SIMD_AVX512 + 1) {
    simd_in_use = MIN((simd_level)_i, simd_supported());
    rng r = {4};
    for (int round = 0; round < 3000; round++) {
        char text[12 * DECIMAL_BATCH];
        cell cells[DECIMAL_BATCH];
        double values[DECIMAL_BATCH], expected;
        decimal_batch b = {cells, 1, 1 + rng_below(&r, DECIMAL_BATCH), {text}, ".,"[round % 2], round % 3};
        for (size_t i = 0; i < b.count; b.within.size += cells[i++].size)
            cells[i] = write_random_cell(&r, text + b.within.size);
        uint64_t unread = decimal_batches()->read(&b, values);
        for (size_t i = 0; i < b.count; i++) {
            cell c = cells[i];
            int decimals = decimal_read(cell_text(c), b.mark, b.within, &expected);
            bool due = decimals != NOT_PLAIN && c.data >= text + 8 && c.size - (c.data[0] == '-') <= 8 &&
                       (b.settled || !decimals || c.kind == CELL_LITERAL);
            if (due == (unread >> i & 1) || (due && !same_bits(values[i], expected)))
                ck_abort_msg("\"%.*s\" was read as %.17g", (int)c.size, c.data, values[i]);
        }
    }
}

TEST(dates_agree_with_libc) {
    static const char *const formats[] = {"%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M:%S",
                                          "%A, %B %d, %Y %I:%M:%S %p", "%d-%b-%Y %T +0000"};
    rng r = {2};
    for (int i = 0; i < 20000; i++) {
        time_t seconds = (time_t)rng_below(&r, 30000000000) - 15000000000;
        char text[80];
        double value;
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        strftime(text, sizeof text, formats[i % 4], gmtime_r(&seconds, &(struct tm){0}));
        if (!read_date(span_of(text), NOTATION_DAY_FIRST, &value) || value != (double)seconds)
            ck_abort_msg("%s was misread", text);
    }
}

enum { MOST_RECORDS = 32 };

static status put_record(ctx *cx, const void *context, size_t record, span bytes) {
    ((span *)context)[record] = (span){TRY_COPY(cx, test_memory, char, bytes.data, bytes.size), bytes.size};
    return OK;
}

static status get_record(ctx *cx, const void *context, size_t record, buffer *bytes) {
    buffer_add(bytes, ((const span *)context)[record].data, ((const span *)context)[record].size);
    return buffer_status(cx, bytes);
}

static const table *saved_and_loaded(const table *t, size_t *bytes) {
    span *records = NEW(span, MOST_RECORDS);
    record_io io = {put_record, get_record, records};
    table *loaded = NEW(table, 1);
    MUST(table_save(test_cx, t, &io));
    MUST(table_load(test_cx, &io, test_memory, loaded));
    for (size_t i = *bytes = 0; i < MOST_RECORDS; i++)
        *bytes += records[i].size;
    return loaded;
}

LOOP_TEST(packing_keeps_every_bit, 3) {
    static const double edges[] = {NAN,      -0.0,     126,        127,         -127,        -128,
                                   32766,    -32767,   -32768,     8388606,     8388607,     -8388606,
                                   -8388607, -8388608, 2147483644, -2147483647, -2147483648, 0.1 + 0.2,
                                   1e-9,     1e300,    INFINITY};
    enum { ROWS = 3000 };
    simd_in_use = MIN((simd_level)_i, simd_supported());
    table t = {.rows = ROWS, .count = 2 * COUNT_OF(edges), .columns = NEW(column, 2 * COUNT_OF(edges))};
    for (size_t j = 0; j < t.count; j++) {
        double *values = NEW(double, ROWS);
        for (size_t i = 0; i < ROWS; i++)
            values[i] = i % 97 == 40 ? edges[j / 2] : ((double)(i % 200) - 100) / (j % 2 ? 100 : 1);
        t.columns[j] = (column){.name = format("c%zu", j), .values = values};
    }
    size_t bytes, changed = 0;
    const table *loaded = saved_and_loaded(&t, &bytes);
    for (size_t j = 0; j < t.count; j++)
        for (size_t i = 0; i < ROWS; i++)
            changed += !same_bits(t.columns[j].values[i], loaded->columns[j].values[i]);
    ck_assert_uint_eq(changed, 0);
    t.count = 4;
    saved_and_loaded(&t, &bytes);
    ck_assert_uint_lt(bytes, 4 * ROWS + 1000);
}

TEST(many_levels_and_sparse_columns_come_back) {
    BUFFER(text, test_cx);
    buffer_text(&text, "id,few\n");
    for (int i = 0; i < 40000; i++)
        buffer_format(&text, "a long shared beginning é%d,%c\n", i * 7919 % 40000, 'a' + i % 3);
    const table *tables[] = {must_read("na=b", buffer_string(&text)),
                             must_read("", "1 1:0.5 9:3\n0\n1 4:1e-30\n")};
    size_t bytes;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        ck_assert(text_equal(table_text(saved_and_loaded(tables[i], &bytes)), table_text(tables[i])));
    const table *loaded = saved_and_loaded(tables[0], &bytes);
    ck_assert_str_eq(loaded->form.na, "b");
    ck_assert_uint_eq(dictionary_find(&loaded->columns[0].levels, span_of("a long shared beginning é10")), 2);
}

TEST(a_date_is_written_as_the_c_library_would) {
    const column dates = {.type = COLUMN_DATE};
    char scratch[CELL_TEXT_SIZE], expected[CELL_TEXT_SIZE];
    size_t wrong = 0;
    for (time_t second = -62167219200 + 1; second < 253402300800; second += 29 * 86400 + 3602) {
        strftime(expected, sizeof expected, "%04Y-%m-%dT%T", gmtime_r(&second, &(struct tm){0}));
        wrong += !span_is(column_text(&dates, (double)second, scratch), expected);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_str_eq(column_text(&dates, -86400, scratch).data, "1969-12-31");
    ck_assert_str_eq(column_text(&dates, -0.25, scratch).data, "1969-12-31T23:59:59.750");
    ck_assert_str_eq(column_text(&dates, 951782400.000125, scratch).data, "2000-02-29T00:00:00.000125");
}
