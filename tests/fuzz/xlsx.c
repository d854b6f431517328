/* Workbooks. Mutation seldom gets past a ZIP archive's checksums, so a body that is no archive is taken as
 * the XML of a sheet, its styles, its strings and the workbook, with form feeds between, and is zipped here.
 */
#include <zip.h>

#include "core/io/xlsx/xlsx.h"
#include "tests/fuzz/harness.h"

static void add_part(zip_t *zip, const char *path, span xml) {
    zip_int64_t index = zip_file_add(zip, path, zip_source_buffer(zip, xml.data, xml.size, 0), 0);
    REQUIRE(index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0);
}

static void append_workbook(buffer *out, span parts) {
    static const char *const paths[] = {"xl/sheet.xml", "xl/styles.xml", "xl/strings.xml", "xl/workbook.xml"};
    zip_source_t *archive = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_source_keep(archive);
    zip_t *zip = zip_open_from_source(archive, ZIP_TRUNCATE, NULL);
    add_part(
        zip, "xl/_rels/workbook.xml.rels",
        span_of("<r><R Id='1' Type='/worksheet' Target='sheet.xml'/><R Type='/styles' Target='styles.xml'/>"
                "<R Type='/sharedStrings' Target='strings.xml'/></r>"));
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        span xml = span_of("<sheet name='s' id='1'/>");
        span_split(&parts, '\f', &xml);
        add_part(zip, paths[i], xml);
    }
    REQUIRE(zip_close(zip) == 0 && zip_source_open(archive) == 0);
    char piece[4096];
    for (zip_int64_t size; (size = zip_source_read(archive, piece, sizeof piece)) > 0;)
        buffer_add(out, piece, (size_t)size);
    zip_source_free(archive);
}

void fuzz_one(span input) {
    span body = input, options;
    if (!span_split(&body, '\n', &options) || !body.size)
        return;
    BUFFER(zipped, roomy_cx);
    buffer_add(&zipped, options.data, options.size + 1);
    if (!is_zip(body))
        append_workbook(&zipped, body);
    fuzz_table(is_zip(body) ? input : buffer_span(&zipped), "xlsx");
}
