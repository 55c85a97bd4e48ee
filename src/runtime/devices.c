/* Which device and context a thread's calls go to: the driver's current context, or else a primary one. */
#include <stdatomic.h>

#include "base/settings.h"
#include "runtime/runtime.h"

/* The runtime holds one reference to each primary context that it has used. */
static _Atomic(CUcontext) primary_contexts[MAXIMUM_DEVICES];
/* Counts only while the thread has no current context. */
static _Thread_local int chosen_device;

cudaError_t runtime_require_driver(void)
{
    static atomic_bool initialized;
    if (!atomic_load_explicit(&initialized, memory_order_acquire)) {
        TRY(cuInit(0));
        atomic_store_explicit(&initialized, true, memory_order_release);
    }
    return cudaSuccess;
}

cudaError_t runtime_primary_context(int device, CUcontext *context)
{
    unsigned flags;
    int active;
    TRY(cuDevicePrimaryCtxGetState(device, &flags, &active));
    *context = primary_contexts[device];
    if (active && *context)
        return cudaSuccess;
    TRY(cuDevicePrimaryCtxRetain(context, device));
    if (atomic_exchange(&primary_contexts[device], *context))
        TRY(cuDevicePrimaryCtxRelease_v2(device));
    return cudaSuccess;
}

/* -1 unless it is a primary context that the runtime has used. */
static int primary_device(CUcontext context)
{
    for (int device = 0; device < MAXIMUM_DEVICES; device++)
        if (primary_contexts[device] == context)
            return device;
    return -1;
}

cudaError_t runtime_require_context(void)
{
    CUcontext context;
    TRY(runtime_require_driver());
    TRY(cuCtxGetCurrent(&context));
    if (!context)
        return runtime_cudaSetDevice(chosen_device);
    /* A primary context stays current through a reset, and the next call brings it back. */
    int device = primary_device(context);
    return device < 0 ? cudaSuccess : runtime_primary_context(device, &context);
}

CUcontext runtime_current_context(void)
{
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    return context;
}

cudaError_t runtime_cudaSetDevice(int device)
{
    CUcontext context;
    TRY(runtime_primary_context(device, &context));
    TRY(cuCtxSetCurrent(context));
    chosen_device = device;
    return cudaSuccess;
}

cudaError_t runtime_cudaGetDevice(int *device)
{
    CUcontext context;
    if (!device)
        return cudaErrorInvalidValue;
    TRY(cuCtxGetCurrent(&context));
    int known = context ? primary_device(context) : chosen_device;
    if (known < 0)
        return runtime_status(cuCtxGetDevice(device));
    *device = known;
    return cudaSuccess;
}

cudaError_t runtime_cudaSetValidDevices(int *devices, int count)
{
    int present;
    TRY(cuDeviceGetCount(&present));
    if (count < 0 || count > present || (count && !devices))
        return cudaErrorInvalidValue;
    for (int i = 0; i < count; i++)
        TRY(cuDeviceGet(&(CUdevice){0}, devices[i]));
    chosen_device = count ? devices[0] : 0;
    return cudaSuccess;
}

cudaError_t runtime_cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted)
{
    /* All devices are of one model, so none is a better match than the first. */
    return wanted ? runtime_status(cuDeviceGet(device, 0)) : cudaErrorInvalidValue;
}

/* Mapping host memory is always on, so its flag is ignored when given, and reported unless the context was reset. */
static cudaError_t set_flags(int device, unsigned flags)
{
    return runtime_status(cuDevicePrimaryCtxSetFlags_v2(device, flags & ~cudaDeviceMapHost));
}

cudaError_t runtime_cudaSetDeviceFlags(unsigned flags)
{
    int device;
    TRY(runtime_cudaGetDevice(&device));
    return set_flags(device, flags);
}

cudaError_t runtime_cudaGetDeviceFlags(unsigned *flags)
{
    int device, active = true;
    if (!flags)
        return cudaErrorInvalidValue;
    TRY(runtime_cudaGetDevice(&device));
    CUcontext context = runtime_current_context();
    bool own_context = context && primary_device(context) < 0;
    TRY(own_context ? cuCtxGetFlags(flags) : cuDevicePrimaryCtxGetState(device, flags, &active));
    if (active || !context)
        *flags |= cudaDeviceMapHost;
    return cudaSuccess;
}

#if CUDART_VERSION >= 12000
cudaError_t runtime_cudaInitDevice(int device, unsigned device_flags, unsigned flags)
{
    if (flags & cudaInitDeviceFlagsAreValid)
        TRY(set_flags(device, device_flags));
    return runtime_primary_context(device, &(CUcontext){NULL});
}
#endif

cudaError_t runtime_cudaDeviceReset(void)
{
    int device;
    TRY(runtime_cudaGetDevice(&device));
    return runtime_status(cuDevicePrimaryCtxReset_v2(device));
}

cudaError_t runtime_cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    CUcontext context;
    TRY(runtime_primary_context(peer, &context));
    return runtime_status(cuCtxEnablePeerAccess(context, flags));
}

cudaError_t runtime_cudaDeviceDisablePeerAccess(int peer)
{
    CUcontext context;
    TRY(runtime_primary_context(peer, &context));
    return runtime_status(cuCtxDisablePeerAccess(context));
}
