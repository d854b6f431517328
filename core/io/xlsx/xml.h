/* The XML files inside a workbook, read as a stream of elements. */
#pragma once

#include <zip.h>

#include "core/io/source.h"

typedef struct {
    ctx *cx;
    zip_t *zip;
    size_t limit, unpacked; /* bytes of XML, over all files */
} xml_archive;

/* The archive borrows from `bytes`, and is closed with `keep`. */
status xml_archive_open(ctx *, span bytes, size_t limit, arena *keep, xml_archive *out);

bool xml_archive_has(const xml_archive *, const char *path);

/* Names come without their namespace prefixes. `attributes` alternates names and values. `end` and `text` are
 * optional. */
typedef struct {
    status (*start)(void *state, const char *name, const char **attributes);
    status (*end)(void *state, const char *name);
    status (*text)(void *state, span piece);
} xml_handlers;

status xml_read(xml_archive *, const char *path, const xml_handlers *, void *state);

/* "" if there is none. */
const char *xml_attribute(const char **attributes, const char *name);

status refuse_workbook(ctx *, const char *cause);
