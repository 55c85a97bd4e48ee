// Surfaces: accesses that are not a texel's size, clamping, formatted stores and reductions.
// build: nvcc $ARCH -O2 -I$INC $SRC -o $EXE -L$CUDA/lib64/stubs -lcuda
#include "textures.h"

static int below(int limit) { return random_bits() % limit; }
static const unsigned SURFACE = CUDA_ARRAY3D_SURFACE_LDST;
static const Texels bytes = {"uchar4", CU_AD_FORMAT_UNSIGNED_INT8, 4, 4, 1, random_bits};

static void show_row(const char *label, CUDA_RESOURCE_DESC resource, size_t size) {
    std::vector<char> row(size);
    MUST(cuMemcpyAtoH(row.data(), resource.res.array.hArray, 0, size));
    print_hash(label, row.data(), size);
}

static void loads() {
    const struct { const char *name; u64 surface; } kinds[] = {
        {"1D", surface_of(array_of(bytes, {11}, SURFACE))}, {"2D", surface_of(array_of(bytes, {11, 3}, SURFACE))},
        {"3D", surface_of(array_of(bytes, {11, 3, 2}, SURFACE))}, {"1D layers", surface_of(array_of(bytes, {11, 0, 2}, SURFACE | CUDA_ARRAY3D_LAYERED))},
        {"2D layers", surface_of(array_of(bytes, {11, 3, 2}, SURFACE | CUDA_ARRAY3D_LAYERED))},
        {"cube", surface_of(array_of(bytes, {5, 5, 6}, SURFACE | CUDA_ARRAY3D_CUBEMAP))}};
    const struct { std::string name, operands; int size; } forms[] = {
        {"1d.v2.b8", "{h0, h1}, [t, {r0}]; mov.b32 o0, {h0, h1}; and.b32 o0, o0, 0xff00ff", 2}, {"2d.b16", "h0, [t, {r0, r1}]; cvt.u32.u16 o0, h0", 2},
        {"3d.v2.b64", "{w0, w1}, [t, {r0, r1, r2, r2}]; mov.b64 {o0, o1}, w0; mov.b64 {o2, o3}, w1", 16},
        {"a1d.b32", "o0, [t, {r2, r0}]", 4}, {"a2d.v2.b32", "{o0, o1}, [t, {r2, r0, r1, r1}]", 8}};
    for (auto &form : forms)
        for (const char *outside : {".clamp", ".zero"}) {
            CUfunction kernel = kernel_around("suld.b." + form.name + outside + " " + form.operands);
            for (auto &kind : kinds) {
                bool is_undefined = form.name == "a2d.v2.b32" && !strcmp(kind.name, "3D");
                if (!is_undefined) printf("suld.b.%s%s of ", form.name.c_str(), outside);
                run(is_undefined ? nullptr : kind.name, kernel, [&](int) { return Operands{kind.surface, {(below(48 / form.size + 4) - 2) * form.size, below(6) - 1, below(5) - 1}}; }, 4);
            }
        }
    run("sizes", kernel_around("suq.width.b32 o0, [t]; suq.height.b32 o1, [t]; suq.depth.b32 o2, [t]"),
        [&](int i) { return Operands{kinds[i % 6].surface}; }, 1);
}

static void formatted_stores() {
    const Texels formats[] = {
        bytes, floats, {"short2", CU_AD_FORMAT_SIGNED_INT16, 2, 4, 1, random_bits}, {"half4", CU_AD_FORMAT_HALF, 4, 8, 1, random_bits},
        {"normalized uchar4", CU_AD_FORMAT_UNORM_INT8X4, 4, 4, 1, random_bits}, {"normalized short", CU_AD_FORMAT_SNORM_INT16X1, 1, 2, 1, random_bits},
        {"10-10-10-2", CU_AD_FORMAT_UNORM_INT_101010_2, 4, 4, 1, random_bits}};
    CUfunction store = kernel_around("sust.p.1d.v4.b32.zero [t, {r0}], {r1, r2, r3, r4}");
    for (const Texels &format : formats) {
        CUDA_RESOURCE_DESC array = array_of(format, {990}, SURFACE);
        u64 surface = surface_of(array);
        run("sust.p", store, [&](int i) { return Operands{surface, {i - 5, between(-1.1, 1.1), below(80000) - 40000, random_bits(), between(0, 1)}}; });
        if (format.number != CU_AD_FORMAT_UNORM_INT_101010_2) show_row(format.name, array, 990 * format.size);
    }
}

static void reductions() {
    const Texels ints = {"int2", CU_AD_FORMAT_SIGNED_INT32, 2, 8, 1, random_bits};
    for (std::string form : {"b.add.1d.u64", "b.min.1d.s32", "b.max.1d.u32", "b.max.1d.s64", "b.min.1d.u64", "b.and.1d.b32", "p.min.1d.b32", "p.max.1d.b64"}) {
        CUDA_RESOURCE_DESC array = array_of(ints, {300}, SURFACE);
        u64 surface = surface_of(array);
        bool wide = form.back() == '4';
        int scale = form[0] == 'p' ? 1 : wide ? 8 : 4;
        run("sured", kernel_around("mov.b64 w0, {r1, r2}; sured." + form + ".clamp [t, {r0}], " + (wide ? "w0" : "r1")),
            [&](int) { return Operands{surface, {(below(320) - 10) * scale, random_bits(), random_bits()}}; });
        show_row(form.c_str(), array, 300 * ints.size);
    }
}

int main() { loads(), formatted_stores(), reductions(); }
