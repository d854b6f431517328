/* A table written as CSV reads back as itself. */
#include <stdlib.h>

#include "core/base/random.h"
#include "core/io/csv/csv_write.h"
#include "tests/support/reading.h"

static const char *hostile_text(rng *r) {
    static const char *const pieces[] = {"=",   "+",   "-", "@", "'", "'",  "\\\"", ",", ";",
                                         "\\t", "\\n", " ", "1", "a", "NA", "é",    "|"};
    const char *text = "";
    for (size_t count = 1 + rng_below(r, 4); count; count--)
        text = format("%s%s", text, pieces[rng_below(r, COUNT_OF(pieces))]);
    return text;
}

static const table *random_table(rng *r) {
    const char *offset = (const char *[]){"", "Z", "+09:00", "-03:30"}[rng_below(r, 4)];
    const char *rows = "[\"word\",0.5,null],[\"other\",1.5,null]";
    for (size_t count = 1 + rng_below(r, 6); count; count--)
        rows = format("%s,[\"%s\",%.3f,\"2024-02-%02zuT%02zu:00:00%s\"]", rows, hostile_text(r),
                      20 * rng_uniform(r) - 10, 1 + rng_below(r, 29), rng_below(r, 2) * 23, offset);
    return must_read("", format("{\"columns\":[\"%sx\",\"n\",\"at\"],\"rows\":[%s]}", hostile_text(r), rows));
}

/* Of the first cell of a line, as a spreadsheet sees it. */
static bool is_inert(const char *line) {
    line += *line == '"';
    char *end;
    bool is_number = strtod(line, &end) != 0 && *end == ',';
    return is_number || !strchr("=+-@\t\r\n", *line);
}

TEST(an_export_reads_back_as_the_same_table_and_holds_no_formula) {
    rng r = {13};
    for (int round = 0; round < 1500; round++) {
        const table *t = random_table(&r);
        BUFFER(csv, test_cx);
        csv_write_header(&csv, t);
        bool inert = is_inert(buffer_string(&csv));
        for (size_t row = 0; row < t->rows; row++) {
            size_t start = csv.size;
            csv_write_row(&csv, t, row);
            inert &= is_inert(buffer_string(&csv) + start);
        }
        const table *again = must_read("", buffer_string(&csv));
        if (!inert || !text_equal(table_text(again), table_text(t)))
            ck_abort_msg("%s\nwas written as\n%s\nand read as\n%s", table_text(t), buffer_string(&csv),
                         table_text(again));
    }
}
