/* The file has a list of words for each category column of the data frame, in order, but does not say which
 * features those were. Usually they are the categorical ones. But an ordered category is split as a number,
 * and a column of numbers can be declared categorical. So the lists are aligned with the features by how well
 * their lengths fit, as two sequences are, and a tie is refused rather than guessed. */
#include "core/interchange/lightgbm_words.h"

#include "core/interchange/json_view.h"

/* Bounds the alignment's time and memory. It has a cell for each list and each feature to spare. */
enum { MAX_ALIGNMENT_CELLS = 1 << 24 };

/* How well a list of `length` words suits a feature; 0 if it cannot be that feature's. */
static uint32_t fit_of(const booster_feature *f, double largest_code, size_t length) {
    enum { CONSTANT = 1, SOME_ORDERED_CODES, ALL_ORDERED_CODES, SOME_CODES = 8, ALL_CODES };
    double last = (double)length - 1;
    if (!isnan(largest_code))
        return largest_code == last ? ALL_CODES : largest_code < last || length == 0 ? SOME_CODES : 0;
    if (isnan(f->min))
        return CONSTANT;
    if (!is_index(f->min, length) || !is_index(f->max, length))
        return 0;
    return f->min == 0 && f->max == last ? ALL_ORDERED_CODES : SOME_ORDERED_CODES;
}

/* The best way to place the first k lists while passing over s features. */
typedef struct {
    uint32_t score; /* 0 if there is no way */
    bool tied;
    bool placed; /* its last feature has a list */
} alignment;

static alignment better_of(alignment passing, alignment before, uint32_t fit) {
    alignment placing = {before.score && fit ? before.score + fit : 0, before.tied, true};
    passing.placed = false;
    passing.tied |= passing.score == placing.score;
    return placing.score > passing.score ? placing : passing;
}

/* Finds the feature that owns each list. */
static status align(ctx *cx, const booster *b, const double *largest_codes, const size_t *lengths,
                    size_t count, size_t *owners) {
    SCRATCH(tmp, cx);
    size_t width = b->feature_count - count + 1;
    if ((count + 1) * width > MAX_ALIGNMENT_CELLS)
        return fail(cx, E_TOO_LARGE, "The LightGBM model has too many category columns among %zu features.",
                    b->feature_count);
    alignment *best = TRY_RAW(cx, tmp, alignment, (count + 1) * width);
    for (size_t s = 0; s < width; s++)
        best[s] = (alignment){.score = 1};
    for (size_t k = 0; k < count; k++) {
        alignment *before = best + k * width, *row = before + width;
        for (size_t s = 0; s < width; s++)
            row[s] = better_of(s ? row[s - 1] : (alignment){0}, before[s],
                               fit_of(&b->features[k + s], largest_codes[k + s], lengths[k]));
    }
    alignment whole = best[count * width + width - 1];
    if (!whole.score || whole.tied)
        return fail(cx, E_INVALID,
                    "The LightGBM model does not show which features its pandas_categorical lists belong to. "
                    "Train it with every category column unordered and no other categorical_feature, or "
                    "delete the file's last line and send the categories as their codes.");
    for (size_t k = count, s = width - 1; k > 0;) {
        if (best[k * width + s].placed) {
            k--;
            owners[k] = k + s;
        } else {
            s--;
        }
    }
    return OK;
}

static status give_words(const json_cursor *file, cell list, size_t count, booster_feature *f) {
    cell *items;
    TRY(json_view_items(file, list, count, &items));
    span *words = TRY_RAW(file->cx, file->keep, span, count);
    for (size_t i = 0; i < count; i++)
        words[i] = json_view_text(items[i]);
    f->words = words;
    f->word_count = count;
    return OK;
}

status lightgbm_read_words(ctx *cx, span json, const double *largest_codes, arena *keep, booster *b) {
    if (!json.size || span_is(json, "null"))
        return OK;
    json_cursor file = json_cursor_over(cx, json, keep);
    cell root, *lists;
    size_t count;
    TRY(json_read_cell(&file, &root));
    TRY(json_view_count(&file, root, &count));
    if (count > b->feature_count)
        return refuse_damaged(cx, b, "pandas_categorical");
    TRY(json_view_items(&file, root, count, &lists));
    size_t *lengths = TRY_RAW(cx, keep, size_t, count), *owners = TRY_NEW(cx, keep, size_t, count);
    for (size_t k = 0; k < count; k++)
        TRY(json_view_count(&file, lists[k], &lengths[k]));
    TRY(align(cx, b, largest_codes, lengths, count, owners));
    for (size_t k = 0; k < count; k++)
        TRY(give_words(&file, lists[k], lengths[k], &b->features[owners[k]]));
    return OK;
}
