/* Each context's table of textures, and the calls on texture and surface objects. */
#include "driver/texture.h"

#include "engine/builtins/services.h"

/* It holds a reference to each binding in it. Untouched entries cost no memory. */
struct binding_table {
    struct object object;
    uint32_t last_number;
    struct chain closed; /* Bindings whose numbers may be given again. */
    struct texture_table textures;
};

static struct binding *binding_at(const struct binding_table *table, uint32_t number)
{
    return CONTAINER(table->textures.entries[number], struct binding, texture);
}

static void close_table(void *object)
{
    struct binding_table *table = object;
    while (chain_take(&table->closed)) {
    }
    for (uint32_t number = 1; number <= table->last_number; number++)
        object_release(binding_at(table, number));
}

static void close_binding(void *object)
{
    struct binding *binding = object;
    if (object_handle(binding->table))
        chain_append(&binding->table->closed, &binding->object.link);
}

static void destroy_binding(void *object)
{
    struct binding *binding = object;
    object_release(binding->table);
}

static const struct object_class table_class = {sizeof(struct binding_table), .close = close_table};
const struct object_class binding_class = {sizeof(struct binding), close_binding, destroy_binding};

static struct binding_table *table_of(const struct context *context)
{
    struct texture_table *textures = context->root->services->textures;
    return textures ? CONTAINER(textures, struct binding_table, textures) : NULL;
}

/* Kernels read the table without a lock, so a number is given again only while none of them runs. 0 if none is left. */
static uint32_t take_number(struct binding_table *table)
{
    struct link *link = table->object.context->tasks.first ? NULL : chain_take(&table->closed);
    if (!link)
        return table->last_number + 1 < TEXTURE_HANDLES ? ++table->last_number : 0;
    struct binding *closed = CONTAINER(link, struct binding, object.link);
    uint32_t number = closed->number;
    object_release(closed);
    return number;
}

CUresult binding_create(struct context *context, const struct texture_request *request, const struct texture *texture,
                        struct binding **result)
{
    struct binding_table *table = table_of(context);
    if (!table && (table = object_create(&table_class, context->root)))
        context->root->services->textures = &table->textures;
    struct binding *binding = *result = table ? object_create(&binding_class, context->root) : NULL;
    if (!binding || !(binding->number = take_number(table))) {
        object_close(binding);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    binding->table = object_retain(table);
    binding->request = *request;
    binding->texture = *texture;
    table->textures.entries[binding->number] = &binding->texture;
    object_retain(binding);
    return CUDA_SUCCESS;
}

static struct binding *binding_find(uint64_t number, enum texture_role role)
{
    const struct binding_table *table = table_of(context_current());
    struct binding *binding = table && number && number <= table->last_number ? binding_at(table, number) : NULL;
    return object_handle(binding) && binding->texture.role == role ? binding : NULL;
}

static CUresult create_object(unsigned long long *number, const struct texture_request *request, enum texture_role role)
{
    struct texture texture;
    struct binding *binding;
    if (!number)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(texture_describe(request, role, &texture));
    TRY(binding_create(context_current(), request, &texture, &binding));
    return GIVE(number, binding->number);
}

CUresult driver_cuTexObjectCreate(CUtexObject *number, const CUDA_RESOURCE_DESC *resource,
                                  const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view)
{
    if (!resource || !sampling || (view && !view->format))
        return CUDA_ERROR_INVALID_VALUE;
    struct texture_request request = {*resource, *sampling, .view = view ? *view : (CUDA_RESOURCE_VIEW_DESC){0}};
    return create_object(number, &request, TEXTURE_OBJECT);
}

CUresult driver_cuSurfObjectCreate(CUsurfObject *number, const CUDA_RESOURCE_DESC *resource)
{
    if (!resource || resource->resType != CU_RESOURCE_TYPE_ARRAY)
        return CUDA_ERROR_INVALID_VALUE;
    return create_object(number, &(struct texture_request){.resource = *resource}, SURFACE_OBJECT);
}

/* A GPU's driver accepts any number. */
CUresult driver_cuTexObjectDestroy(CUtexObject number)
{
    object_close(binding_find(number, TEXTURE_OBJECT));
    return CUDA_SUCCESS;
}

CUresult driver_cuSurfObjectDestroy(CUsurfObject number)
{
    object_close(binding_find(number, SURFACE_OBJECT));
    return CUDA_SUCCESS;
}

CUresult driver_cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUtexObject number)
{
    const struct binding *binding = binding_find(number, TEXTURE_OBJECT);
    return binding ? GIVE(resource, binding->request.resource) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC *sampling, CUtexObject number)
{
    const struct binding *binding = binding_find(number, TEXTURE_OBJECT);
    return binding ? GIVE(sampling, binding->request.sampling) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC *view, CUtexObject number)
{
    const struct binding *binding = binding_find(number, TEXTURE_OBJECT);
    return binding ? GIVE(view, binding->request.view) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUsurfObject number)
{
    const struct binding *binding = binding_find(number, SURFACE_OBJECT);
    return binding ? GIVE(resource, binding->request.resource) : CUDA_ERROR_INVALID_VALUE;
}
