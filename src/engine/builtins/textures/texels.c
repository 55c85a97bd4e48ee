/* Texels in memory, and the values that they stand for. */
#include <math.h>

#include "engine/builtins/textures/sampling.h"

/* The GPU's own values, as the upper halves of floats. They are not always the nearest to the standard's curve. */
static const uint16_t srgb_values[256] = {
    0x0000, 0x39a0, 0x3a20, 0x3a70, 0x3aa0, 0x3ac8, 0x3af0, 0x3b0c, 0x3b20, 0x3b34, 0x3b48, 0x3b5c, 0x3b70, 0x3b84,
    0x3b90, 0x3b9c, 0x3baa, 0x3bb8, 0x3bc6, 0x3bd6, 0x3be6, 0x3bf6, 0x3c03, 0x3c0c, 0x3c16, 0x3c1f, 0x3c29, 0x3c34,
    0x3c3e, 0x3c49, 0x3c55, 0x3c60, 0x3c6c, 0x3c7a, 0x3c83, 0x3c8a, 0x3c91, 0x3c98, 0x3c9f, 0x3ca6, 0x3cae, 0x3cb6,
    0x3cbe, 0x3cc6, 0x3cce, 0x3cd7, 0x3ce0, 0x3ce9, 0x3cf2, 0x3cfc, 0x3d03, 0x3d08, 0x3d0d, 0x3d12, 0x3d17, 0x3d1c,
    0x3d22, 0x3d28, 0x3d2d, 0x3d33, 0x3d39, 0x3d3f, 0x3d45, 0x3d4c, 0x3d52, 0x3d58, 0x3d60, 0x3d66, 0x3d6c, 0x3d74,
    0x3d7a, 0x3d81, 0x3d85, 0x3d88, 0x3d8c, 0x3d90, 0x3d94, 0x3d98, 0x3d9c, 0x3da0, 0x3da4, 0x3da9, 0x3dad, 0x3db1,
    0x3db6, 0x3dba, 0x3dbf, 0x3dc3, 0x3dc8, 0x3dcd, 0x3dd1, 0x3dd6, 0x3ddb, 0x3de0, 0x3de5, 0x3dea, 0x3df0, 0x3df4,
    0x3dfa, 0x3e00, 0x3e02, 0x3e05, 0x3e08, 0x3e0b, 0x3e0e, 0x3e11, 0x3e14, 0x3e17, 0x3e1a, 0x3e1d, 0x3e20, 0x3e23,
    0x3e26, 0x3e29, 0x3e2c, 0x3e30, 0x3e33, 0x3e36, 0x3e3a, 0x3e3d, 0x3e40, 0x3e44, 0x3e47, 0x3e4b, 0x3e4e, 0x3e52,
    0x3e56, 0x3e59, 0x3e5d, 0x3e61, 0x3e65, 0x3e68, 0x3e6c, 0x3e70, 0x3e74, 0x3e78, 0x3e7c, 0x3e80, 0x3e82, 0x3e84,
    0x3e86, 0x3e88, 0x3e8a, 0x3e8d, 0x3e8f, 0x3e91, 0x3e93, 0x3e95, 0x3e98, 0x3e9a, 0x3e9c, 0x3e9e, 0x3ea1, 0x3ea3,
    0x3ea5, 0x3ea8, 0x3eaa, 0x3ead, 0x3eaf, 0x3eb2, 0x3eb4, 0x3eb6, 0x3eb9, 0x3ebc, 0x3ebe, 0x3ec1, 0x3ec3, 0x3ec6,
    0x3ec8, 0x3ecb, 0x3ece, 0x3ed1, 0x3ed3, 0x3ed6, 0x3ed9, 0x3edb, 0x3ede, 0x3ee1, 0x3ee4, 0x3ee7, 0x3eea, 0x3eed,
    0x3ef0, 0x3ef2, 0x3ef6, 0x3ef8, 0x3efc, 0x3efe, 0x3f01, 0x3f02, 0x3f04, 0x3f05, 0x3f07, 0x3f09, 0x3f0a, 0x3f0c,
    0x3f0d, 0x3f0f, 0x3f11, 0x3f12, 0x3f14, 0x3f16, 0x3f17, 0x3f19, 0x3f1b, 0x3f1c, 0x3f1e, 0x3f20, 0x3f21, 0x3f23,
    0x3f25, 0x3f27, 0x3f29, 0x3f2a, 0x3f2c, 0x3f2e, 0x3f30, 0x3f32, 0x3f33, 0x3f35, 0x3f37, 0x3f39, 0x3f3b, 0x3f3d,
    0x3f3f, 0x3f41, 0x3f43, 0x3f45, 0x3f47, 0x3f49, 0x3f4b, 0x3f4d, 0x3f4f, 0x3f51, 0x3f53, 0x3f55, 0x3f57, 0x3f59,
    0x3f5b, 0x3f5d, 0x3f5f, 0x3f61, 0x3f63, 0x3f65, 0x3f68, 0x3f6a, 0x3f6c, 0x3f6e, 0x3f70, 0x3f72, 0x3f74, 0x3f76,
    0x3f7a, 0x3f7c, 0x3f7e, 0x3f80,
};

uint32_t srgb_decode(uint8_t stored)
{
    return (uint32_t)srgb_values[stored] << 16;
}

static unsigned texel_bits(const struct texel_format *format)
{
    return format->bits[0] + format->bits[1] + format->bits[2] + format->bits[3];
}

static bool is_signed(const struct texel_format *format)
{
    return format->kind == TEXEL_SIGNED || format->kind == TEXEL_SIGNED_NORMALIZED;
}

static uint32_t greatest_stored(const struct texel_format *format, unsigned channel)
{
    return UINT32_MAX >> (32 - format->bits[channel] + is_signed(format));
}

/* For compressed texels, and for memory that is there only in part. Each lane gets a copy of its texel. */
static void copy_each(const struct group *group, const struct texture_level *level, struct places places,
                      char copies[WARP_SIZE][LARGEST_TEXEL], const char **sources)
{
    const struct texel_format *format = &group->texture->format;
    unsigned side = format->compression ? COMPRESSED_SIDE : 1;
    FOR_EACH_BIT (lane, group->lanes) {
        int32_t x = places.x[lane], y = places.y[lane], z = places.z[lane];
        if ((x | y | z) < 0)
            continue;
        uint64_t offset =
            level->offset + z * level->slice_pitch + y / side * level->pitch + (uint64_t)(x / side) * format->size;
        const char *stored = group_locate(group, lane, offset, format->size, false);
        if (format->compression)
            compressed_decode(format, (const uint8_t *)stored, y % side * side + x % side, copies[lane]);
        else
            memcpy(copies[lane], stored, format->size);
        sources[lane] = copies[lane];
    }
}

/* No channel spans two words. */
ALWAYS_INLINE void load_channels(const struct texel_format *format, const char *const *sources, unsigned word_size,
                                 struct texels *restrict texels)
{
    for (unsigned channel = 0, offset = 0; channel < format->channels; offset += word_size) {
        lane_words words;
#pragma GCC unroll 8
        FOR_ALL_LANES (lane) {
            uint32_t word = 0;
            memcpy(&word, sources[lane] + offset, word_size);
            words[lane] = word;
        }
        for (unsigned end = 0; end < 8 * word_size; channel++) {
            unsigned spare = 32 - format->bits[channel];
            uint32_t mask = is_signed(format) ? UINT32_MAX : UINT32_MAX >> spare;
            end += format->bits[channel];
            FOR_ALL_LANES (lane)
                texels->channels[channel][lane] = ((int32_t)(words[lane] << (32 - end)) >> spare) & mask;
        }
    }
}

CPU_VERSIONS(load,
             (const struct group *group, const struct texture_level *level, struct places places, const char *outside,
              struct texels *restrict texels),
             (group, level, places, outside, texels))
{
    const struct texel_format *format = &group->texture->format;
    const char *sources[WARP_SIZE];
    char copies[WARP_SIZE][LARGEST_TEXEL];
    if (LIKELY(group->host && !format->compression)) {
        uintptr_t start = (uintptr_t)group->host + level->offset;
        uint32_t height = level->size[1], pitch = (uint32_t)level->pitch, scale = __builtin_ctz(format->size);
        FOR_ALL_LANES (lane) {
            int32_t x = places.x[lane], y = places.y[lane], z = places.z[lane];
            uintptr_t inside = start + (uint64_t)(z * height + y) * pitch + ((uint32_t)x << scale);
            sources[lane] = (const char *)((x | y | z) < 0 ? (uintptr_t)outside : inside);
        }
    } else {
        FOR_ALL_LANES (lane)
            sources[lane] = outside;
        copy_each(group, level, places, copies, sources);
    }
    switch (texel_bits(format) / 8) {
    case 1: load_channels(format, sources, 1, texels); break;
    case 2: load_channels(format, sources, 2, texels); break;
    default: load_channels(format, sources, 4, texels);
    }
}

void texels_load(const struct group *group, const struct texture_level *level, struct places places,
                 const char *outside, struct texels *texels)
{
    load_versions[cpu_level()](group, level, places, outside, texels);
}

CPU_VERSIONS(convert,
             (const struct texel_format *format, unsigned channel, const uint32_t *stored, uint32_t *restrict values),
             (format, channel, stored, values))
{
    enum texel_kind kind = channel_kind(format, channel);
    if (kind == TEXEL_UNSIGNED_NORMALIZED || kind == TEXEL_SIGNED_NORMALIZED) {
        int32_t greatest = (int32_t)greatest_stored(format, channel);
        FOR_ALL_LANES (lane)
            values[lane] = bits_of((float)MAXIMUM((int32_t)stored[lane], -greatest) / (float)greatest);
    } else if (kind == TEXEL_SRGB) {
        FOR_ALL_LANES (lane)
            values[lane] = srgb_decode(stored[lane]);
    } else if (kind == TEXEL_FLOAT && format->bits[channel] == 16) {
        FOR_ALL_LANES (lane)
            values[lane] = bits_of(from_half(stored[lane]));
    } else {
        memcpy(values, stored, sizeof(lane_words));
    }
}

void texels_convert(const struct texel_format *format, unsigned channel, const uint32_t *stored, uint32_t *values)
{
    convert_versions[cpu_level()](format, channel, stored, values);
}

/* The GPU keeps four bits more than it stores, and rounds ties towards zero. */
static int32_t encode_normalized(float value, float least, uint32_t greatest)
{
    double steps = (greatest + 1.0) * 16, limited = isnan(value) ? 0 : fminf(fmaxf(value, least), 1);
    return (int32_t)copysign(ceil(floor(fabs(limited) * steps) / steps * greatest - 0.5), limited);
}

static uint32_t encode_srgb(float value)
{
    uint32_t stored = 0;
    while (stored < UINT8_MAX && 2 * value > float_of(srgb_decode(stored)) + float_of(srgb_decode(stored + 1)))
        stored++;
    return stored;
}

/* Rounds towards zero. */
static uint32_t encode_half(float value)
{
    uint32_t bits = bits_of(value), nearest = to_half(value);
    if (isnan(value))
        return (bits >> 16 & 0x8000) | 0x7c00 | MAXIMUM(bits >> 13 & 0x3ff, 1);
    return nearest - (fabsf(from_half(nearest)) > fabsf(value));
}

static uint32_t encode_channel(const struct texel_format *format, unsigned channel, uint32_t value, bool saturate)
{
    uint32_t greatest = greatest_stored(format, channel);
    switch (channel_kind(format, channel)) {
    case TEXEL_UNSIGNED: return saturate ? MINIMUM(value, greatest) : value;
    case TEXEL_SIGNED: return saturate ? (uint32_t)clamp((int32_t)value, (int32_t)~greatest, (int32_t)greatest) : value;
    case TEXEL_UNSIGNED_NORMALIZED: return encode_normalized(float_of(value), 0, greatest);
    case TEXEL_SIGNED_NORMALIZED: return encode_normalized(float_of(value), -1, greatest);
    case TEXEL_SRGB: return encode_srgb(float_of(value));
    default: return format->bits[channel] == 16 ? encode_half(float_of(value)) : value;
    }
}

void texel_encode(const struct texel_format *format, const uint32_t values[TEXTURE_CHANNELS], bool saturate,
                  void *texel)
{
    uint32_t words[LARGEST_TEXEL / 4] = {0};
    for (unsigned channel = 0, position = 0; channel < format->channels; position += format->bits[channel++]) {
        uint32_t stored = encode_channel(format, channel, values[channel], saturate);
        words[position / 32] |= (stored & UINT32_MAX >> (32 - format->bits[channel])) << position % 32;
    }
    memcpy(texel, words, texel_bits(format) / 8);
}
