#include "core/pipeline/seen_rows.h"

#include "core/data/row_match.h"
#include "core/metrics/metrics.h"

enum { FEWEST_TO_JUDGE = 20 }; /* rows, below which a score says little */

/* Where fewer training rows than this equal one another, an equal row is taken for the same row. */
static const double RARE_REPEATS = 0.05;
/* "Clearly lower": by this much accuracy or R^2, and by this many standard errors. */
static const double CLEAR_DROP = 0.03, CLEAR_ERRORS = 3;

/* Two tables' columns, side by side. */
typedef struct {
    table_rows learnt, judged;
} comparison;

/* The target and the model's inputs, with room for the rest of the table. */
static status key_columns(ctx *cx, const model_inputs *inputs, test_set set, size_t room, arena *keep,
                          table_rows *out) {
    table bound;
    TRY(inputs_bind(cx, inputs, set.data, keep, &bound));
    column *columns = TRY_RAW(cx, keep, column, 1 + bound.count + room);
    columns[0] = (column){.values = set.y};
    copy_bytes(columns + 1, bound.columns, bound.count * sizeof *columns);
    *out = (table_rows){columns, 1 + bound.count, set.rows};
    return OK;
}

static status renumber_levels(ctx *cx, column *c, const dictionary *levels, size_t rows, arena *keep) {
    double *values = TRY_COPY(cx, keep, double, c->values, rows);
    for (size_t row = 0; row < rows; row++)
        if (!isnan(values[row]))
            values[row] = dictionary_find(levels, c->levels.texts[(size_t)values[row]]);
    c->values = values;
    return OK;
}

static status comparison_start(ctx *cx, const model_inputs *inputs, test_set learnt, test_set judged,
                               arena *keep, comparison *out) {
    TRY(key_columns(cx, inputs, learnt, learnt.data->count, keep, &out->learnt));
    TRY(key_columns(cx, inputs, judged, learnt.data->count, keep, &out->judged));
    for (size_t j = 0; j < out->judged.width && judged.data != learnt.data; j++)
        if (out->judged.columns[j].is_text)
            TRY(renumber_levels(cx, (column *)&out->judged.columns[j], &out->learnt.columns[j].levels,
                                judged.data->rows, keep));
    return OK;
}

static status add_other_columns(ctx *cx, const model_inputs *inputs, const table *learnt, const table *judged,
                                arena *keep, comparison *c) {
    for (const column *own = learnt->columns; own < learnt->columns + learnt->count; own++) {
        uint32_t j = dictionary_match(&judged->names, span_of(own->name));
        if (j == NOT_FOUND || judged->columns[j].type != own->type ||
            dictionary_find(&inputs->schema.names, span_of(own->name)) != NOT_FOUND)
            continue;
        column other = judged->columns[j];
        if (own->type == COLUMN_CATEGORY)
            TRY(renumber_levels(cx, &other, &own->levels, judged->rows, keep));
        ((column *)c->learnt.columns)[c->learnt.width++] = *own;
        ((column *)c->judged.columns)[c->judged.width++] = other;
    }
    return OK;
}

/* Whether unrelated rows are often equal, going by one half of the rows against the other. */
static status repeats_by_chance(ctx *cx, table_rows all, bool *out) {
    SCRATCH(tmp, cx);
    size_t half = all.rows.count / 2;
    uint32_t *index = TRY_RAW(cx, tmp, uint32_t, 2 * half);
    /* Alternate rows, since the two ends of a sorted table have nothing in common. */
    for (size_t i = 0; i < 2 * half; i++)
        index[i % 2 * half + i / 2] = (uint32_t)row_at(all.rows, i);
    table_rows first = all, second = all;
    first.rows = (row_set){.index = index, .count = half};
    second.rows = (row_set){.index = index + half, .count = half};
    overlap_estimate overlap;
    TRY(rows_estimate_overlap(cx, first, second, &overlap));
    *out = overlap.by_chance && overlap.share >= RARE_REPEATS;
    return OK;
}

/* Whether every learnt row stands in the judged table too, at the same place, as in a copy of the table. */
static bool agree_in_place(const comparison *c, size_t judged_rows) {
    for (size_t j = 0; j < c->learnt.width; j++) {
        const double *own = c->learnt.columns[j].values, *other = c->judged.columns[j].values;
        for (size_t i = 0; i < c->learnt.rows.count; i++) {
            size_t row = row_at(c->learnt.rows, i);
            if (row >= judged_rows || !(own[row] == other[row] || (isnan(own[row]) && isnan(other[row]))))
                return false;
        }
    }
    return true;
}

static status flag_by_place(ctx *cx, const comparison *c, size_t judged_rows, seen_rows *out) {
    SCRATCH(tmp, cx);
    bool *learnt = TRY_NEW(cx, tmp, bool, judged_rows);
    for (size_t i = 0; i < c->learnt.rows.count; i++)
        learnt[row_at(c->learnt.rows, i)] = true;
    for (size_t i = 0; i < c->judged.rows.count; i++)
        out->count += out->flags[i] = learnt[row_at(c->judged.rows, i)];
    return OK;
}

status seen_rows_find(ctx *cx, const model_inputs *inputs, test_set learnt, test_set judged, arena *keep,
                      seen_rows *out) {
    SCRATCH(tmp, cx);
    *out = (seen_rows){.flags = TRY_NEW(cx, keep, bool, judged.rows.count)};
    comparison c;
    bool ambiguous;
    TRY(comparison_start(cx, inputs, learnt, judged, tmp, &c));
    TRY(repeats_by_chance(cx, c.learnt, &ambiguous));
    if (ambiguous && agree_in_place(&c, judged.data->rows))
        return flag_by_place(cx, &c, judged.data->rows, out);
    if (ambiguous) {
        TRY(add_other_columns(cx, inputs, learnt.data, judged.data, tmp, &c));
        TRY(repeats_by_chance(cx, c.learnt, &out->unknown));
    }
    return out->unknown ? OK : rows_match(cx, c.judged, c.learnt, out->flags, &out->count);
}

status seen_rows_review_test_dataset(ctx *cx, const model_inputs *inputs, test_set learnt, test_set test) {
    SCRATCH(tmp, cx);
    seen_rows seen;
    TRY(seen_rows_find(cx, inputs, learnt, test, tmp, &seen));
    if (seen.count)
        ctx_warn(
            cx, "tested_on_training_rows",
            "%zu of the test dataset's %zu rows are also training rows, so the test metrics are too good. "
            "Ask for the model's metrics with ?unseen=true to leave them out.",
            seen.count, test.rows.count);
    return OK;
}

/* Of some rows' losses: squared errors, or 1 for each mistake. */
typedef struct {
    double count, sum, squares;
} losses;

typedef struct {
    losses repeated, fresh;
} loss_split;

static void add_loss(loss_split *s, bool repeated, double loss) {
    losses *l = repeated ? &s->repeated : &s->fresh;
    *l = (losses){l->count + 1, l->sum + loss, l->squares + loss * loss};
}

static double mean_loss(losses l) {
    return l.sum / l.count;
}

static double variance_of_mean(losses l) {
    return fmax(0, l.squares / l.count - mean_loss(l) * mean_loss(l)) / l.count;
}

/* Whether the score is clearly lower without the repeats, or they leave too few rows to tell.
 * `unit` is the mean loss that is worth one whole point of the score. */
static bool is_flattered(loss_split s, double unit) {
    if (s.fresh.count < FEWEST_TO_JUDGE && s.repeated.count >= MAX(3 * s.fresh.count, FEWEST_TO_JUDGE))
        return true;
    double gap = mean_loss(s.fresh) - mean_loss(s.repeated);
    return gap * s.repeated.count / (s.repeated.count + s.fresh.count) > CLEAR_DROP * unit &&
           gap > CLEAR_ERRORS * sqrt(variance_of_mean(s.fresh) + variance_of_mean(s.repeated));
}

/* Sets `*shown_by` to the metric that the repeats flatter, or to METRIC_COUNT. Each class is also judged
 * alone, since copies that were made to balance a rare class hardly move the accuracy. */
static status find_flattered_metric(ctx *cx, const outcomes *o, const bool *repeated, metric *shown_by) {
    SCRATCH(tmp, cx);
    size_t classes = labels_count(&o->format->classes);
    loss_split all = {0}, targets = {0}, *by_class = TRY_NEW(cx, tmp, loss_split, classes);
    for (size_t i = 0; i < o->count; i++) {
        double actual = o->actual[i];
        double loss = classes ? (double)output_class(o->format, o->outputs + i * classes, NAN) != actual
                              : (o->outputs[i] - actual) * (o->outputs[i] - actual);
        add_loss(&all, repeated[i], loss);
        if (classes)
            add_loss(&by_class[(size_t)actual], repeated[i], loss);
        else
            add_loss(&targets, false, actual - o->actual[0]); /* for their variance */
    }
    *shown_by = METRIC_COUNT;
    for (size_t k = 0; k < classes; k++)
        if (by_class[k].repeated.count >= FEWEST_TO_JUDGE && is_flattered(by_class[k], (double)classes))
            *shown_by = METRIC_BALANCED_ACCURACY;
    if (is_flattered(all, classes ? 1 : variance_of_mean(targets.fresh) * (double)o->count))
        *shown_by = classes ? METRIC_ACCURACY : METRIC_R2;
    return OK;
}

static status score_fresh_rows(ctx *cx, const outcomes *o, const bool *repeated, metric scoring,
                               double *out) {
    SCRATCH(tmp, cx);
    uint32_t *index = TRY_RAW(cx, tmp, uint32_t, o->count);
    row_set fresh = {.index = index};
    for (uint32_t i = 0; i < o->count; i++)
        if (!repeated[i])
            index[fresh.count++] = i;
    double *actual, *outputs;
    TRY(rows_pick(cx, fresh, o->actual, tmp, &actual));
    TRY(rows_pick_wide(cx, fresh, o->outputs, output_width(o->format), tmp, &outputs));
    *out = NAN;
    return fresh.count
               ? metric_compute(cx, &(outcomes){o->format, fresh.count, actual, outputs}, scoring, out)
               : OK;
}

static status warn_of_repeats(ctx *cx, const outcomes *o, const bool *repeated, size_t count,
                              metric scoring) {
    double with, without;
    char effect[160] = "That leaves too few to score.";
    TRY(metric_compute(cx, o, scoring, &with));
    TRY(score_fresh_rows(cx, o, repeated, scoring, &without));
    if (isfinite(without))
        text_format(effect, sizeof effect, "On the other %zu, %s is %.4g; on all of them it is %.4g.",
                    o->count - count, metric_specs[scoring].name, without, with);
    ctx_warn(cx, "repeated_rows",
             "%zu of the %zu held-out rows repeat a training row, so the test metrics say little about new "
             "rows. %s Remove the copies, or keep them on one side with \"split\": {\"group\": COLUMN}.",
             count, o->count, effect);
    return OK;
}

/* The target is no part of the comparison: rows that agree on it too are mostly rows that the model gets
 * right, so the rest would score lower even in an honest table. */
status seen_rows_review_held_out(ctx *cx, const problem *p, row_set train, row_set held_out,
                                 const outcomes *o) {
    table_rows wanted = {p->features.columns, p->features.count, held_out}, among = wanted;
    among.rows = train;
    overlap_estimate overlap;
    TRY(rows_estimate_overlap(cx, wanted, among, &overlap));
    if (overlap.share == 0 || overlap.by_chance)
        return OK;
    SCRATCH(tmp, cx);
    bool *repeated = TRY_RAW(cx, tmp, bool, held_out.count);
    size_t count;
    metric flattered;
    TRY(rows_ascending(cx, held_out, p->data->rows, tmp, &wanted.rows)); /* the order of the outcomes */
    TRY(rows_match(cx, wanted, among, repeated, &count));
    TRY(find_flattered_metric(cx, o, repeated, &flattered));
    return flattered == METRIC_COUNT ? OK : warn_of_repeats(cx, o, repeated, count, flattered);
}
