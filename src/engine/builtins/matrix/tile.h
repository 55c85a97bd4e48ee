/* The arithmetic of a tensor core, on 16 rows and 8 columns. */
#pragma once
#include "ir/lower/product.h"
#include "ir/routine.h"

enum { TILE_ROWS = MOST_ROW_GROUPS * BLOCK_LINES, TILE_COLUMNS = BLOCK_LINES };

/* A's words are turned so that a vector runs down a column. B's stay as they are in the registers. */
struct a_words {
    uint32_t words[MOST_DEPTH][BLOCK_WORDS][TILE_ROWS];
};

union sums {
    _Alignas(64) float floats[TILE_COLUMNS][TILE_ROWS];
    uint32_t words[TILE_COLUMNS][TILE_ROWS];
};

/* Elements are decoded in slices: those of one block that have the same position in their words.
 * Every format fits an f32. The exponent is that of the format, so a subnormal has the least one. */
enum { MOST_SLICES = MOST_DEPTH * 8, A_SLICE = BLOCK_WORDS * TILE_ROWS, B_SLICE = BLOCK_WORDS * TILE_COLUMNS };

struct elements {
    _Alignas(64) float values[MOST_SLICES * A_SLICE];
    int32_t exponents[MOST_SLICES * A_SLICE];
};

/* So far out that the sum of two exponents still tells. An absent element, as in a sparse A, is not even a zero. */
enum { EXPONENT_ABSENT = -2000, EXPONENT_OF_ZERO = -1000, EXPONENT_NOT_FINITE = 4000 };

/* With its largest exponent in this range, no term of a sum that matters overflows or underflows an f32. */
enum { LEAST_QUICK_EXPONENT = -90, GREATEST_QUICK_EXPONENT = 100 };

enum { HALF_LEAST_EXPONENT = -14 };

static inline unsigned elements_in_word(const struct product *product)
{
    return 32 / product->element_bits;
}

static inline unsigned a_index(const struct product *product, unsigned row, unsigned k)
{
    unsigned count = elements_in_word(product), word = k / count;
    return (word / BLOCK_WORDS * count + k % count) * A_SLICE + word % BLOCK_WORDS * TILE_ROWS + row;
}

static inline unsigned b_index(const struct product *product, unsigned column, unsigned k)
{
    unsigned count = elements_in_word(product), word = k / count;
    return (word / BLOCK_WORDS * count + k % count) * B_SLICE + column * BLOCK_WORDS + word % BLOCK_WORDS;
}

ALWAYS_INLINE uint32_t bits_of(float value)
{
    return BITS_AS(uint32_t, float, value);
}

ALWAYS_INLINE float float_of(uint32_t bits)
{
    return BITS_AS(float, uint32_t, bits);
}

ALWAYS_INLINE int32_t exponent_of(float value, int32_t least)
{
    int32_t magnitude = bits_of(value) & INT32_MAX, exponent = MAXIMUM((magnitude >> 23) - 127, least);
    return (magnitude ? exponent : EXPONENT_OF_ZERO) + (magnitude >= 0x7f800000 ? EXPONENT_NOT_FINITE : 0);
}

/* The two ways through MATRIX_PRODUCT. The first is quicker, and false if it leaves the product to the second. */
bool multiply_halves(const struct ir_call *call);
void multiply_tiles(const struct ir_call *call);

/* doubles.c. The second is the definition. */

void multiply_doubles(const struct ir_call *call);
void multiply_doubles_slowly(const struct ir_call *call);

/* decode.c */

/* `metadata` is read if the product is sparse. */
void decode_a(const struct product *product, const struct a_words *words, const union lanes *metadata,
              struct elements *a);
void decode_b(const struct product *product, const union lanes *const *blocks, struct elements *b);
double decode_scale(enum ptx_type type, uint8_t bits);

/* sums.c */

struct scales {
    double rows[TILE_ROWS][4], columns[TILE_COLUMNS][4];
};

void add_floats(const struct product *product, const struct elements *a, const struct elements *b, union sums *sums);
void add_scaled_floats(const struct product *product, const struct elements *a, const struct elements *b,
                       const struct scales *scales, union sums *sums);
void add_integers(const struct product *product, const struct elements *a, const struct elements *b, union sums *sums);
void add_bit_counts(const struct product *product, const struct a_words *a, const union lanes *const *b,
                    union sums *sums);
/* The definition of one sum of add_floats(), over one batch of slices. */
float add_batch_slowly(struct product_adder adder, const struct elements *a, const struct elements *b, unsigned row,
                       unsigned column, unsigned first_slice, unsigned end_slice, float sum);
