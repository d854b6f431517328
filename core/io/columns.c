/* Each column is read in the first way that no cell has ruled out: as numbers, as dates, or as text.
 * When a cell rules one out, the parts that were read in it are read again, so no spelling is lost and
 * the order in which threads take the parts does not matter. */
#include "core/io/columns.h"

#include <strings.h>

#include "core/base/pool.h"
#include "core/io/cells/decimal.h"
#include "core/io/cells/decimal_batch.h"
#include "core/io/plan.h"
#include "core/io/sparse_cells.h"

/* A model whose training showed no convention for a cell does not guess one. */
static bool lacks_convention(const reading *r, const column_builder *b, verdict read, time_zone zone) {
    if (b->like->zone.use == OFFSETS_VARIED)
        return zone.use == OFFSETS_ABSENT;
    return read & READ_WITH_COMMA && b->takes_rival && !b->like->notation &&
           r->source->form.shape.delimiter != ',';
}

/* Milliseconds since 1970 name an instant, so they count as having an offset and are never shifted. */
static verdict read_milliseconds(const column_builder *b, span text, double *value, time_zone *zone) {
    if (!number_read(text, value) || !is_epoch_milliseconds(*value))
        return UNREADABLE;
    *value /= 1000;
    *zone = b->like && zone_is_written(b->like->zone) ? b->like->zone : (time_zone){OFFSETS_ALIKE};
    return READ_PLAINLY;
}

static verdict read_boolean(span text, double *value) {
    bool truth = text.size == strlen("true");
    const char *word = truth ? "true" : "false";
    *value = truth;
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0 ? READ_PLAINLY
                                                                                     : UNREADABLE;
}

static verdict read_in_notation(const reading *r, const column_builder *b, cell c, notation way,
                                double *value, time_zone *zone) {
    span text = trim_blanks(cell_text(c));
    *value = NAN;
    if (!text.size || markers_hold(&r->markers, text))
        return c.kind == CELL_ABSENT && r->options->predicting ? UNREADABLE : READ_PLAINLY;
    bool literal = c.kind == CELL_LITERAL && !is_date_notation(way);
    verdict read = is_date_notation(way)
                       ? read_date_in(b->like ? b->like->zone : (time_zone){0}, text, way, value, zone)
                       : read_number(text, literal ? NOTATION_POINT : way, value);
    if (!read && !is_date_notation(way) && is_accounting_zero(cell_text(c)))
        read = read_number(span_of("0"), way, value);
    if (!read && c.kind == CELL_LITERAL && is_date_notation(way) && !type_is_guessed(b))
        read = read_milliseconds(b, text, value, zone);
    if (!read && !is_date_notation(way) && (b->amounts || !type_is_guessed(b)))
        read = read_amount(text, way, value);
    if (!read && b->like && b->like->takes_booleans)
        read = read_boolean(text, value);
    if (!read) {
        *value = NAN;
        return is_missing_marker(text) ? READ_MARKER : UNREADABLE;
    }
    if (type_is_guessed(b) && cell_is_code(text, *value))
        return UNREADABLE;
    if (r->options->predicting && lacks_convention(r, b, read, *zone))
        return UNREADABLE;
    return literal ? READ_PLAINLY : read;
}

/* Gives a date's zone too. */
static verdict read_cell(const reading *r, const column_builder *b, cell c, notation way, double *value,
                         time_zone *zone) {
    verdict read = read_in_notation(r, b, c, way, value, zone);
    if (!read && b->takes_rival && read_in_notation(r, b, c, rival_of(way), value, zone) & READ_UNIQUELY)
        return READ_BY_RIVAL;
    return read;
}

verdict reading_value(const reading *r, const column_builder *b, cell c, notation way, double *value) {
    return read_cell(r, b, c, way, value, &(time_zone){0});
}

/* Whether a cell that `way` cannot read spoils only its own row, and says nothing of its column. */
static bool is_bad_cell(const reading *r, const column_builder *b, cell c, notation way) {
    return r->source->faults &&
           !(b->allowed & WAY(rival_of(way)) && reading_value(r, b, c, rival_of(way), &(double){0}));
}

static inline verdict verdict_on_decimals(cell c, int decimals, double value) {
    bool could_group = decimals == 3 && fabs(value) >= 1 && fabs(value) < 1000;
    return c.kind == CELL_LITERAL ? READ_PLAINLY : could_group ? READ_AMBIGUOUS : READ_UNIQUELY;
}

static char decimal_mark(notation way) {
    return way == NOTATION_COMMA ? ',' : '.';
}

/* What a stripe's cells have shown so far. */
typedef struct {
    unsigned verdicts;
    size_t gaps;
    time_zone zone;
} findings;

/* For a cell that is no plain number. False if `way` cannot read it. */
static bool read_odd_value(const reading *r, const column_builder *b, notation way, cell c, double *value,
                           findings *found) {
    time_zone zone = {0};
    verdict read = read_cell(r, b, c, way, value, &zone);
    if (!read) {
        if (!is_bad_cell(r, b, c, way))
            return false;
        mark_bad_cell(&r->source->faults[value - b->values], (size_t)(b - r->builders));
        *value = NAN;
    }
    found->zone = read ? zone_join(found->zone, zone) : found->zone;
    found->verdicts |= read;
    found->gaps += isnan(*value) != 0;
    return true;
}

static inline __attribute__((always_inline)) bool read_single_value(const reading *r, const column_builder *b,
                                                                    notation way, const cell *c,
                                                                    double *value, findings *found) {
    int decimals = is_date_notation(way)
                       ? NOT_PLAIN
                       : decimal_read(cell_text(*c), decimal_mark(way), r->source->text, value);
    if (decimals == NOT_PLAIN)
        return read_odd_value(r, b, way, *c, value, found);
    if (!(found->verdicts & READ_UNIQUELY) && decimals)
        found->verdicts |= verdict_on_decimals(*c, decimals, *value);
    return true;
}

/* Reads the cells from `first` on. False at the first that `way` cannot read. */
static bool read_in_batches(const reading *r, const column_builder *b, notation way, stripe s, size_t first,
                            findings *found) {
    /* Too many columns are written at once for the hardware to follow. */
    for (size_t i = first; i < MIN(s.count, 256); i += 8)
        __builtin_prefetch(s.values + i, 1);
    decimal_batch batch = {.stride = s.stride, .within = r->source->text, .mark = decimal_mark(way)};
    bool mostly_short = !is_date_notation(way);
    for (size_t i = first; i < s.count; i += batch.count) {
        batch.cells = s.cells + i * s.stride;
        batch.settled = found->verdicts & READ_UNIQUELY;
        batch.count = MIN(s.count - i, DECIMAL_BATCH);
        uint64_t unread = UINT64_MAX >> (DECIMAL_BATCH - batch.count);
        if (mostly_short) {
            unread = decimal_batches()->read(&batch, s.values + i);
            mostly_short = __builtin_popcountll(unread) < DECIMAL_BATCH * 3 / 4;
        }
        for (; unread; unread &= unread - 1) {
            size_t k = i + (size_t)__builtin_ctzll(unread);
            if (!read_single_value(r, b, way, &s.cells[k * s.stride], &s.values[k], found))
                return false;
        }
    }
    return true;
}

/* False at the first cell that `way` cannot read. */
static bool read_values(reading *r, column_builder *b, notation way, stripe s, part_outcome *outcome) {
    enum { FEW = 4 };
    /* Nothing asks whether a cell was plain, so that is never worth an atomic write. */
    unsigned known = atomic_load_explicit(&b->verdicts[way], memory_order_relaxed) | READ_PLAINLY;
    findings found = {known};
    /* A few cells are not worth a batch, and may settle the notation for those that follow. */
    size_t singles = s.count <= FEW ? s.count : known & READ_UNIQUELY ? 0 : FEW;
    for (size_t i = 0; i < singles; i++)
        if (!read_single_value(r, b, way, &s.cells[i * s.stride], &s.values[i], &found))
            return false;
    if (singles < s.count && !read_in_batches(r, b, way, s, singles, &found))
        return false;
    if (found.verdicts != known)
        atomic_fetch_or(&b->verdicts[way], found.verdicts);
    if (found.verdicts & ~known & ~(READ_UNIQUELY | READ_MARKER))
        r->has_doubts = true;
    if (r->markers.count && !is_date_notation(way))
        found.gaps += markers_blank(&r->markers, s.values, s.count);
    outcome->missing = (uint32_t)found.gaps;
    outcome->zone = found.zone;
    return true;
}

status reading_refuse_cell(ctx *cx, const reading *r, size_t j, size_t row, cell_kind kind) {
    if (kind == CELL_ABSENT)
        return fail_at(cx, "rows", "Row %zu has no \"%.80s\". Send it, as null if it is unknown.", row + 1,
                       r->out->columns[j].name);
    return fail_at(cx, "rows",
                   "Row %zu holds a list or object in \"%.80s\", where a single value belongs. Send flat "
                   "records, as in [{\"a\": 1, \"b\": \"x\"}].",
                   row + 1, r->out->columns[j].name);
}

static bool is_stale(const reading *r, size_t part, size_t j) {
    unsigned ways = r->builders[j].ways;
    return ways && ways < WAY(AS_SPARSE) &&
           r->outcomes[part * r->out->count + j].way != (unsigned)__builtin_ctz(ways);
}

static status read_stripe(ctx *cx, reading *r, size_t part, size_t j, const cell *cells) {
    const row_source *source = r->source;
    column_builder *b = &r->builders[j];
    part_outcome *outcome = &r->outcomes[part * r->out->count + j];
    size_t first = source->part_starts[part];
    stripe s = {cells + b->position, source->width, first, source->part_starts[part + 1] - first,
                b->values + first};
    for (unsigned ways; (ways = b->ways); atomic_fetch_and(&b->ways, ~WAY(outcome->way))) {
        outcome->way = (uint32_t)__builtin_ctz(ways);
        if (outcome->way == AS_TEXT)
            return levels_read(cx, r, j, s, &outcome->missing);
        if (read_values(r, b, outcome->way, s, outcome))
            break;
        r->ruled_out = r->has_doubts = true;
    }
    return OK;
}

static status read_part(ctx *cx, void *argument, size_t part) {
    reading *r = argument;
    SCRATCH(tmp, cx);
    const cell *cells = NULL;
    /* Parts start at different columns, so that threads seldom want the same column's levels. */
    size_t count = r->out->count, start = cx->slot * count / parallel_width(cx);
    for (size_t k = 0; k < count; k++) {
        size_t j = start + k < count ? start + k : start + k - count;
        if (!is_stale(r, part, j))
            continue;
        if (!cells || r->source->typed)
            TRY(source_scan_column(cx, r->source, part, r->builders[j].position, tmp, &cells));
        TRY(read_stripe(cx, r, part, j, cells));
    }
    if (cells && r->source->release)
        r->source->release(r->source, part);
    return OK;
}

static status read_until_steady(ctx *cx, reading *r) {
    do {
        SCRATCH(tmp, cx);
        r->cache_memory = tmp;
        for (unsigned slot = 0, width = parallel_width(cx); slot < width; slot++)
            r->caches[slot] = NULL;
        atomic_store_explicit(&r->ruled_out, false, memory_order_relaxed);
        TRY(parallel_for(cx, r->source->parts, read_part, r));
    } while (r->ruled_out);
    return OK;
}

status reading_find(ctx *cx, const reading *r, size_t j, notation way, verdict wanted, size_t *row,
                    span *text) {
    const row_source *source = r->source;
    for (size_t part = 0; part < source->parts; part++) {
        if (source->part_starts[part + 1] <= *row)
            continue;
        SCRATCH(tmp, cx);
        const cell *cells;
        TRY(source->scan(cx, source, part, tmp, &cells));
        for (; *row < source->part_starts[part + 1]; ++*row) {
            cell c = cells[(*row - source->part_starts[part]) * source->width + r->builders[j].position];
            verdict read = reading_value(r, &r->builders[j], c, way, &(double){0});
            if (read != wanted && !(read & wanted))
                continue;
            if (c.kind == CELL_ABSENT || c.kind == CELL_NESTED)
                return reading_refuse_cell(cx, r, j, *row, c.kind);
            text->size = c.size;
            return arena_text(cx, r->keep, c.data, c.size, &text->data);
        }
    }
    *text = span_of("");
    return OK;
}

static void count_missing(const reading *r) {
    size_t parts = r->source->parts, count = r->out->count;
    for (size_t j = 0; j < count; j++) {
        size_t missing = 0;
        for (size_t part = 0; part < parts; part++)
            missing += r->outcomes[part * count + j].missing;
        if (r->builders[j].allowed != WAY(AS_GIVEN))
            r->out->columns[j].missing = missing;
    }
}

/* "None" and "NA" are missing only among numbers or dates. A column of nothing else is a category. */
static void take_lone_markers_as_levels(const reading *r) {
    for (size_t j = 0; j < r->out->count; j++) {
        column_builder *b = &r->builders[j];
        if (type_is_guessed(b) && r->out->columns[j].missing == r->out->rows &&
            b->verdicts[NOTATION_POINT] & READ_MARKER)
            b->ways = WAY(AS_TEXT);
    }
}

/* A symbol on some cells only, or two currencies in one column, leaves it a category. */
static status take_amounts_as_numbers(ctx *cx, reading *r) {
    for (size_t j = 0; j < r->out->count; j++) {
        column_builder *b = &r->builders[j];
        dictionary *levels = &r->out->columns[j].levels;
        if (!type_is_guessed(b) || way_in_use(b) != AS_TEXT || !levels_are_amounts(levels))
            continue;
        b->amounts = true;
        b->ways = b->allowed & ~DATE_WAYS;
    }
    TRY(read_until_steady(cx, r));
    for (size_t j = 0; j < r->out->count; j++)
        if (r->builders[j].amounts && way_in_use(&r->builders[j]) != AS_TEXT)
            r->out->columns[j].levels = (dictionary){0};
    return OK;
}

static status finish_column(ctx *cx, void *argument, size_t j) {
    const reading *r = argument;
    const column_builder *b = &r->builders[j];
    return way_in_use(b) == AS_TEXT ? levels_finish(cx, r, j)
           : way_in_use(b) == AS_SPARSE
               ? sparse_read(cx, r->source, b->position, b->like, r->keep, &r->out->columns[j])
               : OK;
}

static status finish_columns(ctx *cx, reading *r) {
    bool work_is_left = false;
    for (size_t j = 0; j < r->out->count; j++) {
        column *c = &r->out->columns[j];
        unsigned way = way_in_use(&r->builders[j]);
        work_is_left |= way >= AS_TEXT;
        if (way >= AS_SPARSE)
            continue;
        c->type = way == AS_TEXT ? COLUMN_CATEGORY : is_date_notation(way) ? COLUMN_DATE : COLUMN_NUMBER;
        for (size_t part = 0; c->type == COLUMN_DATE && part < r->source->parts; part++)
            c->zone = zone_join(c->zone, r->outcomes[part * r->out->count + j].zone);
    }
    return work_is_left ? parallel_for(cx, r->out->count, finish_column, r) : OK;
}

/* Decides how to read the columns that the first reading left open, and reads them again if need be. */
static status settle_doubts(ctx *cx, reading *r) {
    bool confined = false;
    if (r->options->predicting)
        TRY(notations_confine(cx, r, &confined));
    if (confined)
        TRY(read_until_steady(cx, r));
    for (size_t j = 0; j < r->out->count; j++)
        if (!r->builders[j].ways)
            return notations_refuse(cx, r, j);
    if (!r->options->like)
        TRY(take_amounts_as_numbers(cx, r));
    count_missing(r);
    take_lone_markers_as_levels(r);
    TRY(notations_settle(cx, r));
    TRY(read_until_steady(cx, r));
    return notations_review(cx, r);
}

status columns_read(ctx *cx, const row_source *source, arena *keep, table *out) {
    SCRATCH(tmp, cx);
    reading r = {.source = source, .options = source->options, .out = out, .keep = keep};
    TRY(plan_columns(cx, &r, r.options->predicting ? keep : tmp));
    TRY(read_until_steady(cx, &r));
    /* A dataset remembers its notations, so it always needs them settled. */
    if (r.has_doubts || !r.options->predicting)
        TRY(settle_doubts(cx, &r));
    count_missing(&r);
    TRY(finish_columns(cx, &r));
    if (r.options->predicting)
        return OK;
    for (size_t j = 0; j < out->count; j++)
        if (out->columns[j].type == COLUMN_CATEGORY)
            TRY(levels_review(cx, &r, j));
    return plan_finish_dataset(cx, &r);
}

static status scan_whole(ctx *cx, const row_source *source, size_t part, arena *keep, const cell **cells) {
    *cells = source->state;
    return OK;
}

status column_read_like(ctx *cx, const table *schema, size_t j, cell_column cells, row_fault *faults,
                        arena *keep, column *out) {
    table like = {.count = 1, .columns = &schema->columns[j], .form = schema->form}, read;
    row_source source = {.rows = cells.rows,
                         .width = cells.stride,
                         .parts = 1,
                         .part_starts = (size_t[]){0, cells.rows},
                         .scan = scan_whole,
                         .unit = "row",
                         .position_of = source_row_number,
                         .state = cells.first,
                         .options = &(read_options){.like = &like, .predicting = true},
                         .faults = faults ? TRY_NEW(cx, keep, row_fault, cells.rows) : NULL};
    TRY(columns_read(cx, &source, keep, &read));
    for (size_t row = 0; faults && row < cells.rows; row++)
        if (source.faults[row])
            mark_bad_cell(&faults[row], j);
    *out = read.columns[0];
    return OK;
}
