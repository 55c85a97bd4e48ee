/* What can be asked of a stream. Its attributes are kept, and change nothing in how work runs. */
#include <string.h>

#include "driver/stream.h"

CUresult driver_cuStreamGetPriority(CUstream handle, int *priority)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    return GIVE(priority, stream->attributes.priority);
}

CUresult driver_cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    return GIVE(flags, stream->kind == STREAM_NON_BLOCKING ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
}

CUresult driver_cuStreamGetId(CUstream handle, unsigned long long *id)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    return GIVE(id, stream->id);
}

CUresult driver_cuStreamGetDevice(CUstream handle, CUdevice *device)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    return GIVE(device, stream->object.context->device->ordinal);
}

CUresult driver_cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    return GIVE(context, object_handle(stream->object.context));
}

static bool window_is_valid(const CUaccessPolicyWindow *window)
{
    return window->num_bytes <= LIMIT(MAX_ACCESS_POLICY_WINDOW_SIZE) && window->hitRatio >= 0 &&
           window->hitRatio <= 1 && (unsigned)window->hitProp <= CU_ACCESS_PROPERTY_PERSISTING &&
           (unsigned)window->missProp <= CU_ACCESS_PROPERTY_STREAMING;
}

bool attribute_is_valid(CUlaunchAttributeID id, const CUlaunchAttributeValue *value)
{
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: return window_is_valid(&value->accessPolicyWindow);
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
        return value->syncPolicy >= CU_SYNC_POLICY_AUTO && value->syncPolicy <= CU_SYNC_POLICY_BLOCKING_SYNC;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return (unsigned)value->clusterSchedulingPolicyPreference <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
        return value->memSyncDomainMap.default_ < LIMIT(MEM_SYNC_DOMAIN_COUNT) &&
               value->memSyncDomainMap.remote < LIMIT(MEM_SYNC_DOMAIN_COUNT);
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN: return (unsigned)value->memSyncDomain <= CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE;
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return (int)value->sharedMemCarveout >= -1 && (int)value->sharedMemCarveout <= 100;
    case CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING: return value->nvlinkUtilCentricScheduling <= 1;
    default: return (unsigned)id <= CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
    }
}

/* Each is also the first member of its CUlaunchAttributeValue. */
#define FIELD(member) {offsetof(struct stream_attributes, member), sizeof((struct stream_attributes){0}.member)}
static const struct field {
    size_t offset, size;
} fields[] = {
    [CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW] = FIELD(window),
    [CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY] = FIELD(policy),
    [CU_LAUNCH_ATTRIBUTE_PRIORITY] = FIELD(priority),
    [CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP] = FIELD(domain_map),
    [CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN] = FIELD(domain),
};

static bool belongs_to_streams(CUstreamAttrID id)
{
    return (unsigned)id < COUNT_OF(fields) && fields[id].size;
}

CUresult driver_cuStreamGetAttribute(CUstream handle, CUstreamAttrID id, CUstreamAttrValue *value)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    if (!value || !belongs_to_streams(id))
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(value, (char *)&stream->attributes + fields[id].offset, fields[id].size);
    return CUDA_SUCCESS;
}

CUresult driver_cuStreamSetAttribute(CUstream handle, CUstreamAttrID id, const CUstreamAttrValue *value)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    if (!value || !belongs_to_streams(id) || !attribute_is_valid(id, value))
        return CUDA_ERROR_INVALID_VALUE;
    memcpy((char *)&stream->attributes + fields[id].offset, value, fields[id].size);
    stream->attributes.priority = priority_in_range(stream->attributes.priority);
    return CUDA_SUCCESS;
}

CUresult driver_cuStreamCopyAttributes(CUstream target_handle, CUstream source_handle)
{
    struct stream *target, *source;
    TRY(stream_get(target_handle, &target));
    TRY(stream_get(source_handle, &source));
    if (target->object.context != source->object.context)
        return CUDA_ERROR_INVALID_VALUE;
    target->attributes = source->attributes;
    return CUDA_SUCCESS;
}
