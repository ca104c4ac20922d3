#define LANES 4
#define RUN sr_run_avx2_full
#include "backend/cpu/run_template.h"
