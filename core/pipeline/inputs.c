#include "core/pipeline/inputs.h"

#include "core/base/json/json.h"
#include "core/data/table_codec.h"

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

static status prepare_for_reading(ctx *cx, model_inputs *inputs, arena *keep) {
    inputs->lookups = TRY_NEW(cx, keep, level_lookup, inputs->schema.count);
    for (size_t j = 0; j < inputs->schema.count; j++) {
        column *c = &inputs->schema.columns[j];
        /* Other libraries train on a data frame's booleans as numbers, and may not record the range. */
        c->takes_booleans =
            c->type == COLUMN_NUMBER && !(inputs->ranges[j].min < 0 || inputs->ranges[j].max > 1);
        if (c->type != COLUMN_CATEGORY)
            continue;
        TRY(dictionary_index_case(cx, &c->levels, keep));
        TRY(level_lookup_build(cx, &c->levels, keep, &inputs->lookups[j]));
    }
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
                       .zone = from->zone,
                       .is_text = from->is_text,
                       .missing = profiles[j].missing,
                       .sparse.width = from->sparse.width};
        TRY(arena_text(cx, keep, from->name, strlen(from->name), &to->name));
        out->ranges[j] = (input_range){profiles[j].min, profiles[j].max, profiles[j].mean};
        if (from->type == COLUMN_CATEGORY && !from->is_text)
            TRY(keep_seen_levels(cx, from, profiles[j].level_counts, keep, to, &out->ranges[j].typical));
    }
    TRY(file_form_copy(cx, &features->form, keep, &out->schema.form));
    TRY(prepare_for_reading(cx, out, keep));
    return table_index(cx, &out->schema, keep);
}

status inputs_persist(archive *ar, model_inputs *inputs) {
    TRY(table_persist_schema(ar, &inputs->schema));
    TRY(archive_array(ar, &inputs->ranges, inputs->schema.count));
    for (size_t j = 0; j < inputs->schema.count; j++) {
        column *c = &inputs->schema.columns[j];
        double typical = inputs->ranges[j].typical;
        if (c->type == COLUMN_CATEGORY && ar->format >= 2)
            TRY(archive_flag(ar, &c->is_text));
        TRY(archive_require(ar, !c->is_text || c->levels.count == 0, "a text column"));
        if (c->type == COLUMN_CATEGORY)
            TRY(archive_require(ar, isnan(typical) || (typical >= 0 && typical < c->levels.count),
                                "a typical level"));
    }
    return ar->loading ? prepare_for_reading(ar->cx, inputs, ar->keep) : OK;
}

static void write_member(buffer *out, const char *key, column c, double value) {
    c.values = &value;
    buffer_format(out, ",\"%s\":", key);
    column_write_json(out, &c, 0);
}

static void write_input(buffer *out, const column *c, input_range range) {
    buffer_text(out, "{\"name\":");
    json_write_text(out, span_of(c->name));
    buffer_format(out, ",\"type\":\"%s\",\"missing\":", column_type_names[c->type]);
    json_write_number(out, c->missing == GAPS_UNKNOWN ? NAN : (double)c->missing);
    if (c->type == COLUMN_SPARSE) {
        buffer_format(out, ",\"width\":%zu}", c->sparse.width);
        return;
    }
    if (c->is_text) {
        buffer_text(out, ",\"text\":true}");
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
