/* Appending to the IR. Constant operands are folded and plain identities dropped, so a result may be an older value. */
#pragma once
#include "ir/ir.h"

struct ir_builder {
    struct ir_program *program;
    struct ir_block *block;
    const struct ptx_instruction *origin;
};

/* With its entry block and its stack pointer. */
struct ir_program *ir_new_program(struct arena *arena, const char *name);
struct ir_block *ir_new_block(struct ir_program *program);
struct ir_variable *ir_new_variable(struct ir_program *program, enum ir_type type);

/* Appends an instruction as it is. The caller fills in the fields that the operation reads. */
ir_value ir_append(struct ir_builder *builder, enum ir_operation operation, enum ir_type type, uint32_t count,
                   const ir_value *operands);

ir_value ir_constant(struct ir_builder *builder, enum ir_type type, uint64_t bits);
ir_value ir_special(struct ir_builder *builder, enum ir_special special);
/* A SYMBOL or a PARAMETER. */
ir_value ir_leaf(struct ir_builder *builder, enum ir_operation operation, enum ir_type type, uint64_t number);
ir_value ir_get(struct ir_builder *builder, struct ir_variable *variable);
void ir_set(struct ir_builder *builder, struct ir_variable *variable, ir_value value);

/* Any PURE operation. The others below are shorthands that round to nearest and work out the type. */
ir_value ir_compute(struct ir_builder *builder, enum ir_operation operation, enum ir_type type,
                    enum ir_rounding rounding, const ir_value *operands);
ir_value ir_unary(struct ir_builder *builder, enum ir_operation operation, ir_value a);
ir_value ir_binary(struct ir_builder *builder, enum ir_operation operation, ir_value a, ir_value b);
ir_value ir_ternary(struct ir_builder *builder, enum ir_operation operation, ir_value a, ir_value b, ir_value c);
/* A binary operation whose second operand is these bits. */
ir_value ir_with(struct ir_builder *builder, enum ir_operation operation, ir_value a, uint64_t bits);
ir_value ir_convert(struct ir_builder *builder, enum ir_operation operation, enum ir_type type, ir_value a);
ir_value ir_not(struct ir_builder *builder, ir_value a);

void ir_load(struct ir_builder *builder, struct ir_access access, ir_value address, ir_value *elements);
void ir_store(struct ir_builder *builder, struct ir_access access, ir_value address, const ir_value *elements);
/* `replacement` is NULL except for IR_ATOMIC_COMPARE_EXCHANGE, where `operand` is the expected value. */
ir_value ir_atomic(struct ir_builder *builder, struct ir_access access, ir_value address, ir_value operand,
                   ir_value replacement);
/* `types` and `results` have routine.result_count items. */
void ir_routine(struct ir_builder *builder, struct ir_routine routine, uint32_t count, const ir_value *operands,
                const enum ir_type *types, ir_value *results);

/* Ends the block with any terminator. `operand` is NULL if it takes none. */
ir_value ir_end(struct ir_builder *builder, enum ir_operation operation, ir_value operand, uint32_t count,
                struct ir_block *const *targets);
void ir_jump(struct ir_builder *builder, struct ir_block *target);
void ir_branch(struct ir_builder *builder, ir_value predicate, struct ir_block *taken, struct ir_block *otherwise);
/* Faults where the predicate holds, and goes on in a new block. */
void ir_fault_if(struct ir_builder *builder, ir_value predicate, enum ir_fault fault, ir_value address);
