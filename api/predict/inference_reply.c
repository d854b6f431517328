/* Predictions as the Open Inference Protocol's output tensors. */
#include "api/predict/explanations.h"
#include "api/predict/inference.h"

const char *output_name(const output_format *format, output_kind kind) {
    if (kind == OUTPUT_PREDICTIONS)
        return "predict";
    if (kind >= OUTPUT_BASE)
        return kind == OUTPUT_BASE ? "base" : "contributions";
    if (kind != OUTPUT_SCORES)
        return output_is_class(format) ? NULL : kind == OUTPUT_LOWER ? "lower" : "upper";
    return !output_is_class(format) ? NULL : format->probabilities ? "predict_proba" : "decision_function";
}

static double class_number(const output_format *format, size_t k) {
    if (labels_are_boolean(&format->classes))
        return boolean_label_is_true(&format->classes, k);
    double value = NAN;
    number_read(format->classes.names.texts[k], &value);
    return value;
}

static tensor_type type_of(const output_format *format, output_kind kind) {
    if (kind == OUTPUT_SCORES || !output_is_class(format))
        return TENSOR_FP64;
    if (!format->classes.numeric)
        return labels_are_boolean(&format->classes) ? TENSOR_BOOL : TENSOR_BYTES;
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
static void write_heading(buffer *out, const output_format *format, output_kind kind, tensor_type type,
                          double rows) {
    buffer_text(out, "{\"name\":\"");
    buffer_text(out, output_name(format, kind));
    buffer_text(out, "\",\"datatype\":\"");
    buffer_text(out, tensor_type_names[type]);
    buffer_text(out, "\",\"shape\":");
    size_t width = width_of(format, kind);
    json_write_reals(out, (double[]){rows, (double)width}, width > 1 ? 2 : 1);
}

void outputs_describe(buffer *out, const output_format *format) {
    for (output_kind kind = 0; kind <= OUTPUT_SCORES && output_name(format, kind); kind++) {
        buffer_char(out, kind ? ',' : '[');
        write_heading(out, format, kind, type_of(format, kind), -1);
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
}

static const double *values_of(const prediction *p, output_kind kind) {
    return kind == OUTPUT_LOWER ? p->lower : kind == OUTPUT_UPPER ? p->upper : p->outputs;
}

static void pack_texts(buffer *out, const prediction *p) {
    const output_format *format = &p->pipeline->format;
    for (size_t row = 0; row < p->given.rows; row++) {
        const double *outputs = p->outputs + row * output_width(format);
        span text = prediction_is_null(p, row)
                        ? span_of("")
                        : format->classes.names.texts[output_class(format, outputs, p->threshold)];
        buffer_add(out, &(uint32_t){(uint32_t)text.size}, sizeof(uint32_t));
        buffer_add(out, text.data, text.size);
    }
}

static void pack_classes(buffer *out, const prediction *p, tensor_type type) {
    const output_format format = p->pipeline->format;
    size_t classes = output_width(&format), rows = p->given.rows,
           size = type == TENSOR_BOOL ? 1 : sizeof(double);
    /* Each class is packed once, in the room past the end. */
    char *room = buffer_room(out, (rows + classes) * size);
    if (!room)
        return;
    char *packed = room + rows * size;
    for (size_t k = 0; k < classes; k++) {
        double number = class_number(&format, k);
        /* Little-endian, so a BOOL is the first byte of an INT64. */
        memcpy(packed + k * size, type == TENSOR_FP64 ? (void *)&number : &(int64_t){(int64_t)number}, size);
    }
    for (size_t row = 0; row < rows; row++)
        memcpy(room + row * size,
               packed + output_class(&format, p->outputs + row * classes, p->threshold) * size, size);
    for (size_t row = 0; p->faults && row < rows; row++)
        if (p->faults[row])
            memcpy(room + row * size, &(double){NAN}, size);
    out->size += rows * size;
}

static void pack_elements(buffer *out, const prediction *p, output_kind kind, tensor_type type) {
    const output_format *format = &p->pipeline->format;
    size_t stride = output_width(format), rows = p->given.rows;
    if (type == TENSOR_BYTES)
        pack_texts(out, p);
    else if (kind == OUTPUT_PREDICTIONS && output_is_class(format))
        pack_classes(out, p, type);
    else if (width_of(format, kind) == stride)
        buffer_add(out, values_of(p, kind), rows * stride * sizeof(double));
    else
        for (size_t row = 1; row <= rows; row++)
            buffer_add(out, &p->outputs[row * stride - 1], sizeof(double));
}

static status write_elements(exchange *ex, const prediction *p, output_kind kind) {
    buffer *out = &ex->reply;
    const output_format *format = &p->pipeline->format;
    size_t stride = output_width(format), width = width_of(format, kind);
    bool classes = kind == OUTPUT_PREDICTIONS && output_is_class(format);
    for (size_t row = 0; row < p->given.rows; row++) {
        TRY(prediction_poll(ex, row));
        const double *outputs = values_of(p, kind) + row * stride;
        if (row)
            buffer_char(out, ',');
        bool is_null = prediction_is_null(p, row);
        if (classes && is_null)
            buffer_text(out, "null");
        else if (classes)
            labels_write_json(out, &format->classes, output_class(format, outputs, p->threshold));
        for (size_t k = stride - width; !classes && k < stride; k++) {
            if (is_null)
                buffer_text(out, "null");
            else
                buffer_number(out, outputs[k]);
            buffer_add(out, ",", k + 1 < stride);
        }
    }
    return OK;
}

static status write_output(exchange *ex, buffer *packed, const prediction *p, output_kind kind, bool binary) {
    if (kind >= OUTPUT_BASE) {
        explanations_write_tensor(&ex->reply, binary ? packed : NULL, p, kind == OUTPUT_BASE);
        return OK;
    }
    buffer *out = &ex->reply;
    tensor_type type = type_of(&p->pipeline->format, kind);
    if (binary && p->faults && type != TENSOR_BYTES) /* only NaN can stand for a null among packed numbers */
        type = TENSOR_FP64;
    write_heading(out, &p->pipeline->format, kind, type, (double)p->given.rows);
    size_t before = packed->size;
    buffer_text(out, binary ? ",\"parameters\":{\"binary_data_size\":" : ",\"data\":[");
    if (binary) {
        pack_elements(packed, p, kind, type);
        buffer_number(out, (double)(packed->size - before));
    } else {
        TRY(write_elements(ex, p, kind));
    }
    buffer_text(out, binary ? "}}" : "]}");
    return OK;
}

/* A parameter can only be a number, a flag or text. */
static status write_parameters(exchange *ex, const prediction *p) {
    BUFFER(text, &ex->cx);
    const cJSON *warning;
    cJSON_ArrayForEach(warning, ex->warnings.items)
        buffer_format(&text, "%s%s", text.size ? "\n" : "", json_text(warning, "message"));
    bool has_threshold = !isnan(p->threshold);
    if (!text.size && !has_threshold)
        return buffer_status(&ex->cx, &text);
    buffer_text(&ex->reply, ",\"parameters\":{");
    if (has_threshold) {
        buffer_text(&ex->reply, "\"threshold\":");
        buffer_number(&ex->reply, p->threshold);
    }
    if (text.size) {
        buffer_text(&ex->reply, has_threshold ? ",\"warnings\":" : "\"warnings\":");
        json_write_text(&ex->reply, buffer_span(&text));
    }
    buffer_char(&ex->reply, '}');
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
    TRY(write_parameters(ex, p));
    bool explains_in_tensors = false;
    for (size_t i = 0; i < request->output_count; i++)
        explains_in_tensors |= request->outputs[i].kind == OUTPUT_CONTRIBUTIONS;
    if (p->explanations && !explains_in_tensors)
        TRY(explanations_write_json(ex, p));
    bool binary = false;
    for (size_t i = 0; i < request->output_count; i++) {
        buffer_text(out, i ? "," : ",\"outputs\":[");
        TRY(write_output(ex, &packed, p, request->outputs[i].kind, request->outputs[i].binary));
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
