/* cuSPARSE's handles and analyses, and the arguments of its families. */
#pragma once
#include "libraries/cusparse/entries.h"

struct cusparseContext {
    cudaStream_t stream;
    cusparsePointerMode_t pointer_mode;
};

/* What SpGEMM, the triangular solvers and the incomplete factorizations keep between their steps. */
struct cusparseSpGEMMDescr {
    bool is_done;
    int64_t products;
    int zero_pivot; /* The row in which the latest work found one, or -1. */
    /* A factorization replaces each pivot that is no larger than the tolerance. Null if it does not. */
    struct operand tolerance, boost;
    /* Values that stand in for a triangular matrix's own, in the buffer that its analysis got. */
    struct replacement {
        struct operand values;
        int64_t count;
        bool is_used;
    } replacements[2];
};

/* See src/api/cusparse/fields.txt. */
struct cusparse_call {
    cusparseHandle_t handle;
    const void *matA, *matB, *matC;
    void *analysis;
    struct {
        const struct cusparseMatDescr *A, *B, *C;
    } descriptions;
    /* The body sees copies of the descriptors. */
    struct cusparseSpMatDescr A, B, C;
    struct cusparseDnMatDescr X, Y;
    struct operand diagonals[5]; /* Of a band, from the lowest to the highest. */
    struct operand tolerance, boost, new_diagonal;
    struct operand alpha, beta, result, products, permutation, buffer, size, second_size, third_size;
    int64_t m, n, block, members, stride;
    int64_t room;           /* The bytes of the buffer that are put to use. */
    unsigned other_formats; /* Those that the function takes, and not all of its family. */
    cusparseDirection_t direction;
    unsigned part;
    cusparseOperation_t opA, opB;
    cudaDataType compute;
    cusparseIndexBase_t base;
    cusparseAction_t copyValues;
    bool only_checks, only_counts, is_vector, is_interleaved, is_enabled, is_cholesky;
};

#define VALID(condition) REQUIRE(condition, CUSPARSE_STATUS_INVALID_VALUE)
#define SUPPORTED(condition) REQUIRE(condition, CUSPARSE_STATUS_NOT_SUPPORTED)

static inline cusparseStatus_t valid_if(bool condition)
{
    return condition ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}

/* Sets of formats. */
enum {
    CSR = 1 << CUSPARSE_FORMAT_CSR,
    CSC = 1 << CUSPARSE_FORMAT_CSC,
    COO = 1 << CUSPARSE_FORMAT_COO,
    BSR = 1 << CUSPARSE_FORMAT_BSR,
    BLOCKED_ELL = 1 << CUSPARSE_FORMAT_BLOCKED_ELL,
    SLICED_ELL = 1 << CUSPARSE_FORMAT_SLICED_ELLPACK,
};

cusparseStatus_t take_sparse(struct cusparseSpMatDescr *copy, const void *descriptor, unsigned formats);
cusparseStatus_t take_dense(struct cusparseDnMatDescr *copy, const void *descriptor);
/* Makes a descriptor out of the arrays that the older functions take one by one. `description` may be NULL. */
cusparseStatus_t take_arrays(struct cusparseSpMatDescr *matrix, cusparseFormat_t format,
                             const struct cusparse_call *call, const struct cusparseMatDescr *description);
/* The same for BSR, whose `m`, `n` and count are in blocks. */
cusparseStatus_t take_blocks(struct cusparseSpMatDescr *matrix, const struct cusparse_call *call,
                             const struct cusparseMatDescr *description);
bool is_analysis(const void *descriptor);
/* Whether inputs, an output and the arithmetic can have these types. */
bool sparse_has_types(cudaDataType first, cudaDataType second, cudaDataType output, cudaDataType compute);

/* Answers the question for a buffer's size, or puts the body into the handle's stream for each member of a batch. */
cusparseStatus_t cusparse_submit(struct cusparse_call *call, void (*body)(struct job *job, const void *call),
                                 int members);

/* Copies a scalar, or checks that there is one, as the pointer mode says. */
cusparseStatus_t take_scalar(const struct cusparse_call *call, struct operand *scalar);

/* The bodies for Y = alpha op(A) op(X) + beta Y, and for op(A) Y = alpha op(X). */
void multiply_sparse(struct job *job, const void *data);
void solve_sparse(struct job *job, const void *data);

/* Notes in the analysis the first row whose diagonal entry is missing or, if the entries have values, is 0. */
void note_zero_pivot(struct job *job, const struct cusparse_call *call, struct entries entries);
/* A body that does so for A's pattern. */
void find_missing_pivot(struct job *job, const void *data);
