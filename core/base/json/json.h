/* JSON documents: cJSON's tree, with strict reading and exact writing. Rows never become nodes.
 * The builders accept a NULL parent and free an item that they cannot attach; see json_memory.h. */
#pragma once

#include "core/base/json/json_memory.h"
#include "core/base/text/number.h"

enum { JSON_MAX_DEPTH = 64 };

/* A bit of a number node's `type`: it was written with a decimal point or an exponent. scikit-learn takes
 * 1.0 for a fraction and 1 for a count, so reading, copying and writing all keep the difference. */
enum { JSON_WRITTEN_AS_REAL = 1 << 12 };

static inline void json_release(cJSON **node) {
    cJSON_Delete(*node);
}

/* For a tree that is deleted at the end of the enclosing block, unless json_move takes it first. */
#define JSON_OWNED CLEANUP(json_release) cJSON

static inline cJSON *json_move(cJSON **node) {
    cJSON *moved = *node;
    *node = NULL;
    return moved;
}

/* Refuses what cJSON lets through: bad UTF-8, bad escapes, trailing text and repeated keys; and a tree
 * that would not fit the budget. A bare NaN, which Python writes for a missing value, is read as null. */
status json_parse(ctx *, span text, cJSON **out);

/* Gives the tree to the arena. */
status json_keep(ctx *, arena *, cJSON *node);

/* Lookups are case-sensitive. A missing or mistyped member gives NULL, or NaN. */
cJSON *json_get(const cJSON *object, const char *key);
const char *json_text(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);

/* A string, number or flag as a cell would spell it; NULL for anything else. */
const char *json_scalar_text(const cJSON *, char scratch[static NUMBER_TEXT_SIZE]);

/* Each returns the item. json_add trusts that the key is new; json_set replaces it. */
cJSON *json_add(cJSON *object, const char *key, cJSON *item);
cJSON *json_set(cJSON *object, const char *key, cJSON *item);
cJSON *json_append(cJSON *list, cJSON *item);
void json_set_text(cJSON *object, const char *key, const char *text); /* NULL is null */
void json_set_number(cJSON *object, const char *key, double value);   /* NaN is null */
void json_set_count(cJSON *object, const char *key, size_t count);
void json_set_flag(cJSON *object, const char *key, bool value);

/* Moves every member of `from` to the end of `object`, and deletes `from`. */
void json_merge(cJSON *object, cJSON *from);

/* Each sets one raw node, however long the list: it can be written, but not looked into. */
status json_set_raw(ctx *, cJSON *object, const char *key, buffer *text);
status json_set_reals(ctx *, cJSON *object, const char *key, const double *values, size_t count);
status json_set_matrix(ctx *, cJSON *object, const char *key, const double *row_major, size_t rows,
                       size_t columns);

/* Writing goes through these, since cJSON's own printer changes one double in eight. */
void json_write(buffer *, const cJSON *);
void json_write_text(buffer *, span);
void json_write_number(buffer *, double); /* null unless finite */
void json_write_reals(buffer *, const double *values, size_t count);

/* One object: the members of `first`, which has some, and then those of the object written in `second`. */
void json_write_joined(buffer *, const cJSON *first, span second);

/* For text that will be kept: fails if it did not fit, or if the tree may have lost a node. */
status json_write_whole(ctx *, const cJSON *document, buffer *text);
