#include "core/io/plan.h"

static unsigned ways_of_type(const read_options *options, column_type type) {
    if (type == COLUMN_NUMBER)
        return options->decimal ? WAY(options->decimal) : NUMBER_WAYS;
    if (type == COLUMN_DATE)
        return options->date_order ? WAY(options->date_order) : DATE_WAYS;
    return WAY(type == COLUMN_CATEGORY ? AS_TEXT : AS_SPARSE);
}

static status match_names(ctx *cx, const reading *r, arena *tmp) {
    const table *like = r->options->like;
    column_finder finder = {r->source, r->options->predicting ? "rows" : "like", tmp};
    for (size_t j = 0; j < like->count; j++) {
        span name = like->names.texts[j];
        TRY(source_find_column(cx, &finder, name, &r->builders[j].position));
        /* A column that is exactly another's does not also stand in for this one. */
        span found = r->source->names.texts[r->builders[j].position];
        if (!span_equal(found, name) && dictionary_find(&like->names, found) != NOT_FOUND)
            return fail_at(cx, finder.field, "The rows have no column \"%.*s\".", SPAN_EXCERPT(name));
    }
    return OK;
}

static status refuse_extra_columns(ctx *cx, const reading *r) {
    const row_source *source = r->source;
    for (size_t j = 0; j < source->width; j++)
        if (!(source->unnamed && source->unnamed[j]) &&
            dictionary_match(&r->options->like->names, source->names.texts[j]) == NOT_FOUND)
            return fail_at(cx, "like", "The rows have a column \"%.80s\", which the dataset%s.",
                           dictionary_text(&source->names, j),
                           r->options->appending ? " lacks. Remove it"
                                                 : " in like= lacks. Remove it, or drop like=");
    return OK;
}

/* A model reads in training's notation, unless the request names another. Training on whole numbers shows
 * none, and a point is the default. Training on ISO dates shows none either, and there is no default. */
static void follow_training(column_builder *b) {
    notation trained = b->like->notation;
    if (b->allowed == NUMBER_WAYS && trained != NOTATION_COMMA)
        trained = NOTATION_POINT;
    if ((b->takes_rival = (b->allowed & WAY(trained)) && b->allowed != WAY(trained)))
        b->allowed = WAY(trained);
}

static status plan_like(ctx *cx, const reading *r, arena *tmp) {
    const table *like = r->options->like;
    r->out->names = like->names;
    for (size_t j = 0; j < like->count; j++) {
        r->out->columns[j].name = like->columns[j].name;
        r->builders[j].like = &like->columns[j];
        r->builders[j].allowed = ways_of_type(r->options, like->columns[j].type);
        if (r->options->predicting)
            follow_training(&r->builders[j]);
    }
    r->out->form.na = like->form.na; /* so that inputs_bind does not look for the markers again */
    if (r->options->types)
        return fail_at(cx, "types", "like= sets every type. Pass either it or types=.");
    if (r->source->names.texts != like->names.texts)
        TRY(match_names(cx, r, tmp));
    return r->options->predicting ? OK : refuse_extra_columns(cx, r);
}

/* NAME:TYPE,NAME:TYPE, where a name may hold colons and commas. */
static status apply_types(ctx *cx, const reading *r, arena *tmp) {
    span rest = span_of(r->options->types), piece;
    const char *from = rest.data;
    column_finder finder = {r->source, "types", tmp};
    while (*from && span_split(&rest, ',', &piece)) {
        const char *colon = memrchr(piece.data, ':', piece.size), *end = piece.data + piece.size;
        column_type type = COLUMN_NUMBER;
        while (colon && type < COLUMN_SPARSE &&
               !span_is(span_trim((span){colon + 1, (size_t)(end - colon - 1)}), column_type_names[type]))
            type++;
        if (!colon || type == COLUMN_SPARSE)
            continue;
        span name = span_trim((span){from, (size_t)(colon - from)});
        size_t position;
        TRY(arena_text(cx, tmp, name.data, name.size, &name.data));
        TRY(source_find_column(cx, &finder, name, &position));
        if (r->builders[position].allowed != WAY(AS_SPARSE))
            r->builders[position].allowed = ways_of_type(r->options, type);
        from = end + (*end == ',');
    }
    if (*from)
        return fail_at(cx, "types", "\"%.80s\" is not NAME:TYPE, with a type of number, category or date.",
                       from);
    return OK;
}

static status plan_guessed(ctx *cx, const reading *r, arena *tmp) {
    unsigned any =
        ways_of_type(r->options, COLUMN_NUMBER) | ways_of_type(r->options, COLUMN_DATE) | WAY(AS_TEXT);
    for (size_t j = 0; j < r->out->count; j++) {
        r->out->columns[j].name = dictionary_text(&r->source->names, j);
        r->builders[j].allowed = r->source->sparse && j + 1 == r->out->count ? WAY(AS_SPARSE) : any;
        const column *typed = r->source->typed ? &r->source->typed[j] : NULL;
        if (typed)
            r->builders[j].allowed =
                typed->notation ? WAY(typed->notation) : ways_of_type(r->options, typed->type);
    }
    return r->options->types ? apply_types(cx, r, tmp) : OK;
}

/* Takes the source's own column, if it is of the type wanted. A time with no offset is read from its text
 * where training's times had one. */
static bool take_given(const reading *r, size_t j) {
    column_builder *b = &r->builders[j];
    const column *given = r->source->typed ? &r->source->typed[b->position] : NULL;
    if (!given || !given->values || !(b->allowed & ways_of_type(r->options, given->type)) ||
        (b->like && zone_is_written(b->like->zone) && !zone_is_written(given->zone)))
        return false;
    const char *name = r->out->columns[j].name;
    r->out->columns[j] = *given;
    r->out->columns[j].name = name;
    *b = (column_builder){b->position, b->like, .allowed = WAY(AS_GIVEN), .ways = WAY(AS_GIVEN)};
    return true;
}

status plan_columns(ctx *cx, reading *r, arena *tmp) {
    const row_source *source = r->source;
    size_t count = r->options->like ? r->options->like->count : source->width, stride;
    if (source->rows > MAX_ROWS)
        return fail(cx, E_TOO_LARGE, "The table has %zu rows; the limit is %zu.", source->rows, MAX_ROWS);
    *r->out = (table){.rows = source->rows, .count = count, .columns = TRY_NEW(cx, r->keep, column, count)};
    r->builders = TRY_NEW(cx, tmp, column_builder, count);
    r->outcomes = TRY_NEW(cx, tmp, part_outcome, size_product(source->parts, count));
    for (size_t j = 0; j < count; j++)
        r->builders[j].position = j;
    TRY(markers_parse(cx, na_in_effect(r->options), &r->markers));
    TRY(r->options->like ? plan_like(cx, r, tmp) : plan_guessed(cx, r, tmp));
    double *values;
    size_t unread = 0;
    for (size_t j = 0; j < count; j++)
        unread += !take_given(r, j);
    TRY(table_allocate_values(cx, source->rows, unread, r->keep, &values, &stride));
    for (size_t j = 0; j < count; j++) {
        if (r->out->columns[j].values)
            continue;
        r->out->columns[j].values = r->builders[j].values = values;
        values += stride;
        atomic_init(&r->builders[j].ways, r->builders[j].allowed);
        if (source->parts > 1) /* it is held for less time than a sleeping thread takes to wake */
            r->builders[j].levels_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    }
    return OK;
}

status plan_finish_dataset(ctx *cx, const reading *r) {
    table *t = r->out;
    const bool *unnamed = r->options->like ? NULL : r->source->unnamed;
    size_t kept = 0;
    for (size_t j = 0; j < t->count; j++) {
        column c = t->columns[j];
        TRY(arena_text(cx, r->keep, c.name, strlen(c.name), &c.name));
        if (!unnamed || !unnamed[j] || c.missing < t->rows)
            t->columns[kept++] = c;
    }
    if ((t->count = kept) == 0)
        return fail(cx, E_INVALID, "The rows hold no values. Send a table.");
    file_form form = r->source->form;
    form.na = na_in_effect(r->options);
    TRY(file_form_copy(cx, &form, r->keep, &t->form));
    return table_index(cx, t, r->keep);
}
