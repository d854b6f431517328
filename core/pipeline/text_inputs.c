#include "core/pipeline/text_inputs.h"

#include "core/data/profile.h"

/* What the steps so far have claimed of a table's columns. */
typedef struct {
    const table *data;
    bool *named, *is_text;
} claims;

static void claim_prose(const claims *c) {
    for (size_t j = 0; j < c->data->count; j++)
        c->is_text[j] |= !c->named[j] && column_is_prose(&c->data->columns[j]);
}

static void claim_for_step(const claims *c, const step_config *config) {
    bool reads_text = config->step->takes & TEXTS;
    if (reads_text && !config->columns)
        claim_prose(c);
    const cJSON *name;
    cJSON_ArrayForEach(name, config->columns) {
        uint32_t j = dictionary_match(&c->data->names, span_of(name->valuestring));
        if (j == NOT_FOUND)
            continue;
        c->named[j] = true;
        c->is_text[j] |= reads_text && c->data->columns[j].type == COLUMN_CATEGORY;
    }
}

static status claim_for_steps(ctx *cx, step_list steps, const table *data, arena *keep, claims *out) {
    bool *flags = TRY_NEW(cx, keep, bool, 2 * data->count);
    *out = (claims){data, flags, flags + data->count};
    for (size_t i = 0; i < steps.count; i++)
        claim_for_step(out, &steps.items[i]);
    return OK;
}

/* Claims for every list of steps in an estimator's parameters. What one member names, another may still read.
 */
static status claim_for_members(ctx *cx, const cJSON *params, const claims *outer) {
    for (const cJSON *item = params ? params->child : NULL; item; item = item->next) {
        if (!cJSON_IsArray(item) || !item->string || !text_same_name(item->string, "steps")) {
            TRY(claim_for_members(cx, item, outer));
            continue;
        }
        SCRATCH(tmp, cx);
        step_list steps;
        TRY(steps_parse(cx, item, tmp, &steps));
        claims own = {outer->data, TRY_COPY(cx, tmp, bool, outer->named, outer->data->count), outer->is_text};
        for (size_t i = 0; i < steps.count; i++)
            claim_for_step(&own, &steps.items[i]);
    }
    return OK;
}

status text_inputs_find(ctx *cx, const recipe *r, const table *data, arena *keep, bool **is_text) {
    claims c;
    TRY(claim_for_steps(cx, r->steps, data, keep, &c));
    if (!r->learner.estimator)
        claim_prose(&c);
    *is_text = c.is_text;
    return claim_for_members(cx, r->learner.in_effect, &c);
}

static size_t position_in(const table *data, const column *c) {
    return dictionary_find(&data->names, span_of(c->name));
}

status text_inputs_mark(ctx *cx, const recipe *r, const table *data, const table *features, arena *keep,
                        table *out) {
    bool *is_text;
    TRY(text_inputs_find(cx, r, data, keep, &is_text));
    *out = *features;
    out->columns = TRY_COPY(cx, keep, column, features->columns, features->count);
    for (column *c = out->columns; c < out->columns + out->count; c++)
        c->is_text = c->type == COLUMN_CATEGORY && is_text[position_in(data, c)];
    return OK;
}

status text_inputs_lack_step(ctx *cx, step_list steps, const table *data, const table *features, bool *out) {
    SCRATCH(tmp, cx);
    claims taken;
    TRY(claim_for_steps(cx, steps, data, tmp, &taken));
    *out = false;
    for (const column *c = features->columns; c < features->columns + features->count; c++)
        *out |=
            column_is_prose(c) && !taken.named[position_in(data, c)] && !taken.is_text[position_in(data, c)];
    return OK;
}
