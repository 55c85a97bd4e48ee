// wgmma's descriptors beyond the usual: base offsets, starts inside a swizzle's pattern, and sparse or wide operands.
// build: nvcc -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90a,code=compute_90a -O2 -I$INC $SRC -o $EXE
#include <cuda_fp16.h>
#include "forms.h"

enum { HALVES = 20480, B_START = 20480 };
#define FOUR(k) "+f"(r[k]), "+f"(r[k + 1]), "+f"(r[k + 2]), "+f"(r[k + 3])
#define D "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19}"
#define PRODUCT(name, op, tail)                                                                         \
    __global__ void name(const half *in, u64 layout, float *out) {                                      \
        __shared__ __align__(1024) half tiles[HALVES];                                                  \
        for (int k = threadIdx.x; k < HALVES; k += 128) tiles[k] = in[k];                               \
        asm volatile("fence.proxy.async;" ::: "memory");                                                \
        __syncthreads();                                                                                \
        float r[20] = {};                                                                               \
        u64 a = layout + (shared_address(tiles) >> 4 & 0x3fff);                                         \
        asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async" op ".f32.f16.f16 " D ", %20, %21, " tail ";" \
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"                \
                     : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16)                                    \
                     : "l"(a), "l"(a + B_START / 16), "r"(threadIdx.x % 3 ? 0x4e9d8c4e : 0xd8e49cc4) : "memory"); \
        for (int k = 0; k < 20; k++) out[20 * threadIdx.x + k] = r[k];                                  \
    }
PRODUCT(dense, ".sync.aligned.m64n40k16", "0, 1, 1, 0, 0")
PRODUCT(dense_transposed, ".sync.aligned.m64n40k16", "0, 1, 1, 1, 1")
PRODUCT(sparse, ".sp.sync.aligned.m64n40k32", "%22, 0, 0, 1, 1, 0, 0")
PRODUCT(sparse_transposed, ".sp.sync.aligned.m64n40k32", "%22, 1, 0, 1, 1, 1, 1")

int main() {
    const struct { const char *name; void (*kernel)(const half *, u64, float *); } forms[] = {
        {"dense", dense}, {"dense, transposed", dense_transposed}, {"sparse", sparse}, {"sparse, transposed", sparse_transposed}};
    const struct { u64 start, base; } starts[] = {{0, 0}, {16, 0}, {96, 0}, {384, 0}, {384, 3}, {128, 6}};
    Array<half> in(HALVES);
    Array<float> out(20 * 128);
    uint64_t state = 1;
    in.fill([&](size_t) { return (half)(int)(next_random(&state) % 41 - 20); });
    FILE *dump = getenv("DUMP") ? fopen(getenv("DUMP"), "wb") : NULL;
    for (auto form : forms)
        for (u64 swizzle = 0; swizzle < 4; swizzle++)
            for (auto at : starts) {
                form.kernel<<<1, 128>>>(in, at.start >> 4 | 3072ull >> 4 << 16 | 1024ull >> 4 << 32 | at.base << 49 | swizzle << 62, out);
                printf("swizzle %llu, start %llu, base %llu, ", swizzle, at.start, at.base), out.show(form.name);
                if (dump) fwrite(in.host, 1, in.bytes(), dump), fwrite(out.host, 1, out.bytes(), dump);
            }
}
