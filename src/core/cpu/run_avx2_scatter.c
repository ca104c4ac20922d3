#define LANES 4
#define SCATTER sr_scatter_avx2
#include "core/cpu/scatter_template.h"
