/* mma and wgmma. */
#include <string.h>

#include "ir/lower/formats.h"
#include "ir/lower/matrix.h"

enum { HOPPER = 90, BLACKWELL = 100, FIRST_WARPGROUP_BARRIER = 16 };

static bool is_small_float(enum ptx_type type)
{
    return ptx_types[type].class == PTX_CLASS_FLOAT && ptx_types[type].bits <= 8;
}

/* Hopper's numbers are from recordings, and the others' from published studies of their tensor cores. */
static struct product_adder adder_of(uint32_t architecture, enum ptx_type type)
{
    struct product_adder adder = {.batch_depth = 2, .fraction_bits = 25};
    if (architecture < HOPPER)
        adder = (struct product_adder){.batch_depth = 1, .fraction_bits = 24};
    if (is_small_float(type) && architecture < BLACKWELL)
        adder.fraction_bits = 13;
    return adder;
}

struct product describe_product(const struct lowering *lowering, struct ptx_shape shape, enum ptx_type a,
                                enum ptx_type b, bool adds_halves)
{
    bool is_padded = has(lowering, PTX_MOD_KIND_F8F6F4) || has(lowering, PTX_MOD_KIND_MXF8F6F4);
    unsigned bits = is_padded ? 8 : ptx_types[a].bits;
    struct product product = {
        .a.type = a,
        .b.type = b,
        .element_bits = bits,
        .row_groups = MINIMUM(shape.m / BLOCK_LINES, MOST_ROW_GROUPS),
        .column_groups = shape.n / BLOCK_LINES,
        .depth = shape.k * MINIMUM(bits, 32) / BLOCK_BITS,
        .adder = adder_of(lowering->options.architecture, a),
        .rounding = rounding_direction(lowering),
        .saturates = has(lowering, PTX_MOD_SATFINITE),
        .is_xor = has(lowering, PTX_MOD_XOR),
        .is_sparse = has(lowering, PTX_MOD_SP) || has(lowering, PTX_MOD_SP_ORDERED_METADATA),
    };
    product.adder.batch_depth <<= product.is_sparse;
    product.adder.gives_half = adds_halves;
    return product;
}

void append_values(struct fragment *fragment, const ir_value *values, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        fragment->values[fragment->count++] = values[i];
}

static void append_operand(struct lowering *lowering, struct fragment *factors, unsigned index)
{
    struct fragment operand = read_fragment(lowering, index);
    append_values(factors, operand.values, operand.count);
}

void multiply(struct lowering *lowering, const struct product *product, ir_value *sums, const struct fragment *factors)
{
    unsigned count = product_sum_count(product);
    ir_value operands[2 * MOST_SUMS];
    enum ir_type types[MOST_SUMS];
    for (unsigned i = 0; i < count; i++)
        operands[i] = sums[i], types[i] = sums[i]->type;
    memcpy((void *)(operands + count), (const void *)factors->values, factors->count * sizeof *operands);
    struct ir_routine routine = {.builtin = IR_BUILTIN_MATRIX_PRODUCT,
                                 .result_count = count,
                                 .detail = arena_copy(lowering->arena, product, sizeof *product)};
    ir_routine(lowering->builder, routine, count + factors->count, operands, types, sums);
}

/* Hopper's mma has no 8-bit floats. It multiplies them as halves in two rounds, and only then adds C. */
static void multiply_as_halves(struct lowering *lowering, struct product product, struct fragment *sums,
                               const struct fragment *factors)
{
    ir_value products[MOST_SUMS];
    for (unsigned i = 0; i < sums->count; i++)
        products[i] = constant32(lowering->builder, 0);
    product.adder.fraction_bits = adder_of(HOPPER, PTX_TYPE_F16).fraction_bits;
    for (product.part = LOW_HALVES; product.part <= HIGH_HALVES; product.part++)
        multiply(lowering, &product, products, factors);
    for (unsigned i = 0; i < sums->count; i++)
        sums->values[i] = ir_binary(lowering->builder, IR_FLOAT_ADD, products[i], sums->values[i]);
}

void lower_mma(struct lowering *lowering)
{
    static const struct modifier_meaning scale_counts[] = {
        {PTX_MOD_SCALE_VEC_4X, 4}, {PTX_MOD_KIND_MXF8F6F4, 1}, {PTX_MOD_BLOCK_SCALE, 2}, {PTX_MOD_NONE, 0}};
    const enum ptx_type *types = lowering->instruction->types; /* Of D, A, B, C and the scales. */
    struct ptx_shape shape = matrix_shape(lowering);
    if (types[0] != PTX_TYPE_F64 && shape.m == 8 && shape.k == 4) {
        lower_quad_pair_product(lowering);
        return;
    }
    converge(lowering);
    struct product product =
        describe_product(lowering, shape, types[1], types[2], types[0] == PTX_TYPE_F16 && types[3] == PTX_TYPE_F16);
    struct fragment sums = read_sums(lowering, 3, types[3]), factors = read_fragment(lowering, 1);
    append_operand(lowering, &factors, 2);
    unsigned next = 4;
    if (product.is_sparse) {
        append_operand(lowering, &factors, next++);
        product.selector = operand_at(lowering, next++)->value;
    }
    product.scale_count = meaning_of(lowering, scale_counts);
    product.scale_type = product.scale_count ? types[4] : PTX_TYPE_NONE;
    while (next < lowering->instruction->operand_count)
        append_operand(lowering, &factors, next++);

    if (is_small_float(types[1]) && lowering->options.architecture / 10 == HOPPER / 10)
        multiply_as_halves(lowering, product, &sums, &factors);
    else
        multiply(lowering, &product, sums.values, &factors);
    write_sums(lowering, &sums, types[0]);
}

/* The value of an immediate at the end of the instruction, or 0 if the form has none there. */
static int32_t trailing_number(const struct lowering *lowering, unsigned index)
{
    return index < lowering->instruction->operand_count ? (int32_t)operand_at(lowering, index)->value : 0;
}

/* Programs let one thread free a buffer once its own wait is over, which is safe only if all four warps have read it.
 */
static void wait_for_warpgroup(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value group = ir_with(builder, IR_DIVIDE_UNSIGNED, ir_special(builder, IR_WARP), WARPS_IN_GROUP);
    ir_value operands[] = {ir_with(builder, IR_ADD, group, FIRST_WARPGROUP_BARRIER),
                           constant32(builder, WARPS_IN_GROUP * WARP_SIZE), ir_constant(builder, IR_PREDICATE, 0)};
    ir_append(builder, IR_BARRIER, IR_B32, COUNT_OF(operands), operands);
}

/* Each warp works out its 16 rows at once, so the fence, the commit and the wait have nothing left to do. */
void lower_wgmma(struct lowering *lowering)
{
    converge(lowering);
    if (!has(lowering, PTX_MOD_MMA_ASYNC))
        return;
    const enum ptx_type *types = lowering->instruction->types; /* Of D, A and B. */
    struct product product =
        describe_product(lowering, matrix_shape(lowering), types[1], types[2], types[0] == PTX_TYPE_F16);
    struct fragment sums = read_sums(lowering, 0, types[0]), factors = read_fragment(lowering, 1);
    product.a.in_shared_memory = operand_at(lowering, 1)->kind != PTX_OPERAND_VECTOR;
    product.b.in_shared_memory = true;
    append_operand(lowering, &factors, 2);
    unsigned next = 3;
    if (product.is_sparse) {
        append_operand(lowering, &factors, next++);
        product.selector = operand_at(lowering, next++)->value;
    }
    ir_value accumulates = source(lowering, next++);
    product.a.is_negated = trailing_number(lowering, next++) < 0;
    product.b.is_negated = trailing_number(lowering, next++) < 0;
    product.a.is_transposed = product.a.in_shared_memory && trailing_number(lowering, next++);
    product.b.is_transposed = trailing_number(lowering, next);

    for (unsigned i = 0; i < sums.count; i++)
        sums.values[i] = choose(lowering->builder, accumulates, sums.values[i], constant32(lowering->builder, 0));
    multiply(lowering, &product, sums.values, &factors);
    write_sums(lowering, &sums, types[0]);
    wait_for_warpgroup(lowering);
}
