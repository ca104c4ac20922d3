#define SR_BASIC_CELL
#define LANES 2
#define RUN sr_run_portable
#include "backend/cpu/run_template.h"
