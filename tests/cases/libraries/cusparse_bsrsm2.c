// bsrsm2 in eight modes, with a sum over all of X, padding included.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcusparse
#include <cusparse.h>

#include "numerical.h"

/* Three rows of blocks of 2 by 2, with two blocks in each. */
enum { ROWS = 3, BLOCKS = 6, SIZE = 64 };
static cusparseHandle_t sparse;
static cusparseMatDescr_t description;
static void *buffer, *values, *x, *y;
static int *offsets, *columns, size, position;

#define BY_LETTER(name, ...) BY_TYPE(cusparseS##name, cusparseD##name, cusparseC##name, cusparseZ##name, sparse, __VA_ARGS__)
#define CALL(name, ...) MUST(BY_LETTER(name, __VA_ARGS__))
#define ALPHA SCALAR(type, 2 + I)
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

static void solve(int mode)
{
    int direction = mode % 2, operation = mode % 3, turns = mode / 3 % 2;
    bsrsm2Info_t many;
    MUST(cusparseSetMatFillMode(description, mode / 2 % 2));
    MUST(cusparseSetMatDiagType(description, mode / 4 % 2));
    MUST(cusparseCreateBsrsm2Info(&many));
    CALL(bsrsm2_bufferSize, direction, operation, turns, ROWS, 3, BLOCKS, CSR, 2, many, &size);
    CALL(bsrsm2_analysis, direction, operation, turns, ROWS, 3, BLOCKS, CSR, 2, many, 0, buffer);
    CALL(bsrsm2_solve, direction, operation, turns, ROWS, 3, BLOCKS, ALPHA, CSR, 2, many, x, 7, y, 8, 0, buffer);
    total += cusparseXbsrsm2_zeroPivot(sparse, many, &position);
    total += 100 * position;
}

static void triangles(void)
{
    MODES("bsrsm2", 8, solve(mode); note(type, y, SIZE));
}

int main(void)
{
    return RUN_SECTIONS(prepare, triangles);
}
