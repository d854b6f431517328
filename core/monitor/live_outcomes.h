/* Outcomes that arrive after the predictions: storing them, and reading both back for evaluation. */
#pragma once

#include "core/monitor/shadows.h"
#include "core/pipeline/model.h"

/* What came true for each row's id. */
typedef struct {
    const version_info *version; /* any of the model's; `model` is this one */
    const model *model;
    size_t rows;
    span ids;             /* from ids_read */
    const column *target; /* read as `model` has it: numbers, or a category */
} outcome_table;

/* By their summaries. A model from another library may not name its target. */
static inline bool may_share_target(const cJSON *a, const cJSON *b) {
    const char *first = json_text(a, "target"), *second = json_text(b, "target");
    return !first || !second || text_equal(first, second);
}

enum { UNMATCHED_EXAMPLES = 10 };

/* Counts of rows. */
typedef struct {
    size_t matched, unmatched, skipped; /* a row is skipped if it has no id or no outcome */
    span unmatched_ids[UNMATCHED_EXAMPLES];
} outcome_tally;

/* Durably gives each outcome to the latest prediction for its id of each version that has the same target.
 * Predictions that are still queued count too. */
status live_outcomes_store(ctx *, shadows *, const outcome_table *, outcome_tally *out);

typedef struct {
    outcomes outcomes;
    stored_pairs stored;
} live_outcomes;

/* The version's predictions that have an outcome; there may be none. */
status live_outcomes_read(ctx *, prediction_log *, const entry *model_entry, pairs_request, arena *keep,
                          live_outcomes *out);
