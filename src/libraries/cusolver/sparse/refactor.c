/* cusolverRf's work: a pattern from the first factors, and then for each matrix its values, factors and solutions. */
#include <string.h>

#include "base/message.h"
#include "libraries/cusolver/sparse/series.h"
#include "libraries/services.h"

static double *job_values(struct job *job, const struct cusolverRfCommon *series, enum access access)
{
    return job_column(job, series->values, entry_count(series), access).data;
}

static void reset(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    const struct cusolverRfCommon *series = call->handle;
    struct entries a = job_entries(job, &call->A, AS_IS, READS);
    const int32_t *rows = inverse_permutation(job, job_permutation(job, &call->P, call->n), call->n);
    const int32_t *columns = inverse_permutation(job, job_permutation(job, &call->Q, call->n), call->n);
    double *values = memset(job_values(job, series, WRITES), 0, entry_count(series) * sizeof *values);
    for (int64_t at = 0; at < a.count; at++) {
        int64_t place = graph_find(&series->pattern, rows[a.row_of[at]], columns[a.column_of[at]]);
        double value = creal(matrix_get(&a.values, at, 0));
        if (place != NONE)
            values[place] += value;
        else if (value)
            job_fail(job, "has no place in L or U for A's entry in row %d and column %d. Check P, Q and the format",
                     a.row_of[at], a.column_of[at]);
    }
}

static void reset_member(struct job *job, int64_t member, const void *call)
{
    job->member = member;
    reset(job, call);
}

/* As on a GPU, only the patterns of L and U count. */
static void begin(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    struct cusolverRfCommon *series = call->handle;
    struct entries parts[] = {job_pattern(job, &call->L), job_pattern(job, &call->U)};
    struct collection both = {.job = job};
    for (size_t part = 0; part < COUNT_OF(parts); part++)
        for (int64_t at = 0; at < parts[part].count; at++)
            collect(&both, parts[part].row_of[at], parts[part].column_of[at], 0);
    for (int32_t row = 0; row < call->n; row++)
        collect(&both, row, row, 0);
    series->pattern = graph_of(job, collected(&both, call->n, CUDA_R_32F), true);
    series->values = (struct operand){NEW_ARRAY(&job->arena, double, call->members *entry_count(series)), "Mx",
                                      CUDA_R_64F, .place = ON_HOST};
    series->zero_pivots = none_of(job, call->members);
    job_spread(job, call->members, 100 * (double)call->A.count, reset_member, call);
    job_bequeath(job, &series->arena);
    series->members = call->members;
}

static cusolverStatus_t take_square(struct cusolver_sparse_call *call, struct cusparseSpMatDescr *matrix)
{
    matrix->format = series_format(call->handle);
    matrix->rows = matrix->columns = call->n;
    return valid_if(call->n > 0 && call->members > 0 && call->A.count > 0 && matrix->count >= 0);
}

cusolverStatus_t cusolver_sparse_begin_series(struct cusolver_sparse_call *call)
{
    struct cusolverRfCommon *series = call->handle;
    TRY(cusolver_require_series(series));
    TRY(take_square(call, &call->A));
    TRY(take_square(call, &call->L));
    TRY(take_square(call, &call->U));
    series_clear(series);
    return sparse_run(call, begin, NULL, true);
}

cusolverStatus_t cusolver_sparse_reset(struct cusolver_sparse_call *call)
{
    const struct cusolverRfCommon *series = call->handle;
    TRY(cusolver_require_series(series));
    TRY(take_square(call, &call->A));
    VALID(call->members == series->members && call->n == series->pattern.order);
    return sparse_run(call, reset, NULL, true);
}

cusolverStatus_t cusolver_cusolverRfAnalyze(cusolverRfHandle_t series)
{
    return valid_if(series->is_analysed = series->members);
}

/* Without it, a GPU does nothing and reports success. */
static cusolverStatus_t require_analysis(const struct cusolverRfCommon *series)
{
    if (!series->is_analysed)
        message("%s needs a handle that is set up and analysed. Call cusolverRfAnalyze first.", library_function);
    return valid_if(series->is_analysed);
}

/* Rows are factored in order, each in a dense copy. What falls outside the pattern is never read. */
static void refactor(struct job *job, const void *data)
{
    const struct cusolverRfCommon *series = ((const struct cusolver_sparse_call *)data)->handle;
    const int64_t *starts = series->pattern.starts;
    const int32_t *columns = series->pattern.neighbours, n = series->pattern.order;
    double *values = job_values(job, series, UPDATES), *dense = NEW_ARRAY(&job->arena, double, n);
    int64_t *diagonals = NEW_ARRAY(&job->arena, int64_t, n);
    int32_t zero_pivot = NONE;
    for (int32_t row = 0; row < n; row++) {
        for (int64_t at = starts[row]; at < starts[row + 1]; at++)
            dense[columns[at]] = values[at];
        diagonals[row] = graph_find(&series->pattern, row, row);
        for (int64_t at = starts[row]; at < diagonals[row]; at++) {
            int32_t above = columns[at];
            double factor = dense[above] /= values[diagonals[above]];
            for (int64_t right = diagonals[above] + 1; right < starts[above + 1]; right++)
                dense[columns[right]] -= factor * values[right];
        }
        if (fabs(dense[row]) <= series->zero) {
            zero_pivot = zero_pivot == NONE ? row : zero_pivot;
            dense[row] = series->boost ? series->boost : dense[row];
        }
        for (int64_t at = starts[row]; at < starts[row + 1]; at++)
            values[at] = dense[columns[at]];
    }
    series->zero_pivots[job->member] = zero_pivot;
}

static bool has_zero_pivot(const struct cusolverRfCommon *series)
{
    for (int64_t member = 0; member < series->members; member++)
        if (series->zero_pivots[member] != NONE)
            return true;
    return false;
}

cusolverStatus_t cusolver_cusolverRfBatchRefactor(cusolverRfHandle_t series)
{
    TRY(require_analysis(series));
    struct cusolver_sparse_call call = {series, .A.count = entry_count(series), .members = series->members};
    return sparse_run(&call, refactor, NULL, true);
}

cusolverStatus_t cusolver_cusolverRfRefactor(cusolverRfHandle_t series)
{
    TRY(cusolver_cusolverRfBatchRefactor(series));
    return has_zero_pivot(series) && !series->boost ? CUSOLVER_STATUS_ZERO_PIVOT : CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverRfBatchZeroPivot(cusolverRfHandle_t series, int *positions)
{
    VALID(series->members && cusim_host_can_access(positions, series->members * sizeof *positions, true));
    memcpy(positions, series->zero_pivots, series->members * sizeof *positions);
    return has_zero_pivot(series) ? CUSOLVER_STATUS_ZERO_PIVOT : CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverRfGetNumericBoostReport(cusolverRfHandle_t series,
                                                          cusolverRfNumericBoostReport_t *report)
{
    return valid_if(
        GIVE(report, has_zero_pivot(series) ? CUSOLVERRF_NUMERIC_BOOST_USED : CUSOLVERRF_NUMERIC_BOOST_NOT_USED));
}

static void solve(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    const struct cusolverRfCommon *series = call->handle;
    const int64_t *starts = series->pattern.starts;
    const int32_t *columns = series->pattern.neighbours, n = series->pattern.order;
    const int32_t *p = job_permutation(job, &call->P, n), *q = job_permutation(job, &call->Q, n);
    const double *values = job_values(job, series, READS);
    double *x = job_column(job, call->x, n, UPDATES).data, *y = NEW_ARRAY(&job->arena, double, n);
    /* It is not used, but the tools should see whether it is as large as documented. */
    if (!job->member)
        job_array(job, &call->buffer, call->x.is_list ? 2 * call->members * n : n, WRITES);
    for (int32_t row = 0; row < n; row++) {
        y[row] = x[p[row]];
        for (int64_t at = starts[row]; columns[at] < row; at++)
            y[row] -= values[at] * y[columns[at]];
    }
    for (int32_t row = n; row--;) {
        int64_t at = starts[row + 1] - 1;
        for (; columns[at] > row; at--)
            y[row] -= values[at] * y[columns[at]];
        x[q[row]] = y[row] /= values[at];
    }
}

cusolverStatus_t cusolver_sparse_solve_series(struct cusolver_sparse_call *call)
{
    const struct cusolverRfCommon *series = call->handle;
    TRY(require_analysis(series));
    VALID(call->nrhs == 1 && MINIMUM(call->ldt, call->ldxf) >= series->pattern.order &&
          (call->x.is_list || series->members == 1));
    call->members = series->members;
    return sparse_run(call, solve, NULL, true);
}
