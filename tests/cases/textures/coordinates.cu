// Which texels a read finds: rounding, edges, offsets, layers, cubes, levels, views, and textures of the wrong geometry.
// build: nvcc $ARCH -O2 -I$INC $SRC -o $EXE -L$CUDA/lib64/stubs -lcuda
#include "textures.h"

static const unsigned NORMALIZED = CU_TRSF_NORMALIZED_COORDINATES;
static int below(int limit) { return random_bits() % limit; }

// Often within a few units in the last place of a step between texels or weights.
static float coordinate(int size, bool normalized) {
    const float rare[] = {NAN, INFINITY, -INFINITY, -0.0f, -1e-40f, -1e-20f, 3e9f, -65536.3f, 0.99999994f};
    if (!below(30)) return rare[below(9)];
    int steps = below(2) ? 1 : 512;
    float x = (below(3 * size * steps) - size * steps + 0.0) / steps / (normalized ? size : 1);
    return x ? bits_as<float>(bits_as<u32>(x) + below(7) - 3) : between(-1, 2);
}

static void rounding() {
    CUfunction plane = kernel_around("tex.2d.v4.f32.f32" ALL "[t, {r0, r1}], {r2, r3}");
    for (cudaExtent size : {cudaExtent{11, 1}, {1000, 7}, {8192, 3}, {8193, 3}, {16385, 3}, {3, 20001}, {70001, 3}}) {
        CUDA_RESOURCE_DESC array = array_of(floats, size);
        for (int mode = 0; mode < 4; mode++)
            for (int kind = 0; kind < (mode % 2 ? 4 : 2); kind++) {
                bool normalized = kind < 2;
                u64 t = texture_of(array, sampling(kind % 2, normalized * NORMALIZED, mode));
                printf("%zu x %zu, %s%s, ", size.width, size.height, mode_names[mode], normalized ? ", normalized" : "");
                run(kind % 2 ? "linear" : "nearest", plane, [&](int) {
                    return Operands{t, {coordinate(size.width, normalized), coordinate(size.height, normalized), below(20) - 10, below(3) - 1}};
                }, 10);
            }
    }
}

static void cubes() {
    CUDA_RESOURCE_DESC array = array_of(floats, {8, 8, 12}, CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_LAYERED, 3);
    CUfunction cube = kernel_around("tex.level.acube.v4.f32.f32" ALL "[t, {r3, r0, r1, r2}], r4");
    for (int mode = 0; mode < 5; mode++)
        for (Filter filter : {NEAREST, LINEAR, TRILINEAR}) {
            u64 t = texture_of(array, sampling(filter, mode == 4 ? CU_TRSF_SEAMLESS_CUBEMAP : 0, mode % 4));
            printf("cube, filter %d, ", filter);
            // The GPU's reciprocal is approximate, so the longest component is a power of two.
            run(mode == 4 ? "seamless" : mode_names[mode], cube, [&](int) {
                Operands operands = {t, {(below(257) - 128) / 64.0f, (below(257) - 128) / 64.0f, between(-2, 2), below(3), between(0, 2)}};
                Word &longest = operands.words[below(3)];
                longest = below(2) ? 2.0f : -2.0f;
                return operands;
            });
        }
}

static void levels() {
    CUDA_RESOURCE_DESC pyramid = array_of(floats, {64, 21, 4}, CUDA_ARRAY3D_LAYERED, 7);
    CUfunction given = kernel_around("tex.level.a2d.v4.f32.f32" ALL "[t, {r3, r0, r1, r1}], r2"),
               base = kernel_around("tex.a2d.v4.f32.f32" ALL "[t, {r3, r0, r1, r1}]"),
               indexed = kernel_around("tex.level.a2d.v4.f32.s32" ALL "[t, {r3, r0, r1, r1}], r2");
    CUDA_RESOURCE_VIEW_DESC view = {CU_RES_VIEW_FORMAT_FLOAT_4X16, 64, 21, 4, 1, 4, 1, 2};
    for (Filter filter : {NEAREST, LINEAR, BETWEEN_LEVELS, TRILINEAR}) {
        CUDA_TEXTURE_DESC biased = sampling(filter);
        biased.mipmapLevelBias = 0.703f, biased.minMipmapLevelClamp = 1.203f, biased.maxMipmapLevelClamp = 4.6f;
        u64 textures[] = {texture_of(pyramid, sampling(filter)), texture_of(pyramid, biased), texture_of(pyramid, sampling(filter), &view)};
        auto operands = [&](int) { return Operands{textures[below(3)], {between(0, 1), between(0, 1), between(-1, 8), below(6) - 1}}; };
        printf("filter %d, ", filter), run("levels of three textures", given, operands);
        printf("filter %d, ", filter), run("their base levels", base, operands);
    }
    for (int mode = 0; mode < 4; mode++) {
        u64 t = texture_of(pyramid, sampling(NEAREST, NORMALIZED, mode));
        printf("%s, ", mode_names[mode]);
        run("levels by index", indexed, [&](int) { return Operands{t, {below(40) - 4, below(20) - 4, below(9) - 1, below(6) - 1}}; });
        t = texture_of(array_of(floats, {33}, 0, 4), sampling(TRILINEAR, NORMALIZED, mode));
        printf("%s, ", mode_names[mode]);
        run("1D levels", kernel_around("tex.level.1d.v4.f32.f32" ALL "[t, {r0}], r1"), [&](int) { return Operands{t, {between(-1, 2), between(0, 3)}}; });
    }
    u64 t = texture_of(array_of(floats, {32, 16, 8}, 0, 6), sampling(NEAREST));
    auto step = [] { return (below(17) - 8) / 64.0f; };
    run("levels from gradients", kernel_around("tex.grad.3d.v4.f32.f32" ALL "[t, {r0, r1, r0, r0}], {r2, r3, r4, r4}, {r5, r6, r7, r7}"),
        [&](int) { return Operands{t, {between(0, 1), between(0, 1), step(), step(), step(), step(), step(), step()}}; }, 2);
}

static void geometries() {
    Array<float2> memory(256);
    memory.fill([](size_t) { return float2{between(1, 2), between(1, 2)}; });
    CUDA_RESOURCE_DESC buffer = {CU_RESOURCE_TYPE_LINEAR}, rows = {CU_RESOURCE_TYPE_PITCH2D}, endless = buffer;
    buffer.res.linear = {(CUdeviceptr)memory.device, CU_AD_FORMAT_FLOAT, 2, 50};
    endless.res.linear = {(CUdeviceptr)memory.device, CU_AD_FORMAT_FLOAT, 2, 1u << 30};
    rows.res.pitch2D = {(CUdeviceptr)memory.device, CU_AD_FORMAT_FLOAT, 2, 5, 4, 64};
    const struct { const char *name; CUDA_RESOURCE_DESC resource; } kinds[] = {
        {"buffer", buffer}, {"rows", rows}, {"1D", array_of(floats, {6})}, {"2D", array_of(floats, {6, 4})}, {"3D", array_of(floats, {6, 4, 3})},
        {"1D layers", array_of(floats, {6, 0, 3}, CUDA_ARRAY3D_LAYERED)}, {"2D layers", array_of(floats, {6, 4, 3}, CUDA_ARRAY3D_LAYERED)},
        {"cube", array_of(floats, {4, 4, 6}, CUDA_ARRAY3D_CUBEMAP)}};
    const std::pair<std::string, std::string> reads[] = {
        {"tex.1d.v4.f32.f32", "{r0}], {r6}"}, {"tex.1d.v4.f32.s32", "{r3}], {r6}"}, {"tex.2d.v4.f32.s32", "{r3, r4}]"},
        {"tex.3d.v4.f32.f32", "{r0, r1, r2, r2}], {r6, r6, r6, r6}"}, {"tex.3d.v4.f32.s32", "{r3, r4, r5, r5}]"},
        {"tex.a1d.v4.f32.f32", "{r5, r0}]"}, {"tex.a2d.v4.f32.f32", "{r5, r0, r1, r1}], {r6, r6}, r2"}, {"tex.2dms.v4.f32.s32", "{r7, r3, r4, r4}]"},
        {"tld4.g.a2d.v4.f32.f32", "{r5, r0, r1, r1}], {r6, r6}"}, {"tld4.r.cube.v4.f32.f32", "{r0, r1, r2, r2}]"}};
    for (auto &[name, place] : reads) {
        CUfunction kernel = kernel_around(name + ALL "[t, " + place);
        for (auto &kind : kinds) {
            u64 t = texture_of(kind.resource, sampling(LINEAR, 0, CU_TR_ADDRESS_MODE_BORDER));
            printf("%s of ", name.c_str());
            run(kind.name, kernel, [&](int i) {
                return Operands{i % 9 ? t : 0, {between(-1, 7), between(-1, 5), between(-1, 4), below(8) - 1, below(6) - 1, below(5) - 1, below(3) - 1, below(2)}};
            }, 4);
        }
    }
    CUfunction sizes = kernel_around("txq.width.b32 o0, [t]; txq.height.b32 o1, [t]; txq.depth.b32 o2, [t]; txq.level.width.b32 o3, [t], r0");
    for (auto &kind : kinds) {
        u64 t = texture_of(kind.resource, sampling(NEAREST));
        printf("sizes of "), run(kind.name, sizes, [&](int i) { return Operands{t, {i % 3}}; }, 1);
    }
    u64 t = texture_of(endless, sampling(NEAREST));
    MUST(cuTexObjectDestroy(t));
    run("a destroyed texture that is longer than its memory", kernel_around("tex.1d.v4.f32.s32" ALL "[t, {r0}]"),
        [&](int) { return Operands{t, {below(260) - 4}}; });
}

int main() { rounding(), cubes(), levels(), geometries(); }
