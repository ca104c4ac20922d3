#include "flags.h"

enum { MOST_THREADS = 4096, MOST_REPEATS = 1000000 };

enum {
    ONLY_RLE = 1 << COMMAND_RLE,
    ONLY_HIST = 1 << COMMAND_HIST,
    ONLY_DIFF = 1 << COMMAND_DIFF,
    ONLY_INFO = 1 << COMMAND_INFO,
    REDUCERS = 1 << COMMAND_REDUCE | 1 << COMMAND_PLAN,
    COUNTERS = 1 << COMMAND_COUNTS | ONLY_HIST,
    CHOOSERS = REDUCERS | COUNTERS,
    COMPARERS = REDUCERS | ONLY_DIFF,
    FINISHERS = REDUCERS | 1 << COMMAND_MERGE,
    WRITERS = FINISHERS | COUNTERS | ONLY_RLE | ONLY_DIFF,
    JOINERS = CHOOSERS | ONLY_RLE | ONLY_INFO,
    READERS = JOINERS | ONLY_DIFF,
    ALL = READERS | WRITERS,
};

const char *const command_names[COMMANDS] = {
    [COMMAND_REDUCE] = "a reduction", [COMMAND_RLE] = "rle",   [COMMAND_DIFF] = "diff",     [COMMAND_MERGE] = "merge",
    [COMMAND_INFO] = "info",          [COMMAND_PLAN] = "plan", [COMMAND_COUNTS] = "counts", [COMMAND_HIST] = "hist"};

#define AT(field) offsetof(options, field)

const flag flags[] = {
    {"all", 0, NULL, ONLY_DIFF, .action = SET_TRUE, AT(all), .help = "list equal pairs too"},
    {"bins", 0, "N", ONLY_HIST, .action = SET_COUNT32, AT(order.bins), .least = 1, .most = SR_MOST_BINS,
     .help = "so many even bins; by default 10"},
    {"range", 0, "LO,HI", ONLY_HIST, .action = SET_TEXT, AT(order.range),
     .help = "what they span; by default, the data"},
    {"edges", 0, "E,...", ONLY_HIST, .action = SET_TEXT, AT(order.edges),
     .help = "these edges instead, such as -inf,0,1"},
    {"min-length", 0, "N", ONLY_RLE, .action = SET_COUNT, AT(request.min_length), .least = 1, .most = INT64_MAX,
     .help = "only streaks of N or more"},

    {"select", 0, "PATTERN", READERS, .action = ADD_WORD, AT(patterns), .section = "Arrays"},
    {"exclude", 0, "PATTERN", READERS, .action = ADD_WORD, AT(excluded), .help = "keep or drop arrays by name"},
    {"concat", 0, NULL, JOINERS, .action = SET_TRUE, AT(inputs.concat)},
    {"stack", 0, NULL, JOINERS, .action = SET_TRUE, AT(choices.stack), .help = "join inputs on axis 0; on a new one"},
    {"slice", 0, "INDEX", READERS, .action = SET_TEXT, AT(choices.slice), .help = "as in NumPy: 0:12,:,5 or time=-12:"},

    {"axis", 0, "AXIS,...", REDUCERS, .action = SET_LAYOUT_KEY,
     .section = "Cells (SRC is FILE, FILE:NAME, or :NAME in the same input)"},
    {"keep", 0, "AXIS,...", REDUCERS, .action = SET_LAYOUT_KEY, .help = "the axes to reduce; or those to keep"},
    {"every", 0, "N", REDUCERS, .action = SET_LAYOUT_KEY},
    {"offsets", 0, "SRC", REDUCERS, .action = SET_LAYOUT_KEY, .help = "a cell for each N rows; or segment"},
    {"keys", 0, "SRC", REDUCERS, .action = SET_LAYOUT_KEY},
    {"group", 0, "SRC,...", REDUCERS, .action = SET_LAYOUT_KEY, .help = "a cell for each streak of keys; or key"},
    {"total", 0, NULL, CHOOSERS, .action = SET_TRUE, AT(request.total)},
    {"rollup", 0, "REGEX", CHOOSERS, .action = SET_TEXT, AT(choices.rollup),
     .help = "one cell for all; or for each match"},

    {"skip-nan", 0, NULL, COMPARERS | COUNTERS, .action = SET_TRUE, AT(request.skip_nan), .section = "Values",
     .help = "leave out NaNs", .shares_line = true},
    {"missing", 0, "V,...", COMPARERS | COUNTERS | ONLY_INFO, .action = SET_TEXT, AT(request.missing),
     .help = "take these for NaN"},
    {"where", 0, "COND", CHOOSERS, .action = ADD_WORD, AT(conditions), .help = "only where SRC, 'SRC>=2020' or '>0'"},
    {"weights", 0, "SRC", REDUCERS, .action = SET_TEXT, AT(choices.weights), .help = "weight sum, mean, var, std",
     .shares_line = true},
    {"abs", 0, NULL, CHOOSERS, .action = SET_TRUE, AT(request.absolute), .help = "take |x|"},
    {"ddof", 0, "N", FINISHERS, .action = SET_COUNT, AT(request.ddof), .most = INT64_MAX, .help = "var over n - N",
     .shares_line = true},
    {"method", 0, "linear|lower|higher", 1 << COMMAND_REDUCE, .action = SET_TEXT, AT(order.method),
     .help = "how pN interpolates"},
    {"check-finite", 0, NULL, FINISHERS, .action = SET_TRUE, AT(request.check_finite),
     .help = "exit 1 if a NaN or infinity took part"},

    {"with", 0, "SRC", REDUCERS, .action = SET_TEXT, AT(inputs.with), .section = "Two arrays"},
    {"gather", 0, "SRC", REDUCERS, .action = SET_TEXT, AT(inputs.gather), .help = "the y; pair x[i] with y[SRC[i]]"},
    {"atol", 0, "A", COMPARERS, .action = SET_TOLERANCE, AT(request.atol)},
    {"rtol", 0, "R", COMPARERS, .action = SET_TOLERANCE, AT(request.rtol)},
    {"bitwise", 0, NULL, COMPARERS, .action = SET_TRUE, AT(request.bitwise),
     .help = "equal is within A + R|y|; the same bits"},

    {"output", 'o', "FILE", ALL, .action = SET_TEXT, AT(output.path), .section = "Output"},
    {"to", 0, "FORM", ALL, .action = SET_FORM, .help = ".npy .npz .nc .csv .json .bin, + .gz"},
    {"out-dtype", 0, "f16|bf16|f32|f64", FINISHERS | ONLY_DIFF, .action = SET_FLOAT_TYPE, AT(request.out_dtype),
     .help = "round once, to this type"},
    {"with-name", 'H', NULL, ALL, .action = SET_TRUE, AT(output.with_name)},
    {"no-name", 0, NULL, ALL, .action = SET_TRUE, AT(output.no_name), .help = "name the arrays always; never"},
    {"header", 0, NULL, WRITERS, .action = SET_TRUE, AT(output.header)},
    {"index", 0, NULL, WRITERS, .action = SET_TRUE, AT(output.index)},
    {"hex", 0, NULL, WRITERS, .action = SET_TRUE, AT(output.hex), .help = "add headings; indices; floats as %a"},
    {"partial", 0, NULL, FINISHERS | COUNTERS, .action = SET_TRUE, AT(request.partial), .help = "a state for merge",
     .shares_line = true},
    {"shard", 0, "I/N|auto", CHOOSERS, .action = SET_TEXT, AT(shard), .help = "of part of the rows"},

    {"dtype", 0, "TYPE", READERS, .action = SET_LAYOUT_KEY,
     .section = "Input (NumPy, checkpoints, NetCDF, HDF5, Zarr and most text need none of these)"},
    {"shape", 0, "N,...", READERS, .action = SET_LAYOUT_KEY},
    {"order", 0, "C|F", READERS, .action = SET_LAYOUT_KEY},
    {"endian", 0, "little|big", READERS, .action = SET_LAYOUT_KEY},
    {"offset", 0, "N", READERS, .action = SET_LAYOUT_KEY},
    {"strides", 0, "N,...", READERS, .action = SET_LAYOUT_KEY},
    {"layout", 'l', "FILE", READERS, .action = LOAD_LAYOUT},
    {"from", 0, "FORMAT", READERS, .action = SET_FORMAT},
    {"compression", 0, "CODEC", READERS, .action = SET_COMPRESSION},
    {"no-decode", 0, NULL, READERS, .action = SET_TRUE, AT(inputs.no_decode)},

    {"separator", 0, "C", READERS, .action = SET_TEXT, AT(inputs.separator)},
    {"decimal", 0, "C", READERS, .action = SET_TEXT, AT(inputs.text.decimal)},
    {"skip-lines", 0, "N", READERS, .action = SET_COUNT, AT(inputs.skip_lines), .most = INT64_MAX},
    {"keep-empty-rows", 0, NULL, READERS, .action = SET_TRUE, AT(inputs.text.keep_empty_rows)},
    {"header-in", 0, NULL, READERS, .action = SET_LEAST, AT(inputs.header), .least = SR_YES},
    {"no-header-in", 0, NULL, READERS, .action = SET_LEAST, AT(inputs.header), .least = SR_NO},
    {"header-comment", 0, NULL, READERS, .action = SET_TRUE, AT(inputs.text.header_comment)},
    {"no-comments", 0, NULL, READERS, .action = SET_TRUE, AT(inputs.text.no_comments)},
    {"no-quotes", 0, NULL, READERS, .action = SET_TRUE, AT(inputs.text.no_quotes)},

    {"device", 0, "auto|cpu|gpu[:N]", ALL, .action = SET_TEXT, AT(device),
     .section = "Execution, which changes no result (the full story: man splitred)"},
    {"threads", 'j', "N", ALL, .action = SET_COUNT32, AT(threads), .least = 1, .most = MOST_THREADS},
    {"runs", 0, "N", ALL, .action = SET_COUNT32, AT(schedule.runs), .least = 1, .most = SR_MOST_RUNS},
    {"chunk", 0, "SIZE", ALL, .action = SET_SIZE, AT(schedule.chunk), .least = 4096, .most = INT64_MAX},
    {"memory", 0, "SIZE", ALL, .action = SET_SIZE, AT(memory), .least = 1, .most = INT64_MAX},
    {"repeat", 0, "N", ALL, .action = SET_COUNT32, AT(schedule.repeat), .least = 1, .most = MOST_REPEATS},
    {"profile", 0, "[=FILE]", ALL, .action = SET_PROFILE},
    {"progress", 0, NULL, ALL, .action = SET_TRUE, AT(progress)},
    {"quiet", 'q', NULL, ALL, .action = SET_TRUE, AT(quiet)},
    {"verbose", 'v', NULL, ALL, .action = SET_TRUE, AT(verbose)},
    {"help", 'h', NULL, ALL, .action = SET_TRUE, AT(help)},
    {"version", 0, NULL, ALL, .action = SET_TRUE, AT(version)},
};

const size_t flag_count = sizeof flags / sizeof *flags;
_Static_assert(sizeof flags / sizeof *flags <= MOST_FLAGS, "each option needs room");
