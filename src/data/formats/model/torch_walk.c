#include "data/formats/model/torch_walk.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/decimal.h"
#include "data/formats/header_tokens.h"
#include "data/formats/model/plain_numbers.h"

/* Shared references can make a small pickle expand without end, so the work is limited by the count of its links. A
 * step visits a value, or copies NAME_STEP bytes of a name; and a find costs FIND_STEPS, since it becomes an array. */
enum {
    MOST_NESTING = 256,
    MOST_NAME = 4096,
    LEAST_STEPS = 1 << 20,
    STEPS_A_LINK = 32,
    NAME_STEP = 16,
    FIND_STEPS = 16
};

enum { ON_PATH = 1, WALKED = 2, NO_NUMBERS = 4, QUEUED = 8 };

typedef enum {
    PLAIN, /* nothing is known of what was called */
    TENSOR,
    TYPED_TENSOR,
    WRAPPER, /* it stands for its first argument */
    RETYPED, /* its arguments are a function, a type, and that function's arguments */
    OPAQUE,  /* it takes items, but is no list */
    UNREADABLE
} role;

typedef struct {
    const char *module, *name;
    role role;
    const char *why;
} callable;

static const char numpy_advice[] = "it is a NumPy array; save it as a tensor or as .npy";
static const char object_advice[] = "it is an object with tensors inside; save its state_dict()";

/* The first match counts. */
static const callable callables[] = {
    {"torch._utils", "_rebuild_tensor_v2", .role = TENSOR},
    {"torch._utils", "_rebuild_tensor_v3", .role = TYPED_TENSOR},
    {"torch._utils", "_rebuild_tensor", .role = TENSOR},
    {"torch._utils", "_rebuild_parameter*", .role = WRAPPER},
    {"torch._utils", "_rebuild_device_tensor_from_cpu_tensor", .role = WRAPPER},
    {"torch._utils", "_rebuild_sparse*", UNREADABLE, .why = "it is a sparse tensor; save its to_dense()"},
    {"torch._utils", "_rebuild_qtensor", UNREADABLE, .why = "it is a quantized tensor; save its dequantize()"},
    {"torch._utils", "_rebuild_meta*", UNREADABLE, .why = "it is a meta tensor, which is saved with no elements"},
    {"torch._utils", "_rebuild_*", UNREADABLE, .why = "it is a special kind of tensor; save it as a plain one"},
    {"torch*", "_rebuild_from_type*", .role = RETYPED},
    {"collections", "Counter", .role = WRAPPER},
    {"collections", "deque", .role = OPAQUE},
    {"numpy*", "_reconstruct", UNREADABLE, .why = numpy_advice},
    {"numpy*", "_frombuffer", UNREADABLE, .why = numpy_advice},
    {"numpy*", "_mareconstruct", UNREADABLE, .why = numpy_advice},
};

typedef struct {
    sr_pickle *pickle;
    const char *file;
    sr_torch_quarry quarry;
    sr_torch_visitor *visit;
    void *context;
    sr_error *error;
    uint64_t steps_left, finds;
    sr_bytes name; /* of the value that is walked, with a dot before each key; not terminated */
    SR_VECTOR(sr_py_id) queue;
} walker;

static bool spend(walker *self, uint64_t steps) {
    if (steps > self->steps_left)
        return SR_FAIL(self->error, "%s: the pickle's shared references expand past the limit; save a flat dict",
                       self->file);
    self->steps_left -= steps;
    return true;
}

static const callable *callable_of(const sr_pickle *pickle, sr_py_id function) {
    static const callable plain = {.role = PLAIN};
    for (size_t i = 0; function && i < sizeof callables / sizeof *callables; i++)
        if (sr_py_is_global(pickle, function, callables[i].module, callables[i].name))
            return &callables[i];
    return &plain;
}

/* What made a value, and from which arguments. */
static const callable *maker_of(const sr_pickle *pickle, sr_py_id id, sr_py_id *arguments) {
    sr_py_id parts = sr_py_parts(pickle, id);
    const callable *maker = callable_of(pickle, sr_py_item(pickle, parts, 0));
    *arguments = sr_py_item(pickle, parts, 1);
    if (maker->role != RETYPED)
        return maker;
    maker = callable_of(pickle, sr_py_item(pickle, *arguments, 0));
    *arguments = sr_py_item(pickle, *arguments, 2);
    return maker;
}

static bool report(walker *self, sr_torch_find find) {
    if (self->name.size > MOST_NAME + 1)
        return SR_FAIL(self->error, "%s: the name of a tensor is longer than %d bytes, which is the limit", self->file,
                       MOST_NAME);
    if (!spend(self, FIND_STEPS + self->name.size / NAME_STEP) || !sr_bytes_append(&self->name, "", 1, self->error))
        return false;
    find.name = --self->name.size ? self->name.data + 1 : NULL;
    self->finds++;
    return self->visit(self->context, &find, self->error);
}

static bool enqueue(walker *self, sr_py_id id, unsigned passed) {
    sr_py_value *value = sr_py(self->pickle, id);
    if (!spend(self, 1))
        return false;
    if (value->kind < SR_PY_TUPLE || value->marks & (passed | NO_NUMBERS | QUEUED))
        return true;
    value->marks |= QUEUED;
    return SR_PUSH(&self->queue, id, self->error);
}

static bool enqueue_contents(walker *self, sr_py_id id, unsigned passed) {
    const sr_pickle *pickle = self->pickle;
    for (uint32_t link = sr_py_first(pickle, id); link; link = pickle->links.at[link].next)
        if (!enqueue(self, pickle->links.at[link].item, passed))
            return false;
    return enqueue(self, sr_py_parts(pickle, id), passed);
}

/* Whether a storage or a NumPy array can be reached from a value, but not through one that has a mark of `passed`. */
static bool search(walker *self, sr_py_id from, unsigned passed, bool *found) {
    *found = false;
    self->queue.count = 0;
    bool searched = enqueue_contents(self, from, passed);
    for (size_t i = 0; searched && !*found && i < self->queue.count; i++) {
        sr_py_id id = self->queue.at[i], arguments;
        *found = sr_py(self->pickle, id)->kind == SR_PY_PERSISTENT || maker_of(self->pickle, id, &arguments)->why;
        searched = enqueue_contents(self, id, passed);
    }
    for (size_t i = 0; i < self->queue.count; i++)
        sr_py(self->pickle, self->queue.at[i])->marks ^= QUEUED | (*found || passed ? 0 : NO_NUMBERS);
    return searched;
}

static bool append_text(walker *self, const char *text) {
    return sr_bytes_append(&self->name, text, strlen(text), self->error);
}

/* As Python prints it. */
static bool append_number(walker *self, const sr_py_value *number) {
    char text[SR_DOUBLE_TEXT + 1] = {0};
    if (number->kind == SR_PY_INTEGER)
        snprintf(text, sizeof text, "%" PRId64, number->integer);
    else
        sr_print_double(text, number->real);
    return append_text(self, text) &&
           (number->kind == SR_PY_INTEGER || strpbrk(text, ".en") || append_text(self, ".0"));
}

/* A key that is no text, number, bool or None goes by its position, as do the items of a list. */
static bool append_key(walker *self, sr_py_id id, uint32_t position) {
    const sr_py_value *key = sr_py(self->pickle, id);
    size_t length = sr_min(key->count, MOST_NAME + 1);
    switch (key->kind) {
    case SR_PY_TEXT:
        return spend(self, length / NAME_STEP) && sr_append_name(&self->name, key->text, length, self->error);
    case SR_PY_NONE:
        return append_text(self, "None");
    case SR_PY_BOOL:
        return append_text(self, key->integer ? "True" : "False");
    case SR_PY_INTEGER:
    case SR_PY_FLOAT:
        return append_number(self, key);
    default:
        return append_number(self, &(sr_py_value){.kind = SR_PY_INTEGER, .integer = position});
    }
}

static bool walk(walker *self, sr_py_id id, int depth);

static bool may_hold_numbers(const walker *self, const sr_py_value *value) {
    return (self->quarry == SR_PLAIN_NUMBERS || value->kind >= SR_PY_TUPLE) && !(value->marks & (ON_PATH | NO_NUMBERS));
}

static bool walk_item(walker *self, sr_py_id item, sr_py_id key, uint32_t position, int depth) {
    if (!may_hold_numbers(self, sr_py(self->pickle, item)))
        return spend(self, 1);
    size_t size = self->name.size;
    bool walked = append_text(self, ".") && append_key(self, key, position) && walk(self, item, depth + 1);
    self->name.size = size;
    return walked;
}

static bool walk_items(walker *self, sr_py_id id, int depth) {
    const sr_py_link *links = self->pickle->links.at;
    bool has_keys = sr_py(self->pickle, id)->kind == SR_PY_DICT;
    for (uint32_t link = sr_py_first(self->pickle, id), position = 0; link; link = links[link].next, position++) {
        sr_py_id key = has_keys ? links[link].item : 0;
        link = has_keys ? links[link].next : link;
        if (!walk_item(self, links[link].item, key, position, depth))
            return false;
    }
    return true;
}

/* Keys, and a subclass's attributes, may hold tensors that are not among the items. */
static bool walk_container(walker *self, sr_py_id id, int depth) {
    bool found;
    if (!walk_items(self, id, depth) || !search(self, id, ON_PATH | WALKED, &found))
        return false;
    size_t size = self->name.size;
    bool reported =
        !found || (append_text(self, ".__dict__") &&
                   report(self, (sr_torch_find){.unreadable = "these are tensors among the attributes or "
                                                              "keys of a container; save them as its items"}));
    self->name.size = size;
    return reported;
}

static bool walk_object(walker *self, sr_py_id id, int depth) {
    bool found;
    if (!search(self, id, 0, &found))
        return false;
    if (found && depth == 0)
        return SR_FAIL(self->error,
                       "%s: this is a whole module or other object, which is not read; save its "
                       "state_dict() instead",
                       self->file);
    return !found || report(self, (sr_torch_find){.unreadable = object_advice});
}

static bool is_container(const callable *maker, sr_py_kind kind) {
    return maker->role != OPAQUE && (kind == SR_PY_TUPLE || kind == SR_PY_LIST || kind == SR_PY_DICT);
}

static bool walk_to_numbers(walker *self, sr_py_id id, int depth) {
    sr_py_id arguments;
    const callable *maker = maker_of(self->pickle, id, &arguments);
    const sr_py_value *value = sr_py(self->pickle, id);
    if (sr_py_is_numbers(self->pickle, id))
        return spend(self, value->count) && report(self, (sr_torch_find){.numbers = id});
    if (maker->role == WRAPPER)
        return walk(self, sr_py_item(self->pickle, arguments, 0), depth + 1);
    return !is_container(maker, value->kind) || walk_items(self, id, depth);
}

static bool walk_to_tensors(walker *self, sr_py_id id, int depth) {
    sr_py_id arguments;
    const callable *maker = maker_of(self->pickle, id, &arguments);
    sr_py_kind kind = sr_py(self->pickle, id)->kind;
    if (maker->role == TENSOR || maker->role == TYPED_TENSOR)
        return report(self, (sr_torch_find){.arguments = arguments, .has_dtype = maker->role == TYPED_TENSOR});
    if (maker->role == UNREADABLE)
        return report(self, (sr_torch_find){.unreadable = maker->why});
    if (maker->role == WRAPPER)
        return walk(self, sr_py_item(self->pickle, arguments, 0), depth + 1);
    if (kind == SR_PY_PERSISTENT)
        return report(self, (sr_torch_find){.unreadable = "it is a bare storage; save a tensor of it"});
    return (is_container(maker, kind) ? walk_container : walk_object)(self, id, depth);
}

/* A container that holds itself is not entered again: its tensors have their names. */
static bool walk(walker *self, sr_py_id id, int depth) {
    sr_py_value *value = sr_py(self->pickle, id);
    if (!may_hold_numbers(self, value))
        return true;
    if (depth > MOST_NESTING)
        return SR_FAIL(self->error, "%s: the pickle is nested more than %d deep, which is the limit", self->file,
                       MOST_NESTING);
    uint64_t finds = self->finds;
    value->marks |= ON_PATH;
    bool walked = spend(self, 1) && (self->quarry == SR_TENSORS ? walk_to_tensors : walk_to_numbers)(self, id, depth);
    value->marks = self->finds > finds ? WALKED : NO_NUMBERS;
    return walked;
}

bool sr_torch_walk(sr_pickle *pickle, const char *file, sr_torch_quarry quarry, sr_torch_visitor *visit, void *context,
                   sr_error *error) {
    walker self = {
        pickle, file, quarry, visit, context, error, .steps_left = LEAST_STEPS + STEPS_A_LINK * pickle->links.count};
    for (size_t i = 0; i < pickle->values.count; i++)
        pickle->values.at[i].marks = 0;
    bool walked = walk(&self, pickle->root, 0);
    sr_bytes_free(&self.name);
    SR_FREE(&self.queue);
    return walked;
}
