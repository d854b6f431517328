/* A term's weight in a text is tf * idf, where tf counts it in that text and, of n training texts of which df
 * hold it, idf = 1 + log((1 + n) / (1 + df)). Each row is then scaled to unit length. */
#include "core/steps/tfidf_vectorizer.h"

#include "core/base/pool.h"
#include "core/math/sort.h"

typedef struct {
    int analyzer;
    param_value ngram_range, stop_words, strip_accents, token_pattern, min_df, max_df, max_features,
        vocabulary, norm;
    int input;
    bool lowercase, binary, use_idf, smooth_idf, sublinear_tf;
} tfidf_params;

/* Each word_rule has two spellings. */
static const char *const token_patterns[] = {
    "(?u)\\b\\w\\w+\\b", "\\w\\w+", "(?u)\\b\\w+\\b", "\\w+", "(?u)\\S+", "\\S+", NULL};

static const param_spec specs[] = {
    {CHOICE(tfidf_params, analyzer, WORD_GRAMS), .words = WORDS("word", "char", "char_wb"),
     .doc = "Whether terms are runs of words, of characters, or of characters within a word."},
    {MIXED(tfidf_params, ngram_range, FORM_LIST | FORM_NULL), .item_forms = FORM_WHOLE,
     .range = BETWEEN(1, LONGEST_NGRAM), .doc = "The [shortest, longest] run. By default [1, 1]."},
    {FLAG(tfidf_params, lowercase, true), .doc = "Turn capitals into small letters first."},
    {MIXED(tfidf_params, strip_accents, FORM_WORD | FORM_NULL), .words = WORDS("ascii", "unicode"),
     .doc = "Remove accents. ascii also removes every other character that is not ASCII."},
    {MIXED(tfidf_params, stop_words, FORM_LIST | FORM_TEXT | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "A list of words to ignore."},
    {MIXED(tfidf_params, token_pattern, FORM_WORD | FORM_NULL), .words = token_patterns,
     .fallback = {FORM_WORD, .word = 0},
     .doc = "What a word is: two or more letters or digits, one or more, or anything between spaces."},
    {MIXED(tfidf_params, min_df, FORM_WHOLE | FORM_REAL), .fallback = {FORM_WHOLE, .number = 1},
     .range = AT_LEAST(0), .doc = "Ignore terms that fewer texts hold: a count, or a fraction of the texts."},
    {MIXED(tfidf_params, max_df, FORM_WHOLE | FORM_REAL), .fallback = {FORM_REAL, .number = 1},
     .range = AT_LEAST(0),
     .doc = "Ignore terms that more texts hold: a count, or a fraction. Both 1 and 1.0 mean all the texts."},
    {MIXED(tfidf_params, max_features, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(1),
     .doc = "Keep only this many terms, the commonest."},
    {MIXED(tfidf_params, vocabulary, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "The terms to count, in this order, in place of those that training holds."},
    {FLAG(tfidf_params, binary, false), .doc = "Count a term once in each text."},
    {FLAG(tfidf_params, sublinear_tf, false), .doc = "Replace each count by 1 + log(count)."},
    {FLAG(tfidf_params, use_idf, true), .doc = "Weigh rare terms more."},
    {FLAG(tfidf_params, smooth_idf, true), .doc = "As if one more text held every term."},
    {MIXED(tfidf_params, norm, FORM_WORD | FORM_NULL), .words = WORDS("l1", "l2"),
     .fallback = {FORM_WORD, .word = NORM_L2}, .doc = "The norm in which each row has length 1."},
    {CHOICE(tfidf_params, input, 0), .words = WORDS("content"), .doc = "A cell holds the text itself."},
    {INERT("preprocessor", FORM_NULL)},
    {INERT("tokenizer", FORM_NULL)},
    {INERT("encoding", FORM_TEXT)},
    {INERT("decode_error", FORM_TEXT)},
    {INERT("dtype", FORM_TEXT)},
    {0},
};

static status read_ngram_range(ctx *cx, const tfidf_params *p, analyzer *out) {
    out->shortest = out->longest = 1;
    if (!param_is_set(p->ngram_range))
        return OK;
    const cJSON *first = p->ngram_range.json->child;
    if (cJSON_GetArraySize(p->ngram_range.json) != 2 || first->valuedouble > first->next->valuedouble)
        return fail_at(cx, "ngram_range", "\"ngram_range\" must be [shortest, longest], such as [1, 2].");
    out->shortest = (size_t)first->valuedouble;
    out->longest = (size_t)first->next->valuedouble;
    return OK;
}

static status check_text_count(ctx *cx, const char *name, param_value given) {
    if (given.number > 1 && !number_is_whole(given.number))
        return fail_at(cx, name, "\"%s\" must be a whole number of texts, or a fraction up to 1.0.", name);
    return OK;
}

static status check(ctx *cx, const void *params) {
    const tfidf_params *p = params;
    if (p->stop_words.form == FORM_TEXT)
        return fail_at(cx, "stop_words",
                       "fitd has no built-in stop words. Send a list, such as scikit-learn's "
                       "sorted(ENGLISH_STOP_WORDS), or set \"max_df\": 0.5 to ignore the commonest words.");
    TRY(check_text_count(cx, "min_df", p->min_df));
    TRY(check_text_count(cx, "max_df", p->max_df));
    return read_ngram_range(cx, p, &(analyzer){0});
}

static status make_analyzer(ctx *cx, const tfidf_params *p, arena *keep, analyzer *out) {
    *out = (analyzer){.kind = (term_kind)p->analyzer,
                      .accents =
                          param_is_set(p->strip_accents) ? (accent_rule)p->strip_accents.word : ACCENTS_KEPT,
                      .words = (word_rule)(p->token_pattern.word / 2),
                      .lowercase = p->lowercase};
    const cJSON *word;
    cJSON_ArrayForEach(word, p->stop_words.json)
        TRY(analyzer_add_stop_word(cx, out, span_of(word->valuestring), keep));
    return read_ngram_range(cx, p, out);
}

static double as_text_count(param_value given, size_t rows) {
    return given.form == FORM_REAL && given.number <= 1 ? given.number * (double)rows : given.number;
}

/* Lists the ids of the terms that min_df, max_df and max_features leave. Of terms that are equally common,
 * the first in order are kept. */
static status choose_terms(ctx *cx, const tfidf_params *p, const vocabulary *all, size_t rows, arena *keep,
                           uint32_t **chosen, size_t *count) {
    /* Many clients write 1.0 as 1, and terms that only one text holds are of no use. */
    double fewest = as_text_count(p->min_df, rows),
           most = p->max_df.number == 1 ? (double)rows : as_text_count(p->max_df, rows);
    uint32_t *ids = *chosen = TRY_RAW(cx, keep, uint32_t, all->terms.count);
    *count = 0;
    for (uint32_t id = 0; id < all->terms.count; id++)
        if ((double)all->counts[id].texts >= fewest && (double)all->counts[id].texts <= most)
            ids[(*count)++] = id;
    if ((double)*count <= param_number_or(p->max_features, INFINITY))
        return OK;
    double *keys = TRY_RAW(cx, keep, double, *count);
    for (size_t k = 0; k < *count; k++)
        keys[k] = -(double)(p->binary ? all->counts[ids[k]].texts : all->counts[ids[k]].occurrences);
    TRY(sort_reals(cx, keys, ids, *count));
    *count = (size_t)p->max_features.number;
    for (size_t k = 0; k < *count; k++)
        keys[k] = ids[k];
    return sort_reals(cx, keys, ids, *count);
}

static status learn_terms(ctx *cx, const tfidf_params *p, const vocabulary *all, size_t rows, arena *keep,
                          dictionary *out) {
    SCRATCH(tmp, cx);
    uint32_t *chosen;
    size_t count;
    TRY(choose_terms(cx, p, all, rows, tmp, &chosen, &count));
    span *terms = TRY_RAW(cx, tmp, span, count);
    for (size_t k = 0; k < count; k++)
        terms[k] = all->terms.texts[chosen[k]];
    TRY(dictionary_reserve(cx, out, keep, count));
    return dictionary_add_all(cx, out, keep, terms, count, NULL);
}

static status check_term_count(ctx *cx, const vocabulary *all, size_t count, const column *c) {
    if (count > MAX_SPARSE_WIDTH)
        return fail_at(cx, "params.max_features",
                       "\"%.80s\" has %zu terms, and the most is %d. Set \"min_df\" or \"max_features\".",
                       c->name, count, MAX_SPARSE_WIDTH);
    if (count == 0 && all->terms.count)
        ctx_warn(cx, "no_terms",
                 "None of the %u terms of \"%.80s\" is within \"min_df\" and \"max_df\", so the model "
                 "ignores that column.",
                 all->terms.count, c->name);
    else if (count == 0)
        ctx_warn(cx, "no_terms",
                 "The training rows of \"%.80s\" hold no terms, or only stop words, so the model ignores "
                 "that column.",
                 c->name);
    return OK;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    SCRATCH(tmp, cx);
    const tfidf_params *p = params;
    vectorizer *v = state;
    size_t rows = in->table->rows;
    *v = (vectorizer){.binary = p->binary,
                      .sublinear = p->sublinear_tf,
                      .norm = param_is_set(p->norm) ? (row_norm)p->norm.word : NORM_NONE};
    vocabulary all;
    TRY(make_analyzer(cx, p, keep, &v->analyzer));
    TRY(vocabulary_count(cx, &v->analyzer, step_column(in, 0), rows, tmp, &all));
    const cJSON *term;
    cJSON_ArrayForEach(term, p->vocabulary.json)
        TRY(dictionary_add(cx, &v->terms, keep, span_of(term->valuestring), &(uint32_t){0}));
    if (v->terms.count == 0)
        TRY(learn_terms(cx, p, &all, rows, keep, &v->terms));
    TRY(check_term_count(cx, &all, v->terms.count, step_column(in, 0)));
    double *idf = TRY_RAW(cx, keep, double, v->terms.count);
    for (size_t k = 0; k < v->terms.count; k++) {
        uint32_t id = dictionary_find(&all.terms, v->terms.texts[k]);
        size_t holding = MAX((id == NOT_FOUND ? 0 : all.counts[id].texts) + p->smooth_idf, 1);
        idf[k] = p->use_idf ? 1 + log((double)(rows + p->smooth_idf) / (double)holding) : 1;
    }
    v->idf = idf;
    return OK;
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    const vectorizer *v = state;
    *out = (step_output){TRY_NEW(cx, keep, column, 1), .count = v->terms.count > 0};
    *out->columns = (column){.name = step_column(in, 0)->name,
                             .type = COLUMN_SPARSE,
                             .levels = v->terms,
                             .sparse.width = v->terms.count};
    return OK;
}

/* Turns the sorted ids of a text's terms, in place, into its weights. Returns how many there are. */
static size_t weigh_terms(const vectorizer *v, double *values, size_t count, uint32_t *indices) {
    size_t entries = 0;
    double length = 0;
    for (size_t at = 0, end; at < count; at = end) {
        for (end = at + 1; end < count && values[end] == values[at];)
            end++;
        double frequency = v->binary ? 1 : (double)(end - at);
        indices[entries] = (uint32_t)values[at];
        double weight =
            (v->sublinear && frequency > 1 ? 1 + log(frequency) : frequency) * v->idf[indices[entries]];
        length += v->norm == NORM_L2 ? weight * weight : weight;
        values[entries++] = weight;
    }
    double scale = v->norm == NORM_NONE ? 1 : 1 / (v->norm == NORM_L2 ? sqrt(length) : length);
    for (size_t k = 0; k < entries; k++)
        values[k] *= scale;
    return entries;
}

enum { ROWS_PER_TASK = 256 };

/* The entries of one task's rows. */
typedef struct {
    uint32_t *indices;
    double *values;
} entries;

typedef struct {
    const vectorizer *vectorizer;
    const column *texts;
    size_t *sizes; /* of each row */
    entries *parts;
    arena *tmp;
} vectorizing;

static status vectorize_rows(ctx *cx, void *argument, size_t first, size_t end) {
    const vectorizing *job = argument;
    const vectorizer *v = job->vectorizer;
    ANALYSIS(work, cx);
    BUFFER(indices, cx);
    BUFFER(values, cx);
    for (size_t row = first; row < end; row++) {
        const span *terms;
        size_t count, known = 0;
        TRY(ctx_poll(cx));
        TRY(analyze(cx, &v->analyzer, text_in_row(job->texts, row), &work, &terms, &count));
        double *ids = (double *)buffer_room(&values, count * sizeof *ids);
        uint32_t *row_indices = (uint32_t *)buffer_room(&indices, count * sizeof *row_indices);
        TRY(buffer_status(cx, &values));
        TRY(buffer_status(cx, &indices));
        for (size_t k = 0; k < count; k++) {
            uint32_t id = dictionary_find(&v->terms, terms[k]);
            ids[known] = id;
            known += id != NOT_FOUND;
        }
        TRY(sort_reals(cx, ids, NULL, known));
        job->sizes[row] = weigh_terms(v, ids, known, row_indices);
        values.size += job->sizes[row] * sizeof *ids;
        indices.size += job->sizes[row] * sizeof *row_indices;
    }
    entries *part = &job->parts[first / ROWS_PER_TASK];
    TRY(buffer_keep(cx, &indices, job->tmp, (void **)&part->indices));
    return buffer_keep(cx, &values, job->tmp, (void **)&part->values);
}

static status apply_sparse(ctx *cx, const void *state, const step_input *in, arena *keep,
                           sparse_matrix *out) {
    SCRATCH(tmp, cx);
    const vectorizer *v = state;
    size_t rows = in->table->rows, *starts = TRY_NEW(cx, keep, size_t, rows + 1);
    entries *parts = TRY_NEW(cx, tmp, entries, divide_up(rows, ROWS_PER_TASK));
    TRY(parallel_ranges(cx, rows, ROWS_PER_TASK, vectorize_rows,
                        &(vectorizing){v, step_column(in, 0), starts + 1, parts, tmp}));
    for (size_t row = 0; row < rows; row++)
        starts[row + 1] += starts[row];
    uint32_t *indices = TRY_RAW(cx, keep, uint32_t, starts[rows]);
    double *values = TRY_RAW(cx, keep, double, starts[rows]);
    for (size_t first = 0; first < rows; first += ROWS_PER_TASK, parts++) {
        size_t at = starts[first], count = starts[MIN(first + ROWS_PER_TASK, rows)] - at;
        copy_bytes(indices + at, parts->indices, count * sizeof *indices);
        copy_bytes(values + at, parts->values, count * sizeof *values);
    }
    *out = (sparse_matrix){rows, v->terms.count, starts, indices, values};
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    vectorizer *v = state;
    TRY(analyzer_persist(ar, &v->analyzer));
    TRY(archive_dictionary(ar, &v->terms));
    TRY(archive_require(ar, v->terms.count <= MAX_SPARSE_WIDTH, "a vocabulary"));
    TRY(archive_array(ar, &v->idf, v->terms.count));
    TRY(archive_flag(ar, &v->binary));
    TRY(archive_flag(ar, &v->sublinear));
    return archive_whole(ar, &v->norm, NORM_NONE);
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const vectorizer *v = state;
    BUFFER(terms, cx);
    buffer_char(&terms, '{');
    for (size_t k = 0; k < v->terms.count; k++) {
        buffer_text(&terms, k ? "," : "");
        json_write_text(&terms, v->terms.texts[k]);
        buffer_char(&terms, ':');
        buffer_number(&terms, (double)k);
    }
    buffer_char(&terms, '}');
    TRY(json_set_raw(cx, fitted, "vocabulary", &terms));
    return json_set_reals(cx, fitted, "idf", v->idf, v->terms.count);
}

const step tfidf_vectorizer_step = {
    .name = "TfidfVectorizer",
    .summary = "Turns a text into a sparse column of weighted term counts. Without \"columns\" it takes the "
               "columns that hold sentences. The model keeps a vocabulary, never the texts.",
    .differences =
        "Chinese, Japanese, Thai, Lao, Khmer and Burmese, which have no spaces, give pairs of "
        "characters as words, and each ideograph. Combining marks stay in their word. A gap is an "
        "empty text. stop_words must be a list, and is normalised as the texts are. Ties for "
        "max_features go to the first term in order. A column with no terms is dropped, with a warning.",
    .takes = TEXTS,
    .accepts = TEXTS | CATEGORIES,
    .tags = STEP_GAPLESS,
    .version = 1,
    .params = specs,
    .params_size = sizeof(tfidf_params),
    .state_size = sizeof(vectorizer),
    .check = check,
    .fit = fit,
    .outputs = outputs,
    .apply_sparse = apply_sparse,
    .persist = persist,
    .describe = describe,
};
