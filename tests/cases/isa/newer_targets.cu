// Forms that came after sm_90. The recording is of their equivalents there: CUDA's own software conversions, and scalar arithmetic.
// build: nvcc -O2 -I$INC -gencode arch=compute_90,code=compute_90 -gencode arch=compute_120a,code=compute_120a $SRC -o $EXE
// run: CUSIM_DEVICE=rtx5090 $RUN $EXE
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include "forms.h"

#define PAIR make_float2(a, b)
EXPR(__nv_cvt_float2_to_fp4x2(PAIR, __NV_E2M1, cudaRoundNearest), I32, F32, F32)
EXPR(__nv_cvt_float2_to_fp6x2(PAIR, __NV_E2M3, cudaRoundNearest), I32, F32, F32)
EXPR(__nv_cvt_float2_to_fp6x2(PAIR, __NV_E3M2, cudaRoundNearest), I32, F32, F32)
EXPR(bits_as<u32>(__nv_cvt_fp4x2_to_halfraw2(a, __NV_E2M1)), I32, I16)
EXPR(bits_as<u32>(__nv_cvt_fp6x2_to_halfraw2(a & 0x3f3f, __NV_E2M3)), I32, I16)
EXPR(bits_as<u32>(__nv_cvt_fp6x2_to_halfraw2(a & 0x3f3f, __NV_E3M2)), I32, I16)
#define EXPONENTS(saturation, rounding)                                  \
    EXPR(__nv_cvt_float2_to_e8m0x2(PAIR, saturation, rounding), I32, F32, F32) \
    EXPR(__nv_cvt_bfloat162raw_to_e8m0x2(bits_as<__nv_bfloat162_raw>(a), saturation, rounding), I32, BF16X2)
EXPONENTS(__NV_NOSAT, cudaRoundZero) EXPONENTS(__NV_NOSAT, cudaRoundPosInf)
EXPONENTS(__NV_SATFINITE, cudaRoundZero) EXPONENTS(__NV_SATFINITE, cudaRoundPosInf)
EXPR(bits_as<u32>(__nv_cvt_e8m0x2_to_bf162raw(a)), BF16X2, I16)

#if __CUDA_ARCH__ >= 1000
#define EITHER(newer, older) newer
#else
#define EITHER(newer, older) older
#endif
#define PACKED(op, pairs, low, high)                                                                            \
    FORM(op ".f32x2", ".reg .b64 x, y; .reg .b32 p, q; mov.b64 x, {%1, %2}; mov.b64 y, {%3, %4};"               \
         EITHER(op ".f32x2 %0, " pairs ";", op ".f32 p, " low ";" op ".f32 q, " high "; mov.b64 %0, {p, q};"), I64, F32, F32, F32, F32)
#define PACKED2(op, ...) PACKED(op, "x, y", "%1, %3", "%2, %4")
PACKED2("add.rn") PACKED2("sub.rz.ftz") PACKED2("mul.rp") PACKED2("mul.rn.ftz") PACKED("fma.rm", "x, y, x", "%1, %3, %1", "%2, %4, %2")
#define OF_THREE(op) FORM(op " of three", EITHER(op " %0, %1, %2, %3;", ".reg .f32 x;" op " x, %1, %2;" op " %0, x, %3;"), F32, F32, F32, F32)
OF_THREE("min.f32") OF_THREE("max.ftz.NaN.f32")
#define MIXED(op, t, K) FORM(op t, EITHER(op t " %0, %1, %2;", ".reg .f32 x; cvt.f32" t " x, %1;" op " %0, x, %2;"), F32, K, F32)
MIXED("add.rn.f32", ".f16", F16) MIXED("sub.rm.sat.f32", ".bf16", BF16)
FORM("fma.rp.f32.f16", EITHER("fma.rp.f32.f16 %0, %1, %2, %3;", ".reg .f32 x, y; cvt.f32.f16 x, %1; cvt.f32.f16 y, %2; fma.rp.f32 %0, x, y, %3;"),
     F32, F16, F16, F32)

__global__ void wide_access(const u64 *in, u64 *out) {
    in += 4 * threadIdx.x, out += 4 * threadIdx.x;
    asm volatile("{ .reg .b32 r<8>;" EITHER("ld.global.v8.b32 {r0, r1, r2, r3, r4, r5, r6, r7}, [%0]; st.global.v8.b32 [%1], {r7, _, r5, r4, r3, r2, r1, _};",
                 "ld.global.v4.b32 {r0, r1, r2, r3}, [%0]; ld.global.v4.b32 {r4, r5, r6, r7}, [%0+16]; st.global.b32 [%1], r7;"
                 "st.global.v2.b32 [%1+8], {r5, r4}; st.global.v2.b32 [%1+16], {r3, r2}; st.global.b32 [%1+24], r1;") "}"
                 :: "l"(__cvta_generic_to_global(in)), "l"(__cvta_generic_to_global(out)) : "memory");
}

int main() {
    Array<u64> in(4 * 32), out(4 * 32);
    in.randomize(1);
    wide_access<<<1, 32>>>(in, out), out.show("256 bits, with sinks");
    return run_forms();
}
