#include "core/data/file_form.h"

static status copy_option(ctx *cx, const char *text, arena *keep, const char **out) {
    return text ? arena_text(cx, keep, text, strlen(text), out) : OK;
}

status file_form_copy(ctx *cx, const file_form *form, arena *keep, file_form *out) {
    *out = (file_form){.shape = form->shape};
    TRY(copy_option(cx, form->encoding, keep, &out->encoding));
    TRY(copy_option(cx, form->na, keep, &out->na));
    return dictionary_add_all(cx, &out->names, keep, form->names.texts, form->names.count, NULL);
}

static status persist_option(archive *ar, const char **text) {
    const char *none = "";
    return archive_text(ar, *text || ar->loading ? text : &none);
}

status file_form_persist(archive *ar, file_form *form) {
    TRY(archive_bytes(ar, &form->shape, sizeof form->shape));
    TRY(archive_require(ar, form->shape.delimiter < 0x80, "a delimiter"));
    TRY(persist_option(ar, &form->encoding));
    TRY(persist_option(ar, &form->na));
    return archive_dictionary(ar, &form->names);
}
