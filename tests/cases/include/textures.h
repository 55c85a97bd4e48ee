/* For cases on textures and surfaces: seeded arrays, and one instruction run on seeded operands. */
#pragma once
#include <cuda.h>

#include <string>
#include <vector>

#include "forms.h"

static uint64_t seed = 1;
static inline u32 random_bits() { return next_random(&seed); }
static inline float between(double low, double high) { return low + (high - low) * (random_bits() / 4294967296.0); }

struct Texels {
    const char *name;
    CUarray_format number;
    unsigned channels, size, side; /* A texel, or a block of side x side texels, has `size` bytes. */
    u32 (*word)();
};
static inline u32 unit_float() { return bits_as<u32>(between(0, 1)); }
static const Texels floats = {"float2", CU_AD_FORMAT_FLOAT, 2, 8, 1, unit_float};

static inline void fill(CUarray array, const Texels &format) {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    MUST(cuArray3DGetDescriptor(&shape, array));
    CUDA_MEMCPY3D copy = {};
    copy.WidthInBytes = copy.srcPitch = (shape.Width + format.side - 1) / format.side * format.size;
    copy.Height = copy.srcHeight = shape.Height ? (shape.Height + format.side - 1) / format.side : 1;
    copy.Depth = shape.Depth ? shape.Depth : 1;
    std::vector<u32> words(copy.WidthInBytes * copy.Height * copy.Depth / 4 + 1);
    for (u32 &word : words) word = format.word();
    copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = words.data();
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = array;
    MUST(cuMemcpy3D(&copy));
}

/* With `levels`, a mipmapped array. */
static inline CUDA_RESOURCE_DESC array_of(const Texels &format, cudaExtent size, unsigned flags = 0, unsigned levels = 0) {
    CUDA_ARRAY3D_DESCRIPTOR shape = {size.width, size.height, size.depth, format.number, format.channels, flags};
    CUDA_RESOURCE_DESC resource = {levels ? CU_RESOURCE_TYPE_MIPMAPPED_ARRAY : CU_RESOURCE_TYPE_ARRAY};
    MUST(cudaFree(nullptr));
    MUST(levels ? cuMipmappedArrayCreate(&resource.res.mipmap.hMipmappedArray, &shape, levels)
                : cuArray3DCreate(&resource.res.array.hArray, &shape));
    if (!levels) fill(resource.res.array.hArray, format);
    for (unsigned level = 0; level < levels; level++) {
        CUarray array;
        MUST(cuMipmappedArrayGetLevel(&array, resource.res.mipmap.hMipmappedArray, level));
        fill(array, format);
    }
    return resource;
}

enum Filter { NEAREST, LINEAR, BETWEEN_LEVELS, TRILINEAR };
static const char *const mode_names[] = {"wrap", "clamp", "mirror", "border"};

static inline CUDA_TEXTURE_DESC sampling(int filter, unsigned flags = 0, int mode = CU_TR_ADDRESS_MODE_CLAMP) {
    CUaddress_mode m = (CUaddress_mode)mode;
    return {{m, m, m}, CUfilter_mode(filter & 1), flags, 0, CUfilter_mode(filter >> 1), 0, 0, 99, {0.3f, -0.7f, 0.81f, 1e-3f}};
}

static inline u64 texture_of(CUDA_RESOURCE_DESC resource, CUDA_TEXTURE_DESC description, const CUDA_RESOURCE_VIEW_DESC *view = nullptr) {
    CUtexObject texture = 0;
    if (int status = cuTexObjectCreate(&texture, &resource, &description, view)) printf("(no texture: %d) ", status);
    return texture;
}

static inline u64 surface_of(CUDA_RESOURCE_DESC resource) {
    CUsurfObject surface;
    MUST(cuSurfObjectCreate(&surface, &resource));
    return surface;
}

struct Word {
    u32 bits;
    Word(int value = 0) : bits(value) {}
    Word(u32 value) : bits(value) {}
    Word(float value) : bits(bits_as<u32>(value)) {}
};
struct Operands {
    u64 handle;
    Word words[8];
};

/* A kernel around some PTX, in which the handle is t, the operands are r0 to r7, and the results are o0 to o3. */
static inline CUfunction kernel_around(const std::string &instructions) {
    std::string text = ".version 8.1\n.target sm_80\n.address_size 64\n.entry run(.param .u64 in, .param .u64 out) {\n"
                       ".reg .b32 r<8>, o<4>, i, j; .reg .b64 t, a, b, w<2>; .reg .b16 h<4>; .reg .pred p;\n"
                       "ld.param.u64 a, [in]; ld.param.u64 b, [out]; mov.u32 i, %ctaid.x; mov.u32 j, %tid.x; mad.lo.u32 i, i, 50, j;\n"
                       "mad.wide.u32 a, i, 40, a; mad.wide.u32 b, i, 16, b; ld.global.u64 t, [a];\n"
                       "ld.global.v2.b32 {r0, r1}, [a+8]; ld.global.v2.b32 {r2, r3}, [a+16];\n"
                       "ld.global.v2.b32 {r4, r5}, [a+24]; ld.global.v2.b32 {r6, r7}, [a+32];\n"
                       "mov.b32 o0, 0; mov.b32 o1, 0; mov.b32 o2, 0; mov.b32 o3, 0;\n" +
                       instructions + ";\nst.global.v4.b32 [b], {o0, o1, o2, o3};\n}\n";
    CUmodule module;
    CUfunction function;
    MUST(cudaFree(nullptr));
    MUST(cuModuleLoadData(&module, text.c_str()));
    MUST(cuModuleGetFunction(&function, module, "run"));
    return function;
}
#define ALL " {o0, o1, o2, o3}, "

/* Runs it in blocks whose last warp is partial, and ends the line with a hash of the results.
 * Without a label it prints nothing: that is for results in which cusim is known to differ (docs/textures.md). */
template <class F> static void run(const char *label, CUfunction kernel, F operands_of, int blocks = 20) {
    Array<Operands> in(blocks * 50);
    Array<uint4> out(in.count);
    in.fill([&](size_t i) { return operands_of((int)i); });
    void *parameters[] = {&in.device, &out.device};
    MUST(cuLaunchKernel(kernel, blocks, 1, 1, 50, 1, 1, 0, nullptr, parameters, nullptr));
    if (!label) return;
    if (getenv("DUMP") && out.fetch(label))
        for (size_t i = 0; i < in.count; i++) {
            for (Word word : in.host[i].words) printf(" %x", word.bits);
            printf(" -> %x %x %x %x\n", out.host[i].x, out.host[i].y, out.host[i].z, out.host[i].w);
        }
    out.show(label);
}
