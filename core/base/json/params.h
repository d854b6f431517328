/* Parameter tables. One row gives a parameter's default, its check, its error text and its
 * documentation, for estimators, request bodies and query strings alike. */
#pragma once

#include <math.h>

#include "core/base/json/json.h"

/* The JSON forms that a parameter accepts, as a set. */
typedef enum {
    FORM_NULL = 1 << 0,
    FORM_FLAG = 1 << 1,
    FORM_WHOLE = 1 << 2,
    FORM_REAL = 1 << 3,
    FORM_WORD = 1 << 4, /* one of `words` */
    FORM_TEXT = 1 << 5,
    FORM_LIST = 1 << 6,
    FORM_OBJECT = 1 << 7,
    FORM_ANY = (1 << 8) - 1 - FORM_WORD - FORM_WHOLE,
} param_form;

/* The field of a MIXED parameter. A whole number is FORM_WHOLE if the parameter accepts that form, except
 * that the text 1.0 is FORM_REAL if it accepts both. */
typedef struct {
    param_form form;
    double number;     /* FLAG, WHOLE and REAL */
    int word;          /* an index into `words` */
    const char *text;  /* TEXT */
    const cJSON *json; /* as given; NULL for a default */
} param_value;

typedef struct {
    bool bounded, excludes_low, excludes_high;
    double low, high;
} param_range;

typedef enum {
    STORE_NOTHING,
    STORE_REAL,
    STORE_SIZE,
    STORE_FLAG,
    STORE_WORD,
    STORE_TEXT,
    STORE_VALUE,
    STORE_GROUP
} param_storage;

/* A table ends with {0}. */
typedef struct param_spec {
    const char *name, *doc;
    size_t offset;
    param_storage storage;
    unsigned forms;
    param_value fallback;
    param_range range;
    const char *const *words;
    bool required;
    bool inert;                       /* accepted for scikit-learn's sake; cannot change a model */
    unsigned item_forms;              /* what a list's items or an object's values may be; 0 for any */
    const struct param_spec *members; /* a GROUP's rows; or, for documentation, an object's keys */
    /* Optional: builds the field from the checked value, in place of `storage`. */
    status (*parse)(ctx *, const param_value *, arena *keep, void *field);
} param_spec;

/* Fails to compile unless the field has the type that its row will write. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot take them */
#define PARAM_FIELD(owner, field, type)                                                                      \
    .name = #field, .offset = _Generic(((owner *)0)->field, type : offsetof(owner, field))
/* NOLINTEND(bugprone-macro-parentheses) */

#define REAL(owner, field, value)                                                                            \
    PARAM_FIELD(owner, field, double), .storage = STORE_REAL, .forms = FORM_REAL,                            \
                                       .fallback = {FORM_REAL, .number = (value)}
#define WHOLE(owner, field, value)                                                                           \
    PARAM_FIELD(owner, field, size_t), .storage = STORE_SIZE, .forms = FORM_WHOLE,                           \
                                       .fallback = {FORM_WHOLE, .number = (value)}
#define FLAG(owner, field, value)                                                                            \
    PARAM_FIELD(owner, field, bool), .storage = STORE_FLAG, .forms = FORM_FLAG,                              \
                                     .fallback = {FORM_FLAG, .number = (value)}
/* An int: the index of one of `.words`. */
#define CHOICE(owner, field, index)                                                                          \
    PARAM_FIELD(owner, field, int), .storage = STORE_WORD, .forms = FORM_WORD,                               \
                                    .fallback = {FORM_WORD, .word = (index)}
/* NULL when absent. */
#define TEXT(owner, field)                                                                                   \
    PARAM_FIELD(owner, field, const char *), .storage = STORE_TEXT, .forms = FORM_TEXT | FORM_NULL
/* Any of several forms. The default is null unless the row has a `.fallback`. */
#define MIXED(owner, field, accepted)                                                                        \
    PARAM_FIELD(owner, field, param_value), .storage = STORE_VALUE, .forms = (accepted)
/* The rows of another table, filling a nested struct, as if they were written here. */
#define GROUP(owner, field, table)                                                                           \
    .name = "", .offset = offsetof(owner, field), .storage = STORE_GROUP, .members = (table)
#define INERT(key, accepted)                                                                                 \
    .name = (key), .forms = (accepted) | FORM_NULL, .inert = true,                                           \
    .doc = "Accepted; it cannot change the model."

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define AT_LEAST(least)                                                                                      \
    { .bounded = true, .low = (least), .high = INFINITY }
#define ABOVE(least)                                                                                         \
    { .bounded = true, .low = (least), .high = INFINITY, .excludes_low = true }
#define BETWEEN(least, most)                                                                                 \
    { .bounded = true, .low = (least), .high = (most) }
#define INSIDE(least, most)                                                                                  \
    { .bounded = true, .low = (least), .high = (most), .excludes_low = true, .excludes_high = true }
#define ABOVE_UP_TO(least, most)                                                                             \
    { .bounded = true, .low = (least), .high = (most), .excludes_low = true }

static inline bool param_is_set(param_value value) {
    return value.form > FORM_NULL;
}

/* The number given, or `otherwise` for null. */
static inline double param_number_or(param_value value, double otherwise) {
    return value.form & (FORM_WHOLE | FORM_REAL) ? value.number : otherwise;
}

enum { MAX_PARAMS = 64 };

/* A table with its groups spelled out. */
typedef struct {
    size_t count;
    struct {
        const param_spec *spec;
        size_t offset;
    } rows[MAX_PARAMS];
} param_list;

void params_flatten(const param_spec *table, param_list *out);

/* The row that `name` names, or NULL. An exact match wins, then one that ignores case and underscores. */
const param_spec *params_find(const param_spec *table, const char *name);

/* The member of a request's object that such a name means, or NULL. */
cJSON *params_member(const cJSON *object, const char *key);

/* Checks the object `given` (NULL or null for none) and fills `out`, which then borrows from it.
 * `keep` is only for rows with a `parse` function. */
status params_parse(ctx *, const param_spec *table, const cJSON *given, arena *keep, void *out);

/* Spells the keys of `given` as the table does, in nested objects too, so that json_get finds them. */
status params_respell(ctx *, const param_spec *table, cJSON *given);

/* Every parameter that matters, with the value in effect. `given` must have passed params_parse. */
cJSON *params_in_effect(const param_spec *table, const cJSON *given);

/* Text from a query string, as the JSON value that it stands for. `spec` may be NULL. */
cJSON *param_from_text(const param_spec *spec, const char *text);

cJSON *param_default(const param_spec *);

/* What the parameter accepts, in words: "a number above 0, or null". */
void param_write_accepted(buffer *, const param_spec *);

/* In JSON Schema's words: a list of types; and minimum, maximum and so on, or null. */
cJSON *param_type_names(unsigned forms);
cJSON *param_range_to_json(param_range);

/* [{name, type, default, range, choices, description, ...}] */
cJSON *params_describe(const param_spec *table);
