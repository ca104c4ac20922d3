#include "query/state/old_formats.h"

#include "core/state/dtypes.h"

enum { WHOLE_FILE = 1, NAMED = 2 };

static void get_job_of_ops(sr_wire_reader *in, sr_state_job *job) {
    sr_get_ops(in, job);
    sr_get_options(in, job);
    job->request.is_filtered = job->version == 2;
    sr_check_state_job(in, job);
    if (job->version == 2) {
        sr_get_tolerances(in, job);
        job->choices = sr_get_name(in);
    }
    sr_get_shards(in, job);
}

static bool take_prefix(const char **text, const char *prefix) {
    bool has_it = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_it ? strlen(prefix) : 0;
    return has_it;
}

static const char where[] = " --where ";

static size_t length_before_condition(const char *text) {
    const char *next = strstr(text, where);
    return next ? (size_t)(next - text) : strlen(text);
}

/* From " --total --abs --missing 1,2 --where SRC>0 --where <5" to the options, and the choices "c>0\nx<5\nm1,2". */
static void get_tally_options(sr_wire_reader *in, sr_state_job *job) {
    const char *text = sr_get_plain_text(in);
    sr_emitter out = {.error = in->error, .failed = in->failed};
    job->request.total = take_prefix(&text, " --total");
    job->request.absolute = take_prefix(&text, " --abs");
    bool has_missing = take_prefix(&text, " --missing ");
    job->request.skip_nan = has_missing || take_prefix(&text, " --skip-nan");
    const char *missing = text;
    for (text += has_missing ? length_before_condition(text) : 0; take_prefix(&text, where);) {
        sr_emit_bytes(&out, take_prefix(&text, "SRC") ? "c" : "x", 1);
        sr_emit_bytes(&out, text, length_before_condition(text));
        sr_emit_bytes(&out, "\n", 1);
        text += length_before_condition(text);
    }
    if (has_missing) {
        sr_emit_bytes(&out, "m", 1);
        sr_emit_bytes(&out, missing, length_before_condition(missing));
    }
    sr_emit_bytes(&out, "", 1);
    job->choices = out.bytes.data;
    in->failed = out.failed;
    sr_wire_require(in, !*text, "an option is unknown");
}

/* Each shard is listed, rising. */
static void get_tally_shards(sr_wire_reader *in, sr_state_job *job) {
    static const char flaw[] = "its list of shards is impossible";
    uint32_t shards = job->request.shards;
    uint64_t left = sr_get_count(in, shards);
    sr_wire_require(in, left > 0 || shards == 0, flaw);
    for (; left > 0 && !in->failed; left--) {
        uint32_t shard = (uint32_t)sr_get_count(in, shards - 1);
        sr_shard_range *last = job->ranges.count ? job->ranges.at + job->ranges.count - 1 : NULL;
        if (last && last->end == shard)
            last->end++;
        else if (sr_wire_require(in, !last || last->end < shard, flaw))
            in->failed = !SR_PUSH(&job->ranges, ((sr_shard_range){shard, shard + 1}), in->error);
    }
}

static void get_job_of_tallies(sr_wire_reader *in, sr_state_job *job) {
    sr_wire_require(in, sr_get_count(in, UINT64_MAX) == 1, "its version is unknown");
    job->kind = sr_get_count(in, 1) ? SR_STATE_OF_HIST : SR_STATE_OF_COUNTS;
    get_tally_options(in, job);
    job->request.shards = (uint32_t)sr_get_count(in, UINT32_MAX);
    job->tables = sr_get_count(in, in->end);
    get_tally_shards(in, job);
}

bool sr_get_old_job(sr_wire_reader *in, sr_state_job *job) {
    job->no_align = true;
    (job->version == SR_OLD_TALLY_VERSION ? get_job_of_tallies : get_job_of_ops)(in, job);
    return !in->failed;
}

static bool get_header_of_cells(sr_wire_reader *in, const sr_state_job *job, sr_array_header *header) {
    uint64_t tag = sr_get_count(in, NAMED);
    if (tag == SR_STATE_END)
        return false;
    header->names.label = sr_get_name(in);
    header->names.name = tag == WHOLE_FILE ? NULL : sr_get_name(in);
    header->dtype = sr_get_dtype(in);
    header->y_dtype = sr_get_dtype(in);
    header->weight_dtype = job->request.weighted ? sr_get_dtype(in) : SR_NO_DTYPE;
    header->missing = sr_get_element(in, header->dtype);
    sr_get_shape(in, header);
    sr_get_key_type(in, header);
    header->keys = header->key_dtype ? sr_get_count(in, UINT64_MAX) : 0;
    return true;
}

/* As in "f32 (3,4)": the type, and the lengths after the first. Quantized types, such as q4_k, are read as f32. */
static void get_type_and_row(sr_wire_reader *in, sr_array_header *header) {
    char *type = sr_get_name(in), *next = type ? strstr(type, " (") : NULL;
    if (next) {
        *next = '\0';
        next += strlen(" (");
        header->dtype = sr_state_dtype_named(type) ? sr_state_dtype_named(type) : SR_F32;
        for (header->shape.rank = 1; *next && *next != ')' && header->shape.rank < SR_MOST_AXES; next += *next == ',') {
            long long length = strtoll(next, &next, 10);
            header->shape.length[header->shape.rank++] = length < 0 ? 0 : (uint64_t)length;
        }
    }
    sr_wire_require(in, next && strcmp(next, ")") == 0, "a type is unknown");
    free(type);
}

static bool get_header_of_tally(sr_wire_reader *in, const sr_state_job *job, sr_array_header *header) {
    header->names.label = sr_get_name(in);
    header->names.name = sr_get_name(in);
    if (header->names.name && !*header->names.name) {
        free(header->names.name);
        header->names.name = NULL;
    }
    get_type_and_row(in, header);
    sr_get_key_type(in, header);
    if (job->request.total || *header->text_keys)
        header->dtype = header->key_dtype;
    header->shape.length[0] = sr_get_count(in, INT64_MAX);
    header->reduced = sr_all_axes(&header->shape);
    return true;
}

bool sr_get_old_header(sr_wire_reader *in, const sr_state_job *job, sr_array_header *header) {
    *header = (sr_array_header){.missing = sr_number_of(SR_NAN)};
    return (job->version == SR_OLD_TALLY_VERSION ? get_header_of_tally : get_header_of_cells)(in, job, header) &&
           sr_check_array_header(in, job, header);
}
