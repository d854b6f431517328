/* GET /v1/datasets/{ref}/rows */
#include "api/listing.h"

enum { MAX_PAGE_CELLS = 5000000 };

typedef struct {
    size_t offset, limit;
} rows_query;

static const param_spec rows_params[] = {
    {WHOLE(rows_query, offset, 0), .doc = "How many rows to skip."},
    {WHOLE(rows_query, limit, 100), .range = BETWEEN(0, 100000), .doc = "The most rows to give."},
    {0},
};

static void write_row(buffer *out, const table *data, size_t row) {
    buffer_char(out, '[');
    for (size_t j = 0; j < data->count; j++) {
        buffer_text(out, j ? "," : "");
        column_write_json(out, &data->columns[j], row);
    }
    buffer_char(out, ']');
}

static status dataset_rows(exchange *ex) {
    const rows_query *q = ex->query;
    const entry *dataset;
    TRY(open_dataset(ex, &dataset));
    const table *data = dataset->value;
    row_set rows = rows_slice(rows_all(data->rows), MIN(q->offset, data->rows), q->limit);
    if (rows.count * data->count > MAX_PAGE_CELLS)
        return fail_at(&ex->cx, "limit", "A page holds at most %d cells; ask for up to %zu rows.",
                       MAX_PAGE_CELLS, MAX_PAGE_CELLS / data->count);
    buffer *out = &ex->reply;
    buffer_text(out, "{\"columns\":[");
    for (size_t j = 0; j < data->count; j++) {
        buffer_text(out, j ? "," : "");
        json_write_text(out, span_of(data->columns[j].name));
    }
    buffer_text(out, "],\"rows\":[");
    for (size_t i = 0; i < rows.count; i++) {
        buffer_text(out, i ? "," : "");
        write_row(out, data, row_at(rows, i));
    }
    buffer_format(out, "],\"offset\":%zu,\"total\":%zu}", rows.first, data->rows);
    return OK;
}

const endpoint dataset_rows_endpoint = {
    .summary = "A page of a dataset's rows.", .handle = dataset_rows, QUERY(rows_query, rows_params)};
