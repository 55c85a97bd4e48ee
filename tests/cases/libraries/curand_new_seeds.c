// Where a generator that has been used goes on after a new seed or ordering.
// build: cc -O1 -Wno-deprecated-declarations -I$INC $SRC -o $EXE -lcudart -lm -lcurand
#include "generators.h"

static void new_seeds(void)
{
    static const int kinds[] = {101, 121, 141, 161, 201};
    EACH (i, COUNT_OF(kinds)) {
        start(kinds[i]);
        printf("%d, after each change:", kinds[i]);
        EACH (turn, 5) {
            if (turn == 1 || turn == 2)
                kinds[i] > 200 ? curandSetQuasiRandomGeneratorDimensions(generator, turn) : curandSetPseudoRandomGeneratorSeed(generator, 7);
            if (turn == 3)
                curandSetGeneratorOrdering(generator, kinds[i] > 200 ? 201 : CURAND_ORDERING_PSEUDO_LEGACY);
            if (turn == 4 && kinds[i] == CURAND_RNG_PSEUDO_PHILOX4_32_10)
                MUST(curandGenerateNormal(generator, out, 7, 0, 1));
            MUST(curandGenerate(generator, out, 6));
            printf(" %.0f", creal(peek(CUDA_R_32I, out, 0)));
        }
        for (const char *letter = "UnN"; *letter && kinds[i] < 200; letter++) {
            MUST(generate(*letter));
            MUST(curandSetPseudoRandomGeneratorSeed(generator, 7));
            MUST(curandGenerate(generator, out, 6));
            printf(" %c:%.0f", *letter, creal(peek(CUDA_R_32I, out, 0)));
        }
        printf("\n");
    }
}

int main(void)
{
    return RUN_SECTIONS(prepare, new_seeds);
}
