#include "core/pipeline/features.h"

#include "core/pipeline/sources.h"

/* With no more levels or rows than this, a column is too short to be judged an identifier. */
enum { FEW_IDS = 20 };

static status mark_excluded(ctx *cx, const problem_options *o, const table *data, bool *left_out) {
    const cJSON *name;
    cJSON_ArrayForEach(name, o->exclude.json) {
        const column *c;
        TRY(table_find(cx, data, name->valuestring, "exclude", &c));
        left_out[c - data->columns] = true;
    }
    return OK;
}

static status take_listed_features(ctx *cx, const cJSON *names, const bool *left_out, arena *tmp,
                                   problem *p) {
    bool *taken = TRY_NEW(cx, tmp, bool, p->data->count);
    const cJSON *name;
    cJSON_ArrayForEach(name, names) {
        const column *c;
        TRY(table_find(cx, p->data, name->valuestring, "features", &c));
        size_t j = (size_t)(c - p->data->columns);
        if (c == p->target)
            return fail_at(cx, "features", "\"%.80s\" is the target, so it cannot also be a feature.",
                           c->name);
        if (taken[j])
            return fail_at(cx, "features", "\"%.80s\" is listed twice in \"features\".", c->name);
        taken[j] = true;
        if (!left_out[j])
            p->features.columns[p->features.count++] = *c;
    }
    return OK;
}

static bool is_empty(const column *c, size_t rows) {
    return c->missing == rows;
}

static bool is_identifier(const column *c, size_t rows) {
    return c->type == COLUMN_CATEGORY && c->levels.count > FEW_IDS &&
           2 * (size_t)c->levels.count > rows - c->missing;
}

static void leave_out_where(ctx *cx, const table *data, bool (*useless)(const column *, size_t rows),
                            const char *reason, bool *left_out) {
    name_list names = {0};
    for (size_t j = 0; j < data->count; j++) {
        if (!left_out[j] && useless(&data->columns[j], data->rows)) {
            left_out[j] = true;
            name_list_add(&names, data->columns[j].name);
        }
    }
    if (names.count)
        ctx_warn(cx, "column_left_out", "Left out of the features %s: %s.", reason, name_list_text(&names));
}

static void take_default_features(ctx *cx, const problem_options *o, bool *left_out, problem *p) {
    const char *reserved[] = {o->target, o->weights, o->group, o->hash};
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        uint32_t j = reserved[i] ? dictionary_match(&p->data->names, span_of(reserved[i])) : NOT_FOUND;
        if (j != NOT_FOUND)
            left_out[j] = true;
    }
    leave_out_where(cx, p->data, is_empty, "for being empty", left_out);
    leave_out_where(cx, p->data, is_identifier,
                    "as identifier-like text (list one in \"features\" to use it)", left_out);
    for (size_t j = 0; j < p->data->count; j++)
        if (!left_out[j])
            p->features.columns[p->features.count++] = p->data->columns[j];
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

/* Distinct whole numbers that fill over half of their range, in any order, as a split or a filter leaves
 * them. `seen` is room for 4 * rows bits. */
static bool is_row_number(const double *values, size_t rows, uint8_t *seen) {
    double low = values[0], high = low, reach = 2 * (double)rows;
    memset(seen, 0, divide_up(rows, 2));
    for (size_t i = 0; i < rows; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
        if (!number_is_whole(values[i]) || high - low >= reach)
            return false;
        size_t bit = (size_t)(values[i] - values[0] + reach);
        if (seen[bit / 8] >> bit % 8 & 1)
            return false;
        seen[bit / 8] |= 1 << bit % 8;
    }
    return true;
}

static status warn_of_row_numbers(ctx *cx, const table *features, arena *tmp) {
    uint8_t *seen = TRY_RAW(cx, tmp, uint8_t, divide_up(features->rows, 2));
    name_list names = {0};
    for (const column *c = features->columns; c < features->columns + features->count; c++)
        if (features->rows > FEW_IDS && starts_like_row_numbers(c) &&
            is_row_number(c->values, features->rows, seen))
            name_list_add(&names, c->name);
    if (names.count)
        ctx_warn(cx, "row_number_feature",
                 "%s looks like a row number, which says nothing about new rows. Unless it is a real "
                 "quantity, put it in \"exclude\".",
                 name_list_text(&names));
    return OK;
}

status features_choose(ctx *cx, const problem_options *o, arena *keep, problem *p) {
    SCRATCH(tmp, cx);
    bool *left_out = TRY_NEW(cx, tmp, bool, p->data->count);
    TRY(mark_excluded(cx, o, p->data, left_out));
    p->features = (table){
        .rows = p->data->rows, .form = p->data->form, .columns = TRY_RAW(cx, keep, column, p->data->count)};
    if (param_is_set(o->features))
        TRY(take_listed_features(cx, o->features.json, left_out, tmp, p));
    else
        take_default_features(cx, o, left_out, p);
    if (p->features.count == 0)
        return fail_at(cx, "features",
                       "No column is left to learn from; empty and identifier-like ones are left out by "
                       "default. Name at least one in \"features\".");
    TRY(sources_review(cx, p));
    return warn_of_row_numbers(cx, &p->features, tmp);
}
