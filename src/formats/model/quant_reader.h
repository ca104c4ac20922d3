/* Arrays whose f32 elements are stored as quantized blocks. */
#ifndef SR_FORMATS_MODEL_QUANT_READER_H
#define SR_FORMATS_MODEL_QUANT_READER_H

#include "array/array.h"
#include "formats/model/quantized.h"

/* The array has a source, and its blocks lie in C order from its offset on. Its elements are a whole number of them. */
void sr_array_set_quant(sr_array *array, sr_quant type);

#endif
