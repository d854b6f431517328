/* Inference requests under /v2. The first line is the JSON, and any others are the binary tensors. */
#include "api/predict/inference.h"
#include "tests/fuzz/harness.h"

void fuzz_one(span input) {
    message m = {options_from(span_of("")), input};
    const char *line_end = memchr(input.data, '\n', input.size);
    if (line_end)
        json_set_text(m.options, HEADER_LENGTH, NUMBER_TEXT((double)(line_end + 1 - input.data)));
    for (size_t i = 0; i < KNOWN_MODELS; i++)
        call_route(known_model(i), "/v2/models/m/infer", m);
}
