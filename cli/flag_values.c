#include "flag_values.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/decimal.h"
#include "base/system.h"
#include "data/formats/formats.h"

/* Too large a number becomes UINT64_MAX, which is past every option's limit. */
static bool read_number(const char *text, bool has_unit, uint64_t *number) {
    static const char units[] = "KMGT";
    char *end;
    *number = strtoull(text, &end, 10);
    const char *unit = has_unit && *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        *number = sr_times(*number, (uint64_t)1 << 10 * (unit - units + 1));
        end += strcmp(end + 1, "iB") == 0 ? 3 : 1;
    }
    return isdigit((unsigned char)*text) && !*end;
}

static bool set_number(void *field, const flag *option, const char *value, sr_error *error) {
    uint64_t number;
    if (read_number(value, option->action == SET_SIZE, &number) && number >= option->least && number <= option->most) {
        if (option->action == SET_COUNT32)
            *(uint32_t *)field = (uint32_t)number;
        else
            *(uint64_t *)field = number;
        return true;
    }
    if (option->action == SET_SIZE)
        return SR_FAIL(error, "--%s: '%s' is not a size such as 512K, 64M or 2G, of %" PRIu64 " or more bytes",
                       option->name, value, option->least);
    return SR_FAIL(error, "--%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64, option->name, value,
                   option->least, option->most);
}

static bool set_tolerance(double *field, const flag *option, const char *value, sr_error *error) {
    const char *end = value + strlen(value);
    return (sr_parse_double(value, end, field) == end && *field >= 0 && isfinite(*field)) ||
           SR_FAIL(error, "--%s: '%s' is not a finite number of 0 or more, such as 1e-6", option->name, value);
}

static bool refuse_choice(const flag *option, const char *value, sr_error *error) {
    return SR_FAIL(error, "--%s: '%s' is none of %s", option->name, value, option->value);
}

static bool set_least(unsigned *field, const flag *option, sr_error *error) {
    for (const flag *rival = flags; rival < flags + flag_count; rival++)
        if (rival != option && rival->action == SET_LEAST && rival->field == option->field && rival->least == *field)
            return SR_FAIL(error, "--%s and --%s contradict each other; give one", rival->name, option->name);
    *field = (unsigned)option->least;
    return true;
}

static bool set_float_type(sr_dtype *field, const flag *option, const char *value, sr_error *error) {
    sr_endian endian = SR_ENDIAN_UNSET;
    return (sr_dtype_parse(value, field, &endian, error) && *field <= SR_BF16 && endian != SR_BIG) ||
           refuse_choice(option, value, error);
}

bool apply_flag(options *parsed, const flag *option, const char *value, sr_error *error) {
    void *field = (char *)parsed + option->field;
    switch (option->action) {
    case SET_TRUE:
        *(bool *)field = true;
        return true;
    case SET_LEAST:
        return set_least(field, option, error);
    case SET_TEXT:
        *(const char **)field = value;
        return true;
    case SET_TOLERANCE:
        return set_tolerance(field, option, value, error);
    case SET_FORM:
        return sr_output_format_named(value, &parsed->output.format, error);
    case SET_FLOAT_TYPE:
        return set_float_type(field, option, value, error);
    case SET_FORMAT:
        parsed->inputs.format = sr_format_named(value);
        return parsed->inputs.format || SR_FAIL(error, "--from: '%s' is none of %s", value, sr_spell_formats().text);
    case SET_COMPRESSION:
        return sr_compression_named(value, &parsed->inputs.compression, error);
    case SET_PROFILE:
        parsed->profile = parsed->schedule.trace_runs = true;
        parsed->profile_path = value;
        return true;
    case ADD_WORD:
        return SR_PUSH((word_list *)field, value, error);
    case ADD_THRESHOLD:
        parsed->output.thresholds = &parsed->thresholds;
        return sr_thresholds_add(&parsed->thresholds, value, error);
    case LOAD_LAYOUT:
        parsed->layout.memory = parsed->memory ? parsed->memory : sr_usable_memory() / 2;
        return SR_PUSH(&parsed->layouts, value, error) && sr_layout_load(&parsed->layout, value, error);
    case SET_LAYOUT_KEY:
        return sr_layout_set(&parsed->layout, option->name, value, error);
    default:
        return set_number(field, option, value, error);
    }
}
