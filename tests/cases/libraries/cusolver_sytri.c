// The inverse of a symmetric matrix from its factors.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcusolver
#include <cusolverDn.h>

#include "dense_systems.h"

enum { ROOM = 1 << 20 };
static cusolverDnHandle_t solver;
static void *work;
static int *info, *pivots;

#define CALL(name, ...) MUST(BY_TYPE(cusolverDnS##name, cusolverDnD##name, cusolverDnC##name, cusolverDnZ##name, solver, __VA_ARGS__))
#define WORK work, ROOM, info
#define MODES(label, count, ...) LINE(label, 1, EACH (mode, count) { renew(); __VA_ARGS__; note(CUDA_R_32I, info, 1); })

static void prepare(void)
{
    MUST(cusolverDnCreate(&solver) || cudaMalloc(&work, 16 * ROOM));
    info = numbers(CUDA_R_32I, 2);
    pivots = numbers(CUDA_R_64I, M);
    seed = 0xcce66588d185229d;
}

static void note_triangle(int is_upper)
{
    EACH (column, N)
        note(type, (char *)a + (column * LD + (is_upper ? 0 : column)) * size_of(type), is_upper ? column + 1 : N - column);
}

static void inverses(void)
{
    MODES("sytri", 2, CALL(sytrf, mode, N, a, LD, pivots, WORK); CALL(sytri, mode, N, a, LD, pivots, WORK); note_triangle(mode); total *= 10);
}

int main(void)
{
    return RUN_SECTIONS(prepare, inverses);
}
