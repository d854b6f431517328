/* Runs the manual's examples. On each page, every sh block that mentions localhost:8080 runs in order,
 * in one shell, against a fresh daemon. A text block right after one is its expected output. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/daemon.h"

static const char PAGES[] = "{README.md,docs/*.md,docs/*/*.md}";
static const char ADDRESS[] = "localhost:8080", FENCE[] = "\n```\n", OUTPUT_FENCE[] = "```text\n";

/* An HTTP error fails the page, except in a block that shows its output. Jobs get longer than the pages give
 * them, since a sanitizer can make one take hundreds of times as long. */
static const char PROLOGUE[] =
    "set -euo pipefail\n"
    "cp core/data/samples/*.csv \"$1\" && cd \"$1\"\n"
    "curl() { command curl --noproxy '*' --no-progress-meter $strict \"${@/%wait=60/wait=280}\"; }\n";

/* The lines of the block whose contents start at `*text`, which moves past its closing fence. */
static const char *take_block(const char **text) {
    const char *start = *text, *end = strstr(start, FENCE);
    ck_assert_msg(end, "A block is not closed: %.200s", start);
    *text = end + strlen(FENCE);
    return format("%.*s\n", (int)(end - start), start);
}

static void add_with_port(buffer *script, const char *text, int port) {
    for (const char *found; (found = strstr(text, ADDRESS)); text = found + strlen(ADDRESS))
        buffer_format(script, "%.*slocalhost:%d", (int)(found - text), text, port);
    buffer_text(script, text);
}

static void add_examples(buffer *script, const char *page, int port, const char *folder) {
    for (size_t block = 0; (page = strstr(page, "```sh\n")); block++) {
        page += strlen("```sh\n");
        const char *commands = take_block(&page);
        page += strspn(page, "\n");
        bool shown = span_starts(span_of(page), OUTPUT_FENCE);
        if (!strstr(commands, ADDRESS))
            continue;
        buffer_format(script, "strict=%s\n{\n", shown ? "" : "--fail");
        add_with_port(script, commands, port);
        buffer_text(script, shown ? "} >actual.txt\n" : "}\n");
        if (shown) {
            page += strlen(OUTPUT_FENCE);
            write_file(format("%s/expected-%zu.txt", folder, block), span_of(take_block(&page)));
            buffer_format(script, "diff -bu expected-%zu.txt actual.txt\n", block);
        }
    }
}

LOOP_TEST(examples_run_as_written, count_files(PAGES)) {
    const char *path = nth_file(PAGES, _i);
    const char *page = read_file(path).data, *folder = temporary_folder();
    if (!strstr(page, ADDRESS))
        return;
    fitd *d = fitd_start(NULL);
    BUFFER(script, test_cx);
    buffer_text(&script, PROLOGUE);
    add_examples(&script, page, d->port, folder);
    write_file(format("%s/page.sh", folder), buffer_span(&script));
    if (system(format("bash %s/page.sh %s >%s/output 2>&1", folder, folder, folder)) != 0) {
        span output = read_file(format("%s/output", folder));
        ck_abort_msg("%s failed, ending: %s", path, output.data + output.size - MIN(output.size, 2500));
    }
}

LOOP_TEST(links_lead_somewhere, count_files(PAGES)) {
    const char *path = nth_file(PAGES, _i);
    int folder_length = strrchr(path, '/') ? (int)(strrchr(path, '/') - path) + 1 : 0;
    for (const char *link = read_file(path).data; (link = strstr(link, "]("));) {
        link += 2;
        const char *target = format("%.*s%.*s", folder_length, path, (int)strcspn(link, ")#"), link);
        ck_assert_msg(span_starts(span_of(link), "http") || *link == '#' || access(target, F_OK) == 0,
                      "%s links to %s, which is not there", path, target);
    }
}
