#include "core/data/summary.h"

#include "core/base/json/json.h"
#include "core/data/profile.h"
#include "core/math/sort.h"

/* A number column with no more values than this is also counted as if it were a category. */
enum { FEW_VALUES = 20 };

/* A value of the column, as its cells are written. A computed date is rounded to the millisecond. */
static void write_value(buffer *out, column c, double value, bool computed) {
    value = computed && c.type == COLUMN_DATE ? round(value * 1000) / 1000 : value;
    c.values = &value;
    column_write_json(out, &c, 0);
}

/* Commonest first, and ties in the order of `values`. `negated_counts` is used up. */
static status write_value_counts(ctx *cx, const column *c, const double *values, double *negated_counts,
                                 size_t count, size_t most, buffer *out) {
    SCRATCH(tmp, cx);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, count);
    for (uint32_t k = 0; k < count; k++)
        order[k] = k;
    TRY(sort_reals(cx, negated_counts, order, count));
    buffer_text(out, ",\"value_counts\":[");
    for (size_t k = 0; k < MIN(count, most); k++) {
        buffer_text(out, k ? ",{\"value\":" : "{\"value\":");
        write_value(out, *c, values ? values[order[k]] : order[k], false);
        buffer_format(out, ",\"count\":%zu}", (size_t)-negated_counts[k]);
    }
    buffer_char(out, ']');
    return OK;
}

static status summarise_levels(ctx *cx, const column *c, size_t rows, summary_options o, buffer *out) {
    SCRATCH(tmp, cx);
    double *negated_counts = TRY_NEW(cx, tmp, double, c->levels.count);
    size_t distinct = 0;
    for (size_t i = 0; i < rows; i++)
        if (c->values[i] >= 0)
            distinct += negated_counts[(size_t)c->values[i]]-- == 0;
    buffer_format(out, ",\"distinct\":%zu", distinct);
    return write_value_counts(cx, c, NULL, negated_counts, c->levels.count, MIN(o.most_levels, distinct),
                              out);
}

static double sorted_quantile(const double *sorted, size_t count, double fraction) {
    if (count == 0)
        return NAN;
    double position = fraction * (double)(count - 1);
    size_t rank = (size_t)position;
    return quantile_of((double[]){sorted[rank], sorted[MIN(rank + 1, count - 1)]}, 2,
                       position - (double)rank);
}

static void write_statistics(buffer *out, const column *c, const double *sorted, size_t count) {
    static const char *const quartiles[] = {"min", "q25", "median", "q75", "max"};
    moments m = moments_of(sorted, count);
    buffer_text(out, ",\"mean\":");
    write_value(out, *c, m.mean, true);
    buffer_text(out, ",\"std\":");
    json_write_number(out, count > 1 ? m.deviation * sqrt((double)count / (double)(count - 1)) : NAN);
    for (size_t k = 0; k < COUNT_OF(quartiles); k++) {
        buffer_format(out, ",\"%s\":", quartiles[k]);
        write_value(out, *c, sorted_quantile(sorted, count, (double)k / 4), k % 4 != 0);
    }
}

static double bin_edge(double low, double high, size_t k, size_t bins) {
    if (k == bins)
        return high;
    double share = (double)k / (double)bins;
    return isfinite(high - low) ? low + (double)k * ((high - low) / (double)bins)
                                : low * (1 - share) + high * share;
}

/* Each bin holds its left edge, and the last holds both. */
static void write_histogram(buffer *out, const column *c, const double *sorted, size_t count, size_t bins) {
    double low = count ? sorted[0] : 0, high = count ? sorted[count - 1] : 0, margin = low == high ? 0.5 : 0;
    buffer_text(out, ",\"histogram\":{\"edges\":[");
    for (size_t k = 0; count && k <= bins; k++) {
        buffer_text(out, k ? "," : "");
        write_value(out, *c, bin_edge(low - margin, high + margin, k, bins), true);
    }
    buffer_text(out, "],\"counts\":[");
    for (size_t k = 1, start = 0, end; count && k <= bins; k++, start = end) {
        end = k == bins ? count : count_below(sorted, count, bin_edge(low - margin, high + margin, k, bins));
        end = MAX(start, end);
        buffer_format(out, "%s%zu", k > 1 ? "," : "", end - start);
    }
    buffer_text(out, "]}");
}

static status summarise_numbers(ctx *cx, const column *c, size_t rows, summary_options o, buffer *out) {
    SCRATCH(tmp, cx);
    double *sorted = TRY_COPY(cx, tmp, double, c->values, rows);
    size_t count = drop_missing(sorted, rows), distinct = 0;
    TRY(sort_reals(cx, sorted, NULL, count));
    double values[FEW_VALUES], negated_counts[FEW_VALUES] = {0};
    for (size_t i = 0; i < count; i++) {
        distinct += i == 0 || sorted[i] != sorted[i - 1];
        if (distinct <= FEW_VALUES) {
            values[distinct - 1] = sorted[i];
            negated_counts[distinct - 1]--;
        }
    }
    buffer_format(out, ",\"distinct\":%zu", distinct);
    write_statistics(out, c, sorted, count);
    write_histogram(out, c, sorted, count, o.bins);
    return distinct <= FEW_VALUES
               ? write_value_counts(cx, c, values, negated_counts, distinct, o.most_levels, out)
               : OK;
}

status column_write_summary(ctx *cx, const column *c, size_t rows, summary_options o, buffer *out) {
    buffer_text(out, "{\"name\":");
    json_write_text(out, span_of(c->name));
    buffer_format(out, ",\"type\":\"%s\",\"count\":%zu,\"missing\":%zu", column_type_names[c->type],
                  rows - c->missing, c->missing);
    if (c->type == COLUMN_SPARSE)
        buffer_format(out, ",\"width\":%zu,\"non_zeros\":%zu", c->sparse.width, c->sparse.starts[rows]);
    else
        TRY((c->type == COLUMN_CATEGORY ? summarise_levels : summarise_numbers)(cx, c, rows, o, out));
    buffer_char(out, '}');
    return buffer_status(cx, out);
}
