/* The state of parsing one body, and the names that are in sight. */
#pragma once
#include "ptx/unit.h"

struct label {
    uint32_t instruction;
    const struct ptx_operand *targets;    /* Of `.branchtargets`. */
    const struct ptx_function *signature; /* Of `.callprototype` or `.calltargets`. */
};

struct scope {
    const struct scope *outer;
    uint32_t depth;
    bool is_closed;
    struct map labels;
};

/* What a name means in one scope: a variable, or else `count` registers that each have `vector` elements. */
struct binding {
    const struct entity *variable;
    enum ptx_type type;
    uint32_t vector, count;
    const struct scope *scope;
    const struct binding *hidden;
};

/* A label may follow its use, so uses are resolved when the body ends. */
struct label_use {
    struct token name;
    const struct scope *scope;
    struct ptx_operand *operand;
};

struct parser {
    struct lexer lexer;
    struct arena *arena;
    struct ptx_storage *storage;
    const struct unit *unit;
    const struct ptx_function *function;
    struct ptx_body *body;
    struct scope *scope;
    struct map names, ranges; /* To the innermost binding of `name`, and of `name<N>`. */
    struct map registers;     /* From a binding and a number to one more than its first register. */
    struct map spellings;     /* To struct spelling. */
    struct map locations;     /* From file, line and column to the latest ptx_location there. */
    LIST(struct label_use) label_uses;
    const struct ptx_location *location;
    struct ptx_instruction instruction; /* The one being parsed. */
};

void scope_open(struct parser *parser);
void scope_close(struct parser *parser);
void scope_bind(struct parser *parser, struct token name, bool is_range, struct binding binding);
/* NULL unless the function declares the name. `number` is the 3 of %r3, if that belongs to `%r<9>`. */
const struct binding *scope_find(struct parser *parser, struct token name, uint32_t *number);
/* The first of the binding's `vector` registers, which are numbered when they are first asked for. */
uint32_t scope_register(struct parser *parser, const struct binding *binding, uint32_t number);
struct label *scope_define_label(struct parser *parser, struct token name);
const struct label *scope_find_label(const struct scope *scope, struct token name);

/* operand.c */

struct ptx_operand ptx_parse_operand(struct parser *parser);
/* Fills in `operand` when the body ends. */
void ptx_use_label(struct parser *parser, struct token name, struct ptx_operand *operand);
/* NULL unless the name is a variable or function. */
const struct entity *ptx_find_entity(struct parser *parser, struct token name);

/* instruction.c */

void ptx_parse_instruction(struct parser *parser);
/* Adds an instruction that computes part of an operand of the current one, and gives the register with its result. */
struct ptx_operand ptx_add_helper(struct parser *parser, const char *text, enum ptx_type result,
                                  const struct ptx_operand *sources, uint32_t count);
