/* The IR: one kernel, with all that it calls, as a graph of blocks of primitives (operations.def).
 *
 * An instruction is also its value, which is immutable and usable wherever the instruction dominates. What changes
 * lives in variables, through GET and SET, so there are no phi nodes. */
#pragma once
#include "base/arena.h"
#include "base/map.h"
#include "ir/routine.h"

struct ptx_instruction;

enum ir_type { IR_VOID, IR_PREDICATE, IR_B32, IR_B64 };
enum ir_rounding { IR_NEAREST, IR_TOWARD_ZERO, IR_DOWN, IR_UP };

enum ir_operation {
#define OPERATION(name, operands, traits) IR_##name,
#include "ir/operations.def"
#undef OPERATION
    IR_OPERATION_COUNT
};

enum ir_trait {
    IR_LEAF = 1 << 0, /* Has no operand, and one value for the life of a thread. */
    IR_PURE = 1 << 1, /* A function of its operands, lane by lane. */
    IR_COMMUTES = 1 << 2,
    IR_COMPARES = 1 << 3, /* Gives a predicate. */
    IR_CONVERTS = 1 << 4, /* Its operand's type may differ from its own. */
    IR_ARITHMETIC = 1 << 5,
    IR_ROUNDS = 1 << 6,          /* Reads `rounding`. */
    IR_IGNORES_PAYLOAD = 1 << 7, /* Treats every NaN alike. */
    IR_ACCESSES = 1 << 8,
    IR_EFFECT = 1 << 9, /* Must run exactly once, used or not. */
    IR_WAITS = 1 << 10,
    IR_ENDS = 1 << 11,
};

/* B32, except where noted. The three of each kind are x, y and z. What follows from these is left to lowering. */
enum ir_special {
    IR_THREAD_X,
    IR_THREAD_Y,
    IR_THREAD_Z,
    IR_BLOCK_X,
    IR_BLOCK_Y,
    IR_BLOCK_Z,
    IR_BLOCK_SIZE_X,
    IR_BLOCK_SIZE_Y,
    IR_BLOCK_SIZE_Z,
    IR_GRID_SIZE_X,
    IR_GRID_SIZE_Y,
    IR_GRID_SIZE_Z,
    IR_CLUSTER_SIZE_X,
    IR_CLUSTER_SIZE_Y,
    IR_CLUSTER_SIZE_Z,
    IR_LANE,
    IR_WARP,
    IR_EXPLICIT_CLUSTER,
    IR_MULTIPROCESSOR,
    IR_MULTIPROCESSOR_COUNT,
    IR_DYNAMIC_SHARED_SIZE,
    IR_SHARED_ORIGIN,  /* The block's rank in its cluster << IR_SHARED_RANK_SHIFT; part of every shared address. */
    IR_STACK_SIZE,     /* The end of a thread's local addresses. */
    IR_GRID_ID,        /* B64 */
    IR_CONSTANT_BANK,  /* B64: the address of the module's constants. */
    IR_CODE_BASE,      /* B64: a function's address is this plus IR_FUNCTION_SPACING times its symbol's index. */
    IR_GRID_WORKSPACE, /* B64: where a cooperative grid keeps its barrier, or 0. */
    IR_SPECIAL_COUNT
};

enum { IR_SHARED_RANK_SHIFT = 24, IR_FUNCTION_SPACING = 16, IR_MAXIMUM_ELEMENTS = 8, IR_SINGLE_NAN = 0x7fffffff };
enum { IR_STACK_ALIGNMENT = 16 };

/* A generic address inside one of these windows of 4 GiB is that space's address plus the window's. */
#define IR_SHARED_WINDOW UINT64_C(0x800100000000)
#define IR_LOCAL_WINDOW UINT64_C(0x800200000000)
#define IR_PARAMETER_WINDOW UINT64_C(0x800300000000)

/* The space that a generic address lies in. */
static inline enum ir_space ir_window_of(uint64_t address)
{
    switch (address >> 32 << 32) {
    case IR_SHARED_WINDOW: return IR_CLUSTER_SHARED;
    case IR_LOCAL_WINDOW: return IR_LOCAL;
    case IR_PARAMETER_WINDOW: return IR_PARAMETERS;
    default: return IR_GLOBAL;
    }
}

enum ir_order { IR_WEAK, IR_RELAXED, IR_ACQUIRE, IR_RELEASE, IR_ACQUIRE_RELEASE };
enum ir_scope { IR_SCOPE_BLOCK, IR_SCOPE_CLUSTER, IR_SCOPE_DEVICE, IR_SCOPE_SYSTEM };

enum ir_atomic {
    IR_ATOMIC_ADD,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_MINIMUM_SIGNED,
    IR_ATOMIC_MINIMUM_UNSIGNED,
    IR_ATOMIC_MAXIMUM_SIGNED,
    IR_ATOMIC_MAXIMUM_UNSIGNED,
    IR_ATOMIC_INCREMENT,
    IR_ATOMIC_DECREMENT,
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_EXCHANGE,
    IR_ATOMIC_FLOAT_ADD, /* In f32 it flushes subnormals in global memory, and keeps them in shared. */
};

/* The address, with `offset`, must be a multiple of size * count. */
struct ir_access {
    enum ir_space space;
    uint8_t size;  /* Of an element: 1, 2, 4 or 8 bytes. Only 8 makes it a B64. */
    uint8_t count; /* Of elements. An ATOMIC has one. */
    int32_t offset;
    enum ir_order order; /* Volatile and uncached accesses are IR_RELAXED. All but IR_WEAK are indivisible. */
    enum ir_scope scope;
    enum ir_atomic atomic;
};

enum ir_polling { IR_POLLS_NOTHING, IR_POLLS_CLUSTER, IR_POLLS_ANYONE };

struct ir_variable {
    uint32_t index;
    enum ir_type type;
    /* Carries an argument or a result: set just before a CALL or RETURN, and read just after. Every other variable
     * keeps its value across a CALL, recursive or not. */
    bool is_transfer;
    /* A tool's, which must not make frames larger than they are without it. It is 0 after a CALL. */
    bool is_unsaved;
};

typedef struct ir_instruction *ir_value;

struct ir_instruction {
    enum ir_operation operation;
    enum ir_type type;
    enum ir_rounding rounding;
    uint32_t index;
    uint32_t operand_count;
    ir_value *operands;
    union {
        uint64_t constant;
        enum ir_special special;
        struct ir_variable *variable;
        struct ir_access access;
        enum ir_operation combine;
        struct ir_routine routine;
        enum ir_fault fault;
        enum ir_polling polling;
    };
    struct ir_block *block; /* NULL for a CONSTANT, which stands in no block. */
    const struct ptx_instruction *origin;
    ir_value replacement; /* Set by a pass; see ir_apply_replacements(). */
};

struct ir_block {
    uint32_t index;
    LIST(ir_value) instructions; /* The last one ENDS it. */
    LIST(struct ir_block *) targets, sources;
};

/* Where the primitives of a PTX instruction begin. An inlined function's have several such places. */
struct ir_start {
    const struct ptx_instruction *instruction;
    struct ir_block *block;
    ir_value previous;    /* NULL at the head of the block. */
    ir_value guard;       /* NULL if it has none. */
    uint32_t first_value; /* The index of the next value that was made. */
    uint32_t caller;      /* The number of the start of the call that its function is inlined at, or IR_NO_START. */
};

enum { IR_NO_START = INT32_MAX };

struct ir_program {
    struct arena *arena;
    /* Holds the instructions and the passes' tables. Most are garbage in the end, so ir_optimize() moves the rest to
     * `arena`, and no ir_value from before it stays valid. */
    struct arena *draft;
    const char *name;
    const struct ptx_module *module;
    const struct ptx_function *kernel;
    LIST(struct ir_start) starts; /* For probes. Optimizing outdates them. */
    struct observer *observer;    /* Of the tool whose probes keep state (events/observer.h), or NULL. */
    const char *refusal;          /* Why a pass abandoned the job. */
    struct ir_block *entry;
    LIST(struct ir_block *) blocks;
    LIST(struct ir_variable *) variables;
    uint32_t value_count;
    struct map constants;
    /* B32, growing upward, a multiple of 16. A CALL saves what it must there, and faults past IR_STACK_SIZE.
     * Lowering sets it at the entry, and moves it for frames and `alloca`. */
    struct ir_variable *stack_pointer;
    uint32_t frame_size;    /* The local memory that the kernel needs if nothing recurs and nothing calls `alloca`. */
    uint32_t call_depth;    /* The longest chain of CALLs, recursion not counted. */
    bool has_dynamic_stack; /* It may need more than that. */
    uint32_t parameter_size;
    uint32_t shared_size; /* Where dynamic shared memory begins. */
};

enum { IR_ANY = -1 };

/* What a kernel may not pass. docs/limits.md lists these. */
enum { IR_LIMIT_VALUES = 16000000, IR_LIMIT_LIVE = 32000000 };

struct ir_operation_row {
    const char *name;
    int operand_count; /* Or IR_ANY. */
    unsigned traits;
};
extern const struct ir_operation_row ir_operations[IR_OPERATION_COUNT];

static inline bool ir_is(const struct ir_instruction *instruction, unsigned traits)
{
    return ir_operations[instruction->operation].traits & traits;
}

/* An effect, or a load that is volatile or orders others. */
static inline bool ir_must_run(const struct ir_instruction *instruction)
{
    return ir_is(instruction, IR_EFFECT) || (instruction->operation == IR_LOAD && instruction->access.order != IR_WEAK);
}

static inline ir_value ir_terminator(const struct ir_block *block)
{
    return block->instructions.items[block->instructions.count - 1];
}

static inline unsigned ir_bits(enum ir_type type)
{
    return type == IR_B64 ? 64 : type == IR_B32 ? 32 : 1;
}

static inline uint64_t ir_all_ones(enum ir_type type)
{
    return UINT64_MAX >> (64 - ir_bits(type));
}

static inline bool ir_is_float(enum ir_operation operation)
{
    return operation >= IR_FLOAT_ADD && operation < IR_LOAD;
}

static inline bool ir_is_barrier(const struct ir_instruction *instruction)
{
    return instruction->operation >= IR_BARRIER && ir_is(instruction, IR_WAITS);
}
_Static_assert(IR_TRUNCATE + 1 == IR_FLOAT_ADD && IR_REDUCE + 1 == IR_BARRIER,
               "operations.def keeps each family together");

static inline bool ir_extends(const struct ir_instruction *instruction)
{
    return instruction->operation == IR_EXTEND_SIGNED || instruction->operation == IR_EXTEND_UNSIGNED;
}

static inline bool ir_flushes_single(const struct ir_instruction *instruction)
{
    return instruction->type == IR_B32 &&
           (instruction->operation == IR_FLOAT_FLUSH || instruction->operation == IR_FLOAT_FLUSH_RESULT);
}

static inline bool ir_shifts(enum ir_operation operation)
{
    return operation == IR_SHIFT_LEFT || operation == IR_SHIFT_RIGHT_SIGNED || operation == IR_SHIFT_RIGHT_UNSIGNED;
}

static inline enum ir_type ir_element_type(const struct ir_access *access)
{
    return access->size == 8 ? IR_B64 : IR_B32;
}

static inline enum ir_type ir_address_type(enum ir_space space)
{
    return space < IR_SHARED ? IR_B64 : IR_B32;
}

static inline uint32_t ir_result_count(const struct ir_instruction *instruction)
{
    if (instruction->operation == IR_LOAD)
        return instruction->access.count;
    return instruction->operation == IR_ROUTINE ? instruction->routine.result_count : 0;
}

/* Declares `operand` as a pointer to each operand in turn. */
#define FOR_EACH_OPERAND(operand, instruction)        \
    for (ir_value *operand = (instruction)->operands; \
         operand && operand < (instruction)->operands + (instruction)->operand_count; operand++)
