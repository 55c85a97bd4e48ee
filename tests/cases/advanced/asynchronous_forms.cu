// Asynchronous copies and mbarriers: generic addresses, short sources, reductions of special values, and mistakes.
// DUMP=1 lists the words in place of each hash.
// build: nvcc $ARCH -O2 --extended-lambda -I$INC $SRC -o $EXE
#include "trials.h"

enum { WORDS = 512 };

// One warp of each of two blocks runs the text. %0 is a result, %1 a barrier that expects 2, %2 shared and %3 global
// memory, %4 the lane, %5 and %6 the other block's barrier and memory, and %7 and %8 generic forms of those.
#define KERNEL(lanes, text) [] __device__(u32 barrier, u32 tile, u32 *global, u32 far_barrier, u32 far_tile) {            \
    u32 result = 0;                                                                                                        \
    if (threadIdx.x < lanes && blockIdx.x == 0)                                                                            \
        asm volatile("{ .reg .b64 t, g; .reg .b32 s; .reg .pred p; " text " }" : "+r"(result) : "r"(barrier), "r"(tile), "l"(global), \
                     "r"(threadIdx.x), "r"(far_barrier), "r"(far_tile), "l"(__cvta_shared_to_generic(far_barrier)),        \
                     "l"(__cvta_shared_to_generic(far_tile)) : "memory");                                                  \
    return result; }

// Leaves global memory, then the two blocks' shared memory, results and phases.
template <class Body> __global__ void __cluster_dims__(2, 1, 1) pair(Body body, u32 *memory) {
    __shared__ __align__(128) u32 tile[WORDS];
    __shared__ u64 storage;
    u32 barrier = shared_address(&storage), far_barrier, far_tile, *own = memory + WORDS + blockIdx.x * (WORDS + 33);
    for (u32 k = threadIdx.x; k < WORDS; k += 32) tile[k] = own[k];
    if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 2;" :: "r"(barrier) : "memory");
    asm("mapa.shared::cluster.u32 %0, %2, 1; mapa.shared::cluster.u32 %1, %3, 1;" : "=&r"(far_barrier), "=r"(far_tile) : "r"(barrier), "r"(shared_address(tile)));
    asm volatile("fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    own[WORDS + threadIdx.x] = body(barrier, shared_address(tile), memory, far_barrier, far_tile);
    asm volatile("cp.async.wait_all; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    for (long long start = clock64(); clock64() - start < 2000000;) {}
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }" : "=r"(own[WORDS + 32]) : "r"(barrier) : "memory");
    for (u32 k = threadIdx.x; k < WORDS; k += 32) own[k] = tile[k];
}

// With a format, global memory and the first block's hold every pair of twelve special values.
template <class Body> static void attempt(Body body, Format format = {}) {
    Array<u32> memory(3 * WORDS + 66);
    memory.randomize(1);
    for (int k = 0, size = format.bits / 8; size && k < 144; k++) {
        const int chosen[12] = {0, 1, 2, 3, 4, 5, 8, 9, 10, 7, 16, 17};
        u64 a = edge_float(chosen[k % 12], format), b = edge_float(chosen[k / 12], format);
        memcpy((char *)memory.host + k * size, &a, size), memcpy((char *)(memory.host + WORDS) + k * size, &b, size);
    }
    memory.upload();
    std::vector<u32> before(memory.host, memory.host + memory.count);
    pair<<<2, 32>>>(body, memory.device);
    if (!survived()) return;
    memory.fetch("");
    u64 hash = 0;
    for (size_t k = 0; k < memory.count; k++) {
        hash = fold(hash, memory.host[k]);
        if (getenv("DUMP") && (format.bits ? k < 144u * format.bits / 32 : memory.host[k] != before[k] && memory.host[k])) printf(" %zu=%x", k, memory.host[k]);
    }
    printf(" phases %d %d, %016llx", memory.host[2 * WORDS + 32], memory.host[3 * WORDS + 65], hash);
}

#define RUN(label, lanes, text, ...) { auto body = KERNEL(lanes, text); TRIAL(label, attempt(body, ##__VA_ARGS__)); }
#define BYTES "mbarrier::complete_tx::bytes"
#define LANES "mad.lo.u32 s, %4, 16, %2; mad.wide.u32 g, %4, 16, %3;"
#define EXPECT(barrier, bytes) "mbarrier.arrive.expect_tx.shared::cluster.b64 _, [" barrier "], " #bytes "; mbarrier.arrive.shared::cluster.b64 _, [" barrier "];"
#define REDUCE(op, bytes, ...) RUN(op, 1, "cp.reduce.async.bulk.global.shared::cta.bulk_group." op " [%3], [%2], " #bytes ";", {__VA_ARGS__, 1})
#define FAR(op, operand, bytes) RUN(op, 1, EXPECT("%5", bytes) "mov.b64 t, {%2, %4}; " op " [%8], " operand ", [%7];")

int main() {
    RUN("each size of source", 17, LANES "cp.async.cg.shared.global [s], [g], 16, %4;");
    RUN("of 8 bytes", 9, LANES "cp.async.ca.shared.global.L2::128B [s+8], [g], 8, %4;");
    RUN("a constant size", 4, LANES "cp.async.ca.shared.global [s], [g+4], 4, 3; cp.async.ca.shared.global [s+4], [g], 4, 0;");
    RUN("an ignored source may be anywhere", 32, LANES "setp.lt.u32 p, %4, 9; selp.b64 g, 0, g, p; cp.async.cg.shared.global [s], [g], 16, p;");
    RUN("so may an empty one", 32, LANES "mov.b64 g, 0; cp.async.cg.shared.global [s], [g], 16, %0;");
    RUN("cp.async.mbarrier.arrive", 2, "cp.async.mbarrier.arrive.shared.b64 [%1];");
    RUN("the same with noinc", 2, "cvt.u64.u32 g, %1; cvta.shared.u64 g, g; cp.async.mbarrier.arrive.noinc.b64 [g];");
    RUN("generic arrivals", 1, "cvt.u64.u32 g, %1; cvta.shared.u64 g, g; mbarrier.arrive.b64 t, [g], 2; mbarrier.test_wait.b64 p, [g], t; selp.u32 %0, 1, 2, p;");
    RUN("a drop in another block", 1, "mbarrier.arrive_drop.shared::cluster.b64 _, [%5]; mbarrier.arrive_drop.expect_tx.shared::cluster.b64 _, [%5], 8; mbarrier.complete_tx.shared::cluster.b64 [%5], 8;");
    RUN("bytes before they are expected", 1, "mbarrier.complete_tx.shared.b64 [%1], 1048575; mbarrier.arrive.shared.b64 t, [%1]; mbarrier.arrive.expect_tx.shared.b64 t, [%1], 1048575;");
    RUN("and after all arrivals", 1, "mbarrier.complete_tx.shared.b64 [%1], 8; mbarrier.arrive.shared.b64 t, [%1], 2; mbarrier.expect_tx.shared.b64 [%1], 8;");
    RUN("a warp's pending counts", 8, "setp.eq.u32 p, %4, 0; @p mbarrier.init.shared.b64 [%1], 20; bar.warp.sync 255; mbarrier.arrive.noComplete.shared.b64 t, [%1], 2; mbarrier.pending_count.b64 s, t; redux.sync.max.u32 %0, s, 255;");
    RUN("a parity with other bits", 4, "mbarrier.test_wait.parity.shared.b64 p, [%1], %4; selp.u32 %0, 1, 2, p;");
    RUN("an empty bulk copy", 1, EXPECT("%1", 0) "cp.async.bulk.shared::cluster.global." BYTES " [%2], [%3], %0, [%1];");
    RUN("a bulk copy into another block", 1, EXPECT("%5", 64) "cp.async.bulk.shared::cluster.global." BYTES " [%6], [%3], 64, [%5];");
    RUN("with this block's barrier", 1, EXPECT("%5", 64) EXPECT("%1", 64) "cp.async.bulk.shared::cluster.global." BYTES " [%6], [%3], 64, [%1];");
    RUN("into this block, with the other's barrier", 1, EXPECT("%5", 64) EXPECT("%1", 64) "cp.async.bulk.shared::cluster.global." BYTES " [%2], [%3], 64, [%5];");
    RUN("a multicast named by the other block's addresses", 1, EXPECT("%1", 64) "cp.async.bulk.shared::cluster.global." BYTES ".multicast::cluster [%6], [%3], 64, [%5], 1;");
    RUN("a bulk copy within a block", 1, EXPECT("%1", 64) "cp.async.bulk.shared::cluster.shared::cta." BYTES " [%2], [%2+128], 64, [%1];");
    FAR("st.async." BYTES ".v4.b32", "{%4, 1, 2, 3}", 16);
    FAR("st.async." BYTES ".v2.f64", "{0d4000000000000000, 0d3ff0000000000000}", 16);
    FAR("red.async.relaxed.cluster." BYTES ".add.u64", "0x1ffffffff", 8);
    FAR("red.async.relaxed.cluster." BYTES ".min.s32", "-2000000000", 4);
    FAR("red.async.relaxed.cluster." BYTES ".dec.u32", "77", 4);
    RUN("st.async with this block's barrier", 1, EXPECT("%5", 4) EXPECT("%1", 4) "st.async.shared::cluster." BYTES ".b32 [%6], 5, [%1];");
    REDUCE("add.noftz.f16", 288, 16, 5, 10) REDUCE("min.f16", 288, 16, 5, 10) REDUCE("max.f16", 288, 16, 5, 10)
    REDUCE("add.noftz.bf16", 288, 16, 8, 7) REDUCE("min.bf16", 288, 16, 8, 7) REDUCE("max.bf16", 288, 16, 8, 7)
    REDUCE("add.f32", 576, 32, 8, 23) REDUCE("add.f64", 1152, 64, 11, 52)

    RUN("a warp that passes two phases at once", 4, "mbarrier.arrive.shared.b64 t, [%1];");
    RUN("or one and a half", 3, "mbarrier.arrive.shared.b64 t, [%1];");
    RUN("too many arrivals", 1, "mbarrier.arrive.shared.b64 t, [%1], 3;");
    RUN("one more while bytes are due", 1, EXPECT("%1", 16) "mbarrier.arrive.shared.b64 t, [%1];");
    RUN("noComplete that completes", 1, "mbarrier.arrive.noComplete.shared.b64 t, [%1], 2;");
    RUN("too many bytes", 1, "mbarrier.expect_tx.shared.b64 [%1], 1048575; mbarrier.expect_tx.shared.b64 [%1], 16;");
    RUN("a barrier that expects none", 1, "mbarrier.init.shared.b64 [%1], %0; mbarrier.arrive.shared.b64 t, [%1];");
    RUN("an arrival after inval", 1, "mbarrier.inval.shared.b64 [%1]; mbarrier.arrive.shared.b64 t, [%1], 2; mbarrier.init.shared.b64 [%1], 1;");
    RUN("a misaligned barrier", 1, "mbarrier.init.shared.b64 [%2+4], 1;");
    RUN("a misaligned cp.async", 1, "cp.async.cg.shared.global [%2], [%3+8], 16;");
    RUN("a misaligned bulk source", 1, "cp.async.bulk.shared::cluster.global." BYTES " [%2], [%3+8], 64, [%1];");
    RUN("a misaligned bulk destination", 1, "cp.async.bulk.shared::cluster.global." BYTES " [%2+8], [%3], 64, [%1];");
    RUN("a bulk size that is no multiple of 16", 1, EXPECT("%1", 32) "add.u32 s, %0, 40; cp.async.bulk.shared::cluster.global." BYTES " [%2], [%3], s, [%1];");
    RUN("a bulk copy from nowhere", 1, "mov.b64 g, 4096; cp.async.bulk.shared::cluster.global." BYTES " [%2], [g], 64, [%1];");
    RUN("a multicast to a block that is not there", 1, "cp.async.bulk.shared::cluster.global." BYTES ".multicast::cluster [%2], [%3], 64, [%1], 5;");
    return run_trials();
}
