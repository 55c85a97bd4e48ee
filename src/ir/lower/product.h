/* The detail of the built-in MATRIX_PRODUCT: D = A * B + C for up to 16 rows, over a warp.
 *
 * A register of A or B holds a block of 8 lines (rows of A, columns of B), each 128 bits deep: lane 4 * line + i has
 * word i of that line. Two registers of C or D hold 8 rows of 8 columns: lane 4 * row + i has columns 2i and 2i + 1.
 * For doubles, all words have 64 bits.
 *
 * Operands, in order. The results are laid out like C.
 *   C         f32, s32 or f64, even where PTX has halves: [column_groups][row_groups][2]
 *   A         [depth, or half of it if sparse][row_groups], or a B64 descriptor
 *   B         [column_groups][depth], or a B64 descriptor
 *   metadata  if sparse
 *   scales    if scale_count: for A and then B, the data, the byte and the thread */
#pragma once
#include "ir/ir.h"
#include "ptx/vocabulary.h"

enum { BLOCK_LINES = 8, BLOCK_WORDS = 4, BLOCK_BITS = 32 * BLOCK_WORDS };
enum { MOST_ROW_GROUPS = 2, MOST_COLUMN_GROUPS = 32, MOST_DEPTH = 4, WARPS_IN_GROUP = 4 };

struct product_factor {
    enum ptx_type type;
    bool in_shared_memory, is_transposed, is_negated;
};

/* How a tensor core adds floats. It aligns a batch of products and the sum so far to the largest exponent among them,
 * cuts each toward zero, adds them exactly, and cuts the total to f32 or rounds it to the nearest half. */
struct product_adder {
    uint8_t batch_depth;   /* In blocks of B. */
    uint8_t fraction_bits; /* That survive the alignment. */
    bool gives_half;
};

enum word_part { WHOLE_WORDS, LOW_HALVES, HIGH_HALVES };

struct product {
    struct product_factor a, b;
    uint8_t element_bits; /* With padding. */
    uint8_t row_groups, column_groups, depth;
    struct product_adder adder;
    enum ir_rounding rounding; /* Of doubles. */
    /* Unless WHOLE_WORDS: only these of A's elements take part, and all elements are first widened to halves. */
    enum word_part part;
    bool saturates, is_xor;
    bool is_sparse;
    uint8_t selector;
    uint8_t scale_count;
    enum ptx_type scale_type;
};

static inline unsigned product_sum_count(const struct product *product)
{
    return 2U * product->row_groups * product->column_groups;
}

static inline unsigned product_stored_depth(const struct product *product)
{
    return product->depth >> product->is_sparse;
}
