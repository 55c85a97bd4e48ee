/* The matrix of cuSPARSE's cases with blocks. */
#pragma once
#include <cusparse.h>

#include "numerical.h"

/* Three rows of blocks of 2 by 2, with two blocks in each. The same pattern also serves as CSR of order 3. */
enum { N = 6, ROWS = 3, BLOCKS = 6, SIZE = 64, INDEX = CUSPARSE_INDEX_32I };
static cusparseHandle_t sparse;
static cusparseMatDescr_t description;
static void *buffer, *values, *x, *y;
static int *offsets, *columns, size, position;
static size_t wide_size;

#define BY_LETTER(name, ...) BY_TYPE(cusparseS##name, cusparseD##name, cusparseC##name, cusparseZ##name, sparse, __VA_ARGS__)
#define CALL(name, ...) MUST(BY_LETTER(name, __VA_ARGS__))
#define ALPHA SCALAR(type, 2 + I)
#define BETA SCALAR(type, -1)
#define CSR description, values, offsets, columns
#define MODES(label, count, ...) LINE(label, 1, EACH (mode, count) { renew(mode); __VA_ARGS__; })

static void prepare(void)
{
    MUST(cusparseCreate(&sparse));
    MUST(cusparseCreateMatDescr(&description));
    MUST(cudaMalloc(&buffer, 1 << 24));
    offsets = UPLOAD(int, 0, 2, 4, 6);
    columns = UPLOAD(int, 0, 2, 0, 1, 1, 2);
}

static void renew(int mode)
{
    seed = mode;
    values = numbers(type, SIZE);
    x = numbers(type, SIZE);
    y = numbers(type, SIZE);
}
