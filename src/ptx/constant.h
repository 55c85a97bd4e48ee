/* Constant expressions. */
#pragma once
#include "ptx/lexer.h"
#include "ptx/vocabulary.h"

enum constant_kind {
    CONSTANT_SIGNED,
    CONSTANT_UNSIGNED,
    CONSTANT_DOUBLE,
    CONSTANT_SINGLE, /* 0f3F800000, which keeps its exact bits. */
};

struct constant {
    enum constant_kind kind;
    uint64_t bits;
};

struct constant constant_parse(struct lexer *lexer);
uint64_t constant_parse_integer(struct lexer *lexer);
/* One integer literal, for directives whose numbers stand side by side. */
uint64_t constant_parse_literal(struct lexer *lexer, uint64_t maximum);
/* The `+ 4` or `- 4` after a name; 0 if there is none. */
int64_t constant_parse_offset(struct lexer *lexer);

static inline bool constant_is_integer(struct constant constant)
{
    return constant.kind == CONSTANT_SIGNED || constant.kind == CONSTANT_UNSIGNED;
}

/* Whether a value of `type` may be written so: 1 is no f32, and 1.0 is no u32. */
bool constant_suits(struct constant constant, enum ptx_type type);
/* The bits of the constant as a `type`, zero-extended. */
uint64_t constant_as(struct constant constant, enum ptx_type type);
