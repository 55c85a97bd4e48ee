// Splitting a device's multiprocessors, and working in a green context.
#include "driver_case.h"

int main(void)
{
    CUcontext primary = begin(), context, found;
    CUdevResource whole, groups[4], rest, share;
    CUdevResourceDesc description;
    CUgreenCtx green, found_green;
    CUstream stream;
    CUevent event;
    CUdeviceptr memory;
    unsigned count;
    unsigned long long id;
    int grid, block;
    MUST(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    printf("%u, at least %u, in steps of %u\n", whole.sm.smCount, whole.sm.minSmPartitionSize, whole.sm.smCoscheduledAlignment);
    SHOW(cuDeviceGetDevResource(0, &share, CU_DEV_RESOURCE_TYPE_INVALID));
    for (unsigned flags = 0; flags < 2; flags++)
        for (unsigned least = 0; least < 150; least = least * 3 + 1) {
            count = 2;
            memset(groups, 0, sizeof groups);
            memset(&rest, 0, sizeof rest);
            int status = cuDevSmResourceSplitByCount(groups, &count, &whole, &rest, flags, least);
            printf("flags %u, at least %u -> %d: %u of %u, and %u\n", flags, least, status, count, groups[0].sm.smCount, rest.sm.smCount);
        }
    SHOW(cuDevSmResourceSplitByCount(groups, &count, &whole, NULL, 0, 133));
    count = 2;
    MUST(cuDevSmResourceSplitByCount(groups, &count, &whole, &rest, 0, 16));
    MUST(cuDevResourceGenerateDesc(&description, groups, 2));
    SHOW(cuGreenCtxCreate(&green, description, 0, 0));
    MUST(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    SHOW_VALUE(cuGreenCtxGetDevResource(green, &share, CU_DEV_RESOURCE_TYPE_SM), share.sm.smCount);
    SHOW(cuGreenCtxGetId(green, &id));
    SHOW(cuGreenCtxStreamCreate(&stream, green, 0, 0));
    MUST(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    MUST(cuCtxFromGreenCtx(&context, green));
    SHOW_VALUE(cuStreamGetGreenCtx(stream, &found_green), found_green == green);
    SHOW_VALUE(cuStreamGetGreenCtx(NULL, &found_green), found_green != NULL);
    SHOW_VALUE(cuStreamGetCtx(stream, &found), found == context);
    SHOW_VALUE(cuStreamGetCtx_v2(stream, &found, &found_green), found == primary);
    CUfunction function = load_add();
    MUST(cuMemAlloc(&memory, 4));
    MUST(cuMemsetD32Async(memory, 1, 1, stream));
    MUST(cuEventCreate(&event, 0));
    SHOW(add(function, memory, 2, stream));
    SHOW(cuEventRecord(event, stream));
    SHOW(cuGreenCtxRecordEvent(green, event));
    SHOW(cuGreenCtxWaitEvent(green, event));
    SHOW_VALUE(cuEventSynchronize(event), word_at(memory));
    SHOW_WAITS(stream, cuCtxSynchronize());
    MUST(cuCtxPushCurrent(context));
    SHOW_VALUE(cuCtxGetDevResource(context, &share, CU_DEV_RESOURCE_TYPE_SM), share.sm.smCount);
    SHOW_VALUE(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, NULL, 0, 0), grid);
    MUST(cuMemAlloc(&memory, 4));
    SHOW_VALUE(cuPointerGetAttribute(&found, CU_POINTER_ATTRIBUTE_CONTEXT, memory), found == primary);
    MUST(cuCtxPopCurrent(NULL));
    SHOW(cuStreamDestroy(stream));
    SHOW(cuGreenCtxDestroy(green));
    SHOW(cuMemFree(memory));
}
