// The status of bsrmm with too small a leading dimension. The buffers have room to spare.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcusparse
#include "sparse_blocks.h"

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
