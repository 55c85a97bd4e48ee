/* PTX after parsing, checking and linking. Names are resolved and scopes are gone. Everything here is immutable. */
#pragma once
#include "base/arena.h"
#include "base/text.h"
#include "ptx/vocabulary.h" /* enum ptx_opcode, ptx_modifier, ptx_type, ptx_special */

enum ptx_space {
    PTX_SPACE_GENERIC,
    PTX_SPACE_REGISTER,
    PTX_SPACE_GLOBAL,
    PTX_SPACE_CONSTANT,
    PTX_SPACE_SHARED,
    PTX_SPACE_LOCAL,
    PTX_SPACE_PARAMETER
};

/* The address of a variable or function, to be stored into an initializer. */
struct ptx_relocation {
    uint64_t offset;
    const struct ptx_symbol *target;
    int64_t addend;
    uint8_t first_byte, size; /* Which bytes of the address: `0xff00(name)` takes one. */
    bool generic;
};

/* A variable, a parameter or a function. */
struct ptx_symbol {
    const char *name;
    /* Among the module's symbols: functions, and global, constant and shared variables, wherever declared.
     * Parameters and local variables are numbered among their function's `variables`. */
    uint32_t index;
    struct ptx_function *function; /* NULL for a variable. */
    enum ptx_space space;
    enum ptx_type type;
    uint64_t size;
    uint32_t alignment;
    uint32_t offset;         /* In the kernel's parameters, or in the module's constant bank. */
    uint32_t first_register; /* Of a `.reg` parameter. */
    bool is_external;        /* Defined nowhere: a built-in function, or dynamic shared memory. */
    bool is_visible;         /* So no other unit may define it as visible too. */
    bool is_managed;
    const uint8_t *initializer; /* The rest of `size` is zero. */
    uint64_t initializer_size;
    LIST(struct ptx_relocation) relocations;
};

enum ptx_operand_kind {
    PTX_OPERAND_REGISTER,  /* `index`. A vector register arrives as a PTX_OPERAND_VECTOR of scalar ones. */
    PTX_OPERAND_IMMEDIATE, /* `value`: the bits, already converted to `type` and zero-extended. */
    PTX_OPERAND_SPECIAL,   /* `index` is an enum ptx_special; `value` is the component (x = 0) or the number. */
    PTX_OPERAND_SYMBOL,    /* `symbol` plus `value` bytes. */
    PTX_OPERAND_ADDRESS,   /* [elements[0] + value]; further elements are samplers or coordinates. */
    PTX_OPERAND_VECTOR,    /* {elements} */
    PTX_OPERAND_PAIR,      /* elements[0]|elements[1] */
    PTX_OPERAND_LIST,      /* (elements) of a call, or the labels of `.branchtargets`. */
    PTX_OPERAND_LABEL,     /* `index` of the instruction that follows the label. */
    PTX_OPERAND_SINK,      /* _ */
};

struct ptx_operand {
    enum ptx_operand_kind kind;
    enum ptx_type type; /* What the form expects here. A register may be declared wider. */
    bool negated;       /* `!p`, or `-a` in video instructions. */
    uint32_t index;
    int64_t value;
    const struct ptx_symbol *symbol;
    const char *selector; /* "b0", "h10"... in video instructions, or NULL. */
    uint32_t element_count;
    const struct ptx_operand *elements;
};

/* From `.loc`. */
struct ptx_location {
    const char *file;
    uint32_t line, column;
    const struct ptx_location *inlined_at;
};

/* A call always has three operands: the list of results, the callee (symbol or register) and the list of arguments. */
struct ptx_instruction {
    const char *spelling;   /* As in "add.rn.f32". */
    enum ptx_opcode opcode; /* The word before the first dot. */
    uint8_t modifier_count, type_count, operand_count;
    const enum ptx_modifier *modifiers; /* Every later word that is not a type, as written. */
    const enum ptx_type *types;         /* Every later word that is a type, as written. */
    const struct ptx_operand *operands;
    const struct ptx_operand *guard; /* @p or @!p, or NULL. */
    /* Why this instruction cannot run although the module may load (it is newer than we know), or NULL.
     * Such an instruction has no operands. */
    const char *unknown;
    uint32_t line;                       /* In the PTX text. */
    const struct ptx_location *location; /* NULL without line information. */
    const struct ptx_function *function;
};

struct ptx_body {
    LIST(enum ptx_type) registers;             /* Only those in use, numbered densely. */
    LIST(const struct ptx_symbol *) variables; /* Results, parameters, then `.local` and `.param` declarations. */
    LIST(struct ptx_instruction) instructions;
};

typedef LIST(const struct ptx_symbol *) ptx_symbol_list;

struct ptx_function {
    const struct ptx_symbol *symbol;
    uint32_t unit; /* Which of the linked texts defines it. */
    bool is_kernel;
    bool is_debug; /* Its .target says so, as with `nvcc -G`. */
    ptx_symbol_list results, parameters;
    uint32_t parameter_size; /* Of a kernel. */
    /* Performance directives; 0 where absent. */
    uint32_t maximum_threads[3], required_threads[3], required_cluster[3];
    uint32_t maximum_registers, minimum_blocks, maximum_cluster_size;
    bool explicit_cluster;
    bool blocks_are_clusters;      /* A launch's grid counts clusters. */
    struct ptx_deferred *deferred; /* Private to ptx_body(). */
};

struct ptx_target {
    uint32_t architecture; /* 90 for sm_90. */
    char variant;          /* 'a', 'f' or 0. */
};

struct ptx_module {
    uint32_t version; /* 87 for 8.7. */
    struct ptx_target target;
    LIST(const struct ptx_symbol *) symbols;
    uint32_t constant_size;
    struct ptx_storage *storage; /* Private. */
};

enum ptx_status {
    PTX_OK,
    PTX_NOT_PTX,
    PTX_TOO_NEW,
    PTX_INVALID,
    PTX_UNRESOLVED, /* A name that is used is defined by no unit. */
    PTX_DUPLICATE,  /* Two units define the same name. */
    PTX_OUT_OF_MEMORY
};

struct ptx_source {
    const char *name; /* For error messages. */
    const char *text; /* Copied where needed. */
    size_t length;
    bool is_kept; /* The text is followed by a NUL and outlives the module, so it need not be copied. */
};

/* Parses and links. With `lazy`, function bodies are checked only when ptx_body() first asks for them.
 * Errors are appended to `log`, each with its line and column. */
enum ptx_status ptx_load(const struct ptx_source *units, size_t count, bool lazy, struct ptx_module **module,
                         struct text *log);
/* Checks one unit whole, but leaves its .extern names to the units that it will be linked with. The module is only to
 * be looked at, and `module` may be NULL. */
enum ptx_status ptx_check(const struct ptx_source *unit, struct ptx_module **module, struct text *log);
void ptx_release(struct ptx_module *module);
const struct ptx_symbol *ptx_find(const struct ptx_module *module, const char *name);
/* Thread-safe. NULL if the body is invalid, and `log` says why. */
const struct ptx_body *ptx_body(const struct ptx_module *module, const struct ptx_function *function, struct text *log);

static inline bool symbol_is_kernel(const struct ptx_symbol *symbol)
{
    return symbol->function && symbol->function->is_kernel && !symbol->is_external;
}

bool ptx_has(const struct ptx_instruction *instruction, enum ptx_modifier modifier);
/* As in " at scan.cuh:12, inlined at main.cu:40". */
void ptx_describe_place(const struct ptx_instruction *instruction, struct text *text);

/* What a kernel needs, with all that it can call. */
struct ptx_usage {
    LIST(const struct ptx_function *) functions;     /* The kernel first. */
    LIST(const struct ptx_function *) address_taken; /* Those of them that an indirect call may reach. */
    uint32_t *shared_offsets;                        /* By symbol index. Dynamic shared memory follows the static. */
    uint32_t shared_size;                            /* Static, padded to the alignment of the dynamic. */
    uint32_t local_size;                             /* Of the deepest chain of calls, recursion not counted. */
};

/* Call inside arena_try(); abandons the job if a body is invalid, and `log` says why. */
struct ptx_usage ptx_usage(struct arena *arena, const struct ptx_module *module, const struct ptx_function *kernel,
                           struct text *log);
/* Only the two sizes, and outside any job. */
enum ptx_status ptx_measure(const struct ptx_module *module, const struct ptx_function *kernel, struct ptx_usage *usage,
                            struct text *log);
