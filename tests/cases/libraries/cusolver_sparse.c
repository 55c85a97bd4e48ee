// cusolverSp in each precision, on the host and on the device, and cusolverRf in each format.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcusolver -lcusparse
#include <cusolverRf.h>
#include <cusolverSp_LOWLEVEL_PREVIEW.h>

#include "numerical.h"

enum { N = 6, ROOM = 1 << 22 };
typedef double complex dense[N][N];
static const dense general = {{1, 2, 0, 0, 3 + I, 0}, {4 - I, 1, 0, 5, 0, 0}, {0, 6, 1 + I, 0, 0, 1},
                              {0, 0, 7, 1, 2, 0},     {3, 0, 0, 8 + I, 1, 0}, {0, 1, 0, 0, 2, 9}};
/* Its upper triangle is not that of a Hermitian matrix. */
static const dense definite = {{4, 9}, {1 + I, 9}, {0, 2, 16, 7}, {1, 0, -I, 25}, {0, 0, 3, 1, 36}, {0, 1, 0, 0, 2 - I, 49}};
static const dense spectral = {{4, 1}, {1, 9, 2}, {0, 2, 16, 1}, {0, 0, 1, 25, 3}, {0, 0, 0, 3, 36, 1}, {0, 0, 0, 0, 1, 49}};
static cusolverSpHandle_t solver;
static cusparseMatDescr_t description;
static void *buffer, *b, *x;
static int position, base;
static size_t internal, workspace;
static struct csr {
    int count, *offsets, *columns;
    void *values;
} a;

#define CALL(name, ...) MUST(BY_TYPE(cusolverSpS##name, cusolverSpD##name, cusolverSpC##name, cusolverSpZ##name, solver, __VA_ARGS__))
#define PATTERN a.count, description, a.offsets, a.columns
#define MATRIX a.count, description, a.values, a.offsets, a.columns
/* For the functions that take a scalar of their own type by value. */
#define WITH(value, name, head, ...)                                                                                     \
    MUST(type == CUDA_R_32F   ? cusolverSpS##name(solver, EXPAND head, creal(value), __VA_ARGS__)                        \
         : type == CUDA_R_64F ? cusolverSpD##name(solver, EXPAND head, creal(value), __VA_ARGS__)                        \
         : type == CUDA_C_32F ? cusolverSpC##name(solver, EXPAND head, make_cuComplex(creal(value), cimag(value)), __VA_ARGS__) \
                              : cusolverSpZ##name(solver, EXPAND head, make_cuDoubleComplex(creal(value), cimag(value)), __VA_ARGS__))
#define EXPAND(...) __VA_ARGS__

/* Both the host and the device reach it. */
static void *shared(size_t size)
{
    void *memory;
    MUST(cudaMallocManaged(&memory, size, cudaMemAttachGlobal));
    return memset(memory, 0, size);
}
#define SHARE(element, ...) memcpy(shared(sizeof((element[]){__VA_ARGS__})), (element[]){__VA_ARGS__}, sizeof((element[]){__VA_ARGS__}))

static void prepare(void)
{
    MUST(cusolverSpCreate(&solver));
    MUST(cusparseCreateMatDescr(&description));
    buffer = shared(ROOM);
    type = CUDA_R_64F;
}

static struct csr compress(const dense matrix, int columns, bool transposes)
{
    struct csr result = {0, shared(4 * N + 4), shared(4 * N * N), shared(3 * 16 * N * N)};
    result.offsets[0] = base;
    EACH (row, N) {
        EACH (column, columns) {
            double complex value = transposes ? matrix[column][row] : matrix[row][column];
            if (value) {
                put(type, result.values, result.count, value);
                result.columns[result.count++] = column + base;
            }
        }
        result.offsets[row + 1] = result.count + base;
    }
    return result;
}

static void renew(const dense matrix, int columns)
{
    MUST(cusparseSetMatIndexBase(description, base));
    a = compress(matrix, columns, false);
    b = shared(3 * 16 * N);
    x = shared(3 * 16 * N);
    EACH (i, 3 * N)
        put(type, b, i, 1 + i % 5 + i % 2 * I);
    position = 77;
}

static void show_indices(const char *label, const int *indices, int count)
{
    printf("%s", label);
    EACH (i, count)
        printf(" %d", indices[i]);
}

#define SYSTEM(name)                                                                                               \
    LINE(#name, 2, EACH (reorder, 4) { base = reorder % 2; renew(general, N); CALL(name, N, MATRIX, b, 1e-5, reorder, x, &position); \
                                       note(type, x, N); total += position; })
#define SINGULAR(name)                                                                                         \
    printf(#name " is singular at");                                                                           \
    EACH (i, 4) {                                                                                              \
        renew((dense){{100}, {[1] = 400}, {[2] = 4}, {[3] = i < 3 ? 900 : -900}, {[4] = 9}, {[5] = 25}}, N);   \
        CALL(name, N, MATRIX, b, (double[]){1.9, 2, 4, 2}[i], 0, x, &position);                                \
        printf(" %d", position);                                                                               \
    }                                                                                                          \
    printf("\n")

static void systems(void)
{
    SYSTEM(csrlsvluHost);
    SYSTEM(csrlsvqrHost);
    SYSTEM(csrlsvqr);
    SINGULAR(csrlsvluHost);
    SINGULAR(csrlsvqr);
    SINGULAR(csrlsvcholHost);
    SINGULAR(csrlsvchol);
    int order[N];
    void *norm = shared(8);
    LINE("csrlsqvqrHost", 2, renew(general, 4); CALL(csrlsqvqrHost, N, 4, MATRIX, b, 1e-4, &position, x, order, norm); note(type, x, N);
         note(real_of(type), norm, 1); total += position);
    renew((dense){{1, 2, 0, 1}, {2, 4, 1}, {0, 0, 3, 1}, {1, 2}, {0, 0, 0, 5}, {0, 0, 1}}, 4);
    CALL(csrlsqvqrHost, N, 4, MATRIX, b, 1e-4, &position, x, order, norm);
    show_indices("dependent columns: order", order, 4);
    printf(", rank %d, norm %.3f\n", position, get_real(real_of(type), norm, 0));
}

static void eigenvalues(void)
{
    void *value = shared(16);
    LINE("csreigvsiHost", 2, EACH (turns, 4) { renew(spectral, N); WITH(8, csreigvsiHost, (N, MATRIX), b, turns * turns, 1e-3, value, x); note(type, value, 1); note(type, x, N); });
    LINE("csreigvsi", 2, renew(general, N); WITH(-3 + 2 * I, csreigvsi, (N, MATRIX), b, 3, 1e-3, value, x); note(type, value, 1); note(type, x, N));
    EACH (i, 4) {
        type = i % 2 ? CUDA_C_64F : CUDA_R_64F;
        renew(general, N);
        cuDoubleComplex low = {i / 2 ? 0 : -20, i / 2 ? -1 : 0.5}, high = {20, 20};
        MUST(i % 2 ? cusolverSpZcsreigsHost(solver, N, MATRIX, low, high, &position) : cusolverSpDcsreigsHost(solver, N, MATRIX, low, high, &position));
        printf("eigenvalues in a box: %d\n", position);
    }
}

static void patterns(void)
{
    int rows[N] = {2, 0, 5, 3, 1, 4}, columns[N] = {1, 2, 4, 0, 5, 3}, map[N * N];
    base = 1;
    EACH (i, 2) {
        renew(i ? spectral : general, N);
        MUST(cusolverSpXcsrissymHost(solver, N, a.count, description, a.offsets, a.offsets + 1, a.columns, &position));
        printf("symmetric: %d\n", position);
    }
    renew(general, N);
    EACH (i, a.count)
        map[i] = 100 + i;
    MUST(cusolverSpXcsrperm_bufferSizeHost(solver, N, N, PATTERN, rows, columns, &workspace));
    MUST(cusolverSpXcsrpermHost(solver, N, N, PATTERN, rows, columns, map, buffer));
    show_indices("permuted: offsets", a.offsets, N + 1);
    show_indices(", columns", a.columns, a.count);
    show_indices(", map", map, a.count);
    renew((dense){{0, 1}, {0, 1}, {1, 0, 0, 1}, {[4] = 1}, {1}, {[5] = 1}}, N);
    CALL(csrzfdHost, N, MATRIX, rows, &position);
    show_indices("\nrows for the diagonal:", rows, N);
    printf(", of which %d\n", position);
}

static void lu(double threshold)
{
    csrluInfoHost_t info;
    struct csr l = compress(general, N, false), u = compress(general, N, false);
    int *p = shared(4 * N), *q = shared(4 * N);
    renew(general, N);
    MUST(cusolverSpCreateCsrluInfoHost(&info));
    MUST(cusolverSpXcsrluAnalysisHost(solver, N, PATTERN, info));
    CALL(csrluBufferInfoHost, N, MATRIX, info, &internal, &workspace);
    CALL(csrluFactorHost, N, MATRIX, info, threshold, buffer);
    CALL(csrluZeroPivotHost, info, 3.9, &position);
    CALL(csrluSolveHost, N, b, x, info, buffer);
    MUST(cusolverSpXcsrluNnzHost(solver, &l.count, &u.count, info));
    CALL(csrluExtractHost, p, q, description, l.values, l.offsets, l.columns, description, u.values, u.offsets, u.columns, info, buffer);
    MUST(cusolverSpDestroyCsrluInfoHost(info));
    total += position;
    note(type, x, N);
    EACH (i, 2) {
        struct csr factor = i ? u : l;
        note(type, factor.values, factor.count);
        note(CUDA_R_32I, factor.columns, factor.count);
        note(CUDA_R_32I, factor.offsets, N + 1);
        note(CUDA_R_32I, i ? q : p, N);
    }
}

#define CHOLESKY(place, ...)                                                                                               \
    LINE("csrchol" #place, 2, csrcholInfo##place##_t info; renew(definite, N); MUST(cusolverSpCreateCsrcholInfo##place(&info)); \
         MUST(cusolverSpXcsrcholAnalysis##place(solver, N, PATTERN, info));                                                \
         CALL(csrcholBufferInfo##place, N, MATRIX, info, &internal, &workspace); CALL(csrcholFactor##place, N, MATRIX, info, buffer); \
         CALL(csrcholZeroPivot##place, info, 1, &position); CALL(csrcholSolve##place, N, b, x, info, buffer); note(type, x, N); \
         total += position; __VA_ARGS__; MUST(cusolverSpDestroyCsrcholInfo##place(info)))
#define QR(place)                                                                                                          \
    LINE("csrqr" #place, 2, EACH (at_once, 2) { csrqrInfo##place##_t info; renew(general, 4); MUST(cusolverSpCreateCsrqrInfo##place(&info)); \
         MUST(cusolverSpXcsrqrAnalysis##place(solver, N, 4, PATTERN, info));                                               \
         CALL(csrqrBufferInfo##place, N, 4, MATRIX, info, &internal, &workspace); WITH(0.5 + I, csrqrSetup##place, (N, 4, MATRIX), info); \
         CALL(csrqrFactor##place, N, 4, a.count, at_once ? b : NULL, at_once ? x : NULL, info, buffer);                    \
         CALL(csrqrZeroPivot##place, info, 1e-5, &position); if (!at_once) CALL(csrqrSolve##place, N, 4, b, x, info, buffer); \
         note(type, x, N); total += position + hypot(cabs(get(type, b, 4)), cabs(get(type, b, 5))); MUST(cusolverSpDestroyCsrqrInfo##place(info)); })

static void steps(void)
{
    LINE("csrlu", 1, lu(1));
    base = 1;
    LINE("csrlu with a threshold", 0, lu(0.2));
    CHOLESKY(Host);
    CHOLESKY(, CALL(csrcholDiag, info, x); note(real_of(type), x, N));
    QR(Host);
    QR();
}

static void batched_qr(void)
{
    csrqrInfo_t info;
    LINE("csrqrsvBatched", 2, renew(general, 4); EACH (i, 2 * a.count) put(type, a.values, a.count + i, get(type, a.values, i) + i % 3);
         MUST(cusolverSpCreateCsrqrInfo(&info)); MUST(cusolverSpXcsrqrAnalysisBatched(solver, N, 4, PATTERN, info));
         CALL(csrqrBufferInfoBatched, N, 4, MATRIX, 3, info, &internal, &workspace); CALL(csrqrsvBatched, N, 4, MATRIX, b, x, 3, info, buffer);
         note(type, x, 3 * N));
}

/* With these pivots the diagonal is dominant. The patterns of the factors are whole triangles. */
static int *p, *q;
static struct csr l, u;
static cusolverRfHandle_t series;
#define ARRAYS(matrix) matrix.count, matrix.offsets, matrix.columns, matrix.values

static void begin_series(int format, int diagonal)
{
    dense whole, lower, upper;
    p = SHARE(int, 1, 2, 0, 5, 4, 3);
    q = SHARE(int, 0, 3, 1, 2, 5, 4);
    EACH (i, N)
        EACH (j, N) {
            whole[p[i]][q[j]] = creal(general[i][j]) + 9 * (i == j);
            lower[i][j] = i >= j + (diagonal == CUSOLVERRF_UNIT_DIAGONAL_ASSUMED_L);
            upper[i][j] = j >= i + (diagonal == CUSOLVERRF_UNIT_DIAGONAL_ASSUMED_U);
        }
    renew(whole, N);
    a = compress(whole, N, format);
    l = compress(lower, N, format);
    u = compress(upper, N, format);
    MUST(cusolverRfCreate(&series));
    MUST(cusolverRfSetMatrixFormat(series, format, diagonal));
    MUST(cusolverRfSetResetValuesFastMode(series, CUSOLVERRF_RESET_VALUES_FAST_MODE_ON));
}

static void show_factor(const char *label, struct csr factor, bool is_on_host)
{
    note(CUDA_R_32I, is_on_host ? upload(factor.offsets, 4 * N + 4) : factor.offsets, N + 1);
    note(CUDA_R_32I, is_on_host ? upload(factor.columns, 4 * factor.count) : factor.columns, factor.count);
    note(type, is_on_host ? upload(factor.values, 8 * factor.count) : factor.values, factor.count);
    show(label, 3);
}
#define INTO(matrix) &matrix.count, &matrix.offsets, &matrix.columns, (double **)&matrix.values

static void refactoring(void)
{
    EACH (i, 8) {
        struct csr on_device, on_host;
        begin_series(i / 4, i % 4);
        MUST((i % 2 ? cusolverRfSetupDevice : cusolverRfSetupHost)(N, ARRAYS(a), ARRAYS(l), ARRAYS(u), p, q, series));
        MUST(cusolverRfAnalyze(series));
        MUST(cusolverRfAccessBundledFactorsDevice(series, INTO(on_device)));
        printf("format %d, diagonal %d:", i / 4, i % 4);
        show_factor(" set up", on_device, false);
        ((double *)a.values)[1] += 3;
        MUST(cusolverRfResetValues(N, ARRAYS(a), p, q, series));
        MUST(cusolverRfRefactor(series));
        MUST(cusolverRfSolve(series, p, q, 1, buffer, N, b, N));
        note(type, b, N);
        show(", x", 3);
        show_factor(", on the device", on_device, false);
        MUST(cusolverRfExtractBundledFactorsHost(series, INTO(on_host)));
        show_factor(", bundled", on_host, true);
        MUST(cusolverRfExtractSplitFactorsHost(series, INTO(l), INTO(u)));
        show_factor(", L", l, true);
        show_factor(", U", u, true);
        MUST(cusolverRfDestroy(series));
        printf("\n");
    }
}

static void misuse(void)
{
    csrluInfoHost_t info;
    renew(general, N);
    SHOW(cusolverSpDcsrlsvluHost(NULL, N, MATRIX, b, 0, 0, x, &position));
    SHOW(cusolverSpDcsrlsvluHost(solver, 0, MATRIX, b, 0, 0, x, &position));
    SHOW(cusolverSpDcsrlsvqr(solver, N, 0, description, a.values, a.offsets, a.columns, b, 0, 0, x, &position));
    SHOW(cusolverSpDcsrlsvchol(solver, N, MATRIX, b, 0, 4, x, &position));
    SHOW(cusolverSpDcsrlsqvqrHost(solver, N, N + 1, MATRIX, b, 0, &position, x, buffer, x));
    MUST(cusolverSpCreateCsrluInfoHost(&info));
    SHOW(cusolverSpDcsrluBufferInfoHost(solver, N, MATRIX, info, &internal, &workspace));
    SHOW(cusolverSpXcsrluAnalysisHost(solver, N, PATTERN, info));
    SHOW(cusolverSpDcsrluFactorHost(solver, N, MATRIX, info, 1, buffer));
    SHOW(cusolverSpDcsrluSolveHost(solver, N, b, x, info, buffer));
    MUST(cusparseSetMatType(description, CUSPARSE_MATRIX_TYPE_SYMMETRIC));
    SHOW(cusolverSpDcsrlsvcholHost(solver, N, MATRIX, b, 0, 0, x, &position));
    SHOW(cusolverSpXcsrsymrcmHost(solver, N, PATTERN, buffer));
    begin_series(0, 0);
    SHOW(cusolverRfSetMatrixFormat(series, 2, 0));
    SHOW(cusolverRfSetAlgs(series, CUSOLVERRF_FACTORIZATION_ALG1, CUSOLVERRF_TRIANGULAR_SOLVE_ALG1));
    SHOW(cusolverRfSetNumericProperties(series, -1, 0));
}

int main(void)
{
    return RUN_SECTIONS(prepare, systems, eigenvalues, patterns, steps, batched_qr, refactoring, misuse);
}
