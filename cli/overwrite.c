#include "overwrite.h"

#include <sys/stat.h>
#include <unistd.h>

static bool are_one_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_file_at(const char *path, const struct stat *file) {
    struct stat own;
    bool is_standard = strcmp(path, "standard input") == 0;
    return (is_standard ? fstat(STDIN_FILENO, &own) : stat(path, &own)) == 0 && are_one_file(&own, file);
}

static const char *input_that_is(const struct stat *file, const options *parsed, const sr_sources *sources) {
    for (size_t i = 0; i < sources->count; i++)
        if (!sources->at[i]->parent && is_file_at(sources->at[i]->name, file))
            return sources->at[i]->name;
    for (size_t i = 0; i < parsed->layouts.count; i++)
        if (is_file_at(parsed->layouts.at[i], file))
            return parsed->layouts.at[i];
    return NULL;
}

static bool check_path(const char *flag, const char *path, const options *parsed, const sr_catalog *catalog,
                       sr_error *error) {
    struct stat file;
    if (!path || strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    const char *input = input_that_is(&file, parsed, &catalog->store.sources);
    return !input || SR_FAIL(error, "%s: %s would write over an input (%s); name another file", path, flag, input);
}

bool check_overwriting(const options *parsed, const sr_catalog *catalog, sr_error *error) {
    return check_path("-o", parsed->output.path, parsed, catalog, error) &&
           check_path("--profile", parsed->profile_path, parsed, catalog, error);
}
