/* What the matrix instructions share. */
#pragma once
#include "ir/lower/lowering.h"
#include "ir/lower/product.h"

enum { MOST_SUMS = 2 * MOST_ROW_GROUPS * MOST_COLUMN_GROUPS };

/* A thread's registers of one matrix. */
struct fragment {
    unsigned count;
    ir_value values[MOST_SUMS];
};

/* matrix.c */

struct ptx_shape matrix_shape(const struct lowering *lowering);
/* Waits until the whole warp is here. */
void converge(struct lowering *lowering);
/* The value that another lane has. */
ir_value from_lane(struct lowering *lowering, ir_value value, ir_value lane);
/* A lane's line in a block, which is its quad, and its place in that. */
ir_value lane_line(struct lowering *lowering);
ir_value lane_in_line(struct lowering *lowering);
/* value * factor + addend */
ir_value scaled_sum(struct lowering *lowering, ir_value value, unsigned factor, ir_value addend);

struct fragment read_fragment(struct lowering *lowering, unsigned index);
void write_fragment(struct lowering *lowering, const struct fragment *fragment);
/* The same for C and D, with a pair of halves as two f32. */
struct fragment read_sums(struct lowering *lowering, unsigned index, enum ptx_type type);
void write_sums(struct lowering *lowering, const struct fragment *sums, enum ptx_type type);

/* mma.c */

/* From the instruction's modifiers, for the device. `adds_halves` if C and D both have them. */
struct product describe_product(const struct lowering *lowering, struct ptx_shape shape, enum ptx_type a,
                                enum ptx_type b, bool adds_halves);
/* Replaces the sums. `factors` are the operands that follow C. */
void multiply(struct lowering *lowering, const struct product *product, ir_value *sums, const struct fragment *factors);
void append_values(struct fragment *fragment, const ir_value *values, unsigned count);

/* mma_quad_pairs.c */

void lower_quad_pair_product(struct lowering *lowering);
