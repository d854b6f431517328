#include "core/pipeline/model.h"

#include "core/pipeline/intervals.h"
#include "core/pipeline/sources.h"

static status persist_outcomes(archive *ar, outcomes *o, const output_format *format) {
    size_t width = output_width(format);
    if (ar->loading)
        o->format = format;
    TRY(archive_size(ar, &o->count, MAX_ROWS));
    TRY(archive_array(ar, &o->actual, o->count));
    TRY(archive_array(ar, &o->outputs, o->count * width));
    bool sound = true;
    for (size_t i = 0; ar->loading && i < o->count; i++)
        sound &= output_is_class(format) ? o->actual[i] >= 0 && o->actual[i] < (double)width
                                         : isfinite(o->actual[i]) != 0;
    for (size_t i = 0; ar->loading && i < o->count * width; i++)
        sound &= isfinite(o->outputs[i]) != 0;
    return archive_require(ar, sound, "a held-out score");
}

static status persist_weights(archive *ar, const double **weights, size_t count) {
    bool present = *weights, sound = true;
    TRY(archive_flag(ar, &present));
    if (present)
        TRY(archive_array(ar, weights, count));
    for (size_t i = 0; ar->loading && present && i < count; i++)
        sound &= (*weights)[i] > 0 && isfinite((*weights)[i]);
    return archive_require(ar, sound, "a row's weight");
}

/* Format 1 wrote true and false in the summary as text. */
static void retype_labels(cJSON *summary, const output_format *format) {
    cJSON *guess = json_get(json_get(summary, "metrics"), "guess");
    uint32_t guessed = labels_find_json(&format->classes, json_get(guess, "prediction"));
    if (guessed != NOT_FOUND)
        json_set(guess, "prediction", label_to_json(&format->classes, guessed));
    format_describe(format, summary);
}

static status persist(archive *ar, void *thing) {
    model *m = thing;
    TRY(archive_json(ar, &m->summary));
    TRY(archive_json(ar, &m->request));
    TRY(archive_require(ar, cJSON_IsObject(m->summary) && cJSON_IsObject(m->request), "a document"));
    TRY(pipeline_persist(ar, &m->pipeline));
    if (ar->format < 2 && labels_are_boolean(&m->pipeline.format.classes))
        retype_labels((cJSON *)m->summary, &m->pipeline.format);
    if (ar->format >= 2)
        TRY(split_record_persist(ar, &m->split));
    TRY(persist_outcomes(ar, &m->held_out, &m->pipeline.format));
    if (ar->format < 2)
        return OK;
    TRY(drift_reference_persist(ar, &m->pipeline, &m->drift));
    TRY(persist_weights(ar, &m->held_out_weights, m->held_out.count));
    TRY(persist_outcomes(ar, &m->out_of_fold, &m->pipeline.format));
    return persist_weights(ar, &m->out_of_fold.weights, m->out_of_fold.count);
}

static const archive_kind model_kind = {"FITDMODL", MODEL_FORMAT, "model", persist};

status model_finish(ctx *cx, arena *keep, model *m) {
    m->scale_warning = sources_scale_warning(m->summary);
    return intervals_reserve(cx, keep, m);
}

status model_save(ctx *cx, const model *m, buffer *out) {
    return archive_save(cx, &model_kind, m, out);
}

status model_load(ctx *cx, span bytes, arena *keep, model **out) {
    *out = TRY_NEW(cx, keep, model, 1);
    TRY(archive_load(cx, &model_kind, bytes, keep, *out));
    return model_finish(cx, keep, *out);
}

status model_describe(ctx *cx, const model *m, cJSON *document) {
    json_merge(document, cJSON_Duplicate(m->summary, true));
    return pipeline_describe(cx, &m->pipeline, json_set(document, "fitted", cJSON_CreateObject()));
}

void format_describe(const output_format *format, cJSON *into) {
    json_set(into, "classes",
             output_is_class(format) ? labels_to_json(&format->classes) : cJSON_CreateNull());
    json_set(into, "positive",
             output_is_binary(format) ? label_to_json(&format->classes, format->positive)
                                      : cJSON_CreateNull());
}
