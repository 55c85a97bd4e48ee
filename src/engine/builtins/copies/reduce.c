/* The reductions of bulk and tensor copies. */
#include <math.h>
#include <string.h>

#include "engine/builtins/copies/copies.h"
#include "engine/interpreter/memory.h"
#include "ir/half.h"
#include "ir/meaning.h"

#define QUIET_NEGATIVE_NAN UINT64_C(0xfff8000000000000)
enum { HALF_NAN = 0x7fff };

bool reduction_is_defined(enum ir_atomic operation, enum tensor_type type)
{
    bool is_word = type == TENSOR_U32 || type == TENSOR_S32 || type == TENSOR_U64;
    switch (operation) {
    case IR_ATOMIC_ADD: return is_word || tensor_type_is_float(type);
    case IR_ATOMIC_INCREMENT:
    case IR_ATOMIC_DECREMENT: return type == TENSOR_U32;
    case IR_ATOMIC_MINIMUM_UNSIGNED:
    case IR_ATOMIC_MAXIMUM_UNSIGNED: return is_word || type == TENSOR_S64 || type == TENSOR_F16 || type == TENSOR_BF16;
    default: return is_word;
    }
}

/* A NaN comes through unchanged, the operand's first. */
static uint64_t add_doubles(uint64_t old, uint64_t operand)
{
    double a = BITS_AS(double, uint64_t, old), b = BITS_AS(double, uint64_t, operand);
    if (!isnan(a + b))
        return BITS_AS(uint64_t, double, a + b);
    return isnan(b) ? operand : isnan(a) ? old : QUIET_NEGATIVE_NAN;
}

static void widen(enum tensor_type type, union lanes *singles, const uint16_t *halves)
{
    FOR_ALL_LANES (lane)
        singles->f32[lane] =
            type == TENSOR_F16 ? from_half(halves[lane]) : BITS_AS(float, uint32_t, (uint32_t)halves[lane] << 16);
}

/* A warp's width of them. f32 is precise enough that rounding twice does no harm. */
static void combine_halves(uint16_t *old, const uint16_t *operands, enum ir_atomic operation, enum tensor_type type)
{
    enum ir_operation extreme = operation == IR_ATOMIC_MINIMUM_UNSIGNED ? IR_FLOAT_MINIMUM : IR_FLOAT_MAXIMUM;
    union lanes a, b, result;
    widen(type, &a, old);
    widen(type, &b, operands);
    ir_meaning_of(operation == IR_ATOMIC_ADD ? IR_FLOAT_ADD : extreme, IR_B32, IR_B32)(&result, &a, &b, &b);
    FOR_ALL_LANES (lane) {
        uint32_t bits = result.b32[lane];
        uint32_t brain = bits == IR_SINGLE_NAN ? HALF_NAN : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
        old[lane] = type == TENSOR_F16 ? to_half(result.f32[lane]) : brain;
    }
}

union batch {
    uint16_t b16[WARP_SIZE];
    uint32_t b32[WARP_SIZE / 2];
    uint64_t b64[WARP_SIZE / 4];
};

static enum ir_atomic operation_for(enum ir_atomic operation, enum tensor_type type)
{
    bool is_signed = type == TENSOR_S32 || type == TENSOR_S64;
    if (is_signed && operation == IR_ATOMIC_MINIMUM_UNSIGNED)
        return IR_ATOMIC_MINIMUM_SIGNED;
    if (is_signed && operation == IR_ATOMIC_MAXIMUM_UNSIGNED)
        return IR_ATOMIC_MAXIMUM_SIGNED;
    return tensor_type_is_float(type) ? IR_ATOMIC_FLOAT_ADD : operation;
}

/* An H100 keeps subnormals in f32, although the ISA says that it flushes them. */
static union batch combine(union batch old, const union batch *operands, enum ir_atomic operation,
                           enum tensor_type type)
{
    bool flushes = type == TENSOR_F32_FTZ || type == TENSOR_TF32_FTZ;
    enum ir_atomic exact = operation_for(operation, type);
    if (tensor_type_bits(type) == 16)
        combine_halves(old.b16, operands->b16, operation, type);
    else if (tensor_type_bits(type) == 32)
        for (size_t index = 0; index < COUNT_OF(old.b32); index++)
            old.b32[index] = memory_combine(exact, sizeof(uint32_t), flushes, old.b32[index], operands->b32[index]);
    else
        for (size_t index = 0; index < COUNT_OF(old.b64); index++)
            old.b64[index] = type == TENSOR_F64
                                 ? add_doubles(old.b64[index], operands->b64[index])
                                 : memory_combine(exact, sizeof(uint64_t), false, old.b64[index], operands->b64[index]);
    return old;
}

/* A batch at a time, which starts again from the first word that another worker has changed meanwhile. */
void reduce_elements(void *memory, const void *operands, size_t size, enum ir_atomic operation, enum tensor_type type)
{
    uint64_t *words = memory;
    for (size_t done = 0, total = size / sizeof *words; done < total;) {
        union batch old = {0}, given = {0};
        size_t count = MINIMUM(total - done, COUNT_OF(old.b64));
        memcpy(&given, (const char *)operands + done * sizeof *words, count * sizeof *words);
        for (size_t index = 0; index < count; index++)
            old.b64[index] = __atomic_load_n(&words[done + index], __ATOMIC_RELAXED);
        union batch new = combine(old, &given, operation, type);
        for (size_t index = 0;
             index < count && __sync_bool_compare_and_swap(&words[done], old.b64[index], new.b64[index]); index++)
            done++;
    }
}
