/* Sparse LU, Cholesky and QR factorizations, whose time and memory follow the fill.
 *
 * All three are one left-looking elimination. Each step takes a column, applies to it the earlier steps that reach it,
 * and gives it a pivot among the rows that are left. For LU a step subtracts multiples of its pivot's row, and for QR
 * it is a Householder reflection. Cholesky is LU of the whole Hermitian matrix, with the diagonal for its pivots. */
#pragma once
#include "libraries/cusparse/entries.h"

struct method {
    bool reflects;
    bool is_hermitian; /* Only the lower triangle is read: as on a GPU, that of the reordered matrix. */
    char kinds[2];     /* Of its info handles, on the device and on the host. */
};

extern const struct method lu_method, chol_method, qr_method;

struct recipe {
    const struct method *method;
    number shift;          /* It is taken from the diagonal. */
    int32_t *columns;      /* In the order of elimination, or NULL for their own. */
    double threshold;      /* LU keeps a diagonal entry that is at least this part of the largest. */
    const double *minimum; /* If QR has one, a column that is no longer than this is left out. */
};

struct line {
    int32_t count, *indices;
    void *values;
};

struct step {
    struct line lower; /* By row, without the pivot's 1. */
    struct line upper; /* By step, without the diagonal. */
    number diagonal, tau;
};

struct factors {
    const struct method *method;
    cudaDataType type;
    int32_t row_count, column_count, rank;
    int32_t *rows, *columns; /* Permutations, which begin with those of each step. */
    struct step *steps;
};

/* The matrix has at least as many rows as columns. */
struct factors factorize(struct job *job, struct entries a, struct recipe recipe);

/* The size of an entry on the diagonal of U, R or Cholesky's L. */
double pivot_size(const struct factors *factors, int32_t step);
/* Cholesky's first step whose pivot is not positive, or else the first that is no larger than the tolerance, or -1. */
int32_t first_small_pivot(const struct factors *factors, double tolerance);

/* The two halves of a solution, each in a new vector. The first is b after all steps, with the residual past the rank.
 */
struct matrix apply_steps(struct job *job, const struct factors *factors, struct matrix b);
struct matrix substitute_back(struct job *job, const struct factors *factors, struct matrix y);
/* What the matrix takes to 0, if this step's pivot is the first that is 0. */
struct matrix null_vector(struct job *job, const struct factors *factors, int32_t step);

/* Of a square matrix. Its imaginary part is known only up to whole turns. */
number log_determinant(struct job *job, const struct factors *factors);
/* L without its diagonal, or U. */
struct entries factor_entries(struct job *job, const struct factors *factors, enum triangle triangle);

double vector_norm(struct matrix vector);
