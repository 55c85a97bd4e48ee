// Launches and questions about kernels, right and wrong. Some statuses depend on the runtime's major version.
#include "case.h"

__device__ int total;
__global__ void add(char small, double amount) { atomicAdd(&total, small + (int)amount); }
__global__ void __launch_bounds__(128) bounded() {}
static void host_only() {}

#define LAUNCH(...) __VA_ARGS__; printf("%s -> %d\n", #__VA_ARGS__, cudaGetLastError())

static int read_total() {
    int value;
    MUST(cudaMemcpyFromSymbol(&value, total, sizeof value));
    return value;
}

static char launch_and_give_one() {
    add<<<2, 1>>>(100, 0);
    return 1;
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    LAUNCH(add<<<0, 1>>>(0, 0));
    LAUNCH(add<<<1, 0>>>(0, 0));
    LAUNCH(add<<<1, 1025>>>(0, 0));
    LAUNCH(add<<<1, dim3(32, 33)>>>(0, 0));
    LAUNCH(add<<<1, dim3(1, 1, 65)>>>(0, 0));
    LAUNCH(add<<<dim3(1, 65536), 1>>>(0, 0));
    LAUNCH(add<<<1u << 31, 1>>>(0, 0));
    LAUNCH(add<<<1, 1, 49153>>>(0, 0));
    LAUNCH(bounded<<<1, 129>>>());
    add<<<3, 5>>>(launch_and_give_one(), 2.0);
    printf("a launch inside another's arguments: %d\n", read_total());

    char small = 1;
    double amount = 9;
    void *arguments[] = {&small, &amount};
    cudaLaunchConfig_t configuration = {2, 2};
    SHOW(cudaLaunchKernel(nullptr, 1, 1, arguments, 0, 0));
    SHOW(cudaLaunchKernel((void *)host_only, 1, 1, arguments, 0, 0));
    SHOW(cudaLaunchKernel((void *)&total, 1, 1, arguments, 0, 0));
    SHOW(cudaLaunchKernelExC(&configuration, (void *)add, arguments));
    SHOW(cudaLaunchCooperativeKernel((void *)add, 1, 3, arguments, 0, 0));
    SHOW(cudaLaunchCooperativeKernel((void *)add, 0, 3, arguments, 0, 0));
    SHOW(cudaLaunchCooperativeKernel((void *)add, 1, 1025, arguments, 0, 0));
    configuration.blockDim = 1025;
    SHOW(cudaLaunchKernelExC(&configuration, (void *)add, arguments));
    printf("total %d\n", read_total());

    cudaFuncAttributes attributes;
    cudaFunction_t function;
    int blocks = -1;
    size_t size = 0;
    SHOW(cudaFuncGetAttributes(&attributes, (void *)host_only));
    SHOW(cudaFuncGetAttributes(&attributes, (const void *)nullptr));
    SHOW(cudaFuncGetAttributes(&attributes, bounded));
    printf("threads %d, PTX %d, binary %d\n", attributes.maxThreadsPerBlock, attributes.ptxVersion, attributes.binaryVersion);
    SHOW(cudaFuncSetAttribute((void *)host_only, cudaFuncAttributeMaxDynamicSharedMemorySize, 0));
    SHOW(cudaFuncSetSharedMemConfig((void *)add, cudaSharedMemBankSizeEightByte));
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, (void *)host_only, 32, 0));
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 512, 0));
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, add, 8, 128));
    printf("%d blocks, %zu bytes\n", blocks, size);
    SHOW(cudaGetFuncBySymbol(&function, (void *)host_only));
    SHOW(cudaGetFuncBySymbol(&function, (void *)add));
    SHOW(cudaGetSymbolSize(&size, (void *)add));
    SHOW(cudaGetSymbolSize(&size, (const void *)nullptr));
#if CUDART_VERSION >= 12000
    cudaKernel_t kernel;
    const char *name = "";
    size_t offset = 0;
    SHOW(cudaGetKernel(&kernel, (const void *)host_only));
    SHOW(cudaGetKernel(&kernel, (const void *)nullptr));
    SHOW(cudaGetKernel(&kernel, (const void *)add));
    SHOW(cudaLaunchKernel((void *)kernel, 1, 1, arguments, 0, 0));
    SHOW(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000, 0));
    SHOW(cudaFuncGetAttributes(&attributes, (void *)kernel));
    SHOW(cudaFuncGetName(&name, (const void *)add));
    SHOW(cudaFuncGetParamInfo((void *)add, 1, &offset, &size));
    printf("%s: %zu bytes at %zu, dynamic %d, total %d\n", name, size, offset, attributes.maxDynamicSharedSizeBytes, read_total());
    SHOW(cudaFuncGetParamInfo((void *)add, 2, &offset, &size));
    SHOW(cudaFuncGetName(&name, (const void *)host_only));

    const char *text = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .global .u32 seed = 5;\n"
                       ".visible .entry twice() { .reg .u32 r; ld.global.u32 r, [seed]; add.u32 r, r, r; st.global.u32 [seed], r; ret; }";
    cudaLibrary_t library;
    unsigned count = 0, seed = 0;
    void *address;
    MUST(cudaLibraryLoadData(&library, text, nullptr, nullptr, 0, nullptr, nullptr, 0));
    SHOW(cudaLibraryGetKernelCount(&count, library));
    SHOW(cudaLibraryGetKernel(&kernel, library, "absent"));
    SHOW(cudaLibraryEnumerateKernels(&kernel, 1, library));
    SHOW(cudaLaunchKernel((void *)kernel, 1, 1, nullptr, 0, 0));
    SHOW(cudaLibraryGetGlobal(&address, &size, library, "absent"));
    MUST(cudaLibraryGetGlobal(&address, &size, library, "seed"));
    MUST(cudaMemcpy(&seed, address, size, cudaMemcpyDeviceToHost));
    printf("%u kernel, seed %u\n", count, seed);
    SHOW(cudaLibraryUnload(library));
#endif
#if CUDART_VERSION < 13000
    cudaStream_t stream;
    MUST(cudaStreamCreate(&stream));
    cudaLaunchParams launch = {(void *)add, 1, 2, arguments, 0, stream};
    SHOW(cudaLaunchCooperativeKernelMultiDevice(&launch, 1));
    printf("total %d\n", read_total());
    SHOW(cudaLaunchCooperativeKernelMultiDevice(&launch, 0));
    SHOW(cudaThreadSynchronize());
#endif
}
