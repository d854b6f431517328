#include "tests/support/outcomes.h"

#include "core/base/random.h"

span customers(size_t first, size_t rows) {
    BUFFER(text, test_cx);
    buffer_text(&text, "id,weak,strong,y\n");
    for (size_t id = first; id < first + rows; id++) {
        rng r = rng_stream(7, id);
        double weak = rng_uniform(&r), strong = rng_uniform(&r), noise = rng_uniform(&r);
        buffer_format(&text, "c%zu,%.6f,%.6f,%s\n", id, weak, strong,
                      weak + 3 * strong + 2 * noise > 3.2 ? "yes" : "no");
    }
    return keep_contents(&text);
}

fitd *with_churn(fitd *d) {
    upload(d, "name=customers", customers(0, 1000));
    train(d, "{" CHURN ",'features':['weak']}");
    train(d, "{" CHURN ",'features':['weak','strong']}");
    return d;
}

const cJSON *post_table(fitd *d, long code, const char *path, span table) {
    response r = send_request(d, "POST", path, table, NULL);
    ck_assert_msg(r.code == code, "%s gave %ld: %.600s", path, r.code, r.body.data);
    return parse(r.body.data);
}

const cJSON *predict_with_ids(fitd *d, span table) {
    return post_table(d, 200, "/v1/models/churn/predict?id=id", table);
}

const cJSON *send_outcomes(fitd *d, span table) {
    return post_table(d, 200, "/v1/models/churn/outcomes?id=id", table);
}

size_t live_count(fitd *d, const char *ref, const char *count) {
    return (size_t)number_at(get(d, format("/v1/models/%s/metrics?on=live", ref)), count);
}
