/* The formats of arrays, and of views of them. */
#include "driver/array.h"

#define ANY_COUNT 0
#define UNORM TEXEL_UNSIGNED_NORMALIZED
#define SNORM TEXEL_SIGNED_NORMALIZED

/* A view's number is that for the fewest channels, and those for two and four follow it. */
// clang-format off
static const struct row {
    CUarray_format number;
    CUresourceViewFormat view;
    struct texel_format format;
} rows[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8,      CU_RES_VIEW_FORMAT_UINT_1X8,      {TEXEL_UNSIGNED, ANY_COUNT, .bits = {8}}},
    {CU_AD_FORMAT_UNSIGNED_INT16,     CU_RES_VIEW_FORMAT_UINT_1X16,     {TEXEL_UNSIGNED, ANY_COUNT, .bits = {16}}},
    {CU_AD_FORMAT_UNSIGNED_INT32,     CU_RES_VIEW_FORMAT_UINT_1X32,     {TEXEL_UNSIGNED, ANY_COUNT, .bits = {32}}},
    {CU_AD_FORMAT_SIGNED_INT8,        CU_RES_VIEW_FORMAT_SINT_1X8,      {TEXEL_SIGNED, ANY_COUNT, .bits = {8}}},
    {CU_AD_FORMAT_SIGNED_INT16,       CU_RES_VIEW_FORMAT_SINT_1X16,     {TEXEL_SIGNED, ANY_COUNT, .bits = {16}}},
    {CU_AD_FORMAT_SIGNED_INT32,       CU_RES_VIEW_FORMAT_SINT_1X32,     {TEXEL_SIGNED, ANY_COUNT, .bits = {32}}},
    {CU_AD_FORMAT_HALF,               CU_RES_VIEW_FORMAT_FLOAT_1X16,    {TEXEL_FLOAT, ANY_COUNT, .bits = {16}}},
    {CU_AD_FORMAT_FLOAT,              CU_RES_VIEW_FORMAT_FLOAT_1X32,    {TEXEL_FLOAT, ANY_COUNT, .bits = {32}}},
    {CU_AD_FORMAT_UNORM_INT_101010_2, 0,                                {UNORM, 4, .bits = {10, 10, 10, 2}}},
    {CU_AD_FORMAT_UNORM_INT8X1,       0,                                {UNORM, 1, .bits = {8}}},
    {CU_AD_FORMAT_UNORM_INT8X2,       0,                                {UNORM, 2, .bits = {8}}},
    {CU_AD_FORMAT_UNORM_INT8X4,       0,                                {UNORM, 4, .bits = {8}}},
    {CU_AD_FORMAT_UNORM_INT16X1,      0,                                {UNORM, 1, .bits = {16}}},
    {CU_AD_FORMAT_UNORM_INT16X2,      0,                                {UNORM, 2, .bits = {16}}},
    {CU_AD_FORMAT_UNORM_INT16X4,      0,                                {UNORM, 4, .bits = {16}}},
    {CU_AD_FORMAT_SNORM_INT8X1,       0,                                {SNORM, 1, .bits = {8}}},
    {CU_AD_FORMAT_SNORM_INT8X2,       0,                                {SNORM, 2, .bits = {8}}},
    {CU_AD_FORMAT_SNORM_INT8X4,       0,                                {SNORM, 4, .bits = {8}}},
    {CU_AD_FORMAT_SNORM_INT16X1,      0,                                {SNORM, 1, .bits = {16}}},
    {CU_AD_FORMAT_SNORM_INT16X2,      0,                                {SNORM, 2, .bits = {16}}},
    {CU_AD_FORMAT_SNORM_INT16X4,      0,                                {SNORM, 4, .bits = {16}}},
    {CU_AD_FORMAT_BC1_UNORM,          CU_RES_VIEW_FORMAT_UNSIGNED_BC1,  {UNORM, 4, {8}, COMPRESSED_BC1, 8}},
    {CU_AD_FORMAT_BC1_UNORM_SRGB,     0,                                {TEXEL_SRGB, 4, {8}, COMPRESSED_BC1, 8}},
    {CU_AD_FORMAT_BC2_UNORM,          CU_RES_VIEW_FORMAT_UNSIGNED_BC2,  {UNORM, 4, {8}, COMPRESSED_BC2, 16}},
    {CU_AD_FORMAT_BC2_UNORM_SRGB,     0,                                {TEXEL_SRGB, 4, {8}, COMPRESSED_BC2, 16}},
    {CU_AD_FORMAT_BC3_UNORM,          CU_RES_VIEW_FORMAT_UNSIGNED_BC3,  {UNORM, 4, {8}, COMPRESSED_BC3, 16}},
    {CU_AD_FORMAT_BC3_UNORM_SRGB,     0,                                {TEXEL_SRGB, 4, {8}, COMPRESSED_BC3, 16}},
    {CU_AD_FORMAT_BC4_UNORM,          CU_RES_VIEW_FORMAT_UNSIGNED_BC4,  {UNORM, 1, {16}, COMPRESSED_BC4_OR_5, 8}},
    {CU_AD_FORMAT_BC4_SNORM,          CU_RES_VIEW_FORMAT_SIGNED_BC4,    {SNORM, 1, {16}, COMPRESSED_BC4_OR_5, 8}},
    {CU_AD_FORMAT_BC5_UNORM,          CU_RES_VIEW_FORMAT_UNSIGNED_BC5,  {UNORM, 2, {16}, COMPRESSED_BC4_OR_5, 16}},
    {CU_AD_FORMAT_BC5_SNORM,          CU_RES_VIEW_FORMAT_SIGNED_BC5,    {SNORM, 2, {16}, COMPRESSED_BC4_OR_5, 16}},
    {CU_AD_FORMAT_BC6H_UF16,          CU_RES_VIEW_FORMAT_UNSIGNED_BC6H, {TEXEL_FLOAT, 3, {16}, UNDECODED, 16}},
    {CU_AD_FORMAT_BC6H_SF16,          CU_RES_VIEW_FORMAT_SIGNED_BC6H,   {TEXEL_FLOAT, 3, {16}, UNDECODED, 16}},
    {CU_AD_FORMAT_BC7_UNORM,          CU_RES_VIEW_FORMAT_UNSIGNED_BC7,  {UNORM, 4, {8}, UNDECODED, 16}},
    {CU_AD_FORMAT_BC7_UNORM_SRGB,     0,                                {TEXEL_SRGB, 4, {8}, UNDECODED, 16}},
};
// clang-format on

static const struct row *find_row(CUarray_format number)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->number == number)
            return row;
    return NULL;
}

bool format_find(CUarray_format number, unsigned channels, struct texel_format *format)
{
    const struct row *row = find_row(number);
    if (!row || (row->format.channels ? channels != row->format.channels
                                      : channels > TEXTURE_CHANNELS || !is_power_of_two(channels)))
        return false;
    *format = row->format;
    format->channels = channels;
    unsigned bits = 0;
    for (unsigned channel = 0; channel < channels; bits += format->bits[channel++])
        if (!format->bits[channel])
            format->bits[channel] = format->bits[0];
    if (!format->compression)
        format->size = bits / 8;
    return true;
}

bool format_is_plain(CUarray_format number)
{
    return number < CU_AD_FORMAT_BC1_UNORM;
}

bool format_is_video(CUarray_format number)
{
    return number >= CU_AD_FORMAT_P010 && number <= CU_AD_FORMAT_YUV444_16bit_SemiPlanar;
}

bool format_of_view(CUresourceViewFormat view, struct texel_format *format)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        unsigned step = view - row->view, channels = row->format.channels;
        if (row->view && step < (channels ? 1U : 3U))
            return format_find(row->number, channels ? channels : 1U << step, format);
    }
    return false;
}
