/* A call from Python as a job, and how it is run on its device. */
#ifndef SR_PYTHON_CALL_H
#define SR_PYTHON_CALL_H

#include "tensors.h"

enum { MOST_OPERANDS = 6 };
/* A scratch is a queue's zeros, and then a workspace with room for the usual pool and slots. */
enum { SCRATCH_SIZE = 16 << 20 };

typedef struct {
    sr_job job;
    PyObject *place;
    int32_t axes[SR_MAX_RANK];
    int operand_count;
    operand operands[MOST_OPERANDS];
} call;

/* Starts a job of no arrays and default options. The arguments of these functions must outlive the call. */
void call_start(call *self, PyObject *place);
/* `keywords` is a dict, in which None stands for the default. */
bool call_read_options(call *self, PyObject *ops, PyObject *keywords);
bool call_read_arrays(call *self, PyObject *x, PyObject *y);
void call_release(call *self);

/* Runs without the GIL. */
typedef sr_code call_work(const sr_job *job, void *argument, sr_queue *queue);
/* On a card, it gives the work the place's stream, and a workspace: its scratch, or more from its allocator. */
bool call_run(call *self, sr_tensor_device device, call_work *work, void *argument);

#endif
