#include "core/pipeline/evaluation_set.h"

#include "core/base/random.h"

/* Gives each of the `found` labels its number among `all`, which starts as the classes and gains the rest. */
static status number_labels(ctx *cx, const labels *found, const labels *classes, arena *keep, labels *all,
                            uint32_t *numbers) {
    TRY(labels_copy(cx, classes, keep, all));
    size_t strangers = 0;
    for (size_t k = 0; k < labels_count(found); k++) {
        if ((numbers[k] = labels_find(classes, found->names.texts[k])) != NOT_FOUND)
            continue;
        strangers++;
        all->numeric &= found->numeric;
        TRY(dictionary_add(cx, &all->names, keep, found->names.texts[k], &numbers[k]));
    }
    if (strangers == labels_count(found))
        return fail_at(
            cx, "dataset",
            "None of this dataset's labels, such as \"%.80s\", is one of the model's classes, such as "
            "\"%.80s\". Spell them as the training rows did.",
            dictionary_text(&found->names, 0), dictionary_text(&classes->names, 0));
    if (strangers)
        ctx_warn(cx, "unseen_label",
                 "The model never saw %zu of this dataset's labels, such as \"%.80s\". Their rows count as "
                 "mistakes.",
                 strangers, dictionary_text(&all->names, labels_count(classes)));
    return OK;
}

static status read_classes(ctx *cx, const column *target, arena *keep, evaluation_set *t) {
    const labels *classes = &t->pipeline->format.classes;
    double *codes = TRY_NEW(cx, keep, double, t->data->rows);
    labels found, *all = TRY_NEW(cx, keep, labels, 1);
    status encoded = labels_encode(cx, target, t->rows, MAX_CLASSES, keep, &found, codes);
    if (encoded == E_TOO_LARGE)
        return fail_at(cx, "dataset", "\"%.80s\" has more than %d different values, too many for classes.",
                       target->name, MAX_CLASSES);
    TRY(encoded);
    uint32_t *numbers = TRY_RAW(cx, keep, uint32_t, labels_count(&found));
    TRY(number_labels(cx, &found, classes, keep, all, numbers));
    for (size_t row = 0; row < t->data->rows; row++)
        codes[row] = numbers[(uint32_t)codes[row]];
    t->y = codes;
    t->all_labels = labels_count(all) > labels_count(classes) ? all : NULL;
    return OK;
}

/* A model whose request names no estimator of this release has the usual purpose. */
scorer model_purpose(const ctx *cx, const model *m, arena *keep) {
    ctx quiet = *cx;
    quiet.warnings = NULL;
    recipe trained;
    bool known = recipe_parse(&quiet, m->request, keep, &trained) == OK && trained.learner.estimator;
    return known ? learner_purpose(&trained.learner) : usual_scorer(output_is_class(&m->pipeline.format));
}

/* Another library's file does not name the target, so unless the import did, it is the one other column. */
static status find_target(ctx *cx, const model *m, const table *data, const column **out) {
    const char *name = json_text(m->summary, "target");
    if (name)
        return table_find(cx, data, name, "dataset", out);
    SCRATCH(tmp, cx);
    const model_inputs *inputs = &m->pipeline.inputs;
    bool *is_input = TRY_NEW(cx, tmp, bool, data->count);
    for (size_t j = 0; j < inputs->schema.count; j++) {
        const column *source = inputs_source(inputs, data, j);
        if (source)
            is_input[source - data->columns] = true;
    }
    name_list others = {0};
    for (size_t j = 0; j < data->count; j++) {
        if (!is_input[j]) {
            *out = &data->columns[j];
            name_list_add(&others, (*out)->name);
        }
    }
    if (others.count == 1)
        return OK;
    return fail_at(cx, "dataset",
                   "The model does not name its target, so the dataset needs just one column besides the "
                   "features, and it has %s. Import the model again with ?target=.",
                   others.count ? name_list_text(&others) : "none");
}

static status read_targets(ctx *cx, const model *m, const table *data, arena *keep, evaluation_set *out) {
    *out = (evaluation_set){.pipeline = &m->pipeline, .data = data, .purpose = model_purpose(cx, m, keep)};
    const column *target;
    TRY(find_target(cx, m, data, &target));
    if (target->type == COLUMN_SPARSE || target->missing == data->rows)
        return fail_at(cx, "dataset", "Column \"%.80s\" has no values to compare predictions with.",
                       target->name);
    TRY(rows_with_target(cx, target, data->rows, keep, &out->rows));
    if (output_is_class(&m->pipeline.format))
        return read_classes(cx, target, keep, out);
    if (target->type == COLUMN_CATEGORY)
        return fail_at(cx, "dataset", "The model predicts a number, but here \"%.80s\" holds text.",
                       target->name);
    out->y = target->values;
    return OK;
}

static status read_weights(ctx *cx, const model *m, arena *keep, evaluation_set *t) {
    return weights_find(cx, t->data, json_text(m->summary, "weights"), keep, &t->rows, &t->weights);
}

status evaluation_set_of_table(ctx *cx, const model *m, const table *data, arena *keep, evaluation_set *out) {
    TRY(read_targets(cx, m, data, keep, out));
    return read_weights(cx, m, keep, out);
}

static const char *test_dataset_of(const model *m) {
    return json_text(json_get(m->request, "split"), "test_dataset");
}

const char *evaluation_set_dataset(const model *m, bool held_out) {
    return held_out && test_dataset_of(m) ? test_dataset_of(m) : json_text(m->request, "dataset");
}

/* Whether the model gives the first of these rows the outputs that it stored for its held-out rows. */
static status matches_held_out(ctx *cx, const model *m, evaluation_set all, row_set test, bool *same) {
    enum { CHECKED_ROWS = 256 };
    SCRATCH(tmp, cx);
    TRY(rows_ascending(cx, test, all.data->rows, tmp, &test));
    *same = test.count == m->held_out.count;
    for (size_t i = 0; *same && i < test.count; i++)
        *same = all.y[row_at(test, i)] == m->held_out.actual[i];
    if (!*same || !test.count)
        return OK;
    outcomes now;
    all.rows = rows_slice(test, 0, CHECKED_ROWS);
    TRY(evaluation_set_score(cx, &all, tmp, &now));
    for (size_t i = 0; i < now.count * output_width(now.format); i++)
        *same &= fabs(now.outputs[i] - m->held_out.outputs[i]) <= 1e-5 * (1 + fabs(now.outputs[i]));
    return OK;
}

/* A model of release 0.1.0 has no record of its split. So the split is made again, and is believed only if
 * it gives the held-out outcomes that the model stored. */
static status repeat_split(ctx *cx, const model *m, const evaluation_set *all, arena *keep, split *out) {
    const cJSON *described = json_get(m->summary, "split");
    split_options options;
    const column *target;
    TRY(params_parse(cx, split_params, json_get(m->request, "split"), keep, &options));
    if (!param_is_set(options.stratify) && cJSON_IsTrue(json_get(described, "stratify")))
        options.stratify = (param_value){FORM_FLAG, .number = true};
    TRY(find_target(cx, m, all->data, &target));
    TRY(split_rows(cx, &options, all->data, all->rows, target, keep, out));
    bool same = true;
    if (!options.test_dataset)
        TRY(matches_held_out(cx, m, *all, out->test, &same));
    return same && (double)out->train.count == json_number(described, "train_rows") ? OK : E_INVALID;
}

static status find_part(ctx *cx, const model *m, const table *data, bool held_out, arena *keep,
                        evaluation_set *out) {
    TRY(read_targets(cx, m, data, keep, out));
    if (held_out && test_dataset_of(m))
        return read_weights(cx, m, keep, out);
    split parts;
    if (m->split.rows && m->split.rows != data->rows)
        return E_INVALID;
    TRY(m->split.rows ? split_record_read(cx, &m->split, keep, &parts)
                      : repeat_split(cx, m, out, keep, &parts));
    out->rows = held_out ? parts.test : parts.train;
    return read_weights(cx, m, keep, out);
}

status evaluation_set_of_part(ctx *cx, const model *m, const table *data, bool held_out, arena *keep,
                              evaluation_set *out) {
    ctx quiet = *cx;
    quiet.warnings = NULL; /* the model already carries those of its own rows */
    status found = ctx_adopt(cx, &quiet, find_part(&quiet, m, data, held_out, keep, out));
    if (found == E_INVALID)
        return fail(
            cx, E_CONFLICT,
            "This model's rows cannot be found again in the dataset %.80s. Train it again, or name the "
            "rows to judge on with ?dataset=.",
            evaluation_set_dataset(m, held_out));
    return found;
}

status evaluation_set_drop(ctx *cx, evaluation_set *t, const bool *dropped, arena *keep) {
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, t->rows.count);
    size_t count = 0;
    for (size_t i = 0; i < t->rows.count; i++)
        if (!dropped[i])
            index[count++] = (uint32_t)row_at(t->rows, i);
    t->rows = (row_set){.index = index, .count = count};
    return OK;
}

status evaluation_set_find_seen(ctx *cx, const evaluation_set *t, const model *m, const table *training_table,
                                arena *keep, seen_rows *out) {
    SCRATCH(tmp, cx);
    evaluation_set learnt;
    TRY(evaluation_set_of_part(cx, m, training_table, false, tmp, &learnt));
    return seen_rows_find(cx, &m->pipeline.inputs, (test_set){learnt.data, learnt.y, learnt.rows},
                          (test_set){t->data, t->y, t->rows}, keep, out);
}

status evaluation_set_sample(ctx *cx, evaluation_set *t, size_t count, uint64_t seed, arena *keep) {
    if (t->rows.count <= count)
        return OK;
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, count);
    rng draws = rng_stream(seed, 0);
    rng_choose(&draws, t->rows.count, count, index);
    return rows_compose(cx, t->rows, (row_set){.index = index, .count = count}, keep, &t->rows);
}

status evaluation_set_score(ctx *cx, const evaluation_set *t, arena *keep, outcomes *out) {
    TRY(pipeline_score(cx, t->pipeline, t->data, t->y, &t->rows, 1, keep, out));
    out->all_labels = t->all_labels;
    return OK;
}
