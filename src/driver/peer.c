/* Devices that use each other's memory. */
#include <stdlib.h>

#include "driver/copy.h"
#include "driver/memory.h"
#include "driver/stream.h"

/* One context's access to the memory of another. Pages know only devices, so it holds for all contexts of those. */
struct grant {
    struct link link;
    struct context *user, *owner;
};

static struct chain grants;

static void apply_grants(struct device *owner)
{
    owner->peers = 0;
    for (struct link *link = grants.first; link; link = link->next) {
        const struct grant *grant = CONTAINER(link, struct grant, link);
        if (grant->owner->device == owner)
            owner->peers |= device_bit(grant->user->device);
    }
    const struct range *all = &owner->memory.addresses;
    const struct allocation *next;
    for (uint64_t at = all->start; (next = allocation_overlapping(at, range_end(all) - at));
         at = range_end(&next->range))
        if (next->kind != MEMORY_POOLED)
            zone_protect(&owner->memory, next->range.start, next->range.size,
                         access_for(device_bit(owner) | owner->peers));
}

static void revoke_grant(struct grant *grant)
{
    chain_remove(&grant->link);
    apply_grants(grant->owner->device);
    free(grant);
}

void peers_forget(const struct context *context)
{
    for (struct link *link = grants.first, *next; link; link = next) {
        next = link->next;
        struct grant *grant = CONTAINER(link, struct grant, link);
        if (grant->user == context || grant->owner == context)
            revoke_grant(grant);
    }
}

/* The current context's access to a peer: what it would be, and where it is if it exists. */
static CUresult find_grant(CUcontext handle, struct grant *wanted, struct grant **found)
{
    struct context *peer;
    TRY(handle ? context_get(handle, &peer) : CUDA_ERROR_INVALID_CONTEXT);
    *wanted = (struct grant){.user = context_current()->root, .owner = peer->root};
    *found = NULL;
    for (struct link *link = grants.first; link; link = link->next) {
        struct grant *grant = CONTAINER(link, struct grant, link);
        if (grant->user == wanted->user && grant->owner == wanted->owner)
            *found = grant;
    }
    return CUDA_SUCCESS;
}

CUresult driver_cuCtxEnablePeerAccess(CUcontext handle, unsigned flags)
{
    struct grant wanted, *grant;
    TRY(find_grant(handle, &wanted, &grant));
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (!device_can_reach(wanted.user->device, wanted.owner->device))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (grant)
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    if (!(grant = malloc(sizeof *grant)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *grant = wanted;
    chain_append(&grants, &grant->link);
    apply_grants(grant->owner->device);
    return CUDA_SUCCESS;
}

CUresult driver_cuCtxDisablePeerAccess(CUcontext handle)
{
    struct grant wanted, *grant;
    TRY(find_grant(handle, &wanted, &grant));
    if (!grant)
        return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    revoke_grant(grant);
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
