/* Levels of detail, in 256ths. */
#include <math.h>

#include "engine/builtins/textures/sampling.h"

/* The GPU takes no square root. */
static float rough_length(float x, float y, float z)
{
    x = fabsf(x), y = fabsf(y), z = fabsf(z);
    float greatest = fmaxf(x, fmaxf(y, z)), least = fminf(x, fminf(y, z));
    float middle = fmaxf(fminf(x, y), fminf(fmaxf(x, y), z));
    return greatest + middle * (11.0F / 32) + least / 4;
}

/* The two diagonals count as well. The logarithm looks at eight bits of the mantissa. */
int32_t level_of_gradients(float gradients[2][3])
{
    const float *a = gradients[0], *b = gradients[1];
    float straight = fmaxf(rough_length(a[0], a[1], a[2]), rough_length(b[0], b[1], b[2]));
    float diagonal =
        fmaxf(rough_length(a[0] + b[0], a[1] + b[1], a[2] + b[2]), rough_length(a[0] - b[0], a[1] - b[1], a[2] - b[2]));
    float length = fminf(fmaxf(fmaxf(straight, diagonal * (11.0F / 16)), 0x1p-64F), 0x1p64F);
    uint32_t step = 1U << 15, bits = bits_of(length) & -step;
    bool is_whole = !(bits << 9);
    return (int32_t)lround(log2((double)float_of(is_whole ? bits : bits + step / 2)) * WHOLE);
}

int32_t level_adjust(const struct texture *texture, int32_t level)
{
    level = clamp(level + texture->level_bias, texture->least_level, texture->greatest_level);
    level = clamp(level, 0, (int32_t)(texture->level_count - 1) * WHOLE);
    return texture->blends_levels ? level : (level + WHOLE / 2) & -WHOLE;
}
