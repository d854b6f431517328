/* The pages of docs/reference are made here from the tables. `make reference` rewrites them. */
#include <stdlib.h>

#include "api/routes.h"
#include "core/estimators/registry.h"
#include "core/steps/registry.h"
#include "tests/support/test.h"

static void write_cell(buffer *page, const char *text) {
    for (buffer_char(page, ' '); text && *text; text++)
        buffer_format(page, "%s%c", strchr("|<", *text) ? "\\" : "", *text);
    buffer_text(page, " |");
}

static void write_param(buffer *page, const char *prefix, const param_spec *spec) {
    BUFFER(accepted, test_cx);
    param_write_accepted(&accepted, spec);
    JSON_OWNED *fallback = param_default(spec);
    buffer_format(page, "| `%s%s` |", prefix, spec->name);
    write_cell(page, spec->required ? "required" : format("`%s`", json_string(fallback)));
    write_cell(page, buffer_string(&accepted));
    write_cell(page, spec->doc);
    buffer_char(page, '\n');
}

static void write_param_rows(buffer *page, const char *prefix, const param_spec *table, buffer *inert) {
    param_list list;
    params_flatten(table, &list);
    for (size_t i = 0; i < list.count; i++) {
        const param_spec *spec = list.rows[i].spec;
        if (spec->inert)
            buffer_format(inert, "%s`%s`", inert->size ? ", " : "", spec->name);
        else
            write_param(page, prefix, spec);
        if (spec->members && !*prefix)
            write_param_rows(page, format("%s.", spec->name), spec->members, inert);
    }
}

static void write_params(buffer *page, const char *heading, const param_spec *table) {
    BUFFER(rows, test_cx);
    BUFFER(inert, test_cx);
    write_param_rows(&rows, "", table, &inert);
    if (rows.size)
        buffer_format(page, "\n| %s | Default | Accepts | Meaning |\n|---|---|---|---|\n%s", heading,
                      buffer_string(&rows));
    if (inert.size)
        buffer_format(page, "\nAccepted, with no effect: %s.\n", buffer_string(&inert));
}

static void write_section(buffer *page, const char *name, const char *summary, const char *differences,
                          const param_spec *table) {
    buffer_format(page, "\n## %s\n\n%s\n", name, summary);
    if (differences)
        buffer_format(page, "\n**Unlike scikit-learn:** %s\n", differences);
    write_params(page, "Parameter", table);
}

static void write_estimators(buffer *page) {
    buffer_text(page, "[Training](../training.md#differences-from-scikit-learn) lists the differences from "
                      "scikit-learn that all share.\n\n"
                      "| Estimator | Task | Sparse columns | Gaps and categories |\n|---|---|---|---|\n");
    for (size_t i = 0; i < estimator_count; i++) {
        const estimator *e = estimators[i];
        learner_config config;
        MUST(learner_configure(test_cx, e, NULL, test_memory, &config));
        char *anchor = text_fold(span_of(e->name));
        buffer_format(page, "| [%s](#%s) | %s | %s | %s |\n", e->name, anchor, estimator_task(e),
                      config.tags & TAKES_SPARSE ? "yes" : "no",
                      config.tags & TAKES_CATEGORIES ? "as they are" : "filled and one-hot coded");
        free(anchor);
    }
    for (size_t i = 0; i < estimator_count; i++)
        write_section(page, estimators[i]->name, estimators[i]->summary, estimators[i]->differences,
                      estimators[i]->params);
}

static void write_steps(buffer *page) {
    buffer_text(page, "[Training](../training.md#steps) shows how to use them.\n");
    for (size_t i = 0; i < step_count; i++)
        write_section(page, all_steps[i]->name, all_steps[i]->summary, all_steps[i]->differences,
                      all_steps[i]->params);
}

static void write_routes(buffer *page) {
    buffer_text(page, "`GET /openapi.json` has the same, with the schemas of bodies and replies.\n");
    for (const route *r = routes; r < routes + route_count; r++) {
        buffer_format(page, "\n## %s %s\n\n%s Scope: %s.\n", r->method, r->path, r->endpoint->summary,
                      scope_names[r->scope]);
        write_params(page, "Query", r->endpoint->query);
        write_params(page, "Body", r->endpoint->body_params);
    }
}

static void write_options(buffer *page) {
    const char *help = format("%s/help", temporary_folder());
    ck_assert_int_eq(system(format("${FITD_BINARY:-build/fitd} --help >%s", help)), 0);
    buffer_format(page, "```\n%s```\n", read_file(help).data);
}

static const struct {
    const char *name, *title;
    void (*write)(buffer *);
} pages[] = {
    {"estimators", "Estimators", write_estimators},
    {"steps", "Steps", write_steps},
    {"routes", "Routes", write_routes},
    {"options", "Command line", write_options},
};

LOOP_TEST(the_reference_pages_are_current, COUNT_OF(pages)) {
    BUFFER(page, test_cx);
    buffer_format(&page, "<!-- Made from the code by `make reference`. -->\n# %s\n\n", pages[_i].title);
    pages[_i].write(&page);
    const char *path = format("docs/reference/%s.md", pages[_i].name);
    if (getenv("REWRITE_REFERENCE"))
        write_file(path, buffer_span(&page));
    ck_assert_msg(text_equal(read_file(path).data, buffer_string(&page)),
                  "%s is out of date; run `make reference`.", path);
}
