/* Named, versioned, immutable things in one database: the models, or the datasets.
 * Contents are written under a key that nothing shows, and appear all at once when published. */
#pragma once

#include "core/base/memory/buffer.h"
#include "core/store/store.h"

enum { MAX_NAME = 63, ID_SIZE = MAX_NAME + 24, SHORT_RECORD = 500000 };

typedef struct {
    database *db;
    const char *noun; /* "model" */
    bool promotes;    /* the bare name means a chosen version, not the newest */
} shelf;

/* A parsed "name", "name@3" or "name@latest". */
typedef struct {
    char name[MAX_NAME + 1];
    enum { REF_BARE, REF_LATEST, REF_NUMBERED } kind;
    int64_t version;
} reference;

typedef struct {
    int64_t key, version;
    char name[MAX_NAME + 1], id[ID_SIZE], created_at[32];
    bool promoted; /* when this was read */
} version_info;

status name_check(ctx *, const char *name);
status reference_parse(ctx *, const shelf *, const char *text, reference *out);

status shelf_reserve(ctx *, transaction *, int64_t *key);
status shelf_put(ctx *, const shelf *, int64_t key, size_t record, span bytes);
status shelf_get(ctx *, const shelf *, int64_t key, size_t record, buffer *bytes);

/* shelf_put for a record of at most SHORT_RECORD bytes, in the caller's transaction. */
status shelf_put_short(ctx *, transaction *, int64_t key, size_t record, span bytes);

/* Gives the key the name's next version. A NULL name is made up. */
status shelf_publish(ctx *, const shelf *, transaction *, int64_t key, const char *name, bool promote,
                     const cJSON *summary, version_info *out);
status shelf_promote(ctx *, transaction *, const version_info *);

/* Makes `ref`'s version the next of its name. */
status shelf_skip_to(ctx *, const shelf *, const reference *ref);

/* Hides a version for good. shelf_erase then frees its pages, and shelf_shrink gives them back to the disk.
 */
status shelf_withdraw(ctx *, transaction *, const version_info *);
status shelf_erase(ctx *, const shelf *, int64_t key);
status shelf_shrink(ctx *, const shelf *);

/* The highest key under `below` that is being written or has been withdrawn, or 0. */
status shelf_find_hidden(ctx *, const shelf *, int64_t below, int64_t *key);

status shelf_resolve(ctx *, const shelf *, const reference *, version_info *out);

/* Every version of a name, newest first. */
status shelf_versions(ctx *, const shelf *, const char *name, arena *keep, version_info **out, size_t *count);

/* {id, name, version, created_at} and, if the shelf promotes, "promoted". */
cJSON *version_to_json(const shelf *, const version_info *);

/* That with the summary's members, as text. */
status shelf_write_document(ctx *, const shelf *, int64_t key, buffer *out);

/* A page of such documents with commas between. `next` is 0 after the last page. */
status shelf_write_page(ctx *, const shelf *, page, buffer *out, int64_t *next);
