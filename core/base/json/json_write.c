/* Printing documents, and long lists of numbers. */
#include "core/base/json/json.h"
#include "core/base/pool.h"

status json_set_raw(ctx *cx, cJSON *object, const char *key, buffer *text) {
    TRY(buffer_status(cx, text));
    return json_set(object, key, cJSON_CreateRaw(buffer_string(text))) ? OK
                                                                       : fail_out_of_memory(cx, text->size);
}

enum { MOST_SLICES = 16, FEWEST_IN_SLICE = 2048 };

/* Printing is slow, so the rows of a large matrix, laid end to end, are shared out in slices. */
typedef struct {
    const double *values;
    size_t columns, slice_size;
    buffer slices[MOST_SLICES];
} printing;

static status print_slice(ctx *cx, void *argument, size_t from, size_t to) {
    printing *p = argument;
    buffer text = {.budget = cx->budget};
    for (size_t i = from, column = from % p->columns; i < to; i++) {
        if (column)
            buffer_char(&text, ',');
        else if (i)
            buffer_text(&text, "],[");
        json_write_number(&text, p->values[i]);
        column = column + 1 < p->columns ? column + 1 : 0;
    }
    p->slices[from / p->slice_size] = text;
    return buffer_status(cx, &text);
}

/* All but the first row's opening bracket and the last row's closing one. */
static status print_rows(ctx *cx, buffer *out, const double *values, size_t rows, size_t columns) {
    printing p = {values, columns, MAX(divide_up(rows * columns, MOST_SLICES), FEWEST_IN_SLICE)};
    status printed = parallel_ranges(cx, rows * columns, p.slice_size, print_slice, &p);
    for (size_t i = 1; columns == 0 && i < rows; i++)
        buffer_text(out, "],[");
    for (buffer *slice = p.slices; slice < p.slices + MOST_SLICES; slice++) {
        buffer_add(out, slice->data, slice->size);
        buffer_free(slice);
    }
    return printed;
}

status json_set_reals(ctx *cx, cJSON *object, const char *key, const double *values, size_t count) {
    BUFFER(text, cx);
    buffer_char(&text, '[');
    TRY(print_rows(cx, &text, values, 1, count));
    buffer_char(&text, ']');
    return json_set_raw(cx, object, key, &text);
}

status json_set_matrix(ctx *cx, cJSON *object, const char *key, const double *row_major, size_t rows,
                       size_t columns) {
    BUFFER(text, cx);
    buffer_text(&text, rows ? "[[" : "[");
    TRY(print_rows(cx, &text, row_major, rows, columns));
    buffer_text(&text, rows ? "]]" : "]");
    return json_set_raw(cx, object, key, &text);
}

void json_write_text(buffer *out, span text) {
    buffer_char(out, '"');
    size_t written = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c >= ' ' && c != '"' && c != '\\')
            continue;
        buffer_add(out, text.data + written, i - written);
        if (c >= ' ' || c == '\n')
            buffer_add(out, (char[]){'\\', (char)(c == '\n' ? 'n' : c)}, 2);
        else
            buffer_format(out, "\\u%04x", c);
        written = i + 1;
    }
    buffer_add(out, text.data + written, text.size - written);
    buffer_char(out, '"');
}

void json_write_number(buffer *out, double value) {
    if (isfinite(value))
        buffer_number(out, value);
    else
        buffer_text(out, "null");
}

void json_write_reals(buffer *out, const double *values, size_t count) {
    buffer_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            buffer_char(out, ',');
        json_write_number(out, values[i]);
    }
    buffer_char(out, ']');
}

static void write_number_node(buffer *out, const cJSON *node) {
    json_write_number(out, node->valuedouble);
    if ((node->type & JSON_WRITTEN_AS_REAL) && isfinite(node->valuedouble) &&
        !strpbrk(NUMBER_TEXT(node->valuedouble), ".e"))
        buffer_text(out, ".0");
}

static void write_children(buffer *out, const cJSON *node) {
    bool keyed = cJSON_IsObject(node);
    buffer_char(out, keyed ? '{' : '[');
    const cJSON *child;
    cJSON_ArrayForEach(child, node) {
        if (child != node->child)
            buffer_char(out, ',');
        if (keyed) {
            json_write_text(out, span_of(child->string));
            buffer_char(out, ':');
        }
        json_write(out, child);
    }
    buffer_char(out, keyed ? '}' : ']');
}

void json_write(buffer *out, const cJSON *node) {
    if (cJSON_IsObject(node) || cJSON_IsArray(node))
        write_children(out, node);
    else if (cJSON_IsString(node))
        json_write_text(out, span_of(node->valuestring));
    else if (cJSON_IsNumber(node))
        write_number_node(out, node);
    else if (cJSON_IsRaw(node))
        buffer_text(out, node->valuestring);
    else if (cJSON_IsBool(node))
        buffer_text(out, cJSON_IsTrue(node) ? "true" : "false");
    else
        buffer_text(out, "null");
}

void json_write_joined(buffer *out, const cJSON *first, span second) {
    json_write(out, first);
    if (out->refused || !first || !first->child || second.size <= strlen("{}"))
        return;
    out->data[out->size - 1] = ',';
    buffer_add(out, second.data + 1, second.size - 1);
}

status json_write_whole(ctx *cx, const cJSON *document, buffer *text) {
    json_write(text, document);
    TRY(buffer_status(cx, text));
    return json_check_whole(cx);
}
