/* The Open Inference Protocol, under /v2, with Triton's extension for binary tensors. */
#pragma once

#include "api/predict/prediction.h"
#include "core/io/tensors.h"

/* How many bytes of JSON come before the binary tensors, in a request or a reply. */
#define HEADER_LENGTH "Inference-Header-Content-Length"

typedef enum {
    OUTPUT_PREDICTIONS,
    OUTPUT_SCORES,
    OUTPUT_LOWER,
    OUTPUT_UPPER,
    OUTPUT_BASE,
    OUTPUT_CONTRIBUTIONS,
    OUTPUT_KINDS
} output_kind;

/* NULL if the model has no such output. All but the first two also need a parameter: interval, or explain. */
const char *output_name(const output_format *, output_kind);

/* The outputs' names, datatypes and shapes, with -1 for the rows, as a JSON list. */
void outputs_describe(buffer *, const output_format *);

typedef struct {
    const char *id; /* may be NULL */
    const tensor *inputs;
    size_t input_count;
    struct {
        output_kind kind;
        bool binary;
    } outputs[OUTPUT_KINDS];
    size_t output_count;
    prediction_options options;
} inference_request;

/* The JSON at the start of the body. */
status inference_text(exchange *, span *out);

status inference_read(exchange *, const output_format *, inference_request *out);
status inference_reply(exchange *, const version_info *, const inference_request *, const prediction *);
