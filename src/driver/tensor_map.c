/* Encoding tensor maps, with the checks of an H100's driver. */
#include "ir/lower/tensor_map.h"

#include <string.h>

#include "driver/devices.h"

#define REFUSE(...) driver_explain(CUDA_ERROR_INVALID_VALUE, "cannot encode the tensor map: " __VA_ARGS__)

enum { FIRST_ARCHITECTURE = 90, FIRST_PACKING_ARCHITECTURE = 100, ALIGNMENT = 16, STRIDE_BITS = 40 };

static const uint8_t types[] = {
    [CU_TENSOR_MAP_DATA_TYPE_UINT8] = TENSOR_U8,
    [CU_TENSOR_MAP_DATA_TYPE_UINT16] = TENSOR_U16,
    [CU_TENSOR_MAP_DATA_TYPE_UINT32] = TENSOR_U32,
    [CU_TENSOR_MAP_DATA_TYPE_INT32] = TENSOR_S32,
    [CU_TENSOR_MAP_DATA_TYPE_UINT64] = TENSOR_U64,
    [CU_TENSOR_MAP_DATA_TYPE_INT64] = TENSOR_S64,
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT16] = TENSOR_F16,
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT32] = TENSOR_F32,
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT64] = TENSOR_F64,
    [CU_TENSOR_MAP_DATA_TYPE_BFLOAT16] = TENSOR_BF16,
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ] = TENSOR_F32_FTZ,
    [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32] = TENSOR_TF32,
    [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ] = TENSOR_TF32_FTZ,
    [CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B] = TENSOR_B4,
};

/* What all three ways of encoding are given. */
struct tensor {
    unsigned type, rank;
    const void *address;
    const cuuint64_t *sizes, *strides;
    const cuuint32_t *steps;
    unsigned interleave, swizzle, promotion, fill;
};

static CUresult check_device(void)
{
    if (model_architecture(&model) >= FIRST_ARCHITECTURE)
        return CUDA_SUCCESS;
    return driver_explain(CUDA_ERROR_NOT_SUPPORTED, "the %s has no tensor maps; use --device h100", model.name);
}

static unsigned alignment_of(const struct tensor_map *map)
{
    return map->interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 2 * ALIGNMENT : ALIGNMENT;
}

static CUresult set_address(struct tensor_map *map, const void *address)
{
    map->address = (uintptr_t)address;
    if (map->address % alignment_of(map))
        return REFUSE("its address, %p, must be a multiple of %u", address, alignment_of(map));
    return CUDA_SUCCESS;
}

static CUresult describe_format(const struct tensor *tensor, struct tensor_map *map)
{
    bool packs = model_architecture(&model) >= FIRST_PACKING_ARCHITECTURE;
    if (tensor->type > (packs ? CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B : CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ) ||
        tensor->swizzle > (packs ? CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B : CU_TENSOR_MAP_SWIZZLE_128B) ||
        tensor->interleave >= INTERLEAVE_COUNT || tensor->promotion > CU_TENSOR_MAP_L2_PROMOTION_L2_256B ||
        tensor->fill > CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA)
        return REFUSE("the %s has no such type, interleave, swizzle, promotion or fill", model.name);
    if (tensor->type >= COUNT_OF(types) || tensor->swizzle >= SWIZZLE_COUNT)
        return driver_gap("cuTensorMapEncode",
                          "padded 4- and 6-bit types, and swizzles of wider atoms, are not simulated");
    map->type = types[tensor->type];
    map->interleave = tensor->interleave;
    map->swizzle = tensor->swizzle;
    map->fills_nan = tensor->fill;
    if (map->fills_nan && !tensor_type_is_float(map->type))
        return REFUSE("only a floating-point type can be filled with NaN");
    return CUDA_SUCCESS;
}

static CUresult describe(const struct tensor *tensor, struct tensor_map *map)
{
    TRY(check_device());
    TRY(describe_format(tensor, map));
    unsigned least_rank = map->interleave || map->layout != TENSOR_TILED ? 3 : 1;
    if (tensor->rank < least_rank || tensor->rank > MOST_RANK)
        return REFUSE("its rank is %u, but must be from %u to %d", tensor->rank, least_rank, MOST_RANK);
    if (!tensor->sizes || !tensor->steps || (tensor->rank > 1 && !tensor->strides))
        return CUDA_ERROR_INVALID_VALUE;
    map->last_dimension = tensor->rank - 1;
    for (unsigned i = 0; i < tensor->rank; i++) {
        unsigned long long size = tensor->sizes[i], stride = i < map->last_dimension ? tensor->strides[i] : 0;
        if (size - 1 > UINT32_MAX || (!i && size * tensor_type_bits(map->type) % 8))
            return REFUSE("globalDim[%u] is %llu, but must be from 1 to 2^32, in whole bytes", i, size);
        if (stride % alignment_of(map) || stride >> STRIDE_BITS)
            return REFUSE("globalStrides[%u] is %llu, but must be a multiple of %u bytes, below 2^40; pad the rows", i,
                          stride, alignment_of(map));
        if (tensor->steps[i] - 1 >= LONGEST_STEP)
            return REFUSE("elementStrides[%u] is %u, but must be from 1 to %d", i, tensor->steps[i], LONGEST_STEP);
        map->sizes[i] = size;
        map->strides[i] = stride;
        map->steps[i] = tensor->steps[i];
    }
    return set_address(map, tensor->address);
}

static CUresult set_box(struct tensor_map *map, unsigned dimension, const char *name, unsigned side, unsigned longest)
{
    map->box[dimension] = side;
    return side - 1 < longest ? CUDA_SUCCESS : REFUSE("its %s is %u, but must be from 1 to %u", name, side, longest);
}

/* The driver takes a result that is not aligned, so it comes as plain bytes. */
static CUresult deliver(void *result, const struct tensor_map *map, uint64_t elements)
{
    unsigned bits = tensor_type_bits(map->type), span = ALIGNMENT << map->swizzle;
    if (map->box[0] * bits % (8 * ALIGNMENT))
        return REFUSE("its box's rows have %u bytes, which is no multiple of %d", map->box[0] * bits / 8, ALIGNMENT);
    if (map->swizzle && !map->interleave && map->box[0] * bits / 8 > span)
        return REFUSE("its box's rows have %u bytes, and its swizzle spans only %u", map->box[0] * bits / 8, span);
    if (elements * bits / 8 > LIMIT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR))
        return REFUSE("its box is larger than a multiprocessor's shared memory");
    if (!result)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(memset(result, 0, TENSOR_MAP_SIZE), map, sizeof *map);
    return CUDA_SUCCESS;
}

CUresult driver_cuTensorMapEncodeTiled(CUtensorMap *result, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                       const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
                                       const cuuint32_t *steps, CUtensorMapInterleave interleave,
                                       CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                       CUtensorMapFloatOOBfill fill)
{
    struct tensor_map map = {.layout = TENSOR_TILED};
    TRY(describe(&(struct tensor){type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill},
                 &map));
    if (!box)
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t elements = 1;
    for (unsigned i = 0; i < rank; i++) {
        TRY(set_box(&map, i, "boxDim", box[i], LONGEST_BOX));
        elements *= box[i] / steps[i];
    }
    return deliver(result, &map, elements);
}

/* The corners' offsets share 16 bits between the image's sides. */
static CUresult encode_columns(CUtensorMap *result, enum tensor_layout layout, const struct tensor *tensor,
                               const int *lower, const int *upper, unsigned channels, unsigned pixels)
{
    struct tensor_map map = {.layout = layout};
    TRY(describe(tensor, &map));
    if (!lower || !upper)
        return CUDA_ERROR_INVALID_VALUE;
    unsigned sides = layout == TENSOR_IM2COL ? tensor->rank - 2 : 1;
    int reach = 1 << (16 / sides - 1);
    for (unsigned i = 0; i < sides; i++) {
        if (MINIMUM(lower[i], upper[i]) < -reach || MAXIMUM(lower[i], upper[i]) >= reach)
            return REFUSE("its corners must be from %d to %d", -reach, reach - 1);
        if ((int64_t)tensor->sizes[tensor_width_dimension(&map) + i] + upper[i] <= lower[i])
            return REFUSE("there is no pixel between its corners");
        map.lower[i] = (int16_t)lower[i];
        map.upper[i] = (int16_t)upper[i];
    }
    TRY(set_box(&map, 0, "channelsPerPixel", channels, LONGEST_BOX));
    TRY(set_box(&map, 1, "pixelsPerColumn", pixels, MOST_PIXELS));
    return deliver(result, &map, (uint64_t)channels * pixels);
}

CUresult driver_cuTensorMapEncodeIm2col(CUtensorMap *result, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                        const cuuint64_t *sizes, const cuuint64_t *strides, const int *lower,
                                        const int *upper, cuuint32_t channels, cuuint32_t pixels,
                                        const cuuint32_t *steps, CUtensorMapInterleave interleave,
                                        CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                        CUtensorMapFloatOOBfill fill)
{
    struct tensor tensor = {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
    return encode_columns(result, TENSOR_IM2COL, &tensor, lower, upper, channels, pixels);
}

CUresult driver_cuTensorMapEncodeIm2colWide(CUtensorMap *result, CUtensorMapDataType type, cuuint32_t rank,
                                            void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                                            int lower, int upper, cuuint32_t channels, cuuint32_t pixels,
                                            const cuuint32_t *steps, CUtensorMapInterleave interleave,
                                            CUtensorMapIm2ColWideMode mode, CUtensorMapSwizzle swizzle,
                                            CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    if ((unsigned)mode > CU_TENSOR_MAP_IM2COL_WIDE_MODE_W128 || swizzle < CU_TENSOR_MAP_SWIZZLE_64B)
        return REFUSE("wide im2col needs one of its two modes, and a swizzle of 64 or 128 bytes");
    struct tensor tensor = {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
    return encode_columns(result, TENSOR_IM2COL_WIDE, &tensor, &lower, &upper, channels,
                          mode == CU_TENSOR_MAP_IM2COL_WIDE_MODE_W128 ? 128 : pixels);
}

CUresult driver_cuTensorMapReplaceAddress(CUtensorMap *result, void *address)
{
    struct tensor_map map;
    TRY(check_device());
    if (!result || !address)
        return CUDA_ERROR_INVALID_VALUE;
    void *place = result;
    memcpy(&map, place, sizeof map);
    TRY(set_address(&map, address));
    memcpy(place, &map, sizeof map);
    return CUDA_SUCCESS;
}
