// Choosing a device, its flags and properties, and how the runtime follows the driver's contexts.
// build: nvcc $ARCH -O2 -I$INC $SRC -o $EXE -L$CUDA/lib64/stubs -lcuda
#include <cuda.h>
#include <cuda_profiler_api.h>
#include "case.h"

static void state(const char *when) {
    unsigned driver_flags, flags;
    int active;
    MUST(cuDevicePrimaryCtxGetState(0, &driver_flags, &active));
    MUST(cudaGetDeviceFlags(&flags));
    printf("%s: active %d, flags %u\n", when, active, flags);
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    int device = -1, version = 0, devices[] = {0, 3};
    size_t size = 0;
    void *pointer;
    cudaDeviceProp properties;
    MUST(cudaRuntimeGetVersion(&version));
    printf("runtime %d\n", version / 1000);
    SHOW(cudaRuntimeGetVersion(nullptr));
    SHOW(cudaGetDevice(&device));
    state("at first");
    SHOW(cudaSetValidDevices(devices, 1));
    SHOW(cudaSetValidDevices(devices, 2));
    SHOW(cudaSetValidDevices(devices + 1, 1));
    SHOW(cudaSetValidDevices(nullptr, 1));
    SHOW(cudaSetValidDevices(nullptr, 0));
    SHOW(cudaGetDeviceProperties(&properties, 0));
    SHOW(cudaChooseDevice(&device, &properties));
    SHOW(cudaChooseDevice(&device, nullptr));
    printf("device %d, sm_%d%d, texture %d x %d x %d, reserved %zu\n", device, properties.major, properties.minor,
           properties.maxTexture3D[0], properties.maxTexture2DLayered[2], properties.maxTexture2DLinear[2], properties.reservedSharedMemPerBlock);
    state("after questions");
    SHOW(cudaSetDevice(0));
#if CUDART_VERSION >= 12000
    state("after cudaSetDevice");
#endif
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleYield | cudaDeviceMapHost));
    SHOW(cudaSetDeviceFlags(0x100));
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleYield));
    SHOW(cudaFree(nullptr));
    state("after cudaFree");
    SHOW(cudaDeviceReset());
    state("after a reset");
    SHOW(cudaMalloc(&pointer, 4));
    SHOW(cuDevicePrimaryCtxReset(0));
    SHOW(cudaMalloc(&pointer, 4));
    SHOW(cudaDeviceReset());
#if CUDART_VERSION >= 12000
    SHOW(cudaInitDevice(0, cudaDeviceScheduleSpin, 2));
    SHOW(cudaInitDevice(0, cudaDeviceScheduleSpin, cudaInitDeviceFlagsAreValid));
    state("after cudaInitDevice");
#endif

    char bus[16];
    int least, greatest;
    cudaFuncCache cache;
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
    SHOW(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
    SHOW(cudaDeviceGetByPCIBusId(&device, bus));
    SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    SHOW(cudaDeviceGetCacheConfig(&cache));
    SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&size, &floats, 0));
    printf("priorities %d to %d, cache %d, width %zu\n", least, greatest, cache, size);
    SHOW(cudaDeviceGetP2PAttribute(&least, cudaDevP2PAttrAccessSupported, 0, 0));
    SHOW(cudaCtxResetPersistingL2Cache());
    SHOW(cudaProfilerStart());
    SHOW(cudaProfilerStop());
    SHOW(cudaGetDeviceFlags(nullptr));
#if CUDART_VERSION >= 12000
    cudaDriverEntryPointQueryResult result;
    SHOW(cudaGetDriverEntryPointByVersion("cuMemAlloc", &pointer, 12000, 0, &result));
    printf("result %d, is cuMemAlloc %d\n", result, pointer == (void *)cuMemAlloc);
    SHOW(cudaGetDriverEntryPoint("cuAbsent", &pointer, 0, &result));
    printf("result %d, null %d\n", result, !pointer);
    SHOW(cudaGetDriverEntryPointByVersion("cuMemAlloc", &pointer, 99000, 0, &result));
    SHOW(cudaGetDriverEntryPoint("cuMemAlloc", &pointer, 7, &result));
#else
    SHOW(cudaGetDriverEntryPoint("cuMemAlloc", &pointer, 0));
    printf("is cuMemAlloc %d\n", pointer == (void *)cuMemAlloc);
    SHOW(cudaGetDriverEntryPoint("cuAbsent", &pointer, 0));
#endif
}
