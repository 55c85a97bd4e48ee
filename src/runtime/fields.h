/* Structures whose fields the driver gives one at a time, as attributes. */
#pragma once
#include <string.h>

#include "base/common.h"

/* The field is an int or a size_t. */
struct attribute_field {
    int attribute;
    uint16_t offset, size;
};

#define ATTRIBUTE_FIELD(type, field, attribute) {attribute, offsetof(type, field), sizeof(((type *)0)->field)}

static inline void set_field(void *structure, const struct attribute_field *field, int value)
{
    size_t wide = (size_t)value;
    memcpy((char *)structure + field->offset, field->size == sizeof wide ? (void *)&wide : &value, field->size);
}
