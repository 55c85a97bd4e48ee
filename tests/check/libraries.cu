// The arguments of library calls.
// flags: -Wno-deprecated-declarations -lcublas -lcufft -lcurand -lcusparse -lcusolver
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusolverSp.h>
#include <cusparse.h>

#include "scenarios.h"

struct Blas {
    cublasHandle_t handle;

    Blas()
    {
        expect(!cublasCreate(&handle));
    }
    ~Blas()
    {
        cublasDestroy(handle);
    }
};

static const float one = 1, zero = 0;

SCENARIO(result_too_small, "out-of-bounds")
{
    Blas blas;
    float *a = zeroed<float>(8 * 4), *b = zeroed<float>(4 * 6), *c = zeroed<float>(fixed ? 8 * 6 : 8 * 4);
    const cublasOperation_t plain = CUBLAS_OP_N;
    cublasSgemm(blas.handle, plain, plain, 8, 6, 4, &one, a, 8, b, 4, &zero, c, 8); // <- result_too_small
    for (float *matrix : {a, b, c})
        cudaFree(matrix);
}

SCENARIO(vector_on_host, "host-pointer-on-device")
{
    Blas blas;
    float on_host[16] = {}, *on_device = zeroed<float>(16);
    cublasSscal(blas.handle, 16, &zero, fixed ? on_device : on_host, 1); // <- vector_on_host
    expect(!cudaFree(on_device));
}

SCENARIO(operand_freed, "use-after-free")
{
    Blas blas;
    float *x = zeroed<float>(16), *y = zeroed<float>(16);
    if (!fixed)
        cudaFree(x);
    cublasSaxpy(blas.handle, 16, &one, x, 1, y, 1); // <- operand_freed
    if (fixed)
        cudaFree(x);
    expect(!cudaFree(y));
}

SCENARIO(bad_leading_dimension, "api-error")
{
    Blas blas;
    float *a = zeroed<float>(16), *x = zeroed<float>(4), *y = zeroed<float>(4);
    cublasSgemv(blas.handle, CUBLAS_OP_N, 4, 4, &one, a, fixed ? 4 : 2, x, 1, &zero, y, 1); // <- bad_leading_dimension
    for (float *operand : {a, x, y})
        cudaFree(operand);
}

SCENARIO(spectrum_without_its_last_term, "out-of-bounds")
{
    cufftHandle plan;
    float *signal = zeroed<float>(16);
    cufftComplex *spectrum = zeroed<cufftComplex>(8 + fixed);
    expect(!cufftPlan1d(&plan, 16, CUFFT_R2C, 1));
    cufftExecR2C(plan, signal, spectrum); // <- spectrum_without_its_last_term
    expect(!cudaFree(signal) && !cudaFree(spectrum) && !cufftDestroy(plan));
}

SCENARIO(bytes_counted_as_numbers, "out-of-bounds")
{
    curandGenerator_t generator;
    float *numbers = zeroed<float>(16);
    expect(!curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    curandGenerateUniform(generator, numbers, fixed ? 16 : 16 * sizeof(float)); // <- bytes_counted_as_numbers
    expect(!cudaFree(numbers) && !curandDestroyGenerator(generator));
}

SCENARIO(offsets_without_their_end, "out-of-bounds")
{
    cusparseHandle_t handle;
    int *rows = zeroed<int>(3), *offsets = zeroed<int>(4 + fixed);
    expect(!cusparseCreate(&handle));
    cusparseXcoo2csr(handle, rows, 3, 4, offsets, CUSPARSE_INDEX_BASE_ZERO); // <- offsets_without_their_end
    expect(!cudaFree(rows) && !cudaFree(offsets) && !cusparseDestroy(handle));
}

SCENARIO(workspace_in_bytes, "out-of-bounds")
{
    cusolverDnHandle_t handle;
    int *info = zeroed<int>(1), size = 0;
    float *a = zeroed<float>(8 * 8);
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    expect(!cusolverDnCreate(&handle) && !cusolverDnSpotrf_bufferSize(handle, lower, 8, a, 8, &size));
    float *work = zeroed<float>(fixed ? size : size / sizeof(float));
    cusolverDnSpotrf(handle, lower, 8, a, 8, work, size, info); // <- workspace_in_bytes
    expect(!cudaFree(a) && !cudaFree(work) && !cudaFree(info) && !cusolverDnDestroy(handle));
}

SCENARIO(short_solutions, "out-of-bounds")
{
    cusolverSpHandle_t handle;
    cusparseMatDescr_t general;
    csrqrInfo_t info;
    size_t kept, size;
    const int one_entry[] = {0, 1};
    int *places = zeroed<int>(2);
    float *a = zeroed<float>(2), *x = zeroed<float>(1 + fixed);
    expect(!cudaMemcpy(places, one_entry, sizeof one_entry, cudaMemcpyHostToDevice));
    expect(!cusolverSpCreate(&handle) && !cusparseCreateMatDescr(&general) && !cusolverSpCreateCsrqrInfo(&info));
    expect(!cusolverSpXcsrqrAnalysisBatched(handle, 1, 1, 1, general, places, places, info));
    expect(!cusolverSpScsrqrBufferInfoBatched(handle, 1, 1, 1, general, a, places, places, 2, info, &kept, &size));
    char *work = zeroed<char>(size);
    cusolverSpScsrqrsvBatched(handle, 1, 1, 1, general, a, places, places, a, x, 2, info, work); // <- short_solutions
    expect(!cudaFree(a) && !cudaFree(x) && !cudaFree(places) && !cudaFree(work));
    expect(!cusolverSpDestroyCsrqrInfo(info) && !cusparseDestroyMatDescr(general) && !cusolverSpDestroy(handle));
}
