/* How models and datasets are saved as records and loaded again. */
#include "core/catalog/repository.h"
#include "core/data/table_parts.h"
#include "core/pipeline/model.h"

static status save_model(ctx *cx, const void *value, const record_io *io) {
    BUFFER(bytes, cx);
    TRY(model_save(cx, value, &bytes));
    return io->put(cx, io->context, 0, buffer_span(&bytes));
}

static status load_model(ctx *cx, const record_io *io, size_t count, arena *keep, const void **value) {
    BUFFER(bytes, cx);
    model *loaded;
    TRY(io->get(cx, io->context, 0, &bytes));
    TRY(model_load(cx, buffer_span(&bytes), keep, &loaded));
    *value = loaded;
    return OK;
}

static status save_dataset(ctx *cx, const void *value, const record_io *io) {
    return table_save(cx, value, io);
}

static status load_dataset(ctx *cx, const record_io *parts, size_t count, arena *keep, const void **value) {
    table *loaded = TRY_NEW(cx, keep, table, 1);
    *value = loaded;
    return table_load_parts(cx, parts, count, keep, loaded);
}

const repository_kind model_repository = {
    .noun = "model", .promotes = true, .save = save_model, .load = load_model};
const repository_kind dataset_repository = {.noun = "dataset", .save = save_dataset, .load = load_dataset};
