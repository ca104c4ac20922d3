#include "data/catalog/item.h"

const char *const sr_operand_flags[SR_OPERANDS] = {"--with", "--gather", "--offsets", "--keys", "--group"};

sr_array **sr_item_slot(sr_item *item, size_t slot) {
    if (slot < SR_OPERANDS)
        return &item->operand[slot];
    return slot == SR_WEIGHTS_SLOT ? &item->weights : &item->conditions[slot - SR_CONDITION_SLOT].array;
}

const char *sr_slot_flag(size_t slot) {
    return slot < SR_OPERANDS ? sr_operand_flags[slot] : slot == SR_WEIGHTS_SLOT ? "--weights" : "--where";
}

void *sr_catalog_new(sr_catalog *catalog, size_t count, size_t size, sr_error *error) {
    void *memory = sr_new(count, size, error);
    if (memory && SR_PUSH(&catalog->owned, memory, error))
        return memory;
    free(memory);
    return NULL;
}

char *sr_catalog_text(sr_catalog *catalog, char *text, sr_error *error) {
    if (text && SR_PUSH(&catalog->owned, text, error))
        return text;
    free(text);
    return NULL;
}
