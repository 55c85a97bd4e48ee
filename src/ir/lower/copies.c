/* Asynchronous copies. Each is carried out at once, so committing and waiting for groups has nothing to do. */
#include "ir/lower/copies.h"

#include "ir/lower/asynchronous.h"
#include "ir/lower/matrix.h"

/* A BULK_COPY in the making. An operand that is left NULL is 0. */
struct bulk_call {
    struct bulk_copy copy;
    ir_value operands[BULK_OPERAND_COUNT];
};

static void call_copy(struct lowering *lowering, enum ir_builtin builtin, const void *detail, uint32_t count,
                      ir_value *operands)
{
    for (uint32_t index = 0; index < count; index++)
        operands[index] = operands[index] ? operands[index] : constant32(lowering->builder, 0);
    ir_routine(lowering->builder, (struct ir_routine){.builtin = builtin, .detail = detail}, count, operands, NULL,
               NULL);
}

static void call_bulk(struct lowering *lowering, struct bulk_call *bulk)
{
    struct bulk_copy *detail = NEW(lowering->arena, struct bulk_copy);
    *detail = bulk->copy;
    call_copy(lowering, IR_BUILTIN_BULK_COPY, detail, BULK_OPERAND_COUNT, bulk->operands);
}

static ir_value wide_address(struct lowering *lowering, unsigned index, enum ir_space space)
{
    ir_value address = address_value(lowering, read_address(lowering, operand_at(lowering, index), space));
    return resize(lowering->builder, address, IR_B64, false);
}

/* From operand 1 to operand 0. */
static struct bulk_call bulk_between(struct lowering *lowering, enum ir_space to, enum ir_space from, ir_value size)
{
    return (struct bulk_call){
        .copy = {.to = to, .from = from, .granule = BULK_GRANULE},
        .operands = {[BULK_TO] = wide_address(lowering, 0, to),
                     [BULK_FROM] = wide_address(lowering, 1, from),
                     [BULK_SIZE] = size},
    };
}

static struct bulk_call bulk_of_zeros(struct lowering *lowering, uint8_t granule, ir_value size)
{
    return (struct bulk_call){
        .copy = {.to = IR_CLUSTER_SHARED, .writes_zeros = true, .granule = granule},
        .operands = {[BULK_TO] = wide_address(lowering, 0, IR_CLUSTER_SHARED), [BULK_SIZE] = size},
    };
}

/* The words at operand `index` of a cp.async. */
static struct ir_access words_at(struct lowering *lowering, unsigned index, unsigned size, ir_value *base)
{
    struct address address = read_address(lowering, operand_at(lowering, index), index ? IR_GLOBAL : IR_SHARED);
    *base = address.base;
    return (struct ir_access){.space = address.space, .size = 4, .count = size / 4, .offset = address.offset};
}

static void move_words(struct lowering *lowering, unsigned size, bool reads)
{
    ir_value zero = constant32(lowering->builder, 0), words[] = {zero, zero, zero, zero}, base;
    if (reads) {
        struct ir_access from = words_at(lowering, 1, size, &base);
        ir_load(lowering->builder, from, base, words);
    }
    struct ir_access to = words_at(lowering, 0, size, &base);
    ir_store(lowering->builder, to, base, words);
}

/* How many bytes cp.async takes from its source, or NULL for all. */
static ir_value source_size(struct lowering *lowering, unsigned size)
{
    if (lowering->instruction->operand_count - has(lowering, PTX_MOD_L2_CACHE_HINT) == 3)
        return NULL;
    ir_value given = source(lowering, 3);
    return given->type == IR_PREDICATE ? bits_if(lowering->builder, ir_not(lowering->builder, given), size) : given;
}

/* Whole and empty sources are the common ones, and take only primitives. */
static void lower_small_copy(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    unsigned size = operand_at(lowering, 2)->value;
    if (size != 4 && size != 8 && size != 16)
        refuse(lowering, "must copy 4, 8 or 16 bytes");
    ir_value taken = source_size(lowering, size);
    if (!taken) {
        move_words(lowering, size, true);
        return;
    }
    struct ir_block *whole = ir_new_block(builder->program), *padded = ir_new_block(builder->program),
                    *partial = ir_new_block(builder->program), *done = ir_new_block(builder->program);
    ir_branch(builder, ir_with(builder, IR_LESS_UNSIGNED, taken, size), padded, whole);
    builder->block = whole;
    move_words(lowering, size, true);
    ir_jump(builder, done);

    builder->block = padded;
    move_words(lowering, size, false);
    ir_branch(builder, is_nonzero(builder, taken), partial, done);

    builder->block = partial;
    struct bulk_call bulk = bulk_between(lowering, IR_SHARED, IR_GLOBAL, constant32(builder, size));
    bulk.copy.granule = size;
    bulk.operands[BULK_SKIPPED_LAST] = ir_binary(builder, IR_SUBTRACT, bulk.operands[BULK_SIZE], taken);
    call_bulk(lowering, &bulk);
    ir_jump(builder, done);
    builder->block = done;
}

/* The destination's space comes first among the modifiers, and the source's second. */
static void read_spaces(const struct lowering *lowering, enum ir_space spaces[2])
{
    for (unsigned index = 0, count = 0; index < lowering->instruction->modifier_count && count < 2; index++) {
        spaces[count] = space_named(lowering, lowering->instruction->modifiers[index]);
        count += spaces[count] != IR_GENERIC;
    }
}

/* The mbarrier is operand number `barrier`, and a multicast's blocks are the last before any cache policy. */
static struct copy_style read_style(struct lowering *lowering, unsigned barrier, ir_value *operands)
{
    static const struct modifier_meaning operations[] = {
        {PTX_MOD_AND, IR_ATOMIC_AND},
        {PTX_MOD_OR, IR_ATOMIC_OR},
        {PTX_MOD_XOR, IR_ATOMIC_XOR},
        {PTX_MOD_MIN, IR_ATOMIC_MINIMUM_UNSIGNED},
        {PTX_MOD_MAX, IR_ATOMIC_MAXIMUM_UNSIGNED},
        {PTX_MOD_INC, IR_ATOMIC_INCREMENT},
        {PTX_MOD_DEC, IR_ATOMIC_DECREMENT},
        {PTX_MOD_NONE, IR_ATOMIC_ADD},
    };
    struct copy_style style = {
        .signals = has(lowering, PTX_MOD_MBARRIER_COMPLETE_TX_BYTES),
        .multicasts = has(lowering, PTX_MOD_MULTICAST_CLUSTER),
        .reduces = has(lowering, PTX_MOD_REDUCE),
        .operation = meaning_of(lowering, operations),
    };
    if (style.signals)
        operands[COPY_BARRIER] = shared_operand(lowering, barrier);
    if (style.multicasts)
        operands[COPY_BLOCKS] =
            source(lowering, lowering->instruction->operand_count - 1 - has(lowering, PTX_MOD_L2_CACHE_HINT));
    return style;
}

static enum tensor_type reduced_type(const struct lowering *lowering)
{
    switch (lowering->instruction->types[0]) {
    case PTX_TYPE_S32: return TENSOR_S32;
    case PTX_TYPE_S64: return TENSOR_S64;
    case PTX_TYPE_F16: return TENSOR_F16;
    case PTX_TYPE_BF16: return TENSOR_BF16;
    case PTX_TYPE_F32: return TENSOR_F32;
    case PTX_TYPE_F64: return TENSOR_F64;
    default: return type_at(lowering, 0)->bits == 64 ? TENSOR_U64 : TENSOR_U32;
    }
}

static void lower_bulk_copy(struct lowering *lowering, const enum ir_space spaces[2])
{
    struct bulk_call bulk = bulk_between(lowering, spaces[0], spaces[1], source(lowering, 2));
    bool skips = has(lowering, PTX_MOD_IGNORE_OOB);
    bulk.copy.style = read_style(lowering, skips ? 5 : 3, bulk.operands);
    if (bulk.copy.style.reduces)
        bulk.copy.type = reduced_type(lowering);
    if (skips) {
        bulk.operands[BULK_SKIPPED_FIRST] = source(lowering, 3);
        bulk.operands[BULK_SKIPPED_LAST] = source(lowering, 4);
    }
    if (has(lowering, PTX_MOD_CP_MASK))
        bulk.operands[BULK_SKIPPED_MASK] =
            ir_with(lowering->builder, IR_XOR, source(lowering, lowering->instruction->operand_count - 1), UINT16_MAX);
    call_bulk(lowering, &bulk);
}

static uint32_t read_elements(struct lowering *lowering, const struct ptx_operand *vector, unsigned expected,
                              ir_value *values)
{
    if (element_count(vector) != expected)
        refuse(lowering, "has %u coordinates or offsets where it takes %u", element_count(vector), expected);
    for (unsigned index = 0; index < expected; index++)
        values[index] = read_operand(lowering, element_at(vector, index));
    return expected;
}

static void lower_tensor_copy(struct lowering *lowering, bool stores)
{
    static const struct modifier_meaning ranks[] = {
        {PTX_MOD_2D, 2}, {PTX_MOD_3D, 3}, {PTX_MOD_4D, 4}, {PTX_MOD_5D, 5}, {PTX_MOD_NONE, 1}};
    if (has(lowering, PTX_MOD_IM2COL_W) || has(lowering, PTX_MOD_IM2COL_W_128) || has(lowering, PTX_MOD_CTA_GROUP_2))
        unsupported(lowering);
    ir_value operands[TENSOR_COORDINATES + 2 * MOST_RANK] = {0};
    struct tensor_copy *copy = NEW(lowering->arena, struct tensor_copy);
    *copy = (struct tensor_copy){
        .style = read_style(lowering, 2, operands),
        .layout = has(lowering, PTX_MOD_IM2COL) || has(lowering, PTX_MOD_IM2COL_NO_OFFS) ? TENSOR_IM2COL : TENSOR_TILED,
        .rank = meaning_of(lowering, ranks),
        .stores = stores,
        .picks_rows = has(lowering, PTX_MOD_TILE_GATHER4) || has(lowering, PTX_MOD_TILE_SCATTER4),
    };

    const struct ptx_operand *tensor = operand_at(lowering, !stores);
    struct address map = read_address(lowering, tensor, IR_GENERIC);
    operands[TENSOR_MAP] = to_generic(lowering, map.space, address_value(lowering, map));
    operands[TENSOR_TILE] = shared_operand(lowering, stores);
    uint32_t count = TENSOR_COORDINATES;
    count += read_elements(lowering, &tensor->elements[tensor->element_count - 1],
                           copy->picks_rows ? MOST_RANK : copy->rank, &operands[count]);
    if (has(lowering, PTX_MOD_IM2COL))
        count += read_elements(lowering, operand_at(lowering, 3), copy->rank - 2, &operands[count]);
    call_copy(lowering, IR_BUILTIN_TENSOR_COPY, copy, count, operands);
}

void lower_cp(struct lowering *lowering)
{
    enum ir_space spaces[2] = {IR_GENERIC, IR_GENERIC};
    read_spaces(lowering, spaces);
    if (has(lowering, PTX_MOD_MBARRIER))
        lower_copy_arrival(lowering);
    else if (spaces[1] == IR_GENERIC) /* Groups and prefetches. */
        return;
    else if (has(lowering, PTX_MOD_TENSOR))
        lower_tensor_copy(lowering, spaces[0] == IR_GLOBAL);
    else if (has(lowering, PTX_MOD_BULK))
        lower_bulk_copy(lowering, spaces);
    else
        lower_small_copy(lowering);
}

void lower_bulk_store(struct lowering *lowering)
{
    struct bulk_call bulk = bulk_of_zeros(lowering, 8, resize(lowering->builder, source(lowering, 1), IR_B32, false));
    call_bulk(lowering, &bulk);
}

/* The warp makes one copy. Any lane may have edited the map, and any may use it next. */
static void publish_tensor_map(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    struct ir_block *copying = ir_new_block(builder->program), *after = ir_new_block(builder->program);
    converge(lowering);
    ir_branch(builder, ir_with(builder, IR_EQUAL, ir_special(builder, IR_LANE), 0), copying, after);
    builder->block = copying;
    struct bulk_call bulk = bulk_between(lowering, IR_GLOBAL, IR_SHARED, constant32(builder, TENSOR_MAP_SIZE));
    call_bulk(lowering, &bulk);
    ir_jump(builder, after);
    builder->block = after;
    converge(lowering);
    ir_append(builder, IR_FENCE, IR_VOID, 0, NULL);
}

#define FIELD(member) offsetof(struct tensor_map, member), sizeof(((struct tensor_map *)NULL)->member)

/* A field of an array is its first element. A constant must be below `choices`, if there are any. */
static const struct map_field {
    enum ptx_modifier modifier;
    uint8_t offset, size, choices;
} map_fields[] = {
    {PTX_MOD_GLOBAL_ADDRESS, FIELD(address), 0},
    {PTX_MOD_RANK, FIELD(last_dimension), 0},
    {PTX_MOD_BOX_DIM, FIELD(box[0]), 0},
    {PTX_MOD_GLOBAL_DIM, FIELD(sizes[0]), 0},
    {PTX_MOD_GLOBAL_STRIDE, FIELD(strides[0]), 0},
    {PTX_MOD_ELEMENT_STRIDE, FIELD(steps[0]), 0},
    {PTX_MOD_ELEMTYPE, FIELD(type), TENSOR_TYPE_COUNT},
    {PTX_MOD_INTERLEAVE_LAYOUT, FIELD(interleave), INTERLEAVE_COUNT},
    {PTX_MOD_SWIZZLE_MODE, FIELD(swizzle), SWIZZLE_COUNT},
    {PTX_MOD_FILL_MODE, FIELD(fills_nan), 2},
    {PTX_MOD_SWIZZLE_ATOMICITY, FIELD(unused), 1},
};

static void replace_field(struct lowering *lowering, const struct map_field *member)
{
    unsigned last = lowering->instruction->operand_count - 1;
    uint64_t dimension = last > 1 ? operand_at(lowering, 1)->value : 0, constant = operand_at(lowering, last)->value;
    if (dimension >= MOST_RANK)
        refuse(lowering, "names a dimension that no tensor has");
    if (member->choices && constant >= member->choices)
        refuse(lowering, "is not supported with the value %u", (unsigned)constant);
    struct address map = read_address(lowering, operand_at(lowering, 0), instruction_space(lowering));
    struct address place = {map.space, address_value(lowering, map),
                            (int32_t)(member->offset + dimension * member->size)};
    ir_value value = resize(lowering->builder, source(lowering, last), container_of_bits(8 * member->size), false);
    ir_store(lowering->builder, access_at(lowering, place, member->size), place.base, &value);
}

void lower_tensormap(struct lowering *lowering)
{
    if (has(lowering, PTX_MOD_CP_FENCEPROXY))
        publish_tensor_map(lowering);
    for (size_t index = 0; index < COUNT_OF(map_fields); index++)
        if (has(lowering, map_fields[index].modifier))
            replace_field(lowering, &map_fields[index]);
}

/* A request to take over another cluster's work may fail, and here it always does. Its response is four words: the
 * first block's coordinates, and whether it succeeded. */
static void try_cancel(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    struct bulk_call bulk = bulk_of_zeros(lowering, BULK_GRANULE, constant32(builder, BULK_GRANULE));
    bulk.copy.style = read_style(lowering, 1, bulk.operands);
    if (has(lowering, PTX_MOD_MULTICAST_CLUSTER_ALL)) {
        struct ptx_operand count = {.kind = PTX_OPERAND_SPECIAL, .index = PTX_SPECIAL_CLUSTER_NCTARANK};
        ir_value past =
            ir_binary(builder, IR_SHIFT_LEFT, constant32(builder, 1), read_special_register(lowering, &count));
        bulk.copy.style.multicasts = true;
        bulk.operands[COPY_BLOCKS] = ir_with(builder, IR_SUBTRACT, past, 1);
    }
    call_bulk(lowering, &bulk);
}

void lower_clusterlaunchcontrol(struct lowering *lowering)
{
    static const struct modifier_meaning first_words[] = {
        {PTX_MOD_GET_FIRST_CTAID_Y, 1}, {PTX_MOD_GET_FIRST_CTAID_Z, 2}, {PTX_MOD_IS_CANCELED, 3}, {PTX_MOD_NONE, 0}};
    if (has(lowering, PTX_MOD_TRY_CANCEL)) {
        try_cancel(lowering);
        return;
    }
    struct ir_builder *builder = lowering->builder;
    const struct ptx_operand *results = operand_at(lowering, 0);
    ir_value halves[2];
    read_halves(lowering, operand_at(lowering, 1), halves);
    for (unsigned index = 0; index < element_count(results); index++) {
        unsigned number = meaning_of(lowering, first_words) + index;
        ir_value word = field(builder, halves[number / 2], number % 2 * 32, 32, false);
        write_operand(lowering, element_at(results, index),
                      has(lowering, PTX_MOD_IS_CANCELED) ? is_nonzero(builder, word) : word);
    }
}
