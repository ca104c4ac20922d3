#include "state/header.h"

#include <inttypes.h>
#include <stdio.h>

#include "state/dtypes.h"

enum { OPTION_SKIP_NAN = 1, OPTION_TOTAL = 2, OPTION_ABSOLUTE = 4, OPTION_WEIGHTED = 8, OPTION_BITWISE = 16 };
enum { TAG_WHOLE_FILE = 1, TAG_NAMED = 2 };

static const char text_keys[] = "text";

sr_ops_text sr_ops_spell(const sr_request *request) {
    sr_ops_text ops = {""};
    size_t used = 0;
    for (int k = 0; k < request->op_count; k++)
        used += (size_t)snprintf(ops.text + used, sizeof ops.text - used, "%s%s", k ? "," : "", request->ops[k]->name);
    return ops;
}

const char *sr_key_type_name(const sr_array_header *header) {
    return *header->text_keys ? header->text_keys : sr_state_dtype_of(header->key_dtype)->name;
}

void sr_set_text_keys(sr_array_header *header, const sr_string_table *labels) {
    if (labels)
        snprintf(header->text_keys, sizeof header->text_keys, "%s%s%.*s", text_keys, *labels->parts ? ":" : "",
                 SR_MOST_PARTS, labels->parts);
}

const char *sr_key_parts(const sr_array_header *header) {
    const char *colon = strchr(header->text_keys, ':');
    return colon ? colon + 1 : "";
}

uint64_t sr_rows_in_range(uint64_t rows, sr_shard_range range, uint32_t shards) {
    return sr_shard_start(rows, range.end, shards) - sr_shard_start(rows, range.first, shards);
}

sr_shape sr_held_shape(const sr_state_job *job, const sr_array_header *header) {
    const sr_shard_range *ranges = job->ranges.at;
    sr_shape held = header->shape;
    if (job->request.shards == 0)
        return held;
    held.length[0] = 0;
    for (size_t i = 0; i < job->ranges.count; i++)
        held.length[0] += sr_rows_in_range(header->shape.length[0], ranges[i], job->request.shards);
    return held;
}

bool sr_array_header_fits(const sr_array_header *header) {
    uint64_t elements = 1;
    for (int axis = 0; axis < header->shape.rank; axis++)
        elements = sr_times(elements, sr_max(1, header->shape.length[axis]));
    return elements <= INT64_MAX &&
           sr_times(sr_shape_elements(&header->shape), sr_dtype_size(header->dtype)) <= 1ULL << 63;
}

static bool append_string(sr_bytes *to, const char *text, sr_error *error) {
    return sr_append_text(to, text, strlen(text), error);
}

static const char *choices_of(const sr_state_job *job) {
    return job->choices ? job->choices : "";
}

const char *sr_jobs_differ_in(const sr_state_job *a, const sr_state_job *b) {
    const sr_request *own = &a->request, *other = &b->request;
    const struct {
        bool differs;
        const char *option;
    } options[] = {{own->total != other->total, "--total"},
                   {own->skip_nan != other->skip_nan, "--skip-nan or --missing"},
                   {own->absolute != other->absolute, "--abs"},
                   {own->weighted != other->weighted, "--weights"},
                   {own->bitwise != other->bitwise, "--bitwise"},
                   {own->atol != other->atol, "its --atol"},
                   {own->rtol != other->rtol, "its --rtol"},
                   {strcmp(choices_of(a), choices_of(b)) != 0, "its --where or list for --missing"}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        if (options[i].differs)
            return options[i].option;
    return NULL;
}

static unsigned options_of(const sr_request *request) {
    return (request->skip_nan ? OPTION_SKIP_NAN : 0U) | (request->total ? OPTION_TOTAL : 0U) |
           (request->absolute ? OPTION_ABSOLUTE : 0U) | (request->weighted ? OPTION_WEIGHTED : 0U) |
           (request->bitwise ? OPTION_BITWISE : 0U);
}

static bool append_choices(sr_bytes *to, const sr_state_job *job, sr_error *error) {
    uint8_t numbers[2 * SR_MOST_EXACT_BYTES];
    uint8_t *next = sr_encode_element(numbers, sr_number_of(fabs(job->request.atol)));
    next = sr_encode_element(next, sr_number_of(fabs(job->request.rtol)));
    return sr_bytes_append(to, numbers, (size_t)(next - numbers), error) && append_string(to, choices_of(job), error);
}

bool sr_append_job(sr_bytes *to, const sr_state_job *job, sr_error *error) {
    const sr_request *request = &job->request;
    const uint8_t version[4] = {sr_is_full_job(request) ? 2 : 1};
    const sr_shard_range *ranges = job->ranges.at;
    size_t count = job->ranges.count;
    bool done = sr_bytes_append(to, SR_STATE_MAGIC, SR_STATE_MAGIC_BYTES, error) &&
                sr_bytes_append(to, version, sizeof version, error) &&
                append_string(to, sr_ops_spell(request).text, error) &&
                sr_append_count(to, options_of(request), error) &&
                (!sr_is_full_job(request) || append_choices(to, job, error)) &&
                sr_append_count(to, request->shards, error) && sr_append_count(to, count, error);
    for (size_t i = 0; done && i < count; i++)
        done = sr_append_count(to, ranges[i].first, error) && sr_append_count(to, ranges[i].end, error);
    return done;
}

/* A text without a zero byte. */
static const char *scan_string(sr_scanner *in) {
    const char *text = sr_scan_text(in);
    sr_scan_require(in, strlen(text) == in->text.size, "a name holds a zero byte");
    return text;
}

static char *scan_name(sr_scanner *in) {
    const char *text = scan_string(in);
    char *name = in->failed ? NULL : sr_format(in->error, "%s", text);
    in->failed = !name;
    return name;
}

static bool scan_version(sr_scanner *in, sr_request *request) {
    for (int i = 0; i < SR_STATE_MAGIC_BYTES; i++)
        sr_scan_require(in, sr_scan_byte(in) == (uint8_t)SR_STATE_MAGIC[i], "other bytes follow its end");
    uint32_t version = sr_scan_word(in);
    if (version > SR_STATE_VERSION && !in->failed) {
        in->failed = true;
        return SR_FAIL(in->error,
                       "%s: the state has format version %" PRIu32 ", but this release reads up to version %d; "
                       "unless it is damaged, it needs a newer splitred",
                       in->name, version, SR_STATE_VERSION);
    }
    request->chooses = version > 1;
    return sr_scan_require(in, version > 0, "there is no version 0");
}

static void scan_ops(sr_scanner *in, sr_request *request) {
    for (const char *word = scan_string(in);; word++) {
        size_t length = strcspn(word, ",");
        const sr_op *op = sr_op_named(word, length);
        if (!sr_scan_require(in, op && sr_request_add(request, op), "an op is unknown or repeated"))
            return;
        word += length;
        if (!*word)
            return;
    }
}

static void scan_shards(sr_scanner *in, sr_state_job *job) {
    static const char flaw[] = "its list of shards is impossible";
    uint32_t shards = job->request.shards = (uint32_t)sr_scan_count(in, UINT32_MAX);
    uint64_t count = sr_scan_count(in, shards), least = 0;
    sr_scan_require(in, count > 0 || shards == 0, flaw);
    for (; count > 0 && !in->failed; count--) {
        sr_shard_range range;
        range.first = (uint32_t)sr_scan_count(in, shards);
        range.end = (uint32_t)sr_scan_count(in, shards);
        in->failed = !sr_scan_require(in, range.first >= least && range.first < range.end, flaw) ||
                     !SR_PUSH(&job->ranges, range, in->error);
        least = range.end + (uint64_t)1;
    }
}

static void scan_options(sr_scanner *in, sr_request *request) {
    uint64_t options = sr_scan_count(in, 2 * (request->chooses ? OPTION_BITWISE : OPTION_TOTAL) - 1);
    sr_error ignored;
    request->skip_nan = options & OPTION_SKIP_NAN;
    request->total = options & OPTION_TOTAL;
    request->absolute = options & OPTION_ABSOLUTE;
    request->weighted = options & OPTION_WEIGHTED;
    request->bitwise = options & OPTION_BITWISE;
    sr_scan_require(in, sr_request_check(request, &ignored) && sr_is_full_job(request) == request->chooses,
                    "an op contradicts the job");
}

static void scan_choices(sr_scanner *in, sr_state_job *job) {
    job->request.atol = sr_scan_element(in, SR_F64).high;
    job->request.rtol = sr_scan_element(in, SR_F64).high;
    sr_scan_require(in, job->request.atol >= 0 && job->request.rtol >= 0, "a tolerance is impossible");
    job->choices = scan_name(in);
}

bool sr_scan_job(sr_scanner *in, sr_state_job *job) {
    if (!scan_version(in, &job->request))
        return false;
    scan_ops(in, &job->request);
    scan_options(in, &job->request);
    if (job->request.chooses)
        scan_choices(in, job);
    scan_shards(in, job);
    return !in->failed;
}

bool sr_append_array_header(sr_bytes *to, const sr_request *job, const sr_array_header *header, sr_error *error) {
    uint8_t numbers[SR_MOST_EXACT_BYTES + (SR_MOST_AXES + 2) * SR_MOST_COUNT_BYTES];
    uint8_t *next = sr_encode_element(numbers, header->missing.high == 0 ? sr_number_of(0) : header->missing);
    next = sr_encode_count(next, (uint64_t)header->shape.rank);
    for (int axis = 0; axis < header->shape.rank; axis++)
        next = sr_encode_count(next, header->shape.length[axis]);
    next = sr_encode_count(next, header->reduced & ((1ULL << header->shape.rank) - 1));
    const char *name = header->names.name;
    return sr_append_count(to, name ? TAG_NAMED : TAG_WHOLE_FILE, error) &&
           append_string(to, header->names.label, error) && (!name || append_string(to, name, error)) &&
           append_string(to, sr_state_dtype_of(header->dtype)->name, error) &&
           append_string(to, sr_state_dtype_of(header->y_dtype)->name, error) &&
           (!job->weighted || append_string(to, sr_state_dtype_of(header->weight_dtype)->name, error)) &&
           sr_bytes_append(to, numbers, (size_t)(next - numbers), error) &&
           append_string(to, sr_key_type_name(header), error) &&
           (!header->key_dtype || sr_append_count(to, header->keys, error));
}

static sr_dtype scan_dtype(sr_scanner *in, bool wanted) {
    const char *name = scan_string(in);
    sr_dtype dtype = sr_state_dtype_named(name);
    sr_scan_require(in, wanted ? dtype != SR_NO_DTYPE : !*name, "a dtype is unknown");
    return dtype;
}

static bool names_tuples(const char *name) {
    size_t length = strlen(text_keys);
    if (strncmp(name, text_keys, length) != 0 || name[length] != ':')
        return false;
    size_t parts = strspn(name + length + 1, "tiu");
    return parts > 1 && parts <= SR_MOST_PARTS && !name[length + 1 + parts];
}

static void scan_keys(sr_scanner *in, const sr_request *job, sr_array_header *header) {
    const char *name = scan_string(in);
    if (strcmp(name, text_keys) == 0 || (job->chooses && names_tuples(name)))
        memcpy(header->text_keys, name, strlen(name) + 1);
    header->key_dtype = *header->text_keys ? SR_U32 : sr_state_dtype_named(name);
    if (*name &&
        sr_scan_require(in, sr_is_integer(header->key_dtype) && header->reduced & 1, "its keys are impossible"))
        header->keys = sr_scan_count(in, header->shape.length[0]);
}

bool sr_scan_array_header(sr_scanner *in, const sr_state_job *job, sr_array_header *header) {
    const sr_request *request = &job->request;
    uint64_t tag = sr_scan_count(in, TAG_NAMED);
    *header = (sr_array_header){0};
    if (tag == SR_STATE_END)
        return false;
    header->names.label = scan_name(in);
    header->names.name = tag == TAG_NAMED ? scan_name(in) : NULL;
    header->dtype = scan_dtype(in, true);
    header->y_dtype = scan_dtype(in, sr_request_accumulators(request) & SR_ACC_PAIRED);
    header->weight_dtype = request->weighted ? scan_dtype(in, true) : SR_NO_DTYPE;
    header->missing = sr_scan_element(in, header->dtype);
    header->shape.rank = (int)sr_scan_count(in, SR_MOST_AXES);
    for (int axis = 0; axis < header->shape.rank; axis++)
        header->shape.length[axis] = sr_scan_count(in, INT64_MAX);
    uint64_t all_axes = (1ULL << header->shape.rank) - 1;
    header->reduced = (uint32_t)sr_scan_count(in, all_axes);
    scan_keys(in, request, header);
    sr_scan_require(in, sr_array_header_fits(header), "an array is too large");
    if (sr_scan_require(in,
                        (request->skip_nan || isnan(header->missing.high)) &&
                            (header->shape.rank || !request->shards) &&
                            (!request->total || (header->reduced == all_axes && !header->key_dtype)),
                        "an array contradicts the job"))
        return true;
    sr_state_names_free(&header->names);
    return false;
}

void sr_state_names_free(sr_state_names *names) {
    free(names->label);
    free(names->name);
    *names = (sr_state_names){0};
}
