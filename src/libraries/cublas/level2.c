/* A matrix and vectors. BLAS gets copies of vectors whose elements are not adjacent. */
#include "libraries/blas.h"
#include "libraries/cublas/call.h"
#include "libraries/product.h"

static struct matrix adjacent(struct job *job, struct matrix vector)
{
    return matrix_as(job, vector.type, vector);
}

static void *input(struct job *job, const struct operand *vector, int64_t count)
{
    return adjacent(job, job_vector(job, vector, count, READS)).data;
}

static int64_t packed_count(int64_t order)
{
    return order * (order + 1) / 2;
}

/* In band storage the diagonal is row `above`, so a column's elements lie as in a matrix whose columns are one closer.
 */
static void *reach_band(struct job *job, const struct operand *band, struct shape shape)
{
    int64_t offset = shape.above * (int64_t)type_size(band->type);
    struct operand diagonal = *band;
    diagonal.address = (void *)((uintptr_t)band->address + offset);
    shape.leading = band->leading - 1;
    shape.columns = MINIMUM(shape.columns, shape.rows + shape.above);
    return (char *)job_reach(job, &diagonal, shape, READS) - offset;
}

/* The triangle that stands for a square matrix, however it is stored. */
static void *reach_square(struct job *job, const struct cublas_call *call, enum access access)
{
    int64_t n = call->n, below = call->uplo == CUBLAS_FILL_MODE_LOWER ? call->k : 0;
    switch (call->storage) {
    case BANDED: return reach_band(job, &call->A, (struct shape){n, n, 0, below, call->k - below});
    case PACKED: return job_array(job, &call->A, packed_count(n), access);
    default: return job_triangle(job, &call->A, n, call->uplo, call->diag, access).data;
    }
}

static cublasStatus_t submit_square(struct cublas_call *call, cublas_body *body)
{
    VALID(is_triangle(call->uplo) && is_operation(call->trans) && call->diag <= CUBLAS_DIAG_UNIT);
    VALID(call->n >= 0 && call->k >= 0 && call->x.leading && (!call->y.name || call->y.leading));
    VALID(call->storage == PACKED || holds_rows(&call->A, call->storage == BANDED ? call->k + 1 : call->n));
    return call->n ? cublas_submit_blas(call, body, 0) : CUBLAS_STATUS_SUCCESS;
}

static cublas_body gemv;

static cublasStatus_t submit_rectangle(struct cublas_call *call, cublas_body *body, int64_t stored_rows)
{
    VALID(is_operation(call->trans) && call->m >= 0 && call->n >= 0 && call->members >= 0);
    /* Despite the documentation, a GPU's gemv takes increments of 0. */
    VALID(holds_rows(&call->A, stored_rows) && (body == gemv || (call->x.leading && call->y.leading)));
    return call->m && call->n ? cublas_submit_blas(call, body, 8.0 * (double)call->m * (double)call->n)
                              : CUBLAS_STATUS_SUCCESS;
}

static void gemv(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    number alpha = job_scalar(job, &call->alpha), beta = job_scalar(job, &call->beta);
    int64_t rows = call->trans ? call->n : call->m, columns = alpha == 0 ? 0 : call->trans ? call->m : call->n;
    struct matrix a = job_operated(job, &call->A, call->trans, rows, columns),
                  x = job_vector(job, &call->x, columns, READS);
    multiply(job, call->alpha.type, alpha, a, x, beta, job_vector(job, &call->y, rows, access_by(beta)));
}

cublasStatus_t cublas_gemv(struct cublas_call *call)
{
    return submit_rectangle(call, gemv, call->m);
}

static void gbmv(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    cudaDataType type = call->A.type;
    number alpha = job_scalar(job, &call->alpha), beta = job_scalar(job, &call->beta);
    struct matrix target = job_vector(job, &call->y, call->trans ? call->n : call->m, access_by(beta));
    struct matrix y = adjacent(job, target);
    if (alpha == 0)
        matrix_scale(y, beta);
    else
        BLAS(gbmv, type, TRANS(call), INTEGER(call->m), INTEGER(call->n), INTEGER(call->kl), INTEGER(call->ku),
             SCALAR(type, alpha), reach_band(job, &call->A, (struct shape){call->m, call->n, 0, call->kl, call->ku}),
             INTEGER(call->A.leading), input(job, &call->x, call->trans ? call->m : call->n), INTEGER(1),
             SCALAR(type, beta), y.data, INTEGER(1));
    matrix_copy(target, y);
}

cublasStatus_t cublas_gbmv(struct cublas_call *call)
{
    VALID(call->kl >= 0 && call->ku >= 0 && call->ku < INT64_MAX - call->kl);
    return submit_rectangle(call, gbmv, call->kl + call->ku + 1);
}

static void ger(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    number alpha = job_scalar(job, &call->alpha);
    if (alpha == 0)
        return;
    struct matrix x = job_vector(job, &call->x, call->m, READS), y = job_vector(job, &call->y, call->n, READS);
    multiply(job, x.type, alpha, x, matrix_operated(y, call->conjugates ? CONJUGATE_TRANSPOSED : TRANSPOSED), 1,
             job_matrix(job, &call->A, call->m, call->n, UPDATES));
}

cublasStatus_t cublas_ger(struct cublas_call *call)
{
    return submit_rectangle(call, ger, call->m);
}

static void symv(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    cudaDataType type = call->A.type;
    number factor = job_scalar(job, &call->alpha), kept = job_scalar(job, &call->beta);
    struct matrix target = job_vector(job, &call->y, call->n, access_by(kept));
    if (factor == 0) {
        matrix_scale(target, kept);
        return;
    }
    struct matrix y = adjacent(job, target);
    void *alpha = SCALAR(type, factor), *beta = SCALAR(type, kept);
    void *a = reach_square(job, call, READS), *x = input(job, &call->x, call->n);
    blasint *n = INTEGER(call->n), *leading = INTEGER(call->A.leading), *one = INTEGER(1);
    if (call->storage == BANDED)
        BLAS_PAIR(sbmv, hbmv, type, UPLO(call), n, INTEGER(call->k), alpha, a, leading, x, one, beta, y.data, one);
    else if (call->storage == PACKED)
        BLAS_PAIR(spmv, hpmv, type, UPLO(call), n, alpha, a, x, one, beta, y.data, one);
    else if (call->conjugates)
        BLAS_PAIR(symv, hemv, type, UPLO(call), n, alpha, a, leading, x, one, beta, y.data, one);
    else
        BLAS(symv, type, UPLO(call), n, alpha, a, leading, x, one, beta, y.data, one);
    matrix_copy(target, y);
}

cublasStatus_t cublas_symv(struct cublas_call *call)
{
    return submit_square(call, symv);
}

static void syr(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    cudaDataType type = call->A.type;
    number factor = job_scalar(job, &call->alpha);
    if (factor == 0)
        return;
    void *alpha = SCALAR(type, factor), *x = input(job, &call->x, call->n), *a = reach_square(job, call, UPDATES);
    blasint *n = INTEGER(call->n), *leading = INTEGER(call->A.leading), *one = INTEGER(1);
    if (call->storage == PACKED)
        BLAS_PAIR(spr, hpr, type, UPLO(call), n, alpha, x, one, a);
    else if (call->conjugates)
        BLAS_PAIR(syr, her, type, UPLO(call), n, alpha, x, one, a, leading);
    else
        BLAS(syrk, type, UPLO(call), "N", n, one, alpha, x, n, SCALAR(type, 1), a, leading);
}

cublasStatus_t cublas_syr(struct cublas_call *call)
{
    return submit_square(call, syr);
}

static void syr2(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    cudaDataType type = call->A.type;
    number factor = job_scalar(job, &call->alpha);
    if (factor == 0)
        return;
    void *x = input(job, &call->x, call->n), *y = input(job, &call->y, call->n);
    void *alpha = SCALAR(type, factor), *a = reach_square(job, call, UPDATES);
    blasint *n = INTEGER(call->n), *leading = INTEGER(call->A.leading), *one = INTEGER(1);
    if (call->storage == PACKED)
        BLAS_PAIR(spr2, hpr2, type, UPLO(call), n, alpha, x, one, y, one, a);
    else if (call->conjugates)
        BLAS_PAIR(syr2, her2, type, UPLO(call), n, alpha, x, one, y, one, a, leading);
    else
        BLAS(syr2k, type, UPLO(call), "N", n, one, alpha, x, n, y, n, SCALAR(type, 1), a, leading);
}

cublasStatus_t cublas_syr2(struct cublas_call *call)
{
    return submit_square(call, syr2);
}

/* The routines that multiply and those that solve take the same arguments. */
#define TRIANGULAR(multiplies, solves_, ...)                                                                          \
    (call->solves ? BLAS(solves_, x.type, UPLO(call), TRANS(call), DIAG(call), INTEGER(call->n), __VA_ARGS__, x.data, \
                         INTEGER(1))                                                                                  \
                  : BLAS(multiplies, x.type, UPLO(call), TRANS(call), DIAG(call), INTEGER(call->n), __VA_ARGS__,      \
                         x.data, INTEGER(1)))

static void trmv(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    void *a = reach_square(job, call, READS);
    struct matrix target = job_vector(job, &call->x, call->n, UPDATES), x = adjacent(job, target);
    if (call->storage == BANDED)
        TRIANGULAR(tbmv, tbsv, INTEGER(call->k), a, INTEGER(call->A.leading));
    else if (call->storage == PACKED)
        TRIANGULAR(tpmv, tpsv, a);
    else
        TRIANGULAR(trmv, trsv, a, INTEGER(call->A.leading));
    matrix_copy(target, x);
}

cublasStatus_t cublas_trmv(struct cublas_call *call)
{
    return submit_square(call, trmv);
}

void job_repack(struct job *job, const struct operand *packed, struct matrix square, cublasFillMode_t uplo,
                bool unpacks)
{
    int64_t count = packed_count(square.rows), done = 0;
    struct matrix all = {
        job_array(job, packed, count, unpacks ? READS : WRITES), square.type, false, count, 1, 1, count};
    for (int64_t column = 0; column < square.rows; column++) {
        int64_t first = uplo == CUBLAS_FILL_MODE_LOWER ? column : 0;
        int64_t length = uplo == CUBLAS_FILL_MODE_LOWER ? square.rows - column : column + 1;
        struct matrix own = matrix_part(square, first, column, length, 1), piece = matrix_part(all, done, 0, length, 1);
        matrix_copy(unpacks ? own : piece, unpacks ? piece : own);
        done += length;
    }
}

static void repack(struct job *job, const struct cublas_call *call, bool unpacks)
{
    struct matrix square = job_triangle(job, &call->A, call->n, call->uplo, false, unpacks ? WRITES : READS);
    job_repack(job, &call->B, square, call->uplo, unpacks);
}

static void tpttr(struct job *job, const void *call)
{
    repack(job, call, true);
}

static void trttp(struct job *job, const void *call)
{
    repack(job, call, false);
}

static cublasStatus_t submit_repacking(struct cublas_call *call, cublas_body *body)
{
    VALID(is_triangle(call->uplo) && call->n >= 0 && holds_rows(&call->A, call->n));
    return cublas_submit(call, body, 0);
}

cublasStatus_t cublas_tpttr(struct cublas_call *call)
{
    return submit_repacking(call, tpttr);
}

cublasStatus_t cublas_trttp(struct cublas_call *call)
{
    return submit_repacking(call, trttp);
}
