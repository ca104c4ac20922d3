#include "query/output/output.h"

#include "data/array/array.h"
#include "data/io/log.h"

#include <strings.h>

#include "query/output/forms.h"
#include "query/output/key_place.h"
#include "query/output/key_spelling.h"
#include "query/output/thresholds.h"

static const struct {
    const char *name, *description; /* for --to; for messages */
    const char *endings[3];
    bool is_binary;
    sr_sink *(*open)(const sr_output *output, sr_file *file, sr_error *error);
} forms[] = {
    [SR_TO_TEXT] = {"text", "text", {"", ".txt", ".tsv"}, false, sr_lines_open},
    [SR_TO_JSON] = {"json", "json", {".json", ".jsonl"}, false, sr_lines_open},
    [SR_TO_NPY] = {"npy", "npy", {".npy"}, true, sr_binary_open},
    [SR_TO_NPZ] = {"npz", "npz", {".npz"}, true, sr_binary_open},
    [SR_TO_RAW] = {"raw", "raw", {".bin", ".raw"}, true, sr_binary_open},
    [SR_TO_CSV] = {"csv", "CSV", {".csv"}, false, sr_lines_open},
    [SR_TO_NETCDF] = {"netcdf", "NetCDF", {".nc"}, true, sr_netcdf_open},
    [SR_TO_SAFETENSORS] = {"safetensors", "safetensors", {".safetensors"}, true, sr_safetensors_open},
};

enum { FORMS = sizeof forms / sizeof *forms, MOST_ENDINGS = sizeof forms->endings / sizeof *forms->endings };

typedef struct {
    char text[FORMS * 12];
} form_names;

static form_names spell_forms(void) {
    form_names names;
    char *end = names.text;
    for (int form = SR_TO_TEXT; form < FORMS; form++)
        end = stpcpy(stpcpy(end, form == SR_TO_TEXT ? "" : "|"), forms[form].name);
    return names;
}

bool sr_output_format_named(const char *name, sr_output_format *format, sr_error *error) {
    for (int form = SR_TO_TEXT; form < FORMS; form++)
        if (strcmp(name, forms[form].name) == 0) {
            *format = (sr_output_format)form;
            return true;
        }
    return SR_FAIL(error, "--to: '%s' is none of %s", name, spell_forms().text);
}

static bool is_compressed(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, ".gz") == 0;
}

bool sr_output_is_binary(sr_output_format format) {
    return forms[format].is_binary;
}

/* The dot that starts a hidden file's name starts no ending. */
static bool format_of_path(const char *path, sr_output_format *format, sr_error *error) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strlen(name) - (is_compressed(name) ? strlen(".gz") : 0);
    const char *dot = memrchr(name, '.', length), *ending = dot && dot > name ? dot : name + length;
    length -= (size_t)(ending - name);
    for (int form = SR_TO_TEXT; form < FORMS; form++)
        for (int i = 0; i < MOST_ENDINGS && forms[form].endings[i]; i++)
            if (strlen(forms[form].endings[i]) == length && strncasecmp(forms[form].endings[i], ending, length) == 0) {
                *format = (sr_output_format)form;
                return true;
            }
    return SR_FAIL(error, "%s: the ending %.*s names no form of output; say which with --to %s", path, (int)length,
                   ending, spell_forms().text);
}

bool sr_output_choose(const sr_output *output, sr_output_format *format, sr_error *error) {
    *format = output->format;
    if (!*format && !format_of_path(output->path ? output->path : "", format, error))
        return false;
    if (output->columns > 1 && (*format == SR_TO_NPY || *format == SR_TO_RAW))
        return SR_FAIL(error, "%s: %s holds one result a cell, and there are %d; write npz, or text",
                       output->path ? output->path : "--to", forms[*format].description, output->columns);
    return true;
}

sr_file *sr_output_file(const char *path, bool binary, sr_error *error) {
    sr_file *file = sr_file_open(path, error);
    if (!file)
        return NULL;
    if ((binary || is_compressed(path)) && sr_file_is_terminal(file))
        sr_error_set(error, SR_BAD_INPUT, "%s: binary output is not written to a terminal; use -o FILE, or a pipe",
                     sr_file_name(file));
    else if (!is_compressed(path) || sr_file_compress(file, error))
        return file;
    sr_file_close(file);
    return NULL;
}

char *sr_result_name(const sr_output *output, const sr_table *table, int k, sr_error *error) {
    bool is_named = output->tables > 1 || (table->origin.array && table->origin.array->name);
    return sr_format(error, "%s%s%s", is_named ? table->name : "data", table->columns > 1 ? "_" : "",
                     table->columns > 1 ? table->column[k].heading : "");
}

static void tell_choice(const sr_output *output, const sr_file *file) {
    const char *form = forms[output->format].description;
    bool binary = forms[output->format].is_binary, spelt = !binary && output->format != SR_TO_JSON;
    sr_say(SR_DETAIL, "%s: writing %s%s", sr_file_name(file), form, is_compressed(output->path) ? ", gzipped" : "");
    if (output->hex && !spelt)
        sr_say(SR_NOTICE, "--hex does not change %s output", form);
    if (output->index && binary)
        sr_say(SR_NOTICE, "--index does not change %s output", form);
    if (output->coords && binary)
        sr_say(SR_NOTICE, "--coords does not change %s output", form);
    if (output->header && binary)
        sr_say(SR_NOTICE, "--header does not change %s output", form);
}

sr_sink *sr_output_open(const sr_output *output, sr_error *error) {
    sr_output settled = *output;
    if (!sr_output_choose(output, &settled.format, error))
        return NULL;
    sr_file *file = sr_output_file(output->path, forms[settled.format].is_binary, error);
    if (!file)
        return NULL;
    sr_sink *sink = forms[settled.format].open(&settled, file, error);
    if (!sink) {
        sr_file_close(file);
        return NULL;
    }
    tell_choice(&settled, file);
    sink = sr_placing_keys(sink, error);
    sink = sink && output->thresholds ? sr_testing_thresholds(sink, output->thresholds, error) : sink;
    return sink ? sr_spelling_keys(sink, error) : NULL;
}
