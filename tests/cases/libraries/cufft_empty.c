// A plan whose last side is 0.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcufft
#include <cufft.h>

#include "numerical.h"

static void prepare(void)
{
    MUST(cudaFree(NULL));
}

static void sides(void)
{
    cufftHandle plan;
    SHOW(cufftPlan2d(&plan, 8, 0, CUFFT_R2C));
}

int main(void)
{
    return RUN_SECTIONS(prepare, sides);
}
