#define LANES 4
#define RUN sr_run_avx2
#include "cpu/run_template.h"
