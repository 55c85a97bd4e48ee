/* Orders of a square matrix's rows and columns. Each lists the old numbers in their new order. */
#pragma once
#include "libraries/cusolver/sparse/patterns.h"

/* In the numbering of the parameter `reorder`. cusim does no dissection, and goes by degree for that too. */
enum ordering { AS_GIVEN, BY_BANDWIDTH, BY_DEGREE, BY_DISSECTION };

/* For rows and columns alike, from the pattern of A plus its transpose. */
int32_t *symmetric_order(struct job *job, struct entries a, enum ordering ordering);
/* For QR, whose fill is that of A's transpose times A: each row makes a clique of its columns. */
int32_t *column_order(struct job *job, struct entries a, enum ordering ordering);
/* For each column, a row of its own in which it is not 0, for as many as can have one. The others have NONE. */
int32_t *match_rows(struct job *job, struct entries a);
