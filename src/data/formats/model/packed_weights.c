#include "data/formats/model/packed_weights.h"

#include <fnmatch.h>

#include "data/formats/derived.h"
#include "data/formats/model/scaled_reader.h"
#include "data/formats/model/sharded.h"

#define ONE(dtype) (1U << (dtype))
enum {
    FP8_OR_INT8 = ONE(SR_F8E4M3) | ONE(SR_F8E5M2) | ONE(SR_F8E4M3FNUZ) | ONE(SR_F8E5M2FNUZ) | ONE(SR_I8),
    WORDS = ONE(SR_I8) | ONE(SR_I16) | ONE(SR_I32) | ONE(SR_U8) | ONE(SR_U16) | ONE(SR_U32),
    CODES = FP8_OR_INT8 | WORDS,
    ANY = ONE(SR_DTYPES) - 2,
    MOST_COMPANIONS = 16
};

/* One value, one for each index of the first axes, or one for each block. A block's lengths are powers of two, and the
 * last on an axis may be cut short. */
static bool fit_blocks(sr_scaling *scaling) {
    const sr_shape *shape = &scaling->shape, *scales = &scaling->scales->shape;
    int rank = sr_shape_elements(scales) == 1 ? 0 : scales->rank;
    scaling->block.rank = shape->rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        uint64_t length = shape->length[axis], count = axis < rank ? scales->length[axis] : 1, block = 1;
        while (count > 1 && rank == shape->rank && block * count < length)
            block *= 2;
        scaling->block.length[axis] = block = count == 1 ? sr_max(1, length) : block;
        if (length && sr_divide_up(length, block) != count)
            return false;
    }
    return shape->rank > 0 && rank <= shape->rank;
}

static bool fit_scales(sr_scaling *scaling, sr_shape *shape) {
    *shape = scaling->shape = scaling->codes->shape;
    scaling->scale_dtype = scaling->scales->dtype;
    return sr_is_float(scaling->scale_dtype) && scaling->scale_dtype != SR_F64 && fit_blocks(scaling);
}

/* The last axis has the 16 bytes of a block, and each block has an exponent. */
static bool fit_mxfp4(sr_scaling *scaling, sr_shape *shape) {
    const sr_array *codes = scaling->codes, *scales = scaling->scales;
    *shape = scaling->shape = codes->shape;
    int last = --shape->rank;
    if (last < 1 || codes->shape.length[last] != 16 || !sr_shapes_match(shape, &scales->shape))
        return false;
    shape->length[last - 1] *= scaling->shape.length[last] = 32;
    scaling->has_nibbles = true;
    scaling->scale_dtype = SR_F8E8M0;
    return (scales->dtype == SR_U8 || scales->dtype == SR_F8E8M0) && fit_blocks(scaling);
}

/* A tensor of one of these dtypes, whose name has this ending, is packed if the checkpoint has a tensor with one of the
 * `signs` in the ending's place. Those with one of the `extras` belong to it too. Both lists are split by blanks. */
typedef struct {
    const char *what, *ending;
    uint32_t dtypes;
    const char *signs, *extras;
    /* If it is decoded, with one sign and no extras: whether the scales fit, and the weight's shape. */
    bool (*fit)(sr_scaling *scaling, sr_shape *shape);
} packing;

/* The first match counts. */
static const packing packings[] = {
    {"4-bit weight of bitsandbytes", "", ANY,
     ".quant_state.bitsandbytes__nf4 .quant_state.bitsandbytes__fp4 .quant_map",
     .extras = ".absmax .nested_absmax .nested_quant_map"},
    {"4-bit weight of bitsandbytes", "", ONE(SR_U8), ".absmax", .extras = ""},
    {"8-bit weight of bitsandbytes", "weight", ONE(SR_I8), "SCB", .extras = "weight_format"},
    {"8-bit state of bitsandbytes", "state1", ONE(SR_U8), "qmap1", .extras = "absmax1"},
    {"8-bit state of bitsandbytes", "state2", ONE(SR_U8), "qmap2", .extras = "absmax2"},
    {"GPTQ or AWQ weight", "qweight", WORDS, "scales qzeros", .extras = "g_idx zeros scaled_zeros"},
    {"ExLlama weight", "q_weight", WORDS, "q_scale", .extras = "q_scale_max q_groups q_invperm"},
    {"ExLlama weight", "trellis", WORDS, "suh svh", .extras = ""},
    {"weight of compressed-tensors", "_packed", WORDS, "_scale", .extras = "_shape _zero_point _g_idx _global_scale"},
    {"weight of HQQ", "W_q", CODES, "scale meta.scale", .extras = "zero meta.zero"},
    {"weight of MLX", "weight", ONE(SR_U32), "scales", .extras = "biases"},
    {"MXFP4 weight", "_blocks", ONE(SR_U8), "_scales", "", fit_mxfp4},
    {"MXFP4 weight", ".blocks", ONE(SR_U8), ".scales", "", fit_mxfp4},
    {"weight with scales", "", FP8_OR_INT8, "_scale _scale_inv",
     "_zero_point _zero _zeros _offset _g_idx _scale_2 _scale_scale _global_scale", fit_scales},
    {"weight with a zero point", "", CODES, "_zero_point", .extras = "_scale"},
    {"packed weight", "weight", WORDS, "weight_scale weight_scale_inv", .extras = "weight_scale_2 weight_global_scale"},
    {"weight with scales", "weight", FP8_OR_INT8,
     "scale scales scale_weight qscale_weight weight_scales weight_scaler weights_scaling_factor", .extras = "zeros"},
    {"weight of Quanto", "_data._data", WORDS, "_scale", .extras = "_shift"},
    {"weight of Quanto", "_data", CODES, "_scale", .extras = "_shift"},
    {"weight of torchao", "_qdata", CODES, "_scale", .extras = "_zero_point"},
};

typedef struct {
    size_t index; /* in the store */
    bool is_repeated;
} place;

typedef struct {
    sr_store *store;
    size_t first, end; /* the arrays that are looked at */
    sr_error *error;
    sr_string_table names; /* of the tensors, and then those that were looked for in vain */
    SR_VECTOR(place) places;
    sr_bytes word;
    bool *is_applied; /* for each array: whether it is the scales of a weight that is decoded */
    /* The weight in hand. */
    const packing *row; /* NULL if the tensor is not packed */
    size_t stem;        /* the length of its name without the ending */
    size_t companions[MOST_COMPANIONS], companion_count;
} finder;

static bool is_named_tensor(const sr_array *array) {
    return array->is_tensor && array->name;
}

/* Leaves it empty if no tensor could hold codes, as in most checkpoints. */
static bool start_finder(finder *self) {
    bool has_codes = false;
    for (size_t i = self->first; i < self->end; i++)
        has_codes |= sr_store_array(self->store, i)->is_tensor && ONE(sr_store_array(self->store, i)->dtype) & CODES;
    for (size_t i = self->first; has_codes && i < self->end; i++) {
        const sr_array *array = sr_store_array(self->store, i);
        uint32_t number;
        if (!is_named_tensor(array))
            continue;
        if (!sr_string_table_intern(&self->names, array->name, strlen(array->name), &number, self->error))
            return false;
        if (number < self->places.count)
            self->places.at[number].is_repeated = true;
        else if (!SR_PUSH(&self->places, ((place){i, false}), self->error))
            return false;
    }
    return true;
}

static void free_finder(finder *self) {
    sr_string_table_free(&self->names);
    SR_FREE(&self->places);
    sr_bytes_free(&self->word);
    free(self->is_applied);
}

/* Leaves NULL if there is no tensor of that name. */
static bool look_up(finder *self, const char *name, size_t length, const place **found) {
    uint32_t number;
    if (!sr_string_table_intern(&self->names, name, length, &number, self->error))
        return false;
    *found = number < self->places.count ? &self->places.at[number] : NULL;
    return true;
}

static bool add_companions(finder *self, const char *name, const char *endings) {
    for (size_t length; (length = strcspn(endings, " ")) > 0; endings += length + (endings[length] == ' ')) {
        const place *found;
        self->word.size = 0;
        if (!sr_bytes_append(&self->word, name, self->stem, self->error) ||
            !sr_bytes_append(&self->word, endings, length, self->error) ||
            !look_up(self, self->word.data, self->word.size, &found))
            return false;
        if (found)
            self->companions[self->companion_count++] = found->index;
    }
    return true;
}

static bool find_packing(finder *self, const sr_array *array) {
    self->row = NULL;
    self->companion_count = 0;
    if (!self->places.count || !is_named_tensor(array))
        return true;
    size_t length = strlen(array->name);
    for (const packing *row = packings; !self->row && row < packings + sizeof packings / sizeof *packings; row++) {
        self->stem = length - sr_min(length, strlen(row->ending));
        if (!(ONE(array->dtype) & row->dtypes) || strcmp(array->name + self->stem, row->ending) != 0)
            continue;
        if (!add_companions(self, array->name, row->signs))
            return false;
        self->row = self->companion_count ? row : NULL;
    }
    return !self->row || add_companions(self, array->name, self->row->extras);
}

static const char stored_advice[] = "--no-decode gives what is stored";

static bool mark_packed(const finder *self, sr_array *codes) {
    const char *cause = !self->row->fit             ? "which is not decoded"
                        : self->companion_count > 1 ? "whose zero points or second scales are not applied"
                                                    : "whose scales do not fit it in shape or dtype";
    for (size_t i = 0; i < self->companion_count; i++) {
        sr_array *part = sr_store_array(self->store, self->companions[i]);
        if (!part->unreadable &&
            !sr_mark_unreadable(part, sr_format(self->error, "it is a part of the quantized tensor '%s'; %s",
                                                codes->name, stored_advice)))
            return false;
    }
    return sr_mark_unreadable(
        codes, sr_format(self->error, "it is a quantized %s, %s; %s", self->row->what, cause, stored_advice));
}

/* The weight changes places with its codes, at the store's end. */
static bool replace_codes(const finder *self, size_t index, const sr_scaling *scaling, const sr_shape *shape) {
    const sr_array *codes = scaling->codes;
    sr_array *weight = sr_store_new_like(self->store, codes, self->error);
    if (!weight)
        return false;
    weight->title[strlen(weight->title) - strlen(self->row->ending)] = '\0';
    weight->name[self->stem] = '\0';
    weight->shape = *shape;
    self->store->arrays.at[sr_store_count(self->store) - 1] = scaling->codes;
    self->store->arrays.at[index] = weight;
    return sr_array_set_scaling(weight, scaling, self->error);
}

static bool unpack(finder *self, size_t index) {
    sr_scaling scaling = {sr_store_array(self->store, index), .scales = sr_store_array(self->store, *self->companions)};
    sr_shape shape;
    if (!self->row->fit || self->companion_count > 1 || !self->row->fit(&scaling, &shape))
        return mark_packed(self, scaling.codes);
    self->is_applied[*self->companions - self->first] = true;
    return replace_codes(self, index, &scaling, &shape);
}

/* Shards are cut by size, so a weight at the end of one may have its scales in the next. */
static bool mark_orphans(const finder *self) {
    for (size_t i = self->first; i < self->end; i++) {
        sr_array *array = sr_store_array(self->store, i);
        if (is_named_tensor(array) && ONE(array->dtype) & CODES && fnmatch("*weight", array->name, 0) == 0 &&
            !sr_mark_unreadable(array, sr_format(self->error,
                                                 "its scales are not in this shard, so name the model's folder; %s",
                                                 stored_advice)))
            return false;
    }
    return true;
}

static void move_applied_past_end(finder *self) {
    sr_array **arrays = self->store->arrays.at;
    size_t kept = self->first;
    for (size_t i = self->first; i < self->end; i++)
        if (!self->is_applied[i - self->first]) {
            sr_array *array = arrays[i];
            arrays[i] = arrays[kept];
            arrays[kept++] = array;
        }
    self->end = kept;
}

static bool unpack_all(finder *self, const char *file) {
    bool has_packing = false, is_shard = file && sr_is_named_as_shard(file);
    if (!(self->is_applied = sr_new(self->end - self->first, sizeof(bool), self->error)))
        return false;
    for (size_t i = self->first; i < self->end; i++) {
        if (!find_packing(self, sr_store_array(self->store, i)) || (self->row && !unpack(self, i)))
            return false;
        has_packing |= self->row != NULL;
    }
    move_applied_past_end(self);
    return !has_packing || !is_shard || mark_orphans(self);
}

bool sr_unpack_weights(sr_store *store, size_t first, size_t *end, const char *file, sr_error *error) {
    finder self = {store, first, *end, .error = error};
    bool done = start_finder(&self) && (!self.places.count || unpack_all(&self, file));
    *end = self.end;
    free_finder(&self);
    return done;
}

/* A name that comes twice is of two models, which need not be quantized alike. */
static bool check_whole(finder *self, const sr_array *array) {
    const place *own;
    if (!find_packing(self, array))
        return false;
    if (!self->row)
        return true;
    return look_up(self, array->name, strlen(array->name), &own) &&
           ((own && own->is_repeated) ||
            SR_FAIL(self->error,
                    "%s: it is quantized, but %s is in another input, so name the model's folder or index; %s",
                    array->title, sr_store_array(self->store, *self->companions)->title, stored_advice));
}

bool sr_refuse_parted_weights(sr_store *store, size_t first, const sr_arrays *chosen, sr_error *error) {
    finder self = {store, first, sr_store_count(store), .error = error};
    bool are_whole = start_finder(&self);
    for (size_t i = 0; are_whole && i < chosen->count; i++)
        are_whole = check_whole(&self, chosen->at[i]);
    free_finder(&self);
    return are_whole;
}
