/* Whether operands fit a form. Looking and settling are separate passes, because several forms may be tried. */
#include "ptx/bounds.h"
#include "ptx/constant.h"
#include "ptx/forms.h"

static bool is_destination(const struct slot *slot)
{
    return slot->kind == SLOT_DESTINATION || slot->kind == SLOT_DESTINATION_OR_SINK;
}

static struct constant constant_of(const struct ptx_operand *operand)
{
    return (struct constant){operand->index, operand->value};
}

static bool is_plain_float(enum ptx_type type)
{
    return type == PTX_TYPE_F16 || type == PTX_TYPE_F32 || type == PTX_TYPE_F64;
}

static bool is_integer(enum ptx_type type)
{
    return ptx_types[type].class == PTX_CLASS_SIGNED || ptx_types[type].class == PTX_CLASS_UNSIGNED;
}

static bool register_fits(enum ptx_type declared, const struct slot *slot, bool is_element)
{
    uint32_t bits = ptx_types[declared].bits, expected = ptx_types[slot->type].bits;
    if (slot->may_be_wider ? bits < expected : bits != expected)
        return false;
    /* The elements of a vector may mix integers and floats. */
    return is_element || !((is_plain_float(declared) && is_integer(slot->type)) ||
                           (is_integer(declared) && is_plain_float(slot->type)));
}

static bool scalar_fits(const struct checker *checker, const struct slot *slot, const struct ptx_operand *operand,
                        bool is_element)
{
    if (operand->negated && !slot->may_be_negated && (slot->type != PTX_TYPE_PRED || is_destination(slot)))
        return false;
    if (operand->selector && !choices_include(slot->selectors, operand->selector, &(struct requirement){0}))
        return false;
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER:
        return slot->kind != SLOT_NUMBER && register_fits(checker->registers[operand->index], slot, is_element);
    case PTX_OPERAND_IMMEDIATE:
        return !is_destination(slot) && (constant_suits(constant_of(operand), slot->type) ||
                                         (is_element && constant_is_integer(constant_of(operand))));
    case PTX_OPERAND_SPECIAL:
        return (slot->kind == SLOT_SOURCE_OR_SPECIAL || slot->kind == SLOT_SOURCE_OR_SYMBOL ||
                (slot->kind == SLOT_SOURCE && is_element)) &&
               (slot->type == PTX_TYPE_PRED) == (ptx_specials[operand->index].type == PTX_TYPE_PRED);
    case PTX_OPERAND_SYMBOL:
        /* ptxas takes `name + 4` wherever it takes a number, but the bare name only where the ISA says so. */
        return (slot->kind == SLOT_SOURCE_OR_SYMBOL || (slot->kind == SLOT_SOURCE && operand->value)) &&
               ptx_types[slot->type].bits >= 16;
    case PTX_OPERAND_SINK:
        return slot->kind == SLOT_DESTINATION_OR_SINK || slot->kind == SLOT_SOURCE_OR_GAP ||
               (is_element && is_destination(slot));
    default: return false;
    }
}

/* What the slot expects of each element of `vector`. */
static struct slot element_slot(const struct slot *slot, const struct ptx_operand *vector)
{
    struct slot element = *slot;
    if (slot->length != SLOT_PARTS)
        return element;
    uint32_t count = vector->element_count, bits = count == 2 || count == 4 ? ptx_types[slot->type].bits / count : 0;
    element.type = bits >= 8 ? ptx_bits_type(bits) : PTX_TYPE_NONE;
    return element;
}

/* A vector of one element may be written with or without its braces. */
static bool value_fits(const struct checker *checker, const struct slot *slot, const struct ptx_operand *operand)
{
    if (operand->kind != PTX_OPERAND_VECTOR)
        return slot->length <= 1 && slot->length != SLOT_PARTS && scalar_fits(checker, slot, operand, slot->length);
    struct slot element = element_slot(slot, operand);
    if (!element.type || (slot->length >= 0 && operand->element_count != (uint32_t)MAXIMUM(slot->length, 1)))
        return false;
    for (uint32_t index = 0; index < operand->element_count; index++)
        if (!scalar_fits(checker, &element, &operand->elements[index], true))
            return false;
    return true;
}

static const struct slot coordinates_slot = {.kind = SLOT_SOURCE, .type = PTX_TYPE_B32, .length = SLOT_ANY_LENGTH};
static const struct slot predicate_slot = {.kind = SLOT_DESTINATION_OR_SINK, .type = PTX_TYPE_PRED};

static bool base_fits(const struct checker *checker, const struct ptx_operand *base, uint32_t spaces)
{
    if (base->kind == PTX_OPERAND_SYMBOL)
        return !base->symbol->function && (!spaces || spaces >> base->symbol->space & 1);
    if (base->kind != PTX_OPERAND_REGISTER)
        return base->kind == PTX_OPERAND_IMMEDIATE;
    uint32_t bits = ptx_types[checker->registers[base->index]].bits;
    return bits >= 16 && bits <= 64 && !base->selector;
}

static bool texture_fits(const struct checker *checker, const struct slot *slot, const struct ptx_operand *operand)
{
    if ((operand->element_count > 1) != (slot->length > 0))
        return false;
    uint32_t handle_count = operand->element_count - (slot->length > 0);
    for (uint32_t index = 0; index < handle_count; index++)
        if (!base_fits(checker, &operand->elements[index], 0))
            return false;
    const struct ptx_operand *coordinates = &operand->elements[handle_count];
    return !slot->length || (MAXIMUM(coordinates->element_count, 1) >= (uint32_t)slot->length &&
                             value_fits(checker, &coordinates_slot, coordinates));
}

static bool operand_fits(const struct checker *checker, const struct spelling *spelling, const struct slot *slot,
                         const struct ptx_operand *operand)
{
    switch (slot->kind) {
    case SLOT_LABEL: return operand->kind == PTX_OPERAND_LABEL;
    case SLOT_LIST: return operand->kind == PTX_OPERAND_LIST;
    case SLOT_TEXTURE: return operand->kind == PTX_OPERAND_ADDRESS && texture_fits(checker, slot, operand);
    case SLOT_ADDRESS:
        return operand->kind == PTX_OPERAND_ADDRESS && operand->element_count == 1 &&
               base_fits(checker, operand->elements, ptx_spaces_named(&spelling->instruction));
    default:
        if (operand->kind != PTX_OPERAND_PAIR)
            return slot->pair != SLOT_PAIRED && value_fits(checker, slot, operand);
        return slot->pair != SLOT_SINGLE && scalar_fits(checker, &predicate_slot, &operand->elements[1], false) &&
               (operand->elements->kind == PTX_OPERAND_SINK || value_fits(checker, slot, operand->elements));
    }
}

static void settle_scalar(struct ptx_operand *operand, enum ptx_type type)
{
    operand->type = type;
    if (operand->kind == PTX_OPERAND_IMMEDIATE) {
        operand->value = constant_as(constant_of(operand), type);
        operand->index = 0;
    }
}

static void settle_value(const struct checker *checker, const struct slot *slot, struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_VECTOR && slot->length == SLOT_SCALAR)
        *operand = operand->elements[0];
    else if (operand->kind != PTX_OPERAND_VECTOR && slot->length != SLOT_SCALAR)
        *operand = (struct ptx_operand){.kind = PTX_OPERAND_VECTOR,
                                        .element_count = 1,
                                        .elements = arena_copy(checker->arena, operand, sizeof *operand)};
    settle_scalar(operand, slot->type);
    for (uint32_t index = 0; index < operand->element_count; index++)
        settle_scalar((struct ptx_operand *)&operand->elements[index], element_slot(slot, operand).type);
}

static void settle(const struct checker *checker, const struct slot *slot, struct ptx_operand *operand)
{
    struct ptx_operand *elements = (struct ptx_operand *)operand->elements;
    uint32_t count = operand->element_count;
    if (operand->kind == PTX_OPERAND_ADDRESS) {
        if (count > 1)
            settle_value(checker, &coordinates_slot, &elements[--count]);
        for (struct ptx_operand *base = elements; base < elements + count; base++)
            settle_scalar(base, base->kind == PTX_OPERAND_REGISTER ? checker->registers[base->index] : PTX_TYPE_U64);
    } else if (operand->kind == PTX_OPERAND_PAIR) {
        operand->type = slot->type;
        settle_value(checker, slot, &elements[0]);
        settle_scalar(&elements[1], PTX_TYPE_PRED);
    } else if (operand->kind != PTX_OPERAND_LIST && operand->kind != PTX_OPERAND_LABEL) {
        settle_value(checker, slot, operand);
    }
}

/* How far a candidate got: `count` operands fit, and `slots[count]` is what the next one should have been. */
struct attempt {
    const struct slot *slots[PTX_LIMIT_OPERANDS + 1];
    uint32_t count;
};

static void try_candidate(const struct checker *checker, const struct spelling *spelling,
                          const struct candidate *candidate, const struct ptx_operand *operands, uint32_t count,
                          struct attempt *attempt)
{
    uint32_t spare = count - candidate->required_count;
    attempt->count = 0;
    for (uint32_t index = 0; index < candidate->slots.count && attempt->count < count; index++) {
        const struct slot *slot = &candidate->slots.items[index];
        if (slot->is_optional && !spare)
            continue;
        attempt->slots[attempt->count] = slot;
        if (operand_fits(checker, spelling, slot, &operands[attempt->count])) {
            attempt->slots[++attempt->count] = slot;
            spare -= slot->is_optional;
        } else if (!slot->is_optional) {
            return;
        }
    }
}

static const char *describe(struct arena *arena, const struct slot *slot)
{
    const char *type = ptx_types[slot->type].name;
    if (slot->kind == SLOT_ADDRESS)
        return "an address in brackets, in the state space of the instruction";
    if (slot->kind == SLOT_TEXTURE)
        return arena_format(arena, "a handle and %d coordinates, in brackets", slot->length);
    if (slot->kind == SLOT_NUMBER)
        return "an integer constant";
    if (slot->length > 0)
        return arena_format(arena, "a vector of %d .%s", slot->length, type);
    if (slot->length < 0)
        return arena_format(arena, "a vector %s .%s", slot->length == SLOT_PARTS ? "that makes up a" : "of", type);
    if (slot->pair == SLOT_PAIRED)
        return arena_format(arena, "a register of type .%s and a predicate, as in d|p", type);
    return arena_format(arena, "a register%s of type .%s", is_destination(slot) ? "" : " or a constant", type);
}

struct verdict spelling_check(const struct checker *checker, const struct spelling *spelling,
                              struct ptx_operand *operands, uint32_t count)
{
    const char *name = spelling->instruction.spelling, *unmet = NULL;
    const struct slot *missed = NULL;
    uint32_t missed_index = 0;
    for (uint32_t index = 0; index < spelling->candidates.count; index++) {
        const struct candidate *candidate = &spelling->candidates.items[index];
        if (count < candidate->required_count || count > candidate->slots.count)
            continue;
        struct attempt attempt;
        try_candidate(checker, spelling, candidate, operands, count, &attempt);
        if (attempt.count < count) {
            if (!missed || attempt.count > missed_index) {
                missed = attempt.slots[attempt.count];
                missed_index = attempt.count;
            }
            continue;
        }
        const char *lack = requirement_unmet(checker->arena, candidate->requirement, checker->target, checker->version);
        for (uint32_t operand = 0; operand < count && !lack; operand++)
            if (attempt.slots[operand]->is_optional)
                lack = requirement_unmet(checker->arena, attempt.slots[operand]->requirement, checker->target,
                                         checker->version);
        if (lack) {
            unmet = unmet ? unmet : lack;
            continue;
        }
        for (uint32_t operand = 0; operand < count; operand++)
            settle(checker, attempt.slots[operand], &operands[operand]);
        return (struct verdict){.is_known = true};
    }
    struct arena *arena = checker->arena;
    if (unmet)
        return (struct verdict){.complaint = arena_format(arena, "'%s' %s", name, unmet), .is_known = true};
    return (struct verdict){.complaint = missed ? arena_format(arena, "operand %u of '%s' must be %s", missed_index + 1,
                                                               name, describe(arena, missed))
                                                : arena_format(arena, "'%s' takes %u operands, not %u", name,
                                                               spelling->candidates.items->required_count, count)};
}

bool argument_fits(const struct checker *checker, struct ptx_operand *operand, const struct ptx_symbol *formal,
                   bool is_result)
{
    operand->type = formal->type;
    if (operand->kind == PTX_OPERAND_SYMBOL)
        return operand->symbol->space == PTX_SPACE_PARAMETER &&
               (!formal->size || operand->symbol->size == formal->size);
    if (operand->kind == PTX_OPERAND_SINK)
        return is_result;
    uint32_t length = formal->size / divide_rounding_up(ptx_types[formal->type].bits, 8);
    struct slot slot = {.kind = is_result ? SLOT_DESTINATION : SLOT_SOURCE,
                        .type = formal->type,
                        .length = length > 1 ? length : SLOT_SCALAR};
    if (!length || !value_fits(checker, &slot, operand))
        return false;
    settle_value(checker, &slot, operand);
    return true;
}
