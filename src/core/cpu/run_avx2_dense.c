#define LANES 4
#include "core/cpu/dense_template.h"
