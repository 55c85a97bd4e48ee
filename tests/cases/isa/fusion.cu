// Which multiplications and additions without a rounding mode become one fma, in an ordinary build and in a debug build.
// build: nvcc $ARCH -O2 -I$INC $SRC -o $EXE && nvcc $ARCH -G -DDEBUG_BUILD -I$INC $SRC -o $WORK/debug
// run: $RUN $EXE && $RUN $WORK/debug
#include "forms.h"

// The text computes r, and may change s. The predicate `never` is false, which the assembler cannot know.
#define SEQUENCE(n, K, text)                                                                                   \
    FORM(text, ".reg .b" n " a, b, c, e, r, s, t, u, v; .reg .u32 one; .reg .pred never;"                      \
         "mov.u32 one, %%nctaid.y; setp.ne.u32 never, one, 1;"                                                 \
         "mov.b" n " a, %1; mov.b" n " b, %2; mov.b" n " c, %3; mov.b" n " e, %4; mov.b" n " s, 0;" text      \
         "; mad.lo.u" n " %0, s, 3, r;", I##K, I##K, I##K, I##K, I##K)
#define OF_TYPE(n, K, f)                                                                                       \
    SEQUENCE(n, K, "mul" f " t, a, b; add" f " r, c, t") SEQUENCE(n, K, "mul" f " t, a, b; neg" f " u, t; sub" f " r, u, c") \
    SEQUENCE(n, K, "mul" f " t, a, b; mul" f " u, c, e; sub" f " r, u, t")
OF_TYPE("32", 32, ".f32") OF_TYPE("64", 64, ".f64") OF_TYPE("16", 16, ".f16") OF_TYPE("32", 32, ".f16x2")
OF_TYPE("16", 16, ".bf16") OF_TYPE("32", 32, ".bf16x2")

#ifndef DEBUG_BUILD
#define SINGLE(text) SEQUENCE("32", 32, text)
#define T "mul.f32 t, a, b; "
#define U "mul.f32 u, c, e; "
// Modifiers.
SINGLE("mul.rn.f32 t, a, b; add.f32 r, t, c") SINGLE(T "add.rn.f32 r, t, c") SINGLE(T "add.ftz.f32 r, t, c") SINGLE(T "add.sat.f32 r, t, c")
SINGLE("mul.ftz.f32 t, a, b; sub.ftz.f32 r, c, t") SINGLE("mul.sat.f32 t, a, b; add.f32 r, t, c")
// What lies between.
SINGLE(T "mov.b32 u, t; add.f32 r, u, c") SINGLE(T "abs.f32 u, t; add.f32 r, u, c") SINGLE(T "mul.f32 u, t, -1.0; add.f32 r, u, c")
SINGLE(T "add.rn.f32 a, a, e; add.f32 r, t, c; mov.b32 s, a") SINGLE("mul.f32 a, a, b; add.f32 a, a, c; mov.b32 r, a")
SINGLE(T "bar.sync 0; add.f32 r, t, c") SINGLE(T "@never exit; add.f32 r, t, c")
SINGLE(T "@never bra over; nanosleep.u32 one; over: add.f32 r, t, c")
SINGLE(T "mov.b32 r, e; @!never add.f32 r, t, c") SINGLE("mov.b32 t, e; @!never " T "add.f32 r, t, c")
// Several uses.
SINGLE(T "add.f32 r, t, c; sub.f32 s, e, t") SINGLE(T "add.f32 r, t, c; mov.b32 s, t") SINGLE(T "add.f32 r, t, c; fma.rn.f32 s, a, e, t")
SINGLE(T "add.f32 r, t, c; @never bra over; nanosleep.u32 one; add.f32 s, t, e; over: mov.b32 u, s")
// Two products in one sum.
SINGLE(T U "add.f32 r, t, u; mov.b32 s, t") SINGLE(T U "add.f32 s, t, e; add.f32 r, t, u") SINGLE(T U "sub.f32 r, t, u; add.f32 s, u, t")
SINGLE(T U "add.f32 r, t, u; add.f32 s, t, e; add.f32 v, u, a; xor.b32 s, s, v") SINGLE("mul.f32 t, a, 1.0; " U "add.f32 r, t, u")
#endif

// Operands near 1 in every format, so that results often differ and none is a NaN.
int main() {
    Array<u64> in(4 * FORM_BLOCK), out(FORM_BLOCK);
    for (const Form *form = form_table; form < form_table + form_count; form++) {
        const bool brain = strstr(form->name, "bf16"), half = strstr(form->name, "f16"), wide = form->result == KIND_I64;
        const int e = wide ? 11 : half && !brain ? 5 : 8, m = wide ? 52 : brain ? 7 : half ? 10 : 23;
        uint64_t state = 1;
        auto number = [&] {
            u64 random = next_random(&state);
            return encode_float((random & 1 ? -1 : 1) * (0.5 + (random >> 11) * 0x1p-53), e, m);
        };
        in.fill([&](size_t) {
            u64 low = number();
            return half ? low | number() << 16 : low;
        });
        form->kernel<<<1, FORM_BLOCK>>>(in, out);
        out.show(form->name);
    }
}
