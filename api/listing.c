#include "api/listing.h"

const param_spec list_params[] = {
    {WHOLE(list_query, limit, 100), .range = BETWEEN(1, 1000),
     .doc = "The most items to give. A page of large items has fewer."},
    {WHOLE(list_query, cursor, 0), .doc = "The previous page's \"next\"."},
    {TEXT(list_query, name), .doc = "Only those with this name."},
    {0},
};

const param_spec delete_params[] = {
    {FLAG(delete_query, all, false), .doc = "Delete every version of the name."},
    {0},
};

const param_spec retention_params[] = {
    {WHOLE(retention_query, keep_last, 0),
     .doc = "Then delete all but this many of the newest versions, sparing the promoted one, the one that "
            "a rollback returns to, shadows, and any that a job needs. 0 keeps all."},
    {0},
};

page requested_page(const exchange *ex) {
    const list_query *q = ex->query;
    return (page){.name = q->name, .before = (int64_t)q->cursor, .limit = q->limit};
}

void reply_next_cursor(exchange *ex, int64_t next) {
    if (next)
        buffer_format(&ex->reply, ",\"next\":\"%ld\"}", next);
    else
        buffer_text(&ex->reply, ",\"next\":null}");
}

status reply_with_page(exchange *ex, repository *c) {
    int64_t next;
    buffer_text(&ex->reply, "{\"items\":[");
    TRY(versions_write_page(&ex->cx, &c->versions, requested_page(ex), &ex->reply, &next));
    buffer_char(&ex->reply, ']');
    reply_next_cursor(ex, next);
    return OK;
}

status delete_named(exchange *ex, repository *c) {
    const delete_query *q = ex->query;
    return repository_delete(&ex->cx, c, ex->arguments[0], q->all);
}

static status open_subject(exchange *ex, repository *c, const entry **out) {
    if (!ex->subject)
        TRY(repository_open(&ex->cx, c, ex->arguments[0], &ex->memory, &ex->subject));
    *out = ex->subject;
    return OK;
}

status open_model(exchange *ex, const entry **out) {
    return open_subject(ex, &exchange_engine(ex)->models, out);
}

status open_dataset(exchange *ex, const entry **out) {
    return open_subject(ex, &exchange_engine(ex)->datasets, out);
}
