/* Textures and surfaces. The address of a .texref or a .surfref is a handle, like that of an object. */
#include "ir/lower/lowering.h"
#include "ir/texture.h"

enum { CHANNELS = 4, MOST_OPERANDS = 16 };

struct operands {
    ir_value values[MOST_OPERANDS];
    uint32_t count;
};

static enum ir_geometry geometry_of(const struct lowering *lowering)
{
    static const struct modifier_meaning geometries[] = {
        {PTX_MOD_1D, IR_LINE},   {PTX_MOD_A1D, IR_LINE},   {PTX_MOD_3D, IR_VOLUME},
        {PTX_MOD_CUBE, IR_CUBE}, {PTX_MOD_ACUBE, IR_CUBE}, {PTX_MOD_NONE, IR_PLANE},
    };
    return meaning_of(lowering, geometries);
}

static bool is_layered(const struct lowering *lowering)
{
    return has(lowering, PTX_MOD_A1D) || has(lowering, PTX_MOD_A2D) || has(lowering, PTX_MOD_ACUBE) ||
           has(lowering, PTX_MOD_A2DMS);
}

static ir_value read_handle(struct lowering *lowering, const struct ptx_operand *operand)
{
    return resize(lowering->builder, read_whole(lowering, element_at(operand, 0)), IR_B64, false);
}

static void take(struct lowering *lowering, struct operands *operands, const struct ptx_operand *vector, unsigned first,
                 unsigned count)
{
    if (first + count > element_count(vector))
        refuse(lowering, "has a vector with too few elements");
    for (unsigned index = first; index < first + count; index++)
        operands->values[operands->count++] = read_operand(lowering, element_at(vector, index));
}

/* Reads [handle, {coordinates}]. CUDA's textures have one sample, so a read of any other finds no texel. */
static struct operands read_place(struct lowering *lowering, const struct ptx_operand *place)
{
    struct ir_builder *builder = lowering->builder;
    if (place->element_count != 2)
        refuse(lowering, "takes a separate sampler, which CUDA has no way to set");
    const struct ptx_operand *coordinates = element_at(place, 1);
    bool layered = is_layered(lowering), has_sample = has(lowering, PTX_MOD_2DMS) || has(lowering, PTX_MOD_A2DMS);
    struct operands operands = {{read_handle(lowering, place)}, 1};
    take(lowering, &operands, coordinates, 0, layered);
    take(lowering, &operands, coordinates, layered + has_sample, ir_coordinate_count(geometry_of(lowering)));
    if (has_sample) {
        ir_value *x = &operands.values[1 + layered];
        ir_value is_absent = is_nonzero(builder, read_operand(lowering, element_at(coordinates, layered)));
        *x = choose(builder, is_absent, constant32(builder, INT32_MIN), *x);
    }
    return operands;
}

static void call_routine(struct lowering *lowering, struct ir_routine routine, size_t detail_size,
                         const struct operands *operands, enum ir_type type, ir_value results[CHANNELS])
{
    routine.detail = arena_copy(lowering->arena, routine.detail, detail_size);
    ir_routine(lowering->builder, routine, operands->count, operands->values,
               (enum ir_type[CHANNELS]){type, type, type, type}, results);
}

static void write_texel(struct lowering *lowering, const ir_value channels[CHANNELS])
{
    struct ir_builder *builder = lowering->builder;
    const struct ptx_operand *result = operand_at(lowering, 0);
    if (result->kind == PTX_OPERAND_PAIR) {
        /* Without sparse arrays, every texel is resident. */
        write_operand(lowering, element_at(result, 1), ir_constant(builder, IR_PREDICATE, 1));
        result = element_at(result, 0);
    }
    unsigned packed = CHANNELS / element_count(result);
    bool halves = packed > 1 || type_at(lowering, 0)->bits == 16;
    for (unsigned index = 0; index < element_count(result); index++) {
        ir_value value = halves ? NULL : channels[index];
        for (unsigned part = 0; halves && part < packed; part++)
            value =
                deposit(builder, value, ir_convert(builder, IR_FLOAT_TO_HALF, IR_B32, channels[index * packed + part]),
                        16 * part, 16);
        write_operand(lowering, element_at(result, index), value);
    }
}

/* A last operand, for comparing depths, has no effect on a GPU either: CUDA cannot turn the comparison on. */
void lower_texture_read(struct lowering *lowering)
{
    static const struct modifier_meaning levels[] = {
        {PTX_MOD_LEVEL, IR_LEVEL_GIVEN}, {PTX_MOD_GRAD, IR_LEVEL_FROM_GRADIENTS}, {PTX_MOD_NONE, IR_LEVEL_BASE}};
    static const struct modifier_meaning channels[] = {
        {PTX_MOD_G, 1}, {PTX_MOD_B, 2}, {PTX_MOD_A, 3}, {PTX_MOD_NONE, 0}};
    struct ir_texture_read read = {
        .geometry = geometry_of(lowering),
        .level = meaning_of(lowering, levels),
        .is_layered = is_layered(lowering),
        .by_index = type_at(lowering, 1)->class != PTX_CLASS_FLOAT && geometry_of(lowering) != IR_CUBE,
        .gathers = is(lowering, PTX_OP_TLD4),
        .gathered_channel = meaning_of(lowering, channels),
    };
    unsigned axes = ir_coordinate_count(read.geometry), next = 2;
    struct operands operands = read_place(lowering, operand_at(lowering, 1));
    if (read.level == IR_LEVEL_GIVEN)
        take(lowering, &operands, operand_at(lowering, next++), 0, 1);
    for (unsigned gradient = 0; read.level == IR_LEVEL_FROM_GRADIENTS && gradient < 2; gradient++)
        take(lowering, &operands, operand_at(lowering, next++), 0, axes);
    read.has_offsets = read.geometry != IR_CUBE && next < lowering->instruction->operand_count &&
                       operand_at(lowering, next)->type == PTX_TYPE_S32 &&
                       element_count(operand_at(lowering, next)) >= axes;
    if (read.has_offsets)
        take(lowering, &operands, operand_at(lowering, next), 0, axes);
    ir_value results[CHANNELS];
    call_routine(lowering, (struct ir_routine){IR_BUILTIN_TEXTURE_READ, CHANNELS, .detail = &read}, sizeof read,
                 &operands, IR_B32, results);
    write_texel(lowering, results);
}

void lower_surface_access(struct lowering *lowering)
{
    static const struct modifier_meaning outsides[] = {
        {PTX_MOD_CLAMP, IR_OUTSIDE_CLAMP}, {PTX_MOD_ZERO, IR_OUTSIDE_ZERO}, {PTX_MOD_NONE, IR_OUTSIDE_TRAP}};
    static const struct modifier_meaning reductions[] = {
        {PTX_MOD_MIN, IR_REDUCE_MINIMUM}, {PTX_MOD_MAX, IR_REDUCE_MAXIMUM}, {PTX_MOD_AND, IR_REDUCE_AND},
        {PTX_MOD_OR, IR_REDUCE_OR},       {PTX_MOD_NONE, IR_REDUCE_ADD},
    };
    bool loads = is(lowering, PTX_OP_SULD);
    const struct ptx_operand *data = operand_at(lowering, !loads);
    const struct ptx_type_info *type = type_at(lowering, 0);
    struct ir_surface_access access = {
        .geometry = geometry_of(lowering),
        .outside = meaning_of(lowering, outsides),
        .reduction = meaning_of(lowering, reductions),
        .is_layered = is_layered(lowering),
        .is_signed = is_signed_type(type),
        .is_formatted = has(lowering, PTX_MOD_P),
        .element_size = type->bits / 8,
        .element_count = element_count(data),
    };
    struct operands operands = read_place(lowering, operand_at(lowering, loads));
    struct ir_routine routine = {IR_BUILTIN_SURFACE_LOAD, access.element_count, .detail = &access};
    if (!loads) {
        routine.builtin = is(lowering, PTX_OP_SUST) ? IR_BUILTIN_SURFACE_STORE : IR_BUILTIN_SURFACE_REDUCE;
        routine.result_count = 0;
        take(lowering, &operands, data, 0, access.element_count);
    }
    ir_value results[CHANNELS];
    call_routine(lowering, routine, sizeof access, &operands, container_of_bits(type->bits), results);
    for (unsigned index = 0; index < routine.result_count; index++)
        write_operand(lowering, element_at(data, index), results[index]);
}

void lower_texture_query(struct lowering *lowering)
{
    enum { NO_AXIS = 3 };
    static const struct modifier_meaning axes[] = {
        {PTX_MOD_WIDTH, 0}, {PTX_MOD_HEIGHT, 1}, {PTX_MOD_DEPTH, 2}, {PTX_MOD_NONE, NO_AXIS}};
    struct ir_builder *builder = lowering->builder;
    unsigned axis = meaning_of(lowering, axes);
    if (axis == NO_AXIS)
        refuse(lowering, "asks for more than a size, and a GPU's driver refuses that too");
    ir_value operands[] = {read_handle(lowering, operand_at(lowering, 1)), constant32(builder, axis),
                           has(lowering, PTX_MOD_LEVEL) ? source(lowering, 2) : constant32(builder, 0),
                           constant32(builder, is(lowering, PTX_OP_SUQ))};
    set_result(lowering, call_builtin(lowering, IR_BUILTIN_TEXTURE_SIZE, IR_B32, COUNT_OF(operands), operands));
}

void lower_istypep(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value handle = read_handle(lowering, operand_at(lowering, 1));
    ir_value type = call_builtin(lowering, IR_BUILTIN_REFERENCE_TYPE, IR_B32, 1, &handle);
    set_result(lowering, ir_with(builder, IR_EQUAL, type, lowering->instruction->types[0]));
}
