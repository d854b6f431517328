/* The durable side of the prediction log: predictions.db. A `logged` version is one that
 * prediction_records_versions gave: its key is the log's own, and not the catalog's. */
#pragma once

#include "core/base/text/dictionary.h"
#include "core/store/prediction_batch.h"

enum { DAY_MS = 86400000 };

/* Milliseconds since 1970: from `since_ms`, and before `until_ms`. Either may be 0 for no bound. */
typedef struct {
    int64_t since_ms, until_ms;
} time_window;

static inline int64_t time_window_end(time_window w) {
    return w.until_ms ? w.until_ms : INT64_MAX;
}

/* Records that could not be kept. */
typedef struct {
    version_info version;
    int64_t first_ms, last_ms;
    size_t count;
} dropped_records;

/* prediction_records.c */

/* Each version's batches should be next to each other, oldest first. Sets `*met_new_version` if one of the
 * versions was not in the log before. */
status prediction_records_add(ctx *, transaction *, const prediction_batch *const *, size_t count,
                              bool *met_new_version);
status prediction_records_add_drop(ctx *, transaction *, const dropped_records *, bool *met_new_version);

/* Those that the log has, of one name or, with NULL, of all. Their `version` is not set. */
status prediction_records_versions(ctx *, database *, const char *name, arena *keep, version_info **out,
                                   size_t *count);

/* prediction_pruning.c. Both give the space back to the disk, and work when it is full. */

status prediction_records_delete(ctx *, database *, const version_info *logged);

/* Deletes what is older than `oldest_ms`, and then the oldest records until the file is within `most_bytes`.
 * Adds the number of the latter to `*evicted`. */
status prediction_records_trim(ctx *, database *, int64_t oldest_ms, size_t most_bytes, size_t *evicted);

/* outcome_records.c */

/* Outcomes that were reported together. */
typedef struct {
    const dictionary *ids;
    const double *values;     /* for each id: a number, or a place in `labels` */
    const dictionary *labels; /* NULL for numbers */
    int64_t report;           /* above 0, and different for each report */
} outcome_report;

/* Gives each outcome to each version's latest record of its id, among those from `oldest_ms` on, unless that
 * was settled apart from a newer record of another version. There is a report for each of the `count`
 * versions, all of the same ids; one with no `values` is passed over. Sets matched[id] where there is a
 * record.
 */
status outcome_records_attach(ctx *, transaction *, const version_info *logged, const outcome_report *reports,
                              size_t count, int64_t oldest_ms, bool *matched);

/* outcome_pairs.c */

/* Equal for the records of different versions that were given the same outcome. */
typedef struct {
    uint64_t id_hash;
    int64_t report;
} pair_key;

/* The records of a window that have an outcome. */
typedef struct {
    size_t count;
    size_t recorded, dropped; /* in the window, with an outcome or not */
    double *outputs;
    double *values; /* numbers, or places in `labels` */
    dictionary labels;
    int64_t *times;
    pair_key *keys;
} stored_pairs;

/* `times` and `keys` are read only on request. */
typedef struct {
    time_window window;
    bool with_times, with_keys;
} pairs_request;

/* `width` is the version's output width. More than one means that the outcomes are labels. */
status outcome_records_read(ctx *, database *, const version_info *, size_t width, pairs_request, arena *keep,
                            stored_pairs *out);
