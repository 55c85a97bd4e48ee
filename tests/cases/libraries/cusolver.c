// cuSOLVER's dense routines in their four precisions and with explicit types.
// A vector's sign is arbitrary, so magnitudes stand for eigenvectors and singular vectors.
// build: cc -O1 -I$INC $SRC -o $EXE -lcudart -lm -lcusolver
#include <cusolverDn.h>

#include "dense_systems.h"

enum { K = 2, ROOM = 1 << 20, BYTES = 16 * ROOM };
static cusolverDnHandle_t solver;
static cusolverDnParams_t parameters;
static syevjInfo_t jacobi;
static gesvdjInfo_t singular_jacobi;
static void *work, *host_work;
static int *info, *pivots;

#define PAIR(real, whole, ...) MUST(BY_TYPE(cusolverDnS##real, cusolverDnD##real, cusolverDnC##whole, cusolverDnZ##whole, solver, __VA_ARGS__))
#define CALL(name, ...) PAIR(name, name, __VA_ARGS__)
#define WORK work, ROOM, info
#define BUFFERS work, BYTES, host_work, BYTES, info
#define TURN (type == real_of(type) ? CUBLAS_OP_T : CUBLAS_OP_C)
#define MODES(label, count, ...) LINE(label, 1, EACH (mode, count) { renew(); __VA_ARGS__; note(CUDA_R_32I, info, 1); })

static void prepare(void)
{
    MUST(cusolverDnCreate(&solver));
    MUST(cusolverDnCreateParams(&parameters));
    MUST(cusolverDnCreateSyevjInfo(&jacobi));
    MUST(cusolverDnCreateGesvdjInfo(&singular_jacobi));
    MUST(cudaMalloc(&work, BYTES));
    host_work = malloc(BYTES);
    info = numbers(CUDA_R_32I, 2);
    pivots = numbers(CUDA_R_64I, M);
}

static void magnitudes(const void *device, int rows, int columns)
{
    const void *host = download(device, (size_t)LD * columns * size_of(type));
    EACH (i, rows * columns)
        total += cabs(get(type, host, i / rows * LD + i % rows)) * (1 + i % 7);
}

static void note_triangle(int is_upper)
{
    EACH (column, N)
        note(type, (char *)a + (column * LD + (is_upper ? 0 : column)) * size_of(type), is_upper ? column + 1 : N - column);
}

static void systems(void)
{
    MODES("getrf", 4, poke(type, a, 3, 50); CALL(getrf, mode % 2 ? M : 4, N, a, LD, work, mode / 2 ? NULL : pivots, info); note(type, a, SIZE); note(CUDA_R_32I, pivots, 4));
    MODES("getrs", 3, poke(type, a, 3, 50); CALL(getrf, N, N, a, LD, work, pivots, info); CALL(getrs, mode, N, K, a, LD, pivots, b, LD, info); note(type, b, SIZE));
    MODES("Xgetrs", 1, poke(type, a, 3, 50); MUST(cusolverDnXgetrf(solver, parameters, N, N, type, a, LD, (void *)pivots, type, BUFFERS)); note(CUDA_R_64I, pivots, N);
          MUST(cusolverDnXgetrs(solver, parameters, 0, N, K, type, a, LD, (void *)pivots, type, b, LD, info)); note(type, b, SIZE));
    MODES("potrs", 2, CALL(potrf, mode, N, a, LD, WORK); note(type, a, SIZE); CALL(potrs, mode, N, K, a, LD, b, LD, info); note(type, b, SIZE));
    MODES("Xpotrs", 2, MUST(cusolverDnXpotrf(solver, NULL, mode, N, type, a, LD, type, BUFFERS));
          MUST(cusolverDnXpotrs(solver, NULL, mode, N, K, type, a, LD, type, b, LD, info)); note(type, b, SIZE));
    MODES("potrsBatched", 2, void *left = UPLOAD(void *, a, b), *right = UPLOAD(void *, u, v); CALL(potrfBatched, mode, N, left, LD, info, 2); note(CUDA_R_32I, info, 2);
          CALL(potrsBatched, mode, N, 1, left, LD, right, LD, info, 2); note(type, u, N); note(type, v, N));
    MODES("potri", 2, CALL(potri, mode, N, a, LD, WORK); note_triangle(mode); total *= 10);
    MODES("lauum", 2, CALL(lauum, mode, N, a, LD, WORK); note_triangle(mode));
    MODES("Xtrtri", 4, MUST(cusolverDnXtrtri(solver, mode % 2, mode / 2, N, type, a, LD, BUFFERS)); note_triangle(mode % 2));
    MODES("sytrf", 2, CALL(sytrf, mode, N, a, LD, pivots, WORK); note_triangle(mode); note(CUDA_R_32I, pivots, N));
    PRECISIONS renew(), renew(); /* The inputs of a probe that is gone, on which the later ones depend. */
    MODES("Xsytrs", 2, MUST(cusolverDnXsytrs(solver, mode, N, K, type, a, LD, UPLOAD(int64_t, 1, 2, 3, 4, 5), type, b, LD, BUFFERS)); note(type, b, SIZE));
    MODES("laswp", 1, CALL(laswp, N, a, LD, 2, 3, UPLOAD(int, 1, 5, 7), 1); note(type, a, SIZE));
    MODES("gesv", 1, int turns; MUST(BY_TYPE(cusolverDnSSgesv, cusolverDnDSgesv, cusolverDnCCgesv, cusolverDnZZgesv, solver, N, K, a, LD, pivots, b, LD, u, LD, work, BYTES, &turns, info)); note(type, u, SIZE));
    MODES("gels", 1, int turns; MUST(BY_TYPE(cusolverDnSSgels, cusolverDnDDgels, cusolverDnCCgels, cusolverDnZZgels, solver, M, N, 1, a, LD, b, LD, u, LD, work, BYTES, &turns, info)); note(type, u, N));
}

static void reflections(void)
{
    MODES("geqrf", 2, mode ? (void)({ MUST(cusolverDnXgeqrf(solver, parameters, 4, N, type, a, LD, type, tau, type, BUFFERS)); }) : (void)({ CALL(geqrf, M, N, a, LD, tau, WORK); });
          note(type, a, SIZE); note(type, tau, N));
    MODES("orgqr", 1, CALL(geqrf, M, 3, a, LD, tau, WORK); PAIR(orgqr, ungqr, M, N, 3, a, LD, tau, WORK); note(type, a, SIZE));
    MODES("ormqr", 4, CALL(geqrf, M, N, a, LD, tau, WORK); PAIR(ormqr, unmqr, mode % 2, mode / 2 ? TURN : 0, mode % 2 ? K : M, mode % 2 ? M : K, N, a, LD, tau, b, LD, WORK); note(type, b, SIZE));
    MODES("sytrd", 2, PAIR(sytrd, hetrd, mode, N, a, LD, w, v, tau, WORK); note(real_of(type), w, N);
          PAIR(ormtr, unmtr, 0, mode, TURN, N, K, a, LD, tau, b, LD, WORK); magnitudes(b, N, K); PAIR(orgtr, ungtr, mode, N, a, LD, tau, WORK); magnitudes(a, N, N));
    MODES("gebrd", 2, CALL(gebrd, M, N, a, LD, w, v, tau, u, WORK); note(real_of(type), w, N);
          PAIR(orgbr, ungbr, mode, mode ? N : M, N, mode ? M : N, a, LD, mode ? u : tau, WORK); magnitudes(a, N, N));
}

#define VALUES(count) note(real_of(type), w, count)

static void spectra(void)
{
    int found;
    int64_t wide_found;
    MODES("syevd", 4, PAIR(syevd, heevd, mode / 2, mode % 2, N, a, LD, w, WORK); VALUES(N); magnitudes(a, N, mode / 2 * N));
    MODES("syevj", 2, PAIR(syevj, heevj, 1, mode, N, a, LD, w, WORK, jacobi); VALUES(N); magnitudes(a, N, N));
    MODES("syevjBatched", 1, PAIR(syevjBatched, heevjBatched, 1, 0, N, a, LD, w, WORK, jacobi, 2); VALUES(2 * N); magnitudes(a, N, 2 * N));
    MODES("XsyevBatched", 1, MUST(cusolverDnXsyevBatched(solver, parameters, 1, 0, N, type, a, LD, real_of(type), w, type, BUFFERS, 2)); VALUES(2 * N));
    MODES("syevdx", 3, PAIR(syevdx, heevdx, 1, CUSOLVER_EIG_RANGE_ALL + mode, 0, N, a, LD, 13, 29, 2, 4, &found, w, WORK); VALUES(found); magnitudes(a, N, found));
    MODES("Xsyevdx", 1, MUST(cusolverDnXsyevdx(solver, parameters, 0, CUSOLVER_EIG_RANGE_V, 1, N, type, a, LD, SCALAR(type, 21), SCALAR(type, 99), 0, 0, &wide_found, real_of(type), w, type, BUFFERS));
          VALUES((int)wide_found));
    MODES("sygvd", 3, PAIR(sygvd, hegvd, 1 + mode, 1, 0, N, a, LD, b, LD, w, WORK); VALUES(N); magnitudes(a, N, N));
    MODES("gesvd", 3, CALL(gesvd, "ASO"[mode], "ANS"[mode], M, N, a, LD, w, u, LD, v, LD, work, ROOM, NULL, info); VALUES(N); magnitudes(mode == 2 ? a : u, M, N); magnitudes(v, N, N));
    MODES("gesvdj", 4, int rows = mode / 2 ? 4 : M; CALL(gesvdj, 1, mode % 2, rows, N, a, LD, w, u, LD, v, LD, WORK, singular_jacobi); VALUES(4); magnitudes(u, rows, 4); magnitudes(v, N, 4));
    MODES("gesvdjBatched", 1, CALL(gesvdjBatched, 1, N, N, a, LD, w, u, LD, v, LD, WORK, singular_jacobi, 2); VALUES(2 * N); magnitudes(v, N, 2 * N));
    MODES("Xgesvdp", 1, MUST(cusolverDnXgesvdp(solver, parameters, 1, 1, M, N, type, a, LD, real_of(type), w, type, u, LD, type, v, LD, type, BUFFERS, &(double){0})); VALUES(N); magnitudes(v, N, N));
    MODES("gesvda", 1, CALL(gesvdaStridedBatched, 1, N, M, N, a, LD, N * LD, w, N, u, LD, N * LD, v, LD, N * LD, WORK, NULL, 2); VALUES(2 * N); magnitudes(u, M, 2 * N));
    MODES("Xgeev", 1, cudaDataType whole = real_of(type) == CUDA_R_32F ? CUDA_C_32F : CUDA_C_64F; poke(type, a, 1, 30); poke(type, a, LD, -30);
          MUST(cusolverDnXgeev(solver, parameters, 0, 0, N, type, a, LD, whole, u, type, NULL, 1, type, NULL, 1, type, BUFFERS));
          EACH (i, N) total += cabs(peek(whole, u, i)) + fabs(cimag(peek(whole, u, i))));
}

#define TELL(call)                                              \
    do {                                                        \
        renew();                                                \
        poke(CUDA_R_32I, info, 0, 77);                          \
        printf("%s -> %d", #call, call);                        \
        printf(", info %.0f\n", creal(peek(CUDA_R_32I, info, 0))); \
    } while (0)

static void no_workspace(void)
{
    type = CUDA_R_32F;
    TELL(cusolverDnSpotrf(solver, 0, N, a, LD, work, 0, info));
    TELL(cusolverDnSgeqrf(solver, M, N, a, LD, tau, work, 0, info));
    TELL(cusolverDnSsyevd(solver, 1, 0, N, a, LD, w, work, 0, info));
    TELL(cusolverDnSgesvd(solver, 'A', 'A', M, N, a, LD, w, u, LD, v, LD, work, 0, NULL, info));
}

int main(void)
{
    return RUN_SECTIONS(prepare, systems, reflections, spectra, no_workspace);
}
