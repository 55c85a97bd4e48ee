/* From a spelling such as "ld.global.v2.f32" to the forms that it matches, and what each expects of the operands. */
#include <stdlib.h>
#include <string.h>

#include "ptx/bounds.h"
#include "ptx/forms.h"

/* What follows the opcode. Modifiers come in any order, and types in the order of the form. */
struct words {
    const char *names[PTX_LIMIT_WORDS];
    uint32_t count;
    uint32_t types; /* A bit for each word that is one. */
};

uint32_t ptx_spaces_named(const struct ptx_instruction *instruction)
{
    uint32_t spaces = 0;
    for (uint32_t index = 0; index < instruction->modifier_count; index++) {
        switch (instruction->modifiers[index]) {
        case PTX_MOD_GLOBAL: spaces |= 1 << PTX_SPACE_GLOBAL; break;
        case PTX_MOD_CONST: spaces |= 1 << PTX_SPACE_CONSTANT; break;
        case PTX_MOD_LOCAL: spaces |= 1 << PTX_SPACE_LOCAL; break;
        case PTX_MOD_SHARED:
        case PTX_MOD_SHARED_CTA:
        case PTX_MOD_SHARED_CLUSTER: spaces |= 1 << PTX_SPACE_SHARED; break;
        case PTX_MOD_PARAM:
        case PTX_MOD_PARAM_ENTRY:
        case PTX_MOD_PARAM_FUNC: spaces |= 1 << PTX_SPACE_PARAMETER; break;
        default: break;
        }
    }
    return spaces;
}

/* The number in the first modifier that is spelled `letter` and digits, such as the 4 of .v4; else 0. */
static uint32_t number_after(const struct ptx_instruction *instruction, char letter)
{
    for (uint32_t index = 0; index < instruction->modifier_count; index++) {
        const char *name = ptx_modifier_names[instruction->modifiers[index]];
        if (name[0] == letter && name[1] >= '0' && name[1] <= '9')
            return strtoul(name + 1, NULL, 10);
    }
    return 0;
}

static uint32_t coordinate_count(const struct ptx_instruction *instruction)
{
    static const struct {
        enum ptx_modifier geometry;
        uint32_t count;
    } geometries[] = {
        {PTX_MOD_TILE_GATHER4, 5}, {PTX_MOD_TILE_SCATTER4, 5},
        {PTX_MOD_1D, 1},           {PTX_MOD_2D, 2},
        {PTX_MOD_3D, 3},           {PTX_MOD_4D, 4},
        {PTX_MOD_5D, 5},           {PTX_MOD_A1D, 2},
        {PTX_MOD_A2D, 3},          {PTX_MOD_CUBE, 3},
        {PTX_MOD_ACUBE, 4},        {PTX_MOD_2DMS, 3},
        {PTX_MOD_A2DMS, 4},
    };
    for (size_t index = 0; index < COUNT_OF(geometries); index++)
        if (ptx_has(instruction, geometries[index].geometry))
            return geometries[index].count;
    return 0;
}

/* Makes the slot, whose type is that of the elements, one thread's share of the matrix 'A', 'B' or 'C'. */
static void make_fragment(const struct ptx_instruction *instruction, char matrix, struct slot *slot)
{
    struct ptx_shape shape = {0};
    for (uint32_t index = 0; index < instruction->modifier_count && !shape.m; index++)
        shape = ptx_shape(instruction->modifiers[index]);
    uint32_t elements = matrix == 'A' ? shape.m * shape.k : matrix == 'B' ? shape.k * shape.n : shape.m * shape.n;
    if (matrix == 'A' && (ptx_has(instruction, PTX_MOD_SP) || ptx_has(instruction, PTX_MOD_SP_ORDERED_METADATA)))
        elements /= 2;
    uint32_t bits = ptx_types[slot->type].bits, threads = instruction->opcode == PTX_OP_WGMMA ? 128 : 32;
    if (ptx_has(instruction, PTX_MOD_KIND_F8F6F4) || ptx_has(instruction, PTX_MOD_KIND_MXF8F6F4))
        bits = MAXIMUM(bits, 8);
    /* In half precision, this shape is four separate products. */
    if (ptx_has(instruction, PTX_MOD_M8N8K4) && slot->type != PTX_TYPE_F64)
        threads /= 4;
    if (bits < 32 || slot->type == PTX_TYPE_TF32)
        slot->type = PTX_TYPE_B32;
    slot->length = elements * bits / threads / ptx_types[slot->type].bits;
}

static void read_length(const struct ptx_instruction *instruction, struct span text, struct slot *slot)
{
    switch (*text.start) {
    case 'v': slot->length = number_after(instruction, 'v'); break;
    case 'x': slot->length = number_after(instruction, 'x') * (ptx_has(instruction, PTX_MOD_M16N16) ? 2 : 1); break;
    case '?': slot->length = SLOT_ANY_LENGTH; break;
    case '%': slot->length = SLOT_PARTS; break;
    case 'A':
    case 'B':
    case 'C': make_fragment(instruction, *text.start, slot); break;
    default: slot->length = strtol(text.start, NULL, 10); break;
    }
}

static enum ptx_type read_type(const struct ptx_instruction *instruction, struct span text)
{
    if (!text.length || (*text.start >= '0' && *text.start <= '9')) {
        uint32_t index = text.length ? *text.start - '0' : 0;
        return index < instruction->type_count ? instruction->types[index] : PTX_TYPE_NONE;
    }
    if (*text.start != 'w')
        return ptx_type_named(text.start, text.length);
    const struct ptx_type_info *narrow = &ptx_types[instruction->types[0]];
    if (narrow->class == PTX_CLASS_SIGNED)
        return narrow->bits == 16 ? PTX_TYPE_S32 : PTX_TYPE_S64;
    return narrow->bits == 16 ? PTX_TYPE_U32 : PTX_TYPE_U64;
}

static bool take_suffix(struct span *text, const char *suffix)
{
    size_t length = strlen(suffix);
    bool has = text->length > length && !memcmp(text->start + text->length - length, suffix, length);
    text->length -= has ? length : 0;
    return has;
}

/* False if the operand depends on a modifier that is absent. */
static bool read_slot(const struct ptx_instruction *instruction, struct span text, struct slot *slot)
{
    slot->is_optional = span_unwrap(&text);
    struct span condition = span_split(&text, '@');
    requirement_add(&slot->requirement, text);
    text = span_split(&condition, '=');
    bool is_present = !condition.length;
    for (uint32_t index = 0; index < instruction->modifier_count && !is_present; index++)
        is_present = choices_include(condition, ptx_modifier_names[instruction->modifiers[index]], &slot->requirement);
    if ((slot->may_be_negated = *text.start == '-'))
        span_split(&text, '-');
    slot->pair = take_suffix(&text, "|p") ? SLOT_MAY_PAIR : take_suffix(&text, "|P") ? SLOT_PAIRED : SLOT_SINGLE;
    slot->may_be_wider = take_suffix(&text, "+");
    struct span length = span_split(&text, '.'), type = span_split(&length, '*');
    slot->selectors = text;
    slot->kind = (unsigned char)*span_split(&type, ':').start;
    slot->type = read_type(instruction, type);
    if (length.length)
        read_length(instruction, length, slot);
    if (slot->kind == SLOT_TEXTURE)
        slot->length = coordinate_count(instruction);
    return is_present;
}

static bool words_match(const struct form *form, const struct words *words, struct requirement *requirement)
{
    uint32_t all = (1U << words->count) - 1, left = all;
    for (struct span rest = span_of(form->words); rest.length;) {
        struct span choices = span_split(&rest, ' ');
        bool is_optional = span_unwrap(&choices);
        uint32_t types = left & words->types, eligible = (left & ~types) | (types & -types), before = left;
        FOR_EACH_BIT (index, eligible)
            if (choices_include(choices, words->names[index], requirement)) {
                left &= ~(1U << index);
                break;
            }
        if (left == before && !is_optional)
            return false;
    }
    /* ptxas lets most modifiers be written twice. */
    FOR_EACH_BIT (index, left & ~words->types)
        FOR_EACH_BIT (taken, all & ~left)
            if (words->names[index] == words->names[taken])
                left &= ~(1U << index);
    requirement_add(requirement, span_of(form->requirement));
    return !left;
}

/* False if the spelling asks for a vector that is too long. */
static bool read_slots(struct arena *arena, const struct ptx_instruction *instruction, struct candidate *candidate)
{
    const char *operands = candidate->form->operands;
    if (strstr(operands, "*v") && number_after(instruction, 'v') * ptx_types[instruction->types[0]].bits > 128)
        return false;
    for (struct span rest = span_of(operands); rest.length;) {
        struct slot slot = {0};
        if (!read_slot(instruction, span_split(&rest, ' '), &slot))
            continue;
        APPEND(arena, candidate->slots, slot);
        candidate->required_count += !slot.is_optional;
    }
    return true;
}

static void find_candidates(struct arena *arena, struct spelling *spelling, const struct words *words)
{
    const char *opcode = ptx_opcode_names[spelling->instruction.opcode];
    for (const struct form *form = ptx_forms; form->opcodes; form++) {
        struct candidate candidate = {.form = form};
        if (strstr(form->opcodes, opcode) && choices_include(span_of(form->opcodes), opcode, &candidate.requirement) &&
            words_match(form, words, &candidate.requirement) && read_slots(arena, &spelling->instruction, &candidate))
            APPEND(arena, spelling->candidates, candidate);
    }
}

/* Gives what is wrong with the words, or NULL. */
static const char *read_words(struct arena *arena, struct ptx_instruction *instruction, struct words *words)
{
    enum ptx_modifier modifiers[PTX_LIMIT_WORDS];
    enum ptx_type types[PTX_LIMIT_WORDS];
    uint32_t modifier_count = 0, type_count = 0;
    struct span rest = span_of(instruction->spelling), word = span_split(&rest, '.');
    if (!(instruction->opcode = ptx_opcode_named(word.start, word.length)))
        return arena_format(arena, "unknown instruction '%.200s'", instruction->spelling);
    for (; rest.length; words->count++) {
        if (words->count == PTX_LIMIT_WORDS)
            return arena_format(arena, "'%.200s' has too many modifiers", instruction->spelling);
        word = span_split(&rest, '.');
        if ((types[type_count] = ptx_type_named(word.start, word.length))) {
            words->types |= 1U << words->count;
            words->names[words->count] = ptx_types[types[type_count++]].name;
        } else if ((modifiers[modifier_count] = ptx_modifier_named(word.start, word.length))) {
            words->names[words->count] = ptx_modifier_names[modifiers[modifier_count++]];
        } else {
            return arena_format(arena, "unknown modifier '.%.*s' in '%.200s'", (int)MINIMUM(word.length, 200),
                                word.start, instruction->spelling);
        }
    }
    instruction->modifiers = arena_copy(arena, modifiers, modifier_count * sizeof *modifiers);
    instruction->modifier_count = modifier_count;
    instruction->types = arena_copy(arena, types, type_count * sizeof *types);
    instruction->type_count = type_count;
    return NULL;
}

struct spelling *spelling_read(struct arena *arena, const char *text, size_t length)
{
    struct spelling *spelling = NEW(arena, struct spelling);
    char *compact = arena_allocate(arena, 1, length + 1);
    spelling->instruction.spelling = compact;
    for (size_t index = 0; index < length; index++)
        if (text[index] > ' ')
            *compact++ = text[index];
    struct words words = {0};
    spelling->complaint = read_words(arena, &spelling->instruction, &words);
    if (!spelling->complaint)
        find_candidates(arena, spelling, &words);
    if (!spelling->complaint && !spelling->candidates.count)
        spelling->complaint =
            arena_format(arena, "no form of %s has the modifiers and types of '%s'",
                         ptx_opcode_names[spelling->instruction.opcode], spelling->instruction.spelling);
    return spelling;
}
