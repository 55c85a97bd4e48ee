/* LU and Cholesky factorizations that keep a matrix's pattern, and the pivots that they and the solvers report. */
#include "libraries/cusparse/call.h"
#include "libraries/services.h"

void note_zero_pivot(struct job *job, const struct cusparse_call *call, struct entries entries)
{
    bool *has_pivot = NEW_ARRAY(&job->arena, bool, entries.rows);
    for (int64_t at = 0; at < entries.count; at++)
        if (entries.row_of[at] == entries.column_of[at])
            has_pivot[entries.row_of[at]] = !entries.values.rows || matrix_get(&entries.values, at, 0) != 0;
    int64_t row = 0;
    while (row < entries.rows && (has_pivot[row] || call->A.diagonal == CUSPARSE_DIAG_TYPE_UNIT))
        row++;
    ((struct cusparseSpGEMMDescr *)call->analysis)->zero_pivot =
        row < entries.rows ? (int)(row / MAXIMUM(call->block, 1) + call->A.base) : -1;
}

void find_missing_pivot(struct job *job, const void *data)
{
    const struct cusparse_call *call = data;
    note_zero_pivot(job, call, job_pattern(job, &call->A));
}

static void give_zero_pivot(struct job *job, const void *data)
{
    const struct cusparse_call *call = data;
    job_give(job, &call->result, ((const struct cusparseSpGEMMDescr *)call->analysis)->zero_pivot);
}

cusparseStatus_t cusparse_zero_pivot(struct cusparse_call *call)
{
    const struct cusparseSpGEMMDescr *analysis = call->analysis;
    VALID(is_analysis(analysis) && call->result.address);
    TRY(cusparse_submit(call, give_zero_pivot, 1));
    REQUIRE(!cuCtxSynchronize(), CUSPARSE_STATUS_EXECUTION_FAILED);
    return analysis->zero_pivot < 0 ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_ZERO_PIVOT;
}

/* Rows are factored in order, each with the help of those above it. */
struct factoring {
    struct entries a;
    struct grouping rows;
    number *pivots;
    int64_t *place_of; /* For each column, 1 more than the place of its entry in the latest row that has one. */
};

/* The place of the row's entry in a column, or -1. */
static int64_t entry_at(const struct factoring *factoring, int64_t row, int64_t column)
{
    int64_t place = factoring->place_of[column] - 1;
    return place >= 0 && factoring->a.row_of[place] == row ? place : -1;
}

static void subtract(const struct matrix *values, int64_t place, number first, number second)
{
    matrix_set(values, place, 0, matrix_get(values, place, 0) - times(values->type, first, second));
}

/* Each of these finishes an entry to the left of the diagonal. */
static void eliminate(const struct factoring *factoring, int64_t row, int64_t place)
{
    const struct entries *a = &factoring->a;
    int64_t above = a->column_of[place];
    matrix_set(&a->values, place, 0,
               divided(a->values.type, matrix_get(&a->values, place, 0), factoring->pivots[above]));
    FOR_EACH_IN_GROUP (at, factoring->rows, above) {
        int64_t target = entry_at(factoring, row, a->column_of[at]);
        if (a->column_of[at] > above && target >= 0)
            subtract(&a->values, target, matrix_get(&a->values, place, 0), matrix_get(&a->values, at, 0));
    }
}

static void eliminate_symmetrically(const struct factoring *factoring, int64_t row, int64_t place)
{
    const struct entries *a = &factoring->a;
    int64_t above = a->column_of[place], diagonal = entry_at(factoring, row, row);
    FOR_EACH_IN_GROUP (at, factoring->rows, above) {
        int64_t twin = entry_at(factoring, row, a->column_of[at]);
        if (a->column_of[at] < above && twin >= 0)
            subtract(&a->values, place, matrix_get(&a->values, twin, 0), conj(matrix_get(&a->values, at, 0)));
    }
    number value = divided(a->values.type, matrix_get(&a->values, place, 0), factoring->pivots[above]);
    matrix_set(&a->values, place, 0, value);
    if (diagonal >= 0)
        subtract(&a->values, diagonal, value, conj(value));
}

static void factor(struct job *job, const void *data)
{
    const struct cusparse_call *call = data;
    struct entries a = job_entries(job, &call->A, AS_IS, UPDATES);
    struct factoring factoring = {a, sort_by_rows(job, a), NEW_ARRAY(&job->arena, number, a.rows),
                                  NEW_ARRAY(&job->arena, int64_t, a.rows)};
    double tolerance = call->boost.name ? creal(job_scalar(job, &call->tolerance)) : -1;
    for (int64_t row = 0; row < a.rows; row++) {
        FOR_EACH_IN_GROUP (at, factoring.rows, row)
            factoring.place_of[a.column_of[at]] = at + 1;
        FOR_EACH_IN_GROUP (at, factoring.rows, row)
            if (a.column_of[at] < row)
                (call->is_cholesky ? eliminate_symmetrically : eliminate)(&factoring, row, at);
        int64_t diagonal = entry_at(&factoring, row, row);
        if (diagonal < 0)
            continue;
        number pivot = matrix_get(&a.values, diagonal, 0);
        if (call->is_cholesky)
            pivot = sqrt(fmax(creal(pivot), 0));
        else if (cabs(pivot) <= tolerance)
            pivot = job_scalar(job, &call->boost);
        matrix_set(&a.values, diagonal, 0, pivot);
        factoring.pivots[row] = pivot;
    }
    note_zero_pivot(job, call, a);
}

/* For the size of the buffer, the analysis, which `only_counts`, and the factorization. */
cusparseStatus_t cusparse_incomplete(struct cusparse_call *call)
{
    struct cusparseSpGEMMDescr *analysis = call->analysis;
    call->n = call->m;
    VALID(call->descriptions.A && is_analysis(analysis));
    TRY(take_arrays(&call->A, CUSPARSE_FORMAT_CSR, call, call->descriptions.A));
    analysis->is_done |= call->only_counts;
    VALID(analysis->is_done || call->size.name);
    call->A.diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
    call->tolerance = analysis->tolerance;
    call->boost = analysis->boost;
    return cusparse_submit(call, call->only_counts ? find_missing_pivot : factor, 1);
}

cusparseStatus_t cusparse_boost(struct cusparse_call *call)
{
    struct cusparseSpGEMMDescr *analysis = call->analysis;
    VALID(is_analysis(analysis));
    if (call->is_enabled) {
        TRY(take_scalar(call, &call->tolerance));
        TRY(take_scalar(call, &call->boost));
    }
    analysis->tolerance = call->tolerance;
    analysis->boost = call->is_enabled ? call->boost : (struct operand){0};
    return CUSPARSE_STATUS_SUCCESS;
}
