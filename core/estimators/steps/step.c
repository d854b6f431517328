#include "core/estimators/steps/step.h"

#include "core/math/kernels.h"

status require_above(ctx *cx, const step_block *b, double bound, const char *step_name, const char *remedy) {
    double least = kernels()->summarize(block_input(b, 0), NULL, b->rows).min;
    if (least > bound)
        return OK;
    return fail_at(cx, "", "%s needs values above %s, but \"%.80s\" has %s. %s", step_name,
                   NUMBER_TEXT(bound), step_column(&b->in, 0)->name, NUMBER_TEXT(least), remedy);
}

status param_for_column(ctx *cx, const char *name, param_value given, const step_input *in,
                        const cJSON **out) {
    *out = param_is_set(given) ? given.json : NULL;
    if (given.form != FORM_LIST)
        return OK;
    if ((size_t)cJSON_GetArraySize(given.json) != in->total)
        return under_field(cx, "params",
                           fail_at(cx, name,
                                   "\"%s\" must have one item for each of the step's %zu columns, not %d.",
                                   name, in->total, cJSON_GetArraySize(given.json)));
    *out = cJSON_GetArrayItem(given.json, (int)in->position);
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
