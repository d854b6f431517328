/* POST /v1/datasets */
#include "api/datasets.h"
#include "core/data/read/columns.h"
#include "core/data/read/csv.h"

typedef struct {
    const char *name;
    retention_query retention;
} upload_query;

static const param_spec upload_params[] = {
    {TEXT(upload_query, name), .doc = "The dataset's name. Without one, fitd makes one up."},
    {GROUP(upload_query, retention, retention_params)},
    {0},
};

static status upload(exchange *ex) {
    ctx *cx = &ex->cx;
    const upload_query *q = ex->query;
    TRY(name_check(cx, q->name));
    TRY_DRAFT(stored, cx, &exchange_engine(ex)->datasets);
    table *data = TRY_NEW(cx, &stored.entry->memory, table, 1);
    stored.entry->value = data;
    row_source source;
    TRY(csv_open(cx, ex->body, &ex->memory, &source));
    TRY(columns_infer(cx, &source, &stored.entry->memory, data));
    return publish_dataset(ex, &stored, q->name, q->retention.keep_last);
}

const endpoint upload_dataset_endpoint = {
    .summary = "Upload a table as a new version of a dataset.",
    .handle = upload,
    .code = 201,
    QUERY(upload_query, upload_params),
    .body = BODY_BULK,
};
