/* Finding and running the handler for a request. */
#pragma once

#include "api/exchange.h"

typedef enum {
    BODY_NONE,
    BODY_DOCUMENT, /* a small JSON object */
    BODY_BULK,     /* rows or a file, up to --max-upload */
} body_kind;

typedef struct {
    const char *summary;
    handler handle; /* runs on a pool thread (see admission.h), where it may block and use the store */
    unsigned code;  /* of success; 200 if unset */
    const param_spec *query;
    size_t query_size;
    body_kind body;
    const param_spec *body_params; /* the keys of a BODY_DOCUMENT */
    bool is_brief;                 /* it needs the store but little work, so the lookup pool runs it */
    /* Optional: whether this request is sure to be brief and to need no store. It is then handled
     * on the HTTP thread. */
    bool (*is_quick)(exchange *);
} endpoint;

#define QUERY(type, table) .query = (table), .query_size = sizeof(type)

typedef struct route {
    const char *method, *path;
    scope scope;
    const endpoint *endpoint;
    const char *name; /* NULL for a route that is not in the table */
} route;

#define ROUTE(method, path, scope, name) extern const endpoint name##_endpoint;
#include "api/routes.def"
#undef ROUTE

extern const route routes[];
extern const size_t route_count;

/* Needs only the head of the request: finds the route, and checks the scope and the query. */
status api_route(exchange *);

/* The most that the routed request's body may hold, and the refusal for one that holds more. */
size_t api_body_limit(const exchange *);
status api_refuse_body(exchange *);

/* Makes the reply if that is quick, and says whether it did. */
bool api_answer_now(exchange *);

/* After api_answer_now has declined: makes the reply on another thread, and then calls `finished`. */
void api_answer_later(exchange *);

bool always_quick(exchange *);
