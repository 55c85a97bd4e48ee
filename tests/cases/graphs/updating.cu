// What an executable graph lets be changed, and whom it blames for what it does not.
#include "scenes.h"

static Graph copying(void *to, void *from, size_t width, size_t rows = 1, cudaMemcpyKind kind = cudaMemcpyDefault) {
    Graph made = new_graph();
    cudaMemcpy3DParms copy = {};
    copy.dstPtr = {to, 256, width, rows}, copy.srcPtr = {from, 256, width, rows}, copy.extent = {width, rows, 1}, copy.kind = kind;
    MUST(cudaGraphAddMemcpyNode(&node, made, nullptr, 0, &copy));
    return made;
}

static void change_copy(const char *label, Graph before, Graph after) {
    cudaMemcpy3DParms copy;
    MUST(cudaGraphMemcpyNodeGetParams(nodes_of(after)[0], &copy) || cudaGraphInstantiate(&exec, before));
    printf("set -> %d; ", cudaGraphExecMemcpyNodeSetParams(exec, nodes_of(before)[0], &copy));
    MUST(cudaGraphInstantiate(&exec, before));
    update(label, after);
}

SCENE(copies) {
    static int pageable[1024];
    int *other = device + 512;
    change_copy("longer", copying(device, pinned, 16), copying(other, pinned, 200));
    change_copy("host to device source", copying(device, pinned, 16), copying(device, other, 16));
    change_copy("device to host target", copying(device, other, 16), copying(pinned, other, 16));
    change_copy("pinned to pageable", copying(device, pinned, 16), copying(device, pageable, 16));
    change_copy("pageable to pageable", copying(device, pageable + 8, 16), copying(device, pageable, 16));
    change_copy("device to managed", copying(device, pinned, 16), copying(managed, pinned, 16));
    change_copy("another kind", copying(device, pinned, 16), copying(device, pinned, 16, 1, cudaMemcpyHostToDevice));
    change_copy("one row to two", copying(device, pinned, 16), copying(device, pinned, 16, 2));
    change_copy("the same two rows", copying(device, pinned, 16, 2), copying(device, pinned, 16, 2));
    change_copy("two rows elsewhere", copying(device, pinned, 16, 2), copying(other, pinned, 16, 2));
    change_copy("two rows to three", copying(device, pinned, 16, 2), copying(device, pinned, 16, 3));
}

static void change_fill(const char *label, cudaMemsetParams before, cudaMemsetParams after) {
    Graph first = new_graph(), second = new_graph();
    MUST(cudaGraphAddMemsetNode(&node, second, nullptr, 0, &after) || cudaGraphAddMemsetNode(&node, first, nullptr, 0, &before));
    MUST(cudaGraphInstantiate(&exec, first));
    printf("set -> %d; ", cudaGraphExecMemsetNodeSetParams(exec, node, &after));
    MUST(cudaGraphInstantiate(&exec, first));
    update(label, second);
}

SCENE(fills) {
    change_fill("longer", {device, 0, 1, 4, 4, 1}, {device, 0, 1, 4, 64, 1});
    change_fill("smaller elements", {device, 0, 1, 4, 4, 1}, {device, 0, 1, 1, 16, 1});
    change_fill("on the host", {device, 0, 1, 4, 4, 1}, {pinned, 0, 1, 4, 4, 1});
    change_fill("one row to two", {device, 64, 1, 4, 4, 1}, {device, 64, 1, 4, 4, 2});
    change_fill("two rows elsewhere", {device, 64, 1, 4, 4, 2}, {device + 64, 64, 2, 4, 4, 2});
    change_fill("two wider rows", {device, 64, 1, 4, 4, 2}, {device, 64, 1, 4, 8, 2});
}

static Graph with_attribute(cudaKernelNodeAttrID id, int number) {
    Graph made = new_graph();
    cudaKernelNodeAttrValue value = {};
    value.priority = number;
    MUST(cudaGraphKernelNodeSetAttribute(digit(made, 2), id, &value));
    return made;
}

SCENE(attributes) {
    digit(graph, 1);
    run(graph);
    update("priority", with_attribute(cudaLaunchAttributePriority, -1));
    update("cooperative", with_attribute(cudaLaunchAttributeCooperative, 1));
    run(graph, cudaGraphInstantiateFlagUseNodePriority);
    update("priority that counts", with_attribute(cudaLaunchAttributePriority, -1));
}

// Kernels that append 1, 2, 3... each to a number of its own, with edges as pairs of indices.
static Graph shaped(int count, std::vector<int> ends, cudaGraphEdgeData data = {}) {
    Graph made = new_graph();
    Nodes nodes;
    for (int i = 0; i < count; i++) nodes.push_back(digit(made, i + 1, {}, pinned + i));
    for (size_t i = 0; i < ends.size(); i += 2) MUST(cudaGraphAddDependencies(made, &nodes[ends[i]], &nodes[ends[i + 1]], &data, 1));
    return made;
}

SCENE(topologies) {
    MUST(cudaGraphInstantiate(&exec, shaped(4, {0, 1, 0, 2, 1, 3, 2, 3})));
    update("edges in another order", shaped(4, {0, 1, 0, 2, 2, 3, 1, 3}));
    update("nodes in another order", shaped(4, {3, 1, 3, 2, 1, 0, 2, 0}));
    update("one edge more", shaped(4, {0, 1, 0, 2, 1, 3, 2, 3, 0, 3}));
    update("one edge fewer", shaped(4, {0, 1, 1, 3, 2, 3}));
    update("one exit more", shaped(4, {0, 1, 0, 2, 1, 3}));
    update("an edge moved", shaped(4, {0, 1, 1, 2, 1, 3, 2, 3}));
    update("other edge data", shaped(4, {0, 1, 0, 2, 1, 3, 2, 3}, {1, 0, 1}));
    MUST(cudaGraphInstantiate(&exec, shaped(3, {0, 1})));
    update("one exit fewer", shaped(3, {0, 1, 1, 2}));
    update("exits in another order", shaped(3, {1, 2}));
    update("no nodes", new_graph());
}

SCENE(nodes_after_an_update) {
    Graph other = new_graph();
    Node first = digit(graph, 1), second = digit(graph, 2, {first}), late = digit(other, 4), early = digit(other, 3);
    MUST(cudaGraphAddDependencies(other, &early, &late, nullptr, 1));
    run(graph);
    update("reversed", other);
    launch(exec);
    SHOW(cudaGraphExecKernelNodeSetParams(exec, late, appending(5)));
    SHOW(cudaGraphExecKernelNodeSetParams(exec, second, appending(6)));
    launch(exec);
    SHOW(cudaGraphExecKernelNodeSetParams(exec, digit(graph, 7), appending(7)));
}

SCENE(enabling) {
    cudaHostNodeParams call = {append_nine, pinned};
    cudaMemsetParams fill = {pinned, 0, 5, 4, 1, 1};
    Node filling, host, nothing = empty(graph);
    unsigned enabled;
    MUST(cudaGraphAddMemsetNode(&filling, graph, nullptr, 0, &fill) || cudaGraphAddHostNode(&host, graph, &filling, 1, &call));
    run(graph);
    SHOW(cudaGraphNodeSetEnabled(exec, host, 0));
    SHOW(cudaGraphNodeGetEnabled(exec, nothing, &enabled));
    SHOW(cudaGraphNodeSetEnabled(exec, filling, 0));
    fill.value = 6;
    SHOW(cudaGraphExecMemsetNodeSetParams(exec, filling, &fill));
    launch(exec);
    SHOW(cudaGraphNodeSetEnabled(exec, filling, 5));
    MUST(cudaGraphNodeGetEnabled(exec, filling, &enabled));
    printf("enabled %u\n", enabled);
    launch(exec);
    cudaGraphNodeParams none = {cudaGraphNodeTypeEmpty};
    SHOW(cudaGraphExecNodeSetParams(exec, nothing, &none));
}

SCENE(launches_of_one_executable_take_turns) {
    digit(graph, 2, {digit(graph, 1)});
    MUST(cudaGraphInstantiate(&exec, graph));
    for (int i = 0; i < 4; i++) MUST(cudaGraphLaunch(exec, i % 2 ? stream : side));
    MUST(cudaGraphExecDestroy(exec) || cudaStreamSynchronize(stream));
    printf("number %d\n", *pinned);
}

SCENE(missing_arguments) {
    cudaGraphExecUpdateResultInfo info = {};
    run(graph);
    SHOW(cudaGraphExecUpdate(exec, nullptr, &info));
    printf("result %d\n", info.result);
    SHOW(cudaGraphExecUpdate(nullptr, graph, &info));
    SHOW(cudaGraphUpload(nullptr, stream));
}
