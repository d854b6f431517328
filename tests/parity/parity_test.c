/* Replays the cases in values/ against the real daemon. reference.py describes them. */
#include "tests/support/client.h"

static const char VALUES[] = "tests/parity/values/*.json";

/* An expected object may leave keys out; a list must match in length. */
static void compare(const cJSON *actual, const cJSON *expected, double tolerance, const char *where) {
    if (cJSON_IsObject(expected)) {
        for (const cJSON *item = expected->child; item; item = item->next) {
            const cJSON *found = json_get(actual, item->string);
            compare(found ? found : at(actual, item->string), item, tolerance,
                    format("%s.%s", where, item->string));
        }
    } else if (cJSON_IsArray(expected) && cJSON_IsArray(actual) &&
               cJSON_GetArraySize(actual) == cJSON_GetArraySize(expected)) {
        size_t i = 0;
        for (const cJSON *a = actual->child, *e = expected->child; e; a = a->next, e = e->next)
            compare(a, e, tolerance, format("%s.%zu", where, i++));
    } else if (cJSON_IsNumber(expected) && cJSON_IsNumber(actual)
                   ? !is_close(actual->valuedouble, expected->valuedouble, tolerance)
                   : !cJSON_Compare(actual, expected, true)) {
        ck_abort_msg("%s is %.500s, not %.500s", where, json_string(actual), json_string(expected));
    }
}

static const cJSON *call(fitd *d, const cJSON *step) {
    const cJSON *body = json_get(step, "body");
    const char *path = text_at(step, "path");
    response r =
        send_request(d, body ? "POST" : "GET", path, body ? span_of(json_string(body)) : (span){0}, NULL);
    ck_assert_msg(r.code == 200 || r.code == 201, "%s %.500s gave %.1000s", path,
                  body ? json_string(body) : "", r.body.data);
    return parse(r.body.data);
}

LOOP_TEST(matches_reference_values, count_files(VALUES)) {
    const char *path = nth_file(VALUES, _i);
    const cJSON *file = parse(read_file(path).data);
    fitd *d = fitd_start(NULL);
    for (const cJSON *table = at(file, "tables")->child; table; table = table->next)
        upload(d, table->string, read_file(table->valuestring));
    ck_assert_uint_gt(count_at(file, "cases"), 0);
    for (const cJSON *step = at(file, "cases")->child; step; step = step->next)
        compare(call(d, step), at(step, "expect"), number_at(step, "tolerance"),
                format("%s, %s: reply", path, text_at(step, "name")));
}
