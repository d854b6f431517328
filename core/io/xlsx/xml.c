#include "core/io/xlsx/xml.h"

#include <expat.h>
#include <malloc.h>
#include <stdlib.h>

/* What expat may allocate bounds a single tag and the number of distinct names, which the budget cannot see.
 */
enum { PIECE = 1 << 17, MAX_DEPTH = 64, MAX_PARSER_BYTES = 1 << 24, MAX_FILES = 10000 };

status refuse_workbook(ctx *cx, const char *cause) {
    return fail(cx, E_MALFORMED, "The workbook cannot be read: %s. Save it again, or save the sheet as CSV.",
                cause);
}

static void close_archive(void *zip) {
    zip_discard(zip);
}

/* libzip lists a directory outside the budget, at some hundred bytes an entry, so the entries are counted
 * first. */
static bool has_too_many_files(span bytes) {
    size_t count = 0;
    for (const char *at; count <= MAX_FILES && (at = memmem(bytes.data, bytes.size, "PK\1\2", 4)); count++)
        bytes = span_from(bytes, (size_t)(at - bytes.data) + 4);
    return count > MAX_FILES;
}

status xml_archive_open(ctx *cx, span bytes, size_t limit, arena *keep, xml_archive *out) {
    if (has_too_many_files(bytes))
        return fail(cx, E_TOO_LARGE,
                    "The ZIP archive or workbook holds more than %d files. Save the sheet as CSV.",
                    MAX_FILES);
    zip_source_t *source = zip_source_buffer_create(bytes.data, bytes.size, 0, NULL);
    if (!source)
        return fail_out_of_memory(cx, KIB);
    *out = (xml_archive){cx, zip_open_from_source(source, ZIP_RDONLY, NULL), limit};
    if (out->zip)
        return arena_defer(cx, keep, close_archive, out->zip);
    zip_source_free(source);
    return fail(cx, E_MALFORMED,
                "The body is a ZIP archive or a workbook, but it is damaged or cut short. Send it whole, "
                "with curl --data-binary.");
}

bool xml_archive_has(const xml_archive *archive, const char *path) {
    return zip_name_locate(archive->zip, path, ZIP_FL_NOCASE) >= 0;
}

static const char *local_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

const char *xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(local_name(*attributes), name) == 0)
            return attributes[1];
    return "";
}

/* expat's allocator takes no argument of ours. A thread runs one parser at a time. */
static _Thread_local size_t parser_bytes;

static void *parser_resize(void *block, size_t size) {
    size_t others = parser_bytes - malloc_usable_size(block);
    void *resized =
        size <= MAX_PARSER_BYTES && others + size <= MAX_PARSER_BYTES ? realloc(block, MAX(size, 1)) : NULL;
    parser_bytes = resized ? others + malloc_usable_size(resized) : parser_bytes;
    return resized;
}

static void *parser_allocate(size_t size) {
    return parser_resize(NULL, size);
}

static void parser_release(void *block) {
    parser_bytes -= malloc_usable_size(block);
    free(block);
}

typedef struct {
    ctx *cx;
    XML_Parser parser;
    const xml_handlers *handlers;
    void *state;
    unsigned depth;
    status result;
} xml_parse;

static void settle(xml_parse *p, status result) {
    if ((p->result = result) != OK)
        XML_StopParser(p->parser, XML_FALSE);
}

static void on_start(void *argument, const char *name, const char **attributes) {
    xml_parse *p = argument;
    if (p->result == OK && ++p->depth > MAX_DEPTH)
        settle(p, fail(p->cx, E_TOO_LARGE,
                       "The workbook's XML is nested more than %d levels deep. Save the sheet as CSV.",
                       MAX_DEPTH));
    else if (p->result == OK)
        settle(p, p->handlers->start(p->state, local_name(name), attributes));
}

static void on_end(void *argument, const char *name) {
    xml_parse *p = argument;
    p->depth--;
    if (p->result == OK && p->handlers->end)
        settle(p, p->handlers->end(p->state, local_name(name)));
}

static void on_text(void *argument, const char *text, int size) {
    xml_parse *p = argument;
    if (p->result == OK && p->handlers->text)
        settle(p, p->handlers->text(p->state, (span){text, (size_t)size}));
}

/* Workbooks have none, and it is the only way to define entities, which can multiply the text. */
static void on_doctype(void *argument, const char *name, const char *system, const char *public, int subset) {
    xml_parse *p = argument;
    settle(p, refuse_workbook(p->cx, "its XML has a DOCTYPE"));
}

static status feed(xml_archive *archive, zip_file_t *file, xml_parse *p) {
    for (zip_int64_t size = 1; size;) {
        TRY(ctx_poll(p->cx));
        void *room = XML_GetBuffer(p->parser, PIECE);
        if (room && (size = zip_fread(file, room, PIECE)) < 0)
            return refuse_workbook(p->cx, "its compressed data is damaged");
        if ((archive->unpacked += (size_t)size) > archive->limit)
            return refuse_unpacked_size(p->cx, "workbook", archive->limit);
        if (room && XML_ParseBuffer(p->parser, (int)size, size == 0) == XML_STATUS_OK)
            continue;
        TRY(p->result);
        if (!room || XML_GetErrorCode(p->parser) == XML_ERROR_NO_MEMORY)
            return fail(
                p->cx, E_TOO_LARGE,
                "The tags of the workbook's XML take more than %d bytes to read. Save the sheet as CSV.",
                MAX_PARSER_BYTES);
        return refuse_workbook(p->cx, "its XML is not well formed");
    }
    return OK;
}

static void close_file(void *file) {
    zip_fclose(file);
}

static void free_parser(void *parser) {
    XML_ParserFree(parser);
}

status xml_read(xml_archive *archive, const char *path, const xml_handlers *handlers, void *state) {
    static const XML_Memory_Handling_Suite memory = {parser_allocate, parser_resize, parser_release};
    ctx *cx = archive->cx;
    SCRATCH(tmp, cx);
    zip_stat_t about;
    if (zip_stat(archive->zip, path, ZIP_FL_NOCASE, &about) != 0)
        return refuse_workbook(cx, "one of its parts is missing");
    if (about.size > archive->limit - archive->unpacked)
        return refuse_unpacked_size(cx, "workbook", archive->limit);
    bool usual = about.comp_method == ZIP_CM_DEFLATE || about.comp_method == ZIP_CM_STORE;
    zip_file_t *file = usual ? zip_fopen_index(archive->zip, about.index, 0) : NULL;
    if (!file)
        return refuse_workbook(cx, "it is encrypted, damaged, or compressed in an unusual way");
    TRY(arena_defer(cx, tmp, close_file, file));
    xml_parse p = {cx, XML_ParserCreate_MM(NULL, &memory, NULL), handlers, state};
    if (!p.parser)
        return fail_out_of_memory(cx, KIB);
    TRY(arena_defer(cx, tmp, free_parser, p.parser));
    XML_SetUserData(p.parser, &p);
    XML_SetElementHandler(p.parser, on_start, on_end);
    XML_SetCharacterDataHandler(p.parser, on_text);
    XML_SetStartDoctypeDeclHandler(p.parser, on_doctype);
    return feed(archive, file, &p);
}
