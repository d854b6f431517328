#include "core/io/tensors.h"

#include "core/io/cells/unaligned.h"

#include <float.h>

#include "core/io/columns.h"
#include "core/math/kernels.h"

/* Rows are turned into columns this many at a time, so that they stay in cache meanwhile. */
enum { BLOCK_ROWS = 128 };

/* As seconds since 1970 this is the year 2286, and as milliseconds it is April 1970. */
static const double LARGEST_SECONDS = 1e10;

const char *const tensor_type_names[] = {"BOOL", "UINT8", "UINT16", "UINT32", "UINT64",
                                         "INT8", "INT16", "INT32",  "INT64",  "FP16",
                                         "BF16", "FP32",  "FP64",   "BYTES",  NULL};

/* For BYTES, the size of an element's length. */
static const uint8_t element_sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 4};

static status refuse_size(ctx *cx, const tensor *t) {
    return fail(cx, E_MALFORMED,
                "The binary data of \"%.80s\" is not %zu by %zu %s elements. Check its shape and datatype.",
                t->name, t->rows, t->width, tensor_type_names[t->type]);
}

static status unpack_texts(ctx *cx, span bytes, arena *keep, tensor *t) {
    cell *cells = TRY_RAW(cx, keep, cell, t->rows * t->width);
    t->cells = cells;
    for (size_t i = 0; i < t->rows * t->width; i++) {
        if (bytes.size < sizeof(uint32_t) || LOAD(uint32_t, bytes.data) > bytes.size - sizeof(uint32_t))
            return refuse_size(cx, t);
        cells[i] = (cell){bytes.data + sizeof(uint32_t), LOAD(uint32_t, bytes.data), CELL_STRING};
        if (text_valid_length(cell_text(cells[i])) < cells[i].size || cells[i].size > MAX_CELL_BYTES)
            return fail_at(cx, "inputs", "Element %zu of \"%.80s\" must be UTF-8 text of at most %d bytes.",
                           i + 1, t->name, MAX_CELL_BYTES);
        bytes = span_from(bytes, sizeof(uint32_t) + cells[i].size);
    }
    return bytes.size ? refuse_size(cx, t) : OK;
}

status tensor_unpack(ctx *cx, span bytes, arena *keep, tensor *t) {
    size_t least = size_product(size_product(t->rows, t->width), element_sizes[t->type]);
    if (t->type == TENSOR_BYTES && bytes.size >= least)
        return unpack_texts(cx, bytes, keep, t);
    t->packed = bytes.data;
    return bytes.size == least ? OK : refuse_size(cx, t);
}

/* IEEE 754 binary16. */
/* bfloat16 is the top half of a float. */
static double from_top_half(uint16_t bits) {
    return LOAD(float, &(uint32_t){(uint32_t)bits << 16});
}

static inline double packed_number(const tensor *t, size_t index) {
    const char *at = t->packed + index * element_sizes[t->type];
    switch (t->type) {
    case TENSOR_BOOL:
        return *at != 0;
    case TENSOR_UINT8:
        return LOAD(uint8_t, at);
    case TENSOR_UINT16:
        return LOAD(uint16_t, at);
    case TENSOR_UINT32:
        return LOAD(uint32_t, at);
    case TENSOR_UINT64:
        return (double)LOAD(uint64_t, at);
    case TENSOR_INT8:
        return LOAD(int8_t, at);
    case TENSOR_INT16:
        return LOAD(int16_t, at);
    case TENSOR_INT32:
        return LOAD(int32_t, at);
    case TENSOR_INT64:
        return (double)LOAD(int64_t, at);
    case TENSOR_FP16:
        return from_half(LOAD(uint16_t, at));
    case TENSOR_BF16:
        return from_top_half(LOAD(uint16_t, at));
    case TENSOR_FP32:
        return LOAD(float, at);
    default:
        return LOAD(double, at);
    }
}

/* The short decimal that a float stands for: 1.1, and not 1.10000002384. */
static double as_decimal(float value) {
    char text[NUMBER_TEXT_SIZE];
    double decimal;
    text_format(text, sizeof text, "%.*g", FLT_DIG, (double)value);
    return number_read(span_of(text), &decimal) && (float)decimal == value ? decimal : value;
}

/* As a CSV file would spell it, with every digit of a long integer. */
static span element_text(const tensor *t, size_t index, char scratch[static CELL_TEXT_SIZE]) {
    if (t->cells)
        return cell_text(t->cells[index]);
    double value = packed_number(t, index);
    const char *at = t->packed + index * element_sizes[t->type];
    if (t->type == TENSOR_BOOL || isnan(value))
        return span_of(isnan(value) ? "" : value ? "true" : "false");
    if (t->type == TENSOR_UINT64)
        text_format(scratch, CELL_TEXT_SIZE, "%lu", LOAD(uint64_t, at));
    else if (t->type == TENSOR_INT64)
        text_format(scratch, CELL_TEXT_SIZE, "%ld", LOAD(int64_t, at));
    else
        number_string(scratch,
                      t->type == TENSOR_FP32 && !number_is_whole(value) ? as_decimal((float)value) : value);
    return span_of(scratch);
}

/* False for infinity, and for text that is no number. */
static inline bool element_number(const tensor *t, size_t index, double *value) {
    if (!t->cells)
        return !isinf(*value = packed_number(t, index));
    span text = cell_text(t->cells[index]);
    if (cell_to_number(text, value))
        return true;
    *value = span_is(text, "true");
    return t->cells[index].kind == CELL_LITERAL && (*value || span_is(text, "false"));
}

/* Where one of the schema's columns is. */
typedef struct {
    const tensor *tensor;
    size_t offset, column;
    bool holds_text;   /* for a number or date column: it is read as the cells of a file are */
    bool milliseconds; /* for a date column: its numbers are not seconds */
    row_fault *faults; /* may be NULL */
} place;

static status refuse_element(ctx *cx, place from, size_t row, const column *c) {
    char scratch[CELL_TEXT_SIZE];
    span text = element_text(from.tensor, row * from.tensor->width + from.offset, scratch);
    if (c->type == COLUMN_DATE)
        return fail_at(
            cx, "inputs",
            "Column \"%.80s\" takes dates such as 2024-01-31, or numbers that are all seconds or all "
            "milliseconds since 1970, but row %zu has \"%.*s\". Send it as a date.",
            c->name, row + 1, SPAN_EXCERPT(text));
    return fail_at(
        cx, "inputs",
        "Column \"%.80s\" takes finite numbers, but row %zu has \"%.*s\". Send NaN if it is unknown.",
        c->name, row + 1, SPAN_EXCERPT(text));
}

/* The quick way for the usual types. False if it is another, or if any value is NaN, infinite or huge. */
static bool copy_finite(place from, size_t first, size_t end, double *values) {
    const tensor *t = from.tensor;
    if (t->cells || (t->type != TENSOR_FP32 && t->type != TENSOR_FP64))
        return false;
    size_t step = t->width * element_sizes[t->type];
    const char *at = t->packed + from.offset * element_sizes[t->type];
    if (t->type == TENSOR_FP32) {
#pragma GCC unroll 4
        for (size_t row = first; row < end; row++)
            values[row] = LOAD(float, at + row * step);
    } else {
        for (size_t row = first; row < end; row++)
            values[row] = LOAD(double, at + row * step);
    }
    return kernels()->dot(values + first, values + first, end - first) < INFINITY;
}

static bool to_seconds(bool milliseconds, double *time) {
    if (!milliseconds || isnan(*time))
        return !(fabs(*time) > LARGEST_SECONDS);
    bool readable = is_epoch_milliseconds(*time);
    *time /= 1000;
    return readable;
}

static status read_numbers(ctx *cx, place from, size_t first, size_t end, column *out) {
    double *values = (double *)out->values;
    bool dates = out->type == COLUMN_DATE;
    if (out->type == COLUMN_NUMBER && copy_finite(from, first, end, values))
        return OK;
    const tensor t = *from.tensor; /* a copy, which writing the values cannot change */
    size_t missing = 0;
    for (size_t row = first; row < end; row++) {
        if (!element_number(&t, row * t.width + from.offset, &values[row]) ||
            (dates && !to_seconds(from.milliseconds, &values[row]))) {
            if (!from.faults)
                return refuse_element(cx, from, row, out);
            mark_bad_cell(&from.faults[row], from.column);
            values[row] = NAN;
        }
        missing += isnan(values[row]) != 0;
    }
    out->missing += missing;
    return OK;
}

static status read_levels(ctx *cx, place from, size_t first, size_t end, arena *keep, column *out) {
    double *values = (double *)out->values;
    for (size_t row = first; row < end; row++) {
        char scratch[CELL_TEXT_SIZE];
        span text;
        TRY(tidy_text(cx, element_text(from.tensor, row * from.tensor->width + from.offset, scratch), keep,
                      &text));
        uint32_t level = 0;
        if (text.size)
            TRY(dictionary_add(cx, &out->levels, keep, text, &level));
        values[row] = text.size ? (double)level : NAN;
        out->missing += text.size == 0;
    }
    return OK;
}

static status read_sparse(ctx *cx, place from, arena *keep, column *out) {
    const tensor *t = from.tensor;
    BUFFER(indices, cx);
    BUFFER(values, cx);
    size_t *starts = TRY_NEW(cx, keep, size_t, t->rows + 1);
    for (size_t row = 0; row < t->rows; row++) {
        for (uint32_t k = 0; k < out->sparse.width; k++) {
            double value;
            if (!element_number(t, row * t->width + from.offset + k, &value) || isnan(value))
                return fail_at(cx, "inputs", "Row %zu of \"%.80s\" must be all finite numbers.", row + 1,
                               t->name);
            buffer_add(&indices, &k, value ? sizeof k : 0);
            buffer_add(&values, &value, value ? sizeof value : 0);
        }
        starts[row + 1] = values.size / sizeof(double);
    }
    void *kept_indices, *kept_values;
    TRY(buffer_keep(cx, &indices, keep, &kept_indices));
    TRY(buffer_keep(cx, &values, keep, &kept_values));
    out->sparse.rows = t->rows;
    out->sparse.starts = starts;
    out->sparse.indices = kept_indices;
    out->sparse.values = kept_values;
    return OK;
}

static status place_in_order(ctx *cx, const tensor *t, const table *schema, arena *keep, place *places) {
    size_t width = 0;
    for (size_t j = 0; j < schema->count; width += tensor_span_of(&schema->columns[j++]))
        places[j].offset = width;
    tensor *shaped = TRY_COPY(cx, keep, tensor, t, 1);
    if (t->rank == 1 && width > 1) /* a lone row */
        SWAP(shaped->rows, shaped->width);
    if (shaped->width != width)
        return fail_at(
            cx, "inputs",
            "\"%.80s\" has %zu columns, but the model takes %zu. Send the shape [rows, %zu], or a tensor "
            "for each column by name.",
            t->name, shaped->width, width, width);
    for (size_t j = 0; j < schema->count; j++)
        places[j].tensor = shaped;
    return OK;
}

static status place_by_name(ctx *cx, const tensor *tensors, size_t count, const table *schema, arena *keep,
                            place *places) {
    dictionary names = {0};
    for (uint32_t i = 0, id; i < count; i++) {
        TRY(dictionary_add(cx, &names, keep, span_of(tensors[i].name), &id));
        if (id < i)
            return fail_at(cx, "inputs", "Two inputs are named \"%.80s\"; keep one.", tensors[i].name);
    }
    TRY(dictionary_index_case(cx, &names, keep));
    for (size_t j = 0; j < schema->count; j++) {
        const column *c = &schema->columns[j];
        uint32_t id = dictionary_match(&names, span_of(c->name));
        /* A tensor that is exactly another column's does not also stand in for this one. */
        if (id == NOT_FOUND || dictionary_match(&schema->names, names.texts[id]) != j)
            return fail_at(cx, "inputs", "The model needs an input named \"%.80s\".%s", c->name,
                           dictionary_hint(&names, &(suggestion){.typed = c->name}));
        const tensor *t = places[j].tensor = &tensors[id];
        if (t->width != tensor_span_of(c) || t->rows != places[0].tensor->rows)
            return fail_at(cx, "inputs", "\"%.80s\" has the shape [%zu, %zu], but must have [%zu, %zu].",
                           t->name, t->rows, t->width, places[0].tensor->rows, tensor_span_of(c));
    }
    return OK;
}

static bool holds_text(place from, column_type type) {
    const tensor *t = from.tensor;
    if (!t->cells || !(type == COLUMN_DATE || (type == COLUMN_NUMBER && t->type == TENSOR_BYTES)))
        return false;
    for (size_t row = 0; row < t->rows; row++) {
        cell c = t->cells[row * t->width + from.offset];
        if (c.kind == CELL_STRING && c.size && !(type == COLUMN_DATE && is_missing_marker(cell_text(c))))
            return true;
    }
    return false;
}

/* One unit holds for a whole column, or a day in early 1970 among milliseconds would pass for seconds. */
static bool holds_milliseconds(place from) {
    const tensor *t = from.tensor;
    double value;
    for (size_t row = 0; row < t->rows; row++)
        if (element_number(t, row * t->width + from.offset, &value) && is_epoch_milliseconds(value))
            return true;
    return false;
}

static status read_text(ctx *cx, place from, const table *schema, arena *keep, column *out) {
    const tensor *t = from.tensor;
    status read =
        column_read_like(cx, schema, from.column, (cell_column){t->cells + from.offset, t->width, t->rows},
                         from.faults, keep, out);
    if (read == E_INVALID)
        text_format(cx->error.field, sizeof cx->error.field, "inputs");
    return read;
}

/* Sparse columns and text are read here, whole. A category gets levels of its own, for inputs_bind to
 * translate. */
static status start_columns(ctx *cx, const table *schema, place *places, row_fault *faults, arena *keep,
                            table *out) {
    double *values;
    size_t stride;
    out->columns = TRY_RAW(cx, keep, column, out->count);
    TRY(table_allocate_values(cx, out->rows, out->count, keep, &values, &stride));
    for (size_t j = 0; j < out->count; j++) {
        column *c = &out->columns[j];
        *c = schema->columns[j];
        c->missing = 0;
        c->levels = (dictionary){0};
        places[j].column = j;
        places[j].faults = faults;
        places[j].holds_text = holds_text(places[j], c->type);
        places[j].milliseconds = c->type == COLUMN_DATE && holds_milliseconds(places[j]);
        if (c->type == COLUMN_SPARSE)
            TRY(read_sparse(cx, places[j], keep, c));
        else if (places[j].holds_text)
            TRY(read_text(cx, places[j], schema, keep, c));
        else
            c->values = values + j * stride;
    }
    return OK;
}

status tensors_read(ctx *cx, const tensor *tensors, size_t count, const table *schema, arena *keep,
                    table *out, row_fault **faults) {
    place *places = TRY_NEW(cx, keep, place, schema->count);
    bool one_column = count == 1 && schema->count > 1 && tensors->width == 1 &&
                      dictionary_match(&schema->names, span_of(tensors->name)) != NOT_FOUND;
    TRY(count == 1 && !one_column ? place_in_order(cx, tensors, schema, keep, places)
                                  : place_by_name(cx, tensors, count, schema, keep, places));
    size_t rows = schema->count ? places[0].tensor->rows : 0;
    *out = (table){.rows = rows, .count = schema->count, .names = schema->names};
    if (faults)
        *faults = TRY_NEW(cx, keep, row_fault, rows);
    TRY(start_columns(cx, schema, places, faults ? *faults : NULL, keep, out));
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        TRY(ctx_poll(cx));
        size_t end = MIN(first + BLOCK_ROWS, rows);
        for (size_t j = 0; j < out->count; j++) {
            if (out->columns[j].type == COLUMN_CATEGORY)
                TRY(read_levels(cx, places[j], first, end, keep, &out->columns[j]));
            else if (out->columns[j].type != COLUMN_SPARSE && !places[j].holds_text)
                TRY(read_numbers(cx, places[j], first, end, &out->columns[j]));
        }
    }
    return OK;
}
