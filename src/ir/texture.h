/* What the built-ins for textures and surfaces need to know of an instruction: the `detail` of their routines. */
#pragma once
#include "base/common.h"

enum ir_geometry { IR_LINE, IR_PLANE, IR_VOLUME, IR_CUBE };

static inline unsigned ir_coordinate_count(enum ir_geometry geometry)
{
    return geometry == IR_LINE ? 1 : geometry == IR_PLANE ? 2 : 3;
}

enum ir_level_choice { IR_LEVEL_BASE, IR_LEVEL_GIVEN, IR_LEVEL_FROM_GRADIENTS };

/* The operands are a B64 handle, and then B32s: [the layer,] the coordinates, [the level, or a gradient along x and
 * one along y,] [the offsets]. The results are four B32s. */
struct ir_texture_read {
    enum ir_geometry geometry;
    enum ir_level_choice level;
    bool is_layered, has_offsets;
    bool by_index; /* The coordinates and the level are integers. */
    bool gathers;  /* The results are one channel of four texels. */
    uint8_t gathered_channel;
};

enum ir_outside { IR_OUTSIDE_TRAP, IR_OUTSIDE_CLAMP, IR_OUTSIDE_ZERO };
enum ir_reduction { IR_REDUCE_ADD, IR_REDUCE_MINIMUM, IR_REDUCE_MAXIMUM, IR_REDUCE_AND, IR_REDUCE_OR };

/* The operands are a B64 handle, and then B32s: [the layer,] the coordinates. Elements follow as further operands or
 * as results: B64s if they have 8 bytes, and else B32s. */
struct ir_surface_access {
    enum ir_geometry geometry;
    enum ir_outside outside;
    enum ir_reduction reduction;
    bool is_layered, is_signed;
    bool is_formatted; /* x counts texels and not bytes, and the surface says what the elements mean. */
    uint8_t element_size, element_count;
};
