// Memory and conditional nodes: addresses, accounting, freeing in another graph, updates, and their restrictions.
#include "scenes.h"

const size_t MiB = 1 << 20;

static cudaMemAllocNodeParams request(size_t size) {
    cudaMemAllocNodeParams made = {};
    made.poolProps.allocType = cudaMemAllocationTypePinned, made.poolProps.location.type = cudaMemLocationTypeDevice, made.bytesize = size;
    return made;
}

// These two leave their node in `node`.
static int *allocate(Graph in, size_t size, Nodes after = {}) {
    cudaMemAllocNodeParams asked = request(size);
    MUST(cudaGraphAddMemAllocNode(&node, in, after.data(), after.size(), &asked));
    return (int *)asked.dptr;
}

static int release(Graph in, void *address, Nodes after = {}) { return cudaGraphAddMemFreeNode(&node, in, after.data(), after.size(), address); }

static void usage(const char *label) {
    printf("%s: used, most, reserved, most in MiB:", label);
    for (auto attribute : {cudaGraphMemAttrUsedMemCurrent, cudaGraphMemAttrUsedMemHigh, cudaGraphMemAttrReservedMemCurrent, cudaGraphMemAttrReservedMemHigh}) {
        size_t bytes;
        MUST(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes));
        printf(" %zu", bytes / MiB);
    }
    puts("");
}

static Graph temporary(size_t size) {
    Graph made = new_graph();
    int *address = allocate(made, size);
    MUST(release(made, address, {node}));
    return made;
}

SCENE(accounting) {
    Graph small = temporary(1024), large = temporary(40 * MiB);
    Exec first, second;
    size_t zero = 0, one = 1;
    MUST(cudaGraphInstantiate(&first, small) || cudaGraphInstantiate(&second, large));
    usage("instantiated");
    MUST(cudaGraphUpload(first, stream) || cudaStreamSynchronize(stream));
    usage("uploaded");
    launch(first), launch(second);
    usage("both launched");
    MUST(cudaGraphExecDestroy(second));
    usage("an executable destroyed");
    MUST(cudaGraphDestroy(large));
    usage("its graph too");
    MUST(cudaDeviceGraphMemTrim(0));
    usage("trimmed");
    int *kept = allocate(graph, 70 * MiB);
    run(graph);
    MUST(cudaDeviceGraphMemTrim(0));
    usage("kept");
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &one));
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &zero));
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero));
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &zero));
    usage("marks reset");
    MUST(cudaFree(kept));
    usage("freed");
    MUST(cudaDeviceGraphMemTrim(0));
    usage("trimmed again");
    SHOW(cudaDeviceGraphMemTrim(99));
    SHOW(cudaDeviceGetGraphMemAttribute(0, (cudaGraphMemAttributeType)9, &zero));
}

SCENE(addresses_are_reused_after_a_free) {
    int *first = allocate(graph, 64 * MiB);
    MUST(release(graph, first, {node}));
    Node freed = node;
    int *unordered = allocate(graph, 64 * MiB), *later = allocate(graph, 64 * MiB, {empty(graph, {freed})});
    printf("unordered %d, later %d\n", unordered == first, later == first);
    SHOW(release(graph, later, {node}));
}

SCENE(bad_requests) {
    cudaMemAllocNodeParams nothing = request(0), shared = request(4), on_host = request(4), no_device = request(4), untyped = request(4);
    shared.poolProps.handleTypes = cudaMemHandleTypePosixFileDescriptor, on_host.poolProps.location.type = cudaMemLocationTypeHostNuma;
    no_device.poolProps.location.id = 99, untyped.poolProps.allocType = cudaMemAllocationTypeInvalid;
    for (auto asked : {nothing, shared, on_host, no_device, untyped, request(1ull << 50)}) printf("-> %d\n", cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &asked));
    SHOW(release(graph, nullptr));
    SHOW(release(graph, allocate(graph, 64) + 1));
}

SCENE(a_free_that_does_not_follow_its_allocation) {
    SHOW(release(graph, allocate(graph, 64)));
}

SCENE(freed_by_another_graph) {
    Graph freeing = new_graph(), also = new_graph();
    Exec maker, freer;
    int *address = allocate(graph, 64);
    Node allocation = node;
    SHOW(release(freeing, address));
    SHOW(release(freeing, address));
    SHOW(release(also, address));
    SHOW(release(graph, address, {allocation}));
    MUST(cudaGraphInstantiate(&maker, graph) || cudaGraphInstantiate(&freer, freeing));
    launch(freer);
}

SCENE(outside_a_launch) {
    int *address = allocate(graph, 64);
    Node allocation = node;
    cudaPointerAttributes found = {};
    SHOW(cudaPointerGetAttributes(&found, address));
    printf("type %d\n", found.type);
    SHOW(cudaFreeAsync(address, stream));
    SHOW(cudaFree(address));
    MUST(cudaGraphInstantiate(&exec, graph));
    cudaGraphNodeParams again = {cudaGraphNodeTypeMemAlloc};
    again.alloc.poolProps = request(4).poolProps, again.alloc.bytesize = 4;
    SHOW(cudaGraphNodeSetParams(allocation, &again));
    SHOW(cudaGraphExecNodeSetParams(exec, allocation, &again));
}

SCENE(updating_memory_nodes) {
    Graph first = temporary(64), second = temporary(64);
    Exec another;
    MUST(cudaGraphInstantiate(&exec, first));
    update("the same graph", first);
    update("another", second);
    SHOW(cudaGraphInstantiate(&another, second));
    SHOW(cudaGraphInstantiate(&another, first));
    update("larger", temporary(64 * MiB));
}

SCENE(memory_in_children) {
    Graph embedded, child = temporary(64);
    cudaMemAllocNodeParams asked = request(4);
    MUST(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, new_graph()) || cudaGraphChildGraphNodeGetGraph(node, &embedded));
    SHOW(cudaGraphAddMemAllocNode(&node, embedded, nullptr, 0, &asked));
    cudaGraphNodeParams move = {cudaGraphNodeTypeGraph};
    move.graph = {child, cudaGraphChildGraphOwnershipMove};
    SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &move));
    SHOW(cudaGraphDestroyNode(node));
    SHOW(cudaGraphAddMemAllocNode(&node, child, nullptr, 0, &asked));
}

typedef cudaGraphConditionalHandle Handle;
__global__ void set_if_below(Handle handle, int *number, int limit) { cudaGraphSetConditional(handle, *number < limit); }

static Handle new_handle(Graph in, unsigned value, unsigned flags = cudaGraphCondAssignDefault) {
    Handle made;
    MUST(cudaGraphConditionalHandleCreate(&made, in, value, flags));
    return made;
}

static Graph *bodies;
static int conditional(Graph in, Handle handle, cudaGraphConditionalNodeType type = cudaGraphCondTypeIf, unsigned size = 1) {
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    parameters.conditional = {handle, type, size};
    int status = cudaGraphAddNode(&node, in, nullptr, nullptr, 0, &parameters);
    bodies = parameters.conditional.phGraph_out;
    return status;
}

static Graph loop(int value, int limit, Node *appender = nullptr) {
    Graph made = new_graph();
    Handle again = new_handle(made, 1);
    MUST(conditional(made, again, cudaGraphCondTypeWhile));
    Node first = digit(bodies[0], value), test;
    void *arguments[] = {&again, &pinned, &limit};
    cudaKernelNodeParams launch = {(void *)set_if_below, 1, 1, 0, arguments};
    MUST(cudaGraphAddKernelNode(&test, bodies[0], &first, 1, &launch));
    if (appender) *appender = first;
    return made;
}

SCENE(changing_a_loop) {
    Node appender;
    run(loop(1, 100, &appender));
    SHOW(cudaGraphExecKernelNodeSetParams(exec, appender, appending(2)));
    launch(exec);
    update("another loop", loop(3, 10000));
    launch(exec);
}

static Graph choice(unsigned value, unsigned size, cudaGraphConditionalNodeType type = cudaGraphCondTypeSwitch) {
    Graph made = new_graph();
    MUST(conditional(made, new_handle(made, value), type, size));
    for (unsigned i = 0; i < size; i++) digit(bodies[i], i + 1);
    return made;
}

SCENE(changing_a_choice) {
    run(choice(0, 2));
    update("another default", choice(1, 2));
    launch(exec);
    update("past the last body", choice(7, 2));
    launch(exec);
    update("more bodies", choice(1, 3));
    update("another type", choice(1, 2, cudaGraphCondTypeIf));
}

SCENE(handles) {
    Handle handle;
    SHOW(cudaGraphConditionalHandleCreate(&handle, graph, 0, 2));
    SHOW(conditional(graph, new_handle(new_graph(), 1)));
    Handle outer = new_handle(graph, 1), inner = new_handle(graph, 1);
    SHOW(conditional(graph, outer, cudaGraphCondTypeSwitch, 0));
    SHOW(conditional(graph, outer, (cudaGraphConditionalNodeType)3));
    MUST(conditional(graph, outer));
    run(graph);
    MUST(conditional(bodies[0], inner));
    digit(bodies[0], 4);
    run(graph);
}

SCENE(a_value_without_the_flag) {
    MUST(conditional(graph, new_handle(graph, 1, 0)));
    digit(bodies[0], 1);
    run(graph);
}

SCENE(bodies_on_their_own) {
    Graph clone;
    MUST(conditional(graph, new_handle(graph, 1)));
    Node holder = node;
    cudaMemAllocNodeParams asked = request(4);
    SHOW(cudaGraphInstantiate(&exec, bodies[0]));
    SHOW(cudaGraphClone(&clone, bodies[0]));
    SHOW(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
    SHOW(cudaGraphChildGraphNodeGetGraph(holder, &clone));
    SHOW(cudaGraphAddMemAllocNode(&node, bodies[0], nullptr, 0, &asked));
    SHOW(cudaGraphAddEventRecordNode(&node, bodies[0], nullptr, 0, event));
    run(graph);
    SHOW(cudaGraphDestroy(bodies[0]));
}

SCENE(a_conditional_removed) {
    Handle handle = new_handle(graph, 1);
    MUST(conditional(graph, handle));
    cudaGraphNodeParams same = {cudaGraphNodeTypeConditional};
    same.conditional = {handle, cudaGraphCondTypeIf, 1};
    SHOW(cudaGraphNodeSetParams(node, &same));
    SHOW(cudaGraphDestroyNode(node));
    run(graph);
    SHOW(conditional(graph, handle));
}

SCENE(a_conditional_in_a_child) {
    Graph embedded;
    MUST(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, new_graph()) || cudaGraphChildGraphNodeGetGraph(node, &embedded));
    int status = conditional(embedded, new_handle(graph, 1));
    printf("-> %d\n", status);
    if (!status) digit(bodies[0], 1);
    run(graph);
}
