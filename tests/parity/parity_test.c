/* Replays the cases in values/ against the real daemon. reference.py describes them. */
#include "tests/support/client.h"

static const char VALUES[] = "tests/parity/values/*.json";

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
        assert_matches(call(d, step), at(step, "expect"), number_at(step, "tolerance"),
                       format("%s, %s: reply", path, text_at(step, "name")));
}
