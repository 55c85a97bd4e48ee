// Results that the PTX ISA leaves open, or that a GPU gives otherwise than it says.
#include "forms.h"

// Divisors of 0 and -1.
#define DIVISION(t, K) OP2("div" t, K, K, K) OP2("rem" t, K, K, K)
DIVISION(".u16", I16) DIVISION(".s16", I16) DIVISION(".u32", I32) DIVISION(".s32", I32) DIVISION(".u64", I64) DIVISION(".s64", I64)

FORM("a borrow read as a carry", ".reg .u32 x; sub.cc.u32 x, %1, %2; addc.u32 %0, 0, 0;", I32, I32, I32)
FORM("a carry read as a borrow", ".reg .u64 x; add.cc.u64 x, %1, %2; subc.u64 %0, 0, 0;", I64, I64, I64)

// Positions and lengths above 255.
OP3("bfe.u32", I32, I32, SHIFT, SHIFT) OP3("bfe.s32", I32, I32, SHIFT, SHIFT) OP4("bfi.b32", I32, I32, I32, SHIFT, SHIFT)
OP3("bfe.u64", I64, I64, SHIFT, SHIFT) OP3("bfe.s64", I64, I64, SHIFT, SHIFT) OP4("bfi.b64", I64, I64, I64, SHIFT, SHIFT)

// Where NaNs go, bit for bit.
#define TO_INTEGER(t, K) OP1("cvt.rzi" t ".f32", K, F32) OP1("cvt.rni" t ".f64", K, F64) OP1("cvt.rzi" t ".f16", K, F16)
TO_INTEGER(".u8", I16) TO_INTEGER(".s8", I16) TO_INTEGER(".u16", I16) TO_INTEGER(".s16", I16)
TO_INTEGER(".u32", I32) TO_INTEGER(".s32", I32) TO_INTEGER(".u64", I64) TO_INTEGER(".s64", I64)
OP1("cvt.rzi.s32.bf16", I32, BF16) OP1("cvt.rzi.u64.bf16", I64, BF16)
#define TF32(mode) OP1("cvt" mode ".tf32.f32", I32, F32)
TF32(".rna") TF32(".rna.satfinite") TF32(".rn") TF32(".rz") TF32(".rn.relu")
OP1("cvt.f32.f16", I32, F16) OP1("cvt.f32.bf16", I32, BF16) OP1("cvt.f64.f16", I64, F16) OP1("cvt.f64.bf16", I64, BF16)
OP1("cvt.rn.f16.f64", I16, F64) OP1("cvt.rn.bf16.f64", I16, F64) OP1("cvt.rn.bf16.f32", I16, F32) OP1("cvt.rn.f32.f64", I32, F64)
OP1("cvt.f64.f32", I64, F32) OP1("cvt.f32.f32", I32, F32) OP1("cvt.f64.f64", I64, F64) OP1("cvt.f16.f16", I16, F16)
OP1("neg.f32", I32, F32) OP1("abs.f64", I64, F64) OP1("neg.f16", I16, F16) OP1("abs.bf16x2", I32, BF16X2)
OP2("copysign.f32", I32, F32, F32) OP2("copysign.f64", I64, F64, F64) OP2("add.rn.f64", I64, F64, F64) OP2("min.f64", I64, F64, F64)
#define OUT_OF_BOUNDS(t, one, sources) FORM("fma.oob" t " " sources, ".reg .b16 x; mov.b16 x, " one "; fma.rn.oob" t " %0, " sources ";", I16, F16)
OUT_OF_BOUNDS(".f16", "0x3c00", "%1, x, x") OUT_OF_BOUNDS(".f16", "0x3c00", "x, x, %1") OUT_OF_BOUNDS(".relu.bf16", "0x3f80", "x, %1, x")

// Conversions with modifiers that are seldom written.
OP1("cvt.rn.ftz.bf16.f32", I16, F32) OP1("cvt.rp.ftz.bf16.f32", I16, F32) OP1("cvt.rn.sat.f16.s32", I16, I32) OP1("cvt.sat.f16.f16", I16, F16)
OP1("cvt.rn.sat.f16.f64", I16, F64) OP1("cvt.sat.f64.f16", I64, F16) OP1("cvt.rz.bf16.f16", I16, F16) OP1("cvt.rp.f16.bf16", I16, BF16)

// Results just below the smallest normal number, under .ftz.
#define EDGE(op, sources) \
    FORM(op " near the smallest normal", ".reg .b32 x, y; and.b32 x, %1, 7; sub.u32 x, 0x3f800003, x; and.b32 y, %2, 0x80000003; add.u32 y, y, 0x800000;" op " %0, " sources ";", I32, I32, I32)
EACH_ROUNDING(EDGE, "mul", ".ftz.f32", "x, y") EACH_ROUNDING(EDGE, "div", ".ftz.f32", "y, x") EACH_ROUNDING(EDGE, "fma", ".ftz.f32", "y, x, 0f00000000")
#define HALF_EDGE(op, sources) \
    FORM(op " near the smallest normal", ".reg .b16 x, y, z; and.b16 x, %1, 63; sub.u16 x, 0x3c03, x; and.b16 y, %2, 0x801f; add.u16 y, y, 0x400; mov.b16 z, 0;" op " %0, " sources ";", I16, I16, I16)
HALF_EDGE("mul.rn.ftz.f16", "x, y") HALF_EDGE("fma.rn.ftz.f16", "x, y, z")

// Scalar video instructions.
#define V2(text) PTX(text, I32, I32, I32)
#define V3(text) PTX(text, I32, I32, I32, I32)
#define SCALAR(op)                                                                                                  \
    V2(op ".u32.u32.u32.sat %0, %1, %2") V2(op ".s32.u32.u32.sat %0, %1, %2") V2(op ".u32.s32.u32.sat %0, %1, %2")  \
    V3(op ".u32.u32.u32.min %0, %1, %2, %3") V3(op ".u32.s32.s32.max %0, %1, %2, %3") V3(op ".s32.s32.s32.sat.min %0, %1, %2, %3") \
    V3(op ".u32.s32.s32.sat %0.b0, %1, %2, %3") V3(op ".s32.s32.s32.sat %0.b2, %1.h0, %2.b1, %3") V3(op ".u32.u32.u32 %0.h1, %1, %2, %3")
SCALAR("vadd") SCALAR("vsub") SCALAR("vabsdiff") SCALAR("vmin")
#define SHIFTS(op) \
    PTX(op ".s32.s32.u32.sat.clamp %0, %1, %2", I32, I32, SHIFT) PTX(op ".s32.s32.u32.clamp.max %0, %1, %2, %3", I32, I32, SHIFT, I32)
SHIFTS("vshl") SHIFTS("vshr")
V3("vmad.u32.u32.u32.sat %0, %1, %2, %3") V3("vmad.s32.u32.u32.sat %0, -%1, %2, %3") V3("vmad.s32.s32.s32.sat %0, %1, %2, -%3")
V3("vmad.s32.s32.u32.po.sat.shr7 %0, %1, %2, %3") V3("vset.s32.s32.ge.max %0, %1, %2, %3") V3("vset.u32.u32.gt %0.b2, %1, %2, %3")
V3("vset2.u32.s32.lt %0.h1, %1.h30, %2.h11, %3") V3("vsub4.s32.u32.s32.sat %0.b310, %1.b4400, %2.b1627, %3")
V3("vavrg4.s32.s32.u32.add %0.b21, %1, %2, %3")

int main() { return run_forms(); }
