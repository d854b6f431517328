/* Parsing a document, more strictly than cJSON does. */
#include <ctype.h>

#include "core/base/json/json.h"
#include "core/base/text/dictionary.h"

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

/* Takes the next number or bare NaN off the front of a document's text. It is empty if there is none. */
static span next_number(span *rest) {
    const char *at = rest->data, *end = at + rest->size;
    for (bool in_string = false; at < end && (in_string || !strchr("-0123456789N", *at)); at++) {
        in_string ^= *at == '"';
        at += *at == '\\' && at + 1 < end;
    }
    const char *start = at;
    while (at < end && (isalnum((unsigned char)*at) || *at == '-' || *at == '+' || *at == '.'))
        at++;
    *rest = (span){at, (size_t)(end - at)};
    return (span){start, (size_t)(at - start)};
}

/* cJSON refuses NaN, so it is given a number of the same length, which note_spelling turns into null. */
static void disguise_nans(char *text) {
    span rest = span_of(strstr(text, "NaN") ? text : "");
    for (span number; (number = next_number(&rest)).size;)
        if (span_equal(number, span_of("NaN")))
            copy_bytes((char *)number.data, "0.0", number.size);
}

static void note_spelling(cJSON *node, span number) {
    for (size_t i = 0; i < number.size; i++)
        if (strchr(".eE", number.data[i]))
            node->type |= JSON_WRITTEN_AS_REAL;
    if (span_equal(number, span_of("NaN")))
        *node = (cJSON){.next = node->next, .prev = node->prev, .string = node->string, .type = cJSON_NULL};
}

/* Visits the nodes in the order of the text, of which `rest` is the part after the last number visited. */
static status finish_tree(ctx *cx, cJSON *node, unsigned depth, span *rest) {
    if (cJSON_IsNumber(node))
        note_spelling(node, next_number(rest));
    if (!node->child)
        return OK;
    if (depth == JSON_MAX_DEPTH)
        return fail(cx, E_MALFORMED, "The JSON is nested more than %d levels deep.", JSON_MAX_DEPTH);
    SCRATCH(tmp, cx);
    dictionary keys = {0};
    cJSON *child;
    cJSON_ArrayForEach(child, node) {
        if (cJSON_IsObject(node)) {
            uint32_t known = keys.count, id;
            TRY(dictionary_add(cx, &keys, tmp, span_of(child->string), &id));
            if (id < known)
                return fail(cx, E_MALFORMED, "The JSON has the key \"%.80s\" twice; keep one.",
                            child->string);
        }
        TRY(finish_tree(cx, child, depth + 1, rest));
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
    disguise_nans((char *)terminated);
    size_t held = 0;
    TRY(hold_room(cx, terminated, text.size, &held));
    unsigned losses = atomic_load(&account_current()->json_losses);
    JSON_OWNED *root = cJSON_ParseWithLengthOpts(terminated, text.size + 1, &end, true);
    if (held)
        budget_give(cx->budget, held);
    if (!root && atomic_load(&account_current()->json_losses) != losses)
        return fail_out_of_memory(cx, text.size);
    if (!root && (!end || !*end))
        return fail(cx, E_MALFORMED, "The JSON is empty or ends too soon.");
    if (!root)
        return fail(cx, E_MALFORMED, "The JSON cannot be read from byte %td: %.*s", end - terminated,
                    (int)strnlen(end, 24), text.data + (end - terminated));
    TRY(finish_tree(cx, root, 0, &text));
    *out = json_move(&root);
    return OK;
}
