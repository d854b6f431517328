#include "core/estimators/boosting/bins.h"

#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/math/sort.h"

enum {
    QUANTILE_ROWS = 200000, /* scikit-learn's limit on the rows that bin edges are taken from */
    ENCODE_ROWS = 16384,    /* in one parallel task */
    CHUNK = 512,            /* rows read at a time, through a buffer on the stack */
};

typedef struct {
    const samples *samples;
    binned_table *table;
    size_t max_bins;
    row_set sample; /* the rows that quantiles come from */
    double *sample_weights;
    arena *keep;
} binning;

static status choose_sample(ctx *cx, binning *b, arena *tmp) {
    size_t rows = b->table->training_rows;
    row_set positions = rows_all(rows);
    if (rows > QUANTILE_ROWS) {
        uint32_t *chosen = TRY_RAW(cx, tmp, uint32_t, QUANTILE_ROWS);
        rng random = rng_stream(b->samples->seed, QUANTILE_ROWS);
        rng_choose(&random, rows, QUANTILE_ROWS, chosen);
        positions = (row_set){.index = chosen, .count = QUANTILE_ROWS};
    }
    TRY(rows_pick(cx, positions, b->samples->weights, tmp, &b->sample_weights));
    return rows_compose(cx, b->samples->x.rows, positions, tmp, &b->sample);
}

/* Midway between neighbours. Gives `most` if there would be that many or more. */
static size_t cut_between_all(const double *sorted, size_t count, size_t most, double *thresholds) {
    size_t made = 0;
    for (size_t i = 1; i < count && made < most; i++)
        if (sorted[i] != sorted[i - 1])
            thresholds[made++] = threshold_between(sorted[i - 1], sorted[i]);
    return made;
}

/* NumPy's "averaged_inverted_cdf" quantiles. `positions` index `weights`, and are NULL if all are equal. */
static size_t cut_at_quantiles(const double *sorted, const uint32_t *positions, const double *weights,
                               size_t count, size_t bins, double *thresholds) {
    double total = positions ? 0 : (double)count, reached = 0;
    for (size_t i = 0; positions && i < count; i++)
        total += weights[positions[i]];
    size_t made = 0, taken = 0;
    for (size_t k = 1; k < bins; k++) {
        /* Rounded as scikit-learn's percentages are, which decides the bin of a row right at a quantile. */
        double wanted = (double)k * (100 / (double)bins) / 100 * total;
        for (; taken == 0 || (reached < wanted && taken < count); taken++)
            reached += positions ? weights[positions[taken]] : 1;
        double cut = sorted[taken - 1];
        if (reached == wanted && taken < count)
            cut = threshold_between(cut, sorted[taken]);
        if (made == 0 || cut > thresholds[made - 1])
            thresholds[made++] = cut;
    }
    return made;
}

static status bin_numbers(ctx *cx, const binning *b, const feature *f, binned_column *out) {
    SCRATCH(tmp, cx);
    double *values = TRY_RAW(cx, tmp, double, b->sample.count);
    uint32_t *positions = b->sample_weights ? TRY_RAW(cx, tmp, uint32_t, b->sample.count) : NULL;
    feature_read(f, b->sample, values);
    for (uint32_t i = 0, at = 0; positions && i < b->sample.count; i++) {
        positions[at] = i;
        at += !isnan(values[i]);
    }
    size_t present = drop_missing(values, b->sample.count);
    TRY(sort_reals(cx, values, positions, present));
    double *thresholds = TRY_RAW(cx, b->keep, double, UINT8_MAX + 1);
    size_t cuts = cut_between_all(values, present, b->max_bins, thresholds);
    if (cuts == b->max_bins)
        cuts = cut_at_quantiles(values, positions, b->sample_weights, present, b->max_bins, thresholds);
    for (size_t i = cuts; i <= UINT8_MAX; i++)
        thresholds[i] = INFINITY;
    out->thresholds = thresholds;
    out->bin_count = cuts + 2;
    out->gaps = present < b->sample.count;
    for (size_t i = 0; f->gaps && !out->gaps && i < b->table->training_rows; i++)
        out->gaps = isnan(f->values[row_at(b->samples->x.rows, i)]);
    return OK;
}

static size_t count_at_least(const uint32_t *rows_of_key, size_t levels, size_t least) {
    size_t count = 0;
    for (size_t key = 1; key <= levels; key++)
        count += rows_of_key[key] >= least;
    return count;
}

/* Every level has a bin while they fit in a byte. Past that, rare ones share the bin for gaps. */
static status bin_levels(ctx *cx, const binning *b, const feature *f, binned_column *out) {
    uint32_t *by_key = TRY_NEW(cx, b->keep, uint32_t, f->levels + 1);
    for (size_t i = 0; i < b->table->training_rows; i++)
        by_key[key_of_level(f->values[row_at(b->samples->x.rows, i)])]++;
    size_t least = count_at_least(by_key, f->levels, 1) > UINT8_MAX ? LEVEL_SUPPORT : 1;
    while (count_at_least(by_key, f->levels, least) >= MOST_LEVEL_BINS)
        least += least / 4;
    uint32_t *key_of_bin = TRY_NEW(cx, b->keep, uint32_t, count_at_least(by_key, f->levels, least) + 1),
                                   bins = 1;
    out->gaps = by_key[MISSING_KEY] > 0;
    by_key[MISSING_KEY] = MISSING_BIN;
    for (uint32_t key = 1; key <= f->levels; key++) {
        bool common = by_key[key] >= least;
        out->gaps |= !common && by_key[key] > 0;
        by_key[key] = common ? bins++ : MISSING_BIN;
        key_of_bin[by_key[key]] = common ? key : MISSING_KEY;
    }
    out->is_category = true;
    out->bin_count = bins;
    out->key_of_bin = key_of_bin;
    out->bin_of_key = by_key;
    return OK;
}

static status choose_bins(ctx *cx, void *argument, size_t index) {
    const binning *b = argument;
    const feature *f = &b->samples->x.features[index];
    binned_column *out = &b->table->columns[index];
    out->column = (uint32_t)index;
    return f->kind == FEATURE_CATEGORY ? bin_levels(cx, b, f, out) : bin_numbers(cx, b, f, out);
}

static uint32_t bits_for(const binned_column *c) {
    uint32_t bits = 64 - (uint32_t)__builtin_clzll(c->bin_count - 1);
    return is_wide(c) ? 8 * CELL_BYTES : bits <= 4 ? bits : 8;
}

/* `used` counts the bits taken in the last group's cell. */
static void place_column(binned_table *t, const binned_column *given, uint32_t *used) {
    uint32_t bits = bits_for(given), shift = *used % 8 + bits <= 8 ? *used : (uint32_t)round_up(*used, 8);
    if (t->group_count == 0 || shift + bits > 8 * CELL_BYTES) {
        t->groups[t->group_count++].first = t->column_count;
        shift = 0;
    }
    t->groups[t->group_count - 1].count++;
    binned_column *c = &t->columns[t->column_count++];
    *c = *given;
    c->shift = shift;
    c->first_bin = t->bin_count;
    t->bin_count += c->bin_count;
    t->most_bins = MAX(t->most_bins, c->bin_count);
    *used = shift + bits;
}

static status form_groups(ctx *cx, binned_table *t, size_t width, arena *keep) {
    const binned_column *all = t->columns;
    t->columns = TRY_NEW(cx, keep, binned_column, width);
    t->groups = TRY_NEW(cx, keep, column_group, width);
    uint32_t used = 0;
    for (uint32_t bits = 1; bits <= 8 * CELL_BYTES; bits++)
        for (const binned_column *c = all; c < all + width; c++)
            if (c->bin_count + c->gaps > 2 && bits_for(c) == bits)
                place_column(t, c, &used);
    uint32_t *cells = TRY_NEW(cx, keep, uint32_t, t->group_count * t->rows);
    for (size_t g = 0; g < t->group_count; g++)
        for (size_t j = 0; j < t->groups[g].count; j++)
            t->columns[t->groups[g].first + j].cells = cells + g * t->rows;
    uint8_t *bytes = TRY_RAW(cx, keep, uint8_t, t->column_count * t->rows);
    for (size_t j = 0; j < t->column_count; j++)
        t->columns[j].bytes = is_wide(&t->columns[j]) ? NULL : bytes + j * t->rows;
    return OK;
}

static void encode_numbers(const binned_column *c, const double *values, size_t count, uint32_t *bins) {
    count_below_each(c->thresholds, c->bin_count - 2, values, count, bins);
    for (size_t i = 0; i < count; i++)
        bins[i] = isnan(values[i]) ? MISSING_BIN : bins[i] + 1;
}

static void encode_chunk(const binned_column *c, const double *values, size_t first, size_t count) {
    uint32_t bins[CHUNK], *cells = c->cells + first, shift = c->shift;
    if (!c->is_category)
        encode_numbers(c, values, count, bins);
    for (size_t i = 0; c->is_category && i < count; i++)
        bins[i] = c->bin_of_key[key_of_level(values[i])];
    for (size_t i = 0; i < count; i++)
        cells[i] |= bins[i] << shift;
    uint8_t *bytes = c->bytes;
    for (size_t i = 0; bytes && i < count; i++)
        bytes[first + i] = (uint8_t)bins[i];
}

static status encode(ctx *cx, void *argument, size_t index) {
    const binning *b = argument;
    const binned_table *t = b->table;
    const design *x = &b->samples->x;
    const column_group *group = &t->groups[index % t->group_count];
    size_t start = index / t->group_count * ENCODE_ROWS;
    double values[CHUNK];
    for (size_t first = start; first < MIN(start + ENCODE_ROWS, t->rows); first += CHUNK) {
        row_set rows = rows_slice(x->rows, first, CHUNK);
        for (const binned_column *c = t->columns + group->first; c < t->columns + group->first + group->count;
             c++) {
            feature_read(&x->features[c->column], rows, values);
            encode_chunk(c, values, first, rows.count);
        }
    }
    return OK;
}

status binned_table_make(ctx *cx, const samples *s, size_t training_rows, size_t max_bins, arena *keep,
                         binned_table *out) {
    SCRATCH(tmp, cx);
    *out = (binned_table){.rows = s->x.rows.count, .training_rows = training_rows};
    out->columns = TRY_NEW(cx, keep, binned_column, s->x.count);
    binning b = {.samples = s, .table = out, .max_bins = max_bins, .keep = keep};
    TRY(choose_sample(cx, &b, tmp));
    TRY(parallel_for(cx, s->x.count, choose_bins, &b));
    TRY(form_groups(cx, out, s->x.count, keep));
    return parallel_for(cx, out->group_count * divide_up(out->rows, ENCODE_ROWS), encode, &b);
}
