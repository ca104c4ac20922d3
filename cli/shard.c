#include "shard.h"

#include <inttypes.h>
#include <limits.h>

#define ARRAY_ADVICE "for a shard a task, use --array=0-LAST and --shard $SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"

/* In order of precedence: under mpirun in a Slurm job, Slurm's variables describe the launcher and not the rank. */
static const struct {
    const char *rank, *size;
} schedulers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
};

/* Reads digits that end at the character `stop`, and gives the place after that, or NULL. */
static const char *read_number(const char *text, char stop, uint32_t *number) {
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    *number = (uint32_t)value;
    return *text >= '0' && *text <= '9' && *end == stop && value <= UINT32_MAX ? end + 1 : NULL;
}

/* Slurm gives a batch script the rank 0, and only srun starts a step with other ranks. */
static void check_slurm(const sr_request *request) {
    const char *step = getenv("SLURM_STEP_ID") ? getenv("SLURM_STEP_ID") : getenv("SLURM_STEPID");
    uint32_t number; /* the largest ones stand for the batch script and for salloc's shell */
    bool in_step = request->shard || (step && read_number(step, '\0', &number) && number < INT32_MAX);
    if (getenv("SLURM_ARRAY_TASK_ID"))
        sr_say(SR_NOTICE,
               "--shard auto: this is shard %" PRIu32 "/%" PRIu32 " in every task of the job array; " ARRAY_ADVICE,
               request->shard, request->shards);
    else if (getenv("SLURM_JOB_ID") && !in_step)
        sr_say(SR_NOTICE,
               "--shard auto: outside srun, a batch script is only shard %" PRIu32 "/%" PRIu32
               "; start splitred with srun",
               request->shard, request->shards);
}

static bool ask_scheduler(sr_request *request, sr_error *error) {
    for (size_t i = 0; i < sizeof schedulers / sizeof *schedulers; i++) {
        const char *rank = getenv(schedulers[i].rank), *size = getenv(schedulers[i].size);
        if (!rank)
            continue;
        if (!size)
            return SR_FAIL(error, "--shard auto: %s is set, but %s is not; %s", schedulers[i].rank, schedulers[i].size,
                           getenv("SLURM_ARRAY_TASK_ID") ? ARRAY_ADVICE
                                                         : "run under mpirun or srun, or give --shard I/N");
        if (!read_number(rank, '\0', &request->shard) || !read_number(size, '\0', &request->shards) ||
            request->shard >= request->shards)
            return SR_FAIL(error, "--shard auto: %s=%s and %s=%s name no shard; give --shard I/N", schedulers[i].rank,
                           rank, schedulers[i].size, size);
        sr_say(SR_DETAIL, "shard %s/%s, from %s and %s", rank, size, schedulers[i].rank, schedulers[i].size);
        if (strcmp(schedulers[i].rank, "SLURM_PROCID") == 0)
            check_slurm(request);
        return true;
    }
    return SR_FAIL(error, "--shard auto: none of OMPI_COMM_WORLD_RANK, PMI_RANK and SLURM_PROCID is set; run under "
                          "mpirun or srun, or give --shard I/N");
}

static bool parse_shard(sr_request *request, const char *text, sr_error *error) {
    if (strcmp(text, "auto") == 0)
        return ask_scheduler(request, error);
    const char *count = read_number(text, '/', &request->shard);
    return (count && read_number(count, '\0', &request->shards) && request->shard < request->shards) ||
           SR_FAIL(error, "--shard: '%s' is neither auto nor I/N, with I from 0 to N - 1 and N under 2^32", text);
}

/* Puts the shard for each %r in *path, which then lies in `room`. */
static bool expand_path(const char **path, char room[PATH_MAX], uint32_t shard, sr_error *error) {
    size_t used = 0;
    for (const char *next = *path; next && *next; next++) {
        bool is_rank = next[0] == '%' && next[1] == 'r';
        used += (size_t)(is_rank ? snprintf(room + used, PATH_MAX - used, "%" PRIu32, shard)
                                 : snprintf(room + used, PATH_MAX - used, "%c", *next));
        next += is_rank;
        if (used >= PATH_MAX)
            return SR_FAIL(error, "%.40s...: the path is too long", *path);
    }
    if (used)
        *path = room;
    return true;
}

bool resolve_shard(options *parsed, sr_error *error) {
    static char output_room[PATH_MAX], profile_room[PATH_MAX];
    sr_request *request = &parsed->request;
    return !parsed->shard || (parse_shard(request, parsed->shard, error) &&
                              expand_path(&parsed->output.path, output_room, request->shard, error) &&
                              expand_path(&parsed->profile_path, profile_room, request->shard, error));
}
