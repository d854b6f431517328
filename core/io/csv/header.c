/* Whether a table's first row is a header: by how it differs from the rows below, or by the names that a
 * model expects. */
#include "core/io/csv/layout_search.h"

static double number_at(const head_row *r, size_t j) {
    double value;
    return j < r->extent && read_number(cell_text(r->cells[j]), NOTATION_POINT, &value) ? value : NAN;
}

static bool is_year(const head_row *r, size_t j) {
    double value = number_at(r, j);
    return value >= 1700 && value <= 2200 && r->cells[j].size == 4;
}

/* Years in order, over columns that hold something else. */
static size_t count_years(const csv_head *head, size_t i) {
    enum { WIDEST_STEP = 50, LEAST_OF_A_SERIES = 3 };
    const head_row *r = &head->rows[i];
    size_t years = 0, rises = 0, cells_below = 0, years_below = 0;
    double first = 0, previous = 0;
    for (size_t j = 0; j < r->extent; j++) {
        if (head_cell_content(r, j) != HOLDS_VALUE)
            continue;
        double year = number_at(r, j);
        if (!is_year(r, j) || (years && (year == previous || fabs(year - previous) > WIDEST_STEP)))
            return 0;
        first = years ? first : year;
        rises += years++ && year > previous;
        previous = year;
        for (const head_row *below = r + 1; below < head->rows + head->count; below++) {
            cells_below += !isnan(number_at(below, j));
            years_below += is_year(below, j);
        }
    }
    bool ordered = rises == 0 || rises + 1 == years;
    /* Counts fall among the years now and then. That is allowed for once the row is beyond chance. */
    bool series = years >= LEAST_OF_A_SERIES || (years == 2 && fabs(previous - first) == 1);
    bool stand_out = series ? 2 * years_below <= cells_below : !years_below && cells_below;
    return ordered && stand_out ? years : 0;
}

/* 0, 1, 2 and so on. A few such cells could be data, unless there are fractions below them. */
static size_t count_positions(const csv_head *head, size_t i) {
    enum { FEWEST = 2, BEYOND_CHANCE = 6 };
    const head_row *r = &head->rows[i];
    size_t count = 0;
    bool fractions = true, next_counts_too = true;
    for (size_t j = 0; j < r->extent; j++) {
        if (head_cell_content(r, j) != HOLDS_VALUE)
            continue;
        if (!span_is(cell_text(r->cells[j]), NUMBER_TEXT((double)count)))
            return 0;
        fractions &= j < r[1].extent && memchr(r[1].cells[j].data, '.', r[1].cells[j].size);
        next_counts_too &= count++ == 0 || number_at(r + 1, j) == number_at(r + 1, j - 1) + 1;
    }
    return (count > FEWEST && fractions) || (count >= BEYOND_CHANCE && !next_counts_too) ? count : 0;
}

/* How many of row i's cells name their columns by a series. It is 0 unless all of its values belong to it. */
static size_t count_series_names(const csv_head *head, size_t i) {
    return i + 1 < head->count ? MAX(count_years(head, i), count_positions(head, i)) : 0;
}

over_values compare_with_below(const csv_head *head, size_t i) {
    over_values found = {.words = count_series_names(head, i)};
    if (found.words)
        return found;
    for (size_t j = 0; j < head->rows[i].extent; j++) {
        size_t values, words;
        head_count_contents(head, i + 1, j, &values, &words);
        cell_content content = values > words ? head_cell_content(&head->rows[i], j) : HOLDS_NOTHING;
        if (content == HOLDS_VALUE && !is_number(cell_text(head->rows[i].cells[j])) &&
            j < head->rows[i + 1].extent && is_number(cell_text(head->rows[i + 1].cells[j])))
            content = HOLDS_WORD; /* a date that names a column of numbers */
        found.values += content == HOLDS_VALUE;
        found.words += content == HOLDS_WORD;
    }
    return found;
}

static size_t count_known_names(const dictionary *names, const head_row *r) {
    size_t count = 0;
    for (size_t j = 0; j < r->extent; j++)
        count += dictionary_match(names, trim_blanks(cell_text(r->cells[j]))) != NOT_FOUND;
    return count;
}

/* The row with the most of the expected names. Without them all, it counts only if names were ever in a
 * header. */
static bool find_header_by_names(layout_search *s, size_t rows) {
    const table *like = s->options->like;
    size_t most = 0, best = 0;
    for (size_t i = 0; i < rows && most < like->count; i++) {
        size_t count = count_known_names(&like->names, &s->head.rows[i]);
        best = count > most ? i : best;
        most = MAX(most, count);
    }
    bool found = most >= like->count || (!s->known->shape.named_apart && most && best <= s->first);
    s->first = found ? best : s->first;
    return found;
}

/* The names that a request's cells take by position: the training file's, or else the features. */
static const dictionary *names_by_position(const layout_search *s) {
    const head_row *r = &s->head.rows[s->first];
    const dictionary *choices[] = {&s->known->names, &s->options->like->names};
    for (size_t spare = 0; spare < 2; spare++)
        for (size_t i = 0; i < COUNT_OF(choices); i++)
            if (choices[i]->count >= MAX(r->extent, 1) && choices[i]->count + spare == r->row.count)
                return choices[i];
    return NULL;
}

static over_values compare_with_types(const table *like, const dictionary *names, const head_row *r) {
    over_values found = {0};
    for (size_t j = 0; j < names->count; j++) {
        uint32_t id = dictionary_find(&like->names, names->texts[j]);
        if (id == NOT_FOUND)
            continue;
        const column *c = &like->columns[id];
        bool level = dictionary_find(&c->levels, cell_text(r->cells[j])) != NOT_FOUND;
        cell_content content = c->type == COLUMN_CATEGORY ? HOLDS_NOTHING : head_cell_content(r, j);
        found.values += level || content == HOLDS_VALUE;
        found.words += content == HOLDS_WORD;
    }
    return found;
}

/* Sets `has_header`, and gives the names of a table that is read by position. */
static const dictionary *guess_header_like(layout_search *s, size_t rows) {
    const csv_shape *known = &s->known->shape;
    param_value given = s->options->header;
    bool denied = param_is_set(given) && given.number == 0;
    if ((s->shape->has_header = !denied && find_header_by_names(s, rows)))
        return NULL;
    const dictionary *names = names_by_position(s);
    over_values found =
        names ? compare_with_types(s->options->like, names, &s->head.rows[s->first]) : (over_values){0};
    bool was_bare = known->named_apart && !known->has_header;
    s->shape->has_header =
        param_is_set(given) ? !denied : !names || !(found.values || (was_bare && !found.words));
    return !s->shape->has_header || (known->named_apart && known->has_header) ? names : NULL;
}

static bool starts_with_given_name(const layout_search *s, const head_row *r) {
    span rest = span_of(s->options->columns), name;
    return span_split(&rest, ',', &name) && name.size == r->cells[0].size &&
           strncasecmp(name.data, r->cells[0].data, name.size) == 0;
}

static void guess_header(layout_search *s) {
    const head_row *r = &s->head.rows[s->first];
    if (param_is_set(s->options->header)) {
        s->shape->has_header = s->options->header.number != 0;
        return;
    }
    over_values found = compare_with_below(&s->head, s->first);
    bool by_default = !s->options->columns || starts_with_given_name(s, r);
    s->shape->has_header = found.words || (!found.values && by_default);
    size_t repeats = 0;
    for (size_t j = 0; !found.words && j < r->extent; j++)
        repeats += r->cells[j].size && head_count_text(&s->head, s->first + 1, j, cell_text(r->cells[j]));
    bool lone_year = count_series_names(&s->head, s->first) == 1;
    if (s->shape->has_header && (lone_year || found.values > found.words || 2 * repeats > r->filled))
        ctx_warn(s->cx, "header_assumed",
                 "Line %zu was taken as the header, though it looks much like the rows below. "
                 "If it is data, pass header=false.",
                 line_of(s, r));
}

const dictionary *find_header(layout_search *s, bool titles_are_known) {
    const table *like = s->options->like;
    bool named_first = like && count_known_names(&like->names, s->head.rows) >= like->count;
    s->first = titles_are_known || named_first ? 0 : first_row_of_table(&s->head);
    if (like && !s->options->columns)
        return guess_header_like(s, titles_are_known ? 1 : s->head.count);
    guess_header(s);
    return NULL;
}
