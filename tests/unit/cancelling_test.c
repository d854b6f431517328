/* Long loops outside the estimators, entered after a cancel. Each must notice it before doing its work. */
#include "api/predict/inference.h"
#include "core/data/split.h"
#include "tests/support/fitting.h"

static ctx cancelled_ctx(void) {
    static control cancelled = {.cancelled = true};
    return (ctx){.budget = test_cx->budget, .control = &cancelled};
}

LOOP_TEST(writing_predictions_notices_a_cancel, 2) {
    const table *data = synthetic_table((synthetic){.rows = 2000, .columns = 2, .classes = 3});
    const model *m = fit(data, "{'target':'y','estimator':'GaussianNB'}");
    prediction p = {.model_id = "m@1",
                    .pipeline = &m->pipeline,
                    .threshold = NAN,
                    .given = *data,
                    .outputs = outputs_for(m, data)};
    exchange ex = {.cx = cancelled_ctx(), .reply.budget = test_cx->budget};
    inference_request request = {.outputs = {{OUTPUT_SCORES}}, .output_count = 1};
    ck_assert_int_eq(_i ? inference_reply(&ex, &(version_info){0}, &request, &p)
                        : prediction_reply_json(&ex, &p),
                     E_CANCELLED);
    ck_assert_uint_lt(ex.reply.size, data->rows);
    buffer_free(&ex.reply);
}

TEST(a_split_by_hash_notices_a_cancel) {
    const table *data = synthetic_table((synthetic){.rows = 100, .columns = 2});
    ctx cx = cancelled_ctx();
    split_options options = {.hash = "x0", .shuffle = true};
    ck_assert_int_eq(split_rows(&cx, &options, data, rows_all(data->rows), NULL, test_memory, &(split){0}),
                     E_CANCELLED);
}
