/* The listening socket. */
#pragma once

#include "core/base/ctx.h"

/* Opens "HOST:PORT". Unless `guarded`, by a token, it refuses any address but loopback. */
status listener_open(ctx *, const char *address, bool guarded, int *out);

/* Where it ended up, which matters for port 0. */
void listener_describe(int listener, char *out, size_t size);
