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
