// A case about graphs is a list of scenes. Each starts with an empty graph, a new stream and cleared memory.
#pragma once
#include <cuda.h>
#include <vector>
#include "case.h"

typedef cudaGraph_t Graph;
typedef cudaGraphNode_t Node;
typedef cudaGraphExec_t Exec;
typedef std::vector<Node> Nodes;

static Graph graph;
static Exec exec;
static Node node;
static cudaStream_t stream, side;
static cudaEvent_t event;
static int *pinned, *device, *managed;

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
static inline void append_nine(void *number) { *(int *)number = *(int *)number * 10 + 9; }

static inline Graph new_graph() {
    Graph made;
    MUST(cudaGraphCreate(&made, 0));
    return made;
}

static inline cudaEvent_t new_event(unsigned flags = 0) {
    cudaEvent_t made;
    MUST(cudaEventCreateWithFlags(&made, flags));
    return made;
}

// Valid until the next call.
static inline cudaKernelNodeParams *appending(int digit, int *to = nullptr) {
    static int *number, value;
    static void *arguments[] = {&number, &value};
    static cudaKernelNodeParams launch;
    number = to ? to : pinned, value = digit, launch = {(void *)append, 1, 1, 0, arguments};
    return &launch;
}

static inline Node digit(Graph in, int value, Nodes after = {}, int *to = nullptr) {
    Node made;
    MUST(cudaGraphAddKernelNode(&made, in, after.data(), after.size(), appending(value, to)));
    return made;
}

static inline Node empty(Graph in, Nodes after = {}) {
    Node made;
    MUST(cudaGraphAddEmptyNode(&made, in, after.data(), after.size()));
    return made;
}

static inline Nodes nodes_of(Graph of) {
    Nodes nodes(64);
    size_t count = nodes.size();
    MUST(cudaGraphGetNodes(of, nodes.data(), &count));
    nodes.resize(count);
    return nodes;
}

static inline int index_in(const Nodes &nodes, Node wanted) {
    for (size_t i = 0; i < nodes.size(); i++)
        if (nodes[i] == wanted) return i;
    return wanted ? -2 : -1;
}

static inline void print_shape(Graph of) {
    Nodes nodes = nodes_of(of);
    Node from[64], to[64];
    cudaGraphEdgeData data[64];
    size_t count = 64;
    MUST(cudaGraphGetEdges(of, from, to, data, &count));
    printf("types");
    for (Node each : nodes) {
        cudaGraphNodeType type;
        MUST(cudaGraphNodeGetType(each, &type));
        printf(" %d", type);
    }
    printf("; edges");
    for (size_t i = 0; i < count; i++) {
        printf(" %d>%d", index_in(nodes, from[i]), index_in(nodes, to[i]));
        if (data[i].from_port || data[i].type) printf("(port %d, type %d)", data[i].from_port, data[i].type);
    }
    puts("");
}

static inline void launch(Exec what) {
    *pinned = 0;
    int status = cudaGraphLaunch(what, stream);
    MUST(cudaStreamSynchronize(stream));
    printf("launch -> %d, number %d\n", status, *pinned);
}

// Leaves the executable in `exec`.
static inline void run(Graph what, unsigned long long flags = 0) {
    cudaGraphInstantiateParams how = {flags};
    int status = cudaGraphInstantiateWithParams(&exec, what, &how);
    if (status) printf("instantiate -> %d, result %d, node %d\n", status, how.result_out, index_in(nodes_of(what), how.errNode_out));
    else launch(exec);
}

static inline void update(const char *label, Graph with) {
    cudaGraphExecUpdateResultInfo info = {};
    int status = cudaGraphExecUpdate(exec, with, &info);
    Nodes nodes = nodes_of(with);
    printf("%s: update -> %d, result %d, node %d, from %d\n", label, status, info.result, index_in(nodes, info.errorNode), index_in(nodes, info.errorFromNode));
}

struct Scene { const char *name; void (*play)(); };
static std::vector<Scene> scenes;
#define SCENE(name)                                                     \
    static void name();                                                 \
    static int name##_listed = (scenes.push_back({#name, name}), 0);    \
    static void name()

static void play(const Scene &scene) {
    printf("== %s\n", scene.name);
    if (!pinned) MUST(cudaMallocHost(&pinned, 4096) || cudaMalloc(&device, 4096) || cudaMallocManaged(&managed, 4096));
    MUST(cudaStreamCreate(&stream) || cudaStreamCreate(&side) || cudaMemset(device, 0, 4096));
    append<<<1, 1>>>(device, 0);
    MUST(cudaDeviceSynchronize());
    memset(pinned, 0, 4096);
    graph = new_graph(), event = new_event(), exec = nullptr, node = nullptr;
    cudaGetLastError();
    scene.play();
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (const Scene &scene : scenes) play(scene);
}
