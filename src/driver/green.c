/* Green contexts: a share of a device's multiprocessors. Their launches see and fill only that many. */
#include "driver/stream.h"

struct description {
    struct object object;
    uint32_t multiprocessors;
};

static const struct object_class description_class = {.size = sizeof(struct description)};

static CUdevResource resource_of(uint32_t multiprocessors)
{
    uint32_t architecture = model_architecture(&model);
    uint32_t smallest = architecture >= 90 ? 8 : architecture >= 80 ? 4 : 2, alignment = architecture >= 90 ? 8 : 2;
    return (CUdevResource){CU_DEV_RESOURCE_TYPE_SM, .sm = {multiprocessors, smallest, alignment}};
}

static CUresult give_resource(CUdevResource *resource, CUdevResourceType type, uint32_t multiprocessors)
{
    return type == CU_DEV_RESOURCE_TYPE_SM ? GIVE(resource, resource_of(multiprocessors))
                                           : CUDA_ERROR_INVALID_RESOURCE_TYPE;
}

static CUresult check_resource(const CUdevResource *resource)
{
    if (!resource)
        return CUDA_ERROR_INVALID_VALUE;
    if (resource->type != CU_DEV_RESOURCE_TYPE_SM)
        return CUDA_ERROR_INVALID_RESOURCE_TYPE;
    return resource->sm.smCount && resource->sm.smCount <= LIMIT(MULTIPROCESSOR_COUNT)
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
}

CUresult driver_cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type)
{
    return device_at(device) ? give_resource(resource, type, LIMIT(MULTIPROCESSOR_COUNT)) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult driver_cuCtxGetDevResource(CUcontext handle, CUdevResource *resource, CUdevResourceType type)
{
    struct context *context;
    TRY(context_get(handle, &context));
    return give_resource(resource, type, context->multiprocessors);
}

CUresult driver_cuDevSmResourceSplitByCount(CUdevResource *groups, unsigned *count, const CUdevResource *input,
                                            CUdevResource *rest, unsigned flags, unsigned least)
{
    TRY(check_resource(input));
    if (!count || flags > CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE || (groups && !*count))
        return CUDA_ERROR_INVALID_VALUE;
    CUdevSmResource whole = resource_of(input->sm.smCount).sm;
    if (flags & CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING)
        whole.minSmPartitionSize = whole.smCoscheduledAlignment = 2;
    if (least > whole.smCount)
        return CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
    uint32_t size = round_up(MAXIMUM(least, whole.minSmPartitionSize), whole.smCoscheduledAlignment);
    size = MINIMUM(size, whole.smCount);
    *count = groups ? MINIMUM(*count, whole.smCount / size) : whole.smCount / size;
    for (unsigned i = 0; groups && i < *count; i++)
        groups[i] = resource_of(size);
    uint32_t left = whole.smCount - *count * size;
    OFFER(rest, left ? resource_of(left) : (CUdevResource){0});
    return CUDA_SUCCESS;
}

/* CUDA has no call that destroys one, so there is one for each size. */
CUresult driver_cuDevResourceGenerateDesc(CUdevResourceDesc *handle, CUdevResource *resources, unsigned count)
{
    static struct description *descriptions[MAXIMUM_MULTIPROCESSORS + 1];
    uint64_t total = 0;
    if (!handle || !resources || !count)
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        TRY(check_resource(&resources[i]));
        total += resources[i].sm.smCount;
    }
    if (total > LIMIT(MULTIPROCESSOR_COUNT))
        return CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
    if (!descriptions[total] && !(descriptions[total] = object_create(&description_class, NULL)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    descriptions[total]->multiprocessors = total;
    return GIVE(handle, object_handle(descriptions[total]));
}

CUresult driver_cuGreenCtxCreate(CUgreenCtx *handle, CUdevResourceDesc description_handle, CUdevice ordinal,
                                 unsigned flags)
{
    const struct description *description = object_find(&description_class, description_handle);
    struct device *device = device_at(ordinal);
    if (!handle || !description || flags != CU_GREEN_CTX_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(context_retain_primary(device));
    struct context *context = context_create(device, device->primary);
    if (!context) {
        context_release_primary(device);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    context->multiprocessors = description->multiprocessors;
    return GIVE(handle, context->object.handle);
}

/* One handle serves as a CUgreenCtx and as its CUcontext. */
static CUresult get_green(CUgreenCtx handle, struct context **context)
{
    *context = object_find(&context_class, handle);
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    return *context && (*context)->root != *context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult driver_cuGreenCtxDestroy(CUgreenCtx handle)
{
    struct context *context;
    TRY(get_green(handle, &context));
    struct device *device = context->device;
    context_destroy(context);
    return context_release_primary(device);
}

CUresult driver_cuCtxFromGreenCtx(CUcontext *result, CUgreenCtx handle)
{
    struct context *context;
    TRY(get_green(handle, &context));
    return GIVE(result, context->object.handle);
}

CUresult driver_cuGreenCtxGetDevResource(CUgreenCtx handle, CUdevResource *resource, CUdevResourceType type)
{
    struct context *context;
    TRY(get_green(handle, &context));
    return give_resource(resource, type, context->multiprocessors);
}

CUresult driver_cuGreenCtxGetId(CUgreenCtx handle, unsigned long long *id)
{
    struct context *context;
    TRY(get_green(handle ? handle : object_handle(context_current()), &context));
    return GIVE(id, context->id);
}

CUresult driver_cuGreenCtxRecordEvent(CUgreenCtx handle, CUevent event)
{
    struct context *context;
    TRY(get_green(handle, &context));
    return driver_cuCtxRecordEvent(context->object.handle, event);
}

CUresult driver_cuGreenCtxWaitEvent(CUgreenCtx handle, CUevent event)
{
    struct context *context;
    TRY(get_green(handle, &context));
    return driver_cuCtxWaitEvent(context->object.handle, event);
}

CUresult driver_cuGreenCtxStreamCreate(CUstream *stream, CUgreenCtx handle, unsigned flags, int priority)
{
    struct context *context;
    TRY(get_green(handle, &context));
    TRY(context_status(context));
    return flags == CU_STREAM_NON_BLOCKING ? stream_open(context, flags, priority, stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuStreamGetCtx_v2(CUstream handle, CUcontext *root, CUgreenCtx *green)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    const struct context *context = stream->object.context;
    OFFER(green, context->root == context ? NULL : object_handle(context));
    OFFER(root, object_handle(context->root));
    return root || green ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuStreamGetGreenCtx(CUstream handle, CUgreenCtx *green)
{
    return driver_cuStreamGetCtx_v2(handle, NULL, green);
}
