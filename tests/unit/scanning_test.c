/* The vectorised scanners of CSV text against plain ones that take a byte at a time. */
#include "core/base/random.h"
#include "core/io/cells/bytes.h"
#include "core/io/csv/csv_cursor.h"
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

/* 0 if the text has a quote, or a line that does not start with data. */
static size_t count_rows_plainly(span text) {
    size_t rows = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i], before = (char)(i ? text.data[i - 1] : '\n');
        bool starts_line = before == '\n' || (before == '\r' && c != '\n');
        if (c == '"' || (starts_line && strchr(" ,\r\n", c)))
            return 0;
        rows += starts_line;
    }
    return rows;
}

TEST(the_quick_count_of_rows_agrees_with_a_plain_one) {
    static const char *const pieces[] = {"a", "1,", "\xc3\xa9", "b\n", "c\r\n", "d\r"};
    rng r = {6};
    size_t counted = 0, wrong = 0;
    for (int round = 0; round < 600; round++) {
        BUFFER(text, test_cx);
        for (size_t left = 1 + rng_below(&r, round % 2 ? 40 : 4000); left; left--)
            buffer_text(&text, pieces[rng_below(&r, COUNT_OF(pieces))]);
        text.data[rng_below(&r, text.size)] = "\" ,\nx"[rng_below(&r, 5)];
        size_t rows;
        bool plain = csv_count_plain_rows(buffer_span(&text), ',', &rows);
        counted += plain;
        wrong += (plain ? rows : 0) != count_rows_plainly(buffer_span(&text));
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(counted > 100 && counted < 500);
}
