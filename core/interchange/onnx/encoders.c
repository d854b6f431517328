/* Steps that look a level up in a table. */
#include <float.h>

#include "core/interchange/onnx/steps.h"
#include "core/steps/coding.h"
#include "core/steps/target_encoder.h"

/* Runs the step itself on `count` values. Output k of value i goes to out[k * stride + i]. */
static status apply_to(ctx *cx, const step_export *e, const double *values, size_t count, double *out,
                       size_t stride) {
    SCRATCH(tmp, cx);
    column input = *step_column(&e->in, 0), *results = TRY_NEW(cx, tmp, column, e->output_count);
    uint32_t *places = TRY_RAW(cx, tmp, uint32_t, e->output_count), first_column = 0;
    input.values = values;
    for (uint32_t k = 0; k < e->output_count; k++) {
        places[k] = k;
        results[k].values = out + k * stride;
    }
    table one = {.rows = count, .count = 1, .columns = &input};
    step_block block = {{&one, &first_column, 1}, results, places};
    for (; block.first < count; block.first += STEP_BLOCK_ROWS) {
        block.rows = MIN(STEP_BLOCK_ROWS, count - block.first);
        TRY(e->step->apply(cx, e->state, &block));
    }
    return ctx_poll(cx);
}

/* `results` has a value for each position. Most of an indicator's are 0, so only the others are written. */
static operand by_position(graph *g, operand position, const double *results, size_t count) {
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        listed += results[i] != 0;
    double *keys = TRY_ROOM(g, double, listed), *values = TRY_ROOM(g, double, listed);
    for (size_t i = 0, at = 0; i < count; i++) {
        if (results[i] != 0) {
            keys[at] = (double)i;
            values[at++] = results[i];
        }
    }
    return look_up(g, position, keys, values, listed, 0);
}

/* An encoder tells only its known values, a gap, and everything else apart. So rather than restate its rules,
 * this asks it for its outputs for each of those. */
status export_encoder(graph *g, const step_export *e) {
    ctx *cx = g->cx;
    SCRATCH(tmp, cx);
    const coding *c = e->state;
    size_t gap = c->value_count, unknown = gap + 1, count = unknown + 1;
    double *values = TRY_RAW(cx, g->memory, double, count);
    double *results = TRY_NEW(cx, tmp, double, size_product(count, e->output_count));
    copy_bytes(values, c->values, gap * sizeof *values);
    values[gap] = NAN;
    values[unknown] = -INFINITY;
    TRY(apply_to(cx, e, values, gap, results, count));
    operand position = cast(g, position_among(g, *e->inputs, values, unknown), ONNX_DOUBLE);
    for (size_t i = gap; i < count; i++) {
        ctx trial = *cx;
        status applied = apply_to(&trial, e, values + i, 1, results + i, count);
        if (applied == E_INVALID)
            position = refuse_where(g, compare(g, position, "Equal", (double)i),
                                    "a level is unknown, and handle_unknown is error", position);
        else
            TRY(ctx_adopt(cx, &trial, applied));
    }
    for (size_t k = 0; k < e->output_count; k++)
        e->outputs[k] = by_position(g, position, results + k * count, count);
    return OK;
}

static operand gaps_as(graph *g, operand x, double value) {
    return replace(g, OP(g, "IsNaN", x), value, x);
}

/* As level_means.h defines it. */
static operand level_key(graph *g, const step_export *e, const level_table *t) {
    operand first = e->inputs[t->first];
    if (t->second == NOT_FOUND)
        return gaps_as(g, first, INFINITY);
    operand second = e->inputs[t->second];
    double firsts = step_column(&e->in, t->first)->levels.count;
    double seconds = step_column(&e->in, t->second)->levels.count;
    operand key = OP(g, "Add", times(g, gaps_as(g, first, firsts), seconds + 1), gaps_as(g, second, seconds));
    return replace(g, OP(g, "Or", compare(g, first, "Less", 0), compare(g, second, "Less", 0)), -1, key);
}

status export_target_encoder(graph *g, const step_export *e) {
    const target_encoder *s = e->state;
    operand *out = e->outputs;
    for (const level_table *t = s->tables; t < s->tables + s->count; t++) {
        operand position = position_among(g, level_key(g, e, t), t->keys, t->count);
        operand values = rows_of(g, t->values, t->count + 1, s->means + 1, position);
        for (size_t k = 0; k < s->means + s->counts; k++)
            *out++ = columns_of(g, values, k, 1);
    }
    return OK;
}
