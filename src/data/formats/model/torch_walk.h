/* Finds the tensors or the plain numbers in the pickle of torch.save, and names them by the way there. */
#ifndef SR_DATA_FORMATS_MODEL_TORCH_WALK_H
#define SR_DATA_FORMATS_MODEL_TORCH_WALK_H

#include "data/formats/model/pickle.h"

typedef struct {
    const char *name;       /* NULL if it is all that was saved */
    const char *unreadable; /* why, if it is numbers of a kind that is not read; otherwise NULL, and: */
    sr_py_id arguments;     /* of _rebuild_tensor: storage, offset, shape, strides and more */
    bool has_dtype;         /* the seventh of those is one, as in _rebuild_tensor_v3 */
    sr_py_id numbers;       /* in a walk for plain numbers, which sets only this and the name */
} sr_torch_find;

typedef enum { SR_TENSORS, SR_PLAIN_NUMBERS } sr_torch_quarry;

typedef bool sr_torch_visitor(void *context, const sr_torch_find *find, sr_error *error);

/* Visits them in the pickle's order, each as often as it is reached. It uses the values' marks. */
bool sr_torch_walk(sr_pickle *pickle, const char *file, sr_torch_quarry quarry, sr_torch_visitor *visit, void *context,
                   sr_error *error);

#endif
