#include "tests/support/test.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool is_close(double actual, double expected, double tolerance) {
    if (isnan(actual) || isnan(expected))
        return isnan(actual) && isnan(expected);
    return actual == expected || fabs(actual - expected) <= tolerance * fmax(1, fabs(expected));
}

void *test_allocate(size_t bytes) {
    void *memory = arena_allocate(test_cx, test_memory, bytes, true);
    if (!memory)
        ck_abort_msg("%s", test_cx->error.message);
    return memory;
}

static char *format_list(const char *pattern, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, pattern, again) + 1;
    va_end(again);
    char *text = NEW(char, size);
    vsnprintf(text, size, pattern, arguments);
    return text;
}

const char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

const char *quoted(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    for (char *c = text; (c = strchr(c, '\''));)
        *c = '"';
    return text;
}

span keep_contents(const buffer *b) {
    return (span){copy_bytes(NEW(char, b->size + 1), b->data, b->size), b->size};
}

/* To its end rather than to its size, which a file of /proc does not give. */
span read_file(const char *path) {
    FILE *file = fopen(path, "rbe");
    ck_assert_msg(file, "Cannot open %s", path);
    BUFFER(contents, test_cx);
    char piece[4096];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        buffer_add(&contents, piece, size);
    fclose(file);
    return keep_contents(&contents);
}

void write_file(const char *path, span contents) {
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file && fwrite(contents.data, 1, contents.size, file) == contents.size && fclose(file) == 0,
                  "Cannot write %s", path);
}

size_t count_files(const char *pattern) {
    CLEANUP(globfree) glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    return MAX(1, found.gl_pathc);
}

const char *nth_file(const char *pattern, size_t n) {
    CLEANUP(globfree) glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    ck_assert_msg(n < found.gl_pathc, "No file matches %s", pattern);
    return format("%s", found.gl_pathv[n]);
}

cJSON *parse(const char *json) {
    cJSON *tree;
    ck_assert_msg(json_parse(test_cx, span_of(json), &tree) == OK, "%s In: %.500s", test_cx->error.message,
                  json);
    MUST(json_keep(test_cx, test_memory, tree));
    return tree;
}

const char *json_string(const cJSON *json) {
    BUFFER(text, test_cx);
    json_write(&text, json);
    return format("%s", buffer_string(&text));
}

const cJSON *at(const cJSON *json, const char *path) {
    const cJSON *node = json;
    span rest = span_of(path), part;
    while (*path && span_split(&rest, '.', &part)) {
        const char *key = format("%.*s", (int)part.size, part.data);
        node =
            cJSON_IsArray(node) ? cJSON_GetArrayItem(node, (int)strtol(key, NULL, 10)) : json_get(node, key);
        if (!node)
            ck_abort_msg("There is no \"%s\" in %.1000s", path, json_string(json));
    }
    return node;
}

double number_at(const cJSON *json, const char *path) {
    const cJSON *node = at(json, path);
    if (!cJSON_IsNumber(node) && !cJSON_IsNull(node))
        ck_abort_msg("\"%s\" is not a number: %.200s", path, json_string(node));
    return cJSON_GetNumberValue(node);
}

const char *text_at(const cJSON *json, const char *path) {
    const cJSON *node = at(json, path);
    if (!cJSON_IsString(node))
        ck_abort_msg("\"%s\" is not text: %.200s", path, json_string(node));
    return node->valuestring;
}

size_t count_at(const cJSON *json, const char *path) {
    return (size_t)cJSON_GetArraySize(at(json, path));
}

const char *warning_of(const cJSON *document, const char *code) {
    const cJSON *warnings = at(document, "warnings"), *warning;
    cJSON_ArrayForEach(warning, warnings) {
        if (text_equal(json_text(warning, "code"), code))
            return json_text(warning, "message");
    }
    return NULL;
}

void assert_matches(const cJSON *actual, const cJSON *expected, double tolerance, const char *where) {
    if (cJSON_IsObject(expected)) {
        for (const cJSON *item = expected->child; item; item = item->next) {
            const cJSON *found = json_get(actual, item->string);
            assert_matches(found ? found : at(actual, item->string), item, tolerance,
                           format("%s.%s", where, item->string));
        }
    } else if (cJSON_IsArray(expected) && cJSON_IsArray(actual) &&
               cJSON_GetArraySize(actual) == cJSON_GetArraySize(expected)) {
        size_t i = 0;
        for (const cJSON *a = actual->child, *e = expected->child; e; a = a->next, e = e->next)
            assert_matches(a, e, tolerance, format("%s.%zu", where, i++));
    } else if (cJSON_IsNumber(expected) && cJSON_IsNumber(actual)
                   ? !is_close(actual->valuedouble, expected->valuedouble, tolerance)
                   : !cJSON_Compare(actual, expected, true)) {
        ck_abort_msg("%s is %.500s, not %.500s", where, json_string(actual), json_string(expected));
    }
}
