#include "core/steps/coding.h"

#include "core/math/sort.h"

const param_spec coding_specs[] = {
    {MIXED(coding_params, categories, FORM_WORD | FORM_LIST), .words = WORDS("auto"), .item_forms = FORM_LIST,
     .fallback = {FORM_WORD},
     .doc = "For each column, a list of its levels in order. By default those of the "
            "training rows, sorted."},
    {MIXED(coding_params, min_frequency, FORM_WHOLE | FORM_REAL | FORM_NULL), .range = ABOVE(0),
     .doc = "Levels with fewer rows than this number, or this share below 1, are coded as one."},
    {MIXED(coding_params, max_categories, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(1),
     .doc = "The most codes for a column. The rarest levels share the last."},
    {0},
};

static size_t category_count(const coding *c) {
    return labels_count(&c->categories);
}

/* category_count for a missing value, and NOT_FOUND for one that is no category. */
static uint32_t category_for(const coding *c, double value) {
    if (isnan(value))
        return (uint32_t)category_count(c);
    /* A level number is usually its own position. */
    size_t at = value >= 0 && value < (double)c->value_count ? (size_t)value : c->value_count;
    if (at == c->value_count || c->values[at] != value)
        at = count_below(c->values, c->value_count, value);
    return at < c->value_count && c->values[at] == value ? c->category_of[at] : NOT_FOUND;
}

uint32_t coding_find(const coding *c, double value) {
    uint32_t category = category_for(c, value);
    return category == NOT_FOUND ? NOT_FOUND : c->codes[category];
}

bool coding_knows(const void *state, double value) {
    return coding_find(state, value) != NOT_FOUND;
}

static status take_seen_categories(ctx *cx, const column *from, size_t rows, arena *keep, coding *c) {
    SCRATCH(tmp, cx);
    double *found = TRY_RAW(cx, tmp, double, rows);
    TRY(labels_encode(cx, from, rows_all(rows), SIZE_MAX, keep, &c->categories, found));
    c->value_count = category_count(c);
    double *values = TRY_RAW(cx, keep, double, c->value_count);
    uint32_t *category_of = TRY_RAW(cx, keep, uint32_t, c->value_count);
    for (size_t i = 0; i < rows; i++)
        if (!isnan(found[i]))
            values[(size_t)found[i]] = from->values[i];
    for (uint32_t k = 0; k < c->value_count; k++)
        category_of[k] = k;
    c->values = values;
    c->category_of = category_of;
    return OK;
}

static status take_listed_categories(ctx *cx, const column *from, const cJSON *list, arena *keep, coding *c) {
    double *values = TRY_RAW(cx, keep, double, cJSON_GetArraySize(list));
    uint32_t *category_of = TRY_RAW(cx, keep, uint32_t, cJSON_GetArraySize(list));
    c->categories.numeric = from->type == COLUMN_NUMBER;
    for (const cJSON *item = list->child; item; item = item->next) {
        char scratch[CELL_TEXT_SIZE];
        double value = value_named(from, item);
        const char *name =
            isnan(value) ? json_scalar_text(item, scratch) : column_text(from, value, scratch).data;
        uint32_t id, known = c->categories.names.count;
        if (cJSON_IsNull(item))
            continue;
        if (!name || (isnan(value) && from->type != COLUMN_CATEGORY))
            return fail_at(cx, "params.categories", "The \"categories\" of \"%.80s\" must be %s.", from->name,
                           from->type == COLUMN_CATEGORY ? "texts" : "numbers");
        TRY(dictionary_add(cx, &c->categories.names, keep, span_of(name), &id));
        if (id != known)
            return fail_at(cx, "params.categories", "\"%.80s\" is listed twice in \"categories\".", name);
        values[c->value_count] = value;
        category_of[c->value_count] = id;
        c->value_count += !isnan(value);
    }
    c->values = values;
    c->category_of = category_of;
    return sort_reals(cx, values, category_of, c->value_count);
}

static status count_rows(ctx *cx, const coding *c, coding_rules rules, const column *from, size_t rows,
                         double *counts) {
    for (size_t i = 0; i < rows; i++) {
        uint32_t category = category_for(c, from->values[i]);
        char scratch[CELL_TEXT_SIZE];
        if (category != NOT_FOUND)
            counts[category]++;
        else if (!rules.allows_unlisted)
            return fail_at(
                cx, "params.categories",
                "\"%.80s\" has the level \"%.80s\". Add it to \"categories\", or set \"handle_unknown\".",
                from->name, column_text(from, from->values[i], scratch).data);
    }
    return OK;
}

static status mark_infrequent(ctx *cx, const coding_params *p, const double *counts, size_t count,
                              size_t rows, bool *rare) {
    double fewest = param_number_or(p->min_frequency, 0), most = param_number_or(p->max_categories, INFINITY);
    size_t frequent = 0;
    for (size_t k = 0; k < count; k++) {
        rare[k] = counts[k] < (fewest < 1 ? fewest * (double)rows : fewest);
        frequent += !rare[k];
    }
    if ((double)frequent < most)
        return OK;
    SCRATCH(tmp, cx);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, count);
    for (uint32_t k = 0; k < count; k++)
        order[k] = k;
    TRY(sort_reals(cx, TRY_COPY(cx, tmp, double, counts, count), order, count));
    for (size_t k = 0; k < count - ((size_t)most - 1); k++)
        rare[order[k]] = true;
    return OK;
}

/* `count` is of the categories, and of missing if that is one. */
static status assign_codes(ctx *cx, const double *counts, const bool *rare, size_t count, arena *keep,
                           coding *c) {
    uint32_t *codes = TRY_RAW(cx, keep, uint32_t, category_count(c) + 1);
    double *shares = TRY_NEW(cx, keep, double, count), total = 0;
    codes[category_count(c)] = NOT_FOUND;
    for (size_t k = 0; k < count; k++)
        if (!rare[k])
            codes[k] = (uint32_t)c->code_count++;
    c->infrequent = c->code_count < count ? (uint32_t)c->code_count++ : NOT_FOUND;
    for (size_t k = 0; k < count; k++) {
        codes[k] = rare[k] ? c->infrequent : codes[k];
        shares[codes[k]] += counts[k];
        total += counts[k];
    }
    for (size_t code = 0; code < c->code_count; code++)
        shares[code] /= fmax(total, 1);
    c->codes = codes;
    c->shares = shares;
    return OK;
}

status coding_prepare(ctx *cx, void *params, const step_input *in, arena *keep) {
    coding_params *p = params;
    return param_by_column(cx, "categories", p->categories, in, keep, &p->listed);
}

status coding_fit(ctx *cx, const coding_params *p, coding_rules rules, const step_input *in, arena *keep,
                  coding *out) {
    SCRATCH(tmp, cx);
    const column *from = step_column(in, 0);
    size_t rows = in->table->rows;
    const cJSON *listed = p->listed ? p->listed[in->position] : NULL;
    TRY(listed && cJSON_IsArray(listed) ? take_listed_categories(cx, from, listed, keep, out)
                                        : take_seen_categories(cx, from, rows, keep, out));
    double *counts = TRY_NEW(cx, tmp, double, category_count(out) + 1);
    TRY(count_rows(cx, out, rules, from, rows, counts));
    size_t count = category_count(out) + (rules.missing_is_level && counts[category_count(out)] > 0);
    bool *rare = TRY_RAW(cx, tmp, bool, count);
    TRY(mark_infrequent(cx, p, counts, count, rows, rare));
    return assign_codes(cx, counts, rare, count, keep, out);
}

status coding_persist(archive *ar, coding *c) {
    TRY(labels_persist(ar, &c->categories));
    size_t count = category_count(c);
    TRY(archive_array(ar, &c->codes, count + 1));
    TRY(archive_size(ar, &c->code_count, count + 1));
    TRY(archive_whole(ar, &c->infrequent, NOT_FOUND));
    TRY(archive_array(ar, &c->shares, c->code_count));
    TRY(archive_size(ar, &c->value_count, count));
    TRY(archive_array(ar, &c->values, c->value_count));
    TRY(archive_array(ar, &c->category_of, c->value_count));
    size_t next = 0;
    bool sound = c->infrequent == NOT_FOUND || c->infrequent + (size_t)1 == c->code_count;
    for (size_t k = 0; k <= count; k++)
        if (c->codes[k] == NOT_FOUND)
            sound &= k == count;
        else if (c->codes[k] != c->infrequent)
            sound &= c->codes[k] == next++;
    for (size_t k = 0; k < c->value_count; k++)
        sound &= c->category_of[k] < count;
    return archive_require(ar, sound && next + (c->infrequent != NOT_FOUND) == c->code_count,
                           "a level's code");
}

static status set_categories(ctx *cx, const coding *c, bool only_infrequent, const char *key, cJSON *fitted) {
    BUFFER(list, cx);
    buffer_char(&list, '[');
    for (size_t k = 0; k <= category_count(c); k++) {
        if (c->codes[k] == NOT_FOUND || (only_infrequent && c->codes[k] != c->infrequent))
            continue;
        buffer_text(&list, list.size > 1 ? "," : "");
        if (k < category_count(c))
            labels_write_json(&list, &c->categories, k);
        else
            buffer_text(&list, "null");
    }
    buffer_char(&list, ']');
    return json_set_raw(cx, fitted, key, &list);
}

status coding_describe(ctx *cx, const coding *c, cJSON *fitted) {
    TRY(set_categories(cx, c, false, "categories", fitted));
    if (c->infrequent != NOT_FOUND)
        return set_categories(cx, c, true, "infrequent_categories", fitted);
    json_set_text(fitted, "infrequent_categories", NULL);
    return OK;
}
