#include "core/io/decode.h"

#include <errno.h>
#include <iconv.h>

#include "core/base/pool.h"
#include "core/io/csv/csv_cursor.h"

enum { PIECE = 1 << 20 };

#define MAGIC(bytes)                                                                                         \
    { bytes, sizeof(bytes) - 1 }

static const struct {
    span magic;
    size_t offset;
    const char *advice;
} OTHER_FILES[] = {
    {MAGIC("PK\3\4"), 0, "a ZIP archive or a workbook. Leave out format=, or unpack it"},
    {MAGIC("\xd0\xcf\x11\xe0"), 0,
     "an old (.xls) or encrypted workbook, or another Office file. Save it as .xlsx with no password, or as "
     "CSV"},
    {MAGIC("%PDF-"), 0, "a PDF document. Export the table from its source as CSV"},
    {MAGIC("PAR1\x15"), 0, "a Parquet file. Leave out format="},
    {MAGIC("PARE\x15"), 0, "an encrypted Parquet file. Write it without encryption"},
    {MAGIC("ARROW1\0"), 0, "an Arrow or Feather file. Convert it to Parquet or CSV"},
    {MAGIC("SQLite format 3"), 0, "an SQLite database. Export a table as CSV"},
    {MAGIC("\x89HDF"), 0, "an HDF5 file. Convert it to CSV"},
    {MAGIC("\x93NUMPY"), 0, "a NumPy array. Write it as CSV with numpy.savetxt"},
    {MAGIC("\x89PNG"), 0, "a PNG image. Send the table as CSV"},
    {MAGIC("\xff\xd8\xff"), 0, "a JPEG image. Send the table as CSV"},
    {MAGIC("\x1f\x8b"), 0, "a gzip file inside another. Compress the CSV only once"},
    {MAGIC("1AY&SY"), 4, "a bzip2 archive. Unpack it, or use gzip"},
    {MAGIC("\xfd"
           "7zXZ"),
     0, "an xz archive. Unpack it, or use gzip"},
    {MAGIC("\x28\xb5\x2f\xfd"), 0, "a Zstandard archive. Unpack it, or use gzip"},
    {MAGIC("7z\xbc\xaf"), 0, "a 7-Zip archive. Unpack it and send the CSV"},
    {MAGIC("Rar!\x1a"), 0, "a RAR archive. Unpack it and send the CSV"},
    {MAGIC("ustar\0"), 257, "a tar archive. Unpack it and send the CSV"},
    {MAGIC("ustar  \0"), 257, "a tar archive. Unpack it and send the CSV"},
    {MAGIC("FITDMODL"), 0, "a fitd model. Send it to POST /v1/models/import"},
    {MAGIC("<?xml"), 0, "an XML document. Save the table as CSV"},
    {MAGIC("<!DOCTYPE"), 0, "an HTML page. Download the raw CSV file instead"},
    {MAGIC("<!doctype"), 0, "an HTML page. Download the raw CSV file instead"},
    {MAGIC("<html"), 0, "an HTML page. Download the raw CSV file instead"},
    {MAGIC("{\\rtf"), 0, "a rich text document. Save it as plain text"},
    {MAGIC("```"), 0, "wrapped in a Markdown fence. Remove the first and last lines"},
    {MAGIC("version https://git-lfs"), 0, "a Git LFS pointer. Fetch the file with git lfs pull"},
};

static bool has_at(span bytes, size_t offset, span magic) {
    return bytes.size >= offset + magic.size && bytes.data[offset] == magic.data[0] &&
           memcmp(bytes.data + offset, magic.data, magic.size) == 0;
}

static status refuse_other_files(ctx *cx, span bytes) {
    while (bytes.size && is_line_end(bytes.data[0]))
        bytes = span_from(bytes, 1);
    for (size_t i = 0; i < COUNT_OF(OTHER_FILES); i++)
        if (has_at(bytes, OTHER_FILES[i].offset, OTHER_FILES[i].magic))
            return fail(cx, E_INVALID, "The body is not a table of text: it is %s.", OTHER_FILES[i].advice);
    return OK;
}

static const char *encoding_of_mark(span bytes) {
    if (span_starts(bytes, "\xef\xbb\xbf"))
        return "UTF-8";
    if (has_at(bytes, 0, (span)MAGIC("\xff\xfe\0\0")) || has_at(bytes, 0, (span)MAGIC("\0\0\xfe\xff")))
        return "UTF-32";
    return span_starts(bytes, "\xff\xfe") || span_starts(bytes, "\xfe\xff") ? "UTF-16" : NULL;
}

static bool is_utf8(const char *encoding) {
    return !encoding || !*encoding || strcasecmp(encoding, "UTF-8") == 0 ||
           strcasecmp(encoding, "UTF8") == 0 || strcasecmp(encoding, "utf-8-sig") == 0;
}

typedef struct {
    span text;
    const spool *body;
} validation;

/* The first byte from `at` on that does not continue a character. */
static size_t character_start(span text, size_t at) {
    for (size_t last = at + 3; at && at < MIN(text.size, last) && (text.data[at] & 0xc0) == 0x80;)
        at++;
    return MIN(at, text.size);
}

static status validate_piece(ctx *cx, void *argument, size_t index) {
    const validation *v = argument;
    size_t from = character_start(v->text, index * PIECE);
    span piece = {v->text.data + from, character_start(v->text, (index + 1) * PIECE) - from};
    size_t valid = text_valid_length(piece);
    spool_release(v->body, piece);
    if (valid == piece.size)
        return OK;
    if (!piece.data[valid])
        return fail(cx, E_MALFORMED,
                    "Line %zu holds a NUL byte. Remove it or, if the file is UTF-16, pass encoding=UTF-16LE.",
                    line_number(v->text.data, piece.data + valid));
    return fail(
        cx, E_MALFORMED,
        "Line %zu is not UTF-8 text: it holds the byte 0x%02X. Save the file as UTF-8, or name "
        "the encoding of its language: encoding=windows-1252 (Western European), windows-1250 (Central "
        "European), windows-1251 (Cyrillic), CP949 (Korean), CP932 (Japanese), GB18030 or BIG5 (Chinese). "
        "A wrong one garbles the text without an error.",
        line_number(v->text.data, piece.data + valid), (uint8_t)piece.data[valid]);
}

static status validate(ctx *cx, span text, const spool *body) {
    return parallel_for(cx, divide_up(text.size, PIECE), validate_piece, &(validation){text, body});
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

static status open_converter(ctx *cx, const char *encoding, arena *keep, iconv_t *out) {
    const char *name = strcasecmp(encoding, "latin-1") == 0 ? "latin1" : encoding; /* Python's spelling */
    /* A slash would bring in iconv's own options, such as //IGNORE. */
    if (strchr(name, '/') || (intptr_t)(*out = iconv_open("UTF-8", name)) == -1)
        return fail_at(cx, "encoding",
                       "The encoding \"%.40s\" is not known. Use a name from `iconv --list`, such as "
                       "windows-1252 or UTF-16LE.",
                       encoding);
    return arena_defer(cx, keep, close_converter, *out);
}

static status convert(ctx *cx, span bytes, const char *encoding, const spool *body, arena *keep, span *text) {
    SCRATCH(tmp, cx);
    iconv_t converter;
    TRY(open_converter(cx, encoding, tmp, &converter));
    spool *converted;
    TRY(spool_create(cx, body ? body->folder : NULL, keep, &converted));
    char *piece = TRY_RAW(cx, tmp, char, PIECE), *in = (char *)bytes.data;
    bool sound = true;
    for (bool ended = false; sound && !ended;) {
        char *to = piece;
        size_t room = PIECE;
        ended = bytes.size == 0; /* a last call with no input gives what a converter holds back */
        sound = iconv(converter, ended ? NULL : &in, &bytes.size, &to, &room) != (size_t)-1 || errno == E2BIG;
        TRY(spool_add(cx, converted, (span){piece, PIECE - room}));
    }
    TRY(spool_contents(cx, converted, text));
    if (!sound)
        return fail(
            cx, E_MALFORMED,
            "Line %zu is not %.40s text. Name the file's real encoding with encoding=, or save it as UTF-8.",
            line_number(text->data, text->data + text->size), encoding);
    return OK;
}

status decode_text(ctx *cx, span bytes, const read_options *options, arena *keep, span *text,
                   const char **encoding) {
    TRY(refuse_other_files(cx, bytes));
    const char *marked = encoding_of_mark(bytes), *remembered = remembered_form(options)->encoding;
    *encoding = marked ? marked : options->encoding;
    *text = bytes;
    if (!*encoding && !is_utf8(remembered) && text_valid_length(bytes) < bytes.size)
        *encoding = remembered;
    if (!is_utf8(*encoding))
        TRY(convert(cx, bytes, *encoding, options->body, keep, text));
    if (marked || is_utf8(*encoding))
        *encoding = NULL;
    if (span_starts(*text, "\ufeff"))
        *text = span_from(*text, strlen("\ufeff"));
    text->size -= text->size && text->data[text->size - 1] == '\x1a'; /* the end-of-file mark of DOS */
    return validate(cx, *text, options->body);
}
