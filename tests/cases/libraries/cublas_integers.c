// Which products of 8-bit integers are refused, by their operations, sizes and leading dimensions.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcublas
#include <cublas_v2.h>

#include "outcomes.h"

enum { SIZE = 256 };
static cublasHandle_t blas;

static void prepare(void)
{
    MUST(cublasCreate(&blas));
    seed = 0x3bdbf2c2e5439500;
}

static void products(void)
{
    void *x = numbers(CUDA_R_8I, 2 * SIZE), *z = numbers(CUDA_R_32I, SIZE);
    printf("int8:");
    EACH (mode, 20) {
        int leading = mode / 4 == 1 ? 17 : 16, m = mode / 4 == 2 || mode / 4 == 4 ? 8 : 7, n = mode / 4 > 2 ? 8 : 5;
        outcome(cublasGemmEx(blas, mode % 2, mode / 2 % 2, m, n, 9, &(int){1}, x, CUDA_R_8I, leading, x, CUDA_R_8I, leading, &(int){0}, z, CUDA_R_32I, m,
                             CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT), mode % 2 ? "T" : "N", mode / 2 % 2 ? "T" : "N", CUDA_R_32I, z, 35);
    }
    end_line();
}

int main(void)
{
    return RUN_SECTIONS(prepare, products);
}
