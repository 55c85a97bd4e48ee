#include <stdlib.h>

#include "libraries/curand/call.h"
#include "libraries/services.h"

struct curandGenerator_st {
    struct options options;    /* Its offset moves on with the numbers, so a new seed does not go back to the start. */
    struct sequence *sequence; /* NULL until the options are first used. */
    cudaStream_t stream;
    bool is_on_host;
};

static const char generator_kind;

static void release(void *data)
{
    struct sequence *sequence = data;
    if (sequence && !--sequence->references)
        free(sequence);
}

static curandStatus_t restart(curandGenerator_t generator)
{
    release(generator->sequence);
    generator->sequence = NULL;
    return CURAND_STATUS_SUCCESS;
}

static bool is_quasirandom(curandGenerator_t generator)
{
    return generator->options.algorithm->choose_dimension;
}

static const struct algorithm *algorithm_of(curandRngType_t type)
{
    switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
    case CURAND_RNG_PSEUDO_XORWOW: return &xorwow;
    case CURAND_RNG_PSEUDO_MRG32K3A: return &mrg32k3a;
    case CURAND_RNG_PSEUDO_MTGP32: return &mtgp32;
    case CURAND_RNG_PSEUDO_MT19937: return &mt19937;
    case CURAND_RNG_PSEUDO_PHILOX4_32_10: return &philox;
    case CURAND_RNG_QUASI_DEFAULT:
    case CURAND_RNG_QUASI_SOBOL32: return &sobol32;
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL32: return &scrambled_sobol32;
    case CURAND_RNG_QUASI_SOBOL64: return &sobol64;
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL64: return &scrambled_sobol64;
    default: return NULL;
    }
}

static curandStatus_t create(curandGenerator_t *result, curandRngType_t type, bool is_on_host)
{
    const struct algorithm *algorithm = algorithm_of(type);
    REQUIRE(result, CURAND_STATUS_NOT_INITIALIZED);
    REQUIRE(algorithm, CURAND_STATUS_TYPE_ERROR);
    REQUIRE(is_on_host || !cusim_require_context(), CURAND_STATUS_INITIALIZATION_FAILED);
    REQUIRE(*result = handle_create(&generator_kind, sizeof **result), CURAND_STATUS_ALLOCATION_FAILED);
    (*result)->options = (struct options){algorithm, .ordering = CURAND_ORDERING_PSEUDO_DEFAULT, .dimensions = 1};
    (*result)->is_on_host = is_on_host;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curand_curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type)
{
    return create(generator, type, false);
}

curandStatus_t curand_curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t type)
{
    return create(generator, type, true);
}

curandStatus_t curand_require_generator(const void *generator)
{
    return handle_is(&generator_kind, generator) ? CURAND_STATUS_SUCCESS : CURAND_STATUS_NOT_INITIALIZED;
}

curandStatus_t curand_curandDestroyGenerator(curandGenerator_t generator)
{
    restart(generator);
    handle_destroy(&generator_kind, generator);
    return CURAND_STATUS_SUCCESS;
}

static const struct version version = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};

curandStatus_t curand_curandGetVersion(int *result)
{
    return GIVE(result, version_number(version, 1000)) ? CURAND_STATUS_SUCCESS : CURAND_STATUS_OUT_OF_RANGE;
}

curandStatus_t curand_curandGetProperty(libraryPropertyType type, int *value)
{
    return version_property(version, type, value) ? CURAND_STATUS_SUCCESS : CURAND_STATUS_OUT_OF_RANGE;
}

curandStatus_t curand_curandSetStream(curandGenerator_t generator, cudaStream_t stream)
{
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curand_curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed)
{
    REQUIRE(!is_quasirandom(generator), CURAND_STATUS_TYPE_ERROR);
    generator->options.seed = seed;
    return restart(generator);
}

curandStatus_t curand_curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset)
{
    REQUIRE(!generator->options.algorithm->refuses_offset, CURAND_STATUS_TYPE_ERROR);
    generator->options.offset = offset;
    return restart(generator);
}

curandStatus_t curand_curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t ordering)
{
    const struct algorithm *algorithm = generator->options.algorithm;
    bool is_pseudo = ordering >= CURAND_ORDERING_PSEUDO_BEST && ordering <= CURAND_ORDERING_PSEUDO_DYNAMIC &&
                     (ordering != CURAND_ORDERING_PSEUDO_SEEDED || algorithm == &xorwow) &&
                     (ordering != CURAND_ORDERING_PSEUDO_DYNAMIC || (algorithm != &mt19937 && !generator->is_on_host));
    REQUIRE(is_quasirandom(generator) ? ordering == CURAND_ORDERING_QUASI_DEFAULT : is_pseudo,
            CURAND_STATUS_OUT_OF_RANGE);
    generator->options.ordering = ordering;
    return restart(generator);
}

curandStatus_t curand_curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator, unsigned dimensions)
{
    REQUIRE(is_quasirandom(generator), CURAND_STATUS_TYPE_ERROR);
    REQUIRE(dimensions && dimensions <= MOST_DIMENSIONS, CURAND_STATUS_OUT_OF_RANGE);
    generator->options.dimensions = dimensions;
    return restart(generator);
}

static curandStatus_t check(const struct curand_call *call, const struct options *options)
{
    const struct algorithm *algorithm = options->algorithm;
    bool is_normal = call->distribution == NORMAL || call->distribution == LOG_NORMAL;
    REQUIRE(call->distribution != BITS || 8 * type_size(call->output.type) == (size_t)algorithm->bits,
            CURAND_STATUS_TYPE_ERROR);
    REQUIRE(call->distribution != POISSON || (call->mean > 0 && call->mean <= LARGEST_POISSON_MEAN),
            CURAND_STATUS_OUT_OF_RANGE);
    REQUIRE(call->count % (is_normal && !algorithm->inverts && !algorithm->splits_pairs ? 2 : options->dimensions) == 0,
            CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    REQUIRE(call->count <= INT64_MAX / sizeof(double), CURAND_STATUS_OUT_OF_RANGE);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curand_generate(struct curand_call *call)
{
    curandGenerator_t generator = call->generator;
    TRY(check(call, &generator->options));
    if (!call->count)
        return CURAND_STATUS_SUCCESS;
    if (!generator->sequence) {
        generator->sequence = malloc(sizeof *generator->sequence + generator->options.algorithm->state_size);
        REQUIRE(generator->sequence, CURAND_STATUS_ALLOCATION_FAILED);
        *generator->sequence = (struct sequence){generator->options, .references = 1};
    }
    call->sequence = generator->sequence;
    generator->options.offset += call->count / generator->options.dimensions;
    if (generator->is_on_host) {
        REQUIRE(operand_on_host(&call->output, call->count), CURAND_STATUS_LAUNCH_FAILURE);
        return job_run_here(fill_with_distribution, call) ? CURAND_STATUS_ALLOCATION_FAILED : CURAND_STATUS_SUCCESS;
    }
    call->sequence->references++;
    struct submission submission = {fill_with_distribution, call, sizeof *call, 1, .release = release,
                                    .owned = call->sequence};
    return job_submit(generator->stream, submission) ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS;
}
