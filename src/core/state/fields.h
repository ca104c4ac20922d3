/* Tagged, sized fields, by which format 3 grows without a new version. A field is a tag, a size and that many bytes.
 * A reader refuses an odd tag that it does not know, and passes over an even one. */
#ifndef SR_CORE_STATE_FIELDS_H
#define SR_CORE_STATE_FIELDS_H

#include "core/state/wire.h"

/* What is emitted between these two is the field's content. The first gives the place that the second takes. */
size_t sr_open_field(sr_emitter *out, uint64_t tag);
void sr_close_field(sr_emitter *out, size_t start);

/* These emit nothing for 0, NULL and SR_NO_DTYPE. */
void sr_emit_count_field(sr_emitter *out, uint64_t tag, uint64_t count);
void sr_emit_string_field(sr_emitter *out, uint64_t tag, const char *text);
void sr_emit_dtype_field(sr_emitter *out, uint64_t tag, sr_dtype dtype);

/* Reads a size, and gives the offset at which so many bytes end. */
uint64_t sr_get_size(sr_wire_reader *in);
void sr_skip_to(sr_wire_reader *in, uint64_t end);
/* Passes over the content of an unknown field, or refuses it. */
void sr_skip_field(sr_wire_reader *in, uint64_t tag, uint64_t end);

/* Reads the content of a field, which ends at `end`. False if it does not know the tag. */
typedef bool sr_field_reader(sr_wire_reader *in, uint64_t tag, uint64_t end, void *context);
/* Reads fields up to `end`. Their tags must rise, so none comes twice and each can rely on those before it. */
bool sr_get_fields(sr_wire_reader *in, uint64_t end, sr_field_reader *read, void *context);

#endif
