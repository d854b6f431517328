#include "tests/support/serving.h"

TEST(analyses_are_listed_and_outlive_a_restart) {
    fitd *d = fitd_start(NULL);
    upload_sample(d, "wave");
    train(d, "{'dataset': 'wave', 'target': 'y', 'estimator': 'Ridge'}");
    const cJSON *search = run_job(d, "/v1/analyses",
                                  "{'kind': 'search', 'name': 'tuned', 'dataset': 'wave', 'target': 'y', "
                                  "'estimator': 'Ridge', 'grid': {'alpha': [1000, 1]}}");
    ck_assert_str_eq(text_at(search, "model.id"), "tuned@1");
    run_job(d, "/v1/analyses", "{'kind': 'regression', 'dataset': 'wave', 'target': 'y'}");
    fitd_kill(d);
    ck_assert(fitd_launch(d));

    const cJSON *page = get(d, "/v1/analyses?limit=1");
    ck_assert_str_eq(text_at(page, "items.0.kind"), "regression");
    page = get(d, format("/v1/analyses?limit=1&cursor=%s", text_at(page, "next")));
    ck_assert(cJSON_IsNull(at(page, "next")));
    ASSERT_JSON(at(page, "items.0.dataset"), "'wave@1'");
    ASSERT_JSON(at(page, "items.0.target"), "'y'");
    ck_assert_uint_eq(count_at(get(d, "/v1/analyses?kind=search&name=tuned"), "items"), 1);
    ck_assert_uint_eq(count_at(get(d, "/v1/analyses?kind=mediation"), "items"), 0);
    ck_assert_str_eq(json_string(get(d, format("/v1/jobs/%s/result", text_at(page, "items.0.id")))),
                     json_string(search));
    ASSERT_CLOSE(number_at(get(d, "/v1/models/tuned"), "params.alpha"), 1, 0);
}

TEST(an_unfinished_analysis_runs_after_a_restart) {
    fitd *d = fitd_start(LIST("--workers", "1"));
    upload_sample(d, "iris");
    const char *ahead = start_endless_job(d);
    const cJSON *job = ask(d, 202, "POST", "/v1/analyses",
                           "{'kind': 'mediation', 'dataset': 'iris', 'x': 'sepal_length', "
                           "'mediator': 'petal_length', 'y': 'petal_width', 'n_resamples': 70}");
    fitd_kill(d);
    ck_assert(fitd_launch(d));
    ask(d, 200, "POST", format("%s/cancel", ahead), NULL);
    const cJSON *result = get(d, format("/v1/jobs/%s/result?wait=60", text_at(job, "id")));
    ASSERT_CLOSE(number_at(result, "bootstrap.n_resamples"), 70, 0);
}

TEST(a_wrong_analysis_is_refused_and_leaves_no_job) {
    fitd *d = fitd_start(NULL);
    upload_sample(d, "wave");
    ASSERT_JSON(at(ask(d, 422, "POST", "/v1/analyses", "{'dataset': 'wave'}"), "field"), "'kind'");
    ask(d, 422, "POST", "/v1/analyses", "{'kind': 'regression', 'target': 'y'}");
    ask(d, 422, "POST", "/v1/analyses", "{'kind': 'regression', 'Dataset': 'wave', 'target': 'z'}");
    ask(d, 404, "POST", "/v1/analyses", "{'kind': 'regression', 'dataset': 'none', 'target': 'y'}");
    ck_assert_uint_eq(count_at(get(d, "/v1/jobs"), "items"), 0);
}
