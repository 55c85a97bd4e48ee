#include "libraries/cusolver/sparse/patterns.h"

#include <string.h>

int32_t *none_of(struct job *job, int64_t count)
{
    return memset(NEW_ARRAY(&job->arena, int32_t, count), NONE, count * sizeof(int32_t));
}

int32_t *identity(struct job *job, int64_t count)
{
    int32_t *permutation = NEW_ARRAY(&job->arena, int32_t, count);
    for (int32_t i = 0; i < count; i++)
        permutation[i] = i;
    return permutation;
}

int32_t *inverse_permutation(struct job *job, const int32_t *permutation, int64_t count)
{
    int32_t *inverse = none_of(job, count);
    for (int32_t i = 0; i < count; i++)
        if (permutation[i] >= 0 && permutation[i] < count)
            inverse[permutation[i]] = i;
    return inverse;
}

void complete_permutation(struct job *job, int32_t *permutation, int64_t count)
{
    const int32_t *inverse = inverse_permutation(job, permutation, count);
    for (int32_t i = 0, missing = 0; i < count; i++)
        if (permutation[i] == NONE) {
            while (inverse[missing] != NONE)
                missing++;
            permutation[i] = missing++;
        }
}

const int32_t *job_permutation(struct job *job, const struct operand *operand, int64_t count)
{
    const int32_t *permutation =
        arena_copy(&job->arena, job_array(job, operand, count, READS), count * sizeof(int32_t));
    const int32_t *inverse = inverse_permutation(job, permutation, count);
    for (int32_t i = 0; i < count; i++)
        if (inverse[i] == NONE)
            job_fail(job, "did not find %d in `%s`, which must be a permutation that counts from 0", i, operand->name);
    return permutation;
}

void collect(struct collection *collection, int32_t row, int32_t column, number value)
{
    struct arena *arena = &collection->job->arena;
    APPEND(arena, collection->row_of, row);
    APPEND(arena, collection->column_of, column);
    APPEND(arena, collection->values, value);
}

struct entries collected(const struct collection *collection, int64_t order, cudaDataType type)
{
    int64_t count = collection->values.count;
    struct matrix values = {collection->values.items, CUDA_C_64F, false, count, 1, 1, count};
    return (struct entries){order,
                            order,
                            count,
                            collection->row_of.items,
                            collection->column_of.items,
                            matrix_clone(collection->job, type, values)};
}

struct entries mirrored(struct job *job, struct entries a, const int32_t *order)
{
    const int32_t *places = order ? inverse_permutation(job, order, a.rows) : NULL;
    struct collection both = {.job = job};
    for (int64_t at = 0; at < a.count; at++) {
        int32_t row = a.row_of[at], column = a.column_of[at];
        number value = a.values.rows ? matrix_get(&a.values, at, 0) : 0;
        if (row == column) {
            collect(&both, row, row, creal(value));
        } else if (!places || places[row] > places[column]) {
            collect(&both, row, column, value);
            collect(&both, column, row, conj(value));
        }
    }
    return collected(&both, a.rows, a.values.type);
}

struct graph graph_of(struct job *job, struct entries a, bool has_diagonal)
{
    struct grouping rows = sort_by_rows(job, a);
    struct graph graph = {(int32_t)a.rows, NEW_ARRAY(&job->arena, int64_t, a.rows + 1),
                          NEW_ARRAY(&job->arena, int32_t, a.count)};
    for (int32_t row = 0; row < a.rows; row++) {
        int64_t end = graph.starts[row];
        int32_t latest = NONE;
        FOR_EACH_IN_GROUP (at, rows, row)
            if (a.column_of[at] != latest && (has_diagonal || a.column_of[at] != row))
                graph.neighbours[end++] = latest = a.column_of[at];
        graph.starts[row + 1] = end;
    }
    return graph;
}

int64_t graph_find(const struct graph *graph, int32_t row, int32_t column)
{
    for (int64_t low = graph->starts[row], high = graph->starts[row + 1]; low < high;) {
        int64_t middle = (low + high) / 2;
        if (graph->neighbours[middle] == column)
            return middle;
        if (graph->neighbours[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return NONE;
}
