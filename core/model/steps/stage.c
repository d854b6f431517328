#include "core/model/steps/stage.h"

#include "core/base/pool.h"
#include "core/data/take.h"

enum { VALUES_PER_TASK = 65536 };

static bool is_joint(const stage *s) {
    return s->step->tags & STEP_JOINT;
}

step_input stage_input(const stage *s, const table *in, size_t k) {
    return (step_input){.table = in,
                        .chosen = s->chosen + k,
                        .count = is_joint(s) ? s->chosen_count : 1,
                        .position = k,
                        .total = s->chosen_count};
}

size_t stage_sources(const stage *s, size_t k, size_t output, uint32_t *inputs) {
    inputs[0] = 0;
    size_t count = s->step->sources ? s->step->sources(s->parts[k].state, output, inputs) : 1;
    for (size_t i = 0; i < count; i++)
        inputs[i] = s->chosen[k + inputs[i]];
    return count;
}

static status make_parts(ctx *cx, stage *s, arena *keep) {
    s->part_count = is_joint(s) ? MIN(s->chosen_count, 1) : s->chosen_count;
    s->parts = TRY_NEW(cx, keep, stage_part, s->part_count);
    char *states = TRY_NEW(cx, keep, char, s->part_count * s->step->state_size);
    for (size_t k = 0; k < s->part_count; k++)
        s->parts[k].state = states + k * s->step->state_size;
    return OK;
}

static status outputs_of(ctx *cx, const stage *s, const table *in, size_t k, arena *keep, step_output *out) {
    step_input input = stage_input(s, in, k);
    if (s->step->outputs)
        return s->step->outputs(cx, s->parts[k].state, &input, keep, out);
    *out = (step_output){.columns = TRY_NEW(cx, keep, column, 1), .count = 1};
    out->columns->name = step_column(&input, 0)->name;
    return OK;
}

static void place_outputs(stage *s, size_t k, const step_output *made, size_t from, size_t to) {
    for (size_t j = from; j < to; j++) {
        s->parts[k].places[j] = (uint32_t)s->schema.count;
        s->carried[s->schema.count] = NOT_FOUND;
        s->schema.columns[s->schema.count++] = made[k].columns[j];
    }
}

/* `part_of` holds 1 + the part that works on each column of `in`, or 0. */
static void place_columns(stage *s, const table *in, const uint32_t *part_of, const step_output *made) {
    bool joint_placed = false;
    for (uint32_t j = 0; j < in->count; j++) {
        size_t k = part_of[j] - 1;
        if (!part_of[j] || made[k].keeps_input) {
            const column *c = &in->columns[j];
            s->carried[s->schema.count] = j;
            s->schema.columns[s->schema.count++] =
                (column){.name = c->name,
                         .type = c->type,
                         .notation = c->notation,
                         .zone = c->zone,
                         .is_text = c->is_text,
                         .levels = c->is_text ? (dictionary){0} : c->levels,
                         .sparse.width = c->sparse.width};
        }
        if (part_of[j] && !joint_placed) {
            place_outputs(s, k, made, 0, made[k].count - made[k].appended);
            joint_placed = is_joint(s);
        }
    }
    for (size_t k = 0; k < s->part_count; k++)
        place_outputs(s, k, made, made[k].count - made[k].appended, made[k].count);
}

/* Where a name that the step made up is taken, it gains _2, _3 and so on. Carried columns keep theirs. */
static status number_repeated_names(ctx *cx, stage *s, arena *keep) {
    SCRATCH(tmp, cx);
    dictionary taken = {0};
    for (size_t j = 0; j < s->schema.count; j++)
        if (s->carried[j] != NOT_FOUND)
            TRY(dictionary_add(cx, &taken, tmp, span_of(s->schema.columns[j].name), &(uint32_t){0}));
    for (size_t j = 0; j < s->schema.count; j++) {
        column *c = &s->schema.columns[j];
        const char *wanted = c->name;
        if (s->carried[j] != NOT_FOUND)
            continue;
        for (size_t n = 2; dictionary_find(&taken, span_of(c->name)) != NOT_FOUND; n++)
            TRY(arena_format(cx, keep, &c->name, "%s_%zu", wanted, n));
        TRY(dictionary_add(cx, &taken, tmp, span_of(c->name), &(uint32_t){0}));
    }
    return OK;
}

static status index_result(ctx *cx, stage *s, arena *keep) {
    if (!params_find(s->step->params, "into")) /* a name that the request chose is never changed */
        TRY(number_repeated_names(cx, s, keep));
    for (size_t j = 0; j < s->schema.count; j++) {
        const char *name = s->schema.columns[j].name;
        uint32_t id;
        TRY(dictionary_add(cx, &s->schema.names, keep, span_of(name), &id));
        if (id != j)
            return fail_at(cx, "columns",
                           "After %s, two columns would be named \"%.80s\". Leave one of them out, or "
                           "change the step's parameters.",
                           s->step->name, name);
    }
    return OK;
}

static status lay_out(ctx *cx, stage *s, const table *in, arena *keep) {
    SCRATCH(tmp, cx);
    step_output *made = TRY_NEW(cx, tmp, step_output, s->part_count);
    uint32_t *part_of = TRY_NEW(cx, tmp, uint32_t, in->count);
    size_t count = in->count - s->chosen_count;
    for (uint32_t k = 0; k < s->chosen_count; k++)
        part_of[s->chosen[k]] = is_joint(s) ? 1 : k + 1;
    for (size_t k = 0; k < s->part_count && count <= MAX_COLUMNS; k++) {
        TRY(outputs_of(cx, s, in, k, keep, &made[k]));
        count += made[k].count + (made[k].keeps_input ? stage_input(s, in, k).count : 0);
        s->parts[k].made_count = made[k].count;
        s->parts[k].replaces = !is_joint(s) && made[k].count == 1 && !made[k].keeps_input;
        s->parts[k].places = TRY_RAW(cx, keep, uint32_t, made[k].count);
    }
    if (count == 0 || count > MAX_COLUMNS)
        return fail_at(
            cx, "columns",
            "%s would leave %s%zu columns, but there must be from 1 to %d. List other \"columns\".",
            s->step->name, count ? "at least " : "", count, MAX_COLUMNS);
    s->schema = (table){.columns = TRY_RAW(cx, keep, column, count)};
    s->carried = TRY_RAW(cx, keep, uint32_t, count);
    place_columns(s, in, part_of, made);
    return index_result(cx, s, keep);
}

static step_input input_while_fitting(const stage *s, const stage_setting *setting, const table *in,
                                      size_t k) {
    step_input input = stage_input(s, in, k);
    input.most_indicators = setting->most_indicators;
    input.training = setting->training;
    return input;
}

typedef struct {
    const stage *stage;
    const stage_setting *setting;
    const table *in;
    arena *keep;
} fitting;

static status fit_part(ctx *cx, void *argument, size_t k) {
    const fitting *f = argument;
    step_input input = input_while_fitting(f->stage, f->setting, f->in, k);
    return f->stage->step->fit(cx, f->setting->params, &input, f->keep, f->stage->parts[k].state);
}

status stage_fit(ctx *cx, stage *s, stage_setting setting, const table *in, arena *keep) {
    SCRATCH(tmp, cx);
    TRY(make_parts(cx, s, keep));
    if (s->step->prepare && s->part_count) {
        char *prepared = TRY_COPY(cx, tmp, char, setting.params, s->step->params_size);
        step_input all = input_while_fitting(s, &setting, in, 0);
        TRY(s->step->prepare(cx, prepared, &all, tmp));
        setting.params = prepared;
    }
    if (s->step->fit)
        TRY(parallel_steps(cx, s->part_count, fit_part, &(fitting){s, &setting, in, keep}));
    return lay_out(cx, s, in, keep);
}

status working_table_start(ctx *cx, const table *t, row_set rows, arena *keep, working_table *out) {
    bool copied = rows.index;
    out->spare = memset(TRY_RAW(cx, keep, bool, t->count), copied, t->count);
    return table_view(cx, t, rows, keep, &out->table);
}

typedef struct {
    const stage *stage;
    const table *in;
    column *result;
    const stage_setting *just_fitted;
    arena *keep;
    size_t row_blocks, parts_per_task;
} applying;

static status apply_cross_fitted(ctx *cx, void *argument, size_t k) {
    const applying *a = argument;
    const stage *s = a->stage;
    step_block all = {input_while_fitting(s, a->just_fitted, a->in, k), a->result, s->parts[k].places, 0,
                      a->in->rows};
    return s->step->apply_cross_fitted(cx, a->just_fitted->params, s->parts[k].state, &all);
}

static status apply_sparse(ctx *cx, void *argument, size_t k) {
    const applying *a = argument;
    const stage *s = a->stage;
    if (s->parts[k].made_count == 0)
        return OK;
    step_input input = stage_input(s, a->in, k);
    size_t j = s->parts[k].places[0];
    a->result[j] = s->schema.columns[j];
    return s->step->apply_sparse(cx, s->parts[k].state, &input, a->keep, &a->result[j].sparse);
}

/* A task is a block of rows of some neighbouring parts. */
static status apply_some(ctx *cx, void *argument, size_t task) {
    const applying *a = argument;
    const stage *s = a->stage;
    size_t first = task % a->row_blocks * STEP_BLOCK_ROWS, from = task / a->row_blocks * a->parts_per_task;
    for (size_t k = from; k < MIN(from + a->parts_per_task, s->part_count); k++) {
        step_block block = {.in = stage_input(s, a->in, k),
                            .result = a->result,
                            .places = s->parts[k].places,
                            .first = first,
                            .rows = MIN(STEP_BLOCK_ROWS, a->in->rows - first)};
        TRY(s->step->apply(cx, s->parts[k].state, &block));
    }
    return OK;
}

static bool works_in_place(const stage *s, const working_table *w, size_t k) {
    return s->parts[k].replaces && w->spare && w->spare[s->chosen[k]];
}

static status allocate_made(ctx *cx, const stage *s, const working_table *w, arena *keep, double **values,
                            size_t *stride) {
    size_t count = 0, rows = w->table.rows;
    for (size_t k = 0; k < s->part_count; k++)
        count += works_in_place(s, w, k) ? 0 : s->parts[k].made_count;
    if (table_allocate_values(cx, rows, count, keep, values, stride) == OK)
        return OK;
    return fail(cx, E_MEMORY,
                "%s would make %zu columns of %zu rows (%zu MiB), which the memory budget has no room for. "
                "Give it fewer \"columns\" or smaller parameters, or raise --memory.",
                s->step->name, count, rows, divide_up(size_product(count * rows, sizeof(double)), MIB));
}

/* An output inherits gaps only from the inputs that it is made from. `sources` is as for stage_sources. */
static size_t inherited_gaps(const stage *s, const table *in, size_t k, size_t output, uint32_t *sources) {
    size_t missing = 0;
    for (size_t i = stage_sources(s, k, output, sources); i > 0; i--)
        missing = MAX(missing, in->columns[sources[i - 1]].missing);
    return missing;
}

static status give_room(ctx *cx, const stage *s, const working_table *w, arena *keep, column *result) {
    double *values;
    size_t stride, used = 0;
    TRY(allocate_made(cx, s, w, keep, &values, &stride));
    bool gaps = false;
    for (size_t k = 0; k < s->chosen_count && !(s->step->tags & STEP_GAPLESS); k++)
        gaps |= w->table.columns[s->chosen[k]].missing > 0;
    uint32_t *sources = gaps ? TRY_RAW(cx, keep, uint32_t, s->chosen_count) : NULL;
    for (size_t k = 0; k < s->part_count; k++) {
        for (size_t output = 0; output < s->parts[k].made_count; output++) {
            size_t j = s->parts[k].places[output];
            result[j] = s->schema.columns[j];
            result[j].values =
                works_in_place(s, w, k) ? w->table.columns[s->chosen[k]].values : values + used++ * stride;
            result[j].missing = gaps ? inherited_gaps(s, &w->table, k, output, sources) : 0;
        }
    }
    return OK;
}

static status make_columns(ctx *cx, const working_table *w, applying *a) {
    const stage *s = a->stage;
    if (s->step->apply_sparse)
        return parallel_for(cx, s->part_count, apply_sparse, a);
    TRY(give_room(cx, s, w, a->keep, a->result));
    if (a->just_fitted && s->step->apply_cross_fitted)
        return parallel_for(cx, s->part_count, apply_cross_fitted, a);
    a->row_blocks = divide_up(a->in->rows, STEP_BLOCK_ROWS);
    a->parts_per_task = VALUES_PER_TASK / clamp_size(a->in->rows, 1, STEP_BLOCK_ROWS);
    return parallel_for(cx, a->row_blocks * divide_up(s->part_count, a->parts_per_task), apply_some, a);
}

status stage_apply(ctx *cx, const stage *s, const stage_setting *just_fitted, arena *keep, working_table *w) {
    const table *in = &w->table;
    column *result = TRY_RAW(cx, keep, column, s->schema.count);
    bool *spare = TRY_RAW(cx, keep, bool, s->schema.count);
    for (size_t j = 0; j < s->schema.count; j++) {
        spare[j] = s->carried[j] == NOT_FOUND || (w->spare && w->spare[s->carried[j]]);
        if (s->carried[j] != NOT_FOUND)
            result[j] = in->columns[s->carried[j]];
    }
    TRY(make_columns(cx, w, &(applying){s, in, result, just_fitted, keep}));
    *w = (working_table){
        {.rows = in->rows, .count = s->schema.count, .columns = result, .names = s->schema.names}, spare};
    return OK;
}

static status persist_chosen(archive *ar, stage *s, const table *in) {
    SCRATCH(tmp, ar->cx);
    TRY(archive_size(ar, &s->chosen_count, in->count));
    TRY(archive_array(ar, &s->chosen, s->chosen_count));
    bool *taken = TRY_NEW(ar->cx, tmp, bool, in->count);
    for (const uint32_t *j = s->chosen; j < s->chosen + s->chosen_count; j++) {
        TRY(archive_require(
            ar, *j < in->count && !taken[*j] && (s->step->accepts & type_set_of(&in->columns[*j])),
            "a step's column"));
        taken[*j] = true;
    }
    return OK;
}

/* Its name and layout version, which is left in archive.version. */
static status persist_step(archive *ar, const step **s) {
    const char *name = *s ? (*s)->name : NULL;
    TRY(archive_text(ar, &name));
    for (size_t i = 0; !*s && i < step_count; i++)
        if (text_equal(all_steps[i]->name, name))
            *s = all_steps[i];
    ar->version = *s ? (*s)->version : 0;
    TRY(archive_size(ar, &ar->version, SIZE_MAX));
    if (!*s || ar->version > (*s)->version)
        return fail(ar->cx, E_DAMAGED,
                    "The model's %.80s step was stored by a newer fitd; upgrade to read it.", name);
    return OK;
}

status stage_persist(archive *ar, stage *s, const table *in) {
    TRY(persist_step(ar, &s->step));
    TRY(persist_chosen(ar, s, in));
    if (ar->loading)
        TRY(make_parts(ar->cx, s, ar->keep));
    for (size_t k = 0; s->step->persist && k < s->part_count; k++) {
        step_input input = stage_input(s, in, k);
        TRY(s->step->persist(ar, &input, s->parts[k].state));
    }
    status laid_out = ar->loading ? lay_out(ar->cx, s, in, ar->keep) : OK;
    return laid_out == E_INVALID ? archive_require(ar, false, "a step's result") : laid_out;
}

/* Moves each member of `attributes` to the end of the list of that name in `lists`. */
static void gather_attributes(cJSON *attributes, cJSON *lists) {
    while (attributes && attributes->child) {
        cJSON *item = cJSON_DetachItemViaPointer(attributes, attributes->child),
              *list = json_get(lists, item->string);
        json_append(list ? list : json_add(lists, item->string, cJSON_CreateArray()), item);
    }
}

status stage_describe(ctx *cx, const stage *s, const table *in, cJSON *fitted) {
    json_set_text(fitted, "step", s->step->name);
    cJSON *names = json_set(fitted, "feature_names_in", cJSON_CreateArray());
    for (size_t k = 0; k < s->chosen_count; k++)
        json_append(names, cJSON_CreateString(in->columns[s->chosen[k]].name));
    for (size_t k = 0; s->step->describe && k < s->part_count; k++) {
        JSON_OWNED *attributes = cJSON_CreateObject();
        step_input input = stage_input(s, in, k);
        TRY(s->step->describe(cx, s->parts[k].state, &input, is_joint(s) ? fitted : attributes));
        gather_attributes(attributes, fitted);
    }
    return OK;
}
