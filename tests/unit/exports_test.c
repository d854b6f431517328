/* Files in the layouts that well-known programs and publishers write. */
#include "tests/support/reading.h"

static const struct {
    const char *text, *table, *warnings;
} EXPORTS[] = {
    /* Spaces and tabs together, as in UCI's auto-mpg and seeds. */
    {"18.0   8   3504.   1\t\"red van\"\n25.0   4   ?   2\t\"old, blue bus\"\n",
     "column_1:number,column_2:number,column_3:number,column_4:number,column_5:category "
     "18|8|3504|1|red van 25|4||2|old, blue bus",
     "no_header"},
    {"a\tb\tc\n1\t2\t3\n4\t\t5\t6\n", "a:number,b:number,c:number 1|2|3 4|5|6", ""},
    {"ids\tn\n1 2 3\t4\n5 6 7\t8\n", "ids:category,n:number 1 2 3|4 5 6 7|8", ""},
    {"at day\tn\n2024-01-02 10:30\t4\n", "at day:date,n:number 2024-01-02T10:30:00|4", ""},
    /* R's write.table and write.csv. */
    {"\"len\" \"kind\" \"town\"\n\"Mazda RX4\" 1.5 \"a\" \"x y\"\n\"Fiat\" NA NA \"z\"\n",
     "column_1:category,len:number,kind:category,town:category Mazda RX4|1.5|a|x y Fiat|||z", ""},
    {"\"x\"\n\"3\",1.5\n\"7\",2.5\n", "column_1:number,x:number 3|1.5 7|2.5", ""},
    {"a,b\n1,5,x\n2,6,y\n3,7,x\n", "column_1:number,a:number,b:category 1|5|x 2|6|y 3|7|x", "row_names"},
    {"s1\ts2\nTP53\t5\t1\nMYC\t6\t2\nEGFR\t7\t9\n",
     "column_1:category,s1:number,s2:number TP53|5|1 MYC|6|2 EGFR|7|9", "row_names"},
    {"\"code\",\"ok\"\n\"NA\",TRUE\nNA,NA\n\"DE\",FALSE\n", "code:category,ok:category NA|TRUE | DE|FALSE",
     ""},
    {"n,word\n1,\"yes\"\n2,\\N\n", "n:number,word:category 1|yes 2|", ""},
    {"n,word\n1,\"a, b\"\n2,NA\n", "n:number,word:category 1|a, b 2|NA", ""},
    {"\"n\",\"region\"\n1,EU\n2,NA\n", "n:number,region:category 1|EU 2|NA", ""},
    /* Names that are numbers: the World Bank's years, and pandas' positions. */
    {"\"Data Source\",\"Indicators\",\n\n\"Last Updated Date\",\"2024-06-28\",\n\n"
     "\"Country Name\",\"Code\",\"1960\",\"1961\",\"1962\",\"1963\",\"1964\",\n"
     "\"Aland\",\"AAA\",\"\",\"\",\"\",\"1.5\",\"2\",\n\"Bland\",\"BBB\",\"\",\"\",\"7\",\"2.5\",\"1999\",\n",
     "Country Name:category,Code:category,1960:number,1961:number,1962:number,1963:number,1964:number "
     "Aland|AAA||||1.5|2 Bland|BBB|||7|2.5|1999",
     "title_skipped"},
    {"land,2020,2010\nA,5,..\nB,7,8\n", "land:category,2020:number,2010:number A|5| B|7|8", ""},
    {"land,2019,2020\nA,1850,4000\nB,70,800\n", "land:category,2019:number,2020:number A|1850|4000 B|70|800",
     ""},
    {"land,2020\nA,5\nB,7\n", "land:category,2020:number A|5 B|7", "header_assumed"},
    {"A,1990,1995\nB,1971,2003\n",
     "column_1:category,column_2:number,column_3:number A|1990|1995 B|1971|2003", "no_header"},
    {"0,1,2\n0.5,1.5,2.0\n", "0:number,1:number,2:number 0.5|1.5|2", ""},
    {"0,1,2\n3,4,5\n", "column_1:number,column_2:number,column_3:number 0|1|2 3|4|5", "no_header"},
    /* SurveyMonkey, Qualtrics, and pandas with two levels of names. */
    {"Id,Tea?,Region\n,Response,Response\n501,Yes,North\n502,No,South\n",
     "Id:number,Tea?:category,Region:category 501|Yes|North 502|No|South", "units_row"},
    {"Id,Pets?,,,,,Age\n,Cat,Dog,Fish,Bird,Other,Response\n501,Cat,,Fish,Bird,rat,old\n502,,Dog,,,,young\n",
     "Id:number,Pets? - Cat:category,Pets? - Dog:category,Pets? - Fish:category,Pets? - Bird:category,"
     "Pets? - Other:category,Age:category 501|Cat||Fish|Bird|rat|old 502||Dog||||young",
     "units_row"},
    {"StartDate,Progress,Q1\nStart Date,Progress,\"Do you\nlike tea?\"\n"
     "\"{\"\"ImportId\"\":\"\"startDate\"\"}\",\"{\"\"ImportId\"\":\"\"progress\"\"}\",\"{\"\"ImportId\"\":"
     "\"\"QID1\"\"}\"\n"
     "2024-01-02 10:30:00,100,Yes\n2024-01-03 11:30:00,50,No\n",
     "StartDate:date,Progress:number,Q1:category 2024-01-02T10:30:00|100|Yes 2024-01-03T11:30:00|50|No",
     "units_row"},
    {"Time,Q1\nDuration (in seconds),Your role?\n1,a\n2,b\n3,a\n4,b\n5,a\n6,b\n7,a\n9,b\n",
     "Time:number,Q1:category 1|a 2|b 3|a 4|b 5|a 6|b 7|a 9|b", "units_row"},
    {"Price,Close,High\nTicker,ABC,ABC\nDate,,\n2024-01-02,1.5,2\n2024-01-03,2.5,3\n",
     "Price:date,Close:number,High:number 2024-01-02|1.5|2 2024-01-03|2.5|3", "units_row"},
    {"n,kind\n,rare\n1,a\n2,b\n3,a\n4,b\n5,a\n6,b\n7,a\n9,b\n",
     "n:number,kind:category |rare 1|a 2|b 3|a 4|b 5|a 6|b 7|a 9|b", ""},
    {"Q1,Q2\nTea,Town\n\"{\"\"ImportId\"\":1}\",\"{\"\"ImportId\"\":2}\"\nYes,North\n",
     "Q1:category,Q2:category Yes|North", "units_row"},
    {"Q1,Q2\nLike tea?,From where?\nYes,North\nNo,South\n", "Q1:category,Q2:category Yes|North No|South",
     "units_row"},
    {"a,b\nWhy?,How?\nWho?,When?\n", "a:category,b:category Why?|How? Who?|When?", ""},
    {"Id,Pets,,\n,Cat,Dog,Fish\n501,Cat,,Fish\n502,,Dog,\n",
     "Id:number,Pets - Cat:category,Pets - Dog:category,Pets - Fish:category 501|Cat||Fish 502||Dog|",
     "units_row"},
    /* Cells. */
    {"\"colour\r\n\",n\n\"red\n\",\"1\r\n\"\nred,2\n\"\nblue\",3\n",
     "colour:category,n:number red|1 red|2 blue|3", ""},
    {"t,n\n20141013T000000,20141013\n20150225T0930Z,20150225\n20150225T093005.5+0100,1\n13OCT2014:09:30:00,"
     "2\n",
     "t:date,n:number 2014-10-13|20141013 2015-02-25T09:30:00|20150225 2015-02-25T08:30:05.500|1 "
     "2014-10-13T09:30:00|2",
     ""},
    {"a,b,c\nUS$3.00,R$ 1.200,12 EUR\n\"-US$1,200\",R$ 35,-7.5 EUR\n",
     "a:number,b:number,c:number 3|1200|12 -1200|35|-7.5", "symbol_dropped symbol_dropped symbol_dropped"},
    {"a,b\nUS$3,1\nA$4,2\n", "a:category,b:number US$3|1 A$4|2", "numbers_with_units"},
    {"item,cost\na,\" $1,200.50 \"\nb, $-   \nc, $(3.00)\nd, $.50 \n Total ,\" $1,198.00 \"\n",
     "item:category,cost:number a|1200.5 b|0 c|-3 d|0.5", "totals_row symbol_dropped"},
    {"item;cost\na; 1.200,50 € \nb; -   € \nc;-3,00 € \n", "item:category,cost:number a|1200.5 b|0 c|-3",
     "symbol_dropped"},
    {"item,cost,note\na,\" 1,200.50 \",x\nb, -   , -   \nc, (3.00),y\n",
     "item:category,cost:number,note:category a|1200.5|x b|0|- c|-3|y", ""},
    {"item,cost\na,1.5\nb, - \nc,3\n", "item:category,cost:category a|1.5 b|- c|3", "mixed_column"},
    {"place,count\na,\"1,395\"\nb,477\n", "place:category,count:number a|1395 b|477", "decimal_assumed"},
    {"place;count\na;1.395\nb;477\n", "place:category,count:number a|1395 b|477", "decimal_assumed"},
    {"kind,place\n1Bed,1st\n2Bath,2nd\n", "kind:category,place:category 1Bed|1st 2Bath|2nd", ""},
    {"size,n\n5kg,1\n7kg,2\n", "size:category,n:number 5kg|1 7kg|2", "numbers_with_units"},
};

LOOP_TEST(an_export_is_read_as_meant_and_again_by_its_model, COUNT_OF(EXPORTS)) {
    const table *t = must_read("", EXPORTS[_i].text);
    ck_assert_str_eq(table_text(t), EXPORTS[_i].table);
    ck_assert_str_eq(warning_codes(), EXPORTS[_i].warnings);
    ck_assert_str_eq(table_text(must_read_request(t, EXPORTS[_i].text)), EXPORTS[_i].table);
}

static const struct {
    const char *text, *cause;
} DOUBTS[] = {
    {"r,n\ninf,1\n-inf,2\ninf,3\n0.5,4\n",
     "line 2 has \"inf\", which no model can use. Correct the cells, or pass na=-inf,inf"},
    {"r,n\n1,1\n#DIV/0!,2\n#DIV/0!,3\n", "line 3 has \"#DIV/0!\""},
    {"name,n\nSmith, J,1\nDoe, K,2\nRoe, L,3\n", "Line 2 has 3 cells"},
    {"a;b\n1,395;x\n2;y\n", "Pass decimal="},
    {"a,b\n\xbc\xad\xbf\xef,1\n", "CP949 (Korean)"},
};

LOOP_TEST(a_doubtful_export_is_refused_with_its_cause, COUNT_OF(DOUBTS)) {
    ck_assert(table_read(test_cx, span_of(DOUBTS[_i].text), options_of(""), test_memory, &(table){0}) != OK);
    ASSERT_CONTAINS(test_cx->error.message, DOUBTS[_i].cause);
}

TEST(the_remedies_that_refusals_name_work) {
    ck_assert_str_eq(table_text(must_read("na=-inf,inf", "r,n\ninf,1\n0.5,2\n")),
                     "r:number,n:number |1 0.5|2");
    ck_assert_str_eq(table_text(must_read("encoding=CP949", "a,b\n\xbc\xad\xbf\xef,1\n")),
                     "a:category,b:number 서울|1");
    ck_assert_str_eq(table_text(must_read("types=d:date", "d\n20141013\n")), "d:date 2014-10-13");
}

TEST(a_model_of_an_r_file_takes_na_for_a_gap_in_a_request_without_quotes) {
    const table *t = must_read("", "\"n\",\"word\"\n1,\"yes\"\n2,NA\n");
    ck_assert_str_eq(table_text(must_read_request(t, "n,word\n3,NA\n")), "n:number,word:category 3|");
    t = must_read("", "n,word\n1,EU\n2,NA\n");
    ck_assert_str_eq(table_text(must_read_request(t, "\"n\",\"word\"\n3,NA\n")),
                     "n:number,word:category 3|NA");
}
