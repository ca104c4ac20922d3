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

bool sr_check_paired_shape(const sr_item *item, size_t slot, sr_error *error) {
    const sr_array *x = item->array, *operand = slot == SR_WITH || slot == SR_GATHER ? item->operand[slot] : x;
    return sr_shapes_match(&operand->shape, &x->shape) ||
           SR_FAIL(error, "%s: %s has shape %s, but %s has %s", operand->title, sr_slot_flag(slot),
                   sr_shape_spell(&operand->shape).text, x->title, sr_shape_spell(&x->shape).text);
}

void *sr_catalog_new(sr_catalog *catalog, size_t count, size_t size, sr_error *error) {
    return sr_store_new(&catalog->store, count, size, error);
}

char *sr_catalog_text(sr_catalog *catalog, char *text, sr_error *error) {
    if (text && SR_PUSH(&catalog->store.owned, text, error))
        return text;
    free(text);
    return NULL;
}
