#include <float.h>
#include <math.h>

#include "base/cpu.h"
#include "engine/builtins/matrix/tile.h"

enum { GPU_NAN = 0x7fffffff, FLOAT_FRACTION_BITS = 23, DOUBLE_FRACTION_BITS = 52, HALF_FRACTION_BITS = 10 };

/* Terms are never aligned to a smaller exponent. */
enum { LEAST_ALIGNMENT = -133 };

/* This many slices of aligned products fit an int32_t. */
enum { SLICES_IN_INTEGER = 4 };

/* Over one slice, gives the indices of a sum and of its two factors. Unrolled but for the rows, which become a vector.
 */
// clang-format off
#define FOR_EACH_PRODUCT(sum, from_a, from_b)                                                           \
    for (size_t column_ = 0; column_ < TILE_COLUMNS; column_++)                                         \
        for (size_t row_ = 0; row_ < TILE_ROWS; row_++)                                                 \
            _Pragma("GCC unroll 4")                                                                     \
            for (size_t k_ = 0, sum = column_ * TILE_ROWS + row_, from_a = row_, from_b = column_ * BLOCK_WORDS; \
                 k_ < BLOCK_WORDS; k_++, from_a += TILE_ROWS, from_b++)
// clang-format on

ALWAYS_INLINE uint64_t bits_of_double(double value)
{
    return BITS_AS(uint64_t, double, value);
}

ALWAYS_INLINE double double_of(uint64_t bits)
{
    return BITS_AS(double, uint64_t, bits);
}

ALWAYS_INLINE int32_t least_exponent_of_sum(struct product_adder adder)
{
    return adder.gives_half ? HALF_LEAST_EXPONENT : -126;
}

ALWAYS_INLINE double cut(double value, unsigned fraction_bits)
{
    return double_of(bits_of_double(value) & UINT64_MAX << (DOUBLE_FRACTION_BITS - fraction_bits));
}

/* Adding a number whose last place is the half's does the rounding. A zero comes out positive, as on the GPU. */
ALWAYS_INLINE float round_to_half(double value)
{
    int64_t power = bits_of_double(cut(fabs(value), 0)), least = bits_of_double(0x1p-14);
    double large =
        double_of(MAXIMUM(power, least)) * (1.5 * (UINT64_C(1) << (DOUBLE_FRACTION_BITS - HALF_FRACTION_BITS)));
    uint32_t bits = bits_of((float)(value + large - large));
    return float_of((bits & INT32_MAX) > bits_of(65504) ? (bits & INT32_MIN) | bits_of(INFINITY) : bits);
}

static float finish(struct product_adder adder, double total)
{
    if (isnan(total))
        return float_of(GPU_NAN);
    if (fabs(total) >= 0x1p128)
        return total < 0 ? -INFINITY : INFINITY;
    if (adder.gives_half)
        return round_to_half(total);
    unsigned kept = MINIMUM(adder.fraction_bits, FLOAT_FRACTION_BITS);
    if (fabs(total) >= FLT_MIN)
        return (float)cut(total, kept);
    return (float)ldexp(trunc(ldexp(total, 126 + kept)), -126 - (int)kept) + 0.0F;
}

float add_batch_slowly(struct product_adder adder, const struct elements *a, const struct elements *b, unsigned row,
                       unsigned column, unsigned first_slice, unsigned end_slice, float sum)
{
    double terms[MOST_SLICES * BLOCK_WORDS + 1];
    terms[0] = sum;
    unsigned count = 1;
    int32_t top = exponent_of(sum, least_exponent_of_sum(adder));
    for (unsigned i = first_slice * BLOCK_WORDS; i < end_slice * BLOCK_WORDS; i++) {
        unsigned left = i * TILE_ROWS + row, right = i / BLOCK_WORDS * B_SLICE + column * BLOCK_WORDS + i % BLOCK_WORDS;
        if (a->exponents[left] == EXPONENT_ABSENT)
            continue;
        terms[count++] = (double)a->values[left] * b->values[right];
        top = MAXIMUM(top, a->exponents[left] + b->exponents[right]);
    }
    /* The upper bound matters only where a term is not finite. */
    double unit = ldexp(1, MINIMUM(MAXIMUM(top, LEAST_ALIGNMENT), 2 * FLT_MAX_EXP) - adder.fraction_bits), total = 0;
    for (unsigned i = 0; i < count; i++)
        total += trunc(terms[i] / unit);
    return finish(adder, total * unit);
}

struct batch {
    struct product_adder adder;
    const struct elements *a, *b;
    size_t first_slice, end_slice;
};

enum { TILE_SIZE = TILE_COLUMNS * TILE_ROWS };

/* The exponent to which each sum is aligned. False if one is out of the quick range. */
ALWAYS_INLINE bool find_exponents(struct batch batch, const float *restrict sums, int32_t *restrict top)
{
    int32_t least = least_exponent_of_sum(batch.adder), is_out_of_range = 0;
    for (size_t i = 0; i < TILE_SIZE; i++)
        top[i] = exponent_of(sums[i], least);
    for (size_t slice = batch.first_slice; slice < batch.end_slice; slice++) {
        const int32_t *left = batch.a->exponents + slice * A_SLICE, *right = batch.b->exponents + slice * B_SLICE;
        FOR_EACH_PRODUCT (sum, from_a, from_b)
            top[sum] = MAXIMUM(top[sum], left[from_a] + right[from_b]);
    }
    for (size_t i = 0; i < TILE_SIZE; i++) {
        int32_t bounded = MINIMUM(MAXIMUM(top[i], LEAST_QUICK_EXPONENT), GREATEST_QUICK_EXPONENT);
        is_out_of_range |= (bounded != top[i]) & (top[i] > EXPONENT_OF_ZERO / 2);
        top[i] = bounded;
    }
    return !is_out_of_range;
}

ALWAYS_INLINE float power_of_two(int32_t exponent)
{
    return float_of((127 + exponent) << FLOAT_FRACTION_BITS);
}

/* Converting a scaled term to an integer is what cuts it. */
ALWAYS_INLINE void add_aligned(struct batch batch, const int32_t *restrict top, float *restrict sums)
{
    _Alignas(64) float scale[TILE_SIZE];
    _Alignas(64) double total[TILE_SIZE];
    for (size_t i = 0; i < TILE_SIZE; i++) {
        scale[i] = power_of_two(batch.adder.fraction_bits - top[i]);
        total[i] = (int32_t)(sums[i] * scale[i]);
    }
    for (size_t slice = batch.first_slice; slice < batch.end_slice;) {
        _Alignas(64) int32_t part[TILE_SIZE];
        for (size_t i = 0; i < TILE_SIZE; i++)
            part[i] = 0;
        for (size_t end = MINIMUM(slice + SLICES_IN_INTEGER, batch.end_slice); slice < end; slice++) {
            const float *left = batch.a->values + slice * A_SLICE, *right = batch.b->values + slice * B_SLICE;
            FOR_EACH_PRODUCT (sum, from_a, from_b)
                part[sum] += (int32_t)(left[from_a] * right[from_b] * scale[sum]);
        }
        for (size_t i = 0; i < TILE_SIZE; i++)
            total[i] += part[i];
    }
    unsigned kept = MINIMUM(batch.adder.fraction_bits, FLOAT_FRACTION_BITS);
    if (batch.adder.gives_half)
        for (size_t i = 0; i < TILE_SIZE; i++)
            sums[i] = round_to_half(total[i] * power_of_two(top[i] - batch.adder.fraction_bits));
    else
        for (size_t i = 0; i < TILE_SIZE; i++)
            sums[i] = (float)cut(total[i], kept) * power_of_two(top[i] - batch.adder.fraction_bits);
}

CPU_VERSIONS(add_batch, (struct batch batch, union sums *sums), (batch, sums))
{
    _Alignas(64) int32_t top[TILE_SIZE];
    if (LIKELY(find_exponents(batch, (float *)sums, top))) {
        add_aligned(batch, top, (float *)sums);
        return;
    }
    for (unsigned column = 0; column < TILE_COLUMNS; column++)
        for (unsigned row = 0; row < TILE_ROWS; row++)
            sums->floats[column][row] = add_batch_slowly(batch.adder, batch.a, batch.b, row, column, batch.first_slice,
                                                         batch.end_slice, sums->floats[column][row]);
}

void add_floats(const struct product *product, const struct elements *a, const struct elements *b, union sums *sums)
{
    unsigned slices = product->depth * elements_in_word(product);
    unsigned batch = product->adder.batch_depth * elements_in_word(product);
    for (unsigned first = 0; first < slices; first += batch)
        add_batch_versions[cpu_level()]((struct batch){product->adder, a, b, first, MINIMUM(first + batch, slices)},
                                        sums);
}

/* The ISA promises single precision, and the sums here are nearly exact until the last cut. */
void add_scaled_floats(const struct product *product, const struct elements *a, const struct elements *b,
                       const struct scales *scales, union sums *sums)
{
    unsigned length = product->depth * BLOCK_WORDS * elements_in_word(product);
    double totals[TILE_COLUMNS][TILE_ROWS] = {{0}};
    for (unsigned k = 0; k < length; k++) {
        unsigned chunk = k * product->scale_count / length, left = a_index(product, 0, k);
        for (unsigned column = 0; column < TILE_COLUMNS; column++) {
            double right = b->values[b_index(product, column, k)] * scales->columns[column][chunk];
            for (unsigned row = 0; row < TILE_ROWS; row++)
                if (a->exponents[left + row] != EXPONENT_ABSENT)
                    totals[column][row] += a->values[left + row] * scales->rows[row][chunk] * right;
        }
    }
    for (unsigned column = 0; column < TILE_COLUMNS; column++)
        for (unsigned row = 0; row < TILE_ROWS; row++)
            sums->floats[column][row] = finish(product->adder, totals[column][row] + sums->floats[column][row]);
}

/* The products of a row and a column stay below 2^24, so floats add them exactly. */
CPU_VERSIONS(add_small_integers,
             (const struct product *product, const struct elements *a, const struct elements *b, union sums *sums),
             (product, a, b, sums))
{
    size_t slices = product->depth * elements_in_word(product);
    _Alignas(64) float total[TILE_SIZE] = {0};
    for (size_t slice = 0; slice < slices; slice++) {
        const float *left = a->values + slice * A_SLICE, *right = b->values + slice * B_SLICE;
        FOR_EACH_PRODUCT (sum, from_a, from_b)
            total[sum] += left[from_a] * right[from_b];
    }
    uint32_t *sum = (uint32_t *)sums, saturates = -(uint32_t)product->saturates;
    for (size_t i = 0; i < TILE_SIZE; i++) {
        uint32_t addend = (int32_t)total[i], wrapped = sum[i] + addend;
        uint32_t overflows = (int32_t)((wrapped ^ sum[i]) & (wrapped ^ addend)) >> 31 & saturates;
        sum[i] = (wrapped & ~overflows) | ((INT32_MAX + (addend >> 31)) & overflows);
    }
}

void add_integers(const struct product *product, const struct elements *a, const struct elements *b, union sums *sums)
{
    add_small_integers_versions[cpu_level()](product, a, b, sums);
}

void add_bit_counts(const struct product *product, const struct a_words *a, const union lanes *const *b,
                    union sums *sums)
{
    for (unsigned block = 0; block < product->depth; block++) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            const uint32_t *left = a->words[block][lane % BLOCK_WORDS], right = b[block]->b32[lane];
            for (unsigned row = 0; row < TILE_ROWS; row++)
                sums->words[lane / BLOCK_WORDS][row] +=
                    __builtin_popcount(product->is_xor ? left[row] ^ right : left[row] & right);
        }
    }
}
