/* Files as people save them, read as datasets. */
#include "core/base/random.h"
#include "tests/support/reading.h"

static const char CLEAN[] =
    "day:date,city:category,price:number 2023-01-15|Köln|1250.5 2023-02-20|Paris|980.25";

/* Each is the table above, read with this warning or with none. */
static const struct {
    const char *text, *warning;
} FORMS[] = {
    {"day,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25"},
    {"\ufeffday,city,price\r\n2023-01-15,Köln,1250.5\r\n2023-02-20,Paris,980.25\r\n"},
    {"day,city,price\r2023-01-15,Köln,1250.5\r\r\n2023-02-20,Paris,980.25\n"},
    {"day\tcity\tprice\n2023-01-15\tKöln\t1.2505e3\n\t\t\n2023-02-20\tParis\t+980.25\n"},
    {"day|city|price|\n2023/01/15|Köln|1250.5|\n2023/02/20|Paris|980.25|\n"},
    {"day,city,price\n2023-01-15,Köln,1250.5,\n2023-02-20,Paris,980.25,\n"},
    {",day,,city,price\n,2023-01-15,,Köln,1250.5\n,2023-02-20,,Paris,980.25\n"},
    {"sep=;\nday;city;price\n15.01.2023;Köln;1.250,5\n20.02.2023;Paris;980,25\n;;\n"},
    {"day;city;price\n15 Jan 2023;Ko\u0308ln;1\u00a0250,50\nFebruary 20th, 2023;Paris\u00a0;980,25\n"},
    {"\"day\" , \"city\" , \"price\"\n\n\"1/15/23\", \"Köln\" ,\"1,250.5\"\n  \n\"2/20/23\", Paris , "
     "980.25\n"},
    {"Sales, by \"city\"\n\nday,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25\n",
     "title_skipped"},
    {"\"Sales\" report,,\nExported:,today,\nday,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25",
     "title_skipped"},
    {"day,city,price\n,,(EUR)\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25\n", "units_row"},
    {"day,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25\n\nTotal,,2230.75\n", "totals_row"},
    {"day,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25\n,,2230.75\n", "totals_row"},
    {"day,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25\nTotal,,2230.75\nAverage,,1115."
     "38\n\nSource: our books\n",
     "totals_row"},
    {"day,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25\n,,\nSource: our books,,\nAll in "
     "euros,,\n",
     "totals_row"},
    {"day,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25\n\x1a"},
    {"day  city price\n2023-01-15 Köln 1250.5\n2023-02-20 Paris 980.25\n"},
    {"Shop,Main,open\n\nday,city,price\n2023-01-15,Köln,1250.5\n2023-02-20,Paris,980.25\n", "title_skipped"},
    {"[{\"day\":\"2023-01-15\",\"city\":\"K\\u00f6ln\",\"price\":1250.5},{\"price\":\"980.25\",\"city\":"
     "\"Paris\",\"day\":\"2023-02-20\"}]"},
    {"{\"day\":\"2023-01-15\",\"city\":\"Köln\",\"price\":1250.5}\r\n\n{\"day\":\"2023-02-20\",\"city\":"
     "\"Paris\",\"price\":9.8025e2}\n"},
    {"{\"rows\":[[\"2023-01-15\",\"Köln\",1250.5],[\"2023-02-20\",\"Paris\",980.25]],\"columns\":[\"day\","
     "\"city\",\"price\"]}"},
};

LOOP_TEST(another_form_reads_as_the_clean_file, COUNT_OF(FORMS)) {
    const table *t = must_read("", FORMS[_i].text);
    ck_assert_str_eq(table_text(t), CLEAN);
    ck_assert_str_eq(warning_codes(), FORMS[_i].warning ? FORMS[_i].warning : "");
    ck_assert_str_eq(table_text(must_read_request(t, FORMS[_i].text)), CLEAN);
}

static const struct {
    const char *options, *text, *table, *warnings;
} READINGS[] = {
    {"", "1,a\n2,b\n", "column_1:number,column_2:category 1|a 2|b", "no_header"},
    {"", "1,5;2,5;\n3,5;4;\n", "column_1:number,column_2:number 1.5|2.5 3.5|4", "no_header"},
    {"", "1,,,\n2,3,4,5\n6,7,8,9\n",
     "column_1:number,column_2:number,column_3:number,column_4:number 1||| 2|3|4|5 6|7|8|9", "no_header"},
    {"columns=n,s", "1,a\n2,b\n", "n:number,s:category 1|a 2|b", ""},
    {"columns=n,s", "x,y\n2,b\n", "n:number,s:category 2|b", ""},
    {"header=true", "1,2\n3,4\n", "1:number,2:number 3|4", ""},
    {"header=false", "a,b\nc,d\n", "column_1:category,column_2:category a|b c|d", ""},
    {"skip=1&footer=1", "p,q\na,b\n1,2\nSource: us\n\n", "a:number,b:number 1|2", ""},
    {"footer=0", "a,b\nShell,1\nTotal,2\n", "a:category,b:number Shell|1 Total|2", ""},
    {"", "a,b\nTotal,1\nShell,1\nTotal,2\n", "a:category,b:number Total|1 Shell|1 Total|2", ""},
    {"delimiter=space", " a  b\n1   \"x y\" \n", "a:number,b:category 1|x y", ""},
    {"", ",x\n0,5\n1,6\n", "column_1:number,x:number 0|5 1|6", ""},
    {"", "a,a,a.1\n1,2,3\n", "a:number,a.2:number,a.1:number 1|2|3", "repeated_name"},
    {"", "x\n1\n\n\"\"\n3\n\n", "x:number 1   3", ""},
    {"", "x\n1,5\n2\n2,25\n", "x:number 1.5 2 2.25", "decimal_assumed"},
    {"", "[id],b\n1,5\" nail\n2,\"a \"\"b\"\"\nc\"\n", "[id]:number,b:category 1|5\" nail 2|a \"b\"\nc", ""},
    {"", "a,b,c\n01,None,1\n1,NA,n/a\n001,Mild,#N/A\n",
     "a:category,b:category,c:number 01|None|1 1|NA| 001|Mild|", ""},
    {"", "a,b\n9007199254740993,None\n1,\n", "a:category,b:category 9007199254740993|None 1|", ""},
    {"na=-999,none", "a,b\n-999.0,none\n1,x\n", "a:number,b:category | 1|x", ""},
    {"types=a:number,b:category", "a,b\n007,1.50\n", "a:number,b:category 7|1.50", ""},
    {"", "a,b\n\u22125,(2.5)\n3-,\"1,23,456\"\n", "a:number,b:number -5|-2.5 -3|123456", ""},
    {"", "a,b\n1.234,1\n", "a:number,b:number 1.234|1", ""},
    {"", "a;b\n1.234;0,5\n", "a:number,b:number 1234|0.5", "decimal_assumed"},
    {"decimal=comma", "a;b\n1,234;1\n", "a:number,b:number 1.234|1", ""},
    {"date_order=mdy", "a,b\n01/02/2024,1\n", "a:date,b:number 2024-01-02|1", ""},
    {"", "a,b\n01/02/2024,13/02/2024\n", "a:date,b:date 2024-02-01|2024-02-13", "date_order_assumed"},
    {"", "t\n2024-02-29T23:30:00-05:30\n2024-03-01 1:05 PM\n\"Tue, 5 Mar 2024 06:07:08.25 GMT\"\n1969-12\n",
     "t:date 2024-03-01T05:00:00 2024-03-01T13:05:00 2024-03-05T06:07:08.250 1969-12-01", ""},
    {"", "a,b\n2023-02-29,1.2.10\nx,1.3.10\n", "a:category,b:category 2023-02-29|1.2.10 x|1.3.10", ""},
    {"", "a,b\n1,yes\n2,Yes\nmany,no\n", "a:category,b:category 1|yes 2|Yes many|no",
     "mixed_column case_twins"},
    {"", "a,b\n$5,1\n€7.50,2\n", "a:category,b:number $5|1 €7.50|2", "numbers_with_units"},
    {"", "a,b\n\"$1,200\",1\n-$7,2\n($3),3\nNA,4\n", "a:number,b:number 1200|1 -7|2 -3|3 |4",
     "symbol_dropped"},
    {"", "a;b\n1.200,5\u00a0€;12 %\n-3 €;0,5 %\n", "a:number,b:number 1200.5|12 -3|0.5",
     "symbol_dropped symbol_dropped"},
    {"", "a,b\n5%,1\n7,2\n8,3\n", "a:category,b:number 5%|1 7|2 8|3", "mixed_column"},
    {"types=a:number,b:category", "a,b\n$5,1%\n7,2%\n", "a:number,b:category 5|1% 7|2%", ""},
    {"", "a,b\n\u20135,x\u200b\n\u200b2,x\n", "a:number,b:category -5|x 2|x", ""},
    {"", "a,b\n15-01-23,1\n02-03-23,2\n", "a:date,b:number 2023-01-15|1 2023-03-02|2", "date_order_assumed"},
    {"date_order=mdy", "a,b\n02-03-23,2\n", "a:date,b:number 2023-02-03|2", ""},
    {"", "a,b\nx,1\ny,2\nAll stores,3\n", "a:category,b:number x|1 y|2", "totals_row"},
    {"footer=0", "a,b\nx,1\ny,2\nAll,3\n", "a:category,b:number x|1 y|2 All|3", ""},
    {"", "a,b\n1,2\n2,4\n3,6\n6,12\n", "a:number,b:number 1|2 2|4 3|6 6|12", ""},
    {"", "a,b\n1,1\n2,1\n3,1\n5,1\n11,4\n", "a:number,b:number 1|1 2|1 3|1 5|1 11|4", "totals_row"},
    {"", "a,b\nx,1\ny,2\n,3\n", "a:category,b:number x|1 y|2 |3", ""},
    {"", "a,b\n1,2\n1,2\n1,2\n1,2\n1,2\n1,2\n1,2\n1,3\n8,17\n",
     "a:number,b:number 1|2 1|2 1|2 1|2 1|2 1|2 1|2 1|3", "totals_row"},
    {"", "a,b\nTotal,3\nx,1\ny,2\n", "a:category,b:number Total|3 x|1 y|2", "totals_row"},
    {"", "a,b\nx,1\ny,2\nTotal Recall,4\nAverage,2\nNew York,\n",
     "a:category,b:number x|1 y|2 Total Recall|4 Average|2 New York|", ""},
    {"", "Shop:,Main\nSeason:,Winter\na,b\n1,2\n", "a:number,b:number 1|2", "title_skipped"},
    {"", "name,2024-01-01\nx,1\ny,3\n", "name:category,2024-01-01:number x|1 y|3", ""},
    {"", "\"a,b\"\n\"x,2\"\n", "a,b:category x,2", "one_column"},
    {"", "street address\n12 Broadway\n", "street address:category 12 Broadway", ""},
    {"format=libsvm", "1 1:2\r0 2:3\r", "label:number,features:sparse 1|{\"1\":2} 0|{\"2\":3}", ""},
    {"", "a;b, c;d\nx;y;4,25\n", "a:category,b, c:category,d:number x|y|4.25", ""},
    {"", "a,b,c\nx,1.5,q\ny,2,q\n,3.5,\"r\ns\"\n", "a:category,b:number,c:category x|1.5|q y|2|q |3.5|r\ns",
     ""},
    {"", "a,b\nv,\nw,\n\nx,old\ny,3\nz,4\n", "a:category,b:category v| w| x|old y|3 z|4", "mixed_column"},
    {"encoding=windows-1252", "a,b\n\x80 \xe9,1\n", "a:category,b:number € é|1", ""},
    {"", "[{\"a\":1},{\"b\":true,\"a\":null}]", "a:number,b:category 1| |true", ""},
    {"", "[1,\"x\"]\n[2,\"y\"]\n", "column_1:number,column_2:category 1|x 2|y", ""},
    {"", "+1 qid:3 4:2 1:0.5 # note\n\n-1\n", "label:number,features:sparse 1|{\"1\":0.5,\"4\":2} -1|{}", ""},
};

LOOP_TEST(a_file_is_read_as_meant, COUNT_OF(READINGS)) {
    const table *t = must_read(READINGS[_i].options, READINGS[_i].text);
    ck_assert_str_eq(table_text(t), READINGS[_i].table);
    ck_assert_str_eq(warning_codes(), READINGS[_i].warnings);
}

static const struct {
    const char *options, *text, *cause;
} REFUSALS[] = {
    {"", " \n", "empty"},
    {"", "a,b\n", "no data rows after line 1"},
    {"", "a,b1,23,4", "--data-binary"},
    {"", "a,b\n1,2\n\n3\n4,5\n", "Line 4 has 1 cell,"},
    {"", "a,b,c\r\nx,1,\r\nSmith, J,2,\r\ny,3,\r\n", "Line 3 has 4 cells"},
    {"", "a,b\n1,2,3\n4,5,6\n", "Line 2 has 3 cells"},
    {"", "1,2\n3,4,5\n6,7,8\n", "Line 2 has 3 cells"},
    {"", "a,b\n1,\"x\n2,y\n", "opened on line 2"},
    {"", "\"a,b\n1,2\n3,4\n", "opened on line 1"},
    {"", "a,b\n1,K\xf6ln\n", "Line 2 is not UTF-8"},
    {"encoding=windows-1252", "a\n\x81\n", "Line 2 is not windows-1252"},
    {"encoding=UTF-8//IGNORE", "a\n1\n", "not known"},
    {"", "PK\3\4", "workbook"},
    {"", "%PDF-1.7\n1,2\n", "PDF"},
    {"", "a;b\n1;1,234\n", "line 2 has \"1,234\". Pass decimal="},
    {"", "a,b\n1,01/01/2024\n1,01/02/2024\n", "line 3 has \"01/02/2024\". Pass date_order="},
    {"types=b:number", "a;b\n1;0,5\n1;x\n", "line 3 has \"x\""},
    {"types=b:text", "a,b\n1,2\n", "NAME:TYPE"},
    {"types=sise:date", "a,size\n1,2\n", "Did you mean \"size\""},
    {"columns=a", "1,2\n3,4\n", "1 names"},
    {"", "[]", "no rows"},
    {"", "[{\"a\":1},]", "expected a row"},
    {"", "[{\"a\":1,\"a\":2}]", "twice"},
    {"", "{\"data\":[{\"a\":1}]}", "list or object in \"data\""},
    {"format=libsvm", "1 1:2\n1 2:x\n", "line 2"},
    {"format=libsvm", "1 2:1 2:3\n", "twice"},
    {"format=libsvm", "1 99999999999:1\n", "limit"},
};

LOOP_TEST(a_refusal_names_its_cause, COUNT_OF(REFUSALS)) {
    table t;
    ck_assert(table_read(test_cx, span_of(REFUSALS[_i].text), options_of(REFUSALS[_i].options), test_memory,
                         &t) != OK);
    ASSERT_CONTAINS(test_cx->error.message, REFUSALS[_i].cause);
}

TEST(a_request_with_only_a_header_is_an_empty_batch) {
    ck_assert_uint_eq(must_read_request(must_read("", "a,b\n1,x\n"), "a,b\n")->rows, 0);
}

TEST(utf16_is_known_by_its_mark) {
    static const char text[] = "\xff\xfe"
                               "a\0\t\0b\0\r\0\n\0\xf6\0\t\0"
                               "1\0";
    table t;
    MUST(table_read(test_cx, (span){text, sizeof text - 1}, options_of(""), test_memory, &t));
    ck_assert_str_eq(table_text(&t), "a:category,b:number ö|1");
    MUST_FAIL(table_read(test_cx, (span){text + 2, sizeof text - 3}, options_of(""), test_memory, &t),
              E_MALFORMED, "encoding=UTF-16LE");
}

/* Several parts long. */
static const char *long_file(const char *last_row) {
    BUFFER(text, test_cx);
    buffer_text(&text, "code;size;note\n");
    for (int i = 0; i < 20000; i++)
        buffer_format(&text, "%de0;%d.000;\"%d\n\"\";\n\"\n", i, i % 900 + 1, i % 7);
    return format("%s%s", buffer_string(&text), last_row);
}

TEST(the_last_row_decides_a_type_and_loses_no_spelling) {
    const table *t = must_read("", long_file("007;0,5;x\n"));
    char scratch[CELL_TEXT_SIZE];
    ck_assert_uint_eq(t->rows, 20001);
    ck_assert_str_eq(column_text(&t->columns[0], t->columns[0].values[12], scratch).data, "12e0");
    ASSERT_CLOSE(t->columns[1].values[12], 13000, 0);
    ck_assert_uint_eq(t->columns[2].levels.count, 8);
    for (size_t id = 1; id < t->columns[0].levels.count; id++)
        if (strcmp(dictionary_text(&t->columns[0].levels, id - 1),
                   dictionary_text(&t->columns[0].levels, id)) >= 0)
            ck_abort_msg("level %zu is out of order", id);
}

TEST(a_stray_word_far_down_is_named) {
    table t;
    MUST_FAIL(table_read(test_cx, span_of(long_file("about 7;1;x\n")), options_of(""), test_memory, &t),
              E_INVALID, "\"code\" holds numbers, but line 60002 has \"about 7\"");
}

TEST(picked_columns_keep_their_spelling_in_every_part) {
    const char *text = long_file("007;0,5;x\n");
    row_source source;
    cJSON *others;
    dictionary names = {0};
    const cell *cells;
    MUST(dictionary_add_all(test_cx, &names, test_memory, (span[]){span_of("NOTE"), span_of("code")}, 2,
                            NULL));
    MUST(source_open(test_cx, span_of(text), options_of(""), NULL, test_memory, &source, &others));
    MUST(source_pick(test_cx, &source, &names, "keep", test_memory, &cells));
    ck_assert(span_is(cell_text(cells[19999]), "0\n\";\n"));
    ck_assert(span_is(cell_text(cells[source.rows + 12]), "12e0"));
    ck_assert(span_is(cell_text(cells[source.rows + 20000]), "007"));
}

TEST(a_csv_file_may_start_with_a_sparse_column) {
    table like = *must_read("", "1 1:2 3:4\n"), t;
    SWAP(like.columns[0], like.columns[1]);
    MUST(table_index(test_cx, &like, test_memory));
    MUST(table_read(test_cx, span_of("features,label\n1:5,7\n"), &(read_options){.like = &like}, test_memory,
                    &t));
    ck_assert_str_eq(table_text(&t), "features:sparse,label:number {\"1\":5}|7");
}

/* A training file, and a request too short to show how it is written. */
static const struct {
    const char *options, *file, *request, *rows;
} REQUESTS[] = {
    {"", "a;b\n0,5;31/01/2024\n", "a;b\n1.234;01/02/2024", " 1234|2024-02-01"},
    {"", "a;b\n0,5;x\n", "a,b\n1.234,x", " 1234|x"},
    {"", "a;b\n0,5;x\n", "a,b\n1.25,x", " 1.25|x"},
    {"", "a;b\n0,5;x\n", "[[1.234,\"x\"],[\"1,234\",\"x\"]]", " 1.234|x 1.234|x"},
    {"", "a,b\n\"1,000.5\",1/31/2024\n", "{\"b\":\"1/2/2024\",\"A\":\"1,234\"}", " 1234|2024-01-02"},
    {"columns=a,b", "1,x\n2,y\n", "3,z", " 3|z"},
    {"columns=a,b", "p,q\n1,x\n", "p,q\n3,z", " 3|z"},
    {"header=false", "p,q\nr,s\n", "t,u", " t|u"},
    {"skip=1&footer=1", "9,9\n1,2\n3,4\n0,0\n", "9,9\n1,2\n0,0\n", " 1|2"},
    {"skip=1&footer=1", "9,9\n1,2\n3,4\n0,0\n", "1,2\n3,4\n", " 1|2 3|4"},
    {"na=-9,unknown", "a,b\n1,x\n", "[[-9,\"unknown\"]]", " |"},
    {"encoding=latin1", "a,b\n1,\xe9\n", "a,b\n1,\xe8\n", " 1|è"},
    {"encoding=latin1", "a,b\n1,\xe9\n", "a,b\n1,è\n", " 1|è"},
    {"delimiter=:", "a:b\n1:2\n", "b:a\n3:4\n", " 4|3"},
    {"", "a,b\n1,x\n", "a,b\n1,x\n,\n2,Total\n,\n", " 1|x | 2|Total"},
    {"", "a,b\n1,x\n", "note,b,a\n,007,007\n", " 7|007"},
};

LOOP_TEST(a_request_is_read_as_its_training_file_was, COUNT_OF(REQUESTS)) {
    const table *t = must_read(REQUESTS[_i].options, REQUESTS[_i].file);
    ck_assert_str_eq(strchr(table_text(must_read_request(t, REQUESTS[_i].request)), ' '), REQUESTS[_i].rows);
    ck_assert_str_eq(table_text(must_read_request(t, REQUESTS[_i].file)), table_text(t));
}

/* Under the sanitizers this is also a search for overruns: each text ends where its allocation does. */
TEST(a_damaged_file_is_read_or_refused_with_a_message) {
    static const char marks[] = ",;\t\"\n\r {}[]:\\.-0e\xc3";
    rng r = {3};
    const table *likes[] = {NULL, must_read("", FORMS[0].text), must_read("", "1,a\n2,b\n"),
                            must_read("", "1 1:2 3:4\n")};
    for (int i = 0; i < 20000; i++) {
        const char *seed = i % 2 ? FORMS[rng_below(&r, COUNT_OF(FORMS))].text
                                 : READINGS[rng_below(&r, COUNT_OF(READINGS))].text;
        size_t size = i % 3 ? strlen(seed) : 1 + rng_below(&r, strlen(seed));
        char *text = copy_bytes(NEW(char, size), seed, size);
        for (size_t changes = rng_below(&r, 4); changes; changes--)
            text[rng_below(&r, size)] = marks[rng_below(&r, sizeof marks - 1)];
        const table *like = likes[rng_below(&r, COUNT_OF(likes))];
        read_options options = {.like = like, .predicting = like && rng_below(&r, 2)};
        ctx cx = {.budget = test_cx->budget};
        SCRATCH(tmp, &cx);
        row_source source;
        cJSON *others;
        table t = {0};
        status read = options.predicting ? source_open(&cx, (span){text, size}, &options, &like->names, tmp,
                                                       &source, &others)
                                         : table_read(&cx, (span){text, size}, &options, tmp, &t);
        if (read == OK && options.predicting && source.scan)
            read = columns_read(&cx, &source, tmp, &t);
        if (read != OK && ((read != E_INVALID && read != E_MALFORMED) || strlen(cx.error.message) < 10))
            ck_abort_msg("%.*s gave: %s", (int)size, text, cx.error.message);
    }
}

/* Long rows take a quicker way through the text, which a line end after each comma shuts. */
static const char *outcome_of_row(const char *row) {
    table read;
    SCRATCH(tmp, test_cx);
    status result =
        table_read(test_cx, span_of(format("[[%s],[%s]]", row, row)), &(read_options){0}, tmp, &read);
    return result == OK ? table_text(&read) : status_name(result);
}

TEST(json_rows_read_alike_however_they_are_spaced) {
    static const char *const usual[] = {"1", "-2.5", " 30", " 0.12345678901234567"};
    static const char *const odd[] = {"", " ", "1 2", "4 ", "  5", "1e-3", "null", "\"6,7\"", "[8,9]"};
    rng random = {2};
    for (size_t attempt = 0; attempt < 300; attempt++) {
        const char *tight = "0", *loose = "0";
        for (size_t j = 0; j < 30; j++) {
            const char *value = rng_below(&random, 20) ? usual[rng_below(&random, COUNT_OF(usual))]
                                                       : odd[rng_below(&random, COUNT_OF(odd))];
            tight = format("%s,%s", tight, value);
            loose = format("%s,\n%s", loose, value);
        }
        ck_assert_str_eq(outcome_of_row(tight), outcome_of_row(loose));
    }
}

/* Each record is indented more than the last if `unlike` is set, so that none repeats another's pattern. */
static const char *outcome_of_records(uint64_t seed, bool unlike, const table *like) {
    static const char *const keys[] = {"a", "b", "a key of over sixteen bytes", "A", "\\u0062", "other"};
    static const char *const values[] = {"1",   "-2.5", "0.12345678901234567", "1e-3", "null", "\"7\"", "[8]",
                                         "1 2", ""};
    rng random = {seed};
    BUFFER(text, test_cx);
    for (size_t row = 0; row < 12; row++) {
        buffer_format(&text, "{%*s", unlike ? (int)row : 0, "");
        for (size_t k = 0, count = rng_below(&random, 12) ? 3 + seed % 2 : rng_below(&random, 5); k < count;
             k++)
            buffer_format(&text, "%s\"%s\":%s", k ? "," : "",
                          keys[rng_below(&random, 60) ? k : rng_below(&random, COUNT_OF(keys))],
                          values[rng_below(&random, rng_below(&random, 40) ? 6 : COUNT_OF(values))]);
        buffer_text(&text, "}\n");
    }
    SCRATCH(tmp, test_cx);
    read_options options = {.like = like, .predicting = like};
    row_source source;
    table read;
    status result = source_open(test_cx, buffer_span(&text), &options, like ? &like->names : NULL, tmp,
                                &source, &(cJSON *){0});
    result = result == OK && source.scan ? columns_read(test_cx, &source, tmp, &read) : result;
    return result == OK && source.scan ? table_text(&read) : status_name(result);
}

LOOP_TEST(json_records_read_alike_whether_or_not_they_repeat_a_pattern, 2) {
    const table *like = _i ? must_read("", "a,b\n1,2\n") : NULL;
    size_t tables = 0;
    for (uint64_t seed = 1; seed <= 400; seed++) {
        const char *alike = outcome_of_records(seed, false, like);
        ck_assert_str_eq(alike, outcome_of_records(seed, true, like));
        tables += strchr(alike, '|') != NULL;
    }
    ck_assert(tables > 50 && tables < 400);
}

/* The levels differ only in their last bytes, and in which column they are. */
TEST(every_cell_of_a_long_table_keeps_its_level) {
    enum { ROWS = 30000, COLUMNS = 3 };
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzabc";
    rng random = {4};
    const char **written = NEW(const char *, ROWS * COLUMNS);
    BUFFER(text, test_cx);
    buffer_text(&text, "x,y,z\n");
    for (size_t i = 0; i < ROWS * COLUMNS; i++) {
        written[i] = format("%.*s%zu", 1 + (int)rng_below(&random, sizeof letters - 1), letters,
                            rng_below(&random, i % COLUMNS ? 3 : 300));
        buffer_format(&text, "%s%c", written[i], (i + 1) % COLUMNS ? ',' : '\n');
    }
    const table *t = must_read("header=true&na=ab1", buffer_string(&text));
    size_t wrong = 0;
    for (size_t i = 0; i < ROWS * COLUMNS; i++) {
        const column *c = &t->columns[i % COLUMNS];
        span level = column_text(c, c->values[i / COLUMNS], (char[CELL_TEXT_SIZE]){0});
        wrong += !span_is(level, text_equal(written[i], "ab1") ? "" : written[i]);
    }
    ck_assert_uint_eq(wrong, 0);
}
