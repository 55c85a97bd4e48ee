/* From handles to textures, and what kernels may ask about them. */
#include "device/extent.h"
#include "engine/builtins/services.h"
#include "engine/builtins/textures/sampling.h"

/* As on a GPU, only the low half of a handle counts, and 0 is a texture of nothing. NULL for a bad one. */
static const struct texture *find_texture(const struct ir_call *call, uint32_t handle)
{
    static const struct texture nothing;
    const struct texture_table *table = call_launch(call)->services->textures;
    if (!handle)
        return &nothing;
    return table && handle < TEXTURE_HANDLES ? table->entries[handle] : NULL;
}

static const struct texture *require_texture(const struct ir_call *call, unsigned lane)
{
    const struct texture *texture = find_texture(call, (uint32_t)call->operands[0]->b64[lane]);
    if (!texture)
        call_fault(call, lane, IR_FAULT_INVALID_TEXTURE, call->operands[0]->b64[lane]);
    return texture;
}

CPU_VERSIONS(find_equal, (const uint64_t *values, uint64_t value, uint32_t *lanes), (values, value, lanes))
{
    uint64_t differences = 0;
    FOR_ALL_LANES (lane)
        differences |= values[lane] ^ value;
    for (unsigned lane = 0; differences && lane < WARP_SIZE; lane++)
        *lanes &= ~((uint32_t)(values[lane] != value) << lane);
}

struct group group_take(const struct ir_call *call, uint32_t *rest, bool write)
{
    unsigned first = __builtin_ctz(*rest);
    const struct texture *texture = require_texture(call, first);
    struct group group = {call, texture, *rest, NULL};
    find_equal_versions[cpu_level()](call->operands[0]->b64, call->operands[0]->b64[first], &group.lanes);
    *rest &= ~group.lanes;

    struct extent extent;
    if (texture->size && extent_find(call_launch(call)->device, texture->address, write, &extent) &&
        texture->size <= extent.size - (texture->address - extent.start))
        group.host = extent.host + (texture->address - extent.start);
    return group;
}

/* Layers count as one more dimension. A texture counts its cubes, and a surface their faces. */
static uint32_t size_along(const struct texture *texture, unsigned axis, uint32_t level, bool as_surface)
{
    if (level >= texture->level_count)
        return 0;
    const uint32_t *size = texture->levels[level].size;
    unsigned axes = texture->geometry == IR_CUBE ? 2 : ir_coordinate_count(texture->geometry);
    if (axis < axes)
        return size[axis];
    if (axis > axes)
        return 0;
    if (texture->geometry == IR_CUBE)
        return as_surface ? size[2] : texture->is_layered ? size[2] / CUBE_FACES : 0;
    return texture->is_layered ? size[2] : 0;
}

void builtin_texture_size(const struct ir_call *call)
{
    const union lanes *const *operands = call->operands;
    FOR_EACH_BIT (lane, call->active)
        call->results[0]->b32[lane] = size_along(require_texture(call, lane), operands[1]->b32[lane],
                                                 operands[2]->b32[lane], operands[3]->b32[lane]);
}

void builtin_reference_type(const struct ir_call *call)
{
    static const enum ptx_type types[] = {
        [TEXTURE_REFERENCE] = PTX_TYPE_TEXREF, [SURFACE_REFERENCE] = PTX_TYPE_SURFREF};
    FOR_EACH_BIT (lane, call->active) {
        const struct texture *texture = find_texture(call, MINIMUM(call->operands[0]->b64[lane], TEXTURE_HANDLES));
        call->results[0]->b32[lane] = texture ? types[texture->role] : PTX_TYPE_NONE;
    }
}
