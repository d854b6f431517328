#include "core/pipeline/input_warnings.h"

#include "core/math/kernels.h"
#include "core/pipeline/plausible_range.h"

/* A gap is nothing special if the model learned what gaps in that column mean. In a text column it is just an
 * empty text. */
static bool gaps_are_guessed(const pipeline *p, size_t j) {
    const column *input = &p->inputs.schema.columns[j];
    return !input->is_text && (input->missing == 0 || p->steps.fates[j].imputed);
}

/* Numbers are levels too, where a step codes them. */
static bool has_levels(const pipeline *p, size_t j) {
    return p->inputs.schema.columns[j].type == COLUMN_CATEGORY || p->steps.fates[j].knows;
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

static status review_levels(ctx *cx, const pipeline *p, const table *data, const table *bound, row_set rows,
                            size_t j, bool strict) {
    enum { MOST_NAMED = 5 };
    const column *c = &bound->columns[j];
    SCRATCH(tmp, cx);
    BUFFER(list, cx);
    dictionary named = {0};
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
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

static status review_gaps(ctx *cx, const column *c, row_set rows, size_t total, bool strict) {
    size_t count = 0, first = 0;
    for (size_t i = rows.count; i-- > 0;) {
        if (isnan(c->values[row_at(rows, i)])) {
            first = row_at(rows, i);
            count++;
        }
    }
    if (!count)
        return OK;
    if (strict)
        return fail_at(cx, "rows", "Row %zu has no value for \"%.80s\". Supply one, or drop strict=true.",
                       first + 1, c->name);
    ctx_warn(cx, "imputed_value",
             "\"%.80s\" is missing in %zu of %zu rows, first in row %zu, and was imputed from the "
             "training rows.",
             c->name, count, total, first + 1);
    return OK;
}

static inline bool is_out_of_range(const pipeline *p, const column *c, size_t j, size_t row) {
    input_range trained = p->inputs.ranges[j];
    if (c->type == COLUMN_SPARSE || !(c->values[row] < trained.min || c->values[row] > trained.max))
        return false;
    return !range_holds(plausible_range(c->type, trained), c->values[row]);
}

/* Nearly every batch is cleared by this, without a look at each row. */
static bool all_are_plausible(const pipeline *p, const table *bound, size_t j) {
    const column *c = &bound->columns[j];
    if (bound->rows == 1)
        return !is_out_of_range(p, c, j, 0);
    value_bounds bounds = plausible_range(c->type, p->inputs.ranges[j]);
    return !kernels()->any_outside(c->values, bound->rows, bounds.low, bounds.high);
}

static status review_range(ctx *cx, const pipeline *p, const table *bound, row_set rows, size_t j,
                           bool strict) {
    const column *c = &bound->columns[j];
    value_bounds bounds = plausible_range(c->type, p->inputs.ranges[j]);
    size_t count = 0, first = 0;
    for (size_t i = rows.count; i-- > 0;) {
        if (!range_holds(bounds, c->values[row_at(rows, i)])) {
            first = row_at(rows, i);
            count++;
        }
    }
    if (!count)
        return OK;
    char value[CELL_TEXT_SIZE], min[CELL_TEXT_SIZE], max[CELL_TEXT_SIZE], cause[400];
    text_format(cause, sizeof cause, "Row %zu has %s in \"%.80s\", far outside training's range of %s to %s",
                first + 1, column_text(c, c->values[first], value).data, c->name,
                column_text(c, p->inputs.ranges[j].min, min).data,
                column_text(c, p->inputs.ranges[j].max, max).data);
    if (strict)
        return fail_at(cx, "rows", "%s. Check its units, or drop strict=true.", cause);
    ctx_warn(cx, "out_of_range", "%s. That is so in %zu of %zu rows; check their units.", cause, count,
             bound->rows);
    return OK;
}

status input_warnings_review(ctx *cx, const pipeline *p, const table *data, const table *bound, row_set rows,
                             bool strict) {
    for (size_t j = 0; j < bound->count; j++) {
        const column *c = &bound->columns[j];
        if (has_levels(p, j))
            TRY(review_levels(cx, p, data, bound, rows, j, strict));
        else if (c->type != COLUMN_SPARSE && !all_are_plausible(p, bound, j))
            TRY(review_range(cx, p, bound, rows, j, strict));
        if (c->missing && gaps_are_guessed(p, j))
            TRY(review_gaps(cx, c, rows, bound->rows, strict));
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
        } else if (!has_levels(p, j) && is_out_of_range(p, c, j, row)) {
            buffer_format(out, "%sout of range %s", separator, c->name);
        }
    }
}
