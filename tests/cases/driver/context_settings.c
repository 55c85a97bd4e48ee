// Limits, flags and other settings of a context, and which calls do without a current one.
#include "driver_case.h"

int main(void)
{
    CUcontext primary = begin(), own, found;
    size_t size;
    unsigned flags;
    int value, active;
    char text[32];
    CUdevice device;
    for (int limit = 0; limit < 10; limit++) {
        size = 0;
        printf("limit %d: ", limit);
        SHOW_VALUE(cuCtxGetLimit(&size, limit), size);
    }
    static const size_t wishes[][2] = {{0, 0}, {0, 200000}, {0, 500000}, {0, 600000}, {0, 1024}, {1, 1}, {1, 3000001}, {2, 1}, {2, 9000001},
        {3, 4}, {4, 1}, {4, 5000}, {5, 0}, {5, 33}, {5, 128}, {6, 1}, {6, 1 << 30}, {7, 1}, {8, 1}, {9, 1}};
    for (size_t i = 0; i < sizeof wishes / sizeof *wishes; i++) {
        int status = cuCtxSetLimit(wishes[i][0], wishes[i][1]);
        size = 0;
        cuCtxGetLimit(&size, wishes[i][0]);
        printf("limit %zu set to %zu -> %d, %zu\n", wishes[i][0], wishes[i][1], status, size);
    }
    SHOW_VALUE(cuCtxGetFlags(&flags), flags);
    SHOW(cuCtxSetFlags(CU_CTX_SCHED_YIELD));
    SHOW_VALUE(cuDevicePrimaryCtxGetState(0, &flags, &active), flags);
    SHOW(cuCtxSetFlags(3));
    SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_MAP_HOST));
    SHOW_VALUE(cuCtxGetFlags(&flags), flags);
    CUfunc_cache cache;
    CUsharedconfig banks;
    CUexecAffinityParam affinity = {0};
    SHOW(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
    SHOW_VALUE(cuCtxGetCacheConfig(&cache), cache);
    SHOW(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
    SHOW_VALUE(cuCtxGetSharedMemConfig(&banks), banks);
    SHOW(cuCtxResetPersistingL2Cache());
    SHOW(cuFlushGPUDirectRDMAWrites(0, CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER));
    SHOW_VALUE(cuCtxGetExecAffinity(&affinity, CU_EXEC_AFFINITY_TYPE_SM_COUNT), affinity.param.smCount.val);
    SHOW_VALUE(cuDeviceGetExecAffinitySupport(&value, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0), value);
    affinity.param.smCount.val = 8;
    SHOW(cuCtxCreate(&own, &((CUctxCreateParams){&affinity, 1}), 0, 0));

    puts("# devices");
    CUdevprop properties;
    unsigned capabilities;
    SHOW_VALUE(cuDeviceGetProperties(&properties, 0), properties.regsPerBlock);
    SHOW_VALUE(cuDeviceComputeCapability(&value, &active, 0), value * 10 + active);
    SHOW_VALUE(cuDeviceGetName(text, 4, 0), strlen(text));
    SHOW(cuDeviceGetPCIBusId(text, 4, 0));
    SHOW_VALUE(cuDeviceGetPCIBusId(text, sizeof text, 0), strlen(text));
    SHOW_VALUE(cuDeviceGetByPCIBusId(&device, text), device);
    SHOW(cuDeviceGetByPCIBusId(&device, "0000:fe:1f.0"));
    SHOW(cuDeviceGetP2PAttribute(&value, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0));
    SHOW_VALUE(cuDeviceGetHostAtomicCapabilities(&capabilities, &(CUatomicOperation){0}, 1, 0), capabilities);

    puts("# attaching");
    MUST(cuCtxCreate(&own, NULL, 0, 0));
    SHOW_VALUE(cuCtxAttach(&found, 0), found == own);
    SHOW(cuCtxDetach(own));
    SHOW_VALUE(cuCtxGetCurrent(&found), found == own);
    SHOW(cuCtxDetach(own));
    SHOW_VALUE(cuCtxGetCurrent(&found), found == primary);

    puts("# no current context");
    CUdeviceptr memory, start;
    CUstream stream;
    CUevent event;
    CUmodule module;
    CUfunction function = load_add();
    CUlinkState link;
    void *pinned;
    MUST(cuMemAlloc(&memory, 64));
    MUST(cuMemAllocHost(&pinned, 64));
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuEventCreate(&event, 0));
    MUST(cuFuncGetModule(&module, function));
    MUST(cuCtxSetCurrent(NULL));
    SHOW(cuMemsetD32Async(memory, 0, 1, stream));
    SHOW(add(function, memory, 1, stream));
    SHOW(cuEventRecord(event, stream));
    SHOW(cuEventSynchronize(event));
    SHOW(cuStreamSynchronize(stream));
    SHOW(cuMemcpyDtoH(&value, memory, 4));
    SHOW(cuMemGetAddressRange(&start, &size, memory));
    SHOW(cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
    SHOW(cuMemHostGetDevicePointer(&start, pinned, 0));
    SHOW(cuMemHostGetFlags(&flags, pinned));
    SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, function, 32, 0));
    SHOW(cuCtxGetStreamPriorityRange(&value, &active));
    SHOW(cuLinkCreate(0, NULL, NULL, &link));
    SHOW(cuModuleGetFunction(&function, module, "add"));
    SHOW(cuModuleUnload(module));
    SHOW(cuMemFree(0));
    SHOW(cuMemFree(memory));
    SHOW(cuMemFreeHost(pinned));
    SHOW(cuEventDestroy(event));
    SHOW(cuStreamDestroy(stream));
}
