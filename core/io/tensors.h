/* Tensors of the Open Inference Protocol, read into a model's columns. */
#pragma once

#include "core/io/source.h"

typedef enum {
    TENSOR_BOOL,
    TENSOR_UINT8,
    TENSOR_UINT16,
    TENSOR_UINT32,
    TENSOR_UINT64,
    TENSOR_INT8,
    TENSOR_INT16,
    TENSOR_INT32,
    TENSOR_INT64,
    TENSOR_FP16,
    TENSOR_BF16,
    TENSOR_FP32,
    TENSOR_FP64,
    TENSOR_BYTES,
} tensor_type;

/* NULL-terminated, in the order of tensor_type. */
extern const char *const tensor_type_names[];

/* Row-major. Its elements are `cells` if they came as JSON or are BYTES, and else `packed`. */
typedef struct {
    const char *name;
    tensor_type type;
    size_t rank, rows, width;
    const cell *cells;
    const char *packed; /* little-endian and unaligned */
} tensor;

/* Gives the tensor its binary elements, once they are known to fit its type and shape. It borrows them. */
status tensor_unpack(ctx *, span bytes, arena *keep, tensor *);

/* How many of a tensor's columns the schema's column takes. */
static inline size_t tensor_span_of(const column *c) {
    return c->type == COLUMN_SPARSE ? c->sparse.width : 1;
}

/* The schema's columns, for inputs_bind: from one tensor that holds them all in order, or else each from
 * the tensor of its name. With `faults`, rows that cannot be read are marked there, and not refused. */
status tensors_read(ctx *, const tensor *, size_t count, const table *schema, arena *keep, table *out,
                    row_fault **faults);
