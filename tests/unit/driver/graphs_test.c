/* What a recording cannot show of graphs: stale handles, lifetimes, small and several devices, and large graphs. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/fixture.h"

static const size_t MEBIBYTE = 1 << 20;

/* count_down(address, handle) takes 1 from the word there, and sets the condition to what is left. */
static const char count_down_ptx[] = ".version 8.3\n.target sm_50\n.address_size 64\n"
                                     ".extern .func cudaGraphSetConditional(.param .b64 h, .param .b32 v);\n"
                                     ".visible .entry count_down(.param .u64 at, .param .u64 handle) {\n"
                                     ".reg .u32 %v; .reg .u64 %p, %h;\n"
                                     "ld.param.u64 %p, [at]; ld.param.u64 %h, [handle];\n"
                                     "ld.global.u32 %v, [%p]; sub.u32 %v, %v, 1; st.global.u32 [%p], %v;\n"
                                     "call cudaGraphSetConditional, (%h, %v); ret;\n}\n";

static CUgraph new_graph(void)
{
    CUgraph graph;
    OK(cuGraphCreate(&graph, 0));
    return graph;
}

static CUstream new_stream(void)
{
    CUstream stream;
    OK(cuStreamCreate(&stream, 0));
    return stream;
}

static CUgraphExec instantiate(CUgraph graph)
{
    CUgraphExec executable;
    OK(cuGraphInstantiate(&executable, graph, 0));
    return executable;
}

static CUgraphNode add(CUgraph graph, CUgraphNode after, CUgraphNodeParams *parameters)
{
    CUgraphNode node;
    OK(cuGraphAddNode(&node, graph, &after, NULL, after != NULL, parameters));
    return node;
}

#define NODE(name, ...) (&(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_##name, __VA_ARGS__})
#define KERNEL(function, ...) \
    NODE(KERNEL, .kernel = {function, 1, 1, 1, 1, 1, 1, .kernelParams = (void *[]){__VA_ARGS__}})
#define FILL(address, number) \
    NODE(MEMSET, .memset = {.dst = (address), .value = (number), .elementSize = 4, .width = 1, .height = 1})

static CUdeviceptr add_allocation(CUgraph graph, CUgraphNode *last, size_t size)
{
    CUgraphNodeParams *parameters = NODE(MEM_ALLOC, .alloc.bytesize = size);
    parameters->alloc.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    parameters->alloc.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    *last = add(graph, *last, parameters);
    return parameters->alloc.dptr;
}

static CUgraph add_conditional(CUgraph graph, CUgraphConditionalNodeType type, CUgraphConditionalHandle *handle,
                               CUgraphNode *node)
{
    OK(cuGraphConditionalHandleCreate(handle, graph, NULL, 1, CU_GRAPH_COND_ASSIGN_DEFAULT));
    CUgraphNodeParams *parameters = NODE(CONDITIONAL, .conditional = {.handle = *handle, .type = type, .size = 1});
    *node = add(graph, NULL, parameters);
    return parameters->conditional.phGraph_out[0];
}

static CUfunction load_count_down(void)
{
    CUmodule module;
    CUfunction function;
    OK(cuModuleLoadData(&module, count_down_ptx));
    OK(cuModuleGetFunction(&function, module, "count_down"));
    return function;
}

DRIVER_TEST(stale_and_foreign_handles_are_refused)
{
    CUgraph graph = new_graph(), other = new_graph(), embedded;
    CUgraphNode fill = add(graph, NULL, FILL(new_word(0), 1)), node;
    CUgraphNode child = add(graph, fill, NODE(GRAPH, .graph.graph = other));
    CUgraphExec executable = instantiate(graph);
    CUgraphNodeType type;
    size_t count;
    OK(cuGraphChildGraphNodeGetGraph(child, &embedded));
    FAILS(cuGraphDestroy((CUgraph)executable), INVALID_VALUE);
    FAILS(cuGraphLaunch((CUgraphExec)graph, NULL), INVALID_VALUE);
    FAILS(cuGraphNodeGetType((CUgraphNode)&count, &type), INVALID_VALUE);
    FAILS(cuGraphLaunch(executable, (CUstream)graph), INVALID_HANDLE);
    FAILS(cuGraphExecUpdate(executable, graph, NULL), INVALID_VALUE);

    OK(cuGraphDestroy(graph));
    FAILS(cuGraphDestroy(graph), INVALID_VALUE);
    FAILS(cuGraphGetNodes(embedded, NULL, &count), INVALID_VALUE);
    FAILS(cuGraphNodeGetType(fill, &type), INVALID_VALUE);
    FAILS(cuGraphAddEmptyNode(&node, other, &fill, 1), INVALID_VALUE);
    FAILS(cuGraphNodeSetEnabled(executable, fill, 0), INVALID_VALUE);
    FAILS(cuGraphExecChildGraphNodeSetParams(executable, child, other), INVALID_VALUE);
    FAILS(cuStreamBeginCaptureToGraph(new_stream(), graph, NULL, NULL, 0, 0), INVALID_VALUE);
    OK(cuGraphLaunch(executable, NULL));
    OK(cuGraphExecDestroy(executable));
    FAILS(cuGraphExecDestroy(executable), INVALID_VALUE);
    FAILS(cuGraphLaunch(executable, NULL), INVALID_VALUE);
    OK(cuCtxSynchronize());
}

DRIVER_TEST(a_graph_does_not_run_without_its_module_or_context)
{
    CUgraph kernels = new_graph(), fills = new_graph();
    CUfunction function = load_append();
    CUmodule module;
    CUdeviceptr word = new_word(0);
    add(kernels, NULL, KERNEL(function, &word, &(unsigned){1}));
    add(fills, NULL, FILL(word, 1));
    CUgraphExec launching = instantiate(kernels), filling = instantiate(fills);
    OK(cuFuncGetModule(&module, function));
    OK(cuModuleUnload(module));
    FAILS(cuGraphLaunch(launching, NULL), INVALID_VALUE);
    assert_said("unloaded");
    OK(cuGraphDebugDotPrint(kernels, "/dev/null", CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE));
    OK(cuGraphLaunch(filling, NULL));
    OK(cuDevicePrimaryCtxReset(0));
    use_device(0);
    FAILS(cuGraphLaunch(filling, NULL), INVALID_VALUE);
    OK(cuGraphExecDestroy(launching));
    OK(cuGraphDestroy(kernels));
}

DRIVER_TEST(arguments_that_were_handed_out_survive_a_new_attribute)
{
    CUgraph graph = new_graph();
    CUdeviceptr word = new_word(4);
    CUgraphNode node = add(graph, NULL, KERNEL(load_append(), &word, &(unsigned){2}));
    CUDA_KERNEL_NODE_PARAMS found;
    OK(cuGraphKernelNodeGetParams(node, &found));
    for (int priority = -2; priority <= 0; priority++)
        OK(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                         &(CUkernelNodeAttrValue){.priority = priority}));
    assert_int_equal(*(unsigned *)found.kernelParams[1], 2);
    OK(cuGraphKernelNodeSetParams(node, &found));
    OK(cuGraphLaunch(instantiate(graph), NULL));
    assert_int_equal(word_at(word), 42);
    CUkernelNodeAttrValue updatable = {.deviceUpdatableKernelNode.deviceUpdatable = 1};
    FAILS(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &updatable),
          NOT_SUPPORTED);
}

DRIVER_TEST(a_waiting_launch_keeps_its_loop_through_changes_and_destruction)
{
    CUgraph graph = new_graph();
    CUgraphConditionalHandle handle;
    CUgraphNode loop;
    CUfunction function = load_append();
    CUdeviceptr number = new_word(0), turns = new_word(0);
    CUgraph body = add_conditional(graph, CU_GRAPH_COND_TYPE_WHILE, &handle, &loop);
    CUgraphNode node = add(body, NULL, KERNEL(function, &number, &(unsigned){1}));
    add(body, node, KERNEL(load_count_down(), &turns, &handle));
    CUgraphExec executable = instantiate(graph);
    hold_stream(NULL);
    for (unsigned digit = 2; digit <= 4; digit++) {
        OK(cuMemsetD32Async(turns, digit - 1, 1, NULL));
        OK(cuGraphLaunch(executable, NULL));
        OK(cuGraphExecNodeSetParams(executable, node, KERNEL(function, &number, &digit)));
    }
    OK(cuGraphExecDestroy(executable));
    OK(cuGraphDestroy(graph));
    release_streams();
    assert_int_equal(word_at(number), 122333);
}

DRIVER_TEST(a_fault_ends_a_loop)
{
    CUgraph graph = new_graph();
    CUgraphConditionalHandle handle;
    CUgraphNode loop;
    CUdeviceptr word = new_word(0);
    CUgraph body = add_conditional(graph, CU_GRAPH_COND_TYPE_WHILE, &handle, &loop);
    add(body, NULL, KERNEL(load_count_down(), &word, &(CUgraphConditionalHandle){0}));
    OK(cuGraphLaunch(instantiate(graph), NULL));
    FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
}

DRIVER_TEST(a_branch_that_waits_holds_up_no_other)
{
    CUgraph graph = new_graph();
    CUdeviceptr word = new_word(0);
    CUstreamBatchMemOpParams wait = {.waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, word, {.value = 1}, 0, 0}};
    CUgraphNode node = add(graph, NULL, NODE(BATCH_MEM_OP, .memOp = {.count = 1, .paramArray = &wait}));
    add(graph, node, KERNEL(load_append(), &word, &(unsigned){2}));
    add(graph, NULL, KERNEL(load_append(), &word, &(unsigned){1}));
    OK(cuGraphLaunch(instantiate(graph), NULL));
    assert_int_equal(word_at(word), 12);
}

static atomic_int destructions;

static void count_destruction(UNUSED void *data)
{
    destructions++;
}

/* Destructors and host functions take turns on one thread. */
static int settled_destructions(void)
{
    hold_stream(NULL);
    release_streams();
    OK(cuCtxSynchronize());
    return destructions;
}

DRIVER_TEST(a_user_object_lasts_through_clones_parents_and_launches)
{
    CUgraph graph = new_graph(), parent = new_graph(), clone;
    CUuserObject object;
    CUstream stream;
    CUdeviceptr gate = new_word(0);
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuUserObjectCreate(&object, NULL, count_destruction, 2, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    FAILS(cuUserObjectRelease(object, 3), INVALID_VALUE);
    OK(cuGraphRetainUserObject(graph, object, 2, CU_GRAPH_USER_OBJECT_MOVE));
    FAILS(cuUserObjectRelease(object, 1), INVALID_VALUE);
    FAILS(cuGraphReleaseUserObject(parent, object, 1), INVALID_VALUE);
    OK(cuGraphRetainUserObject(graph, object, 3, 0));
    OK(cuGraphRetainUserObject(graph, object, 1, 0));
    OK(cuGraphReleaseUserObject(graph, object, 5));
    OK(cuGraphClone(&clone, graph));
    OK(cuGraphDestroy(graph));
    add(parent, NULL, NODE(GRAPH, .graph.graph = clone));
    OK(cuGraphDestroy(clone));
    CUgraphExec executable = instantiate(parent);
    OK(cuGraphDestroy(parent));
    assert_int_equal(settled_destructions(), 0);

    OK(cuStreamWaitValue32(stream, gate, 1, 0));
    OK(cuGraphLaunch(executable, stream));
    OK(cuGraphExecDestroy(executable));
    OK(cuUserObjectRetain(object, 1));
    OK(cuUserObjectRelease(object, 1));
    OK(cuMemsetD32(gate, 1, 1));
    OK(cuStreamSynchronize(stream));
    assert_int_equal(settled_destructions(), 1);
    FAILS(cuUserObjectRetain(object, 1), INVALID_VALUE);
}

DRIVER_TEST(graphs_take_memory_at_their_launch_and_share_it, "CUSIM_MEMORY=128M")
{
    CUgraphExec executables[3];
    CUdeviceptr block;
    size_t available;
    for (size_t i = 0; i < COUNT_OF(executables); i++) {
        CUgraph graph = new_graph();
        CUgraphNode last = NULL;
        for (int turn = 0; turn < 20; turn++) {
            CUdeviceptr address = add_allocation(graph, &last, 60 * MEBIBYTE);
            last = add(graph, add(graph, last, FILL(address, 1)), NODE(MEM_FREE, .free = {address}));
        }
        executables[i] = instantiate(graph);
    }
    OK(cuMemAlloc(&block, 100 * MEBIBYTE));
    FAILS(cuGraphLaunch(executables[0], NULL), OUT_OF_MEMORY);
    OK(cuMemFree(block));
    for (size_t i = 0; i < COUNT_OF(executables); i++)
        OK(cuGraphLaunch(executables[i], NULL));
    OK(cuMemGetInfo(&available, NULL));
    assert_int_equal(available, 64 * MEBIBYTE);
    OK(cuCtxSynchronize());
    OK(cuDeviceGraphMemTrim(0));
    OK(cuMemAlloc(&block, 128 * MEBIBYTE));
}

DRIVER_TEST(one_graph_frees_what_another_allocates)
{
    CUgraph making = new_graph(), freeing = new_graph();
    CUgraphNode last = NULL;
    CUdeviceptr address = add_allocation(making, &last, 4 * MEBIBYTE);
    add(making, last, FILL(address, 7));
    add(freeing, NULL, NODE(MEM_FREE, .free = {address}));
    CUgraphExec maker = instantiate(making), freer = instantiate(freeing);
    for (int turn = 0; turn < 2; turn++) {
        OK(cuGraphLaunch(maker, NULL));
        FAILS(cuGraphLaunch(maker, NULL), INVALID_VALUE);
        assert_said("left allocated");
        OK(cuCtxSynchronize());
        OK(cuDeviceGraphMemTrim(0));
        assert_int_equal(word_at(address), 7);
        OK(cuGraphLaunch(freer, NULL));
        FAILS(cuGraphLaunch(freer, NULL), INVALID_VALUE);
        FAILS(cuMemFree(address), INVALID_VALUE);
    }
}

DRIVER_TEST(a_capture_spans_two_devices, "CUSIM_DEVICES=2")
{
    CUstream streams[2];
    CUevent events[2];
    CUfunction functions[2];
    CUdeviceptr words[2];
    CUgraph graph;
    for (int i = 2; i-- > 0;) {
        use_device(i);
        streams[i] = new_stream();
        functions[i] = load_append();
        words[i] = new_word(0);
        OK(cuEventCreate(&events[i], 0));
    }
    OK(cuStreamBeginCapture(streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < 2; i++) {
        OK(append(functions[i], words[i], i + 1, streams[i]));
        OK(cuMemcpyAsync(words[!i], words[i], sizeof(unsigned), streams[i]));
        OK(cuEventRecord(events[i], streams[i]));
        OK(cuStreamWaitEvent(streams[!i], events[i], 0));
    }
    OK(cuStreamEndCapture(streams[0], &graph));
    CUgraphExec executable = instantiate(graph);
    OK(cuGraphLaunch(executable, streams[1]));
    OK(cuGraphLaunch(executable, streams[0]));
    assert_int_equal(word_at(words[0]), 1212);
}

DRIVER_TEST(a_capture_survives_the_loss_of_its_graph_and_its_context)
{
    CUgraph graph = new_graph(), ended;
    CUgraphConditionalHandle handle;
    CUgraphNode node;
    CUstream stream = new_stream();
    CUdeviceptr word = new_word(0);
    CUgraph body = add_conditional(graph, CU_GRAPH_COND_TYPE_IF, &handle, &node);
    OK(cuStreamBeginCaptureToGraph(stream, body, NULL, NULL, 0, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuStreamWriteValue32(stream, word, 1, 0));
    OK(cuGraphDestroy(graph));
    FAILS(cuStreamWriteValue32(stream, word, 1, 0), STREAM_CAPTURE_INVALIDATED);
    FAILS(cuStreamEndCapture(stream, &ended), STREAM_CAPTURE_INVALIDATED);

    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    FAILS(cuMemAlloc(&word, 4), STREAM_CAPTURE_UNSUPPORTED);
    assert_said("cudaMallocAsync");
    OK(cuDevicePrimaryCtxReset(0));
    use_device(0);
    assert_int_equal(word_at(new_word(3)), 3);
}

DRIVER_TEST(graphs_nest_to_a_limit_and_never_in_themselves)
{
    CUgraph graph = new_graph();
    CUgraphNode node;
    CUdeviceptr word = new_word(0);
    CUgraphNode first = add(graph, NULL, KERNEL(load_append(), &word, &(unsigned){1}));
    add(graph, first, NODE(GRAPH, .graph.graph = graph));
    CUgraphNodeParams *move = NODE(GRAPH, .graph = {graph, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE});
    FAILS(cuGraphAddNode(&node, graph, NULL, NULL, 0, move), INVALID_VALUE);
    for (int levels = 2; levels <= 256; levels++) {
        graph = new_graph();
        add(graph, NULL, move);
        move->graph.graph = graph;
    }
    FAILS(cuGraphAddNode(&node, new_graph(), NULL, NULL, 0, move), NOT_SUPPORTED);
    assert_said("256 deep");
    OK(cuGraphLaunch(instantiate(graph), NULL));
    assert_int_equal(word_at(word), 11);
    OK(cuGraphDestroy(graph));
}

DRIVER_TEST(a_graph_may_be_very_long_and_very_wide)
{
    enum { COUNT = 50000 };
    static CUgraphNode fan[COUNT];
    CUgraph graph = new_graph(), clone;
    CUgraphNode last = NULL, twin;
    CUdeviceptr word = new_word(0);
    for (unsigned i = 1; i <= COUNT; i++)
        last = add(graph, last, FILL(word, i));
    for (unsigned i = 0; i < COUNT; i++)
        fan[i] = add(graph, last, NODE(EMPTY));
    OK(cuGraphAddEmptyNode(&last, graph, fan, COUNT));
    add(graph, last, KERNEL(load_append(), &word, &(unsigned){7}));
    OK(cuGraphClone(&clone, graph));
    for (unsigned i = 0; i < COUNT; i++)
        OK(cuGraphNodeFindInClone(&twin, fan[i], clone));
    CUgraphExec executable = instantiate(graph);
    OK(cuGraphExecUpdate(executable, clone, &(CUgraphExecUpdateResultInfo){0}));
    OK(cuGraphLaunch(executable, NULL));
    assert_int_equal(word_at(word), COUNT * 10 + 7);
    OK(cuGraphDestroy(graph));
}

DRIVER_TEST(a_drawing_names_nodes_edges_and_bodies)
{
    char path[] = "/tmp/cusim-graph-XXXXXX", text[2048] = "";
    CUgraph graph = new_graph();
    CUgraphConditionalHandle handle;
    CUgraphNode node;
    CUdeviceptr word = new_word(0);
    add(add_conditional(graph, CU_GRAPH_COND_TYPE_WHILE, &handle, &node), NULL, FILL(word, 5));
    add(graph, node, KERNEL(load_append(), &word, &(unsigned){1}));
    int file = mkstemp(path);
    OK(cuGraphDebugDotPrint(graph, path, CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE));
    unlink(path);
    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    const char *parts[] = {"digraph dot {",   "CONDITIONAL", "WHILE",  "append\\n<<<(1,1,1),(1,1,1),0>>>",
                           "_node_0\" -> \"", "subgraph",    "MEMSET", "value 5"};
    const char *rest = text;
    for (size_t i = 0; rest && i < COUNT_OF(parts); i++)
        rest = strstr(rest, parts[i]);
    assert_non_null(rest);
    FAILS(cuGraphDebugDotPrint(graph, "/dev/full", 0), OPERATING_SYSTEM);
}

DRIVER_TEST(a_stream_follows_each_node_once_however_often_it_waits)
{
    enum { COUNT = 1000 };
    CUstream origin = new_stream(), side = new_stream();
    CUdeviceptr word = new_word(0);
    CUevent event;
    CUgraph graph;
    const CUgraphNode *tips;
    size_t count;
    OK(cuEventCreate(&event, 0));
    OK(cuStreamBeginCapture(origin, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuEventRecord(event, origin));
    OK(cuStreamWaitEvent(side, event, 0));
    for (unsigned i = 0; i < 3 * COUNT; i++) {
        if (i % 3 == 0)
            OK(cuMemsetD32Async(word, i, 1, side));
        OK(cuEventRecord(event, side));
        OK(cuStreamWaitEvent(origin, event, 0));
    }
    OK(cuStreamGetCaptureInfo(origin, &(CUstreamCaptureStatus){0}, NULL, NULL, &tips, NULL, &count));
    assert_int_equal(count, COUNT);
    OK(cuStreamUpdateCaptureDependencies(origin, (CUgraphNode *)tips, NULL, count, CU_STREAM_ADD_CAPTURE_DEPENDENCIES));
    OK(cuMemsetD32Async(word, 0, 1, origin));
    OK(cuStreamEndCapture(origin, &graph));
    OK(cuGraphGetEdges(graph, NULL, NULL, NULL, &count));
    assert_int_equal(count, 2 * COUNT - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stale_and_foreign_handles_are_refused),
        cmocka_unit_test(a_graph_does_not_run_without_its_module_or_context),
        cmocka_unit_test(arguments_that_were_handed_out_survive_a_new_attribute),
        cmocka_unit_test(a_waiting_launch_keeps_its_loop_through_changes_and_destruction),
        cmocka_unit_test(a_fault_ends_a_loop),
        cmocka_unit_test(a_branch_that_waits_holds_up_no_other),
        cmocka_unit_test(a_user_object_lasts_through_clones_parents_and_launches),
        cmocka_unit_test(graphs_take_memory_at_their_launch_and_share_it),
        cmocka_unit_test(one_graph_frees_what_another_allocates),
        cmocka_unit_test(a_capture_spans_two_devices),
        cmocka_unit_test(a_capture_survives_the_loss_of_its_graph_and_its_context),
        cmocka_unit_test(graphs_nest_to_a_limit_and_never_in_themselves),
        cmocka_unit_test(a_graph_may_be_very_long_and_very_wide),
        cmocka_unit_test(a_drawing_names_nodes_edges_and_bodies),
        cmocka_unit_test(a_stream_follows_each_node_once_however_often_it_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
