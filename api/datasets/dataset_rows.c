/* GET /v1/datasets/{ref}/rows */
#include "api/listing.h"
#include "core/base/pool.h"
#include "core/io/csv/csv_write.h"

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

/* Printing numbers is slow, so each round of an export is shared out in slices. */
enum { SLICES = 16 };

typedef struct {
    const table *data;
    row_set all, left;
    size_t slice_rows;
    buffer slices[SLICES];
} export;

static status write_slice(ctx *cx, void *argument, size_t k) {
    export *e = argument;
    row_set rows = rows_slice(e->left, k * e->slice_rows, e->slice_rows);
    buffer text = e->slices[k]; /* a copy, since neighbours share a cache line */
    text.size = 0;
    bool has_last = k * e->slice_rows + rows.count == e->left.count;
    for (size_t i = 0; i + has_last < rows.count; i++)
        csv_write_row(&text, e->data, row_at(rows, i));
    if (has_last)
        csv_write_last_row(&text, e->data, e->all);
    e->slices[k] = text;
    return buffer_status(cx, &text);
}

static status continue_export(exchange *ex) {
    export *e = ex->state;
    size_t rows = MIN(e->left.count, SLICES * e->slice_rows), slices = divide_up(rows, e->slice_rows);
    ctx helped = {.budget = ex->cx.budget, .pool = exchange_engine(ex)->request_pool};
    TRY(parallel_for(&helped, slices, write_slice, e));
    for (size_t k = 0; k < slices; k++)
        buffer_add(&ex->reply, e->slices[k].data, e->slices[k].size);
    e->left = rows_slice(e->left, rows, SIZE_MAX);
    /* Slices grow gradually to about half a piece, since a row's length is known only once it is written. */
    e->slice_rows = clamp_size(rows * (REPLY_PIECE / 2) / MAX(ex->reply.size, 1), 1, 2 * e->slice_rows);
    return OK;
}

static void free_export(void *argument) {
    export *e = argument;
    for (size_t k = 0; k < SLICES; k++)
        buffer_free(&e->slices[k]);
}

static status start_export(exchange *ex, const table *data, row_set rows) {
    export *e = TRY_NEW(&ex->cx, &ex->memory, export, 1);
    *e = (export){data, rows, rows, .slice_rows = 1};
    for (size_t k = 0; k < SLICES; k++)
        e->slices[k].budget = ex->cx.budget;
    TRY(arena_defer(&ex->cx, &ex->memory, free_export, e));
    csv_write_header(&ex->reply, data);
    reply_csv_stream(ex, continue_export, e);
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
