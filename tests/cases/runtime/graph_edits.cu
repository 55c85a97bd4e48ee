// Reading and changing event, host, memset and copy nodes, kernel attributes, and user objects.
#include "case.h"

__global__ void idle() {}
static void count(void *counter) { ++*(int *)counter; }

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    int *memory, calls[3] = {};
    cudaEvent_t first, second, event;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphNode_t wait, fill, copy, host, record, kernel, twin;
    MUST(cudaMallocHost(&memory, 64) || cudaEventCreate(&first) || cudaEventCreate(&second) || cudaGraphCreate(&graph, 0));
    memset(memory, 0, 64);
    cudaMemsetParams pattern = {memory, 0, 1, 4, 4, 1}, found_pattern;
    cudaHostNodeParams call = {count, &calls[0]}, found_call;
    cudaKernelNodeParams launch = {(void *)idle, 1, 1};
    MUST(cudaGraphAddEventWaitNode(&wait, graph, nullptr, 0, first));
    MUST(cudaGraphAddMemsetNode(&fill, graph, &wait, 1, &pattern));
    MUST(cudaGraphAddMemcpyNode1D(&copy, graph, &fill, 1, memory + 4, memory, 4, cudaMemcpyDefault));
    MUST(cudaGraphAddHostNode(&host, graph, &copy, 1, &call));
    MUST(cudaGraphAddEventRecordNode(&record, graph, &host, 1, first));
    MUST(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch) || cudaGraphAddKernelNode(&twin, graph, nullptr, 0, &launch));

    SHOW(cudaGraphEventWaitNodeSetEvent(wait, second));
    SHOW(cudaGraphEventWaitNodeGetEvent(wait, &event));
    printf("waits for the second %d\n", event == second);
    SHOW(cudaGraphEventRecordNodeSetEvent(wait, second));
    SHOW(cudaGraphEventRecordNodeSetEvent(record, first));
    SHOW(cudaGraphEventRecordNodeGetEvent(record, &event));
    printf("records the first %d\n", event == first);
    pattern.value = 7, call.userData = &calls[1];
    SHOW(cudaGraphMemsetNodeSetParams(fill, &pattern));
    SHOW(cudaGraphMemsetNodeGetParams(fill, &found_pattern));
    SHOW(cudaGraphHostNodeSetParams(host, &call));
    SHOW(cudaGraphHostNodeGetParams(host, &found_call));
    printf("value %u, second counter %d\n", found_pattern.value, found_call.userData == &calls[1]);
    SHOW(cudaGraphMemcpyNodeSetParams1D(copy, memory + 5, memory, 8, cudaMemcpyDefault));
    cudaKernelNodeAttrValue value = {}, copied = {};
    value.priority = -2;
    SHOW(cudaGraphKernelNodeSetAttribute(kernel, cudaKernelNodeAttributePriority, &value));
    SHOW(cudaGraphKernelNodeCopyAttributes(twin, kernel));
    SHOW(cudaGraphKernelNodeGetAttribute(twin, cudaKernelNodeAttributePriority, &copied));
    printf("the first argument's priority %d\n", copied.priority);
    SHOW(cudaGraphDebugDotPrint(graph, "/dev/null", 0));

    MUST(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cudaGraphLaunch(executable, 0) || cudaEventSynchronize(first));
    cudaMemcpy3DParms row;
    MUST(cudaGraphMemcpyNodeGetParams(copy, &row));
    row.dstPtr.ptr = memory + 8, call.userData = &calls[2];
    SHOW(cudaGraphExecMemcpyNodeSetParams(executable, copy, &row));
    SHOW(cudaGraphExecHostNodeSetParams(executable, host, &call));
    SHOW(cudaGraphExecEventWaitNodeSetEvent(executable, wait, first));
    SHOW(cudaGraphExecEventRecordNodeSetEvent(executable, record, second));
    MUST(cudaGraphLaunch(executable, 0) || cudaEventSynchronize(second));
    for (int i = 0; i < 11; i++) printf("%d ", memory[i]);
    printf("calls %d %d %d\n", calls[0], calls[1], calls[2]);
#if CUDART_VERSION >= 12000
    unsigned long long flags = 0;
    cudaGraphInstantiateParams how = {cudaGraphInstantiateFlagUseNodePriority};
    SHOW(cudaGraphInstantiateWithParams(&executable, graph, &how));
    SHOW(cudaGraphExecGetFlags(executable, &flags));
    printf("result %d, flags %llu\n", how.result_out, flags);
#else
    cudaGraphExecUpdateResult result;
    SHOW(cudaGraphInstantiate(&executable, graph, &wait, nullptr, 0));
    SHOW(cudaGraphExecUpdate(executable, graph, &wait, &result));
    printf("result %d\n", result);
#endif

    static int destroyed;
    cudaUserObject_t object;
    MUST(cudaUserObjectCreate(&object, &destroyed, count, 1, cudaUserObjectNoDestructorSync));
    SHOW(cudaUserObjectRetain(object, 2));
    SHOW(cudaUserObjectRetain(object, 0));
    SHOW(cudaGraphRetainUserObject(graph, object, 1));
    SHOW(cudaGraphReleaseUserObject(graph, object, 1));
    SHOW(cudaUserObjectRelease(object, 2));
    printf("destroyed while held %d\n", destroyed);
    unsigned long long zero = 0;
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero));
}
