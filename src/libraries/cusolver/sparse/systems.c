/* Systems and least squares in one call. */
#include "libraries/cusolver/sparse/call.h"

static void solve(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    struct entries a = job_entries(job, &call->A, AS_IS, READS);
    int32_t *columns = (call->method->reflects ? column_order : symmetric_order)(job, a, call->reorder);
    struct factors factors = factorize(job, a, (struct recipe){call->method, .columns = columns, .threshold = 1});
    give_solution(job, call, &factors);
    give_small_pivot(job, call, &factors);
}

cusolverStatus_t cusolver_sparse_system(struct cusolver_sparse_call *call)
{
    TRY(take_matrix(call));
    VALID(call->reorder <= BY_DISSECTION);
    return sparse_submit(call, solve);
}

/* The columns that depend on earlier ones get 0. */
static void fit(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    struct entries a = job_entries(job, &call->A, AS_IS, READS);
    struct factors factors = factorize(job, a, (struct recipe){&qr_method, .minimum = &call->tolerance});
    struct matrix y = give_solution(job, call, &factors);
    job_give_indices(job, &call->P, factors.columns, call->n);
    job_give(job, &call->results[0], factors.rank);
    job_give(job, &call->results[1], vector_norm(matrix_part(y, factors.rank, 0, call->m - factors.rank, 1)));
}

cusolverStatus_t cusolver_sparse_least_squares(struct cusolver_sparse_call *call)
{
    TRY(take_matrix(call));
    VALID(call->m >= call->n);
    return sparse_submit(call, fit);
}
