#include "shard.h"

#include <inttypes.h>
#include <limits.h>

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

static bool ask_scheduler(sr_request *request, sr_error *error) {
    for (size_t i = 0; i < sizeof schedulers / sizeof *schedulers; i++) {
        const char *rank = getenv(schedulers[i].rank), *size = getenv(schedulers[i].size);
        if (!rank)
            continue;
        if (!size)
            return SR_FAIL(error, "--shard auto: %s is set, but %s is not; give --shard I/N", schedulers[i].rank,
                           schedulers[i].size);
        if (!read_number(rank, '\0', &request->shard) || !read_number(size, '\0', &request->shards) ||
            request->shard >= request->shards)
            return SR_FAIL(error, "--shard auto: %s=%s and %s=%s name no shard; give --shard I/N", schedulers[i].rank,
                           rank, schedulers[i].size, size);
        sr_say(SR_DETAIL, "shard %s/%s, from %s and %s", rank, size, schedulers[i].rank, schedulers[i].size);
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

static bool expand_path(sr_output *output, uint32_t shard, sr_error *error) {
    static char path[PATH_MAX];
    size_t used = 0;
    for (const char *next = output->path; *next; next++) {
        bool is_rank = next[0] == '%' && next[1] == 'r';
        used += (size_t)(is_rank ? snprintf(path + used, sizeof path - used, "%" PRIu32, shard)
                                 : snprintf(path + used, sizeof path - used, "%c", *next));
        next += is_rank;
        if (used >= sizeof path)
            return SR_FAIL(error, "-o: the path is too long");
    }
    if (used)
        output->path = path;
    return true;
}

/* What the command asks for that no state can hold, or NULL. */
static const char *unmergeable(const options *parsed) {
    const sr_layout *layout = &parsed->layout;
    if (parsed->command == COMMAND_RLE || parsed->command == COMMAND_INFO)
        return parsed->command == COMMAND_RLE ? "rle" : "info";
    if (layout->offsets || layout->offset_list.data)
        return "--offsets";
    return layout->every ? "--every" : layout->keys ? "--keys" : NULL;
}

static bool check_partial(const options *parsed, sr_error *error) {
    const sr_request *request = &parsed->request;
    const char *refused = unmergeable(parsed);
    if (refused)
        return SR_FAIL(error, "%s cannot be used with %s; a state holds whole arrays, --axis, --total or --group",
                       parsed->shard ? "--shard" : "--partial", refused);
    if (!request->partial)
        return SR_FAIL(error, "--shard needs --partial; then join the states with splitred merge");
    if (request->total && (parsed->layout.has_axes || parsed->layout.group))
        return SR_FAIL(error, "--total cannot be used with %s", parsed->layout.group ? "--group" : "--axis");
    if (request->ddof || request->out_dtype)
        sr_say(SR_NOTICE, "%s: a state is not rounded and does not keep this; give it to the last merge",
               request->ddof ? "--ddof" : "--out-dtype");
    return true;
}

bool resolve_shard(options *parsed, sr_error *error) {
    sr_request *request = &parsed->request;
    if (parsed->shard && parsed->command == COMMAND_MERGE)
        return SR_FAIL(error, "--shard cannot be used with merge; each state knows its own shard");
    if ((parsed->shard || request->partial) && !check_partial(parsed, error))
        return false;
    return !parsed->shard || (parse_shard(request, parsed->shard, error) &&
                              (!parsed->output.path || expand_path(&parsed->output, request->shard, error)));
}
