#include "core/explain/tree_view.h"

#include "core/base/json/json.h"
#include "core/model/forest/tree_figures.h"

enum {
    MOST_INDENTS =
        40, /* past this, a line gives its depth as a number, so a long chain stays linear in size */
    MOST_LEVELS_SHOWN = 20,
};

static const char *const impurity_names[] = {"gini", "entropy",        "squared_error",
                                             NULL,   "absolute_error", "poisson"};

typedef struct {
    const tree_view *view;
    const tree *tree;
    const node_figures *figures;
    tree_format format;
    buffer *out;
    buffer *name; /* scratch */
} writer;

/* Users' text must not start a line, end a string or drive a terminal. */
static void write_text(writer *w, span text) {
    if (w->format == VIEW_JSON) {
        json_write_text(w->out, text);
        return;
    }
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if ((unsigned char)c < ' ' || c == 0x7f)
            buffer_char(w->out, ' ');
        else if (w->format == VIEW_DOT && (c == '"' || c == '\\'))
            buffer_format(w->out, "\\%c", c);
        else if (w->format == VIEW_DOT && c == '&')
            buffer_text(w->out, "&amp;");
        else
            buffer_char(w->out, c);
    }
}

/* The position in the schema of the column that a split reads. */
static size_t source_of(const writer *w, const tree_node *node) {
    return lineage_feature_of(w->view->steps, w->view->set->inputs[node_input(node)]);
}

static const column *column_of(const writer *w, const tree_node *node) {
    return &w->view->schema->columns[source_of(w, node)];
}

static void write_feature(writer *w, const tree_node *node) {
    const feature *f = &w->view->steps->implicit.features[source_of(w, node)];
    w->name->size = 0;
    buffer_text(w->name, column_of(w, node)->name);
    if (f->kind == FEATURE_SPARSE)
        buffer_format(w->name, "_%s",
                      sparse_column_label(column_of(w, node),
                                          w->view->set->inputs[node_input(node)] - f->offset,
                                          (char[NUMBER_TEXT_SIZE]){0})
                          .data);
    write_text(w, buffer_span(w->name));
}

static void write_levels(writer *w, const tree_node *node) {
    const dictionary *levels = &column_of(w, node)->levels;
    const uint32_t *words = w->tree->level_words + node->run.first;
    bool is_bitmap = node->test & TEST_BITMAP, is_json = w->format == VIEW_JSON;
    size_t count = 0;
    for (size_t i = 0; i < (size_t)node->run.count * (is_bitmap ? 32 : 1); i++) {
        size_t key = is_bitmap ? i * node_lists(node, w->tree->level_words, i) : words[i];
        if (key == MISSING_KEY || key > levels->count || (++count > MOST_LEVELS_SHOWN && !is_json))
            continue;
        buffer_text(w->out, count == 1 ? "" : is_json ? "," : ", ");
        write_text(w, levels->texts[key - 1]);
    }
    if (count > MOST_LEVELS_SHOWN && !is_json)
        buffer_format(w->out, " and %zu more", count - MOST_LEVELS_SHOWN);
}

static bool gaps_go_right(const tree_node *node) {
    return node->test & TEST_MISSING_RIGHT;
}

static bool shows_children(const writer *w, size_t index) {
    return w->tree->nodes[index].skip && w->figures[index].depth < w->view->max_depth;
}

static size_t likeliest_label(const writer *w, const node_figures *f) {
    size_t best = 0;
    for (size_t k = 1; k < w->view->set->classes; k++)
        best = f->value[k] > f->value[best] ? k : best;
    return w->view->predictor->known[best];
}

static void write_json_threshold(writer *w, const tree_node *node) {
    double threshold = number_of_key(node->threshold);
    buffer_text(w->out, ",\"threshold\":");
    json_write_number(w->out, threshold);
    if (!w->view->steps->count || !isfinite(threshold))
        return;
    buffer_text(w->out, ",\"input_threshold\":");
    json_write_number(w->out, lineage_input_value(w->view->steps, source_of(w, node), threshold));
}

static void write_json_split(writer *w, size_t index) {
    const tree_node *node = &w->tree->nodes[index];
    buffer_text(w->out, ",\"feature\":");
    write_feature(w, node);
    if (node->test & TEST_LEVELS) {
        buffer_format(w->out, ",\"%s_levels\":[", gaps_go_right(node) ? "left" : "right");
        write_levels(w, node);
        buffer_char(w->out, ']');
    } else {
        write_json_threshold(w, node);
    }
    buffer_format(w->out, ",\"missing\":\"%s\"", gaps_go_right(node) ? "right" : "left");
    if (shows_children(w, index))
        buffer_format(w->out, ",\"left\":%zu,\"right\":%zu", index + node->skip, index + node->skip + 1);
}

/* A class that had no training rows has a share of 0. */
static void write_json_shares(writer *w, const node_figures *f) {
    const predictor *l = w->view->predictor;
    for (size_t label = 0, k = 0; label < l->classes; label++) {
        buffer_char(w->out, label ? ',' : '[');
        json_write_number(w->out, k < l->known_count && l->known[k] == label ? f->value[k++] : 0);
    }
    buffer_text(w->out, "],\"class\":");
    labels_write_json(w->out, w->view->classes, likeliest_label(w, f));
}

static void write_json_node(writer *w, size_t index) {
    const node_figures *f = &w->figures[index];
    buffer_format(w->out,
                  "%s{\"id\":%zu,\"depth\":%zu,\"leaf\":%s,\"samples\":%zu,\"weight\":", index ? "," : "",
                  index, f->depth, w->tree->nodes[index].skip ? "false" : "true", f->rows);
    json_write_number(w->out, f->weight);
    buffer_text(w->out, ",\"impurity\":");
    json_write_number(w->out, w->view->set->impurity == IMPURITY_NONE ? NAN : f->impurity);
    buffer_text(w->out, ",\"value\":");
    if (w->view->set->classes)
        write_json_shares(w, f);
    else
        json_write_number(w->out, f->value[0]);
    if (w->tree->nodes[index].skip)
        write_json_split(w, index);
    buffer_char(w->out, '}');
}

static status write_json(ctx *cx, writer *w) {
    JSON_OWNED *classes = w->view->set->classes ? labels_to_json(w->view->classes) : cJSON_CreateNull();
    const char *criterion = impurity_names[w->view->set->impurity];
    buffer_format(w->out, "{\"index\":%zu,\"n_trees\":%zu,\"node_count\":%zu,\"criterion\":", w->view->index,
                  w->view->set->count, w->tree->node_count);
    if (criterion)
        json_write_text(w->out, span_of(criterion));
    buffer_text(w->out, criterion ? ",\"classes\":" : "null,\"classes\":");
    json_write(w->out, classes);
    buffer_text(w->out, ",\"nodes\":[");
    for (size_t i = 0; i < w->tree->node_count; i++) {
        TRY(ctx_poll(cx));
        if (w->figures[i].depth <= w->view->max_depth)
            write_json_node(w, i);
    }
    buffer_text(w->out, "]}");
    return OK;
}

/* A midpoint's last digits are rounding, unless they are all that tells its neighbours apart. */
static void write_threshold(writer *w, const column *c, double threshold) {
    char text[CELL_TEXT_SIZE];
    double shorter;
    text_format(text, sizeof text, "%.12g", threshold);
    if (number_read(span_of(text), &shorter) && fabs(shorter - threshold) <= 4e-16 * fabs(threshold))
        threshold = shorter;
    /* Within the years that dates are written for. */
    bool is_date = c->type == COLUMN_DATE && threshold > -6e10 && threshold < 2.5e11;
    write_text(w, is_date ? column_text(c, threshold, text) : span_of(NUMBER_TEXT(threshold)));
}

/* What is true of the rows that go to one side. */
static void write_condition(writer *w, const tree_node *node, bool right) {
    bool takes_gaps = right == gaps_go_right(node);
    double threshold = number_of_key(node->threshold);
    write_feature(w, node);
    if (node->test & TEST_LEVELS) {
        buffer_text(w->out, takes_gaps ? " not in {" : " in {");
        write_levels(w, node);
        buffer_char(w->out, '}');
    } else if (!isfinite(threshold)) {
        buffer_text(w->out, takes_gaps ? " is missing" : " is not missing");
    } else {
        buffer_text(w->out, right ? " > " : " <= ");
        write_threshold(w, column_of(w, node), threshold);
        buffer_text(w->out, takes_gaps ? " or missing" : "");
    }
}

static void write_outcome(writer *w, const node_figures *f) {
    size_t classes = w->view->set->classes;
    double largest = 0;
    for (size_t k = 0; k < classes; k++)
        largest = MAX(largest, f->value[k]);
    buffer_text(w->out, classes ? "class: " : "value: ");
    if (classes)
        write_text(w, w->view->classes->names.texts[likeliest_label(w, f)]);
    buffer_format(w->out, classes ? " (%.3g%% of " : "%.6g (", classes ? 100 * largest : f->value[0]);
    if (w->figures[0].rows)
        buffer_format(w->out, "%zu row%s)", f->rows, f->rows == 1 ? "" : "s");
    else /* XGBoost keeps no counts of rows */
        buffer_format(w->out, "weight %.6g)", f->weight);
}

static void start_line(writer *w, size_t depth) {
    for (size_t i = 0; i < MIN(depth, MOST_INDENTS); i++)
        buffer_text(w->out, "|   ");
    if (depth > MOST_INDENTS)
        buffer_format(w->out, "[depth %zu] ", depth);
    buffer_text(w->out, "|--- ");
}

static size_t left_child(const writer *w, size_t index) {
    return index + w->tree->nodes[index].skip;
}

/* Depth first, climbing back through parents instead of keeping a stack. */
static status write_outline(ctx *cx, writer *w) {
    for (size_t at = 0;;) {
        TRY(ctx_poll(cx));
        if (shows_children(w, at)) {
            at = left_child(w, at);
        } else {
            start_line(w, w->figures[at].depth);
            write_outcome(w, &w->figures[at]);
            buffer_text(w->out, w->tree->nodes[at].skip ? ", split further\n" : "\n");
            while (at > 0 && at != left_child(w, w->figures[at].parent))
                at = w->figures[at].parent;
            if (at++ == 0)
                return OK;
        }
        size_t parent = w->figures[at].parent;
        start_line(w, w->figures[parent].depth);
        write_condition(w, &w->tree->nodes[parent], at != left_child(w, parent));
        buffer_char(w->out, '\n');
    }
}

static void write_dot_node(writer *w, size_t index) {
    const char *criterion = impurity_names[w->view->set->impurity];
    buffer_format(w->out, "  %zu [label=\"", index);
    if (w->tree->nodes[index].skip) {
        write_condition(w, &w->tree->nodes[index], false);
        buffer_text(w->out, "\\n");
    }
    if (criterion && !isnan(w->figures[index].impurity))
        buffer_format(w->out, "%s = %.4g\\n", criterion, w->figures[index].impurity);
    write_outcome(w, &w->figures[index]);
    buffer_text(w->out, "\"];\n");
    for (size_t side = 0; side < 2 && shows_children(w, index); side++)
        buffer_format(w->out, "  %zu -> %zu [label=\"%s\"];\n", index, left_child(w, index) + side,
                      side ? "no" : "yes");
}

static status write_dot(ctx *cx, writer *w) {
    buffer_text(
        w->out,
        "digraph tree {\n  node [shape=box, fontname=\"helvetica\"];\n  edge [fontname=\"helvetica\"];\n");
    for (size_t i = 0; i < w->tree->node_count; i++) {
        TRY(ctx_poll(cx));
        if (w->figures[i].depth <= w->view->max_depth)
            write_dot_node(w, i);
    }
    buffer_text(w->out, "}\n");
    return OK;
}

status tree_view_write(ctx *cx, const tree_view *view, tree_format format, buffer *out) {
    SCRATCH(tmp, cx);
    BUFFER(name, cx);
    node_figures *figures;
    const tree *t = &view->set->trees[view->index];
    TRY(tree_figures(cx, view->set, t, tmp, &figures));
    writer w = {view, t, figures, format, out, &name};
    TRY(format == VIEW_JSON   ? write_json(cx, &w)
        : format == VIEW_TEXT ? write_outline(cx, &w)
                              : write_dot(cx, &w));
    TRY(buffer_status(cx, &name));
    return buffer_status(cx, out);
}
