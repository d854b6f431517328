/* "since" and "until", for whatever looks at live traffic. */
#pragma once

#include "core/base/json/params.h"
#include "core/store/prediction_records.h"

/* For a GROUP row that fills a time_window. What is not given is unbounded. */
extern const param_spec time_window_params[];

static inline bool time_window_is_bounded(time_window w) {
    return w.since_ms || w.until_ms;
}

/* "since" and "until" mean something only `on_live`, and must be in order. */
status time_window_check(ctx *, time_window, bool on_live);
