#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/version.h"
#include "core/base/log.h"
#include "core/base/memory/pages.h"
#include "core/base/memory/resident.h"
#include "core/math/linalg.h"
#include "core/math/simd.h"
#include "core/store/backup.h"
#include "server/config.h"
#include "server/http.h"
#include "server/listener.h"
#include "server/machine.h"
#include "server/worker.h"

/* Kubernetes sends SIGKILL 30 seconds after SIGTERM. */
enum { GRACE_SECONDS = 20, MAX_HTTP_THREADS = 16, TEND_MILLISECONDS = 200, EXIT_USAGE = 2 };

/* How long freed memory waits for another use. */
static const double SPARE_SECONDS = 0.5;

static atomic_int stop_signal;
static int stop_event; /* wakes the main thread, whichever thread takes the signal */

static void on_stop_signal(int number) {
    if (atomic_exchange(&stop_signal, number))
        _exit(128 + number); /* asked twice; what was acknowledged is safe */
    eventfd_write(stop_event, 1);
}

/* OpenBLAS starts threads before main, so signals cannot be blocked everywhere and waited for. */
static void catch_signals(void) {
    stop_event = eventfd(0, EFD_CLOEXEC);
#ifdef __SANITIZE_THREAD__
    poll(NULL, 0, 0); /* gcc 12's TSan loses a signal that comes as a thread starts its first blocking call */
#endif
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static size_t threads_for_jobs(const config *settings) {
    return (size_t)param_number_or(settings->workers, (double)machine_processors());
}

static void tend_until_signal(ctx *cx, http_server *server) {
    while (!atomic_load(&stop_signal)) {
        http_tend(cx, server);
        pages_trim(SPARE_SECONDS);
        resident_tend();
        engine_tend(server->options.service->engine);
        poll(&(struct pollfd){.fd = stop_event, .events = POLLIN}, 1, TEND_MILLISECONDS);
    }
}

static status serve_until_stopped(ctx *cx, const config *settings, engine *core, http_options options) {
    service api = {.engine = core, .max_upload = settings->max_upload};
    options.service = &api;
    http_server server = {0};
    TRY(http_start(cx, options, &server));
    char address[128];
    listener_describe(options.listener, address, sizeof address);
    log_line(LOG_INFO,
             "fitd %s is listening on %s://%s (data in %s, %zu workers, %zu MiB, %s vectors, OpenBLAS %s)",
             fitd_version, options.tls.key ? "https" : "http", address,
             settings->models ? settings->models : settings->data, threads_for_jobs(settings),
             settings->memory / MIB, simd_level_names[simd_in_use], linalg_kernel_name());

    tend_until_signal(cx, &server);
    atomic_store(&api.draining, true);
    log_line(LOG_INFO, "Stopping. Unfinished jobs will run again at the next start.");
    jobs_interrupt(&core->jobs);
    http_stop(&server, settings->stop_delay, GRACE_SECONDS);
    traffic_free(&api.traffic);
    return OK;
}

/* Comes before the data folder is opened, so that a mistake in these settings leaves nothing behind. */
static status prepare_http(ctx *cx, const config *settings, access_policy *access, arena *keep,
                           http_options *out) {
    size_t open_files = machine_raise_file_limit();
    size_t affordable = MIN(open_files / 3, resident_most_connections(settings->memory));
    *out = (http_options){.access = access,
                          .threads = MIN(machine_processors(), MAX_HTTP_THREADS),
                          .max_connections = MIN(settings->max_connections, affordable),
                          .patience = settings->client_timeout};
    TRY(access_open(cx, access));
    TRY(tls_read(cx, settings->tls_cert, settings->tls_key, keep, &out->tls));
    return listener_open(cx, settings->listen, keyring_guards(&access->keyring), &out->listener);
}

static broker_settings queue_settings(const config *c) {
    return (broker_settings){c->queue,      c->queue_name, c->queue_credentials, c->queue_ca,
                             c->queue_cert, c->queue_key,  c->queue_timeout};
}

static engine_options engine_options_from(const config *settings) {
    size_t threads = threads_for_jobs(settings);
    const char *temporary = getenv("TMPDIR");
    return (engine_options){.role = settings->models    ? STORE_IN_MEMORY
                                    : settings->replica ? STORE_REPLICA
                                                        : STORE_WRITER,
                            .folder = !settings->models ? settings->data
                                      : temporary       ? temporary
                                                        : P_tmpdir,
                            .model_folder = settings->models,
                            .model_name = settings->model_name,
                            .max_lag = settings->max_lag,
                            .keep_predictions = settings->keep_predictions,
                            .max_predictions = settings->max_predictions,
                            .memory = settings->memory,
                            .owns_process = true,
                            .workers = threads ? threads : machine_processors(),
                            .name = settings->name,
                            .cluster = {queue_settings(settings), fitd_version, .trains = threads > 0}};
}

static status check_memory(ctx *cx, size_t memory, size_t workers) {
    size_t least = resident_smallest_limit(workers);
    if (memory >= least)
        return OK;
    return fail(cx, E_INVALID, "--memory is %.3g MiB, but fitd needs at least %zuM with --workers %zu.",
                (double)memory / MIB, least / MIB, workers);
}

static status set_up_process(ctx *cx, const config *settings) {
    TRY(check_memory(cx, settings->memory, threads_for_jobs(settings)));
    log_set_level((log_level)settings->log_level);
    log_set_format((log_format)settings->log_format);
    simd_in_use = MIN(simd_in_use, (simd_level)settings->simd);
    resident_start(settings->memory, machine_processors());
    catch_signals();
    broker_settings queue = queue_settings(settings);
    if (queue.url)
        TRY(broker_check(cx, &queue));
    return linalg_start(cx);
}

static status work(ctx *cx, const config *c) {
    TRY(set_up_process(cx, c));
    worker_options options = {queue_settings(c),
                              {c->writer, c->worker_token ? c->worker_token : c->token, c->writer_ca},
                              c->name,
                              threads_for_jobs(c),
                              c->memory};
    return worker_run(cx, options, stop_event);
}

static status serve(ctx *cx, const config *settings) {
    static engine core;
    TRY(set_up_process(cx, settings));
    SCRATCH(tmp, cx);
    CLEANUP(access_close)
    access_policy access = {{settings->tokens, settings->token, settings->worker_token},
                            settings->cors_origin};
    http_options http;
    TRY(prepare_http(cx, settings, &access, tmp, &http));
    status result = engine_start(cx, engine_options_from(settings), &core);
    if (result == OK)
        result = serve_until_stopped(cx, settings, &core, http);
    engine_stop(&core);
    close(http.listener);
    return result;
}

static status run(ctx *cx, int argc, char **argv) {
    SCRATCH(tmp, cx);
    config settings;
    TRY(config_read(cx, argc, argv, tmp, &settings));
    if (settings.action == ACTION_SERVE || settings.action == ACTION_WORK) {
        status result = settings.action == ACTION_SERVE ? serve(cx, &settings) : work(cx, &settings);
        if (settings.queue)
            broker_unload();
        return result;
    }
    if (settings.action == ACTION_BACKUP)
        return backup_folder(cx, settings.data, settings.backup_folder);
    if (settings.action == ACTION_CHECK)
        return backup_check(cx, settings.backup_folder, settings.max_lag);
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
