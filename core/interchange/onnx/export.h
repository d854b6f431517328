/* A whole pipeline as one ONNX file. */
#pragma once

#include "core/pipeline/pipeline.h"

/* E_INVALID names what ONNX cannot express. `name` and `version` only label the file. */
status onnx_export(ctx *, const pipeline *, const char *name, const char *version, buffer *out);
