#include "ptx/vocabulary.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *const ptx_opcode_names[PTX_OP_COUNT] = {
    [PTX_OP_UNKNOWN] = "",
#define OPCODE(name, spelling) spelling,
#include "ptx/opcodes.def"
};

const char *const ptx_modifier_names[PTX_MOD_COUNT] = {
    [PTX_MOD_NONE] = "",
#define MODIFIER(name, spelling) spelling,
#include "ptx/modifiers.def"
};

const struct ptx_type_info ptx_types[PTX_TYPE_COUNT] = {
    [PTX_TYPE_NONE] = {.name = ""},
#define TYPE(name, spelling, bits, class, element, count) \
    {spelling, bits, PTX_CLASS_##class, PTX_TYPE_##element, count},
#include "ptx/types.def"
};

const struct ptx_special_info ptx_specials[PTX_SPECIAL_COUNT] = {
#define SPECIAL(name, spelling, type, ...) {spelling, PTX_TYPE_##type, __VA_ARGS__},
#include "ptx/specials.def"
};

/* The parser remembers what each spelling means, so a linear search is enough here. */
static bool spells(const char *word, const char *name, size_t length)
{
    return length && word[0] == name[0] && !strncmp(word, name, length) && !word[length];
}

static uint32_t search(const char *const *words, uint32_t count, const char *name, size_t length)
{
    for (uint32_t index = 1; index < count; index++)
        if (spells(words[index], name, length))
            return index;
    return 0;
}

enum ptx_opcode ptx_opcode_named(const char *name, size_t length)
{
    return search(ptx_opcode_names, PTX_OP_COUNT, name, length);
}

enum ptx_modifier ptx_modifier_named(const char *name, size_t length)
{
    return search(ptx_modifier_names, PTX_MOD_COUNT, name, length);
}

enum ptx_type ptx_type_named(const char *name, size_t length)
{
    for (enum ptx_type type = 1; type < PTX_TYPE_COUNT; type++)
        if (spells(ptx_types[type].name, name, length))
            return type;
    return PTX_TYPE_NONE;
}

static bool names_special(const struct ptx_special_info *special, const char *name, const char *end, uint32_t *number)
{
    *number = 0;
    for (const char *pattern = special->name; *pattern; pattern++) {
        if (name == end || (*pattern == '#' ? !isdigit((unsigned char)*name) : *pattern != *name))
            return false;
        name += *pattern != '#';
        while (*pattern == '#' && name < end && isdigit((unsigned char)*name) && *number < special->count)
            *number = *number * 10 + (*name++ - '0');
    }
    return name == end && *number < special->count;
}

enum ptx_special ptx_special_named(const char *name, size_t length, uint32_t *number)
{
    enum ptx_special special = 0;
    while (special < PTX_SPECIAL_COUNT && !names_special(&ptx_specials[special], name, name + length, number))
        special++;
    return special;
}

enum ptx_type ptx_bits_type(uint32_t bits)
{
    for (enum ptx_type type = 1; type < PTX_TYPE_COUNT; type++)
        if (ptx_types[type].class == PTX_CLASS_BITS && ptx_types[type].bits == bits)
            return type;
    return PTX_TYPE_NONE;
}

static uint32_t read_extent(const char **at, char letter)
{
    if (**at != letter)
        return 0;
    char *end;
    uint32_t extent = strtoul(*at + 1, &end, 10);
    *at = end;
    return extent;
}

struct ptx_shape ptx_shape(enum ptx_modifier modifier)
{
    const char *at = ptx_modifier_names[modifier];
    struct ptx_shape shape = {.m = read_extent(&at, 'm')};
    if (shape.m) {
        shape.n = read_extent(&at, 'n');
        shape.k = read_extent(&at, 'k');
    }
    return shape;
}
