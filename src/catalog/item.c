#include "catalog/item.h"

const char *const sr_operand_flags[SR_OPERANDS] = {"--with", "--gather", "--offsets", "--keys", "--group"};
