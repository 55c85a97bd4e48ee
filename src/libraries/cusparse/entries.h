/* The descriptors of matrices, and sparse matrices as a job sees them. cuSOLVER takes them too. */
#pragma once
#include "api/cusparse.h"
#include "libraries/matrix.h"

struct cusparseMatDescr {
    cusparseMatrixType_t type;
    cusparseFillMode_t fill;
    cusparseDiagType_t diagonal;
    cusparseIndexBase_t base;
};

/* `majors` holds offsets, or for COO the rows. A vector is one column in COO, and has no minors. The sizes are in
 * elements for every format, and `count` is the length of `values`, with any padding. */
struct cusparseSpMatDescr {
    cusparseFormat_t format;
    int64_t rows, columns, count;
    struct operand majors, minors, values;
    cusparseIndexBase_t base;
    cusparseFillMode_t fill;
    cusparseDiagType_t diagonal;
    int members;
    int64_t block_rows, block_columns; /* In Sliced ELL, a block is a slice. */
    cusparseOrder_t block_order;
    int64_t width;    /* The values in each row of Blocked ELL. */
    int64_t nonzeros; /* Of Sliced ELL. */
};

/* A vector is one column. */
struct cusparseDnMatDescr {
    int64_t rows, columns;
    struct operand values;
    cusparseOrder_t order;
    int members;
};

bool is_description(const void *description);

/* A matrix's entries in their stored order, counted from 0. All lie within it. */
struct entries {
    int64_t rows, columns, count;
    int32_t *row_of, *column_of;
    struct matrix values;
};

enum { PADDING = -1 };

/* Where each of the stored values lies, without those values. The column of one that only pads is PADDING. */
struct entries job_pattern(struct job *job, const struct cusparseSpMatDescr *matrix);
/* With no access, the values are left out. Those of a format with padding can only be read. */
struct entries job_entries(struct job *job, const struct cusparseSpMatDescr *matrix, int operation, enum access access);
struct matrix job_dense(struct job *job, const struct cusparseDnMatDescr *matrix, enum access access);
/* Writes them, in the order that the matrix's format wants. Arrays whose address is null are left out. */
void job_give_entries(struct job *job, const struct cusparseSpMatDescr *matrix, struct entries entries);

/* The places in a list of keys, sorted by key and otherwise in their former order. Those of key i begin at starts[i].
 */
struct grouping {
    int64_t *starts, *places;
};

#define FOR_EACH_IN_GROUP(at, grouping, key)              \
    for (int64_t at##_index = (grouping).starts[key], at; \
         at##_index < (grouping).starts[(key) + 1] && (at = (grouping).places[at##_index], true); at##_index++)

/* `former` is NULL for the list's own order. */
struct grouping group_by(struct job *job, const int32_t *keys, int64_t count, int64_t key_count, const int64_t *former);

struct grouping sort_by_rows(struct job *job, struct entries entries);
