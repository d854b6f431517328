/* The vectorised scanners of CSV text against plain ones that take a byte at a time. */
#include "core/base/random.h"
#include "core/io/cells/bytes.h"
#include "core/io/csv/csv_cursor.h"
#include "core/io/csv/plain_rows.h"
#include "tests/support/reading.h"

TEST(a_mask_has_a_bit_for_each_lane) {
    size_t wrong = 0;
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        bytes16 lanes;
        for (size_t lane = 0; lane < 16; lane++)
            lanes[lane] = (int8_t)(bits >> lane & 1 ? -1 : 0);
        wrong += bytes_mask(lanes) != bits;
    }
    ck_assert_uint_eq(wrong, 0);
}

/* Writes a random cell to `text`, and what it holds to `plain`. */
static void write_cell(rng *r, buffer *text, buffer *plain) {
    bool quoted = rng_below(r, 3) == 0;
    const char *letters = quoted ? "ab,;\"\n\r\t \xc3" : "ab1.\xc3";
    buffer_text(text, quoted ? "\"" : "");
    for (size_t size = rng_below(r, 8) ? 1 + rng_below(r, 6) : 1 + rng_below(r, 150); size; size--) {
        char c = letters[rng_below(r, strlen(letters))];
        buffer_text(text, c == '"' ? "\"" : "");
        buffer_char(text, c);
        buffer_char(plain, c);
    }
    buffer_text(text, quoted ? "\"" : "");
    buffer_char(plain, '|');
}

LOOP_TEST(the_cursor_finds_the_cells_that_were_written, 3) {
    static const char *const gaps[][2] = {{",", " , "}, {"\t", "\t"}, {" ", " \t  "}}, *const ends[] = {
                                                                                           "\n", "\r\n",
                                                                                           "\r"};
    enum { ROWS = 2000, WIDEST = 6 };
    rng r = {5};
    BUFFER(text, test_cx);
    BUFFER(written, test_cx);
    BUFFER(found, test_cx);
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t left = 1 + rng_below(&r, WIDEST); left; left--) {
            write_cell(&r, &text, &written);
            buffer_text(&text, left > 1 ? gaps[_i][rng_below(&r, 2)] : ends[rng_below(&r, COUNT_OF(ends))]);
        }
        buffer_char(&written, '/');
    }
    csv_cursor c = csv_cursor_at(text.data, text.data + text.size, gaps[_i][0][0]);
    cell cells[WIDEST];
    for (csv_row row; c.at < c.end && !csv_read_row(test_cx, &c, test_memory, cells, WIDEST, &row);) {
        for (size_t j = 0; j < MIN(row.count, WIDEST); j++)
            buffer_format(&found, "%.*s|", (int)cells[j].size, cells[j].data);
        buffer_char(&found, '/');
    }
    ck_assert(span_equal(buffer_span(&found), buffer_span(&written)));
}

/* Mostly plain rows of `width` cells, and then perhaps one byte changed. */
static void write_nearly_plain_rows(rng *r, size_t width, buffer *text) {
    static const char *const cells[] = {"a",   "1.5", "\xc3\xa9", "0123456789", "",
                                        "b c", "$5",  "\"\"",     "\"x, y\"",   "\"\r\n\""};
    size_t kinds = rng_below(r, 2) ? 4 : COUNT_OF(cells);
    const char *end = rng_below(r, 3) ? "\n" : "\r\n";
    for (size_t left = width * (1 + rng_below(r, 40)); left; left--)
        buffer_format(text, "%s%s", cells[rng_below(r, kinds)], left % width == 1 % width ? end : ",");
    text->size -= rng_below(r, 2) && text->size > 2 ? strlen(end) : 0;
    if (rng_below(r, 3))
        text->data[rng_below(r, text->size)] = "\" ,\n\r\t'="[rng_below(r, 8)];
}

static bool same_cell(cell a, cell b) {
    return span_equal(cell_text(a), cell_text(b)) && a.kind == b.kind && a.quoted == b.quoted;
}

/* `cut` may be NULL. */
static bool cursor_agrees(span text, size_t rows, size_t width, const cell *cut) {
    csv_cursor c = csv_cursor_at(text.data, text.data + text.size, ',');
    cell *cells = NEW(cell, width);
    csv_row row;
    for (size_t i = 0; i < rows; i++) {
        bool agrees = c.at < c.end && !csv_read_row(test_cx, &c, test_memory, cells, width, &row) &&
                      csv_row_content(row.text, ',') == ROW_DATA && (!cut || row.count == width);
        for (size_t j = 0; agrees && cut && j < width; j++)
            agrees = same_cell(cells[j], cut[i * width + j]);
        if (!agrees)
            return false;
    }
    return c.at == c.end;
}

LOOP_TEST(plain_rows_are_counted_and_cut_as_the_cursor_does, SIMD_AVX512 + 1) {
    enum { ROUNDS = 6000 };
    simd_in_use = MIN((simd_level)_i, simd_in_use);
    rng r = {6};
    size_t counted = 0, were_cut = 0, wrong = 0;
    for (int round = 0; round < ROUNDS; round++) {
        BUFFER(written, test_cx);
        size_t width = 1 + rng_below(&r, 9);
        write_nearly_plain_rows(&r, width, &written);
        span text = {memcpy(NEW(char, written.size), written.data, written.size), written.size};
        plain_count count;
        if (!plain_rows()->count(text, ',', &count))
            continue;
        cell *cells = NEW(cell, count.rows * width + PLAIN_SPARE_CELLS);
        bool is_cut = plain_rows()->cut(text, ',', count, width, cells);
        wrong += !cursor_agrees(text, count.rows, width, is_cut ? cells : NULL);
        counted++;
        were_cut += is_cut;
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(were_cut > ROUNDS / 4 && were_cut < counted && counted < ROUNDS);
}
