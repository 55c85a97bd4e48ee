/* A sparse matrix with dense ones. X is the dense input, and Y the dense output or second input. */
#include "libraries/cusparse/call.h"

/* A copy whose rows' elements are adjacent, as the inner loops want them. */
static struct matrix by_rows(struct job *job, cudaDataType type, struct matrix matrix)
{
    return matrix_operated(matrix_as(job, type, matrix.columns == 1 ? matrix : matrix_operated(matrix, TRANSPOSED)),
                           matrix.columns != 1);
}

static struct matrix new_by_rows(struct job *job, cudaDataType type, int64_t rows, int64_t columns)
{
    return matrix_operated(matrix_new(job, type, columns, rows), TRANSPOSED);
}

/* Adds a multiple of one matrix's row to another's. */
ALWAYS_INLINE void add_row(cudaDataType type, const struct matrix *to, int64_t to_row, number factor,
                           const struct matrix *from, int64_t from_row)
{
    for (int64_t i = 0, at = to_row * to->step; i < to->columns; i++, at++)
        store(type, to->data, at,
              load(type, to->data, at) + times(type, factor, load(type, from->data, from_row * from->step + i)));
}

ALWAYS_INLINE void accumulate(cudaDataType type, struct matrix sums, struct entries a, struct matrix x)
{
    for (int64_t at = 0; at < a.count; at++)
        add_row(type, &sums, a.row_of[at], load(type, a.values.data, at), &x, a.column_of[at]);
}

void multiply_sparse(struct job *job, const void *data)
{
    const struct cusparse_call *call = data;
    cudaDataType type = type_for_arithmetic(call->compute);
    number alpha = job_scalar(job, &call->alpha), beta = job_scalar(job, &call->beta);
    struct entries a = job_entries(job, &call->A, call->opA, READS);
    a.values = matrix_as(job, type, a.values);
    struct matrix x = by_rows(job, type, matrix_operated(job_dense(job, &call->X, READS), call->opB));
    struct matrix y = job_dense(job, &call->Y, beta == 0 ? WRITES : UPDATES),
                  sums = new_by_rows(job, type, y.rows, y.columns);
    SPECIALIZE(accumulate, type, sums, a, x);
    matrix_add(y, alpha, sums, beta, y);
}

#define ROWS(matrix, operation) ((operation) ? (matrix).columns : (matrix).rows)
#define COLUMNS(matrix, operation) ((operation) ? (matrix).rows : (matrix).columns)

static bool fits_batch(int members, int of_output)
{
    return members == 1 || members == of_output;
}

/* For op(A) op(X) with the shape of Y, which both the product and the triangular system have. */
static cusparseStatus_t take_all(struct cusparse_call *call, unsigned formats)
{
    TRY(take_sparse(&call->A, call->matA, formats));
    TRY(take_dense(&call->X, call->matB));
    TRY(take_dense(&call->Y, call->matC));
    VALID(ROWS(call->A, call->opA) == call->Y.rows && COLUMNS(call->A, call->opA) == ROWS(call->X, call->opB) &&
          COLUMNS(call->X, call->opB) == call->Y.columns);
    VALID(call->A.members == call->Y.members && call->X.members == call->Y.members);
    VALID(call->opA != CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE || type_is_complex(call->compute));
    SUPPORTED(sparse_has_types(call->A.values.type, call->X.values.type, call->Y.values.type, call->compute));
    call->X.values.name = "dense input";
    call->Y.values.name = "dense output";
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparse_spmm(struct cusparse_call *call)
{
    TRY(take_all(call, CSR | CSC | COO | BSR | call->other_formats));
    unsigned format = 1 << call->A.format;
    bool is_spmm = call->other_formats == BLOCKED_ELL;
    SUPPORTED(!(format & (BSR | BLOCKED_ELL)) || call->opA == CUSPARSE_OPERATION_NON_TRANSPOSE);
    SUPPORTED(format != BLOCKED_ELL || !type_is_complex(call->compute));
    SUPPORTED(format != BSR || !is_spmm || call->A.block_order == CUSPARSE_ORDER_ROW);
    return cusparse_submit(call, multiply_sparse, call->Y.members);
}

/* Entries beyond the triangle are ignored. */
ALWAYS_INLINE void substitute(cudaDataType type, struct matrix x, struct entries a, struct grouping rows, bool is_lower,
                              bool is_unit, struct matrix new_diagonal)
{
    for (int64_t turn = 0; turn < a.rows; turn++) {
        int64_t row = is_lower ? turn : a.rows - 1 - turn;
        number diagonal = 0;
        for (int64_t i = rows.starts[row]; i < rows.starts[row + 1]; i++) {
            int64_t column = a.column_of[rows.places[i]];
            number value = load(type, a.values.data, rows.places[i]);
            if (column == row)
                diagonal += value;
            else if ((column < row) == is_lower)
                add_row(type, &x, row, -value, &x, column);
        }
        if (new_diagonal.rows)
            diagonal = matrix_get(&new_diagonal, row, 0);
        for (int64_t i = 0, at = row * x.step; !is_unit && i < x.columns; i++, at++)
            store(type, x.data, at, divided(type, load(type, x.data, at), diagonal));
    }
}

void solve_sparse(struct job *job, const void *data)
{
    const struct cusparse_call *call = data;
    struct entries a = job_entries(job, &call->A, call->opA, READS);
    struct matrix diagonal = job_vector(job, &call->new_diagonal, call->new_diagonal.address ? a.rows : 0, READS);
    diagonal.is_conjugated = a.values.is_conjugated;
    a.values = matrix_as(job, call->compute, a.values);
    note_zero_pivot(job, call, a);
    struct matrix b = matrix_operated(job_dense(job, &call->X, READS), call->opB),
                  x = new_by_rows(job, call->compute, b.rows, b.columns);
    matrix_add(x, job_scalar(job, &call->alpha), b, 0, b);
    SPECIALIZE(substitute, call->compute, x, a, group_by(job, a.row_of, a.count, a.rows, NULL),
               (call->A.fill == CUSPARSE_FILL_MODE_LOWER) == !call->opA, call->A.diagonal, diagonal);
    matrix_copy(job_dense(job, &call->Y, WRITES), x);
}

cusparseStatus_t cusparse_spsm(struct cusparse_call *call)
{
    struct cusparseSpGEMMDescr *analysis = call->analysis;
    TRY(take_all(call, CSR | CSC | COO | call->other_formats));
    VALID(is_analysis(analysis) && call->A.rows == call->A.columns);
    SUPPORTED(call->A.values.type == call->compute);
    int64_t size = (int64_t)type_size(call->compute), counts[] = {call->A.count, call->A.rows};
    struct replacement *replacements = analysis->replacements;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        void *address = call->buffer.address ? (char *)call->buffer.address + call->room : NULL;
        if (call->only_checks)
            replacements[i] =
                (struct replacement){{address, "externalBuffer", call->compute, .leading = 1}, counts[i], false};
        call->room += counts[i] * size;
    }
    analysis->is_done |= call->only_checks;
    REQUIRE(analysis->is_done || call->size.name, CUSPARSE_STATUS_NOT_INITIALIZED);
    if (replacements[CUSPARSE_SPSV_UPDATE_GENERAL].is_used)
        call->A.values = replacements[CUSPARSE_SPSV_UPDATE_GENERAL].values;
    if (replacements[CUSPARSE_SPSV_UPDATE_DIAGONAL].is_used)
        call->new_diagonal = replacements[CUSPARSE_SPSV_UPDATE_DIAGONAL].values;
    return cusparse_submit(call, solve_sparse, 1);
}

static void replace(struct job *job, const void *data)
{
    const struct cusparse_call *call = data;
    struct matrix from = job_vector(job, &call->X.values, call->n, READS);
    matrix_copy(job_vector(job, &call->Y.values, call->n, WRITES), from);
}

cusparseStatus_t cusparse_update(struct cusparse_call *call)
{
    struct cusparseSpGEMMDescr *analysis = call->analysis;
    VALID(is_analysis(analysis) && call->X.values.address && call->part <= CUSPARSE_SPSV_UPDATE_DIAGONAL);
    REQUIRE(analysis->is_done, CUSPARSE_STATUS_NOT_INITIALIZED);
    struct replacement *replacement = &analysis->replacements[call->part];
    analysis->replacements[CUSPARSE_SPSV_UPDATE_DIAGONAL].is_used = false;
    replacement->is_used = true;
    call->n = replacement->count;
    call->Y.values = replacement->values;
    call->X.values.type = replacement->values.type;
    call->X.values.leading = 1;
    return cusparse_submit(call, replace, 1);
}

ALWAYS_INLINE void sample(cudaDataType type, struct matrix sums, struct entries c, struct matrix left,
                          struct matrix right)
{
    for (int64_t at = 0; at < c.count; at++) {
        number sum = 0;
        for (int64_t i = 0; i < left.columns; i++)
            sum += times(type, load(type, left.data, c.row_of[at] * left.step + i),
                         load(type, right.data, c.column_of[at] * right.step + i));
        store(type, sums.data, at, sum);
    }
}

static void sddmm(struct job *job, const void *data)
{
    const struct cusparse_call *call = data;
    cudaDataType type = call->compute;
    number alpha = job_scalar(job, &call->alpha), beta = job_scalar(job, &call->beta);
    struct matrix left = by_rows(job, type, matrix_operated(job_dense(job, &call->X, READS), call->opA));
    struct matrix right =
        by_rows(job, type, matrix_operated(matrix_operated(job_dense(job, &call->Y, READS), call->opB), TRANSPOSED));
    struct entries c = job_entries(job, &call->A, AS_IS, beta == 0 ? WRITES : UPDATES);
    struct matrix sums = matrix_new(job, type, c.count, 1);
    SPECIALIZE(sample, type, sums, c, left, right);
    matrix_add(c.values, alpha, sums, beta, c.values);
}

cusparseStatus_t cusparse_sddmm(struct cusparse_call *call)
{
    TRY(take_dense(&call->X, call->matA));
    TRY(take_dense(&call->Y, call->matB));
    TRY(take_sparse(&call->A, call->matC, CSR | BSR));
    VALID(ROWS(call->X, call->opA) == call->A.rows && COLUMNS(call->X, call->opA) == ROWS(call->Y, call->opB) &&
          COLUMNS(call->Y, call->opB) == call->A.columns);
    VALID(fits_batch(call->X.members, call->A.members) && fits_batch(call->Y.members, call->A.members));
    SUPPORTED(call->compute != CUDA_R_32I &&
              sparse_has_types(call->X.values.type, call->Y.values.type, call->A.values.type, call->compute));
    return cusparse_submit(call, sddmm, call->A.members);
}
