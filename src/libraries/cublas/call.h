/* The arguments of any function of cuBLAS that belongs to a family, and what the families share. */
#pragma once
#include "libraries/cublas/common.h"
#include "libraries/matrix.h"

#define NO_COMPUTE_TYPE ((cublasComputeType_t) - 1)

struct cublasContext {
    cudaStream_t stream;
    cublasPointerMode_t pointer_mode;
    cublasMath_t math_mode;
    cublasAtomicsMode_t atomics_mode;
    cublasEmulationStrategy_t emulation;
    cudaEmulationSpecialValuesSupport special_values;
    cudaEmulationMantissaControl mantissa_control;
    int most_mantissa_bits, mantissa_offset, multiprocessors;
    int architecture; /* As 90 for sm_90. */
    /* A handle of cublasXt takes matrices in the host's memory too, and its calls wait. */
    bool is_xt, has_devices;
    int block_side;
    cublasXtPinnedMemMode_t pinning;
};

enum storage { DENSE, BANDED, PACKED };

enum { BATCHED_OPERANDS = 9 };

/* See src/api/cublas/fields.txt. No function has operands from two members of the union. */
struct cublas_call {
    struct operand A, B, C, x, y, pivots, tau, info, infos;
    union {
        struct {
            struct operand alpha, beta, result;
        };
        struct {
            struct operand a, b, c, s;
        };
        struct {
            struct operand d1, d2, x1, y1, param;
        };
    };
    union {
        cublasHandle_t handle;
        cublasXtHandle_t xt_handle;
    };
    int64_t m, n, k, kl, ku, nrhs, members;
    cublasOperation_t trans, transb;
    cublasFillMode_t uplo;
    cublasSideMode_t side;
    cublasDiagType_t diag;
    cudaDataType execution;
    cublasComputeType_t compute;
    cublasGemmAlgo_t algorithm;
    enum storage storage;
    bool conjugates, solves, is_asynchronous, rounds_to_tf32;
    int64_t element_size;
    cudaStream_t stream;
    struct {
        const cublasOperation_t *transa, *transb;
        struct operand m, n, k, lda, ldb, ldc, size;
        int64_t count;
    } group;
};

typedef void cublas_body(struct job *job, const void *call);

/* Puts the body into the handle's stream, for each member of the batch. It takes alpha and beta, if the function has
 * them, as the pointer mode says. `cost` is in multiplications. */
cublasStatus_t cublas_submit(struct cublas_call *call, cublas_body *body, double cost);
/* The same for a function that calls BLAS, whose sizes have 32 bits. */
cublasStatus_t cublas_submit_blas(struct cublas_call *call, cublas_body *body, double cost);
/* For other scalars that follow the pointer mode. A call with an output in host memory waits. */
cublasStatus_t cublas_place(const struct cublas_call *call, struct operand *operand, size_t count, enum access access);

/* Copies a triangle of a square matrix from its packed form, or into it. */
void job_repack(struct job *job, const struct operand *packed, struct matrix square, cublasFillMode_t uplo,
                bool unpacks);

/* For the first API: runs a family with the handle that is implied, and keeps the status for cublasGetError(). */
void cublas_run_implicitly(cublasStatus_t (*family)(struct cublas_call *call), struct cublas_call *call);
/* The place of a letter among these, in either case. It is beyond every mode if the letter is not there. */
unsigned cublas_mode(const char *letters, char letter);

static inline bool is_operation(cublasOperation_t operation)
{
    return operation <= CUBLAS_OP_C;
}

static inline bool is_triangle(cublasFillMode_t mode)
{
    return mode <= CUBLAS_FILL_MODE_UPPER;
}

static inline bool holds_rows(const struct operand *matrix, int64_t rows)
{
    return matrix->leading >= MAXIMUM(rows, 1);
}

/* An output that is scaled by beta is not read if that is 0. */
static inline enum access access_by(number beta)
{
    return beta == 0 ? WRITES : UPDATES;
}

#define UPLO(call) LETTER("LU"[(call)->uplo])
#define SIDE(call) LETTER("LR"[(call)->side])
#define TRANS(call) LETTER("NTC"[(call)->trans])
#define DIAG(call) LETTER("NU"[(call)->diag])
