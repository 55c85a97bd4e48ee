/* Permutations, and square matrices that are made out of others. */
#pragma once
#include "libraries/cusparse/entries.h"

enum { NONE = -1 };

int32_t *none_of(struct job *job, int64_t count);
int32_t *identity(struct job *job, int64_t count);
/* Gives each place that holds NONE one of the numbers that are missing, in rising order. */
void complete_permutation(struct job *job, int32_t *permutation, int64_t count);
int32_t *inverse_permutation(struct job *job, const int32_t *permutation, int64_t count);
/* The job fails unless it is one. */
const int32_t *job_permutation(struct job *job, const struct operand *operand, int64_t count);

struct collection {
    struct job *job;
    LIST(int32_t) row_of, column_of;
    LIST(number) values;
};

void collect(struct collection *collection, int32_t row, int32_t column, number value);
struct entries collected(const struct collection *collection, int64_t order, cudaDataType type);

/* The entries, and the conjugate of each across the diagonal. Given an order, only those of its lower triangle. */
struct entries mirrored(struct job *job, struct entries a, const int32_t *order);

/* The pattern by rows, sorted and without twins. Row i is from starts[i] to starts[i + 1]. */
struct graph {
    int32_t order;
    int64_t *starts;
    int32_t *neighbours;
};

struct graph graph_of(struct job *job, struct entries a, bool has_diagonal);
/* The place of an entry, or NONE. */
int64_t graph_find(const struct graph *graph, int32_t row, int32_t column);
