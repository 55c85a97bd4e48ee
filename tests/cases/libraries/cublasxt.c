// cublasXt on matrices in host and device memory, with tiles that are smaller than the matrices.
// build: cc -O1 -I$INC $SRC -o $EXE -lcudart -lm -lcublas
#include <cublasXt.h>

#include "numerical.h"

enum { M = 7, N = 5, K = 6, LD = 8, SIZE = 64 };
static cublasXtHandle_t xt;
static void *a, *b, *c;

#define CALL(name, ...) MUST(BY_TYPE(cublasXtS##name, cublasXtD##name, cublasXtC##name, cublasXtZ##name, xt, __VA_ARGS__))
#define COMPLEX(name, ...) \
    if (type != real_of(type)) MUST(type == CUDA_C_32F ? cublasXtC##name(xt, __VA_ARGS__) : cublasXtZ##name(xt, __VA_ARGS__))
#define ALPHA SCALAR(type, 2 + I)
#define BETA SCALAR(type, -1)
#define MODES(label, count, ...)                                                                         \
    LINE(label, 1, EACH (mode, count) { seed = mode; a = on_host(); b = numbers(type, SIZE); c = on_host(); __VA_ARGS__; \
                                        note(type, upload(c, SIZE * size_of(type)), SIZE); })

static void prepare(void)
{
    MUST(cublasXtCreate(&xt));
    MUST(cublasXtDeviceSelect(xt, 1, (int[]){0}));
    MUST(cublasXtSetBlockDim(xt, 4));
}

static void *on_host(void)
{
    size_t size = SIZE * size_of(type);
    return memcpy(malloc(size), download(numbers(type, SIZE), size), size);
}

static void products(void)
{
    MODES("gemm", 9, CALL(gemm, mode % 3, mode / 3, M, N, K, ALPHA, a, LD, b, LD, BETA, c, LD));
    MODES("symm", 4, CALL(symm, mode % 2, mode / 2, M, N, ALPHA, a, LD, b, LD, BETA, c, LD));
    MODES("syrk", 4, CALL(syrk, mode % 2, mode / 2, M, K, ALPHA, a, LD, BETA, c, LD));
    MODES("syr2k", 4, CALL(syr2k, mode % 2, mode / 2, M, K, ALPHA, a, LD, b, LD, BETA, c, LD));
    MODES("syrkx", 4, CALL(syrkx, mode % 2, mode / 2, M, K, ALPHA, a, LD, b, LD, BETA, c, LD));
    MODES("hemm", 4, COMPLEX(hemm, mode % 2, mode / 2, M, N, ALPHA, a, LD, b, LD, BETA, c, LD));
    MODES("herk", 4, COMPLEX(herk, mode % 2, mode & 2, M, K, ALPHA, a, LD, BETA, c, LD));
    MODES("her2k", 4, COMPLEX(her2k, mode % 2, mode & 2, M, K, ALPHA, a, LD, b, LD, BETA, c, LD));
}

static void triangles(void)
{
    MODES("trmm", 12, CALL(trmm, mode % 2, mode / 2 % 2, mode % 3, mode / 6, M, N, ALPHA, a, LD, b, LD, c, LD));
    MODES("trsm", 12, CALL(trsm, mode % 2, mode / 2 % 2, mode % 3, mode / 6, N, 3, ALPHA, a, LD, c, LD));
}

static void packed(void)
{
    MODES("spmm", 4, CALL(spmm, mode % 2, mode / 2, M, N, ALPHA, a, b, LD, BETA, c, LD));
}

static void statuses(void)
{
    int value = 77;
    cublasXtPinnedMemMode_t pinning = 77;
    cublasXtHandle_t other;
    type = CUDA_R_32F;
    a = b = c = on_host();
    SHOW(cublasXtSgemm(xt, 0, 0, M, N, K, ALPHA, a, M - 1, b, LD, BETA, c, LD));
    SHOW(cublasXtSgemm(xt, 5, 0, M, N, K, ALPHA, a, LD, b, LD, BETA, c, LD));
    SHOW(cublasXtSgemm(xt, 0, 0, 0, N, K, ALPHA, a, LD, b, LD, BETA, c, LD));
    SHOW(cublasXtSetBlockDim(xt, 0));
    SHOW((cublasXtGetBlockDim(xt, &value), value));
    SHOW((cublasXtGetPinningMemMode(xt, &pinning), pinning));
    SHOW(cublasXtSetPinningMemMode(xt, 5));
    SHOW(cublasXtSetCpuRatio(xt, CUBLASXT_GEMM, CUBLASXT_FLOAT, 0));
    SHOW(cublasXtSetCpuRoutine(xt, CUBLASXT_GEMM, CUBLASXT_FLOAT, NULL));
    SHOW((cublasXtMaxBoards(&value), value));
    SHOW(cublasXtDeviceSelect(xt, 1, (int[]){0}));
    SHOW(cublasXtCreate(&other));
    SHOW((cublasXtGetBlockDim(other, &value), value));
    SHOW(cublasXtDeviceSelect(other, 0, (int[]){0}));
    SHOW(cublasXtDeviceSelect(other, 1, (int[]){99}));
    SHOW(cublasXtCreate(&other));
    SHOW(cublasXtSgemm(other, 0, 0, M, N, K, ALPHA, a, LD, b, LD, BETA, c, LD));
    SHOW(cublasXtDestroy(other));
}

int main(void)
{
    return RUN_SECTIONS(prepare, products, triangles, packed, statuses);
}
