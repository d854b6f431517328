#include "core/monitor/drift_report.h"

#include <stdlib.h>

#include "core/base/json/json.h"

enum { MOST_UNSEEN_NAMED = 10 };

static const char *const measure_names[] = {"value", "level", "norm", "length"};

static void write_histogram(buffer *out, const char *key, const drift_bins *b, const uint64_t *counts) {
    const uint64_t *slots = counts + b->offset;
    uint64_t rows = slots[SLOT_MISSING] + slots[SLOT_UNSEEN];
    buffer_format(out, ",\"%s\":{\"counts\":[", key);
    for (size_t k = 0; k < b->count; k++) {
        buffer_format(out, "%s%lu", k ? "," : "", slots[SLOT_FIRST_BIN + k]);
        rows += slots[SLOT_FIRST_BIN + k];
    }
    buffer_format(out, "],\"missing\":%lu,\"unseen\":%lu,\"rows\":%lu}", slots[SLOT_MISSING],
                  slots[SLOT_UNSEEN], rows);
}

/* A shared bin is named by its first level and the number of others. */
static void write_levels(buffer *out, const drift_bins *b) {
    size_t sizes[UINT8_MAX + 1] = {0}, firsts[UINT8_MAX + 1] = {0};
    for (size_t level = b->levels.count; level--;) {
        sizes[b->level_bins[level]]++;
        firsts[b->level_bins[level]] = level;
    }
    buffer_text(out, ",\"levels\":[");
    for (size_t k = 0; k < b->count; k++) {
        buffer_text(out, k ? "," : "");
        json_write_text(out, b->levels.texts[firsts[k]]);
    }
    buffer_text(out, "],\"levels_in_bin\":[");
    for (size_t k = 0; k < b->count; k++)
        buffer_format(out, "%s%zu", k ? "," : "", sizes[k]);
    buffer_char(out, ']');
}

/* The members that an input and the prediction share. */
static void write_comparison(buffer *out, const drift_report *r, size_t j, drift_verdict v) {
    const drift_bins *b = &r->reference->bins[j];
    buffer_text(out, "\"distance\":");
    json_write_number(out, v.distance);
    buffer_text(out, ",\"p_value\":");
    json_write_number(out, v.p_value);
    buffer_format(out, ",\"drifted\":%s", v.drifted ? "true" : "false");
    if (r->verdicts_only)
        return;
    buffer_format(out, ",\"measure\":\"%s\"", measure_names[b->measure]);
    if (b->measure == MEASURE_LEVEL) {
        write_levels(out, b);
    } else {
        buffer_text(out, ",\"edges\":");
        double edges[DRIFT_EDGES];
        for (size_t k = 0; k < DRIFT_EDGES; k++)
            edges[k] = b->edges[k];
        json_write_reals(out, edges, b->count - 1);
    }
    write_histogram(out, "training", b, r->reference->counts);
    write_histogram(out, "current", b, r->current.counts);
}

static void write_unseen_levels(buffer *out, const column *given, const column *bound, size_t rows) {
    double named[MOST_UNSEEN_NAMED];
    size_t count = 0;
    buffer_text(out, ",\"unseen_levels\":[");
    for (size_t i = 0; i < rows && count < MOST_UNSEEN_NAMED; i++) {
        bool is_new = bound->values[i] == UNSEEN_LEVEL;
        for (size_t k = 0; is_new && k < count; k++)
            is_new = named[k] != given->values[i];
        if (!is_new)
            continue;
        char scratch[CELL_TEXT_SIZE];
        buffer_text(out, count ? "," : "");
        json_write_text(out, column_text(given, named[count++] = given->values[i], scratch));
    }
    buffer_char(out, ']');
}

typedef struct {
    size_t input;
    drift_verdict verdict;
} ranked_input;

static int worst_first(const void *left, const void *right) {
    const ranked_input *a = left, *b = right;
    if (a->verdict.drifted != b->verdict.drifted)
        return b->verdict.drifted - a->verdict.drifted;
    int order = (a->verdict.distance < b->verdict.distance) - (a->verdict.distance > b->verdict.distance);
    return order ? order : (a->input > b->input) - (a->input < b->input);
}

static void write_input(buffer *out, const drift_report *r, ranked_input ranked) {
    size_t j = ranked.input;
    const column *c = &r->inputs->schema.columns[j];
    buffer_text(out, "{\"name\":");
    json_write_text(out, span_of(c->name));
    buffer_format(out, ",\"type\":\"%s\",", column_type_names[c->type]);
    write_comparison(out, r, j, ranked.verdict);
    if (r->given && r->reference->bins[j].measure == MEASURE_LEVEL)
        write_unseen_levels(out, inputs_source(r->inputs, r->given, j), &r->bound->columns[j],
                            r->given->rows);
    buffer_char(out, '}');
}

/* Many models are surer of rows that they learnt from. Where either side holds such rows, that alone moves
 * the predictions, so the move counts only if an input has drifted too. */
static status describe_prediction(ctx *cx, const drift_report *r, bool any_input_drifted, cJSON *into) {
    size_t j = r->inputs->schema.count;
    drift_verdict v = drift_compare(r->reference, &r->current, j);
    if (r->holds_training_rows || r->reference->predictions_in_sample)
        v.drifted &= any_input_drifted;
    BUFFER(text, cx);
    buffer_char(&text, '{');
    write_comparison(&text, r, j, v);
    buffer_char(&text, '}');
    return json_set_raw(cx, into, "prediction", &text);
}

status drift_describe(ctx *cx, const drift_report *r, cJSON *into) {
    SCRATCH(tmp, cx);
    const table *schema = &r->inputs->schema;
    ranked_input *ranked = TRY_RAW(cx, tmp, ranked_input, schema->count);
    for (size_t j = 0; j < schema->count; j++)
        ranked[j] = (ranked_input){j, drift_compare(r->reference, &r->current, j)};
    qsort(ranked, schema->count, sizeof *ranked, worst_first);
    json_set_count(into, "rows", r->current.rows);
    cJSON *drifted = json_set(into, "drifted", cJSON_CreateArray());
    BUFFER(list, cx);
    for (size_t i = 0; i < schema->count; i++) {
        buffer_char(&list, i ? ',' : '[');
        write_input(&list, r, ranked[i]);
        if (ranked[i].verdict.drifted)
            json_append(drifted, cJSON_CreateString(schema->columns[ranked[i].input].name));
    }
    buffer_char(&list, ']');
    TRY(json_set_raw(cx, into, "features", &list));
    return describe_prediction(cx, r, ranked[0].verdict.drifted, into);
}
