#include "core/data/labels.h"

#include "core/base/json.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"

static status refuse_count(ctx *cx, const column *c, size_t most) {
    return fail(cx, E_TOO_LARGE, "Column \"%.80s\" has more than %zu distinct values.", c->name, most);
}

/* Few distinct values are found without sorting the column. False if there are too many for that. */
static bool find_few_distinct(const double *values, row_set rows, double *distinct, size_t *count) {
    enum { FEW = 256 };
    *count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        double value = values[row_at(rows, i)];
        size_t at = count_below(distinct, *count, value);
        if (isnan(value) || (at < *count && distinct[at] == value))
            continue;
        if (*count == FEW)
            return false;
        memmove(distinct + at + 1, distinct + at, (*count - at) * sizeof *distinct);
        distinct[at] = value;
        ++*count;
    }
    return true;
}

static status find_distinct(ctx *cx, const double *values, row_set rows, double *distinct, size_t *count) {
    if (find_few_distinct(values, rows, distinct, count))
        return OK;
    rows_gather(rows, values, NAN, 0, distinct);
    size_t present = drop_missing(distinct, rows.count);
    TRY(sort_reals(cx, distinct, NULL, present));
    *count = 0;
    for (size_t i = 0; i < present; i++)
        if (i == 0 || distinct[i] != distinct[*count - 1])
            distinct[(*count)++] = distinct[i];
    return OK;
}

/* Whole numbers in a short range, as levels and most classes are, are ranked by a table. */
typedef struct {
    double least;
    uint32_t *ranks; /* by distance from `least`; NULL for other values */
} rank_table;

static status rank_wholes(ctx *cx, const double *values, row_set rows, arena *keep, rank_table *out,
                          double *distinct, size_t *count) {
    value_summary s = kernels()->summarize(values + rows.first, rows.index, rows.count);
    *out = (rank_table){.least = s.min};
    if (!(number_is_whole(s.min) && s.max - s.min <= (double)rows.count))
        return OK;
    size_t size = (size_t)(s.max - s.min) + 1;
    uint32_t *ranks = TRY_NEW(cx, keep, uint32_t, size);
    for (size_t i = 0; i < rows.count; i++) {
        double value = values[row_at(rows, i)];
        if (number_is_whole(value))
            ranks[(size_t)(value - s.min)] = 1;
        else if (!isnan(value))
            return OK;
    }
    *count = 0;
    for (size_t k = 0; k < size; k++) {
        if (ranks[k]) {
            ranks[k] = (uint32_t)*count;
            distinct[(*count)++] = s.min + (double)k;
        }
    }
    out->ranks = ranks;
    return OK;
}

static status name_labels(ctx *cx, const column *c, const double *distinct, size_t count, arena *keep,
                          labels *out) {
    *out = (labels){.numeric = c->type == COLUMN_NUMBER};
    for (size_t k = 0; k < count; k++) {
        char scratch[CELL_TEXT_SIZE];
        uint32_t id;
        TRY(dictionary_add(cx, &out->names, keep, column_text(c, distinct[k], scratch), &id));
        if (id != k)
            return fail(cx, E_INVALID, "Column \"%.80s\" has values too close together to tell apart.",
                        c->name);
    }
    return OK;
}

status labels_encode(ctx *cx, const column *c, row_set rows, size_t most, arena *keep, labels *out,
                     double *codes) {
    if (c->type == COLUMN_SPARSE)
        return fail(cx, E_INVALID, "Column \"%.80s\" is sparse, so it has no single value a row.", c->name);
    SCRATCH(tmp, cx);
    double *distinct = TRY_RAW(cx, tmp, double, rows.count);
    size_t count = 0;
    rank_table wholes;
    TRY(rank_wholes(cx, c->values, rows, tmp, &wholes, distinct, &count));
    if (!wholes.ranks)
        TRY(find_distinct(cx, c->values, rows, distinct, &count));
    if (count > most)
        return refuse_count(cx, c, most);
    TRY(name_labels(cx, c, distinct, count, keep, out));
    for (size_t i = 0; i < rows.count; i++) {
        double value = c->values[row_at(rows, i)];
        codes[row_at(rows, i)] = isnan(value)   ? NAN
                                 : wholes.ranks ? (double)wholes.ranks[(size_t)(value - wholes.least)]
                                                : (double)count_below(distinct, count, value);
    }
    return OK;
}

uint32_t labels_find(const labels *l, span text) {
    double number;
    if (l->numeric && number_read(text, &number))
        return dictionary_find(&l->names, span_of(NUMBER_TEXT(number)));
    return dictionary_match(&l->names, text);
}

uint32_t labels_find_json(const labels *l, const cJSON *value) {
    char scratch[NUMBER_TEXT_SIZE];
    const char *text = json_scalar_text(value, scratch);
    return text ? labels_find(l, span_of(text)) : NOT_FOUND;
}

static size_t default_positive(const labels *l, const double *codes, row_set rows) {
    if (l->numeric)
        return 1;
    for (size_t k = 0; k < 2; k++) {
        const char *name = dictionary_text(&l->names, k);
        if (strcasecmp(name, "yes") == 0 || strcasecmp(name, "true") == 0)
            return k;
    }
    size_t in_second = 0;
    for (size_t i = 0; i < rows.count; i++)
        in_second += codes[row_at(rows, i)] == 1;
    return 2 * in_second <= rows.count;
}

status labels_choose_positive(ctx *cx, const labels *l, const cJSON *given, const double *codes, row_set rows,
                              size_t *out) {
    bool binary = labels_count(l) == 2;
    if (!given || cJSON_IsNull(given)) {
        *out = binary ? default_positive(l, codes, rows) : 0;
        return OK;
    }
    if (!binary)
        return fail_at(cx, "positive", "\"positive\" is only for a target with exactly two classes.");
    if ((*out = labels_find_json(l, given)) == NOT_FOUND)
        return fail_at(cx, "positive", "\"positive\" must be one of the classes: \"%.80s\" or \"%.80s\".",
                       dictionary_text(&l->names, 0), dictionary_text(&l->names, 1));
    return OK;
}

void labels_write_json(buffer *out, const labels *l, size_t label) {
    span name = l->names.texts[label];
    if (l->numeric)
        buffer_add(out, name.data, name.size);
    else
        json_write_text(out, name);
}

cJSON *label_to_json(const labels *l, size_t label) {
    double number;
    span name = l->names.texts[label];
    return l->numeric && number_read(name, &number) ? cJSON_CreateNumber(number)
                                                    : cJSON_CreateString(name.data);
}

cJSON *labels_to_json(const labels *l) {
    cJSON *list = cJSON_CreateArray();
    for (size_t k = 0; k < labels_count(l); k++)
        json_append(list, label_to_json(l, k));
    return list;
}

status labels_copy(ctx *cx, const labels *l, arena *keep, labels *out) {
    *out = (labels){.numeric = l->numeric};
    uint32_t id;
    for (size_t k = 0; k < labels_count(l); k++)
        TRY(dictionary_add(cx, &out->names, keep, l->names.texts[k], &id));
    return OK;
}

status labels_persist(archive *ar, labels *l) {
    TRY(archive_flag(ar, &l->numeric));
    TRY(archive_dictionary(ar, &l->names));
    /* Numeric names go into replies unquoted, so each must be a number as we write it. */
    for (size_t k = 0; l->numeric && k < labels_count(l); k++) {
        double number;
        span name = l->names.texts[k];
        TRY(archive_require(ar, number_read(name, &number) && span_is(name, NUMBER_TEXT(number)),
                            "a class label"));
    }
    return OK;
}
