#include "core/io/xlsx/workbook.h"

#include <ctype.h>
#include <stdlib.h>

void string_reader_note(string_reader *r, const char *element, bool starts) {
    if ((element[0] == 't' || element[0] == 'v') && !element[1])
        r->gathering = starts && !r->in_guide;
    else if (strcmp(element, "rPh") == 0)
        r->in_guide = starts;
}

status string_reader_add(void *reader, span piece) {
    string_reader *r = reader;
    if (!r->gathering)
        return OK;
    if (r->text.size + piece.size > MAX_CELL_BYTES)
        return fail(r->cx, E_TOO_LARGE, "A cell of the workbook is longer than %d bytes. Shorten it.",
                    MAX_CELL_BYTES);
    buffer_add(&r->text, piece.data, piece.size);
    return buffer_status(r->cx, &r->text);
}

/* Only control characters and the underscore itself are ever escaped. */
span string_reader_take(string_reader *r) {
    enum { ESCAPE_SIZE = sizeof "_x000D_" - 1 };
    span from = buffer_span(&r->text);
    size_t size = 0;
    for (r->text.size = 0; from.size; from = span_from(from, 1)) {
        char c = from.data[0];
        if (c == '_' && from.size >= ESCAPE_SIZE && span_starts(from, "_x00") && from.data[4] >= '0' &&
            from.data[4] < '8' && isxdigit((uint8_t)from.data[5]) && from.data[6] == '_') {
            c = (char)strtol(from.data + 4, NULL, 16);
            from = span_from(from, ESCAPE_SIZE - 1);
        }
        r->text.data[size] = c;
        size += c != '\0';
    }
    return (span){size ? r->text.data : "", size};
}

typedef struct {
    string_reader string;
    arena *keep;
    workbook *book;
    const char *folder; /* that the targets of the relationships being read are relative to */
    const char *main_path, *strings_path, *styles_path;
    dictionary sheet_ids, format_ids;
    buffer sheet_paths, custom_formats; /* in the order of those ids */
    buffer items;                       /* of the list that is being read */
    bool in_cell_styles;
} opening;

static void opening_free(opening *o) {
    buffer_free(&o->string.text);
    buffer_free(&o->sheet_paths);
    buffer_free(&o->custom_formats);
    buffer_free(&o->items);
}

/* Of several items with one id, the first counts. */
static status add_with_id(opening *o, dictionary *ids, const char *id, buffer *list, const void *item,
                          size_t size) {
    uint32_t place;
    TRY(dictionary_add(o->string.cx, ids, o->keep, span_of(id), &place));
    if (place == list->size / size)
        buffer_add(list, item, size);
    return buffer_status(o->string.cx, list);
}

static status on_relationship(void *state, const char *name, const char **attributes) {
    opening *o = state;
    const char *type = strrchr(xml_attribute(attributes, "Type"), '/'),
               *target = xml_attribute(attributes, "Target"), *sheet_path;
    const char **path = text_equal(type, "/officeDocument")  ? &o->main_path
                        : text_equal(type, "/sharedStrings") ? &o->strings_path
                        : text_equal(type, "/styles")        ? &o->styles_path
                        : text_equal(type, "/worksheet")     ? &sheet_path
                                                             : NULL;
    if (!path)
        return OK;
    TRY(arena_format(o->string.cx, o->keep, path, "%s%s", *target == '/' ? "" : o->folder,
                     target + (*target == '/')));
    return path == &sheet_path ? add_with_id(o, &o->sheet_ids, xml_attribute(attributes, "Id"),
                                             &o->sheet_paths, path, sizeof *path)
                               : OK;
}

static status on_workbook_element(void *state, const char *name, const char **attributes) {
    opening *o = state;
    const char *epoch = xml_attribute(attributes, "date1904");
    o->book->counts_from_1904 |= text_equal(epoch, "1") || text_equal(epoch, "true");
    uint32_t id = text_equal(name, "sheet")
                      ? dictionary_find(&o->sheet_ids, span_of(xml_attribute(attributes, "id")))
                      : NOT_FOUND;
    if (id == NOT_FOUND)
        return OK;
    sheet_entry sheet = {.path = ((const char **)o->sheet_paths.data)[id],
                         .hidden = strstr(xml_attribute(attributes, "state"), "idden")};
    span title;
    TRY(tidy_text(o->string.cx, span_of(xml_attribute(attributes, "name")), o->keep, &title));
    TRY(arena_text(o->string.cx, o->keep, title.data, title.size, &sheet.name));
    buffer_add(&o->items, &sheet, sizeof sheet);
    return buffer_status(o->string.cx, &o->items);
}

/* Letters in quotes, in brackets or after \, _ or * are decoration, but for an elapsed time such as [h]. */
static number_format format_of_code(const char *code) {
    enum { MOST_PADDING = 20 };
    size_t zeros = strspn(code, "0");
    if (zeros > 1 && zeros <= MOST_PADDING && !code[zeros])
        return (number_format){SHOWN_PADDED, (int)zeros};
    bool day = false, time = false, month = false;
    for (const char *at = code; *at && *at != ';'; at += *at != '\0') {
        int letter = tolower((uint8_t)*at);
        if (letter == '[' && at[1] && strchr("hmsHMS", at[1]) && (at[2] == ']' || at[2] == at[1]))
            time = true;
        if (letter == '"' || letter == '[')
            at = strchrnul(at + 1, letter == '[' ? ']' : '"');
        else if (strchr("\\_*", letter))
            at++;
        day |= letter == 'y' || letter == 'd';
        time |= letter == 'h' || letter == 's';
        month |= letter == 'm';
    }
    return (number_format){day || (month && !time) ? SHOWN_AS_DATE : time ? SHOWN_AS_TIME : SHOWN_AS_NUMBER};
}

/* The formats that a workbook need not spell out. Those from 27 to 36 and from 50 on are East Asian and Thai.
 */
static number_format built_in_format(long id) {
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || (id >= 45 && id <= 47))
        return (number_format){SHOWN_AS_TIME};
    bool date =
        (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 74);
    return (number_format){date ? SHOWN_AS_DATE : SHOWN_AS_NUMBER};
}

static status on_style_start(void *state, const char *name, const char **attributes) {
    opening *o = state;
    const char *id = xml_attribute(attributes, "numFmtId");
    o->in_cell_styles |= text_equal(name, "cellXfs");
    if (text_equal(name, "numFmt")) {
        number_format format = format_of_code(xml_attribute(attributes, "formatCode"));
        return add_with_id(o, &o->format_ids, id, &o->custom_formats, &format, sizeof format);
    }
    if (!o->in_cell_styles || !text_equal(name, "xf"))
        return OK;
    uint32_t custom = dictionary_find(&o->format_ids, span_of(id));
    number_format format = custom == NOT_FOUND ? built_in_format(strtol(id, NULL, 10))
                                               : ((number_format *)o->custom_formats.data)[custom];
    buffer_add(&o->items, &format, sizeof format);
    return buffer_status(o->string.cx, &o->items);
}

static status on_style_end(void *state, const char *name) {
    ((opening *)state)->in_cell_styles &= !text_equal(name, "cellXfs");
    return OK;
}

static status on_string_start(void *state, const char *name, const char **attributes) {
    string_reader_note(state, name, true);
    return OK;
}

static status on_string_end(void *state, const char *name) {
    opening *o = state;
    string_reader_note(&o->string, name, false);
    if (!text_equal(name, "si"))
        return OK;
    span text = string_reader_take(&o->string);
    TRY(arena_text(o->string.cx, o->keep, text.data, text.size, &text.data));
    buffer_add(&o->items, &text, sizeof text);
    return buffer_status(o->string.cx, &o->items);
}

/* A part that the workbook lacks gives an empty list. */
static status read_list(opening *o, const char *path, xml_handlers handlers, size_t size, void *items,
                        size_t *count) {
    if (path && xml_archive_has(&o->book->archive, path))
        TRY(xml_read(&o->book->archive, path, &handlers, o));
    *count = o->items.size / size;
    return buffer_keep(o->string.cx, &o->items, o->keep, items);
}

/* The archive's own relationships name the workbook's main part, and that part's name the others. */
static status find_parts(ctx *cx, opening *o) {
    static const xml_handlers handlers = {on_relationship};
    xml_archive *archive = &o->book->archive;
    if (xml_archive_has(archive, "_rels/.rels"))
        TRY(xml_read(archive, "_rels/.rels", &handlers, o));
    const char *main = o->main_path ? o->main_path : "xl/workbook.xml", *slash = strrchr(main, '/'),
               *file = slash ? slash + 1 : main, *path;
    if (!xml_archive_has(archive, main) || !strcasestr(file, "workbook") || strcasestr(file, ".bin"))
        return fail(cx, E_INVALID,
                    "The body is a ZIP archive, but not an .xlsx workbook. Unpack it and send the table; "
                    "from an .ods or .xlsb workbook, save the sheet as .xlsx or CSV.");
    TRY(arena_text(cx, o->keep, main, (size_t)(file - main), &o->folder));
    TRY(arena_format(cx, o->keep, &path, "%s_rels/%s.rels", o->folder, file));
    TRY(xml_read(archive, path, &handlers, o));
    o->main_path = main;
    return OK;
}

status workbook_open(ctx *cx, span bytes, size_t limit, arena *keep, workbook *book) {
    buffer empty = {.budget = cx->budget};
    CLEANUP(opening_free)
    opening o = {{cx, empty}, keep, book, "", .sheet_paths = empty, .custom_formats = empty, .items = empty};
    *book = (workbook){0};
    TRY(xml_archive_open(cx, bytes, limit, keep, &book->archive));
    TRY(find_parts(cx, &o));
    TRY(read_list(&o, o.main_path, (xml_handlers){on_workbook_element}, sizeof(sheet_entry), &book->sheets,
                  &book->sheet_count));
    TRY(read_list(&o, o.styles_path, (xml_handlers){on_style_start, on_style_end}, sizeof(number_format),
                  &book->formats, &book->format_count));
    return read_list(&o, o.strings_path, (xml_handlers){on_string_start, on_string_end, string_reader_add},
                     sizeof(span), &book->strings, &book->string_count);
}
