#include "tests/support/cluster.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "core/jobs/broker.h"

enum { MAX_FLAGS = 32 };

static const char *const *joined(const char *const *first, const char *const *second) {
    const char **all = NEW(const char *, MAX_FLAGS);
    size_t count = 0;
    while (*first)
        all[count++] = *first++;
    while (second && *second)
        all[count++] = *second++;
    return all;
}

void nats_launch(nats_server *s) {
    static const char announcement[] = "client connections on 127.0.0.1:";
    const char *log_path = format("%s/log", s->folder);
    const char *const *arguments = joined(LIST("nats-server", "-js", "-a", "127.0.0.1", "-sd", s->folder,
                                               "-p", format("%d", s->port ? s->port : -1)),
                                          s->flags);
    int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if ((s->pid = fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(log, STDERR_FILENO);
        execvp(arguments[0], (char **)arguments);
        execv("/usr/sbin/nats-server", (char **)arguments); /* Debian's, which is not on a user's PATH */
        _exit(EXIT_FAILURE);
    }
    close(log);
    EVENTUALLY(strstr(read_file(log_path).data, "Server is ready"));
    s->port = (int)strtol(strstr(read_file(log_path).data, announcement) + strlen(announcement), NULL, 10);
    s->url = format("nats://127.0.0.1:%d", s->port);
}

void nats_kill(nats_server *s) {
    if (!s->pid)
        return;
    kill(s->pid, SIGKILL);
    waitpid(s->pid, NULL, 0);
    s->pid = 0;
}

static void release(void *server) {
    nats_kill(server);
}

nats_server *nats_start(const char *const *flags) {
    nats_server *s = NEW(nats_server, 1);
    *s = (nats_server){temporary_folder(), .flags = flags};
    MUST(arena_defer(test_cx, test_memory, release, s));
    nats_launch(s);
    return s;
}

const char *nats_take_offer(const nats_server *s) {
    broker b = {&(broker_settings){s->url, "fitd"}, CHANNEL_TASKS};
    broker_message *message;
    EVENTUALLY(broker_fetch(test_cx, &b, 1, &message) == OK && message);
    const char *text = format("%.*s", SPAN_EXCERPT(broker_contents(message)));
    broker_put_back(message, 0);
    broker_close(&b);
    broker_unload();
    return text;
}

fitd *writer_start(const nats_server *s, const char *const *flags) {
    fitd *d = fitd_start(joined(LIST("--queue", s->url), flags));
    EVENTUALLY(strstr(fitd_log(d), "queue is ready"));
    return d;
}

fitd *worker_start(const nats_server *s, const fitd *writer, const char *const *flags) {
    fitd *d =
        fitd_make(joined(LIST("work", "--queue", s->url, "--writer", writer->url, "--workers", "1"), flags));
    d->environment = joined(LIST(format("FITD_TOKEN=%s", writer->token ? writer->token : "")), NULL);
    fitd_spawn(d);
    EVENTUALLY(strstr(fitd_log(d), "is working as"));
    return d;
}
