/* Parquet files as pyarrow, pandas and polars write them (tests/fixtures/make_tables.py), and damaged ones.
 */
#include <lz4.h>
#include <stdlib.h>

#include "core/base/random.h"
#include "core/io/parquet/codecs.h"
#include "core/io/parquet/encodings.h"
#include "core/io/parquet/metadata.h"
#include "core/io/parquet/values.h"
#include "tests/support/reading.h"

static const char *const SALES[] = {"plain",     "gzip-pages", "zstd-v2-groups",
                                    "lz4-split", "delta-v2",   "int96-overflowing-dictionary",
                                    "pandas",    "polars"};

static span fixture(const char *name) {
    return read_file(format("tests/fixtures/tables/%s.parquet", name));
}

LOOP_TEST(parquet_reads_as_the_same_table_in_csv_does, COUNT_OF(SALES)) {
    const table *plain = must_read("", read_file("tests/fixtures/tables/sales.csv").data);
    span file = fixture(format("sales-%s", SALES[_i]));
    const table *t = must_read_bytes("", file);
    ck_assert(text_equal(table_text(t), table_text(plain)));
    for (size_t j = 0; j < t->count; j++)
        ck_assert_uint_eq(t->columns[j].missing, plain->columns[j].missing);
    ck_assert_str_eq(warning_codes(), "");
    ck_assert(text_equal(table_text(must_read_request_bytes(plain, file)), table_text(plain)));
}

LOOP_TEST(parquet_types_are_kept_and_nested_columns_are_named, 2) {
    const table *t = must_read_bytes("", fixture(_i ? "types" : "types-integer-decimals"));
    ck_assert_str_eq(
        table_text(t),
        "u32:number,id:category,long:category,f16:number,f32:number,cents:number,wide:number,"
        "key:category,day:date,ms:date,us:date,ns:date,utc:date,clock:category,uuid:category,"
        "digits:category,nothing:number "
        "4294967295|18446744073709551615|-9007199254740993|1.5|0.5|-0.07|-1.2345678901234567e+19|"
        "-10000000000000000000000000000000000000000|1900-03-01|2024-02-29T12:30:05.250|"
        "2024-02-29T12:30:05.250|2024-02-29T12:30:05.250|2024-02-29T12:30:05.250Z|09:05:00|"
        "00000000-0000-0000-0000-0000000000ff|2| "
        "0|7||-0.25||1234567.89|0.1|3||||||23:59:59.5||1|");
    ck_assert_uint_eq(t->columns[15].levels.count, 2);
    ASSERT_CONTAINS(json_string(test_cx->warnings->items), "\\\"tags\\\", \\\"point\\\"");
    ASSERT_CONTAINS(json_string(test_cx->warnings->items), "blob");
}

TEST(parquet_takes_the_options_that_change_types_and_gaps) {
    const table *t = must_read_bytes("types=u32:category,digits:number&na=1.5,7", fixture("types"));
    ASSERT_CONTAINS(table_text(t), "u32:category,");
    ASSERT_CONTAINS(table_text(t),
                    "digits:number,nothing:number 4294967295|18446744073709551615|-9007199254740993||");
    ASSERT_CONTAINS(table_text(t), " 0|||-0.25|");
    ck_assert_str_eq(table_text(must_read_bytes("na=inf", fixture("infinite"))), "ratio:number 0.5 ");
}

TEST(a_model_reads_parquet_columns_in_its_own_types_and_zone) {
    const table *like = must_read("types=U32:category", "U32,digits,us\n0,5,2024-01-01T00:00+09:00\n");
    ck_assert_str_eq(table_text(must_read_request_bytes(like, fixture("types"))),
                     "U32:category,digits:number,us:date 4294967295|2|2024-02-29T12:30:05.250+09:00 0|1|");
    ck_assert_str_eq(warning_codes(), "");
}

static status read_with_limit(span file, size_t most_unpacked) {
    return table_read(test_cx, file, &(read_options){.most_unpacked = most_unpacked}, test_memory,
                      &(table){0});
}

TEST(a_parquet_refusal_names_its_cause) {
    span file = fixture("sales-plain");
    MUST_FAIL(read_with_limit(fixture("infinite"), 0), E_INVALID, "row 2 has inf");
    MUST_FAIL(read_with_limit(fixture("brotli"), 0), E_INVALID, "Brotli");
    MUST_FAIL(read_with_limit(fixture("constant"), 0), E_TOO_LARGE, "20000000 rows");
    MUST_FAIL(read_with_limit(file, 1000), E_TOO_LARGE, "more than 1000 bytes");
    MUST_FAIL(read_with_limit((span){file.data, file.size - 1}, 0), E_MALFORMED, "cut short");
    ((char *)file.data)[200] ^= 1; /* only the page's checksum shows it */
    MUST_FAIL(read_with_limit(file, 0), E_MALFORMED, "column \"city\"");
}

TEST(thrift_nesting_is_limited) {
    char nested[2 * THRIFT_MAX_DEPTH + 3];
    for (size_t depth = THRIFT_MAX_DEPTH; depth <= THRIFT_MAX_DEPTH + 1; depth++) {
        memset(memset(nested, 0, sizeof nested), 0x1c, depth); /* field 1 is a struct */
        byte_reader r = {{nested, sizeof nested}};
        take_struct(&r);
        ck_assert_int_eq(r.broken, depth > THRIFT_MAX_DEPTH);
    }
}

TEST(bit_packed_values_agree_with_reading_a_bit_at_a_time) {
    rng r = {1};
    size_t wrong = 0;
    for (unsigned width = 0; width <= 32; width++) {
        size_t count = 1 + rng_below(&r, 200), size = divide_up(count * width, 8);
        char *bytes = NEW(char, size);
        uint32_t *values = NEW(uint32_t, count);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (char)rng_below(&r, 256);
        byte_reader reader = {{bytes, size}};
        take_bit_packed(&reader, width, count, values);
        for (size_t bit = 0; bit < count * width; bit++)
            values[bit / width] ^= (uint32_t)((uint8_t)bytes[bit / 8] >> bit % 8 & 1) << bit % width;
        for (size_t i = 0; i < count; i++)
            wrong += values[i] != 0 || reader.broken;
    }
    ck_assert_uint_eq(wrong, 0);
}

TEST(decimals_of_any_length_are_rounded_as_strtod_rounds_their_digits) {
    rng r = {2};
    size_t wrong = 0;
    for (int i = 0; i < 20000; i++) {
        char bytes[MAX_DECIMAL_BYTES], scratch[VALUE_TEXT_SIZE], text[2 * VALUE_TEXT_SIZE];
        span stored = {bytes, 1 + rng_below(&r, i % 4 ? 17 : MAX_DECIMAL_BYTES)};
        for (size_t k = 0; k < stored.size; k++)
            bytes[k] = (char)rng_below(&r, 256);
        parquet_column c = {
            .stored = STORED_BYTES, .meaning = MEANS_SIGNED, .scale = 1 + (unsigned)rng_below(&r, 22)};
        span digits = value_to_text(&c, stored, scratch);
        text_format(text, sizeof text, "%.*se-%u", (int)digits.size, digits.data, c.scale);
        double value;
        wrong += !values_to_numbers(&c, (stored_values){1, .spans = &stored}, &value) ||
                 value != strtod(text, NULL);
    }
    ck_assert_uint_eq(wrong, 0);
}

TEST(lz4_pages_are_read_with_hadoops_sizes_and_without) {
    static const char text[] = "abcabcabcabcabcabcabcabc";
    char packed[64] = {[3] = sizeof text}, out[2][sizeof text];
    size_t size = (size_t)LZ4_compress_default(text, packed + 8, sizeof text, sizeof packed - 8);
    packed[7] = (char)size;
    MUST(parquet_decompress(test_cx, CODEC_LZ4_HADOOP, (span){packed, size + 8}, out[0], sizeof text));
    MUST(parquet_decompress(test_cx, CODEC_LZ4_HADOOP, (span){packed + 8, size}, out[1], sizeof text));
    ck_assert(text_equal(out[0], text) && text_equal(out[1], text));
}

LOOP_TEST(a_damaged_parquet_file_is_read_or_refused_with_a_message, 3) {
    span file =
        fixture((const char *[]){"sales-delta-v2", "sales-zstd-v2-groups", "types-integer-decimals"}[_i]);
    ck_assert_uint_gt(count_refusals_of_damage(file, 700), 100);
}

TEST(a_count_of_row_groups_is_bounded_even_with_no_column_to_read) {
    /* A schema of the root alone, and the number -1 where the list of row groups belongs. */
    static const char file[] = "PAR1\x29\x1c\x00\x25\x01\x00\x06\x00\x00\x00PAR1";
    parquet_file found = {.limit = MIB};
    ck_assert_int_eq(parquet_read_metadata(test_cx, (span){file, sizeof file - 1}, NULL, test_memory, &found),
                     E_MALFORMED);
}
