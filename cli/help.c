#include "help.h"

#include <cjson/cJSON.h>
#include <zlib.h>
#if SR_HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif
#if SR_HAVE_ZSTD
#include <zstd.h>
#endif

#include "core/cuda/gpu.h"
#include "flags.h"

enum { LINE_WIDTH = 80, HELP_COLUMN = 24, EVERY_COMMAND = (1 << COMMANDS) - 1 };

static const char opening[] = "Examples:\n"
                              "  seq 100 | splitred sum,mean\n"
                              "  splitred describe birds.csv\n"
                              "  splitred nans,absmax,norm model.safetensors\n"
                              "  splitred mean,std era5.nc:t2m --axis time -o climate.nc\n"
                              "  splitred mean,std dump.bin.gz --dtype f32 --shape -1,6 --axis 0 -o stats.npz\n"
                              "  splitred count,mean birds.csv --group :species --select mass --skip-nan\n"
                              "Usage: splitred OP[,OP...] [OPTION]... [INPUT]...  exact results, rounded once\n";

static const char about_inputs[] = "\nAn INPUT is a file, or FILE:NAME for one array or column of it. With no INPUT,\n"
                                   "standard input is read. The format is found from the content: text and CSV,\n"
                                   "NumPy, safetensors, PyTorch, GGUF, NetCDF, HDF5 or Zarr, also in gzip or zstd.\n"
                                   "A SRC is a further array: FILE, FILE:NAME, or :NAME in the same input.\n";

static const struct {
    const char *summary, *inputs, *examples, *description;
} pages[COMMANDS] = {
    [COMMAND_DESCRIBE] = {"a first look", "[INPUT]...",
                          "  splitred describe birds.csv\n"
                          "  splitred model.safetensors --to json\n",
                          "Gives each array's name, dtype, shape, count, nans, min, max, mean and std, with\n"
                          "NaNs left out, and on a terminal its histogram. splitred FILE does the same.\n"},
    [COMMAND_RLE] = {"list streaks", "[INPUT]", "  printf '%s\\n' 7 7 7 2 5 5 | splitred rle --min-length 2\n",
                     "Gives the value, start and length of each streak of equal elements in one array.\n"},
    [COMMAND_COUNTS] = {"count each value", "[INPUT]...",
                        "  splitred counts birds.csv:species\n"
                        "  splitred counts model.safetensors --total\n",
                        "Lists each different value in order, with its count. A column of text is counted\n"
                        "if it is picked by its name or number.\n"},
    [COMMAND_HIST] = {"count by bins", "[INPUT]...",
                      "  seq 1000 | splitred hist\n"
                      "  splitred hist model.safetensors --total --abs --edges 0,0.01,0.1,1,inf\n",
                      "Gives low, high and count for each bin, with bars on a terminal. A bin includes\n"
                      "its low edge, and only the last bin includes its high one.\n"},
    [COMMAND_DIFF] = {"compare files", "INPUT REFERENCE", "  splitred diff run1.npz run2.npz --rtol 1e-6\n",
                      "Pairs each array x with the reference's y of that name. If they differ, it gives\n"
                      "  count, differ     how many elements there are, and how many differ\n"
                      "  maxdiff, argdiff  the largest |x - y|, and its flat index\n"
                      "  ulps              the largest difference, in units in the last place\n"
                      "  reldist           the norm of x - y, divided by the norm of y\n"
                      "The status is 0 if nothing differs, 1 if something does, and 2 for trouble.\n"},
    [COMMAND_MERGE] = {"join states", "STATE...",
                       "  splitred mean,std big.npy --shard 0/2 --partial -o 0.state\n"
                       "  splitred mean,std big.npy --shard 1/2 --partial -o 1.state\n"
                       "  splitred merge 0.state 1.state\n",
                       "Joins the files that --partial wrote. The results are those of a single command.\n"},
    [COMMAND_INFO] = {"list the arrays", "[INPUT]...",
                      "  splitred info era5.nc\n"
                      "  splitred info model.safetensors --select 'layers.0.*' --to json\n",
                      "Gives each array's name, dtype and shape, and the names of its axes if any.\n"},
    [COMMAND_PLAN] = {"show how the work is shared", "[INPUT]...",
                      "  splitred plan --dtype f32 --shape 3,1000000 --axis 1 --runs 4\n",
                      "Gives a line for each run, one worker's share of the work, and reduces nothing.\n"},
};

static void print_ops(void) {
    int column = printf("Ops:");
    for (const sr_op *op = sr_ops; op < sr_ops + sr_op_count; op++) {
        if (column + 1 + (int)strlen(op->name) >= LINE_WIDTH)
            column = printf("\n    ") - 1;
        column += printf(" %s", op->name);
    }
    puts(" median pN distinct");
}

static void print_commands(void) {
    enum { ACROSS = 3, FIRST_NAME_WIDTH = 8, NAME_WIDTH = 6, SUMMARY_WIDTH = 15 };
    puts("Commands, in place of ops; splitred COMMAND --help tells more:");
    for (command other = FIRST_NAMED_COMMAND; other < COMMANDS; other++) {
        bool ends_line = other % ACROSS == 0 || other + 1 == COMMANDS;
        printf("  %-*s %-*s%s", other % ACROSS == 1 ? FIRST_NAME_WIDTH : NAME_WIDTH, command_names[other],
               ends_line ? 0 : SUMMARY_WIDTH, pages[other].summary, ends_line ? "\n" : "");
    }
}

static void print_opening(command asked) {
    if (asked == COMMAND_REDUCE) {
        fputs(opening, stdout);
        print_ops();
        print_commands();
    } else {
        printf("Examples:\n%sUsage: splitred %s [OPTION]... %s\n%s", pages[asked].examples, command_names[asked],
               pages[asked].inputs, pages[asked].description);
    }
}

/* The help goes below an option that leaves it no room. */
static void print_option(const flag *option) {
    int column = option->letter ? printf("  -%c, --%s", option->letter, option->name) : printf("  --%s", option->name);
    if (option->value)
        column += printf("%s%s", option->action == SET_PROFILE ? "" : " ", option->value);
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - column, "", option->help);
}

/* Those that one of `commands` takes, each section under its heading. */
static void print_options(unsigned commands) {
    const char *heading = NULL;
    for (const flag *option = flags; option < flags + flag_count; option++) {
        heading = option->section ? option->section : heading;
        if (!(option->commands & commands))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        print_option(option);
    }
}

static bool flush_standard_output(sr_error *error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) || SR_FAIL_ERRNO(error, "standard output");
}

bool print_help(command asked, sr_error *error) {
    print_opening(asked);
    if (asked != COMMAND_MERGE)
        fputs(about_inputs, stdout);
    print_options(asked == COMMAND_REDUCE ? EVERY_COMMAND : 1U << asked);
    puts("\nman splitred-guide teaches by example, and man splitred has all the rules.");
    return flush_standard_output(error);
}

bool print_short_help(command asked, sr_error *error) {
    print_opening(asked);
    puts("Common options (--help lists all; man splitred-guide teaches by example):");
    for (const flag *option = flags; option < flags + flag_count; option++)
        if (option->commands & option->in_short_help & 1U << asked)
            print_option(option);
    return flush_standard_output(error);
}

bool print_version(sr_error *error) {
    const char *architectures = sr_gpu_architectures();
    puts("splitred " SR_VERSION);
    if (architectures)
        printf("backends: cpu, gpu (CUDA, for %s)\n", architectures);
    else
        puts("backends: cpu (built without CUDA)");
    printf("libraries: cJSON %s, zlib %s", cJSON_Version(), zlibVersion());
#if SR_HAVE_LIBDEFLATE
    fputs(", libdeflate " LIBDEFLATE_VERSION_STRING, stdout);
#endif
#if SR_HAVE_ZSTD
    printf(", zstd %s", ZSTD_versionString());
#endif
    printf("%s%s", SR_HAVE_SNAPPY ? ", snappy" : "", SR_HAVE_LZ4 ? ", LZ4" : "");
    putchar('\n');
    return flush_standard_output(error);
}
