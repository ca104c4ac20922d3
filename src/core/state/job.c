#include "core/state/job.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/state/dtypes.h"

enum { OPS = 1, OPTIONS = 3, ACCUMULATORS = 5, TOLERANCES = 7, CHOICES = 9, SHARDS = 11, DDOF = 13, OUT_DTYPE = 15 };

/* The tags of the accumulators are odd. Each table has a range of them, in which its rows keep their order. */
enum { FIRST_COUNTER = 1, FIRST_SUM = 33, FIRST_EXTREME = 97, ACCUMULATOR_TAGS = 128 };
_Static_assert(FIRST_COUNTER + 2 * SR_COUNTERS <= FIRST_SUM && FIRST_SUM + 2 * SR_SUMS <= FIRST_EXTREME &&
                   FIRST_EXTREME + 2 * SR_EXTREMES <= ACCUMULATOR_TAGS,
               "a table has outgrown its tags");

/* Bit k of the options is the k-th of these. Version 1 has the first two, and version 2 the first five. */
static const size_t options[] = {offsetof(sr_state_job, request.skip_nan), offsetof(sr_state_job, request.total),
                                 offsetof(sr_state_job, request.absolute), offsetof(sr_state_job, request.weighted),
                                 offsetof(sr_state_job, request.bitwise),  offsetof(sr_state_job, request.is_filtered),
                                 offsetof(sr_state_job, stacks),           offsetof(sr_state_job, no_align)};
enum { OPTION_COUNT = sizeof options / sizeof *options };

static const char *const commands[] = {[SR_STATE_OF_COUNTS] = "counts", [SR_STATE_OF_HIST] = "hist"};

sr_ops_text sr_ops_spell(const sr_state_job *job) {
    const sr_request *request = &job->request;
    sr_ops_text ops = {""};
    size_t used = 0;
    if (job->kind != SR_STATE_OF_OPS)
        snprintf(ops.text, sizeof ops.text, "%s", commands[job->kind]);
    for (int k = 0; job->kind == SR_STATE_OF_OPS && k < request->op_count; k++)
        used += (size_t)snprintf(ops.text + used, sizeof ops.text - used, "%s%s", k ? "," : "", request->ops[k]->name);
    return ops;
}

/* Whether the job's cells hold the accumulator of this odd tag. */
static bool holds_accumulator(uint32_t accumulators, uint64_t tag) {
    if (tag >= FIRST_EXTREME)
        return tag < FIRST_EXTREME + 2 * SR_EXTREMES && sr_has_extreme(accumulators, (int)(tag - FIRST_EXTREME) / 2);
    if (tag >= FIRST_SUM)
        return tag < FIRST_SUM + 2 * SR_SUMS && sr_has_sum(accumulators, (int)(tag - FIRST_SUM) / 2);
    int counter = (int)(tag - FIRST_COUNTER) / 2;
    return counter < SR_COUNTERS && sr_state_has_counter(accumulators, counter);
}

static uint32_t accumulators_of(const sr_state_job *job) {
    return job->kind == SR_STATE_OF_OPS ? sr_request_accumulators(&job->request) : 0;
}

static void emit_accumulators(sr_emitter *out, uint32_t accumulators) {
    if (!accumulators)
        return;
    size_t start = sr_open_field(out, ACCUMULATORS);
    for (uint64_t tag = 1; tag < ACCUMULATOR_TAGS; tag += 2)
        if (holds_accumulator(accumulators, tag))
            sr_close_field(out, sr_open_field(out, tag));
    sr_close_field(out, start);
}

static void emit_options(sr_emitter *out, sr_state_job job) {
    uint64_t bits = 0;
    job.request.is_filtered = accumulators_of(&job) & SR_ACC_FULL;
    for (size_t k = 0; k < OPTION_COUNT; k++)
        bits |= (uint64_t) * (const bool *)((const char *)&job + options[k]) << k;
    sr_emit_count_field(out, OPTIONS, bits);
}

static void emit_tolerances(sr_emitter *out, const sr_request *request) {
    if (request->atol == 0 && request->rtol == 0)
        return;
    size_t start = sr_open_field(out, TOLERANCES);
    sr_emit_element(out, sr_number_of(fabs(request->atol)));
    sr_emit_element(out, sr_number_of(fabs(request->rtol)));
    sr_close_field(out, start);
}

static void emit_shards(sr_emitter *out, const sr_state_job *job) {
    if (job->request.shards == 0)
        return;
    size_t start = sr_open_field(out, SHARDS);
    sr_emit_count(out, job->request.shards);
    sr_emit_count(out, job->ranges.count);
    for (size_t i = 0; i < job->ranges.count; i++) {
        sr_emit_count(out, job->ranges.at[i].first);
        sr_emit_count(out, job->ranges.at[i].end);
    }
    sr_close_field(out, start);
}

void sr_emit_job(sr_emitter *out, const sr_state_job *job) {
    sr_emit_bytes(out, SR_STATE_MAGIC, SR_STATE_MAGIC_BYTES);
    sr_emit_word(out, SR_STATE_VERSION);
    size_t start = sr_open_field(out, SR_JOB_FIELD);
    sr_emit_string_field(out, OPS, sr_ops_spell(job).text);
    emit_options(out, *job);
    emit_accumulators(out, accumulators_of(job));
    emit_tolerances(out, &job->request);
    sr_emit_string_field(out, CHOICES, job->choices && *job->choices ? job->choices : NULL);
    emit_shards(out, job);
    sr_emit_count_field(out, DDOF, job->request.ddof);
    sr_emit_dtype_field(out, OUT_DTYPE, job->request.out_dtype);
    sr_close_field(out, start);
}

bool sr_get_version(sr_wire_reader *in, sr_state_job *job) {
    bool is_state = true, is_old_tally = true;
    for (size_t i = 0; i < SR_STATE_MAGIC_BYTES; i++) {
        char byte = (char)sr_get_byte(in);
        is_state &= byte == SR_STATE_MAGIC[i];
        is_old_tally &= byte == SR_OLD_TALLY_MAGIC[i];
        sr_wire_require(in, is_state || is_old_tally, "other bytes follow its end");
    }
    job->version = is_old_tally ? SR_OLD_TALLY_VERSION : sr_get_word(in);
    if (job->version > SR_STATE_VERSION && !in->failed) {
        in->failed = true;
        return SR_FAIL(in->error,
                       "%s: the state has format version %" PRIu32 ", but this release reads up to version %d; "
                       "unless it is damaged, it needs a newer splitred",
                       in->name, job->version, SR_STATE_VERSION);
    }
    return sr_wire_require(in, is_old_tally || job->version > 0, "there is no version 0");
}

void sr_get_ops(sr_wire_reader *in, sr_state_job *job) {
    const char *word = sr_get_plain_text(in);
    for (sr_state_kind kind = SR_STATE_OF_COUNTS; job->version == SR_STATE_VERSION && kind <= SR_STATE_OF_HIST; kind++)
        if (strcmp(word, commands[kind]) == 0)
            job->kind = kind;
    for (; job->kind == SR_STATE_OF_OPS; word++) {
        size_t length = strcspn(word, ",");
        const sr_op *op = sr_op_named(word, length);
        if (!sr_wire_require_known(in, op, "an op") ||
            !sr_wire_require(in, sr_request_add(&job->request, op), "an op is repeated"))
            return;
        word += length;
        if (!*word)
            return;
    }
}

void sr_get_options(sr_wire_reader *in, sr_state_job *job) {
    static const size_t known[SR_STATE_VERSION + 1] = {0, 2, 5, OPTION_COUNT};
    uint64_t bits = sr_get_count(in, UINT64_MAX);
    sr_wire_require_known(in, bits >> known[job->version] == 0, "an option");
    for (size_t k = 0; k < known[job->version]; k++)
        *(bool *)((char *)job + options[k]) = bits >> k & 1;
}

void sr_get_tolerances(sr_wire_reader *in, sr_state_job *job) {
    job->request.atol = sr_get_element(in, SR_F64).high;
    job->request.rtol = sr_get_element(in, SR_F64).high;
    sr_wire_require(in, job->request.atol >= 0 && job->request.rtol >= 0, "a tolerance is impossible");
}

void sr_get_shards(sr_wire_reader *in, sr_state_job *job) {
    static const char flaw[] = "its list of shards is impossible";
    uint32_t shards = job->request.shards = (uint32_t)sr_get_count(in, UINT32_MAX);
    uint64_t count = sr_get_count(in, shards), least = 0;
    sr_wire_require(in, count > 0 || shards == 0, flaw);
    for (; count > 0 && !in->failed; count--) {
        sr_shard_range range;
        range.first = (uint32_t)sr_get_count(in, shards);
        range.end = (uint32_t)sr_get_count(in, shards);
        in->failed = !sr_wire_require(in, range.first >= least && range.first < range.end, flaw) ||
                     !SR_PUSH(&job->ranges, range, in->error);
        least = range.end + (uint64_t)1;
    }
}

bool sr_check_state_job(sr_wire_reader *in, const sr_state_job *job) {
    const sr_request *request = &job->request;
    bool fits = job->kind == SR_STATE_OF_OPS ? request->op_count > 0 && !sr_unweighted_op(request) &&
                                                   sr_is_full_job(request) == request->is_filtered
                                             : !request->weighted && !request->ddof && !request->out_dtype;
    return sr_wire_require(in, fits, "an op contradicts the job");
}

typedef struct {
    sr_state_job *job;
    int accumulators; /* that it lists, and this release knows */
} job_reading;

static bool read_accumulator(sr_wire_reader *in, uint64_t tag, uint64_t end, void *context) {
    job_reading *self = context;
    bool is_known = tag % 2 && holds_accumulator(accumulators_of(self->job), tag);
    (void)in, (void)end;
    self->job->extras += tag % 2 == 0;
    self->accumulators += is_known;
    return is_known;
}

static void get_out_dtype(sr_wire_reader *in, sr_request *request) {
    sr_dtype dtype = request->out_dtype = sr_get_dtype(in);
    sr_wire_require_known(in, dtype == SR_F64 || dtype == SR_F32 || dtype == SR_F16 || dtype == SR_BF16,
                          "a dtype for its results");
}

static bool read_job_field(sr_wire_reader *in, uint64_t tag, uint64_t end, void *context) {
    sr_state_job *job = ((job_reading *)context)->job;
    if (tag == OPS)
        sr_get_ops(in, job);
    else if (tag == OPTIONS)
        sr_get_options(in, job);
    else if (tag == ACCUMULATORS)
        sr_get_fields(in, end, read_accumulator, context);
    else if (tag == TOLERANCES)
        sr_get_tolerances(in, job);
    else if (tag == CHOICES)
        job->choices = sr_get_name(in);
    else if (tag == SHARDS)
        sr_get_shards(in, job);
    else if (tag == DDOF)
        job->request.ddof = sr_get_count(in, INT64_MAX);
    else if (tag == OUT_DTYPE)
        get_out_dtype(in, &job->request);
    else
        return false;
    return true;
}

bool sr_get_job(sr_wire_reader *in, sr_state_job *job) {
    job_reading self = {job, 0};
    sr_wire_require(in, sr_get_count(in, UINT64_MAX) == SR_JOB_FIELD, "it has no job");
    if (!sr_get_fields(in, sr_get_size(in), read_job_field, &self) || !sr_check_state_job(in, job))
        return false;
    for (uint64_t tag = 1; tag < ACCUMULATOR_TAGS; tag += 2)
        self.accumulators -= holds_accumulator(accumulators_of(job), tag);
    return sr_wire_require(in, self.accumulators == 0, "its cells lack what an op needs");
}
