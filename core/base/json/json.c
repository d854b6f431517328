#include "core/base/json/json.h"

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
