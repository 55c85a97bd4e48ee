// Which element of a matrix each register of a wmma fragment holds. The ISA leaves it open, and programs rely on it.
#include "forms.h"

#define R1 "{%0}"
#define R2 "{%0, %1}"
#define R4 "{%0, %1, %2, %3}"
#define R8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define FOUR(c, k) c(r[k]), c(r[k + 1]), c(r[k + 2]), c(r[k + 3])
#define LOAD(op, registers, K)                                                                          \
    CODE(op, decltype(d) r[8] = {};                                                                     \
         asm volatile("wmma.load." op " " registers ", [%8];" : FOUR("+" REG_##K, 0), FOUR("+" REG_##K, 4) : "l"(in) : "memory"); \
         d = r[0]; for (int k = 1; k < 8; k++) out[32 * k + i] = r[k], K)
#define BOTH(matrix, rest, registers, K) \
    LOAD(matrix ".sync.aligned.row." rest, registers, K) LOAD(matrix ".sync.aligned.col." rest, registers, K)
#define SHAPE(shape, halves_of_a, halves_of_b, bytes_of_a, bytes_of_b)                                  \
    BOTH("a", shape ".f16", R8, I32) BOTH("b", shape ".f16", R8, I32)                                   \
    BOTH("a", shape ".bf16", halves_of_a, I32) BOTH("b", shape ".bf16", halves_of_b, I32)               \
    BOTH("a", shape ".s8", bytes_of_a, I32) BOTH("b", shape ".u8", bytes_of_b, I32)                     \
    BOTH("c", shape ".f16", R4, I32) BOTH("c", shape ".f32", R8, I32) BOTH("c", shape ".s32", R8, I32)
SHAPE("m16n16k16", R4, R4, R2, R2) SHAPE("m32n8k16", R8, R2, R4, R1) SHAPE("m8n32k16", R2, R8, R1, R4)
BOTH("a", "m16n16k8.tf32", R4, I32) BOTH("b", "m16n16k8.tf32", R4, I32) BOTH("c", "m16n16k8.f32", R8, I32)
BOTH("a", "m8n8k4.f64", R1, I64) BOTH("b", "m8n8k4.f64", R1, I64) BOTH("c", "m8n8k4.f64", R2, I64)
LOAD("a.sync.aligned.row.m8n8k32.s4", R1, I32) LOAD("b.sync.aligned.col.m8n8k128.b1", R1, I32) BOTH("c", "m8n8k32.s32", R2, I32)

int main() {
    Array<u64> in(128), out(8 * 32);
    in.randomize(1);
    FILE *dump = getenv("DUMP") ? fopen(getenv("DUMP"), "wb") : NULL;
    for (const Form *form = form_table; form < form_table + form_count; form++) {
        form->kernel<<<1, 32>>>(in, out);
        out.show(form->name);
        if (dump) fwrite(in.host, 1, in.bytes(), dump), fwrite(out.host, 1, out.bytes(), dump);
    }
}
