#include "query/state/state_set.h"

#include <inttypes.h>
#include <zlib.h>

#include "core/state/cells.h"
#include "data/io/file_source.h"
#include "query/state/old_formats.h"
#include "query/state/same_job.h"
#include "query/state/tallies.h"

static const char changed[] = "it changed while it was read";

static sr_state_file *file_at(const sr_state_set *set, size_t number) {
    return set->files.at + number;
}

static size_t state_count(const sr_state_set *set) {
    return set->states.count;
}

static bool starts_as_state(sr_source *source, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(source, SR_STATE_MAGIC_BYTES, &got, error);
    if (head && got == 0)
        return SR_FAIL(error, "%s: the state is empty; make it again", source->name);
    return head &&
           (memcmp(head, SR_STATE_MAGIC, got) == 0 || memcmp(head, SR_OLD_TALLY_MAGIC, got) == 0 ||
            SR_FAIL(error, "%s: not a state, or a damaged one; merge reads what --partial writes", source->name));
}

static bool spool_file(sr_state_set *set, sr_source *source, sr_state_file *file) {
    uint8_t *piece = set->reader.buffer;
    file->spooled = set->spool.size;
    file->size = 0;
    for (size_t got = 1; got; file->size += got)
        if (!sr_source_read(source, file->size, piece, sizeof set->reader.buffer, &got, set->error) ||
            !sr_spool_write(&set->spool, piece, got, set->error))
            return false;
    return true;
}

bool sr_state_set_add(sr_state_set *set, sr_source *source) {
    sr_state_file *file = SR_EXTEND(&set->files, 1, set->error);
    if (!file)
        return false;
    *file = (sr_state_file){sr_format(set->error, "%s", source->name), source->size, SR_UNKNOWN};
    return file->name && starts_as_state(source, set->error) &&
           (sr_source_reopens(source) || spool_file(set, source, file));
}

static bool open_file(sr_state_set *set, const sr_state_file *file) {
    sr_wire_reader *in = &set->reader;
    const sr_source *open = in->source;
    if (open && strcmp(open->name, file->name) == 0 && file->spooled == SR_UNKNOWN)
        return true;
    sr_source_free(in->source);
    in->source = NULL;
    if (file->spooled == SR_UNKNOWN)
        return (in->source = sr_source_of_path(file->name, set->error)) != NULL;
    const uint8_t *spooled = sr_spool_map(&set->spool, set->error);
    return spooled && (in->held = spooled + file->spooled);
}

static bool read_source(void *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    return sr_source_read(source, offset, to, size, got, error);
}

static uint32_t add_to_crc(uint32_t crc, const void *data, size_t size) {
    return (uint32_t)crc32_z(crc, data, size);
}

static sr_wire_reader *get_state(sr_state_set *set, const sr_state *state, sr_mark from, uint64_t end) {
    sr_wire_reader *in = &set->reader;
    in->name = state->name;
    in->read = read_source;
    in->crc32 = add_to_crc;
    in->error = set->error;
    in->failed = in->failed || !open_file(set, file_at(set, state->file));
    sr_wire_seek(in, from, end);
    return in;
}

sr_wire_reader *sr_state_set_read(sr_state_set *set, const sr_state_part *part) {
    return get_state(set, sr_state_set_state(set, part->state), part->next, part->end.offset);
}

bool sr_state_set_fits(const sr_state_set *set, uint64_t more) {
    uint64_t own = SR_BYTES_OF(&set->states) + SR_BYTES_OF(&set->parts) + SR_BYTES_OF(&set->stretches);
    return (more <= set->memory && own <= set->memory - more) ||
           SR_FAIL(set->error,
                   "%s: the merge holds more cells than fit in the %" PRIu64 " KiB that --memory allows; raise it",
                   set->reader.name, set->memory >> 10);
}

/* Reads up to the content of the next array's field. False at the end of the state. */
static bool find_array_field(sr_wire_reader *in, sr_grids *grids, sr_mark *mark) {
    for (uint64_t tag; (tag = sr_get_count(in, UINT64_MAX)) != SR_STATE_END;) {
        *mark = sr_wire_mark(in);
        if (tag == SR_ARRAY_FIELD)
            return true;
        if (tag == SR_COORDINATE_FIELD)
            sr_get_coordinate(in, grids);
        else
            sr_skip_field(in, tag, sr_get_size(in));
    }
    return false;
}

static sr_array *get_grid(sr_wire_reader *in, uint64_t end, const sr_array_header *header, void *grids) {
    return sr_get_grid(in, end, grids, header->names.name, header->dtype, &header->shape);
}

static bool get_header(sr_wire_reader *in, const sr_state_job *job, sr_grids *grids, sr_array_header *header) {
    if (job->version < SR_STATE_VERSION)
        return sr_get_old_header(in, job, header);
    sr_get_array_fields(in, job, header, grids ? get_grid : NULL, grids);
    return !in->failed;
}

bool sr_state_set_header(sr_state_set *set, sr_state_part *part, sr_array_header *header) {
    sr_wire_reader *in = sr_state_set_read(set, part);
    bool is_there = get_header(in, &sr_state_set_state(set, part->state)->job, NULL, header);
    part->next = sr_wire_mark(in);
    return sr_wire_require(in, is_there, changed);
}

bool sr_state_set_is_unchanged(sr_state_set *set, const sr_state_part *part) {
    sr_mark mark = sr_wire_mark(&set->reader);
    return sr_wire_require(&set->reader, mark.offset == part->end.offset && mark.crc == part->end.crc, changed);
}

/* False at the end of the state too. */
static bool check_array(sr_state_set *set, const sr_state *state) {
    sr_wire_reader *in = &set->reader;
    const sr_state_job *job = &state->job;
    sr_state_part part = {.next = sr_wire_mark(in), .state = state_count(set) - 1};
    if ((job->version == SR_OLD_TALLY_VERSION && state->parts == job->tables) ||
        (job->version == SR_STATE_VERSION && !find_array_field(in, &set->grids, &part.next)))
        return false;
    sr_array_header head;
    bool is_there = get_header(in, job, &set->grids, &head);
    sr_state_names_free(&head.names);
    if (!is_there)
        return false;
    (job->kind == SR_STATE_OF_OPS ? sr_check_cells : sr_check_tally)(in, job, &head);
    part.end = sr_wire_mark(in);
    part.grid = head.grid;
    in->failed = in->failed || !SR_PUSH(&set->parts, part, set->error) || !sr_state_set_fits(set, 0);
    return !in->failed;
}

static bool check_state(sr_state_set *set, sr_state *state, sr_wire_reader *in) {
    sr_state_job *job = &state->job;
    if (!sr_get_version(in, job) || !(job->version < SR_STATE_VERSION ? sr_get_old_job : sr_get_job)(in, job))
        return false;
    set->grids.listed.count = 0;
    while (check_array(set, state))
        state->parts++;
    uint32_t crc = sr_wire_mark(in).crc;
    return sr_wire_require(in, sr_get_word(in) == crc, "its checksum is wrong") &&
           sr_wire_require(in, state->parts > 0, "it has no array");
}

static bool check_file(sr_state_set *set, size_t number) {
    const sr_state_file *file = file_at(set, number);
    for (uint64_t offset = 0, ordinal = 1; offset < file->size; ordinal++) {
        sr_state *state = SR_EXTEND(&set->states, 1, set->error);
        if (!state)
            return false;
        *state = (sr_state){.file = number, .first_part = set->parts.count};
        state->name = offset ? sr_format(set->error, "%s: state %" PRIu64, file->name, ordinal)
                             : sr_format(set->error, "%s", file->name);
        if (!state->name || !check_state(set, state, get_state(set, state, (sr_mark){offset, 0}, file->size)))
            return false;
        offset = sr_wire_mark(&set->reader).offset;
    }
    return true;
}

static bool is_same_job(const sr_state *state, const sr_state *first, sr_error *error) {
    sr_ops_text own_ops = sr_ops_spell(&state->job), other_ops = sr_ops_spell(&first->job);
    if (strcmp(own_ops.text, other_ops.text) != 0)
        return SR_FAIL(error, "%s: a state of a different job: its ops are %s, but those of %s are %s", state->name,
                       own_ops.text, first->name, other_ops.text);
    const char *option = sr_jobs_differ_in(&state->job, &first->job);
    return !option || SR_FAIL(error, "%s: a state of a different job: of it and %s, only one was made with %s",
                              state->name, first->name, option);
}

static int compare_stretches(const void *left, const void *right) {
    const sr_stretch *a = left, *b = right;
    if (a->range.first != b->range.first)
        return a->range.first < b->range.first ? -1 : 1;
    return (a->state > b->state) - (a->state < b->state);
}

static bool list_shards(sr_state_set *set, const sr_state *first) {
    uint32_t shards = set->job.request.shards = first->job.request.shards;
    for (size_t number = 0; number < state_count(set); number++) {
        const sr_state *state = sr_state_set_state(set, number);
        const sr_shard_range *ranges = state->job.ranges.at;
        if (state->job.request.shards && state->job.request.shards != shards)
            return SR_FAIL(set->error,
                           "%s: a state of a different job: it is one of %" PRIu32 " shards, but %s is one of %" PRIu32,
                           state->name, state->job.request.shards, first->name, shards);
        for (size_t i = 0; i < state->job.ranges.count; i++)
            if (!SR_PUSH(&set->stretches, ((sr_stretch){number, ranges[i]}), set->error))
                return false;
    }
    return true;
}

/* Lists all shards in order, and joins their ranges into those of the merged state. */
static bool order_shards(sr_state_set *set, const sr_state *first) {
    size_t start = set->stretches.count;
    if (!list_shards(set, first))
        return false;
    sr_stretch *stretches = set->stretches.at + start;
    size_t count = set->stretches.count - start;
    qsort(stretches, count, sizeof *stretches, compare_stretches);
    sr_shard_range joined = stretches[0].range;
    for (size_t i = 1; i < count; i++) {
        sr_shard_range range = stretches[i].range;
        if (range.first < joined.end)
            return SR_FAIL(set->error, "%s: shard %" PRIu32 "/%" PRIu32 " is repeated: %s holds it too",
                           sr_state_set_state(set, stretches[i].state)->name, range.first, first->job.request.shards,
                           sr_state_set_state(set, stretches[i - 1].state)->name);
        if (range.first > joined.end && !SR_PUSH(&set->job.ranges, joined, set->error))
            return false;
        joined = (sr_shard_range){range.first > joined.end ? range.first : joined.first, range.end};
    }
    if (joined.first == 0 && joined.end == first->job.request.shards) {
        set->job.request.shards = 0;
        return true;
    }
    return SR_PUSH(&set->job.ranges, joined, set->error);
}

bool sr_state_set_require_all_shards(const sr_state_set *set) {
    const sr_shard_range *ranges = set->job.ranges.at;
    uint32_t shards = set->job.request.shards, missing = shards;
    if (shards == 0)
        return true;
    for (size_t i = 0; i < set->job.ranges.count; i++)
        missing -= ranges[i].end - ranges[i].first;
    uint32_t first = ranges[0].first ? 0 : ranges[0].end;
    if (missing == 1)
        return SR_FAIL(set->error, "merge: shard %" PRIu32 "/%" PRIu32 " is missing; give its state too", first,
                       shards);
    return SR_FAIL(set->error,
                   "merge: shard %" PRIu32 "/%" PRIu32 " is missing, and %" PRIu32 " more; give their states too",
                   first, shards, missing - 1);
}

/* Version 0 says least of its choices, so each state is held against one that says more, once there is one. */
static bool join_jobs(sr_state_set *set) {
    const sr_state *model = sr_state_set_state(set, 0);
    sr_state_job *job = &set->job;
    *job = (sr_state_job){model->job.kind, model->job.request, .stacks = true, .no_align = set->no_align};
    for (const sr_state *state = model; state < set->states.at + state_count(set); state++) {
        if (!is_same_job(state, model, set->error))
            return false;
        model = model->job.version == SR_OLD_TALLY_VERSION && state->job.version ? state : model;
        job->request.is_filtered |= state->job.request.is_filtered;
        job->stacks &= state->job.stacks;
        job->no_align |= state->job.no_align;
    }
    job->choices = model->job.choices;
    return true;
}

/* No state is compared with another until all are known to be sound, so damage is never blamed on the wrong one. The
 * shards make one input, which stands where the first of them was given. */
bool sr_state_set_check(sr_state_set *set) {
    set->grids.store.most_bytes = set->memory;
    for (size_t number = 0; number < set->files.count; number++)
        if (!check_file(set, number))
            return false;
    if (!join_jobs(set) || !sr_grids_load(&set->grids, set->error))
        return false;
    bool has_shards = false, has_others = false;
    for (size_t number = 0; number < state_count(set); number++) {
        const sr_state *state = sr_state_set_state(set, number);
        bool is_shard = state->job.request.shards > 0;
        if (is_shard ? !has_shards && !order_shards(set, state)
                     : !SR_PUSH(&set->stretches, (sr_stretch){.state = number}, set->error))
            return false;
        has_shards |= is_shard;
        has_others |= !is_shard;
    }
    return !has_others || sr_state_set_require_all_shards(set);
}

void sr_state_set_free(sr_state_set *set) {
    for (size_t number = 0; number < state_count(set); number++) {
        free(sr_state_set_state(set, number)->name);
        free(sr_state_set_state(set, number)->job.choices);
        SR_FREE(&sr_state_set_state(set, number)->job.ranges);
    }
    for (size_t number = 0; number < set->files.count; number++)
        free(file_at(set, number)->name);
    sr_source_free(set->reader.source);
    SR_FREE(&set->states);
    SR_FREE(&set->parts);
    SR_FREE(&set->stretches);
    SR_FREE(&set->job.ranges);
    SR_FREE(&set->files);
    sr_bytes_free(&set->reader.text);
    sr_spool_free(&set->spool);
    sr_grids_free(&set->grids);
}
