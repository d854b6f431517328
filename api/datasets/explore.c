/* Looking at a dataset's columns. */
#include "api/listing.h"
#include "core/base/pool.h"
#include "core/data/bins.h"
#include "core/data/correlation.h"
#include "core/data/summary.h"

enum { MAX_CORRELATED_COLUMNS = 3000 };

typedef struct {
    size_t bins, limit;
} column_query;

static const param_spec column_params[] = {
    {WHOLE(column_query, bins, 10), .range = BETWEEN(1, MAX_BINS), .doc = "How many bins the histogram has."},
    {WHOLE(column_query, limit, 10000), .doc = "The most levels to list in \"value_counts\"."},
    {0},
};

static status dataset_column(exchange *ex) {
    const column_query *q = ex->query;
    const entry *dataset;
    const column *c;
    TRY(open_dataset(ex, &dataset));
    const table *data = dataset->value;
    if (table_find(&ex->cx, data, ex->arguments[1], "", &c) != OK)
        return E_NOT_FOUND;
    return column_write_summary(&ex->cx, c, data->rows, (summary_options){q->bins, q->limit}, &ex->reply);
}

const endpoint dataset_column_endpoint = {
    .summary = "A column's counts, and its statistics and histogram or its commonest levels.",
    .handle = dataset_column,
    QUERY(column_query, column_params),
};

typedef struct {
    size_t limit, cursor, bins, levels;
} summary_query;

static const param_spec summary_params[] = {
    {WHOLE(summary_query, limit, 100), .range = BETWEEN(1, 1000), .doc = "The most columns to give."},
    {WHOLE(summary_query, cursor, 0), .doc = "The previous page's \"next\"."},
    {WHOLE(summary_query, bins, 10), .range = BETWEEN(1, 1000), .doc = "How many bins each histogram has."},
    {WHOLE(summary_query, levels, 20), .range = BETWEEN(0, 1000),
     .doc = "The most levels to list in each \"value_counts\"."},
    {0},
};

typedef struct {
    const column *columns;
    size_t rows;
    summary_options options;
    arena *keep;
    span *texts;
} summary_page;

static status summarise_column(ctx *cx, void *argument, size_t j) {
    const summary_page *shown = argument;
    BUFFER(text, cx);
    TRY(column_write_summary(cx, &shown->columns[j], shown->rows, shown->options, &text));
    shown->texts[j].size = text.size;
    return buffer_keep(cx, &text, shown->keep, (void **)&shown->texts[j].data);
}

static status dataset_summary(exchange *ex) {
    const summary_query *q = ex->query;
    SCRATCH(tmp, &ex->cx);
    const entry *dataset;
    TRY(open_dataset(ex, &dataset));
    const table *data = dataset->value;
    size_t first = MIN(q->cursor, data->count), count = MIN(q->limit, data->count - first);
    summary_page shown = {
        data->columns + first, data->rows, {q->bins, q->levels}, tmp, TRY_RAW(&ex->cx, tmp, span, count)};
    TRY(parallel_for(&ex->cx, count, summarise_column, &shown));
    buffer_format(&ex->reply, "{\"rows\":%zu,\"total\":%zu,\"columns\":[", data->rows, data->count);
    for (size_t j = 0; j < count; j++) {
        buffer_text(&ex->reply, j ? "," : "");
        buffer_add(&ex->reply, shown.texts[j].data, shown.texts[j].size);
    }
    buffer_char(&ex->reply, ']');
    reply_next_cursor(ex, first + count < data->count ? (int64_t)(first + count) : 0);
    return OK;
}

const endpoint dataset_summary_endpoint = {
    .summary = "Every column's counts and statistics, a page of columns at a time.",
    .handle = dataset_summary,
    QUERY(summary_query, summary_params),
};

typedef struct {
    const char *columns;
} correlations_query;

static const param_spec correlations_params[] = {
    {TEXT(correlations_query, columns),
     .doc = "Number or date columns, with commas between. By default every number column."},
    {0},
};

static status choose_named(ctx *cx, const table *data, const char *list, arena *keep, table *out) {
    bool *taken = TRY_NEW(cx, keep, bool, data->count);
    span piece;
    for (span rest = span_of(list); span_split(&rest, ',', &piece);) {
        const char *name;
        const column *c;
        piece = span_trim(piece);
        TRY(arena_text(cx, keep, piece.data, piece.size, &name));
        TRY(table_find(cx, data, name, "columns", &c));
        if (c->type != COLUMN_NUMBER && c->type != COLUMN_DATE)
            return fail_at(cx, "columns", "\"%.80s\" is a %s column, and only numbers and dates correlate.",
                           c->name, column_type_names[c->type]);
        if (!taken[c - data->columns])
            out->columns[out->count++] = *c;
        taken[c - data->columns] = true;
    }
    return OK;
}

static status choose_columns(ctx *cx, const table *data, const char *list, arena *keep, table *out) {
    *out = (table){.rows = data->rows, .columns = TRY_RAW(cx, keep, column, data->count)};
    if (list)
        TRY(choose_named(cx, data, list, keep, out));
    for (size_t j = 0; !list && j < data->count; j++)
        if (data->columns[j].type == COLUMN_NUMBER)
            out->columns[out->count++] = data->columns[j];
    if (out->count > MAX_CORRELATED_COLUMNS)
        return fail_at(cx, "columns",
                       "There are %zu number columns, and at most %d are correlated at once. Choose some "
                       "with ?columns=a,b.",
                       out->count, MAX_CORRELATED_COLUMNS);
    return OK;
}

static status dataset_correlations(exchange *ex) {
    const correlations_query *q = ex->query;
    ctx *cx = &ex->cx;
    SCRATCH(tmp, cx);
    const entry *dataset;
    table chosen;
    TRY(open_dataset(ex, &dataset));
    TRY(choose_columns(cx, dataset->value, q->columns, tmp, &chosen));
    double *matrix = TRY_RAW(cx, tmp, double, chosen.count * chosen.count);
    TRY(correlate_columns(cx, &chosen, matrix));
    buffer_text(&ex->reply, "{\"columns\":");
    table_write_names(&ex->reply, &chosen);
    buffer_text(&ex->reply, ",\"matrix\":[");
    for (size_t j = 0; j < chosen.count; j++) {
        buffer_text(&ex->reply, j ? "," : "");
        json_write_reals(&ex->reply, matrix + j * chosen.count, chosen.count);
    }
    buffer_text(&ex->reply, "]}");
    return OK;
}

const endpoint dataset_correlations_endpoint = {
    .summary = "Pearson correlations, each over the rows that have both values.",
    .handle = dataset_correlations,
    QUERY(correlations_query, correlations_params),
};
