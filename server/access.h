/* Who is asking, and whether a browser is being made to ask for someone else. */
#pragma once

#include "api/exchange.h"

typedef struct {
    const char *token; /* NULL leaves the daemon open, to this machine only */
} access_policy;

/* Sets the scope that the request is granted, or refuses it outright. */
status access_check(const access_policy *, exchange *);
