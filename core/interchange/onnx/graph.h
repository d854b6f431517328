/* Building an ONNX graph. This is the only code that knows its protobuf form.
 *
 * The first failure is remembered rather than returned, so that formulas nest; graph_write reports it. */
#pragma once

#include "core/base/memory/buffer.h"

/* The name of a tensor in the graph. */
typedef const char *operand;

/* What anything gives once the graph has failed. */
#define NO_OPERAND ""

/* ONNX's own numbers. */
typedef enum { ONNX_INT64 = 7, ONNX_STRING = 8, ONNX_BOOL = 9, ONNX_DOUBLE = 11 } element_type;

typedef struct {
    ctx *cx;
    arena *memory;
    status status;
    const char *prefix; /* of made-up names; no input's name may start with it */
    size_t name_count;
    struct graph_item *nodes, *constants, *inputs, *outputs; /* each newest first */
    bool uses_extensions;
} graph;

/* Zeroed room that lasts as long as the graph, or NULL. */
void *graph_allocate(graph *, size_t count, size_t size);

/* The same, but returns NO_OPERAND from the caller on failure. */
#define TRY_ROOM(g, type, count)                                                                             \
    ({                                                                                                       \
        __typeof__(type) *room_ = graph_allocate(g, count, sizeof(type));                                    \
        if (!room_)                                                                                          \
            return NO_OPERAND;                                                                               \
        room_;                                                                                               \
    })

/* Remembers `result` if it is the first failure. True while there has been none. */
bool graph_check(graph *, status result);

/* A length and a list, for the functions below. */
#define INTS(...) COUNT_OF(((int64_t[]){__VA_ARGS__})), ((const int64_t[]){__VA_ARGS__})
#define OPERANDS(...) COUNT_OF(((operand[]){__VA_ARGS__})), ((const operand[]){__VA_ARGS__})

/* Both have a row for each row of data. A `width` of 0 means one dimension only. */
void graph_input(graph *, const char *name, element_type, size_t width);
void graph_output(graph *, const char *name, element_type, size_t width, operand);

/* Doubles, int64_t or spans. The graph borrows the elements. */
operand graph_constant(graph *, element_type, const void *elements, size_t rank, const int64_t *shape);

/* These copy. */
operand number(graph *, double);
operand whole(graph *, int64_t);
operand wholes(graph *, size_t count, const int64_t *);

static inline operand vector(graph *g, const double *values, size_t count) {
    return graph_constant(g, ONNX_DOUBLE, values, INTS((int64_t)count));
}

static inline operand matrix(graph *g, const double *values, size_t rows, size_t columns) {
    return graph_constant(g, ONNX_DOUBLE, values, INTS((int64_t)rows, (int64_t)columns));
}

/* Adds a node, and gives its first output. `type` may start with a domain, as in "ai.onnx.ml.LabelEncoder".
 */
operand graph_node(graph *, const char *type, size_t count, const operand *inputs);
#define OP(g, type, ...) graph_node(g, type, OPERANDS(__VA_ARGS__))

/* Each of these changes the newest node. Lists are borrowed. */
operand node_add_output(graph *);
void node_set_name(graph *, const char *name);
void node_set_int(graph *, const char *key, int64_t value);
void node_set_text(graph *, const char *key, const char *text);
void node_set_ints(graph *, const char *key, const int64_t *values, size_t count);
void node_set_floats(graph *, const char *key, const float *values, size_t count);
void node_set_texts(graph *, const char *key, const span *texts, size_t count);
void node_set_doubles(graph *, const char *key, const double *values, size_t count);

typedef struct {
    const char *name, *producer_version;
    const char *classes; /* JSON, or NULL */
} graph_heading;

status graph_write(graph *, graph_heading, buffer *out);
