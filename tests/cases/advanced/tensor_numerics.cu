// mma, wmma and wgmma on inexact sums, zeros, subnormals, overflows, infinities and NaNs. DUMP=FILE keeps the raw data.
// build: nvcc -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90a,code=compute_90a -O2 -I$INC $SRC -o $EXE
#include "forms.h"

// A thread has 25 registers: 8 each for C, A and B, and one of metadata.
enum { THREADS = 256, REGISTERS = 25 };
#define C2 "{%0, %1}"
#define C4 "{%0, %1, %2, %3}"
#define C8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define A1 "{%8}"
#define A2 "{%8, %9}"
#define A4 "{%8, %9, %10, %11}"
#define A8 "{%8, %9, %10, %11, %12, %13, %14, %15}"
#define B1 "{%16}"
#define B2 "{%16, %17}"
#define B4 "{%16, %17, %18, %19}"
#define B8 "{%16, %17, %18, %19, %20, %21, %22, %23}"
#define FOUR(c, k) c(r[k]), c(r[k + 1]), c(r[k + 2]), c(r[k + 3])

// The label begins with the types of C, A and B. wgmma takes B from shared memory, where the first warp puts its own.
#define PRODUCT(types, op, before, operands, after, K)                                                   \
    CODE(types " " op, decltype(d) r[REGISTERS]; for (int k = 0; k < REGISTERS; k++) r[k] = in[REGISTERS * i + k]; \
         __shared__ __align__(128) u32 tile[128];                                                        \
         if (threadIdx.x < 32) for (int k = 0; k < 4; k++) tile[32 * k + threadIdx.x] = r[16 + k];       \
         asm volatile("fence.proxy.async;" ::: "memory"); __syncthreads();                               \
         asm volatile(before op " " operands ";" after : FOUR("+" REG_##K, 0), FOUR("+" REG_##K, 4)      \
                      : FOUR(REG_##K, 8), FOUR(REG_##K, 12), FOUR(REG_##K, 16), FOUR(REG_##K, 20), REG_##K(r[24]), \
                        "l"(shared_address(tile) >> 4 & 0x3fff | 8ull << 16) : "memory");                \
         d = r[0]; for (int k = 1; k < 8; k++) out[THREADS * k + i] = r[k], K)
#define SYNC(types, op, D, A, B, C, K) PRODUCT(types, op, "", D ", " A ", " B ", " C, "", K)
#define MMA(shape, c, a, b, A, B, C) SYNC(c " " a " " b, "mma.sync.aligned." shape "." c "." a "." b "." c, C, A, B, C, I32)
#define MMA64(shape, rounding, A, B, C) SYNC("f64 f64 f64", "mma.sync.aligned." shape ".row.col.f64.f64.f64.f64" rounding, C, A, B, C, I64)
#define SPARSE(shape, c, a, b, selector, A, B, C) \
    PRODUCT(c " " a " " b, "mma.sp.sync.aligned." shape ".row.col." c "." a "." b "." c, "", C ", " A ", " B ", " C ", %24, " #selector, "", I32)
#define WMMA(types, op, D, A, B, C) SYNC(types, "wmma.mma.sync.aligned." op, D, A, B, C, I32)
#define WGMMA(shape, c, a, b, C, tail)                                                                   \
    PRODUCT(c " " a " " b, "wgmma.mma_async" shape "." c "." a "." b, "wgmma.fence.sync.aligned;", C ", " A4 ", %25, " tail, \
            "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;", I32)

MMA("m16n8k16.row.col", "f32", "f16", "f16", A4, B2, C4) MMA("m16n8k16.row.col", "f16", "f16", "f16", A4, B2, C2)
MMA("m16n8k16.row.col", "f32", "bf16", "bf16", A4, B2, C4) MMA("m16n8k8.row.col", "f32", "bf16", "bf16", A2, B1, C4)
MMA("m16n8k8.row.col", "f32", "tf32", "tf32", A4, B2, C4) MMA("m16n8k4.row.col", "f32", "tf32", "tf32", A2, B1, C4)
MMA("m16n8k32.row.col", "f32", "e4m3", "e5m2", A4, B2, C4) MMA("m16n8k32.row.col", "f16", "e5m2", "e4m3", A4, B2, C2)
MMA("m16n8k16.row.col", "f32", "e5m2", "e5m2", A2, B1, C4) MMA("m16n8k16.row.col", "f16", "e4m3", "e4m3", A2, B1, C2)
MMA("m8n8k4.row.col", "f32", "f16", "f16", A2, B2, C8) MMA("m8n8k4.col.col", "f16", "f16", "f16", A2, B2, C4)
SYNC("f16 f16 f16", "mma.sync.aligned.m8n8k4.row.row.f32.f16.f16.f16", C8, A2, B2, C4, I32)
MMA64("m8n8k4", ".rz", A1, B1, C2) MMA64("m16n8k8", ".rp", A4, B2, C4) MMA64("m16n8k16", "", A8, B4, C4)
SPARSE("m16n8k32", "f32", "f16", "f16", 0, A4, B4, C4) SPARSE("m16n8k16", "f32", "bf16", "bf16", 2, A2, B2, C4)
SPARSE("m16n8k32", "f16", "f16", "f16", 1, A4, B4, C2) SPARSE("m16n8k16", "f32", "tf32", "tf32", 0, A4, B4, C4)
SPARSE("m16n8k64", "f32", "e4m3", "e4m3", 0, A4, B4, C4)
SPARSE("m16n8k64", "s32", "s4", "u4", 1, A2, B2, C4) SPARSE("m16n8k128", "s32", "u4", "s4", 0, A4, B4, C4)
WMMA("f32 f16 f16", "row.col.m16n16k16.f32.f32", C8, A8, B8, C8) WMMA("f32 f16 f16", "col.row.m16n16k16.f16.f32", C4, A8, B8, C8)
WMMA("f16 f16 f16", "row.row.m16n16k16.f32.f16", C8, A8, B8, C4) WMMA("f16 f16 f16", "col.col.m32n8k16.f16.f16", C4, A8, B8, C4)
WMMA("f32 f16 f16", "row.col.m8n32k16.f32.f32", C8, A8, B8, C8)
WMMA("f32 bf16 bf16", "row.col.m16n16k16.f32.bf16.bf16.f32", C8, A4, B4, C8)
WMMA("f32 bf16 bf16", "row.col.m32n8k16.f32.bf16.bf16.f32", C8, A8, B2, C8)
WMMA("f32 tf32 tf32", "row.col.m16n16k8.f32.tf32.tf32.f32", C8, A4, B4, C8)
WMMA("s32 s8 s8", "row.col.m8n32k16.s32.s8.s8.s32.satfinite", C8, A1, B4, C8)
WGMMA(".sync.aligned.m64n8k16", "f32", "f16", "f16", C4, "1, -1, 1, 0") WGMMA(".sync.aligned.m64n8k16", "f16", "f16", "f16", C2, "1, 1, 1, 0")
WGMMA(".sync.aligned.m64n8k16", "f32", "bf16", "bf16", C4, "0, 1, 1, 0") WGMMA(".sync.aligned.m64n8k8", "f32", "tf32", "tf32", C4, "1, 1, 1")
WGMMA(".sync.aligned.m64n8k32", "f32", "e4m3", "e5m2", C4, "1, 1, 1") WGMMA(".sync.aligned.m64n8k32", "f16", "e5m2", "e4m3", C2, "1, 1, 1")
WGMMA(".sync.aligned.m64n8k32.satfinite", "s32", "s8", "u8", C4, "1")
WGMMA(".sp.sync.aligned.m64n8k32", "f32", "bf16", "bf16", C4, "%24, 1, 1, 1, 1, 0")
WGMMA(".sp.sync.aligned.m64n8k16", "f32", "tf32", "tf32", C4, "%24, 1, 1, 1, 1")
WGMMA(".sp.sync.aligned.m64n8k64", "f32", "e4m3", "e4m3", C4, "%24, 0, 1, 1, 1")

enum Mix { CLOSE, SPREAD, TINY, LARGE, SPECIAL, ZEROS, MIXES };

static u64 random_element(Format f, Mix mix, bool is_sum, uint64_t *state) {
    u64 r = next_random(state), fraction = next_random(state) & low_bits(f.m), sign = (r >> 63) << (f.bits - 1);
    int bias = (1 << (f.e - 1)) - 1, pick = r >> 8 & 0xffff, exponent = 0;
    switch (mix) {
    case CLOSE: exponent = bias - 1 + pick % 3; break;
    case SPREAD: if (r % 4 == 0) return sign; exponent = bias - 7 + pick % 14; break;
    case TINY: exponent = is_sum ? pick % 4 / 3 : bias > 15 ? bias / 2 - 12 + pick % 12 : pick % 4; fraction >>= exponent ? 0 : r % f.m; break;
    case LARGE: exponent = is_sum ? 2 * bias - pick % 3 : bias + bias / 2 - 1 + pick % 3; break;
    case SPECIAL: if (r % 32 == 0) return sign | low_bits(f.e) << f.m | (pick % 4 ? 0 : pick % 8 ? 1 : low_bits(f.m));
                  if (r % 4 == 1) return sign; exponent = pick % (2 * bias + 1); break;
    default: return r % 64 == 0 ? sign | fraction : is_sum || r % 64 == 1 ? sign : 0;
    }
    return sign | (u64)exponent << f.m | fraction;
}

static u64 random_register(const char *type, Mix mix, bool is_sum, uint64_t *state) {
    static const struct { const char *name; Format format; } floats[] = {
        {"f16", {16, 5, 10, 2}}, {"bf16", {16, 8, 7, 2}}, {"tf32", {32, 8, 23, 1}}, {"f32", {32, 8, 23, 1}},
        {"f64", {64, 11, 52, 1}}, {"e4m3", {8, 4, 3, 4}}, {"e5m2", {8, 5, 2, 4}}};
    u64 word = 0;
    for (auto f : floats)
        if (!strcmp(type, f.name)) {
            for (int lane = 0; lane < f.format.lanes; lane++) word |= random_element(f.format, mix, is_sum, state) << lane * f.format.bits;
            return word;
        }
    word = (u32)next_random(state);
    return is_sum && mix == LARGE ? 0x7fffc000 + word % 0x8000 : word;
}

int main() {
    static const char *const mixes[] = {"close", "spread", "tiny", "large", "special", "zeros"};
    Array<u64> in(REGISTERS * THREADS), out(8 * THREADS);
    FILE *dump = getenv("DUMP") ? fopen(getenv("DUMP"), "wb") : NULL;
    for (const Form *form = form_table; form < form_table + form_count; form++) {
        char types[3][8];
        MUST(sscanf(form->name, "%7s %7s %7s", types[0], types[1], types[2]) != 3);
        for (int mix = 0; mix < MIXES; mix++) {
            uint64_t state = 1;
            in.fill([&](size_t i) {
                int k = i % REGISTERS;
                if (k < 24) return random_register(types[k / 8], (Mix)mix, k < 8, &state);
                u64 metadata = 0;
                for (int at = 0; at < 32; at += 4) metadata |= (0xdc98e4ull >> 4 * (next_random(&state) % (types[1][0] == 't' ? 2 : 6)) & 15) << at;
                return metadata;
            });
            if (mix == ZEROS) { // In the second block every product of zeros is negative.
                for (size_t i = REGISTERS * FORM_BLOCK; i < in.count; i++)
                    if (i % REGISTERS / 8 == 1) in.host[i] ^= strchr(types[1], 'm') ? 0x80808080 : strstr(types[1], "16") ? 0x80008000 : 0x80000000;
                in.upload();
            }
            form->kernel<<<THREADS / FORM_BLOCK, FORM_BLOCK>>>(in, out);
            printf("%s ", strrchr(form->name, ' ') + 1), out.show(mixes[mix]);
            if (dump) fwrite(in.host, 1, in.bytes(), dump), fwrite(out.host, 1, out.bytes(), dump);
        }
    }
}
