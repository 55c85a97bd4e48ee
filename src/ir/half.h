/* Half-precision floats, in a form that compilers turn into vectors. */
#pragma once
#include <math.h>

#include "base/common.h"

ALWAYS_INLINE float from_half(uint32_t half)
{
    uint32_t magnitude = half & 0x7fff, rebias = (magnitude >= 0x7c00 ? 255 - 31 : 127 - 15) << 23;
    uint32_t bits =
        magnitude < 0x400 ? BITS_AS(uint32_t, float, (float)(int32_t)magnitude * 0x1p-24F) : (magnitude << 13) + rebias;
    return BITS_AS(float, uint32_t, bits | (half & 0x8000) << 16);
}

ALWAYS_INLINE uint32_t to_half(float value)
{
    float magnitude = fabsf(value);
    uint32_t bits = BITS_AS(uint32_t, float, magnitude);
    /* The last place of 0.5 is that of a subnormal half, so the addition does the rounding. */
    uint32_t subnormal = BITS_AS(uint32_t, float, magnitude + 0.5F) - BITS_AS(uint32_t, float, 0.5F);
    uint32_t normal = (bits - ((127 - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    uint32_t half = magnitude < 0x1p-14F ? subnormal : MINIMUM(normal, 0x7c00);
    return value != value ? 0x7fff : half | (BITS_AS(uint32_t, float, value) >> 16 & 0x8000);
}
