#include "ir/meaning.h"

#include <fenv.h>
#include <float.h>
#include <tgmath.h>

#include "base/cpu.h"
#include "ir/half.h"

typedef uint32_t u32, bit;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;
typedef float f32;
typedef double f64;

ALWAYS_INLINE f32 single_result(f32 result)
{
    return result != result ? BITS_AS(f32, u32, IR_SINGLE_NAN) : result;
}

/* Operands that a primitive lacks repeat the first. */
ALWAYS_INLINE f64 double_result(f64 result, f64 a, f64 b, f64 c)
{
    const u64 quiet = UINT64_C(1) << 51, invalid = UINT64_C(0xfff8) << 48;
    f64 source = b != b ? b : c != c ? c : a != a ? a : BITS_AS(f64, u64, invalid);
    return result != result ? BITS_AS(f64, u64, BITS_AS(u64, f64, source) | quiet) : result;
}

ALWAYS_INLINE u64 reverse_bits(u64 bits)
{
    bits = (bits >> 1 & 0x5555555555555555) | (bits & 0x5555555555555555) << 1;
    bits = (bits >> 2 & 0x3333333333333333) | (bits & 0x3333333333333333) << 2;
    bits = (bits >> 4 & 0x0f0f0f0f0f0f0f0f) | (bits & 0x0f0f0f0f0f0f0f0f) << 4;
    return __builtin_bswap64(bits);
}

/* How each kind of meaning.def is kept in `union lanes`. */
// clang-format off
enum { TYPE_bit = IR_PREDICATE, TYPE_u32 = IR_B32, TYPE_s32 = IR_B32, TYPE_f32 = IR_B32,
       TYPE_u64 = IR_B64, TYPE_s64 = IR_B64, TYPE_f64 = IR_B64 };
#define READ(kind, lanes) \
    ((int)TYPE_##kind == IR_PREDICATE ? (kind)((lanes)->predicate >> lane & 1) : ((const kind *)(lanes))[lane])

#define PARAMETERS union lanes *restrict result, const union lanes *first, const union lanes *second, const union lanes *third
#define MEANING(name, result_kind, first_kind, other_kind, expression) \
    CPU_VERSIONS(name##_##result_kind##_##first_kind, (PARAMETERS), (result, first, second, third)) \
    { \
        u32 bits = 0; \
        for (u32 lane = 0; lane < WARP_SIZE; lane++) { \
            first_kind a = READ(first_kind, first); \
            __attribute__((unused)) other_kind b = READ(other_kind, second), c = READ(other_kind, third); \
            if ((int)TYPE_##result_kind == IR_PREDICATE) \
                bits |= (u32)(expression) << lane; \
            else \
                ((result_kind *)result)[lane] = (expression); \
        } \
        if ((int)TYPE_##result_kind == IR_PREDICATE) \
            result->predicate = bits; \
    }
#define LOGIC(name, expression) \
    CPU_VERSIONS(name##_bit_bit, (PARAMETERS), (result, first, second, third)) \
    { \
        __attribute__((unused)) u32 a = first->predicate, b = second->predicate, c = third->predicate; \
        result->predicate = (expression); \
    }
#include "ir/meaning.def"
#undef MEANING
#undef LOGIC

static ir_meaning *const *const meanings[IR_OPERATION_COUNT][IR_B64 + 1][IR_B64 + 1] = {
#define MEANING(name, result_kind, first_kind, other_kind, expression) \
    [IR_##name][TYPE_##result_kind][TYPE_##first_kind] = name##_##result_kind##_##first_kind##_versions,
#define LOGIC(name, expression) MEANING(name, bit, bit, bit, expression)
#include "ir/meaning.def"
};
// clang-format on

ir_meaning *ir_meaning_of(enum ir_operation operation, enum ir_type result, enum ir_type first_operand)
{
    ir_meaning *const *versions = meanings[operation][result][first_operand];
    return versions ? versions[cpu_level()] : NULL;
}

void ir_evaluate(ir_meaning *meaning, enum ir_rounding rounding, union lanes *result, const union lanes *a,
                 const union lanes *b, const union lanes *c)
{
    static const int modes[] = {[IR_TOWARD_ZERO] = FE_TOWARDZERO, [IR_DOWN] = FE_DOWNWARD, [IR_UP] = FE_UPWARD};
    if (rounding != IR_NEAREST)
        fesetround(modes[rounding]);
    meaning(result, a, b, c);
    if (rounding != IR_NEAREST)
        fesetround(FE_TONEAREST);
}

uint64_t ir_evaluate_constant(const struct ir_instruction *instruction, const uint64_t *operands)
{
    union lanes result, lanes[3];
    for (uint32_t index = 0; index < COUNT_OF(lanes); index++) {
        uint32_t source = index < instruction->operand_count ? index : 0;
        lanes_fill(&lanes[index], instruction->operands[source]->type, operands[source]);
    }
    ir_meaning *meaning = ir_meaning_of(instruction->operation, instruction->type, instruction->operands[0]->type);
    ir_evaluate(meaning, instruction->rounding, &result, &lanes[0], &lanes[1], &lanes[2]);
    return lanes_get(&result, instruction->type, 0);
}

void lanes_fill(union lanes *lanes, enum ir_type type, uint64_t bits)
{
    if (type == IR_B64)
        FOR_ALL_LANES (lane)
            lanes->b64[lane] = bits;
    else if (type == IR_B32)
        FOR_ALL_LANES (lane)
            lanes->b32[lane] = bits;
    else
        lanes->predicate = bits ? ALL_LANES : 0;
}
