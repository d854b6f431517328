#include "core/pipeline/identifiers.h"

#include <ctype.h>

#include "core/math/kernels.h"
#include "core/math/sort.h"

enum {
    FEW_IDS = 20, /* with no more levels or rows than this, values alone do not show an identifier */
    FIRST_YEAR = 1700,
    LAST_YEAR = 2200,
};

/* Rows come twice, and appended ones often repeat an id, so an identifier need not be unique. Among few
 * values, repeats are more likely those of a category, such as a store's number. */
static bool mostly_distinct(size_t distinct, size_t rows) {
    return distinct > FEW_IDS ? 2 * distinct > rows : 10 * distinct >= 9 * rows;
}

bool identifier_is_text(const column *c, size_t rows) {
    return c->type == COLUMN_CATEGORY && c->levels.count > FEW_IDS &&
           2 * (size_t)c->levels.count > rows - c->missing;
}

/* Whole names, in lower case and with only their letters. */
static const char *const identifier_names[] = {
    "index",    "idx",          "indexlevel", "row",         "rowid",     "rowname",  "rownames",
    "rownum",   "rownumber",    "rowno",      "rownr",       "rowindex",  "recordid", "recordno",
    "serialno", "serialnumber", "slno",       "sno",         "srno",      "no",       "key",
    "pk",       "userid",       "customerid", "clientid",    "patientid", "orderid",  "productid",
    "sampleid", "employeeid",   "itemid",     "passengerid", "caseid",    "objectid", "uid",
    "pid",      "identifier"};

static bool is_listed_name(const char *name) {
    char letters[32];
    size_t size = 0;
    for (const unsigned char *at = (const unsigned char *)name; *at && size + 1 < sizeof letters; at++)
        if (isalpha(*at) || *at >= 0x80)
            letters[size++] = (char)tolower(*at);
    letters[size] = '\0';
    for (size_t i = 0; i < COUNT_OF(identifier_names); i++)
        if (letters[0] == identifier_names[i][0] && text_equal(letters, identifier_names[i]))
            return true;
    return text_equal(name, "level_0");
}

/* As in id, user_id, PassengerId and "ID number", but not in paid or IDEAL. */
static bool has_word_id(const char *name) {
    for (const unsigned char *start = (const unsigned char *)name, *at = start; *at; at++) {
        if (tolower(at[0]) != 'i' || tolower(at[1]) != 'd')
            continue;
        bool begins =
            at == start || !(isalpha(at[-1]) || at[-1] >= 0x80) || (islower(at[-1]) && at[0] == 'I');
        bool ends = !(isalpha(at[2]) || at[2] >= 0x80) || (at[1] == 'd' && isupper(at[2]));
        if (begins && ends)
            return true;
    }
    return false;
}

/* What fitd, pandas and readr call a column whose header is empty. */
static bool is_unnamed(const column *c) {
    static const char *const prefixes[] = {"column_", "Unnamed: ", "..."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *number = c->name + MIN(strlen(prefixes[i]), strlen(c->name));
        if (span_starts(span_of(c->name), prefixes[i]) && *number && !number[strspn(number, "0123456789.")])
            return true;
    }
    return false;
}

static status holds_distinct_whole_numbers(ctx *cx, const column *c, size_t rows, bool *out) {
    bool whole = true, ascending = true;
    for (size_t i = 0; whole && i < rows; i++) {
        whole = isnan(c->values[i]) || number_is_whole(c->values[i]);
        ascending &= i == 0 || c->values[i] > c->values[i - 1];
    }
    *out = whole;
    if (!whole || ascending)
        return OK;
    SCRATCH(tmp, cx);
    double *sorted = TRY_COPY(cx, tmp, double, c->values, rows);
    size_t count = drop_missing(sorted, rows), distinct = 0;
    TRY(sort_reals(cx, sorted, NULL, count));
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || sorted[i] != sorted[i - 1];
    *out = mostly_distinct(distinct, rows);
    return OK;
}

static bool holds_years(const column *c, size_t rows) {
    value_summary all = kernels()->summarize(c->values, NULL, rows);
    return all.min >= FIRST_YEAR && all.max <= LAST_YEAR;
}

status identifier_is_number(ctx *cx, const table *t, size_t j, bool *out) {
    const column *c = &t->columns[j];
    bool unnamed = is_unnamed(c);
    *out = false;
    if (c->type != COLUMN_NUMBER)
        return OK;
    /* In a file with no header, being unnamed says nothing: only a first column that counts the rows is one.
     */
    if (unnamed && t->count > 2 && is_unnamed(&t->columns[t->count / 2]) &&
        is_unnamed(&t->columns[t->count - 1]))
        return j == 0 && !holds_years(c, t->rows) ? identifier_counts_rows(cx, c, t->rows, out) : OK;
    if (unnamed ? t->count <= 2 || holds_years(c, t->rows)
                : !has_word_id(c->name) && !is_listed_name(c->name))
        return OK;
    return holds_distinct_whole_numbers(cx, c, t->rows, out);
}

/* Whether the first few values are distinct whole numbers, which rules out most columns at no cost. */
static bool starts_like_row_numbers(const column *c) {
    bool possible = c->type == COLUMN_NUMBER && !c->missing;
    for (size_t i = 0; possible && i < FEW_IDS; i++) {
        possible = number_is_whole(c->values[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            possible &= c->values[earlier] != c->values[i];
    }
    return possible;
}

/* They may come in any order and with gaps, as a split or a filter leaves them. */
status identifier_counts_rows(ctx *cx, const column *c, size_t rows, bool *out) {
    *out = false;
    if (rows <= FEW_IDS || !starts_like_row_numbers(c))
        return OK;
    SCRATCH(tmp, cx);
    const double *values = c->values;
    double low = values[0], high = low, reach = 2 * (double)rows;
    uint8_t *seen = TRY_NEW(cx, tmp, uint8_t, divide_up(rows, 2)); /* a bit for each value within reach */
    for (size_t i = 0; i < rows; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
        if (!number_is_whole(values[i]) || high - low >= reach)
            return OK;
        size_t bit = (size_t)(values[i] - values[0] + reach);
        if (seen[bit / 8] >> bit % 8 & 1)
            return OK;
        seen[bit / 8] |= 1 << bit % 8;
    }
    *out = true;
    return OK;
}
