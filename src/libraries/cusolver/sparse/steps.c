/* The functions that take a factorization step by step, and keep it in an info handle. */
#include "base/message.h"
#include "libraries/cusolver/sparse/call.h"

enum stage { CREATED, ANALYSED, MEASURED, SET_UP, FACTORED };

struct info {
    /* As the calls that were made leave it. */
    enum stage stage;
    int64_t m, n, count;
    cudaDataType type;
    /* As the work that has run leaves it. */
    struct arena matrix_arena, factors_arena;
    struct entries matrix;
    number shift;
    struct factors factors;
};

static const void *info_kind(const struct cusolver_sparse_call *call)
{
    return &call->method->kinds[works_on_host()];
}

static void finish(void *handle)
{
    struct info *info = handle;
    arena_release(&info->matrix_arena);
    arena_release(&info->factors_arena);
}

cusolverStatus_t cusolver_sparse_create(struct cusolver_sparse_call *call)
{
    TRY(cusolver_create(call->info, info_kind(call), sizeof(struct info)));
    handle_set_finisher(*(void **)call->info, finish);
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_sparse_destroy(struct cusolver_sparse_call *call)
{
    return valid_if(!call->info || handle_destroy(info_kind(call), call->info));
}

/* Checks that the info has come this far, and that the sizes which the call repeats are those of the analysis. */
static cusolverStatus_t require_stage(struct cusolver_sparse_call *call, enum stage stage)
{
    static const char *const names[] = {[ANALYSED] = "Analysis", "BufferInfo", "Setup", "Factor"};
    const struct info *info = call->info;
    VALID(handle_is(info_kind(call), info));
    if (call->A.majors.name)
        TRY(take_matrix(call));
    if (info->stage < stage) {
        message("%s was called before the step that it builds on. Call the matching %s first.", library_function,
                names[stage]);
        return CUSOLVER_STATUS_INVALID_VALUE;
    }
    VALID((call->m == NO_SIDE || call->m == info->m) && (call->n == NO_SIDE || call->n == info->n) &&
          (!call->A.count || call->A.count == info->count) && (!call->buffer.name || call->buffer.address));
    VALID(call->A.values.name || !call->b.name || call->b.type == info->type);
    call->m = info->m;
    call->n = info->n;
    return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t advance(struct cusolver_sparse_call *call, sparse_body *body, enum stage stage)
{
    struct info *info = call->info;
    TRY(sparse_submit(call, body));
    info->stage = stage;
    if (call->A.values.name)
        info->type = call->A.values.type;
    return CUSOLVER_STATUS_SUCCESS;
}

/* The factors' pattern is found with their values, so this only checks the indices. */
static void analyse(struct job *job, const void *data)
{
    job_pattern(job, &((const struct cusolver_sparse_call *)data)->A);
}

cusolverStatus_t cusolver_sparse_analyse(struct cusolver_sparse_call *call)
{
    struct info *info = call->info;
    TRY(take_matrix(call));
    VALID(handle_is(info_kind(call), info) && call->m >= call->n);
    TRY(advance(call, analyse, ANALYSED));
    info->m = call->m;
    info->n = call->n;
    info->count = call->A.count;
    return CUSOLVER_STATUS_SUCCESS;
}

static size_t buffer_size(const struct cusolver_sparse_call *call)
{
    return call->m * sizeof(number);
}

/* It is not used, but the tools should see whether it is there. */
static void touch_buffer(struct job *job, const struct cusolver_sparse_call *call)
{
    struct operand buffer = call->buffer;
    buffer.type = CUDA_R_8U;
    if (buffer.name && !job->member)
        job_array(job, &buffer, (int64_t)buffer_size(call), WRITES);
}

cusolverStatus_t cusolver_sparse_measure(struct cusolver_sparse_call *call)
{
    struct info *info = call->info;
    TRY(require_stage(call, ANALYSED));
    VALID(GIVE((size_t *)call->results[0].address, call->A.count * call->members * type_size(call->A.values.type)) &&
          GIVE((size_t *)call->results[1].address, buffer_size(call)));
    info->stage = MAXIMUM(info->stage, MEASURED);
    return CUSOLVER_STATUS_SUCCESS;
}

static void set_up(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    struct info *info = call->info;
    struct entries a = job_entries(job, &call->A, AS_IS, READS);
    a.values = matrix_clone(job, a.values.type, a.values);
    job_bequeath(job, &info->matrix_arena);
    info->matrix = a;
    info->shift = call->shift;
}

cusolverStatus_t cusolver_sparse_set_up(struct cusolver_sparse_call *call)
{
    TRY(require_stage(call, ANALYSED));
    return advance(call, set_up, SET_UP);
}

/* Another stream, or a graph that has not run, may still hold the work that the calls' order promised. */
static void require_done(struct job *job, const struct cusolver_sparse_call *call, int64_t rows, int64_t columns)
{
    if (rows != call->m || columns != call->n)
        job_fail(job, "ran before the step that it builds on. Put both into one stream");
}

static const struct factors *job_factors(struct job *job, const struct cusolver_sparse_call *call)
{
    const struct factors *factors = &((const struct info *)call->info)->factors;
    require_done(job, call, factors->row_count, factors->column_count);
    touch_buffer(job, call);
    return factors;
}

/* QR leaves Q's conjugate transpose times b in b. */
static void solve(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    struct matrix y = give_solution(job, call, job_factors(job, call));
    if (call->method->reflects && call->b.address != call->x.address)
        matrix_copy(job_column(job, call->b, call->m, WRITES), y);
}

cusolverStatus_t cusolver_sparse_solve(struct cusolver_sparse_call *call)
{
    TRY(require_stage(call, FACTORED));
    return sparse_submit(call, solve);
}

static void factor(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    struct info *info = call->info;
    struct entries a = call->method->reflects ? info->matrix : job_entries(job, &call->A, AS_IS, READS);
    double threshold = call->threshold >= 0 && call->threshold <= 1 ? call->threshold : 1;
    require_done(job, call, a.rows, a.columns);
    touch_buffer(job, call);
    info->factors = factorize(job, a, (struct recipe){call->method, info->shift, .threshold = threshold});
    job_bequeath(job, &info->factors_arena);
    if (call->b.address && call->x.address)
        solve(job, call);
}

cusolverStatus_t cusolver_sparse_factor(struct cusolver_sparse_call *call)
{
    bool needs_no_sizes = call->method->is_hermitian && works_on_host();
    TRY(require_stage(call, call->method->reflects ? SET_UP : needs_no_sizes ? ANALYSED : MEASURED));
    return advance(call, factor, FACTORED);
}

static void find_zero_pivot(struct job *job, const void *data)
{
    give_small_pivot(job, data, job_factors(job, data));
}

cusolverStatus_t cusolver_sparse_zero_pivot(struct cusolver_sparse_call *call)
{
    TRY(require_stage(call, FACTORED));
    return sparse_submit(call, find_zero_pivot);
}

static void extract(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    const struct factors *factors = job_factors(job, call);
    for (enum triangle triangle = LOWER; triangle <= UPPER; triangle++) {
        struct entries entries = factor_entries(job, factors, triangle);
        if (call->results[triangle].name)
            job_give(job, &call->results[triangle], (double)entries.count);
        else
            job_give_entries(job, triangle == LOWER ? &call->L : &call->U, entries);
    }
    if (call->P.name) {
        job_give_indices(job, &call->P, factors->rows, call->n);
        job_give_indices(job, &call->Q, factors->columns, call->n);
    }
}

cusolverStatus_t cusolver_sparse_extract(struct cusolver_sparse_call *call)
{
    TRY(require_stage(call, FACTORED));
    if (call->P.name) {
        TRY(take_description(&call->L, call->descriptions.L));
        TRY(take_description(&call->U, call->descriptions.U));
    }
    return sparse_submit(call, extract);
}

static void give_diagonal(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    const struct factors *factors = job_factors(job, call);
    struct matrix diagonal = job_column(job, call->x, call->n, WRITES);
    for (int32_t step = 0; step < call->n; step++)
        matrix_set(&diagonal, step, 0, pivot_size(factors, step));
}

cusolverStatus_t cusolver_sparse_diagonal(struct cusolver_sparse_call *call)
{
    TRY(require_stage(call, FACTORED));
    return sparse_submit(call, give_diagonal);
}

static void solve_member(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    touch_buffer(job, call);
    struct factors factors =
        factorize(job, job_entries(job, &call->A, AS_IS, READS), (struct recipe){.method = &qr_method});
    give_solution(job, call, &factors);
}

cusolverStatus_t cusolver_sparse_batch(struct cusolver_sparse_call *call)
{
    TRY(require_stage(call, MEASURED));
    call->A.values.stride = call->A.count;
    return sparse_submit(call, solve_member);
}
