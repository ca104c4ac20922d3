#define SR_BASIC_CELL
#define LANES 2
#define RUN sr_run_portable
#include "core/cpu/run_template.h"
