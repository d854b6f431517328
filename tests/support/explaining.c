#include "tests/support/explaining.h"

size_t explained_class(const explained *x, size_t row) {
    const output_format *format = &x->explainer.pipeline->format;
    return output_is_binary(format) ? format->positive
                                    : output_class(format, x->outputs + row * output_width(format), NAN);
}

explained explain_first(const model *m, const table *data, size_t rows) {
    const pipeline *p = &m->pipeline;
    size_t inputs = p->inputs.schema.count, width = output_width(&p->format);
    explained x = {.outputs = NEW(double, width * rows),
                                  .base = NEW(double, rows), .contributions = NEW(double, inputs * rows)};
    MUST(inputs_bind(test_cx, &p->inputs, data, test_memory, &x.bound));
    MUST(pipeline_predict(test_cx, p, &x.bound, rows_all(rows), x.outputs));
    MUST(explainer_start(test_cx, p, test_memory, &x.explainer));
    MUST(explain_rows(test_cx, &x.explainer, &x.bound, rows_all(rows), x.outputs, x.base, x.contributions));
    for (size_t i = 0; i < rows; i++) {
        double total = x.base[i], output = x.outputs[i * width + explained_class(&x, i)];
        for (size_t j = 0; j < inputs; j++)
            total += x.contributions[i * inputs + j];
        total = x.explainer.scale == SCALE_LOG_ODDS ? 1 / (1 + exp(-total)) : total;
        if (!is_close(total, output, 1e-9))
            ck_abort_msg("%s: row %zu adds up to %.17g, not %.17g", json_string(m->request), i, total,
                         output);
    }
    return x;
}
