#define LANES 2
#define RUN sr_run_portable_full
#include "core/cpu/run_template.h"
