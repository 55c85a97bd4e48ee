/* Products with symmetric and triangular matrices, and sums and scalings of whole matrices. */
#include "libraries/blas.h"
#include "libraries/cublas/call.h"
#include "libraries/product.h"

static int64_t order_of_a(const struct cublas_call *call)
{
    return call->side == CUBLAS_SIDE_LEFT ? call->m : call->n;
}

static cublasStatus_t submit_sided(struct cublas_call *call, cublas_body *body)
{
    VALID(call->side <= CUBLAS_SIDE_RIGHT && is_triangle(call->uplo) && is_operation(call->trans) &&
          call->diag <= CUBLAS_DIAG_UNIT);
    VALID(call->m >= 0 && call->n >= 0 && call->members >= 0);
    VALID((call->storage == PACKED || holds_rows(&call->A, order_of_a(call))) && holds_rows(&call->B, call->m) &&
          (!call->C.name || holds_rows(&call->C, call->m)));
    double cost = (double)call->m * (double)call->n * (double)order_of_a(call);
    return cost ? cublas_submit_blas(call, body, cost) : CUBLAS_STATUS_SUCCESS;
}

static struct matrix symmetric_factor(struct job *job, const struct cublas_call *call)
{
    if (call->storage != PACKED)
        return job_triangle(job, &call->A, order_of_a(call), call->uplo, false, READS);
    struct matrix square = matrix_new(job, call->A.type, order_of_a(call), order_of_a(call));
    job_repack(job, &call->A, square, call->uplo, true);
    return square;
}

static void symm(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    cudaDataType type = call->A.type;
    number alpha = job_scalar(job, &call->alpha), beta = job_scalar(job, &call->beta);
    struct matrix c = job_matrix(job, &call->C, call->m, call->n, access_by(beta));
    if (alpha == 0) {
        matrix_scale(c, beta);
        return;
    }
    struct matrix a = symmetric_factor(job, call);
    struct matrix b = job_matrix(job, &call->B, call->m, call->n, READS);
#define ARGUMENTS                                                                                                \
    SIDE(call), UPLO(call), INTEGER(call->m), INTEGER(call->n), SCALAR(type, alpha), a.data, INTEGER(a.leading), \
        b.data, INTEGER(b.leading), SCALAR(type, beta), c.data, INTEGER(c.leading)
    if (call->conjugates)
        BLAS_PAIR(symm, hemm, type, ARGUMENTS);
    else
        BLAS(symm, type, ARGUMENTS);
#undef ARGUMENTS
}

cublasStatus_t cublas_symm(struct cublas_call *call)
{
    return submit_sided(call, symm);
}

/* The result goes to C, which may be B, or to B if the function has no C. */
static void trmm(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    number alpha = job_scalar(job, &call->alpha);
    struct matrix b = job_matrix(job, &call->B, call->m, alpha == 0 ? 0 : call->n, READS);
    struct matrix c = job_matrix(job, call->C.name ? &call->C : &call->B, call->m, call->n, WRITES);
    if (alpha == 0) {
        matrix_fill(c, 0);
        return;
    }
    struct matrix a = job_triangle(job, &call->A, order_of_a(call), call->uplo, call->diag, READS);
    matrix_copy(c, b);
#define ARGUMENTS                                                                                               \
    SIDE(call), UPLO(call), TRANS(call), DIAG(call), INTEGER(call->m), INTEGER(call->n), SCALAR(c.type, alpha), \
        a.data, INTEGER(a.leading), c.data, INTEGER(c.leading)
    if (call->solves)
        BLAS(trsm, c.type, ARGUMENTS);
    else
        BLAS(trmm, c.type, ARGUMENTS);
#undef ARGUMENTS
}

cublasStatus_t cublas_trmm(struct cublas_call *call)
{
    return submit_sided(call, trmm);
}

/* A triangle of C becomes alpha A B' + beta C. Halving it leaves all but small squares on the diagonal to products. */
static void update_triangle(struct job *job, int triangle, number alpha, struct matrix a, struct matrix b, number beta,
                            struct matrix c)
{
    enum { SMALL = 64 };
    int64_t order = c.rows, half = order / 2, rest = order - half, k = a.columns;
    if (order <= SMALL) {
        struct matrix square = matrix_new(job, c.type, order, order);
        matrix_copy_triangle(square, c, triangle);
        multiply(job, c.type, alpha, a, b, beta, square);
        matrix_copy_triangle(c, square, triangle);
        return;
    }
    struct matrix top = matrix_part(a, 0, 0, half, k), bottom = matrix_part(a, half, 0, rest, k);
    struct matrix left = matrix_part(b, 0, 0, k, half), right = matrix_part(b, 0, half, k, rest);
    update_triangle(job, triangle, alpha, top, left, beta, matrix_part(c, 0, 0, half, half));
    update_triangle(job, triangle, alpha, bottom, right, beta, matrix_part(c, half, half, rest, rest));
    if (triangle == LOWER)
        multiply(job, c.type, alpha, bottom, left, beta, matrix_part(c, half, 0, rest, half));
    else
        multiply(job, c.type, alpha, top, right, beta, matrix_part(c, 0, half, half, rest));
}

static void update_rank(struct job *job, const struct cublas_call *call, bool adds_mirror_image)
{
    number alpha = job_scalar(job, &call->alpha), beta = job_scalar(job, &call->beta);
    int64_t k = alpha == 0 ? 0 : call->k;
    if (!k && beta == 1)
        return;
    int turn = call->conjugates ? CONJUGATE_TRANSPOSED : TRANSPOSED, operation = call->trans ? turn : AS_IS;
    struct matrix a = job_operated(job, &call->A, operation, call->n, k);
    struct matrix b = call->B.name ? job_operated(job, &call->B, operation, call->n, k) : a;
    struct matrix c = job_triangle(job, &call->C, call->n, call->uplo, false, access_by(beta));
    update_triangle(job, call->uplo, alpha, a, matrix_operated(b, turn), beta, c);
    if (adds_mirror_image)
        update_triangle(job, call->uplo, call->conjugates ? conj(alpha) : alpha, b, matrix_operated(a, turn), 1, c);
    for (int64_t i = 0; call->conjugates && i < call->n; i++)
        matrix_set(&c, i, i, creal(matrix_get(&c, i, i)));
}

static void syrk(struct job *job, const void *call)
{
    update_rank(job, call, false);
}

static void syr2k(struct job *job, const void *call)
{
    update_rank(job, call, true);
}

static cublasStatus_t submit_rank_update(struct cublas_call *call, cublas_body *body)
{
    int64_t rows = call->trans ? call->k : call->n;
    VALID(is_triangle(call->uplo) && is_operation(call->trans) && call->n >= 0 && call->k >= 0);
    VALID(holds_rows(&call->A, rows) && (!call->B.name || holds_rows(&call->B, rows)) && holds_rows(&call->C, call->n));
    SUPPORTED(call->C.type == call->A.type ? call->C.type == type_for_arithmetic(call->C.type)
                                           : call->A.type == CUDA_C_8I && call->C.type == CUDA_C_32F);
    return call->n ? cublas_submit_blas(call, body, 0) : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublas_syrk(struct cublas_call *call)
{
    return submit_rank_update(call, syrk);
}

cublasStatus_t cublas_syr2k(struct cublas_call *call)
{
    return submit_rank_update(call, syr2k);
}

static void geam(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    number alpha = job_scalar(job, &call->alpha), beta = job_scalar(job, &call->beta);
    struct matrix a = job_operated(job, &call->A, call->trans, call->m, alpha == 0 ? 0 : call->n);
    struct matrix b = job_operated(job, &call->B, call->transb, call->m, beta == 0 ? 0 : call->n);
    matrix_add(job_matrix(job, &call->C, call->m, call->n, WRITES), alpha, a, beta, b);
}

/* A term may be the result, if its elements stay in place. */
static bool is_term(const struct cublas_call *call, const struct operand *term, cublasOperation_t operation)
{
    return is_operation(operation) && holds_rows(term, operation ? call->n : call->m) &&
           (term->address != call->C.address || (!operation && term->leading == call->C.leading));
}

cublasStatus_t cublas_geam(struct cublas_call *call)
{
    VALID(call->m >= 0 && call->n >= 0 && holds_rows(&call->C, call->m));
    VALID(is_term(call, &call->A, call->trans) && is_term(call, &call->B, call->transb));
    return call->m && call->n ? cublas_submit(call, geam, 0) : CUBLAS_STATUS_SUCCESS;
}

static void dgmm(struct job *job, const void *data)
{
    const struct cublas_call *call = data;
    struct matrix a = job_matrix(job, &call->A, call->m, call->n, READS),
                  x = job_vector(job, &call->x, order_of_a(call), READS);
    struct matrix c = job_matrix(job, &call->C, call->m, call->n, WRITES);
    for (int64_t column = 0; column < call->n; column++)
        for (int64_t row = 0; row < call->m; row++) {
            number factor = matrix_get(&x, call->side == CUBLAS_SIDE_LEFT ? row : column, 0);
            matrix_set(&c, row, column, times(c.type, factor, matrix_get(&a, row, column)));
        }
}

cublasStatus_t cublas_dgmm(struct cublas_call *call)
{
    VALID(call->side <= CUBLAS_SIDE_RIGHT && call->m >= 0 && call->n >= 0);
    VALID(holds_rows(&call->A, call->m) && holds_rows(&call->C, call->m));
    return call->m && call->n ? cublas_submit(call, dgmm, 0) : CUBLAS_STATUS_SUCCESS;
}
