/* What each PURE primitive computes. The interpreter, constant folding and lane analysis all come here. */
#pragma once
#include "ir/ir.h"

/* Computes all lanes. The result overlaps no operand; operands that the primitive lacks are ignored. */
typedef void ir_meaning(union lanes *restrict result, const union lanes *a, const union lanes *b, const union lanes *c);

/* In this CPU's widest vectors. NULL if the primitive has no form with these types. */
ir_meaning *ir_meaning_of(enum ir_operation operation, enum ir_type result, enum ir_type first_operand);

/* Both need the default floating-point environment, which is what a worker has. */
void ir_evaluate(ir_meaning *meaning, enum ir_rounding rounding, union lanes *result, const union lanes *a,
                 const union lanes *b, const union lanes *c);
uint64_t ir_evaluate_constant(const struct ir_instruction *instruction, const uint64_t *operands);

void lanes_fill(union lanes *lanes, enum ir_type type, uint64_t bits);

static inline uint64_t lanes_get(const union lanes *lanes, enum ir_type type, unsigned lane)
{
    return type == IR_B32 ? lanes->b32[lane] : type == IR_B64 ? lanes->b64[lane] : lanes->predicate >> lane & 1;
}

static inline void lanes_put(union lanes *lanes, enum ir_type type, unsigned lane, uint64_t bits)
{
    if (type == IR_B32)
        lanes->b32[lane] = bits;
    else if (type == IR_B64)
        lanes->b64[lane] = bits;
    else
        lanes->predicate = (lanes->predicate & ~(1U << lane)) | (uint32_t)(bits & 1) << lane;
}
