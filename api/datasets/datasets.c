/* Storing, listing and deleting datasets. */
#include "api/datasets/datasets.h"

#include "api/idempotency.h"

enum { COLUMN_JSON_BYTES = 512 };

status dataset_publication(exchange *ex, const staged_version *d, const char *name, size_t keep_last,
                           publication *out) {
    const table *data = d->entry->value;
    cJSON *summary = cJSON_CreateObject();
    TRY(json_keep(&ex->cx, &ex->memory, summary));
    json_set_count(summary, "rows", data->rows);
    /* JSON is never refused, so the room for a wide table's is asked for first. */
    size_t room = data->count * COLUMN_JSON_BYTES;
    if (!budget_take(ex->cx.budget, room))
        return fail_out_of_memory(&ex->cx, room);
    json_set(summary, "columns", table_describe_columns(data));
    budget_give(ex->cx.budget, room);
    json_set(summary, "warnings", warnings_take(&ex->warnings));
    *out = (publication){.name = name, .summary = summary, .keep_last = keep_last};
    return OK;
}

status reply_with_dataset(exchange *ex, const staged_version *d, const publication *p) {
    JSON_OWNED *document = version_to_json(&d->repository->versions, &d->entry->info);
    BUFFER(summary, &ex->cx);
    json_write(&summary, p->summary);
    json_write_joined(&ex->reply, document, buffer_span(&summary));
    return buffer_status(&ex->cx, &summary);
}

status publish_dataset(exchange *ex, staged_version *d, const char *name, size_t keep_last) {
    publication p = {0};
    TRY(dataset_publication(ex, d, name, keep_last, &p));
    TRY(staging_write(&ex->cx, d));
    /* The reply gets its memory first: once the dataset is published, a shortage cannot be retried. */
    BUFFER(summary, &ex->cx);
    TRY(json_write_whole(&ex->cx, p.summary, &summary));
    if (!buffer_room(&ex->reply, summary.size + KIB))
        return buffer_status(&ex->cx, &ex->reply);
    TRY(publish_once(ex, d, &p, 1));
    JSON_OWNED *document = version_to_json(&d->repository->versions, &d->entry->info);
    json_write_joined(&ex->reply, document, buffer_span(&summary));
    return OK;
}

static status list_datasets(exchange *ex) {
    return reply_with_page(ex, &exchange_engine(ex)->datasets);
}

const endpoint list_datasets_endpoint = {.summary = "List datasets, newest first.",
                                         .handle = list_datasets,
                                         .is_brief = true,
                                         QUERY(list_query, list_params)};

static status get_dataset(exchange *ex) {
    repository *datasets = &exchange_engine(ex)->datasets;
    version_info info;
    TRY(repository_resolve(&ex->cx, datasets, ex->arguments[0], &info));
    return versions_write_document(&ex->cx, &datasets->versions, info.key, &ex->reply);
}

const endpoint get_dataset_endpoint = {
    .summary = "A dataset's size, columns and warnings.", .handle = get_dataset, .is_brief = true};

static status delete_dataset(exchange *ex) {
    return delete_named(ex, &exchange_engine(ex)->datasets);
}

const endpoint delete_dataset_endpoint = {
    .summary = "Delete a dataset. Models trained on it go on working.",
    .handle = delete_dataset,
    .code = 204,
    QUERY(delete_query, delete_params),
};
