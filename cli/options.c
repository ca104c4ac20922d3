#include "options.h"

#include <errno.h>

typedef enum {
    FLAG,
    TEXT,
    COUNT32,
    COUNT,
    SIZE,
    CHOICE,
    LAYOUT_FILE,
    LAYOUT_KEY,
    DTYPE,
    PROFILE,
    PATTERN,
    HEADER_IN
} kind;

typedef struct {
    const char *name;
    char letter;
    kind kind;
    size_t field;
    const char *value, *help;
    uint64_t least, most;
} option;

#define AT(field) offsetof(options, field)

static const option table[] = {
    {"layout", 'l', LAYOUT_FILE, 0, "FILE", "a JSON layout, or JSON itself", 0, 0},
    {"dtype", 0, LAYOUT_KEY, 0, "TYPE", "of raw input: f32, f64, >f4, ...", 0, 0},
    {"shape", 0, LAYOUT_KEY, 0, "N,...", "lengths; one may be -1", 0, 0},
    {"order", 0, LAYOUT_KEY, 0, "C|F", "storage order", 0, 0},
    {"endian", 0, LAYOUT_KEY, 0, "little|big", "byte order", 0, 0},
    {"offset", 0, LAYOUT_KEY, 0, "N", "bytes before the first element", 0, 0},
    {"strides", 0, LAYOUT_KEY, 0, "N,...", "bytes between neighbours on each axis", 0, 0},
    {"from", 0, CHOICE, AT(inputs.format), "raw|npy|npz|safetensors|text", "the input's format", 1, 0},
    {"compression", 0, CHOICE, AT(inputs.compression), "auto|none|gzip|zlib|zstd", "and its compression", 0, 0},
    {"select", 0, PATTERN, 0, "PATTERN", "keep the arrays with such a name", 0, 0},
    {"separator", 0, TEXT, AT(inputs.separator), "C", "between the fields of text", 0, 0},
    {"skip-lines", 0, COUNT, AT(inputs.skip_lines), "N", "drop the first N lines of text", 0, INT64_MAX},
    {"header-in", 0, HEADER_IN, 0, NULL, "the first row is a header", SR_YES, 0},
    {"no-header-in", 0, HEADER_IN, 0, NULL, "the first row is data", SR_NO, 0},
    {"axis", 0, LAYOUT_KEY, 0, "N,...", "axes to reduce; default all", 0, 0},
    {"every", 0, LAYOUT_KEY, 0, "N", "a cell for each N rows", 0, 0},
    {"offsets", 0, LAYOUT_KEY, 0, "SRC", "a cell for each segment", 0, 0},
    {"keys", 0, LAYOUT_KEY, 0, "SRC", "a cell for each streak of equal keys", 0, 0},
    {"group", 0, LAYOUT_KEY, 0, "SRC", "a cell for each distinct key", 0, 0},
    {"with", 0, TEXT, AT(inputs.with), "SRC", "the y of dot", 0, 0},
    {"gather", 0, TEXT, AT(inputs.gather), "SRC", "pair x[i] with y[index[i]]", 0, 0},
    {"concat", 0, FLAG, AT(inputs.concat), NULL, "join the inputs along axis 0", 0, 0},
    {"total", 0, FLAG, AT(request.total), NULL, "reduce all arrays into one cell", 0, 0},
    {"skip-nan", 0, FLAG, AT(request.skip_nan), NULL, "leave NaNs out", 0, 0},
    {"missing", 0, TEXT, AT(request.missing), "V", "leave out V too", 0, 0},
    {"ddof", 0, COUNT, AT(request.ddof), "N", "var and std divide by n - N", 0, INT64_MAX},
    {"check-finite", 0, FLAG, AT(request.check_finite), NULL, "exit 1 if a NaN or infinity took part", 0, 0},
    {"min-length", 0, COUNT, AT(request.min_length), "N", "rle: list only streaks this long", 1, INT64_MAX},
    {"output", 'o', TEXT, AT(output.path), "FILE", "where results go", 0, 0},
    {"to", 0, CHOICE, AT(output.format), "text|json|npy|npz|raw", "their form", 1, 0},
    {"with-name", 'H', FLAG, AT(output.with_name), NULL, "give names, even for one array", 0, 0},
    {"no-name", 0, FLAG, AT(output.no_name), NULL, "give no names", 0, 0},
    {"header", 0, FLAG, AT(output.header), NULL, "start with the names of the columns", 0, 0},
    {"index", 0, FLAG, AT(output.index), NULL, "give each cell's indices", 0, 0},
    {"hex", 0, FLAG, AT(output.hex), NULL, "print floats in hexadecimal", 0, 0},
    {"partial", 0, FLAG, AT(request.partial), NULL, "write a state for merge", 0, 0},
    {"shard", 0, TEXT, AT(shard), "I/N|auto", "read only this share of the rows", 0, 0},
    {"progress", 0, FLAG, AT(progress), NULL, "show a progress line", 0, 0},
    {"out-dtype", 0, DTYPE, AT(request.out_dtype), "TYPE", "round results to f16, bf16, f32 or f64", 0, 0},
    {"device", 0, TEXT, AT(device), "auto|cpu|gpu[:N]", "where to reduce", 0, 0},
    {"runs", 0, COUNT32, AT(schedule.runs), "N", "runs a launch", 1, SR_MOST_RUNS},
    {"threads", 'j', COUNT32, AT(threads), "N", "CPU threads", 1, 4096},
    {"chunk", 0, SIZE, AT(schedule.chunk), "SIZE", "most input bytes a launch", 4096, INT64_MAX},
    {"memory", 0, SIZE, AT(schedule.memory), "SIZE", "cap on cells and buffers", 1, INT64_MAX},
    {"repeat", 0, COUNT32, AT(schedule.repeat), "N", "reduce each chunk N times, for timing", 1, 1000000},
    {"profile", 0, PROFILE, 0, NULL, "timing on standard error, or with =FILE as JSON", 0, 0},
    {"quiet", 'q', FLAG, AT(quiet), NULL, "no notices", 0, 0},
    {"verbose", 'v', FLAG, AT(verbose), NULL, "say what was chosen and why", 0, 0},
    {"help", 'h', FLAG, AT(help), NULL, "show this", 0, 0},
    {"version", 0, FLAG, AT(version), NULL, "show the version", 0, 0},
};

enum { OPTIONS = sizeof table / sizeof *table };

void print_help(FILE *to) {
    fputs("Usage: splitred OP[,OP...] [OPTION]... [INPUT]...\n\n", to);
    for (const option *o = table; o < table + OPTIONS; o++)
        fprintf(to, "  --%-13s %-22s %s\n", o->name, o->value ? o->value : "", o->help);
}

static bool set_number(void *field, const option *o, const char *value, sr_error *error) {
    char *end;
    uint64_t number = strtoull(value, &end, 10);
    const char *units = "KMGT", *unit = o->kind == SIZE && *end ? strchr(units, *end & ~0x20) : NULL;
    if (unit && *unit) {
        number = sr_times(number, (uint64_t)1 << 10 * (unit - units + 1));
        end++;
    }
    if (*value < '0' || *value > '9' || *end || number < o->least || number > o->most)
        return SR_FAIL(error, "--%s: '%s' is not a %s from %llu to %llu", o->name, value,
                       o->kind == SIZE ? "size" : "number", (unsigned long long)o->least, (unsigned long long)o->most);
    if (o->kind == COUNT32)
        *(uint32_t *)field = (uint32_t)number;
    else
        *(uint64_t *)field = number;
    return true;
}

static bool set_choice(int *field, const option *o, const char *value, sr_error *error) {
    *field = (int)o->least;
    for (const char *word = o->value; *word; ++*field) {
        size_t length = strcspn(word, "|");
        if (length == strlen(value) && memcmp(word, value, length) == 0)
            return true;
        word += length + (word[length] != '\0');
    }
    return SR_FAIL(error, "--%s: '%s' is none of %s", o->name, value, o->value);
}

static bool apply(options *parsed, const option *o, const char *value, sr_error *error) {
    void *field = (char *)parsed + o->field;
    sr_endian endian;
    switch (o->kind) {
    case FLAG:
        return *(bool *)field = true;
    case TEXT:
        return (*(const char **)field = value) != NULL;
    case CHOICE:
        return set_choice(field, o, value, error);
    case LAYOUT_FILE:
        return sr_layout_load(&parsed->layout, value, error);
    case LAYOUT_KEY:
        return sr_layout_set(&parsed->layout, o->name, value, error);
    case DTYPE:
        return (sr_dtype_parse(value, field, &endian, error) && *(sr_dtype *)field <= SR_BF16) ||
               SR_FAIL(error, "--%s: '%s' is not f16, bf16, f32 or f64", o->name, value);
    case PATTERN:
        return sr_bytes_append(&parsed->patterns, &value, sizeof value, error);
    case HEADER_IN:
        parsed->inputs.header = (sr_choice)o->least;
        return true;
    case PROFILE:
        parsed->profile_path = value;
        return parsed->profile = parsed->schedule.trace_runs = true;
    default:
        return set_number(field, o, value, error);
    }
}

static bool parse_command(options *parsed, const char *word, sr_error *error) {
    sr_request *request = &parsed->request;
    parsed->command = strcmp(word, "rle") == 0     ? COMMAND_RLE
                      : strcmp(word, "plan") == 0  ? COMMAND_PLAN
                      : strcmp(word, "info") == 0  ? COMMAND_INFO
                      : strcmp(word, "merge") == 0 ? COMMAND_MERGE
                                                   : COMMAND_REDUCE;
    if (parsed->command != COMMAND_REDUCE) {
        request->op_count = parsed->command == COMMAND_PLAN;
        return true;
    }
    for (uint32_t seen = 0;; word++) {
        size_t length = strcspn(word, ",");
        sr_op op = SR_OP_SUM;
        while (op < SR_OPS && (strlen(sr_op_name(op)) != length || memcmp(sr_op_name(op), word, length) != 0))
            op++;
        if (op == SR_OPS || seen >> op & 1)
            return SR_FAIL(error, "%s op '%.*s'; see --help", op == SR_OPS ? "unknown" : "repeated", (int)length, word);
        seen |= 1U << op;
        request->ops[request->op_count++] = op;
        if (!*(word += length))
            return (seen >> SR_OP_DOT & 1) == (parsed->inputs.with != NULL) ||
                   SR_FAIL(error, "dot and --with need each other");
    }
}

/* Layout files are read in a pass of their own, so that flags win wherever they stand. */
static bool parse_pass(options *parsed, int argc, char **argv, bool layouts, sr_error *error) {
    bool ended = false;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i], *value = word[0] && word[1] == '-' ? strchr(word, '=') : NULL;
        if (ended || word[0] != '-' || !word[1]) {
            if (!layouts && !sr_bytes_append(&parsed->paths, &word, sizeof word, error))
                return false;
            continue;
        }
        if ((ended = strcmp(word, "--") == 0))
            continue;
        size_t length = strcspn(word + 2, "=");
        const option *o = table;
        while (o < table + OPTIONS &&
               (word[1] == '-' ? strlen(o->name) != length || memcmp(o->name, word + 2, length) != 0
                               : o->letter != word[1]))
            o++;
        if (o == table + OPTIONS)
            return SR_FAIL(error, "unknown option %s; see --help", word);
        value = value ? value + 1 : word[1] != '-' && word[2] ? word + 2 : o->value ? argv[++i] : NULL;
        if (o->value ? !value : value && o->kind != PROFILE)
            return SR_FAIL(error, "--%s %s", o->name, value ? "takes no value" : "needs a value");
        if ((o->kind == LAYOUT_FILE) == layouts && !apply(parsed, o, value, error))
            return false;
    }
    return true;
}

bool parse_options(options *parsed, int argc, char **argv, sr_error *error) {
    static const char *const standard_input[] = {"-"};
    if (!parse_pass(parsed, argc, argv, true, error) || !parse_pass(parsed, argc, argv, false, error))
        return false;
    const char *const *words = parsed->paths.data;
    size_t count = parsed->paths.size / sizeof *words;
    if (parsed->help || parsed->version)
        return true;
    if (count == 0)
        return SR_FAIL(error, "no op was given; see --help");
    if (!parse_command(parsed, words[0], error))
        return false;
    const sr_storage *storage = &parsed->layout.storage;
    bool described = parsed->command == COMMAND_PLAN && storage->dtype && storage->has_shape &&
                     sr_shape_unknown_axis(&storage->shape) < 0;
    parsed->inputs.paths = count > 1 ? words + 1 : standard_input;
    parsed->inputs.path_count = count > 1 ? count - 1 : !described;
    parsed->inputs.patterns = parsed->patterns.data;
    parsed->inputs.pattern_count = parsed->patterns.size / sizeof *words;
    parsed->inputs.always_file = parsed->output.with_name;
    parsed->inputs.listing = parsed->command == COMMAND_INFO;
    parsed->inputs.layout = parsed->request.layout = &parsed->layout;
    return true;
}

void free_options(options *parsed) {
    sr_layout_free(&parsed->layout);
    sr_bytes_free(&parsed->paths);
    sr_bytes_free(&parsed->patterns);
}
