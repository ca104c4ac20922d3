#include "query/race.h"

#include <ctype.h>

#include "base/system.h"

/* In seconds. What a card must be able to save, to be worth starting; and once it is ready, to be worth trying. An H200
 * takes 0.1 s to start, 0.05 s to let the process end, and 0.05 to 0.1 s for each GiB that it decodes. */
static const double WORTH_STARTING = 0.25, WORTH_TRYING = 0.1;
/* The least time over which a pace is taken. The card gets a part of what the CPU has left, within bounds. */
static const double CPU_SAMPLE = 0.01, SMALL_COMMAND_SAMPLE = 0.06, DECODED_PIPE_SAMPLE = 0.2;
static const double CARD_SAMPLE_SHARE = 0.05, LEAST_CARD_SAMPLE = 0.06, MOST_CARD_SAMPLE = 0.5;
/* A pipe is no longer recorded once so much of the time is seen to be the host's. */
static const double HOPELESS_SHARE = 0.8;
/* A stream that does not tell its length is taken to be so many times what the CPU, or the card, has had of it. */
enum { CPU_OUTLOOK = 16, CARD_OUTLOOK = 2 };
/* A command with fewer bytes than the first loads no driver, however slow a busy machine makes it look. One with fewer
 * than the second is watched for longer: the first batches of a gzip file on 16 threads made it look 14 times too long.
 */
enum { LEAST_BYTES = 32 << 20, SMALL_COMMAND_BYTES = 512 << 20 };

static bool read_forced(sr_race *race, sr_error *error) {
    char *text = getenv("SPLITRED_HANDOVER"), *end = text;
    if (!text || !*text)
        return true;
    race->forced_start = isdigit((unsigned char)*text) ? strtoull(text, &end, 10) : 0;
    if (end[0] == ',' && end[1] >= '1' && end[1] <= '9')
        race->forced_end = strtoull(end + 1, &end, 10);
    return (race->forced_start && !*end) ||
           SR_FAIL(error, "SPLITRED_HANDOVER: '%s' is not N or N,M, which count batches from 1", text);
}

void sr_race_drop_card(sr_race *race, const char *why) {
    race->stage = SR_CPU_FINISHES;
    sr_replay_limit(race->replay, 0);
    sr_say(SR_DETAIL, "the CPU does the rest: %s", why);
}

static bool keep_recording(sr_race *race, uint64_t most_bytes) {
    bool is_whole = sr_replay_limit(race->replay, most_bytes);
    if (!is_whole)
        sr_race_drop_card(race, "too much of a pipe has gone by for a GPU to start over");
    return is_whole;
}

bool sr_race_begin(sr_race *race, const sr_placement *placement, const sr_catalog *catalog, double opening_seconds,
                   sr_error *error) {
    const uint64_t shards = placement->request->shards;
    *race = (sr_race){race->stage,
                      placement->replay,
                      sr_most_recorded(placement),
                      catalog,
                      shards,
                      opening_seconds - sr_replay_totals(placement->replay).seconds,
                      .workload = sr_workload_of(catalog, shards, false)};
    if (!read_forced(race, error))
        return false;
    if (race->workload.is_parsed && !race->forced_start)
        sr_race_drop_card(race, "a GPU would wait for the input to be parsed");
    if (race->stage != SR_CPU_FINISHES)
        keep_recording(race, race->most_recorded);
    return true;
}

static void take_reading(const sr_race *race, sr_lane *lane, const sr_profile *profile) {
    const double *phase = profile->phase;
    lane->last = (sr_reading){sr_seconds(), (double)profile->elements,
                              phase[SR_READ] + phase[SR_WRITE] + phase[SR_DECODE] * (1 - race->workload.decoded_share),
                              sr_replay_totals(race->replay).seconds};
    if (lane->batches++ == 0)
        lane->first = lane->last;
}

static double seconds_seen(const sr_lane *lane) {
    return lane->last.elements > lane->first.elements ? lane->last.seconds - lane->first.seconds : 0;
}

static double seconds_for(const sr_lane *lane, double elements) {
    return elements * seconds_seen(lane) / (lane->last.elements - lane->first.elements);
}

static double all_elements(const sr_race *race) {
    double told = race->workload.elements, cpu = race->cpu.last.elements, card = race->card.last.elements;
    return isfinite(told) && told >= fmax(cpu, card) ? told : fmax(CPU_OUTLOOK * cpu, CARD_OUTLOOK * card);
}

static double seconds_left(const sr_race *race, const sr_lane *lane) {
    return seconds_for(lane, all_elements(race) - lane->last.elements);
}

static double host_share(const sr_lane *cpu) {
    return fmax(cpu->last.host_seconds - cpu->first.host_seconds, cpu->last.pipe_seconds - cpu->first.pipe_seconds) /
           seconds_seen(cpu);
}

/* A card that took no time itself would still wait for the host's part of the whole command. */
static double most_saved(const sr_race *race) {
    double on_host = host_share(&race->cpu) * seconds_for(&race->cpu, all_elements(race));
    return seconds_left(race, &race->cpu) - race->opening_seconds - fmax(on_host, race->feeding_seconds);
}

/* A short sample must promise more. */
static bool promises_enough(const sr_race *race) {
    return most_saved(race) > WORTH_STARTING * (1 + CPU_SAMPLE / seconds_seen(&race->cpu));
}

static bool is_worth_starting(sr_race *race, const sr_profile *profile) {
    if (!race->is_measured && seconds_seen(&race->cpu) > 2 * CPU_SAMPLE) {
        race->workload = sr_workload_of(race->catalog, race->shards, true);
        race->is_measured = true;
    }
    double part = isfinite(race->workload.elements) ? race->cpu.last.elements / all_elements(race) : 1;
    double bytes = (double)profile->input_bytes / part;
    if (bytes < LEAST_BYTES || (bytes < SMALL_COMMAND_BYTES && seconds_seen(&race->cpu) < SMALL_COMMAND_SAMPLE) ||
        !promises_enough(race))
        return false;
    if (race->feeding_seconds == 0)
        race->feeding_seconds = sr_feeding_seconds(&race->workload);
    return promises_enough(race);
}

static void start_card(sr_race *race) {
    race->stage = SR_CARD_STARTING;
    sr_start_card();
}

static void watch_cpu(sr_race *race, const sr_profile *profile) {
    const double seen = seconds_seen(&race->cpu);
    if (seen < CPU_SAMPLE)
        return;
    if (race->cpu.last.pipe_seconds > race->cpu.first.pipe_seconds && host_share(&race->cpu) > HOPELESS_SHARE &&
        (race->workload.decoded_share == 0 || seen > DECODED_PIPE_SAMPLE)) {
        sr_race_drop_card(race, "a GPU would wait for the pipe");
    } else if (is_worth_starting(race, profile) && keep_recording(race, race->most_recorded)) {
        sr_say(SR_DETAIL, "starting the GPU in the background, as the CPU has about %.1f s to go",
               seconds_left(race, &race->cpu));
        start_card(race);
    }
}

/* From now on the recording must go on, since the CPU needs whatever the card reads. */
static sr_backend *take_card(sr_race *race) {
    sr_error error;
    sr_backend *card = keep_recording(race, UINT64_MAX) ? sr_take_card(&error) : NULL;
    if (card)
        race->stage = SR_CARD_AT_WORK;
    else if (race->stage != SR_CPU_FINISHES)
        sr_race_drop_card(race, error.message);
    return card;
}

sr_backend *sr_race_offers_card(sr_race *race, const sr_profile *profile) {
    if (race->stage == SR_CPU_FINISHES)
        return NULL;
    take_reading(race, &race->cpu, profile);
    if (race->forced_start) {
        if (race->cpu.batches < race->forced_start)
            return NULL;
        start_card(race);
        return take_card(race);
    }
    if (race->stage == SR_CPU_ALONE)
        watch_cpu(race, profile);
    bool is_ready = race->stage == SR_CARD_STARTING && !sr_card_is_starting();
    return is_ready && seconds_seen(&race->cpu) > 0 && most_saved(race) > WORTH_TRYING ? take_card(race) : NULL;
}

/* The card's first batch also loads kernels and pins memory, so its pace counts only from the second. */
bool sr_race_keeps_card(sr_race *race, const sr_profile *profile, sr_error *error) {
    sr_lane *card = &race->card;
    take_reading(race, card, profile);
    if (!race->is_card_warm && seconds_seen(card) > 0) {
        card->first = card->last;
        race->is_card_warm = true;
    }
    if (sr_replay_totals(race->replay).bytes > race->most_recorded)
        return SR_FAIL_DEVICE(error, "pipes are recorded for it only up to half of --memory");
    if (race->forced_start)
        return card->batches != race->forced_end || SR_FAIL_DEVICE(error, "SPLITRED_HANDOVER says so");
    double on_cpu = seconds_left(race, &race->cpu);
    double sample = fmax(LEAST_CARD_SAMPLE, fmin(CARD_SAMPLE_SHARE * on_cpu, MOST_CARD_SAMPLE));
    return seconds_seen(card) < sample || seconds_left(race, card) <= on_cpu ||
           SR_FAIL_DEVICE(error, "it needs about %.1f s more, and the GPU %.1f s", on_cpu, seconds_left(race, card));
}
