/* Each rank reduces its own rows, and MPI merges the exact states. The output is the same with any number of ranks.
 *
 *     mpicc mpi.c $(pkg-config --cflags --libs splitred) && mpirun -n 3 ./a.out */
#include <mpi.h>
#include <splitred.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 100000, COLUMNS = 3, OPS = 2 };

static sr_context *context;
static sr_partial_type *type;

static void check(sr_code code) {
    if (code != SR_SUCCESS) {
        fprintf(stderr, "%s\n", sr_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* Large values that cancel, among small ones: a plain sum of them depends on its order. */
static double element(int64_t row, int column) {
    return row % 4 == 0 ? 1e20 : row % 4 == 2 ? -1e20 : 0.1 * (column + 1);
}

static sr_partial state_at(void *data) {
    return (sr_partial){type, data, {SR_DL_CPU, 0}};
}

/* Only indices, such as argmax, depend on the order of merges, so this job's are commutative. */
static void merge(void *in, void *inout, int *count, MPI_Datatype *datatype) {
    (void)datatype;
    for (size_t i = 0, size = sr_partial_size(type); i < (size_t)*count; i++) {
        const sr_partial state = state_at((char *)inout + i * size), other = state_at((char *)in + i * size);
        check(sr_partial_merge(context, &state, &other, NULL));
    }
}

static sr_tensor doubles(double *data, int32_t ndim, int64_t *shape) {
    return (sr_tensor){data, {SR_DL_CPU, 0}, ndim, {SR_DL_FLOAT, 64, 1}, shape, NULL, 0};
}

int main(int argc, char **argv) {
    static double rows[ROWS][COLUMNS], sums[COLUMNS], deviations[COLUMNS];
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int64_t first = (int64_t)ROWS * rank / ranks, end = (int64_t)ROWS * (rank + 1) / ranks;
    for (int64_t row = first; row < end; row++)
        for (int column = 0; column < COLUMNS; column++)
            rows[row - first][column] = element(row, column);
    int64_t shape[] = {end - first, COLUMNS};
    const sr_tensor x = doubles(*rows, 2, shape);
    const sr_job job = {.ops = "sum,std", .x = &x, .axes = (int32_t[]){0}, .axis_count = 1};

    check(sr_context_new(1, &context));
    check(sr_partial_type_new(&job, &type));
    const sr_partial own = state_at(calloc(1, sr_partial_size(type))), all = state_at(calloc(1, sr_partial_size(type)));
    check(sr_partial_start(context, &own, NULL));
    check(sr_partial_update(context, &own, &job, NULL));

    MPI_Datatype state;
    MPI_Op merging;
    MPI_Type_contiguous((int)(sr_partial_size(type) / sizeof(uint64_t)), MPI_UINT64_T, &state);
    MPI_Type_commit(&state);
    MPI_Op_create(merge, true, &merging);
    MPI_Allreduce(own.data, all.data, 1, state, merging, MPI_COMM_WORLD);

    const sr_tensor results[OPS] = {doubles(sums, 1, shape + 1), doubles(deviations, 1, shape + 1)};
    check(sr_partial_finish(context, &all, results, OPS, NULL));
    for (int column = 0; rank == 0 && column < COLUMNS; column++)
        printf("%.17g\t%.17g\n", sums[column], deviations[column]);

    free(own.data);
    free(all.data);
    sr_partial_type_free(type);
    sr_context_free(context);
    return MPI_Finalize();
}
