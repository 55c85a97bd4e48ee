/* What a CUtensorMap holds. The driver writes it, tensormap.replace edits it, and tensor copies read it.
 *
 * Kernels may build one from zeros, so each field takes tensormap.replace's operand as it is, and zero is a default. */
#pragma once
#include "base/common.h"

enum { TENSOR_MAP_SIZE = 128, TENSOR_MAP_ALIGNMENT = 64 };
enum { MOST_RANK = 5, LONGEST_BOX = 256, LONGEST_STEP = 8, MOST_PIXELS = 1024 };

/* Numbered as in tensormap.replace. */
enum tensor_type {
    TENSOR_U8,
    TENSOR_U16,
    TENSOR_U32,
    TENSOR_S32,
    TENSOR_U64,
    TENSOR_S64,
    TENSOR_F16,
    TENSOR_F32,
    TENSOR_F32_FTZ,
    TENSOR_F64,
    TENSOR_BF16,
    TENSOR_TF32,
    TENSOR_TF32_FTZ,
    TENSOR_B4,
    TENSOR_TYPE_COUNT
};

enum { SWIZZLE_COUNT = 4, INTERLEAVE_COUNT = 3 };
enum tensor_layout { TENSOR_TILED, TENSOR_IM2COL, TENSOR_IM2COL_WIDE };

struct tensor_map {
    uint64_t address;
    uint64_t unused;             /* CUTLASS clears a bit here behind the driver's back. */
    uint64_t strides[MOST_RANK]; /* In bytes, from the second dimension on. */
    uint32_t sizes[MOST_RANK];
    uint16_t box[MOST_RANK]; /* For im2col: the channels and the pixels. */
    uint8_t steps[MOST_RANK];
    uint8_t last_dimension;
    uint8_t type;       /* enum tensor_type */
    uint8_t interleave; /* Unless 0, the first dimension counts slices of 8 << interleave bytes. */
    uint8_t swizzle;    /* Unless 0, it spans 16 << swizzle bytes. */
    uint8_t fills_nan;
    uint8_t layout;                                     /* enum tensor_layout */
    int16_t lower[MOST_RANK - 2], upper[MOST_RANK - 2]; /* How far im2col's corners are from the image's. */
};
_Static_assert(sizeof(struct tensor_map) <= TENSOR_MAP_SIZE, "it must fit in a CUtensorMap");

static inline unsigned tensor_type_bits(enum tensor_type type)
{
    switch (type) {
    case TENSOR_B4: return 4;
    case TENSOR_U8: return 8;
    case TENSOR_U16:
    case TENSOR_F16:
    case TENSOR_BF16: return 16;
    case TENSOR_U64:
    case TENSOR_S64:
    case TENSOR_F64: return 64;
    default: return 32;
    }
}

static inline bool tensor_type_is_float(enum tensor_type type)
{
    return type >= TENSOR_F16 && type <= TENSOR_TF32_FTZ;
}

/* For im2col: which dimension is the images' width. Their other sides follow it. */
static inline unsigned tensor_width_dimension(const struct tensor_map *map)
{
    return map->interleave ? 0 : 1;
}
