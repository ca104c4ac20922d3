#include "progress.h"

#include <unistd.h>

#include "base/system.h"
#include "messages.h"

static const double UNASKED_DELAY = 1, TERMINAL_PAUSE = 0.2, LOG_PAUSE = 1, LONGEST_GUESS = 1e8;

/* Of what the engine counts: the elements of arrays and of their operands. A vector that many arrays share is counted
 * for each, though it is read once, so this is an estimate. */
static double expected_bytes(const sr_catalog *catalog) {
    double bytes = 0;
    for (sr_item *item = catalog->items; item < catalog->items + catalog->count; item++) {
        if (sr_shape_unknown_axis(&item->array->shape) >= 0)
            return 0;
        bytes += (double)sr_shape_elements(&item->array->shape) * sr_dtype_size(item->array->dtype);
        for (size_t slot = 0; slot < sr_item_slots(item); slot++) {
            const sr_array *operand = *sr_item_slot(item, slot);
            if (operand && sr_shape_unknown_axis(&operand->shape) < 0)
                bytes += (double)sr_shape_elements(&operand->shape) * sr_dtype_size(operand->dtype);
        }
    }
    return bytes;
}

static void spell(const progress *meter, bool ended, char *line, size_t size) {
    double done = (double)meter->done, seconds = sr_seconds() - meter->start, rate = seconds > 0 ? done / seconds : 0;
    bool knows_rest = !ended && done > 0 && done <= meter->expected;
    long time = (long)fmin(LONGEST_GUESS, knows_rest ? ceil((meter->expected - done) / rate) : seconds);
    if (knows_rest)
        snprintf(line, size, "%.0f%%, %s of %s at %s/s, %ld:%02ld left", floor(100 * done / meter->expected),
                 amount_of(done).text, amount_of(meter->expected).text, amount_of(rate).text, time / 60, time % 60);
    else
        snprintf(line, size, "%s%s at %s/s in %ld:%02ld", ended ? "100%, " : "", amount_of(done).text,
                 amount_of(rate).text, time / 60, time % 60);
}

/* A job in the background does not draw over what its user is typing. */
void advance_progress(progress *meter, uint64_t bytes) {
    double now = sr_seconds();
    char line[192];
    meter->done = bytes;
    if (now < meter->due || (!meter->asked && tcgetpgrp(STDERR_FILENO) > 0 && tcgetpgrp(STDERR_FILENO) != getpgrp()))
        return;
    meter->due = now + (meter->on_terminal ? TERMINAL_PAUSE : LOG_PAUSE);
    spell(meter, false, line, sizeof line);
    (meter->on_terminal ? show_status : print_message)(line);
}

void start_progress(progress *meter, const options *parsed, const sr_catalog *catalog) {
    double now = sr_seconds();
    *meter =
        (progress){.asked = parsed->progress, .on_terminal = isatty(STDERR_FILENO), .start = now, .due = SR_INFINITY};
    if (!meter->asked && (!meter->on_terminal || parsed->quiet))
        return;
    meter->due = meter->asked ? now : now + UNASKED_DELAY;
    meter->expected = expected_bytes(catalog) / (double)sr_max(1, parsed->request.shards);
}

void end_progress(const progress *meter, bool succeeded) {
    char line[192];
    hide_status();
    if (meter->asked && succeeded) {
        spell(meter, true, line, sizeof line);
        print_message(line);
    }
}
