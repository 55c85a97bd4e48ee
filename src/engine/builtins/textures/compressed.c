/* The block-compressed formats BC1 to BC5. Their standard leaves the rounding open, and this is the GPU's. */
#include <math.h>

#include "engine/builtins/textures/sampling.h"

enum { HALF_BLOCK = 8 };

static uint64_t half_block_at(const uint8_t *bytes)
{
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

/* Two colours of 5, 6 and 5 bits, and a choice among four for each texel. Returns its alpha. */
static uint8_t decode_colour(uint64_t block, unsigned index, bool may_be_clear, char colour[3])
{
    unsigned choice = block >> (32 + 2 * index) & 3;
    int ends[2] = {(uint16_t)block, (uint16_t)(block >> 16)};
    bool has_three = may_be_clear && ends[0] <= ends[1];
    if (has_three && choice == 3) {
        memset(colour, 0, 3);
        return 0;
    }
    int near = ends[choice % 2], far = choice < 2 ? near : ends[!(choice % 2)];
    for (unsigned channel = 0; channel < 3; channel += 2) {
        int shift = channel ? 0 : 11, a = near >> shift & 31, b = far >> shift & 31;
        colour[channel] = (char)((has_three ? (a + b) * 33 : (2 * a + b) * 22) / 8);
    }
    int green = (near >> 5 & 63) * 65 >> 4, difference = ((far >> 5 & 63) * 65 >> 4) - green;
    colour[1] = (char)(green + ((difference * (has_three ? 128 : 80) + difference / 4 + 128) >> 8));
    return UINT8_MAX;
}

/* Two 8-bit ends, and a choice among eight for each texel. The result has 16 bits, in which `one` stands for 1. */
static int32_t decode_ramp(uint64_t block, unsigned index, bool is_signed, int32_t one)
{
    /* From which end each choice starts, and how many 256ths of the way to the other it goes. */
    static const struct {
        uint8_t end, weight;
    } ramps[2][8] = {
        {{0, 0}, {1, 0}, {0, 48}, {0, 96}, {1, 96}, {1, 48}},
        {{0, 0}, {1, 0}, {0, 36}, {0, 72}, {1, 144}, {0, 144}, {1, 72}, {1, 36}},
    };
    unsigned choice = block >> (16 + 3 * index) & 7;
    int32_t ends[2], greatest = is_signed ? INT8_MAX : UINT8_MAX;
    for (unsigned end = 0; end < 2; end++)
        ends[end] = is_signed ? MAXIMUM((int8_t)(block >> 8 * end), -greatest) : (uint8_t)(block >> 8 * end);
    bool has_eight = ends[0] > ends[1];
    if (!has_eight && choice >= 6)
        return choice == 7 ? one : is_signed ? -one : 0;
    unsigned end = ramps[has_eight][choice].end;
    int32_t near = ends[end], far = ends[!end];
    int32_t weight = ramps[has_eight][choice].weight;
    /* BC3 makes up for its smaller `one` with the weight's leading bit. */
    int32_t correction = one % WHOLE == 0 && weight ? (far - near) * (1 << (31 - __builtin_clz(weight))) >> 8 : 0;
    return (int32_t)lround((double)near * one / greatest) + (far - near) * weight + correction;
}

void compressed_decode(const struct texel_format *format, const uint8_t *block, unsigned index, char *texel)
{
    bool is_signed = format->kind == TEXEL_SIGNED_NORMALIZED;
    uint64_t first = half_block_at(block);
    switch (format->compression) {
    case COMPRESSED_BC1: texel[3] = (char)decode_colour(first, index, true, texel); break;
    case COMPRESSED_BC2:
        decode_colour(half_block_at(block + HALF_BLOCK), index, false, texel);
        texel[3] = (char)((first >> 4 * index & 15) * 17);
        break;
    case COMPRESSED_BC3:
        decode_colour(half_block_at(block + HALF_BLOCK), index, false, texel);
        texel[3] = (char)((decode_ramp(first, index, false, UINT8_MAX * WHOLE) + WHOLE / 2) / WHOLE);
        break;
    default:
        for (size_t channel = 0; channel < format->channels; channel++) {
            uint16_t value = decode_ramp(half_block_at(block + channel * HALF_BLOCK), index, is_signed,
                                         is_signed ? INT16_MAX : UINT16_MAX);
            memcpy(texel + channel * sizeof value, &value, sizeof value);
        }
    }
}
