#define LANES 2
#define SCATTER sr_scatter_portable
#include "core/cpu/scatter_template.h"
