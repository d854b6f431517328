/* Exporting and importing models. */
#include "api/idempotency.h"
#include "api/listing.h"
#include "api/models/models.h"
#include "api/version.h"
#include "core/interchange/model_file.h"
#include "core/interchange/onnx/export.h"
#include "core/pipeline/compatibility.h"

enum { FORMAT_FITD, FORMAT_ONNX };

typedef struct {
    int format;
} export_query;

static const param_spec export_params[] = {
    {CHOICE(export_query, format, FORMAT_FITD), .words = WORDS("fitd", "onnx"),
     .doc = "fitd's own checksummed file, which can be imported again, or the whole pipeline as ONNX."},
    {0},
};

static status export_model(exchange *ex) {
    int format = ((const export_query *)ex->query)->format;
    const entry *loaded;
    const char *disposition;
    TRY(open_model(ex, &loaded));
    const model *m = loaded->value;
    TRY(format == FORMAT_ONNX ? onnx_export(&ex->cx, &m->pipeline, loaded->info.id, fitd_version, &ex->reply)
                              : model_save(&ex->cx, m, &ex->reply));
    TRY(arena_format(&ex->cx, &ex->memory, &disposition, "attachment; filename=\"%s.%s\"", loaded->info.id,
                     export_params[0].words[format]));
    reply_header(ex, "Content-Disposition", disposition);
    ex->content_type = "application/octet-stream";
    return OK;
}

const endpoint export_model_endpoint = {
    .summary = "The model as one self-contained file.",
    .handle = export_model,
    QUERY(export_query, export_params),
};

typedef struct {
    const char *name;
    param_value promote;
    bool force;
    model_file_names names;
    retention_query retention;
} import_query;

static const param_spec import_params[] = {
    {TEXT(import_query, name), .doc = "The model's name. Without one, fitd makes one up."},
    {PROMOTE_PARAM(import_query)},
    {FLAG(import_query, force, false), .doc = "With promote=true, the same as promote=force."},
    {GROUP(import_query, names, model_file_params)},
    {GROUP(import_query, retention, retention_params)},
    {0},
};

static status import_model(exchange *ex) {
    ctx *cx = &ex->cx;
    const import_query *q = ex->query;
    repository *models = &exchange_engine(ex)->models;
    TRY(name_check(cx, q->name));
    TRY_STAGE(stored, cx, models);
    model *m;
    status read = model_file_read(cx, ex->body, &q->names, &stored.entry->memory, &m);
    if (read == E_DAMAGED)
        return fail(cx, E_DAMAGED, "%s Send the file unchanged, as with curl --data-binary @FILE.",
                    cx->error.message);
    TRY(read);
    stored.entry->value = m;
    /* Described first: a model that cannot be is not stored. */
    JSON_OWNED *description = cJSON_CreateObject();
    TRY(model_describe(cx, m, description));
    TRY(staging_write(cx, &stored));
    bool promote = promote_is_checked(q->promote) || promote_is_forced(q->promote);
    promotion record = {"import", ex->caller->owner, promote && (q->force || promote_is_forced(q->promote))};
    TRY(publish_once(ex, &stored,
                     &(publication){q->name, m->summary, promote, record, q->retention.keep_last}, 1));
    return reply_with_description(ex, &stored.entry->info, json_move(&description));
}

const endpoint import_model_endpoint = {
    .summary = "Store an exported file, LightGBM's text model or XGBoost's JSON model as a new version.",
    .handle = import_model,
    .code = 201,
    QUERY(import_query, import_params),
    .body = BODY_BULK,
};
