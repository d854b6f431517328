#include "core/model/lineage.h"

/* The inputs of one feature. */
typedef struct {
    size_t count;
    const uint32_t *inputs;
} input_set;

typedef struct {
    const input_set *before; /* for each column of the stage's input */
    uint32_t *sources, *gathered;
    bool *listed; /* for each of the chain's inputs; false between outputs */
} tracing;

static status trace_output(ctx *cx, const tracing *t, size_t source_count, arena *keep, input_set *out) {
    *out = t->before[t->sources[0]];
    if (source_count == 1)
        return OK;
    size_t count = 0;
    for (size_t i = 0; i < source_count; i++) {
        input_set from = t->before[t->sources[i]];
        for (const uint32_t *input = from.inputs; input < from.inputs + from.count; input++) {
            t->gathered[count] = *input;
            count += !t->listed[*input];
            t->listed[*input] = true;
        }
    }
    for (size_t i = 0; i < count; i++)
        t->listed[t->gathered[i]] = false;
    *out = (input_set){count, TRY_COPY(cx, keep, uint32_t, t->gathered, count)};
    return ctx_poll(cx);
}

/* Moves `before` on to the stage's result. */
static status trace_stage(ctx *cx, const stage *s, tracing *t, arena *keep) {
    input_set *after = TRY_RAW(cx, keep, input_set, s->schema.count);
    t->sources = TRY_RAW(cx, keep, uint32_t, s->chosen_count);
    for (size_t j = 0; j < s->schema.count; j++)
        if (s->carried[j] != NOT_FOUND)
            after[j] = t->before[s->carried[j]];
    for (size_t k = 0; k < s->part_count; k++)
        for (size_t output = 0; output < s->parts[k].made_count; output++)
            TRY(trace_output(cx, t, stage_sources(s, k, output, t->sources), keep,
                             &after[s->parts[k].places[output]]));
    t->before = after;
    return OK;
}

status lineage_trace(ctx *cx, const chain *c, size_t input_count, arena *keep, lineage *out) {
    SCRATCH(tmp, cx);
    input_set *own = TRY_RAW(cx, tmp, input_set, input_count);
    uint32_t *numbers = TRY_RAW(cx, tmp, uint32_t, input_count);
    for (uint32_t j = 0; j < input_count; j++) {
        numbers[j] = j;
        own[j] = (input_set){1, &numbers[j]};
    }
    tracing t = {own};
    t.gathered = TRY_RAW(cx, tmp, uint32_t, input_count + 1);
    t.listed = TRY_NEW(cx, tmp, bool, input_count);
    for (size_t i = 0; i < c->count; i++)
        TRY(trace_stage(cx, &c->stages[i], &t, tmp));
    size_t count = c->implicit.count, *starts = TRY_NEW(cx, keep, size_t, count + 1);
    for (size_t j = 0; j < count; j++)
        starts[j + 1] = starts[j] + t.before[j].count;
    uint32_t *inputs = TRY_RAW(cx, keep, uint32_t, starts[count]);
    for (size_t j = 0; j < count; j++)
        copy_bytes(inputs + starts[j], t.before[j].inputs, t.before[j].count * sizeof *inputs);
    *out = (lineage){count, starts, inputs};
    return OK;
}

size_t lineage_feature_of(const chain *c, size_t matrix_column) {
    size_t low = 0;
    for (size_t count = c->implicit.count; count > 1; count -= count / 2)
        low += c->implicit.features[low + count / 2].offset <= matrix_column ? count / 2 : 0;
    return low;
}

/* The part whose first output is this column of the stage's result, or NOT_FOUND. */
static size_t part_that_made(const stage *s, size_t made) {
    for (size_t k = 0; k < s->part_count; k++)
        if (s->parts[k].made_count && s->parts[k].places[0] == made)
            return k;
    return NOT_FOUND;
}

double lineage_input_value(const chain *c, size_t position, double value) {
    for (size_t i = c->count; i-- > 0;) {
        const stage *s = &c->stages[i];
        if (s->carried[position] != NOT_FOUND) {
            position = s->carried[position];
            continue;
        }
        size_t k =
            s->step->invert || (s->step->tags & STEP_IMPUTES) ? part_that_made(s, position) : NOT_FOUND;
        if (k == NOT_FOUND)
            return NAN;
        value = s->step->invert ? s->step->invert(s->parts[k].state, value) : value;
        position = s->chosen[k];
    }
    return value;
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

status lineage_find_fates(ctx *cx, chain *c, const table *in, arena *keep) {
    SCRATCH(tmp, cx);
    c->fates = TRY_NEW(cx, keep, input_fate, in->count);
    bool *altered = TRY_NEW(cx, tmp, bool, in->count);
    uint32_t *origins = TRY_RAW(cx, tmp, uint32_t, in->count);
    for (uint32_t j = 0; j < in->count; j++) {
        origins[j] = j;
        c->fates[j].imputed = in->columns[j].type != COLUMN_CATEGORY && c->implicit.fills_gaps;
    }
    for (size_t i = 0; i < c->count; i++) {
        uint32_t *next = TRY_RAW(cx, tmp, uint32_t, c->stages[i].schema.count);
        note_fates(&c->stages[i], origins, altered, c->fates, next);
        origins = next;
    }
    return OK;
}
