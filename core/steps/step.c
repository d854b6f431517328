#include "core/steps/step.h"

#include "core/math/kernels.h"

status require_above(ctx *cx, const step_block *b, double bound, const char *step_name, const char *remedy) {
    double least = kernels()->summarize(block_input(b, 0), NULL, b->rows).min;
    if (least > bound)
        return OK;
    return fail_at(cx, "", "%s needs values above %s, but \"%.80s\" has %s. %s", step_name,
                   NUMBER_TEXT(bound), step_column(&b->in, 0)->name, NUMBER_TEXT(least), remedy);
}

static status spread_by_name(ctx *cx, const char *name, const cJSON *object, const step_input *in,
                             const cJSON **items) {
    SCRATCH(tmp, cx);
    dictionary names = in->table->names;
    TRY(dictionary_index_case(cx, &names, tmp));
    const cJSON ***item_of = TRY_NEW(cx, tmp, const cJSON **, in->table->count);
    for (size_t k = 0; k < in->total; k++)
        item_of[in->chosen[k]] = &items[k];
    for (const cJSON *member = object->child; member; member = member->next) {
        uint32_t j = dictionary_match(&names, span_of(member->string));
        if (j == NOT_FOUND || !item_of[j])
            return fail_at(cx, name, "\"%s\" names \"%.80s\", which is not one of the step's columns.", name,
                           member->string);
        *item_of[j] = member;
    }
    return OK;
}

status param_by_column(ctx *cx, const char *name, param_value given, const step_input *in, arena *keep,
                       const cJSON ***out) {
    const cJSON **items = *out = TRY_NEW(cx, keep, const cJSON *, in->total);
    if (given.form == FORM_OBJECT)
        return under_field(cx, "params", spread_by_name(cx, name, given.json, in, items));
    bool is_list = given.form == FORM_LIST;
    if (is_list && (size_t)cJSON_GetArraySize(given.json) != in->total)
        return under_field(cx, "params",
                           fail_at(cx, name,
                                   "\"%s\" must have one item for each of the step's %zu columns, not %d.",
                                   name, in->total, cJSON_GetArraySize(given.json)));
    const cJSON *item = is_list ? given.json->child : param_is_set(given) ? given.json : NULL;
    for (size_t k = 0; k < in->total; k++, item = is_list ? item->next : item)
        items[k] = item;
    return OK;
}

double value_named(const column *c, const cJSON *given) {
    char scratch[NUMBER_TEXT_SIZE];
    const char *text = json_scalar_text(given, scratch);
    double number;
    if (text && c->type == COLUMN_CATEGORY) {
        uint32_t level = dictionary_match(&c->levels, span_of(text));
        return level == NOT_FOUND ? NAN : (double)level;
    }
    return text && number_read(span_of(text), &number) ? number : NAN;
}
