/* 1,234 and 01/02/2024 can each be read in two ways. A model reads them as its training file was read. In an
 * upload the column's own cells settle which, or else the dataset in like=, or the file's other columns;
 * failing those, the request must say. */
#include "core/io/reading.h"

static const char *const OPTION_TEXT[] = {[NOTATION_POINT] = "decimal=point",
                                          [NOTATION_COMMA] = "decimal=comma",
                                          [NOTATION_DAY_FIRST] = "date_order=dmy",
                                          [NOTATION_MONTH_FIRST] = "date_order=mdy"};

static unsigned pair_of(notation way) {
    return WAY(way) | WAY(rival_of(way));
}

/* The notation of a set that holds just one of the pair; else unknown. */
static notation only_one(unsigned ways, notation of_pair) {
    ways &= pair_of(of_pair);
    return ways && ways != pair_of(of_pair) ? (notation)__builtin_ctz(ways) : NOTATION_UNKNOWN;
}

static bool is_settled(const column_builder *b, notation way) {
    return !(b->ways & WAY(rival_of(way))) || b->verdicts[way] & READ_UNIQUELY;
}

static notation remembered_for(const column_builder *b, notation way) {
    return b->like ? only_one(WAY(b->like->notation), way) : NOTATION_UNKNOWN;
}

/* Whether the request looks as if it came from wherever the training file did. */
static bool has_same_form(const reading *r) {
    return r->source->form.shape.delimiter == remembered_form(r->options)->shape.delimiter;
}

/* A warning, or the error if nothing was `chosen`. */
static status report_ambiguous(ctx *cx, const reading *r, size_t j, notation way, notation chosen) {
    char cause[320];
    text_format(cause, sizeof cause,
                "Column \"%.80s\" can be read in two ways, and none of its cells settles which",
                r->out->columns[j].name);
    if (chosen) {
        ctx_warn(cx, is_date_notation(way) ? "date_order_assumed" : "decimal_assumed",
                 "%s. It was read as with %s; if that is wrong, pass %s.", cause, OPTION_TEXT[chosen],
                 OPTION_TEXT[rival_of(chosen)]);
        return OK;
    }
    size_t row = 0;
    span text;
    TRY(reading_find(cx, r, j, way, READ_AMBIGUOUS, &row, &text));
    return fail_at(cx, is_date_notation(way) ? "date_order" : "decimal",
                   "%s: %s has \"%.*s\". Pass %s or %s.", cause, ROW_PLACE(r->source, row),
                   SPAN_EXCERPT(text), OPTION_TEXT[way], OPTION_TEXT[rival_of(way)]);
}

/* Whether some value, as read with a decimal point, is a whole number from `least` to 999. */
static bool has_small_whole_number(const reading *r, size_t j, double least) {
    for (const double *value = r->builders[j].values; value < r->builders[j].values + r->out->rows; value++)
        if (fabs(*value) >= least && fabs(*value) < 1000 && *value == floor(*value))
            return true;
    return false;
}

/* Counts have a mark only from 1000 up, as 1,395 beside 477; measurements to three places would all have one.
 * Gives the notation that reads the column's mark as grouping thousands, if it looks like such counts. */
static notation notation_of_counts(const reading *r, size_t j) {
    bool semicolons = r->source->form.shape.delimiter == ';';
    double least =
        semicolons ? 100 : 0; /* such a file usually has decimal commas, and 1,395 beside 2 is one */
    if (r->builders[j].verdicts[NOTATION_POINT] & READ_WITH_COMMA)
        return has_small_whole_number(r, j, least) ? NOTATION_POINT : NOTATION_UNKNOWN;
    return semicolons && has_small_whole_number(r, j, least) ? NOTATION_COMMA : NOTATION_UNKNOWN;
}

/* `way` is the first of a pair that both read the column. `shown` are the ways that other columns settled on.
 */
static status choose(ctx *cx, const reading *r, size_t j, notation way, unsigned shown, notation *chosen) {
    notation remembered = remembered_for(&r->builders[j], way), others = only_one(shown, way);
    bool dates = is_date_notation(way), semicolons = r->source->form.shape.delimiter == ';';
    if (remembered && (!others || others == remembered) && (dates || has_same_form(r))) {
        *chosen = remembered;
        return OK;
    }
    if (!dates && !others && !r->options->like && (*chosen = notation_of_counts(r, j)))
        return report_ambiguous(cx, r, j, way, *chosen);
    /* A lone point is a decimal point unless something says otherwise. */
    bool point = !dates && !(r->builders[j].verdicts[way] & READ_WITH_COMMA);
    bool doubtful = shown & WAY(NOTATION_COMMA) || semicolons || remembered == NOTATION_COMMA;
    *chosen = others                                                      ? others
              : point && (!remembered || r->source->form.shape.delimiter) ? NOTATION_POINT
                                                                          : remembered;
    if (point && (!doubtful || others == NOTATION_POINT))
        return OK;
    return report_ambiguous(cx, r, j, way, *chosen);
}

static bool follows_training(const column_builder *b, notation way) {
    return b->takes_rival && b->allowed == WAY(way);
}

/* Whether any cell has two readings, in the columns that a model reads in `way`. */
static status find_ambiguous_cell(ctx *cx, const reading *r, notation way, bool *found) {
    const row_source *source = r->source;
    *found = false;
    for (size_t part = 0; part < source->parts && !*found; part++) {
        SCRATCH(tmp, cx);
        const cell *cells;
        TRY(ctx_poll(cx));
        TRY(source->scan(cx, source, part, tmp, &cells));
        for (size_t i = 0; i < source->part_starts[part + 1] - source->part_starts[part]; i++)
            for (const column_builder *b = r->builders; b < r->builders + r->out->count; b++)
                *found |= follows_training(b, way) &&
                          reading_value(r, b, cells[i * source->width + b->position], way, &(double){0}) &
                              READ_AMBIGUOUS;
    }
    return OK;
}

status notations_confine(ctx *cx, const reading *r, bool *confined) {
    unsigned examined = 0, doubtful = 0;
    for (size_t j = 0; j < r->out->count; j++) {
        column_builder *b = &r->builders[j];
        notation way = (notation)__builtin_ctz(b->allowed);
        if (!b->takes_rival || !(b->verdicts[way] & READ_BY_RIVAL))
            continue;
        bool found = doubtful & WAY(way);
        if (!(examined & WAY(way)))
            TRY(find_ambiguous_cell(cx, r, way, &found));
        examined |= WAY(way);
        doubtful |= found ? WAY(way) : 0;
        b->takes_rival = !found;
        *confined |= found;
        for (size_t part = 0; found && part < r->source->parts; part++)
            r->outcomes[part * r->out->count + j].way = NOTATION_UNKNOWN;
    }
    return OK;
}

/* Warns where a request's cells with two readings were read on less than training's word. */
static void review_request(ctx *cx, const reading *r, size_t j, notation way) {
    const column_builder *b = &r->builders[j];
    verdict seen = b->verdicts[way];
    bool by_neighbours = b->allowed == DATE_WAYS;
    bool may_be_foreign = b->takes_rival && !is_date_notation(way) && !(seen & READ_UNIQUELY) &&
                          !has_same_form(r) &&
                          (way == NOTATION_COMMA || r->source->form.shape.delimiter == ';');
    if (seen & READ_AMBIGUOUS && (by_neighbours || may_be_foreign))
        ctx_warn(
            cx, is_date_notation(way) ? "date_order_assumed" : "decimal_assumed",
            "Column \"%.80s\" has cells that can be read in two ways, and %s. They were read as with %s; "
            "if that is wrong, pass %s.",
            r->out->columns[j].name,
            by_neighbours ? "the training file had none to learn from"
                          : "the request is laid out unlike the training file",
            OPTION_TEXT[way], OPTION_TEXT[rival_of(way)]);
}

/* Cells with two readings go uncounted among numbers once one cell has settled the column. */
static bool may_have_guessed(const column_builder *b, notation way) {
    return b->allowed & WAY(rival_of(way)) &&
           b->verdicts[way] & (is_date_notation(way) ? READ_AMBIGUOUS : READ_AMBIGUOUS | READ_UNIQUELY);
}

status notations_settle(ctx *cx, const reading *r) {
    unsigned shown = 0;
    for (const column_builder *b = r->builders; b < r->builders + r->out->count; b++)
        if (way_in_use(b) < AS_TEXT && is_settled(b, way_in_use(b)))
            shown |= WAY(way_in_use(b));
    for (size_t j = 0; j < r->out->count; j++) {
        column_builder *b = &r->builders[j];
        notation way = way_in_use(b), *chosen = &r->out->columns[j].notation;
        if (way_in_use(b) >= AS_TEXT)
            continue;
        r->out->columns[j].notation_guessed = !r->options->predicting && may_have_guessed(b, way);
        if (is_settled(b, way)) {
            *chosen = way;
            if (r->options->predicting)
                review_request(cx, r, j, way);
        } else if (b->verdicts[way] & READ_AMBIGUOUS) {
            TRY(choose(cx, r, j, way, shown, chosen));
            atomic_store_explicit(&b->ways, b->ways & ~WAY(rival_of(*chosen)), memory_order_relaxed);
        } else {
            *chosen = only_one(shown, way);
        }
    }
    return OK;
}

status notations_review(ctx *cx, const reading *r) {
    for (size_t j = 0; j < r->out->count; j++) {
        const column_builder *b = &r->builders[j];
        notation way = way_in_use(b);
        bool asked_for = is_date_notation(way) ? r->options->date_order || remembered_for(b, way)
                                               : !b->amounts && !b->like;
        verdict doubt = way_in_use(b) < AS_TEXT ? b->verdicts[way] & (READ_WITH_SYMBOL | READ_SHORT_YEAR) : 0;
        /* Finding the cell takes a scan of the text, too much to spend on each of many columns. */
        if (!doubt || asked_for || !ctx_takes_warnings(cx))
            continue;
        size_t row = 0;
        span text;
        char scratch[CELL_TEXT_SIZE];
        TRY(reading_find(cx, r, j, way, doubt, &row, &text));
        column read = {.type = is_date_notation(way) ? COLUMN_DATE : COLUMN_NUMBER,
                       .zone = b->like ? b->like->zone : (time_zone){0}};
        span value = column_text(&read, b->values[MIN(row, r->out->rows - 1)], scratch);
        ctx_warn(cx, is_date_notation(way) ? "date_order_assumed" : "symbol_dropped",
                 "In column \"%.80s\", \"%.*s\" was read as %.*s, and cells like it in the same way.%s",
                 r->out->columns[j].name, SPAN_EXCERPT(text), SPAN_EXCERPT(value),
                 is_date_notation(way) ? " If the year comes first, write it with four digits."
                 : b->amounts          ? " To keep them as text, name the column in types=."
                                       : "");
    }
    return OK;
}

/* For a request's cell that could be read, but not by training's conventions. OK for any other cell. */
static status refuse_convention(ctx *cx, const reading *r, size_t j, size_t row, span text) {
    const column_builder *b = &r->builders[j];
    notation way = (notation)__builtin_ctz(b->allowed), rival = rival_of(way);
    bool dates = is_date_notation(way);
    double value;
    char cell_at[240];
    text_format(cell_at, sizeof cell_at, "In column \"%.80s\", %s has \"%.*s\"", b->like->name,
                ROW_PLACE(r->source, row), SPAN_EXCERPT(text));
    time_zone zone = {0};
    if (b->like->zone.use == OFFSETS_VARIED && read_date_in(zone, text, way, &value, &zone))
        return fail_at(cx, "rows",
                       "%s, with no offset from UTC, and the training rows had several. Add one, as in "
                       "2024-01-31T09:00:00+01:00.",
                       cell_at);
    if ((dates ? r->options->date_order : r->options->decimal) || b->allowed & WAY(rival) ||
        !read_value(text, rival, &value))
        return OK;
    return fail_at(
        cx, dates ? "date_order" : "decimal",
        "%s, and %s. Correct the cell, or pass %s or %s (on /v1) to say how all cells are written.", cell_at,
        b->takes_rival ? "the training file did not show how to read that"
                       : "the model reads cells the other way, so those with two readings are in doubt",
        OPTION_TEXT[way], OPTION_TEXT[rival]);
}

status notations_refuse(ctx *cx, const reading *r, size_t j) {
    const column_builder *b = &r->builders[j];
    size_t furthest = 0;
    span at_fault = {0};
    for (notation way = NOTATION_POINT; way <= NOTATION_MONTH_FIRST; way++) {
        size_t row = 0;
        span text;
        if (!(b->allowed & WAY(way)))
            continue;
        TRY(reading_find(cx, r, j, way, UNREADABLE, &row, &text));
        at_fault = row >= furthest ? text : at_fault;
        furthest = MAX(furthest, row);
    }
    if (r->options->predicting)
        TRY(refuse_convention(cx, r, j, furthest, at_fault));
    const char *type = b->allowed & DATE_WAYS ? "date" : "number";
    return fail_at(cx,
                   r->options->predicting ? "rows"
                   : b->like              ? "like"
                                          : "types",
                   "Column \"%.80s\" takes %ss, but %s has \"%.*s\". Send a %s%s, leave the cell empty, "
                   "or list it in na=.",
                   r->out->columns[j].name, type, ROW_PLACE(r->source, furthest), SPAN_EXCERPT(at_fault),
                   type, b->allowed & DATE_WAYS ? " such as 2024-01-31" : "");
}
