#include "core/data/labels.h"

#include "core/base/json/json.h"
#include "core/base/pool.h"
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

enum { ROWS_PER_TASK = 1 << 16 };

typedef struct {
    const double *values;
    row_set rows;
    double *distinct, *codes;
    size_t count;
    /* Whole numbers in a short range, as levels and most classes are, are ranked by their distance from
     * `least`. `ranks` is NULL for other values. */
    double least;
    atomic_uint *ranks;
    atomic_bool has_fractions;
} encoding;

static status mark_wholes(ctx *cx, void *argument, size_t first, size_t end) {
    encoding *shared = argument;
    const double *values = shared->values, least = shared->least;
    row_set rows = shared->rows;
    atomic_uint *marks = shared->ranks;
    for (size_t i = first; i < end; i++) {
        double value = values[row_at(rows, i)];
        if (isnan(value))
            continue;
        int64_t distance = (int64_t)(value - least);
        if (least + (double)distance != value) {
            shared->has_fractions = true;
            break;
        }
        if (!atomic_load_explicit(&marks[distance], memory_order_relaxed))
            atomic_store_explicit(&marks[distance], 1, memory_order_relaxed);
    }
    return OK;
}

static status rank_wholes(ctx *cx, encoding *e, arena *keep) {
    value_summary s = kernels()->summarize(e->values + e->rows.first, e->rows.index, e->rows.count);
    if (!(number_is_whole(s.min) && number_is_whole(s.max) && s.max - s.min <= (double)e->rows.count))
        return OK;
    size_t size = (size_t)(s.max - s.min) + 1;
    e->least = s.min;
    e->ranks = TRY_NEW(cx, keep, atomic_uint, size);
    TRY(parallel_ranges(cx, e->rows.count, ROWS_PER_TASK, mark_wholes, e));
    e->ranks = e->has_fractions ? NULL : e->ranks;
    for (size_t k = 0; e->ranks && k < size; k++) {
        if (e->ranks[k]) {
            atomic_init(&e->ranks[k], (uint32_t)e->count);
            e->distinct[e->count++] = s.min + (double)k;
        }
    }
    return OK;
}

static status write_codes(ctx *cx, void *argument, size_t first, size_t end) {
    const encoding e = *(const encoding *)argument;
    for (size_t i = first; i < end; i++) {
        double value = e.values[row_at(e.rows, i)];
        e.codes[row_at(e.rows, i)] =
            isnan(value) ? NAN
            : e.ranks
                ? (double)atomic_load_explicit(&e.ranks[(int64_t)(value - e.least)], memory_order_relaxed)
                : (double)count_below(e.distinct, e.count, value);
    }
    return OK;
}

static status name_labels(ctx *cx, const column *c, const double *distinct, size_t count, arena *keep,
                          labels *out) {
    *out = (labels){.numeric = c->type == COLUMN_NUMBER};
    column in_utc = *c; /* so that a time has one name, whatever table it is in */
    in_utc.zone = (time_zone){0};
    for (size_t k = 0; k < count; k++) {
        char scratch[CELL_TEXT_SIZE];
        uint32_t id;
        TRY(dictionary_add(cx, &out->names, keep, column_text(&in_utc, distinct[k], scratch), &id));
        if (id != k)
            return fail(cx, E_INVALID, "Column \"%.80s\" has values too close together to tell apart.",
                        c->name);
    }
    return OK;
}

static bool are_all_boolean(const dictionary *names) {
    for (const span *name = names->texts; name < names->texts + names->count; name++)
        if (strcasecmp(name->data, name->size == strlen("true") ? "true" : "false") != 0)
            return false;
    return names->count > 0;
}

bool labels_are_boolean(const labels *l) {
    return !l->numeric &&
           (labels_count(l) == 1 ||
            (labels_count(l) == 2 && boolean_label_is_true(l, 0) != boolean_label_is_true(l, 1))) &&
           are_all_boolean(&l->names);
}

/* True and TRUE are one label. */
static status merge_booleans(ctx *cx, row_set rows, arena *keep, labels *l, double *codes) {
    labels spelled = *l;
    bool has[2] = {0};
    for (size_t k = 0; k < labels_count(l); k++)
        has[boolean_label_is_true(l, k)] = true;
    *l = (labels){0};
    for (size_t truth = 0; truth < 2; truth++)
        if (has[truth])
            TRY(dictionary_add(cx, &l->names, keep, span_of(truth ? "true" : "false"), &(uint32_t){0}));
    for (size_t i = 0; i < rows.count; i++) {
        double *code = &codes[row_at(rows, i)];
        *code = isnan(*code) ? NAN : (double)(has[0] && boolean_label_is_true(&spelled, (size_t)*code));
    }
    return OK;
}

status labels_encode(ctx *cx, const column *c, row_set rows, size_t most, arena *keep, labels *out,
                     double *codes) {
    if (c->type == COLUMN_SPARSE)
        return fail(cx, E_INVALID, "Column \"%.80s\" is sparse, so it has no single value a row.", c->name);
    SCRATCH(tmp, cx);
    encoding e = {c->values, rows, TRY_RAW(cx, tmp, double, rows.count), codes};
    TRY(rank_wholes(cx, &e, tmp));
    if (!e.ranks)
        TRY(find_distinct(cx, c->values, rows, e.distinct, &e.count));
    if (e.count > most)
        return refuse_count(cx, c, most);
    TRY(name_labels(cx, c, e.distinct, e.count, keep, out));
    TRY(parallel_ranges(cx, rows.count, ROWS_PER_TASK, write_codes, &e));
    return are_all_boolean(&out->names) && !labels_are_boolean(out)
               ? merge_booleans(cx, rows, keep, out, codes)
               : OK;
}

/* The only label that is a spelling of this whole number. Codes such as 007 are not. */
static uint32_t find_whole_number(const labels *l, double wanted) {
    uint32_t found = NOT_FOUND, count = 0;
    for (uint32_t k = 0; k < labels_count(l); k++) {
        double number;
        span name = l->names.texts[k];
        if (number_read(name, &number) && number == wanted && (name.data[0] != '0' || number == 0)) {
            found = k;
            count++;
        }
    }
    return count == 1 ? found : NOT_FOUND;
}

uint32_t labels_find(const labels *l, span text) {
    double number;
    if (l->numeric && number_read(text, &number))
        return dictionary_find(&l->names, span_of(NUMBER_TEXT(number)));
    uint32_t label = dictionary_match(&l->names, text);
    bool whole = label == NOT_FOUND && number_read(text, &number) && number_is_whole(number) &&
                 (text.data[0] != '0' || number == 0);
    return whole ? find_whole_number(l, number) : label;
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

/* A quick test, since a reply writes a label for each row. */
static bool may_be_boolean(span name) {
    return (name.data[0] | ' ') == (name.size == strlen("true") ? 't' : 'f');
}

void labels_write_json(buffer *out, const labels *l, size_t label) {
    span name = l->names.texts[label];
    if (l->numeric)
        buffer_add(out, name.data, name.size);
    else if (may_be_boolean(name) && labels_are_boolean(l))
        buffer_text(out, boolean_label_is_true(l, label) ? "true" : "false");
    else
        json_write_text(out, name);
}

cJSON *label_to_json(const labels *l, size_t label) {
    double number;
    span name = l->names.texts[label];
    if (labels_are_boolean(l))
        return cJSON_CreateBool(boolean_label_is_true(l, label));
    return l->numeric && number_read(name, &number) ? cJSON_CreateNumber(number)
                                                    : cJSON_CreateString(name.data);
}

cJSON *labels_to_json(const labels *l) {
    cJSON *list = cJSON_CreateArray();
    for (size_t k = 0; k < labels_count(l); k++)
        json_append(list, label_to_json(l, k));
    return list;
}

status labels_recode(ctx *cx, const labels *from, const labels *to, row_set rows, double *codes,
                     const char **lacking) {
    SCRATCH(tmp, cx);
    uint32_t *places = TRY_RAW(cx, tmp, uint32_t, labels_count(from));
    *lacking = NULL;
    for (size_t k = 0; !*lacking && k < labels_count(from); k++)
        if ((places[k] = labels_find(to, from->names.texts[k])) == NOT_FOUND)
            *lacking = dictionary_text(&from->names, k);
    for (size_t i = 0; !*lacking && i < rows.count; i++)
        codes[row_at(rows, i)] = places[(size_t)codes[row_at(rows, i)]];
    return OK;
}

status labels_copy(ctx *cx, const labels *l, arena *keep, labels *out) {
    *out = (labels){.numeric = l->numeric};
    return dictionary_add_all(cx, &out->names, keep, l->names.texts, labels_count(l), NULL);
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
