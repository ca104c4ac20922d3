#include "formats/grid/zarr_array.h"

#include "formats/grid/zarr_chunks.h"

typedef struct {
    const sr_zarr_node *node;
    sr_array *array;
    sr_zarr_array *zarr;
    sr_shape chunk;
    int order[SR_MOST_AXES]; /* the array's axes as a chunk stores them, slowest first */
    sr_error *error;
} builder;

static bool invalid(const char *key, sr_error *error) {
    return SR_FAIL(error, "the metadata's %s is missing or invalid; fetch or write it again", key);
}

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
        return invalid(key, error);
    shape->rank = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        sr_number number;
        bool is_float;
        if (shape->rank == SR_MOST_AXES)
            return SR_FAIL(error, "its %s is past the limit of %d axes", key, SR_MOST_AXES);
        if (!sr_json_number(item, &number, &is_float) || number.high < 0 ||
            !sr_element_of(number, SR_I64, &shape->length[shape->rank++]))
            return invalid(key, error);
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
    return is_valid || invalid(key, self->error);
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

/* Whatever is not known to be text or time may be numbers. */
static void name_other_type(sr_array *array, const char *name) {
    bool has_code = *name && strchr("<>|", *name) && name[1];
    bool is_text = has_code ? strchr("SUO", name[1]) != NULL
                            : strstr(name, "string") || strstr(name, "utf") || strstr(name, "bytes");
    bool is_time = has_code ? strchr("Mm", name[1]) != NULL : strstr(name, "time") != NULL;
    array->type_name = is_text ? "text" : "other";
    array->unreadable = !is_text && !is_time;
}

static bool read_special(const char *text, sr_number *number) {
    *number = sr_number_of(strcmp(text, "NaN") == 0 ? SR_NAN : *text == '-' ? -SR_INFINITY : SR_INFINITY);
    return strcmp(text, "NaN") == 0 || strcmp(text + (*text == '-'), "Infinity") == 0;
}

/* A little-endian f64 is 11 digits and one of padding. */
static bool read_base64(const char *text, sr_number *number) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (strspn(text, digits) != 11 || strcmp(text + 11, "=") != 0)
        return false;
    sr_u128 bits = 0;
    for (int i = 0; i < 11; i++)
        bits = bits << 6 | (uint64_t)(strchr(digits, text[i]) - digits);
    *number = sr_number_of(sr_double(__builtin_bswap64((uint64_t)(bits >> 2))));
    return true;
}

static bool read_number(const cJSON *item, sr_number *number, bool *is_float) {
    const char *text = sr_json_text(item);
    *is_float = text != NULL;
    *number = sr_number_of(cJSON_IsTrue(item));
    return text ? read_special(text, number) : cJSON_IsBool(item) || sr_json_number(item, number, is_float);
}

/* In the host's byte order. */
static bool read_fill(const builder *self, uint64_t *bits) {
    const cJSON *item = sr_json_get(self->node->metadata, "fill_value");
    const char *text = sr_json_text(item);
    sr_dtype dtype = self->zarr->chunks.decoding.stored;
    sr_number number;
    bool is_float;
    *bits = 0;
    if (!item || cJSON_IsNull(item))
        return true;
    if (text && strncmp(text, "0x", 2) == 0 && strlen(text + 2) == 2 * sr_dtype_size(dtype) &&
        !text[2 + strspn(text + 2, "0123456789abcdefABCDEF")]) {
        *bits = strtoull(text, NULL, 16);
        return true;
    }
    return (read_number(item, &number, &is_float) && (sr_element_of(number, dtype, bits) || sr_is_float(dtype))) ||
           invalid("fill_value", self->error);
}

static bool append_word(sr_attribute *attribute, const char *word, sr_bytes *text, sr_error *error) {
    if (text->size)
        text->data[text->size - 1] = ' ';
    bool appended = sr_bytes_append(text, word, strlen(word) + 1, error);
    attribute->text = text->data;
    return appended;
}

static bool read_attribute(const cJSON *value, sr_attribute *attribute, sr_error *error) {
    sr_bytes text = {0};
    bool is_list = value && cJSON_IsArray(value);
    attribute->is_set = value && !cJSON_IsNull(value);
    for (const cJSON *item = is_list ? value->child : value; item; item = is_list ? item->next : NULL) {
        const char *word = cJSON_IsBool(item) ? (cJSON_IsTrue(item) ? "true" : "false") : sr_json_text(item);
        sr_number number;
        bool is_float;
        if (word && !append_word(attribute, word, &text, error))
            return false;
        if (!read_number(item, &number, &is_float))
            continue;
        attribute->numbers[sr_min(attribute->count++, SR_MOST_FILLS - 1)] = number;
        attribute->is_float |= is_float;
    }
    return true;
}

static bool read_attributes(const cJSON *object, sr_attributes *attributes, sr_error *error) {
    for (int key = 0; key < SR_ATTRIBUTES; key++)
        if (!read_attribute(sr_json_get(object, sr_attribute_names[key]), &attributes->at[key], error))
            return false;
    return true;
}

/* xarray keeps the _FillValue as version 2's fill_value, and spells a float one in base64 in version 3. */
static void read_fill_attribute(const builder *self, uint64_t fill, sr_attribute *attribute) {
    const sr_zarr_node *node = self->node;
    sr_dtype dtype = self->zarr->chunks.decoding.stored;
    if (node->version == 2 && sr_json_get(node->attributes, "_ARRAY_DIMENSIONS") &&
        !is_nothing(sr_json_get(node->metadata, "fill_value"))) {
        attribute->numbers[0] = sr_load(dtype, &fill, 0);
        attribute->count = attribute->is_set = true;
    } else if (node->version == 3 && sr_is_float(dtype) && attribute->text && !attribute->count) {
        attribute->count = read_base64(attribute->text, attribute->numbers);
    }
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

/* Version 3 has the compressors of version 2 behind a prefix. */
static bool add_filter(const builder *self, const char *name) {
    static const char prefix[] = "numcodecs.";
    const sr_filter *filter = sr_filter_named(strncmp(name, prefix, strlen(prefix)) ? name : name + strlen(prefix));
    return filter ? sr_chunks_add_filter(&self->zarr->chunks, filter, 0, self->error) : refuse(self, "codec", name);
}

static bool read_separator(const builder *self, const cJSON *object, const char *key) {
    const char *separator = text_at(object, key, self->zarr->has_prefix ? "/" : ".");
    self->zarr->separator = *separator;
    return strcmp(separator, "/") == 0 || strcmp(separator, ".") == 0 || invalid(key, self->error);
}

static bool read_version_2(builder *self) {
    const cJSON *metadata = self->node->metadata, *filters = sr_json_get(metadata, "filters");
    const cJSON *compressor = sr_json_get(metadata, "compressor");
    const char *order = text_at(metadata, "order", "");
    if (strcmp(order, "C") != 0 && strcmp(order, "F") != 0)
        return invalid("order", self->error);
    for (int axis = 0, rank = self->array->shape.rank; *order == 'F' && axis < rank; axis++)
        self->order[axis] = rank - 1 - axis;
    return read_chunk_shape(self, metadata, "chunks", &self->chunk) &&
           read_separator(self, metadata, "dimension_separator") &&
           (is_nothing(filters) || refuse(self, "codec", text_at(filters->child, "id", ""))) &&
           (is_nothing(compressor) || add_filter(self, text_at(compressor, "id", "")));
}

static bool read_transpose(builder *self, const cJSON *settings) {
    sr_shape order;
    int before[SR_MOST_AXES];
    uint32_t seen = 0;
    if (!read_lengths(settings, "order", &order, self->error))
        return false;
    if (order.rank != self->chunk.rank)
        return invalid("order", self->error);
    memcpy(before, self->order, sizeof before);
    for (int axis = 0; axis < order.rank; axis++) {
        if (order.length[axis] >= (uint64_t)order.rank || seen >> order.length[axis] & 1)
            return invalid("order", self->error);
        seen |= 1U << order.length[axis];
        self->order[axis] = before[order.length[axis]];
    }
    return true;
}

static bool read_endian(const builder *self, const cJSON *codec, bool *big_endian) {
    const char *endian = text_at(settings_of(codec), "endian", "little");
    *big_endian = strcmp(endian, "big") == 0;
    return *big_endian || strcmp(endian, "little") == 0 || invalid("endian", self->error);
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
            return invalid("chunk_shape", self->error);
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
        return invalid("index_location", self->error);
    return read_index_codecs(self, sr_json_get(settings, "index_codecs"), sharding) &&
           read_codecs(self, sr_json_get(settings, "codecs"));
}

static bool read_codecs(builder *self, const cJSON *list) {
    const cJSON *codec = cJSON_IsArray(list) ? list->child : NULL;
    for (; codec && strcmp(name_of(codec), "transpose") == 0; codec = codec->next)
        if (!read_transpose(self, settings_of(codec)))
            return false;
    if (!codec)
        return invalid("codecs", self->error);
    if (strcmp(name_of(codec), "sharding_indexed") == 0) {
        return codec->next ? refuse(self, "codec over whole shards", name_of(codec->next))
                           : read_sharding(self, settings_of(codec));
    }
    if (strcmp(name_of(codec), "bytes") != 0)
        return refuse(self, "codec", name_of(codec));
    if (!read_endian(self, codec, &self->zarr->chunks.decoding.big_endian))
        return false;
    while ((codec = codec->next))
        if (!add_filter(self, name_of(codec)))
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
    uint64_t fill;
    self->chunk = self->array->shape;
    for (int axis = 0; axis < self->chunk.rank; axis++)
        self->order[axis] = axis;
    if (!(self->node->version == 2 ? read_version_2 : read_version_3)(self) || !read_fill(self, &fill))
        return false;
    sr_chunks_set_dense(chunks, &self->chunk, size);
    uint64_t stride = size;
    for (int k = self->chunk.rank - 1; k >= 0; k--) {
        chunks->chunk.stride[self->order[k]] = stride;
        stride = sr_times(stride, self->chunk.length[self->order[k]]);
    }
    chunks->fill = sr_as_stored(fill, size, chunks->decoding.big_endian);
    read_fill_attribute(self, fill, fill_attribute);
    return true;
}

static bool read_type(builder *self, sr_variables *variables, sr_attributes *attributes) {
    const char *key = self->node->version == 2 ? "dtype" : "data_type";
    const cJSON *type = sr_json_get(self->node->metadata, key);
    if (!type)
        return invalid(key, self->error);
    bool big_endian;
    sr_dtype dtype = dtype_named(name_of(type), &big_endian);
    if (!dtype) {
        name_other_type(self->array, name_of(type));
        return true;
    }
    self->zarr = sr_variables_chunk(variables, self->array, &sr_zarr_kind, sizeof *self->zarr,
                                    sr_decoding_of(dtype, big_endian), self->error);
    if (!self->zarr)
        return false;
    self->zarr->store = variables->source->name;
    return read_storage(self, &attributes->at[SR_FILL_VALUE]);
}

bool sr_zarr_add(sr_variables *variables, const char *name, const sr_zarr_node *node, sr_error *error) {
    builder self = {.node = node, .error = error};
    sr_attributes attributes = {0};
    sr_shape shape;
    bool added = read_attributes(node->attributes, &attributes, error);
    if (added && node->is_array)
        added = read_lengths(node->metadata, "shape", &shape, error) &&
                (self.array = sr_variables_add(variables, name, &shape, error)) && name_axes(&self, variables) &&
                read_type(&self, variables, &attributes);
    added = added && sr_variables_describe(variables, self.array, &attributes, error);
    sr_attributes_free(&attributes);
    return added;
}
