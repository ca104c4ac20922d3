#include "output/output.h"

#include <strings.h>

#include "output/forms.h"

static const char *const format_names[] = {
    [SR_TO_TEXT] = "text", [SR_TO_JSON] = "json", [SR_TO_NPY] = "npy",      [SR_TO_NPZ] = "npz",
    [SR_TO_RAW] = "raw",   [SR_TO_CSV] = "CSV",   [SR_TO_NETCDF] = "NetCDF"};

static const struct {
    const char *ending;
    sr_output_format format;
} endings[] = {{"", SR_TO_TEXT},    {".txt", SR_TO_TEXT},  {".tsv", SR_TO_TEXT},   {".csv", SR_TO_CSV},
               {".npy", SR_TO_NPY}, {".json", SR_TO_JSON}, {".jsonl", SR_TO_JSON}, {".npz", SR_TO_NPZ},
               {".bin", SR_TO_RAW}, {".raw", SR_TO_RAW},   {".nc", SR_TO_NETCDF}};

static bool is_compressed(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, ".gz") == 0;
}

static bool is_binary(sr_output_format format) {
    return format == SR_TO_NPY || format == SR_TO_NPZ || format == SR_TO_RAW || format == SR_TO_NETCDF;
}

/* The dot that starts a hidden file's name starts no ending. */
static bool format_of_path(const char *path, sr_output_format *format, sr_error *error) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strlen(name) - (is_compressed(name) ? strlen(".gz") : 0);
    const char *dot = memrchr(name, '.', length), *ending = dot && dot > name ? dot : name + length;
    length -= (size_t)(ending - name);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (strlen(endings[i].ending) == length && strncasecmp(endings[i].ending, ending, length) == 0) {
            *format = endings[i].format;
            return true;
        }
    return SR_FAIL(error,
                   "%s: the ending %.*s names no form of output; say which with --to text|json|npy|npz|raw|csv|netcdf",
                   path, (int)length, ending);
}

bool sr_output_choose(const sr_output *output, sr_output_format *format, sr_error *error) {
    *format = output->format;
    if (!*format && !format_of_path(output->path ? output->path : "", format, error))
        return false;
    if (output->columns > 1 && (*format == SR_TO_NPY || *format == SR_TO_RAW))
        return SR_FAIL(error, "%s: %s holds one result a cell, and there are %d; write npz, or text",
                       output->path ? output->path : "--to", format_names[*format], output->columns);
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

static void tell_choice(const sr_output *output, const sr_file *file) {
    const char *form = format_names[output->format];
    bool binary = is_binary(output->format), spelt = !binary && output->format != SR_TO_JSON;
    sr_say(SR_DETAIL, "%s: writing %s%s", sr_file_name(file), form, is_compressed(output->path) ? ", gzipped" : "");
    if (output->hex && !spelt)
        sr_say(SR_NOTICE, "--hex does not change %s output", form);
    if (output->index && binary)
        sr_say(SR_NOTICE, "--index does not change %s output", form);
    if (output->header && binary)
        sr_say(SR_NOTICE, "--header does not change %s output", form);
}

sr_sink *sr_output_open(const sr_output *output, sr_error *error) {
    sr_output settled = *output;
    if (!sr_output_choose(output, &settled.format, error))
        return NULL;
    bool binary = is_binary(settled.format);
    sr_file *file = sr_output_file(output->path, binary, error);
    if (!file)
        return NULL;
    sr_sink *sink = (settled.format == SR_TO_NETCDF ? sr_netcdf_open
                     : binary                       ? sr_binary_open
                                                    : sr_lines_open)(&settled, file, error);
    if (sink)
        tell_choice(&settled, file);
    else
        sr_file_close(file);
    return sink;
}
