/* The binary form of everything stored. One list of calls both saves and loads a thing.
 *
 * A sealed archive is: 8 bytes of magic, a uint64 format version, the fields, and the XXH3-64 of all
 * that came before. Numbers are little-endian. Loading distrusts every length and allocates no more
 * than the input could describe; indices are for the caller to check, with archive_require. */
#pragma once

#include "core/base/memory/buffer.h"
#include "core/base/text/dictionary.h"

typedef struct {
    ctx *cx;
    bool loading;
    buffer *out; /* when saving */
    span in;     /* when loading: what is left */
    arena *keep; /* when loading: where things go */
    size_t format;
    /* Set by whoever persists an estimator, for its `persist` function. */
    size_t version, width, classes;
    const void *columns; /* the schema, as a table, of the columns that the design matrix is made of */
    unsigned depth;
} archive;

/* What a sealed archive holds. */
typedef struct {
    char magic[8];
    size_t format; /* the newest, which is the one written */
    const char *noun;
    status (*persist)(archive *, void *thing);
} archive_kind;

status archive_save(ctx *, const archive_kind *, const void *thing, buffer *out);
status archive_load(ctx *, const archive_kind *, span bytes, arena *keep, void *thing);

/* E_DAMAGED, naming `what`, unless `sound`. */
#define archive_require(ar, sound, what)                                                                     \
    ((sound) ? OK : fail((ar)->cx, E_DAMAGED, "The stored data is damaged: %s is not valid.", what))

status archive_bytes(archive *, void *bytes, size_t size);
status archive_real(archive *, double *value);
status archive_flag(archive *, bool *value);
status archive_size(archive *, size_t *value, size_t largest);
status archive_text(archive *, const char **text);
status archive_json(archive *, const cJSON **tree);
status archive_dictionary(archive *, dictionary *);
status archive_failure(archive *, failure *);

/* A text in an array of `room` bytes. A longer one is cut. */
status archive_fixed_text(archive *, char *text, size_t room);

/* Any bytes. When loading, they are left in the input. */
status archive_borrowed_bytes(archive *, span *bytes);

/* A JSON list of warnings, or NULL for none. */
status archive_warnings(archive *, const cJSON **items);

/* Any integer or enum field, from 0 to `largest`. */
#define archive_whole(ar, field, largest)                                                                    \
    ({                                                                                                       \
        archive *whole_archive_ = (ar);                                                                      \
        __typeof__(*(field)) *whole_field_ = (field);                                                        \
        size_t whole_ = (size_t)(*whole_field_);                                                             \
        status whole_status_ = archive_size(whole_archive_, &whole_, largest);                               \
        if (whole_archive_->loading && whole_status_ == OK)                                                  \
            *whole_field_ = (__typeof__(*whole_field_))whole_;                                               \
        whole_status_;                                                                                       \
    })

/* `*pointer` is `count` plain items, with no pointers, bools or padding inside. */
#define archive_array(ar, pointer, count)                                                                    \
    archive_plain_items(ar, (void *)(pointer), count, sizeof **(pointer))
status archive_plain_items(archive *, void *pointer, size_t count, size_t item_size);

/* When loading, makes `*pointer` `count` zeroed items, for the caller to persist one by one. */
#define archive_list(ar, pointer, count)                                                                     \
    archive_zeroed_items(ar, (void *)(pointer), count, sizeof **(pointer))
status archive_zeroed_items(archive *, void *pointer, size_t count, size_t item_size);
