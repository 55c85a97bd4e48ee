// cuSPARSE's formats with blocks and slices, and its older solvers.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcusparse
#include "sparse_blocks.h"

static cusparseSpMatDescr_t bsr(cusparseOrder_t order)
{
    cusparseSpMatDescr_t matrix;
    MUST(cusparseCreateBsr(&matrix, ROWS, ROWS, BLOCKS, 2, 2, offsets, columns, values, INDEX, INDEX, 0, type, order));
    return matrix;
}

static cusparseSpMatDescr_t blocked_ell(bool is_padded)
{
    cusparseSpMatDescr_t matrix;
    EACH (i, 4 * is_padded)
        poke(type, values, 10 + i / 2 * 4 + i % 2, 0);
    MUST(cusparseCreateBlockedEll(&matrix, N, N, 2, 4, is_padded ? UPLOAD(int, 0, 2, 1, -1, 1, 2) : columns, values, INDEX, 0, type));
    return matrix;
}

static cusparseSpMatDescr_t sliced_ell(void)
{
    cusparseSpMatDescr_t matrix;
    int *places = UPLOAD(int, 0, 0, 2, 1, 4, 1, -1, 3, 4, 2, -1, -1, -1, 5, -1, -1);
    MUST(cusparseCreateSlicedEll(&matrix, N, N, 10, 16, 4, UPLOAD(int, 0, 8, 16), places, values, INDEX, INDEX, 0, type));
    return matrix;
}

static cusparseDnVecDescr_t vector(void *elements)
{
    cusparseDnVecDescr_t result;
    MUST(cusparseCreateDnVec(&result, N, elements, type));
    return result;
}

static cusparseDnMatDescr_t block(void *elements, cusparseOrder_t order)
{
    cusparseDnMatDescr_t result;
    MUST(cusparseCreateDnMat(&result, N, N, 8, elements, type, order));
    return result;
}

/* A refusal shows as its status. */
static void multiply(cusparseSpMatDescr_t matrix, int operation, int order)
{
    int status = order ? cusparseSpMM(sparse, operation, 0, ALPHA, matrix, block(x, order), BETA, block(y, order), type, 0, buffer)
                       : cusparseSpMV(sparse, operation, ALPHA, matrix, vector(x), BETA, vector(y), type, 0, buffer);
    if (status)
        printf(" [%d]", status);
    note(type, y, SIZE);
}

static void products(void)
{
    MODES("SpMV on BSR", 2, multiply(bsr(1 + mode), 0, 0));
    MODES("SpMM on BSR", 2, multiply(bsr(1 + mode), 0, CUSPARSE_ORDER_COL));
    MODES("SpMM on BSR by rows", 1, multiply(bsr(CUSPARSE_ORDER_ROW), 0, CUSPARSE_ORDER_ROW));
    MODES("SpMV on BSR, transposed", 1, multiply(bsr(CUSPARSE_ORDER_ROW), 1, 0));
    MODES("SpMM on BSR, transposed", 1, multiply(bsr(CUSPARSE_ORDER_ROW), 1, CUSPARSE_ORDER_COL));
    MODES("SpMV on sliced ELL", 1, multiply(sliced_ell(), 0, 0));
    MODES("SpMV on sliced ELL, transposed", 1, multiply(sliced_ell(), 1, 0));
    MODES("SpMM on sliced ELL", 1, multiply(sliced_ell(), 0, CUSPARSE_ORDER_COL));
    MODES("SpMV on blocked ELL", 1, multiply(blocked_ell(false), 0, 0));
    MODES("SpMM on blocked ELL", 2, multiply(blocked_ell(false), 0, 1 + mode));
    MODES("SpMM on blocked ELL, padded", 1, multiply(blocked_ell(true), 0, CUSPARSE_ORDER_COL));
    MODES("SpMM on blocked ELL, transposed", 1, multiply(blocked_ell(false), 1, CUSPARSE_ORDER_COL));
    MODES("bsrmv", 2, CALL(bsrmv, mode, 0, ROWS, ROWS, BLOCKS, ALPHA, CSR, 2, x, BETA, y); note(type, y, SIZE));
    MODES("bsrmm", 4, CALL(bsrmm, mode % 2, 0, mode / 2, ROWS, 3, ROWS, BLOCKS, ALPHA, CSR, 2, x, 7, BETA, y, 8); note(type, y, SIZE));
    SHOW(BY_LETTER(bsrmv, 0, 1, ROWS, ROWS, BLOCKS, ALPHA, CSR, 2, x, BETA, y));
    SHOW(BY_LETTER(bsrmm, 0, 1, 0, ROWS, 3, ROWS, BLOCKS, ALPHA, CSR, 2, x, 7, BETA, y, 8));
    SHOW(BY_LETTER(bsrmm, 0, 0, 2, ROWS, 3, ROWS, BLOCKS, ALPHA, CSR, 2, x, 7, BETA, y, 8));
    SHOW(BY_LETTER(bsrmv, 0, 0, ROWS, ROWS, BLOCKS, ALPHA, CSR, 0, x, BETA, y));
}

static void conversions(void)
{
    int *starts = numbers(CUDA_R_32I, SIZE), *places = numbers(CUDA_R_32I, SIZE);
    MODES("bsr2csr", 2, CALL(bsr2csr, mode, ROWS, ROWS, CSR, 2, description, y, starts, places); note(type, y, 24); note(CUDA_R_32I, starts, N + 1);
          note(CUDA_R_32I, places, 24));
    MODES("csr2bsr", 2, MUST(cusparseXcsr2bsrNnz(sparse, mode, ROWS, ROWS, description, offsets, columns, 2, description, starts, &size));
          CALL(csr2bsr, mode, ROWS, ROWS, CSR, 2, description, y, starts, places); note(type, y, SIZE); note(CUDA_R_32I, starts, 3); note(CUDA_R_32I, places, size));
}

static void solve_blocks(int mode, bool is_vector)
{
    int direction = mode % 2, operation = mode % 3, turns = mode / 3 % 2;
    bsrsv2Info_t one;
    bsrsm2Info_t many;
    MUST(cusparseSetMatFillMode(description, mode / 2 % 2));
    MUST(cusparseSetMatDiagType(description, mode / 4 % 2));
    if (is_vector) {
        MUST(cusparseCreateBsrsv2Info(&one));
        CALL(bsrsv2_bufferSize, direction, operation, ROWS, BLOCKS, CSR, 2, one, &size);
        CALL(bsrsv2_analysis, direction, operation, ROWS, BLOCKS, CSR, 2, one, 0, buffer);
        CALL(bsrsv2_solve, direction, operation, ROWS, BLOCKS, ALPHA, CSR, 2, one, x, y, 0, buffer);
    } else {
        MUST(cusparseCreateBsrsm2Info(&many));
        CALL(bsrsm2_bufferSize, direction, operation, turns, ROWS, 3, BLOCKS, CSR, 2, many, &size);
        CALL(bsrsm2_analysis, direction, operation, turns, ROWS, 3, BLOCKS, CSR, 2, many, 0, buffer);
        CALL(bsrsm2_solve, direction, operation, turns, ROWS, 3, BLOCKS, ALPHA, CSR, 2, many, x, 7, y, 8, 0, buffer);
    }
    total += is_vector ? cusparseXbsrsv2_zeroPivot(sparse, one, &position) : cusparseXbsrsm2_zeroPivot(sparse, many, &position);
    total += 100 * position;
}

static void triangles(void)
{
    MODES("bsrsv2", 8, solve_blocks(mode, true); note(type, y, SIZE));
    MODES("a zero pivot in a block", 2, poke(type, values, 15, 0); solve_blocks(0, mode));
}

static void factor_incompletely(bool is_cholesky, bool is_boosted, double last)
{
    csrilu02Info_t lu;
    csric02Info_t cholesky;
    int *starts = UPLOAD(int, 0, 3, 6, 8, 12), *places = UPLOAD(int, 0, 1, 3, 0, 1, 3, 2, 3, 0, 1, 2, 3);
    EACH (i, 4)
        poke(type, values, (int[]){0, 4, 6, 11}[i], i == 2 ? last : 16);
    MUST(cusparseCreateCsrilu02Info(&lu));
    MUST(cusparseCreateCsric02Info(&cholesky));
    if (is_cholesky) {
        CALL(csric02_bufferSize, 4, 12, description, values, starts, places, cholesky, &size);
        CALL(csric02_analysis, 4, 12, description, values, starts, places, cholesky, 0, buffer);
        CALL(csric02, 4, 12, description, values, starts, places, cholesky, 0, buffer);
    } else {
        CALL(csrilu02_numericBoost, lu, is_boosted, &(double){0.5}, SCALAR(type, 4));
        CALL(csrilu02_bufferSize, 4, 12, description, values, starts, places, lu, &size);
        CALL(csrilu02_analysis, 4, 12, description, values, starts, places, lu, 0, buffer);
        CALL(csrilu02, 4, 12, description, values, starts, places, lu, 0, buffer);
    }
    total += is_cholesky ? cusparseXcsric02_zeroPivot(sparse, cholesky, &position) : cusparseXcsrilu02_zeroPivot(sparse, lu, &position);
    total += 100 * position;
}

static void incomplete(void)
{
    MODES("csrilu02", 1, factor_incompletely(false, false, 16); note(type, values, 12));
    MODES("csric02", 1, factor_incompletely(true, false, 16); note(type, values, 12));
    MODES("csrilu02 with a boost", 1, factor_incompletely(false, true, 0.25); note(type, values, 12));
    MODES("csrilu02 with a zero pivot", 1, factor_incompletely(false, false, 0));
    MODES("csric02 with a zero pivot", 1, factor_incompletely(true, false, 0));
    MODES("csric02 with a negative pivot", 1, factor_incompletely(true, false, -1));
}

/* The entries that lie outside the matrices are 0, as the documentation asks. */
static void *diagonal(int offset, int members, int along, int across)
{
    void *band = numbers(type, SIZE);
    EACH (i, members * N) {
        int row = i % N, place = row * along + i / N * across;
        if (!offset || row + offset < 0 || row + offset >= N)
            poke(type, band, place, offset ? 0 : 9 + i % 4);
    }
    return band;
}

static void bands(void)
{
    void *d[5];
#define BAND(label, modes, members, along, across, ...) \
    MODES(label, modes, EACH (i, 5) d[i] = diagonal(i - 2, members, along, across); __VA_ARGS__; note(type, x, SIZE))
    BAND("gtsv2", 1, 1, 1, 0, CALL(gtsv2_bufferSizeExt, N, 3, d[1], d[2], d[3], x, 8, &wide_size); CALL(gtsv2, N, 3, d[1], d[2], d[3], x, 8, buffer));
    BAND("gtsv2_nopivot", 1, 1, 1, 0, CALL(gtsv2_nopivot, N, 3, d[1], d[2], d[3], x, 8, buffer));
    BAND("gtsv2StridedBatch", 1, 3, 1, 8, CALL(gtsv2StridedBatch, N, d[1], d[2], d[3], x, 3, 8, buffer));
    BAND("gtsvInterleavedBatch", 3, 3, 3, 1, CALL(gtsvInterleavedBatch, mode, N, d[1], d[2], d[3], x, 3, buffer));
    BAND("gpsvInterleavedBatch", 1, 3, 3, 1, CALL(gpsvInterleavedBatch, 0, N, d[0], d[1], d[2], d[3], d[4], x, 3, buffer));
    SHOW(BY_LETTER(gtsv2, 2, 3, d[1], d[2], d[3], x, 8, buffer));
    SHOW(BY_LETTER(gtsv2, N, 3, d[1], d[2], d[3], x, 5, buffer));
    SHOW(BY_LETTER(gtsv2StridedBatch, N, d[1], d[2], d[3], x, 3, 5, buffer));
}

int main(void)
{
    return RUN_SECTIONS(prepare, products, conversions, triangles, incomplete, bands);
}
