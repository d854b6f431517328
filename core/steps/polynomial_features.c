/* Each term is a shorter term times one input, so a column costs one multiplication a row. */
#include "core/steps/polynomial_features.h"

#include "core/math/kernels.h"

typedef struct {
    param_value degree;
    bool interaction_only, include_bias;
} polynomial_params;

static const param_spec specs[] = {
    {MIXED(polynomial_params, degree, FORM_WHOLE | FORM_LIST), .item_forms = FORM_WHOLE,
     .fallback = {FORM_WHOLE, .number = 2}, .range = BETWEEN(0, MAX_DEGREE),
     .doc = "The highest degree, or [lowest, highest]."},
    {FLAG(polynomial_params, interaction_only, false), .doc = "Leave out terms with a power above 1."},
    {FLAG(polynomial_params, include_bias, true), .doc = "Start with a column of ones, named \"1\"."},
    {INERT("order", FORM_TEXT)},
    {0},
};

/* The product of input `factor` and an earlier term, whose own factors are no later than this one. */
typedef struct {
    uint32_t rest, factor;
} term;

typedef struct polynomial {
    size_t lowest, highest; /* degrees, with 1 <= lowest <= highest + 1 */
    bool interaction_only, bias;
    /* Every term up to the highest degree, in scikit-learn's order. Term 0 is the constant. */
    term *terms;
    size_t count, first_kept;
} polynomial;

static status read_degrees(ctx *cx, const polynomial_params *p, polynomial *out) {
    double lowest = 0, highest = p->degree.number;
    if (p->degree.form == FORM_LIST) {
        const cJSON *first = p->degree.json->child;
        if (cJSON_GetArraySize(p->degree.json) != 2 || first->valuedouble > first->next->valuedouble)
            return fail_at(cx, "degree", "A list for \"degree\" must be [lowest, highest], such as [2, 3].");
        lowest = first->valuedouble;
        highest = first->next->valuedouble;
    }
    if (highest == 0 && !p->include_bias)
        return fail_at(cx, "degree", "Degree 0 without \"include_bias\" leaves no column. Raise \"degree\".");
    *out = (polynomial){.lowest = MAX((size_t)lowest, 1),
                        .highest = (size_t)highest,
                        .interaction_only = p->interaction_only,
                        .bias = p->include_bias};
    return OK;
}

static status check(ctx *cx, const void *params) {
    return read_degrees(cx, params, &(polynomial){0});
}

/* The constant included. */
static double count_terms(const polynomial *p, size_t inputs) {
    double total = 1, of_degree = 1;
    for (size_t d = 1; d <= p->highest; d++) {
        double choices = p->interaction_only ? (double)inputs - (double)(d - 1) : (double)(inputs + d - 1);
        of_degree = round(of_degree * fmax(choices, 0) / (double)d);
        total += of_degree;
    }
    return total;
}

static status list_terms(ctx *cx, size_t inputs, arena *keep, polynomial *p) {
    p->terms = TRY_NEW(cx, keep, term, (size_t)count_terms(p, inputs));
    p->count = p->first_kept = 1;
    for (size_t d = 1, start = 0; d <= p->highest; d++) {
        size_t end = p->count;
        if (d == p->lowest)
            p->first_kept = end;
        for (size_t rest = start; rest < end; rest++)
            for (size_t k = p->terms[rest].factor + (rest && p->interaction_only); k < inputs; k++)
                p->terms[p->count++] = (term){(uint32_t)rest, (uint32_t)k};
        start = end;
    }
    return OK;
}

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    TRY(read_degrees(cx, params, state));
    double count = count_terms(state, in->count);
    if (count > MAX_COLUMNS)
        return fail_at(cx, "params.degree",
                       "PolynomialFeatures would turn %zu columns into %.6g, and the most is %d. Lower "
                       "\"degree\", or list fewer \"columns\".",
                       in->count, count, MAX_COLUMNS);
    return list_terms(cx, in->count, keep, state);
}

static size_t output_count(const polynomial *p) {
    return p->bias + p->count - p->first_kept;
}

/* Fills in the output's factors in ascending order, repeats included, and returns its degree. */
size_t polynomial_factors(const polynomial *p, size_t output, uint32_t factors[static MAX_DEGREE]) {
    size_t which = p->bias && output == 0 ? 0 : p->first_kept + output - p->bias, degree = 0;
    for (size_t t = which; t; t = p->terms[t].rest)
        degree++;
    for (size_t t = which, at = degree; at > 0; t = p->terms[t].rest)
        factors[--at] = p->terms[t].factor;
    return degree;
}

static void write_name(buffer *name, const step_input *in, const uint32_t *factors, size_t degree) {
    buffer_text(name, degree ? "" : "1");
    for (size_t start = 0, end = 0; start < degree; start = end) {
        while (end < degree && factors[end] == factors[start])
            end++;
        buffer_text(name, start ? " " : "");
        buffer_text(name, step_column(in, factors[start])->name);
        if (end - start > 1)
            buffer_format(name, "^%zu", end - start);
    }
}

static status outputs(ctx *cx, const void *state, const step_input *in, arena *keep, step_output *out) {
    BUFFER(name, cx);
    out->count = output_count(state);
    out->columns = TRY_NEW(cx, keep, column, out->count);
    for (size_t k = 0; k < out->count; k++) {
        uint32_t factors[MAX_DEGREE];
        name.size = 0;
        write_name(&name, in, factors, polynomial_factors(state, k, factors));
        TRY(buffer_status(cx, &name));
        TRY(arena_text(cx, keep, name.data, name.size, &out->columns[k].name));
    }
    return OK;
}

/* For a term whose shorter part is not itself an output. */
static void multiply_out(const polynomial *p, const step_block *b, size_t output) {
    uint32_t factors[MAX_DEGREE];
    size_t degree = polynomial_factors(p, output, factors);
    double *out = block_output(b, output);
    for (size_t i = 0; i < b->rows; i++)
        out[i] = 1;
    for (size_t d = 0; d < degree; d++)
        kernels()->multiply(out, out, block_input(b, factors[d]), b->rows);
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const polynomial *p = state;
    if (p->bias)
        multiply_out(p, b, 0);
    for (size_t t = p->first_kept, output = p->bias; t < p->count; t++, output++) {
        term here = p->terms[t];
        if (here.rest < p->first_kept)
            multiply_out(p, b, output);
        else
            kernels()->multiply(block_output(b, output), block_output(b, output - (t - here.rest)),
                                block_input(b, here.factor), b->rows);
    }
    return OK;
}

static status persist(archive *ar, const step_input *in, void *state) {
    polynomial *p = state;
    TRY(archive_size(ar, &p->highest, MAX_DEGREE));
    TRY(archive_size(ar, &p->lowest, MAX(p->highest, 1)));
    TRY(archive_flag(ar, &p->interaction_only));
    TRY(archive_flag(ar, &p->bias));
    TRY(archive_require(ar, p->lowest > 0 && count_terms(p, in->count) <= MAX_COLUMNS, "a degree"));
    return ar->loading ? list_terms(ar->cx, in->count, ar->keep, p) : OK;
}

static status describe(ctx *cx, const void *state, const step_input *in, cJSON *fitted) {
    enum { MOST_POWERS = 1000000 };
    size_t count = output_count(state);
    json_set_count(fitted, "n_output_features", count);
    if (count * in->count > MOST_POWERS)
        return OK;
    SCRATCH(tmp, cx);
    double *powers = TRY_NEW(cx, tmp, double, count * in->count);
    for (size_t k = 0; k < count; k++) {
        uint32_t factors[MAX_DEGREE];
        for (size_t d = polynomial_factors(state, k, factors); d-- > 0;)
            powers[k * in->count + factors[d]]++;
    }
    return json_set_matrix(cx, fitted, "powers", powers, count, in->count);
}

static size_t sources(const void *state, size_t output, uint32_t *inputs) {
    uint32_t factors[MAX_DEGREE];
    size_t degree = polynomial_factors(state, output, factors), count = 0;
    for (size_t d = 0; d < degree; d++)
        if (d == 0 || factors[d] != factors[d - 1])
            inputs[count++] = factors[d];
    return count;
}

const step polynomial_features_step = {
    .name = "PolynomialFeatures",
    .summary = "Replaces columns by all their products and powers up to a degree.",
    .differences = "A term with a missing factor is missing. powers is left out beyond a million entries.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .tags = STEP_JOINT | STEP_READS_NO_ROWS,
    .version = 1,
    .params = specs,
    .params_size = sizeof(polynomial_params),
    .state_size = sizeof(polynomial),
    .check = check,
    .fit = fit,
    .outputs = outputs,
    .apply = apply,
    .persist = persist,
    .describe = describe,
    .sources = sources,
};
