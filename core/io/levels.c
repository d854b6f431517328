#include <stdlib.h>

#include "core/io/reading.h"

static void renumber(double *values, size_t rows, const uint32_t *new_ids) {
    for (size_t i = 0; i < rows; i++)
        values[i] = isnan(values[i]) ? NAN : (double)new_ids[(size_t)values[i]];
}

/* Levels that differ only in how their accents are encoded become one. */
static status compose_levels(ctx *cx, const reading *r, size_t j, uint32_t *new_ids) {
    SCRATCH(tmp, cx);
    dictionary *levels = &r->out->columns[j].levels, written = *levels;
    span *composed = NULL;
    for (size_t id = 0; id < written.count; id++) {
        span text;
        TRY(tidy_text(cx, written.texts[id], tmp, &text));
        if (text.data == written.texts[id].data)
            continue;
        composed = composed ? composed : TRY_COPY(cx, tmp, span, written.texts, written.count);
        composed[id] = text;
    }
    if (!composed)
        return OK;
    *levels = (dictionary){0};
    TRY(dictionary_add_all(cx, levels, r->keep, composed, written.count, new_ids));
    renumber(r->builders[j].values, r->out->rows, new_ids);
    return OK;
}

status levels_finish(ctx *cx, const reading *r, size_t j) {
    dictionary *levels = &r->out->columns[j].levels;
    SCRATCH(tmp, cx);
    uint32_t *new_ids = TRY_RAW(cx, r->options->predicting ? r->keep : tmp, uint32_t, levels->count);
    TRY(compose_levels(cx, r, j, new_ids));
    if (levels->count < 2)
        return OK;
    TRY(dictionary_sort(cx, levels, new_ids));
    renumber(r->builders[j].values, r->out->rows, new_ids);
    return OK;
}

static status warn_of_case_twins(ctx *cx, const column *c) {
    enum { MOST_COMPARED = 20000 }; /* past this it is free text or ids, where twins mean nothing */
    if (c->levels.count > MOST_COMPARED)
        return OK;
    SCRATCH(tmp, cx);
    dictionary folded = {0};
    for (uint32_t id = 0; id < c->levels.count; id++) {
        char *text = text_fold(c->levels.texts[id]);
        uint32_t twin;
        status added = dictionary_add(cx, &folded, tmp, text ? span_of(text) : c->levels.texts[id], &twin);
        free(text);
        TRY(added);
        if (twin == id)
            continue;
        ctx_warn(cx, "case_twins",
                 "Column \"%.80s\" has levels that differ only by case, such as \"%.*s\" and \"%.*s\". "
                 "They were kept apart.",
                 c->name, SPAN_EXCERPT(c->levels.texts[twin]), SPAN_EXCERPT(c->levels.texts[id]));
        break;
    }
    return OK;
}

bool levels_are_amounts(const dictionary *levels) {
    span first = {0}, symbol;
    for (const span *text = levels->texts; text < levels->texts + levels->count; text++) {
        if (is_missing_marker(*text))
            continue;
        if (!is_amount(*text, &symbol) || (first.size && !span_equal(symbol, first)))
            return false;
        first = symbol;
    }
    return first.size > 0;
}

/* How the rows of a category would have fared as numbers or dates. */
typedef struct {
    size_t rows[AS_TEXT], distinct[AS_TEXT]; /* that each notation reads */
    size_t present, words, with_units;
    bool has_codes;
} census;

static void count_level(span text, size_t rows, census *out) {
    if (is_missing_marker(text))
        return;
    bool is_value = false;
    for (notation way = NOTATION_POINT; way <= NOTATION_MONTH_FIRST; way++) {
        double value;
        if (!read_value(text, way, &value))
            continue;
        is_value = true;
        out->has_codes |= cell_is_code(text, value);
        out->rows[way] += rows;
        out->distinct[way]++;
    }
    bool has_unit = !is_value && is_number_with_unit(text);
    out->present += rows;
    out->with_units += has_unit ? rows : 0;
    out->words += is_value || has_unit ? 0 : rows;
}

/* Judges by a sample of the levels, so that a long list need not be read whole. */
static bool is_plainly_text(const dictionary *levels) {
    enum { SAMPLED = 512 };
    census seen = {0};
    for (size_t id = 0; id < levels->count; id += divide_up(levels->count, SAMPLED))
        count_level(levels->texts[id], 1, &seen);
    return seen.has_codes || seen.words == seen.present;
}

static status take_census(ctx *cx, const column *c, size_t rows, census *out) {
    SCRATCH(tmp, cx);
    uint32_t *counts = TRY_NEW(cx, tmp, uint32_t, c->levels.count);
    for (size_t i = 0; i < rows; i++)
        if (!isnan(c->values[i]))
            counts[(size_t)c->values[i]]++;
    for (size_t id = 0; id < c->levels.count && 2 * out->words <= rows; id++)
        count_level(c->levels.texts[id], counts[id], out);
    return OK;
}

static status report_stray(ctx *cx, const reading *r, size_t j, notation way, bool plainly) {
    const column *c = &r->out->columns[j];
    size_t row = 0;
    span text = {0};
    for (; row < r->out->rows; row++) {
        text = isnan(c->values[row]) ? span_of("") : c->levels.texts[(size_t)c->values[row]];
        if (!reading_value(r, &r->builders[j], (cell){text.data, (uint32_t)text.size, CELL_TEXT}, way,
                           &(double){0}))
            break;
    }
    /* Finding the row's line takes a pass over the text, too much to spend on each of many columns. */
    if (row == r->out->rows || !(plainly || ctx_takes_warnings(cx)))
        return OK;
    char message[sizeof cx->error.message];
    text_format(message, sizeof message,
                "Column \"%.80s\" holds %ss, but %s has \"%.*s\"%s. Correct the cell, or pass "
                "na=%.*s if it means missing, or types=%.80s:category if the column is one.",
                c->name, is_date_notation(way) ? "date" : "number", ROW_PLACE(r->source, row),
                SPAN_EXCERPT(text), plainly ? "" : ", so it was read as a category", SPAN_EXCERPT(text),
                c->name);
    if (plainly)
        return fail(cx, E_INVALID, "%s", message);
    ctx_warn(cx, "mixed_column", "%s", message);
    return OK;
}

/* Numbers and infinities, in whatever shares, are a ratio that went wrong and never a category. */
static status refuse_failed_calculations(ctx *cx, const reading *r, size_t j) {
    const column *c = &r->out->columns[j];
    BUFFER(words, cx);
    size_t numbers = 0, row = 0;
    for (const span *text = c->levels.texts; text < c->levels.texts + c->levels.count; text++) {
        if (is_failed_calculation(*text))
            buffer_format(&words, "%s%s", words.size ? "," : "", text->data);
        else if (is_number(*text))
            numbers++;
        else if (!is_missing_marker(*text))
            return OK;
    }
    if (!numbers || !words.size)
        return OK;
    while (isnan(c->values[row]) || !is_failed_calculation(c->levels.texts[(size_t)c->values[row]]))
        row++;
    return fail(
        cx, E_INVALID,
        "Column \"%.80s\" holds numbers, but %s has \"%s\", which no model can use. Correct the cells, "
        "or pass na=%.80s to read them as missing, or types=%.80s:category if the column is one.",
        c->name, ROW_PLACE(r->source, row), dictionary_text(&c->levels, (size_t)c->values[row]),
        buffer_string(&words), c->name);
}

static status review_values(ctx *cx, const reading *r, size_t j) {
    enum { PLAIN_PERCENT = 90, PLAIN_DISTINCT = 20 };
    const column *c = &r->out->columns[j];
    census seen = {0};
    TRY(refuse_failed_calculations(cx, r, j));
    if (is_plainly_text(&c->levels))
        return OK;
    TRY(take_census(cx, c, r->out->rows, &seen));
    if (seen.has_codes || 2 * seen.words > seen.present)
        return OK;
    notation best = (notation)__builtin_ctz(r->builders[j].allowed);
    for (notation way = best; way <= NOTATION_MONTH_FIRST; way++)
        if (r->builders[j].allowed & WAY(way) && seen.rows[way] > seen.rows[best])
            best = way;
    if (seen.with_units <= seen.rows[best])
        return report_stray(cx, r, j, best,
                            100 * seen.rows[best] >= PLAIN_PERCENT * seen.present &&
                                seen.distinct[best] > PLAIN_DISTINCT);
    ctx_warn(
        cx, "numbers_with_units",
        "Column \"%.80s\" has numbers with units or signs, such as \"%.*s\", so it was read as a "
        "category. To make it numbers, remove the units; types=%.80s:number drops currency symbols and %%.",
        c->name, SPAN_EXCERPT(c->levels.texts[c->levels.count / 2]), c->name);
    return OK;
}

status levels_review(ctx *cx, const reading *r, size_t j) {
    TRY(warn_of_case_twins(cx, &r->out->columns[j]));
    return type_is_guessed(&r->builders[j]) ? review_values(cx, r, j) : OK;
}
