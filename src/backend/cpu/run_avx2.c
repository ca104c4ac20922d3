#define SR_BASIC_CELL
#define LANES 4
#define RUN sr_run_avx2
#include "backend/cpu/run_template.h"
