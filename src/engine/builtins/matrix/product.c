/* MATRIX_PRODUCT: from the registers that ir/lower/product.h describes to tiles, and back. */
#include "base/cpu.h"
#include "engine/builtins/matrix/factors.h"
#include "engine/builtins/matrix/tile.h"

static const union lanes no_rows;

/* The same word of every line goes to one vector, and those are `stride` apart. */
ALWAYS_INLINE void split_quads(const uint32_t *restrict upper, const uint32_t *restrict lower,
                               uint32_t *restrict vectors, size_t stride)
{
    uint32_t both[2 * WARP_SIZE];
    for (size_t lane = 0; lane < WARP_SIZE; lane++)
        both[lane] = upper[lane], both[WARP_SIZE + lane] = lower[lane];
    for (size_t row = 0; row < TILE_ROWS; row++)
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK_WORDS; i++)
            vectors[i * stride + row] = both[row * BLOCK_WORDS + i];
}

ALWAYS_INLINE void join_quads(uint32_t *restrict upper, uint32_t *restrict lower, const uint32_t *restrict vectors,
                              size_t stride)
{
    uint32_t both[2 * WARP_SIZE];
    for (size_t row = 0; row < TILE_ROWS; row++)
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK_WORDS; i++)
            both[row * BLOCK_WORDS + i] = vectors[i * stride + row];
    for (size_t lane = 0; lane < WARP_SIZE; lane++)
        upper[lane] = both[lane], lower[lane] = both[WARP_SIZE + lane];
}

ALWAYS_INLINE void read_a(const struct product *product, const union lanes *const *blocks, struct a_words *a)
{
    unsigned groups = product->row_groups;
    for (unsigned block = 0; block < product_stored_depth(product); block++, blocks += groups)
        split_quads(blocks[0]->b32, (groups > 1 ? blocks[1] : &no_rows)->b32, (uint32_t *)a->words[block], TILE_ROWS);
}

/* The operands are the data, the first byte and the thread. A pair of threads has the scales of two rows of A. */
static void read_scales(const struct product *product, const union lanes *const *operands, unsigned line_count,
                        double (*scales)[4])
{
    for (unsigned line = 0; line < line_count; line++) {
        unsigned quad = line % BLOCK_LINES * BLOCK_WORDS;
        unsigned thread = operands[2]->b32[quad] * (line_count / BLOCK_LINES) + line / BLOCK_LINES;
        uint32_t data = operands[0]->b32[quad + thread % BLOCK_WORDS];
        for (unsigned i = 0; i < product->scale_count; i++)
            scales[line][i] = decode_scale(product->scale_type, data >> 8 * ((operands[1]->b32[quad] + i) % 4));
    }
}

struct left_side {
    struct a_words words;
    struct elements elements;
    struct scales scales;
};

static void add_tile(const struct product *product, const struct left_side *a, const union lanes *const *blocks,
                     union sums *sums)
{
    if (product->element_bits == 1) {
        add_bit_counts(product, &a->words, blocks, sums);
        return;
    }
    struct elements b;
    decode_b(product, blocks, &b);
    if (ptx_types[product->a.type].class != PTX_CLASS_FLOAT)
        add_integers(product, &a->elements, &b, sums);
    else if (product->scale_count)
        add_scaled_floats(product, &a->elements, &b, &a->scales, sums);
    else
        add_floats(product, &a->elements, &b, sums);
}

CPU_VERSIONS(multiply, (const struct ir_call *call), (call))
{
    const struct product *product = call->detail;
    struct left_side a;
    struct fetched fetched;
    read_a(product, blocks_of_a(call, &fetched), &a.words);
    const union lanes *const *rest = operands_after_b(call);
    if (product->element_bits > 1)
        decode_a(product, &a.words, product->is_sparse ? *rest++ : NULL, &a.elements);
    if (product->scale_count) {
        read_scales(product, rest, TILE_ROWS, a.scales.rows);
        read_scales(product, rest + 3, TILE_COLUMNS, a.scales.columns);
    }

    union lanes unused;
    bool has_lower_rows = product->row_groups > 1;
    for (unsigned group = 0; group < product->column_groups; group++) {
        const union lanes *const *c = call->operands + 2 * product->row_groups * group;
        union lanes *const *d = call->results + 2 * product->row_groups * group;
        union sums sums;
        for (unsigned i = 0; i < 2; i++)
            split_quads(c[i]->b32, (has_lower_rows ? c[2 + i] : &no_rows)->b32, (uint32_t *)&sums + i * TILE_ROWS,
                        2 * TILE_ROWS);
        add_tile(product, &a, blocks_of_b(call, group, &fetched), &sums);
        for (unsigned i = 0; i < 2; i++)
            join_quads(d[i]->b32, (has_lower_rows ? d[2 + i] : &unused)->b32, (uint32_t *)&sums + i * TILE_ROWS,
                       2 * TILE_ROWS);
    }
}

void multiply_tiles(const struct ir_call *call)
{
    multiply_versions[cpu_level()](call);
}

void builtin_matrix_product(const struct ir_call *call)
{
    const struct product *product = call->detail;
    if (product->a.type == PTX_TYPE_F64)
        multiply_doubles(call);
    else if (!multiply_halves(call))
        multiply_tiles(call);
}
