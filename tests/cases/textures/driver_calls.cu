// The driver's arrays, objects and references: what they accept, report and refuse.
// build: nvcc $ARCH -O2 -I$INC $SRC -o $EXE -L$CUDA/lib64/stubs -lcuda
#define CUDA_ENABLE_DEPRECATED
#include "textures.h"

static void shapes() {
    for (cudaExtent size : {cudaExtent{0, 0, 0}, {8, 0, 0}, {8, 8, 0}, {8, 0, 6}, {8, 8, 6}, {8, 4, 6}, {8, 8, 12}, {32769, 0, 0}, {32769, 2, 0},
                            {2, 2, 2049}, {2, 2, 16385}, {8193, 2, 16385}, {16385, 2, 2}})
        for (CUarray_format format : {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_BC1_UNORM}) {
            printf("%zu x %zu x %zu of format %#x:", size.width, size.height, size.depth, format);
            for (unsigned flags : {0, 1, 2, 3, 4, 5, 8, 9, 0x10, 0x200}) {
                CUDA_ARRAY3D_DESCRIPTOR shape = {size.width, size.height, size.depth, format, 4, flags};
                CUarray array;
                CUmipmappedArray mipmap;
                int plain = cuArray3DCreate(&array, &shape), mipmapped = cuMipmappedArrayCreate(&mipmap, &shape, 2);
                printf(" %d/%d", plain, mipmapped);
                MUST((!plain && cuArrayDestroy(array)) || (!mipmapped && cuMipmappedArrayDestroy(mipmap)));
            }
            printf("\n");
        }
}

static void copies(CUarray array) {
    char bytes[256] = {};
    Array<char> memory(256);
    CUstream stream;
    MUST(cuStreamCreate(&stream, 0));
    CUarray other = array_of(floats, {32}).res.array.hArray;
    SHOW(cuMemcpyAtoD((CUdeviceptr)memory.device, array, 8, 56));
    SHOW(cuMemcpyDtoA(other, 16, (CUdeviceptr)memory.device, 64));
    SHOW(cuMemcpyAtoA(other, 128, array, 16, 32));
    SHOW(cuMemcpyHtoAAsync(other, 200, "some text", 8, stream));
    SHOW(cuMemcpyAtoHAsync(bytes, other, 0, 256, stream));
    MUST(cuStreamSynchronize(stream));
    print_hash("the row", bytes, sizeof bytes);
    CUDA_MEMCPY3D_BATCH_OP operation = {{CU_MEMCPY_OPERAND_TYPE_ARRAY}, {CU_MEMCPY_OPERAND_TYPE_POINTER}, {5, 3, 1}, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    operation.src.op.array = {array, {2, 1, 0}}, operation.dst.op.ptr = {(CUdeviceptr)memory.device, 7};
    SHOW(cuMemcpy3DBatchAsync(1, &operation, 0, stream));
    memory.show("the batch");
    SHOW(cuMemcpyHtoA(array, 0, bytes, 72));
    SHOW(cuMemcpyHtoA(nullptr, 0, bytes, 8));
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = bytes;
    copy.dstPitch = 64, copy.WidthInBytes = 12, copy.Height = 2;
    SHOW(cuMemcpy2D(&copy));
    SHOW((copy.srcArray = array, cuMemcpy2D(&copy)));
    SHOW((copy.srcXInBytes = 4, copy.WidthInBytes = 16, cuMemcpy2D(&copy)));
    SHOW((copy.srcXInBytes = 0, copy.srcY = 3, cuMemcpy2D(&copy)));
}

static void objects(CUDA_RESOURCE_DESC array) {
    Array<char> memory(4096);
    CUDA_TEXTURE_DESC plain = sampling(NEAREST), got;
    CUtexObject texture;
    auto create = [&](CUDA_RESOURCE_DESC resource, CUDA_TEXTURE_DESC description, CUDA_RESOURCE_VIEW_DESC view = {}) {
        return cuTexObjectCreate(&texture, &resource, &description, view.width ? &view : nullptr);
    };
    auto buffer = [&](size_t offset, size_t size, CUarray_format format = CU_AD_FORMAT_FLOAT) {
        CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_LINEAR};
        resource.res.linear = {(CUdeviceptr)memory.device + offset, format, 1, size};
        return resource;
    };
    auto rows = [&](size_t width, size_t height, size_t pitch) {
        CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_PITCH2D};
        resource.res.pitch2D = {(CUdeviceptr)memory.device, CU_AD_FORMAT_FLOAT, 1, width, height, pitch};
        return resource;
    };
    SHOW(create(buffer(256, 64), plain));
    SHOW(create(buffer(0, 0), plain));
    SHOW(create(buffer(0, 1ull << 32), plain));
    SHOW(create(buffer(0, (1ull << 32) + 4), plain));
    SHOW(create(buffer(0, 64, CU_AD_FORMAT_UNORM_INT8X1), plain));
    SHOW(create(rows(8, 8, 48), plain));
    SHOW(create(rows(131073, 1, 1 << 20), plain));
    SHOW(create(rows(8, 65001, 32), plain));
    SHOW(create(rows(8, 8, 1 << 21), plain));
    SHOW(create({CU_RESOURCE_TYPE_ARRAY}, plain));
    SHOW(create(array, sampling(NEAREST, 0, 4)));
    SHOW(create(array, sampling(NEAREST, CU_TRSF_SEAMLESS_CUBEMAP)));
    SHOW(create(array, sampling(NEAREST, 0x80)));
    SHOW(create(array, plain, {CU_RES_VIEW_FORMAT_UINT_4X16, 8, 4}));
    SHOW(create(array, plain, {CU_RES_VIEW_FORMAT_UINT_4X32, 8, 4}));
    SHOW(create(array, plain, {CU_RES_VIEW_FORMAT_UINT_4X16, 8, 4, 0, 0, 1}));
    SHOW(create(array, plain, {CU_RES_VIEW_FORMAT_UNSIGNED_BC1, 32, 16}));
    CUDA_RESOURCE_DESC blocks = array_of({"uint2", CU_AD_FORMAT_UNSIGNED_INT32, 2, 8, 1, random_bits}, {8, 4});
    SHOW(create(blocks, plain, {CU_RES_VIEW_FORMAT_UNSIGNED_BC1, 32, 16}));
    run("a view as BC1", kernel_around("tex.2d.v4.f32.f32" ALL "[t, {r0, r1}]"), [&](int) { return Operands{texture, {between(0, 32), between(0, 16)}}; });
    for (int mode : {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER}) {
        MUST(create(array, sampling(LINEAR, CU_TRSF_SRGB, mode)) || cuTexObjectGetTextureDesc(&got, texture));
        printf("mode %d, filter %d, flags %u\n", got.addressMode[2], got.filterMode, got.flags);
    }
    SHOW(cuTexObjectDestroy(texture));
    SHOW(cuTexObjectDestroy(texture));
    SHOW(cuTexObjectGetTextureDesc(&got, texture));
    for (CUarray_format format : {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT})
        for (unsigned channels : {1, 2, 4}) {
            size_t width;
            MUST(cuDeviceGetTexture1DLinearMaxWidth(&width, format, channels, 0));
            printf("widest buffer of %u x format %#x: %zu\n", channels, format, width);
        }
}

static const char module_text[] = R"(.version 7.0
.target sm_80
.address_size 64
.global .texref picture;
.global .surfref canvas;
.entry read(.param .u64 out) {
    .reg .b32 r<5>;
    .reg .b64 a, t;
    ld.param.u64 a, [out];
    mov.u64 t, picture;
    tex.2d.v4.f32.f32 {r0, r1, r2, r3}, [picture, {0f3fa00000, 0fbe000000}];
    tex.1d.v4.f32.s32 {r1, r2, r3, r4}, [t, {5}];
    suld.b.2d.b32.zero r2, [canvas, {4, 1}];
    txq.width.b32 r3, [picture];
    st.global.v4.b32 [a], {r0, r1, r2, r3};
})";

static void references(CUarray array) {
    CUmodule module;
    CUfunction function;
    CUtexref texture;
    CUsurfref surface;
    CUarray found, canvas = array_of(floats, {4, 4}, CUDA_ARRAY3D_SURFACE_LDST).res.array.hArray;
    Array<u32> out(4 * 7), memory(256);
    size_t offset, next = 0;
    memory.fill([](size_t) { return unit_float(); });
    MUST(cuModuleLoadData(&module, module_text) || cuModuleGetFunction(&function, module, "read"));
    // Nothing waits between the launches, and each must see the reference as it was.
    auto launch = [&] {
        void *place = out.device + 4 * next++, *parameters[] = {&place};
        MUST(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
    };
    SHOW(cuModuleGetTexRef(&texture, module, "canvas"));
    SHOW(cuModuleGetGlobal(nullptr, &offset, module, "picture"));
    SHOW(cuModuleGetTexRef(&texture, module, "picture"));
    SHOW(cuModuleGetSurfRef(&surface, module, "canvas"));
    SHOW(cuTexRefGetArray(&found, texture));
    SHOW(cuSurfRefSetArray(surface, array, 0));
    SHOW(cuSurfRefSetArray(surface, canvas, 0));
    SHOW(cuTexRefSetArray(texture, array, CU_TRSA_OVERRIDE_FORMAT)), launch();
    SHOW(cuTexRefSetFilterMode(texture, CU_TR_FILTER_MODE_LINEAR)), launch();
    float colour[] = {5, 6, 7, 8};
    SHOW(cuTexRefSetBorderColor(texture, colour));
    SHOW(cuTexRefSetAddressMode(texture, 1, CU_TR_ADDRESS_MODE_BORDER)), launch();
    SHOW(cuTexRefGetArray(&found, texture) || found != array || cuSurfRefGetArray(&found, surface) || found != canvas);
    SHOW(cuTexRefSetAddress(nullptr, texture, (CUdeviceptr)(memory + 4), 64));
    SHOW(cuTexRefSetAddress(&offset, texture, (CUdeviceptr)(memory + 4), 64) || offset != 16), launch();
    SHOW(cuTexRefSetFormat(texture, CU_AD_FORMAT_UNSIGNED_INT8, 1)), launch();
    SHOW(cuTexRefSetFlags(texture, CU_TRSF_READ_AS_INTEGER)), launch();
    CUDA_ARRAY_DESCRIPTOR shape = {6, 3, CU_AD_FORMAT_FLOAT, 1};
    SHOW(cuTexRefSetAddress2D(texture, &shape, (CUdeviceptr)memory.device, 32)), launch();
    out.list("what the launches read", out.count);
    SHOW(cuTexRefSetFormat(texture, CU_AD_FORMAT_FLOAT, 3));
    SHOW(cuTexRefSetFlags(texture, 0x100));
    SHOW(cuTexRefSetAddressMode(texture, 3, CU_TR_ADDRESS_MODE_WRAP));
    SHOW(cuTexRefSetArray(texture, nullptr, 0));
    SHOW(cuTexRefSetFlags(nullptr, 0));
    SHOW(cuModuleUnload(module));
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    CUDA_RESOURCE_DESC array = array_of(floats, {8, 4});
    shapes(), copies(array.res.array.hArray), objects(array), references(array.res.array.hArray);
}
