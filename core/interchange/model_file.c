#include "core/interchange/model_file.h"

#include "core/interchange/lightgbm.h"
#include "core/interchange/xgboost.h"
#include "core/pipeline/model_import.h"

const param_spec model_file_params[] = {
    {TEXT(model_file_names, target),
     .doc = "For LightGBM and XGBoost: the column that the model predicts. Without it, a dataset that it is "
            "judged on must have just one column besides the features."},
    {TEXT(model_file_names, classes),
     .doc = "For LightGBM and XGBoost: the names of the classes 0, 1..., with commas between them."},
    {TEXT(model_file_names, features),
     .doc = "For LightGBM and XGBoost: names for the features, in their order, in place of the file's."},
    {0},
};

static span without_byte_order_mark(span text) {
    return span_starts(text, "\xEF\xBB\xBF") ? span_from(text, 3) : text;
}

static bool is_json(span text) {
    size_t at = 0;
    while (at < text.size && (uint8_t)text.data[at] <= ' ')
        at++;
    return at < text.size && (text.data[at] == '{' || text.data[at] == '[');
}

bool is_booster_file(span start) {
    static const char key[] = "\"learner\"";
    start = without_byte_order_mark(start);
    return is_lightgbm(start) || (is_json(start) && memmem(start.data, start.size, key, strlen(key)));
}

/* Reads the `count` names of a parameter. */
static status split_names(ctx *cx, const char *field, const char *text, size_t count, arena *keep,
                          span **out) {
    *out = TRY_RAW(cx, keep, span, count);
    size_t given = 0;
    for (span rest = span_of(text), name; span_split(&rest, ',', &name); given++) {
        if (!span_trim(name).size)
            return fail_at(cx, field, "\"%s\" has an empty name.", field);
        if (given < count)
            (*out)[given] = span_trim(name);
    }
    return given == count ? OK
                          : fail_at(cx, field, "The model has %zu %s, but \"%s\" names %zu.", count, field,
                                    field, given);
}

static status rename_features(ctx *cx, const char *given, arena *keep, booster *b) {
    span *names;
    TRY(split_names(cx, "features", given, b->feature_count, keep, &names));
    for (size_t j = 0; j < b->feature_count; j++)
        b->features[j].name = names[j];
    return OK;
}

static status name_classes(ctx *cx, const char *given, size_t count, arena *keep, output_format *format) {
    SCRATCH(tmp, cx);
    span *names = NULL;
    if (given)
        TRY(split_names(cx, "classes", given, count, tmp, &names));
    format->classes.numeric = count > 0;
    format->positive = count == 2;
    format->probabilities = count > 0;
    for (uint32_t k = 0, id; k < count; k++) {
        char scratch[NUMBER_TEXT_SIZE];
        span name = names ? names[k] : span_of(number_string(scratch, k));
        double number;
        format->classes.numeric &= number_read(name, &number) && span_is(name, NUMBER_TEXT(number));
        TRY(dictionary_add(cx, &format->classes.names, keep, name, &id));
        if (id != k)
            return fail_at(cx, "classes", "\"classes\" names \"%.*s\" twice.", SPAN_EXCERPT(name));
    }
    return OK;
}

static cJSON *describe_steps(const pipeline *p) {
    cJSON *steps = cJSON_CreateArray();
    for (const stage *s = p->steps.stages; s < p->steps.stages + p->steps.count; s++) {
        cJSON *item = json_append(steps, cJSON_CreateObject());
        json_set_text(item, "step", s->step->name);
        json_set(item, "params", cJSON_CreateObject());
        cJSON *columns = json_set(item, "columns", cJSON_CreateArray());
        for (size_t k = 0; k < s->chosen_count; k++)
            json_append(columns, cJSON_CreateString(p->inputs.schema.columns[s->chosen[k]].name));
    }
    return steps;
}

/* The members that a trained model's document has, as far as the file tells them. */
static status describe(ctx *cx, const booster *b, const char *target, arena *keep, model *m) {
    cJSON *summary, *request;
    TRY(json_keep(cx, keep, summary = cJSON_CreateObject()));
    TRY(json_keep(cx, keep, request = cJSON_CreateObject()));
    model_restate_facts(&m->pipeline, summary);
    json_set_text(json_set(summary, "params", cJSON_CreateObject()), "objective", b->objective);
    json_set_text(summary, "dataset", NULL);
    json_set_text(json_set(summary, "imported", cJSON_CreateObject()), "dataset", NULL);
    json_set_text(summary, "target", target);
    json_set_text(summary, "weights", NULL);
    json_set(summary, "steps", describe_steps(&m->pipeline));
    cJSON *split = json_set(summary, "split", cJSON_CreateObject());
    json_set_count(split, "train_rows", 0);
    json_set_count(split, "test_rows", 0);
    cJSON *metrics = json_set(summary, "metrics", cJSON_CreateObject());
    json_set(metrics, "train", cJSON_CreateNull());
    json_set(metrics, "test", cJSON_CreateNull());
    json_set(summary, "warnings", warnings_take(cx->warnings));
    json_set_number(summary, "fit_seconds", 0);
    m->summary = summary;
    m->request = request;
    return json_check_whole(cx);
}

static status read_booster(ctx *cx, span text, const model_file_names *names, arena *keep, model **out) {
    SCRATCH(tmp, cx);
    booster b;
    TRY(is_lightgbm(text) ? lightgbm_read(cx, text, tmp, &b) : xgboost_read(cx, text, tmp, &b));
    if (names->features)
        TRY(rename_features(cx, names->features, tmp, &b));
    model *m = *out = TRY_NEW(cx, keep, model, 1);
    pipeline *p = &m->pipeline;
    TRY(name_classes(cx, names->classes, b.classes, keep, &p->format));
    TRY(booster_to_pipeline(cx, &b, keep, p));
    if (names->target && dictionary_find(&p->inputs.schema.names, span_of(names->target)) != NOT_FOUND)
        return fail_at(cx, "target", "\"%.80s\" is one of the model's features, so it cannot be its target.",
                       names->target);
    m->held_out.format = &p->format;
    return describe(cx, &b, names->target, keep, m);
}

/* Files that people take for a model, by how they start. */
static status refuse_lookalike(ctx *cx, span bytes) {
    if (span_starts(bytes, "{L") || span_starts(bytes, "binf"))
        return fail(
            cx, E_INVALID,
            "XGBoost's binary formats, such as UBJSON, are not supported. Save the model under a name "
            "that ends in .json.");
    if (span_starts(bytes, "\x80"))
        return fail(cx, E_INVALID,
                    "A Python pickle is not supported. From LightGBM or XGBoost, send the file that "
                    "save_model writes.");
    return OK;
}

status model_file_read(ctx *cx, span bytes, const model_file_names *names, arena *keep, model **out) {
    TRY(refuse_lookalike(cx, bytes));
    span text = without_byte_order_mark(bytes);
    if (is_lightgbm(text) || is_json(text)) {
        WARNINGS(warnings);
        ctx reading = *cx;
        reading.warnings = &warnings;
        return ctx_adopt(cx, &reading, read_booster(&reading, text, names, keep, out));
    }
    TRY(model_import(cx, bytes, keep, out));
    const char *needless = names->target     ? "target"
                           : names->classes  ? "classes"
                           : names->features ? "features"
                                             : NULL;
    return needless
               ? fail_at(cx, needless, "A fitd model has its own \"%s\". Leave the parameter out.", needless)
               : OK;
}
