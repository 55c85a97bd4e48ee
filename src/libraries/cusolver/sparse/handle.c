#include <string.h>

#include "libraries/cusolver/sparse/call.h"
#include "libraries/services.h"

_Static_assert(sizeof(struct cusolver_sparse_call) <= LARGEST_CALL, "a job holds a copy of the call");

struct cusolverSpContext {
    cudaStream_t stream;
};

static const char handle_kind;

cusolverStatus_t cusolver_require_sparse(const void *sparse)
{
    return handle_is(&handle_kind, sparse) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolver_cusolverSpCreate(cusolverSpHandle_t *handle)
{
    REQUIRE(!cusim_require_context(), CUSOLVER_STATUS_NOT_INITIALIZED);
    return cusolver_create(handle, &handle_kind, sizeof **handle);
}

cusolverStatus_t cusolver_cusolverSpDestroy(cusolverSpHandle_t handle)
{
    return handle_destroy(&handle_kind, handle) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolver_cusolverSpSetStream(cusolverSpHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverSpGetStream(cusolverSpHandle_t handle, cudaStream_t *stream)
{
    return valid_if(GIVE(stream, handle->stream));
}

bool works_on_host(void)
{
    return strstr(library_function, "Host");
}

cusolverStatus_t take_description(struct cusparseSpMatDescr *matrix, const struct cusparseMatDescr *description)
{
    VALID(is_description(description));
    REQUIRE(description->type == CUSPARSE_MATRIX_TYPE_GENERAL, CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
    matrix->format = CUSPARSE_FORMAT_CSR;
    matrix->base = description->base;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t take_matrix(struct cusolver_sparse_call *call)
{
    call->A.rows = call->m = call->m == NO_SIDE ? call->n : call->m;
    call->A.columns = call->n = call->n == NO_SIDE ? call->m : call->n;
    VALID(call->m > 0 && call->n > 0 && call->A.count > 0 && call->members > 0);
    return take_description(&call->A, call->descriptions.A);
}

cusolverStatus_t sparse_run(struct cusolver_sparse_call *call, sparse_body *body, cudaStream_t stream, bool waits)
{
    for (struct operand *result = call->results; result < call->results + COUNT_OF(call->results); result++)
        if (result->name) {
            VALID(cusim_host_can_access(result->address, type_size(result->type), true));
            result->place = ON_HOST;
        }
    if (works_on_host()) {
        struct operand *arrays[] = {&call->A.majors, &call->A.minors, &call->A.values, &call->L.majors, &call->L.minors,
                                    &call->L.values, &call->U.majors, &call->U.minors, &call->U.values, &call->b,
                                    &call->x,        &call->mu,       &call->P,        &call->Q,        &call->map,
                                    &call->ends,     &call->buffer};
        for (size_t i = 0; i < COUNT_OF(arrays); i++)
            arrays[i]->place = ON_HOST;
        CUresult fault = job_run_here(body, call);
        return fault == CUDA_ERROR_OUT_OF_MEMORY ? CUSOLVER_STATUS_ALLOC_FAILED : valid_if(!fault);
    }
    struct submission submission = {
        body, call, sizeof *call, call->members, .cost = 1e4 * (double)call->A.count, .waits = waits};
    if (call->info) {
        handle_keep(call->info);
        submission.release = handle_release;
        submission.owned = call->info;
    }
    return job_submit(stream, submission) ? CUSOLVER_STATUS_EXECUTION_FAILED : CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t sparse_submit(struct cusolver_sparse_call *call, sparse_body *body)
{
    return sparse_run(call, body, ((cusolverSpHandle_t)call->handle)->stream, call->results[0].name);
}

struct matrix job_column(struct job *job, struct operand operand, int64_t count, enum access access)
{
    operand.leading = 1;
    operand.stride = count;
    job_choose_member(job, &operand);
    return job_vector(job, &operand, count, access);
}

void job_give_indices(struct job *job, const struct operand *operand, const int32_t *indices, int64_t count)
{
    memcpy(job_array(job, operand, count, WRITES), indices, count * sizeof *indices);
}

struct matrix give_solution(struct job *job, const struct cusolver_sparse_call *call, const struct factors *factors)
{
    struct matrix y = apply_steps(job, factors, job_column(job, call->b, call->m, READS));
    matrix_copy(job_column(job, call->x, call->n, WRITES), substitute_back(job, factors, y));
    return y;
}

void give_small_pivot(struct job *job, const struct cusolver_sparse_call *call, const struct factors *factors)
{
    int32_t step = first_small_pivot(factors, call->tolerance);
    /* Against its documentation, a GPU's Cholesky counts from 1 if the pivot is not positive. */
    if (step != NONE && factors->method->is_hermitian && call->x.place == ON_DEVICE)
        step += creal(factors->steps[step].diagonal) <= 0;
    job_give(job, &call->results[0], step);
}
