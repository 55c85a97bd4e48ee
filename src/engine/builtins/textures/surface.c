/* suld, sust and sured. */
#include "engine/builtins/textures/sampling.h"

enum { LAYER_MASK = 0xffff };

/* On a GPU, an instruction for planes also reaches the slices of a volume and the faces of a cube. */
static bool geometry_fits(enum ir_geometry wanted, const struct texture *surface)
{
    if (wanted == IR_LINE)
        return surface->geometry == IR_LINE;
    return wanted == IR_PLANE ? surface->geometry != IR_LINE : surface->geometry == IR_VOLUME;
}

static const union lanes *const *elements_of(const struct ir_call *call)
{
    const struct ir_surface_access *access = call->detail;
    return call->operands + call->operand_count - access->element_count;
}

/* Finds the `size` bytes of each lane of the group. Returns the lanes that have some. */
static uint32_t locate(const struct group *group, uint32_t size, bool write, char *places[WARP_SIZE])
{
    static const union lanes zeros;
    const struct ir_call *call = group->call;
    const struct ir_surface_access *access = call->detail;
    const struct texture *surface = group->texture;
    if (!surface->size || surface->format.compression || !geometry_fits(access->geometry, surface))
        return 0;

    const struct texture_level *level = &surface->levels[0];
    const union lanes *const *coordinates = call->operands + 1 + access->is_layered;
    const uint32_t *xs = coordinates[0]->b32, *ys = (access->geometry == IR_LINE ? &zeros : coordinates[1])->b32;
    const uint32_t *zs = (access->is_layered              ? call->operands[1]
                          : access->geometry == IR_VOLUME ? coordinates[2]
                                                          : &zeros)
                             ->b32;
    uint32_t z_mask = access->is_layered ? LAYER_MASK : UINT32_MAX, found = 0;
    unsigned scale = __builtin_ctz(size), x_scale = access->is_formatted ? 0 : scale;
    uint32_t width = MINIMUM((uint64_t)level->size[0] * surface->format.size >> scale, INT32_MAX);
    FOR_EACH_BIT (lane, group->lanes) {
        if (xs[lane] & ((1U << x_scale) - 1))
            call_fault(call, lane, IR_FAULT_MISALIGNED_ADDRESS, xs[lane]);
        uint32_t x = (int32_t)xs[lane] >> x_scale, y = ys[lane], z = zs[lane] & z_mask;
        if (UNLIKELY(x >= width || y >= level->size[1] || z >= level->size[2])) {
            if (access->outside == IR_OUTSIDE_TRAP)
                call_fault(call, lane, IR_FAULT_OUTSIDE_SURFACE, 0);
            if (access->outside == IR_OUTSIDE_ZERO || !width)
                continue;
            x = clamp((int32_t)x, 0, (int32_t)width - 1);
            y = clamp((int32_t)y, 0, (int32_t)level->size[1] - 1);
            z = clamp((int32_t)z, 0, (int32_t)level->size[2] - 1);
        }
        uint64_t offset = level->offset + z * level->slice_pitch + y * level->pitch + ((uint64_t)x << scale);
        places[lane] = group_locate(group, lane, offset, size, write);
        found |= 1U << lane;
    }
    return found;
}

/* With a constant size, each copy is one move. */
ALWAYS_INLINE void move_sized(size_t size, uint32_t lanes, char *const *places, size_t offset, char *values, bool write)
{
    FOR_EACH_BIT (lane, lanes) {
        char *value = values + lane * MAXIMUM(size, sizeof(uint32_t));
        memcpy(write ? places[lane] + offset : value, write ? value : places[lane] + offset, size);
    }
}

ALWAYS_INLINE void move_elements(const struct group *group, const union lanes *const *elements, bool write)
{
    const struct ir_surface_access *access = group->call->detail;
    char *places[WARP_SIZE];
    uint32_t lanes = locate(group, access->element_size * access->element_count, write, places);
    for (size_t index = 0; index < access->element_count; index++) {
        char *values = (char *)elements[index];
        switch (access->element_size) {
        case 1: move_sized(1, lanes, places, index, values, write); break;
        case 2: move_sized(2, lanes, places, 2 * index, values, write); break;
        case 4: move_sized(4, lanes, places, 4 * index, values, write); break;
        default: move_sized(8, lanes, places, 8 * index, values, write);
        }
    }
}

void builtin_surface_load(const struct ir_call *call)
{
    const struct ir_surface_access *access = call->detail;
    for (unsigned index = 0; index < access->element_count; index++)
        memset(call->results[index], 0, WARP_SIZE * MAXIMUM(access->element_size, sizeof(uint32_t)));
    for (uint32_t rest = call->active; rest;) {
        struct group group = group_take(call, &rest, false);
        move_elements(&group, (const union lanes *const *)call->results, false);
    }
}

static void store_formatted(const struct group *group)
{
    const struct ir_surface_access *access = group->call->detail;
    const struct texel_format *format = &group->texture->format;
    char *places[WARP_SIZE];
    FOR_EACH_BIT (lane, locate(group, format->size, true, places)) {
        uint32_t values[TEXTURE_CHANNELS] = {0};
        for (unsigned index = 0; index < access->element_count; index++)
            values[index] = elements_of(group->call)[index]->b32[lane];
        texel_encode(format, values, true, places[lane]);
    }
}

void builtin_surface_store(const struct ir_call *call)
{
    const struct ir_surface_access *access = call->detail;
    for (uint32_t rest = call->active; rest;) {
        struct group group = group_take(call, &rest, true);
        if (access->is_formatted)
            store_formatted(&group);
        else
            move_elements(&group, elements_of(call), true);
    }
}

/* Flipping `sign`, the top bit or 0, lets an unsigned comparison serve for both. */
static uint64_t reduce(enum ir_reduction reduction, uint64_t a, uint64_t b, uint64_t sign)
{
    switch (reduction) {
    case IR_REDUCE_ADD: return a + b;
    case IR_REDUCE_AND: return a & b;
    case IR_REDUCE_OR: return a | b;
    default: return ((a ^ sign) < (b ^ sign)) == (reduction == IR_REDUCE_MINIMUM) ? a : b;
    }
}

/* A narrow element is updated within its aligned eight bytes, which always lie in the same page. */
static void reduce_at(const struct ir_surface_access *access, char *place, uint64_t operand, bool is_signed)
{
    unsigned bits = 8 * access->element_size, within = (uintptr_t)place % sizeof(uint64_t), shift = 8 * within;
    uint64_t *cell = (uint64_t *)(place - within), mask = UINT64_MAX >> (64 - bits);
    uint64_t old = __atomic_load_n(cell, __ATOMIC_RELAXED), new;
    do {
        uint64_t result = reduce(access->reduction, old >> shift & mask, operand, (uint64_t)is_signed << (bits - 1));
        new = (old & ~(mask << shift)) | (result & mask) << shift;
    } while (!__atomic_compare_exchange_n(cell, &old, new, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

void builtin_surface_reduce(const struct ir_call *call)
{
    const struct ir_surface_access *access = call->detail;
    const union lanes *operand = *elements_of(call);
    for (uint32_t rest = call->active; rest;) {
        struct group group = group_take(call, &rest, true);
        bool is_signed = access->is_formatted ? group.texture->format.kind == TEXEL_SIGNED : access->is_signed;
        char *places[WARP_SIZE];
        FOR_EACH_BIT (lane, locate(&group, access->element_size, true, places))
            reduce_at(access, places[lane], access->element_size == 8 ? operand->b64[lane] : operand->b32[lane],
                      is_signed);
    }
}
