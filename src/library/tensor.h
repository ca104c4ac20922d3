/* A caller's tensor, once it has been checked. */
#ifndef SR_LIBRARY_TENSOR_H
#define SR_LIBRARY_TENSOR_H

#include "core/types/dtype.h"
#include "core/types/shape.h"
#include "splitred.h"

enum { SR_ON_HOST = -1 };

typedef struct {
    const char *name; /* for messages */
    char *data;       /* of the element whose indices are all 0 */
    sr_dtype dtype;   /* SR_NO_DTYPE if there is no such tensor */
    int card;         /* or SR_ON_HOST */
    sr_shape shape;
    int64_t stride[SR_MOST_AXES]; /* in bytes; 0 along an axis of length 1 */
    int64_t lowest, end;          /* of its bytes, from `data` */
} sr_strided;

/* Its data may be NULL even so, since some callers only describe a tensor. */
bool sr_check_tensor(sr_strided *checked, const sr_tensor *tensor, const char *name, sr_error *error);
/* Its number, or SR_ON_HOST. */
bool sr_find_card(int *card, sr_tensor_device given, const char *name, sr_error *error);
/* Gives it that shape by NumPy's rule. */
bool sr_broadcast_tensor(sr_strided *tensor, const sr_shape *shape, sr_error *error);
sr_tensor_dtype sr_tensor_dtype_of(sr_dtype dtype);

#endif
