/* Workbooks, ARFF, and the JSON of pandas and of other model servers' clients. */
#include <zip.h>

#include "tests/support/reading.h"

static span fixture(const char *name) {
    return read_file(format("tests/fixtures/tables/%s", name));
}

LOOP_TEST(a_table_from_pandas_is_the_same_in_each_format, 3) {
    const table *plain = must_read("", fixture("sales.csv").data);
    span file = fixture((const char *[]){"sales.xlsx", "sales-columns.json", "sales-split.json"}[_i]);
    ck_assert(text_equal(table_text(must_read_bytes("", file)), table_text(plain)));
    ck_assert(text_equal(table_text(must_read_request_bytes(plain, file)), table_text(plain)));
    ck_assert_str_eq(warning_codes(), "");
}

LOOP_TEST(a_sheet_follows_the_rules_of_a_csv_file, 2) {
    static const char expected[] =
        "day:date,town:category,zip:category,share:number,cost:number,opens:category,typed:number "
        "2024-01-31|Köln|01067|0.125|1.234|09:30:00|1250.5 1999-12-31T23:59:59|'=x|75001||2.5|00:00:00|7.25";
    span file = fixture(_i ? "report-1904.xlsx" : "report.xlsx");
    const table *t = must_read_bytes("", file);
    ck_assert_str_eq(table_text(t), expected);
    ASSERT_CONTAINS(json_string(test_cx->warnings->items), "start on line 3");
    ck_assert_str_eq(warning_codes(), "title_skipped totals_row");
    ck_assert_str_eq(table_text(must_read_request_bytes(t, file)), expected);
}

static status try_reading(const char *query, span file) {
    return table_read(test_cx, file, options_of(query), test_memory, &(table){0});
}

TEST(a_sheet_is_chosen_by_name_or_place) {
    span file = fixture("report.xlsx");
    ck_assert_str_eq(table_text(must_read_bytes("sheet=lookup", file)), "k:category,v:number a| b|2");
    ck_assert_str_eq(warning_codes(), "formulas_without_values");
    ck_assert_uint_eq(must_read_bytes("sheet=3", file)->count, 7);
    MUST_FAIL(try_reading("sheet=Sales", file), E_INVALID, "\"Empty\", \"Lookup\"");
    MUST_FAIL(try_reading("sheet=Empty", file), E_INVALID, "empty");
    MUST_FAIL(try_reading("sheet=1", span_of("a\n1\n")), E_INVALID, "Drop sheet=");
}

/* `parts` alternates paths and contents. */
static span zipped(const char *const *parts) {
    const char *path = format("%s/book.zip", temporary_folder());
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    for (; *parts; parts += 2)
        ck_assert_int_ge(
            zip_file_add(zip, parts[0], zip_source_buffer(zip, parts[1], strlen(parts[1]), 0), 0), 0);
    ck_assert_int_eq(zip_close(zip), 0);
    return read_file(path);
}

static span workbook_of(const char *sheet) {
    return zipped(WORDS(
        "xl/workbook.xml", "<workbook><sheet name='s' r:id='1'/></workbook>", "xl/_rels/workbook.xml.rels",
        "<r><R Id='1' Type='/worksheet' Target='/xl/s.xml'/><R Type='/sharedStrings' Target='t.xml'/></r>",
        "xl/t.xml", "<sst><si><t>東京</t><rPh><t>トウキョウ</t></rPh></si></sst>", "xl/s.xml", sheet));
}

TEST(cells_are_read_as_other_writers_store_them) {
    span file = workbook_of(
        "<x:w><x:row><x:c "
        "t='inlineStr'><x:is><x:r><x:t>a_x000A_</x:t></x:r><x:r><x:t>b</x:t></x:r></x:is></x:c>"
        "<x:c t='str'><x:f>UPPER(\"n\")</x:f><x:v>N</x:v></x:c><x:c t='str'><x:v>on</x:v></x:c></x:row>"
        "<x:row><x:c t='s'><x:v>0</x:v></x:c><x:c><x:f>1+1</x:f><x:v>1.1000000000000001</x:v></x:c>"
        "<x:c t='d'><x:v>2024-01-31T00:00:00</x:v></x:c></x:row><x:row r='900'><x:c r='Z900' "
        "s='7'/></x:row></x:w>");
    ck_assert_str_eq(table_text(must_read_bytes("", file)),
                     "a\nb:category,N:number,on:date 東京|1.1|2024-01-31");
}

TEST(a_hostile_workbook_is_refused_with_its_cause) {
    const char *nested = "";
    for (int depth = 0; depth < 65; depth++)
        nested = format("<a>%s</a>", nested);
    MUST_FAIL(try_reading("", workbook_of(nested)), E_TOO_LARGE, "64 levels");
    MUST_FAIL(try_reading("", workbook_of("<!DOCTYPE w [<!ENTITY a 'b'>]><w>&a;</w>")), E_MALFORMED,
              "DOCTYPE");
    MUST_FAIL(try_reading("", workbook_of("<row r='1048576'><c r='XFD1048576'><v>1</v></c></row>")),
              E_TOO_LARGE, "1048576 rows of 16384");
    MUST_FAIL(try_reading("", workbook_of("<row><c t='s'><v>1</v></c></row>")), E_MALFORMED,
              "string that it lacks");
    MUST_FAIL(try_reading("", workbook_of("<row><c r='B1'/><c r='A1'/></row>")), E_MALFORMED, "out of order");
    MUST_FAIL(try_reading("", workbook_of("<row><c>")), E_MALFORMED, "not well formed");
    MUST_FAIL(try_reading("", zipped(WORDS("table.csv", "a\n1\n"))), E_INVALID, "Unpack it");
    MUST_FAIL(table_read(test_cx, fixture("sales.xlsx"), &(read_options){.most_unpacked = 20000}, test_memory,
                         &(table){0}),
              E_TOO_LARGE, "more than 20000 bytes");
    ck_assert_uint_gt(count_refusals_of_damage(fixture("report.xlsx"), 200), 50);
}

#define ARFF                                                                                                 \
    "% Parts\r\n\r\n@RELATION 'spare parts'\n@attribute 'part length' REAL [0,9]\n@attribute\tkind{ 1, 2 "   \
    "}\n@attribute note string\n@attribute made date \"dd/MM/yyyy\"\n\n@data\n"

static const struct {
    const char *text, *table;
} TEXTS[] = {
    {ARFF
     "1.250, 2, 'it\\'s, ok', 01/02/2024 % why\n% between\n?,?,'?',?\n{0 3, 2 \"a b\"}\n{}\n4\t1\tNA\t?\n",
     "part length:number,kind:category,note:category,made:date 1.25|2|it's, ok|2024-02-01 ||?| 3|1|a b| "
     "0|1|| 4|1|NA|"},
    {"{\"a\":{\"7\":1,\"3\":null},\"b\":{\"7\":\"x\",\"3\":\"y\"}}", "a:number,b:category 1|x |y"},
    {"{\"a\":[1,2],\"data\":[\"x\",\"y\"]}", "a:number,data:category 1|x 2|y"},
    {"{\"columns\":[0,1],\"index\":[\"p\"],\"data\":[[1,2]]}", "0:number,1:number 1|2"},
    {"{\"data\":[[1,2]],\"columns\":[\"a\",\"b\"]}", "a:number,b:number 1|2"},
    {"{\"dataframe_split\":{\"index\":[0],\"columns\":[\"a\"],\"data\":[[1]]}}", "a:number 1"},
    {"{\"dataframe_records\":[{\"a\":1},{\"a\":2}]}", "a:number 1 2"},
    {"{\"instances\":[{\"a\":1}]}", "a:number 1"},
    {"{\"instances\":3,\"index\":4,\"data\":5}", "instances:number,index:number,data:number 3|4|5"},
};

LOOP_TEST(another_tools_text_is_read_as_an_upload_and_as_a_request, COUNT_OF(TEXTS)) {
    const table *t = must_read("", TEXTS[_i].text);
    ck_assert_str_eq(table_text(t), TEXTS[_i].table);
    ck_assert_str_eq(table_text(must_read_request(t, TEXTS[_i].text)), TEXTS[_i].table);
    ck_assert_str_eq(warning_codes(), "");
    ck_assert_uint_gt(count_refusals_of_damage(span_of(TEXTS[_i].text), 300), 0);
}

static const struct {
    const char *text, *cause;
} REFUSALS[] = {
    {ARFF "1,2,x\n", "Line 10 of the ARFF file has fewer values"},
    {ARFF "1,2,x,?,5\n", "more values"},
    {ARFF "1,2,'x,?\n", "quote that is not closed"},
    {ARFF "1,2,x,?,{5}\n", "weight"},
    {ARFF "{4 1}\n", "sparse row"},
    {ARFF "1,2,x,?\nlong,2,x,?\n", "line 11 has \"long\""},
    {ARFF, "no rows"},
    {"@relation r\n@attribute bag relational\n@data\n", "relational"},
    {"@relation r\n@attribute a real\n", "no @data"},
    {"{\"a\":{\"0\":1,\"1\":2},\"b\":{\"1\":3,\"0\":4}}", "\"b\" does not have the same rows"},
    {"{\"a\":[1,2],\"b\":[3]}", "\"b\" does not have the same rows"},
    {"{\"0\":{\"a\":1},\"1\":{\"a\":2}}", "orient=\"index\""},
    {"{\"rows\":[[1]],\"instances\":[[2]]}", "twice"},
};

LOOP_TEST(a_refusal_of_another_tools_text_names_its_cause, COUNT_OF(REFUSALS)) {
    ck_assert(try_reading("", span_of(REFUSALS[_i].text)) != OK);
    ASSERT_CONTAINS(test_cx->error.message, REFUSALS[_i].cause);
}

TEST(pandas_milliseconds_are_dates_in_a_date_column_and_seconds_are_not) {
    const table *t = must_read("types=day:date", "{\"day\":{\"0\":1706659200000}}");
    ck_assert_str_eq(table_text(t), "day:date 2024-01-31T00:00:00Z");
    ck_assert_str_eq(table_text(must_read_request(t, "[{\"day\":1706659200250}]")),
                     "day:date 2024-01-31T00:00:00.250Z");
    MUST_FAIL(try_reading("types=day:date", span_of("{\"day\":[1706659200]}")), E_INVALID, "1706659200");
}
