#define LANES 2
#define RUN sr_run_portable_full
#include "backend/cpu/run_template.h"
