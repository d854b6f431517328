#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/version.h"
#include "core/base/log.h"
#include "core/math/linalg.h"
#include "core/math/simd.h"
#include "server/config.h"
#include "server/http.h"
#include "server/listener.h"
#include "server/machine.h"

/* Kubernetes sends SIGKILL 30 seconds after SIGTERM. */
enum { GRACE_SECONDS = 20, MAX_CONNECTIONS = 4096, MAX_HTTP_THREADS = 16, EXIT_USAGE = 2 };

static atomic_int stop_signal;

static void on_stop_signal(int number) {
    if (atomic_exchange(&stop_signal, number))
        _exit(128 + number); /* asked twice; what was acknowledged is safe */
}

/* OpenBLAS starts threads before main, so signals cannot be blocked everywhere and waited for. */
static void catch_signals(void) {
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void wait_for_stop_signal(void) {
    while (!atomic_load(&stop_signal))
        sleep(1); /* a signal cuts this short, unless another thread takes it */
}

static status serve_until_stopped(ctx *cx, const config *settings, engine *core, int listener,
                                  size_t open_files) {
    service api = {.engine = core, .max_upload = settings->max_upload};
    access_policy access = {.token = settings->token};
    http_options options = {.service = &api,
                            .access = &access,
                            .listener = listener,
                            .threads = MIN(machine_processors(), MAX_HTTP_THREADS),
                            .max_connections = MIN(MAX_CONNECTIONS, open_files / 3)};
    http_server server = {0};
    TRY(http_start(cx, options, &server));
    char address[128];
    listener_describe(listener, address, sizeof address);
    log_line(LOG_INFO,
             "fitd %s is listening on http://%s (data in %s, %zu workers, %zu MiB, %s vectors, OpenBLAS %s)",
             fitd_version, address, settings->data, core->options.workers, settings->memory / MIB,
             simd_level_names[simd_in_use], linalg_kernel_name());

    wait_for_stop_signal();
    log_line(LOG_INFO, "Stopping. Unfinished jobs will run again at the next start.");
    atomic_store(&api.draining, true);
    jobs_interrupt(&core->jobs);
    http_stop(&server, GRACE_SECONDS);
    return OK;
}

static status serve(ctx *cx, const config *settings) {
    static engine core;
    log_set_level((log_level)settings->log_level);
    simd_in_use = MIN(simd_in_use, (simd_level)settings->simd);
    size_t open_files = machine_prepare();
    catch_signals();
    TRY(linalg_start(cx));
    int listener;
    TRY(listener_open(cx, settings->listen, settings->token != NULL, &listener));
    engine_options options = {.folder = settings->data,
                              .memory = settings->memory,
                              .workers =
                                  (size_t)param_number_or(settings->workers, (double)machine_processors())};
    status result = engine_start(cx, options, &core);
    if (result == OK)
        result = serve_until_stopped(cx, settings, &core, listener, open_files);
    engine_stop(&core);
    close(listener);
    return result;
}

static status run(ctx *cx, int argc, char **argv) {
    SCRATCH(tmp, cx);
    config settings;
    TRY(config_read(cx, argc, argv, tmp, &settings));
    if (settings.action == ACTION_SERVE)
        return serve(cx, &settings);
    BUFFER(text, cx);
    if (settings.action == ACTION_HELP)
        config_write_help(&text);
    else
        buffer_format(&text, "fitd %s\n", fitd_version);
    fputs(buffer_string(&text), stdout);
    return OK;
}

int main(int argc, char **argv) {
    budget for_start_up = {.limit = 8 * GIB};
    ctx cx = {.budget = &for_start_up};
    status result = run(&cx, argc, argv);
    if (result != OK)
        fprintf(stderr, "fitd: %s\n", cx.error.message);
    return result == OK ? EXIT_SUCCESS : result == E_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}
