// Which calls wait for a stream that a host function holds, and what a host function may call.
#include "driver_case.h"

static char pageable[1 << 20];
static CUdeviceptr device;
static CUevent event;

static void call_back(void *unused)
{
    CUdeviceptr memory;
    CUcontext context;
    int count;
    SHOW(cuDeviceGetCount(&count));
    SHOW(cuCtxGetCurrent(&context));
    SHOW(cuEventQuery(event));
    SHOW(cuMemAlloc(&memory, 4));
    SHOW(cuMemFree(device));
}

int main(void)
{
    CUcontext context = begin();
    CUfunction function = load_add();
    CUstream blocking, independent, legacy = CU_STREAM_LEGACY;
    CUdeviceptr other, managed, pooled, spare;
    char *pinned, *more;
    MUST(cuStreamCreate(&blocking, 0));
    MUST(cuStreamCreate(&independent, CU_STREAM_NON_BLOCKING));
    MUST(cuEventCreate(&event, 0));
    MUST(cuMemAlloc(&device, sizeof pageable));
    MUST(cuMemAlloc(&other, sizeof pageable));
    MUST(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
    MUST(cuMemAllocHost((void **)&pinned, 4096));
    MUST(add(function, device, 1, NULL));
    MUST(cuMemsetD32(device, 0, 4));
    MUST(cuMemsetD8(device, 0, 4));
    MUST(cuMemcpyDtoD(other, device, 4));
    MUST(cuCtxSynchronize());

    SHOW_WAITS(blocking, cuStreamQuery(legacy));
    SHOW_WAITS(blocking, cuStreamSynchronize(legacy));
    SHOW_WAITS(legacy, cuStreamQuery(blocking));
    SHOW_WAITS(legacy, cuStreamSynchronize(blocking));
    SHOW_WAITS(legacy, cuMemcpyHtoD(device, pageable, 4));
    SHOW_WAITS(legacy, cuMemcpyHtoD(device, pinned, 4));
    SHOW_WAITS(legacy, cuMemcpyDtoD(other, device, 4));
    SHOW_WAITS(legacy, cuMemcpy(managed, device, 4));
    SHOW_WAITS(legacy, cuMemcpy(device, managed, 4));
    SHOW_WAITS(legacy, cuMemsetD8(device, 0, 4));
    SHOW_WAITS(legacy, cuMemsetD8(managed, 0, 4));
    SHOW_WAITS(legacy, cuMemsetD8((CUdeviceptr)pinned, 0, 4));
    SHOW_WAITS(legacy, cuMemcpyPeer(other, context, device, context, 4));
    SHOW_WAITS(blocking, cuMemcpyHtoDAsync(device, pageable, 4, blocking));
    SHOW_WAITS(blocking, cuMemcpyHtoDAsync(device, pageable, sizeof pageable, blocking));
    SHOW_WAITS(blocking, cuMemcpyDtoHAsync(pageable, device, 4, blocking));
    SHOW_WAITS(blocking, cuMemcpyAsync((CUdeviceptr)pinned, (CUdeviceptr)pinned + 64, 4, blocking));
    SHOW_WAITS(blocking, cuMemcpyAsync((CUdeviceptr)pinned, (CUdeviceptr)pageable, 4, blocking));
    SHOW_WAITS(blocking, cuMemcpyAsync(managed, (CUdeviceptr)pageable, 4, blocking));
    SHOW_WAITS(independent, cuMemAlloc(&spare, 4));
    SHOW_WAITS(independent, cuMemFree(spare));
    SHOW_WAITS(independent, cuMemFree(0));
    MUST(cuMemAllocHost((void **)&more, 4));
    SHOW_WAITS(independent, cuMemFreeHost(more));
    MUST(cuMemAllocAsync(&pooled, 4, blocking));
    SHOW_WAITS(independent, cuMemFree(pooled));
    MUST(cuMemAlloc(&spare, 4));
    SHOW_WAITS(blocking, cuMemFreeAsync(spare, blocking));
    SHOW_WAITS(independent, cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
    MUST(cuMemHostRegister(pageable, 4096, 0));
    SHOW_WAITS(independent, cuMemHostUnregister(pageable));
    MUST(cuPointerSetAttribute(&(unsigned){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, other));
    SHOW_WAITS(legacy, cuMemcpyDtoD(other, device, 4));

    puts("# an event for a whole context");
    released = 0;
    MUST(cuLaunchHostFunc(independent, hold, NULL));
    SHOW(cuCtxRecordEvent(context, event));
    SHOW(cuEventQuery(event));
    SHOW(cuCtxWaitEvent(context, event));
    MUST(add(function, device, 1, blocking));
    usleep(20000);
    SHOW(cuStreamQuery(blocking));
    released = 1;
    SHOW(cuEventSynchronize(event));

    puts("# inside a host function");
    MUST(cuLaunchHostFunc(blocking, call_back, NULL));
    MUST(cuCtxSynchronize());
}
