/* cusolverRf's handle and settings, and the ways in which it shows its factors. */
#include "libraries/cusolver/sparse/series.h"

#include <stdlib.h>

#include "libraries/services.h"

static const char series_kind;

cusolverStatus_t cusolver_require_series(const void *series)
{
    return handle_is(&series_kind, series) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolver_cusolverRfCreate(cusolverRfHandle_t *series)
{
    REQUIRE(!cusim_require_context(), CUSOLVER_STATUS_NOT_INITIALIZED);
    TRY(cusolver_create(series, &series_kind, sizeof **series));
    (*series)->solution = CUSOLVERRF_TRIANGULAR_SOLVE_ALG1;
    return CUSOLVER_STATUS_SUCCESS;
}

void series_clear(cusolverRfHandle_t series)
{
    if (series->published)
        cuMemFree_v2(series->published);
    arena_release(&series->arena);
    series->published = 0;
    series->members = 0;
    series->is_analysed = false;
}

cusolverStatus_t cusolver_cusolverRfDestroy(cusolverRfHandle_t series)
{
    TRY(cusolver_require_series(series));
    series_clear(series);
    handle_destroy(&series_kind, series);
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverRfSetMatrixFormat(cusolverRfHandle_t series, cusolverRfMatrixFormat_t format,
                                                    cusolverRfUnitDiagonal_t diagonal)
{
    VALID(format <= CUSOLVERRF_MATRIX_FORMAT_CSC && diagonal <= CUSOLVERRF_UNIT_DIAGONAL_ASSUMED_U);
    series->format = format;
    series->diagonal = diagonal;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverRfGetMatrixFormat(cusolverRfHandle_t series, cusolverRfMatrixFormat_t *format,
                                                    cusolverRfUnitDiagonal_t *diagonal)
{
    return valid_if(GIVE(format, series->format) && GIVE(diagonal, series->diagonal));
}

cusolverStatus_t cusolver_cusolverRfSetNumericProperties(cusolverRfHandle_t series, double zero, double boost)
{
    VALID(zero >= 0 && boost >= 0);
    series->zero = zero;
    series->boost = boost;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverRfGetNumericProperties(cusolverRfHandle_t series, double *zero, double *boost)
{
    return valid_if(GIVE(zero, series->zero) && GIVE(boost, series->boost));
}

cusolverStatus_t cusolver_cusolverRfSetAlgs(cusolverRfHandle_t series, cusolverRfFactorization_t factorization,
                                            cusolverRfTriangularSolve_t solution)
{
    VALID(factorization == CUSOLVERRF_FACTORIZATION_ALG0 || solution != CUSOLVERRF_TRIANGULAR_SOLVE_ALG1);
    series->factorization = factorization;
    series->solution = solution;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverRfGetAlgs(cusolverRfHandle_t series, cusolverRfFactorization_t *factorization,
                                            cusolverRfTriangularSolve_t *solution)
{
    return valid_if(GIVE(factorization, series->factorization) && GIVE(solution, series->solution));
}

cusolverStatus_t cusolver_cusolverRfSetResetValuesFastMode(cusolverRfHandle_t series,
                                                           cusolverRfResetValuesFastMode_t mode)
{
    VALID(mode <= CUSOLVERRF_RESET_VALUES_FAST_MODE_ON);
    series->fast_mode = mode;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverRfGetResetValuesFastMode(cusolverRfHandle_t series,
                                                           cusolverRfResetValuesFastMode_t *mode)
{
    return valid_if(GIVE(mode, series->fast_mode));
}

static CUresult publish(cusolverRfHandle_t series, int32_t *offsets)
{
    const struct graph *pattern = &series->pattern;
    size_t values_size = series->members * entry_count(series) * sizeof(double);
    size_t columns_size = entry_count(series) * sizeof(int32_t), offsets_size = (pattern->order + 1) * sizeof(int32_t);
    convert(CUDA_R_32I, offsets, CUDA_R_64I, pattern->starts, pattern->order + 1);
    if (!series->published)
        TRY(cuMemAlloc_v2(&series->published, values_size + columns_size + offsets_size));
    TRY(cuMemcpyHtoD_v2(series->published, series->values.address, values_size));
    TRY(cuMemcpyHtoD_v2(series->published + values_size, pattern->neighbours, columns_size));
    TRY(cuMemcpyHtoD_v2(series->published + values_size + columns_size, offsets, offsets_size));
    series->values.address = (void *)series->published;
    series->values.place = ON_DEVICE;
    return cuStreamSynchronize(NULL);
}

/* They are in CSR, whatever the handle's format. */
cusolverStatus_t cusolver_cusolverRfAccessBundledFactorsDevice(cusolverRfHandle_t series, int *count, int **offsets,
                                                               int **columns, double **values)
{
    VALID(series->members && count && offsets && columns && values);
    if (series->values.place == ON_HOST) {
        int32_t *narrow = calloc(series->pattern.order + 1, sizeof *narrow);
        bool is_done = narrow && !publish(series, narrow);
        free(narrow);
        REQUIRE(is_done, CUSOLVER_STATUS_ALLOC_FAILED);
    }
    *count = (int)entry_count(series);
    *values = series->values.address;
    *columns = (int *)(*values + series->members * *count);
    *offsets = *columns + *count;
    return CUSOLVER_STATUS_SUCCESS;
}

struct extraction {
    const struct cusolverRfCommon *series;
    enum triangle triangle;
    int *count, **offsets, **indices;
    double **values;
};

/* If the unit diagonal is to be U's, the pivots move over to L. */
static struct entries triangle_of(struct job *job, const struct cusolverRfCommon *series, enum triangle triangle)
{
    const struct graph *pattern = &series->pattern;
    const double *values = job_array(job, &series->values, entry_count(series), READS);
    bool moves = triangle != WHOLE && (series->diagonal == CUSOLVERRF_UNIT_DIAGONAL_STORED_U ||
                                       series->diagonal == CUSOLVERRF_UNIT_DIAGONAL_ASSUMED_U);
    bool is_unit = triangle == (moves ? UPPER : LOWER);
    struct collection entries = {.job = job};
    for (int32_t row = 0; row < pattern->order; row++)
        for (int64_t at = pattern->starts[row]; at < pattern->starts[row + 1]; at++) {
            int32_t column = pattern->neighbours[at], step = MINIMUM(row, column);
            double pivot = moves ? values[graph_find(pattern, step, step)] : 1;
            if (row != column && (triangle == WHOLE || (triangle == LOWER) == (row > column)))
                collect(&entries, row, column, row > column ? values[at] * pivot : values[at] / pivot);
            if (row == column && (!is_unit || series->diagonal <= CUSOLVERRF_UNIT_DIAGONAL_STORED_U))
                collect(&entries, row, row, is_unit ? 1 : values[at]);
        }
    return collected(&entries, pattern->order, CUDA_R_64F);
}

static struct operand new_array(struct job *job, void *result, cudaDataType type, int64_t count)
{
    if (!(*(void **)result = calloc(count + 1, type_size(type))))
        job_fail(job, "failed because the host ran out of memory");
    return (struct operand){*(void **)result, "the result", type, .place = ON_HOST};
}

static void give_triangle(struct job *job, const void *data)
{
    const struct extraction *request = data;
    struct entries entries = triangle_of(job, request->series, request->triangle);
    struct cusparseSpMatDescr matrix = {series_format(request->series),
                                        .majors = new_array(job, request->offsets, CUDA_R_32I, entries.rows + 1),
                                        .minors = new_array(job, request->indices, CUDA_R_32I, entries.count),
                                        .values = new_array(job, request->values, CUDA_R_64F, entries.count)};
    job_give_entries(job, &matrix, entries);
    *request->count = (int)entries.count;
}

/* The arrays come from malloc(), and are the program's to free. */
static cusolverStatus_t extract(struct extraction request)
{
    VALID(request.series->members && request.count && request.offsets && request.indices && request.values);
    return job_submit(NULL, (struct submission){give_triangle, &request, sizeof request, 1, .waits = true})
               ? CUSOLVER_STATUS_EXECUTION_FAILED
               : CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolver_cusolverRfExtractBundledFactorsHost(cusolverRfHandle_t series, int *count, int **offsets,
                                                              int **indices, double **values)
{
    return extract((struct extraction){series, WHOLE, count, offsets, indices, values});
}

cusolverStatus_t cusolver_cusolverRfExtractSplitFactorsHost(cusolverRfHandle_t series, int *l_count, int **l_offsets,
                                                            int **l_indices, double **l_values, int *u_count,
                                                            int **u_offsets, int **u_indices, double **u_values)
{
    TRY(extract((struct extraction){series, LOWER, l_count, l_offsets, l_indices, l_values}));
    return extract((struct extraction){series, UPPER, u_count, u_offsets, u_indices, u_values});
}
