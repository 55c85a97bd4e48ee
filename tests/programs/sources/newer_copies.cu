// The asynchronous instructions that came after sm_90 or CUDA 13.0, against what the ISA says of them.
#include <cuda.h>
#include <stdio.h>

enum { SIZE = 256, UNTOUCHED = 0xee, ROW = 64 };
enum What { ZEROS, EDGES, MASK, GATHER, CANCEL };

#define RUN(text)                                                                                            \
    asm volatile("{ .reg .pred p; .reg .b128 response; " text " }"                                           \
                 : "+r"(answer)                                                                              \
                 : "r"((unsigned)__cvta_generic_to_shared(tile)), "l"(memory),                               \
                   "r"((unsigned)__cvta_generic_to_shared(&barrier)), "l"(&map), "h"((unsigned short)0x8005) \
                 : "memory")
#define AWAIT(bytes)                                        \
    "mbarrier.arrive.expect_tx.shared.b64 _, [%3], " #bytes \
    "; again: mbarrier.try_wait.parity.shared.b64 p, [%3], 0; @!p bra again;"

__global__ void copy(What what, const __grid_constant__ CUtensorMap map, unsigned char *memory, unsigned char *shown)
{
    __shared__ __align__(128) unsigned char tile[SIZE];
    __shared__ unsigned long long barrier;
    unsigned answer = 0;
    memset(tile, UNTOUCHED, SIZE);
    RUN("mbarrier.init.shared.b64 [%3], 1; fence.proxy.async;");
    if (what == ZEROS)
        RUN("st.bulk.weak.shared::cta [%1+8], 24, 0;");
    if (what == EDGES)
        RUN("cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob [%1], [%2], 48, 3, 5, "
            "[%3];" AWAIT(48));
    if (what == MASK)
        RUN("cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%2], [%1], 32, %5; cp.async.bulk.commit_group; "
            "cp.async.bulk.wait_group 0;");
    if (what == GATHER)
        RUN("cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes [%1], [%4, {16, 3, "
            "0, 9, 1}], [%3];" AWAIT(128));
    if (what == CANCEL)
        RUN("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [%1], [%3];" AWAIT(
            16) "ld.shared.b128 response, [%1]; clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, response; "
                "selp.u32 %0, 1, 2, p;");
    memcpy(shown, what == MASK ? memory : tile, SIZE);
    if (what == CANCEL)
        memset(shown, answer, 16);
}

// The memory counts up from 0. A negative answer allows any byte.
template <class Expected> static void check(const char *name, What what, Expected expected)
{
    unsigned char *memory;
    cudaMallocManaged(&memory, 2 * SIZE);
    for (int k = 0; k < SIZE; k++)
        memory[k] = k;
    CUtensorMap map;
    const cuuint64_t sizes[] = {ROW, SIZE / ROW}, strides[] = {ROW};
    const cuuint32_t box[] = {32, 1}, steps[] = {1, 1};
    int wrong = cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, memory, sizes, strides, box, steps,
                                       CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                       CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    copy<<<1, 1>>>(what, map, memory, memory + SIZE);
    wrong += cudaDeviceSynchronize();
    for (int k = 0; k < SIZE; k++)
        wrong += expected(k) >= 0 && memory[SIZE + k] != expected(k);
    printf("%s: %d wrong\n", name, wrong);
}

int main()
{
    check("st.bulk", ZEROS, [](int k) { return k >= 8 && k < 32 ? 0 : UNTOUCHED; });
    check("ignore_oob", EDGES, [](int k) { return k >= 48 ? UNTOUCHED : k >= 3 && k < 43 ? k : -1; });
    check("cp_mask", MASK, [](int k) { return k < 32 && 0x8005 >> k % 16 & 1 ? UNTOUCHED : k; });
    check("gather4", GATHER, [](int k) {
        const int rows[] = {3, 0, 9, 1};
        return k >= 128 ? UNTOUCHED : rows[k / 32] >= SIZE / ROW ? 0 : rows[k / 32] * ROW + 16 + k % 32;
    });
    check("try_cancel with no other block", CANCEL, [](int k) { return k < 16 ? 2 : UNTOUCHED; });
}
