#include "catalog/select.h"

#include <fnmatch.h>

#include "base/suggest.h"
#include "formats/derived.h"
#include "formats/raw.h"

static const char *const part_names[] = {"real", "imag"};
static const sr_column_use operand_uses[SR_OPERANDS] = {SR_COLUMN_FLOATS, SR_COLUMN_INTEGERS, SR_COLUMN_INTEGERS,
                                                        SR_COLUMN_KEYS, SR_COLUMN_KEYS};

static sr_array *array_at(const sr_chooser *self, size_t index) {
    return sr_store_array(&self->catalog->store, index);
}

static bool same(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

/* Which part of a complex array the name means, or -1. */
static int part_called(const sr_array *array, const char *name) {
    size_t length = array->name ? strlen(array->name) : 0;
    if (!sr_is_complex(array->dtype) ||
        (array->name && (strncmp(name, array->name, length) != 0 || name[length++] != '.')))
        return -1;
    return same(name + length, part_names[0]) ? 0 : same(name + length, part_names[1]) ? 1 : -1;
}

static bool refuse_name(const sr_chooser *self, const char *name, sr_error *error) {
    const char *near = NULL;
    for (size_t i = self->contents.first; !near && i < self->contents.end; i++)
        if (array_at(self, i)->name)
            near = sr_nearest_word(name, strlen(name), (const char *const *)&array_at(self, i)->name, 1);
    if (near)
        return SR_FAIL(error, "%s: there is no array '%s'; did you mean '%s'?", self->contents.file, name, near);
    return SR_FAIL(error, "%s: there is no array '%s'; 'splitred info' lists them", self->contents.file, name);
}

static bool refuse_complex(const sr_array *array, sr_error *error) {
    char joint = array->name ? '.' : ':';
    return SR_FAIL(error, "%s: it is complex; pick a part, as %s%creal or %s%cimag%s", array->title, array->title,
                   joint, array->title, joint, array->name ? ", or other arrays with --select" : "");
}

static sr_array *find(const sr_chooser *self, const char *name, sr_error *error) {
    for (size_t i = self->contents.first; i < self->contents.end; i++) {
        sr_array *array = array_at(self, i);
        int part = part_called(array, name);
        if (part >= 0)
            return sr_complex_part(&self->catalog->store, array, part, self->contents.file, error);
        if (same(array->name, name))
            return array;
    }
    refuse_name(self, name, error);
    return NULL;
}

/* `array` may be NULL, after a failure. */
static sr_array *as_operand(const sr_chooser *self, sr_array *array, sr_operand operand, sr_error *error) {
    bool is_key = operand_uses[operand] == SR_COLUMN_KEYS;
    if (!array)
        return NULL;
    if (is_key && array->text_bytes)
        return sr_string_keys(&self->catalog->store, array, &self->catalog->labels, error);
    if (sr_is_complex(array->dtype))
        refuse_complex(array, error);
    else if (!array->dtype || (array->labels && !is_key))
        sr_error_set(error, SR_BAD_INPUT, "%s: %s needs numbers%s, and this is none", array->title,
                     sr_operand_flags[operand], is_key ? " or text" : "");
    else
        return array;
    return NULL;
}

typedef struct {
    const char *pick;
    sr_column_use use;
} operand_column;

static sr_column_use use_as_operand(void *context, const char *name) {
    const operand_column *wanted = context;
    return !wanted->pick || same(name, wanted->pick) ? wanted->use : SR_COLUMN_UNUSED;
}

sr_array *sr_choose_operand(sr_chooser *self, sr_source *file, sr_operand operand, sr_error *error) {
    operand_column wanted = {self->pick, operand_uses[operand]};
    sr_list_request request = {self->inputs,   NULL,   &self->catalog->labels, wanted.use, self->pick != NULL,
                               use_as_operand, &wanted};
    sr_contents *contents = &self->contents;
    if (!sr_contents_list(contents, &self->catalog->store, file, &request, error))
        return NULL;
    if (!self->pick && contents->end - contents->first != 1) {
        sr_error_set(error, SR_BAD_INPUT, "%s: it has %zu arrays, and %s needs one; pick it as %s:NAME", contents->file,
                     contents->end - contents->first, sr_operand_flags[operand], self->path);
        return NULL;
    }
    sr_array *array =
        as_operand(self, self->pick ? find(self, self->pick, error) : array_at(self, contents->first), operand, error);
    sr_contents_rest(contents, &self->catalog->store);
    return array;
}

typedef enum { UNWANTED, WANTED, NAMED } interest;

/* A file that is one array goes by its path. */
static interest interest_in(const sr_chooser *self, const char *name) {
    const sr_inputs *inputs = self->inputs;
    if (self->pick && !same(name, self->pick))
        return UNWANTED;
    name = name ? name : self->path;
    interest most = inputs->pattern_count ? UNWANTED : WANTED;
    for (size_t i = 0; i < inputs->pattern_count; i++) {
        interest own = same(name, inputs->patterns[i])              ? NAMED
                       : fnmatch(inputs->patterns[i], name, 0) == 0 ? WANTED
                                                                    : UNWANTED;
        self->matched[i] |= own != UNWANTED;
        most = own > most ? own : most;
    }
    return most && self->pick ? NAMED : most;
}

/* The last operand of that name, so that a column that is also a key is kept as text; or -1. */
static int operand_called(const sr_chooser *self, const char *name) {
    int operand = SR_OPERANDS - 1;
    while (operand >= 0 && !same(name, self->operands[operand]))
        operand--;
    return operand;
}

/* An operand is not reduced, unless it is the very array that was picked. */
static interest interest_in_reducing(const sr_chooser *self, const char *name) {
    interest own = interest_in(self, name);
    return self->pick || operand_called(self, name) < 0 ? own : UNWANTED;
}

static sr_column_use use_in_input(void *context, const char *name) {
    int operand = operand_called(context, name);
    return operand >= 0 ? operand_uses[operand] : interest_in(context, name) ? SR_COLUMN_VALUES : SR_COLUMN_UNUSED;
}

static bool impose_layout(const sr_chooser *self, sr_array *array, sr_error *error) {
    return !self->contents.format->has_header || !array->dtype ||
           sr_raw_impose(array, &self->inputs->layout->storage, error);
}

/* Parts are taken only when asked for, by a pick or a pattern. */
static bool choose_parts(const sr_chooser *self, sr_array *array, sr_arrays *chosen, sr_error *error) {
    for (int part = 0; part < 2 && (self->pick || self->inputs->pattern_count); part++) {
        char *name = sr_complex_part_name(array, part, error);
        if (!name)
            return false;
        interest own = interest_in_reducing(self, name);
        free(name);
        if (!own)
            continue;
        sr_array *taken = impose_layout(self, array, error)
                              ? sr_complex_part(&self->catalog->store, array, part, self->contents.file, error)
                              : NULL;
        if (!taken || !SR_PUSH(chosen, taken, error))
            return false;
    }
    return true;
}

/* Damage to its header could make a member of numbers look like something else, so its CRC is verified. */
static bool pass_over(const sr_chooser *self, sr_array *array, sr_error *error) {
    uint64_t size;
    if (self->contents.format->has_members && !array->strides) {
        if (!sr_source_measure(array->source, SR_UNKNOWN, &size, error))
            return false;
        sr_source_rest(array->source);
    }
    return SR_PUSH(self->passed_over, array, error);
}

static bool consider(const sr_chooser *self, sr_array *array, sr_arrays *chosen, sr_error *error) {
    size_t before = chosen->count;
    if (sr_is_complex(array->dtype) && !choose_parts(self, array, chosen, error))
        return false;
    interest own = interest_in_reducing(self, array->name);
    if (!own || (own == WANTED && chosen->count > before))
        return true;
    if (!self->inputs->listing && sr_is_complex(array->dtype))
        return refuse_complex(array, error);
    if (self->inputs->listing || (array->dtype && !array->labels))
        return impose_layout(self, array, error) && SR_PUSH(chosen, array, error);
    if (own != NAMED)
        return pass_over(self, array, error);
    return SR_FAIL(error, "%s: it does not hold numbers that can be reduced%s%s", array->title,
                   array->first_word ? ": " : "", array->first_word ? array->first_word : "");
}

bool sr_choose_arrays(sr_chooser *self, sr_source *file, sr_arrays *chosen, sr_array **operands, sr_error *error) {
    const sr_inputs *inputs = self->inputs;
    sr_list_request request = {inputs,
                               &inputs->layout->storage,
                               &self->catalog->labels,
                               SR_COLUMN_VALUES,
                               self->pick || inputs->pattern_count,
                               use_in_input,
                               self};
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++)
        request.by_column |= self->operands[k] != NULL;
    if (!sr_contents_list(&self->contents, &self->catalog->store, file, &request, error) ||
        (self->pick && !find(self, self->pick, error)))
        return false;
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++) {
        if (self->operands[k] && !file)
            return SR_FAIL(error, "%s :%s needs an input", sr_operand_flags[k], self->operands[k]);
        if (self->operands[k] && !(operands[k] = as_operand(self, find(self, self->operands[k], error), k, error)))
            return false;
    }
    for (size_t i = self->contents.first; i < self->contents.end; i++)
        if (!consider(self, array_at(self, i), chosen, error))
            return false;
    sr_contents_rest(&self->contents, &self->catalog->store);
    return true;
}
