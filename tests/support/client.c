#include "tests/support/client.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <unistd.h>

#include "tests/support/conformance.h"

size_t collect_reply(char *bytes, size_t size, size_t count, void *into) {
    buffer_add(into, bytes, size * count);
    return size * count;
}

response send_request(fitd *d, const char *method, const char *path, span body, const char *const *headers) {
    BUFFER(head, test_cx);
    BUFFER(reply, test_cx);
    struct curl_slist *list = NULL;
    for (; headers && *headers; headers++)
        list = curl_slist_append(list, *headers);
    if (d->token)
        list = curl_slist_append(list, format("Authorization: Bearer %s", d->token));
    CURL *curl = d->client;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, format("%s%s", d->url, path));
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)text_equal(method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &head);
    if (body.data) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    }
    CURLcode result = curl_easy_perform(curl);
    curl_slist_free_all(list);
    if (result != CURLE_OK)
        ck_abort_msg("%s %.200s: %s. Log: %.3000s", method, path, curl_easy_strerror(result), fitd_log(d));
    response r = {.headers = keep_contents(&head).data, .body = keep_contents(&reply)};
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &r.code);
    check_against_openapi(method, path, r);
    return r;
}

const char *header_of(response r, const char *name) {
    const char *line = strcasestr(r.headers, format("\n%s: ", name));
    if (!line)
        return NULL;
    line += strlen(name) + 3;
    return format("%.*s", (int)strcspn(line, "\r"), line);
}

static const cJSON *expect(fitd *d, long code, const char *method, const char *path, span body) {
    response r = send_request(d, method, path, body, NULL);
    ck_assert_msg(r.code == code, "%s %.200s gave %ld, not %ld: %.1500s", method, path, r.code, code,
                  r.body.data);
    return r.body.size ? parse(r.body.data) : NULL;
}

const cJSON *ask(fitd *d, long code, const char *method, const char *path, const char *body) {
    return expect(d, code, method, path, body ? span_of(quoted("%s", body)) : (span){0});
}

const cJSON *get(fitd *d, const char *path) {
    return ask(d, 200, "GET", path, NULL);
}

const cJSON *upload(fitd *d, const char *query, span contents) {
    return expect(d, 201, "POST", format("/v1/datasets?%s", query), contents);
}

const cJSON *upload_sample(fitd *d, const char *name) {
    return upload(d, format("name=%s", name), read_file(format("core/data/samples/%s.csv", name)));
}

const cJSON *run_job(fitd *d, const char *path, const char *request) {
    return at(ask(d, 200, "POST", format("%s?wait=240", path), request), "result");
}

const cJSON *train(fitd *d, const char *request) {
    return run_job(d, "/v1/models", request);
}

int connect_to(const fitd *d) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)d->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    return connection;
}

int begin_raw(const fitd *d, const char *text) {
    int connection = connect_to(d);
    send_more(connection, text);
    return connection;
}

void send_more(int connection, const char *text) {
    ck_assert_int_eq(send(connection, text, strlen(text), MSG_NOSIGNAL), (ssize_t)strlen(text));
}

const char *finish_raw(int connection) {
    BUFFER(reply, test_cx);
    char piece[4096];
    for (ssize_t size; (size = read(connection, piece, sizeof piece)) > 0;)
        buffer_add(&reply, piece, (size_t)size);
    close(connection);
    return keep_contents(&reply).data;
}

const char *send_raw(const fitd *d, const char *text) {
    return finish_raw(begin_raw(d, text));
}
