/* The stored versions of the models, or of the datasets. A version never changes. Its contents are numbered
 * records, which are first written under a key that has no name, and so is hidden. Publishing gives the key a
 * name and a version number, and the contents appear all at once. */
#pragma once

#include "core/base/memory/buffer.h"
#include "core/store/store.h"

enum { MAX_NAME = 63, ID_SIZE = MAX_NAME + 24, SHORT_RECORD = 500000 };

typedef struct {
    database *db;
    const char *noun; /* "model" */
    bool promotes;    /* the bare name means a chosen version, not the newest */
} version_store;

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
status reference_parse(ctx *, const version_store *, const char *text, reference *out);

status versions_new_key(ctx *, transaction *, int64_t *key);
status versions_put(ctx *, const version_store *, int64_t key, size_t record, span bytes);
status versions_get(ctx *, const version_store *, int64_t key, size_t record, buffer *bytes);

/* versions_put for a record of at most SHORT_RECORD bytes, in the caller's transaction. */
status versions_put_short(ctx *, transaction *, int64_t key, size_t record, span bytes);

/* Gives the key the name's next version. If `name` is NULL, one is generated. */
status versions_publish(ctx *, const version_store *, transaction *, int64_t key, const char *name,
                        bool promote, const cJSON *summary, version_info *out);
status versions_promote(ctx *, transaction *, const version_info *);

/* Records that the key's version extends that of `base`, whose records then last at least as long as its own.
 */
status versions_set_base(ctx *, transaction *, int64_t key, int64_t base);

/* The keys of a version's bases, oldest first, and then its own. */
status versions_list_parts(ctx *, const version_store *, int64_t key, arena *keep, int64_t **keys,
                           size_t *count);

/* Makes `ref`'s version the next of its name. */
status versions_skip_to(ctx *, const version_store *, const reference *ref);

/* Hides a version for good. versions_erase then frees its pages, and versions_shrink gives them back to the
 * disk.
 */
status versions_hide(ctx *, transaction *, const version_info *);
status versions_erase(ctx *, const version_store *, int64_t key);
status versions_shrink(ctx *, const version_store *);

/* The highest key under `below` that is being written or has been hidden, and is no base; or 0. */
status versions_find_hidden(ctx *, const version_store *, int64_t below, int64_t *key);

status versions_resolve(ctx *, const version_store *, const reference *, version_info *out);

/* Every version of a name, newest first. */
status versions_list(ctx *, const version_store *, const char *name, arena *keep, version_info **out,
                     size_t *count);

/* {id, name, version, created_at} and, if the store promotes, "promoted". */
cJSON *version_to_json(const version_store *, const version_info *);

/* Writes version_to_json's members and those of the version's summary as one JSON object. */
status versions_write_document(ctx *, const version_store *, int64_t key, buffer *out);

/* A page of such documents with commas between. `next` is 0 after the last page. */
status versions_write_page(ctx *, const version_store *, page, buffer *out, int64_t *next);
