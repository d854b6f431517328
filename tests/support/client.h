/* Talking to a daemon, through libcurl. Replies are kept in test_memory. */
#pragma once

#include "tests/support/daemon.h"

typedef struct {
    long code;
    const char *headers;
    span body; /* a NUL follows it */
} response;

/* A `body` with NULL data sends none. `headers` may be NULL. The reply must fit the OpenAPI document. */
response send_request(fitd *, const char *method, const char *path, span body, const char *const *headers);

/* NULL if the response has no such header. */
const char *header_of(response, const char *name);

/* Checks the status, and gives the JSON, or NULL for an empty reply. `body` may be NULL; each ' in it becomes
 * ". */
const cJSON *ask(fitd *, long code, const char *method, const char *path, const char *body);

const cJSON *get(fitd *, const char *path);

/* `query` is such as "name=iris", and `contents` are sent as they are. */
const cJSON *upload(fitd *, const char *query, span contents);

/* Uploads one of core/data/samples under its own name. */
const cJSON *upload_sample(fitd *, const char *name);

/* Posts a job, waits for it to succeed, and gives its result. */
const cJSON *run_job(fitd *, const char *path, const char *request);
const cJSON *train(fitd *, const char *request);

/* libcurl's write callback; `into` is a buffer. */
size_t collect_reply(char *bytes, size_t size, size_t count, void *into);

/* A raw connection, for what no client library would send. */
int connect_to(const fitd *);

/* A new connection on which `text` has been sent. */
int begin_raw(const fitd *, const char *text);
void send_more(int connection, const char *text);

/* All that comes back before the daemon closes the connection. */
const char *finish_raw(int connection);

/* begin_raw, then finish_raw. */
const char *send_raw(const fitd *, const char *text);
