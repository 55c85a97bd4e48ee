#include "ptx/constant.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ptx/bounds.h"

enum operation {
    LOGICAL_OR,
    LOGICAL_AND,
    OR,
    XOR,
    AND,
    EQUAL,
    NOT_EQUAL,
    LESS,
    GREATER,
    AT_MOST,
    AT_LEAST,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    OPERATION_COUNT
};

static const struct {
    const char *spelling;
    uint32_t precedence;
} operations[OPERATION_COUNT] = {
    [LOGICAL_OR] = {"||", 1},  [LOGICAL_AND] = {"&&", 2}, [OR] = {"|", 3},         [XOR] = {"^", 4},
    [AND] = {"&", 5},          [EQUAL] = {"==", 6},       [NOT_EQUAL] = {"!=", 6}, [LESS] = {"<", 7},
    [GREATER] = {">", 7},      [AT_MOST] = {"<=", 7},     [AT_LEAST] = {">=", 7},  [SHIFT_LEFT] = {"<<", 8},
    [SHIFT_RIGHT] = {">>", 8}, [ADD] = {"+", 9},          [SUBTRACT] = {"-", 9},   [MULTIPLY] = {"*", 10},
    [DIVIDE] = {"/", 10},      [REMAINDER] = {"%", 10},
};

union double_bits {
    double value;
    uint64_t bits;
};

union single_bits {
    float value;
    uint32_t bits;
};

static struct constant from_double(double value)
{
    return (struct constant){CONSTANT_DOUBLE, (union double_bits){value}.bits};
}

static struct constant from_truth(bool truth)
{
    return (struct constant){CONSTANT_SIGNED, truth};
}

static double to_double(struct constant constant)
{
    if (constant.kind == CONSTANT_SINGLE)
        return (union single_bits){.bits = constant.bits}.value;
    return (union double_bits){.bits = constant.bits}.value;
}

bool constant_suits(struct constant constant, enum ptx_type type)
{
    bool is_float = type == PTX_TYPE_F32 || type == PTX_TYPE_F64;
    if (constant_is_integer(constant))
        return !is_float && type != PTX_TYPE_F16;
    return is_float || type == PTX_TYPE_B32 || type == PTX_TYPE_B64;
}

uint64_t constant_as(struct constant constant, enum ptx_type type)
{
    uint32_t bits = ptx_types[type].bits;
    if (type == PTX_TYPE_PRED)
        return constant.bits != 0;
    if (constant.kind == CONSTANT_DOUBLE && bits == 32)
        return (union single_bits){(float)to_double(constant)}.bits;
    if (constant.kind == CONSTANT_SINGLE && bits == 64)
        return from_double(to_double(constant)).bits;
    return bits < 64 ? constant.bits & ((UINT64_C(1) << bits) - 1) : constant.bits;
}

static uint64_t read_digits(struct lexer *lexer, struct token token, const char *at, const char *end, uint32_t base)
{
    char *stop;
    errno = 0;
    uint64_t value = strtoull(at, &stop, base);
    if (at == end || stop != end)
        lexer_fail(lexer, token, "'%.*s' is not a number", TOKEN_TEXT(token));
    if (errno)
        lexer_fail(lexer, token, "%.*s does not fit in 64 bits", TOKEN_TEXT(token));
    return value;
}

static struct constant read_decimal_fraction(struct lexer *lexer, struct token token)
{
    char *stop;
    double value = strtod(token.start, &stop);
    if (stop != token.start + token.length)
        lexer_fail(lexer, token, "'%.*s' is not a number", TOKEN_TEXT(token));
    return from_double(value);
}

static struct constant parse_number(struct lexer *lexer)
{
    struct token token = lexer_expect_kind(lexer, TOKEN_NUMBER, "a number");
    const char *at = token.start, *end = at + token.length;
    int prefix = token.length > 2 && at[0] == '0' ? at[1] | 0x20 : 0;
    if (prefix == 'f' && token.length == 2 + 8)
        return (struct constant){CONSTANT_SINGLE, read_digits(lexer, token, at + 2, end, 16)};
    if (prefix == 'd' && token.length == 2 + 16)
        return (struct constant){CONSTANT_DOUBLE, read_digits(lexer, token, at + 2, end, 16)};
    char after_digits = at[strspn(at, "0123456789")];
    if (after_digits == '.' || (after_digits | 0x20) == 'e')
        return read_decimal_fraction(lexer, token);
    bool is_unsigned = end[-1] == 'U';
    uint64_t value = prefix == 'b' ? read_digits(lexer, token, at + 2, end - is_unsigned, 2)
                                   : read_digits(lexer, token, at, end - is_unsigned, 0);
    return (struct constant){is_unsigned || value > INT64_MAX ? CONSTANT_UNSIGNED : CONSTANT_SIGNED, value};
}

static uint64_t integer_of(struct lexer *lexer, struct token place, struct constant constant)
{
    if (!constant_is_integer(constant))
        lexer_fail(lexer, place, "an integer is needed here");
    return constant.bits;
}

static struct constant parse_conditional(struct lexer *lexer, uint32_t depth);

static struct constant parse_unary(struct lexer *lexer, uint32_t depth)
{
    struct token token = lexer->token;
    if (token.kind == TOKEN_NUMBER)
        return parse_number(lexer);
    if (depth > PTX_LIMIT_NESTING)
        lexer_fail(lexer, token, "this expression is nested more than %d deep", PTX_LIMIT_NESTING);
    if (lexer_accept(lexer, "WARP_SZ"))
        return (struct constant){CONSTANT_SIGNED, 32};
    if (lexer_accept(lexer, "+"))
        return parse_unary(lexer, depth + 1);
    if (lexer_accept(lexer, "!"))
        return from_truth(!integer_of(lexer, token, parse_unary(lexer, depth + 1)));
    if (lexer_accept(lexer, "~"))
        return (struct constant){CONSTANT_UNSIGNED, ~integer_of(lexer, token, parse_unary(lexer, depth + 1))};
    if (lexer_accept(lexer, "-")) {
        struct constant value = parse_unary(lexer, depth + 1);
        return constant_is_integer(value) ? (struct constant){value.kind, -value.bits} : from_double(-to_double(value));
    }
    if (!lexer_accept(lexer, "("))
        lexer_fail_expecting(lexer, "a value");
    if (lexer_at(lexer, ".s64") || lexer_at(lexer, ".u64")) {
        enum constant_kind kind = token_is(lexer_take(lexer), ".s64") ? CONSTANT_SIGNED : CONSTANT_UNSIGNED;
        lexer_expect(lexer, ")");
        return (struct constant){kind, integer_of(lexer, token, parse_unary(lexer, depth + 1))};
    }
    struct constant value = parse_conditional(lexer, depth + 1);
    lexer_expect(lexer, ")");
    return value;
}

static struct constant apply_to_floats(struct lexer *lexer, struct token place, enum operation operation, double left,
                                       double right)
{
    switch (operation) {
    case EQUAL: return from_truth(left == right);
    case NOT_EQUAL: return from_truth(left != right);
    case LESS: return from_truth(left < right);
    case GREATER: return from_truth(left > right);
    case AT_MOST: return from_truth(left <= right);
    case AT_LEAST: return from_truth(left >= right);
    case ADD: return from_double(left + right);
    case SUBTRACT: return from_double(left - right);
    case MULTIPLY: return from_double(left * right);
    case DIVIDE: return from_double(left / right);
    default: lexer_fail(lexer, place, "'%.*s' takes integers", TOKEN_TEXT(place));
    }
}

static struct constant apply(struct lexer *lexer, struct token place, enum operation operation, struct constant left,
                             struct constant right)
{
    if (!constant_is_integer(left) && !constant_is_integer(right))
        return apply_to_floats(lexer, place, operation, to_double(left), to_double(right));
    uint64_t a = integer_of(lexer, place, left), b = integer_of(lexer, place, right);
    enum constant_kind kind = right.kind == CONSTANT_UNSIGNED ? right.kind : left.kind;
    __int128 wide_a = kind == CONSTANT_SIGNED ? (__int128)(int64_t)a : a;
    __int128 wide_b = kind == CONSTANT_SIGNED ? (__int128)(int64_t)b : b;
    if ((operation == DIVIDE || operation == REMAINDER) && !b)
        lexer_fail(lexer, place, "division by zero");
    switch (operation) {
    case LOGICAL_OR: return from_truth(a || b);
    case LOGICAL_AND: return from_truth(a && b);
    case OR: return (struct constant){kind, a | b};
    case XOR: return (struct constant){kind, a ^ b};
    case AND: return (struct constant){kind, a & b};
    case EQUAL: return from_truth(a == b);
    case NOT_EQUAL: return from_truth(a != b);
    case LESS: return from_truth(wide_a < wide_b);
    case GREATER: return from_truth(wide_a > wide_b);
    case AT_MOST: return from_truth(wide_a <= wide_b);
    case AT_LEAST: return from_truth(wide_a >= wide_b);
    case SHIFT_LEFT: return (struct constant){left.kind, a << b % 64};
    case SHIFT_RIGHT:
        return (struct constant){left.kind,
                                 left.kind == CONSTANT_SIGNED ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64};
    case ADD: return (struct constant){kind, a + b};
    case SUBTRACT: return (struct constant){kind, a - b};
    case MULTIPLY: return (struct constant){kind, a * b};
    case DIVIDE: return (struct constant){kind, wide_a / wide_b};
    default: return (struct constant){CONSTANT_SIGNED, a % b};
    }
}

static enum operation next_operation(const struct lexer *lexer)
{
    enum operation operation = 0;
    while (operation < OPERATION_COUNT &&
           (*operations[operation].spelling != *lexer->token.start || !lexer_at(lexer, operations[operation].spelling)))
        operation++;
    return operation;
}

static struct constant parse_binary(struct lexer *lexer, uint32_t precedence, uint32_t depth)
{
    struct constant left = parse_unary(lexer, depth);
    for (enum operation operation;
         (operation = next_operation(lexer)) < OPERATION_COUNT && operations[operation].precedence > precedence;) {
        struct token place = lexer_take(lexer);
        left = apply(lexer, place, operation, left, parse_binary(lexer, operations[operation].precedence, depth + 1));
    }
    return left;
}

static struct constant parse_conditional(struct lexer *lexer, uint32_t depth)
{
    struct token place = lexer->token;
    if (depth > PTX_LIMIT_NESTING)
        lexer_fail(lexer, place, "this expression is nested more than %d deep", PTX_LIMIT_NESTING);
    struct constant condition = parse_binary(lexer, 0, depth);
    if (!lexer_accept(lexer, "?"))
        return condition;
    struct constant chosen = parse_conditional(lexer, depth + 1);
    lexer_expect(lexer, ":");
    struct constant other = parse_conditional(lexer, depth + 1);
    struct constant result = integer_of(lexer, place, condition) ? chosen : other;
    if (constant_is_integer(result) && (chosen.kind == CONSTANT_UNSIGNED || other.kind == CONSTANT_UNSIGNED))
        result.kind = CONSTANT_UNSIGNED;
    return result;
}

struct constant constant_parse(struct lexer *lexer)
{
    return parse_conditional(lexer, 0);
}

uint64_t constant_parse_integer(struct lexer *lexer)
{
    struct token place = lexer->token;
    return integer_of(lexer, place, constant_parse(lexer));
}

uint64_t constant_parse_literal(struct lexer *lexer, uint64_t maximum)
{
    struct token place = lexer->token;
    uint64_t value = integer_of(lexer, place, parse_number(lexer));
    if (value > maximum)
        lexer_fail(lexer, place, "%.*s is past the limit of %" PRIu64, TOKEN_TEXT(place), maximum);
    return value;
}

int64_t constant_parse_offset(struct lexer *lexer)
{
    return lexer_at(lexer, "+") || lexer_at(lexer, "-") ? constant_parse_integer(lexer) : 0;
}
