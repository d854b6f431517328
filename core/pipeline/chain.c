#include "core/pipeline/chain.h"

#include <stdlib.h>
#include <strings.h>

static status refuse_type(ctx *cx, const step *s, const column *c) {
    return fail_at(cx, "columns", "%s cannot take \"%.80s\", which is a %s column. %s", s->name, c->name,
                   column_type_names[c->type],
                   c->type == COLUMN_CATEGORY ? "Leave it out, or put an encoder first."
                                              : "Leave it out of the step's \"columns\".");
}

static status choose_named(ctx *cx, const step_config *config, const table *in, uint32_t *chosen,
                           size_t *count) {
    SCRATCH(tmp, cx);
    bool *taken = TRY_NEW(cx, tmp, bool, in->count);
    table indexed = *in;
    TRY(dictionary_index_case(cx, &indexed.names, tmp));
    const cJSON *name;
    cJSON_ArrayForEach(name, config->columns) {
        uint32_t j = dictionary_match(&indexed.names, span_of(name->valuestring));
        suggestion nearest = {.typed = name->valuestring};
        if (j == NOT_FOUND)
            return fail_at(cx, "columns", "\"%.80s\" is not among the columns that reach %s.%s",
                           name->valuestring, config->step->name, dictionary_hint(&in->names, &nearest));
        if (!(config->step->accepts & 1U << in->columns[j].type))
            return refuse_type(cx, config->step, &in->columns[j]);
        if (taken[j])
            return fail_at(cx, "columns", "\"%.80s\" is listed twice in \"columns\".", in->columns[j].name);
        taken[j] = true;
        chosen[(*count)++] = j;
    }
    return OK;
}

static status choose_by_type(ctx *cx, const step_config *config, const table *in, unsigned numbers,
                             uint32_t *chosen, size_t *count) {
    const step *s = config->step;
    unsigned takes = s->takes_for ? s->takes_for(config->params) : s->takes;
    for (uint32_t j = 0; j < in->count; j++) {
        if (in->columns[j].type == COLUMN_SPARSE && (takes & NUMBERS))
            return fail_at(cx, "step", "%s cannot take the sparse column \"%.80s\". Leave the step out.",
                           s->name, in->columns[j].name);
        if ((takes & NUMBERS ? takes | numbers : takes) & 1U << in->columns[j].type)
            chosen[(*count)++] = j;
    }
    return OK;
}

static status choose_columns(ctx *cx, const step_config *config, const table *in, unsigned numbers,
                             arena *keep, stage *out) {
    uint32_t *chosen = TRY_RAW(cx, keep, uint32_t, in->count);
    *out = (stage){.step = config->step, .chosen = chosen};
    return config->columns ? choose_named(cx, config, in, chosen, &out->chosen_count)
                           : choose_by_type(cx, config, in, numbers, chosen, &out->chosen_count);
}

/* Makes `schema` that of the step's result, or empties it if only fitting could tell. */
static status foresee(ctx *cx, const step_config *config, arena *keep, table *schema) {
    stage trial;
    TRY(choose_columns(cx, config, schema, MODEL_NUMBERS, keep, &trial));
    if (trial.step->tags & STEP_READS_NO_ROWS) {
        TRY(stage_fit(cx, &trial, config->params, schema, SIZE_MAX, keep));
        *schema = trial.schema;
    } else if (trial.step->outputs) {
        *schema = (table){0};
    } else {
        for (size_t k = 0; k < trial.chosen_count; k++)
            schema->columns[trial.chosen[k]].type = COLUMN_NUMBER;
    }
    return OK;
}

status chain_check(ctx *cx, step_list steps, const table *in) {
    if (steps.count == 0)
        return OK;
    SCRATCH(tmp, cx);
    ctx unwatched = ctx_stage(cx, 0, 0);
    table schema = {.count = in->count, .columns = TRY_COPY(cx, tmp, column, in->columns, in->count)};
    TRY(table_index(cx, &schema, tmp));
    for (size_t i = 0; i < steps.count && schema.count; i++)
        TRY(under_item(cx, "steps", i,
                       ctx_adopt(cx, &unwatched, foresee(&unwatched, &steps.items[i], tmp, &schema))));
    return OK;
}

static int by_name(const void *a, const void *b) {
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static int by_start(const void *start, const void *name) {
    return strncasecmp(start, *(const char *const *)name, strlen(start));
}

/* Whether a `later` step could take the columns that `s` makes, whose names start with their sources'. */
static status may_take_outputs(ctx *cx, step_list later, const stage *s, const table *in, bool *may) {
    BUFFER(names, cx);
    *may = false;
    for (const step_config *c = later.items; c < later.items + later.count; c++) {
        *may |= !c->columns;
        const cJSON *name;
        cJSON_ArrayForEach(name, c->columns)
            buffer_add(&names, &name->valuestring, sizeof(char *));
    }
    TRY(buffer_status(cx, &names));
    if (!names.data)
        return OK;
    size_t count = names.size / sizeof(char *);
    qsort(names.data, count, sizeof(char *), by_name);
    for (size_t k = 0; k < s->chosen_count && !*may; k++)
        *may = bsearch(in->columns[s->chosen[k]].name, names.data, count, sizeof(char *), by_start);
    return OK;
}

/* `origins` holds, for each column before the stage, the chain's input that it stands for, or NOT_FOUND.
 * `altered` marks the inputs whose values an earlier step has changed. */
static void note_fates(const stage *s, const uint32_t *origins, bool *altered, input_fate *fates,
                       uint32_t *next) {
    for (size_t j = 0; j < s->schema.count; j++)
        next[j] = s->carried[j] == NOT_FOUND ? NOT_FOUND : origins[s->carried[j]];
    for (size_t k = 0; k < s->part_count && !(s->step->tags & STEP_JOINT); k++) {
        uint32_t origin = origins[s->chosen[k]];
        if (origin == NOT_FOUND)
            continue;
        fates[origin].imputed |= (s->step->tags & STEP_IMPUTES) != 0;
        if (s->step->knows && !altered[origin] && !fates[origin].knows)
            fates[origin] = (input_fate){fates[origin].imputed, s->step->knows, s->parts[k].state};
        if (s->parts[k].made_count && (!s->step->outputs || (s->step->tags & STEP_IMPUTES)))
            next[s->parts[k].places[0]] = origin;
        altered[origin] |= !s->step->outputs;
    }
}

static status find_fates(ctx *cx, chain *c, size_t inputs, arena *keep) {
    SCRATCH(tmp, cx);
    c->fates = TRY_NEW(cx, keep, input_fate, inputs);
    bool *altered = TRY_NEW(cx, tmp, bool, inputs);
    uint32_t *origins = TRY_RAW(cx, tmp, uint32_t, inputs);
    for (uint32_t j = 0; j < inputs; j++)
        origins[j] = j;
    for (const stage *s = c->stages; s < c->stages + c->count; s++) {
        uint32_t *next = TRY_RAW(cx, tmp, uint32_t, s->schema.count);
        note_fates(s, origins, altered, c->fates, next);
        origins = next;
    }
    return OK;
}

static status fit_stage(ctx *cx, step_list steps, size_t index, chain_purpose purpose, const table *in,
                        arena *keep, stage *out) {
    const step_config *config = &steps.items[index];
    TRY(choose_columns(cx, config, in, purpose.numbers, keep, out));
    if (out->chosen_count == 0)
        ctx_warn(cx, "step_unused", "%s found no column of its type, and did nothing.", config->step->name);
    bool taken = false;
    if (config->step->outputs)
        TRY(may_take_outputs(cx, (step_list){config + 1, steps.count - index - 1}, out, in, &taken));
    ctx part = ctx_stage(cx, (double)index / (double)steps.count, (double)(index + 1) / (double)steps.count);
    return ctx_adopt(
        cx, &part,
        stage_fit(&part, out, config->params, in, taken ? SIZE_MAX : purpose.most_indicators, keep));
}

status chain_fit(ctx *cx, step_list steps, chain_purpose purpose, working_table *w, arena *scratch,
                 arena *keep, chain *out) {
    size_t inputs = w->table.count;
    *out = (chain){.count = steps.count, .stages = TRY_NEW(cx, keep, stage, steps.count)};
    for (size_t i = 0; i < steps.count; i++) {
        TRY(under_item(cx, "steps", i, fit_stage(cx, steps, i, purpose, &w->table, keep, &out->stages[i])));
        TRY(under_item(cx, "steps", i, stage_apply(cx, &out->stages[i], scratch, w)));
    }
    return find_fates(cx, out, inputs, keep);
}

status chain_apply(ctx *cx, const chain *c, arena *keep, table *t) {
    working_table w = {.table = *t};
    for (size_t i = 0; i < c->count; i++)
        TRY(stage_apply(cx, &c->stages[i], keep, &w));
    *t = w.table;
    for (size_t j = 0; c->count && j < t->count; j++)
        t->columns[j].missing = t->rows;
    return OK;
}

status chain_persist(archive *ar, chain *c, const table *in) {
    TRY(archive_size(ar, &c->count, MAX_STEPS));
    if (c->count == 0)
        return OK;
    TRY(archive_list(ar, &c->stages, c->count));
    for (size_t i = 0; i < c->count; i++)
        TRY(stage_persist(ar, &c->stages[i], chain_schema(c, in, i)));
    return ar->loading ? find_fates(ar->cx, c, in->count, ar->keep) : OK;
}

status chain_describe(ctx *cx, const chain *c, const table *in, cJSON *fitted) {
    cJSON *list = json_set(fitted, "steps", cJSON_CreateArray());
    for (size_t i = 0; i < c->count; i++)
        TRY(stage_describe(cx, &c->stages[i], chain_schema(c, in, i),
                           json_append(list, cJSON_CreateObject())));
    return OK;
}

status refuse_overflow(ctx *cx, const column *c) {
    return fail_at(cx, "steps",
                   "The steps make values in \"%.80s\" that are too large to hold. Put a scaler first.",
                   c->name);
}
