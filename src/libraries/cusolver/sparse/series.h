/* cusolverRf factors a series of matrices that share their pattern and their pivots. Its calls wait for their work. */
#pragma once
#include "libraries/cusolver/sparse/call.h"

struct cusolverRfCommon {
    cusolverRfMatrixFormat_t format;
    cusolverRfUnitDiagonal_t diagonal;
    cusolverRfFactorization_t factorization;
    cusolverRfTriangularSolve_t solution;
    cusolverRfResetValuesFastMode_t fast_mode;
    double zero, boost;
    bool is_analysed;
    int64_t members; /* 0 before the setup. */
    struct arena arena;
    /* One matrix holds L without its unit diagonal, and U. Until it is factored it holds A, permuted. */
    struct graph pattern;
    struct operand values; /* They move to the device if the program asks to see them there. */
    CUdeviceptr published; /* Then they begin here, and the pattern follows them. */
    int32_t *zero_pivots;  /* For each member. */
};

/* Forgets the matrices, and keeps the settings. */
void series_clear(cusolverRfHandle_t series);

static inline cusparseFormat_t series_format(const struct cusolverRfCommon *series)
{
    return series->format == CUSOLVERRF_MATRIX_FORMAT_CSC ? CUSPARSE_FORMAT_CSC : CUSPARSE_FORMAT_CSR;
}

static inline int64_t entry_count(const struct cusolverRfCommon *series)
{
    return series->pattern.starts[series->pattern.order];
}
