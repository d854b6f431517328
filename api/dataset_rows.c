/* GET /v1/datasets/{ref}/rows */
#include "api/listing.h"
#include "core/data/csv_write.h"

enum { DEFAULT_PAGE_ROWS = 100, MAX_PAGE_CELLS = 5000000 };

typedef struct {
    size_t offset;
    param_value limit;
} rows_query;

static const param_spec rows_params[] = {
    {WHOLE(rows_query, offset, 0), .doc = "How many rows to skip."},
    {MIXED(rows_query, limit, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(0),
     .doc = "The most rows to give. By default 100 as JSON, and all as CSV."},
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

typedef struct {
    const table *data;
    size_t next, end;
} export;

static status continue_export(exchange *ex) {
    export *e = ex->state;
    while (e->next < e->end && ex->reply.size < REPLY_PIECE)
        csv_write_row(&ex->reply, e->data, e->next++);
    return OK;
}

static status start_export(exchange *ex, const table *data, row_set rows) {
    export start = {data, rows.first, rows.first + rows.count};
    csv_write_header(&ex->reply, data);
    reply_csv_stream(ex, continue_export, TRY_COPY(&ex->cx, &ex->memory, export, &start, 1));
    return OK;
}

static status reply_with_rows(exchange *ex, const table *data, row_set rows) {
    if (rows.count * data->count > MAX_PAGE_CELLS)
        return fail_at(&ex->cx, "limit",
                       "A page holds at most %d cells. Ask for up to %zu rows, or for all of them with "
                       "\"Accept: text/csv\".",
                       MAX_PAGE_CELLS, MAX_PAGE_CELLS / data->count);
    buffer *out = &ex->reply;
    buffer_text(out, "{\"columns\":");
    table_write_names(out, data);
    buffer_text(out, ",\"rows\":[");
    for (size_t i = 0; i < rows.count; i++) {
        buffer_text(out, i ? "," : "");
        write_row(out, data, row_at(rows, i));
    }
    buffer_format(out, "],\"offset\":%zu,\"total\":%zu}", rows.first, data->rows);
    return OK;
}

static status dataset_rows(exchange *ex) {
    const rows_query *q = ex->query;
    const entry *dataset;
    TRY(open_dataset(ex, &dataset));
    const table *data = dataset->value;
    bool as_csv = exchange_wants_csv(ex);
    size_t usual = as_csv ? data->rows : MIN(DEFAULT_PAGE_ROWS, MAX_PAGE_CELLS / data->count);
    row_set rows = rows_slice(rows_all(data->rows), MIN(q->offset, data->rows),
                              (size_t)param_number_or(q->limit, (double)usual));
    return as_csv ? start_export(ex, data, rows) : reply_with_rows(ex, data, rows);
}

const endpoint dataset_rows_endpoint = {
    .summary = "A page of a dataset's rows or, on Accept: text/csv, all of them as a stream.",
    .handle = dataset_rows,
    QUERY(rows_query, rows_params)};
