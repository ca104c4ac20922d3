/* The opcodes are described in Python's pickletools. Each makes at most three values, and each link uses up an entry of
 * the stack, so time and memory are in step with their count. */
#include "data/formats/model/pickle.h"

#include "base/common.h"
#include "data/formats/header_tokens.h"

enum { LEAST_ALLOWED = 16 << 20, STEPS_BETWEEN_CHECKS = 4096, MEMO_SLACK = 256 };

typedef struct {
    sr_pickle *pickle;
    sr_error *error;
    const uint8_t *next, *end;
    uint64_t steps;
    SR_VECTOR(sr_py_id) stack, memo; /* the latter holds ids plus one */
    SR_VECTOR(uint32_t) marks;       /* heights of the stack */
    /* The opcode's operand: a number, or bytes and their count. */
    uint64_t number;
    const uint8_t *bytes;
} machine;

/* After the opcode come `size` bytes of a number, and for COUNTED that many more. */
typedef enum { NUMBER, COUNTED, LINE } operand_form;
enum { MARKED = -1 }; /* as a count of entries: all above the last mark */

/* An action that fails leaves the error as it is, unless it has more to say than that the pickle is damaged. */
typedef struct opcode opcode;
struct opcode {
    bool (*act)(machine *self, const opcode *row);
    sr_py_kind kind;
    int count; /* of the entries that it takes from the stack */
    uint8_t size;
    operand_form form;
};

static bool take_bytes(machine *self, uint64_t count) {
    if (count > (uint64_t)(self->end - self->next))
        return false;
    self->bytes = self->next;
    self->next += count;
    return true;
}

static bool take_line(machine *self) {
    const uint8_t *end = memchr(self->next, '\n', (size_t)(self->end - self->next));
    self->number = end ? (uint64_t)(end - self->next) : 0;
    return end && take_bytes(self, self->number + 1);
}

static bool take_operand(machine *self, const opcode *row) {
    if (row->form == LINE)
        return take_line(self);
    if (!take_bytes(self, row->size))
        return false;
    self->number = sr_little(self->bytes, row->size);
    return row->form == NUMBER || take_bytes(self, self->number);
}

static bool push(machine *self, sr_py_id id) {
    return SR_PUSH(&self->stack, id, self->error);
}

static bool push_new(machine *self, sr_py_value value) {
    sr_py_id id = (sr_py_id)self->pickle->values.count;
    return SR_PUSH(&self->pickle->values, value, self->error) && push(self, id);
}

/* The entries above the last mark. */
static size_t reach(const machine *self) {
    return self->stack.count - (self->marks.count ? self->marks.at[self->marks.count - 1] : 0);
}

static sr_py_id top(const machine *self) {
    return self->stack.at[self->stack.count - 1];
}

/* Takes entries off the stack, and leaves how many in *count. They are good until the next push. */
static const sr_py_id *pop(machine *self, int wanted, size_t *count) {
    *count = wanted == MARKED ? reach(self) : (size_t)wanted;
    if (wanted == MARKED ? self->marks.count == 0 : *count > reach(self))
        return NULL;
    self->marks.count -= wanted == MARKED;
    self->stack.count -= *count;
    return self->stack.at + self->stack.count;
}

static bool append(machine *self, sr_py_value *to, const sr_py_id *items, size_t count) {
    sr_pickle *pickle = self->pickle;
    for (size_t i = 0; i < count; i++) {
        uint32_t link = (uint32_t)pickle->links.count;
        if (!SR_PUSH(&pickle->links, ((sr_py_link){items[i], 0}), self->error))
            return false;
        *(to->count++ ? &pickle->links.at[to->last].next : &to->first) = link;
        to->last = link;
    }
    return true;
}

static bool pass(machine *self, const opcode *row) {
    (void)self, (void)row;
    return true;
}

static bool mark(machine *self, const opcode *row) {
    (void)row;
    return SR_PUSH(&self->marks, (uint32_t)self->stack.count, self->error);
}

static bool drop(machine *self, const opcode *row) {
    size_t count;
    return pop(self, reach(self) ? row->count : MARKED, &count) != NULL;
}

static bool duplicate(machine *self, const opcode *row) {
    (void)row;
    return reach(self) && push(self, top(self));
}

static bool push_other(machine *self, const opcode *row) {
    (void)row;
    return push(self, 0);
}

/* None, False or True, whose value is the row's count. */
static bool push_constant(machine *self, const opcode *row) {
    return push_new(self, (sr_py_value){.kind = (uint8_t)row->kind, .integer = row->count});
}

static bool push_integer(machine *self, const opcode *row) {
    int64_t value = row->size == 4 ? (int32_t)self->number : (int64_t)self->number;
    return push_new(self, (sr_py_value){.kind = SR_PY_INTEGER, .integer = value});
}

static bool push_operand(machine *self, sr_py_kind kind) {
    sr_py_value value = {.kind = (uint8_t)kind, .count = (uint32_t)self->number, .text = (const char *)self->bytes};
    return push_new(self, value);
}

/* Two's complement, of any length. */
static bool push_long(machine *self, const opcode *row) {
    (void)row;
    if (self->number > 8)
        return push_operand(self, SR_PY_LONG);
    uint64_t sign = self->number ? (uint64_t)1 << (8 * self->number - 1) : 0;
    int64_t value = (int64_t)((sr_little(self->bytes, (int)self->number) ^ sign) - sign);
    return push_new(self, (sr_py_value){.kind = SR_PY_INTEGER, .integer = value});
}

/* Protocol 1 spells bools and large integers in digits. */
static bool push_digits(machine *self, const opcode *row) {
    sr_tokens scan = {(const char *)self->bytes, (const char *)self->bytes + self->number, NULL};
    uint64_t value;
    if (!sr_tokens_number(&scan, &value) || value >> 63)
        return push_other(self, row);
    return push_new(self, (sr_py_value){.kind = SR_PY_INTEGER, .integer = (int64_t)value});
}

static bool push_float(machine *self, const opcode *row) {
    (void)row;
    return push_new(self, (sr_py_value){.kind = SR_PY_FLOAT, .integer = (int64_t)__builtin_bswap64(self->number)});
}

static bool push_text(machine *self, const opcode *row) {
    (void)row;
    return push_operand(self, SR_PY_TEXT);
}

static bool push_bytes(machine *self, const opcode *row) {
    (void)row;
    return push_operand(self, SR_PY_BYTES);
}

/* A new value of the row's kind, whose items come from the stack. */
static bool collect(machine *self, const opcode *row) {
    size_t count;
    const sr_py_id *items = pop(self, row->count, &count);
    sr_py_value made = {.kind = (uint8_t)row->kind, .first = 0, .last = 0, .parts = 0};
    return items && append(self, &made, items, count) && push_new(self, made);
}

static bool push_global(machine *self, const opcode *row) {
    return push_text(self, row) && take_line(self) && push_text(self, row) && collect(self, row);
}

static bool record_call(machine *self, const opcode *row) {
    if (!collect(self, row))
        return false;
    sr_py_id parts = self->stack.at[--self->stack.count];
    return push_new(self, (sr_py_value){.kind = SR_PY_OBJECT, .parts = parts});
}

/* Adds items to what lies below them. An object counts as a subclass of the first kind that it gets items for, and
 * those of another kind join its state. */
static bool extend(machine *self, const opcode *row) {
    size_t count;
    const sr_py_id *items = pop(self, row->count, &count);
    if (!items || !reach(self) || (row->kind == SR_PY_DICT && count % 2))
        return false;
    sr_py_value *to = sr_py(self->pickle, top(self));
    if (to->kind == SR_PY_OBJECT)
        to->kind = (uint8_t)row->kind;
    if (to->kind == row->kind)
        return append(self, to, items, count);
    sr_py_id parts = sr_py_parts(self->pickle, top(self));
    return parts && append(self, sr_py(self->pickle, parts), items, count);
}

static bool set_state(machine *self, const opcode *row) {
    size_t count;
    const sr_py_id *state = pop(self, row->count, &count);
    sr_py_id parts = state && reach(self) ? sr_py_parts(self->pickle, top(self)) : 0;
    return parts && append(self, sr_py(self->pickle, parts), state, count);
}

/* A pickler numbers the memo from 0, so no index is far past the count of opcodes. */
static bool remember(machine *self, const opcode *row) {
    uint64_t index = row->size ? self->number : self->memo.count;
    if (!reach(self) || index > self->steps + MEMO_SLACK)
        return false;
    while (self->memo.count <= index)
        if (!SR_PUSH(&self->memo, 0, self->error))
            return false;
    self->memo.at[index] = top(self) + 1;
    return true;
}

static bool recall(machine *self, const opcode *row) {
    (void)row;
    sr_py_id kept = self->number < self->memo.count ? self->memo.at[self->number] : 0;
    return kept && push(self, kept - 1);
}

static const opcode opcodes[256] = {
    [0x80] = {pass, .size = 1},                           /* PROTO */
    [0x95] = {pass, .size = 8},                           /* FRAME */
    [0x98] = {pass, .size = 0},                           /* READONLY_BUFFER */
    ['('] = {mark, .size = 0},                            /* MARK */
    ['0'] = {drop, .count = 1},                           /* POP */
    ['1'] = {drop, .count = MARKED},                      /* POP_MARK */
    ['2'] = {duplicate, .size = 0},                       /* DUP */
    ['N'] = {push_constant, SR_PY_NONE, .count = 0},      /* NONE */
    [0x89] = {push_constant, SR_PY_BOOL, .count = 0},     /* NEWFALSE */
    [0x88] = {push_constant, SR_PY_BOOL, .count = 1},     /* NEWTRUE */
    ['K'] = {push_integer, .size = 1},                    /* BININT1 */
    ['M'] = {push_integer, .size = 2},                    /* BININT2 */
    ['J'] = {push_integer, .size = 4},                    /* BININT */
    [0x8a] = {push_long, .size = 1, COUNTED},             /* LONG1 */
    [0x8b] = {push_long, .size = 4, COUNTED},             /* LONG4 */
    ['I'] = {push_digits, .form = LINE},                  /* INT */
    ['L'] = {push_digits, .form = LINE},                  /* LONG */
    ['G'] = {push_float, .size = 8},                      /* BINFLOAT */
    [0x8c] = {push_text, .size = 1, COUNTED},             /* SHORT_BINUNICODE */
    ['X'] = {push_text, .size = 4, COUNTED},              /* BINUNICODE */
    [0x8d] = {push_text, .size = 8, COUNTED},             /* BINUNICODE8 */
    ['U'] = {push_text, .size = 1, COUNTED},              /* SHORT_BINSTRING */
    ['T'] = {push_text, .size = 4, COUNTED},              /* BINSTRING */
    ['C'] = {push_bytes, .size = 1, COUNTED},             /* SHORT_BINBYTES */
    ['B'] = {push_bytes, .size = 4, COUNTED},             /* BINBYTES */
    [0x8e] = {push_bytes, .size = 8, COUNTED},            /* BINBYTES8 */
    [0x96] = {push_other, .size = 8, COUNTED},            /* BYTEARRAY8 */
    [0x82] = {push_other, .size = 1},                     /* EXT1 */
    [0x83] = {push_other, .size = 2},                     /* EXT2 */
    [0x84] = {push_other, .size = 4},                     /* EXT4 */
    [')'] = {collect, SR_PY_TUPLE, .count = 0},           /* EMPTY_TUPLE */
    [0x85] = {collect, SR_PY_TUPLE, .count = 1},          /* TUPLE1 */
    [0x86] = {collect, SR_PY_TUPLE, .count = 2},          /* TUPLE2 */
    [0x87] = {collect, SR_PY_TUPLE, .count = 3},          /* TUPLE3 */
    ['t'] = {collect, SR_PY_TUPLE, .count = MARKED},      /* TUPLE */
    [']'] = {collect, SR_PY_LIST, .count = 0},            /* EMPTY_LIST */
    ['}'] = {collect, SR_PY_DICT, .count = 0},            /* EMPTY_DICT */
    [0x8f] = {collect, SR_PY_SET, .count = 0},            /* EMPTY_SET */
    [0x91] = {collect, SR_PY_SET, .count = MARKED},       /* FROZENSET */
    ['Q'] = {collect, SR_PY_PERSISTENT, .count = 1},      /* BINPERSID */
    [0x93] = {collect, SR_PY_GLOBAL, .count = 2},         /* STACK_GLOBAL */
    ['c'] = {push_global, SR_PY_GLOBAL, 2, .form = LINE}, /* GLOBAL */
    ['R'] = {record_call, SR_PY_TUPLE, .count = 2},       /* REDUCE */
    [0x81] = {record_call, SR_PY_TUPLE, .count = 2},      /* NEWOBJ */
    [0x92] = {record_call, SR_PY_TUPLE, .count = 3},      /* NEWOBJ_EX */
    ['o'] = {record_call, SR_PY_TUPLE, .count = MARKED},  /* OBJ */
    ['b'] = {set_state, .count = 1},                      /* BUILD */
    ['a'] = {extend, SR_PY_LIST, .count = 1},             /* APPEND */
    ['e'] = {extend, SR_PY_LIST, .count = MARKED},        /* APPENDS */
    ['s'] = {extend, SR_PY_DICT, .count = 2},             /* SETITEM */
    ['u'] = {extend, SR_PY_DICT, .count = MARKED},        /* SETITEMS */
    [0x90] = {extend, SR_PY_SET, .count = MARKED},        /* ADDITEMS */
    ['q'] = {remember, .size = 1},                        /* BINPUT */
    ['r'] = {remember, .size = 4},                        /* LONG_BINPUT */
    [0x94] = {remember, .size = 0},                       /* MEMOIZE */
    ['h'] = {recall, .size = 1},                          /* BINGET */
    ['j'] = {recall, .size = 4},                          /* LONG_BINGET */
};

static bool within_limits(const machine *self, uint64_t memory) {
    const sr_pickle *pickle = self->pickle;
    uint64_t bytes = SR_BYTES_OF(&pickle->values) + SR_BYTES_OF(&pickle->links) + SR_BYTES_OF(&self->stack) +
                     SR_BYTES_OF(&self->memo) + SR_BYTES_OF(&self->marks);
    if (self->steps >= SR_MOST_PICKLE_STEPS)
        return SR_FAIL(self->error, "the pickle is past the limit of 2^26 opcodes; save the tensors alone");
    return !memory || bytes <= sr_max(memory, LEAST_ALLOWED) ||
           SR_FAIL(self->error, "the pickle's objects take more than --memory allows; raise it");
}

static bool run(machine *self, uint64_t memory) {
    for (; self->next < self->end && *self->next != '.'; self->steps++) {
        const opcode *row = &opcodes[*self->next++];
        if (self->steps % STEPS_BETWEEN_CHECKS == 0 && !within_limits(self, memory))
            return false;
        if (!row->act || !take_operand(self, row) || !row->act(self, row))
            return false;
    }
    if (self->next == self->end || self->stack.count != 1 || self->marks.count)
        return false;
    self->pickle->root = top(self);
    return true;
}

bool sr_pickle_parse(sr_pickle *pickle, const uint8_t *bytes, size_t size, uint64_t memory, sr_error *error) {
    machine self = {.pickle = pickle, .error = error, .next = bytes, .end = bytes + size};
    sr_error_set(error, SR_BAD_INPUT, "the pickle is damaged; fetch or write the file again");
    bool started = SR_PUSH(&pickle->values, (sr_py_value){0}, error) && SR_PUSH(&pickle->links, (sr_py_link){0}, error);
    bool parsed = started && SR_RESERVE(&self.stack, 1, error) && run(&self, memory);
    SR_FREE(&self.stack);
    SR_FREE(&self.memo);
    SR_FREE(&self.marks);
    return parsed;
}

void sr_pickle_free(sr_pickle *pickle) {
    SR_FREE(&pickle->values);
    SR_FREE(&pickle->links);
}

sr_py_id sr_py_item(const sr_pickle *pickle, sr_py_id id, uint32_t index) {
    uint32_t link = sr_py_first(pickle, id);
    for (; index > 0; index--)
        link = pickle->links.at[link].next;
    return pickle->links.at[link].item;
}

bool sr_py_is_text(const sr_pickle *pickle, sr_py_id id, const char *text) {
    const sr_py_value *value = sr_py(pickle, id);
    size_t length = strcspn(text, "*");
    return value->kind == SR_PY_TEXT && (text[length] ? value->count >= length : value->count == length) &&
           memcmp(value->text, text, length) == 0;
}

bool sr_py_is_global(const sr_pickle *pickle, sr_py_id id, const char *module, const char *name) {
    return sr_py(pickle, id)->kind == SR_PY_GLOBAL && sr_py_is_text(pickle, sr_py_item(pickle, id, 1), name) &&
           sr_py_is_text(pickle, sr_py_item(pickle, id, 0), module);
}

bool sr_py_is_call(const sr_pickle *pickle, sr_py_id id, const char *module, const char *name) {
    return sr_py_is_global(pickle, sr_py_item(pickle, sr_py_parts(pickle, id), 0), module, name);
}

sr_py_id sr_py_argument(const sr_pickle *pickle, sr_py_id call, uint32_t index) {
    return sr_py_item(pickle, sr_py_item(pickle, sr_py_parts(pickle, call), 1), index);
}

bool sr_py_count(const sr_pickle *pickle, sr_py_id id, uint64_t *count) {
    const sr_py_value *value = sr_py(pickle, id);
    *count = (uint64_t)value->integer;
    return value->kind == SR_PY_INTEGER && value->integer >= 0;
}

sr_py_word sr_py_word_of(const sr_pickle *pickle, sr_py_id id) {
    const sr_py_value *value = sr_py(pickle, id);
    sr_py_word spelt = {{0}};
    if (value->kind == SR_PY_TEXT && value->count < sizeof spelt.text)
        memcpy(spelt.text, value->text, value->count);
    return spelt;
}
