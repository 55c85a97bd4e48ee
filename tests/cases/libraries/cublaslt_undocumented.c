// What cuBLASLt's documentation does not list: TF32 with a half result, and an aux buffer that no epilogue names.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcublasLt
#include <cublasLt.h>

#include "numerical.h"

enum { N = 32 };
static void *data;

static void prepare(void)
{
    data = numbers(CUDA_R_32F, 16 * N * N);
}

static int matmul(cublasComputeType_t compute, cudaDataType output, cublasLtEpilogue_t epilogue)
{
    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t in, out;
    void *result = numbers(CUDA_R_32F, N * N), *auxiliary = numbers(CUDA_R_32F, 128 * N);
    MUST(cublasLtCreate(&lt));
    MUST(cublasLtMatmulDescCreate(&operation, compute, CUDA_R_32F));
    MUST(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &(int){epilogue == CUBLASLT_EPILOGUE_DEFAULT}, sizeof(int)));
    if (epilogue != CUBLASLT_EPILOGUE_DEFAULT) {
        MUST(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
        MUST(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &data, sizeof data));
        MUST(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, &auxiliary, sizeof auxiliary));
        MUST(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, &(int64_t){128}, sizeof(int64_t)));
    }
    MUST(cublasLtMatrixLayoutCreate(&in, CUDA_R_32F, N, N, N));
    MUST(cublasLtMatrixLayoutCreate(&out, output, N, N, N));
    int status = cublasLtMatmul(lt, operation, &(float){1}, data, in, data, in, &(float){0}, result, out, result, out, NULL, NULL, 0, NULL);
    note(CUDA_R_32I, auxiliary, 128 * N), show("an aux buffer that the epilogue does not name:", 0), printf("\n");
    return status;
}

static void products(void)
{
    SHOW(matmul(CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_16F, CUBLASLT_EPILOGUE_DEFAULT));
    SHOW(matmul(CUBLAS_COMPUTE_32F, CUDA_R_32F, CUBLASLT_EPILOGUE_BIAS));
    SHOW(matmul(CUBLAS_COMPUTE_32F, CUDA_R_32F, CUBLASLT_EPILOGUE_GELU_BIAS));
}

int main(void)
{
    return RUN_SECTIONS(prepare, products);
}
