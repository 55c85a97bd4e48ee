/* Special registers. */
#include "ir/lower/lowering.h"

/* Cooperative groups find a grid's workspace in %envreg1 and 2, and a block's at %reserved_smem_offset_1. */
enum { WORKSPACE_HIGH = 1, WORKSPACE_LOW = 2, RESERVED_SHARED_USED = 288 };

/* The fourth component of each vector is zero. */
static ir_value component(struct ir_builder *builder, enum ir_special x, int64_t axis)
{
    return axis < 3 ? ir_special(builder, (enum ir_special)(x + axis)) : constant32(builder, 0);
}

static ir_value in_clusters(struct ir_builder *builder, enum ir_operation operation, enum ir_special x, int64_t axis)
{
    if (axis == 3)
        return constant32(builder, 0);
    return ir_binary(builder, operation, component(builder, x, axis), component(builder, IR_CLUSTER_SIZE_X, axis));
}

static ir_value cluster_size(struct ir_builder *builder)
{
    ir_value size = ir_special(builder, IR_CLUSTER_SIZE_X);
    for (int axis = 1; axis < 3; axis++)
        size = ir_binary(builder, IR_MULTIPLY, size, component(builder, IR_CLUSTER_SIZE_X, axis));
    return size;
}

static ir_value from_lane_up(struct ir_builder *builder, uint32_t bits)
{
    return ir_binary(builder, IR_SHIFT_LEFT, constant32(builder, bits), ir_special(builder, IR_LANE));
}

static uint32_t warps_per_multiprocessor(uint32_t architecture)
{
    if (architecture == 75)
        return 32;
    return (architecture > 80 && architecture < 90) || architecture >= 110 ? 48 : 64;
}

static ir_value total_shared_size(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    uint32_t unit = lowering->options.architecture >= 80 ? 128 : 256;
    ir_value dynamic = ir_special(builder, IR_DYNAMIC_SHARED_SIZE);
    return ir_with(builder, IR_AND, ir_with(builder, IR_ADD, dynamic, lowering->usage.shared_size + unit - 1), -unit);
}

static ir_value environment(struct ir_builder *builder, int64_t number)
{
    if (number != WORKSPACE_HIGH && number != WORKSPACE_LOW)
        return constant32(builder, 0);
    ir_value workspace = ir_special(builder, IR_GRID_WORKSPACE);
    return number == WORKSPACE_HIGH ? high_word(builder, workspace) : resize(builder, workspace, IR_B32, false);
}

static ir_value read_clock(struct lowering *lowering, enum ir_builtin clock)
{
    return call_builtin(lowering, clock, IR_B64, 0, NULL);
}

ir_value read_special_register(struct lowering *lowering, const struct ptx_operand *operand)
{
    struct ir_builder *builder = lowering->builder;
    int64_t number = operand->value;
    switch ((enum ptx_special)operand->index) {
    case PTX_SPECIAL_TID: return component(builder, IR_THREAD_X, number);
    case PTX_SPECIAL_NTID: return component(builder, IR_BLOCK_SIZE_X, number);
    case PTX_SPECIAL_CTAID: return component(builder, IR_BLOCK_X, number);
    case PTX_SPECIAL_NCTAID: return component(builder, IR_GRID_SIZE_X, number);
    case PTX_SPECIAL_LANEID: return ir_special(builder, IR_LANE);
    case PTX_SPECIAL_WARPID: return ir_special(builder, IR_WARP);
    case PTX_SPECIAL_NWARPID: return constant32(builder, warps_per_multiprocessor(lowering->options.architecture));
    case PTX_SPECIAL_SMID: return ir_special(builder, IR_MULTIPROCESSOR);
    case PTX_SPECIAL_NSMID: return ir_special(builder, IR_MULTIPROCESSOR_COUNT);
    case PTX_SPECIAL_GRIDID: return ir_special(builder, IR_GRID_ID);

    case PTX_SPECIAL_IS_EXPLICIT_CLUSTER: return is_nonzero(builder, ir_special(builder, IR_EXPLICIT_CLUSTER));
    case PTX_SPECIAL_CLUSTERID: return in_clusters(builder, IR_DIVIDE_UNSIGNED, IR_BLOCK_X, number);
    case PTX_SPECIAL_NCLUSTERID: return in_clusters(builder, IR_DIVIDE_UNSIGNED, IR_GRID_SIZE_X, number);
    case PTX_SPECIAL_CLUSTER_CTAID: return in_clusters(builder, IR_REMAINDER_UNSIGNED, IR_BLOCK_X, number);
    case PTX_SPECIAL_CLUSTER_NCTAID: return component(builder, IR_CLUSTER_SIZE_X, number);
    case PTX_SPECIAL_CLUSTER_CTARANK:
        return ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, ir_special(builder, IR_SHARED_ORIGIN), IR_SHARED_RANK_SHIFT);
    case PTX_SPECIAL_CLUSTER_NCTARANK: return cluster_size(builder);

    case PTX_SPECIAL_LANEMASK_EQ: return from_lane_up(builder, 1);
    case PTX_SPECIAL_LANEMASK_GE: return from_lane_up(builder, ~0U);
    case PTX_SPECIAL_LANEMASK_GT: return from_lane_up(builder, ~1U);
    case PTX_SPECIAL_LANEMASK_LT: return ir_not(builder, from_lane_up(builder, ~0U));
    case PTX_SPECIAL_LANEMASK_LE: return ir_not(builder, from_lane_up(builder, ~1U));

    case PTX_SPECIAL_CLOCK: return resize(builder, read_clock(lowering, IR_BUILTIN_CLOCK), IR_B32, false);
    case PTX_SPECIAL_CLOCK_HI: return high_word(builder, read_clock(lowering, IR_BUILTIN_CLOCK));
    case PTX_SPECIAL_CLOCK64: return read_clock(lowering, IR_BUILTIN_CLOCK);
    case PTX_SPECIAL_GLOBALTIMER: return read_clock(lowering, IR_BUILTIN_GLOBAL_TIME);
    case PTX_SPECIAL_GLOBALTIMER_LO:
        return resize(builder, read_clock(lowering, IR_BUILTIN_GLOBAL_TIME), IR_B32, false);
    case PTX_SPECIAL_GLOBALTIMER_HI: return high_word(builder, read_clock(lowering, IR_BUILTIN_GLOBAL_TIME));

    case PTX_SPECIAL_RESERVED_SMEM_OFFSET_BEGIN: return constant32(builder, 0);
    case PTX_SPECIAL_RESERVED_SMEM_OFFSET: return ir_special(builder, IR_SHARED_ORIGIN);
    case PTX_SPECIAL_RESERVED_SMEM_OFFSET_END: return constant32(builder, RESERVED_SHARED_USED);
    case PTX_SPECIAL_RESERVED_SMEM_OFFSET_CAP: return constant32(builder, lowering->options.shared_start);
    case PTX_SPECIAL_DYNAMIC_SMEM_SIZE: return ir_special(builder, IR_DYNAMIC_SHARED_SIZE);
    case PTX_SPECIAL_TOTAL_SMEM_SIZE: return total_shared_size(lowering);
    case PTX_SPECIAL_AGGR_SMEM_SIZE:
        return ir_with(builder, IR_ADD, ir_special(builder, IR_DYNAMIC_SHARED_SIZE), builder->program->shared_size);

    case PTX_SPECIAL_ENVREG: return environment(builder, number);
    /* No performance counter runs, and no graph is launched from the device. */
    case PTX_SPECIAL_PM:
    case PTX_SPECIAL_PM_64:
    case PTX_SPECIAL_CURRENT_GRAPH_EXEC: return constant32(builder, 0);
    case PTX_SPECIAL_COUNT: break;
    }
    unsupported(lowering);
}
