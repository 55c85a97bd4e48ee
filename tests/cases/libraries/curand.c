// cuRAND's bits where the algorithm is published, its moments where it is not, and its statuses.
// build: cc -O1 -I$INC $SRC -o $EXE -lcudart -lm -lcurand
#include "generators.h"

static void sequences(void)
{
    static const int kinds[] = {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_MTGP32, CURAND_RNG_PSEUDO_PHILOX4_32_10,
                                CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SOBOL64};
    EACH (i, COUNT_OF(kinds))
        EACH (mode, 3) {
            start(kinds[i]);
            printf("%d, status %d:", kinds[i], !mode ? 0 : mode == 1 ? curandSetGeneratorOffset(generator, 1234567) : curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY));
            for (const char *letter = "bluUnNgGb"; *letter; letter++) {
                int status = generate(*letter), is_wide = *letter < 'a' || *letter == 'l';
                size_t size = (size_t)COUNT * (is_wide ? 8 : 4);
                if (status)
                    printf(" %c:%d", *letter, status);
                else if (strchr("bluU", *letter))
                    printf(" %c:%08x", *letter, (unsigned)hash_bytes(download(out, size), size));
                else
                    printf(is_wide ? " %c:%.8f,%.8f" : " %c:%.2f,%.2f", *letter, creal(peek(is_wide, out, 1)), creal(peek(is_wide, out, COUNT - 2)));
            }
            printf("\n");
            MUST(curandDestroyGenerator(generator));
        }
}

static int has_moments(cudaDataType of, double mean, double variance)
{
    const void *host = download(out, COUNT * size_of(of));
    double sum = 0, squares = 0;
    EACH (i, COUNT)
        sum += get_real(of, host, i) - mean, squares += pow(get_real(of, host, i) - mean, 2);
    return fabs(sum / COUNT) < 5 * sqrt(variance / COUNT) && fabs(squares / COUNT / variance - 1) < 0.03;
}

static void moments(void)
{
    static const int kinds[] = {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32, CURAND_RNG_QUASI_SCRAMBLED_SOBOL64};
    EACH (i, COUNT_OF(kinds)) {
        start(kinds[i]);
        if (!i)
            MUST(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_SEEDED));
        printf("%d has the moments:", kinds[i]);
        printf(" %d", !generate('u') && has_moments(CUDA_R_32F, 0.5, 1 / 12.0));
        printf(" %d", !generate('N') && has_moments(CUDA_R_64F, 1, 4));
        for (int power = 0; power < 4; power++)
            printf(" %d", !curandGeneratePoisson(generator, out, COUNT, 0.7 * pow(80, power)) && has_moments(CUDA_R_32I, 0.7 * pow(80, power), 0.7 * pow(80, power)));
        printf("\n");
    }
}

static void statuses(void)
{
    curandDirectionVectors32_t *narrow;
    curandDirectionVectors64_t *wide;
    MUST(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
    MUST(curandGetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
    printf("directions %08x %08x\n", (unsigned)hash_bytes(narrow, 20000 * sizeof *narrow), (unsigned)hash_bytes(wide, 20000 * sizeof *wide));
    SHOW(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
    SHOW(curandCreateGenerator(&generator, 5));
    SHOW(curandGenerate(NULL, out, 4));
    static const int kinds[] = {101, 121, 141, 142, 161, 201};
    EACH (i, COUNT_OF(kinds)) {
        start(kinds[i]);
        printf("%d: odd %d", kinds[i], curandGenerateNormal(generator, out, 7, 0, 1));
        printf(", odd doubles %d", curandGenerateNormalDouble(generator, out, 7, 0, 1));
        printf(", none %d", curandGenerateUniform(generator, out, 0));
        printf(", Poisson %d", curandGeneratePoisson(generator, out, 6, 0));
        printf(", seed %d, orderings", curandSetPseudoRandomGeneratorSeed(generator, 1));
        EACH (ordering, 6)
            printf(" %d", curandSetGeneratorOrdering(generator, ordering < 5 ? 100 + ordering : 201));
        printf("\n");
    }
    SHOW(curandSetQuasiRandomGeneratorDimensions(generator, 0));
    SHOW(curandSetQuasiRandomGeneratorDimensions(generator, 20001));
}

static void reseeding(void)
{
    start(CURAND_RNG_PSEUDO_DEFAULT);
    MUST(curandSetGeneratorOffset(generator, 5));
    EACH (turn, 4) {
        if (turn == 2)
            MUST(curandSetPseudoRandomGeneratorSeed(generator, 0x123456789abc));
        if (turn == 3)
            MUST(curandSetGeneratorOffset(generator, 5));
        MUST(curandGenerate(generator, out, 3));
        printf("turn %d: %.0f\n", turn, creal(peek(CUDA_R_32I, out, 0)));
    }
    start(CURAND_RNG_QUASI_SOBOL32);
    printf("%d, after each change:", CURAND_RNG_QUASI_SOBOL32);
    EACH (turn, 5) {
        if (turn == 1 || turn == 2)
            curandSetQuasiRandomGeneratorDimensions(generator, turn);
        if (turn == 3)
            curandSetGeneratorOrdering(generator, CURAND_ORDERING_QUASI_DEFAULT);
        MUST(curandGenerate(generator, out, 6));
        printf(" %.0f", creal(peek(CUDA_R_32I, out, 0)));
    }
    printf("\n");
}

int main(void)
{
    return RUN_SECTIONS(prepare, sequences, moments, statuses, reseeding);
}
