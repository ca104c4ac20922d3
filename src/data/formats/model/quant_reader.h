/* Arrays whose f32 elements are stored as quantized blocks. */
#ifndef SR_DATA_FORMATS_MODEL_QUANT_READER_H
#define SR_DATA_FORMATS_MODEL_QUANT_READER_H

#include "data/array/array.h"
#include "data/formats/model/quantized.h"

/* The array has a source, and its blocks lie in C order from its offset on. Its elements are a whole number of them. */
void sr_array_set_quant(sr_array *array, sr_quant type);

#endif
