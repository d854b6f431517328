#include "tests/support/faults.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/base/random.h"

static const char *const DATABASES[] = {"catalog", "datasets"};

size_t test_size(const char *variable, size_t quick) {
    const char *value = getenv(variable);
    return value ? strtoul(value, NULL, 10) : quick;
}

void report(const char *variable, const char *pattern, ...) {
    if (!getenv(variable))
        return;
    va_list arguments;
    va_start(arguments, pattern);
    vprintf(pattern, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
}

const char *query_database(const char *folder, const char *name, const char *sql) {
    sqlite3 *connection;
    sqlite3_stmt *statement = NULL;
    sqlite3_open_v2(format("%s/%s.db", folder, name), &connection, SQLITE_OPEN_READONLY, NULL);
    sqlite3_busy_timeout(connection, 10000);
    sqlite3_prepare_v2(connection, sql, -1, &statement, NULL);
    int result = sqlite3_step(statement);
    ck_assert_msg(result == SQLITE_ROW || result == SQLITE_DONE, "%s: %s", sql, sqlite3_errmsg(connection));
    const char *value =
        format("%s", result == SQLITE_ROW ? (const char *)sqlite3_column_text(statement, 0) : "");
    sqlite3_finalize(statement);
    sqlite3_close(connection);
    return value;
}

size_t count_orphans(const char *folder) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(DATABASES); i++)
        count += strtoul(
            query_database(
                folder, DATABASES[i],
                "SELECT (SELECT count(*) FROM versions WHERE name IS NULL AND key NOT IN (SELECT base "
                "FROM versions WHERE base)) + (SELECT count(*) "
                "FROM chunks WHERE owner NOT IN (SELECT key FROM versions))"),
            NULL, 10);
    return count;
}

void assert_integrity(const char *folder) {
    for (const char *const *name = LIST("catalog", "datasets", "predictions"); *name; name++) {
        ck_assert_str_eq(query_database(folder, *name, "PRAGMA integrity_check"), "ok");
        ck_assert_str_eq(query_database(folder, *name, "PRAGMA foreign_key_check"), "");
    }
}

static size_t survey(const char *folder, bool in_bytes) {
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    size_t total = 0;
    struct stat info;
    for (const struct dirent *item; (item = readdir(listing));)
        if (item->d_name[0] != '.' && fstatat(dirfd(listing), item->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0)
            total += in_bytes ? (size_t)info.st_blocks * S_BLKSIZE : 1;
    closedir(listing);
    return total;
}

size_t folder_bytes(const char *folder) {
    return survey(folder, true);
}

size_t process_descriptors(const fitd *d) {
    return survey(format("/proc/%d/fd", d->pid), false);
}

size_t process_bytes(const fitd *d, const char *field) {
    const char *line = strstr(read_file(format("/proc/%d/status", d->pid)).data, field);
    ck_assert_ptr_nonnull(line);
    return strtoul(line + strlen(field) + 1, NULL, 10) * KIB;
}

/* The line's fields follow the thread's name, in brackets; see proc(5). */
static double ticks_in(const char *stat_line) {
    enum { USER_TICKS = 12, SYSTEM_TICKS };
    span rest = span_of(strrchr(stat_line, ')')), field;
    double ticks = 0;
    for (size_t i = 0; i <= SYSTEM_TICKS && span_split(&rest, ' ', &field); i++)
        ticks += i >= USER_TICKS ? strtod(field.data, NULL) : 0;
    return ticks;
}

double request_cpu_seconds(const fitd *d) {
    CLEANUP(globfree) glob_t threads = {0};
    ck_assert_int_eq(glob(format("/proc/%d/task/*/stat", d->pid), 0, NULL, &threads), 0);
    double ticks = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        const char *line = read_file(threads.gl_pathv[i]).data;
        ticks += strstr(line, "(fitd-worker)") ? 0 : ticks_in(line);
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

span noise_table(size_t bytes) {
    BUFFER(csv, test_cx);
    rng noise = {bytes};
    buffer_text(&csv, "a,b,c,d,y\n");
    for (size_t cell = 1; csv.size < bytes || cell % 5 != 1; cell++) {
        buffer_number(&csv, rng_uniform(&noise));
        buffer_char(&csv, cell % 5 ? ',' : '\n');
    }
    return keep_contents(&csv);
}
