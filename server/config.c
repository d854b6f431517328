#include "server/config.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/log.h"
#include "core/base/text/number.h"
#include "core/jobs/task.h"
#include "core/math/simd.h"
#include "server/machine.h"

static status parse_size(ctx *cx, const param_value *value, arena *keep, void *field) {
    static const char units[] = "KMGT";
    if (!value->text) {
        *(size_t *)field = machine_memory() / 4 * 3;
        return OK;
    }
    span text = span_of(value->text);
    const char *unit = text.size ? strchr(units, toupper((unsigned char)text.data[text.size - 1])) : NULL;
    text.size -= unit != NULL;
    double number;
    if (!number_read(text, &number) ||
        (number = ldexp(number, unit ? 10 * (int)(unit - units + 1) : 0)) < 1 || number > 0x1p56)
        return fail_at(cx, "", "\"%.80s\" is not a size. Write it as in 512M or 8G.", value->text);
    *(size_t *)field = (size_t)number;
    return OK;
}

#define SIZE(field) PARAM_FIELD(config, field, size_t), .forms = FORM_TEXT, .parse = parse_size

static const param_spec settings[] = {
    {TEXT(config, listen), .fallback = {FORM_TEXT, .text = "127.0.0.1:8080"},
     .doc = "HOST:PORT to listen on, or :PORT for every IPv4 and IPv6 address. Any address but loopback "
            "needs a token."},
    {TEXT(config, data), .fallback = {FORM_TEXT, .text = "./fitd-data"},
     .doc = "The folder that holds the databases."},
    {MIXED(config, workers, FORM_WHOLE), .range = BETWEEN(0, 1024),
     .doc = "Threads shared by all jobs. By default, the processors that fitd may use. With --queue, 0 "
            "leaves all training to other machines."},
    {SIZE(memory),
     .doc = "Budget for jobs, uploads and caches. By default 75% of RAM or of the cgroup limit."},
    {SIZE(max_upload), .fallback = {FORM_TEXT, .text = "8G"},
     .doc = "The largest body, also after decompression."},
    {REAL(config, keep_predictions, 90), .range = ABOVE_UP_TO(0, 36500),
     .doc = "Days for which predictions that were sent with an id are kept, with their outcomes."},
    {SIZE(max_predictions), .fallback = {FORM_TEXT, .text = "1G"},
     .doc = "The size of the prediction log. Past it, the oldest records go first."},
    {FLAG(config, replica, false),
     .doc = "Serve, read-only, the catalog.db that `litestream restore -f` keeps in the data folder."},
    {REAL(config, max_lag, 30), .range = ABOVE(0),
     .doc = "A replica is ready only while its copy is at most this many seconds old."},
    {TEXT(config, models), .doc = "Serve, read-only and with no data folder, the exported NAME.fitd and "
                                  "NAME@VERSION.fitd files of this folder."},
    {TEXT(config, model_name),
     .doc = "With --models: the name to serve them under, whatever the files are called."},
    {TEXT(config, tokens), .doc = "A file with lines of SCOPE TOKEN [OWNER], read again whenever it changes. "
                                  "The scopes are predict, read, write and worker."},
    {TEXT(config, cors_origin), .doc = "An origin whose web pages may call fitd, such as "
                                       "https://app.example.com. Repeat it, or put commas between several."},
    {TEXT(config, tls_cert), .doc = "A PEM certificate chain. With --tls-key, fitd serves HTTPS only."},
    {TEXT(config, tls_key), .doc = "The certificate's PEM key."},
    {TEXT(config, queue),
     .doc = "A NATS server with JetStream, as nats://HOST:4222 or tls://HOST:4222, through which workers get "
            "work. Set the variable instead if it has USER:PASSWORD@ or TOKEN@ in it."},
    {TEXT(config, queue_name), .fallback = {FORM_TEXT, .text = "fitd"},
     .doc = "Sets a writer, its workers and its replicas apart from others on the same NATS server."},
    {TEXT(config, queue_credentials), .doc = "A NATS credentials file (.creds)."},
    {TEXT(config, queue_ca), .doc = "A PEM file of the authorities to trust for NATS. It turns TLS on."},
    {TEXT(config, queue_cert), .doc = "A PEM certificate chain to show to NATS."},
    {TEXT(config, queue_key), .doc = "That certificate's PEM key."},
    {REAL(config, queue_timeout, 10), .range = BETWEEN(1, 3600),
     .doc = "Seconds after which the writer's queue gives a silent worker's task to another."},
    {TEXT(config, writer), .doc = "For fitd work: the writer's URL."},
    {TEXT(config, writer_ca), .doc = "For fitd work: a PEM file of the authorities to trust for the writer."},
    {TEXT(config, name), .doc = "This machine's name in a job's ran_on. By default, its host name."},
    {WHOLE(config, max_connections, 4096), .range = BETWEEN(1, 20000),
     .doc = "Connections beyond this many get a 503."},
    {REAL(config, client_timeout, 30), .range = ABOVE_UP_TO(0, 86400),
     .doc = "Seconds for a request's headers to arrive, and the longest pause in its body."},
    {REAL(config, stop_delay, 0), .range = BETWEEN(0, 3600),
     .doc = "Seconds to go on serving after SIGTERM, with /readyz false, while load balancers catch up."},
    {CHOICE(config, log_format, LOG_TEXT), .words = log_format_names,
     .doc = "The form of each line of the log."},
    {CHOICE(config, log_level, LOG_INFO), .words = log_level_names,
     .doc = "The least severe lines to log. Successful reads and predictions are at debug."},
    {CHOICE(config, simd, SIMD_AVX512), .words = simd_level_names,
     .doc = "The widest vector instructions to use, if the processor has them."},
    {0},
};

enum { SETTING_COUNT = COUNT_OF(settings) - 1, NAME_SIZE = 48 };

static const char *flag_name(const char *name, char *out) {
    text_format(out, NAME_SIZE, "%s", name);
    for (char *c = out; *c; c++)
        *c = (char)(*c == '_' ? '-' : *c);
    return out;
}

static const char *variable_name(const char *name, char *out) {
    text_format(out, NAME_SIZE, "FITD_%s", name);
    for (char *c = out; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return out;
}

static const char *variable(const char *name) {
    const char *value = getenv(variable_name(name, (char[NAME_SIZE]){0}));
    return value && *value ? value : NULL;
}

/* The last of a repeated flag wins, except that origins add up. */
static status set_flag(ctx *cx, cJSON *flags, const param_spec *spec, const char *value) {
    SCRATCH(tmp, cx);
    const char *earlier = json_text(flags, spec->name);
    if (earlier && spec->offset == offsetof(config, cors_origin))
        TRY(arena_format(cx, tmp, &value, "%s,%s", earlier, value));
    json_set(flags, spec->name, param_from_text(spec, value));
    return OK;
}

static status read_flags(ctx *cx, int argc, char **argv, cJSON *given, config *out) {
    char names[SETTING_COUNT][NAME_SIZE];
    struct option options[SETTING_COUNT + 3] = {[SETTING_COUNT] = {"help", no_argument, NULL, 'h'},
                                                {"version", no_argument, NULL, 'V'}};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        options[i] = (struct option){flag_name(settings[i].name, names[i]),
                                     settings[i].forms & FORM_FLAG ? optional_argument : required_argument};
    for (int found, index = 0; (found = getopt_long(argc, argv, ":hV", options, &index)) != -1;) {
        if (found == 'h' || found == 'V')
            out->action = found == 'h' ? ACTION_HELP : ACTION_VERSION;
        else if (found == 0)
            TRY(set_flag(cx, given, &settings[index], optarg ? optarg : ""));
        else
            return fail(cx, E_INVALID, "%.80s %s. See fitd --help.", argv[optind - 1],
                        found == ':' ? "needs a value" : "is not an option");
    }
    if (optind < argc && text_equal(argv[optind], "work")) {
        out->action = out->action == ACTION_SERVE ? ACTION_WORK : out->action;
        optind++;
    }
    bool backs_up = optind < argc && text_equal(argv[optind], "backup");
    bool checks = optind < argc && text_equal(argv[optind], "check");
    if (out->action == ACTION_SERVE && (backs_up || checks)) {
        if (optind + 2 != argc)
            return fail(cx, E_INVALID, "Name one folder to %s: fitd %s DIR.",
                        backs_up ? "back up into" : "check", argv[optind]);
        out->action = backs_up ? ACTION_BACKUP : ACTION_CHECK;
        out->backup_folder = argv[optind + 1];
        return OK;
    }
    return optind == argc ? OK
                          : fail(cx, E_INVALID, "\"%.80s\" is not an option. See fitd --help.", argv[optind]);
}

static status check_cluster(ctx *cx, const config *c) {
    bool works = c->action == ACTION_WORK;
    if (works && !(c->queue && c->writer))
        return fail(cx, E_INVALID, "A worker needs both: fitd work --queue nats://HOST:4222 --writer URL.");
    if (c->action == ACTION_SERVE && c->writer)
        return fail(cx, E_INVALID, "--writer is for a worker. Start one with: fitd work.");
    if (c->queue && c->models)
        return fail(cx, E_INVALID, "--models serves files and has no writer, so it cannot use --queue.");
    if (param_number_or(c->workers, 1) == 0 && (works || !c->queue))
        return fail(
            cx, E_INVALID,
            "--workers: it must be at least 1, unless a writer with --queue leaves its work to others.");
    if (!c->name[0] || strlen(c->name) > MAX_MACHINE_NAME ||
        text_valid_length(span_of(c->name)) < strlen(c->name))
        return fail(cx, E_INVALID, "--name: use 1 to %d bytes of UTF-8.", MAX_MACHINE_NAME);
    return OK;
}

static status name_after_host(ctx *cx, arena *keep, const char **out) {
    char host[256] = "", *name = TRY_NEW(cx, keep, char, MAX_MACHINE_NAME + 1);
    gethostname(host, sizeof host - 1);
    text_format(name, MAX_MACHINE_NAME + 1, "%s", host[0] ? host : "localhost");
    *out = name;
    return OK;
}

status config_read(ctx *cx, int argc, char **argv, arena *keep, config *out) {
    *out = (config){.token = variable("token"), .worker_token = variable("worker_token")};
    cJSON *given = cJSON_CreateObject();
    TRY(json_keep(cx, keep, given));
    TRY(read_flags(cx, argc, argv, given, out));
    for (const param_spec *spec = settings; spec->name; spec++)
        if (variable(spec->name) && !json_get(given, spec->name))
            json_set(given, spec->name, param_from_text(spec, variable(spec->name)));
    if (out->action == ACTION_HELP || out->action == ACTION_VERSION)
        return OK;
    if (params_parse(cx, settings, given, keep, out) != OK)
        return fail(cx, E_INVALID, "--%s: %s", flag_name(cx->error.field, (char[NAME_SIZE]){0}),
                    cx->error.message);
    if (!out->name)
        TRY(name_after_host(cx, keep, &out->name));
    TRY(check_cluster(cx, out));
    if (out->replica && out->models)
        return fail(cx, E_INVALID, "Choose either --replica or --models.");
    return out->model_name && !out->models ? fail(cx, E_INVALID, "--model-name needs --models.") : OK;
}

void config_write_help(buffer *out) {
    buffer_text(out,
                "Usage: fitd [OPTION]...\n"
                "       fitd work --queue URL --writer URL trains for a writer on another machine\n"
                "       fitd backup DIR [--data FOLDER]    copies a data folder, even one in use\n"
                "       fitd check DIR [--max-lag SECONDS] fails unless a restored copy is sound and recent\n"
                "Trains and serves classical machine learning models over HTTP.\n"
                "Each option can also be set by the environment variable beside it.\n\n");
    for (const param_spec *spec = settings; spec->name; spec++) {
        buffer_format(out, "  --%s  (%s)\n      %s\n", flag_name(spec->name, (char[NAME_SIZE]){0}),
                      variable_name(spec->name, (char[NAME_SIZE]){0}), spec->doc);
        if (spec->words) {
            buffer_text(out, "      One of ");
            param_write_accepted(out, spec);
            buffer_text(out, ".\n");
        }
        JSON_OWNED *fallback = param_default(spec);
        if (cJSON_IsString(fallback))
            buffer_format(out, "      Default: %s\n", fallback->valuestring);
        if (cJSON_IsNumber(fallback))
            buffer_format(out, "      Default: %s\n", NUMBER_TEXT(fallback->valuedouble));
    }
    buffer_text(out,
                "  --help, --version\n\n"
                "FITD_TOKEN sets one write token. Requests send theirs as \"Authorization: Bearer TOKEN\".\n"
                "FITD_WORKER_TOKEN sets one worker token. A worker sends that, or else FITD_TOKEN.\n");
}
