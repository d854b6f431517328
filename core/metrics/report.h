/* Changing a model's "metrics" after training: for other rows, or for another threshold. */
#pragma once

#include "core/metrics/metrics.h"

/* Sets report[part], where `part` is "train" or "test", and its entries under "undefined" and "weighted".
 * Only the last uses the outcomes' weights. Given `rows_name`, the baseline is scored on these rows too, and
 * what is amiss with them is warned of. */
status report_set_part(ctx *, const outcomes *, scorer purpose, const char *part, const char *rows_name,
                       cJSON *report);

/* Makes null those of the part's metrics that depend on the threshold, with `reason` under "undefined". */
void report_forget_decisions(const char *part, const char *reason, cJSON *report);
