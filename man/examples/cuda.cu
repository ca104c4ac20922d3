// The exact sum of each row of a matrix on a card, as a CUDA graph.
//     nvcc cuda.cu $(pkg-config --cflags --libs splitred) -o rows && ./rows
#include <splitred.h>

#include <cstdio>
#include <cstdlib>

static void check(sr_code code) {
    if (code != SR_SUCCESS) {
        fprintf(stderr, "%s\n", sr_last_error());
        exit(1);
    }
}

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

int main() {
    const float rows[2][4] = {{1e30F, 1, -1e30F, 2}, {16777216, 1, 1, 1}};
    int64_t shape[] = {2, 4};
    const int32_t axis = 1;
    sr_tensor x = {nullptr, {SR_DL_CUDA, 0}, 2, {SR_DL_FLOAT, 32, 1}, shape, nullptr, 0};
    sr_tensor sums = {nullptr, {SR_DL_CUDA, 0}, 1, {SR_DL_FLOAT, 64, 1}, shape, nullptr, 0};
    double fetched[2];
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&x.data, sizeof rows));
    check(cudaMalloc(&sums.data, sizeof fetched));
    check(cudaMemcpy(x.data, rows, sizeof rows, cudaMemcpyHostToDevice));

    sr_context *context;
    check(sr_context_new(0, &context));
    sr_job job = {};
    job.ops = "sum";
    job.x = &x;
    job.axes = &axis;
    job.axis_count = 1;

    // A call with no workspace tells how much it needs. The next loads the kernels, and queues the work.
    sr_queue queue = {};
    queue.stream = stream;
    sr_code code = sr_compute(context, &job, &sums, 1, &queue);
    check(code == SR_SMALL_WORKSPACE ? SR_SUCCESS : code);
    queue.workspace_size = queue.workspace_needed;
    check(cudaMalloc(&queue.workspace, queue.workspace_size));
    check(sr_compute(context, &job, &sums, 1, &queue));

    cudaGraph_t graph;
    cudaGraphExec_t again;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    check(sr_compute(context, &job, &sums, 1, &queue));
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&again, graph, 0));
    check(cudaMemsetAsync(sums.data, 0, sizeof fetched, stream));
    check(cudaGraphLaunch(again, stream));

    check(cudaMemcpy(fetched, sums.data, sizeof fetched, cudaMemcpyDeviceToHost));
    printf("%.17g %.17g\n", fetched[0], fetched[1]); // 3 16777219
    sr_context_free(context);
}
