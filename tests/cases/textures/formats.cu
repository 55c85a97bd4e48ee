// Each format's values: as they are, gathered, filtered in one to three dimensions and between levels, and its border.
// build: nvcc $ARCH -O2 -I$INC $SRC -o $EXE -L$CUDA/lib64/stubs -lcuda
#include "textures.h"

static u32 wide_float() {
    u32 exponent = 107 + random_bits() % 40;
    return (random_bits() & 0x807fffff) | exponent << 23;
}
static u32 tiny_float() { return random_bits() & 0x81ffffff; }
static u32 rare_float() {
    const float rare[] = {NAN, INFINITY, -INFINITY, 0.0f, -0.0f, 3.4e38f, 1e-40f};
    return random_bits() % 4 ? wide_float() : bits_as<u32>(rare[random_bits() % 7]);
}

int main() {
    const struct { Texels format; unsigned flags; } formats[] = {
        {floats},
        {{"floats of all sizes", CU_AD_FORMAT_FLOAT, 4, 16, 1, wide_float}},
        {{"tiny floats", CU_AD_FORMAT_FLOAT, 1, 4, 1, tiny_float}},
        {{"infinities and NaNs", CU_AD_FORMAT_FLOAT, 1, 4, 1, rare_float}},
        {{"half4", CU_AD_FORMAT_HALF, 4, 8, 1, random_bits}},
        {{"uchar", CU_AD_FORMAT_UNSIGNED_INT8, 1, 1, 1, random_bits}},
        {{"char4", CU_AD_FORMAT_SIGNED_INT8, 4, 4, 1, random_bits}},
        {{"ushort2", CU_AD_FORMAT_UNSIGNED_INT16, 2, 4, 1, random_bits}},
        {{"short", CU_AD_FORMAT_SNORM_INT16X1, 1, 2, 1, random_bits}},
        {{"10-10-10-2", CU_AD_FORMAT_UNORM_INT_101010_2, 4, 4, 1, random_bits}},
        {{"sRGB", CU_AD_FORMAT_UNSIGNED_INT8, 4, 4, 1, random_bits}, CU_TRSF_SRGB},
        {{"short2 as integers", CU_AD_FORMAT_SIGNED_INT16, 2, 4, 1, random_bits}, CU_TRSF_READ_AS_INTEGER},
        {{"BC1", CU_AD_FORMAT_BC1_UNORM, 4, 8, 4, random_bits}},
        {{"BC1 sRGB", CU_AD_FORMAT_BC1_UNORM_SRGB, 4, 8, 4, random_bits}, CU_TRSF_SRGB},
        {{"BC2", CU_AD_FORMAT_BC2_UNORM, 4, 16, 4, random_bits}},
        {{"BC3", CU_AD_FORMAT_BC3_UNORM, 4, 16, 4, random_bits}},
        {{"BC4", CU_AD_FORMAT_BC4_UNORM, 1, 8, 4, random_bits}},
        {{"BC5 signed", CU_AD_FORMAT_BC5_SNORM, 2, 16, 4, random_bits}},
    };
    CUfunction line = kernel_around("tex.1d.v4.f32.f32" ALL "[t, {r0}]"), plane = kernel_around("tex.2d.v4.f32.f32" ALL "[t, {r0, r1}]"),
               volume = kernel_around("tex.level.3d.v4.f32.f32" ALL "[t, {r0, r1, r2, r2}], r3"),
               level = kernel_around("tex.level.2d.v4.f32.f32" ALL "[t, {r0, r1}], r3"),
               gather = kernel_around("tld4.r.2d.v4.f32.f32" ALL "[t, {r0, r1}]"),
               halves = kernel_around("tex.2d.v2.f16x2.f32 {o0, o1}|p, [t, {r0, r1}]; tex.2d.v4.f16.f32 {h0, h1, h2, h3}, [t, {r1, r0}];"
                                      "mov.b32 o2, {h0, h3}; selp.b32 o3, 1, 0, p");
    for (auto &row : formats) {
        const Texels &format = row.format;
        auto show = [&](const char *label, CUfunction kernel, CUDA_RESOURCE_DESC resource, Filter filter, int mode = CU_TR_ADDRESS_MODE_WRAP) {
            u64 t = texture_of(resource, sampling(filter, row.flags | CU_TRSF_NORMALIZED_COORDINATES, mode));
            if (label) printf("%s, ", format.name);
            run(label, kernel, [&](int) { return Operands{t, {between(-.1, 1.1), between(-.1, 1.1), between(-.1, 1.1), between(0, 2)}}; });
        };
        CUDA_RESOURCE_DESC square = array_of(format, {28, 20}, CUDA_ARRAY3D_TEXTURE_GATHER), pyramid = array_of(format, {32, 48}, 0, 3);
        show("nearest", plane, square, NEAREST);
        show("gathered", gather, square, NEAREST);
        if (format.side == 1) show("1D", line, array_of(format, {100}), LINEAR);
        show("2D", plane, square, LINEAR);
        show("clamped", plane, square, LINEAR, CU_TR_ADDRESS_MODE_CLAMP);
        show(format.number == CU_AD_FORMAT_UNORM_INT_101010_2 ? nullptr : "border", plane, square, LINEAR, CU_TR_ADDRESS_MODE_BORDER);
        show("as halves", halves, square, LINEAR);
        show("3D", volume, array_of(format, {12, 8, 5}), LINEAR);
        show("between levels", level, pyramid, BETWEEN_LEVELS);
        show("trilinear", level, pyramid, TRILINEAR);
        bool spans_many_powers = format.word == wide_float || format.word == rare_float || format.number == CU_AD_FORMAT_HALF;
        show(spans_many_powers ? nullptr : "3D between levels", volume, array_of(format, {16, 16, 6}, 0, 3), TRILINEAR);
    }
}
