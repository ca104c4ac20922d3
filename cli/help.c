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

enum { LINE_WIDTH = 80, HELP_COLUMN = 41 };

static const char opening[] = "Examples:\n"
                              "  seq 100 | splitred sum,mean\n"
                              "  splitred nans,absmax,norm model.safetensors\n"
                              "  splitred diff run1.npz run2.npz --rtol 1e-6\n"
                              "  splitred mean,std era5.nc:t2m --axis time -o climate.nc\n"
                              "  splitred mean,std dump.bin.gz --dtype f32 --shape -1,6 --axis 0 -o stats.npz\n"
                              "  splitred count,mean birds.csv --group :species --select mass --skip-nan\n"
                              "Usage: splitred OP[,OP...] [OPTION]... [INPUT]...  exact results, rounded once\n"
                              "       splitred diff|hist|counts|info|merge|rle|plan [OPTION]... [INPUT]...\n";

static void print_ops(void) {
    int column = printf("Ops:");
    for (const sr_op *op = sr_ops; op < sr_ops + sr_op_count; op++) {
        if (column + 1 + (int)strlen(op->name) >= LINE_WIDTH)
            column = printf("\n    ") - 1;
        column += printf(" %s", op->name);
    }
    puts(" median pN distinct");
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

bool print_help(sr_error *error) {
    int column = 0;
    fputs(opening, stdout);
    print_ops();
    for (const flag *option = flags; option < flags + flag_count; option++) {
        if (option->section)
            printf("%s:\n", option->section);
        column = print_usage(option, column);
        if (option->help)
            printf("%*s %s", column < HELP_COLUMN - 1 ? HELP_COLUMN - 1 - column : 0, "", option->help);
        if (option->help || option + 1 == flags + flag_count || option[1].section) {
            putchar('\n');
            column = 0;
        }
    }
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
