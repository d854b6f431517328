#include "core/pipeline/features.h"

#include "core/pipeline/identifiers.h"
#include "core/pipeline/sources.h"
#include "core/pipeline/text_inputs.h"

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

/* `spared` marks columns that stay whatever they hold, and may be NULL. */
static void leave_out_where(ctx *cx, const table *data, bool (*useless)(const column *, size_t rows),
                            const bool *spared, const char *reason, bool *left_out) {
    name_list names = {0};
    for (size_t j = 0; j < data->count; j++) {
        if (!left_out[j] && !(spared && spared[j]) && useless(&data->columns[j], data->rows)) {
            left_out[j] = true;
            name_list_add(&names, data->columns[j].name);
        }
    }
    if (names.count)
        ctx_warn(cx, "column_left_out", "Left out of the features %s: %s.", reason, name_list_text(&names));
}

static status leave_out_number_identifiers(ctx *cx, const table *data, bool *left_out) {
    name_list names = {0};
    for (size_t j = 0; j < data->count; j++) {
        if (left_out[j])
            continue;
        TRY(identifier_is_number(cx, data, j, &left_out[j]));
        if (left_out[j])
            name_list_add(&names, data->columns[j].name);
    }
    if (names.count)
        ctx_warn(cx, "column_left_out",
                 "Left out of the features as identifiers (list one in \"features\" to use it): %s.",
                 name_list_text(&names));
    return OK;
}

static status take_default_features(ctx *cx, const problem_options *o, bool *left_out, problem *p) {
    const char *reserved[] = {o->target, o->weights, o->group, o->hash};
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        uint32_t j = reserved[i] ? dictionary_match(&p->data->names, span_of(reserved[i])) : NOT_FOUND;
        if (j != NOT_FOUND)
            left_out[j] = true;
    }
    SCRATCH(tmp, cx);
    bool *is_text = NULL;
    if (o->recipe)
        TRY(text_inputs_find(cx, o->recipe, p->data, tmp, &is_text));
    leave_out_where(cx, p->data, is_empty, NULL, "for being empty", left_out);
    leave_out_where(cx, p->data, identifier_is_text, is_text,
                    "as identifier-like text (list one in \"features\" to use it)", left_out);
    TRY(leave_out_number_identifiers(cx, p->data, left_out));
    for (size_t j = 0; j < p->data->count; j++)
        if (!left_out[j])
            p->features.columns[p->features.count++] = p->data->columns[j];
    return OK;
}

static status warn_of_row_numbers(ctx *cx, const table *features) {
    name_list names = {0};
    for (const column *c = features->columns; c < features->columns + features->count; c++) {
        bool counts_rows;
        TRY(identifier_counts_rows(cx, c, features->rows, &counts_rows));
        if (counts_rows)
            name_list_add(&names, c->name);
    }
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
        TRY(take_default_features(cx, o, left_out, p));
    if (p->features.count == 0)
        return fail_at(cx, "features",
                       "No column is left to learn from; empty and identifier-like ones are left out by "
                       "default. Name at least one in \"features\".");
    TRY(sources_review(cx, p));
    return warn_of_row_numbers(cx, &p->features);
}
