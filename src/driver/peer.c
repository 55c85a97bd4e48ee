/* Devices that use each other's memory. */
#include "driver/copy.h"
#include "driver/memory.h"
#include "driver/stream.h"

/* How many contexts of one device have asked for the memory of another: [owner][user]. */
static unsigned requests[MAXIMUM_DEVICES][MAXIMUM_DEVICES];

static void count_request(struct device *owner, const struct device *user, int change)
{
    unsigned count = requests[owner->ordinal][user->ordinal] += change;
    owner->peers = count ? owner->peers | device_bit(user) : owner->peers & ~device_bit(user);
    const struct range *all = &owner->memory.addresses;
    const struct allocation *next;
    for (uint64_t at = all->start; (next = allocation_overlapping(at, range_end(all) - at));
         at = range_end(&next->range))
        if (next->block.size)
            zone_protect(&owner->memory, next->block.start, next->block.size,
                         access_for(device_bit(owner) | owner->peers));
}

static void withdraw(struct context *context, struct device *owner)
{
    if (context->peers[owner->ordinal])
        count_request(owner, context->device, -1);
    context->peers[owner->ordinal] = 0;
}

void peers_forget(struct context *context)
{
    for (int i = 0; i < device_count; i++)
        withdraw(context, device_at(i));
}

/* A peer that has ended, or been reset, took the access with it. */
static bool is_enabled(const struct context *context, const struct context *peer)
{
    return context->peers[peer->device->ordinal] == peer->id;
}

CUresult driver_cuCtxEnablePeerAccess(CUcontext handle, unsigned flags)
{
    struct context *context = context_current()->root, *peer;
    if (!handle)
        return CUDA_ERROR_INVALID_CONTEXT;
    TRY(context_get(handle, &peer));
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (!device_can_reach(context->device, peer->device))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (is_enabled(context, peer->root))
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    withdraw(context, peer->device);
    context->peers[peer->device->ordinal] = peer->root->id;
    count_request(peer->device, context->device, 1);
    return CUDA_SUCCESS;
}

CUresult driver_cuCtxDisablePeerAccess(CUcontext handle)
{
    struct context *context = context_current()->root, *peer;
    if (!handle)
        return CUDA_ERROR_INVALID_CONTEXT;
    TRY(context_get(handle, &peer));
    if (!is_enabled(context, peer->root))
        return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    withdraw(context, peer->device);
    return CUDA_SUCCESS;
}

CUresult driver_cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    if (!device_at(device) || !device_at(peer))
        return CUDA_ERROR_INVALID_DEVICE;
    return GIVE(can, device_can_reach(device_at(device), device_at(peer)));
}

static CUresult check_pair(CUdevice device, CUdevice peer)
{
    return device_at(device) && device_at(peer) && device != peer ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

/* Peers are linked as by NVLink: all atomics work between them. */
CUresult driver_cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice device, CUdevice peer)
{
    TRY(check_pair(device, peer));
    switch (attribute) {
    case CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK:
    case CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED: return GIVE(value, 0);
    case CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED:
    case CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED:
    case CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED: return GIVE(value, model.peer_access);
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

static CUresult give_capabilities(unsigned *capabilities, const CUatomicOperation *operations, unsigned count,
                                  bool has_atomics)
{
    const unsigned all = CU_ATOMIC_CAPABILITY_SIGNED | CU_ATOMIC_CAPABILITY_UNSIGNED | CU_ATOMIC_CAPABILITY_REDUCTION |
                         CU_ATOMIC_CAPABILITY_SCALAR_32 | CU_ATOMIC_CAPABILITY_SCALAR_64;
    if (!capabilities || !operations || !count)
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        if ((unsigned)operations[i] >= CU_ATOMIC_OPERATION_MAX)
            return CUDA_ERROR_INVALID_VALUE;
        capabilities[i] = has_atomics ? all : 0;
    }
    return CUDA_SUCCESS;
}

CUresult driver_cuDeviceGetP2PAtomicCapabilities(unsigned *capabilities, const CUatomicOperation *operations,
                                                 unsigned count, CUdevice device, CUdevice peer)
{
    TRY(check_pair(device, peer));
    return give_capabilities(capabilities, operations, count, model.peer_access);
}

CUresult driver_cuDeviceGetHostAtomicCapabilities(unsigned *capabilities, const CUatomicOperation *operations,
                                                  unsigned count, CUdevice device)
{
    if (!device_at(device))
        return CUDA_ERROR_INVALID_DEVICE;
    return give_capabilities(capabilities, operations, count, LIMIT(HOST_NATIVE_ATOMIC_SUPPORTED));
}

/* Without a stream, the copy follows earlier work of both contexts, and their later work follows it. */
static CUresult copy_between(const CUDA_MEMCPY3D *copy, CUcontext to, CUcontext from, CUstream stream, bool synchronous)
{
    CUcontext handles[] = {to, from};
    bool waits = false;
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        struct context *context;
        TRY(context_get(handles[i], &context));
        if (synchronous && context != context_current()) {
            context_wait(context);
            waits = true;
        }
    }
    TRY(copy_submit(copy, stream, synchronous));
    return waits ? driver_cuStreamSynchronize(stream) : CUDA_SUCCESS;
}

CUresult driver_cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                             size_t size)
{
    CUDA_MEMCPY3D copy = copy_of_row(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, size);
    return copy_between(&copy, to_context, from_context, NULL, true);
}

CUresult driver_cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                                  size_t size, CUstream stream)
{
    CUDA_MEMCPY3D copy = copy_of_row(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, size);
    return copy_between(&copy, to_context, from_context, stream, false);
}

static CUresult copy_3d(const CUDA_MEMCPY3D_PEER *copy, CUstream stream, bool synchronous)
{
    if (!copy)
        return CUDA_ERROR_INVALID_VALUE;
    return copy_between(&(CUDA_MEMCPY3D){COPY_FIELDS_3D(copy)}, copy->dstContext, copy->srcContext, stream,
                        synchronous);
}

CUresult driver_cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER *copy)
{
    return copy_3d(copy, NULL, true);
}

CUresult driver_cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *copy, CUstream stream)
{
    return copy_3d(copy, stream, false);
}
