// The graph nodes that the runtime translates: kernels by their stubs, copies in elements and of variables.
#include "case.h"

__device__ int table[4];
__global__ void scale(int factor) { table[threadIdx.x] *= factor; }
__global__ void shift(int amount) { table[threadIdx.x] += amount; }
static void host_only() {}
const cudaMemcpyKind in = cudaMemcpyHostToDevice, out = cudaMemcpyDeviceToHost;
static int *host;

static void run(const char *label, cudaGraphExec_t executable) {
    MUST(cudaGraphLaunch(executable, 0));
    MUST(cudaDeviceSynchronize());
    printf("%s: %d %d %d %d\n", label, host[8], host[9], host[10], host[11]);
}

static void describe(const char *label, cudaGraphNode_t node) {
    cudaMemcpy3DParms copy;
    MUST(cudaGraphMemcpyNodeGetParams(node, &copy));
    printf("%s: kind %d, extent %zu %zu %zu, pitches %zu %zu, heights %zu %zu, target at %zu %zu, array %d\n", label, copy.kind, copy.extent.width,
           copy.extent.height, copy.extent.depth, copy.srcPtr.pitch, copy.dstPtr.pitch, copy.srcPtr.ysize, copy.dstPtr.ysize, copy.dstPos.x,
           copy.dstPos.y, copy.dstArray != nullptr);
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    MUST(cudaMallocHost(&host, 256));
    for (int i = 0; i < 8; i++) host[i] = i + 1;
    int factor = 10;
    void *arguments[] = {&factor}, *address;
    cudaGraph_t graph, other;
    cudaGraphExec_t executable;
    cudaGraphNode_t first, kernel, last, spare;
    cudaKernelNodeParams launch = {(void *)scale, 1, 4, 0, arguments}, got;
    MUST(cudaGetSymbolAddress(&address, table));
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddMemcpyNodeToSymbol(&first, graph, nullptr, 0, table, host, 16, 0, in));
    MUST(cudaGraphAddKernelNode(&kernel, graph, &first, 1, &launch));
    MUST(cudaGraphAddMemcpyNodeFromSymbol(&last, graph, &kernel, 1, host + 8, table, 16, 0, out));
    MUST(cudaGraphKernelNodeGetParams(kernel, &got));
    printf("the stub comes back %d, factor %d\n", got.func == (void *)scale, *(int *)got.kernelParams[0]);
    describe("to a variable", first);
    MUST(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    run("as built", executable);
    launch.func = (void *)shift;
    SHOW(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    SHOW(cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, first, table, host + 4, 8, 4, in));
    SHOW(cudaGraphExecMemcpyNodeSetParamsFromSymbol(executable, last, host + 8, table, 12, 4, out));
    run("executable changed", executable);
    SHOW(cudaGraphKernelNodeSetParams(kernel, &launch));
    SHOW(cudaGraphMemcpyNodeSetParamsToSymbol(first, table, host + 2, 16, 0, in));
    SHOW(cudaGraphMemcpyNodeSetParamsFromSymbol(last, host + 8, table, 16, 0, cudaMemcpyDefault));
    describe("from a variable", last);
    MUST(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    run("graph changed", executable);

    MUST(cudaGraphCreate(&other, 0));
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&spare, other, nullptr, 0, table, host, 20, 0, in));
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&spare, other, nullptr, 0, table, host, 16, 0, out));
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&spare, other, nullptr, 0, factor, host, 4, 0, in));
    SHOW(cudaGraphAddMemcpyNode1D(&spare, other, nullptr, 0, address, host, 0, in));
    SHOW(cudaGraphAddMemcpyNode1D(&spare, other, nullptr, 0, address, host, 4, (cudaMemcpyKind)9));
    SHOW(cudaGraphAddMemcpyNode(&spare, other, nullptr, 0, nullptr));
    SHOW(cudaGraphAddMemsetNode(&spare, other, nullptr, 0, nullptr));
    SHOW(cudaGraphAddKernelNode(&spare, other, nullptr, 0, nullptr));
    launch.blockDim = 1025;
    SHOW(cudaGraphAddKernelNode(&spare, other, nullptr, 0, &launch));
    launch.blockDim = 1, launch.func = (void *)host_only;
    SHOW(cudaGraphAddKernelNode(&spare, other, nullptr, 0, &launch));

    cudaChannelFormatDesc ints = cudaCreateChannelDesc<int>();
    cudaMemcpy3DParms box = {};
    MUST(cudaMallocArray(&box.dstArray, &ints, 8, 8));
    box.srcPtr = {host, 32, 8, 4}, box.dstPos = {2, 1, 0}, box.extent = {3, 2, 1}, box.kind = in;
    MUST(cudaGraphAddMemcpyNode(&spare, other, nullptr, 0, &box));
    describe("to an array", spare);

    cudaStream_t stream;
    size_t count = 1;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    scale<<<1, 2, 0, stream>>>(3);
    MUST(cudaStreamEndCapture(stream, &other));
    MUST(cudaGraphGetNodes(other, &spare, &count) || cudaGraphKernelNodeGetParams(spare, &got));
    printf("a captured launch names its stub %d\n", got.func == (void *)scale);

#if CUDART_VERSION >= 12000
    cudaGraphNodeParams fill = {cudaGraphNodeTypeMemset}, work = {cudaGraphNodeTypeKernel}, fetch = {cudaGraphNodeTypeMemcpy};
    fill.memset = {address, 0, 7, 4, 4, 1};
    work.kernel.func = (void *)scale, work.kernel.gridDim = {1, 1, 1}, work.kernel.blockDim = {2, 1, 1}, work.kernel.kernelParams = arguments;
    fetch.memcpy.copyParams.srcPtr = {address, 16, 16, 1}, fetch.memcpy.copyParams.dstPtr = {host + 8, 16, 16, 1};
    fetch.memcpy.copyParams.extent = {16, 1, 1}, fetch.memcpy.copyParams.kind = out;
#if CUDART_VERSION < 13000
#define cudaGraphAddNode(node, graph, after, edges, count, parameters) cudaGraphAddNode(node, graph, after, count, parameters)
#endif
    MUST(cudaGraphCreate(&graph, 0));
    SHOW(cudaGraphAddNode(&first, graph, nullptr, nullptr, 0, &fill));
    SHOW(cudaGraphAddNode(&kernel, graph, &first, nullptr, 1, &work));
    SHOW(cudaGraphAddNode(&last, graph, &kernel, nullptr, 1, &fetch));
    fill.memset.value = 8;
    SHOW(cudaGraphNodeSetParams(first, &fill));
    MUST(cudaGraphInstantiate(&executable, graph));
    factor = 2;
    SHOW(cudaGraphExecNodeSetParams(executable, kernel, &work));
    run("generic nodes", executable);
#endif
}
