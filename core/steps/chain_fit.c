#include "core/steps/chain_fit.h"

#include <stdlib.h>
#include <strings.h>

#include "core/model/lineage.h"
#include "core/steps/implicit_fit.h"

/* To an estimator, a date is a number of seconds. */
enum { MODEL_NUMBERS = NUMBERS | DATES };

/* An estimator that takes categories gets one with more indicators than this as it is. */
enum { MOST_TREE_INDICATORS = 256 };

static status refuse_type(ctx *cx, const step *s, const column *c) {
    if (c->is_text)
        return fail_at(
            cx, "columns",
            "%s cannot take \"%.80s\", which TfidfVectorizer reads as text, gaps and all. Leave it "
            "out of the step's \"columns\".",
            s->name, c->name);
    return fail_at(cx, "columns", "%s cannot take \"%.80s\", which is a %s column. %s", s->name, c->name,
                   column_type_names[c->type],
                   c->type == COLUMN_CATEGORY && (s->accepts & NUMBERS)
                       ? "Leave it out, or put an encoder first."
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
        if (!(config->step->accepts & type_set_of(&in->columns[j])))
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
    const column *sparse = NULL;
    for (uint32_t j = 0; j < in->count; j++) {
        sparse = in->columns[j].type == COLUMN_SPARSE ? &in->columns[j] : sparse;
        if ((takes & NUMBERS ? takes | (numbers & s->accepts) : takes) & type_set_of(&in->columns[j]))
            chosen[(*count)++] = j;
    }
    if (sparse && (takes & NUMBERS) && *count == 0)
        return fail_at(cx, "step", "%s cannot take the sparse column \"%.80s\". Leave the step out.", s->name,
                       sparse->name);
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
    stage planned;
    TRY(choose_columns(cx, config, schema, MODEL_NUMBERS, keep, &planned));
    if (planned.step->tags & STEP_READS_NO_ROWS) {
        TRY(stage_fit(cx, &planned, (stage_setting){config->params, SIZE_MAX}, schema, keep));
        *schema = planned.schema;
    } else if (planned.step->outputs) {
        *schema = (table){0};
    } else {
        for (size_t k = 0; k < planned.chosen_count; k++)
            schema->columns[planned.chosen[k]].type = COLUMN_NUMBER;
    }
    return OK;
}

static status check_steps(ctx *cx, step_list steps, const table *in) {
    SCRATCH(tmp, cx);
    ctx unwatched = ctx_stage(cx, 0, 0);
    table schema = {.count = in->count, .columns = TRY_COPY(cx, tmp, column, in->columns, in->count)};
    TRY(table_index(cx, &schema, tmp));
    for (size_t i = 0; i < steps.count && schema.count; i++)
        TRY(under_item(cx, "steps", i,
                       ctx_adopt(cx, &unwatched, foresee(&unwatched, &steps.items[i], tmp, &schema))));
    return OK;
}

status chain_check(ctx *cx, step_list steps, const learner_config *config, const table *in) {
    if (steps.count)
        TRY(check_steps(cx, steps, in));
    return implicit_check(cx, in, config);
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

/* Who takes the result. */
typedef struct {
    unsigned numbers;       /* the types that count as numbers for a step without "columns" */
    size_t most_indicators; /* see step_input */
    const samples *training;
} chain_purpose;

/* Fits the step at `index`, and replaces the table by its result. */
static status run_step(ctx *cx, step_list steps, size_t index, chain_purpose purpose, working_table *w,
                       arena *scratch, arena *keep, stage *out) {
    const step_config *config = &steps.items[index];
    if (!purpose.training && (config->step->tags & STEP_NEEDS_TARGET))
        return fail_at(cx, "step",
                       "%s learns from the target, so it belongs in a training request's \"steps\".",
                       config->step->name);
    if (!purpose.training && (config->step->takes & TEXTS))
        return fail_at(cx, "step",
                       "A dataset could not keep %s's vocabulary, so it belongs in a training request's "
                       "\"steps\".",
                       config->step->name);
    TRY(choose_columns(cx, config, &w->table, purpose.numbers, keep, out));
    if (out->chosen_count == 0)
        ctx_warn(cx, "step_unused", "%s found no column of its type, and did nothing.", config->step->name);
    bool taken = false;
    if (config->step->outputs)
        TRY(may_take_outputs(cx, (step_list){config + 1, steps.count - index - 1}, out, &w->table, &taken));
    stage_setting setting = {config->params, taken ? SIZE_MAX : purpose.most_indicators, purpose.training};
    ctx part = ctx_stage(cx, (double)index / (double)steps.count, (double)(index + 1) / (double)steps.count);
    TRY(ctx_adopt(cx, &part, stage_fit(&part, out, setting, &w->table, keep)));
    return stage_apply(cx, out, &setting, scratch, w);
}

/* Replaces the table by what the steps make of its `rows`. They work in one copy of those rows. */
static status run_steps(ctx *cx, step_list steps, chain_purpose purpose, table *t, row_set rows,
                        arena *scratch, arena *keep, chain *out) {
    working_table w;
    TRY(working_table_start(cx, t, rows, scratch, &w));
    *out = (chain){.count = steps.count, .stages = TRY_NEW(cx, keep, stage, steps.count)};
    for (size_t i = 0; i < steps.count; i++)
        TRY(under_item(cx, "steps", i, run_step(cx, steps, i, purpose, &w, scratch, keep, &out->stages[i])));
    *t = w.table;
    return OK;
}

static status refuse_overflow(ctx *cx, const column *c) {
    return fail_at(cx, "steps",
                   "The steps make values in \"%.80s\" that are too large to hold. Put a scaler first.",
                   c->name);
}

static status profile_result(ctx *cx, table *made, arena *keep, column_profile **profiles) {
    TRY(profile_columns(cx, made, rows_all(made->rows), keep, profiles));
    for (size_t j = 0; j < made->count; j++) {
        made->columns[j].missing = MAX(made->columns[j].missing, (*profiles)[j].missing);
        if (isinf((*profiles)[j].min) || isinf((*profiles)[j].max))
            return refuse_overflow(cx, &made->columns[j]);
    }
    return OK;
}

status chain_fit_table(ctx *cx, step_list steps, table *t, row_set rows, arena *keep, chain *out) {
    column_profile *profiles;
    TRY(run_steps(cx, steps, (chain_purpose){NUMBERS, SIZE_MAX}, t, rows, keep, keep, out));
    return profile_result(cx, t, keep, &profiles);
}

status chain_fit(ctx *cx, step_list steps, const learner_config *config, chain_input in, arena *scratch,
                 arena *keep, chain *out, design *x) {
    *out = (chain){0};
    table made = *in.columns;
    if (steps.count) {
        chain_purpose purpose = {MODEL_NUMBERS, config->tags & TAKES_CATEGORIES ? MOST_TREE_INDICATORS : 0,
                                 in.training};
        TRY(run_steps(cx, steps, purpose, &made, in.rows, scratch, keep, out));
        TRY(profile_result(cx, &made, scratch, &in.profiles));
        in.rows = rows_all(made.rows);
    } else if (!in.profiles) {
        TRY(profile_columns(cx, &made, in.rows, scratch, &in.profiles));
    }
    TRY(implicit_fit(cx, &made, in.rows, in.profiles, config, keep, &out->implicit));
    TRY(lineage_find_fates(cx, out, in.columns, keep));
    TRY(implicit_apply(cx, &out->implicit, &made, in.rows, scratch, x));
    x->is_copy = steps.count > 0;
    return OK;
}
