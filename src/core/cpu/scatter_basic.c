#define SR_BASIC_CELL
#include "core/cpu/scatter.h"

void sr_scatter_basic_row(const sr_launch *launch, uint64_t *cell, uint32_t row) {
    add_row_as(launch, cell, row);
}
