#include <math.h>

#include "base/cpu.h"
#include "engine/builtins/matrix/tile.h"
#include "unit.h"

static struct elements a, b;

static struct product product_of(enum ptx_type type, struct product_adder adder)
{
    return (struct product){
        .a.type = type, .b.type = type, .element_bits = ptx_types[type].bits, .depth = 2, .adder = adder};
}

/* Every word of A and of B is random under the mask, and has the fixed bits. */
static void fill(const struct product *product, uint32_t mask, uint32_t fixed, uint64_t *seed)
{
    struct a_words words;
    union lanes blocks[2];
    for (size_t i = 0; i < sizeof words / sizeof(uint32_t); i++)
        ((uint32_t *)&words)[i] = (random_next(seed) & mask) | fixed;
    for (size_t i = 0; i < COUNT_OF(blocks) * WARP_SIZE; i++)
        blocks[i / WARP_SIZE].b32[i % WARP_SIZE] = (random_next(seed) & mask) | fixed;
    decode_a(product, &words, NULL, &a);
    decode_b(product, (const union lanes *[]){&blocks[0], &blocks[1]}, &b);
}

TEST(vectors_add_as_the_definition_does)
{
    static const struct {
        enum ptx_type type;
        uint32_t mask, fixed;
    } inputs[] = {
        {PTX_TYPE_F16, 0xbfffbfff, 0},           {PTX_TYPE_F16, 0x00030003, 0x3ffc3ffc},
        {PTX_TYPE_F16, 0x84018401, 0},           {PTX_TYPE_BF16, 0x87ff87ff, 0x38003800},
        {PTX_TYPE_BF16, 0x8fff8fff, 0x20002000}, {PTX_TYPE_TF32, 0x9fffffff, 0x40000000},
        {PTX_TYPE_E4M3, 0xbfbfbfbf, 0},          {PTX_TYPE_E4M3, 0, 0x3f3f3f3f},
    };
    static const struct product_adder adders[] = {{2, 25, false}, {1, 24, false}, {2, 13, false}, {2, 25, true}};
    uint64_t seed = 1;
    for (size_t round = 0; round < 10 * COUNT_OF(inputs) * COUNT_OF(adders); round++) {
        size_t input = round % COUNT_OF(inputs);
        struct product product = product_of(inputs[input].type, adders[round / COUNT_OF(inputs) % COUNT_OF(adders)]);
        fill(&product, inputs[input].mask, inputs[input].fixed, &seed);
        union sums sums, expected;
        unsigned count = elements_in_word(&product), batch = product.adder.batch_depth * count;
        for (unsigned column = 0; column < TILE_COLUMNS; column++) {
            for (unsigned row = 0; row < TILE_ROWS; row++) {
                float sum = row % 4 ? ldexpf((int8_t)random_next(&seed), (int)(random_next(&seed) % 24) - 16) : 0;
                sums.floats[column][row] = sum;
                for (unsigned first = 0; first < product.depth * count; first += batch)
                    sum = add_batch_slowly(product.adder, &a, &b, row, column, first, first + batch, sum);
                expected.floats[column][row] = sum;
            }
        }
        add_floats(&product, &a, &b, &sums);
        assert_memory_equal(&sums, &expected, sizeof sums);
    }
}

/* Each of the 16 products is 2^-24: Hopper's adder still sees them beside a 2, and Ampere's does not. */
TEST(small_products_are_cut_at_the_adders_width)
{
    for (uint8_t bits = 24; bits <= 25; bits++) {
        struct product product = product_of(PTX_TYPE_F16, (struct product_adder){2, bits, false});
        fill(&product, 0, 0x0c000c00, &(uint64_t){0});
        union sums sums = {.floats = {{2}}};
        add_floats(&product, &a, &b, &sums);
        assert_true(sums.floats[0][0] == (bits == 25 ? 2 + 0x1p-20F : 2));
    }
}

TEST(the_quick_product_of_halves_gives_the_same_bits_or_declines)
{
    static const struct {
        enum ptx_type type;
        uint32_t mask, fixed, sum_mask, sum_fixed;
        bool is_ordinary;
    } inputs[] = {
        {PTX_TYPE_F16, 0xbfffbfff, 0, 0x87ffe000, 0x38000000, true},
        {PTX_TYPE_F16, 0x8fff8fff, 0x30003000, 0x81ffffff, 0x40000000, true},
        {PTX_TYPE_F16, 0x9fff9fff, 0x40004000, 0, 0, false},
        {PTX_TYPE_F16, 0x84018401, 0, 0x80000000, 0, true},
        {PTX_TYPE_F16, 0x80008000, 0, 0x87ffe000, 0x30000000, true},
        {PTX_TYPE_BF16, 0x87ff87ff, 0x38003800, 0x87ffffff, 0x38000000, true},
        {PTX_TYPE_F16, 0x00030003, 0x3ffc3ffc, 0x007fffff, 0x3f800000, false},
        {PTX_TYPE_F16, 0xffffffff, 0, 0, 0, false},
        {PTX_TYPE_F16, 0x80008000, 0, 0x807fffff, 0, false},
        {PTX_TYPE_F16, 0xbfffbfff, 0, 0xffffffff, 0, false},
        {PTX_TYPE_BF16, 0x8fff8fff, 0x20002000, 0, 0, false},
        {PTX_TYPE_BF16, 0x9fff9fff, 0, 0, 0, false},
        {PTX_TYPE_BF16, 0x9fff9fff, 0x40004000, 0, 0, false},
    };
    static const struct product_adder adders[] = {{2, 25, false}, {1, 24, false}, {2, 25, true}, {1, 24, true}};
    enum { SUMS = 8, OPERANDS = SUMS + 8 };
    union lanes given[OPERANDS], quick[SUMS], general[SUMS], *results[SUMS];
    const union lanes *operands[OPERANDS];
    uint64_t seed = 1;
    for (size_t round = 0; round < 20 * COUNT_OF(inputs) * COUNT_OF(adders); round++) {
        __auto_type input = inputs[round % COUNT_OF(inputs)];
        struct product product = product_of(input.type, adders[round / COUNT_OF(inputs) % COUNT_OF(adders)]);
        product.row_groups = product.column_groups = 2;
        product.depth = 1 + (random_next(&seed) % 4 != 0);
        product.b.is_negated = random_next(&seed) % 2;
        for (size_t i = 0; i < OPERANDS; i++) {
            operands[i] = &given[i];
            FOR_ALL_LANES (lane)
                given[i].b32[lane] = i < SUMS ? (random_next(&seed) & input.sum_mask) | input.sum_fixed
                                              : (random_next(&seed) & input.mask) | input.fixed;
        }
        struct ir_call call = {.detail = &product, .active = ALL_LANES, .operands = operands, .results = results};
        for (size_t i = 0; i < SUMS; i++)
            results[i] = &general[i];
        multiply_tiles(&call);
        for (size_t i = 0; i < SUMS; i++)
            results[i] = &quick[i];
        bool accepted = multiply_halves(&call);
        assert_true(accepted || !input.is_ordinary || cpu_level() < CPU_AVX2);
        for (size_t i = 0; accepted && i < SUMS; i++)
            assert_memory_equal(quick[i].b32, general[i].b32, sizeof quick[i].b32);
    }
}

TEST(the_quick_product_of_doubles_gives_the_bits_of_the_definition)
{
    static const uint64_t masks[] = {0x80ffffffffffffff, 0xc010000000000000, UINT64_MAX};
    enum { SUMS = 2 * MOST_ROW_GROUPS, OPERANDS = SUMS + (MOST_ROW_GROUPS + 1) * MOST_DEPTH };
    union lanes given[OPERANDS], sums[2][SUMS], *results[2][SUMS];
    const union lanes *operands[OPERANDS];
    uint64_t seed = 1;
    for (size_t round = 0; round < 50 * COUNT_OF(masks); round++) {
        struct product product = {.row_groups = 1 + random_next(&seed) % MOST_ROW_GROUPS,
                                  .column_groups = 1,
                                  .depth = 1 << random_next(&seed) % 3};
        for (size_t i = 0; i < OPERANDS; i++) {
            operands[i] = &given[i];
            results[i / SUMS % 2][i % SUMS] = &sums[i / SUMS % 2][i % SUMS];
            FOR_ALL_LANES (lane) {
                uint64_t bits = (uint64_t)random_next(&seed) << 32 ^ random_next(&seed);
                given[i].b64[lane] = (bits & masks[round % COUNT_OF(masks)]) | 0x3f00000000000000;
            }
        }
        multiply_doubles(&(struct ir_call){.detail = &product, .operands = operands, .results = results[0]});
        multiply_doubles_slowly(&(struct ir_call){.detail = &product, .operands = operands, .results = results[1]});
        assert_memory_equal(sums[0], sums[1], product_sum_count(&product) * sizeof(union lanes));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vectors_add_as_the_definition_does),
        cmocka_unit_test(small_products_are_cut_at_the_adders_width),
        cmocka_unit_test(the_quick_product_of_halves_gives_the_same_bits_or_declines),
        cmocka_unit_test(the_quick_product_of_doubles_gives_the_bits_of_the_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
