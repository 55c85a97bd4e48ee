/* The words of PTX: opcodes, modifiers, types and special registers. Each enum comes from the .def file of its name. */
#pragma once
#include "base/common.h"

enum ptx_opcode {
    PTX_OP_UNKNOWN,
#define OPCODE(name, spelling) PTX_OP_##name,
#include "ptx/opcodes.def"
#undef OPCODE
    PTX_OP_COUNT
};

enum ptx_modifier {
    PTX_MOD_NONE,
#define MODIFIER(name, spelling) PTX_MOD_##name,
#include "ptx/modifiers.def"
#undef MODIFIER
    PTX_MOD_COUNT
};

enum ptx_type {
    PTX_TYPE_NONE,
#define TYPE(name, ...) PTX_TYPE_##name,
#include "ptx/types.def"
#undef TYPE
    PTX_TYPE_COUNT
};

enum ptx_special {
#define SPECIAL(name, ...) PTX_SPECIAL_##name,
#include "ptx/specials.def"
#undef SPECIAL
    PTX_SPECIAL_COUNT
};

enum ptx_class {
    PTX_CLASS_BITS,
    PTX_CLASS_PREDICATE,
    PTX_CLASS_UNSIGNED,
    PTX_CLASS_SIGNED,
    PTX_CLASS_FLOAT,
    PTX_CLASS_FIXED,
    PTX_CLASS_OPAQUE, /* A texture, sampler or surface reference. */
};

struct ptx_type_info {
    const char *name;
    uint32_t bits;
    enum ptx_class class;
    enum ptx_type element; /* The type itself, unless it is packed. */
    uint32_t count;
};

struct ptx_special_info {
    const char *name;
    enum ptx_type type;
    bool is_vector;
    uint32_t count, architecture, version;
};

/* Names are spelled without their dot. */
extern const char *const ptx_opcode_names[PTX_OP_COUNT];
extern const char *const ptx_modifier_names[PTX_MOD_COUNT];
extern const struct ptx_type_info ptx_types[PTX_TYPE_COUNT];
extern const struct ptx_special_info ptx_specials[PTX_SPECIAL_COUNT];

/* These give 0 (PTX_OP_UNKNOWN, PTX_MOD_NONE, PTX_TYPE_NONE) for any other word. */
enum ptx_opcode ptx_opcode_named(const char *name, size_t length);
enum ptx_modifier ptx_modifier_named(const char *name, size_t length);
enum ptx_type ptx_type_named(const char *name, size_t length);
/* PTX_SPECIAL_COUNT for any other word. `number` is the 3 of %envreg3. */
enum ptx_special ptx_special_named(const char *name, size_t length, uint32_t *number);

/* PTX_TYPE_B32 for 32, and PTX_TYPE_NONE where there is no such type. */
enum ptx_type ptx_bits_type(uint32_t bits);

struct ptx_shape {
    uint32_t m, n, k;
};

/* All zero unless the modifier is a matrix shape such as m16n8k16 or m8n8. */
struct ptx_shape ptx_shape(enum ptx_modifier modifier);
