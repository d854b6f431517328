#include "core/pipeline/inputs.h"

#include "core/base/json/json.h"
#include "core/data/table_codec.h"
#include "core/io/columns.h"
#include "core/io/sparse_cells.h"

static status keep_seen_levels(ctx *cx, const column *from, size_t *counts, arena *keep, column *to,
                               double *commonest) {
    size_t most = 0;
    for (size_t level = 0; level < from->levels.count; level++) {
        if (counts[level] == 0)
            continue;
        uint32_t id;
        TRY(dictionary_add(cx, &to->levels, keep, from->levels.texts[level], &id));
        counts[id] = counts[level];
        if (counts[id] > most) {
            most = counts[id];
            *commonest = id;
        }
    }
    return OK;
}

static status index_levels(ctx *cx, table *schema, arena *keep) {
    for (column *c = schema->columns; c < schema->columns + schema->count; c++)
        if (c->type == COLUMN_CATEGORY)
            TRY(dictionary_index_case(cx, &c->levels, keep));
    return OK;
}

status inputs_fit(ctx *cx, const table *features, column_profile *profiles, arena *keep, model_inputs *out) {
    out->schema = (table){.count = features->count, .columns = TRY_NEW(cx, keep, column, features->count)};
    out->ranges = TRY_RAW(cx, keep, input_range, features->count);
    for (size_t j = 0; j < features->count; j++) {
        const column *from = &features->columns[j];
        column *to = &out->schema.columns[j];
        *to = (column){.type = from->type,
                       .notation = from->notation,
                       .missing = profiles[j].missing,
                       .sparse.width = from->sparse.width};
        TRY(arena_text(cx, keep, from->name, strlen(from->name), &to->name));
        out->ranges[j] = (input_range){profiles[j].min, profiles[j].max, profiles[j].mean};
        if (from->type == COLUMN_CATEGORY)
            TRY(keep_seen_levels(cx, from, profiles[j].level_counts, keep, to, &out->ranges[j].typical));
    }
    TRY(file_form_copy(cx, &features->form, keep, &out->schema.form));
    TRY(index_levels(cx, &out->schema, keep));
    return table_index(cx, &out->schema, keep);
}

static double level_named(const dictionary *levels, span text) {
    uint32_t id = dictionary_match(levels, text);
    double number;
    /* A program may well send 2.0 for the level "2". */
    if (id == NOT_FOUND && number_read(text, &number) && !cell_is_code(text, number))
        id = dictionary_find(levels, span_of(NUMBER_TEXT(number)));
    return id == NOT_FOUND ? UNSEEN_LEVEL : id;
}

/* Reads each level of a category once, as a level of `wanted` or as a number. */
static status translate_levels(ctx *cx, const column *given, const column *wanted, double *meanings,
                               bool *unchanged) {
    *unchanged = true;
    for (size_t level = 0; level < given->levels.count; level++) {
        span text = given->levels.texts[level];
        if (wanted->type == COLUMN_CATEGORY)
            meanings[level] = level_named(&wanted->levels, text);
        else if (!cell_to_number(text, &meanings[level]))
            return fail_at(cx, "dataset", "The model takes \"%.80s\" as a %s, but here it holds \"%.*s\".",
                           wanted->name, column_type_names[wanted->type], SPAN_EXCERPT(text));
        *unchanged &= meanings[level] == (double)level;
    }
    return OK;
}

static status bind_levels(ctx *cx, const column *given, const column *wanted, size_t rows, arena *keep,
                          column *out) {
    double *meanings = TRY_RAW(cx, keep, double, given->levels.count);
    bool unchanged;
    TRY(translate_levels(cx, given, wanted, meanings, &unchanged));
    if (unchanged)
        return OK;
    double *values = TRY_RAW(cx, keep, double, rows);
    out->values = values;
    out->missing = 0;
    for (size_t i = 0; i < rows; i++) {
        values[i] = isnan(given->values[i]) ? NAN : meanings[(size_t)given->values[i]];
        out->missing += isnan(values[i]) != 0;
    }
    return OK;
}

static status bind_values_as_levels(ctx *cx, const column *given, const column *wanted, size_t rows,
                                    arena *keep, column *out) {
    double *values = TRY_RAW(cx, keep, double, rows);
    char scratch[CELL_TEXT_SIZE];
    for (size_t i = 0; i < rows; i++)
        values[i] = isnan(given->values[i])
                        ? NAN
                        : level_named(&wanted->levels, column_text(given, given->values[i], scratch));
    out->values = values;
    return OK;
}

static status bind_column(ctx *cx, const column *given, const column *wanted, size_t rows, arena *keep,
                          column *out) {
    *out = *wanted;
    out->values = given->values;
    out->missing = given->missing;
    out->sparse = given->sparse;
    bool sparse = given->type == COLUMN_SPARSE || wanted->type == COLUMN_SPARSE;
    if (!sparse && given->type == COLUMN_CATEGORY)
        return bind_levels(cx, given, wanted, rows, keep, out);
    if (!sparse && wanted->type == COLUMN_CATEGORY)
        return bind_values_as_levels(cx, given, wanted, rows, keep, out);
    if (sparse && given->type == wanted->type)
        return sparse_align(cx, given, wanted, keep, &out->sparse);
    if (given->type != wanted->type && (sparse || given->missing < rows))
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

status inputs_bind(ctx *cx, const model_inputs *inputs, const table *data, arena *keep, table *out) {
    const table *schema = &inputs->schema;
    *out = (table){.rows = data->rows, .count = schema->count, .names = schema->names};
    out->columns = TRY_RAW(cx, keep, column, schema->count);
    for (size_t j = 0; j < schema->count; j++) {
        const column *given = inputs_source(inputs, data, j);
        if (!given)
            return fail_at(cx, "dataset", "The model needs the column \"%.80s\", which this dataset lacks.",
                           schema->columns[j].name);
        TRY(bind_column(cx, given, &schema->columns[j], data->rows, keep, &out->columns[j]));
    }
    return OK;
}

status inputs_persist(archive *ar, model_inputs *inputs) {
    TRY(table_persist_schema(ar, &inputs->schema));
    TRY(archive_array(ar, &inputs->ranges, inputs->schema.count));
    for (size_t j = 0; j < inputs->schema.count; j++) {
        const column *c = &inputs->schema.columns[j];
        double typical = inputs->ranges[j].typical;
        if (c->type == COLUMN_CATEGORY)
            TRY(archive_require(ar, isnan(typical) || (typical >= 0 && typical < c->levels.count),
                                "a typical level"));
    }
    return ar->loading ? index_levels(ar->cx, &inputs->schema, ar->keep) : OK;
}

static void write_member(buffer *out, const char *key, column c, double value) {
    c.values = &value;
    buffer_format(out, ",\"%s\":", key);
    column_write_json(out, &c, 0);
}

static void write_input(buffer *out, const column *c, input_range range) {
    buffer_text(out, "{\"name\":");
    json_write_text(out, span_of(c->name));
    buffer_format(out, ",\"type\":\"%s\",\"missing\":%zu", column_type_names[c->type], c->missing);
    if (c->type == COLUMN_SPARSE) {
        buffer_format(out, ",\"width\":%zu}", c->sparse.width);
        return;
    }
    write_member(out, "typical", *c, range.typical);
    if (c->type == COLUMN_CATEGORY) {
        buffer_text(out, ",\"levels\":[");
        for (size_t level = 0; level < c->levels.count; level++) {
            buffer_text(out, level ? "," : "");
            json_write_text(out, c->levels.texts[level]);
        }
        buffer_char(out, ']');
    } else {
        write_member(out, "min", *c, range.min);
        write_member(out, "max", *c, range.max);
    }
    buffer_char(out, '}');
}

status inputs_describe(ctx *cx, const model_inputs *inputs, cJSON *into) {
    BUFFER(list, cx);
    buffer_char(&list, '[');
    for (size_t j = 0; j < inputs->schema.count; j++) {
        buffer_text(&list, j ? "," : "");
        write_input(&list, &inputs->schema.columns[j], inputs->ranges[j]);
    }
    buffer_char(&list, ']');
    return json_set_raw(cx, into, "inputs", &list);
}
