#include "help.h"

#include <cjson/cJSON.h>
#include <zlib.h>
#if SR_HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif
#if SR_HAVE_ZSTD
#include <zstd.h>
#endif

#include "backend/cuda/gpu.h"
#include "flags.h"

enum { LINE_WIDTH = 80, HELP_COLUMN = 41, EVERY_COMMAND = (1 << COMMANDS) - 1 };

static const char opening[] = "Examples:\n"
                              "  seq 100 | splitred sum,mean\n"
                              "  splitred nans,absmax,norm model.safetensors\n"
                              "  splitred mean,std era5.nc:t2m --axis time -o climate.nc\n"
                              "  splitred mean,std dump.bin.gz --dtype f32 --shape -1,6 --axis 0 -o stats.npz\n"
                              "  splitred count,mean birds.csv --group :species --select mass --skip-nan\n"
                              "Usage: splitred OP[,OP...] [OPTION]... [INPUT]...  exact results, rounded once\n";

static const struct {
    const char *summary, *inputs, *examples, *description;
} pages[COMMANDS] = {
    [COMMAND_RLE] = {"list streaks", "[INPUT]", "  printf '%s\\n' 7 7 7 2 5 5 | splitred rle --min-length 2\n",
                     "Gives the value, start and length of each streak of equal elements in one array.\n"},
    [COMMAND_COUNTS] = {"count each value", "[INPUT]...",
                        "  splitred counts birds.csv:species\n"
                        "  splitred counts model.safetensors --total\n",
                        "Gives each different value, rising, and its count. A column of text is counted\n"
                        "if it is picked by its name or number.\n"},
    [COMMAND_HIST] = {"count by bins", "[INPUT]...",
                      "  seq 1000 | splitred hist\n"
                      "  splitred hist model.safetensors --total --abs --edges 0,0.01,0.1,1,inf\n",
                      "Gives low, high and count for each bin, with bars on a terminal. A bin holds its\n"
                      "low edge, and only the last holds its high one.\n"},
    [COMMAND_DIFF] = {"compare files", "INPUT REFERENCE", "  splitred diff run1.npz run2.npz --rtol 1e-6\n",
                      "Pairs the arrays by name, and gives for each pair that differs:\n"
                      "  count, differ     how many elements there are, and how many differ\n"
                      "  maxdiff, argdiff  the largest |x - y|, and its flat index\n"
                      "  ulps, reldist     the most steps of the dtype; the norm of x - y over y's\n"
                      "The status is 0 if nothing differs, 1 if something does, and 2 for trouble.\n"},
    [COMMAND_MERGE] = {"join states", "STATE...",
                       "  splitred mean,std big.npy --shard 0/2 --partial -o 0.state\n"
                       "  splitred mean,std big.npy --shard 1/2 --partial -o 1.state\n"
                       "  splitred merge 0.state 1.state\n",
                       "Joins what --partial wrote, to the very results that one command would give.\n"},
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
    enum { ACROSS = 3, SUMMARY_WIDTH = 17 };
    puts("Commands, in place of ops; splitred COMMAND --help tells more:");
    for (command other = COMMAND_RLE; other < COMMANDS; other++) {
        bool ends_line = other % ACROSS == 0 || other + 1 == COMMANDS;
        printf("  %-6s %-*s%s", command_names[other], ends_line ? 0 : SUMMARY_WIDTH, pages[other].summary,
               ends_line ? "\n" : "");
    }
}

/* Starts a new line if this one has no room for the option. Gives the column after it. */
static int print_usage(const flag *option, int column) {
    char usage[LINE_WIDTH], letter[] = {'-', option->letter, '|', '\0'};
    const char *value = option->value ? option->value : "";
    int width = snprintf(usage, sizeof usage, "%s--%s%s%s", option->letter ? letter : "", option->name,
                         *value && option->action != SET_PROFILE ? " " : "", value);
    if (column + width + 3 > LINE_WIDTH) {
        puts(",");
        column = 0;
    }
    return column + printf("%s%s", column ? ", " : "  ", usage);
}

static bool flush_standard_output(sr_error *error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) || SR_FAIL_ERRNO(error, "standard output");
}

/* The options from `first` up to `end` share a line. Only those that one of `commands` takes are shown. */
static void print_line(const flag *first, const flag *end, unsigned commands, bool has_help) {
    int column = 0;
    for (const flag *option = first; option < end; option++)
        column = option->commands & commands ? print_usage(option, column) : column;
    int gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
    for (const flag *option = first; has_help && option < end; option++)
        if (option->commands & commands && option->help) {
            printf("%*s%s", gap, gap ? "" : "; ", option->help);
            gap = 0;
        }
    if (column)
        putchar('\n');
}

static void print_section(const flag *first, const flag *end, unsigned commands) {
    unsigned takers = 0;
    for (const flag *option = first; option < end; option++)
        takers |= option->commands;
    if (first->section && takers & commands)
        printf("%s:\n", first->section);
    bool has_help = first->section || commands != EVERY_COMMAND;
    for (const flag *option = first; option < end; option++)
        if (option + 1 == end || (has_help && option->help && !option->shares_line)) {
            print_line(first, option + 1, commands, has_help);
            first = option + 1;
        }
}

static void print_options(unsigned commands) {
    for (const flag *first = flags, *next = flags + 1; next <= flags + flag_count; next++)
        if (next == flags + flag_count || next->section) {
            print_section(first, next, commands);
            first = next;
        }
}

bool print_help(command asked, sr_error *error) {
    if (asked == COMMAND_REDUCE) {
        fputs(opening, stdout);
        print_ops();
        print_commands();
    } else {
        printf("Examples:\n%sUsage: splitred %s [OPTION]... %s\n%s", pages[asked].examples, command_names[asked],
               pages[asked].inputs, pages[asked].description);
    }
    print_options(asked == COMMAND_REDUCE ? EVERY_COMMAND : 1U << asked);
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
    putchar('\n');
    return flush_standard_output(error);
}
