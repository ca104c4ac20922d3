#include "data/formats/npz.h"

#include "data/formats/npy.h"
#include "data/formats/zip_member.h"

typedef struct {
    sr_store *store;
    sr_source *archive;
    const sr_storage *opaque;
    sr_string_table names;
} lister;

static bool list_named(lister *self, const sr_zip_member *member, const char *name, bool is_npy, sr_error *error) {
    uint32_t earlier = self->names.count, number;
    if (!sr_string_table_intern(&self->names, name, strlen(name), &number, error))
        return false;
    if (number != earlier)
        return SR_FAIL(error, "%s: there are two members called '%s'; write the archive anew", self->archive->name,
                       name);
    size_t got;
    sr_source *source = sr_store_keep(self->store, sr_zip_member_source(self->archive, member, name, error), error);
    const uint8_t *head = source ? sr_source_peek(source, 6, &got, error) : NULL;
    if (!head)
        return false;
    bool listed = is_npy || sr_is_npy(head, got)
                      ? sr_npy_list(self->store, source, self->archive->name, name, self->opaque, error)
                      : sr_store_new_array(self->store, source, self->archive->name, name, error) != NULL;
    sr_source_rewind(source);
    return listed;
}

bool sr_is_npz_member(const char *name) {
    size_t length = strlen(name);
    return length >= 4 && strcmp(name + length - 4, ".npy") == 0;
}

/* Folders hold no data. Nor does __MACOSX, whose files are named after the real ones. */
static bool list_member(void *context, const sr_zip_member *member, sr_error *error) {
    size_t length = strlen(member->name);
    if ((length && member->name[length - 1] == '/' && member->size == 0) || strncmp(member->name, "__MACOSX/", 9) == 0)
        return true;
    bool is_npy = sr_is_npz_member(member->name);
    char *name = sr_format(error, "%.*s", (int)length - (is_npy ? 4 : 0), member->name);
    bool listed = name && list_named(context, member, name, is_npy, error);
    free(name);
    return listed;
}

bool sr_npz_list(sr_store *store, sr_source *archive, const sr_list_request *request, sr_error *error) {
    lister self = {store, archive, .opaque = &request->inputs->layout->storage};
    bool listed = sr_zip_walk(archive, list_member, &self, error);
    sr_string_table_free(&self.names);
    return listed;
}
