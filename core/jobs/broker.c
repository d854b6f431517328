#include "core/jobs/broker.h"

#include <nats/nats.h>
#include <unistd.h>

#include "core/base/log.h"

enum { MAX_SERVERS = 16, URL_SIZE = 1024, NAME_SIZE = 64, LONGEST_CLUSTER_NAME = 32 };

/* A silent connection is given up after about three pings. */
enum { REPLY_MILLISECONDS = 2000, PING_MILLISECONDS = 3000, RECONNECT_MILLISECONDS = 250 };

/* How many threads may wait for a message at once. */
enum { MAX_WAITING = 8192 };

/* What replicas' records may take up while the writer is away. Beyond it the oldest are dropped. */
static const int64_t MAX_RECORD_BYTES = (int64_t)256 << 20;

static const struct {
    const char *name, *consumer;
} channels[] = {[CHANNEL_TASKS] = {"tasks", "workers"}, [CHANNEL_RECORDS] = {"records", "writer"}};

static const char *name_with(const broker *b, char separator, char out[static NAME_SIZE]) {
    text_format(out, NAME_SIZE, "%s%c%s", b->settings->name, separator, channels[b->channel].name);
    return out;
}

#define STREAM(b) name_with(b, '-', (char[NAME_SIZE]){0})
#define SUBJECT(b) name_with(b, '.', (char[NAME_SIZE]){0})

/* The library's own wording, less the source position that it starts with. */
static const char *describe(natsStatus result) {
    natsStatus latest;
    const char *text = nats_GetLastError(&latest), *cause = text ? strstr(text, "): ") : NULL;
    return cause && latest == result && !strchr(cause, '@') ? cause + 3 : natsStatus_GetText(result);
}

static status check(ctx *cx, natsStatus result) {
    if (result == NATS_NO_RESPONDERS)
        return fail(cx, E_BUSY,
                    "The NATS server has no such stream, or was started without JetStream (-js).");
    if (result == NATS_MAX_PAYLOAD)
        return fail(cx, E_TOO_LARGE, "A message is larger than the NATS server's max_payload.");
    return result == NATS_OK ? OK : fail(cx, E_BUSY, "NATS cannot be used: %s.", describe(result));
}

static status check_setting(ctx *cx, const char *flag, natsStatus result) {
    return result == NATS_OK ? OK : fail(cx, E_INVALID, "%s: %s.", flag, describe(result));
}

static status set_servers(ctx *cx, const char *list, natsOptions *options) {
    char urls[MAX_SERVERS][URL_SIZE];
    const char *servers[MAX_SERVERS];
    int count = 0;
    for (span rest = span_of(list), url; span_split(&rest, ',', &url); count++) {
        url = span_trim(url);
        bool secure = span_starts(url, "tls://");
        if (count == MAX_SERVERS || url.size >= URL_SIZE || !(secure || span_starts(url, "nats://")) ||
            url.data[url.size - 1] == '/')
            return fail(cx, E_INVALID,
                        "--queue: write nats://HOST:4222 or tls://HOST:4222, or up to %d between commas.",
                        MAX_SERVERS);
        if (secure)
            TRY(check_setting(cx, "--queue", natsOptions_SetSecure(options, true)));
        text_format(urls[count], URL_SIZE, "%.*s", (int)url.size, url.data);
        servers[count] = urls[count];
    }
    return check_setting(cx, "--queue", natsOptions_SetServers(options, servers, count));
}

static status set_security(ctx *cx, const broker_settings *s, natsOptions *options) {
    if (!s->cert != !s->key)
        return fail(cx, E_INVALID, "--queue-cert and --queue-key go together.");
    if (s->credentials && access(s->credentials, R_OK) != 0)
        return fail(cx, E_INVALID, "--queue-credentials: %.200s cannot be read.", s->credentials);
    if (s->credentials)
        TRY(check_setting(cx, "--queue-credentials",
                          natsOptions_SetUserCredentialsFromFiles(options, s->credentials, NULL)));
    if (s->ca || s->cert)
        TRY(check_setting(cx, "--queue", natsOptions_SetSecure(options, true)));
    if (s->ca)
        TRY(check_setting(cx, "--queue-ca", natsOptions_LoadCATrustedCertificates(options, s->ca)));
    if (s->cert)
        TRY(check_setting(cx, "--queue-cert", natsOptions_LoadCertificatesChain(options, s->cert, s->key)));
    return OK;
}

static void log_refusal(natsConnection *connection, natsSubscription *from, natsStatus error, void *unused) {
    log_line(LOG_WARNING, "NATS reports: %s.", natsStatus_GetText(error));
}

static void free_options(natsOptions **options) {
    natsOptions_Destroy(*options);
}

static status make_options(ctx *cx, const broker_settings *s, natsOptions **out) {
    TRY(check(cx, natsOptions_Create(out)));
    natsOptions_SetName(*out, "fitd");
    natsOptions_SetTimeout(*out, REPLY_MILLISECONDS);
    natsOptions_SetWriteDeadline(*out, REPLY_MILLISECONDS);
    natsOptions_SetPingInterval(*out, PING_MILLISECONDS);
    natsOptions_SetMaxReconnect(*out, -1);
    natsOptions_SetReconnectWait(*out, RECONNECT_MILLISECONDS);
    natsOptions_SetSendAsap(*out, true);
    natsOptions_SetErrorHandler(*out, log_refusal, NULL);
    TRY(set_servers(cx, s->url, *out));
    return set_security(cx, s, *out);
}

status broker_check(ctx *cx, const broker_settings *s) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    if (!s->name[0] || s->name[strspn(s->name, allowed)] || strlen(s->name) > LONGEST_CLUSTER_NAME)
        return fail(cx, E_INVALID, "--queue-name: use up to %d letters, digits, _ and -.",
                    LONGEST_CLUSTER_NAME);
    CLEANUP(free_options) natsOptions *options = NULL;
    return make_options(cx, s, &options);
}

void broker_unload(void) {
    nats_CloseAndWait(REPLY_MILLISECONDS);
}

void broker_close(broker *b) {
    natsSubscription_Destroy(b->subscription);
    jsCtx_Destroy(b->jetstream);
    natsConnection_Destroy(b->connection);
    *b = (broker){b->settings, b->channel};
}

/* The library mends a connection that broke, but not one that the server refused. */
static status ensure_connected(ctx *cx, broker *b) {
    if (b->connection && natsConnection_IsClosed(b->connection))
        broker_close(b);
    if (!b->connection) {
        CLEANUP(free_options) natsOptions *options = NULL;
        natsConnection *connection = NULL;
        TRY(make_options(cx, b->settings, &options));
        TRY(check(cx, natsConnection_Connect(&connection, options)));
        b->connection = connection;
    }
    if (!b->jetstream) {
        jsCtx *jetstream = NULL;
        TRY(check(cx, natsConnection_JetStream(&jetstream, b->connection,
                                               &(jsOptions){.Wait = REPLY_MILLISECONDS})));
        b->jetstream = jetstream;
    }
    bool up = natsConnection_Status(b->connection) == NATS_CONN_STATUS_CONNECTED;
    return check(cx, up ? NATS_OK : NATS_CONNECTION_DISCONNECTED);
}

/* A stream that exists is left alone, so that an operator can make one with more copies. */
static status declare_stream(ctx *cx, broker *b) {
    jsStreamInfo *info = NULL;
    natsStatus found = js_GetStreamInfo(&info, b->jetstream, STREAM(b), NULL, NULL);
    jsStreamInfo_Destroy(info);
    if (found != NATS_NOT_FOUND)
        return check(cx, found);
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = STREAM(b);
    stream.Subjects = (const char *[]){SUBJECT(b)};
    stream.SubjectsLen = 1;
    stream.Retention = js_WorkQueuePolicy;
    stream.MaxBytes = b->channel == CHANNEL_RECORDS ? MAX_RECORD_BYTES : -1;
    return check(cx, js_AddStream(NULL, b->jetstream, &stream, NULL, NULL));
}

status broker_declare(ctx *cx, broker *b) {
    TRY(ensure_connected(cx, b));
    TRY(declare_stream(cx, b));
    jsConsumerConfig consumer;
    jsConsumerConfig_Init(&consumer);
    consumer.Durable = channels[b->channel].consumer;
    consumer.AckPolicy = js_AckExplicit;
    consumer.AckWait = (int64_t)(b->settings->timeout * 1e9);
    consumer.MaxAckPending = -1;
    consumer.MaxWaiting = MAX_WAITING;
    return check(cx, js_AddConsumer(NULL, b->jetstream, STREAM(b), &consumer, NULL, NULL));
}

status broker_publish(ctx *cx, broker *b, span contents) {
    TRY(ensure_connected(cx, b));
    return check(cx,
                 js_Publish(NULL, b->jetstream, SUBJECT(b), contents.data, (int)contents.size, NULL, NULL));
}

status broker_count(ctx *cx, broker *b, size_t *unfinished) {
    TRY(ensure_connected(cx, b));
    jsConsumerInfo *consumer = NULL; /* messages are no use without it */
    TRY(check(cx, js_GetConsumerInfo(&consumer, b->jetstream, STREAM(b), channels[b->channel].consumer, NULL,
                                     NULL)));
    jsConsumerInfo_Destroy(consumer);
    jsStreamInfo *info = NULL;
    TRY(check(cx, js_GetStreamInfo(&info, b->jetstream, STREAM(b), NULL, NULL)));
    *unfinished = info->State.Msgs;
    jsStreamInfo_Destroy(info);
    return OK;
}

status broker_purge(ctx *cx, broker *b) {
    TRY(ensure_connected(cx, b));
    return check(cx, js_PurgeStream(b->jetstream, STREAM(b), NULL, NULL));
}

static status subscribe(ctx *cx, broker *b) {
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = STREAM(b);
    options.Consumer = channels[b->channel].consumer;
    natsSubscription *subscription = NULL;
    if (js_PullSubscribe(&subscription, b->jetstream, SUBJECT(b), options.Consumer, NULL, &options, NULL) !=
        NATS_OK)
        return fail(cx, E_BUSY, "NATS has no queue %s yet. A writer with --queue makes it.", options.Stream);
    b->subscription = subscription;
    return OK;
}

status broker_fetch(ctx *cx, broker *b, double seconds, broker_message **out) {
    *out = NULL;
    TRY(ensure_connected(cx, b));
    if (!b->subscription)
        TRY(subscribe(cx, b));
    natsMsgList list = {0};
    natsStatus result = natsSubscription_Fetch(&list, b->subscription, 1, (int64_t)(seconds * 1000), NULL);
    if (list.Count) {
        *out = (broker_message *)list.Msgs[0];
        list.Msgs[0] = NULL;
    }
    natsMsgList_Destroy(&list);
    return *out || result == NATS_TIMEOUT ? OK : check(cx, result);
}

span broker_contents(const broker_message *m) {
    return (span){natsMsg_GetData((const natsMsg *)m), (size_t)natsMsg_GetDataLength((const natsMsg *)m)};
}

/* If one of these answers is lost the message is delivered again, so their errors need no handling. */

void broker_extend(broker_message *m) {
    natsMsg_InProgress((natsMsg *)m, NULL);
}

void broker_finish(broker_message *m) {
    natsMsg_Ack((natsMsg *)m, NULL);
    natsMsg_Destroy((natsMsg *)m);
}

void broker_put_back(broker_message *m, double delay) {
    natsMsg_NakWithDelay((natsMsg *)m, (int64_t)(delay * 1000), NULL);
    natsMsg_Destroy((natsMsg *)m);
}

bool broker_log_change(const ctx *cx, status result, bool *failing) {
    if (result != OK && !*failing)
        log_line(LOG_WARNING, "%s Trying again.", cx->error.message);
    if (result == OK && *failing)
        log_line(LOG_INFO, "The trouble with the queue or the writer is over.");
    *failing = result != OK;
    return result == OK;
}
