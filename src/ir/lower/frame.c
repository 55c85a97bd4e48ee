/* A frame's registers, labels and variables, and the moving of bytes among them. */
#include "ir/lower/functions.h"

/* Far more than any GPU gives a thread, and small enough that sums cannot wrap. */
enum { LARGEST_FRAME = 16 << 20 };

struct ir_variable *register_variable(struct lowering *lowering, struct frame *frame, uint32_t index, unsigned half)
{
    struct ir_variable **place = &frame->registers[2 * (size_t)index + half];
    if (!*place) {
        unsigned bits = ptx_types[frame->procedure->body->registers.items[index]].bits;
        *place = ir_new_variable(lowering->builder->program, container_of_bits(bits));
    }
    return *place;
}

struct ir_block *label_block(struct lowering *lowering, uint32_t index)
{
    struct ir_block **place = &lowering->frame->labels[index];
    if (!*place)
        *place = ir_new_block(lowering->builder->program);
    return *place;
}

static void append_word(struct lowering *lowering, struct storage *storage, uint32_t size, struct ir_variable *variable)
{
    APPEND(lowering->arena, storage->words, (struct word){storage->size, size, variable, false});
    storage->size += size;
}

static void append_register(struct lowering *lowering, struct storage *storage, struct frame *frame, uint32_t index)
{
    unsigned size = ptx_types[frame->procedure->body->registers.items[index]].bits / 8;
    if (!size)
        refuse(lowering, "passes a predicate, which is not supported");
    for (unsigned half = 0; half * 8 < size; half++)
        append_word(lowering, storage, MINIMUM(size, 8), register_variable(lowering, frame, index, half));
}

static void check_frame_size(struct lowering *lowering, uint64_t size)
{
    if (size > LARGEST_FRAME)
        refuse(lowering, "needs more than %d MiB of local memory for each thread", LARGEST_FRAME >> 20);
}

struct storage storage_in_words(struct lowering *lowering, struct layout layout)
{
    check_frame_size(lowering, layout.size);
    struct storage storage = {0};
    while (storage.size < layout.size) {
        bool is_wide = storage.size < LARGEST_PARAMETER_IN_WORDS && layout.wide_words >> storage.size / 8 & 1;
        append_word(lowering, &storage, is_wide ? 8 : 4,
                    ir_new_variable(lowering->builder->program, is_wide ? IR_B64 : IR_B32));
    }
    return storage;
}

static struct storage storage_in_memory(struct lowering *lowering, struct frame *frame, uint64_t size,
                                        uint32_t alignment)
{
    check_frame_size(lowering, size);
    uint64_t offset = round_up(frame->local_end, alignment);
    check_frame_size(lowering, offset + size);
    frame->local_end = (uint32_t)(offset + size);
    frame->owner->local_size = MAXIMUM(frame->owner->local_size, frame->local_end);
    frame->owner->local_alignment = MAXIMUM(frame->owner->local_alignment, alignment);
    return (struct storage){.size = (uint32_t)size, .offset = (uint32_t)offset, .in_memory = true};
}

static struct storage place_variable(struct lowering *lowering, struct frame *frame, const struct ptx_symbol *symbol)
{
    struct layout layout = frame->procedure->layouts[symbol->index];
    struct storage storage = {0};
    if (is_kernel_parameter(frame->procedure->function, symbol))
        return storage;
    if (symbol->space == PTX_SPACE_REGISTER) {
        for (uint32_t index = symbol->first_register; storage.size < MAXIMUM(symbol->size, 1); index++)
            append_register(lowering, &storage, frame, index);
        return storage;
    }
    if (symbol->space == PTX_SPACE_LOCAL)
        return storage_in_memory(lowering, frame, layout.size, MAXIMUM(symbol->alignment, 1));
    /* In whole, aligned words, so that a copy may use those of its other side. */
    if (layout.in_memory || layout.size > LARGEST_PARAMETER_IN_WORDS)
        return storage_in_memory(lowering, frame, round_up(layout.size, 8), MAXIMUM(symbol->alignment, 8));
    storage = storage_in_words(lowering, layout);
    const struct ptx_function *function = frame->procedure->function;
    for (uint32_t index = 0; index < storage.words.count; index++) {
        struct word *word = &storage.words.items[index];
        word->is_blank = symbol->index >= function->results.count + function->parameters.count;
        if (symbol->index < function->results.count)
            ir_set(lowering->builder, word->variable, ir_constant(lowering->builder, word->variable->type, 0));
    }
    return storage;
}

struct frame *new_frame(struct lowering *lowering, struct procedure *procedure, const struct frame *caller)
{
    const struct ptx_body *body = procedure->body;
    struct frame *frame = NEW(lowering->arena, struct frame);
    *frame = (struct frame){
        .procedure = procedure,
        .owner = caller ? caller->owner : procedure,
        .registers = NEW_ARRAY(lowering->arena, struct ir_variable *, 2 * (size_t)body->registers.count),
        .labels = NEW_ARRAY(lowering->arena, struct ir_block *, body->instructions.count + 1),
        .variables = NEW_ARRAY(lowering->arena, struct storage, body->variables.count),
        .local_end = caller ? caller->local_end : 0,
        .exit = ir_new_block(lowering->builder->program),
    };
    FOR_EACH (symbol, body->variables)
        frame->variables[symbol->index] = place_variable(lowering, frame, symbol);
    return frame;
}

struct storage operand_storage(struct lowering *lowering, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_SYMBOL && operand->symbol->space == PTX_SPACE_PARAMETER &&
        !is_kernel_parameter(lowering->frame->procedure->function, operand->symbol))
        return lowering->frame->variables[operand->symbol->index];
    struct storage storage = {0};
    for (unsigned index = 0; index < element_count(operand); index++) {
        const struct ptx_operand *element = element_at(operand, index);
        if (element->kind == PTX_OPERAND_REGISTER) {
            append_register(lowering, &storage, lowering->frame, element->index);
        } else if (element->kind != PTX_OPERAND_SINK) {
            ir_value value = read_whole(lowering, element);
            struct ir_variable *variable = ir_new_variable(lowering->builder->program, value->type);
            ir_set(lowering->builder, variable, value);
            append_word(lowering, &storage, ir_bits(value->type) / 8, variable);
        }
    }
    return storage;
}

ir_value storage_address(struct lowering *lowering, const struct storage *storage)
{
    struct ir_builder *builder = lowering->builder;
    struct ir_variable *base = lowering->frame->owner->base;
    return base ? ir_with(builder, IR_ADD, ir_get(builder, base), storage->offset)
                : constant32(builder, storage->offset);
}

static struct ir_access local_access(int64_t offset, uint32_t size)
{
    return (struct ir_access){.space = IR_LOCAL, .size = (uint8_t)size, .count = 1, .offset = (int32_t)offset};
}

/* The first that ends after the offset. */
static uint32_t first_word(const struct storage *storage, int64_t offset)
{
    uint32_t low = 0, high = storage->words.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (storage->words.items[middle].offset + storage->words.items[middle].size > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool starts_before(const struct storage *storage, uint32_t index, int64_t end)
{
    return index < storage->words.count && storage->words.items[index].offset < end;
}

/* The value, moved up by some bytes or down by a negative number of them, as a `type`. */
static ir_value move_bytes(struct ir_builder *builder, ir_value value, int64_t bytes, enum ir_type type)
{
    if (bytes < 0)
        return resize(builder, ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, value, 8 * -bytes), type, false);
    return ir_with(builder, IR_SHIFT_LEFT, resize(builder, value, type, false), 8 * bytes);
}

static ir_value read_word(struct ir_builder *builder, struct word word)
{
    return word.is_blank ? ir_constant(builder, word.variable->type, 0) : ir_get(builder, word.variable);
}

static void write_word(struct ir_builder *builder, struct word *word, ir_value value)
{
    ir_set(builder, word->variable, value);
    word->is_blank = false;
}

ir_value storage_load(struct lowering *lowering, const struct storage *storage, int64_t offset, uint32_t size)
{
    struct ir_builder *builder = lowering->builder;
    ir_value value = ir_constant(builder, container_of_bits(8 * size), 0);
    if (storage->in_memory)
        ir_load(builder, local_access(offset, size), storage_address(lowering, storage), &value);
    for (uint32_t index = first_word(storage, offset); starts_before(storage, index, offset + size); index++) {
        struct word word = storage->words.items[index];
        value = ir_binary(builder, IR_OR,
                          move_bytes(builder, read_word(builder, word), word.offset - offset, value->type), value);
    }
    return field(builder, value, 0, 8 * size, false);
}

void storage_store(struct lowering *lowering, const struct storage *storage, int64_t offset, uint32_t size,
                   ir_value value)
{
    struct ir_builder *builder = lowering->builder;
    if (storage->in_memory)
        ir_store(builder, local_access(offset, size), storage_address(lowering, storage), &value);
    for (uint32_t index = first_word(storage, offset); starts_before(storage, index, offset + size); index++) {
        struct word *word = &storage->words.items[index];
        enum ir_type type = word->variable->type;
        int64_t distance = offset - word->offset;
        ir_value mask = move_bytes(builder, ir_constant(builder, IR_B64, low_bits(8 * size)), distance, type);
        ir_value merged = move_bytes(builder, value, distance, type);
        if (mask->constant != ir_all_ones(type))
            merged = merge_bits(builder, mask, merged, read_word(builder, *word));
        write_word(builder, word, field(builder, merged, 0, 8 * word->size, false));
    }
}

void storage_copy(struct lowering *lowering, const struct storage *to, const struct storage *from)
{
    struct ir_builder *builder = lowering->builder;
    uint32_t size = MINIMUM(to->size, from->size);
    if (!to->in_memory) {
        for (uint32_t index = 0; starts_before(to, index, size); index++) {
            struct word *word = &to->words.items[index];
            write_word(builder, word, storage_load(lowering, from, word->offset, word->size));
        }
    } else if (!from->in_memory) {
        FOR_EACH (word, from->words)
            if (word.offset < size)
                storage_store(lowering, to, word.offset, word.size, read_word(builder, word));
    } else {
        for (uint32_t offset = 0; offset < size; offset += 8)
            storage_store(lowering, to, offset, 8, storage_load(lowering, from, offset, 8));
    }
}
