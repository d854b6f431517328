#include "core/pipeline/filter.h"

#include "core/io/cells/values.h"
#include "core/math/sort.h"

/* The words for them come twice: as signs, and then as names. */
typedef enum { EQUAL, UNEQUAL, BELOW, NOT_OVER, OVER, NOT_BELOW, AMONG, NOT_AMONG, COMPARISONS } comparison;

typedef struct {
    const char *column;
    int op;
    param_value value;
} condition;

const param_spec condition_params[] = {
    {TEXT(condition, column), .required = true, .doc = "The column to test."},
    {CHOICE(condition, op, EQUAL), .required = true,
     .words = WORDS("==", "!=", "<", "<=", ">", ">=", "in", "not in", "eq", "ne", "lt", "le", "gt", "ge",
                    "isin", "not_in"),
     .doc =
         "How to compare. A missing value passes only != and \"not in\", unless it is compared with null."},
    {MIXED(condition, value, FORM_REAL | FORM_TEXT | FORM_FLAG | FORM_LIST | FORM_NULL),
     .item_forms = FORM_REAL | FORM_TEXT | FORM_FLAG | FORM_NULL,
     .doc = "A number, level or date; null for missing; or a list of these for \"in\" and \"not in\"."},
    {0},
};

static bool read_plainly(const column *c, span text, double *out) {
    if (c->type != COLUMN_DATE)
        return number_read(text, out);
    return read_date_in(c->zone, text, NOTATION_DAY_FIRST, out, &(time_zone){0}) &
           (READ_PLAINLY | READ_UNIQUELY);
}

/* Each warning searches all of the column's levels for a near miss, so a list gets only a few. */
enum { MOST_LEVELS_NAMED = 10 };

/* A level that the column lacks is UNSEEN_LEVEL, which no row has. `unseen` counts those. */
static status read_operand(ctx *cx, const column *c, const cJSON *given, size_t *unseen, double *out) {
    char scratch[NUMBER_TEXT_SIZE];
    const char *text = json_scalar_text(given, scratch);
    *out = NAN;
    if (!text)
        return OK;
    if (c->type == COLUMN_CATEGORY) {
        uint32_t level = dictionary_match(&c->levels, span_of(text));
        suggestion nearest = {.typed = text};
        *out = level == NOT_FOUND ? UNSEEN_LEVEL : level;
        if (level == NOT_FOUND && ++*unseen <= MOST_LEVELS_NAMED && ctx_takes_warnings(cx))
            ctx_warn(cx, "unseen_level", "The filter names \"%.80s\", which no row has in \"%.80s\".%s", text,
                     c->name, dictionary_hint(&c->levels, &nearest));
        return OK;
    }
    if (!read_plainly(c, span_of(text), out))
        return fail_at(cx, "value", "\"%.80s\" is a %s column, so it cannot be compared with \"%.80s\".%s",
                       c->name, column_type_names[c->type], text,
                       c->type == COLUMN_DATE ? " Write a date as \"2024-01-31\"." : "");
    return OK;
}

static status keep_members(ctx *cx, const column *c, const cJSON *given, bool wanted, uint32_t *rows,
                           size_t *count) {
    SCRATCH(tmp, cx);
    bool is_list = cJSON_IsArray(given);
    size_t listed = is_list ? (size_t)cJSON_GetArraySize(given) : 1, kept = 0, unseen = 0;
    double *members = TRY_RAW(cx, tmp, double, listed);
    const cJSON *item = is_list ? given->child : given;
    /* Without an index, each value that is not spelled exactly is compared with every level. */
    column indexed = *c;
    if (c->type == COLUMN_CATEGORY && listed > MOST_LEVELS_NAMED)
        TRY(dictionary_index_case(cx, &indexed.levels, tmp));
    for (size_t k = 0; k < listed; k++, item = item->next)
        TRY(read_operand(cx, &indexed, item, &unseen, &members[k]));
    if (unseen > MOST_LEVELS_NAMED)
        ctx_warn(cx, "unseen_level", "The filter names %zu more levels that no row has in \"%.80s\".",
                 unseen - MOST_LEVELS_NAMED, c->name);
    size_t present = drop_missing(members, listed);
    TRY(sort_reals(cx, members, NULL, present));
    for (size_t i = 0; i < *count; i++) {
        double value = c->values[rows[i]];
        size_t at = count_below(members, present, value);
        rows[kept] = rows[i];
        kept += wanted == (isnan(value) ? present < listed : at < present && members[at] == value);
    }
    *count = kept;
    return OK;
}

static status keep_ordered(ctx *cx, const column *c, const cJSON *given, comparison op, uint32_t *rows,
                           size_t *count) {
    if (c->type == COLUMN_CATEGORY)
        return fail_at(cx, "op", "\"%.80s\" is a category, whose levels have no order. Use ==, != or \"in\".",
                       c->name);
    double bound;
    TRY(read_operand(cx, c, given, &(size_t){0}, &bound));
    if (isnan(bound))
        return fail_at(cx, "value", "Only ==, != and \"in\" can compare with a missing value.");
    double sign = op == BELOW || op == NOT_OVER ? 1 : -1, limit = sign * bound;
    limit = op == NOT_OVER || op == NOT_BELOW ? nextafter(limit, INFINITY) : limit;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        rows[kept] = rows[i];
        kept += sign * c->values[rows[i]] < limit;
    }
    *count = kept;
    return OK;
}

static status apply_condition(ctx *cx, const cJSON *given, const table *t, uint32_t *rows, size_t *count) {
    condition o;
    const column *c;
    TRY(params_parse(cx, condition_params, given, NULL, &o));
    TRY(table_find(cx, t, o.column, "column", &c));
    comparison op = o.op % COMPARISONS;
    if (c->type == COLUMN_SPARSE)
        return fail_at(cx, "column", "\"%.80s\" is sparse, so it has no single value to compare.", c->name);
    if (!o.value.json || (o.value.form == FORM_LIST) != (op >= AMONG))
        return fail_at(cx, "value", "\"value\" must be %s.",
                       op >= AMONG ? "a list" : "one number, level or date, or null");
    if (op >= BELOW && op <= NOT_BELOW)
        TRY(keep_ordered(cx, c, o.value.json, op, rows, count));
    else
        TRY(keep_members(cx, c, o.value.json, op == EQUAL || op == AMONG, rows, count));
    if (*count == 0)
        return fail_at(
            cx, "", "No row is left after the condition on \"%.80s\". A filter keeps the rows that meet it.",
            c->name);
    return ctx_poll(cx);
}

status filter_rows(ctx *cx, const cJSON *conditions, const table *t, arena *keep, row_set *out) {
    *out = rows_all(t->rows);
    if (!conditions || !conditions->child)
        return OK;
    if (cJSON_GetArraySize(conditions) > MAX_CONDITIONS)
        return fail_at(cx, "filter", "A filter has at most %d conditions. \"in\" tests many values at once.",
                       MAX_CONDITIONS);
    uint32_t *rows = TRY_RAW(cx, keep, uint32_t, t->rows);
    for (uint32_t row = 0; row < t->rows; row++)
        rows[row] = row;
    out->index = rows;
    size_t index = 0;
    for (const cJSON *item = conditions->child; item; item = item->next)
        TRY(under_item(cx, "filter", index++, apply_condition(cx, item, t, rows, &out->count)));
    return OK;
}
