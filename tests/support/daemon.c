#include "tests/support/daemon.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/math/simd.h"

enum { MAX_ARGUMENTS = 256, START_SECONDS = 30 };

static size_t append_all(const char **list, size_t count, const char *const *more) {
    for (; more && *more && count + 1 < MAX_ARGUMENTS; more++)
        list[count++] = *more;
    return count;
}

void fitd_spawn(fitd *d) {
    const char *binary = getenv("FITD_BINARY"), *arguments[MAX_ARGUMENTS] = {0},
               *environment[MAX_ARGUMENTS] = {0};
    append_all(arguments, append_all(arguments, 0, LIST(binary ? binary : "build/fitd")), d->flags);
    /* The first of two equal names wins, and a flag wins over both. */
    size_t count = append_all(environment, 0, d->environment);
    count = append_all(environment, count,
                       LIST("FITD_LISTEN=127.0.0.1:0", format("FITD_DATA=%s", d->folder),
                            format("FITD_SIMD=%s", simd_level_names[simd_in_use])));
    for (char **inherited = environ; *inherited; inherited++)
        if (!span_starts(span_of(*inherited), "FITD_"))
            count = append_all(environment, count, LIST(*inherited));
    int log = open(d->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if ((d->pid = fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed test leaves no daemon behind */
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        execve(arguments[0], (char **)arguments, (char **)environment);
        _exit(EXIT_FAILURE);
    }
    close(log);
}

bool fitd_launch(fitd *d) {
    static const char announcement[] = "listening on ";
    fitd_spawn(d);
    for (double deadline = clock_seconds() + START_SECONDS; clock_seconds() < deadline; usleep(1000)) {
        const char *found = strstr(fitd_log(d), announcement);
        if (found) {
            found += strlen(announcement);
            d->url = format("%.*s", (int)strcspn(found, " "), found);
            d->port = (int)strtol(strrchr(d->url, ':') + 1, NULL, 10);
            return true;
        }
        if (waitpid(d->pid, NULL, WNOHANG) == d->pid) {
            d->pid = 0;
            return false;
        }
    }
    ck_abort_msg("fitd did not start: %.2000s", fitd_log(d));
}

static int end_with(fitd *d, int signal_number) {
    int ending;
    ck_assert_int_gt(d->pid, 0);
    kill(d->pid, signal_number);
    waitpid(d->pid, &ending, 0);
    d->pid = 0;
    return ending;
}

/* A sanitizer's report changes the exit status, so it fails the test here. */
void fitd_stop(fitd *d) {
    int ending = end_with(d, SIGTERM);
    if (ending != 0) {
        const char *log = fitd_log(d), *report = strstr(log, "Sanitizer");
        ck_abort_msg("fitd ended with status %#x: %.3500s", (unsigned)ending,
                     report ? report : log + strlen(log) - MIN(strlen(log), 3000));
    }
}

void fitd_kill(fitd *d) {
    end_with(d, SIGKILL);
}

static void release(void *daemon) {
    fitd *d = daemon;
    curl_easy_cleanup(d->client);
    if (d->pid)
        fitd_stop(d);
}

fitd *fitd_make(const char *const *flags) {
    fitd *d = NEW(fitd, 1);
    const char *home = temporary_folder();
    *d = (fitd){.folder = format("%s/data", home),
                .log_path = format("%s/log", home),
                .flags = flags,
                .client = curl_easy_init()};
    MUST(arena_defer(test_cx, test_memory, release, d));
    return d;
}

fitd *fitd_start(const char *const *flags) {
    fitd *d = fitd_make(flags);
    ck_assert_msg(fitd_launch(d), "fitd exited: %.2000s", fitd_log(d));
    return d;
}

const char *fitd_log(const fitd *d) {
    return read_file(d->log_path).data;
}
