#define LANES 8
#define RUN sr_run_avx512_full
#include "core/cpu/run_template.h"
