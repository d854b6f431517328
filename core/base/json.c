#include "core/base/json.h"

#include <ctype.h>

#include "core/base/dictionary.h"
#include "core/base/number.h"
#include "core/base/pool.h"

/* cJSON cuts a string short, silently, at \u0000 or at a \u without four hex digits. */
static status check_escapes(ctx *cx, const char *text) {
    for (const char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        if (at[1] != 'u')
            continue;
        size_t digits = 0;
        while (digits < 4 && isxdigit((unsigned char)at[2 + digits]))
            digits++;
        if (digits < 4 || strncmp(at + 2, "0000", 4) == 0)
            return fail(cx, E_MALFORMED, "The JSON has an invalid escape, %.6s, at byte %td.", at, at - text);
    }
    return OK;
}

static status check_tree(ctx *cx, const cJSON *node, unsigned depth) {
    if (!node->child)
        return OK;
    if (depth == JSON_MAX_DEPTH)
        return fail(cx, E_MALFORMED, "The JSON is nested more than %d levels deep.", JSON_MAX_DEPTH);
    SCRATCH(tmp, cx);
    dictionary keys = {0};
    const cJSON *child;
    cJSON_ArrayForEach(child, node) {
        if (cJSON_IsObject(node)) {
            uint32_t known = keys.count, id;
            TRY(dictionary_add(cx, &keys, tmp, span_of(child->string), &id));
            if (id < known)
                return fail(cx, E_MALFORMED, "The JSON has the key \"%.80s\" twice; keep one.",
                            child->string);
        }
        TRY(check_tree(cx, child, depth + 1));
    }
    return OK;
}

/* A tree can be forty times the size of its text. At most one node follows each comma or opening. */
static status hold_room(ctx *cx, const char *text, size_t size, size_t *held) {
    enum { ALWAYS_FITS = 4096, NODE_BYTES = 80, STRING_BYTES = 32 };
    if (size <= ALWAYS_FITS)
        return OK;
    size_t bytes = size;
    bool in_string = false;
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
        } else if (*at == '"') {
            in_string = !in_string;
            bytes += STRING_BYTES / 2;
        } else if (!in_string && (*at == ',' || *at == '[' || *at == '{')) {
            bytes += NODE_BYTES;
        }
    }
    if (!budget_take(cx->budget, bytes))
        return fail_out_of_memory(cx, bytes);
    *held = bytes;
    return OK;
}

status json_parse(ctx *cx, span text, cJSON **out) {
    size_t valid = text_valid_length(text);
    if (valid < text.size)
        return fail(cx, E_MALFORMED, "The JSON is not UTF-8 text at byte %zu.", valid);
    SCRATCH(tmp, cx);
    const char *terminated, *end = NULL;
    TRY(arena_text(cx, tmp, text.data, text.size, &terminated));
    TRY(check_escapes(cx, terminated));
    size_t held = 0;
    TRY(hold_room(cx, terminated, text.size, &held));
    unsigned losses = atomic_load(&json_losses);
    JSON_OWNED *root = cJSON_ParseWithLengthOpts(terminated, text.size + 1, &end, true);
    if (held)
        budget_give(cx->budget, held);
    if (!root && atomic_load(&json_losses) != losses)
        return fail_out_of_memory(cx, text.size);
    if (!root && (!end || !*end))
        return fail(cx, E_MALFORMED, "The JSON is empty or ends too soon.");
    if (!root)
        return fail(cx, E_MALFORMED, "The JSON cannot be read from byte %td: %.24s", end - terminated, end);
    TRY(check_tree(cx, root, 0));
    *out = json_move(&root);
    return OK;
}

static void delete_tree(void *node) {
    cJSON_Delete(node);
}

status json_keep(ctx *cx, arena *keep, cJSON *node) {
    return node ? arena_defer(cx, keep, delete_tree, node) : fail_out_of_memory(cx, sizeof *node);
}

cJSON *json_get(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_scalar_text(const cJSON *value, char scratch[static NUMBER_TEXT_SIZE]) {
    if (cJSON_IsNumber(value))
        return number_string(scratch, value->valuedouble);
    return cJSON_IsBool(value) ? (cJSON_IsTrue(value) ? "true" : "false") : cJSON_GetStringValue(value);
}

const char *json_text(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(json_get(object, key));
}

double json_number(const cJSON *object, const char *key) {
    const cJSON *item = json_get(object, key);
    return cJSON_IsNumber(item) ? item->valuedouble : NAN;
}

static cJSON *attached_or_deleted(bool attached, cJSON *item) {
    if (!attached)
        cJSON_Delete(item);
    return attached ? item : NULL;
}

cJSON *json_add(cJSON *object, const char *key, cJSON *item) {
    return attached_or_deleted(cJSON_AddItemToObject(object, key, item), item);
}

/* cJSON's own replacement leaves a member without a key if it cannot copy the key. */
cJSON *json_set(cJSON *object, const char *key, cJSON *item) {
    cJSON *old = json_get(object, key);
    if (!old || !item)
        return json_add(object, key, item);
    SWAP(old->string, item->string);
    return attached_or_deleted(cJSON_ReplaceItemViaPointer(object, old, item), item);
}

cJSON *json_append(cJSON *list, cJSON *item) {
    return attached_or_deleted(cJSON_AddItemToArray(list, item), item);
}

void json_set_text(cJSON *object, const char *key, const char *text) {
    json_set(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_set_number(cJSON *object, const char *key, double value) {
    json_set(object, key, isfinite(value) ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

void json_set_count(cJSON *object, const char *key, size_t count) {
    json_set_number(object, key, (double)count);
}

void json_set_flag(cJSON *object, const char *key, bool value) {
    json_set(object, key, cJSON_CreateBool(value));
}

void json_merge(cJSON *object, cJSON *from) {
    while (from && from->child)
        json_append(object, cJSON_DetachItemViaPointer(from, from->child)); /* it keeps its key */
    cJSON_Delete(from);
}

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
        json_write_number(out, node->valuedouble);
    else if (cJSON_IsRaw(node))
        buffer_text(out, node->valuestring);
    else if (cJSON_IsBool(node))
        buffer_text(out, cJSON_IsTrue(node) ? "true" : "false");
    else
        buffer_text(out, "null");
}

void json_write_joined(buffer *out, const cJSON *first, span second) {
    json_write(out, first);
    if (out->refused || second.size <= strlen("{}"))
        return;
    out->data[out->size - 1] = ',';
    buffer_add(out, second.data + 1, second.size - 1);
}
