/* An export whose last row looks like totals, uploaded again. */
#include "tests/support/outcomes.h"

static const char *const TABLES[] = {
    "item,n\na,1\nb,5\nTotal,9\n",
    "item,n\na,1\nb,5\nTotal,6\nAverage,3\n",
    "item,n\na,1\nb,5\nAll items,6\n",
    "item,n,m\na,1,2\nb,5,\nc,4,3\n,10,\n",
    "n,m\n1,2\n1,2\n1,2\n1,2\n1,2\n1,2\n1,2\n1,2\n8,16\n",
};

static double rows_of(fitd *d, const char *query, span table) {
    return number_at(post_table(d, 201, format("/v1/datasets?%s", query), table), "rows");
}

static span export_of(fitd *d, const char *name) {
    return send_request(d, "GET", format("/v1/datasets/%s/rows", name), (span){0}, LIST("Accept: text/csv"))
        .body;
}

TEST(an_export_keeps_a_last_row_that_looks_like_totals) {
    fitd *d = fitd_start(NULL);
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        span table = span_of(TABLES[i]);
        double rows = rows_of(d, format("name=whole%zu&footer=0", i), table);
        ck_assert(rows_of(d, "name=guessed", table) < rows);
        span exported = export_of(d, format("whole%zu", i));
        ck_assert_msg(rows_of(d, format("name=again%zu", i), exported) == rows, "%s", exported.data);
        ck_assert_str_eq(export_of(d, format("again%zu", i)).data, exported.data);
    }
}

TEST(the_quotes_of_other_programs_do_not_keep_totals) {
    fitd *d = fitd_start(NULL);
    for (const char *const *table =
             LIST("'item','n'\n'a',1\n'b',5\n'Total','6'\n", "item,n\n'a','1'\n'b','5'\n'Total','6'\n",
                  "item,n\na,900\nb,500\nTotal,'1,400'\n");
         *table; table++)
        ck_assert_msg(rows_of(d, "name=other", span_of(quoted("%s", *table))) == 2, "%s", *table);
}
