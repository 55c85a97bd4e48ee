// Which calls repeat a sticky error, and what becomes of host functions, callbacks and other contexts.
#include "driver_case.h"

static void function_ran(void *unused)
{
    puts("the host function ran");
}

static void callback_ran(CUstream stream, CUresult status, void *unused)
{
    printf("the callback got %d\n", status);
}

int main(void)
{
    CUcontext primary = begin(), own, third;
    CUdeviceptr memory;
    CUstream stream;
    CUevent event;
    CUdevice device;
    CUmodule module;
    size_t size;
    unsigned flags;
    int value;
    MUST(cuCtxCreate(&own, NULL, 0, 0));
    CUfunction function = load_add();
    MUST(cuFuncGetModule(&module, function));
    MUST(cuMemAlloc(&memory, 4));
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuEventCreate(&event, 0));
    MUST(add(function, memory, 1, stream));
    MUST(cuLaunchHostFunc(stream, hold, NULL));
    MUST(add(function, 0, 1, stream));
    MUST(cuLaunchHostFunc(stream, function_ran, NULL));
    MUST(cuStreamAddCallback(stream, callback_ran, NULL, 0));
    released = 1;
    value = cuStreamSynchronize(stream);
    usleep(200000);
    printf("the wait -> %d\n", value);
    SHOW(cuCtxGetDevice(&device));
    SHOW(cuCtxGetFlags(&flags));
    SHOW(cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE));
    SHOW(cuMemGetInfo(&size, &size));
    SHOW(cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
    SHOW(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    SHOW(cuEventQuery(event));
    SHOW(cuEventDestroy(event));
    SHOW(cuStreamDestroy(stream));
    SHOW(cuModuleUnload(module));
    SHOW(cuCtxDestroy(own));
    SHOW(cuCtxSetCurrent(primary));
    SHOW(cuMemAlloc(&memory, 4));
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxCreate(&third, NULL, 0, 0));
}
