#include "commands.h"
#include "help.h"
#include "messages.h"
#include "parse.h"
#include "process.h"

static bool run(options *parsed, bool *non_finite, sr_error *error) {
    if (parsed->help)
        return print_help(error);
    if (parsed->version)
        return print_version(error);
    listen_to_library(parsed->quiet, parsed->verbose);
    return run_command(parsed, non_finite, error);
}

int main(int argc, char **argv) {
    static options parsed;
    sr_error error;
    bool non_finite = false;
    bool done =
        prepare_process(&error) && parse_options(&parsed, argc, argv, &error) && run(&parsed, &non_finite, &error);
    if (!done)
        print_message(error.message);
    free_options(&parsed);
    return (int)(!done ? error.status : non_finite ? SR_NON_FINITE : SR_OK);
}
