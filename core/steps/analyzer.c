/* A text is normalised, cut into units (words or characters) and written out again with one space between
 * words. Every n-gram is then a stretch of that copy.
 *
 * Terms are scikit-learn's, except in scripts that its pattern \w\w+ fails. A combining mark belongs to its
 * word, as Hindi and Tamil need. Scripts without spaces give overlapping pairs of characters, the usual way
 * to index them without a dictionary; each ideograph is also a word by itself. */
#include "core/steps/analyzer.h"

#include <utf8proc.h>

#include "core/base/text/scripts.h"

typedef struct {
    const int32_t *at;
    size_t count;
} characters;

void analysis_free(analysis *work) {
    buffer_free(&work->characters);
    buffer_free(&work->joined);
    buffer_free(&work->starts);
    buffer_free(&work->terms);
}

static inline bool is_mark(int32_t c) {
    enum { FIRST_MARK = 0x300, FIRST_SELECTOR = 0xFE00, LAST_SELECTOR = 0xFE0F }; /* selectors style emoji */
    if (c < FIRST_MARK || (c >= FIRST_SELECTOR && c <= LAST_SELECTOR))
        return false;
    return utf8proc_category(c) == UTF8PROC_CATEGORY_MN || utf8proc_category(c) == UTF8PROC_CATEGORY_MC;
}

static inline bool is_word_character(int32_t c) {
    if (c < 0x80)
        return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_';
    utf8proc_category_t category = utf8proc_category(c);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
           (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO);
}

/* As Python's str.isspace. */
static inline bool is_space(int32_t c) {
    if (c <= 0x85)
        return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ') || c == 0x85;
    return utf8proc_category(c) >= UTF8PROC_CATEGORY_ZS && utf8proc_category(c) <= UTF8PROC_CATEGORY_ZP;
}

static void lower_characters(int32_t *c, size_t count) {
    enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };
    for (size_t i = 0; i < count; i++) {
        bool final_sigma = c[i] == CAPITAL_SIGMA && i > 0 && utf8proc_islower(c[i - 1]) &&
                           !(i + 1 < count && utf8proc_islower(utf8proc_tolower(c[i + 1])));
        c[i] = final_sigma ? FINAL_SIGMA : utf8proc_tolower(c[i]);
    }
}

static size_t strip_accents(accent_rule rule, int32_t *c, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (rule == ACCENTS_TO_ASCII ? c[i] < 0x80 : utf8proc_get_property(c[i])->combining_class == 0)
            c[kept++] = c[i];
    return kept;
}

/* Gives the same characters however their accents were encoded. */
static status read_unicode(ctx *cx, const analyzer *a, span text, buffer *room, characters *out) {
    utf8proc_option_t form = UTF8PROC_STABLE | (a->accents == ACCENTS_KEPT ? 0 : UTF8PROC_COMPAT);
    form = text_is_composable(text) ? form | UTF8PROC_COMPOSE : 0;
    utf8proc_ssize_t count = (utf8proc_ssize_t)text.size, capacity;
    int32_t *c;
    do {
        capacity = count;
        if (!(c = (int32_t *)buffer_room(room, (size_t)capacity * sizeof *c)))
            return buffer_status(cx, room);
        count =
            utf8proc_decompose((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, c, capacity, form);
    } while (count > capacity);
    count = MAX(count, 0); /* readers let only UTF-8 through */
    if (a->accents != ACCENTS_KEPT)
        count = (utf8proc_ssize_t)strip_accents(a->accents, c, (size_t)count);
    *out = (characters){c, (size_t)utf8proc_normalize_utf32(c, count, form)};
    if (a->lowercase)
        lower_characters(c, out->count);
    return OK;
}

static status read_characters(ctx *cx, const analyzer *a, span text, buffer *room, characters *out) {
    int32_t *c = (int32_t *)buffer_room(room, text.size * sizeof *c), all = 0,
            shift = a->lowercase ? 'a' - 'A' : 0;
    if (!c)
        return buffer_status(cx, room);
    for (size_t i = 0; i < text.size; i++) {
        int32_t byte = (unsigned char)text.data[i];
        all |= byte;
        c[i] = byte + (byte >= 'A' && byte <= 'Z' ? shift : 0);
    }
    *out = (characters){c, text.size};
    return all < 0x80 ? OK : read_unicode(cx, a, text, room, out);
}

static inline void write_utf8(buffer *to, const int32_t *c, size_t count) {
    uint8_t *out = (uint8_t *)buffer_room(to, 4 * count), *start = out;
    for (size_t i = 0; start && i < count; i++) {
        *out = (uint8_t)c[i];
        out += c[i] < 0x80 ? 1 : utf8proc_encode_char(c[i], out);
    }
    to->size += start ? (size_t)(out - start) : 0;
}

static inline void add_start(analysis *work, size_t start) {
    buffer_add(&work->starts, &start, sizeof start);
}

static void add_word(const analyzer *a, analysis *work, const int32_t *c, size_t count) {
    size_t start = work->joined.size;
    write_utf8(&work->joined, c, count);
    if (a->stop_words.count &&
        dictionary_find(&a->stop_words, span_from(buffer_span(&work->joined), start)) != NOT_FOUND) {
        work->joined.size = start;
        return;
    }
    add_start(work, start);
    buffer_char(&work->joined, ' ');
}

static inline bool is_unspaced_letter(int32_t c) {
    return script_is_unspaced(c) && is_word_character(c);
}

/* Takes the run of an unspaced script that starts at `from`, and returns where it ends. */
static size_t add_pairs(const analyzer *a, analysis *work, characters text, size_t from) {
    size_t previous = from, at = from;
    while (at < text.count && is_unspaced_letter(text.at[at])) {
        size_t end = at + 1;
        while (end < text.count && is_mark(text.at[end]))
            end++;
        if (at > from)
            add_word(a, work, text.at + previous, end - previous);
        bool alone = at == from && !(end < text.count && is_unspaced_letter(text.at[end]));
        if (alone || script_is_ideographic(text.at[at]))
            add_word(a, work, text.at + at, end - at);
        previous = at;
        at = end;
    }
    return at;
}

static inline bool continues_word(const analyzer *a, int32_t c, bool started) {
    if (a->words == WORDS_BETWEEN_SPACES)
        return !is_space(c);
    return is_word_character(c) ? !script_is_unspaced(c) : started && is_mark(c);
}

static void cut_into_words(const analyzer *a, analysis *work, characters text) {
    size_t fewest = a->words == WORDS_OF_TWO_LETTERS ? 2 : 1;
    for (size_t at = 0, end; at < text.count; at = MAX(end, at + 1)) {
        for (end = at; end < text.count && continues_word(a, text.at[end], end > at);)
            end++;
        if (end - at >= fewest)
            add_word(a, work, text.at + at, end - at);
        else if (end == at && script_is_unspaced(text.at[at]))
            end = add_pairs(a, work, text, at);
    }
}

static inline void add_character(analysis *work, int32_t c) {
    add_start(work, work->joined.size);
    write_utf8(&work->joined, &c, 1);
}

/* Two or more blanks become one space. */
static void cut_into_characters(analysis *work, characters text) {
    for (size_t at = 0, end; at < text.count; at = end) {
        for (end = at + 1; is_space(text.at[at]) && end < text.count && is_space(text.at[end]);)
            end++;
        add_character(work, end - at > 1 ? ' ' : text.at[at]);
    }
}

/* Each word gets a space of its own on either side. */
static void cut_into_padded_words(analysis *work, characters text) {
    for (size_t at = 0; at < text.count; at++) {
        if (is_space(text.at[at]))
            continue;
        add_character(work, ' ');
        for (; at < text.count && !is_space(text.at[at]); at++)
            add_character(work, text.at[at]);
        add_character(work, ' ');
    }
}

/* The runs of `shortest` to `longest` of the `count` units that start at `starts`. */
static void add_ngrams(const analyzer *a, analysis *work, const size_t *starts, size_t count,
                       size_t shortest) {
    size_t separator = a->kind == WORD_GRAMS;
    for (size_t n = shortest; n <= MIN(a->longest, count); n++) {
        span *terms = (span *)buffer_room(&work->terms, (count - n + 1) * sizeof *terms);
        if (!terms)
            return;
        for (size_t i = 0; i + n <= count; i++)
            terms[i] = (span){work->joined.data + starts[i], starts[i + n] - starts[i] - separator};
        work->terms.size += (count - n + 1) * sizeof *terms;
    }
}

/* A word that is too short for any n-gram counts once, whole. */
static void add_ngrams_in_words(const analyzer *a, analysis *work, const size_t *starts, size_t count) {
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first + 1; work->joined.data[starts[last]] != ' ';)
            last++;
        add_ngrams(a, work, starts + first, last - first + 1, MIN(a->shortest, last - first + 1));
    }
}

status analyze(ctx *cx, const analyzer *a, span text, analysis *work, const span **terms, size_t *count) {
    characters normal = {0};
    work->joined.size = work->starts.size = work->terms.size = 0;
    TRY(read_characters(cx, a, text, &work->characters, &normal));
    if (a->kind == WORD_GRAMS)
        cut_into_words(a, work, normal);
    else if (a->kind == CHARACTER_GRAMS)
        cut_into_characters(work, normal);
    else
        cut_into_padded_words(work, normal);
    size_t units = work->starts.size / sizeof(size_t);
    add_start(work, work->joined.size);
    TRY(buffer_status(cx, &work->joined));
    TRY(buffer_status(cx, &work->starts));
    if (a->kind == CHARACTER_GRAMS_IN_WORDS)
        add_ngrams_in_words(a, work, (const size_t *)work->starts.data, units);
    else
        add_ngrams(a, work, (const size_t *)work->starts.data, units, a->shortest);
    *terms = (const span *)work->terms.data;
    *count = work->terms.size / sizeof(span);
    return buffer_status(cx, &work->terms);
}

status analyzer_add_stop_word(ctx *cx, analyzer *a, span word, arena *keep) {
    ANALYSIS(work, cx);
    characters normal = {0};
    TRY(read_characters(cx, a, word, &work.characters, &normal));
    write_utf8(&work.joined, normal.at, normal.count);
    TRY(buffer_status(cx, &work.joined));
    return dictionary_add(cx, &a->stop_words, keep, buffer_span(&work.joined), &(uint32_t){0});
}

status analyzer_persist(archive *ar, analyzer *a) {
    TRY(archive_whole(ar, &a->kind, CHARACTER_GRAMS_IN_WORDS));
    TRY(archive_size(ar, &a->longest, LONGEST_NGRAM));
    TRY(archive_size(ar, &a->shortest, a->longest));
    TRY(archive_require(ar, a->shortest > 0, "an n-gram's length"));
    TRY(archive_whole(ar, &a->accents, ACCENTS_KEPT));
    TRY(archive_whole(ar, &a->words, WORDS_BETWEEN_SPACES));
    TRY(archive_flag(ar, &a->lowercase));
    return archive_dictionary(ar, &a->stop_words);
}
