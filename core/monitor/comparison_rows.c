/* Finding the rows on which two models can fairly be compared. */
#include <stdlib.h>

#include "core/math/sort.h"
#include "core/metrics/outcomes_pick.h"
#include "core/monitor/comparison.h"
#include "core/monitor/time_blocks.h"

/* E_CONFLICT if there is no telling. */
static status find_seen(ctx *cx, repository *datasets, const model *m, const evaluation_set *set, arena *keep,
                        seen_rows *out) {
    SCRATCH(tmp, cx);
    const char *ref = evaluation_set_dataset(m, false);
    const entry *training;
    status opened = ref ? repository_open(cx, datasets, ref, tmp, &training) : E_NOT_FOUND;
    TRY(opened == E_NOT_FOUND ? E_CONFLICT : opened);
    return evaluation_set_find_seen(cx, set, m, training->value, keep, out);
}

/* Adds 1 to votes[row] for each of the set's rows that the model did not learn from. */
static status vote_for_unseen(ctx *cx, repository *datasets, const comparison *c, size_t side,
                              const evaluation_set *set, uint8_t *votes) {
    SCRATCH(tmp, cx);
    seen_rows seen = {0};
    status found = find_seen(cx, datasets, c->models[side], set, tmp, &seen);
    TRY(found == E_CONFLICT ? OK : found);
    if (found == E_CONFLICT || seen.unknown)
        ctx_warn(cx, "training_rows_unknown",
                 "Rows that %s learnt from cannot be recognised, because %s. Any that are here flatter it.",
                 c->ids[side],
                 found == E_CONFLICT ? "its dataset is gone or was never here"
                                     : "the columns have so few values that rows are equal by chance");
    for (size_t i = 0; i < set->rows.count; i++)
        votes[row_at(set->rows, i)] += !(found == OK && seen.count && seen.flags[i]);
    return OK;
}

static status find_group_column(ctx *cx, const table *data, comparison *c, const column **out) {
    *out = NULL;
    for (size_t side = 2; !c->group && side-- > 0;) {
        const char *name = json_text(json_get(c->models[side]->summary, "split"), "group");
        if (name && dictionary_match(&data->names, span_of(name)) != NOT_FOUND)
            c->group = name;
        else if (name)
            ctx_warn(cx, "group_missing",
                     "%s was split by \"%.80s\", which this dataset lacks. Rows are taken as independent, so "
                     "the interval may be too narrow.",
                     c->ids[side], name);
    }
    if (c->group)
        TRY(table_find(cx, data, c->group, "group", out));
    return !*out || (*out)->values ? OK : fail_at(cx, "group", "A sparse column cannot hold groups.");
}

/* Rows with no group count as one. */
static status number_groups(ctx *cx, const column *group, row_set rows, arena *keep, paired_outcomes *p) {
    SCRATCH(tmp, cx);
    double *values = TRY_RAW(cx, tmp, double, rows.count);
    uint32_t *positions = TRY_RAW(cx, tmp, uint32_t, rows.count);
    uint32_t *groups = TRY_RAW(cx, keep, uint32_t, rows.count);
    rows_gather(rows, group->values, INFINITY, 0, values);
    for (uint32_t i = 0; i < rows.count; i++)
        positions[i] = i;
    TRY(sort_reals(cx, values, positions, rows.count));
    for (size_t i = 0; i < rows.count; i++) {
        p->group_count += i == 0 || values[i] != values[i - 1];
        groups[positions[i]] = (uint32_t)p->group_count - 1;
    }
    p->groups = groups;
    return OK;
}

/* The column that orders either model's split, ROW_NUMBER if the last rows were held out, or else NULL. */
static const char *find_time_name(const comparison *c) {
    for (size_t side = 2; side-- > 0;) {
        const cJSON *split = json_get(c->models[side]->summary, "split");
        if (json_text(split, "time"))
            return json_text(split, "time");
        if (cJSON_IsFalse(json_get(split, "shuffle")) && !json_text(split, "hash"))
            return ROW_NUMBER;
    }
    return NULL;
}

/* Rows with no time count as the latest. Where the times will not serve, the order of the rows stands in. */
static status group_by_time(ctx *cx, const table *data, const char *name, row_set rows, arena *keep,
                            comparison *c) {
    SCRATCH(tmp, cx);
    double *times = TRY_RAW(cx, tmp, double, rows.count);
    uint32_t j = dictionary_match(&data->names, span_of(name));
    if (j != NOT_FOUND && (data->columns[j].type == COLUMN_NUMBER || data->columns[j].type == COLUMN_DATE)) {
        rows_gather(rows, data->columns[j].values, INFINITY, 0, times);
        TRY(time_blocks_assign(cx, times, c->confidence, keep, &c->pairs, &c->time_blocks));
        if (c->time_blocks)
            return OK;
    }
    for (size_t i = 0; i < rows.count; i++)
        times[i] = (double)i;
    TRY(time_blocks_assign(cx, times, c->confidence, keep, &c->pairs, &c->time_blocks));
    if (c->time_blocks && !text_equal(name, ROW_NUMBER))
        ctx_warn(
            cx, "too_few_times",
            "These rows have too few times in \"%.80s\" to make blocks of, so the blocks follow the order "
            "of the rows. The interval may be too narrow for other times.",
            name);
    return OK;
}

static status score_both(ctx *cx, evaluation_set sets[static 2], row_set rows, arena *keep,
                         paired_outcomes *p) {
    const double *weights = sets[1].weights ? sets[1].weights : sets[0].weights;
    for (size_t side = 0; side < 2; side++) {
        SCRATCH(tmp, cx);
        outcomes scored;
        sets[side].rows = rows;
        TRY(evaluation_set_score(cx, &sets[side], tmp, &scored));
        TRY(outcomes_weigh(cx, &scored, rows, weights, sets[side].data->rows, tmp));
        /* Picking forgets unseen labels that only other rows have. */
        TRY(outcomes_pick(cx, &scored, rows_all(rows.count), keep, &p->sides[side]));
    }
    return OK;
}

status comparison_pair_rows(ctx *cx, repository *datasets, const table *data, bool second_held_out,
                            arena *keep, comparison *c) {
    evaluation_set sets[2];
    const column *group;
    TRY(find_group_column(cx, data, c, &group));
    TRY(evaluation_set_of_table(cx, c->models[0], data, keep, &sets[0]));
    TRY(second_held_out ? evaluation_set_of_part(cx, c->models[1], data, true, keep, &sets[1])
                        : evaluation_set_of_table(cx, c->models[1], data, keep, &sets[1]));
    uint8_t *votes = TRY_NEW(cx, keep, uint8_t, data->rows);
    for (size_t side = 0; side < 2; side++)
        TRY(vote_for_unseen(cx, datasets, c, side, &sets[side], votes));
    uint32_t *kept = TRY_RAW(cx, keep, uint32_t, sets[1].rows.count);
    row_set rows = {.index = kept};
    for (uint32_t row = 0; row < data->rows; row++)
        if (votes[row] == 2)
            kept[rows.count++] = row;
    c->rows_left_out = sets[1].rows.count - rows.count;
    if (!rows.count)
        return OK;
    TRY(score_both(cx, sets, rows, keep, &c->pairs));
    if (group)
        return number_groups(cx, group, rows, keep, &c->pairs);
    const char *time_name = find_time_name(c);
    return time_name ? group_by_time(cx, data, time_name, rows, keep, c) : OK;
}

typedef struct {
    pair_key key;
    uint32_t position;
} keyed_pair;

static int compare_keys(const void *a, const void *b) {
    const pair_key *first = a, *second = b;
    if (first->id_hash != second->id_hash)
        return first->id_hash > second->id_hash ? 1 : -1;
    return (first->report > second->report) - (first->report < second->report);
}

static status sort_by_key(ctx *cx, const stored_pairs *p, arena *keep, keyed_pair **out) {
    *out = TRY_RAW(cx, keep, keyed_pair, p->count);
    for (uint32_t i = 0; i < p->count; i++)
        (*out)[i] = (keyed_pair){p->keys[i], i};
    qsort(*out, p->count, sizeof **out, compare_keys);
    return ctx_poll(cx);
}

status comparison_pair_live(ctx *cx, prediction_log *log, const entry *const entries[static 2],
                            time_window window, arena *keep, comparison *c) {
    SCRATCH(tmp, cx);
    live_outcomes live[2];
    keyed_pair *sorted[2];
    for (size_t side = 0; side < 2; side++) {
        TRY(live_outcomes_read(cx, log, entries[side],
                               (pairs_request){window, .with_times = true, .with_keys = true}, keep,
                               &live[side]));
        TRY(sort_by_key(cx, &live[side].stored, tmp, &sorted[side]));
    }
    size_t sizes[] = {live[0].stored.count, live[1].stored.count}, most = MIN(sizes[0], sizes[1]), count = 0;
    uint32_t *shared[] = {TRY_RAW(cx, tmp, uint32_t, most), TRY_RAW(cx, tmp, uint32_t, most)};
    uint32_t *groups = TRY_RAW(cx, keep, uint32_t, most);
    double *times = TRY_RAW(cx, tmp, double, most);
    uint64_t last_id = 0;
    for (size_t i = 0, j = 0; i < sizes[0] && j < sizes[1];) {
        int order = compare_keys(&sorted[0][i], &sorted[1][j]);
        if (order == 0) {
            c->pairs.group_count += count == 0 || sorted[0][i].key.id_hash != last_id;
            last_id = sorted[0][i].key.id_hash;
            groups[count] = (uint32_t)c->pairs.group_count - 1;
            times[count] = (double)live[0].stored.times[sorted[0][i].position];
            shared[0][count] = sorted[0][i].position;
            shared[1][count++] = sorted[1][j].position;
        }
        i += order <= 0;
        j += order >= 0;
    }
    c->pairs.groups = c->pairs.group_count < count ? groups : NULL;
    c->rows_left_out = sizes[0] + sizes[1] - 2 * count;
    for (size_t side = 0; side < 2; side++)
        TRY(outcomes_pick(cx, &live[side].outcomes, (row_set){.index = shared[side], .count = count}, keep,
                          &c->pairs.sides[side]));
    return count ? time_blocks_assign(cx, times, c->confidence, keep, &c->pairs, &c->time_blocks) : OK;
}
