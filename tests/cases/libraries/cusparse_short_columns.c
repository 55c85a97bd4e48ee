// The status of bsrmm with too small a leading dimension. The buffers have room to spare.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcusparse
#include <cusparse.h>

#include "numerical.h"

/* Three rows of blocks of 2 by 2, with two blocks in each. */
enum { ROWS = 3, BLOCKS = 6, SIZE = 64 };
static cusparseHandle_t sparse;
static cusparseMatDescr_t description;
static void *values, *x, *y;
static int *offsets, *columns;

#define BY_LETTER(name, ...) BY_TYPE(cusparseS##name, cusparseD##name, cusparseC##name, cusparseZ##name, sparse, __VA_ARGS__)
#define ALPHA SCALAR(type, 2 + I)
#define BETA SCALAR(type, -1)
#define CSR description, values, offsets, columns

static void prepare(void)
{
    MUST(cusparseCreate(&sparse));
    MUST(cusparseCreateMatDescr(&description));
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

static void short_columns(void)
{
    type = CUDA_C_64F;
    renew(3);
    SHOW(BY_LETTER(bsrmm, 0, 0, 0, ROWS, 3, ROWS, BLOCKS, ALPHA, CSR, 2, x, 5, BETA, y, 8));
}

int main(void)
{
    return RUN_SECTIONS(prepare, short_columns);
}
