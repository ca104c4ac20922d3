#define LANES 2
#include "core/cpu/dense_template.h"
