#include "core/steps/cut.h"

#include "core/data/profile.h"

typedef struct {
    param_value bins, labels;
    const char *into;
    bool include_lowest;
} cut_params;

static const param_spec specs[] = {
    {BINS_PARAM(cut_params),
     .doc =
         "The edges of right-closed bins, with null for an open end. Or a number of equally wide bins over "
         "the training range, whose outer ones are open."},
    {MIXED(cut_params, labels, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT | FORM_REAL | FORM_FLAG,
     .doc = "A level for each bin. By default its interval, such as \"(0, 1.5]\"."},
    {TEXT(cut_params, into), .doc = "The name of a new column for the bins. The source column is then kept."},
    {FLAG(cut_params, include_lowest, false), .doc = "Let the first bin hold its left edge too."},
    {0},
};

static status check(ctx *cx, const void *params) {
    const cut_params *p = params;
    SCRATCH(tmp, cx);
    bins b;
    TRY(bins_read(cx, p->bins, tmp, &b));
    if (param_is_set(p->labels) && (size_t)cJSON_GetArraySize(p->labels.json) != b.count)
        return fail_at(cx, "labels", "There are %zu bins but %d \"labels\"; give one for each bin.", b.count,
                       cJSON_GetArraySize(p->labels.json));
    const cJSON *label;
    cJSON_ArrayForEach(label, p->labels.json) {
        if (text_equal(cJSON_GetStringValue(label), ""))
            return fail_at(cx, "labels", "An empty label would be a missing value; name every bin.");
    }
    return text_equal(p->into, "") ? fail_at(cx, "into", "\"into\" is empty; give the new column a name.")
                                   : OK;
}

static status space_evenly(ctx *cx, const step_input *in, arena *keep, bins *b) {
    moments m = moments_of(step_column(in, 0)->values, in->table->rows);
    double low = m.count ? m.min : 0, high = m.count ? m.max : 0;
    double margin = low < high ? 0
                    : low == 0 ? 0.001
                               : 0.001 * fabs(low); /* as pandas widens a single value */
    double width = (high / 2 - low / 2 + margin) / (double)b->count * 2;
    double *edges = TRY_RAW(cx, keep, double, b->count + 1);
    for (size_t k = 1; k < b->count; k++)
        edges[k] = low - margin + (double)k * width;
    edges[0] = -INFINITY;
    edges[b->count] = INFINITY;
    b->edges = edges;
    return OK;
}

static void write_edge(buffer *out, const column *c, double edge) {
    char scratch[CELL_TEXT_SIZE];
    if (c->type == COLUMN_DATE && isfinite(edge))
        buffer_text(out, column_text(c, round(edge), scratch).data);
    else
        buffer_format(out, "%.15g", edge);
}

static status name_levels(ctx *cx, const cut_params *p, const column *c, arena *keep, cutter *s) {
    BUFFER(name, cx);
    uint32_t *level_of = TRY_RAW(cx, keep, uint32_t, s->bins.count);
    const cJSON *label = param_is_set(p->labels) ? p->labels.json->child : NULL;
    for (size_t k = 0; k < s->bins.count; k++) {
        name.size = 0;
        if (label) {
            buffer_text(&name, json_scalar_text(label, (char[NUMBER_TEXT_SIZE]){0}));
            label = label->next;
        } else {
            buffer_char(&name, k == 0 && s->include_lowest ? '[' : '(');
            write_edge(&name, c, s->bins.edges[k]);
            buffer_text(&name, ", ");
            write_edge(&name, c, s->bins.edges[k + 1]);
            buffer_char(&name, ']');
        }
        TRY(buffer_status(cx, &name));
        TRY(dictionary_add(cx, &s->levels, keep, buffer_span(&name), &level_of[k]));
    }
    s->level_of = level_of;
    return OK;
}

static double bin_of(const cutter *s, double value) {
    return s->include_lowest && value == s->bins.edges[0] ? 0 : bins_find(&s->bins, value);
}

static bool knows(const void *state, double value) {
    return !isnan(bin_of(state, value));
}

static void warn_of_strays(ctx *cx, const cutter *s, const column *c, size_t rows) {
    size_t strays = 0;
    for (size_t i = 0; i < rows; i++)
        if (c->values[i] <= s->bins.edges[0] || c->values[i] > s->bins.edges[s->bins.count])
            strays += !knows(s, c->values[i]);
    if (strays)
        ctx_warn(
            cx, "outside_bins",
            "%zu values of \"%.80s\" are in no bin, and became missing. A bin does not hold its left edge; "
            "use null for an open end.",
            strays, c->name);
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    const cut_params *p = params;
    cutter *s = state;
    if (p->into && in->total > 1)
        return fail_at(cx, "params.into",
                       "\"into\" names one new column, so \"columns\" must list just one.");
    TRY(arena_format(cx, keep, &s->into, "%s", p->into ? p->into : ""));
    s->include_lowest = p->include_lowest;
    TRY(bins_read(cx, p->bins, keep, &s->bins));
    if (!s->bins.edges)
        TRY(space_evenly(cx, in, keep, &s->bins));
    warn_of_strays(cx, s, step_column(in, 0), in->table->rows);
    return name_levels(cx, p, step_column(in, 0), keep, s);
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    const cutter *s = state;
    bool is_new = *s->into;
    *out = (step_output){TRY_NEW(cx, keep, column, 1), .count = 1, .appended = is_new, .keeps_input = is_new};
    *out->columns = (column){
        .name = is_new ? s->into : step_column(in, 0)->name, .type = COLUMN_CATEGORY, .levels = s->levels};
    return OK;
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const cutter *s = state;
    const double *values = block_input(b, 0);
    double *out = block_output(b, 0);
    for (size_t i = 0; i < b->rows; i++) {
        double bin = bin_of(s, values[i]);
        out[i] = isnan(bin) ? NAN : (double)s->level_of[(size_t)bin];
    }
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    cutter *s = state;
    TRY(archive_size(ar, &s->bins.count, MAX_BINS));
    TRY(archive_array(ar, &s->bins.edges, s->bins.count + 1));
    TRY(archive_flag(ar, &s->include_lowest));
    TRY(archive_dictionary(ar, &s->levels));
    TRY(archive_array(ar, &s->level_of, s->bins.count));
    TRY(archive_text(ar, &s->into));
    bool sound = s->bins.count > 0;
    for (size_t k = 0; k < s->bins.count; k++)
        sound &= s->level_of[k] < s->levels.count;
    return archive_require(ar, sound, "a bin");
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    const cutter *s = state;
    return json_set_reals(cx, fitted, "bin_edges", s->bins.edges, s->bins.count + 1);
}

const step cut_step = {
    .name = "Cut",
    .summary = "Turns numbers into a category of bins. A value in no bin becomes missing.",
    .differences = "It is pandas.cut, and always gives a category.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(cut_params),
    .state_size = sizeof(cutter),
    .check = check,
    .fit = fit,
    .outputs = outputs,
    .apply = apply,
    .persist = persist,
    .describe = describe,
    .knows = knows,
};
