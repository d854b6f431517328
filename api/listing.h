/* What the routes of models, datasets and jobs have in common. */
#pragma once

#include "api/routes.h"

typedef struct {
    size_t limit, cursor;
    const char *name;
} list_query;

typedef struct {
    bool all;
} delete_query;

typedef struct {
    size_t keep_last;
} retention_query;

extern const param_spec list_params[], delete_params[], retention_params[];

page requested_page(const exchange *);

/* Ends {"items": [...] with its "next" cursor. */
void reply_next_cursor(exchange *, int64_t next);

status reply_with_page(exchange *, repository *);
status delete_named(exchange *, repository *);

/* The model or dataset that the path names. It stays valid until the reply has been sent. */
status open_model(exchange *, const entry **out);
status open_dataset(exchange *, const entry **out);
