#include "core/catalog/model_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/catalog/staging.h"
#include "core/interchange/model_file.h"

typedef struct {
    const char *path;
    reference ref;
} model_file;

/* Other text and JSON files may lie beside the models, so those count only if they start as a model does. */
static bool is_model_file(DIR *folder, const char *name) {
    const char *suffix = name[0] == '.' ? NULL : strrchr(name, '.');
    if (!text_equal(suffix, ".txt") && !text_equal(suffix, ".json"))
        return text_equal(suffix, ".fitd");
    char start[256];
    int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    ssize_t size = read(file, start, sizeof start);
    close(file);
    return size > 0 && is_booster_file((span){start, (size_t)size});
}

static status identify(ctx *cx, const version_store *s, const char *file_name, const char *name,
                       reference *out) {
    char stem[NAME_MAX + 1], text[2 * sizeof stem];
    text_format(stem, sizeof stem, "%.*s", (int)(strrchr(file_name, '.') - file_name), file_name);
    text_format(text, sizeof text, "%s%s", name ? name : "", name ? stem + strcspn(stem, "@") : stem);
    if (reference_parse(cx, s, text, out) != OK || out->kind == REF_LATEST)
        return fail(cx, E_INVALID,
                    "\"%.80s\" cannot name a model. Call the file NAME.fitd or NAME@VERSION.fitd.", text);
    out->version = MAX(out->version, 1);
    return OK;
}

static int by_name_and_version(const void *left, const void *right) {
    const reference *a = &((const model_file *)left)->ref, *b = &((const model_file *)right)->ref;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->version > b->version) - (a->version < b->version);
}

static void close_folder(DIR **folder) {
    if (*folder)
        closedir(*folder);
}

static status list_files(ctx *cx, const version_store *s, const char *folder, const char *name, arena *keep,
                         buffer *files) {
    CLEANUP(close_folder) DIR *listing = opendir(folder);
    if (!listing)
        return fail(cx, E_INVALID, "Cannot read the folder %s: %s.", folder, strerrordesc_np(errno));
    for (const struct dirent *found; (found = readdir(listing));) {
        model_file file;
        if (!is_model_file(listing, found->d_name))
            continue;
        TRY(identify(cx, s, found->d_name, name, &file.ref));
        TRY(arena_format(cx, keep, &file.path, "%s/%s", folder, found->d_name));
        buffer_add(files, &file, sizeof file);
    }
    TRY(buffer_status(cx, files));
    if (!files->data)
        return fail(cx, E_INVALID, "%s holds no model. Put exported files there, named NAME.fitd.", folder);
    qsort(files->data, files->size / sizeof(model_file), sizeof(model_file), by_name_and_version);
    return OK;
}

/* Only the name and the summary are stored. The cache cannot evict the model while it is held. */
static status load_file(ctx *cx, const model_file *file, repository *models, arena *holder) {
    BUFFER(bytes, cx);
    TRY(file_read(cx, file->path, SIZE_MAX, &bytes));
    TRY_STAGE(stored, cx, models);
    model *m;
    TRY(model_file_read(cx, buffer_span(&bytes), &(model_file_names){0}, &stored.entry->memory, &m));
    stored.entry->value = m;
    TRY(versions_skip_to(cx, &models->versions, &file->ref));
    /* Unchecked: only the highest version ever goes live, and the folder cannot say what was live before. */
    publication p = {file->ref.name, m->summary, .promote = true, .promotion = {"folder", .forced = true}};
    TRY(staging_publish(cx, &stored, &p, 1));
    return repository_open(cx, models, stored.entry->info.id, holder, &(const entry *){0});
}

status model_folder_load(ctx *cx, const char *folder, const char *name, repository *models, arena *holder) {
    SCRATCH(tmp, cx);
    BUFFER(list, cx);
    TRY(list_files(cx, &models->versions, folder, name, tmp, &list));
    const model_file *files = (const model_file *)list.data;
    for (size_t i = 0; i < list.size / sizeof *files; i++) {
        if (i > 0 && by_name_and_version(&files[i - 1], &files[i]) == 0)
            return fail(cx, E_INVALID, "%s and %s would both be %s@%ld. Keep one, or give them versions.",
                        files[i - 1].path, files[i].path, files[i].ref.name, files[i].ref.version);
        status result = load_file(cx, &files[i], models, holder);
        if (result != OK)
            return fail(cx, result, "Cannot serve %s: %s", files[i].path, cx->error.message);
    }
    return OK;
}
