// Tensor copies beyond the usual: narrow swizzled boxes, interleaving, strides, conversions, im2col in each rank,
// reductions of each type, maps that a kernel edits, and mistakes. DUMP=1 lists the halfwords in place of each hash.
// build: nvcc -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90a,code=compute_90a -O2 -I$INC $SRC -o $EXE -L$CUDA/lib64/stubs -lcuda
#include <cuda.h>

#include "trials.h"

enum { TILE = 4096, TENSOR = 32768, UNTOUCHED = 0xeeee, PROMISED = 2 * TILE + 16 }; /* halfwords, and bytes */
enum How { LOAD, IM2COL, STORE, STORE_IM2COL, ADD, MIN, MAX, INC, DEC, AND, OR, XOR, EDIT, BUILD };
struct Copy { How how; int at[5]; u16 offsets[3]; u32 shift, rank; };

#define TMA(text) asm volatile(text :: "r"(shared_address(tile) + copy.shift), "l"(map), "r"(barrier), "r"(copy.at[0]), "r"(copy.at[1]), \
    "r"(copy.at[2]), "r"(copy.at[3]), "r"(copy.at[4]), "h"(copy.offsets[0]), "h"(copy.offsets[1]), "h"(copy.offsets[2]) : "memory")
#define IN(kind, at, offsets) TMA("cp.async.bulk.tensor." kind ".shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" at "}], [%2]" offsets ";")
#define OUT(op, kind, at) TMA(op ".async.bulk.tensor." kind ".global.shared::cta.bulk_group [%1, {" at "}], [%0];")
#define REDUCE(op) TMA("cp.reduce.async.bulk.tensor.2d.global.shared::cta." op ".bulk_group [%1, {%3, %4}], [%0];")
#define REPLACE(field, operands) asm volatile("tensormap.replace.tile." field " [%0], " operands ";" :: "l"(__cvta_generic_to_shared(edited)), "l"(tensor) : "memory")
#define WORD(field, operands) REPLACE(field ".shared::cta.b1024.b32", operands)

__device__ bool is_over(u32 barrier) {
    u32 done;
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(barrier) : "memory");
    return done;
}

__device__ void edit(u32 *edited, const CUtensorMap *map, How how, u16 *tensor, CUtensorMap *published) {
    edited[threadIdx.x] = how == EDIT ? ((const u32 *)map)[threadIdx.x] : 0;
    __syncwarp();
    if (threadIdx.x == 0) {
        REPLACE("global_address.shared::cta.b1024.b64", "%1");
        REPLACE("global_stride.shared::cta.b1024.b64", "0, 160");
        WORD("global_dim", "1, 9"); WORD("box_dim", "1, 11");
        if (how == BUILD) {
            WORD("rank", "1"); WORD("global_dim", "0, 7"); WORD("box_dim", "0, 4"); WORD("element_stride", "0, 1"); WORD("element_stride", "1, 2");
            WORD("elemtype", "9"); WORD("interleave_layout", "0"); WORD("swizzle_mode", "1"); WORD("fill_mode", "1");
        }
    }
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
                 "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" :: "l"(published), "r"(shared_address(edited)) : "memory");
}

// Leaves the tile in `shown`, followed by the bytes that the barrier was told of.
__global__ void transfer(const __grid_constant__ CUtensorMap given, Copy copy, u16 *tensor, u16 *shown, CUtensorMap *published) {
    __shared__ __align__(1024) u16 tile[TILE];
    __shared__ __align__(128) u32 edited[32];
    __shared__ u64 storage;
    const CUtensorMap *map = &given;
    u32 barrier = shared_address(&storage), rank = copy.rank;
    if (copy.how >= EDIT) edit(edited, map, copy.how, tensor + 64, published), map = published, copy.how = LOAD;
    for (u32 k = threadIdx.x; k < TILE; k += 32) tile[k] = shown[k];
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncwarp();
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(barrier), "r"((u32)PROMISED) : "memory");
        switch (copy.how * 8 + rank) {
        case LOAD * 8 + 1: IN("1d", "%3", ""); break;
        case LOAD * 8 + 2: IN("2d", "%3, %4", ""); break;
        case LOAD * 8 + 3: IN("3d", "%3, %4, %5", ""); break;
        case LOAD * 8 + 4: IN("4d", "%3, %4, %5, %6", ""); break;
        case IM2COL * 8 + 3: IN("3d.im2col", "%3, %4, %5", ", {%8}"); break;
        case IM2COL * 8 + 4: IN("4d.im2col", "%3, %4, %5, %6", ", {%8, %9}"); break;
        case IM2COL * 8 + 5: IN("5d.im2col", "%3, %4, %5, %6, %7", ", {%8, %9, %10}"); break;
        case STORE * 8 + 1: OUT("cp", "1d", "%3"); break;
        case STORE * 8 + 2: OUT("cp", "2d", "%3, %4"); break;
        case STORE * 8 + 3: OUT("cp", "3d", "%3, %4, %5"); break;
        case STORE * 8 + 4: OUT("cp", "4d", "%3, %4, %5, %6"); break;
        case STORE_IM2COL * 8 + 4: OUT("cp", "4d.im2col_no_offs", "%3, %4, %5, %6"); break;
        case ADD * 8 + 2: REDUCE("add"); break;
        case MIN * 8 + 2: REDUCE("min"); break;
        case MAX * 8 + 2: REDUCE("max"); break;
        case INC * 8 + 2: REDUCE("inc"); break;
        case DEC * 8 + 2: REDUCE("dec"); break;
        case AND * 8 + 2: REDUCE("and"); break;
        case OR * 8 + 2: REDUCE("or"); break;
        case XOR * 8 + 2: REDUCE("xor"); break;
        default: __trap();
        }
        asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
        for (long long start = clock64(); clock64() - start < 2000000;) {}
        u32 bytes = PROMISED;
        for (; bytes && !is_over(barrier); bytes -= 2) asm volatile("mbarrier.complete_tx.relaxed.cta.shared.b64 [%0], 2;" :: "r"(barrier) : "memory");
        shown[TILE] = bytes;
    }
    __syncwarp();
    for (u32 k = threadIdx.x; k < TILE; k += 32) shown[k] = tile[k];
}

enum Type { U8, U16, U32, S32, U64, S64, F16, F32, F64, BF16, F32_FTZ, TF32, TF32_FTZ, PACKED };
struct Map {
    int type;
    u32 rank;
    cuuint64_t size[5], stride[4];
    u32 box[5]; /* For im2col: channels and pixels. */
    int swizzle = 0, interleave = 0, fill = 0;
    u32 step[5] = {1, 1, 1, 1, 1};
    bool is_im2col = false;
    int lower[3], upper[3], offset, promotion;

    Map steps(u32 a, u32 b, u32 c = 1, u32 d = 1) const { Map m = *this; m.step[0] = a, m.step[1] = b, m.step[2] = c, m.step[3] = d; return m; }
    Map corners(std::vector<int> from, std::vector<int> to) const {
        Map m = *this;
        for (size_t k = 0; k < from.size(); k++) m.lower[k] = from[k], m.upper[k] = to[k];
        return m.is_im2col = true, m;
    }
    int encode(CUtensorMap *map, void *memory) const {
        auto t = (CUtensorMapDataType)type; auto i = (CUtensorMapInterleave)interleave; auto s = (CUtensorMapSwizzle)swizzle;
        auto p = (CUtensorMapL2promotion)promotion; auto f = (CUtensorMapFloatOOBfill)fill;
        memory = (char *)memory + offset;
        return is_im2col ? cuTensorMapEncodeIm2col(map, t, rank, memory, size, stride, lower, upper, box[0], box[1], step, i, s, p, f)
                         : cuTensorMapEncodeTiled(map, t, rank, memory, size, stride, box, step, i, s, p, f);
    }
};

static void show(const u16 *halves, size_t count) {
    u64 hash = 0;
    for (size_t k = 0; k < count; k++) hash = fold(hash, halves[k]);
    if (!getenv("DUMP")) return (void)printf(" %016llx", hash);
    for (size_t k = 0, run; k < count; k += run) {
        int step = k + 1 < count && halves[k + 1] != halves[k];
        for (run = 1; k + run < count && halves[k + run] == halves[k] + step * run;) run++;
        printf(run == 1 ? " %x" : step ? " %x+%zu" : " %x*%zu", halves[k], run);
    }
}

// The source counts up. With `numbers`, both sides begin with special values of that many bytes instead.
static void attempt(Map description, Copy copy, int numbers = 0, Format format = {}) {
    Array<u16> tensor(TENSOR), tile(TILE + 1);
    Array<CUtensorMap> published(1);
    bool loads = copy.how < STORE || copy.how >= EDIT;
    tensor.fill([&](size_t k) { return loads ? k + 1 : UNTOUCHED; });
    tile.fill([&](size_t k) { return loads ? UNTOUCHED : k + 1; });
    for (int k = 0; numbers && k < 144; k++) {
        const u64 ties[8] = {0x3f801000, 0x3f803000, 0x3f801001, 0xbf800fff, 0x1000, 0x80003000, 0x7f7ff000, 0x7fffffff};
        auto edge = [&](int index) { return format.e ? edge_float(index, format) : edge_integer(index, 8 * numbers); };
        u64 a = !loads ? edge(k % 12) : k < 8 ? ties[k] : edge(k - 8), b = edge(k / 12);
        memcpy((char *)tensor.host + k * numbers, &a, numbers);
        if (!loads) memcpy((char *)tile.host + k * numbers, &b, numbers);
    }
    tensor.upload(), tile.upload();
    CUtensorMap map;
    if (int status = description.encode(&map, tensor.device)) return (void)printf(" refused with %d", status);
    copy.rank = copy.rank ? copy.rank : description.rank;
    transfer<<<1, 32>>>(map, copy, tensor, tile, published);
    if (!survived()) return;
    tensor.fetch(""), tile.fetch("");
    if (loads) printf(" %d bytes", tile.host[TILE]), show(tile.host, TILE);
    else show(tensor.host, TENSOR);
}

static void reduce(How how, Type type, int size, int e = 0, int m = 0) {
    attempt({type, 2, {144, 1}, {2048}, {144, 1}}, {how}, size, {8 * size, e, m, 1});
}

static void refusals() {
    Array<u16> tensor(64);
    CUtensorMap map[2];
    const Map tiled = {U16, 3, {64, 8, 8}, {128, 1024}, {16, 4, 4}}, columns = Map{U16, 4, {16, 8, 8, 2}, {32, 256, 2048}, {16, 32}}.corners({0, 0}, {0, 0});
#define WITH(base, ...) { Map m = base; __VA_ARGS__; printf("\n  %s, %s -> %d", #base, #__VA_ARGS__, m.encode(map, tensor.device)); }
    WITH(tiled, m.rank = 0) WITH(tiled, m.rank = 6) WITH(tiled, m.type = PACKED, m.box[0] = 32) WITH(tiled, m.type = 16)
    WITH(tiled, m.size[1] = 1ull << 32) WITH(tiled, m.size[1] = (1ull << 32) + 1) WITH(tiled, m.stride[1] = 1ull << 40)
    WITH(tiled, m.stride[0] = 0) WITH(tiled, m.stride[0] = 16) WITH(tiled, m.box[1] = 0) WITH(tiled, m.box[1] = 256)
    WITH(tiled, m.box[0] = 256, m.box[1] = 256, m.box[2] = 1) WITH(tiled, m.box[0] = 256, m.box[1] = 227, m.box[2] = 2)
    WITH(tiled, m.box[0] = 256, m.box[1] = 228, m.box[2] = 2) WITH(tiled, m.box[0] = 256, m.box[1] = 229, m.box[2] = 2)
    WITH(tiled, m.box[0] = 256, m.box[1] = 256, m.box[2] = 2) WITH(tiled, m.box[0] = 256, m.box[1] = 256, m.box[2] = 2, m.step[1] = 2)
    WITH(tiled, m.box[0] = 256, m.box[1] = 256, m.box[2] = 2, m.step[0] = 2) WITH(tiled, m.box[0] = 256, m.box[1] = 256, m.box[2] = 3, m.step[2] = 2)
    WITH(tiled, m.step[0] = 0) WITH(tiled, m.step[0] = 9) WITH(tiled, m.step[2] = 8) WITH(tiled, m.step[2] = 9)
    WITH(tiled, m.swizzle = 4) WITH(tiled, m.swizzle = 7) WITH(tiled, m.promotion = 4) WITH(tiled, m.fill = 1) WITH(tiled, m.type = BF16, m.fill = 2)
    WITH(tiled, m.interleave = 3) WITH(tiled, m.interleave = 1, m.rank = 2) WITH(tiled, m.interleave = 1, m.box[0] = 3)
    WITH(tiled, m.interleave = 1, m.box[0] = 64, m.swizzle = 1) WITH(tiled, m.interleave = 2) WITH(tiled, m.interleave = 2, m.swizzle = 2)
    WITH(tiled, m.interleave = 2, m.swizzle = 1, m.offset = 16) WITH(tiled, m.interleave = 2, m.swizzle = 1, m.stride[0] = 144)
    WITH(columns, m.rank = 2) WITH(columns, m.lower[0] = -128) WITH(columns, m.lower[0] = -129) WITH(columns, m.upper[1] = 128)
    WITH(columns, m.lower[0] = 7) WITH(columns, m.lower[0] = 8) WITH(columns, m.upper[1] = -8) WITH(columns, m.upper[1] = -9)
    WITH(columns, m.box[0] = 0) WITH(columns, m.box[0] = 4) WITH(columns, m.box[0] = 264) WITH(columns, m.box[1] = 0)
    WITH(columns, m.box[1] = 1024) WITH(columns, m.box[1] = 1025) WITH(columns, m.box[0] = 256, m.box[1] = 1024) WITH(columns, m.box[0] = 32, m.swizzle = 1)
    printf("\n  no map -> %d, a misaligned one -> %d", tiled.encode(nullptr, tensor.device), tiled.encode((CUtensorMap *)((char *)map + 16), tensor.device));
    printf("\n  no memory -> %d, the host's -> %d", tiled.encode(map, nullptr), tiled.encode(map, map));
    printf("\n  a new address:");
    for (void *address : {(void *)nullptr, (void *)(tensor.device + 4), (void *)(tensor.device + 8)}) printf(" %d", cuTensorMapReplaceAddress(map, address));
    printf("\n  wide -> %d", cuTensorMapEncodeIm2colWide(map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 4, tensor.device, columns.size, columns.stride, 0, 0, 16, 32,
           columns.step, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_IM2COL_WIDE_MODE_W, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
           CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
}

#define COPY(label, ...) TRIAL(label, attempt(__VA_ARGS__))
int main() {
    const Map plane = {U16, 2, {100, 20}, {512}, {16, 3}};
    const Map slices = {U16, 4, {6, 5, 3, 2}, {512, 4096, 16384}, {8, 2, 2, 1}, 0, 1}, wide_slices = {U16, 4, {6, 5, 3, 2}, {512, 4096, 16384}, {8, 2, 2, 1}, 1, 2};
    const Map images = {U16, 4, {12, 5, 4, 2}, {32, 512, 8192}, {8, 14}};
    TRIAL("refusals", refusals());
    COPY("16 bytes under a swizzle of 32", {U16, 2, {100, 20}, {512}, {8, 10}, 1}, {LOAD});
    COPY("48 bytes under a swizzle of 64", {U16, 2, {100, 20}, {512}, {24, 5}, 2}, {LOAD});
    COPY("32 bytes under a swizzle of 128", {U16, 2, {100, 20}, {512}, {16, 10}, 3}, {LOAD});
    COPY("the same, stored", {U16, 2, {100, 20}, {512}, {16, 10}, 3}, {STORE});
    COPY("a swizzle that starts in mid pattern", {U16, 2, {100, 20}, {512}, {64, 2}, 3}, {LOAD, {}, {}, 384});
    COPY("a step in the first dimension", plane.steps(2, 1), {LOAD});
    COPY("a step of 3 there", plane.steps(3, 2), {LOAD, {8, 1}});
    COPY("a load across a ragged edge", plane, {LOAD, {88, 18}});
    COPY("a store across a ragged edge", plane, {STORE, {88, 18}});
    COPY("the same in one dimension", {U8, 1, {38}, {}, {64}}, {STORE});
    COPY("a sum across a ragged edge", {U32, 2, {5, 20}, {512}, {12, 2}}, {ADD});
    COPY("a store with steps", plane.steps(1, 2), {STORE, {8, 1}});
    COPY("rows that overlap", {U16, 2, {100, 20}, {16}, {16, 3}}, {LOAD});
    COPY("the longest dimension", {U16, 2, {100, 1ull << 32}, {0}, {16, 4}}, {LOAD, {0, 0x7ffffffe}});
    COPY("the same, from before its start", {U16, 2, {100, 1ull << 32}, {0}, {16, 4}}, {LOAD, {0, -2}});
    for (int type : {F16, BF16, F32, F64, TF32}) COPY("NaN fill", {type, 1, {3}, {}, {8}, 0, 0, 1}, {LOAD});
    for (int type : {F32, F32_FTZ, TF32, TF32_FTZ}) COPY("a load of f32, with ftz or as tf32", {type, 1, {28}, {}, {28}}, {LOAD}, 4, {32, 8, 23, 1});
    for (int type : {F32_FTZ, TF32}) COPY("a store of those", {type, 1, {144}, {}, {144}}, {STORE}, 4, {32, 8, 23, 1});
    COPY("interleaved by 16", slices, {LOAD});
    COPY("interleaved by 16, at the edges", slices, {LOAD, {-1, 4, 1, 1}});
    COPY("interleaved by 16, with steps", slices.steps(2, 1), {LOAD, {1, 1, 1, 0}});
    COPY("interleaved by 16, stored", slices, {STORE, {1, 1, 1, 0}});
    COPY("interleaved by 16, in 3D", {U32, 3, {20, 5, 3}, {512, 4096}, {4, 3, 2}, 0, 1}, {LOAD, {1, 1, 0}});
    COPY("interleaved by 16, swizzled", {U16, 3, {20, 5, 3}, {512, 4096}, {8, 3, 2}, 2, 1}, {LOAD});
    COPY("interleaved by 32", wide_slices, {LOAD, {1, 1, 1, 0}});
    COPY("im2col, 3D", Map{U16, 3, {12, 5, 3}, {32, 512}, {8, 14}}.corners({-1}, {1}), {IM2COL, {8, 2, 1}, {1}});
    COPY("im2col, uneven corners", images.corners({-1, 0}, {-2, -1}), {IM2COL, {0, 1, 1, 0}, {2, 1}});
    COPY("im2col, with steps", images.corners({-1, -1}, {0, 0}).steps(1, 2, 3), {IM2COL, {0, 0, 0, 0}, {1, 0}});
    COPY("im2col, with a step between images", Map{U16, 3, {8, 3, 5}, {32, 512}, {8, 9}}.corners({0}, {0}).steps(1, 1, 2), {IM2COL});
    COPY("im2col, 5D", Map{U16, 5, {8, 2, 3, 2, 2}, {32, 128, 512, 8192}, {8, 16}}.corners({0, 1, -1}, {0, 0, -1}), {IM2COL, {0, 1, 1, 0, 0}, {0, 0, 1}});
    COPY("im2col, swizzled", Map{U16, 3, {32, 5, 3}, {64, 512}, {16, 7}, 2}.corners({0}, {0}), {IM2COL});
    COPY("im2col, interleaved", Map{U16, 4, {6, 5, 3, 2}, {512, 4096, 16384}, {8, 10}, 0, 1}.corners({0, 0}, {-1, -1}), {IM2COL, {1, 1, 1, 0}, {1, 0}});
    COPY("im2col, stored", images.corners({1, 0}, {-1, -1}), {STORE_IM2COL, {0, 2, 1, 0}});
    COPY("an edited map", plane, {EDIT, {8, 1}});
    COPY("a map that a kernel built", plane, {BUILD, {4, 1}});
    TRIAL("sums", reduce(ADD, U32, 4), reduce(ADD, U64, 8));
    TRIAL("sum of f16", reduce(ADD, F16, 2, 5, 10));
    TRIAL("sum of bf16", reduce(ADD, BF16, 2, 8, 7));
    for (Type type : {F32, F32_FTZ, TF32, TF32_FTZ}) TRIAL("sum of f32, with ftz or as tf32", reduce(ADD, type, 4, 8, 23));
    TRIAL("sum of f64", reduce(ADD, F64, 8, 11, 52));
    for (How how : {MIN, MAX}) {
        TRIAL("extremes of integers", reduce(how, U32, 4), reduce(how, S32, 4), reduce(how, U64, 8), reduce(how, S64, 8));
        TRIAL("extremes of halves", reduce(how, F16, 2, 5, 10), reduce(how, BF16, 2, 8, 7));
    }
    TRIAL("counters", reduce(INC, U32, 4), reduce(DEC, U32, 4));
    TRIAL("logic", reduce(AND, U32, 4), reduce(OR, U64, 8), reduce(XOR, S32, 4));
    TRIAL("sum of s64", reduce(ADD, S64, 8));
    TRIAL("sum of u16", reduce(ADD, U16, 2));
    TRIAL("maximum of f32", reduce(MAX, F32, 4, 8, 23));
    TRIAL("counter of s32", reduce(INC, S32, 4));
    TRIAL("logic on f32", reduce(OR, F32, 4));
    TRIAL("logic on s64", reduce(OR, S64, 8));
    COPY("a box that starts between 16 bytes", plane, {LOAD, {4, 0}});
    COPY("a tile that starts between 128 bytes", plane, {LOAD, {}, {}, 64});
    COPY("a tile past shared memory", plane, {LOAD, {}, {}, 65536});
    COPY("a store before the start", plane, {STORE, {0, -1}});
    COPY("too few coordinates", plane, {LOAD, {}, {}, 0, 1});
    COPY("too many coordinates", plane, {LOAD, {}, {}, 0, 3});
    COPY("a tiled copy with a map for im2col", images.corners({0, 0}, {0, 0}), {LOAD});
    COPY("im2col with a tiled map", slices, {IM2COL});
    COPY("im2col from before the corner", images.corners({0, 0}, {0, 0}), {IM2COL, {0, -1, 0, 0}});
    COPY("im2col from past the corner", images.corners({0, 0}, {-2, 0}), {IM2COL, {0, 3, 0, 0}});
    COPY("im2col, stored with padding", images.corners({-1, 0}, {1, 0}), {STORE_IM2COL});
    COPY("a tensor past its memory", {U16, 2, {100, 20}, {1ull << 39}, {16, 3}}, {LOAD});
    return run_trials();
}
