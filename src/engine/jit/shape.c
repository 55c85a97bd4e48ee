#include "engine/jit/shape.h"

#include <string.h>

#include "ir/meaning.h"

enum { ALL_ZEROS = 64 };

const uint64_t no_offsets[WARP_SIZE];

static unsigned trailing_zeros(uint64_t bits)
{
    return bits ? __builtin_ctzll(bits) : ALL_ZEROS;
}

struct shape shape_flat(unsigned rows, unsigned alignment)
{
    return (struct shape){.form = FORM_SCALAR,
                          .nan = NAN_EXACT,
                          .rows = rows,
                          .alignment = MINIMUM(alignment, ALL_ZEROS),
                          .offsets = no_offsets};
}

struct shape shape_make(struct shape_tables *tables, enum ir_type type, unsigned rows, unsigned alignment,
                        const uint64_t *offsets)
{
    uint64_t table[WARP_SIZE];
    FOR_ALL_LANES (lane) {
        uint64_t first = offsets[lane - lane % (WARP_SIZE / rows)] & ir_all_ones(type);
        table[lane] = (offsets[lane] - first) & ir_all_ones(type);
        alignment = MINIMUM(alignment, trailing_zeros(first));
    }
    struct shape shape = shape_flat(rows, alignment);
    if (memcmp(table, no_offsets, sizeof table) != 0) {
        void **place = map_place(tables->arena, &tables->offsets, table, sizeof table);
        shape.offsets = *place = *place ? *place : arena_copy(tables->arena, table, sizeof table);
    }
    return shape;
}

struct shape shape_of_constant(enum ir_type type, uint64_t bits)
{
    struct shape shape = shape_flat(1, trailing_zeros(bits));
    shape.known = true;
    shape.base = bits;
    shape.nan = type == IR_B32 && (bits & INT32_MAX) <= 0x7f800000 ? NAN_NONE : NAN_EXACT;
    return shape;
}

struct shape shape_of_lanes(struct shape_tables *tables, enum ir_type type, const uint64_t *values)
{
    struct shape shape = shape_of_constant(type, values[0] & ir_all_ones(type));
    shape.offsets = shape_make(tables, type, 1, 0, values).offsets;
    shape.nan = shape.offsets == no_offsets ? shape.nan : NAN_EXACT;
    return shape;
}

static struct shape refine(struct shape_tables *tables, enum ir_type type, const struct shape *shape, unsigned rows)
{
    return shape_make(tables, type, rows, shape->alignment, shape->offsets);
}

unsigned shape_flat_rows(const struct shape *shape)
{
    for (unsigned rows = shape->rows; shape->form == FORM_SCALAR && rows <= MOST_ROWS; rows *= 2) {
        bool flat = true;
        for (unsigned lane = 0; flat && shape->offsets != no_offsets && lane < WARP_SIZE; lane++)
            flat = shape->offsets[lane] == shape->offsets[lane - lane % (WARP_SIZE / rows)];
        if (flat)
            return rows;
    }
    return 0;
}

/* How many low bits the offsets occupy. */
static unsigned offset_bits(const struct shape *shape)
{
    uint64_t all = 0;
    FOR_ALL_LANES (lane)
        all |= shape->offsets[lane];
    return all ? 64 - __builtin_clzll(all) : 0;
}

bool shape_is_disjoint(const struct shape *shape)
{
    return offset_bits(shape) <= shape->alignment && offset_bits(shape) < 31;
}

struct spread shape_spread(const struct shape *shape, enum ir_type type, unsigned first, unsigned count)
{
    struct spread spread = {INT64_MAX, INT64_MIN};
    for (unsigned lane = first; lane < first + count; lane++) {
        spread.lowest = MINIMUM(spread.lowest, shape_offset(shape, type, lane));
        spread.highest = MAXIMUM(spread.highest, shape_offset(shape, type, lane));
    }
    return spread;
}

static struct shape join_layouts(struct shape_tables *tables, enum ir_type type, const struct shape *one,
                                 const struct shape *other)
{
    if (one->form == FORM_VECTOR || other->form == FORM_VECTOR)
        return VECTOR_SHAPE;
    if (one->known && shape_same_layout(one, other))
        return *one;
    for (unsigned rows = MAXIMUM(one->rows, other->rows); rows <= MOST_ROWS; rows *= 2) {
        struct shape first = refine(tables, type, one, rows), second = refine(tables, type, other, rows);
        if (first.offsets == second.offsets)
            return first.alignment < second.alignment ? first : second;
    }
    return VECTOR_SHAPE;
}

struct shape shape_join(struct shape_tables *tables, enum ir_type type, struct shape one, struct shape other)
{
    if (one.form == FORM_UNSEEN || other.form == FORM_UNSEEN)
        return one.form == FORM_UNSEEN ? other : one;
    struct shape joined = join_layouts(tables, type, &one, &other);
    joined.nan = MAXIMUM(one.nan, other.nan);
    return joined;
}

/* The instruction applied to the offsets, which are taken as they are or, with `whole`, on top of their bases. */
static void apply(const struct ir_instruction *instruction, const struct shape *operands, uint32_t whole,
                  uint64_t *values)
{
    union lanes result, lanes[3] = {0};
    for (uint32_t index = 0; index < instruction->operand_count; index++)
        FOR_ALL_LANES (lane)
            lanes_put(&lanes[index], instruction->operands[index]->type, lane,
                      operands[index].offsets[lane] + (whole >> index & 1 ? operands[index].base : 0));
    ir_meaning_of(instruction->operation, instruction->type, instruction->operands[0]->type)(&result, &lanes[0],
                                                                                             &lanes[1], &lanes[2]);
    FOR_ALL_LANES (lane)
        values[lane] = lanes_get(&result, instruction->type, lane);
}

/* An operation with a constant that acts on the scalars and on the offsets separately. */
static struct shape with_constant(struct shape_tables *tables, const struct ir_instruction *instruction, struct shape a,
                                  struct shape b)
{
    enum ir_type type = instruction->type;
    unsigned alignment = a.alignment, width = ir_bits(type);
    uint64_t low = a.alignment < 64 ? (UINT64_C(1) << a.alignment) - 1 : UINT64_MAX, values[WARP_SIZE];
    bool is_linear = instruction->operation == IR_MULTIPLY || instruction->operation == IR_SHIFT_LEFT;
    if (!is_linear && (!shape_is_disjoint(&a) || type == IR_PREDICATE))
        return VECTOR_SHAPE;
    switch (instruction->operation) {
    case IR_MULTIPLY: alignment += b.alignment; break;
    case IR_SHIFT_LEFT: alignment += MINIMUM(b.base, width); break;
    case IR_SHIFT_RIGHT_SIGNED:
    case IR_SHIFT_RIGHT_UNSIGNED: alignment -= MINIMUM(b.base, alignment); break;
    case IR_AND: alignment = trailing_zeros(b.base & ~low); break;
    case IR_OR:
    case IR_XOR: b.base &= low; break;
    default: return VECTOR_SHAPE;
    }
    apply(instruction, (struct shape[]){a, b}, 1U << 1, values);
    if (instruction->operation == IR_AND && alignment == ALL_ZEROS)
        return shape_of_lanes(tables, type, values);
    return shape_make(tables, type, a.rows, alignment, values);
}

/* Adding the offsets of `varying` cannot carry it across `bound`. */
static bool stays_on_one_side(const struct shape *varying, const struct shape *bound, bool inclusive)
{
    unsigned alignment = !inclusive ? bound->alignment : bound->known ? trailing_zeros(bound->base + 1) : 0;
    return bound->offsets == no_offsets && shape_is_disjoint(varying) && offset_bits(varying) <= alignment;
}

static struct shape with_offsets(struct shape_tables *tables, const struct ir_instruction *instruction,
                                 const struct shape *operands)
{
    enum ir_type type = instruction->type;
    const struct shape *a = &operands[0], *b = &operands[instruction->operand_count > 1];
    unsigned rows = MAXIMUM(a->rows, b->rows);
    uint64_t values[WARP_SIZE];
    switch (instruction->operation) {
    case IR_ADD:
    case IR_SUBTRACT:
    case IR_TRUNCATE:
        apply(instruction, operands, 0, values);
        return shape_make(tables, type, rows, MINIMUM(a->alignment, b->alignment), values);
    case IR_EXTEND_SIGNED:
    case IR_EXTEND_UNSIGNED:
        FOR_ALL_LANES (lane)
            values[lane] = shape_offset(a, IR_B32, lane);
        return spread_is_narrow(shape_spread(a, IR_B32, 0, WARP_SIZE))
                   ? shape_make(tables, type, rows, a->alignment, values)
                   : VECTOR_SHAPE;
    case IR_LESS_SIGNED:
    case IR_LESS_UNSIGNED:
        return stays_on_one_side(a, b, false) || stays_on_one_side(b, a, true) ? shape_flat(rows, 0) : VECTOR_SHAPE;
    case IR_SELECT:
        if (!shape_is_uniform(a))
            return VECTOR_SHAPE;
        return shape_join(tables, type, operands[1], operands[2]);
    default: break;
    }
    if (b->known && b->offsets == no_offsets && a != b)
        return with_constant(tables, instruction, *a, *b);
    if (a->known && a->offsets == no_offsets && ir_is(instruction, IR_COMMUTES))
        return with_constant(tables, instruction, *b, *a);
    if (instruction->operation == IR_OR && type != IR_PREDICATE && shape_is_disjoint(a) && shape_is_disjoint(b) &&
        MAXIMUM(offset_bits(a), offset_bits(b)) <= MINIMUM(a->alignment, b->alignment)) {
        apply(instruction, operands, 0, values);
        return shape_make(tables, type, rows, MINIMUM(a->alignment, b->alignment), values);
    }
    return VECTOR_SHAPE;
}

struct shape shape_compute(struct shape_tables *tables, const struct ir_instruction *instruction,
                           const struct shape *operands)
{
    bool is_integer = !ir_is_float(instruction->operation), known = is_integer;
    unsigned rows = 1, alignment = 0;
    for (uint32_t index = 0; index < instruction->operand_count; index++) {
        unsigned flat_rows = shape_flat_rows(&operands[index]);
        rows = rows && flat_rows ? MAXIMUM(rows, flat_rows) : 0;
        known &= operands[index].known;
    }
    if (known) {
        uint64_t values[WARP_SIZE];
        apply(instruction, operands, UINT32_MAX, values);
        return shape_of_lanes(tables, instruction->type, values);
    }
    struct shape shape = is_integer ? with_offsets(tables, instruction, operands) : VECTOR_SHAPE;
    if (shape.form == FORM_SCALAR || !rows || (rows > 1 && !is_integer))
        return shape;
    for (uint32_t index = 0; instruction->operation == IR_MULTIPLY && index < 2; index++)
        alignment += refine(tables, instruction->type, &operands[index], rows).alignment;
    return shape_flat(rows, alignment);
}
