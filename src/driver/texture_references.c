/* Texture and surface references: a module's named textures, which the program describes one setting at a time. */
#include <string.h>

#include "driver/texture.h"

static CUresult create(struct context *context, enum texture_role role, struct binding **binding)
{
    struct texture_request request = {
        .sampling.addressMode = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP},
        .format = CU_AD_FORMAT_FLOAT,
        .channels = 1,
    };
    return binding_create(context, &request, &(struct texture){.role = role}, binding);
}

CUresult reference_create(struct module *module, const struct ptx_symbol *symbol)
{
    struct binding *binding;
    TRY(create(module->object.context, symbol->type == PTX_TYPE_SURFREF ? SURFACE_REFERENCE : TEXTURE_REFERENCE,
               &binding));
    binding->symbol = symbol;
    chain_remove(&binding->object.link);
    chain_append(&module->references, &binding->object.link);
    module->addresses[symbol->index] = binding->number;
    return CUDA_SUCCESS;
}

static CUresult find_in_module(CUmodule handle, const char *name, enum ptx_type type, void **result)
{
    struct module *module;
    TRY(module_get(handle, &module));
    if (!name)
        return CUDA_ERROR_INVALID_VALUE;
    for (struct link *link = module->references.first; link; link = link->next) {
        const struct binding *binding = CONTAINER(link, struct binding, object.link);
        if (binding->symbol->type == type && strcmp(binding->symbol->name, name) == 0)
            return GIVE(result, binding->object.handle);
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult driver_cuModuleGetTexRef(CUtexref *reference, CUmodule module, const char *name)
{
    return find_in_module(module, name, PTX_TYPE_TEXREF, (void **)reference);
}

CUresult driver_cuModuleGetSurfRef(CUsurfref *reference, CUmodule module, const char *name)
{
    return find_in_module(module, name, PTX_TYPE_SURFREF, (void **)reference);
}

static struct binding *find(const void *handle, enum texture_role role)
{
    struct binding *binding = object_find(&binding_class, handle);
    return binding && binding->texture.role == role ? binding : NULL;
}

static CUresult get_request(const void *handle, enum texture_role role, struct texture_request *request)
{
    const struct binding *binding = find(handle, role);
    return binding ? GIVE(request, binding->request) : CUDA_ERROR_INVALID_HANDLE;
}

/* Kernels that were launched earlier must see the reference as it was, so a change waits for them.
 * While it is bound to nothing that can be read, they read zeros. */
static CUresult change(const void *handle, enum texture_role role, struct texture_request *request, bool binds)
{
    CUDA_RESOURCE_DESC *resource = &request->resource;
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        resource->res.linear.format = request->format;
        resource->res.linear.numChannels = request->channels;
    }
    struct texture texture;
    CUresult status = texture_describe(request, role, &texture);
    if (status && binds)
        return status;
    if (status) {
        memset(&texture, 0, sizeof texture);
        texture.role = role;
    }
    struct binding *binding;
    while ((binding = find(handle, role)) && binding->object.context->tasks.first &&
           memcmp((char *)&binding->texture, (char *)&texture, sizeof texture) != 0)
        context_wait(binding->object.context);
    if (!binding)
        return CUDA_ERROR_INVALID_HANDLE;
    binding->request = *request;
    if (!binding->object.context->tasks.first)
        memcpy(&binding->texture, &texture, sizeof texture);
    return CUDA_SUCCESS;
}

CUresult driver_cuTexRefCreate(CUtexref *reference)
{
    struct binding *binding;
    if (!reference)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(create(context_current(), TEXTURE_REFERENCE, &binding));
    return GIVE(reference, binding->object.handle);
}

CUresult driver_cuTexRefDestroy(CUtexref handle)
{
    struct binding *binding = find(handle, TEXTURE_REFERENCE);
    if (binding && !binding->symbol)
        object_close(binding);
    return binding ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/* A kernel finds its module's references without this. */
CUresult driver_cuParamSetTexRef(CUfunction handle, UNUSED int unit, CUtexref reference)
{
    struct function *function;
    TRY(function_get(handle, NULL, &function));
    return find(reference, TEXTURE_REFERENCE) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/* Binding. */

static CUresult bind(const void *handle, enum texture_role role, CUDA_RESOURCE_DESC resource, CUarray_format format,
                     unsigned channels)
{
    struct texture_request request;
    TRY(get_request(handle, role, &request));
    request.resource = resource;
    request.format = format;
    request.channels = channels;
    return change(handle, role, &request, true);
}

static CUresult bind_array(const void *handle, enum texture_role role, CUresourcetype type, void *resource,
                           const struct array *array)
{
    if (!array)
        return CUDA_ERROR_INVALID_HANDLE;
    return bind(handle, role, (CUDA_RESOURCE_DESC){type, .res.array.hArray = resource}, array->shape.Format,
                array->shape.NumChannels);
}

CUresult driver_cuTexRefSetArray(CUtexref handle, CUarray array, unsigned flags)
{
    if (flags > CU_TRSA_OVERRIDE_FORMAT)
        return CUDA_ERROR_INVALID_VALUE;
    return bind_array(handle, TEXTURE_REFERENCE, CU_RESOURCE_TYPE_ARRAY, array, array_find(array));
}

CUresult driver_cuTexRefSetMipmappedArray(CUtexref handle, CUmipmappedArray array, unsigned flags)
{
    const struct mipmap *mipmap = mipmap_find(array);
    if (flags > CU_TRSA_OVERRIDE_FORMAT)
        return CUDA_ERROR_INVALID_VALUE;
    return bind_array(handle, TEXTURE_REFERENCE, CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, array,
                      mipmap ? mipmap->levels[0] : NULL);
}

CUresult driver_cuSurfRefSetArray(CUsurfref reference, CUarray handle, unsigned flags)
{
    const struct array *array = array_find(handle);
    if (flags || (array && !(array->shape.Flags & CUDA_ARRAY3D_SURFACE_LDST)))
        return CUDA_ERROR_INVALID_VALUE;
    return bind_array(reference, SURFACE_REFERENCE, CU_RESOURCE_TYPE_ARRAY, handle, array);
}

/* The texture starts at the aligned address below, and the kernel adds `offset` itself. Address 0 unbinds it. */
CUresult driver_cuTexRefSetAddress_v2(size_t *offset, CUtexref handle, CUdeviceptr address, size_t size)
{
    struct texture_request request;
    size_t before = address % LIMIT(TEXTURE_ALIGNMENT);
    TRY(get_request(handle, TEXTURE_REFERENCE, &request));
    if ((before && !offset) || size > SIZE_MAX - before)
        return CUDA_ERROR_INVALID_VALUE;
    OFFER(offset, before);
    request.resource =
        (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_LINEAR, .res.linear = {address - before, .sizeInBytes = size + before}};
    return change(handle, TEXTURE_REFERENCE, &request, address);
}

CUresult driver_cuTexRefSetAddress2D_v3(CUtexref handle, const CUDA_ARRAY_DESCRIPTOR *shape, CUdeviceptr address,
                                        size_t pitch)
{
    if (!shape)
        return CUDA_ERROR_INVALID_VALUE;
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_PITCH2D, .res.pitch2D = {address, shape->Format, shape->NumChannels,
                                                                             shape->Width, shape->Height, pitch}};
    return bind(handle, TEXTURE_REFERENCE, resource, shape->Format, shape->NumChannels);
}

static CUresult get_resource(const void *handle, enum texture_role role, CUresourcetype type, void **result)
{
    struct texture_request request;
    TRY(get_request(handle, role, &request));
    void *resource = request.resource.res.array.hArray;
    return request.resource.resType == type && resource ? GIVE(result, resource) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuTexRefGetArray(CUarray *array, CUtexref handle)
{
    return get_resource(handle, TEXTURE_REFERENCE, CU_RESOURCE_TYPE_ARRAY, (void **)array);
}

CUresult driver_cuTexRefGetMipmappedArray(CUmipmappedArray *array, CUtexref handle)
{
    return get_resource(handle, TEXTURE_REFERENCE, CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, (void **)array);
}

CUresult driver_cuSurfRefGetArray(CUarray *array, CUsurfref handle)
{
    return get_resource(handle, SURFACE_REFERENCE, CU_RESOURCE_TYPE_ARRAY, (void **)array);
}

CUresult driver_cuTexRefGetAddress_v2(CUdeviceptr *address, CUtexref handle)
{
    struct texture_request request;
    TRY(get_request(handle, TEXTURE_REFERENCE, &request));
    CUdeviceptr found = request.resource.res.linear.devPtr;
    return request.resource.resType >= CU_RESOURCE_TYPE_LINEAR && found ? GIVE(address, found)
                                                                        : CUDA_ERROR_INVALID_VALUE;
}

/* Settings. */

static CUresult set_field(CUtexref handle, size_t offset, const void *value, size_t size)
{
    struct texture_request request;
    TRY(get_request(handle, TEXTURE_REFERENCE, &request));
    if (!value)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy((char *)&request + offset, value, size);
    return sampling_is_valid(&request.sampling) ? change(handle, TEXTURE_REFERENCE, &request, false)
                                                : CUDA_ERROR_INVALID_VALUE;
}

static CUresult get_field(CUtexref handle, size_t offset, void *value, size_t size)
{
    struct texture_request request;
    TRY(get_request(handle, TEXTURE_REFERENCE, &request));
    if (!value)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(value, (char *)&request + offset, size);
    return CUDA_SUCCESS;
}

#define FIELD(member, pointer) \
    offsetof(struct texture_request, member), pointer, sizeof((struct texture_request){0}.member)

CUresult driver_cuTexRefSetFormat(CUtexref handle, CUarray_format format, int channels)
{
    struct texture_request request;
    TRY(get_request(handle, TEXTURE_REFERENCE, &request));
    if (!format_find(format, channels, &(struct texel_format){0}))
        return CUDA_ERROR_INVALID_VALUE;
    request.format = format;
    request.channels = channels;
    return change(handle, TEXTURE_REFERENCE, &request, false);
}

CUresult driver_cuTexRefGetFormat(CUarray_format *format, int *channels, CUtexref handle)
{
    struct texture_request request;
    TRY(get_request(handle, TEXTURE_REFERENCE, &request));
    OFFER(format, request.format);
    OFFER(channels, (int)request.channels);
    return format || channels ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuTexRefSetAddressMode(CUtexref handle, int axis, CUaddress_mode mode)
{
    return axis >= 0 && axis < 3 ? set_field(handle, FIELD(sampling.addressMode[axis], &mode))
                                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuTexRefGetAddressMode(CUaddress_mode *mode, CUtexref handle, int axis)
{
    return axis >= 0 && axis < 3 ? get_field(handle, FIELD(sampling.addressMode[axis], mode))
                                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuTexRefSetMipmapLevelClamp(CUtexref handle, float least, float greatest)
{
    TRY(set_field(handle, FIELD(sampling.minMipmapLevelClamp, &least)));
    return set_field(handle, FIELD(sampling.maxMipmapLevelClamp, &greatest));
}

CUresult driver_cuTexRefGetMipmapLevelClamp(float *least, float *greatest, CUtexref handle)
{
    TRY(get_field(handle, FIELD(sampling.minMipmapLevelClamp, least)));
    return get_field(handle, FIELD(sampling.maxMipmapLevelClamp, greatest));
}

CUresult driver_cuTexRefSetFilterMode(CUtexref handle, CUfilter_mode mode)
{
    return set_field(handle, FIELD(sampling.filterMode, &mode));
}

CUresult driver_cuTexRefGetFilterMode(CUfilter_mode *mode, CUtexref handle)
{
    return get_field(handle, FIELD(sampling.filterMode, mode));
}

CUresult driver_cuTexRefSetMipmapFilterMode(CUtexref handle, CUfilter_mode mode)
{
    return set_field(handle, FIELD(sampling.mipmapFilterMode, &mode));
}

CUresult driver_cuTexRefGetMipmapFilterMode(CUfilter_mode *mode, CUtexref handle)
{
    return get_field(handle, FIELD(sampling.mipmapFilterMode, mode));
}

CUresult driver_cuTexRefSetMipmapLevelBias(CUtexref handle, float bias)
{
    return set_field(handle, FIELD(sampling.mipmapLevelBias, &bias));
}

CUresult driver_cuTexRefGetMipmapLevelBias(float *bias, CUtexref handle)
{
    return get_field(handle, FIELD(sampling.mipmapLevelBias, bias));
}

CUresult driver_cuTexRefSetMaxAnisotropy(CUtexref handle, unsigned ratio)
{
    return set_field(handle, FIELD(sampling.maxAnisotropy, &ratio));
}

CUresult driver_cuTexRefGetMaxAnisotropy(int *ratio, CUtexref handle)
{
    return get_field(handle, FIELD(sampling.maxAnisotropy, ratio));
}

CUresult driver_cuTexRefSetFlags(CUtexref handle, unsigned flags)
{
    return set_field(handle, FIELD(sampling.flags, &flags));
}

CUresult driver_cuTexRefGetFlags(unsigned *flags, CUtexref handle)
{
    return get_field(handle, FIELD(sampling.flags, flags));
}

CUresult driver_cuTexRefSetBorderColor(CUtexref handle, float *colour)
{
    return set_field(handle, FIELD(sampling.borderColor, colour));
}

CUresult driver_cuTexRefGetBorderColor(float *colour, CUtexref handle)
{
    return get_field(handle, FIELD(sampling.borderColor, colour));
}
