// The matrix instructions that only sm_120a has, against the host, on numbers whose sums are exact.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Thread {
    float c[4];
    unsigned a[4], b[4], metadata, scale_a, scale_b;
};
struct Format {
    int e, m, bits, shift;
};
static const Format e4m3 = {4, 3, 8, 0}, e3m2 = {3, 2, 8, 0}, e2m3 = {2, 3, 8, 0}, padded_e2m1 = {2, 1, 8, 2},
                    e2m1 = {2, 1, 4, 0};

#define PRODUCT(name, op, B, tail)                                                                                \
    __global__ void name(Thread *threads)                                                                         \
    {                                                                                                             \
        Thread &t = threads[threadIdx.x];                                                                         \
        asm volatile(op " {%0, %1, %2, %3}, {%4, %5, %6, %7}, " B ", {%0, %1, %2, %3}" tail ";"                   \
                     : "+f"(t.c[0]), "+f"(t.c[1]), "+f"(t.c[2]), "+f"(t.c[3])                                     \
                     : "r"(t.a[0]), "r"(t.a[1]), "r"(t.a[2]), "r"(t.a[3]), "r"(t.b[0]), "r"(t.b[1]), "r"(t.b[2]), \
                       "r"(t.b[3]), "r"(t.metadata), "r"(t.scale_a), "r"(t.scale_b));                             \
    }
#define DENSE(name, op, tail) PRODUCT(name, "mma.sync.aligned." op, "{%8, %9}", tail)
DENSE(four_by_six, "m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e3m2.f32", "")
DENSE(scaled_once, "m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e2m3.e4m3.f32.ue8m0", ", %13, {3, 1}, %14, {3, 2}")
DENSE(scaled_twice, "m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0", ", %13, {2, 1}, %14, {2, 2}")
DENSE(scaled_by_floats, "m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3",
      ", %13, {0, 1}, %14, {0, 2}")
PRODUCT(sparse,
        "mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0",
        "{%8, %9, %10, %11}", ", %12, 0, %13, {2, 1}, %14, {2, 2}")

static double value_of(Format f, unsigned code)
{
    int exponent = code >> f.m & ((1 << f.e) - 1), fraction = code & ((1 << f.m) - 1), bias = (1 << (f.e - 1)) - 1;
    return (code >> (f.e + f.m) ? -1 : 1) *
           (exponent ? ldexp(fraction + (1 << f.m), exponent - bias - f.m) : ldexp(fraction, 1 - bias - f.m));
}

// Puts a random element k of a line into its quad's registers, which are `step` apart along k.
static double put(Thread *quad, unsigned (Thread::*registers)[4], int first, int step, Format f, int k)
{
    unsigned code = f.e == 4 ? (rand() & 0x8f) | 0x30 : rand() % (2 << (f.e + f.m));
    int bit = k * f.bits;
    (quad[bit / 32 % 4].*registers)[first + bit / 128 * step] |= code << f.shift << bit % 32;
    return value_of(f, code);
}

static void check(const char *name, void (*kernel)(Thread *), Format fa, Format fb, int depth, int scales)
{
    Thread *t;
    cudaMallocManaged(&t, 32 * sizeof *t);
    memset(t, 0, 32 * sizeof *t);
    double a[16][128] = {}, b[8][128];
    for (int lane = 0; lane < 32; lane++) {
        for (int i = 0; i < 4; i++) {
            t[lane].c[i] = lane + i;
            t[lane].scale_a |= (scales == 4 ? 0x30u + rand() % 4 * 4 : 126u + rand() % 3) << 8 * i;
            t[lane].scale_b |= (scales == 4 ? 0x38u + rand() % 4 * 4 : 127u + rand() % 2) << 8 * i;
        }
        for (int i = 0; i < 8; i++)
            t[lane].metadata |= (0xdc98e4u >> 4 * (rand() % 6) & 15) << 4 * i;
    }
    for (int row = 0; row < 16; row++)
        for (int k = 0; k < (depth < 128 ? depth : 64); k++) {
            int pair = t[row % 8 * 4 + k / 32 * 2 + row / 8].metadata >> k % 32 / 2 * 2 & 3;
            a[row][depth < 128 ? k : k / 4 * 8 + pair * 2 + k % 2] =
                put(t + row % 8 * 4, &Thread::a, row / 8, 2, fa, k);
        }
    for (int column = 0; column < 8; column++)
        for (int k = 0; k < depth; k++)
            b[column][k] = put(t + column * 4, &Thread::b, 0, 1, fb, k);
    kernel<<<1, 32>>>(t);
    int wrong = cudaDeviceSynchronize();
    auto scale = [&](unsigned data, int k) {
        unsigned code = scales ? data >> 8 * (4 - scales + k * scales / depth) & 255 : 127;
        return scales == 4 ? value_of(e4m3, code) : ldexp(1, (int)code - 127);
    };
    for (int lane = 0; lane < 32; lane++)
        for (int i = 0; i < 4; i++) {
            int row = lane / 4 + i / 2 * 8, column = lane % 4 * 2 + i % 2;
            double sum = lane + i;
            for (int k = 0; k < depth; k++)
                sum += a[row][k] * scale(t[row % 8 * 4 + 2 + row / 8].scale_a, k) * b[column][k] *
                       scale(t[column * 4 + 2].scale_b, k);
            wrong += t[lane].c[i] != sum;
        }
    printf("%s: %d wrong\n", name, wrong);
}

__global__ void moves(int *wrong)
{
    __shared__ __align__(16) unsigned char rows[32][16];
    unsigned lane = threadIdx.x, line = lane / 4, address = __cvta_generic_to_shared(rows[lane]), r[4];
    for (int k = 0; k < 16; k++)
        rows[lane][k] = lane * 83 + k * 29;
    __syncwarp();
    auto element = [&](int row, int k, int bits) {
        return (rows[row][k * bits / 8] | rows[row][(k * bits / 8 + 1) % 16] << 8) >> k * bits % 8 & ((1 << bits) - 1);
    };
#define LOAD(op, expected)                                              \
    asm volatile("ldmatrix.sync.aligned." op " {%0, %1, %2, %3}, [%4];" \
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])       \
                 : "r"(address)                                         \
                 : "memory");                                           \
    for (int j = 0; j < 4; j++)                                         \
        for (int i = 0, k = lane % 4 * 4; i < 4; i++, k++)              \
            atomicAdd(wrong, (r[j] >> 8 * i & 255) != expected);
    LOAD("m8n16.x4.shared.b8x16.b6x16_p32", element(8 * j + line, k, 6))
    LOAD("m8n16.x4.shared.b8x16.b4x16_p64", element(8 * j + line, k, 4))
    LOAD("m16n16.x2.trans.shared.b8x16.b6x16_p32", element(j / 2 * 16 + k, j % 2 * 8 + line, 6))
    LOAD("m16n16.x2.trans.shared.b8", element(j / 2 * 16 + k, j % 2 * 8 + line, 8))
    __syncwarp();
    asm volatile("stmatrix.sync.aligned.m16n8.x2.trans.shared.b8 [%2], {%0, %1};" ::"r"(r[0]), "r"(r[1]), "r"(address)
                 : "memory");
    __syncwarp();
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 4; i++)
            atomicAdd(wrong, rows[8 * j + lane % 4 * 2 + i % 2][line + i / 2 * 8] != (r[j] >> 8 * i & 255));
}

int main()
{
    check("e2m1 by e3m2", four_by_six, padded_e2m1, e3m2, 32, 0);
    check("one scale", scaled_once, e2m3, e4m3, 32, 1);
    check("two scales", scaled_twice, e2m1, e2m1, 64, 2);
    check("four scales", scaled_by_floats, e2m1, e2m1, 64, 4);
    check("sparse", sparse, e2m1, e2m1, 128, 2);
    int *wrong;
    cudaMallocManaged(&wrong, sizeof *wrong);
    *wrong = 0;
    moves<<<1, 32>>>(wrong);
    int status = cudaDeviceSynchronize();
    printf("moves: %d wrong\n", status + *wrong);
}
