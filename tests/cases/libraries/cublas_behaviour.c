// cuBLAS's explicit types, its rounding to TF32, its statuses, its copies, and its calls in streams and graphs.
// build: cc -O1 -I$INC $SRC -o $EXE -lcudart -lm -lcublas
#include <cublas_v2.h>

#include "outcomes.h"

enum { N = 16, SIZE = N * N };
static cublasHandle_t blas;
static float *a, *b, *c, one = 1, zero;
static const cudaDataType types[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_8I, CUDA_C_8I, CUDA_R_32I};

static void prepare(void)
{
    MUST(cublasCreate(&blas));
    a = numbers(CUDA_R_32F, SIZE);
    b = numbers(CUDA_R_32F, SIZE);
    c = numbers(CUDA_R_32F, SIZE);
}

static void gemm_types(void)
{
    static const int computes[][2] = {{CUBLAS_COMPUTE_16F, CUDA_R_16F}, {CUBLAS_COMPUTE_32F, CUDA_R_32F}, {CUBLAS_COMPUTE_32F_PEDANTIC, CUDA_R_32F},
        {CUBLAS_COMPUTE_32F_FAST_16F, CUDA_R_32F}, {CUBLAS_COMPUTE_32F_FAST_16BF, CUDA_R_32F}, {CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F},
        {CUBLAS_COMPUTE_64F, CUDA_R_64F}, {CUBLAS_COMPUTE_32I, CUDA_R_32I}, {CUDA_R_32F, CUDA_R_32F}, {CUDA_R_16F, CUDA_R_16F}};
    EACH (i, COUNT_OF(computes)) {
        printf("GemmEx in %d:", computes[i][0]);
        EACH (pair, COUNT_OF(types) * COUNT_OF(types)) {
            cudaDataType in = types[pair / COUNT_OF(types)], out = types[pair % COUNT_OF(types)];
            void *x = numbers(in, SIZE), *y = numbers(in, SIZE), *z = numbers(out, SIZE);
            outcome(cublasGemmEx(blas, 1, 0, N, N, N, SCALAR(computes[i][1], 2), x, in, N, y, in, N, SCALAR(computes[i][1], -1), z, out, N, computes[i][0], CUBLAS_GEMM_DEFAULT),
                    name_of(in), name_of(out), out, z, SIZE);
        }
        end_line();
    }
}

#define GRID(label, result_type, count, call)                                                  \
    do {                                                                                       \
        printf(label ":");                                                                     \
        EACH (pair, 36) {                                                                      \
            cudaDataType data = types[pair / 6], arithmetic = types[pair % 6];                 \
            void *x = numbers(data, N), *y = numbers(data, N), *out = numbers(result_type, N); \
            outcome(call, name_of(data), name_of(arithmetic), result_type, out, count);        \
            (void)x, (void)y;                                                                  \
        }                                                                                      \
        end_line();                                                                            \
    } while (0)

static void vector_types(void)
{
    GRID("AxpyEx", data, N, cublasAxpyEx(blas, N, SCALAR(arithmetic, 2), arithmetic, x, data, 1, out, data, 1, arithmetic));
    GRID("ScalEx", data, N, cublasScalEx(blas, N, SCALAR(arithmetic, 2), arithmetic, out, data, 1, arithmetic));
    GRID("RotEx", data, N, cublasRotEx(blas, N, x, data, 1, out, data, 1, SCALAR(data, 2), SCALAR(data, -1), data, arithmetic));
    MUST(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    GRID("DotEx", data, 1, cublasDotEx(blas, N, x, data, 1, y, data, 1, out, data, arithmetic));
    GRID("Nrm2Ex", real_of(data), 1, cublasNrm2Ex(blas, N, x, data, 1, out, real_of(data), arithmetic));
    GRID("AsumEx", real_of(data), 1, cublasAsumEx(blas, N, x, data, 1, out, real_of(data), arithmetic));
}

/* What becomes of 1 and some 2^-13ths, times the identity. */
static void rounding(void)
{
    enum { SIDE = 256 };
    static float left[SIDE * SIDE], identity[SIDE * SIDE];
    static const int fractions[] = {3, 4, 5, 12, 8};
    EACH (i, SIDE * SIDE)
        left[i] = 1 + ldexpf((float)fractions[i % 5], -13), identity[i] = i % (SIDE + 1) == 0;
    float *x = upload(left, sizeof left), *y = upload(identity, sizeof identity), *z = upload(left, sizeof left);
    static const int ways[][2] = {{CUBLAS_DEFAULT_MATH}, {CUBLAS_TF32_TENSOR_OP_MATH}, {CUBLAS_TENSOR_OP_MATH}, {0, CUBLAS_COMPUTE_32F_FAST_TF32},
        {0, CUBLAS_COMPUTE_32F_FAST_16F}, {0, CUBLAS_COMPUTE_32F_FAST_16BF}, {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_COMPUTE_32F},
        {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_COMPUTE_32F_PEDANTIC}, {CUBLAS_PEDANTIC_MATH, CUBLAS_COMPUTE_32F_FAST_TF32}};
    EACH (way, COUNT_OF(ways) + 1) {
        int i = way < COUNT_OF(ways) ? way : 1, columns = way < COUNT_OF(ways) ? SIDE : 1;
        MUST(cublasSetMathMode(blas, ways[i][0]));
        MUST(ways[i][1] ? cublasGemmEx(blas, 0, 0, SIDE, columns, SIDE, &one, x, 0, SIDE, y, 0, SIDE, &zero, z, 0, SIDE, ways[i][1], CUBLAS_GEMM_DEFAULT)
                        : cublasSgemm(blas, 0, 0, SIDE, columns, SIDE, &one, x, SIDE, y, SIDE, &zero, z, SIDE));
        printf("math mode %d, compute type %d, %d columns:", ways[i][0], ways[i][1], columns);
        EACH (j, 5)
            printf(" %g", ldexp(creal(peek(CUDA_R_32F, z, j)) - 1, 13));
        printf("\n");
    }
}

static void statuses(void)
{
    float result = 7;
    int info = 7;
    float **list = UPLOAD(float *, a);
    SHOW(cublasSgemm(NULL, 0, 0, N, N, N, &one, a, N, b, N, &one, c, N));
    SHOW(cublasSgemm(blas, 5, 0, N, N, N, &one, a, N, b, N, &one, c, N));
    SHOW(cublasSgemm(blas, 0, 0, -1, N, N, &one, a, N, b, N, &one, c, N));
    SHOW(cublasSgemm(blas, 0, 0, N, N, N, &one, a, N - 1, b, N, &one, c, N));
    SHOW(cublasSgemm(blas, 0, 1, N, N, 2, &one, a, N, b, 2, &one, c, N));
    SHOW(cublasSgemm(blas, 0, 0, N, N, N, &one, a, N, b, N, &one, c, 0));
    SHOW(cublasSgemm(blas, 0, 0, 0, N, N, &one, NULL, 1, NULL, N, &one, NULL, 1));
    SHOW(cublasSgemm(blas, 0, 0, 0, N, N, &one, a, 0, b, N, &one, c, 0));
    SHOW(cublasSgemm(blas, 0, 0, N, N, 0, &one, a, N, b, 0, &one, c, N));
    SHOW(cublasSgemm(blas, 0, 0, N, N, N, NULL, a, N, b, N, &one, c, N));
    SHOW(cublasSgemmStridedBatched(blas, 0, 0, N, N, N, &one, a, N, 0, b, N, 0, &one, c, N, 0, -1));
    SHOW(cublasSgemmStridedBatched(blas, 0, 0, N, N, N, &one, a, N, 0, b, N, 0, &one, c, N, 0, 0));
    SHOW(cublasGemmEx(blas, 0, 0, N, N, N, &one, a, 0, N, b, 0, N, &one, c, 0, N, CUBLAS_COMPUTE_32F, 77));
    SHOW(cublasGemmEx(blas, 0, 0, N, N, N, &one, a, 0, N, b, 0, N, &one, c, 0, N, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_ALGO3_TENSOR_OP));
    SHOW(cublasSgemv(blas, 0, N, N, &one, a, N, b, 0, &one, c, 1));
    note(CUDA_R_32F, c, N), show("x without a step", 0), printf("\n");
    SHOW(cublasSgemv(blas, 0, N, N, &one, a, N, b, 1, &one, c, 0));
    SHOW(cublasSgemv(blas, 1, N, 2, &one, a, 2, b, 1, &one, c, 1));
    SHOW(cublasSgbmv(blas, 0, N, N, 2, 2, &one, a, 4, b, 1, &one, c, 1));
    SHOW(cublasSger(blas, N, N, &one, a, 1, b, 0, c, N));
    SHOW(cublasSsymv(blas, 2, N, &one, a, N, b, 1, &one, c, 1));
    SHOW(cublasStrsv(blas, 0, 0, 2, N, a, N, c, 1));
    SHOW(cublasStrsm(blas, 2, 0, 0, 0, N, N, &one, a, N, c, N));
    SHOW(cublasStrsm(blas, 1, 0, 0, 0, 2, N, &one, a, 2, c, N));
    SHOW(cublasSsyrk(blas, 0, 2, 4, 4, &one, a, N, &one, c, N));
    SHOW(cublasCsyrk(blas, 0, 2, 4, 4, &(cuComplex){1, 0}, (void *)a, N, &(cuComplex){1, 0}, (void *)c, N));
    SHOW(cublasCherk(blas, 0, 1, 4, 4, &one, (void *)a, N, &one, (void *)c, N));
    SHOW(cublasSgeam(blas, 1, 0, N, N, &one, c, N, &one, b, N, c, N));
    SHOW(cublasSgeam(blas, 1, 1, N, N, &one, a, N, &zero, c, N, c, N));
    SHOW(cublasSgeam(blas, 1, 0, N, N, &one, a, N, &zero, NULL, 0, c, N));
    SHOW(cublasSdgmm(blas, 0, N, N, a, N, b, 0, c, N));
    SHOW(cublasSaxpy(blas, -1, &one, a, 1, c, 1));
    SHOW(cublasSdot(blas, -1, a, 1, b, 1, &result));
    printf("result %g\n", result);
    SHOW(cublasSnrm2(blas, 4, a + 8, -1, &result));
    printf("result %.3f\n", result);
    SHOW(cublasSnrm2(blas, 4, a, 0, &result));
    printf("result %.3f\n", result);
    SHOW(cublasSgetrfBatched(blas, -1, list, N, NULL, (int *)c, 1));
    SHOW(cublasSgetrsBatched(blas, 0, N, 1, (void *)list, 2, NULL, list, N, &info, 1));
    printf("info %d\n", info);
    SHOW(cublasSgeqrfBatched(blas, N, -1, list, N, list, &info, 1));
    printf("info %d\n", info);
    SHOW(cublasSgelsBatched(blas, 0, 2, 4, 1, list, N, list, N, &info, NULL, 1));
    SHOW(cublasSmatinvBatched(blas, 33, (void *)list, 33, list, 33, (int *)c, 1));
    SHOW(cublasSetPointerMode(blas, 2));
    SHOW(cublasSetMathMode(blas, 7));
    SHOW(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    SHOW(cublasSetAtomicsMode(blas, 2));
    SHOW(cublasSetSmCountTarget(blas, -1));
    SHOW(cublasSetWorkspace(blas, a + 1, 1 << 9));
    SHOW(cublasSetWorkspace(blas, NULL, 0));
    SHOW(cublasGetStream(blas, NULL));
    SHOW(cublasDestroy(NULL));
    printf("%s\n", cublasGetStatusName(CUBLAS_STATUS_ARCH_MISMATCH));
}

static void copies(void)
{
    float host[SIZE];
    EACH (i, SIZE)
        host[i] = (float)i;
    SHOW(cublasSetVector(9, sizeof *host, host, 3, c, 2));
    SHOW(cublasSetMatrix(3, 4, sizeof *host, host, 5, c + 50, 7));
    SHOW(cublasSetMatrixAsync(4, 4, sizeof *host, host, 4, c + 100, 4, NULL));
    SHOW(cublasGetVectorAsync(9, sizeof *host, a, 2, host, 1, NULL));
    SHOW(cublasGetMatrix(2, 3, sizeof *host, b, N, host + 20, 3));
    SHOW(cublasSetVectorAsync(40, sizeof *host, host, 1, c + 200, 1, NULL));
    note(CUDA_R_32F, c, SIZE), show("copies", 0), printf("\n");
    SHOW(cublasSetVector(9, sizeof *host, host, 0, c, 1));
    SHOW(cublasSetVector(9, 0, host, 1, c, 1));
    SHOW(cublasSetVector(0, sizeof *host, host, 1, c, 1));
    SHOW(cublasSetMatrix(-1, 4, sizeof *host, host, 5, c, 7));
    SHOW(cublasSetMatrix(3, 4, sizeof *host, host, 2, c, 7));
    SHOW(cublasSetVector(9, sizeof *host, host, 1, NULL, 1));
}

static void graphs(void)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    float alpha = 2, result;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cublasSetStream(blas, stream));
    MUST(cudaDeviceSynchronize());
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(cublasSaxpy(blas, SIZE, &alpha, a, 1, c, 1));
    MUST(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    MUST(cublasSscal(blas, SIZE, b, c, 1));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    MUST(cudaGraphDestroy(graph));
    alpha = 100;
    EACH (turn, 2) {
        poke(CUDA_R_32F, b, 0, 3 + turn);
        MUST(cudaDeviceSynchronize());
        MUST(cudaGraphLaunch(executable, stream));
        MUST(cudaStreamSynchronize(stream));
        note(CUDA_R_32F, c, SIZE), show("a graph keeps a host scalar, and reads a device's anew:", 0), printf("\n");
    }
    MUST(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cublasSdot(blas, SIZE, a, 1, b, 1, &result));
    SHOW(cudaStreamEndCapture(stream, &graph));
}

static void host_pointer(void)
{
    static float host[SIZE];
    SHOW(cublasSgemm(blas, 0, 0, N, N, N, &one, host, N, b, N, &one, c, N));
    SHOW(cudaDeviceSynchronize());
    SHOW(cublasSaxpy(blas, N, &one, a, 1, c, 1));
    SHOW(cublasCreate(&blas));
}

static void null_pointers(void)
{
    SHOW(cublasSgemm(blas, 0, 0, N, N, N, &one, a, N, b, N, &zero, NULL, N));
    SHOW(cublasSgemm(blas, 0, 0, N, N, N, &one, NULL, N, b, N, &zero, c, N));
    SHOW(cudaDeviceSynchronize());
}

int main(void)
{
    return RUN_SECTIONS(prepare, gemm_types, vector_types, rounding, statuses, copies, graphs, host_pointer, null_pointers);
}
