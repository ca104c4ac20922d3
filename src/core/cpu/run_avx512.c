#define SR_BASIC_CELL
#define LANES 8
#define RUN sr_run_avx512
#include "core/cpu/run_template.h"
