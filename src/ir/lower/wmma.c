/* wmma. Its fragments are made of the blocks of product.h, in the order that GPUs since Turing have. */
#include <float.h>

#include "ir/lower/matrix.h"

enum { TILE_ROWS = MOST_ROW_GROUPS * BLOCK_LINES, LARGEST_HALF = 65504 };

/* m8n32k16 is m32n8k16 transposed, with A and B changing places. */
static bool is_flat(struct ptx_shape shape)
{
    return shape.n > shape.m;
}

static struct ptx_shape upright(struct ptx_shape shape)
{
    return is_flat(shape) ? (struct ptx_shape){shape.n, shape.m, shape.k} : shape;
}

/* A lane holds runs of neighbours along a line: a register's worth of A or B, or two elements of C. */
struct tiling {
    unsigned lines, length; /* Of the whole matrix, with the length in elements. */
    unsigned bits, run;
    unsigned stacked; /* How many blocks follow each other across the lines before the next along them. */
    bool lines_are_rows;
};

static struct tiling tiling_of(const struct lowering *lowering)
{
    struct ptx_shape shape = matrix_shape(lowering), tall = upright(shape);
    unsigned bits = type_at(lowering, 0)->bits;
    if (!has(lowering, PTX_MOD_A) && !has(lowering, PTX_MOD_B))
        return (struct tiling){tall.m, tall.n, bits, 2, tall.m / BLOCK_LINES, !is_flat(shape)};
    bool is_a = has(lowering, PTX_MOD_A), is_left = is_a != is_flat(shape);
    unsigned stacked = is_left && tall.m >= TILE_ROWS ? MOST_ROW_GROUPS : 1;
    return (struct tiling){is_left ? tall.m : tall.n, tall.k, bits, MAXIMUM(32 / bits, 1), stacked, is_a};
}

struct storage_map {
    struct tiling tiling;
    bool lines_are_contiguous;
    struct address address; /* Of this lane's first element. */
    ir_value pitch;         /* In bytes. */
};

static ir_value wide(struct lowering *lowering, const struct storage_map *map, ir_value value)
{
    return resize(lowering->builder, value, map->address.base->type, false);
}

static struct storage_map map_storage(struct lowering *lowering, unsigned address_index)
{
    struct ir_builder *builder = lowering->builder;
    struct storage_map map = {.tiling = tiling_of(lowering)};
    struct tiling tiling = map.tiling;
    map.lines_are_contiguous = tiling.lines_are_rows == has(lowering, PTX_MOD_ROW);
    map.address = read_address(lowering, operand_at(lowering, address_index), instruction_space(lowering));
    ir_value stride = lowering->instruction->operand_count > 2
                          ? source(lowering, 2)
                          : constant32(builder, map.lines_are_contiguous ? tiling.length : tiling.lines);
    map.pitch = tiling.bits < 8 ? ir_with(builder, IR_DIVIDE_UNSIGNED, wide(lowering, &map, stride), 8 / tiling.bits)
                                : ir_with(builder, IR_MULTIPLY, wide(lowering, &map, stride), tiling.bits / 8);

    ir_value line = lane_line(lowering), place = lane_in_line(lowering);
    ir_value major = map.lines_are_contiguous ? line : ir_with(builder, IR_MULTIPLY, place, tiling.run);
    ir_value minor = map.lines_are_contiguous ? ir_with(builder, IR_MULTIPLY, place, tiling.run * tiling.bits / 8)
                                              : ir_with(builder, IR_MULTIPLY, line, tiling.bits / 8);
    ir_value offset =
        ir_binary(builder, IR_ADD, ir_binary(builder, IR_MULTIPLY, wide(lowering, &map, major), map.pitch),
                  wide(lowering, &map, minor));
    map.address = (struct address){map.address.space,
                                   ir_binary(builder, IR_ADD, address_value(lowering, map.address), offset), 0};
    return map;
}

static struct address element_address(struct lowering *lowering, const struct storage_map *map, unsigned block,
                                      unsigned element)
{
    struct tiling tiling = map->tiling;
    unsigned span = BLOCK_WORDS * tiling.run, along = tiling.length / span;
    unsigned line = (block / tiling.stacked / along * tiling.stacked + block % tiling.stacked) * BLOCK_LINES;
    unsigned place = block / tiling.stacked % along * span + element;
    unsigned major = map->lines_are_contiguous ? line : place, minor = map->lines_are_contiguous ? place : line;
    return (struct address){map->address.space, scaled_sum(lowering, map->pitch, major, map->address.base),
                            (int32_t)(minor * tiling.bits / 8)};
}

static unsigned registers_in_run(struct tiling tiling)
{
    return tiling.bits < 32 ? 1 : tiling.run;
}

static void move_run(struct lowering *lowering, const struct storage_map *map, unsigned block, ir_value *registers)
{
    struct ir_builder *builder = lowering->builder;
    struct tiling tiling = map->tiling;
    bool stores = has(lowering, PTX_MOD_STORE), is_whole = map->lines_are_contiguous;
    for (unsigned i = 0; i < (is_whole ? 1 : tiling.run); i++) {
        struct address address = element_address(lowering, map, block, i);
        struct ir_access access = access_at(lowering, address, (is_whole ? MAXIMUM(tiling.bits, 32) : tiling.bits) / 8);
        access.count = is_whole ? registers_in_run(tiling) : 1;
        bool is_packed = !is_whole && tiling.bits < 32;
        ir_value part = stores && is_packed ? field(builder, *registers, i * tiling.bits, tiling.bits, false) : NULL;
        ir_value *elements = is_packed ? &part : registers + i;
        if (stores)
            ir_store(builder, access, address.base, elements);
        else
            ir_load(builder, access, address.base, elements);
        if (is_packed && !stores)
            *registers = deposit(builder, *registers, part, i * tiling.bits, tiling.bits);
    }
}

static void move_fragment(struct lowering *lowering)
{
    bool stores = has(lowering, PTX_MOD_STORE);
    struct storage_map map = map_storage(lowering, !stores);
    struct fragment fragment = stores ? read_fragment(lowering, 1) : (struct fragment){0};
    unsigned blocks = map.tiling.lines * map.tiling.length / (WARP_SIZE * map.tiling.run);
    unsigned each = registers_in_run(map.tiling);
    for (unsigned block = 0; block < blocks; block++)
        move_run(lowering, &map, block, fragment.values + block * each);
    if (stores)
        return;
    /* A fragment of halves keeps the size that Volta needed, and repeats itself. */
    fragment.count = element_count(operand_at(lowering, 0));
    for (unsigned i = blocks * each; i < fragment.count; i++)
        fragment.values[i] = fragment.values[i - blocks * each];
    write_fragment(lowering, &fragment);
}

/* .satfinite on floats, which PTX had until 6.5. */
static ir_value make_finite(struct ir_builder *builder, ir_value value, double largest)
{
    ir_value below = ir_binary(builder, IR_FLOAT_MINIMUM, value, float_like(builder, value, largest));
    return choose(builder, is_nan(builder, value), constant32(builder, 0),
                  ir_binary(builder, IR_FLOAT_MAXIMUM, below, float_like(builder, value, -largest)));
}

static void lower_product_of_fragments(struct lowering *lowering)
{
    const struct ptx_instruction *instruction = lowering->instruction;
    enum ptx_type d = instruction->types[0], c = instruction->types[instruction->type_count - 1];
    enum ptx_type factor = instruction->type_count > 2 ? instruction->types[1] : PTX_TYPE_F16;
    struct ptx_shape shape = matrix_shape(lowering);
    struct product product =
        describe_product(lowering, upright(shape), factor, factor, d == PTX_TYPE_F16 && c == PTX_TYPE_F16);
    if (factor == PTX_TYPE_TF32) /* It takes two steps of four products. */
        product.adder.batch_depth = 1;
    struct fragment left = read_fragment(lowering, 1 + is_flat(shape)),
                    right = read_fragment(lowering, 2 - is_flat(shape));
    struct fragment sums = read_sums(lowering, 3, c);
    unsigned left_count = product.row_groups * product.depth;
    for (unsigned tile = 0; tile * TILE_ROWS < upright(shape).m; tile++) {
        struct fragment factors = {0};
        append_values(&factors, left.values + tile * left_count, left_count);
        append_values(&factors, right.values, product.column_groups * product.depth);
        multiply(lowering, &product, sums.values + tile * product_sum_count(&product), &factors);
    }
    for (unsigned i = 0; i < sums.count && factor == PTX_TYPE_F16 && product.saturates; i++)
        sums.values[i] = make_finite(lowering->builder, sums.values[i], d == PTX_TYPE_F16 ? LARGEST_HALF : FLT_MAX);
    write_sums(lowering, &sums, d);
}

void lower_wmma(struct lowering *lowering)
{
    converge(lowering);
    if (!has(lowering, PTX_MOD_MMA))
        move_fragment(lowering);
    else
        lower_product_of_fragments(lowering);
}
