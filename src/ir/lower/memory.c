/* Loads, stores, fences and hints. */
#include "ir/lower/asynchronous.h"
#include "ir/lower/functions.h"

/* The elements that a load or store moves. A 128-bit value is two of them. */
struct elements {
    unsigned count, size;
    bool are_halves;
    ir_value values[IR_MAXIMUM_ELEMENTS];
};

static struct elements elements_of(struct lowering *lowering, const struct ptx_operand *data)
{
    unsigned size = type_at(lowering, 0)->bits / 8;
    struct elements elements = {.count = element_count(data), .size = size};
    if (size == 16)
        elements = (struct elements){.count = 2 * elements.count, .size = 8, .are_halves = true};
    if (elements.count > IR_MAXIMUM_ELEMENTS)
        unsupported(lowering);
    return elements;
}

/* The storage of the function's parameter that the operand names, or NULL. */
static const struct storage *named_parameter(const struct lowering *lowering, const struct ptx_operand *address)
{
    const struct ptx_operand *base = &address->elements[0];
    if (base->kind != PTX_OPERAND_SYMBOL || base->symbol->space != PTX_SPACE_PARAMETER ||
        is_kernel_parameter(lowering->frame->procedure->function, base->symbol))
        return NULL;
    return &lowering->frame->variables[base->symbol->index];
}

static int64_t element_offset(const struct ptx_operand *address, const struct elements *elements, unsigned index)
{
    return (int32_t)((uint64_t)address->value + (uint64_t)address->elements[0].value +
                     (uint64_t)index * elements->size);
}

/* Returns false if the place is not a constant, aligned one among the kernel's parameters. */
static bool load_kernel_parameter(struct lowering *lowering, struct address address, struct elements *elements)
{
    if (address.space != IR_PARAMETERS || address.base->operation != IR_CONSTANT)
        return false;
    uint64_t offset = (uint32_t)(address.base->constant + (uint64_t)address.offset);
    uint64_t size = elements->size;
    if (offset % size || offset + size * elements->count > lowering->kernel->parameter_size)
        return false;
    for (unsigned index = 0; index < elements->count; index++, offset += size) {
        ir_value word = ir_leaf(lowering->builder, IR_PARAMETER, container_of_bits(8 * size), offset - offset % 4);
        elements->values[index] = field(lowering->builder, word, 8 * (offset % 4), 8 * size, false);
    }
    return true;
}

static struct ir_access access_for(const struct lowering *lowering, struct address address,
                                   const struct elements *elements)
{
    struct ir_access access = access_at(lowering, address, elements->size);
    access.count = (uint8_t)elements->count;
    return access;
}

void lower_load(struct lowering *lowering)
{
    const struct ptx_operand *data = operand_at(lowering, 0), *place = operand_at(lowering, 1);
    const struct storage *parameter = named_parameter(lowering, place);
    struct elements elements = elements_of(lowering, data);
    if (parameter) {
        for (unsigned index = 0; index < elements.count; index++)
            elements.values[index] =
                storage_load(lowering, parameter, element_offset(place, &elements, index), elements.size);
    } else {
        struct address address = read_address(lowering, place, instruction_space(lowering));
        if (!load_kernel_parameter(lowering, address, &elements))
            ir_load(lowering->builder, access_for(lowering, address, &elements), address.base, elements.values);
    }
    for (unsigned index = 0; index < element_count(data); index++) {
        if (elements.are_halves)
            write_halves(lowering, element_at(data, index), &elements.values[2 * (size_t)index]);
        else
            write_operand(lowering, element_at(data, index), elements.values[index]);
    }
}

/* A store with sinks leaves those elements of memory as they are. */
static void store_around_sinks(struct lowering *lowering, const struct ptx_operand *data, struct address address,
                               const struct elements *elements)
{
    ir_value start = address_value(lowering, address);
    for (unsigned index = 0; index < elements->count; index++) {
        address.offset = (int32_t)(index * elements->size);
        if (element_at(data, index >> elements->are_halves)->kind != PTX_OPERAND_SINK)
            ir_store(lowering->builder, access_at(lowering, address, elements->size), start, &elements->values[index]);
    }
}

void lower_store(struct lowering *lowering)
{
    if (has(lowering, PTX_MOD_BULK)) {
        lower_bulk_store(lowering);
        return;
    }
    const struct ptx_operand *place = operand_at(lowering, 0), *data = operand_at(lowering, 1);
    const struct storage *parameter = named_parameter(lowering, place);
    struct elements elements = elements_of(lowering, data);
    bool has_sink = false;
    for (unsigned index = 0; index < element_count(data); index++) {
        has_sink |= element_at(data, index)->kind == PTX_OPERAND_SINK;
        if (elements.are_halves)
            read_halves(lowering, element_at(data, index), &elements.values[2 * (size_t)index]);
        else
            elements.values[index] = read_operand(lowering, element_at(data, index));
    }
    if (parameter) {
        for (unsigned index = 0; index < elements.count; index++)
            storage_store(lowering, parameter, element_offset(place, &elements, index), elements.size,
                          elements.values[index]);
        return;
    }
    struct address address = read_address(lowering, place, instruction_space(lowering));
    if (has_sink)
        store_around_sinks(lowering, data, address, &elements);
    else
        ir_store(lowering->builder, access_for(lowering, address, &elements), address.base, elements.values);
    signal_stored_bytes(lowering, address, elements.count * elements.size);
}

/* Every proxy reaches the same memory in the same order here, so a fence between proxies has nothing to do. */
void lower_fence(struct lowering *lowering)
{
    if (!has(lowering, PTX_MOD_PROXY))
        ir_append(lowering->builder, IR_FENCE, IR_VOID, 0, NULL);
}

/* A policy is opaque, and no access reads it. */
void lower_createpolicy(struct lowering *lowering)
{
    set_result(lowering, ir_constant(lowering->builder, IR_B64, 0));
}

/* These steer caches, counters and the register file, and change no result. */
void lower_hint(struct lowering *lowering)
{
    (void)lowering;
}
