#include <unistd.h>

#include "commands.h"
#include "help.h"
#include "messages.h"
#include "parse.h"
#include "process.h"
#include "query/placement.h"

static bool run(options *parsed, bool *found, sr_error *error) {
    if (parsed->help)
        return parsed->short_help ? print_short_help(parsed->command, error) : print_help(parsed->command, error);
    if (parsed->version)
        return print_version(error);
    return run_command(parsed, found, error);
}

int main(int argc, char **argv) {
    static options parsed;
    sr_error error;
    bool found = false;
    bool done = prepare_process(&error) && parse_options(&parsed, argc, argv, &error) && run(&parsed, &found, &error);
    if (!done)
        print_message(error.message);
    free_options(&parsed);
    int status = (int)(!done ? error.status : found || parsed.thresholds.have_failed ? SR_FOUND : SR_OK);
    if (sr_card_is_starting())
        _exit(status);
    return status;
}
