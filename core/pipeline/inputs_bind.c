/* A table's columns as a model takes them. A stored dataset was read before any model was in sight, so its
 * cells are brought to training's conventions here, and refused where that can no longer be done. */
#include "core/io/columns.h"
#include "core/io/markers.h"
#include "core/io/sparse_cells.h"
#include "core/pipeline/inputs.h"

#define UPLOAD_LIKE_TRAINING                                                                                 \
    "Upload it again with like= the training dataset, or send its file as the request."

typedef struct {
    const model_inputs *inputs;
    size_t rows;
    marker_list markers; /* the model's, unless the table was read with them */
    row_fault *faults;
    arena *keep;
} binding;

static void count_missing(column *c, size_t rows) {
    c->missing = 0;
    for (size_t i = 0; i < rows; i++)
        c->missing += isnan(c->values[i]) != 0;
}

static status recode(ctx *cx, const binding *b, const double *meanings, column *out) {
    double *values = TRY_RAW(cx, b->keep, double, b->rows);
    for (size_t i = 0; i < b->rows; i++)
        values[i] = isnan(out->values[i]) ? NAN : meanings[(size_t)out->values[i]];
    out->values = values;
    count_missing(out, b->rows);
    return OK;
}

static status bind_levels(ctx *cx, const binding *b, const column *given, size_t j, column *out) {
    double *meanings = TRY_RAW(cx, b->keep, double, given->levels.count);
    bool unchanged = true;
    for (size_t level = 0; level < given->levels.count; level++) {
        span text = given->levels.texts[level];
        uint32_t id = level_of_text(&out->levels, &b->inputs->lookups[j], text);
        meanings[level] = markers_hold(&b->markers, text) ? NAN : id == NOT_FOUND ? UNSEEN_LEVEL : id;
        unchanged &= meanings[level] == (double)level;
    }
    return unchanged ? OK : recode(cx, b, meanings, out);
}

/* A category still has its cells' text, so each level is read as a request's cell would be. */
static status bind_levels_as_values(ctx *cx, const binding *b, const column *given, size_t j, column *out) {
    size_t count = given->levels.count;
    cell *cells = TRY_RAW(cx, b->keep, cell, count);
    row_fault *unreadable = TRY_NEW(cx, b->keep, row_fault, count);
    for (size_t level = 0; level < count; level++)
        cells[level] = (cell){dictionary_text(&given->levels, level),
                              (uint32_t)given->levels.texts[level].size, CELL_STRING};
    column meanings;
    TRY(column_read_like(cx, &b->inputs->schema, j, (cell_column){cells, 1, count}, unreadable, b->keep,
                         &meanings));
    for (size_t i = 0; i < b->rows; i++) {
        if (isnan(given->values[i]) || !unreadable[(size_t)given->values[i]])
            continue;
        if (!b->faults)
            return fail_at(cx, "dataset", "The model takes \"%.80s\" as a %s, but here it holds \"%.*s\".",
                           out->name, column_type_names[out->type],
                           SPAN_EXCERPT(given->levels.texts[(size_t)given->values[i]]));
        mark_bad_cell(&b->faults[i], j);
    }
    return recode(cx, b, meanings.values, out);
}

static status bind_values_as_levels(ctx *cx, const binding *b, const column *given, size_t j, column *out) {
    const level_lookup *lookup = &b->inputs->lookups[j];
    double *values = TRY_COPY(cx, b->keep, double, given->values, b->rows);
    out->values = values;
    out->missing += markers_blank(&b->markers, values, b->rows);
    bool assumed = false;
    for (size_t i = 0; i < b->rows; i++) {
        if (isnan(values[i]))
            continue;
        char scratch[CELL_TEXT_SIZE];
        uint32_t id = level_of_value(&out->levels, lookup, given->type, values[i]);
        if (id == SEVERAL_LEVELS && !b->faults)
            return fail_at(cx, "dataset",
                           "This dataset holds \"%.80s\" as %ss, and the model has several levels that are "
                           "spellings of %s. " UPLOAD_LIKE_TRAINING,
                           out->name, column_type_names[given->type],
                           column_text(given, values[i], scratch).data);
        if (id == SEVERAL_LEVELS)
            mark_bad_cell(&b->faults[i], j);
        assumed |= id < SEVERAL_LEVELS && lookup->spelling_matters && !number_is_whole(values[i]);
        values[i] = id < SEVERAL_LEVELS ? id : UNSEEN_LEVEL;
    }
    if (assumed)
        ctx_warn(
            cx, "level_assumed",
            "The model takes \"%.80s\" as text, but this dataset holds it as numbers, in which 1.10 and 1.1 "
            "are the same. They were matched to levels by value. " UPLOAD_LIKE_TRAINING,
            out->name);
    return OK;
}

/* The rows keep their own levels. */
static status bind_texts(ctx *cx, const binding *b, const column *given, column *out) {
    out->levels = given->levels;
    if (!b->markers.count)
        return OK;
    double *meanings = TRY_RAW(cx, b->keep, double, given->levels.count);
    for (size_t level = 0; level < given->levels.count; level++)
        meanings[level] = markers_hold(&b->markers, given->levels.texts[level]) ? NAN : (double)level;
    return recode(cx, b, meanings, out);
}

/* For a dataset in which every text happened to be a number or a date. */
static status bind_values_as_texts(ctx *cx, const binding *b, const column *given, column *out) {
    double *values = TRY_RAW(cx, b->keep, double, b->rows);
    column spelled = {.values = values};
    for (size_t i = 0; i < b->rows; i++) {
        char scratch[CELL_TEXT_SIZE];
        uint32_t id;
        TRY(dictionary_add(cx, &spelled.levels, b->keep, column_text(given, given->values[i], scratch), &id));
        values[i] = isnan(given->values[i]) ? NAN : (double)id;
    }
    out->values = values;
    return bind_texts(cx, b, &spelled, out);
}

static status bind_numbers(ctx *cx, const binding *b, const column *given, column *out) {
    if (given->notation_guessed && (given->notation == NOTATION_COMMA) != (out->notation == NOTATION_COMMA))
        ctx_warn(
            cx, "decimal_assumed",
            "This dataset's \"%.80s\" was read with another decimal mark than the model's, so a cell such "
            "as 1,250 means something else in it. To settle it, upload the file with decimal=.",
            out->name);
    if (!b->markers.count)
        return OK;
    double *values = TRY_COPY(cx, b->keep, double, given->values, b->rows);
    out->values = values;
    out->missing += markers_blank(&b->markers, values, b->rows);
    return OK;
}

static status bind_dates(ctx *cx, const binding *b, const column *given, column *out) {
    if (given->notation_guessed && out->notation && given->notation != out->notation)
        return fail_at(
            cx, "dataset",
            "This dataset's \"%.80s\" was taken to have the %s first, unlike the model's, and some of "
            "its dates can be read either way. Upload it again with date_order=dmy or date_order=mdy.",
            out->name, given->notation == NOTATION_DAY_FIRST ? "day" : "month");
    bool has_bare_times = given->zone.use == OFFSETS_ABSENT || given->zone.use == OFFSETS_PARTIAL;
    if (!has_bare_times || !(out->zone.offset || out->zone.use == OFFSETS_VARIED))
        return OK;
    if (given->zone.use == OFFSETS_PARTIAL || out->zone.use == OFFSETS_VARIED)
        return fail_at(cx, "dataset",
                       "This dataset's \"%.80s\" has times with no offset, which were read as UTC, and the "
                       "model's are not in UTC. Give every time its offset, as in 2024-01-31T09:00:00+01:00.",
                       out->name);
    double *values = TRY_RAW(cx, b->keep, double, b->rows);
    for (size_t i = 0; i < b->rows; i++)
        values[i] = given->values[i] - out->zone.offset;
    out->values = values;
    return OK;
}

static status bind_column(ctx *cx, const binding *b, const column *given, size_t j, column *out) {
    const column *wanted = &b->inputs->schema.columns[j];
    *out = *wanted;
    out->values = given->values;
    out->missing = given->missing;
    out->sparse = given->sparse;
    if (wanted->is_text && given->type != COLUMN_SPARSE)
        return given->type == COLUMN_CATEGORY ? bind_texts(cx, b, given, out)
                                              : bind_values_as_texts(cx, b, given, out);
    if (given->type == wanted->type) {
        return wanted->type == COLUMN_NUMBER     ? bind_numbers(cx, b, given, out)
               : wanted->type == COLUMN_CATEGORY ? bind_levels(cx, b, given, j, out)
               : wanted->type == COLUMN_DATE     ? bind_dates(cx, b, given, out)
                                                 : sparse_align(cx, given, wanted, b->keep, &out->sparse);
    }
    bool sparse = given->type == COLUMN_SPARSE || wanted->type == COLUMN_SPARSE;
    if (!sparse && given->type == COLUMN_CATEGORY)
        return bind_levels_as_values(cx, b, given, j, out);
    if (!sparse && wanted->type == COLUMN_CATEGORY)
        return bind_values_as_levels(cx, b, given, j, out);
    if (sparse || given->missing < b->rows)
        return fail_at(cx, "dataset",
                       "Column \"%.80s\" is not like the %s column that the model was trained on.",
                       wanted->name, column_type_names[wanted->type]);
    return OK;
}

const column *inputs_source(const model_inputs *inputs, const table *data, size_t j) {
    const dictionary *names = &inputs->schema.names;
    if (data->names.texts == names->texts)
        return &data->columns[j];
    uint32_t position = dictionary_match(&data->names, names->texts[j]);
    /* A column that is exactly another input's does not also stand in for this one. */
    if (position == NOT_FOUND || dictionary_match(names, data->names.texts[position]) != j)
        return NULL;
    return &data->columns[position];
}

status inputs_bind_marking(ctx *cx, const model_inputs *inputs, const table *data, row_fault *faults,
                           arena *keep, table *out) {
    const table *schema = &inputs->schema;
    binding b = {.inputs = inputs, .rows = data->rows, .faults = faults, .keep = keep};
    if (!text_equal(data->form.na, schema->form.na))
        TRY(markers_parse(cx, schema->form.na, &b.markers));
    *out = (table){.rows = data->rows, .count = schema->count, .names = schema->names};
    out->columns = TRY_RAW(cx, keep, column, schema->count);
    for (size_t j = 0, next = 0; j < schema->count; j++) {
        /* Columns mostly come in the model's order, which saves looking them up. */
        bool in_order =
            next < data->names.count && span_equal(data->names.texts[next], schema->names.texts[j]);
        const column *given = in_order ? &data->columns[next] : inputs_source(inputs, data, j);
        if (!given)
            return fail_at(cx, "dataset", "The model needs the column \"%.80s\", which this dataset lacks.",
                           schema->columns[j].name);
        TRY(bind_column(cx, &b, given, j, &out->columns[j]));
        next = (size_t)(given - data->columns) + 1;
    }
    return OK;
}

status inputs_bind(ctx *cx, const model_inputs *inputs, const table *data, arena *keep, table *out) {
    return inputs_bind_marking(cx, inputs, data, NULL, keep, out);
}
