#include "commands.h"

#include "base/system.h"
#include "counts_and_hist.h"
#include "data/catalog/passed_over.h"
#include "data/io/file_source.h"
#include "data/io/threads.h"
#include "describe.h"
#include "diff.h"
#include "equal_pairs.h"
#include "info.h"
#include "merge.h"
#include "messages.h"
#include "overwrite.h"
#include "plan.h"
#include "profile.h"
#include "progress.h"
#include "query/filters.h"
#include "query/race.h"
#include "query/state/writer.h"
#include "shard.h"

/* All that one try at a command holds. What it does not need stays NULL. */
typedef struct work {
    options *given;
    sr_error *error;
    double start;
    sr_race *race;
    struct work *rival; /* room for the card's try, while this one is paused; NULL in that one */
    options parsed;     /* a copy of those given, which its sink may change */
    sr_catalog catalog;
    sr_backend *device;
    sr_sink *sink;
    sr_file *listing, *trace;
    sr_outcome outcome;
    bool differs, is_second_try, is_overtaken;
    progress meter;
} work;

static bool perform(work *self);

static void release(work *self) {
    if (self->sink)
        self->sink->close(self->sink);
    sr_catalog_free(&self->catalog); /* its streams may be using the device */
    if (self->device)
        self->device->close(self->device);
    sr_file_close(self->listing);
    sr_profile_free(&self->outcome.profile);
}

static void describe_inputs(const sr_catalog *catalog) {
    for (const sr_item *item = catalog->items; item < catalog->items + catalog->count; item++) {
        const sr_array *array = item->array;
        sr_say(SR_DETAIL, "%s: %s, shape (%s)%s%s", array->title, sr_array_type_name(array),
               sr_shape_spell(&array->shape).text, array->fortran ? ", Fortran order" : "",
               array->big_endian ? ", big-endian" : "");
    }
}

static bool open_inputs(work *self) {
    const options *parsed = &self->parsed;
    self->catalog.choices = parsed->choices;
    listen_to_library(parsed->quiet, parsed->verbose);
    if (!sr_catalog_open(&self->catalog, &parsed->inputs, self->error) ||
        !check_overwriting(parsed, &self->catalog, self->error) ||
        (!parsed->inputs.listing && !sr_missing_check_use(parsed->request.missing, &self->catalog, self->error)))
        return false;
    if (parsed->command == COMMAND_RLE && self->catalog.count > 1)
        return SR_FAIL(self->error,
                       "rle takes one array, but there are %zu (%s, %s%s); pick one as FILE:NAME or with --select",
                       self->catalog.count, self->catalog.items[0].name, self->catalog.items[1].name,
                       self->catalog.count > 2 ? ", ..." : "");
    if (parsed->verbose && !self->is_second_try)
        describe_inputs(&self->catalog);
    return true;
}

static sr_placement placement_of(const options *parsed) {
    return (sr_placement){parsed->device, &parsed->request, &parsed->schedule, parsed->profile, parsed->inputs.replay};
}

static bool start_device(work *self) {
    const options *parsed = &self->parsed;
    sr_placement placement = placement_of(parsed);
    if (!self->device && !(self->device = sr_open_device(&placement, self->error)))
        return false;
    sr_prepare_device(&placement, &self->catalog, self->device);
    self->outcome.profile.phase[SR_STARTUP] = sr_seconds() - self->start;
    if (parsed->verbose) {
        sr_say(SR_DETAIL, "device: %s (%s)", self->device->is_gpu ? "gpu" : "cpu", self->device->name);
        sr_say(SR_DETAIL, "CPU threads: %u (%s); memory: up to %s (%s)", sr_threads(),
               parsed->threads ? "as asked" : "all that this process may use",
               amount_of((double)parsed->schedule.memory).text,
               parsed->memory ? "as asked" : "half of what it may use");
    }
    return true;
}

static bool open_sink(work *self) {
    options *parsed = &self->parsed;
    parsed->output.tables = parsed->choices.rollup  ? self->catalog.totals
                            : parsed->request.total ? 1
                                                    : self->catalog.count;
    parsed->output.name_bytes = 0;
    for (size_t i = 0; !parsed->request.total && i < self->catalog.count; i++)
        parsed->output.name_bytes += sr_name_room(self->catalog.items[i].name);
    if (parsed->command == COMMAND_COUNTS || parsed->command == COMMAND_HIST)
        self->sink = open_summary_sink(&parsed->order, parsed, &self->catalog, self->error);
    else if (parsed->request.partial)
        self->sink = sr_state_open(&parsed->request, &self->catalog, &parsed->output, self->error);
    else
        self->sink = sr_output_open(&parsed->output, self->error);
    return self->sink != NULL;
}

/* Whatever stops the card, the CPU goes on, and so is the only judge of the input. */
static bool finishes_on_card(work *self, sr_backend *card) {
    work *rival = self->rival;
    sr_say(SR_DETAIL, "trying the GPU, which is ready after %.3f s", sr_seconds() - self->start);
    *rival = (work){self->given, self->error, self->start, self->race, .device = card, .is_second_try = true};
    sr_rerun_output();
    if (perform(rival))
        return true;
    release(rival);
    sr_race_drop_card(self->race, self->error->message);
    return false;
}

static bool between_batches(void *context, sr_error *error) {
    work *self = context;
    const sr_profile *profile = &self->outcome.profile;
    advance_progress(&self->meter, profile->input_bytes);
    if (!self->race)
        return true;
    if (!self->rival)
        return sr_race_keeps_card(self->race, profile, error);
    sr_backend *card = sr_race_offers_card(self->race, profile);
    self->is_overtaken = card && finishes_on_card(self, card);
    return !self->is_overtaken || SR_FAIL(error, "the GPU has finished");
}

static bool reduce(work *self) {
    options *parsed = &self->parsed;
    sr_placement placement = placement_of(parsed);
    sr_schedule schedule = parsed->schedule;
    schedule.on_progress = between_batches;
    schedule.context = self;
    schedule.is_on_trial = self->race && !self->rival;
    if (!start_device(self) ||
        (self->race && self->rival &&
         !sr_race_begin(self->race, &placement, &self->catalog, sr_seconds() - self->start, self->error)))
        return false;
    start_progress(&self->meter, parsed, &self->catalog);
    bool done = sr_reduce(&parsed->order, &parsed->request, &self->catalog, &schedule, self->device, self->sink,
                          &self->outcome, self->error);
    end_progress(&self->meter, done);
    if (done)
        sr_catalog_say_absent(&self->catalog);
    return done;
}

/* Whoever asks for a GPU or for timings gets every pair reduced. */
static bool can_skip_equal_pairs(const options *parsed) {
    sr_placement placement = placement_of(parsed);
    return !needs_equal_pairs(parsed) && !parsed->profile && !parsed->schedule.repeat && !sr_names_gpu(&placement);
}

static bool diff(work *self) {
    sr_catalog *catalog = &self->catalog;
    if (!open_inputs(self) || !(self->sink = open_diff_sink(&self->parsed, catalog, &self->differs, self->error)))
        return false;
    for (size_t i = 0; !self->is_second_try && i < catalog->diff.unlike.count; i++)
        print_message(catalog->diff.unlike.at[i]);
    self->differs = catalog->diff.unlike.count > 0;
    return (!can_skip_equal_pairs(&self->parsed) || drop_equal_pairs(catalog, self->error)) && reduce(self);
}

static bool describe(work *self) {
    return open_inputs(self) && (self->sink = open_describe_sink(&self->parsed, &self->catalog, self->error)) &&
           reduce(self) && sketch_arrays(self->sink, self->device, self->error);
}

static bool list(work *self) {
    const options *parsed = &self->parsed;
    self->listing = sr_output_file(parsed->output.path, false, self->error);
    if (!self->listing || !open_inputs(self))
        return false;
    if (parsed->command == COMMAND_INFO)
        return list_arrays(parsed, &self->catalog, self->listing, self->error);
    return start_device(self) &&
           list_runs(parsed, &self->catalog, self->device, self->listing, &self->outcome, self->error);
}

static void mention_unkept(const options *parsed) {
    const char *unkept[] = {parsed->output.header ? "--header" : NULL, parsed->output.index ? "--index" : NULL,
                            parsed->output.hex ? "--hex" : NULL, parsed->output.coords ? "--coords" : NULL};
    for (size_t i = 0; parsed->request.partial && i < sizeof unkept / sizeof *unkept; i++)
        if (unkept[i])
            sr_say(SR_NOTICE, "%s: a state does not keep this; give it to the last merge", unkept[i]);
}

static bool perform(work *self) {
    self->parsed = *self->given;
    mention_unkept(&self->parsed);
    switch (self->parsed.command) {
    case COMMAND_MERGE:
        return run_merge(&self->parsed, &self->outcome.non_finite, self->error);
    case COMMAND_INFO:
    case COMMAND_PLAN:
        return list(self);
    case COMMAND_DESCRIBE:
        return describe(self);
    case COMMAND_DIFF:
        return diff(self);
    default:
        return open_inputs(self) && open_sink(self) && reduce(self);
    }
}

static bool open_trace(work *self) {
    const char *path = self->given->profile_path;
    self->trace = path ? sr_output_file(path, false, self->error) : NULL;
    return !path || self->trace;
}

/* The trace is written out before the results take their place, so that a failure to write it costs no old output. */
static bool conclude(work *self) {
    timings measured = {&self->outcome.profile, self->device, sr_seconds() - self->start};
    if (!sr_check_files(&self->catalog.store.sources, self->error) ||
        (self->trace && !write_trace(&measured, self->trace, self->error)) ||
        (self->sink && !self->sink->finish(self->sink, self->error)) ||
        (self->listing && !sr_file_commit(self->listing, self->error)))
        return false;
    if (self->outcome.with_nan)
        sr_say(SR_NOTICE, "%s: a NaN makes a result nan; --skip-nan leaves NaNs out", self->outcome.with_nan);
    if (self->parsed.profile && !self->trace)
        print_summary(&measured);
    return !self->trace || sr_file_commit(self->trace, self->error);
}

/* The results stand, but a check cannot vouch for what it has not seen. */
static bool check_coverage(const work *self) {
    const sr_array *unread = self->catalog.unreadable;
    bool is_diff = self->parsed.command == COMMAND_DIFF;
    return !unread || !(is_diff || self->parsed.request.check_finite) ||
           SR_FAIL(self->error, "%s: %s had to pass over it: %s; to leave it out, give --exclude", unread->title,
                   is_diff ? "diff" : "--check-finite", sr_why_unreadable(unread));
}

static bool can_try_again(const work *self) {
    sr_replay *replay = self->parsed.inputs.replay;
    return self->error->status == SR_BAD_DEVICE && self->device && self->device->is_gpu && !self->listing && replay &&
           sr_replay_limit(replay, 0);
}

static void start_again(work *self, const char *how) {
    sr_say(SR_DETAIL, "starting again %s: %s", how, self->error->message);
    if (self->sink)
        sr_rerun_output();
    release(self);
    *self = (work){self->given, self->error, self->start, self->race, self->rival, .trace = self->trace};
}

/* A card that was taken for timing may fail at any point. The CPU gives the same bytes, so it starts from the
 * beginning.
 */
static bool perform_with_fallback(work *self) {
    if (perform(self))
        return true;
    if (self->is_overtaken)
        return sr_check_files(&self->catalog.store.sources, self->error);
    if (!can_try_again(self))
        return false;
    start_again(self, "on the CPU");
    self->is_second_try = true;
    self->given->device = "cpu";
    return perform(self);
}

static bool has_read_pipes(const sr_store *store) {
    for (size_t i = 0; i < store->sources.count; i++)
        if (store->sources.at[i]->once)
            return true;
    return false;
}

/* Without the metadata there may be other arrays, so the notices are given again. */
static bool perform_despite_claims(work *self) {
    if (perform_with_fallback(self))
        return true;
    if (!self->catalog.store.was_misled || self->listing || has_read_pipes(&self->catalog.store) ||
        sr_output_has_begun())
        return false;
    start_again(self, "without a table's metadata");
    self->given->inputs.tables.doubts_claims = true;
    return perform_with_fallback(self);
}

bool run_command(options *parsed, bool *found, sr_error *error) {
    work rival = {0}, self = {parsed, error, sr_seconds(), .rival = &rival};
    sr_replay replay = {0};
    sr_race race = {0};
    sr_set_threads(parsed->threads ? parsed->threads : sr_usable_threads());
    parsed->schedule.memory = parsed->inputs.memory = parsed->memory ? parsed->memory : sr_usable_memory() / 2;
    sr_placement placement = placement_of(parsed);
    placement.replay = parsed->inputs.replay = sr_prepare_devices(&placement, &replay) ? &replay : NULL;
    self.race = sr_is_race(&placement) ? &race : NULL;
    bool done = resolve_shard(parsed, error) && open_trace(&self) && perform_despite_claims(&self);
    work *winner = self.is_overtaken ? &rival : &self;
    done = done && conclude(winner) && check_coverage(winner);
    if (!done && error->status == SR_BAD_DEVICE)
        sr_advise_on_device(error);
    *found = winner->outcome.non_finite || winner->catalog.non_finite || winner->differs;
    if (self.is_overtaken)
        release(&rival);
    release(&self);
    sr_file_close(self.trace);
    sr_replay_free(&replay);
    parsed->inputs.replay = NULL;
    return done;
}
