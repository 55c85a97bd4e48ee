/* What cuRAND's cases share: one generator, and a letter for each distribution. */
#pragma once
#include <curand.h>

#include "numerical.h"

enum { COUNT = 300006 };
static void *out;
static curandGenerator_t generator;

static void prepare(void)
{
    MUST(cudaMalloc(&out, COUNT * sizeof(double)));
}

static void start(curandRngType_t kind)
{
    MUST(curandCreateGenerator(&generator, kind));
    MUST(kind > CURAND_RNG_QUASI_DEFAULT ? curandSetQuasiRandomGeneratorDimensions(generator, 6) : curandSetPseudoRandomGeneratorSeed(generator, 0x123456789abc));
}

static int generate(char letter)
{
    switch (letter) {
    case 'b': return curandGenerate(generator, out, COUNT);
    case 'l': return curandGenerateLongLong(generator, out, COUNT);
    case 'u': return curandGenerateUniform(generator, out, COUNT);
    case 'U': return curandGenerateUniformDouble(generator, out, COUNT);
    case 'n': return curandGenerateNormal(generator, out, COUNT, 1, 2);
    case 'N': return curandGenerateNormalDouble(generator, out, COUNT, 1, 2);
    case 'g': return curandGenerateLogNormal(generator, out, COUNT, 0, 0.5F);
    default: return curandGenerateLogNormalDouble(generator, out, COUNT, 0, 0.5);
    }
}
