// What each kind of call does to a capture, and the shapes that captures give.
#include <thread>
#include "scenes.h"

static void begin(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) { MUST(cudaStreamBeginCapture(stream, mode)); }
static void put(cudaStream_t in, int value = 1) { append<<<1, 1, 0, in>>>(pinned, value); }
static int follow(cudaStream_t from, cudaStream_t to) { return cudaEventRecord(event, from) ?: cudaStreamWaitEvent(to, event); }

static int status_of(cudaStream_t of) {
    cudaStreamCaptureStatus status;
    int error = cudaStreamIsCapturing(of, &status);
    return error ? error : status;
}

static void end() {
    int before = status_of(stream), status = cudaStreamEndCapture(stream, &graph);
    printf("status %d, end %d; ", before, status);
    if (status) puts("no graph");
    else print_shape(graph);
    cudaGetLastError();
}

// The call is made in the middle of a capture of one kernel.
#define DURING(call) (begin(), put(stream), printf("%s -> %d; ", #call, (int)(call)), end())

__global__ void unused_so_far() {}
static int pageable[1024];
static void *pointer;

SCENE(unsafe_calls) {
    cudaChannelFormatDesc ints = cudaCreateChannelDesc<int>();
    cudaArray_t array, other;
    cudaFuncAttributes attributes;
    cudaStream_t apart;
    size_t size, total;
    float time;
    void *in_device, *in_host, *in_pool;
    MUST(cudaMalloc(&in_device, 4) || cudaMallocHost(&in_host, 4) || cudaMallocArray(&array, &ints, 4, 4) || cudaHostRegister(pageable, 64, 0));
    MUST(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking) || cudaMallocAsync(&in_pool, 4, apart) || cudaEventRecord(event, apart) || cudaDeviceSynchronize());
    DURING(cudaMallocHost(&pointer, 4));
    DURING(cudaMallocManaged(&pointer, 4));
    DURING(cudaMallocPitch(&pointer, &size, 4, 4));
    DURING(cudaMallocArray(&other, &ints, 4, 4));
    DURING(cudaHostUnregister(pageable));
    DURING(cudaHostRegister(pageable + 512, 64, 0));
    DURING(cudaFree(nullptr));
    DURING(cudaFree(in_device));
    DURING(cudaFreeHost(in_host));
    DURING(cudaFreeArray(array));
    DURING(cudaMallocAsync(&pointer, 4, apart));
    DURING(cudaFreeAsync(in_pool, apart));
    DURING(cudaStreamQuery(apart));
    DURING(cudaStreamSynchronize(0));
    DURING(cudaStreamQuery(0));
    DURING(cudaEventSynchronize(event));
    DURING(cudaEventQuery(new_event()));
    DURING(cudaEventElapsedTime(&time, event, event));
    DURING(cudaMemGetInfo(&size, &total));
    DURING(cudaFuncGetAttributes(&attributes, unused_so_far));
    DURING(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
    DURING(cudaDeviceGraphMemTrim(0));
    DURING(cudaMemcpyAsync(pageable + 256, device, 4, cudaMemcpyDeviceToHost, apart));
    DURING(cudaGraphInstantiate(&exec, new_graph()));
    DURING(cudaGraphExecDestroy(exec));
    DURING(cudaStreamDestroy(apart));
}

SCENE(calls_on_the_stream) {
    cudaMemLocation there = {};
    there.type = cudaMemLocationTypeDevice;
    digit(graph, 2);
    MUST(cudaGraphInstantiate(&exec, graph));
    DURING(cudaGraphLaunch(exec, stream));
    DURING(cudaGraphUpload(exec, stream));
    DURING(cudaMemPrefetchAsync(managed, 4, there, 0, stream));
    DURING(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachGlobal));
    DURING(cudaMemcpyAsync(pageable + 256, device, 4, cudaMemcpyDeviceToHost, stream));
    DURING(cudaMemcpyAsync(pageable + 256, pinned, 4, cudaMemcpyHostToHost, stream));
    DURING(cudaMemcpyAsync(device, pinned, 0, cudaMemcpyHostToDevice, stream));
    DURING(cudaMemsetAsync(device, 0, 0, stream));
    DURING(cudaMemcpyAsync(device, pinned, 1 << 30, cudaMemcpyHostToDevice, stream));
    DURING((append<<<1, 2048, 0, stream>>>(pinned, 1), cudaGetLastError()));
}

SCENE(a_batch_of_copies) {
    void *to[] = {device, device + 8};
    const void *from[] = {pinned, pinned + 8};
    size_t sizes[] = {4, 4}, first = 0;
    cudaMemcpyAttributes order = {cudaMemcpySrcAccessOrderStream};
    DURING(cudaMemcpyBatchAsync(to, from, sizes, 2, &order, &first, 1, stream));
}

SCENE(forks_and_joins) {
    DURING(follow(stream, side));
    DURING(follow(stream, stream));
    DURING(follow(stream, side) || (put(side), follow(side, stream)) || (put(stream), 0));
    DURING(follow(stream, side) || (put(stream), follow(side, stream)) || (put(stream), 0));
    DURING(follow(stream, side) || (put(stream), put(side), follow(side, stream)) || (put(stream), 0));
    DURING(follow(stream, side) || (put(side), follow(side, stream)) || (put(side), 0));
    DURING(follow(stream, side) || (put(side), cudaStreamUpdateCaptureDependencies(side, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies)));
    DURING(follow(stream, side) ?: cudaStreamEndCapture(side, &graph));
    printf("the other stream afterwards %d\n", status_of(side));
    DURING(follow(stream, 0));
    DURING(follow(stream, side) || (put(side), follow(side, stream)) ?: cudaStreamDestroy(side));
}

SCENE(events_of_a_capture) {
    float time;
    DURING(cudaEventRecord(event, stream) ?: cudaEventElapsedTime(&time, event, event));
    DURING(cudaEventRecord(event, stream) ?: cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
    DURING(cudaEventRecord(event, stream) ?: cudaStreamWaitEvent(side, event, cudaEventWaitExternal));
    DURING(cudaEventRecord(event, stream) ?: cudaEventRecord(event, side));
    DURING(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal) ?: cudaStreamWaitEvent(side, event));
    DURING(cudaEventRecord(event, stream));
    SHOW(cudaStreamWaitEvent(side, event));
    SHOW(cudaEventSynchronize(event));
    DURING(cudaStreamWaitEvent(stream, event));
    SHOW(cudaEventRecord(event, side));
    SHOW(cudaEventSynchronize(event));
    DURING(cudaEventRecord(event, stream) ?: cudaEventDestroy(event));
}

static Graph captured() {
    cudaStreamCaptureStatus status;
    Graph found;
    MUST(cudaStreamGetCaptureInfo(stream, &status, nullptr, &found));
    return found;
}

SCENE(the_graph_meanwhile) {
    Graph clone;
    Node stranger = empty(graph), twice[2];
    DURING(cudaGraphInstantiate(&exec, captured()));
    DURING(cudaGraphClone(&clone, captured()));
    DURING((empty(captured()), 0));
    DURING(cudaStreamUpdateCaptureDependencies(stream, &stranger, nullptr, 1, 0));
    DURING(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 2));
    DURING(cudaStreamUpdateCaptureDependencies(stream, nodes_of(captured()).data(), nullptr, 1, 0) || (put(stream), 0));
    DURING((twice[0] = twice[1] = empty(captured()), cudaStreamUpdateCaptureDependencies(stream, twice, nullptr, 2, 0)) ?: (put(stream), 0));
    SHOW(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 0));
}

SCENE(destroying_the_graph_meanwhile) { DURING(cudaGraphDestroy(captured())); }
SCENE(destroying_a_node_meanwhile) { DURING(cudaGraphDestroyNode(nodes_of(captured())[0])); }

SCENE(after_a_mistake) {
    cudaStreamCaptureStatus status;
    unsigned long long id = 0;
    begin(), put(stream);
    MUST(cudaEventRecord(event, stream));
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaStreamGetCaptureInfo(stream, &status, &id));
    printf("status %d, has an id %d\n", status, id != 0);
    SHOW(cudaMalloc(&pointer, 4));
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMemsetAsync(device, 0, 4, 0));
    SHOW(cudaEventRecord(new_event(), stream));
    SHOW(cudaEventQuery(event));
    SHOW(cudaStreamWaitEvent(side, event));
    printf("the other stream %d\n", status_of(side));
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    end();
}

SCENE(relaxed_and_non_blocking) {
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    DURING(cudaMemsetAsync(device, 0, 4, 0));
    DURING(cudaMemcpy(pinned + 1, device, 4, cudaMemcpyDeviceToHost));
    DURING(cudaMemset(device, 0, 4));
    DURING(cudaStreamSynchronize(0));
    begin(cudaStreamCaptureModeRelaxed);
    SHOW(cudaMalloc(&pointer, 4));
    SHOW(cudaFree(pointer));
    SHOW(cudaDeviceSynchronize());
    end();
    begin(cudaStreamCaptureModeRelaxed), put(stream);
    std::thread([] { cudaSetDevice(0), end(); }).join();
}

SCENE(into_a_graph) {
    Graph given = graph, ended = nullptr;
    Node first = digit(graph, 2), stranger = empty(new_graph());
    SHOW(cudaStreamBeginCaptureToGraph(stream, given, &stranger, nullptr, 1, cudaStreamCaptureModeGlobal));
    if (status_of(stream)) end();
    SHOW(cudaStreamBeginCaptureToGraph(stream, given, &first, nullptr, 1, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamBeginCaptureToGraph(side, given, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    if (status_of(side)) SHOW(cudaStreamEndCapture(side, &ended));
    put(stream);
    SHOW(cudaStreamEndCapture(stream, nullptr));
    run(given);
    begin();
    SHOW(cudaStreamEndCapture(stream, nullptr));
    printf("status %d\n", status_of(stream));
    if (status_of(stream)) end();
}

SCENE(a_mistake_in_a_given_graph) {
    Graph given = graph;
    size_t count;
    MUST(cudaStreamBeginCaptureToGraph(stream, given, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    put(stream), cudaStreamQuery(stream), end();
    SHOW(cudaGraphGetNodes(given, nullptr, &count));
}

SCENE(destroying_the_stream) {
    begin(), put(stream);
    MUST(follow(stream, side));
    SHOW(cudaStreamDestroy(stream));
    printf("the other stream %d\n", status_of(side));
    SHOW(cudaMalloc(&pointer, 4));
}

static int put_with(cudaStream_t in, cudaLaunchAttributeID id, cudaEvent_t trigger = nullptr) {
    cudaLaunchAttribute attribute = {id};
    if (trigger) attribute.val.programmaticEvent.event = trigger;
    else attribute.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 1, 0, in, &attribute, 1};
    return cudaLaunchKernelEx(&config, append, pinned, 1);
}

SCENE(triggers) {
    const auto overlap = cudaLaunchAttributeProgrammaticStreamSerialization;
    cudaEvent_t trigger = new_event(cudaEventDisableTiming);
    DURING(put_with(stream, overlap) || put_with(stream, overlap));
    DURING(cudaMemsetAsync(device, 0, 4, stream) ?: put_with(stream, overlap));
    for (auto id : {cudaLaunchAttributeProgrammaticEvent, cudaLaunchAttributeLaunchCompletionEvent}) {
        DURING(put_with(stream, id, trigger) || cudaStreamWaitEvent(side, trigger) || (put(side), follow(side, stream)));
    }
}

SCENE(the_streams_priority) {
    cudaKernelNodeAttrValue value;
    MUST(cudaStreamCreateWithPriority(&stream, 0, -2));
    DURING(0);
    MUST(cudaGraphKernelNodeGetAttribute(nodes_of(graph)[0], cudaLaunchAttributePriority, &value));
    printf("priority %d\n", value.priority);
}

SCENE(captured_parameters) {
    cudaMemsetParams fill;
    cudaMemcpy3DParms copy;
    DURING(cudaMemsetAsync(device, 3, 64, stream) || cudaMemcpyAsync(device, pinned, 32, cudaMemcpyHostToDevice, stream));
    MUST(cudaGraphMemsetNodeGetParams(nodes_of(graph)[1], &fill) || cudaGraphMemcpyNodeGetParams(nodes_of(graph)[2], &copy));
    printf("fill: pitch %zu, value %#x, element %u, %zu x %zu\n", fill.pitch, fill.value, fill.elementSize, fill.width, fill.height);
    printf("copy: kind %d, pitch %zu, %zu x %zu\n", copy.kind, copy.srcPtr.pitch, copy.extent.width, copy.extent.height);
}
