/* The functions that look at a pattern, find an order for it, or put it in one. They all work on the host. */
#include "libraries/cusolver/sparse/call.h"

static void test_symmetry(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    const int32_t *starts = job_array(job, &call->A.majors, call->m, READS);
    const int32_t *ends = job_array(job, &call->ends, call->m, READS);
    int64_t base = call->A.base, room = 0;
    for (int32_t row = 0; row < call->m; row++)
        room = MAXIMUM(room, ends[row] - base);
    const int32_t *columns = job_array(job, &call->A.minors, room, READS);
    struct collection entries = {.job = job};
    for (int32_t row = 0; row < call->m; row++)
        for (int64_t at = starts[row] - base; at < ends[row] - base; at++) {
            if (at < 0 || columns[at] < base || columns[at] - base >= call->m)
                job_fail(job, "found an index outside the matrix in row %d. Check the index base", row);
            collect(&entries, row, (int32_t)(columns[at] - base), 0);
        }
    struct entries a = collected(&entries, call->m, CUDA_R_32F);
    struct graph graph = graph_of(job, a, true);
    int64_t at = 0;
    while (at < a.count && graph_find(&graph, a.column_of[at], a.row_of[at]) != NONE)
        at++;
    job_give(job, &call->results[0], at == a.count);
}

cusolverStatus_t cusolver_sparse_is_symmetric(struct cusolver_sparse_call *call)
{
    VALID(!take_matrix(call));
    return sparse_submit(call, test_symmetry);
}

static void order(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    job_give_indices(job, &call->P, symmetric_order(job, job_pattern(job, &call->A), call->reorder), call->n);
}

cusolverStatus_t cusolver_sparse_order(struct cusolver_sparse_call *call)
{
    TRY(take_matrix(call));
    return sparse_submit(call, order);
}

static void match(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    int32_t *rows = match_rows(job, job_entries(job, &call->A, AS_IS, READS)), count = 0;
    for (int64_t column = 0; column < call->n; column++)
        count += rows[column] != NONE;
    complete_permutation(job, rows, call->n);
    job_give_indices(job, &call->P, rows, call->n);
    job_give(job, &call->results[0], count);
}

cusolverStatus_t cusolver_sparse_match(struct cusolver_sparse_call *call)
{
    TRY(take_matrix(call));
    return sparse_submit(call, match);
}

/* The map moves as the values would. */
static void permute(struct job *job, const void *data)
{
    enum { BUFFER_SIZE = 256 };
    const struct cusolver_sparse_call *call = data;
    if (call->results[0].name) {
        job_give(job, &call->results[0], BUFFER_SIZE);
        return;
    }
    struct cusparseSpMatDescr matrix = call->A;
    matrix.values = call->map;
    struct entries a = job_entries(job, &matrix, AS_IS, UPDATES);
    const int32_t *rows = inverse_permutation(job, job_permutation(job, &call->P, call->m), call->m);
    const int32_t *columns = inverse_permutation(job, job_permutation(job, &call->Q, call->n), call->n);
    for (int64_t at = 0; at < a.count; at++) {
        a.row_of[at] = rows[a.row_of[at]];
        a.column_of[at] = columns[a.column_of[at]];
    }
    a.values = matrix_clone(job, a.values.type, a.values);
    job_give_entries(job, &matrix, a);
}

cusolverStatus_t cusolver_sparse_permute(struct cusolver_sparse_call *call)
{
    TRY(take_matrix(call));
    return sparse_submit(call, permute);
}
