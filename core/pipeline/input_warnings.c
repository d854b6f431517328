#include "core/pipeline/input_warnings.h"

/* A gap is nothing special if the model learned what gaps in that column mean. */
static bool gaps_are_guessed(const pipeline *p, size_t j) {
    const column *input = &p->inputs.schema.columns[j];
    return input->missing == 0 || (p->steps.count && p->steps.fates[j].imputed) ||
           (input->type != COLUMN_CATEGORY && !(p->predictor.tags & TAKES_MISSING));
}

/* Numbers are levels too, where a step codes them. */
static bool has_levels(const pipeline *p, size_t j) {
    return p->inputs.schema.columns[j].type == COLUMN_CATEGORY || (p->steps.count && p->steps.fates[j].knows);
}

static bool is_unseen(const pipeline *p, const table *bound, size_t j, size_t row) {
    double value = bound->columns[j].values[row];
    if (bound->columns[j].type == COLUMN_CATEGORY)
        return value == UNSEEN_LEVEL;
    return !isnan(value) && !p->steps.fates[j].knows(p->steps.fates[j].state, value);
}

static span given_text(const pipeline *p, const table *data, size_t j, size_t row, char *scratch) {
    const column *given = inputs_source(&p->inputs, data, j);
    return column_text(given, given->values[row], scratch);
}

static status review_levels(ctx *cx, const pipeline *p, const table *data, const table *bound, size_t j,
                            bool strict) {
    enum { MOST_NAMED = 5 };
    const column *c = &bound->columns[j];
    SCRATCH(tmp, cx);
    BUFFER(list, cx);
    dictionary named = {0};
    size_t count = 0;
    for (size_t row = 0; row < bound->rows; row++) {
        bool unseen = is_unseen(p, bound, j, row);
        count += unseen;
        if (!unseen || named.count > MOST_NAMED)
            continue;
        char scratch[CELL_TEXT_SIZE];
        span text = given_text(p, data, j, row, scratch);
        if (strict)
            return fail_at(cx, "rows",
                           "Row %zu has \"%.*s\" in \"%.80s\", which training never saw. Correct it, or drop "
                           "strict=true.",
                           row + 1, SPAN_EXCERPT(text), c->name);
        uint32_t known = named.count, id;
        TRY(dictionary_add(cx, &named, tmp, text, &id));
        if (id == known)
            buffer_format(&list, id == MOST_NAMED ? "%s..." : "%s\"%.*s\"", id ? ", " : "",
                          SPAN_EXCERPT(text));
    }
    TRY(buffer_status(cx, &list));
    if (count)
        ctx_warn(cx, "unseen_level",
                 "In %zu of %zu rows \"%.80s\" has a level that training never saw, which counts as "
                 "unknown: %s.",
                 count, bound->rows, c->name, buffer_string(&list));
    return OK;
}

static status review_gaps(ctx *cx, const column *c, size_t rows, bool strict) {
    size_t first = 0;
    while (!isnan(c->values[first]))
        first++;
    if (strict)
        return fail_at(cx, "rows", "Row %zu has no value for \"%.80s\". Supply one, or drop strict=true.",
                       first + 1, c->name);
    ctx_warn(cx, "imputed_value",
             "\"%.80s\" is missing in %zu of %zu rows, first in row %zu, and was imputed from the "
             "training rows.",
             c->name, c->missing, rows, first + 1);
    return OK;
}

status input_warnings_review(ctx *cx, const pipeline *p, const table *data, const table *bound, bool strict) {
    for (size_t j = 0; j < bound->count; j++) {
        const column *c = &bound->columns[j];
        if (has_levels(p, j))
            TRY(review_levels(cx, p, data, bound, j, strict));
        if (c->missing && gaps_are_guessed(p, j))
            TRY(review_gaps(cx, c, bound->rows, strict));
    }
    return OK;
}

void input_warnings_write_row(buffer *out, const pipeline *p, const table *data, const table *bound,
                              size_t row) {
    size_t start = out->size;
    for (size_t j = 0; j < bound->count; j++) {
        const column *c = &bound->columns[j];
        const char *separator = out->size > start ? "; " : "";
        char scratch[CELL_TEXT_SIZE];
        if (has_levels(p, j) && is_unseen(p, bound, j, row)) {
            span text = given_text(p, data, j, row, scratch);
            buffer_format(out, "%sunseen %s: %.*s", separator, c->name, (int)text.size, text.data);
        } else if (c->missing && isnan(c->values[row]) && gaps_are_guessed(p, j)) {
            buffer_format(out, "%simputed %s", separator, c->name);
        }
    }
}
