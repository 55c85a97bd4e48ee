/* The Poisson distribution as a table, for our own use and for kernels that call curand_discrete(). */
#include "libraries/curand/call.h"
#include "libraries/services.h"
/* After the types that it builds on. */
#include <curand_discrete.h>

struct histogram poisson_histogram(struct job *job, double mean)
{
    /* Beyond this, all the values together are rarer than one in 2^40. */
    double reach = 8 * sqrt(mean) + 12;
    uint32_t first = (uint32_t)fmax(mean - reach, 0), length = (uint32_t)(mean + reach) - first + 1;
    struct histogram histogram = {first, length, NEW_ARRAY(&job->arena, double, length),
                                  NEW_ARRAY(&job->arena, uint32_t, length)};
    double *heights = NEW_ARRAY(&job->arena, double, length), total = 0;
    for (uint32_t i = 0; i < length; i++)
        total += heights[i] = i ? heights[i - 1] * mean / (first + i) : 1;

    /* Vose's method. The short columns are stacked from the front of the list, and the tall ones from its back. */
    uint32_t *list = NEW_ARRAY(&job->arena, uint32_t, length), shorts = 0, talls = length;
    for (uint32_t i = 0; i < length; i++) {
        heights[i] *= length / total;
        histogram.aliases[i] = i;
        list[heights[i] < 1 ? shorts++ : --talls] = i;
    }
    while (shorts && talls < length) {
        uint32_t taker = list[--shorts], giver = histogram.aliases[taker] = list[talls];
        histogram.limits[taker] = (taker + heights[taker]) / length;
        heights[giver] -= 1 - heights[taker];
        if (heights[giver] < 1)
            list[shorts++] = list[talls++];
    }
    return histogram;
}

/* One allocation on the device. The limits and the aliases follow it. */
struct table {
    struct curandDiscreteDistribution_st distribution;
    struct curandDistributionM2Shift_st shifted;
    struct curandHistogramM2_st histogram;
};

struct upload {
    double mean;
    CUdeviceptr *address;
    CUresult *status;
};

static void upload(struct job *job, const void *data)
{
    const struct upload *request = data;
    struct histogram histogram = poisson_histogram(job, request->mean);
    size_t limits_size = histogram.length * sizeof(double), aliases_size = histogram.length * sizeof(uint32_t);
    if ((*request->status = cuMemAlloc_v2(request->address, sizeof(struct table) + limits_size + aliases_size)))
        return;
    struct table *remote = (struct table *)*request->address;
    double *limits = (double *)(remote + 1);
    struct table table = {
        {.M2 = &remote->shifted, .stddev = sqrt(request->mean), .mean = request->mean, .method = CURAND_M2},
        {.histogram = &remote->histogram, .shift = histogram.first, .length = histogram.length},
        {.V = limits, .K = (unsigned *)(limits + histogram.length)}};
    if (cuMemcpyHtoD_v2(*request->address, &table, sizeof table) ||
        cuMemcpyHtoD_v2((uintptr_t)table.histogram.V, histogram.limits, limits_size) ||
        cuMemcpyHtoD_v2((uintptr_t)table.histogram.K, histogram.aliases, aliases_size) || cuStreamSynchronize(NULL))
        *request->status = CUDA_ERROR_UNKNOWN;
}

curandStatus_t curand_curandCreatePoissonDistribution(double mean, curandDiscreteDistribution_t *distribution)
{
    REQUIRE(distribution, CURAND_STATUS_NOT_INITIALIZED);
    REQUIRE(mean > 0 && mean <= LARGEST_POISSON_MEAN, CURAND_STATUS_OUT_OF_RANGE);
    REQUIRE(!cusim_require_context(), CURAND_STATUS_INITIALIZATION_FAILED);
    CUdeviceptr address = 0;
    CUresult status;
    if (job_run_here(upload, &(struct upload){mean, &address, &status}) || status) {
        cuMemFree_v2(address);
        return CURAND_STATUS_ALLOCATION_FAILED;
    }
    *distribution = (curandDiscreteDistribution_t)address;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curand_curandDestroyDistribution(curandDiscreteDistribution_t distribution)
{
    return distribution && !cuMemFree_v2((uintptr_t)distribution) ? CURAND_STATUS_SUCCESS
                                                                  : CURAND_STATUS_NOT_INITIALIZED;
}
