// Building graphs: the order of lists, edge data, kernels' parameters and attributes, children, and instantiation.
// build: nvcc $ARCH -O1 -I$INC $SRC -o $EXE -L$CUDA/lib64/stubs -lcuda
#include "scenes.h"

__global__ void nothing() {}

SCENE(order_of_lists) {
    Node a = empty(graph), b = empty(graph), c = empty(graph, {b, a}), d = empty(graph), list[4];
    MUST(cudaGraphAddDependencies(graph, &d, &c, nullptr, 1) || cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
    print_shape(graph);
    size_t count = 4;
    MUST(cudaGraphNodeGetDependencies(c, list, nullptr, &count));
    for (size_t i = 0; i < count; i++) printf("dependency %d\n", index_in({a, b, c, d}, list[i]));
    MUST(cudaGraphNodeGetDependentNodes(a, list, nullptr, &count));
    for (size_t i = 0; i < count; i++) printf("dependent %d\n", index_in({a, b, c, d}, list[i]));
    MUST(cudaGraphDestroyNode(a));
    printf("after a removal:");
    for (Node each : nodes_of(graph)) printf(" %d", index_in({a, b, c, d}, each));
    puts("");
}

SCENE(short_lists) {
    Node a = empty(graph), b = empty(graph, {a}), list[4], other[4];
    empty(graph, {b});
    cudaGraphEdgeData data[4];
    size_t count = 2;
    SHOW(cudaGraphGetNodes(graph, list, &count));
    printf("count %zu\n", count);
    count = 0;
    SHOW(cudaGraphGetNodes(graph, list, &count));
    printf("count %zu\n", count);
    count = 4;
    SHOW(cudaGraphGetNodes(graph, list, nullptr));
    SHOW(cudaGraphGetEdges(graph, list, nullptr, nullptr, &count));
    SHOW(cudaGraphGetEdges(graph, nullptr, nullptr, data, &count));
    SHOW(cudaGraphNodeGetDependencies(b, nullptr, data, &count));
    count = 1;
    SHOW(cudaGraphGetEdges(graph, list, other, data, &count));
    printf("count %zu\n", count);
}

SCENE(edge_data) {
    for (int kinds = 0; kinds < 3; kinds++)
        for (unsigned char type = 0; type < 3; type++) {
            printf("%s, type %d, by port:", kinds == 0 ? "kernels" : kinds == 1 ? "kernel to empty" : "empty to kernel", type);
            for (unsigned char port = 0; port < 4; port++) {
                Node from = kinds == 2 ? empty(graph) : digit(graph, 1), to = kinds == 1 ? empty(graph) : digit(graph, 2);
                cudaGraphEdgeData data = {port, 0, type};
                printf(" %d", cudaGraphAddDependencies(graph, &from, &to, &data, 1));
            }
            puts("");
        }
    graph = new_graph();
    Node a = digit(graph, 1), b = digit(graph, 2), list[2];
    cudaGraphEdgeData trigger = {1, 0, 1}, to_port = {0, 1}, reserved = {0, 0, 0, {1}};
    size_t count;
    SHOW(cudaGraphAddDependencies(graph, &a, &b, &to_port, 1));
    SHOW(cudaGraphAddDependencies(graph, &a, &b, &reserved, 1));
    SHOW(cudaGraphAddDependencies(graph, &a, &b, &trigger, 1));
    SHOW(cudaGraphNodeGetDependencies(b, nullptr, nullptr, &count));
    count = 2;
    SHOW(cudaGraphNodeGetDependencies(b, list, nullptr, &count));
    SHOW(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
    SHOW(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
    print_shape(graph);
}

SCENE(partly_wrong_edges) {
    Node a = empty(graph), b = empty(graph), c = empty(graph), from[] = {a, c}, to[] = {b, c};
    SHOW(cudaGraphAddDependencies(graph, from, to, nullptr, 2));
    print_shape(graph);
    cudaGraphAddDependencies(graph, from, to, nullptr, 1);
    SHOW(cudaGraphRemoveDependencies(graph, from, to, nullptr, 2));
    print_shape(graph);
    SHOW(cudaGraphAddDependencies(graph, nullptr, nullptr, nullptr, 0));
}

SCENE(kernel_parameters) {
    CUDA_KERNEL_NODE_PARAMS got, given;
    Node first = digit(graph, 1), second;
    MUST(cuGraphKernelNodeGetParams(first, &got));
    printf("has kern %d, context %d, extra %d\n", got.kern != nullptr, got.ctx != nullptr, got.extra != nullptr);
    struct { int *number, digit; } buffer = {pinned, 2};
    size_t size = 12;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    given = got, given.extra = extra;
    SHOW(cuGraphAddKernelNode(&node, graph, &first, 1, &given));
    given.kernelParams = nullptr;
    SHOW(cuGraphAddKernelNode(&second, graph, &first, 1, &given));
    MUST(cuGraphKernelNodeGetParams(second, &got));
    printf("has arguments %d, extra %d\n", got.kernelParams != nullptr, got.extra != nullptr);
    SHOW(cuGraphAddKernelNode(&node, graph, &second, 1, &got));
    run(graph);
    given.extra = nullptr;
    SHOW(cuGraphAddKernelNode(&node, graph, nullptr, 0, &given));
    given.extra = extra, given.func = nullptr, given.kern = nullptr;
    SHOW(cuGraphAddKernelNode(&node, graph, nullptr, 0, &given));
    given = got, given.gridDimX = 0;
    SHOW(cuGraphAddKernelNode(&node, graph, nullptr, 0, &given));
    given = got, given.sharedMemBytes = 100000;
    SHOW(cuGraphAddKernelNode(&node, graph, nullptr, 0, &given));
}

SCENE(kernel_attributes) {
    Node kernel = digit(graph, 1);
    cudaKernelNodeAttrValue value;
    for (int id = 0; id < 18; id++) {
        value = {};
        int status = cudaGraphKernelNodeGetAttribute(kernel, (cudaKernelNodeAttrID)id, &value);
        printf("attribute %d -> %d, %#x; set -> ", id, status, value.priority);
        printf("%d\n", cudaGraphKernelNodeSetAttribute(digit(new_graph(), 1), (cudaKernelNodeAttrID)id, &value));
    }
    value = {}, value.priority = -100;
    SHOW(cudaGraphKernelNodeSetAttribute(kernel, cudaLaunchAttributePriority, &value));
    SHOW(cudaGraphKernelNodeSetParams(kernel, appending(2)));
    MUST(cudaGraphKernelNodeGetAttribute(kernel, cudaLaunchAttributePriority, &value));
    printf("priority %d\n", value.priority);
    SHOW(cudaGraphKernelNodeGetAttribute(empty(graph), cudaLaunchAttributePriority, &value));
    value.clusterDim = {2, 1, 1};
    SHOW(cudaGraphKernelNodeSetAttribute(kernel, cudaLaunchAttributeClusterDimension, &value));
}

SCENE(cooperative_too_large) {
    cudaKernelNodeParams wide = {(void *)nothing, 100000, 256};
    cudaKernelNodeAttrValue value = {};
    value.cooperative = 1;
    MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &wide));
    SHOW(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeCooperative, &value));
    run(graph);
}

SCENE(bad_operands) {
    cudaMemsetParams no_width = {device, 0, 1, 4, 0, 1}, no_height = {device, 0, 1, 4, 1, 0}, beyond = {device, 0, 1, 4, 1 << 28, 1}, wide_value = {device, 0, 0x1ff, 1, 4, 1};
    cudaHostNodeParams no_function = {};
    SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &no_width));
    SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &no_height));
    SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &beyond));
    SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &wide_value));
    SHOW(cudaGraphAddHostNode(&node, graph, nullptr, 0, &no_function));
    SHOW(cudaGraphAddEventRecordNode(&node, graph, nullptr, 0, nullptr));
    SHOW(cudaGraphAddEventWaitNode(&node, graph, nullptr, 0, nullptr));
    SHOW(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, nullptr));
    SHOW(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
    SHOW(cudaGraphAddEmptyNode(nullptr, graph, nullptr, 0));
    SHOW(cudaGraphDestroyNode(nullptr));
    CUgraphNodeParams generic = {CU_GRAPH_NODE_TYPE_EMPTY};
    generic.reserved1[20] = 1;
    SHOW(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &generic));
    generic = {CU_GRAPH_NODE_TYPE_EMPTY, {1}};
    SHOW(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &generic));
    generic = {(CUgraphNodeType)99};
    SHOW(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &generic));
    generic = {CU_GRAPH_NODE_TYPE_EMPTY};
    SHOW(cuGraphNodeSetParams(empty(graph), &generic));
    SHOW(cuGraphNodeSetParams(digit(graph, 1), &generic));
    SHOW(cudaGraphDebugDotPrint(graph, "/no/such/folder/graph.dot", 0));
}

SCENE(pageable_copies_read_at_launch) {
    int from = 1, to = 0;
    Node in;
    MUST(cudaGraphAddMemcpyNode1D(&in, graph, nullptr, 0, device, &from, 4, cudaMemcpyHostToDevice));
    MUST(cudaGraphAddMemcpyNode1D(&node, graph, &in, 1, &to, device, 4, cudaMemcpyDeviceToHost));
    MUST(cudaGraphInstantiate(&exec, graph));
    from = 2;
    launch(exec);
    printf("copied %d\n", to);
}

SCENE(batches) {
    CUcontext context;
    MUST(cuCtxGetCurrent(&context));
    CUstreamBatchMemOpParams operations[2] = {};
    operations[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, (CUdeviceptr)pinned, {4}};
    operations[1].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, (CUdeviceptr)pinned, {4}};
    CUDA_BATCH_MEM_OP_NODE_PARAMS batch = {context, 2, operations}, got;
    MUST(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &batch));
    digit(graph, 1, {node});
    run(graph);
    operations[0].writeValue.value = 5;
    SHOW(cuGraphExecBatchMemOpNodeSetParams(exec, node, &batch));
    launch(exec);
    MUST(cuGraphBatchMemOpNodeGetParams(node, &got));
    printf("count %u, value %u\n", got.count, got.paramArray[0].writeValue.value);
    batch.count = 1;
    SHOW(cuGraphExecBatchMemOpNodeSetParams(exec, node, &batch));
    SHOW(cuGraphBatchMemOpNodeSetParams(node, &batch));
    update("fewer operations", graph);
    batch.count = 0;
    SHOW(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &batch));
}

SCENE(embedded_children) {
    Graph child = new_graph(), embedded, clone;
    digit(child, 1);
    Node holder;
    MUST(cudaGraphAddChildGraphNode(&holder, graph, nullptr, 0, child) || cudaGraphChildGraphNodeGetGraph(holder, &embedded));
    Node inner = nodes_of(embedded)[0];
    SHOW(cudaGraphNodeFindInClone(&node, nodes_of(child)[0], embedded));
    MUST(cudaGraphClone(&clone, graph));
    SHOW(cudaGraphNodeFindInClone(&node, inner, clone));
    run(embedded);
    run(graph);
    SHOW(cudaGraphExecKernelNodeSetParams(exec, inner, appending(2)));
    SHOW(cudaGraphExecKernelNodeSetParams(exec, nodes_of(child)[0], appending(3)));
    SHOW(cudaGraphExecKernelNodeSetParams(exec, nodes_of(clone)[0], appending(3)));
    launch(exec);
    SHOW(cudaGraphNodeSetEnabled(exec, inner, 0));
    launch(exec);
    cudaGraphNodeParams other = {cudaGraphNodeTypeGraph};
    other.graph.graph = child, digit(child, 4, nodes_of(child));
    SHOW(cudaGraphNodeSetParams(holder, &other));
    run(graph);
}

SCENE(destroying_a_child) {
    Graph embedded;
    MUST(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, new_graph()) || cudaGraphChildGraphNodeGetGraph(node, &embedded));
    SHOW(cudaGraphDestroy(embedded));
}

SCENE(moved_children) {
    Graph child = new_graph(), embedded;
    digit(child, 1);
    cudaGraphNodeParams move = {cudaGraphNodeTypeGraph};
    move.graph = {child, cudaGraphChildGraphOwnershipMove};
    SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &move));
    MUST(cudaGraphChildGraphNodeGetGraph(node, &embedded));
    printf("the same graph %d\n", embedded == child);
    digit(child, 2, nodes_of(child));
    SHOW(cudaGraphInstantiate(&exec, child));
    run(graph);
    update("with the moved child", child);
    SHOW(cudaGraphAddNode(&node, new_graph(), nullptr, nullptr, 0, &move));
    SHOW(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, child));
    SHOW(cudaGraphClone(&embedded, child));
    SHOW(cudaGraphClone(&embedded, graph));
    SHOW(cudaGraphDestroy(child));
}

SCENE(instantiation_flags) {
    digit(graph, 1);
    for (unsigned long long flags : {1, 2, 4, 5, 8, 9, 10, 12, 16}) {
        unsigned long long got = 99;
        cudaGraphInstantiateParams how = {flags, stream};
        int plain = cudaGraphInstantiateWithFlags(&exec, graph, flags), status = cudaGraphInstantiateWithParams(&exec, graph, &how);
        if (!status) MUST(cudaGraphExecGetFlags(exec, &got));
        printf("flags %llu -> %d, with parameters %d, result %d, kept %llu\n", flags, plain, status, how.result_out, got);
    }
    run(graph, cudaGraphInstantiateFlagDeviceLaunch);
    run(new_graph(), cudaGraphInstantiateFlagDeviceLaunch);
    empty(graph);
    run(graph, cudaGraphInstantiateFlagDeviceLaunch);
    cudaHostNodeParams call = {append_nine, pinned + 1};
    MUST(cudaGraphAddHostNode(&node, graph, nullptr, 0, &call));
    run(graph, cudaGraphInstantiateFlagDeviceLaunch);
}

SCENE(a_cycle) {
    Node a = empty(graph), b = empty(graph, {a}), c = empty(graph, {b});
    empty(graph, {c});
    MUST(cudaGraphAddDependencies(graph, &c, &b, nullptr, 1));
    run(graph);
}

SCENE(a_destroyed_event) {
    MUST(cudaGraphAddEventRecordNode(&node, graph, nullptr, 0, event));
    digit(graph, 1, {node});
    run(graph);
    SHOW(cudaEventDestroy(event));
    launch(exec);
}

SCENE(user_objects) {
    auto count = [](void *) {};
    cudaUserObject_t object;
    SHOW(cudaUserObjectCreate(&object, nullptr, count, 1, 0));
    SHOW(cudaUserObjectCreate(&object, nullptr, count, 0, 1));
    SHOW(cudaUserObjectCreate(&object, nullptr, nullptr, 1, 1));
    MUST(cudaUserObjectCreate(&object, nullptr, count, 2, 1));
    SHOW(cudaGraphRetainUserObject(graph, object, 1, 2));
    SHOW(cudaGraphRetainUserObject(graph, object, 2, cudaGraphUserObjectMove));
}

// The first branch ends only if the second runs meanwhile.
__global__ void await_flag(volatile int *flag, int *number) { while (!*flag) {} *number = 7; }
SCENE(branches_run_side_by_side) {
    int *flag = pinned + 1;
    void *arguments[] = {&flag, &pinned};
    cudaKernelNodeParams waiter = {(void *)await_flag, 1, 1, 0, arguments};
    MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &waiter));
    digit(graph, 2, {node, digit(graph, 1, {}, flag)});
    run(graph);
}
