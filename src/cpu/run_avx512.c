#define LANES 8
#define RUN sr_run_avx512
#include "cpu/run_template.h"
