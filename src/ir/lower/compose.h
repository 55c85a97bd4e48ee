/* Small compositions of primitives. They know nothing of PTX, and take the width from their operands. */
#pragma once
#include "ir/build.h"

ir_value constant32(struct ir_builder *builder, uint32_t bits);
/* Constants of the type of `model`. */
ir_value constant_like(struct ir_builder *builder, ir_value model, uint64_t bits);
ir_value float_like(struct ir_builder *builder, ir_value model, double number);

ir_value choose(struct ir_builder *builder, ir_value predicate, ir_value if_true, ir_value if_false);
ir_value is_nonzero(struct ir_builder *builder, ir_value value);
ir_value is_negative(struct ir_builder *builder, ir_value value);
/* B32: `bits` where the predicate holds, and 0 elsewhere. */
ir_value bits_if(struct ir_builder *builder, ir_value predicate, uint32_t bits);
ir_value negate(struct ir_builder *builder, ir_value value);
ir_value absolute_difference(struct ir_builder *builder, ir_value a, ir_value b, bool is_signed);

/* Extends or truncates to B32 or B64. */
ir_value resize(struct ir_builder *builder, ir_value value, enum ir_type type, bool is_signed);
ir_value high_word(struct ir_builder *builder, ir_value value);
ir_value join_words(struct ir_builder *builder, ir_value high, ir_value low);
/* `width` bits from bit `position`, extended to the value's type. */
ir_value field(struct ir_builder *builder, ir_value value, unsigned position, unsigned width, bool is_signed);
/* `whole` with the low `width` bits of `part` at `position`, where it has zeros. A NULL `whole` is all zeros. */
ir_value deposit(struct ir_builder *builder, ir_value whole, ir_value part, unsigned position, unsigned width);
/* The bits of `a` where the mask has ones, and of `b` elsewhere. */
ir_value merge_bits(struct ir_builder *builder, ir_value mask, ir_value a, ir_value b);
/* Clamps a signed value to the range of a narrower integer. */
ir_value clamp_to_width(struct ir_builder *builder, ir_value value, unsigned width, bool to_signed);

ir_value is_nan(struct ir_builder *builder, ir_value value);
/* These two only move bits, so a NaN keeps its payload. */
ir_value magnitude_of(struct ir_builder *builder, ir_value value);
ir_value sign_of(struct ir_builder *builder, ir_value value);

static inline enum ir_operation extreme_operation(bool largest, bool is_signed)
{
    if (largest)
        return is_signed ? IR_MAXIMUM_SIGNED : IR_MAXIMUM_UNSIGNED;
    return is_signed ? IR_MINIMUM_SIGNED : IR_MINIMUM_UNSIGNED;
}

static inline uint64_t low_bits(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}
