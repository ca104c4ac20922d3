#define SR_BASIC_CELL
#define LANES 4
#define RUN sr_run_avx2
#include "core/cpu/run_template.h"
