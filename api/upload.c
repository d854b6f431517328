/* POST /v1/datasets */
#include "api/datasets.h"
#include "core/data/read/columns.h"
#include "core/data/read/csv.h"
#include "core/data/read/libsvm.h"
#include "core/data/read/sparse_cells.h"

typedef struct {
    const char *name;
    int format;
    retention_query retention;
} upload_query;

static const param_spec upload_params[] = {
    {TEXT(upload_query, name), .doc = "The dataset's name. Without one, fitd makes one up."},
    {CHOICE(upload_query, format, 0), .words = WORDS("csv", "libsvm"), .doc = "The body's format."},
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
    if (q->format) {
        arena *keep = &stored.entry->memory;
        table label = {.count = 1, .columns = &(column){.name = "label"}}, labels;
        TRY(table_index(cx, &label, keep));
        TRY(libsvm_open(cx, ex->body, &ex->memory, &source));
        TRY(columns_read(cx, &source, &label, keep, &labels));
        *data = (table){.rows = source.rows, .count = 2, .columns = TRY_NEW(cx, keep, column, 2)};
        data->columns[0] = labels.columns[0];
        data->columns[1].name = "features";
        TRY(sparse_read(cx, &source, 1, NULL, keep, &data->columns[1]));
        TRY(table_index(cx, data, keep));
        return publish_dataset(ex, &stored, q->name, q->retention.keep_last);
    }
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
