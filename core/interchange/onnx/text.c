/* TfidfVectorizer on words. Standard ONNX cannot cut a text into words, so that is left to ONNX Runtime's own
 * Tokenizer, with a pattern that finds what core/steps/analyzer.c does. */
#include <utf8proc.h>

#include "core/base/text/scripts.h"
#include "core/interchange/onnx/steps.h"
#include "core/steps/tfidf_vectorizer.h"

/* In RE2's syntax. The ranges are those of script_is_unspaced. */
#define UNSPACED                                                                                             \
    "\\x{E00}-\\x{EFF}\\x{1000}-\\x{109F}\\x{1780}-\\x{17FF}\\x{3005}-\\x{30FF}\\x{FF66}-\\x{FF9F}"          \
    "\\x{3400}-\\x{9FFF}\\x{F900}-\\x{FAFF}\\x{20000}-\\x{3FFFF}"
#define LETTER "(?:[^\\P{L}" UNSPACED "]|[^\\P{N}" UNSPACED "]|_)"
#define LETTER_OR_MARK "(?:" LETTER "|[^\\P{Mn}\\x{FE00}-\\x{FE0F}]|\\p{Mc})"

/* A letter of an unspaced script is in no term, but it does keep its neighbours from being a pair. */
static const char *const patterns[] = {
    [WORDS_OF_TWO_LETTERS] = LETTER LETTER_OR_MARK "+|[" UNSPACED "]",
    [WORDS_OF_ONE_LETTER] = LETTER LETTER_OR_MARK "*|[" UNSPACED "]",
    [WORDS_BETWEEN_SPACES] = "[^\\t-\\r\\x1C-\\x20\\x85\\p{Z}]+",
};

static bool has_unspaced_script(span text) {
    for (utf8proc_ssize_t size; text.size; text = span_from(text, (size_t)size)) {
        int32_t c;
        if ((size = utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &c)) <= 0)
            return false;
        if (script_is_unspaced(c))
            return true;
    }
    return false;
}

/* NULL if there is nothing that ONNX lacks. */
static const char *inexpressible_part(const vectorizer *v) {
    const analyzer *a = &v->analyzer;
    if (a->kind != WORD_GRAMS)
        return "character n-grams";
    if (a->accents != ACCENTS_KEPT)
        return "strip_accents";
    if (a->stop_words.count && a->longest > 1)
        return "stop_words together with ngram_range";
    for (size_t k = 0; a->words != WORDS_BETWEEN_SPACES && k < v->terms.count; k++)
        if (has_unspaced_script(v->terms.texts[k]))
            return "terms in a script that has no spaces, such as Chinese, Japanese or Thai";
    return NULL;
}

/* How many words the term has, or 0 if the analyzer can never give it, as with some of a user's vocabulary.
 */
static size_t words_in(const analyzer *a, span term) {
    size_t count = 1;
    for (size_t i = 0; i < term.size; i++)
        count += term.data[i] == ' ';
    bool given =
        count >= a->shortest && count <= a->longest && dictionary_find(&a->stop_words, term) == NOT_FOUND;
    return given ? count : 0;
}

/* ONNX lists the terms' words, those of the one-word terms first, and the column of each term. Every column
 * that can never be set is then one more one-word term, which no text has. */
static operand count_terms(graph *g, const vectorizer *v, operand words) {
    const analyzer *a = &v->analyzer;
    size_t count = v->terms.count, pooled = 0, listed = 0;
    span *pool = TRY_ROOM(g, span, count * a->longest);
    int64_t *starts = TRY_ROOM(g, int64_t, a->longest), *columns = TRY_ROOM(g, int64_t, count);
    for (size_t length = 1; length <= a->longest; length++) {
        starts[length - 1] = (int64_t)pooled;
        for (size_t k = 0; k < count; k++) {
            span rest = v->terms.texts[k];
            size_t found = words_in(a, rest);
            if (MAX(found, 1) != length)
                continue;
            columns[listed++] = (int64_t)k;
            const char *absent = NO_OPERAND;
            if (!found && graph_check(g, arena_format(g->cx, g->memory, &absent, " %zu", k)))
                pool[pooled++] = span_of(absent);
            for (size_t i = 0; i < found; i++)
                span_split(&rest, ' ', &pool[pooled++]);
        }
    }
    operand counts = OP(g, "TfIdfVectorizer", words);
    node_set_text(g, "mode", "TF");
    node_set_int(g, "min_gram_length", 1);
    node_set_int(g, "max_gram_length", (int64_t)a->longest);
    node_set_int(g, "max_skip_count", 0);
    node_set_ints(g, "ngram_counts", starts, a->longest);
    node_set_ints(g, "ngram_indexes", columns, count);
    node_set_texts(g, "pool_strings", pool, pooled);
    return cast(g, counts, ONNX_DOUBLE);
}

static operand words_of(graph *g, const analyzer *a, operand column) {
    operand texts = OP(g, "Reshape", column, wholes(g, INTS(-1)));
    if (a->lowercase) {
        texts = OP(g, "StringNormalizer", texts);
        node_set_text(g, "case_change_action", "LOWER");
        node_set_text(g, "locale", "C.UTF-8");
    }
    operand words = OP(g, "com.microsoft.Tokenizer", texts);
    node_set_int(g, "mark", 0);
    node_set_int(g, "mincharnum", 1);
    node_set_text(g, "pad_value", " ");
    node_set_text(g, "tokenexp", patterns[a->words]);
    return words;
}

/* An earlier step may have made the column a category, whose levels are then the texts. */
static operand texts_of(graph *g, const column *c, operand values) {
    if (c->is_text)
        return values;
    span *texts = TRY_ROOM(g, span, c->levels.count + 1);
    copy_bytes(texts, c->levels.texts, c->levels.count * sizeof *texts);
    texts[c->levels.count] = span_of("");
    operand level =
        OP(g, "Where", compare(g, values, "GreaterOrEqual", 0), values, number(g, c->levels.count));
    return OP(g, "Gather", graph_constant(g, ONNX_STRING, texts, INTS(c->levels.count + 1)),
              cast(g, level, ONNX_INT64));
}

status export_tfidf(graph *g, const step_export *e) {
    const vectorizer *v = e->state;
    if (v->terms.count == 0) /* so it has no output */
        return OK;
    const char *lacking = inexpressible_part(v);
    if (lacking)
        return fail(g->cx, E_INVALID,
                    "ONNX cannot express the step TfidfVectorizer on \"%.80s\", which has %s.",
                    step_column(&e->in, 0)->name, lacking);
    operand x = count_terms(g, v, words_of(g, &v->analyzer, texts_of(g, step_column(&e->in, 0), *e->inputs)));
    if (v->binary)
        x = clamp(g, x, -INFINITY, 1);
    if (v->sublinear)
        x = OP(g, "Where", compare(g, x, "Greater", 1), plus(g, OP(g, "Log", x), 1), x);
    x = OP(g, "Mul", x, vector(g, v->idf, v->terms.count));
    if (v->norm != NORM_NONE) {
        operand length = v->norm == NORM_L2 ? OP(g, "Sqrt", row_sums(g, squared(g, x))) : row_sums(g, x);
        x = OP(g, "Mul", x,
               OP(g, "Div", number(g, 1), replace(g, compare(g, length, "Equal", 0), 1, length)));
    }
    *e->outputs = x;
    return OK;
}
