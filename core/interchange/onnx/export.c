#include "core/interchange/onnx/export.h"

#include "core/interchange/onnx/forms.h"
#include "core/interchange/onnx/steps.h"
#include "core/io/markers.h"

/* A tensor of strings has no null. These are what Python makes of None, NaN and pandas' NA there. */
static const char *const gap_words[] = {"", "None", "nan", "<NA>"};

static operand look_up_words(graph *g, const dictionary *words, size_t levels, operand x) {
    static const double unseen[] = {UNSEEN_LEVEL};
    double *values = TRY_ROOM(g, double, words->count);
    for (size_t k = 0; k < words->count; k++)
        values[k] = k < levels ? (double)k : NAN;
    operand result = OP(g, "ai.onnx.ml.LabelEncoder", x);
    node_set_texts(g, "keys_strings", words->texts, words->count);
    node_set_doubles(g, "values_tensor", values, words->count);
    node_set_doubles(g, "default_tensor", unseen, 1);
    return result;
}

/* The levels, and after them the other words that mean a gap. */
static status list_words(graph *g, const column *c, const marker_list *markers, dictionary *out) {
    TRY(dictionary_add_all(g->cx, out, g->memory, c->levels.texts, c->levels.count, NULL));
    for (size_t i = 0; i < COUNT_OF(gap_words); i++)
        TRY(dictionary_add(g->cx, out, g->memory, span_of(gap_words[i]), &(uint32_t){0}));
    return dictionary_add_all(g->cx, out, g->memory, markers->texts, markers->count, NULL);
}

static operand read_input(graph *g, const column *c, const marker_list *markers) {
    graph_input(g, c->name, c->type == COLUMN_CATEGORY ? ONNX_STRING : ONNX_DOUBLE,
                c->type == COLUMN_SPARSE ? c->sparse.width : 1);
    operand x = c->name;
    if (c->type == COLUMN_CATEGORY && !c->is_text) {
        dictionary words = {0};
        return g->status == OK && graph_check(g, list_words(g, c, markers, &words))
                   ? look_up_words(g, &words, c->levels.count, x)
                   : NO_OPERAND;
    }
    for (size_t i = 0; c->type == COLUMN_NUMBER && i < markers->count; i++)
        if (!isnan(markers->numbers[i]))
            x = replace(g, compare(g, x, "Equal", markers->numbers[i]), NAN, x);
    return x;
}

static operand in_target_units(graph *g, const target_transform *t, operand x) {
    return t->kind == TARGET_LOG     ? OP(g, "Exp", x)
           : t->kind == TARGET_LOG1P ? exp_minus_one(g, x)
           : t->kind == TARGET_YEO_JOHNSON
               ? export_power_inverse(g, &t->power, clamp(g, x, t->lowest, t->highest))
               : x;
}

static void add_single_output(graph *g, const char *name, element_type type, operand column) {
    graph_output(g, name, type, 0, OP(g, "Reshape", column, wholes(g, INTS(-1))));
}

/* As output_class. */
static operand predicted_class(graph *g, const output_format *format, operand outputs) {
    if (!format->has_threshold)
        return largest_position(g, outputs);
    operand reached =
        compare(g, columns_of(g, outputs, format->positive, 1), "GreaterOrEqual", format->threshold);
    return cast(g, format->positive ? reached : OP(g, "Not", reached), ONNX_INT64);
}

/* Each row's label, in the type that /v2 gives it. */
static operand label_of(graph *g, const labels *classes, operand position, element_type *type) {
    size_t count = labels_count(classes);
    *type = labels_are_boolean(classes) ? ONNX_BOOL : classes->numeric ? ONNX_INT64 : ONNX_STRING;
    if (*type == ONNX_STRING)
        return OP(g, "Gather", graph_constant(g, ONNX_STRING, classes->names.texts, INTS((int64_t)count)),
                  position);
    double *numbers = TRY_ROOM(g, double, count);
    for (size_t k = 0; k < count; k++) {
        if (!number_read(classes->names.texts[k], &numbers[k]))
            numbers[k] = boolean_label_is_true(classes, k);
        *type = number_is_whole(numbers[k]) ? *type : ONNX_DOUBLE;
    }
    return cast(g, OP(g, "Gather", vector(g, numbers, count), position), *type);
}

static const char *scores_name(const output_format *format) {
    return format->probabilities ? "predict_proba" : "decision_function";
}

static void add_outputs(graph *g, const pipeline *p, operand outputs) {
    const output_format *format = &p->format;
    if (!output_is_class(format)) {
        add_single_output(g, "predict", ONNX_DOUBLE, in_target_units(g, &p->target, outputs));
        return;
    }
    element_type type;
    operand label = label_of(g, &format->classes, predicted_class(g, format, outputs), &type);
    add_single_output(g, "predict", type, label);
    if (output_is_binary(format) && !format->probabilities)
        add_single_output(g, scores_name(format), ONNX_DOUBLE, columns_of(g, outputs, 1, 1));
    else
        graph_output(g, scores_name(format), ONNX_DOUBLE, output_width(format), outputs);
}

/* Inputs, outputs and all other tensors share one set of names. */
static status choose_names(graph *g, const pipeline *p) {
    size_t longest_run = 0;
    for (const column *c = p->inputs.schema.columns; c < p->inputs.schema.columns + p->inputs.schema.count;
         c++) {
        if (text_equal(c->name, "predict") || text_equal(c->name, scores_name(&p->format)))
            return fail(g->cx, E_INVALID,
                        "In ONNX, the input \"%s\" cannot share its name with an output. Rename the column.",
                        c->name);
        longest_run = MAX(longest_run, strspn(c->name, "_"));
    }
    g->prefix = memset(TRY_NEW(g->cx, g->memory, char, longest_run + 2), '_', longest_run + 1);
    return OK;
}

status onnx_export(ctx *cx, const pipeline *p, const char *name, const char *version, buffer *out) {
    SCRATCH(tmp, cx);
    graph g = {cx, tmp};
    TRY(choose_names(&g, p));
    const table *schema = &p->inputs.schema;
    marker_list markers;
    TRY(markers_parse(cx, schema->form.na, &markers));
    operand *columns = TRY_RAW(cx, tmp, operand, schema->count);
    for (size_t j = 0; j < schema->count; j++)
        columns[j] = read_input(&g, &schema->columns[j], &markers);
    TRY(g.status);
    graph_design x;
    TRY(export_chain(&g, &p->steps, schema, columns, &x));
    add_outputs(&g, p, export_predictor(&g, &p->predictor, &x));
    TRY(g.status);
    JSON_OWNED *classes = labels_to_json(&p->format.classes);
    BUFFER(text, cx);
    TRY(json_write_whole(cx, classes, &text));
    return graph_write(
        &g, (graph_heading){name, version, output_is_class(&p->format) ? buffer_string(&text) : NULL}, out);
}
