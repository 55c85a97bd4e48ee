/* What the cases of the driver API share. */
#pragma once
#include <cuda.h>
#include <stdatomic.h>
#include <unistd.h>

#include "case.h"

/* Prints a call's status and then a value that it set. */
#define SHOW_VALUE(call, value)                                       \
    do {                                                              \
        int status_ = (int)(call);                                    \
        printf("%s -> %d, %lld\n", #call, status_, (long long)(value)); \
    } while (0)

/* add(address, amount) adds to one word for each thread. `counter` starts as 7. */
static const char add_ptx[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n.visible .global .u32 counter = 7;\n"
    ".visible .entry add(.param .u64 to, .param .u32 amount) {\n"
    ".reg .u32 %t, %a, %v; .reg .u64 %p;\n"
    "mov.u32 %t, %tid.x; ld.param.u64 %p, [to]; ld.param.u32 %a, [amount]; mad.wide.u32 %p, %t, 4, %p;\n"
    "atom.global.add.u32 %v, [%p], %a; ret;\n}\n";

static inline CUcontext begin(void)
{
    CUcontext context;
    setvbuf(stdout, NULL, _IOLBF, 0);
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    return context;
}

static inline CUfunction load_add(void)
{
    CUmodule module;
    CUfunction function;
    MUST(cuModuleLoadData(&module, add_ptx));
    MUST(cuModuleGetFunction(&function, module, "add"));
    return function;
}

static inline CUresult add(CUfunction function, CUdeviceptr to, unsigned amount, CUstream stream)
{
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&to, &amount}, NULL);
}

static inline unsigned word_at(CUdeviceptr address)
{
    unsigned value;
    MUST(cuMemcpyDtoH(&value, address, sizeof value));
    return value;
}

/* A host function that holds its stream until `released` is set, for half a second at most. */
static atomic_int released, timed_out;

static inline void hold(void *unused)
{
    (void)unused;
    for (int i = 0; i < 500 && !released; i++)
        usleep(1000);
    timed_out = !released;
}

/* Prints whether a call returns while a stream is held. */
#define SHOW_WAITS(stream, call)                                            \
    do {                                                                    \
        released = timed_out = 0;                                           \
        MUST(cuLaunchHostFunc(stream, hold, NULL));                         \
        int status_ = (int)(call), waited_ = timed_out;                     \
        released = 1;                                                       \
        MUST(cuCtxSynchronize());                                           \
        printf("%s -> %d, waits for %s: %d\n", #call, status_, #stream, waited_); \
    } while (0)
