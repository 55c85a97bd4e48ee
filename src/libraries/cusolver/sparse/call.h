/* The arguments of the families of cusolverSp and cusolverRf, and what they share. */
#pragma once
#include "libraries/cusolver/call.h"
#include "libraries/cusolver/sparse/factors.h"
#include "libraries/cusolver/sparse/orderings.h"

/* A function of a square matrix has only one of the two. */
#define NO_SIDE INT64_MIN

/* See src/api/cusolver/sparse/fields.txt. */
struct cusolver_sparse_call {
    void *handle, *info;
    const struct method *method;
    struct cusparseSpMatDescr A, L, U;
    struct {
        const struct cusparseMatDescr *A, *L, *U;
    } descriptions;
    struct operand b, x, mu, P, Q, map, ends, buffer;
    struct operand results[2]; /* In host memory. */
    int64_t m, n, members, nrhs, ldt, ldxf, maxite;
    enum ordering reorder;
    double tolerance, threshold;
    number shift, corners[2];
};

typedef void sparse_body(struct job *job, const void *call);

/* Whether the current function's arrays are in host memory, as its name says. */
bool works_on_host(void);
/* Checks A's sizes and description, and completes its descriptor. */
cusolverStatus_t take_matrix(struct cusolver_sparse_call *call);
cusolverStatus_t take_description(struct cusparseSpMatDescr *matrix, const struct cusparseMatDescr *description);
/* Runs the body here if the function works on the host, and else puts it into the stream. */
cusolverStatus_t sparse_run(struct cusolver_sparse_call *call, sparse_body *body, cudaStream_t stream, bool waits);
/* The same for cusolverSp, whose calls wait only for a result in host memory. */
cusolverStatus_t sparse_submit(struct cusolver_sparse_call *call, sparse_body *body);

struct matrix job_column(struct job *job, struct operand operand, int64_t count, enum access access);
void job_give_indices(struct job *job, const struct operand *operand, const int32_t *indices, int64_t count);
/* Solves for the call's b and x. Returns what apply_steps() made of b. */
struct matrix give_solution(struct job *job, const struct cusolver_sparse_call *call, const struct factors *factors);
/* Writes the first result. */
void give_small_pivot(struct job *job, const struct cusolver_sparse_call *call, const struct factors *factors);
