#include "core/metrics/report.h"

#include "core/metrics/baseline.h"

status report_set_part(ctx *cx, const outcomes *weighted, scorer purpose, const char *part,
                       const char *rows_name, cJSON *report) {
    SCRATCH(tmp, cx);
    outcomes o = *weighted;
    o.weights = NULL;
    metric_set set;
    TRY(metrics_compute(cx, &o, &set));
    TRY(metrics_add(cx, &o, purpose, &set));
    json_set(report, part, metrics_to_json(&set));
    json_set(json_get(report, "undefined"), part, metrics_explain(cx, &o, &set, rows_name));
    if (rows_name) {
        double *guess;
        TRY(guess_read(cx, o.format, report, tmp, &guess));
        TRY(baseline_describe(cx, &o, &set, guess, report));
    }
    cJSON *by_weight = json_get(report, "weighted");
    return by_weight ? metrics_describe_weighted(cx, weighted, purpose, by_weight, part) : OK;
}

void report_forget_decisions(const char *part, const char *reason, cJSON *report) {
    cJSON *plain = json_get(report, part), *weighted = json_get(json_get(report, "weighted"), part);
    for (metric m = 0; m < METRIC_COUNT; m++) {
        const char *name = metric_specs[m].name;
        if (metric_specs[m].input != FROM_DECISIONS || !json_get(plain, name))
            continue;
        json_set_number(plain, name, NAN);
        json_set_text(json_get(json_get(report, "undefined"), part), name, reason);
        if (json_get(weighted, name))
            json_set_number(weighted, name, NAN);
    }
}
