/* Analyses without a daemon. A request has ' for ", and needs no "dataset". */
#pragma once

#include "tests/support/fitting.h"

/* The result is as a client would parse it, with a search's "model". It is kept in test_memory. */
status try_analyse(ctx *, const table *, const char *request, const cJSON **result);
const cJSON *analyse(const table *, const char *request);

/* The request is refused before it would be queued, at `field`, with `text` in the message. */
void assert_refused(const table *, const char *request, const char *field, const char *text);
