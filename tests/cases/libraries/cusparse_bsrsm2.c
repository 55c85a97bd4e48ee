// bsrsm2 in eight modes, with a sum over all of X, padding included.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcusparse
#include "sparse_blocks.h"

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
