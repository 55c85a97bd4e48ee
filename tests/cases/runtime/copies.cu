// Empty, pitched and array copies and memsets at the edges of what the runtime takes.
#include "case.h"

__device__ int table[4];
__managed__ int shared_table[4];
static unsigned char host[4096], back[4096];
const cudaMemcpyKind in = cudaMemcpyHostToDevice, out = cudaMemcpyDeviceToHost, within = cudaMemcpyDeviceToDevice;
const cudaMemcpyKind unknown = (cudaMemcpyKind)9;

static cudaError_t box(cudaPitchedPtr target, cudaPos at, cudaPitchedPtr source, cudaExtent extent, cudaMemcpyKind kind = in) {
    cudaMemcpy3DParms copy = {};
    copy.dstPtr = target, copy.dstPos = at, copy.srcPtr = source, copy.extent = extent, copy.kind = kind;
    return cudaMemcpy3D(&copy);
}

static void linear() {
    char *device;
    void *pointer;
    size_t pitch = 7;
    cudaPitchedPtr empty;
    MUST(cudaMalloc(&device, 4096));
    MUST(cudaMemset(device, 0, 4096));
    SHOW(cudaMallocPitch(&pointer, &pitch, 4, 0));
    printf("null %d, pitch %zu\n", !pointer, pitch);
    SHOW(cudaMalloc3D(&empty, {4, 4, 0}));
    SHOW(cudaMalloc3D(nullptr, {4, 4, 4}));
    SHOW(cudaMallocManaged(&pointer, 0, 0));
    SHOW(cudaHostAlloc(&pointer, 0, 0x80));
    SHOW(cudaMemcpy(device, host, 0, unknown));
    SHOW(cudaMemcpyPeer(device, 1, device, 0, 0));
    SHOW(cudaMemcpyToSymbol(pitch, host, 0));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyHostToHost));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, unknown));
    SHOW(cudaMemcpyToSymbol(table, host, 20, 0, out));
    SHOW(cudaMemcpyToSymbol(table, host, 4, SIZE_MAX));
    SHOW(cudaMemcpyToSymbol(table, host, 16, 0, cudaMemcpyDefault));
    SHOW(cudaMemcpyToSymbol(shared_table, host, 8, 4));
    SHOW(cudaGetSymbolAddress(&pointer, shared_table));
    printf("managed %x, at its address %d\n", shared_table[1], pointer == shared_table);

    SHOW(cudaMemcpy2D(device, 16, host, 16, 32, 1, in));
    SHOW(cudaMemcpy2D(device, 0, host, 0, 32, 1, in));
    SHOW(cudaMemcpy2D(device, 16, host, 16, 32, 0, in));
    SHOW(cudaMemcpy2D(device, 1ull << 31, host, 32, 32, 1, in));
    SHOW(cudaMemcpy2D(device, 1ull << 31, host, 32, 32, 2, in));
    SHOW(cudaMemcpy2D(device, 32, host, 32, 32, 2, unknown));
    SHOW(cudaMemcpy2D(device, 32, host, 32, 0, 2, unknown));
    SHOW(cudaMemcpy2D(back, 32, host, 32, 32, 2, in));
    SHOW(cudaMemcpy2D(device, 32, device + 512, 32, 32, 2, in));
    SHOW(cudaMemcpy2D(device, 32, host, 32, 32, 2, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy2DAsync(device + 3, 41, host, 37, 29, 5, cudaMemcpyDefault));
    SHOW(cudaMemset2D(device + 300, 8, 1, 32, 1));
    SHOW(cudaMemset2DAsync(device + 400, 13, 2, 7, 3));

    cudaPitchedPtr volume = {device + 1024, 64, 64, 8}, source = {host, 32, 32, 4};
    SHOW(box(volume, {3, 2, 1}, source, {20, 3, 2}));
    SHOW(box(volume, {}, source, {33, 1, 1}));
    SHOW(box(volume, {}, source, {33, 2, 1}));
    SHOW(box(volume, {}, source, {8, 5, 1}));
    SHOW(box(volume, {60, 0, 0}, source, {8, 2, 1}));
    SHOW(box(volume, {0, 7, 0}, source, {8, 2, 2}));
    SHOW(box(volume, {}, source, {8, 2, 0}));
    SHOW(box(volume, {}, {}, {8, 2, 0}));
    SHOW(box(volume, {}, {}, {8, 2, 1}));
    SHOW(box(volume, {}, source, {8, 2, 1}, unknown));
    SHOW(cudaMemset3D(volume, 3, {5, 2, 3}));
    SHOW(cudaMemset3D(volume, 3, {65, 2, 3}));
    SHOW(cudaMemset3D(volume, 3, {5, 9, 2}));
    SHOW(cudaMemset3DAsync(volume, 4, {2, 9, 1}));
    SHOW(cudaMemset3D({}, 3, {5, 0, 2}));
    cudaMemcpy3DPeerParms peer = {};
    peer.srcPtr = volume, peer.dstPtr = {device + 3072, 16, 16, 4}, peer.extent = {16, 4, 2};
    SHOW(cudaMemcpy3DPeer(&peer));
    SHOW(cudaMemcpy3DPeerAsync(&peer));
    peer.dstDevice = 1;
    SHOW(cudaMemcpy3DPeer(&peer));
    MUST(cudaMemcpy(back, device, 4096, out));
    print_hash("linear", back, sizeof back);
}

static void arrays() {
    cudaChannelFormatDesc ints = cudaCreateChannelDesc<int>(), bytes = cudaCreateChannelDesc<char>();
    cudaArray_t wide, narrow, small;
    MUST(cudaMallocArray(&wide, &ints, 16, 8));
    MUST(cudaMallocArray(&narrow, &ints, 10, 8));
    MUST(cudaMallocArray(&small, &bytes, 16, 8));
    SHOW(cudaMemcpyToArray(wide, 0, 0, host, 512, in));
    SHOW(cudaMemcpyToArrayAsync(narrow, 0, 0, host + 1, 320, in));
    SHOW(cudaMemcpyToArray(wide, 8, 1, host + 700, 200, in));
    SHOW(cudaMemcpyArrayToArray(narrow, 4, 2, wide, 12, 3, 150 + 2, within));
    SHOW(cudaMemcpyFromArray(back, wide, 0, 0, 512, out));
    SHOW(cudaMemcpyFromArrayAsync(back + 512, narrow, 20, 1, 260, out));
    MUST(cudaDeviceSynchronize());
    print_hash("across rows", back, 772);
    SHOW(cudaMemcpyToArray(wide, 0, 0, host, 516, in));
    SHOW(cudaMemcpyToArray(wide, 0, 0, host, 4, out));
    SHOW(cudaMemcpyToArray(nullptr, 0, 0, host, 4, in));
    SHOW(cudaMemcpyToArray(nullptr, 0, 0, host, 0, in));
    SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, host, 64, 64, 2, in));
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 32, 64, 2, in));
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 32, 64, 1, in));
    SHOW(cudaMemcpy2DToArray(wide, 2, 0, host, 64, 8, 2, in));
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 64, 6, 2, in));
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 64, 64, 2, out));
    SHOW(cudaMemcpy2DToArrayAsync(wide, 0, 0, host, 64, 64, 2, cudaMemcpyDefault));
    SHOW(cudaMemcpy2DFromArray(back, 64, wide, 0, 0, 64, 2, in));
    SHOW(cudaMemcpy2DFromArrayAsync(back, 64, wide, 0, 0, 64, 2, cudaMemcpyDefault));
    SHOW(cudaMemcpy2DArrayToArray(narrow, 0, 0, wide, 0, 0, 8, 2, in));
    SHOW(cudaMemcpy2DArrayToArray(small, 0, 0, wide, 0, 0, 8, 2, within));
    cudaMemcpy3DParms copy = {};
    copy.srcArray = wide, copy.dstArray = small, copy.extent = {2, 2, 1}, copy.kind = within;
    SHOW(cudaMemcpy3D(&copy));
    copy.dstArray = narrow;
    SHOW(cudaMemcpy3DAsync(&copy));
    copy.kind = in;
    SHOW(cudaMemcpy3D(&copy));
    copy.kind = cudaMemcpyHostToHost;
    SHOW(cudaMemcpy3D(&copy));
    copy.kind = within, copy.srcPtr.ptr = host;
    SHOW(cudaMemcpy3D(&copy));
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    uint64_t seed = 1;
    for (unsigned char &byte : host) byte = next_random(&seed);
    linear();
    arrays();
}
