#include "server/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/text/text.h"

/* The first number in a file, divided by the second if there is one. Infinite for "max", -1 or no file. */
static double read_limit(const char *folder, const char *name) {
    char path[PATH_MAX], line[128], *end;
    text_format(path, sizeof path, "/sys/fs/cgroup%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    bool read = fgets(line, sizeof line, file);
    fclose(file);
    double amount = read ? strtod(line, &end) : 0, period = read ? strtod(end, NULL) : 0;
    return amount <= 0 ? INFINITY : period > 0 ? amount / period : amount;
}

/* The tightest version 2 limit from this process's cgroup up to the root. */
static double unified_limit(const char *name) {
    char line[PATH_MAX] = "";
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(line, sizeof line, file) && strncmp(line, "0::", 3) != 0)
        line[0] = '\0';
    if (file)
        fclose(file);
    line[strcspn(line, "\n")] = '\0';
    double limit = read_limit("", name);
    for (char *slash; (slash = strrchr(line, '/')); *slash = '\0')
        limit = fmin(limit, read_limit(line + 3, name));
    return limit;
}

size_t machine_processors(void) {
    cpu_set_t allowed;
    double count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    double version_1 = read_limit("/cpu", "cpu.cfs_quota_us") / read_limit("/cpu", "cpu.cfs_period_us");
    return (size_t)fmax(1, ceil(fmin(count, fmin(unified_limit("cpu.max"), version_1))));
}

size_t machine_memory(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(installed,
                        fmin(unified_limit("memory.max"), read_limit("/memory", "memory.limit_in_bytes")));
}

size_t machine_raise_file_limit(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MIN(files.rlim_max, 65536);
    setrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
}
