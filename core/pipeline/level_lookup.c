#include "core/pipeline/level_lookup.h"

#include "core/io/cells/values.h"
#include "core/io/csv/formula_guard.h"

/* COLUMN_CATEGORY for a word, a code such as 007, or text with two readings. */
static column_type value_of(span text, double *value) {
    if (!text.size || text.data[0] > '9')
        return COLUMN_CATEGORY;
    if (number_read(text, value))
        return cell_is_code(text, *value) ? COLUMN_CATEGORY : COLUMN_NUMBER;
    for (notation way = NOTATION_POINT; way <= NOTATION_MONTH_FIRST; way++)
        if (read_value(text, way, value) & (READ_PLAINLY | READ_UNIQUELY))
            return is_date_notation(way) ? COLUMN_DATE : COLUMN_NUMBER;
    return COLUMN_CATEGORY;
}

static span plain_spelling(column_type type, double value, char scratch[static CELL_TEXT_SIZE]) {
    return column_text(&(column){.type = type}, value, scratch);
}

status level_lookup_build(ctx *cx, const dictionary *levels, arena *keep, level_lookup *out) {
    *out = (level_lookup){0};
    for (uint32_t level = 0, id; level < levels->count; level++) {
        char scratch[CELL_TEXT_SIZE];
        double value;
        span text = levels->texts[level];
        column_type type = value_of(text, &value);
        out->spelling_matters |= type == COLUMN_CATEGORY && !is_missing_marker(text);
        /* The level '+ reaches a model from CSV as +. */
        span plain = type == COLUMN_CATEGORY ? csv_unguard(text) : plain_spelling(type, value, scratch);
        if (span_equal(plain, text))
            continue;
        if (!out->levels)
            out->levels = TRY_RAW(cx, keep, uint32_t, levels->count - level);
        uint32_t known = out->respelled.count;
        TRY(dictionary_add(cx, &out->respelled, keep, plain, &id));
        bool shared = id < known || dictionary_find(levels, plain) != NOT_FOUND;
        out->levels[id] = shared ? SEVERAL_LEVELS : level;
        out->spelling_matters |= shared;
    }
    return OK;
}

static uint32_t level_spelled_plainly(const dictionary *levels, const level_lookup *lookup, span plain) {
    uint32_t id = dictionary_find(&lookup->respelled, plain);
    return id == NOT_FOUND ? dictionary_find(levels, plain) : lookup->levels[id];
}

uint32_t level_of_value(const dictionary *levels, const level_lookup *lookup, column_type type,
                        double value) {
    char scratch[CELL_TEXT_SIZE];
    return level_spelled_plainly(levels, lookup, plain_spelling(type, value, scratch));
}

uint32_t level_of_text(const dictionary *levels, const level_lookup *lookup, span text) {
    uint32_t level = dictionary_match(levels, text);
    if (level != NOT_FOUND)
        return level;
    double value;
    column_type type = value_of(text, &value);
    if (type == COLUMN_CATEGORY)
        level = level_spelled_plainly(levels, lookup, text);
    else if (!lookup->spelling_matters || number_is_whole(value))
        level = level_of_value(levels, lookup, type, value);
    return level == SEVERAL_LEVELS ? NOT_FOUND : level;
}
