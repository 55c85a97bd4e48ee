/* A texture or a surface as kernels see it. The driver describes it once, in the form in which it is used. */
#pragma once
#include "ir/texture.h"

enum { TEXTURE_CHANNELS = 4, LARGEST_TEXEL = 16, COMPRESSED_SIDE = 4, CUBE_FACES = 6 };
enum { TEXTURE_LEVELS = 16, TEXTURE_HANDLES = 1 << 20 };

/* Weights, positions between texels and levels of detail are all in 256ths. */
enum { FRACTION_BITS = 8, WHOLE = 1 << FRACTION_BITS };

enum texel_kind {
    TEXEL_UNSIGNED,
    TEXEL_SIGNED,
    TEXEL_UNSIGNED_NORMALIZED,
    TEXEL_SIGNED_NORMALIZED,
    TEXEL_FLOAT,
    TEXEL_SRGB,
};

enum compression { UNCOMPRESSED, COMPRESSED_BC1, COMPRESSED_BC2, COMPRESSED_BC3, COMPRESSED_BC4_OR_5, UNDECODED };

/* A compressed format describes its texels as they are once decoded. */
struct texel_format {
    enum texel_kind kind;
    uint8_t channels;
    uint8_t bits[TEXTURE_CHANNELS];
    enum compression compression;
    uint8_t size; /* In memory, of a texel or of a compressed block. */
};

/* In the API's order. */
enum address_mode { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER };

struct texture_level {
    uint64_t offset, pitch, slice_pitch;
    uint32_t size[3]; /* The last counts slices: the depth, the layers, or the faces of all cubes. */
};

enum texture_role { TEXTURE_OBJECT, SURFACE_OBJECT, TEXTURE_REFERENCE, SURFACE_REFERENCE };

/* Zero-initialized, it has no texels and reads as zeros. */
struct texture {
    enum texture_role role;
    uint64_t address, size;
    enum ir_geometry geometry;
    bool is_buffer; /* Linear memory, which is read by index alone. */
    bool is_layered, is_mipmapped;
    struct texel_format format;

    enum address_mode modes[3];
    bool is_normalized, is_filtered, blends_levels, is_seamless, is_anisotropic;
    int32_t level_bias, least_level, greatest_level;
    char border[LARGEST_TEXEL];

    uint32_t level_count;
    struct texture_level levels[TEXTURE_LEVELS];
};

/* A context's textures, by handle. An entry may be added at any time, but changes only while no kernel runs. */
struct texture_table {
    const struct texture *_Atomic entries[TEXTURE_HANDLES];
};

/* Stores four 32-bit values, floats unless the format holds plain integers, as a texel. */
void texel_encode(const struct texel_format *format, const uint32_t values[TEXTURE_CHANNELS], bool saturate,
                  void *texel);
