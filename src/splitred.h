/* libsplitred: exact reductions of tensors on the host or on an NVIDIA card. Each result is the true one, rounded once,
 * so it has the same bits on any device, with any number of threads, and as splitred(1) gives.
 *
 *     sr_job job = {.ops = "sum", .x = &x};
 *     if (sr_compute(context, &job, &sum, 1, NULL) != SR_SUCCESS)
 *         fprintf(stderr, "%s\n", sr_last_error());
 *
 * Ownership: tensors, workspaces and states are the caller's. No pointer is kept past a call, but on a card the memory
 * must stay until the stream has done the work. Inputs are never written, and no result or workspace may lie
 * within one.
 * Threads: any function may be called from many threads at once, with one context, and in the child of a fork. A call
 * needs a little over 1 MiB of stack.
 * The library never prints or exits, and is exact whatever the caller's rounding or flush-to-zero mode. */
#ifndef SPLITRED_H
#define SPLITRED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SR_API __attribute__((visibility("default")))

/* Errors */

typedef enum {
    SR_SUCCESS,
    SR_INVALID,         /* an argument, or a weight, offset or group number */
    SR_OVERFLOW,        /* an integer result does not fit 64 bits */
    SR_SMALL_WORKSPACE, /* nothing was queued: see sr_queue */
    SR_NO_MEMORY,
    SR_DEVICE_FAILED /* CUDA refused, or the library was built without it */
} sr_code;

/* One line on why this thread's last failed call failed. The results of such a call hold anything. */
SR_API const char *sr_last_error(void);
/* Such as "1.1.0". */
SR_API const char *sr_version(void);

/* Tensors */

enum { SR_MAX_RANK = 32, SR_MAX_OPS = 32 };
/* DLPack's numbers for devices and kinds of element. Its 8-bit floats are taken too. */
enum { SR_DL_CPU = 1, SR_DL_CUDA = 2, SR_DL_CUDA_HOST = 3, SR_DL_CUDA_MANAGED = 13 };
enum { SR_DL_INT = 0, SR_DL_UINT = 1, SR_DL_FLOAT = 2, SR_DL_BFLOAT = 4, SR_DL_BOOL = 6 };

#ifdef DLPACK_DLPACK_H_
typedef DLDevice sr_tensor_device;
typedef DLDataType sr_tensor_dtype;
typedef DLTensor sr_tensor;
#else
typedef struct {
    int32_t device_type, device_id;
} sr_tensor_device;

typedef struct {
    uint8_t code, bits;
    uint16_t lanes; /* 1 */
} sr_tensor_dtype;

/* DLPack's DLTensor: include dlpack.h first to make it that very type. */
typedef struct {
    void *data;
    sr_tensor_device device;
    int32_t ndim;
    sr_tensor_dtype dtype;
    int64_t *shape;
    int64_t *strides; /* in elements, of any sign; NULL for C order */
    uint64_t byte_offset;
} sr_tensor;
#endif

/* Contexts */

/* Holds the host's threads and the loaded kernels. Each is started by the first call that needs it. */
typedef struct sr_context sr_context;

/* With 0 threads, there is one for each processor that the process may use. */
SR_API sr_code sr_context_new(int threads, sr_context **context);
/* No call may be running, and no work queued or captured. NULL is allowed. */
SR_API void sr_context_free(sr_context *context);

/* Reductions */

/* Zero all that is not wanted. All tensors must be on one device. */
typedef struct {
    const char *ops;    /* as for splitred(1), such as "mean,std"; not percentiles, distinct, counts or hist */
    const sr_tensor *x; /* the elements */
    const sr_tensor *y; /* their partners, for ops such as dot: of x's shape */

    /* The axes to reduce; negative ones count from the end. NULL means all, or with offsets or group, axis 0. */
    const int32_t *axes;
    int32_t axis_count;

    /* Either of these cuts axis 0 into cells, which become axis 0 of the results. Both are integers, with one axis. */
    const sr_tensor *offsets; /* cell i has rows offsets[i] to offsets[i + 1] - 1. They rise from 0 to the row count */
    const sr_tensor *group;   /* for each row, its cell: 0 to groups - 1 */
    int64_t groups;

    /* These broadcast to x as in NumPy. */
    const sr_tensor *weights; /* finite, and not negative */
    const sr_tensor *where;   /* bool: only elements where it is true take part */

    bool skip_nan;
    uint64_t ddof;
    /* "f64", "f32", "f16" or "bf16", for all results but counts and indices. With NULL they are f64, or if they are
     * integers by nature, i64 or u64. */
    const char *dtype;
} sr_job;

/* What a job gives: one result for each op, all of one shape. */
typedef struct {
    int32_t count, ndim;
    int64_t shape[SR_MAX_RANK];
    sr_tensor_dtype dtypes[SR_MAX_OPS];
} sr_forms;

/* Checks a job, and reads none of its elements. */
SR_API sr_code sr_result_forms(const sr_job *job, sr_forms *forms);

/* How work reaches a card. A call only queues it: it neither waits nor allocates on the card, so a CUDA graph can
 * capture it. Only the first use of each kernel loads it, which may wait. The calling thread's CUDA context is used if
 * it is on the tensors' card, and else that card's primary one.
 * Some views are first copied to the workspace: see splitred(3). */
enum { SR_ZEROS_SIZE = 32 << 10 };
typedef struct {
    void *stream; /* a cudaStream_t or CUstream; NULL is the default stream */
    /* Memory on the card, 256-byte aligned, which may hold anything. Calls on one stream can share it. */
    void *workspace;
    size_t workspace_size;
    /* Set by each call to the size that it needs. With less, the call gives SR_SMALL_WORKSPACE. */
    size_t workspace_needed;
    /* NULL, or a word that the card can write. The caller zeroes it, and the card sets SR_FAULT bits in it. */
    uint32_t *faults;
    /* NULL, or SR_ZEROS_SIZE bytes on the card, 256-byte aligned, that save most calls a launch. The caller zeroes them
     * once, and each call leaves them so. Calls on one stream can share them. */
    void *zeros;
} sr_queue;

/* What only the elements show. On the host a call fails at these. On a card they harm no memory, but spoil results
 * and states. */
enum {
    SR_FAULT_OFFSETS = 1,
    SR_FAULT_GROUP = 2,
    SR_FAULT_WEIGHT = 4,
    SR_FAULT_OVERFLOW = 8,
    SR_FAULT_NO_VALUE = 16, /* an integer result is NaN, as the min of an empty cell is: give a dtype */
    SR_FAULT_STATE = 32,    /* a state's bytes were not started with its type */
    SR_FAULT_ROWS = 64      /* a state's rows would pass 2^63 bytes */
};

/* Turns the value of a faults word into a code and a last error. 0 gives SR_SUCCESS. */
SR_API sr_code sr_explain_faults(uint32_t faults);

/* Fills `count` results, which are on x's device, in C order, and as sr_result_forms describes them. On the host the
 * queue is not used, and may be NULL. */
SR_API sr_code sr_compute(sr_context *context, const sr_job *job, const sr_tensor *results, int32_t count,
                          sr_queue *queue);

/* States: exact partial results, as flat bytes on the host or on a card. They hold no pointers, so they may be copied
 * between devices, or sent to a process with the same release and byte order. Such bytes are trusted; those of
 * sr_partial_save are checked, and stay readable. A call that fails leaves a state as it was. Only one thread or stream
 * at a time may change a state. On a card, a function that takes a queue only queues work, as sr_compute does. */

/* What the states of a job have in common: its ops, dtypes, options and groups, the axes of x after the first, and
 * whether it has weights and a mask. It never changes. */
typedef struct sr_partial_type sr_partial_type;

/* The job must reduce axis 0, whose length does not matter, and have no offsets. Its elements are not read. */
SR_API sr_code sr_partial_type_new(const sr_job *job, sr_partial_type **type);
SR_API void sr_partial_type_free(sr_partial_type *type);
/* A job of this type, with host tensors of no rows. It lasts as long as the type. */
SR_API const sr_job *sr_partial_job(const sr_partial_type *type);
/* The bytes of a state, which must be 8-byte aligned. A sum takes about 700 for each cell, and var 2,100; most of them
 * are touched only by elements of a very wide range. */
SR_API size_t sr_partial_size(const sr_partial_type *type);
SR_API void sr_partial_forms(const sr_partial_type *type, sr_forms *forms);

typedef struct {
    sr_partial_type *type;
    void *data; /* of sr_partial_size bytes */
    sr_tensor_device device;
} sr_partial;

/* Makes a state of no rows. */
SR_API sr_code sr_partial_start(sr_context *context, const sr_partial *state, sr_queue *queue);
/* Adds the job's rows, as those that follow the state's. The job must be of the state's type, and on its device. */
SR_API sr_code sr_partial_update(sr_context *context, const sr_partial *state, const sr_job *job, sr_queue *queue);
/* Adds the rows of `later`, which is on the same device, as those that follow the state's. Only indices, such as
 * argmax, depend on the order. */
SR_API sr_code sr_partial_merge(sr_context *context, const sr_partial *state, const sr_partial *later, sr_queue *queue);
/* Fills results on the state's device, and leaves the state as it is. */
SR_API sr_code sr_partial_finish(sr_context *context, const sr_partial *state, const sr_tensor *results, int32_t count,
                                 sr_queue *queue);

/* How many of a state's bytes are in use; a copy needs only those. `head` is its first SR_PARTIAL_HEAD, on the host. */
enum { SR_PARTIAL_HEAD = 16 };
SR_API size_t sr_partial_used(const sr_partial_type *type, const void *head);

/* For a state on the host, gives the bytes of a file that `splitred merge` reads. The caller frees them with free(). */
SR_API sr_code sr_partial_save(const sr_partial *state, void **bytes, size_t *size);
/* Checks such bytes, and gives a state on the host. The caller frees its type, and with free() its data. It also takes
 * what `splitred --partial` writes of one array, if an sr_job can ask for the same. */
SR_API sr_code sr_partial_load(const void *bytes, size_t size, sr_partial *state);

#ifdef __cplusplus
}
#endif

#endif
