/* Predictions as the Open Inference Protocol's output tensors. */
#include "api/inference.h"

const char *output_name(const output_format *format, output_kind kind) {
    if (kind == OUTPUT_PREDICTIONS)
        return "predict";
    return !output_is_class(format) ? NULL : format->probabilities ? "predict_proba" : "decision_function";
}

static double class_number(const output_format *format, size_t k) {
    double value = NAN;
    number_read(format->classes.names.texts[k], &value);
    return value;
}

static tensor_type type_of(const output_format *format, output_kind kind) {
    if (kind == OUTPUT_SCORES || !output_is_class(format))
        return TENSOR_FP64;
    if (!format->classes.numeric)
        return TENSOR_BYTES;
    for (size_t k = 0; k < output_width(format); k++)
        if (!number_is_whole(class_number(format, k)))
            return TENSOR_FP64;
    return TENSOR_INT64;
}

/* As in scikit-learn, two classes share one decision function: the second's. */
static size_t width_of(const output_format *format, output_kind kind) {
    return kind == OUTPUT_PREDICTIONS || (output_is_binary(format) && !format->probabilities)
               ? 1
               : output_width(format);
}

/* Leaves the object open. */
static void write_heading(buffer *out, const output_format *format, output_kind kind, double rows) {
    buffer_text(out, "{\"name\":\"");
    buffer_text(out, output_name(format, kind));
    buffer_text(out, "\",\"datatype\":\"");
    buffer_text(out, tensor_type_names[type_of(format, kind)]);
    buffer_text(out, "\",\"shape\":");
    size_t width = width_of(format, kind);
    json_write_reals(out, (double[]){rows, (double)width}, width > 1 ? 2 : 1);
}

void outputs_describe(buffer *out, const output_format *format) {
    for (output_kind kind = 0; kind < OUTPUT_KINDS && output_name(format, kind); kind++) {
        buffer_char(out, kind ? ',' : '[');
        write_heading(out, format, kind, -1);
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
}

static void pack_class(buffer *out, const output_format *format, tensor_type type, size_t k) {
    span text = format->classes.names.texts[k];
    if (type == TENSOR_BYTES) {
        buffer_add(out, &(uint32_t){(uint32_t)text.size}, sizeof(uint32_t));
        buffer_add(out, text.data, text.size);
    } else if (type == TENSOR_INT64) {
        buffer_add(out, &(int64_t){(int64_t)class_number(format, k)}, sizeof(int64_t));
    } else {
        buffer_add(out, &(double){class_number(format, k)}, sizeof(double));
    }
}

static void write_elements(buffer *out, const prediction *p, output_kind kind, bool binary) {
    const output_format *format = &p->pipeline->format;
    size_t stride = output_width(format), width = width_of(format, kind);
    bool classes = kind == OUTPUT_PREDICTIONS && output_is_class(format);
    tensor_type type = type_of(format, kind);
    for (size_t row = 0; row < p->given.rows; row++) {
        const double *outputs = p->outputs + row * stride;
        if (!binary && row)
            buffer_char(out, ',');
        if (classes && binary)
            pack_class(out, format, type, output_class(format, outputs, p->threshold));
        else if (classes)
            labels_write_json(out, &format->classes, output_class(format, outputs, p->threshold));
        else if (binary)
            buffer_add(out, outputs + stride - width, width * sizeof *outputs);
        for (size_t k = stride - width; !classes && !binary && k < stride; k++) {
            buffer_number(out, outputs[k]);
            buffer_add(out, ",", k + 1 < stride);
        }
    }
}

static void write_output(buffer *out, buffer *packed, const prediction *p, output_kind kind, bool binary) {
    write_heading(out, &p->pipeline->format, kind, (double)p->given.rows);
    size_t before = packed->size;
    buffer_text(out, binary ? ",\"parameters\":{\"binary_data_size\":" : ",\"data\":[");
    write_elements(binary ? packed : out, p, kind, binary);
    if (binary)
        buffer_number(out, (double)(packed->size - before));
    buffer_text(out, binary ? "}}" : "]}");
}

/* A parameter can only be a number, a flag or text. */
static status write_warnings(exchange *ex) {
    BUFFER(text, &ex->cx);
    const cJSON *warning;
    cJSON_ArrayForEach(warning, ex->warnings.items)
        buffer_format(&text, "%s%s", text.size ? "\n" : "", json_text(warning, "message"));
    if (text.size) {
        buffer_text(&ex->reply, ",\"parameters\":{\"warnings\":");
        json_write_text(&ex->reply, buffer_span(&text));
        buffer_char(&ex->reply, '}');
    }
    return buffer_status(&ex->cx, &text);
}

status inference_reply(exchange *ex, const version_info *info, const inference_request *request,
                       const prediction *p) {
    buffer *out = &ex->reply;
    BUFFER(packed, &ex->cx);
    buffer_text(out, "{\"model_name\":");
    json_write_text(out, span_of(info->name));
    buffer_text(out, ",\"model_version\":\"");
    buffer_number(out, (double)info->version);
    buffer_text(out, request->id ? "\",\"id\":" : "\"");
    if (request->id)
        json_write_text(out, span_of(request->id));
    TRY(write_warnings(ex));
    bool binary = false;
    for (size_t i = 0; i < request->output_count; i++) {
        buffer_text(out, i ? "," : ",\"outputs\":[");
        write_output(out, &packed, p, request->outputs[i].kind, request->outputs[i].binary);
        binary |= request->outputs[i].binary;
    }
    buffer_text(out, "]}");
    if (!binary)
        return OK;
    char *length = TRY_RAW(&ex->cx, &ex->memory, char, NUMBER_TEXT_SIZE);
    reply_header(ex, HEADER_LENGTH, number_string(length, (double)out->size));
    ex->content_type = "application/octet-stream";
    buffer_add(out, packed.data, packed.size);
    return buffer_status(&ex->cx, &packed);
}
