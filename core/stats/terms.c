#include "core/stats/terms.h"

#include "core/data/labels.h"
#include "core/math/kernels.h"

enum { CODING_DUMMY, CODING_EFFECT };
static const char *const coding_names[] = {"dummy", "effect", NULL};

const param_spec inference_params[] = {
    {TEXT(inference_options, name), .doc = "A name to find the analysis by."},
    {TEXT(inference_options, dataset), .required = true, .doc = "The dataset: a name or name@version."},
    {CHOICE(inference_options, coding, CODING_DUMMY), .words = coding_names,
     .doc = "Compare a category's levels with its reference level (dummy) or with the mean of all (effect)."},
    {MIXED(inference_options, reference, FORM_OBJECT | FORM_NULL),
     .item_forms = FORM_TEXT | FORM_REAL | FORM_FLAG,
     .doc = "For each column, the level that gets no term; by default the last in sorted order. A number "
            "column named here is treated as a category."},
    {REAL(inference_options, confidence, 0.95), .range = INSIDE(0, 1), .doc = "The intervals' coverage."},
    {0},
};

status variable_add(ctx *cx, const table *data, const char *name, const char *field, const column *response,
                    variable *list, size_t *count) {
    const column *c;
    TRY(table_find(cx, data, name, field, &c));
    bool taken = c == response;
    for (size_t i = 0; i < *count; i++)
        taken |= list[i].column == c;
    if (taken)
        return fail_at(cx, field, "\"%.80s\" is used twice; a column can play only one part.", c->name);
    if (c->type == COLUMN_SPARSE)
        return fail_at(cx, field, "\"%.80s\" is sparse, and this analysis takes only dense columns.",
                       c->name);
    if (*count == MAX_TERMS)
        return fail_at(cx, field, "A regression can have at most %d terms; use fewer columns.", MAX_TERMS);
    list[(*count)++] = (variable){.column = c, .field = field};
    return OK;
}

/* Takes the rows where `c` has a gap out of `index`, and notes the column in `culprits`. */
static void drop_gaps(const column *c, uint32_t *index, size_t *count, buffer *culprits) {
    if (c->missing == 0)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (!isnan(c->values[index[i]]))
            index[kept++] = index[i];
    *count = kept;
    buffer_format(culprits, "%s\"%.80s\" (%zu)", culprits->size ? ", " : "", c->name, c->missing);
}

static status find_complete_rows(ctx *cx, const column *response, const variable *variables, size_t count,
                                 arena *keep, term_list *t) {
    size_t total = t->data->rows, complete = total;
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, total);
    for (uint32_t row = 0; row < total; row++)
        index[row] = row;
    BUFFER(culprits, cx);
    drop_gaps(response, index, &complete, &culprits);
    for (size_t i = 0; i < count; i++)
        drop_gaps(variables[i].column, index, &complete, &culprits);
    TRY(buffer_status(cx, &culprits));
    t->rows = (row_set){.index = complete < total ? index : NULL, .count = complete};
    if (complete == 0)
        return fail_at(cx, "dataset", "Every row has a gap in one of %.400s. Leave out the emptiest columns.",
                       buffer_string(&culprits));
    if (complete < total)
        ctx_warn(cx, "rows_left_out", "%zu of %zu rows were left out for gaps in %.400s.", total - complete,
                 total, buffer_string(&culprits));
    return OK;
}

/* A second pass removes the first one's rounding, so a constant column centres to exactly zero. */
static void centre(const term_list *t, size_t j) {
    double block[TERM_BLOCK];
    for (int pass = 0; pass < 2; pass++) {
        double sum = 0;
        for (size_t first = 0; first < t->rows.count; first += TERM_BLOCK) {
            size_t count = MIN(TERM_BLOCK, t->rows.count - first);
            term_read(t, j, first, count, block);
            sum += kernels()->summarize(block, NULL, count).sum;
        }
        t->items[j].mean += sum / (double)t->rows.count;
    }
}

static status refuse_size(ctx *cx, const char *field, const char *name) {
    return fail_at(cx, field,
                   "With \"%.80s\" the regression has more than %d terms. Leave it out, or merge its levels.",
                   name, MAX_TERMS);
}

static status add_term(ctx *cx, term_list *t, const char *field, term added) {
    if (t->count == MAX_TERMS)
        return refuse_size(cx, field, added.name);
    t->items[t->count++] = added;
    return OK;
}

static status choose_reference(ctx *cx, const variable *v, const labels *levels, const cJSON *given,
                               size_t *out) {
    size_t count = labels_count(levels);
    if (v->single && count != 2)
        return fail_at(cx, v->field, "\"%s\" must be a number or have two levels, but \"%.80s\" has %zu.",
                       v->field, v->column->name, count);
    *out = given ? labels_find_json(levels, given) : v->single ? 0 : count - 1;
    suggestion nearest = {.typed = given && given->valuestring ? given->valuestring : ""};
    if (*out == NOT_FOUND)
        return fail_at(cx, "reference",
                       "The reference for \"%.80s\" is not among its levels in the complete rows, such as "
                       "\"%.80s\".%s",
                       v->column->name, dictionary_text(&levels->names, 0),
                       dictionary_hint(&levels->names, &nearest));
    if (count == 1)
        ctx_warn(cx, "collinear", "\"%.80s\" has one level in the rows used, so it has no term.",
                 v->column->name);
    return OK;
}

static status add_levels(ctx *cx, term_list *t, variable *v, const cJSON *given_reference, arena *keep) {
    labels levels;
    double *codes = TRY_RAW(cx, keep, double, t->data->rows);
    status found = labels_encode(cx, v->column, t->rows, MAX_TERMS, keep, &levels, codes);
    TRY(found == E_TOO_LARGE ? refuse_size(cx, v->field, v->column->name) : found);
    size_t reference, count = labels_count(&levels);
    TRY(choose_reference(cx, v, &levels, given_reference, &reference));
    json_set(t->references, v->column->name, label_to_json(&levels, reference));
    v->levels = levels.names;

    size_t *sizes = TRY_NEW(cx, keep, size_t, count);
    for (size_t i = 0; i < t->rows.count; i++)
        sizes[(size_t)codes[row_at(t->rows, i)]]++;
    bool effect = t->options->coding == CODING_EFFECT;
    for (size_t k = 0; k < count; k++) {
        if (k == reference)
            continue;
        double sum = (double)sizes[k] - (effect ? (double)sizes[reference] : 0);
        term coded = {.kind = TERM_LEVEL,
                      .values = codes,
                      .level = (double)k,
                      .opposite = effect ? (double)reference : NAN,
                      .mean = sum / (double)t->rows.count};
        TRY(arena_format(cx, keep, &coded.name, "%s_%s", v->column->name, dictionary_text(&v->levels, k)));
        TRY(add_term(cx, t, v->field, coded));
    }
    return OK;
}

/* Puts each entry of "reference" beside its variable. */
static status match_references(ctx *cx, const term_list *t, const variable *variables, size_t count,
                               const cJSON **given) {
    const cJSON *entry;
    cJSON_ArrayForEach(entry, t->options->reference.json) {
        const column *c;
        TRY(table_find(cx, t->data, entry->string, "reference", &c));
        size_t i = 0;
        while (i < count && variables[i].column != c)
            i++;
        if (i == count)
            return fail_at(cx, "reference", "\"reference\" names \"%.80s\", which is not a predictor here.",
                           c->name);
        given[i] = entry;
    }
    return OK;
}

static status add_variable(ctx *cx, term_list *t, variable *v, const cJSON *given_reference, arena *keep) {
    v->first = t->count;
    if (v->column->type == COLUMN_CATEGORY || given_reference) {
        TRY(add_levels(cx, t, v, given_reference, keep));
    } else {
        TRY(add_term(cx, t, v->field, (term){TERM_NUMBER, v->column->name, v->column->values}));
        centre(t, v->first);
    }
    v->count = t->count - v->first;
    return OK;
}

status terms_build(ctx *cx, const inference_options *options, const table *data, const column *response,
                   variable *variables, size_t count, arena *keep, term_list *out) {
    *out = (term_list){.options = options, .data = data, .items = TRY_RAW(cx, keep, term, MAX_TERMS)};
    out->references = cJSON_CreateObject();
    TRY(json_keep(cx, keep, out->references));
    const cJSON **references = TRY_NEW(cx, keep, const cJSON *, count);
    TRY(match_references(cx, out, variables, count, references));
    TRY(find_complete_rows(cx, response, variables, count, keep, out));
    out->items[out->count++] = (term){TERM_INTERCEPT, "intercept"};
    for (size_t i = 0; i < count; i++)
        TRY(add_variable(cx, out, &variables[i], references[i], keep));
    return OK;
}

status terms_add_product(ctx *cx, term_list *t, size_t left, size_t right, arena *keep) {
    term product = {.kind = TERM_PRODUCT, .left = left, .right = right};
    TRY(arena_format(cx, keep, &product.name, "%s:%s", t->items[left].name, t->items[right].name));
    return add_term(cx, t, "moderator", product);
}

status terms_check_rows(ctx *cx, const term_list *t) {
    if (t->rows.count <= t->count)
        return fail_at(cx, "dataset",
                       "%zu complete rows are too few for %zu terms: standard errors need more rows than "
                       "terms. Use fewer columns or levels.",
                       t->rows.count, t->count);
    return OK;
}

void term_read(const term_list *t, size_t j, size_t first, size_t count, double *out) {
    const term *it = &t->items[j];
    row_set rows = rows_slice(t->rows, first, count);
    double other[TERM_BLOCK];
    switch (it->kind) {
    case TERM_INTERCEPT:
        for (size_t i = 0; i < count; i++)
            out[i] = 1;
        break;
    case TERM_NUMBER:
        rows_gather(rows, it->values, NAN, it->mean, out);
        break;
    case TERM_LEVEL:
        for (size_t i = 0; i < count; i++)
            out[i] = term_at_level(it, it->values[row_at(rows, i)]) - it->mean;
        break;
    case TERM_PRODUCT:
        term_read(t, it->left, first, count, out);
        term_read(t, it->right, first, count, other);
        kernels()->multiply(out, out, other, count);
        break;
    }
}

/* Multiplies out b0 + b1 (x - mean x) + b2 (m - mean m) + b3 (x - mean x)(m - mean m). */
void term_contrast(const term_list *t, size_t j, double *weights) {
    for (size_t k = 0; k < t->count; k++) {
        const term *it = &t->items[k];
        if (k == j)
            weights[k] = 1;
        else if (it->kind != TERM_PRODUCT)
            weights[k] = j == 0 ? -it->mean : 0;
        else if (j == 0)
            weights[k] = t->items[it->left].mean * t->items[it->right].mean;
        else
            weights[k] = j == it->left    ? -t->items[it->right].mean
                         : j == it->right ? -t->items[it->left].mean
                                          : 0;
    }
}

void terms_describe(const term_list *t, cJSON *into) {
    json_set_count(into, "n", t->rows.count);
    json_set_count(into, "rows_left_out", t->data->rows - t->rows.count);
    json_set_number(into, "confidence", t->options->confidence);
    json_set_text(into, "coding", coding_names[t->options->coding]);
    json_set(into, "reference", cJSON_Duplicate(t->references, true));
}
