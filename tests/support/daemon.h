/* The real binary on a loopback port, with a data folder of its own. */
#pragma once

#include <sys/types.h>

#include "tests/support/test.h"

/* A NULL-terminated list of strings. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *folder, *log_path;
    const char *const *flags, *const *environment; /* both may be NULL */
    const char *token;                             /* sent with each request, if set */
    const char *url;                               /* "http://127.0.0.1:PORT" */
    int port;
    pid_t pid; /* 0 while it is not running */
    void *client;
} fitd;

/* Makes one without starting it. When the test ends it is stopped, and must then exit cleanly. */
fitd *fitd_make(const char *const *flags);

/* Starts it, or starts it again on the same folder. False if it exits instead of listening. */
bool fitd_launch(fitd *);

/* The same without waiting for it to listen. */
void fitd_spawn(fitd *);

/* fitd_make, then fitd_launch. */
fitd *fitd_start(const char *const *flags);

void fitd_stop(fitd *);
void fitd_kill(fitd *);

/* All that it has written to standard output and standard error since it was last launched. */
const char *fitd_log(const fitd *);
