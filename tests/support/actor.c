#include "tests/support/actor.h"

#include <curl/curl.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

enum { WAIT_SECONDS = 600, SLOPES = 1000000, X = 3 };

static const char ONE_ROW[] = "{\"rows\":[[3]]}";

static PRINTF_LIKE(2) void line_complain(caller_line *line, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    if (!line->complaint[0])
        text_vformat(line->complaint, sizeof line->complaint, pattern, arguments);
    va_end(arguments);
}

/* The status, or NO_REPLY. A 5xx other than 503 is a complaint. */
static PRINTF_LIKE(4) long line_ask(caller_line *line, const char *method, const char *body, const char *path,
                                    ...) {
    char url[256];
    text_format(url, sizeof url, "%s", line->daemon->url);
    va_list arguments;
    va_start(arguments, path);
    text_vformat(url + strlen(url), sizeof url - strlen(url), path, arguments);
    va_end(arguments);
    BUFFER(reply, test_cx);
    CURL *curl = line->curl = line->curl ? line->curl : curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body ? body : "");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
    long code = NO_REPLY;
    if (curl_easy_perform(curl) == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    cJSON_Delete(line->reply);
    line->reply = cJSON_Parse(buffer_string(&reply));
    line->codes[code]++;
    if (code >= 500 && code != 503)
        line_complain(line, "%s %s gave %ld: %s", method, url, code, buffer_string(&reply));
    return code;
}

void line_close(caller_line *line) {
    curl_easy_cleanup(line->curl);
    cJSON_Delete(line->reply);
    line->curl = line->reply = NULL;
}

/* Whether it was the wanted status. Any other but silence and 503 is a complaint. */
static bool got(caller_line *line, long code, long wanted, const char *doing) {
    if (code != wanted && code != NO_REPLY && code != 503)
        line_complain(line, "%s gave %ld: %s", doing, code, json_text(line->reply, "error"));
    return code == wanted;
}

static long whole(const cJSON *object, const char *key) {
    const char *text = json_text(object, key);
    double number = json_number(object, key);
    return text ? strtol(text + strcspn(text, "0123456789"), NULL, 10) : isnan(number) ? 0 : (long)number;
}

static double first_number(const cJSON *list) {
    return cJSON_GetNumberValue(cJSON_GetArrayItem(list, 0));
}

static size_t rows_for(const actor *a, long slope) {
    return slope % 8 ? 20 + (size_t)slope % 500 : a->most_rows;
}

static void add_version(actor *a, ledger *l, long version, long slope, size_t rows) {
    if (version <= l->newest || l->count == COUNT_OF(l->held)) {
        line_complain(&a->line, "Version %ld shows after %ld, beside %zu others.", version, l->newest,
                      l->count);
        return;
    }
    l->held[l->count++] = (held_version){l->newest = version, slope, rows};
    if (l != &a->models)
        return;
    a->promoted = a->promoted ? a->promoted : version;
    atomic_store(&a->slopes[version % REMEMBERED_SLOPES], version * SLOPES + slope);
}

static void doubt_surplus(ledger *l, long live, long previous) {
    for (size_t i = 0; i + KEPT_VERSIONS <= l->count; i++)
        l->held[i].doubtful = l->held[i].version != live && l->held[i].version != previous;
}

static void settle(ledger *l, bool gone) {
    size_t kept = 0;
    for (size_t i = 0; i < l->count; i++) {
        if (gone && l->held[i].doubtful)
            continue;
        l->held[kept] = l->held[i];
        l->held[kept++].doubtful = false;
    }
    l->count = kept;
}

static held_version *pick(actor *a, ledger *l) {
    return &l->held[rng_below(&a->random, l->count)];
}

/* Sends the line's rows after the first `earlier`. */
static long send_line(actor *a, const char *route, long slope, size_t earlier) {
    size_t rows = earlier + rows_for(a, slope + (long)earlier);
    BUFFER(csv, test_cx);
    buffer_format(&csv, "x,y%ld\n", slope);
    for (size_t x = earlier + 1; x <= rows; x++) {
        buffer_number(&csv, (double)x + 0.5);
        buffer_char(&csv, ',');
        buffer_number(&csv, ((double)x + 0.5) * (double)slope);
        buffer_char(&csv, '\n');
    }
    doubt_surplus(&a->datasets, 0, 0);
    long code =
        line_ask(&a->line, "POST", buffer_string(&csv), "/v1/datasets%skeep_last=%d", route, KEPT_VERSIONS);
    if (code != NO_REPLY)
        settle(&a->datasets, code == 201);
    if (got(&a->line, code, 201, "An upload"))
        add_version(a, &a->datasets, whole(a->line.reply, "version"), slope, rows);
    return code;
}

static long upload_line(actor *a) {
    char route[64];
    text_format(route, sizeof route, "?name=d%zu&", a->number);
    return send_line(a, route, 1 + (long)rng_below(&a->random, SLOPES - 1), 0);
}

static long extend_line(actor *a) {
    held_version base = *pick(a, &a->datasets);
    char route[64];
    text_format(route, sizeof route, "/d%zu@%ld/append?", a->number, base.version);
    return base.rows > a->most_rows ? upload_line(a) : send_line(a, route, base.slope, base.rows);
}

static long await_job(actor *a, bool cancelled) {
    long code;
    while ((code = line_ask(&a->line, "GET", NULL, "/v1/jobs/%ld?wait=%d", a->job, WAIT_SECONDS)) == 503)
        usleep(100000);
    if (!got(&a->line, code, 200, "An accepted job"))
        return code;
    const cJSON *result = json_get(a->line.reply, "result");
    const char *ending = json_text(a->line.reply, "status");
    if (!text_equal(ending, cancelled ? "cancelled" : "succeeded"))
        line_complain(&a->line, "Job %ld is %s: %s", a->job, ending, json_text(a->line.reply, "error"));
    settle(&a->models, !cancelled);
    if (!cancelled)
        add_version(a, &a->models, whole(result, "version"), whole(result, "target"), 0);
    a->job = 0;
    return code;
}

static long train_line(actor *a, bool cancel) {
    const held_version *data = pick(a, &a->datasets);
    char request[256];
    text_format(
        request, sizeof request,
        "{\"name\":\"m%zu\",\"dataset\":\"d%zu@%ld\",\"target\":\"y%ld\",\"estimator\":\"LinearRegression\"}",
        a->number, a->number, data->version, data->slope);
    doubt_surplus(&a->models, a->promoted, a->previous);
    long code = line_ask(&a->line, "POST", request, "/v1/models?keep_last=%d", KEPT_VERSIONS);
    if (code == 503)
        settle(&a->models, false);
    if (!got(&a->line, code, 202, "Training"))
        return code;
    long job = whole(a->line.reply, "id");
    code = cancel ? line_ask(&a->line, "POST", NULL, "/v1/jobs/%ld/cancel", job) : 409;
    if (code == NO_REPLY)
        return code;
    a->job = job;
    a->job_cancelled = code == 200;
    return await_job(a, code == 200);
}

static void note_promotion(actor *a) {
    a->previous = a->promoting == a->promoted ? a->previous : a->promoted;
    a->promoted = a->promoting;
}

/* Forced, since each of its models has a target of its own. */
static long promote(actor *a) {
    a->promoting = pick(a, &a->models)->version;
    long code =
        line_ask(&a->line, "POST", NULL, "/v1/models/m%zu@%ld/promote?force=true", a->number, a->promoting);
    if (got(&a->line, code, 200, "Promoting"))
        note_promotion(a);
    if (code != NO_REPLY)
        a->promoting = 0;
    return code;
}

static long roll_back(actor *a) {
    for (size_t i = 0; i < a->models.count; i++)
        a->promoting = a->models.held[i].version == a->previous ? a->previous : a->promoting;
    long code = line_ask(&a->line, "POST", NULL, "/v1/models/m%zu/rollback", a->number);
    if (got(&a->line, code, a->promoting ? 200 : 409, "Rolling back") && a->promoting) {
        if (whole(a->line.reply, "version") != a->promoting)
            line_complain(&a->line, "A rollback did not return to version %ld.", a->promoting);
        note_promotion(a);
    }
    if (code != NO_REPLY)
        a->promoting = 0;
    return code;
}

static long delete_one(actor *a, ledger *l) {
    bool is_model = l == &a->models;
    held_version *v = pick(a, l);
    if (is_model && v->version == a->promoted)
        return promote(a);
    v->doubtful = true;
    long code = line_ask(&a->line, "DELETE", NULL, "/v1/%s%zu@%ld", is_model ? "models/m" : "datasets/d",
                         a->number, v->version);
    if (code != NO_REPLY)
        settle(l, got(&a->line, code, 204, "Deleting"));
    return code;
}

static long check_model(actor *a, held_version *v) {
    long code = line_ask(&a->line, "POST", ONE_ROW, "/v1/models/m%zu@%ld/predict", a->number, v->version);
    if (!got(&a->line, code, 200, "Predicting"))
        return code;
    double predicted = first_number(json_get(a->line.reply, "predictions"));
    v->prediction = v->prediction != 0 ? v->prediction : predicted;
    if (predicted != v->prediction || !is_close(predicted, (double)(X * v->slope), 1e-7))
        line_complain(&a->line, "Model %ld, of slope %ld, predicts %.17g.", v->version, v->slope, predicted);
    return code;
}

static long check_dataset(actor *a, const held_version *v) {
    size_t rows = v->rows;
    long code = line_ask(&a->line, "GET", NULL, "/v1/datasets/d%zu@%ld/columns/y%ld", a->number, v->version,
                         v->slope);
    if (got(&a->line, code, 200, "Reading a dataset") &&
        (whole(a->line.reply, "count") != (long)rows ||
         !is_close(json_number(a->line.reply, "mean"), (double)v->slope * ((double)rows / 2 + 1), 1e-9)))
        line_complain(&a->line, "Dataset %ld does not hold what was sent.", v->version);
    return code;
}

static long act(actor *a) {
    size_t choice = rng_below(&a->random, 14);
    if (choice < 2 || !a->datasets.count)
        return upload_line(a);
    if (choice == 2 || choice == 12)
        return extend_line(a);
    if (choice < 7 || !a->models.count)
        return train_line(a, choice == 3);
    if (choice < 9)
        return delete_one(a, choice == 7 ? &a->datasets : &a->models);
    if (choice == 13)
        return roll_back(a);
    if (choice == 9)
        return promote(a);
    return choice == 10 ? check_model(a, pick(a, &a->models)) : check_dataset(a, pick(a, &a->datasets));
}

bool actor_act(actor *a) {
    return act(a) != NO_REPLY;
}

void actor_act_until_it_has_a_model(actor *a) {
    while (!a->models.count)
        ck_assert_msg(actor_act(a) && !a->line.complaint[0], "%s", a->line.complaint);
}

static const cJSON *find_listed(const cJSON *items, long version) {
    const cJSON *item;
    cJSON_ArrayForEach(item, items)
        if (whole(item, "version") == version)
            return item;
    return NULL;
}

/* Beside what the ledger has, only the one version that was on its way may show. */
static void reconcile(actor *a, ledger *l, const cJSON *items) {
    for (held_version *v = l->held; v < l->held + l->count; v++) {
        bool missing = !find_listed(items, v->version);
        if (missing && !v->doubtful)
            line_complain(&a->line, "Version %ld was acknowledged, and is gone.", v->version);
        v->doubtful = missing;
    }
    settle(l, true);
    const cJSON *newest = cJSON_GetArrayItem(items, 0);
    if (whole(newest, "version") > l->newest)
        add_version(a, l, whole(newest, "version"),
                    l == &a->models ? whole(newest, "target")
                                    : whole(cJSON_GetArrayItem(json_get(newest, "columns"), 1), "name"),
                    (size_t)whole(newest, "rows"));
    if ((size_t)cJSON_GetArraySize(items) != l->count)
        line_complain(&a->line, "%d versions show, not %zu.", cJSON_GetArraySize(items), l->count);
}

void actor_audit(actor *a) {
    if (a->job)
        await_job(a, a->job_cancelled);
    line_ask(&a->line, "GET", NULL, "/v1/datasets?name=d%zu", a->number);
    reconcile(a, &a->datasets, json_get(a->line.reply, "items"));
    line_ask(&a->line, "GET", NULL, "/v1/models?name=m%zu", a->number);
    const cJSON *models = json_get(a->line.reply, "items");
    reconcile(a, &a->models, models);
    if (cJSON_IsTrue(json_get(find_listed(models, a->promoting), "promoted")))
        note_promotion(a);
    a->promoting = 0;
    if (a->promoted && !cJSON_IsTrue(json_get(find_listed(models, a->promoted), "promoted")))
        line_complain(&a->line, "Version %ld is no longer promoted.", a->promoted);
    line_ask(&a->line, "GET", NULL, "/v1/models/m%zu/history?limit=2", a->number);
    for (int age = 0; age < 2; age++) {
        const char *id = json_text(cJSON_GetArrayItem(json_get(a->line.reply, "items"), age), "model");
        if ((id ? strtol(strchr(id, '@') + 1, NULL, 10) : 0) != (age ? a->previous : a->promoted))
            line_complain(&a->line, "The history does not end with %ld and %ld.", a->previous, a->promoted);
    }
    bool answered = true;
    for (size_t i = 0; i < a->datasets.count; i++)
        answered &= check_dataset(a, &a->datasets.held[i]) == 200;
    for (size_t i = 0; i < a->models.count; i++)
        answered &= check_model(a, &a->models.held[i]) == 200;
    if (!answered)
        line_complain(&a->line, "The audit was not answered.");
}

void predict_with(caller_line *line, actor *a) {
    if (!got(line, line_ask(line, "POST", ONE_ROW, "/v1/models/m%zu/predict", a->number), 200, "Predicting"))
        return;
    long version = strtol(strchr(json_text(line->reply, "model"), '@') + 1, NULL, 10);
    long known = atomic_load(&a->slopes[version % REMEMBERED_SLOPES]);
    double predicted = first_number(json_get(line->reply, "predictions"));
    if (known / SLOPES != version || !is_close(predicted, (double)(X * (known % SLOPES)), 1e-7))
        line_complain(line, "Model %ld, of slope %ld, predicts %.17g.", version, known % SLOPES, predicted);
}
