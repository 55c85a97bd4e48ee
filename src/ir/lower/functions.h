/* Functions, their frames and their parameters.
 *
 * A function is either inlined, by lowering its body again at each call, or lowered once and reached by CALL. The
 * kernel and each function of the second kind own a stretch of local memory, which the functions inlined into them
 * share. */
#pragma once
#include "ir/lower/lowering.h"

/* A parameter of at most this many bytes stays out of memory, unless its address is taken. */
enum { LARGEST_PARAMETER_IN_WORDS = 256 };

/* How a function uses one of its parameters or local variables. */
struct layout {
    uint64_t size;
    bool in_memory;
    uint32_t wide_words; /* A bit for each 8 bytes that are accessed as one. */
};

struct word {
    uint32_t offset, size;
    struct ir_variable *variable;
    /* Part of an argument that no instruction so far has written, and which reads as 0. Reading the variable would keep
     * it live from the function's entry, across every call. The ISA puts an argument's stores just before its call. */
    bool is_blank;
};

/* Where the bytes of a parameter or local variable are: in words, or at `offset` in the owner's local memory. */
struct storage {
    uint32_t size, offset;
    bool in_memory;
    LIST(struct word) words;
};

/* A multiplication keeps its factors, and each addition that fuses with it reads them in place of one term. */
struct fusion {
    struct ir_variable *factors[2];
    unsigned term;
    bool is_negated;
};

/* What is known of a function, whichever way it is called. */
struct procedure {
    const struct ptx_function *function;
    const struct ptx_body *body;
    struct layout *layouts; /* By variable. */
    uint32_t *jumps_to;     /* How many lead to each instruction, and to the end. */
    struct fusion *fusions; /* By instruction. */
    bool allocates;
    LIST(struct procedure *) callees; /* Once for each call that may reach them. */
    uint32_t call_count;
    bool is_visited, is_on_path, is_recursive, is_inlined;
    uint64_t size;  /* In instructions, with all that is inlined into it. */
    uint32_t depth; /* Of inlining beneath it. */

    /* The rest is for those that are not inlined. */
    struct ir_block *entry;    /* NULL until it is called. */
    struct storage *transfers; /* Results, then parameters. */
    struct ir_variable *base;  /* Of its local memory; NULL for the kernel, whose begins at 0. */
    uint32_t local_size, local_alignment;
    LIST(struct procedure *) called; /* The targets of its CALLs. */
    uint64_t stack_size;             /* With the deepest chain of those, recursion not counted. */
    uint32_t call_depth;             /* The length of the longest. */
};

/* One lowering of a function's body. */
struct frame {
    const struct procedure *procedure;
    struct procedure *owner;
    struct ir_variable **registers; /* Two places for each, filled on first use. */
    struct ir_block **labels;
    struct storage *variables;
    uint32_t local_end;
    struct ir_block *exit; /* Where `ret` goes. */
};

struct procedures {
    struct procedure **items;
    uint32_t count, capacity;
};

/* plan.c */

/* Decides what to inline. Gives the functions that the kernel reaches, callees first and the kernel last. */
struct procedures plan_calls(struct lowering *lowering);
/* Whether an indirect call may reach the function. */
bool fits_call(const struct ptx_function *function, const struct ptx_instruction *call);

/* fuse.c */

struct fusion *plan_fusions(struct lowering *lowering, const struct procedure *procedure);
/* NULL unless the instruction is part of an fma. */
const struct fusion *current_fusion(const struct lowering *lowering);

/* frame.c */

/* Its local memory follows that of `caller`, into which it is inlined, or is the first of its own. */
struct frame *new_frame(struct lowering *lowering, struct procedure *procedure, const struct frame *caller);
struct ir_variable *register_variable(struct lowering *lowering, struct frame *frame, uint32_t index, unsigned half);
struct ir_block *label_block(struct lowering *lowering, uint32_t index);
struct storage storage_in_words(struct lowering *lowering, struct layout layout);
/* Of an argument or a result of a call. */
struct storage operand_storage(struct lowering *lowering, const struct ptx_operand *operand);
ir_value storage_address(struct lowering *lowering, const struct storage *storage);
ir_value storage_load(struct lowering *lowering, const struct storage *storage, int64_t offset, uint32_t size);
void storage_store(struct lowering *lowering, const struct storage *storage, int64_t offset, uint32_t size,
                   ir_value value);
void storage_copy(struct lowering *lowering, const struct storage *to, const struct storage *from);

static inline bool is_kernel_parameter(const struct ptx_function *function, const struct ptx_symbol *symbol)
{
    return function->is_kernel && symbol->space == PTX_SPACE_PARAMETER && symbol->index < function->parameters.count;
}

/* lower.c */

bool only_computes(enum ptx_opcode opcode);

/* Appends the frame's instructions, and leaves the builder in its exit block. */
void lower_body(struct lowering *lowering, struct frame *frame);

/* calls.c */

/* Lowers the kernel, and then each function that a CALL reaches. */
void lower_procedures(struct lowering *lowering, struct procedures procedures);

/* device_runtime.c */

/* False if the runtime that kernels call has no such function. */
bool call_device_runtime(struct lowering *lowering, const struct ptx_symbol *callee);

/* externals.c */

/* A call of a function that no module defines. */
void call_external(struct lowering *lowering, const struct ptx_symbol *callee);
