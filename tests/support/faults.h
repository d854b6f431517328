/* For the tests of faults: their size, and a look at the daemon from outside. */
#pragma once

#include "tests/support/serving.h"

/* The environment variable's value, or else `quick`. tests/faults.mk sets them for the long runs. */
size_t test_size(const char *variable, size_t quick);

/* Prints a figure if the variable is set. */
void report(const char *variable, const char *pattern, ...) PRINTF_LIKE(2);

/* The first value that `sql` gives from one of the folder's databases, such as "catalog", or "" if none. */
const char *query_database(const char *folder, const char *name, const char *sql);

/* How many versions are hidden, and how many chunks have no owner, in both databases. */
size_t count_orphans(const char *folder);

void assert_integrity(const char *folder);

/* What the folder's files take up on the disk. */
size_t folder_bytes(const char *folder);

/* A size from the process's status, such as "VmRSS". */
size_t process_bytes(const fitd *, const char *field);
size_t process_descriptors(const fitd *);

/* Of every thread but the workers, whose time grows with the clock while a job runs. */
double request_cpu_seconds(const fitd *);

/* A sanitizer's own memory and time would swamp the daemon's. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif

/* A CSV of about `bytes` whose columns, a to d and y, do not pack. */
span noise_table(size_t bytes);
