#define LANES 4
#define RUN sr_run_avx2_full
#include "core/cpu/run_template.h"
