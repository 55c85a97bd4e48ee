#include "runtime/formats.h"

#include <limits.h>
#include <string.h>

enum { MAXIMUM_CHANNELS = 4, COMPRESSED_SIDE = 4 };

static const struct format {
    CUarray_format format;
    enum cudaChannelFormatKind kind;
    int bits[MAXIMUM_CHANNELS];
    bool may_have_fewer; /* One or two channels instead of four. */
    unsigned compressed_bytes;
} formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, {8, 8, 8, 8}, true, 0},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, {16, 16, 16, 16}, true, 0},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, {32, 32, 32, 32}, true, 0},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, {8, 8, 8, 8}, true, 0},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, {16, 16, 16, 16}, true, 0},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, {32, 32, 32, 32}, true, 0},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, {16, 16, 16, 16}, true, 0},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, {32, 32, 32, 32}, true, 0},
    {CU_AD_FORMAT_NV12, cudaChannelFormatKindNV12, {8, 8, 8}, false, 0},
    {CU_AD_FORMAT_UNORM_INT8X1, cudaChannelFormatKindUnsignedNormalized8X1, {8}, false, 0},
    {CU_AD_FORMAT_UNORM_INT8X2, cudaChannelFormatKindUnsignedNormalized8X2, {8, 8}, false, 0},
    {CU_AD_FORMAT_UNORM_INT8X4, cudaChannelFormatKindUnsignedNormalized8X4, {8, 8, 8, 8}, false, 0},
    {CU_AD_FORMAT_UNORM_INT16X1, cudaChannelFormatKindUnsignedNormalized16X1, {16}, false, 0},
    {CU_AD_FORMAT_UNORM_INT16X2, cudaChannelFormatKindUnsignedNormalized16X2, {16, 16}, false, 0},
    {CU_AD_FORMAT_UNORM_INT16X4, cudaChannelFormatKindUnsignedNormalized16X4, {16, 16, 16, 16}, false, 0},
    {CU_AD_FORMAT_SNORM_INT8X1, cudaChannelFormatKindSignedNormalized8X1, {8}, false, 0},
    {CU_AD_FORMAT_SNORM_INT8X2, cudaChannelFormatKindSignedNormalized8X2, {8, 8}, false, 0},
    {CU_AD_FORMAT_SNORM_INT8X4, cudaChannelFormatKindSignedNormalized8X4, {8, 8, 8, 8}, false, 0},
    {CU_AD_FORMAT_SNORM_INT16X1, cudaChannelFormatKindSignedNormalized16X1, {16}, false, 0},
    {CU_AD_FORMAT_SNORM_INT16X2, cudaChannelFormatKindSignedNormalized16X2, {16, 16}, false, 0},
    {CU_AD_FORMAT_SNORM_INT16X4, cudaChannelFormatKindSignedNormalized16X4, {16, 16, 16, 16}, false, 0},
    {CU_AD_FORMAT_BC1_UNORM, cudaChannelFormatKindUnsignedBlockCompressed1, {8, 8, 8, 8}, false, 8},
    {CU_AD_FORMAT_BC1_UNORM_SRGB, cudaChannelFormatKindUnsignedBlockCompressed1SRGB, {8, 8, 8, 8}, false, 8},
    {CU_AD_FORMAT_BC2_UNORM, cudaChannelFormatKindUnsignedBlockCompressed2, {8, 8, 8, 8}, false, 16},
    {CU_AD_FORMAT_BC2_UNORM_SRGB, cudaChannelFormatKindUnsignedBlockCompressed2SRGB, {8, 8, 8, 8}, false, 16},
    {CU_AD_FORMAT_BC3_UNORM, cudaChannelFormatKindUnsignedBlockCompressed3, {8, 8, 8, 8}, false, 16},
    {CU_AD_FORMAT_BC3_UNORM_SRGB, cudaChannelFormatKindUnsignedBlockCompressed3SRGB, {8, 8, 8, 8}, false, 16},
    {CU_AD_FORMAT_BC7_UNORM, cudaChannelFormatKindUnsignedBlockCompressed7, {8, 8, 8, 8}, false, 16},
    {CU_AD_FORMAT_BC7_UNORM_SRGB, cudaChannelFormatKindUnsignedBlockCompressed7SRGB, {8, 8, 8, 8}, false, 16},
    {CU_AD_FORMAT_BC4_UNORM, cudaChannelFormatKindUnsignedBlockCompressed4, {8}, false, 8},
    {CU_AD_FORMAT_BC4_SNORM, cudaChannelFormatKindSignedBlockCompressed4, {8}, false, 8},
    {CU_AD_FORMAT_BC5_UNORM, cudaChannelFormatKindUnsignedBlockCompressed5, {8, 8}, false, 16},
    {CU_AD_FORMAT_BC5_SNORM, cudaChannelFormatKindSignedBlockCompressed5, {8, 8}, false, 16},
    {CU_AD_FORMAT_BC6H_UF16, cudaChannelFormatKindUnsignedBlockCompressed6H, {16, 16, 16}, false, 16},
    {CU_AD_FORMAT_BC6H_SF16, cudaChannelFormatKindSignedBlockCompressed6H, {16, 16, 16}, false, 16},
#if CUDART_VERSION >= 12000
    {CU_AD_FORMAT_UNORM_INT_101010_2, cudaChannelFormatKindUnsignedNormalized1010102, {10, 10, 10, 2}, false, 0},
#endif
};

static struct cudaChannelFormatDesc channels_of(const struct format *row, unsigned count)
{
    int bits[MAXIMUM_CHANNELS] = {0};
    memcpy(bits, row->bits, (row->may_have_fewer ? MINIMUM(count, MAXIMUM_CHANNELS) : MAXIMUM_CHANNELS) * sizeof *bits);
    return (struct cudaChannelFormatDesc){bits[0], bits[1], bits[2], bits[3], row->kind};
}

cudaError_t driver_format(const struct cudaChannelFormatDesc *channels, CUarray_format *format, unsigned *count)
{
    if (!channels)
        return cudaErrorInvalidValue;
    *count = !!channels->x + !!channels->y + !!channels->z + !!channels->w;
    for (const struct format *row = formats; row < formats + COUNT_OF(formats); row++) {
        struct cudaChannelFormatDesc candidate = channels_of(row, *count);
        if (memcmp(&candidate, channels, sizeof candidate) == 0 && (!row->may_have_fewer || is_power_of_two(*count))) {
            *format = row->format;
            return cudaSuccess;
        }
    }
    return cudaErrorInvalidChannelDescriptor;
}

static const struct format *find_format(CUarray_format format)
{
    for (const struct format *row = formats; row < formats + COUNT_OF(formats); row++)
        if (row->format == format)
            return row;
    return NULL;
}

cudaError_t runtime_format(CUarray_format format, unsigned count, struct cudaChannelFormatDesc *channels)
{
    const struct format *row = find_format(format);
    if (!row)
        return cudaErrorInvalidChannelDescriptor;
    *channels = channels_of(row, count);
    return cudaSuccess;
}

cudaError_t array_element(cudaArray_const_t array, struct element *element)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(cuArray3DGetDescriptor_v2(&shape, (CUarray)array));
    const struct format *row = find_format(shape.Format);
    if (!row)
        return cudaErrorInvalidChannelDescriptor;
    struct cudaChannelFormatDesc bits = channels_of(row, shape.NumChannels);
    *element = row->compressed_bytes ? (struct element){row->compressed_bytes, COMPRESSED_SIDE}
                                     : (struct element){(size_t)(bits.x + bits.y + bits.z + bits.w) / CHAR_BIT, 1};
    return cudaSuccess;
}

struct cudaChannelFormatDesc runtime_cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

cudaError_t runtime_cudaDeviceGetTexture1DLinearMaxWidth(size_t *width, const struct cudaChannelFormatDesc *channels,
                                                         int device)
{
    CUarray_format format;
    unsigned count;
    TRY(driver_format(channels, &format, &count));
    return runtime_status(cuDeviceGetTexture1DLinearMaxWidth(width, format, count, device));
}
