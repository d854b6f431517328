#include "core/interchange/onnx/graph.h"

#include <onnx.pb-c.h>

/* The oldest versions with lookups of doubles. ONNX Runtime has had them since 1.17. */
enum { IR_VERSION = 9, OPSET = 17, ML_OPSET = 4, EXTENSIONS_OPSET = 1 };

/* Protobuf's own limit. */
#define MAX_FILE_BYTES ((size_t)INT32_MAX)

enum { MAX_ATTRIBUTES = 16, MAX_OUTPUTS = 2 };

struct graph_item {
    struct graph_item *older;
    void *message;
};

void *graph_allocate(graph *g, size_t count, size_t size) {
    if (g->status != OK)
        return NULL;
    void *room = arena_allocate(g->cx, g->memory, size_product(count, size), true);
    g->status = room ? OK : E_MEMORY;
    return room;
}

bool graph_check(graph *g, status result) {
    if (g->status == OK)
        g->status = result;
    return g->status == OK;
}

static void *copy_of(graph *g, const void *items, size_t count, size_t size) {
    void *room = graph_allocate(g, count, size);
    return room ? copy_bytes(room, items, count * size) : NULL;
}

#define KEPT(g, message) ((__typeof__(message) *)copy_of(g, &(message), 1, sizeof(message)))

static void push(graph *g, struct graph_item **list, void *message) {
    struct graph_item item = {*list, message}, *kept = KEPT(g, item);
    *list = kept ? kept : *list;
}

static char *new_name(graph *g) {
    const char *name = NO_OPERAND;
    if (g->status == OK)
        g->status = arena_format(g->cx, g->memory, &name, "%s%zu", g->prefix, ++g->name_count);
    return (char *)name;
}

static ProtobufCBinaryData binary_of(span text) {
    return (ProtobufCBinaryData){text.size, (uint8_t *)text.data};
}

static ProtobufCBinaryData *binaries_of(graph *g, const span *texts, size_t count) {
    ProtobufCBinaryData *list = graph_allocate(g, count, sizeof *list);
    for (size_t i = 0; list && i < count; i++)
        list[i] = binary_of(texts[i]);
    return list;
}

static void declare(graph *g, struct graph_item **list, const char *name, element_type element,
                    size_t width) {
    Onnx__TensorShapeProto__Dimension rows = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT, columns = rows;
    rows.value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
    rows.dim_param = "rows";
    columns.value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    columns.dim_value = (int64_t)width;
    Onnx__TensorShapeProto shape = ONNX__TENSOR_SHAPE_PROTO__INIT;
    shape.n_dim = width ? 2 : 1;
    shape.dim = copy_of(g, (void *[]){KEPT(g, rows), KEPT(g, columns)}, 2, sizeof(void *));
    Onnx__TypeProto__Tensor tensor = ONNX__TYPE_PROTO__TENSOR__INIT;
    tensor.has_elem_type = true;
    tensor.elem_type = (int32_t)element;
    tensor.shape = KEPT(g, shape);
    Onnx__TypeProto type = ONNX__TYPE_PROTO__INIT;
    type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    type.tensor_type = KEPT(g, tensor);
    Onnx__ValueInfoProto info = ONNX__VALUE_INFO_PROTO__INIT;
    info.name = (char *)name;
    info.type = KEPT(g, type);
    push(g, list, KEPT(g, info));
}

static Onnx__NodeProto *newest_node(const graph *g) {
    return g->status == OK ? g->nodes->message : NULL;
}

void graph_input(graph *g, const char *name, element_type type, size_t width) {
    declare(g, &g->inputs, name, type, width);
}

void graph_output(graph *g, const char *name, element_type type, size_t width, operand value) {
    OP(g, "Identity", value);
    if (newest_node(g))
        newest_node(g)->output[0] = (char *)name;
    declare(g, &g->outputs, name, type, width);
}

static Onnx__TensorProto *make_tensor(graph *g, element_type type, const void *elements, size_t rank,
                                      const int64_t *shape) {
    Onnx__TensorProto tensor = ONNX__TENSOR_PROTO__INIT;
    size_t count = 1;
    for (size_t i = 0; i < rank; i++)
        count *= (size_t)shape[i];
    tensor.name = new_name(g);
    tensor.n_dims = rank;
    tensor.dims = copy_of(g, shape, rank, sizeof *shape);
    tensor.has_data_type = true;
    tensor.data_type = (int32_t)type;
    if (type == ONNX_STRING) {
        tensor.n_string_data = count;
        tensor.string_data = binaries_of(g, elements, count);
    } else {
        tensor.has_raw_data = true;
        tensor.raw_data = binary_of((span){elements, count * sizeof(double)});
    }
    return KEPT(g, tensor);
}

operand graph_constant(graph *g, element_type type, const void *elements, size_t rank, const int64_t *shape) {
    Onnx__TensorProto *tensor = make_tensor(g, type, elements, rank, shape);
    push(g, &g->constants, tensor);
    return tensor ? tensor->name : NO_OPERAND;
}

operand number(graph *g, double value) {
    return graph_constant(g, ONNX_DOUBLE, KEPT(g, value), 0, NULL);
}

operand whole(graph *g, int64_t value) {
    return graph_constant(g, ONNX_INT64, KEPT(g, value), 0, NULL);
}

operand wholes(graph *g, size_t count, const int64_t *values) {
    return graph_constant(g, ONNX_INT64, copy_of(g, values, count, sizeof *values), INTS((int64_t)count));
}

operand graph_node(graph *g, const char *type, size_t count, const operand *inputs) {
    Onnx__NodeProto node = ONNX__NODE_PROTO__INIT;
    const char *dot = strrchr(type, '.');
    if (dot && g->status == OK)
        g->status = arena_text(g->cx, g->memory, type, (size_t)(dot - type), (const char **)&node.domain);
    g->uses_extensions |= text_equal(node.domain, "com.microsoft");
    node.op_type = (char *)(dot ? dot + 1 : type);
    node.n_input = count;
    node.input = copy_of(g, inputs, count, sizeof *inputs);
    node.output = graph_allocate(g, MAX_OUTPUTS, sizeof(char *));
    if (g->status == OK && graph_check(g, ctx_poll(g->cx)))
        push(g, &g->nodes, KEPT(g, node));
    return node_add_output(g);
}

operand node_add_output(graph *g) {
    char *name = new_name(g);
    Onnx__NodeProto *node = newest_node(g);
    return node ? node->output[node->n_output++] = name : NO_OPERAND;
}

void node_set_name(graph *g, const char *name) {
    const char *unique = new_name(g);
    Onnx__NodeProto *node = newest_node(g);
    if (node)
        g->status = arena_format(g->cx, g->memory, (const char **)&node->name, "%s: %s", unique, name);
}

static Onnx__AttributeProto attribute_of(const char *key, Onnx__AttributeProto__AttributeType type) {
    Onnx__AttributeProto attribute = ONNX__ATTRIBUTE_PROTO__INIT;
    attribute.name = (char *)key;
    attribute.has_type = true;
    attribute.type = type;
    return attribute;
}

#define ATTRIBUTE_OF(key, type) attribute_of(key, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##type)

static void attach(graph *g, Onnx__AttributeProto attribute) {
    Onnx__NodeProto *node = newest_node(g);
    if (node && !node->attribute)
        node->attribute = graph_allocate(g, MAX_ATTRIBUTES, sizeof(void *));
    Onnx__AttributeProto *kept = KEPT(g, attribute);
    if (node && node->attribute && kept)
        node->attribute[node->n_attribute++] = kept;
}

void node_set_int(graph *g, const char *key, int64_t value) {
    Onnx__AttributeProto attribute = ATTRIBUTE_OF(key, INT);
    attribute.has_i = true;
    attribute.i = value;
    attach(g, attribute);
}

void node_set_text(graph *g, const char *key, const char *text) {
    Onnx__AttributeProto attribute = ATTRIBUTE_OF(key, STRING);
    attribute.has_s = true;
    attribute.s = binary_of(span_of(text));
    attach(g, attribute);
}

void node_set_ints(graph *g, const char *key, const int64_t *values, size_t count) {
    Onnx__AttributeProto attribute = ATTRIBUTE_OF(key, INTS);
    attribute.n_ints = count;
    attribute.ints = (int64_t *)values;
    attach(g, attribute);
}

void node_set_floats(graph *g, const char *key, const float *values, size_t count) {
    Onnx__AttributeProto attribute = ATTRIBUTE_OF(key, FLOATS);
    attribute.n_floats = count;
    attribute.floats = (float *)values;
    attach(g, attribute);
}

void node_set_texts(graph *g, const char *key, const span *texts, size_t count) {
    Onnx__AttributeProto attribute = ATTRIBUTE_OF(key, STRINGS);
    attribute.n_strings = count;
    attribute.strings = binaries_of(g, texts, count);
    attach(g, attribute);
}

void node_set_doubles(graph *g, const char *key, const double *values, size_t count) {
    Onnx__AttributeProto attribute = ATTRIBUTE_OF(key, TENSOR);
    attribute.t = make_tensor(g, ONNX_DOUBLE, values, INTS((int64_t)count));
    attach(g, attribute);
}

/* The list's messages, oldest first. */
static void *in_order(graph *g, const struct graph_item *list, size_t *count) {
    *count = 0;
    for (const struct graph_item *item = list; item; item = item->older)
        ++*count;
    void **messages = graph_allocate(g, *count, sizeof(void *));
    for (size_t at = *count; messages && list; list = list->older)
        messages[--at] = list->message;
    return messages;
}

static Onnx__OperatorSetIdProto *opset(graph *g, const char *domain, int64_t version) {
    Onnx__OperatorSetIdProto id = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    id.domain = (char *)domain;
    id.has_version = true;
    id.version = version;
    return KEPT(g, id);
}

static status pack(ctx *cx, const Onnx__ModelProto *model, buffer *out) {
    size_t size = onnx__model_proto__get_packed_size(model);
    if (size > MAX_FILE_BYTES)
        return fail(cx, E_INVALID, "The model would take %zu MiB, and an ONNX file holds at most %zu.",
                    size / MIB, MAX_FILE_BYTES / MIB);
    uint8_t *room = (uint8_t *)buffer_room(out, size);
    if (room)
        out->size += onnx__model_proto__pack(model, room);
    return buffer_status(cx, out);
}

status graph_write(graph *g, graph_heading heading, buffer *out) {
    Onnx__GraphProto body = ONNX__GRAPH_PROTO__INIT;
    body.name = (char *)heading.name;
    body.node = in_order(g, g->nodes, &body.n_node);
    body.initializer = in_order(g, g->constants, &body.n_initializer);
    body.input = in_order(g, g->inputs, &body.n_input);
    body.output = in_order(g, g->outputs, &body.n_output);
    Onnx__OperatorSetIdProto *opsets[] = {opset(g, "", OPSET), opset(g, "ai.onnx.ml", ML_OPSET),
                                          opset(g, "com.microsoft", EXTENSIONS_OPSET)};
    Onnx__StringStringEntryProto classes = ONNX__STRING_STRING_ENTRY_PROTO__INIT, *metadata[] = {&classes};
    classes.key = "classes";
    classes.value = (char *)heading.classes;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = IR_VERSION;
    model.n_opset_import = COUNT_OF(opsets) - !g->uses_extensions;
    model.opset_import = opsets;
    model.producer_name = "fitd";
    model.producer_version = (char *)heading.producer_version;
    model.graph = &body;
    model.n_metadata_props = heading.classes != NULL;
    model.metadata_props = metadata;
    TRY(g->status);
    return pack(g->cx, &model, out);
}
