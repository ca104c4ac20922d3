#include "data/formats/grid/zarr_array.h"

#include "data/formats/grid/strings.h"
#include "data/formats/grid/zarr_chunks.h"
#include "data/formats/grid/zarr_values.h"

typedef struct {
    const sr_zarr_node *node;
    sr_array *array;
    sr_zarr_array *zarr;
    sr_shape chunk;
    int order[SR_MOST_AXES]; /* the array's axes as a chunk stores them, slowest first */
    sr_error *error;
} builder;

static const char *text_at(const cJSON *object, const char *key, const char *otherwise) {
    const char *text = sr_json_text(sr_json_get(object, key));
    return text ? text : otherwise;
}

static bool is_nothing(const cJSON *item) {
    return !item || cJSON_IsNull(item) || (cJSON_IsArray(item) && !item->child);
}

/* An extension is its name, or an object with a name and a configuration. */
static const char *name_of(const cJSON *extension) {
    return sr_json_text(extension) ? sr_json_text(extension) : text_at(extension, "name", "");
}

static const cJSON *settings_of(const cJSON *extension) {
    return sr_json_get(extension, "configuration");
}

static bool read_lengths(const cJSON *object, const char *key, sr_shape *shape, sr_error *error) {
    const cJSON *list = sr_json_get(object, key);
    if (!cJSON_IsArray(list))
        return sr_zarr_invalid(key, error);
    shape->rank = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        sr_number number;
        bool is_float;
        if (shape->rank == SR_MOST_AXES)
            return SR_FAIL(error, "its %s is past the limit of %d axes", key, SR_MOST_AXES);
        if (!sr_json_number(item, &number, &is_float) || number.high < 0 ||
            !sr_element_of(number, SR_I64, &shape->length[shape->rank++]))
            return sr_zarr_invalid(key, error);
    }
    return true;
}

/* An empty axis may have empty chunks. */
static bool read_chunk_shape(const builder *self, const cJSON *object, const char *key, sr_shape *shape) {
    if (!read_lengths(object, key, shape, self->error))
        return false;
    bool is_valid = shape->rank == self->array->shape.rank;
    for (int axis = 0; is_valid && axis < shape->rank; axis++) {
        is_valid = shape->length[axis] || sr_shape_elements(&self->array->shape) == 0;
        shape->length[axis] = sr_max(1, shape->length[axis]);
    }
    return is_valid || sr_zarr_invalid(key, self->error);
}

static sr_dtype dtype_named(const char *name, bool *big_endian) {
    static const struct {
        const char *code, *name;
        sr_dtype dtype;
    } types[] = {{"b1", "bool", SR_BOOL},          {"i1", "int8", SR_I8},     {"i2", "int16", SR_I16},
                 {"i4", "int32", SR_I32},          {"i8", "int64", SR_I64},   {"u1", "uint8", SR_U8},
                 {"u2", "uint16", SR_U16},         {"u4", "uint32", SR_U32},  {"u8", "uint64", SR_U64},
                 {"f2", "float16", SR_F16},        {"f4", "float32", SR_F32}, {"f8", "float64", SR_F64},
                 {"bfloat16", "bfloat16", SR_BF16}};
    *big_endian = *name == '>';
    for (size_t i = 0; *name && i < sizeof types / sizeof *types; i++)
        if (strchr("<>|", *name) ? strcmp(name + 1, types[i].code) == 0 : strcmp(name, types[i].name) == 0)
            return types[i].dtype;
    return SR_NO_DTYPE;
}

static bool counts_strings(const char *codec) {
    return strcmp(codec, "vlen-utf8") == 0 || strcmp(codec, "vlen-bytes") == 0;
}

/* Version 2 keeps strings of any length as objects, which its first filter turns into bytes. */
static sr_zarr_strings strings_named(const cJSON *type, const cJSON *filters) {
    const char *name = name_of(type), *code = *name && strchr("<>|", *name) ? name + 1 : "";
    const char *filter = text_at(cJSON_GetArrayItem(filters, 0), "id", "");
    sr_zarr_strings strings = {.big_endian = *name == '>'};
    sr_number size;
    bool is_float;
    if (*code == 'S' || *code == 'U')
        strings.size = strtoul(code + 1, NULL, 10) % UINT32_MAX * (*code == 'U' ? 4 : 1);
    else if (sr_json_number(sr_json_get(settings_of(type), "length_bytes"), &size, &is_float) &&
             !sr_element_of(size, SR_U32, &strings.size))
        return strings;
    if (*code == 'S' || strcmp(name, "null_terminated_bytes") == 0)
        strings.kind = SR_BYTE_STRINGS;
    else if ((*code == 'U' || strcmp(name, "fixed_length_utf32") == 0) && strings.size % 4 == 0)
        strings.kind = SR_UTF32_STRINGS;
    else if (*code == 'O' ? counts_strings(filter)
                          : strcmp(name, "string") == 0 || strcmp(name, "variable_length_bytes") == 0)
        strings.kind = SR_COUNTED_STRINGS;
    return strings;
}

/* Whatever is not known to be bytes may be numbers, and so may Python's objects. */
static void name_other_type(sr_array *array, const char *name) {
    array->type_name = "other";
    array->unreadable = !strstr(name, "bytes");
}

/* Gives NumPy's times their units, such as "datetime64[10ms]". Other types are left without. */
static bool read_time_units(const cJSON *type, sr_array *array, sr_error *error) {
    const char *name = name_of(type), *code = *name && strchr("<>", *name) ? name + 1 : "";
    sr_number factor = sr_number_of(1);
    bool is_float;
    if (strncmp(code, "M8", 2) == 0 || strncmp(code, "m8", 2) == 0)
        return (array->units = sr_format(error, "%s64%s", *code == 'M' ? "datetime" : "timedelta", code + 2)) != NULL;
    if (strcmp(name, "numpy.datetime64") != 0 && strcmp(name, "numpy.timedelta64") != 0)
        return true;
    sr_json_number(sr_json_get(settings_of(type), "scale_factor"), &factor, &is_float);
    const char *unit = text_at(settings_of(type), "unit", "");
    name += strlen("numpy.");
    array->units = factor.high == 1 ? sr_format(error, "%s[%s]", name, unit)
                                    : sr_format(error, "%s[%.0f%s]", name, factor.high, unit);
    return array->units != NULL;
}

static bool name_axes(const builder *self, sr_variables *variables) {
    const cJSON *names = sr_json_get(self->node->metadata, "dimension_names");
    if (!cJSON_IsArray(names))
        names = sr_json_get(self->node->attributes, "_ARRAY_DIMENSIONS");
    if (!cJSON_IsArray(names) || cJSON_GetArraySize(names) != self->array->shape.rank)
        return true;
    int axis = 0;
    for (const cJSON *item = names->child; item; item = item->next, axis++) {
        const char *name = sr_json_text(item);
        if (name && *name && !sr_variables_name_axis(variables, self->array, axis, name, self->error))
            return false;
    }
    return true;
}

static bool refuse(const builder *self, const char *what, const char *name) {
    return sr_chunks_refuse(&self->zarr->chunks, self->error,
                            "the Zarr %s '%s' is not read; write the array without it", what, name);
}

/* Version 3 has the codecs of version 2 behind a prefix. */
static const char *without_prefix(const char *name) {
    static const char prefix[] = "numcodecs.";
    return strncmp(name, prefix, strlen(prefix)) ? name : name + strlen(prefix);
}

/* It rounds numbers as they are written, and there is nothing to undo. */
static bool only_rounds(const char *name) {
    return strcmp(without_prefix(name), "bitround") == 0;
}

static bool add_filter(const builder *self, const char *name, const cJSON *settings) {
    const sr_filter *filter = sr_filter_named(without_prefix(name));
    const cJSON *stated = sr_json_get(settings, "elementsize");
    uint64_t element_size = 4;
    sr_number number;
    bool is_float;
    if (!filter)
        return refuse(self, "codec", name);
    if (stated && (!sr_json_number(stated, &number, &is_float) || !sr_element_of(number, SR_U32, &element_size)))
        return sr_zarr_invalid("elementsize", self->error);
    return sr_chunks_add_filter(&self->zarr->chunks, filter, (uint32_t)element_size, self->error);
}

static bool add_filters(const builder *self, const cJSON *list) {
    if (!is_nothing(list) && !cJSON_IsArray(list))
        return sr_zarr_invalid("filters", self->error);
    const cJSON *filter = list ? list->child : NULL;
    if (filter && self->zarr->strings.kind == SR_COUNTED_STRINGS)
        filter = filter->next;
    for (; filter; filter = filter->next)
        if (!only_rounds(text_at(filter, "id", "")) && !add_filter(self, text_at(filter, "id", ""), filter))
            return false;
    return true;
}

static bool read_separator(const builder *self, const cJSON *object, const char *key) {
    const char *separator = text_at(object, key, self->zarr->has_prefix ? "/" : ".");
    self->zarr->separator = *separator;
    return strcmp(separator, "/") == 0 || strcmp(separator, ".") == 0 || sr_zarr_invalid(key, self->error);
}

static bool read_version_2(builder *self) {
    const cJSON *metadata = self->node->metadata, *filters = sr_json_get(metadata, "filters");
    const cJSON *compressor = sr_json_get(metadata, "compressor");
    const char *order = text_at(metadata, "order", "");
    if (strcmp(order, "C") != 0 && strcmp(order, "F") != 0)
        return sr_zarr_invalid("order", self->error);
    for (int axis = 0, rank = self->array->shape.rank; *order == 'F' && axis < rank; axis++)
        self->order[axis] = rank - 1 - axis;
    return read_chunk_shape(self, metadata, "chunks", &self->chunk) &&
           read_separator(self, metadata, "dimension_separator") && add_filters(self, filters) &&
           (is_nothing(compressor) || add_filter(self, text_at(compressor, "id", ""), compressor));
}

static bool read_transpose(builder *self, const cJSON *settings) {
    sr_shape order;
    int before[SR_MOST_AXES];
    uint32_t seen = 0;
    if (!read_lengths(settings, "order", &order, self->error))
        return false;
    if (order.rank != self->chunk.rank)
        return sr_zarr_invalid("order", self->error);
    memcpy(before, self->order, sizeof before);
    for (int axis = 0; axis < order.rank; axis++) {
        if (order.length[axis] >= (uint64_t)order.rank || seen >> order.length[axis] & 1)
            return sr_zarr_invalid("order", self->error);
        seen |= 1U << order.length[axis];
        self->order[axis] = before[order.length[axis]];
    }
    return true;
}

static bool read_endian(const builder *self, const cJSON *codec, bool *big_endian) {
    const char *endian = text_at(settings_of(codec), "endian", "little");
    *big_endian = strcmp(endian, "big") == 0;
    return *big_endian || strcmp(endian, "little") == 0 || sr_zarr_invalid("endian", self->error);
}

static bool read_index_codecs(const builder *self, const cJSON *list, sr_zarr_sharding *sharding) {
    const cJSON *codec = cJSON_IsArray(list) ? list->child : NULL;
    if (!codec || strcmp(name_of(codec), "bytes") != 0)
        return refuse(self, "index codec", name_of(codec));
    if (!read_endian(self, codec, &sharding->index_is_big_endian))
        return false;
    sharding->index_has_checksum = codec->next && strcmp(name_of(codec->next), "crc32c") == 0;
    codec = sharding->index_has_checksum ? codec->next->next : codec->next;
    return !codec || refuse(self, "index codec", name_of(codec));
}

static bool read_codecs(builder *self, const cJSON *list);

/* The inner chunks are the chunks from here on. Their shape, and the index, have the axes as transposed so far. */
static bool read_sharding(builder *self, const cJSON *settings) {
    sr_zarr_array *zarr = self->zarr;
    if (zarr->levels == SR_MOST_SHARD_LEVELS)
        return sr_chunks_refuse(&zarr->chunks, self->error, "shards are nested past the limit of %d",
                                SR_MOST_SHARD_LEVELS);
    sr_zarr_sharding *sharding = &zarr->shardings[zarr->levels++];
    sr_shape inner;
    if (!read_chunk_shape(self, settings, "chunk_shape", &inner))
        return false;
    sharding->entries = 1;
    for (int k = inner.rank - 1; k >= 0; k--) {
        int axis = self->order[k];
        if (self->chunk.length[axis] % inner.length[k])
            return sr_zarr_invalid("chunk_shape", self->error);
        sharding->along[axis] = self->chunk.length[axis] / inner.length[k];
        sharding->step[axis] = sharding->entries;
        sharding->entries = sr_times(sharding->entries, sharding->along[axis]);
        self->chunk.length[axis] = inner.length[k];
    }
    if (sharding->entries > sr_max(zarr->chunks.memory / 256, 1 << 16))
        return sr_chunks_refuse(&zarr->chunks, self->error, "the index of a shard needs more than --memory allows");
    const char *location = text_at(settings, "index_location", "end");
    sharding->index_is_first = strcmp(location, "start") == 0;
    if (!sharding->index_is_first && strcmp(location, "end") != 0)
        return sr_zarr_invalid("index_location", self->error);
    return read_index_codecs(self, sr_json_get(settings, "index_codecs"), sharding) &&
           read_codecs(self, sr_json_get(settings, "codecs"));
}

static bool read_codecs(builder *self, const cJSON *list) {
    const cJSON *codec = cJSON_IsArray(list) ? list->child : NULL;
    sr_zarr_strings *strings = &self->zarr->strings;
    for (; codec && (strcmp(name_of(codec), "transpose") == 0 || only_rounds(name_of(codec))); codec = codec->next)
        if (!only_rounds(name_of(codec)) && !read_transpose(self, settings_of(codec)))
            return false;
    if (!codec)
        return sr_zarr_invalid("codecs", self->error);
    if (strcmp(name_of(codec), "sharding_indexed") == 0) {
        return codec->next ? refuse(self, "codec over whole shards", name_of(codec->next))
                           : read_sharding(self, settings_of(codec));
    }
    if (strings->kind == SR_COUNTED_STRINGS ? !counts_strings(name_of(codec)) : strcmp(name_of(codec), "bytes") != 0)
        return refuse(self, "codec", name_of(codec));
    if (!read_endian(self, codec, strings->kind ? &strings->big_endian : &self->zarr->chunks.decoding.big_endian))
        return false;
    while ((codec = codec->next))
        if (!add_filter(self, name_of(codec), settings_of(codec)))
            return false;
    return true;
}

static bool read_version_3(builder *self) {
    const cJSON *metadata = self->node->metadata, *grid = sr_json_get(metadata, "chunk_grid");
    const cJSON *keys = sr_json_get(metadata, "chunk_key_encoding"),
                *transformers = sr_json_get(metadata, "storage_transformers");
    self->zarr->has_prefix = strcmp(name_of(keys), "default") == 0;
    if (strcmp(name_of(grid), "regular") != 0)
        return refuse(self, "chunk grid", name_of(grid));
    if (!self->zarr->has_prefix && strcmp(name_of(keys), "v2") != 0)
        return refuse(self, "chunk key encoding", name_of(keys));
    if (!is_nothing(transformers))
        return refuse(self, "storage transformer", name_of(transformers->child));
    return read_chunk_shape(self, settings_of(grid), "chunk_shape", &self->chunk) &&
           read_separator(self, settings_of(keys), "separator") && read_codecs(self, sr_json_get(metadata, "codecs"));
}

static bool read_storage(builder *self, sr_attribute *fill_attribute) {
    sr_chunks *chunks = &self->zarr->chunks;
    uint32_t size = sr_dtype_size(chunks->decoding.stored);
    self->chunk = self->array->shape;
    for (int axis = 0; axis < self->chunk.rank; axis++)
        self->order[axis] = axis;
    if (!(self->node->version == 2 ? read_version_2 : read_version_3)(self))
        return false;
    sr_chunks_set_dense(chunks, &self->chunk, size);
    uint64_t stride = size;
    for (int k = self->chunk.rank - 1; k >= 0; k--) {
        chunks->chunk.stride[self->order[k]] = stride;
        stride = sr_times(stride, self->chunk.length[self->order[k]]);
    }
    const sr_zarr_strings *strings = &self->zarr->strings;
    return sr_zarr_read_fill(self->node, self->zarr, fill_attribute, self->error) &&
           (!strings->kind || sr_chunks_set_filters_aside(chunks, sr_times(stride / size, strings->size), self->error));
}

static bool read_type(builder *self, sr_variables *variables, sr_attributes *attributes) {
    const char *key = self->node->version == 2 ? "dtype" : "data_type";
    const cJSON *type = sr_json_get(self->node->metadata, key);
    if (!type)
        return sr_zarr_invalid(key, self->error);
    bool big_endian;
    sr_dtype dtype = dtype_named(name_of(type), &big_endian);
    sr_zarr_strings strings = strings_named(type, sr_json_get(self->node->metadata, "filters"));
    if (!read_time_units(type, self->array, self->error))
        return false;
    if (self->array->units) {
        dtype = SR_I64;
    } else if (strings.kind) {
        sr_mark_strings(self->array);
        dtype = SR_U32;
        big_endian = false;
    } else if (!dtype) {
        name_other_type(self->array, name_of(type));
        return true;
    }
    self->zarr = sr_variables_chunk(variables, self->array, &sr_zarr_kind, sizeof *self->zarr,
                                    sr_decoding_of(dtype, big_endian), self->error);
    if (!self->zarr)
        return false;
    self->zarr->strings = strings;
    self->zarr->store = variables->source->name;
    self->zarr->path = sr_format(self->error, "%s", self->array->name ? self->array->name : "");
    return self->zarr->path && read_storage(self, &attributes->at[SR_FILL_VALUE]);
}

bool sr_zarr_add(sr_variables *variables, const sr_zarr_node *node, sr_error *error) {
    builder self = {.node = node, .error = error};
    sr_attributes attributes = {0};
    sr_shape shape;
    bool added = sr_zarr_read_attributes(node, &attributes, error);
    if (added && node->is_array)
        added = read_lengths(node->metadata, "shape", &shape, error) &&
                (self.array = sr_variables_add(variables, node->group ? node->path : NULL, &shape, error)) &&
                name_axes(&self, variables) && read_type(&self, variables, &attributes);
    added = added && sr_variables_describe(variables, self.array, &attributes, error);
    sr_attributes_free(&attributes);
    return added;
}
