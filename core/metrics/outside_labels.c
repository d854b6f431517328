#include "core/metrics/outside_labels.h"

#include "core/base/json/json.h"

static cell cell_at(const json_list *first, const json_list *second, size_t i) {
    return i < first->rows ? first->cells[i] : second->cells[i - first->rows];
}

/* Beside numbers, true and false are 1 and 0. */
static bool read_as_numbers(const json_list *actual, const json_list *predicted, double *values) {
    bool any = false;
    for (size_t i = 0; i < actual->rows + predicted->rows; i++) {
        cell c = cell_at(actual, predicted, i);
        if (c.kind != CELL_LITERAL)
            return false;
        bool flag = c.data[0] == 't' || c.data[0] == 'f';
        values[i] = c.data[0] == 't';
        any |= !flag;
        if (!flag && !number_read(cell_text(c), &values[i]))
            values[i] = NAN;
    }
    return any;
}

static status read_as_levels(ctx *cx, const json_list *actual, const json_list *predicted, arena *keep,
                             dictionary *levels, double *values) {
    size_t count = actual->rows + predicted->rows;
    for (size_t i = 0; i < count; i++) {
        cell c = cell_at(actual, predicted, i);
        char digits[NUMBER_TEXT_SIZE];
        double number;
        bool numeric = c.kind == CELL_LITERAL && number_read(cell_text(c), &number);
        uint32_t id;
        TRY(dictionary_add(cx, levels, keep, numeric ? span_of(number_string(digits, number)) : cell_text(c),
                           &id));
        values[i] = id;
    }
    uint32_t *sorted = TRY_RAW(cx, keep, uint32_t, levels->count);
    TRY(dictionary_sort(cx, levels, sorted));
    for (size_t i = 0; i < count; i++)
        values[i] = sorted[(uint32_t)values[i]];
    return OK;
}

status outside_column(ctx *cx, const json_list *actual, const json_list *predicted, arena *keep,
                      column *out) {
    size_t count = actual->rows + predicted->rows;
    double *values = TRY_RAW(cx, keep, double, count);
    *out = (column){.name = "actual", .type = COLUMN_NUMBER, .values = values};
    if (!read_as_numbers(actual, predicted, values)) {
        out->type = COLUMN_CATEGORY;
        return read_as_levels(cx, actual, predicted, keep, &out->levels, values);
    }
    for (size_t i = 0; i < count; i++) {
        const char *key = i < actual->rows ? actual->key : predicted->key;
        if (isnan(values[i]))
            return fail_at(cx, key, "Row %zu of \"%s\" holds %.*s, which is not a finite number.",
                           (i < actual->rows ? i : i - actual->rows) + 1, key,
                           SPAN_EXCERPT(cell_text(cell_at(actual, predicted, i))));
    }
    return OK;
}

static status add_label(ctx *cx, labels *l, const char *name, arena *keep) {
    uint32_t id;
    return dictionary_add(cx, &l->names, keep, span_of(name), &id);
}

static status read_listed(ctx *cx, const cJSON *listed, arena *keep, labels *out) {
    *out = (labels){.numeric = true};
    size_t count = 0;
    const cJSON *item;
    cJSON_ArrayForEach(item, listed) {
        out->numeric &= cJSON_IsNumber(item) != 0;
        TRY(add_label(cx, out, json_scalar_text(item, (char[NUMBER_TEXT_SIZE]){0}), keep));
        count++;
    }
    if (count < 2 || count > MAX_OUTSIDE_CLASSES || count != labels_count(out))
        return fail_at(cx, "classes", "\"classes\" must list from 2 to %d different labels.",
                       MAX_OUTSIDE_CLASSES);
    return OK;
}

/* Where every row has the same label, the other class is its usual partner, or the positive one named. */
static status add_second_class(ctx *cx, const labels *found, const cJSON *positive, arena *keep,
                               labels *out) {
    static const char *const pairs[][2] = {{"0", "1"}, {"-1", "1"}, {"false", "true"}, {"no", "yes"}};
    char digits[NUMBER_TEXT_SIZE];
    const char *only = dictionary_text(&found->names, 0), *named = json_scalar_text(positive, digits);
    *out = (labels){.numeric = found->numeric};
    if (named && labels_find_json(found, positive) == NOT_FOUND) {
        out->numeric &= cJSON_IsNumber(positive) != 0;
        TRY(add_label(cx, out, only, keep));
        return add_label(cx, out, named, keep);
    }
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (text_equal(only, pairs[i][0]) || text_equal(only, pairs[i][1])) {
            TRY(add_label(cx, out, pairs[i][0], keep));
            return add_label(cx, out, pairs[i][1], keep);
        }
    }
    const char *other;
    TRY(arena_format(cx, keep, &other, "not %s", only));
    out->numeric = false;
    TRY(add_label(cx, out, only, keep));
    return add_label(cx, out, other, keep);
}

status outside_classes(ctx *cx, const column *c, size_t count, const cJSON *listed, const cJSON *positive,
                       arena *keep, labels *out, double *codes) {
    status encoded = labels_encode(cx, c, rows_all(count), MAX_OUTSIDE_CLASSES, keep, out, codes);
    if (encoded == E_TOO_LARGE)
        return fail_at(cx, "actual",
                       "There are more than %d different labels, too many for classes. For quantities, send "
                       "numbers as \"actual\" and \"predicted\".",
                       MAX_OUTSIDE_CLASSES);
    TRY(encoded);
    labels found = *out;
    if (!cJSON_IsArray(listed) && labels_count(&found) > 1)
        return OK;
    TRY(cJSON_IsArray(listed) ? read_listed(cx, listed, keep, out)
                              : add_second_class(cx, &found, positive, keep, out));
    const char *lacking;
    TRY(labels_recode(cx, &found, out, rows_all(count), codes, &lacking));
    if (lacking)
        return fail_at(cx, "classes", "The label \"%.80s\" occurs, so add it to \"classes\".", lacking);
    return OK;
}
