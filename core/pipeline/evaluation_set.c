#include "core/pipeline/evaluation_set.h"

#include "core/base/random.h"
#include "core/pipeline/training.h"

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

status evaluation_set_of_table(ctx *cx, const model *m, const table *data, arena *keep, evaluation_set *out) {
    *out = (evaluation_set){.pipeline = &m->pipeline, .data = data};
    const char *name = json_text(m->summary, "target");
    const column *target;
    TRY(table_find(cx, data, name ? name : "", "dataset", &target));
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

static const char *test_dataset_of(const model *m) {
    return json_text(json_get(m->request, "split"), "test_dataset");
}

const char *evaluation_set_dataset(const model *m, bool held_out) {
    return held_out && test_dataset_of(m) ? test_dataset_of(m) : json_text(m->request, "dataset");
}

static status find_part(ctx *cx, const model *m, const table *data, bool held_out, arena *keep,
                        evaluation_set *out) {
    TRY(evaluation_set_of_table(cx, m, data, keep, out));
    if (test_dataset_of(m))
        return OK;
    training again;
    TRY(training_prepare(cx, m->request, (training_data){data}, keep, &again));
    out->rows = held_out ? again.split.test : again.split.train;
    /* An imported model may name a dataset that only shares the name of its own. */
    row_set test;
    TRY(rows_ascending(cx, again.split.test, data->rows, keep, &test));
    bool same = test.count == m->held_out.count &&
                (double)again.split.train.count == json_number(json_get(m->summary, "split"), "train_rows");
    for (size_t i = 0; same && i < test.count; i++)
        same = out->y[row_at(test, i)] == m->held_out.actual[i];
    return same ? OK : E_INVALID;
}

status evaluation_set_of_part(ctx *cx, const model *m, const table *data, bool held_out, arena *keep,
                              evaluation_set *out) {
    ctx quiet = *cx;
    quiet.warnings = NULL; /* the model already carries those of its own rows */
    status found = ctx_adopt(cx, &quiet, find_part(&quiet, m, data, held_out, keep, out));
    if (found == E_INVALID)
        return fail(
            cx, E_CONFLICT,
            "The dataset %.80s here is not the one that this model was trained with. Name the rows to "
            "judge on with ?dataset=.",
            evaluation_set_dataset(m, held_out));
    return found;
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
